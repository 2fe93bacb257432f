// Healing Mountain at the table.

import { h, plural, range, spoken, titled, total } from "../../dom.js";
import { card, cardBack, emblem, legText, route, signed } from "./art.js";
import { choiceButton, goal, group, lastDecision, lastMove, plays, seatName } from "../../board/parts.js";

export { drawCorrection } from "./form.js";

const ROLES = {
  scout: { pile: "forecast", verbs: ["weather"], task: "Choose this round's weather" },
  navigator: { pile: "hand", verbs: ["play", "pause"], task: "Play a card, or pause" },
  steward: { pile: "supply", verbs: ["take"], task: "Take a supply card into the hand" },
};
// A larger pile is stacked by kind, to fit a phone.
const MOST_SPREAD = 4;

function cardNote({ facts, table }, kind) {
  if (Object.hasOwn(facts.weathers, kind)) {
    const { first_edge: change } = facts.weathers[kind];
    return change ? `${signed(change)} cost` : "no change";
  }
  const { edges, cost, gain } = facts.actions[kind];
  const price = edges && table.role === "navigator" && table.weather ? facts.costs[table.weather][kind] : null;
  const does = price === null ? [edges > 0 && plural(edges, "edge"), !edges && cost > 0 && `costs ${cost}`] : [`costs ${price}`];
  return [...does, gain > 0 && `gain ${gain}`].filter(Boolean).join(", ") || "no effect";
}

function pile(view, name) {
  const counts = view.table[name];
  const [verb, taken] = lastDecision(view)?.move.split(" ") ?? [];
  const cards = Object.entries(counts).flatMap(([kind, count]) => {
    const look = name === "hand" && verb === "take" && taken === kind && "changed";
    if (total(counts) <= MOST_SPREAD)
      return range(1, count).map((n) => card(view, kind, cardNote(view, kind), n === count && look));
    if (!count) return [];
    const stack = card(view, kind, cardNote(view, kind), look);
    stack.prepend(h("span", { class: "copies" }, `${count}×`));
    return [stack];
  });
  const { weather, drawing } = view.table;
  if (name === "forecast" && weather) {
    const chosen = card(view, weather, cardNote(view, weather), "in-play");
    chosen.prepend(h("span", { class: "ribbon" }, "In play"));
    cards.unshift(chosen);
  }
  if (drawing === name) cards.push(h("li", { class: "card awaited" }, "?", spoken(" A card is to be drawn")));
  const empty = h("li", { class: "note" }, "No cards");
  return h("ul", { class: "cards", "aria-label": titled(name) }, cards.length ? cards : empty);
}

function station(view, role) {
  const deciding = view.table.role === role;
  const badge = h(
    "div",
    { class: "badge" },
    h("b", {}, titled(role)),
    seatName(view, view.facts.roles[role]),
    deciding && h("span", { class: "tag" }, "Deciding"),
  );
  const name = ROLES[role].pile;
  return group(
    ["station", role, deciding && "deciding"],
    titled(role),
    badge,
    h("small", { class: "pile-name", "aria-hidden": "true" }, titled(name)),
    pile(view, name),
  );
}

function track(name, value, most, cell, changed) {
  return h(
    "div",
    { class: ["track", name.toLowerCase(), most > 12 && "long", changed && "changed"] },
    h("p", {}, h("span", {}, name), " ", h("b", {}, value), ` of ${most}`),
    h(
      "ol",
      { "aria-hidden": "true" },
      range(1, most).map((n) => h("li", { class: cell(n) }, h("span", {}, n))),
    ),
  );
}

function deck(name, stock, discards) {
  const gone = Object.entries(discards)
    .filter(([, count]) => count)
    .map(([kind, count]) => `${count}\u00a0${titled(kind)}`);
  return h(
    "p",
    { class: "deck" },
    cardBack(),
    h(
      "span",
      {},
      h("b", {}, `${name} stock ${stock}`),
      spoken(". "),
      h("small", {}, gone.length ? `Spent: ${gone.join(", ")}` : "None spent"),
    ),
  );
}

export function drawBoard(view) {
  const { table, rules, facts } = view;
  const navigated = ROLES.navigator.verbs.includes(lastDecision(view)?.move.split(" ")[0]);
  return group(
    "game board mountain",
    "The board",
    goal(view),
    route(view),
    h(
      "div",
      { class: "pair" },
      track(
        "Preparation",
        table.preparation,
        rules.preparation_cap,
        (n) => n <= table.preparation && "held",
        navigated,
      ),
      track("Round", table.round, rules.rounds, (n) => (n < table.round ? "past" : n === table.round && "now")),
    ),
    h(
      "div",
      { class: "stations" },
      Object.keys(ROLES).map((role) => station(view, role)),
    ),
    h(
      "div",
      { class: "pair" },
      deck("Weather", facts.weather_stock, table.weather_discards),
      deck("Action", facts.action_stock, table.action_discards),
    ),
    lastMove(view),
  );
}

/** The position in a line, for when the board is out of sight. */
export function standing(view) {
  const { table, rules } = view;
  return `Round ${table.round} of ${rules.rounds} · Preparation ${table.preparation}\n${legText(view)}${table.carrying ? "" : `, then ${view.facts.distance} back to Camp`}`;
}

export function drawChoices(view, choose) {
  const role = ROLES[view.table.role];
  if (!role) return h("div", { class: "game choices mountain" });
  const buttons = view.choices
    .filter(({ move }) => role.verbs.includes(move.split(" ")[0]))
    .map((choice) => {
      const kind = choice.move.split(" ").at(-1);
      return choiceButton(choice, choose, emblem(view, kind), titled(kind));
    });
  return group(
    "game choices mountain",
    role.task,
    h("p", { class: "prompt" }, role.task),
    h("div", { class: ["options", view.table.role] }, buttons),
  );
}

export function drawChance(view, enter) {
  const { table, rules } = view;
  const name = table.drawing;
  const [held, size] = [total(table[name]), rules[`${name}_size`]];
  const question = `Which card was drawn for the ${name}?${size > 1 ? ` (${held + 1}\u00a0of\u00a0${size})` : ""}`;
  const button = (kind) => {
    const possible = view.chance.outcomes.includes(`draw ${kind}`);
    return h(
      "button",
      { type: "button", class: ["draw", !possible && "barred"], ...plays(`draw ${kind}`, enter) },
      emblem(view, kind),
      h("b", {}, titled(kind)),
      !possible && h("small", {}, " None left, by our count"),
    );
  };
  const kinds = Object.keys(table[name]);
  return group(
    "game chance mountain",
    question,
    h("p", { class: "prompt" }, question),
    h("div", { class: "draws" }, kinds.map(button)),
  );
}
