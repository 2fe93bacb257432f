// Bridge to Lanka at the table.

import { picture, windowPicture, worksite } from "./art.js";
import { stocks } from "./choices.js";
import { MATERIALS, windowBonus, windowName } from "./windows.js";
import { h, plural, range, spoken, titled, total } from "../../dom.js";
import { goal, group, lastDecision, lastMove, seatName } from "../../board/parts.js";

export { drawChoices } from "./choices.js";
export { drawCorrection } from "./form.js";
export { dealProblem, drawChance, drawDeal } from "./windows.js";

/** What the last move brought to each area, and the spans that it touched. */
function changes(view) {
  const [verb, first, second, third] = lastDecision(view)?.move.split(" ") ?? [];
  const { spans, checked, convoy } = view.table;
  const upTo = (last, count) => range(last - count + 1, last);
  return {
    depot: verb === "collect" ? { [second]: Number(first) } : {},
    front: verb === "deliver" ? { stone: Number(first), timber: Number(third) } : {},
    spans:
      { build: [spans.length], check: upTo(checked, Number(first)), supply: upTo(convoy, Number(first)) }[verb] ?? [],
  };
}

function dayCard(view, day) {
  const { table, facts } = view;
  const name = table.windows?.[day - 1];
  const due = facts.due[day - 1];
  const today = day === table.day;
  const state = table.convoy >= due ? "met" : today && table.outcome === "lost" ? "missed" : "open";
  const commitment = {
    met: ["✓ ", spoken("Commitment met: space "), h("span", { "aria-hidden": "true" }, "Met "), due],
    missed: [`✗ Missed ${due}`],
    open: [picture("flag"), spoken("By the day's end the convoy must "), `Reach ${due}`],
  };
  return h(
    "li",
    { class: ["day", today && "today", day < table.day && "past"], "aria-current": today ? "step" : null },
    h("span", { class: "date" }, `Day ${day}`, today && h("span", { class: "roomy" }, " · today")),
    name
      ? [windowPicture(name), h("b", {}, windowName(name)), h("small", {}, windowBonus(facts.limits, name))]
      : h("b", { class: "unknown" }, "?"),
    due > 0 && h("span", { class: ["due", state] }, commitment[state]),
  );
}

function heap(view, area, capacity, fresh) {
  const counts = view.table[area];
  const pieces = MATERIALS.map((material) =>
    range(1, counts[material]).map((n) =>
      h("li", { class: n > counts[material] - (fresh[material] ?? 0) && "changed" }, picture(material)),
    ),
  );
  const room = range(1, capacity - total(counts)).map(() => h("li", { class: "vacant" }));
  return group(
    ["area", area],
    titled(area),
    h("p", {}, h("b", {}, titled(area)), " ", h("small", {}, `${total(counts)} of ${capacity}`)),
    h("ul", { class: ["slots", capacity > 12 && "many"], "aria-hidden": "true" }, pieces, room),
    h("small", {}, `${counts.stone} stone, ${counts.timber} timber`),
  );
}

function reserve(view) {
  const line = (material) =>
    h(
      "p",
      { class: "stock" },
      picture(material),
      h("b", {}, view.table.reserve[material]),
      h("small", {}, ` ${material}`),
    );
  return group("area reserve", "Reserve", h("p", {}, h("b", {}, "Reserve")), MATERIALS.map(line));
}

function counters(view) {
  const { counters: owners, counters_spent: spent } = view.facts;
  const counter = (seat, i) => {
    const now = i === spent && view.deciding !== null;
    return h(
      "li",
      { class: [i < spent && "spent", now && "deciding"] },
      h("span", { class: "chip", "aria-hidden": "true" }, i < spent ? "✓" : now && "▸"),
      seatName(view, seat),
      spoken(i < spent ? ", spent" : now ? ", deciding now" : ", to come"),
    );
  };
  const left = h("p", {}, h("b", {}, "Counters"), " ", h("small", {}, `${owners.length - spent} left today`));
  return h(
    "div",
    { class: "turns" },
    left,
    h("ol", { class: "counters", "aria-label": "Today's action counters" }, owners.map(counter)),
  );
}

/** The position in a line, for when the board is out of sight. */
export function standing(view) {
  const { table, facts } = view;
  const left = plural(facts.counters.length - facts.counters_spent, "action");
  const next = facts.due.findIndex((space) => space > table.convoy);
  const bridge = `${table.spans.length} built, ${table.checked} checked, convoy at ${table.convoy}`;
  return `Day ${table.day}, ${left} left · Due at ${facts.due[next]} on day ${next + 1}\nSpans: ${bridge}\n${stocks(view, "depot", "front")}`;
}

export function drawBoard(view) {
  const { rules, facts } = view;
  const changed = changes(view);
  const arrow = () => h("span", { class: "flow", "aria-hidden": "true" }, "›");
  return group(
    "game board bridge",
    "The board",
    goal(view),
    worksite(view, changed.spans),
    h(
      "div",
      { class: "areas" },
      reserve(view),
      arrow(),
      heap(view, "depot", rules.depot_capacity, changed.depot),
      arrow(),
      heap(view, "front", rules.front_capacity, changed.front),
    ),
    h(
      "ol",
      { class: "days", "aria-label": "The days" },
      facts.due.map((_, i) => dayCard(view, i + 1)),
    ),
    counters(view),
    lastMove(view),
  );
}
