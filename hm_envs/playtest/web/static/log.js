// What has happened, in words.
import { h, sentence, words } from "./dom.js";

const MOST_RECENT = 4;

// "draw gust" or "windows quarry grove ...": what follows the first word is what was seen.
export const drawnText = (outcomes) => `Drawn: ${outcomes.flatMap((outcome) => outcome.split(" ").slice(1)).map(words).join(", ")}.`;

export function entryText(view, { kind, seat, move, effect, explanation }) {
  if (kind !== "move") return kind === "draw" ? drawnText([move]) : sentence(effect);
  return `${view.seats[seat].name}: ${move}, ${sentence(effect)} ${explanation ?? ""}`;
}

export const who = ({ name, agent }) => h("bdi", { title: agent }, name);

function moveLine(view, { seat, move, effect, explanation }) {
  return [
    h("p", null, who(view.seats[seat]), ": ", h("b", null, move), effect && h("span.effect", null, ` (${effect})`)),
    explanation && h("p.why", null, explanation),
  ];
}

// The moves that this viewer didn't make, since their last. They stay up, so that nobody has to catch them in time.
export function drawRecent(view) {
  const isOwn = (seat) => (view.way === "devices" ? seat === view.viewer.seat : !view.seats[seat].agent);
  const [recent, printed] = [[], view.way === "printed"];
  for (const entry of view.log.toReversed()) {
    // Whoever entered a draw has carried out the moves before it. They stay until the last card, to keep the buttons still.
    const carriedOut = printed && (recent.length > 0 || !view.chance);
    if (entry.kind === "move" ? isOwn(entry.seat) : entry.kind !== "draw" || carriedOut) break;
    if (entry.kind === "move") recent.unshift(entry);
  }
  if (!recent.length) return null;
  // Leaving one out would put the printed game out of step.
  const [title, shown] = printed ? ["Play this on the board", recent] : ["Just played", recent.slice(-MOST_RECENT)];
  const lines = shown.map((entry) => h("li", null, moveLine(view, entry)));
  return h("div.recent", null, h("p.caption", null, title), h("ol", null, lines));
}

// The cards entered since the last move. On a phone the board is out of sight, and a slip of the finger would go unseen.
export function drawEntered({ log, way }) {
  const draws = log.slice(log.findLastIndex((entry) => entry.kind !== "draw") + 1).map((entry) => entry.move);
  return way === "printed" && draws.length > 0 && h("p.quiet.entered", null, drawnText(draws));
}

export const noteLine = (view, { seat, text }) =>
  h("p.tester-note", null, h("b", null, seat === null ? "Note" : ["Note by ", who(view.seats[seat])], ": "), h("bdi", null, text));

export function drawLog(view) {
  const items = [{ number: 0, lines: [], drawn: [] }];
  for (const entry of view.log) {
    if (entry.kind === "move") items.push({ number: items.length, lines: moveLine(view, entry), drawn: [] });
    else if (entry.kind === "draw") items.at(-1).drawn.push(entry.move);
    else items.at(-1).lines.push(h("p.drawn", null, entryText(view, entry)));
  }
  for (const { lines, drawn } of items) lines.push(drawn.length > 0 && h("p.drawn", null, drawnText(drawn)));
  for (const note of view.notes) items[Math.min(note.move, items.length - 1)].lines.push(noteLine(view, note));
  const item = ({ number, lines }) => h("li", null, h("span.number", null, number || "Deal"), h("div", null, lines));
  const list = h("ol.moves", { tabindex: 0, "data-key": "log", "aria-label": "Moves, the latest first" }, items.reverse().map(item));
  return view.log.length + view.notes.length > 0 && h("section.panel", null, h("h2", null, "Moves so far"), list);
}
