// Bridge to Lanka's materials, windows and worksite.

import { range, svg } from "../../dom.js";
import { at, circle, icon, lettered, over, path } from "../../board/drawing.js";
import { cloud, gliding, seascape } from "../../board/parts.js";

const stone = () => [
  path("stone", "M4 32L10 14L26 7L41 15L45 33L33 42H13z"),
  path("stone-light", "M11 15L26 9L39 16L25 23z"),
  path("stone-line", "M25 23L30 40"),
];
const timber = () => [
  path("timber", "M7 26L31 6a10 10 0 0 1 13 15L20 41z"),
  path("timber-line", "M23 22L35 12M27 28L38 19"),
  circle("timber-end", 13.5, 33.5, 10),
  circle("timber-line", 13.5, 33.5, 4),
];

const ART = {
  stone,
  timber,
  quarry: stone,
  grove: () => [
    path("leaf", "M24 3a11 11 0 0 1 11 10a11 11 0 0 1-2 21H15a11 11 0 0 1-2-21A11 11 0 0 1 24 3z"),
    path("trunk", "M24 45V22M24 32l7-7"),
  ],
  carrying: () => [
    path("wash", "M6 22h36l-6 20H12z"),
    path("pen", "M6 22h36l-6 20H12zM13 22a11 15 0 0 1 22 0M20 28l1 8M28 28l-1 8"),
  ],
  measuring: () => [path("wash", "M4 16h40v17H4z"), path("pen", "M4 16h40v17H4zM12 16v6M20 16v10M28 16v6M36 16v10")],
  open_road: () => [path("wash", "M18 6h12l13 36H5z"), path("pen", "M18 6L5 42M30 6l13 36M24 9v4M24 20v6M24 34v8")],
  none: () => [path("pen", "M14 24h20")],
  collect: () => [path("wash", "M7 28h34v14H7z"), path("pen", "M7 27v15h34V27M24 5v25M15 21l9 9l9-9")],
  deliver: () => [path("wash", "M5 14h18v20H5z"), path("pen", "M5 14h18v20H5zM23 24h21M36 15l9 9l-9 9")],
  build: () => [path("wash", "M4 13h40v26h-9a11 15 0 0 0-22 0H4z"), path("pen", "M4 13h40v26h-9a11 15 0 0 0-22 0H4z")],
  check: () => [circle("wash", 24, 24, 20), path("pen", "M13 25l8 8l15-17")],
  supply: () => [
    path("wash", "M7 30V20a9 9 0 0 1 9-9h13a9 9 0 0 1 9 9v10z"),
    path("pen", "M45 30H7V20a9 9 0 0 1 9-9h13a9 9 0 0 1 9 9v10"),
    circle("solid", 14, 38, 5),
    circle("solid", 31, 38, 5),
  ],
  pass: () => [circle("wash", 24, 24, 20), path("pen", "M15 24h18")],
  flag: () => [path("solid", "M12 5l28 11l-28 11z"), path("pen", "M12 5v38")],
};

export const picture = (name) => icon(ART[name]());

const DRAWN_WINDOWS = ["none", "quarry", "grove", "carrying", "measuring", "open_road"];

/** A new window shows its initial. */
export const windowPicture = (name) => (DRAWN_WINDOWS.includes(name) ? picture(name) : icon(lettered(name[0].toUpperCase())));

const [FIRST, LAST, HORIZON, DECK, DEPTH] = [14, 86, 44, 55, 25];

const palm = (x, y) =>
  at(
    x,
    y,
    path("palm", "M0 0q3-12 0-24"),
    path(
      "leaf",
      "M0-24q-10-5-15 5q8-5 15-4q-6 2-7 10q5-7 7-10q5 3 7 10q2-8-6-11q8-1 14 4q-4-10-14-5q2-6 8-8q-8-1-9 7q-3-7-10-6q7 2 10 8z",
    ),
  );

