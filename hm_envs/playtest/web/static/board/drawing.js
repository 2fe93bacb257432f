// The shapes that boards are drawn from.

import { svg } from "../dom.js";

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
