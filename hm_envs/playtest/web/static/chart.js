// The chance to win through a game. Decisions and luck differ in shape as well as colour.
import { h, svg } from "./dom.js";

// Lengths are percentages of the plot, so that it fills any width without stretching its text or marks.
export function drawChart(review, current, go) {
  const { frames } = review;
  const x = (place) => `${(100 * place) / Math.max(1, frames.length - 1)}%`;
  const y = (share) => `${100 - 100 * share}%`;
  const line = (look, from, to) => svg("line", { class: look, x1: x(from[0]), y1: y(from[1]), x2: x(to[0]), y2: y(to[1]) });
  const mark = (place, share, shape) => svg("svg", { x: x(place), y: y(share), overflow: "visible" }, shape);

  const steps = frames.slice(1).flatMap((frame, before) => {
    const [place, turn] = [before + 1, before + (frame.luck ? 0.6 : 1)];
    const kind = frame.kind === "correction" ? "corrected" : frame.decision ? "decision" : "kept";
    return [
      line(kind, [before, frame.before], [turn, frame.after_move]),
      frame.luck !== 0 && line("luck", [turn, frame.after_move], [place, frame.chance]),
    ];
  });
  const marks = frames.flatMap((frame, place) => [
    frame.decision < 0 && mark(place - (frame.luck ? 0.4 : 0), frame.after_move, svg("path", { class: "decision", d: "M-6-5h12l-6 11z" })),
    frame.slack_spent >= 0.05 && mark(place, 1, svg("rect", { class: "slack", x: -3, width: 6, height: 4 + Math.min(60, 14 * frame.slack_spent) })),
  ]);
  const last = frames.length - 1;
  const levels = [0, 0.5, 1].map((share) => [
    line("grid", [0, share], [last || 1, share]),
    svg("text", { x: -12, y: y(share), dy: 4, "text-anchor": "end" }, `${share * 100}%`),
  ]);
  const ticks = frames.map(({ number, kind }, place) =>
    kind !== "correction" && number % 5 === 0 && svg("text", { x: x(place), y: "100%", dy: 20, "text-anchor": "middle" }, number || "Deal"),
  );
  const onclick = (event) => {
    const { left, width } = plot.parentNode.getBoundingClientRect();
    go(Math.round(((event.clientX - left) / width) * last));
  };
  const plot = svg(
    "svg",
    { role: "img", "aria-label": "The chance to win after each move. The steps below give it in words.", onclick },
    levels,
    ticks,
    line("cursor", [current, 0], [current, 1]),
    steps,
    marks,
    mark(current, frames[current].chance, svg("circle", { class: "here", r: 5 })),
  );
  const key = ([look, text]) => plot.querySelector(`.${look}`) && h("li", null, h(`span.key.${look}`, { "aria-hidden": "true" }), text);
  const meanings = { decision: "A costly decision", luck: review.estimated ? "Draws, and what the search saw later" : "Luck of the draw", slack: `Slack spent, in ${review.unit}s`, corrected: "A correction" };
  const keys = Object.entries(meanings).map(key);
  return h("figure.chart", null, h("div", null, plot), h("ul.keys", null, keys));
}