function shores() {
  const towers = "M-17 0V-12h5v-8l4-6l4 6v8h2v-16l5-9l5 9v16h2v-6l4-5l4 5V0z";
  return [
    over(
      0,
      DECK - 8,
      FIRST + 3,
      108 - DECK,
      path("sand", "M0 0Q50 0 82 15L85 45Q88 70 78 100H0z"),
      path("grass", "M0-3Q30-3 52 7Q26 16 0 16z"),
    ),
    palm(2.5, DECK - 4),
    over(
      LAST - 3,
      DECK - 8,
      103 - LAST,
      108 - DECK,
      path("sand", "M100 0Q50 0 18 15L15 45Q12 70 22 100H100z"),
      path("grass", "M100-5Q60-5 36 9Q70 22 100 20z"),
    ),
    at(94, DECK - 4, path("city", towers)),
    at(7, 93, svg("text", { class: "place" }, "Shore")),
    at(98.7, 93, svg("text", { class: "place last" }, "Lanka")),
  ];
}

// The two methods differ in outline as well as colour: an arch, or a trestle.
const SPANS = {
  stone: () => [
    path("stone", "M0 0H100V100H82C82 22 18 22 18 100H0z"),
    path("stone-line", "M0 24H100M25 0V24M50 0V24M75 0V24M0 60H23M77 60H100M12 24V60M88 24V60"),
  ],
  timber: () => [
    path("beam", "M14 20V100M86 20V100M14 26L86 84M86 26L14 84"),
    path("timber", "M0 0H100V24H0z"),
    path("timber-line", "M20 0V24M40 0V24M60 0V24M80 0V24"),
  ],
  empty: () => [path("site", "M5 0H95V92H5z")],
};

const wagon = () =>
  svg(
    "g",
    { class: "wagon" },
    path("canopy", "M-12-11V-19a7 7 0 0 1 7-7H5a7 7 0 0 1 7 7v8z"),
    path("ribs", "M-4-26v15M4-26v15"),
    path("bed", "M-14-12H14V-6H-14z"),
    circle("wheel", -7, -4, 4),
    circle("wheel", 7, -4, 4),
  );

/** The worksite from the side. `fresh` lists the spans that the last move built, checked or reached. */
export function worksite(view, fresh) {
  const { spans, checked, convoy, day } = view.table;
  const count = view.rules.spans;
  const width = (LAST - FIRST) / count;
  const x = (space) => (space ? FIRST + width * (space - 0.5) : FIRST - 5);
  const span = (n) => [
    over(x(n) - width / 2, DECK, width, DEPTH, SPANS[spans[n - 1] ?? "empty"]()),
    fresh.includes(n) && over(x(n) - width / 2, DECK + DEPTH + 2, width, 15, path("fresh", "M6 0H94V100H6z")),
    at(x(n), 94, svg("text", { class: ["number", fresh.includes(n) && "on-gold"] }, n)),
    n <= checked && at(x(n), DECK + 15, circle("seal", 0, 0, 7.5), path("tick", "M-3.5 0l2.5 3l4.5-6")),
  ];
  // A flag marks each commitment still ahead. Near neighbours stand at different heights, so that all can be read.
  const { due } = view.facts;
  const ahead = [...new Set(due)].filter((space) => space > convoy).sort((a, b) => a - b);
  const crowded = ahead.some((space, i) => (ahead[i + 1] - space) * width < 13);
  const flag = (space, i) => {
    const top = crowded ? -68 + 16 * (i % 3) : -52;
    const first = due.indexOf(space) + 1;
    const look = { class: ["flag", first === day && "today"], transform: `translate(0 ${top})` };
    const banner = svg("g", look, path("banner", "M-19 0H19V15H-19z"), svg("text", { y: 11.5 }, `Day ${first}`));
    return [at(x(space), DECK, path("pole", `M0 0V${top}`)), at(x(space), DECK, banner)];
  };
  const flags = ahead.map(flag);
  const built = spans.map((method, i) => `span ${i + 1} ${method}-led, ${i < checked ? "checked" : "not checked"}`);
  const label = `The bridge: ${spans.length} of ${count} spans built${built.map((words) => `; ${words}`).join("")}. The convoy is at space ${convoy}.`;
  const isles = over(55, HORIZON - 9, 45, 9, path("far", "M0 100Q12 50 24 80Q40 10 58 60Q80-30 100 20V100z"));
  return svg(
    "svg",
    { class: "scene", role: "img", "aria-label": label },
    seascape(HORIZON, at(21, HORIZON - 4, circle("sun", 0, 0, 18)), cloud(10, 16), cloud(52, 22), cloud(92, 14), isles),
    shores(),
    range(1, count).map(span),
    flags.map(([pole]) => pole),
    flags.map(([, banner]) => banner),
    gliding(view, x(convoy), DECK, wagon()),
  );
}
