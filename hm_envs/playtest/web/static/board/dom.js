// Building elements without markup, so that names and notes can only ever be text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "class") element.setAttribute(name, [value].flat().filter(Boolean).join(" "));
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** An HTML element. Functions are listeners, `class` may be a list, and false or null children are left out. */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const path = (look, d) => svg("path", { class: look, d });
export const circle = (look, cx, cy, r) => svg("circle", { class: look, cx, cy, r });
export const icon = (...shapes) => svg("svg", { class: "icon", viewBox: "0 0 48 48", "aria-hidden": "true" }, shapes);

/** The face of a card that has no drawing: a few letters or numbers in a ring. */
export const lettered = (text) => [circle("wash", 24, 24, 22), svg("text", { class: "lettered", x: 24, y: 32 }, text)];

/** A drawing that keeps its size at a point given in percent, so that scenes stay legible at any width. */
export const at = (x, y, ...shapes) =>
  svg("svg", { x: `${x}%`, y: `${y}%`, overflow: "visible" }, svg("g", { class: "sized" }, shapes));

/** A drawing in a 100 by 100 box, stretched over an area given in percent. */
export const over = (x, y, width, height, ...shapes) =>
  svg(
    "svg",
    {
      x: `${x}%`,
      y: `${y}%`,
      width: `${width}%`,
      height: `${height}%`,
      viewBox: "0 0 100 100",
      preserveAspectRatio: "none",
      overflow: "visible",
    },
    shapes,
  );

export const spoken = (text) => html("span", { class: "spoken" }, text);
export const range = (from, to) => Array.from({ length: Math.max(0, to - from + 1) }, (_, i) => from + i);
export const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);
export const capital = (text) => text[0].toUpperCase() + text.slice(1).replaceAll("_", " ");
export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** An element that `draw(redraw)` fills, and fills again on request without losing the keyboard's place. */
export function live(root, draw) {
  const redraw = () => {
    const key = root.contains(document.activeElement) && document.activeElement.dataset.key;
    root.replaceChildren();
    fill(root, {}, [draw(redraw)]);
    if (key) root.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  };
  redraw();
  return root;
}

/** Half-made input by name. It outlasts the page's redraws, until `stamp` changes. */
const drafts = new Map();
export function draft(name, stamp, fresh) {
  const text = JSON.stringify(stamp);
  if (drafts.get(name)?.text !== text) drafts.set(name, { text, value: fresh });
  return drafts.get(name).value;
}
