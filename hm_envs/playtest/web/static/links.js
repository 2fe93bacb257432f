// The links that the host hands out, and revoking them.
import { keepHostKey } from "./api.js";
import { attempt, button, confirmed, h, link, live, problemLine } from "./dom.js";

// It asks in place, since the card may itself be in a dialog.
function linkCard(page, first) {
  const problem = problemLine();
  let [shown, asking, revoked] = [first, false, false];
  return live(h("li.share"), (again) => {
    const { seat, name, url, place, qr } = shown;
    const address = h("input", { readonly: true, value: url, "aria-label": `Link for ${name}`, "data-link": seat ?? "table" });
    const copy = button("Copy link", `copy-${seat}`, () => {
      address.select();
      document.execCommand("copy"); // the clipboard API needs https, which a LAN address lacks
      copy.textContent = "Copied";
    });
    const ask = (now) => () => ((asking = now), again());
    const revoke = () =>
      attempt(problem, async () => {
        [shown, asking, revoked] = [await page.api.post(`${page.path}/revoke`, { seat }), false, true];
        again();
        for (const other of document.querySelectorAll(`[data-link="${seat ?? "table"}"]`)) {
          if (other.value !== shown.url) other.closest(".share").replaceWith(linkCard(page, shown)); // under the dialog
        }
      });
    const actions = asking
      ? [button("Keep it", `revoke-${seat}`, ask(false)), button("Revoke it", `confirm-revoke-${seat}`, revoke, ".main")]
      : [copy, seat !== null && link("Sit here", place), button("Revoke", `revoke-${seat}`, ask(true))];
    const said = asking ? "Whoever has this link is shut out at once, and you get a new one." : revoked && "The old link no longer works. This is the new one.";
    const text = h("div", null, h("b", null, h("bdi", null, name)), address, said && h("p", { role: "status" }, said), h("div.actions", null, actions), problem);
    return [h("img", { src: qr, alt: `QR code for ${name}` }), text];
  });
}

export async function seatLinks(page) {
  const { links, shared } = await page.api.get(`${page.path}/links`);
  return [
    h("p.quiet", null, page.view.way === "devices" ? "Each link moves only its own seat." : "This link runs this table, and shows no other."),
    !shared && h("p.notice", null, "These links work only on this computer. For phones, restart the server with --lan, or with --public-url for testers elsewhere. Nothing will be lost."),
    h("ul.stack.shares", null, links.map((each) => linkCard(page, each))),
  ];
}

// For a host's link that has got out. This browser stays the host's.
export function revokeEveryLink(api) {
  const [said, problem] = [h("p", { role: "status" }), problemLine()];
  async function revoke() {
    const warning = "Every table's and seat's link stops working at once, and so does the host's on any other device. No game is lost.";
    if (!(await confirmed("Revoke every link?", [warning], "Revoke them"))) return;
    await attempt(problem, async () => {
      keepHostKey((api.key = (await api.post("revoke")).key));
      said.textContent = "Every link is revoked. Each table has new ones, and the server's terminal shows the host's.";
    });
  }
  return h("div", null, h("div.actions", null, button("Revoke every link", "revoke-all", revoke)), said, problem);
}
