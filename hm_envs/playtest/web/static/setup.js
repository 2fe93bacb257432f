// Starting a game. Every choice has a default, so Start alone is enough.
import { loadGame } from "./api.js";
import { attempt, count, field, h, heading, problemLine, radios, redraw, select, words } from "./dom.js";

export const WAYS = [
  ["screen", "Round one screen", "Everyone plays on this device."],
  ["devices", "On separate devices", "Each person gets a link and a QR code."],
  ["printed", "Beside the printed game", "You enter what is drawn, and the AI says what it plays."],
];

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

// `earlierId` names a game to play again: the form starts as that one was set up.
export async function showSetup(api, earlierId) {
  const [games, earlier] = await Promise.all([api.get("games"), earlierId && api.get(`tables/${earlierId}/setup`)]);
  const boards = new Map(await Promise.all(games.map(async ({ name }) => [name, await loadGame(name)])));
  let game = games.find(({ name }) => name === earlier?.game) ?? games.find(({ offered }) => offered) ?? games[0];
  let players = earlier?.seats.length ?? (game.offered ?? game).players;
  let rules = { ...game.rules, ...(earlier || game.offered)?.rules };
  const choices = { way: earlier?.way ?? "screen", hints: earlier?.hints ?? false, same_deal: Boolean(earlier) };
  const seats = earlier?.seats ?? [{ name: "", agent: null }];
  const [fields, problem] = [h("div.stack"), problemLine()];
  let rulesOpen = Boolean(earlier);

  const changedRules = () => Object.entries(rules).filter(([key, value]) => !same(value, game.rules[key]));
  // To play again, the rules are what one came to change.
  const parts = earlier ? [ruleChoice, wayChoice, seatChoice] : [gameChoice, wayChoice, seatChoice, ruleChoice];
  const draw = () => redraw(fields, parts.map((part) => part()));

  function gameChoice() {
    const about = ({ player_counts: counts }) => `${counts[0]} to ${counts.at(-1)} players, who win or lose together`;
    const choose = (name) => {
      game = games.find((each) => each.name === name);
      [players, rules] = [(game.offered ?? game).players, { ...game.rules, ...game.offered?.rules }];
      draw();
    };
    const options = games.map((each) => [each.name, each.title, about(each)]);
    const given = Object.entries(game.offered?.rules ?? {}).map(([key, value]) => `${words(key)}: ${[value].flat().join(", ")}`);
    const notice = given.length > 0 && h("p.notice", null, `These changed rules are filled in below. ${given.join(". ")}.`);
    return h("div.panel.stack", null, radios("which", "Game", options, game.name, choose), notice);
  }

  const asksForDeck = () => choices.way === "printed" && game.deck_keys.length > 0;

  function wayChoice() {
    const choose = (way) => {
      choices.way = way;
      draw();
      fields.querySelector(".deck-counts")?.scrollIntoView({ block: "nearest" }); // on a phone, Start would cover it
    };
    const deck = h(
      "fieldset.deck-counts.notice",
      null,
      h("legend", null, "First, count the printed decks"),
      h("p", null, "We had to assume how many there are of each card. Correct any count that differs from your copy."),
      h("div.counts", null, game.deck_keys.map((key) => ruleField(key, false))),
    );
    return h("div.panel", null, radios("way", "How you sit", WAYS, choices.way, choose), asksForDeck() && deck);
  }

  function seatRow(place) {
    const seat = (seats[place] ??= { name: "", agent: "ai" });
    const offered = game.agents.map(({ label, about }) => [label, `AI ${label}: ${about}`]);
    const options = [["", "A person"], ["ai", "Recommended AI"], ...offered];
    if (!options.some(([value]) => value === (seat.agent ?? ""))) seat.agent = "ai";
    if (/^(AI|Player) \d$/.test(seat.name)) seat.name = "";
    const choose = (label) => {
      seat.agent = label || null;
      draw();
    };
    const name = h("input", {
      "data-key": `name-${place}`,
      "aria-label": `Name of seat ${place + 1}`,
      placeholder: `${seat.agent ? "AI" : "Player"} ${place + 1}`,
      value: seat.name,
      maxlength: 40,
      oninput: (event) => (seat.name = event.target.value),
    });
    const who = select(`seat-${place}`, options, seat.agent ?? "", choose, { "aria-label": `Who plays seat ${place + 1}` });
    return h("div.seat-row", null, h("b", { "aria-hidden": "true" }, place + 1), who, name);
  }

  function seatChoice() {
    const choose = (number) => {
      players = number;
      draw();
    };
    const options = game.player_counts.map((number) => [number, count(number, "seat")]);
    const rows = Array.from({ length: players }, (_, place) => seatRow(place));
    return h("div.panel.stack", null, radios("players", "Who plays", options, players, choose), h("div.seat-rows", null, rows));
  }

  function ruleField(key, withHelp = true) {
    const isList = Array.isArray(game.rules[key]);
    const mark = () => input.classList.toggle("changed", !same(rules[key], game.rules[key]));
    const oninput = () => {
      rules[key] = isList ? input.value.split(/[\s,]+/).filter(Boolean).map(Number) : Number(input.value);
      mark();
    };
    const kind = isList ? { pattern: "[0-9, ]+" } : { type: "number", inputmode: "numeric", ...game.ranges[key] };
    const value = [rules[key]].flat().join(", ");
    const input = h("input", { ...kind, "data-key": `rule-${key}`, required: true, value, oninput });
    mark();
    const usual = [game.rules[key]].flat().join(", ");
    return field(words(key), input, withHelp && `${words(game.rule_help[key])} (usually ${usual})`);
  }

  function tick(key, label, help) {
    const onchange = (event) => (choices[key] = event.target.checked);
    const box = h("input", { type: "checkbox", "data-key": key, checked: choices[key], onchange });
    return h("label.option", null, box, h("span", null, h("strong", null, label), h("small", null, help)));
  }

  function ruleChoice() {
    const elsewhere = [...game.deal_keys, ...(asksForDeck() ? game.deck_keys : [])];
    const oninput = (event) => (choices.seed = event.target.value === "" ? null : Number(event.target.value));
    const seed = h("input", { type: "number", min: 0, max: 1e12, "data-key": "seed", value: choices.seed, oninput });
    const dealt = choices.way !== "printed";
    const details = h(
      "details",
      { open: rulesOpen, ontoggle: () => (rulesOpen = details.open) },
      h("summary", { "data-key": "rules" }, dealt && !earlier ? "Change the rules, or number the deal" : "Change the rules"),
      h(
        "div.rule-fields",
        null,
        Object.keys(game.rules).filter((key) => !elsewhere.includes(key)).map((key) => ruleField(key)),
        dealt && !earlier && field("Deal number", seed, "The same number gives the same shuffle"),
      ),
    );
    return h(
      "div.panel.stack",
      null,
      h("h2", null, "Rules and deal"),
      dealt && boards.get(game.name).drawDeal(rules, (change) => Object.assign(rules, change)),
      dealt && earlier && tick("same_deal", "The same shuffle as last time", "So that only the rules differ."),
      tick("hints", "Allow hints", "A hint shows what the best moves are worth. Each one is recorded."),
      details,
    );
  }

  let starting = false;
  async function start(event) {
    event.preventDefault();
    if (starting) return;
    starting = true;
    // A printed game's deal is whatever lies on the table.
    const kept = changedRules().filter(([key]) => choices.way !== "printed" || !game.deal_keys.includes(key));
    const setup = { ...choices, game: game.name, seats: seats.slice(0, players), rules: Object.fromEntries(kept) };
    const table = await attempt(problem, () => api.post("tables", { ...setup, again_of: earlierId }));
    if (table) location.hash = `#/table/${table.id}`;
    else starting = false;
  }

  draw();
  const form = h(
    "form.narrow.stack",
    { onsubmit: start },
    heading(earlier ? `Play ${game.title} again` : "New game"),
    earlier && h("p.notice", null, "The same AIs keep their seats, so that the two games can be compared."),
    fields,
    h("div.start", null, problem, h("button.plain.main.large", { "data-key": "start" }, "Start the game")),
  );
  // The browser can't point at a wrong number while it is folded away.
  form.addEventListener("invalid", (event) => event.target.closest("details")?.setAttribute("open", ""), true);
  return form;
}
