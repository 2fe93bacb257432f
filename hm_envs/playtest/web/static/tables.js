// The host's list of games.
import { attempt, button, confirmed, h, heading, link, plural, problemLine, redraw, sentence } from "./dom.js";
import { revokeEveryLink } from "./links.js";
import { rulesText } from "./rules.js";
import { showSetup, WAYS } from "./setup.js";

const STATUSES = { won: ["Won", ".good"], lost: ["Lost", ".bad"], abandoned: ["Abandoned", ""] };

export const wayName = (way) => WAYS.find(([name]) => name === way)[1];
export const statusTag = (status) => status in STATUSES && h(`span.tag${STATUSES[status][1]}`, null, STATUSES[status][0]);

// The games that a list or a report leaves out.
export function damagedGames(damaged, deleteButton) {
  const line = ([id, text]) => h("p.problem", null, sentence(text), " ", deleteButton?.(id, `the damaged game ${id}`));
  return Object.keys(damaged).length > 0 && [h("h2", null, "Damaged games, left out"), Object.entries(damaged).map(line)];
}

function row(game, deleteButton) {
  const when = new Date(game.updated * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const seats = game.seats.map(({ name, agent }) => (agent ? `${name} (${agent})` : name)).join(", ");
  const facts = [wayName(game.way), rulesText(game.rules), plural(game.moves, "move"), game.reopened && `First ${game.result}, then reopened`, when].filter(Boolean);
  const action = (label, part, style) => {
    const anchor = link(label, `#/table/${game.id}${part}`, style);
    anchor.setAttribute("aria-label", `${label} ${game.title} of ${when}`);
    return anchor;
  };
  return h(
    "li.panel.top",
    null,
    h("div", null, h("h3", null, game.title, " ", statusTag(game.status)), h("p", null, seats), h("p.quiet", null, facts.join(" · "))),
    h("div.actions", null, game.status === "playing" ? action("Resume", "", ".main") : [action("Open", ""), action("Review", "/review")], deleteButton(game.id, `${game.title} of ${when}`)),
  );
}

// A host who arrives with no games yet goes straight to the set-up.
export async function showTables(api, arriving) {
  const [body, problem] = [h("div.stack"), problemLine()];
  function deleteButton(id, name) {
    const remove = async () => {
      const warning = `This deletes ${name} for good, with its notes and ratings. Export it first to keep a copy.`;
      if (await confirmed("Delete this game?", [warning], "Delete it")) await attempt(problem, () => api.post(`tables/${id}/delete`).then(refresh));
    };
    return h("button.plain", { type: "button", "aria-label": `Delete ${name}`, "data-key": `delete-${id}`, onclick: remove }, "Delete");
  }
  async function refresh() {
    const { playing, ended, damaged } = await api.get("tables");
    const none = !playing.length && !ended.length && !Object.keys(damaged).length;
    const section = (title, games) => games.length > 0 && [h("h2", null, title), h("ul.stack.games", null, games.map((game) => row(game, deleteButton)))];
    redraw(body, [none && h("p", null, "No game has been started yet."), damagedGames(damaged, deleteButton), section("In play", playing), section("Ended", ended)]);
    return none;
  }
  if ((await refresh()) && arriving) return showSetup(api);
  return h("div.narrow.stack", null, h("div.top", null, heading("Tables"), link("New game", "#/new", ".main")), problem, body, revokeEveryLink(api));
}
