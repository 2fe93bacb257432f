// Healing Mountain's cards and its route.

import { h, plural, range, svg, titled } from "../../dom.js";
import { at, circle, icon, lettered, over, path } from "../../board/drawing.js";
import { cloud, gliding, seascape } from "../../board/parts.js";

const ART = {
  stride: () => [
    path("wash", "M8 36Q24 0 40 36z"),
    path("pen", "M8 36Q22 2 38 28M30 26l9 4l2-10"),
    circle("solid", 8, 38, 4),
    circle("solid", 41, 39, 4),
  ],
  dash: () => [path("wash", "M6 10l14 14L6 38h18l16-14L24 10z"), path("pen", "M9 10l15 14L9 38M25 10l15 14l-15 14")],
  rest: () => [
    path("wash", "M26 6a18 18 0 1 0 16 24A15 15 0 0 1 26 6z"),
    path("pen", "M24 6a18 18 0 1 0 18 24A16 16 0 0 1 24 6zM37 9v8M33 13h8"),
  ],
  pause: () => [circle("wash", 24, 24, 19), path("pen", "M19 15v18M29 15v18")],
  calm: () => [
    path("wash", "M12 28a12 12 0 0 1 24 0z"),
    path("pen", "M13 28a11 11 0 0 1 22 0M4 29h40M12 36h24M19 43h10M24 6v4M9 13l3 3M39 13l-3 3"),
  ],
  gust: () => [
    circle("wash", 24, 24, 17),
    path("pen", "M44 19H14a6 6 0 1 1 6-7M42 27H9a5 5 0 1 0 5 6M38 35H27a4 4 0 1 0 4 5"),
  ],
  tailwind: () => [
    circle("wash", 24, 24, 17),
    path("pen", "M4 24q9-5 18 0t21 0M35 15l9 9l-9 9M7 14q7-4 14 0t7 1M7 35q7-4 14 0t7 1"),
  ],
};

export const signed = (number) => `${number < 0 ? "−" : "+"}${Math.abs(number)}`;

/** A card's classes and drawing. A new card shows the number that matters most, and takes its colour from what it does. */
function face({ weathers, actions }, kind) {
  if (Object.hasOwn(ART, kind)) return [[kind], icon(ART[kind]())];
  if (Object.hasOwn(weathers, kind)) {
    const { first_edge: change } = weathers[kind];
    return [["new", change > 0 ? "gust" : change < 0 ? "tailwind" : "calm"], icon(lettered(signed(change)))];
  }
  const { edges, gain, cost } = actions[kind];
  return [["new", edges > 1 ? "dash" : edges ? "stride" : "rest"], icon(lettered(edges ? `${edges}›` : signed(gain - cost)))];
}

export function emblem(view, kind) {
  const [looks, drawing] = face(view.facts, kind);
  return h("span", { class: ["card", "bare", ...looks] }, drawing);
}

export function card(view, kind, note, look) {
  const [looks, drawing] = face(view.facts, kind);
  return h("li", { class: ["card", ...looks, look] }, drawing, h("b", {}, titled(kind)), note && h("small", {}, note));
}

export const cardBack = () =>
  icon(
    path("back", "M12 4h24a4 4 0 0 1 4 4v32a4 4 0 0 1-4 4H12a4 4 0 0 1-4-4V8a4 4 0 0 1 4-4z"),
    path("back-mark", "M24 14l8 10l-8 10l-8-10z"),
  );

const [FIRST, LAST, LINE, HORIZON] = [9, 89, 68, 56];

function camp() {
  const tent = (x, size) =>
    svg(
      "g",
      { transform: `translate(${x}) scale(${size})` },
      path("tent", "M-14 0L0-21L14 0z"),
      path("tent-door", "M-4 0L0-13L4 0z"),
    );
  return [
    over(
      0,
      HORIZON - 6,
      19,
      106 - HORIZON,
      path("sand", "M0 4Q50 0 72 18T88 52T100 100H0z"),
      path("grass", "M0 0Q45-4 62 14T40 30T0 36z"),
    ),
    at(5, HORIZON + 1, tent(-6, 0.8), tent(12, 1.05)),
    at(FIRST, 94, svg("text", { class: "place" }, "Camp")),
  ];
}

