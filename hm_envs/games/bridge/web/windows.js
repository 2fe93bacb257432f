// Bridge to Lanka's work windows: their words, and laying them out in order.

import { windowPicture } from "./art.js";
import { draft, h, live, titled } from "../../dom.js";
import { group, menu, plays } from "../../board/parts.js";

export const MATERIALS = ["stone", "timber"];
export const TEACHING = ["quarry", "grove", "carrying", "measuring", "open_road"];
const DAYS = 5;

export const windowsOf = (rules) => [...TEACHING, ...Object.keys(rules.new_windows)];

export const windowName = (name) => (name === "none" ? "Usual" : titled(name));

/** The limits in which a window's day differs from a usual one. */
export function windowBonus(limits, name) {
  const changed = Object.entries(limits[name]).filter(([key, limit]) => limit !== limits.none[key]);
  const said = changed.map(([key, limit]) => (MATERIALS.includes(key) ? `${limit}\u00a0${key}` : `${key}\u00a0${limit}`));
  return said.join(changed.every(([key]) => MATERIALS.includes(key)) ? " or " : ", ");
}

/** Lays five of `windows` in `order` with a tap each. If only one is left for the last day, it lays itself. */
function orderPicker(windows, order, changed) {
  const lastIsForced = windows.length === DAYS;
  const toggle = (name) => {
    const day = order.indexOf(name);
    if (day >= 0) order.splice(lastIsForced ? Math.min(day, DAYS - 2) : day);
    else if (order.length < DAYS) order.push(name);
    if (lastIsForced && order.length === DAYS - 1) order.push(windows.find((other) => !order.includes(other)));
    changed();
  };
  const button = (name) =>
    h(
      "button",
      {
        type: "button",
        "data-window": name,
        "data-key": `window-${name}`,
        "aria-pressed": String(order.includes(name)),
        onclick: () => toggle(name),
      },
      windowPicture(name),
      h("b", {}, windowName(name)),
      h("small", {}, order.includes(name) ? ` Day ${order.indexOf(name) + 1}` : "\u00a0"),
    );
  const done = order.length === DAYS;
  return [
    h(
      "p",
      { class: "prompt" },
      done ? order.map(windowName).join(" › ") : `Which window lies on day ${order.length + 1}?`,
    ),
    h("div", { class: "windows" }, windows.map(button)),
    h("p", { class: "note" }, "Tap them in day order. Tap one again to take it back."),
  ];
}

export function drawChance(view, enter) {
  const order = draft("windows", view.id, []);
  return live(group("game chance bridge", "Enter the work windows"), (redraw) => [
    orderPicker(windowsOf(view.rules), order, redraw),
    order.length === DAYS &&
      h(
        "button",
        { type: "button", class: "go", ...plays(["windows", ...order].join(" "), enter) },
        "Start with these windows",
      ),
  ]);
}

/** Why the set-up can't start yet, if the windows are half laid. */
export function dealProblem({ windows }) {
  const half = Array.isArray(windows) && !Array.isArray(windows[0]) && windows.length < DAYS;
  return half && `Under “Work windows”, tap the window for day ${windows.length + 1} next: all ${DAYS} days need one.`;
}

export function drawDeal(rules, change) {
  const deals = { shuffled: "Shuffled", teaching: "Teaching order", chosen: "An order of your own" };
  const listed = Array.isArray(rules.windows) && rules.windows;
  const several = listed && Array.isArray(listed[0]);
  if (several) deals.listed = `One of ${rules.windows.length} listed orders`;
  const order = listed && !several ? [...rules.windows] : [];
  let deal = several ? "listed" : listed ? "chosen" : (rules.windows ?? "shuffled");

  return live(group("game deal bridge", "The deal"), (redraw) => {
    const changed = () => {
      redraw();
      // A half-laid order is passed on too, so that starting with it is refused rather than shuffled.
      change({ windows: { chosen: [...order], listed }[deal] ?? deal });
    };
    const pick = (value) => {
      deal = value;
      changed();
    };
    return [menu("deal", "Work windows", deal, deals, pick), deal === "chosen" && orderPicker(windowsOf(rules), order, changed)];
  });
}
