// What has happened, in words.
import { h, sentence, titled } from "./dom.js";

const MOST_RECENT = 4;

// "draw swift current" is one draw, and "windows quarry grove ..." a list.
function seen(outcome) {
  const [kind, ...rest] = outcome.split(" ");
  return kind === "draw" ? [rest.join(" ")] : rest;
}
export const drawnNames = (outcomes) => outcomes.flatMap(seen).map(titled).join(", ");
export const drawnText = (outcomes) => `Drawn: ${drawnNames(outcomes)}.`;

export function undoneName({ kind, move }) {
  if (kind === "draw") return move.startsWith("draw ") ? drawnNames([move]) : "the deal";
  return kind === "move" ? `“${move}”` : "the correction";
}

export const undoneText = (view, { lines }) => `Taken back: ${lines.map(undoneName).join(", ")}.`;

// The last take-back, in the order in which to undo it. It stays up until a person plays again.
export function drawUndone(view) {
  const last = view.undone.at(-1);
  if (!last) return null;
  const by = last.seat === null ? "" : ` by ${view.seats[last.seat].name}`;
  const line = (entry) => {
    if (entry.kind === "move") return moveLine(view, { ...entry, explanation: null, objection: null });
    return h("p", null, entry.kind === "draw" ? drawnText([entry.move]) : "The correction");
  };
  const earlier = view.undone.slice(0, -1).flatMap(({ lines }) => lines.toReversed());
  return h(
    "div.undone",
    { role: "status" },
    h("p.caption", null, view.way === "printed" ? "Taken back: undo this on the board" : `Taken back${by}`),
    h("ol", null, last.lines.toReversed().map((entry) => h("li", null, line(entry)))),
    last.ruled_out && h("p.why", null, "The corrected deal rules this out, so the AI chooses again."),
    earlier.length > 0 && h("p.why", null, `And before that: ${earlier.map(undoneName).join(", ")}.`),
  );
}

export function objectionLine(view, { seat, proposal, move, text }, played) {
  const decision = played === move ? "The advice was taken." : "The proposal was kept.";
  return h("p.why.disputed", null, who(view.seats[seat]), ` objected to “${proposal}”: `, h("q", null, text), ` ${decision}`);
}

export function withdrawnLine(view, { seat, proposal, text, played }) {
  const outcome = played ? `“${played}” was played, and taken back.` : "Nothing was decided.";
  return h("p.why.disputed", null, who(view.seats[seat]), ` objected to “${proposal}”: `, h("q", null, text), ` ${outcome}`);
}

export function entryText(view, { kind, seat, move, effect, changes, explanation }) {
  if (kind !== "move") return kind === "draw" ? drawnText([move]) : [sentence(changes ? `${effect}: ${changes}` : effect), explanation].filter(Boolean).join(" ");
  return `${view.seats[seat].name}: ${move}, ${sentence(effect)} ${explanation ?? ""}`;
}

export const who = ({ name, agent }) => h("bdi", { title: agent }, name);

function moveLine(view, { seat, by, move, effect, explanation, objection }) {
  return [
    h("p", null, who(by ?? view.seats[seat]), ": ", h("b", null, move), effect && h("span.effect", null, ` (${effect})`)),
    explanation && h("p.why", null, explanation),
    objection && objectionLine(view, objection, move),
  ];
}

const isOwn = (view, seat) => (view.way === "devices" ? seat === view.viewer.seat : !view.seats[seat].agent);

// What the host has corrected since this viewer last moved.
export function drawCorrected(view) {
  const since = view.log.slice(view.log.findLastIndex(({ kind, seat }) => kind === "move" && (isOwn(view, seat) || (view.viewer.seat === null && !view.seats[seat].agent))) + 1);
  const said = [...since.filter(({ kind }) => kind === "correction").map((entry) => entryText(view, entry)), view.recounted].filter(Boolean);
  return said.length > 0 && h("div.notice.corrected", null, said.map((text) => h("p", null, text)));
}

// The moves that this viewer didn't make, since their last. They stay up, so that nobody has to catch them in time.
export function drawRecent(view) {
  const [recent, printed] = [[], view.way === "printed"];
  // What a corrected deal leaves standing may not have been carried out yet.
  for (const entry of view.log.slice(view.undone.at(-1)?.ruled_out ? 0 : view.kept).toReversed()) {
    if (entry.mends_deal) continue;
    // Whoever entered a draw has carried out the moves before it. They stay until the last card, to keep the buttons still.
    const carriedOut = printed && (recent.length > 0 || !view.chance);
    if (entry.kind === "move" ? isOwn(view, entry.seat) : entry.kind !== "draw" || carriedOut) break;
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

export function noteLine(view, { seat, text, about, taken_back: takenBack }) {
  const title = [seat === null ? "Note" : ["Note by ", who(view.seats[seat])], takenBack && ` on “${about}”, which was taken back`];
  return h("p.tester-note", null, h("b", null, title, ": "), h("bdi", null, text));
}

// `sought` is the number of a move that a link leads to.
export function drawLog(view, sought) {
  const items = [{ number: 0, lines: [], drawn: [] }];
  for (const entry of view.log) {
    if (entry.kind === "move") items.push({ number: items.length, lines: moveLine(view, entry), drawn: [] });
    else if (entry.kind === "draw") items.at(-1).drawn.push(entry.move);
    else items.at(-1).lines.push(h("p.drawn", null, entryText(view, entry)));
  }
  for (const { lines, drawn } of items) lines.push(drawn.length > 0 && h("p.drawn", null, drawnText(drawn)));
  // A note or an objection on a move that was taken back gets a line of its own, where that move was.
  const gone = items.map(() => []);
  for (const each of view.withdrawn) gone[Math.min(each.number, items.length) - 1].push(withdrawnLine(view, each));
  for (const note of view.notes) {
    const place = Math.min(note.move - note.taken_back, items.length - 1);
    (note.taken_back ? gone[place] : items[place].lines).push(noteLine(view, note));
  }
  const row = (look, label, lines) => h(`li${look}`, null, h("span.number", null, label), h("div", null, lines));
  const item = ({ number, lines }) => [
    gone[number].length > 0 && row(".gone", "↶", gone[number]),
    row(number === sought ? ".sought" : "", number || "Deal", lines),
  ];
  const list = h("ol.moves", { tabindex: 0, "data-key": "log", "aria-label": "Moves, the latest first" }, items.reverse().map(item));
  return view.log.length + view.notes.length > 0 && h("section.panel", null, h("h2", null, "Moves so far"), list);
}