function mountain(lifted) {
  const peak = "M-24-30L-12-50L-7-46L3-66L15-46L19-48L28-30z";
  const herbs = [
    [-13, -35],
    [-3, -41],
    [8, -35],
    [18, -37],
  ].map(([x, y]) => circle("herb", x, y, 2));
  return [
    over(
      77,
      HORIZON - 4,
      23,
      104 - HORIZON,
      path("sand", "M100 0H30Q6 10 12 40T0 100H100z"),
      path("grass", "M100 0H32Q14 14 24 44T18 100H100z"),
    ),
    at(
      LAST + 1,
      HORIZON + 2,
      path("rock", "M-52 0L-36-22L-31-19L-24-30H28L38-16L46-24L70 0z"),
      path("shade", "M8-30H28L38-16L46-24L70 0H16L4-14z"),
      lifted
        ? path("lifted", peak)
        : [
            path("rock", peak),
            path("shade", "M3-66L15-46L19-48L28-30H8L2-46z"),
            path("snow", "M3-66L11-53L6-55L2-50L-1-55L-4-52z"),
            herbs,
          ],
    ),
    at(98.5, 94, svg("text", { class: "place last" }, "Mountain")),
  ];
}

function marker(carrying, home) {
  const emblem = carrying
    ? [path("solid", "M-9-26L-3-36L0-32L3-40L10-26z"), !home && path("pointer", "M-18-36l-6 5l6 5z")]
    : [path("pen", "M-6-31H6M1-36l5 5l-5 5")];
  return svg("g", { class: "marker" }, path("pin", "M0-11L-7-19A14 14 0 1 1 7-19z"), emblem);
}

/** How far it is to the end of this leg. */
export function legText({ table: { position, carrying }, facts }) {
  const left = carrying ? position : facts.distance - position;
  return left ? `${plural(left, "edge")} to ${carrying ? "Camp" : "the Mountain"}` : "Home with the mountain";
}

export function route(view) {
  const { position, carrying } = view.table;
  const { distance, edge_costs: [outward_cost, return_cost] } = view.facts;
  const step = (LAST - FIRST) / distance;
  const x = (space) => FIRST + step * space;
  const hop = (edge, homeward) => {
    const flown = homeward ? carrying && edge >= position : carrying || edge < position;
    return over(x(edge), LINE, step, 15, path(["hop", flown && "flown"], `M0 0Q50 ${homeward ? 150 : -130} 100 0`));
  };
  const space = (n) =>
    at(
      x(n),
      LINE,
      circle(["space", n === position && "here"], 0, 0, distance > 8 ? 9.5 : 11),
      svg("text", { y: 4.2 }, n),
    );
  const leg = legText(view);
  const label =
    `Route from Camp at 0 to the Mountain at ${distance}. At space ${position}${carrying ? ", carrying the mountain" : ""}. ` +
    `${leg}. An edge costs ${outward_cost} outward and ${return_cost} homeward.`;
  const ridge = over(
    48,
    HORIZON - 22,
    52,
    22,
    path("far", "M0 100L14 72L22 84L38 40L47 62L58 22L72 56L86 8L100 40V100z"),
  );
  return svg(
    "svg",
    { class: "scene", role: "img", "aria-label": label },
    seascape(HORIZON, at(30, HORIZON - 2, circle("sun", 0, 0, 20)), cloud(13, 20), cloud(68, 30), ridge),
    camp(),
    mountain(carrying),
    range(0, distance - 1).map((edge) => [hop(edge, false), hop(edge, true)]),
    range(0, distance).map(space),
    at(49, 14, svg("text", { class: "place" }, leg)),
    at(49, 94, svg("text", { class: "fare" }, `Edges cost ${outward_cost} out, ${return_cost} home`)),
    gliding(view, x(position), LINE, marker(carrying, position === 0)),
  );
}
