// The pieces that the games' boards and forms are made of.

import { h, range, spoken, svg, titled } from "../dom.js";
import { at, over, path } from "./drawing.js";

export const lastDecision = (view) => view.log.findLast((entry) => entry.seat !== null);

export const goal = (view) => view.goal && h("p", { class: "goal" }, h("b", {}, "Goal: "), view.goal);

/** A board has room for only the start of a name, so names that start alike get their seat's number in front. */
export function seatName(view, seat) {
  const { name, agent } = view.seats[seat];
  const start = (text) => (/^(Player|AI) \d+$/.test(text) ? text : text.slice(0, 3).toLowerCase());
  const alike = view.seats.some((other, place) => place !== seat && start(other.name) === start(name));
  return h(
    "span",
    { class: "who" },
    alike && h("span", { class: "seat-number" }, spoken("Seat "), seat + 1, spoken(", ")),
    h("bdi", {}, name.replace(` (seat ${seat + 1})`, "")),
    agent && !/^AI\b/.test(name) && h("span", { class: "ai" }, spoken(", "), "AI"),
  );
}

export const reason = (choice) => titled((choice.legal ? choice.effect : choice.why) || "not allowed");

/** A button that plays a move. One that is not allowed says why, and still reports the attempt. */
export function choiceButton(choice, choose, art, title) {
  return h(
    "button",
    { type: "button", class: ["choice", !choice.legal && "barred"], ...plays(choice.move, choose) },
    art,
    h(
      "span",
      {},
      h("b", {}, title),
      spoken(choice.legal ? ". " : ". Not allowed. "),
      h("small", {}, reason(choice)),
    ),
  );
}

export const plays = (move, choose) => ({ "data-move": move, "data-key": `move-${move}`, onclick: () => choose(move) });

export const group = (look, label, ...children) =>
  h("div", { class: look, role: "group", "aria-label": label }, children);

export const fieldset = (legend, ...children) =>
  h("fieldset", {}, h("legend", {}, legend), h("div", { class: "fields" }, children));

export function stepper(key, label, value, least, most, set) {
  const step = (name, sign, next) =>
    h(
      "button",
      {
        type: "button",
        "data-key": `${key}-${name}`,
        "data-repeats": "",
        "aria-label": `${label}: ${name} than ${value}`,
        "aria-disabled": String(next < least || next > most),
        onclick: () => next >= least && next <= most && set(next),
      },
      sign,
    );
  return group(
    "stepper",
    label,
    h("span", {}, label),
    h("div", {}, step("less", "−", value - 1), h("b", {}, value), step("more", "+", value + 1)),
  );
}

/** A labelled list to choose from. `options` maps each value to its words. */
export function menu(key, label, value, options, set) {
  const entries = Object.entries(options).map(([name, words]) =>
    h("option", { value: name, selected: name === value ? "" : null }, words),
  );
  const select = h("select", { "data-key": key, onchange: (event) => set(event.target.value) }, entries);
  return h("label", { class: "menu" }, h("span", {}, label), select);
}

export const submitButton = (onclick) =>
  h("button", { type: "button", class: "go", "data-key": "fix-submit", onclick }, "Use this position");

/** Sky above `horizon` and sea below it, with `distant` things between the two. */
export function seascape(horizon, ...distant) {
  const wash = (id) =>
    svg(
      "linearGradient",
      { id, x2: 0, y2: 1 },
      [0, 1].map((offset) => svg("stop", { offset, class: `${id}-${offset}` })),
    );
  const wave = (i) =>
    at(
      (i * 37 + 9) % 100,
      horizon + ((100 - horizon) * (1 + ((i * 3) % 7))) / 11,
      path("wave", "M-10 0q5 4 10 0q5 4 10 0"),
    );
  return [
    svg("defs", {}, wash("sky"), wash("sea")),
    svg("rect", { width: "100%", height: "100%", fill: "url(#sky)" }),
    distant,
    over(0, horizon, 100, 100 - horizon, svg("rect", { width: 100, height: 100, fill: "url(#sea)" })),
    range(0, 15).map(wave),
  ];
}

export const cloud = (x, y) =>
  at(x, y, path("cloud", "M-24 0a7 7 0 0 1 7-8a11 11 0 0 1 21-3a8 8 0 0 1 12 4a6 6 0 0 1 8 7z"));

/** A piece `x` percent across a scene. It glides from where the same table last showed it. */
let shown = {};
export function gliding(view, x, y, ...shapes) {
  const piece = svg("g", {}, at(x, y, shapes));
  if (shown.id === view.id && shown.x !== x && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
    piece.animate({ transform: [`translateX(${shown.x - x}%)`, "none"] }, { duration: 450, easing: "ease-out" });
  }
  shown = { id: view.id, x };
  return piece;
}

/** The last decision in words, under the gold mark that the board puts on whatever it changed. */
export function lastMove(view) {
  const last = lastDecision(view);
  return (
    last &&
    h(
      "p",
      { class: "last-move" },
      h("span", { class: "tag" }, "Last move"),
      " ",
      h("bdi", {}, view.seats[last.seat].name),
      ": ",
      h("b", {}, last.move),
      last.effect && ` (${last.effect})`,
    )
  );
}
