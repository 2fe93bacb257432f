// The host's list of games.
import { count, h, heading, link, rulesText, sentence } from "./dom.js";
import { showSetup, WAYS } from "./setup.js";

const STATUSES = { won: ["Won", ".good"], lost: ["Lost", ".bad"], abandoned: ["Abandoned", ""] };

export const wayName = (way) => WAYS.find(([name]) => name === way)[1];
export const statusTag = (status) => status in STATUSES && h(`span.tag${STATUSES[status][1]}`, null, STATUSES[status][0]);

// The games that a list or a report leaves out.
export function damagedGames(damaged) {
  const problems = Object.values(damaged);
  return problems.length > 0 && [h("h2", null, "Damaged games, left out"), problems.map((text) => h("p.problem", null, sentence(text)))];
}

function row(game) {
  const when = new Date(game.updated * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const seats = game.seats.map(({ name, agent }) => (agent ? `${name} (${agent})` : name)).join(", ");
  const facts = [wayName(game.way), rulesText(game.rules), count(game.moves, "move"), when];
  const action = (label, part, style) => {
    const anchor = link(label, `#/table/${game.id}${part}`, style);
    anchor.setAttribute("aria-label", `${label} ${game.title} of ${when}`);
    return anchor;
  };
  return h(
    "li.panel.top",
    null,
    h("div", null, h("h3", null, game.title, " ", statusTag(game.status)), h("p", null, seats), h("p.quiet", null, facts.join(" · "))),
    h("div.actions", null, game.status === "playing" ? action("Resume", "", ".main") : [action("Open", ""), action("Review", "/review")]),
  );
}

// A host who arrives with no games yet goes straight to the set-up.
export async function showTables(api, arriving) {
  const { playing, ended, damaged } = await api.get("tables");
  const none = !playing.length && !ended.length && !Object.keys(damaged).length;
  if (none && arriving) return showSetup(api);
  const section = (title, games) => games.length > 0 && [h("h2", null, title), h("ul.stack.games", null, games.map(row))];
  return h(
    "div.narrow.stack",
    null,
    h("div.top", null, heading("Tables"), link("New game", "#/new", ".main")),
    none && h("p", null, "No game has been started yet."),
    damagedGames(damaged),
    section("In play", playing),
    section("Ended", ended),
  );
}
