// Which page the address names.
import { Api, hostKey, keepHostKey, Refused, showOffline } from "./api.js";
import { button, credit, h, heading, sentence } from "./dom.js";
import { dropSecondTaps } from "./gestures.js";
import { showPlaytests } from "./playtests.js";
import { showReview } from "./review.js";
import { showSetup } from "./setup.js";
import { showTable } from "./table.js";
import { showTables } from "./tables.js";

const PAGES = { new: "New game", tables: "Tables", playtests: "Playtests" };
let leaving = new AbortController();

function choosePage(signal) {
  const [name, argument, part, move] = location.hash.split("/").slice(1);
  const api = new Api(name === "join" ? argument : hostKey(), signal);
  if (name === "join" || name === "table") {
    const place = { api, id: argument?.split(".")[0], address: `#/${name}/${argument}`, signal, move };
    return part === "review" ? showReview(place) : showTable(place);
  }
  if (name === "new") return showSetup(api, argument);
  return name === "playtests" ? showPlaytests(api) : showTables(api, !name);
}

async function route() {
  if (location.hash.startsWith("#/host/")) {
    const [key, name = ""] = location.hash.split("/").slice(2);
    keepHostKey(key);
    history.replaceState(null, "", `#/${name}`); // so that a shared screen or a copied address doesn't give the key away
  }
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const main = document.getElementById("page");
  document.querySelector("dialog[open]")?.close();
  showOffline(false);
  credit("");
  drawMenu();
  const slow = setTimeout(() => signal.aborted || main.replaceChildren(h("p.busy", { role: "status" }, "Working…")), 400);
  const page = await choosePage(signal).catch((error) => [
    heading(error.status ? "This page can't be opened" : "No connection"),
    h("p", null, sentence(error.message)),
    // A browser remembers that a script failed to load, until the page is reloaded.
    button("Try again", "retry", () => (error instanceof Refused ? route() : location.reload())),
  ]);
  clearTimeout(slow);
  if (signal.aborted || !page) return;
  main.replaceChildren(h("div", null, page));
  scrollTo(0, 0);
  main.querySelector("h1")?.focus({ preventScroll: true });
  main.querySelector(".sought")?.scrollIntoView({ block: "center" });
}

function drawMenu() {
  const item = ([name, label]) =>
    h("a", { href: `#/${name}`, "aria-current": location.hash.startsWith(`#/${name}`) && "page" }, label);
  document.getElementById("pages").replaceChildren(...(hostKey() ? Object.entries(PAGES).map(item) : []));
}

dropSecondTaps();
addEventListener("hashchange", route);
route();
