// Starting a game. Every choice has a default, so Start alone is enough.
import { loadBoard, SLOW } from "./api.js";
import { attempt, button, confirmed, credit, field, h, heading, plural, problemLine, radios, redraw, select, titled } from "./dom.js";
import { dotted, newCards, ruleInput, ruleName, ruleText, same, setRule } from "./rules.js";
import { startGame, unsent } from "./unsent.js";

export const WAYS = [
  ["screen", "Round one screen", "Everyone plays on this device."],
  ["devices", "On separate devices", "Each person gets a link and a QR code."],
  ["printed", "Beside the printed game", "You enter what is drawn, and the AI says what it plays."],
];

// `earlierId` names a game to play again: the form starts as that one was set up.
export async function showSetup(api, earlierId) {
  const [games, earlier] = await Promise.all([api.get("games"), earlierId && api.get(`tables/${earlierId}/setup`)]);
  const boards = new Map(await Promise.all(games.map(async ({ name, own_board: own }) => [name, await loadBoard(name, own)])));
  let game = games.find(({ name }) => name === earlier?.game) ?? games.find(({ offered }) => offered) ?? games[0];
  // Each game keeps what was typed for it while another is looked at.
  const drafts = new Map(games.map((each) => [each, { players: (each.offered ?? each).players, rules: { ...each.rules, ...each.offered?.rules }, typed: {} }]));
  if (earlier) drafts.set(game, { players: earlier.seats.length, rules: { ...game.rules, ...earlier.rules }, typed: {} });
  const players = () => drafts.get(game).players;
  const choices = { way: earlier?.way ?? "screen", hints: earlier?.hints ?? false, advice: earlier?.advice ?? 0, memory: !earlier?.no_memory, same_deal: Boolean(earlier) };
  // A name that the table made up would be wrong once another kind of player has the seat.
  const ownName = ({ name, agent }, place) => ({ agent, name: name === `${agent ? "AI" : "Player"} ${place + 1}` ? "" : name });
  const seats = earlier?.seats.map(ownName) ?? [{ name: "", agent: null }];
  const [fields, problem] = [h("div.stack"), problemLine()];
  let rulesOpen = Boolean(earlier);

  // The form outlasts leaving the page until a game is started, and after that is still there for Back.
  const [unstarted, offer] = [unsent("set-up", earlierId), JSON.stringify(games)];
  const filledIn = () => ({ offer, game: game.name, drafts: [...drafts.values()], choices, seats, rulesOpen });
  const left = [unstarted.read(), history.state?.setup].find((each) => each?.offer === offer);
  if (left) {
    game = games.find(({ name }) => name === left.game);
    games.forEach((each, place) => drafts.set(each, left.drafts[place]));
    Object.assign(choices, left.choices);
    seats.splice(0, seats.length, ...left.seats);
    ({ rulesOpen } = left);
  }
  let { rules, typed } = drafts.get(game);

  const changedRules = () => Object.entries(rules).filter(([key, value]) => !same(value, game.rules[key]));
  // To play again, the rules are what one came to change.
  const parts = earlier ? [ruleChoice, wayChoice, seatChoice] : [gameChoice, wayChoice, seatChoice, ruleChoice];
  const draw = () => {
    redraw(fields, parts.map((part) => part()));
    showWhatTheAisCanDo();
    credit(game.author);
  };

  function gameChoice() {
    const about = ({ player_counts: counts }) => (counts.at(-1) === 1 ? "For one player" : `${[...new Set([counts[0], counts.at(-1)])].join(" to ")} players, who win or lose together`);
    const choose = (name) => {
      game = games.find((each) => each.name === name);
      ({ rules, typed } = drafts.get(game));
      draw();
    };
    const options = games.map((each) => [each.name, each.title, about(each)]);
    const given = Object.entries(dotted(game.offered?.rules ?? {})).map(([key, value]) => `${ruleName(key)}: ${ruleText(value)}`);
    const notice = given.length > 0 && h("p.notice", null, `These changed rules are filled in below. ${given.join(". ")}.`);
    return h("div.panel.stack", null, radios("which", "Game", options, game.name, choose), notice, game.too_large && h("p.notice", null, game.too_large));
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
      h("div.counts", null, game.deck_keys.filter((key) => game.keys[key]).map((key) => ruleField(key, false))),
    );
    return h("div.panel", null, radios("way", "How you sit", WAYS, choices.way, choose), asksForDeck() && deck);
  }

  const agentOf = ({ agent }) => (agent === null || game.agents.some(({ label }) => label === agent) ? agent : "ai");

  // The recommended AI always objects. It is `adaptive`, which also remembers, as soon as a rule is changed.
  function aisCan(ability) {
    const changed = changedRules().some(([key]) => !game.deal_keys.includes(key));
    const agents = seats.slice(0, players()).map(agentOf);
    const labels = agents.map((agent) => (agent !== "ai" ? agent : changed ? "adaptive" : game.agents[0].label));
    return agents.includes(null) && game.agents.some((offered) => offered[ability] && labels.includes(offered.label));
  }

  function showWhatTheAisCanDo() {
    for (const part of fields.querySelectorAll("[data-needs]")) part.hidden = !aisCan(part.dataset.needs);
  }

  function seatRow(place) {
    const seat = (seats[place] ??= { name: "", agent: "ai" });
    const offered = game.agents.map(({ label, about }) => [label, `AI ${label}: ${about}`]);
    const options = [["", "A person"], ["ai", "Recommended AI"], ...offered];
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
    const who = select(`seat-${place}`, options, agentOf(seat) ?? "", choose, { "aria-label": `Who plays seat ${place + 1}` });
    return h("div.seat-row", null, h("b", { "aria-hidden": "true" }, place + 1), who, name);
  }

  function seatChoice() {
    const choose = (number) => {
      drafts.get(game).players = number;
      draw();
    };
    const options = game.player_counts.map((number) => [number, plural(number, "seat")]);
    const rows = Array.from({ length: players() }, (_, place) => seatRow(place));
    const often = [...new Set([0, 1, 2, 3, 5, 10, 25, choices.advice])].map((times) => [String(times), times ? `${plural(times, "time")} a game` : "Never"]);
    const speaking = select("speak-up", often, String(choices.advice), (times) => (choices.advice = Number(times)));
    return h(
      "div.panel.stack",
      null,
      radios("players", "Who plays", options, players(), choose),
      h("div.seat-rows", null, rows),
      h("div", { "data-needs": "objects" }, field("Each AI may speak up", speaking, "It may object to a person's move, with a reason. The person still decides.")),
      h("div", { "data-needs": "remembers" }, tick("memory", "Let the AI remember people", "The adaptive AI learns from earlier games of those whose names you type.")),
    );
  }

  function ruleField(key, withHelp = true) {
    const about = game.keys[key];
    const change = (value, text) => {
      typed[key] = text;
      setRule(rules, key, value);
    };
    const usual = ruleText(about.usual);
    const help = about.help ? `${titled(about.help)} (usually ${usual})` : `Usually ${usual}`;
    return field(titled(key), ruleInput(key, about, typed[key] ?? rules[key], change), withHelp && help);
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
    const keys = Object.keys(game.rules).filter((key) => !elsewhere.includes(key));
    const details = h(
      "details",
      { open: rulesOpen, ontoggle: () => (rulesOpen = details.open) },
      h("summary", { "data-key": "rules" }, dealt && !earlier ? "Change the rules, or number the deal" : "Change the rules"),
      h(
        "div.rule-fields",
        null,
        keys.filter((key) => !game.keys[key].numbers).map((key) => ruleField(key)),
        dealt && !earlier && field("Deal number", seed, "The same number gives the same shuffle"),
      ),
      keys.filter((key) => game.keys[key].numbers).map((key) => newCards(key, game.keys[key], rules, draw)),
    );
    return h(
      "div.panel.stack",
      null,
      h("h2", null, "Rules and deal"),
      dealt && game.deal_keys.length > 0 && boards.get(game.name).drawDeal(rules, (change) => Object.assign(rules, change)),
      dealt && earlier && tick("same_deal", "The same shuffle as last time", "So that only the rules differ. After a review of that game, this one counts as assisted."),
      tick("hints", "Allow hints", "A hint shows what the best moves are worth. A game in which one is used counts as assisted."),
      details,
    );
  }

  const checking = h("p.busy", { role: "status", hidden: true }, "Checking these rules…");
  let starting = false;
  async function start(event) {
    event.preventDefault();
    if (starting) return;
    starting = true;
    // A printed game's deal is whatever lies on the table.
    const kept = changedRules().filter(([key]) => choices.way !== "printed" || !game.deal_keys.includes(key));
    const seated = seats.slice(0, players()).map((seat) => ({ name: seat.name, agent: agentOf(seat) }));
    const setup = { ...choices, advice: aisCan("objects") ? choices.advice : 0, game: game.name, seats: seated, rules: Object.fromEntries(kept), again_of: earlierId };
    const table = await attempt(problem, async () => {
      const unfinished = choices.way !== "printed" && boards.get(game.name).dealProblem?.(rules);
      if (unfinished) throw new Error(unfinished);
      checking.hidden = kept.length === 0;
      const { warnings } = kept.length ? await api.post("check", setup, SLOW).finally(() => (checking.hidden = true)) : { warnings: [] };
      const news = warnings.filter((warning) => earlier || warning !== game.too_large); // the form says that already
      if (news.length && !(await confirmed("Are these the rules you meant?", news, "Start anyway"))) return null;
      return startGame(api, "tables", setup);
    });
    starting = Boolean(table);
    if (!table) return;
    unstarted.drop();
    history.replaceState({ setup: filledIn() }, "");
    location.hash = `#/table/${table.id}`;
  }

  // On a phone's keyboard Enter means "done with this field", so only the button starts the game.
  function onkeydown(event) {
    if (event.key !== "Enter" || !event.target.matches("input") || event.isComposing || event.defaultPrevented) return;
    event.preventDefault();
    const names = [...fields.querySelectorAll(".seat-row input")];
    if (names.includes(event.target)) (names[names.indexOf(event.target) + 1] ?? form.querySelector("[data-key=start]")).focus();
  }

  function onchange(event) {
    if (starting || (event.type === "click" && !event.target.closest("button[type=button]"))) return;
    showWhatTheAisCanDo();
    unstarted.keep(filledIn());
  }

  function startAfresh() {
    unstarted.drop();
    history.replaceState(null, "");
    location.reload();
  }

  draw();
  const form = h(
    "form.narrow.stack",
    { onsubmit: start, onkeydown },
    heading(earlier ? `Play ${game.title} again` : "New game"),
    earlier && h("p.notice", null, "The same AIs keep their seats, so that the two games can be compared."),
    left && h("div.notice.top", null, "This is as you left it.", button("Start afresh", "afresh", startAfresh)),
    fields,
    h("div.start", null, problem, checking, h("button.plain.main.large", { "data-key": "start" }, "Start the game")),
  );
  for (const type of ["input", "change", "click"]) fields.addEventListener(type, onchange);
  // The browser can't point at a wrong number while it is folded away.
  form.addEventListener("invalid", (event) => event.target.closest("details")?.setAttribute("open", ""), true);
  return form;
}
