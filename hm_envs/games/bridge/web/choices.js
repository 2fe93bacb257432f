// Choosing a Bridge to Lanka action: first what to do, then how much.

import { picture } from "./art.js";
import { MATERIALS } from "./windows.js";
import { draft, h, live, plural, range, spoken, titled } from "../../dom.js";
import { choiceButton, group, plays, reason } from "../../board/parts.js";

const word = (choice, index) => choice.move.split(" ")[index];

/** Every size within today's limit and the first beyond it, which is enough to show where the limit lies. */
const offered = (choices, limit) => choices.filter((choice) => Number(word(choice, 1)) <= limit + 1);

const amounts = (material, buttons) =>
  group(
    "amounts",
    titled(material),
    h("span", { class: "material" }, picture(material), titled(material)),
    h("div", {}, buttons),
  );

/** The sizes that are allowed and the first that is not, since all larger ones fail too. */
const upToBarred = (choices) => choices.filter((_, i) => i === 0 || choices[i - 1].legal);

function collect({ choices, limits, choose }) {
  const notes = new Set();
  const rows = MATERIALS.map((material) => {
    const sizes = offered(
      choices.filter((choice) => word(choice, 2) === material),
      limits[material],
    );
    const button = (choice) => {
      const label = `${titled(choice.move)}. ${choice.legal ? "" : "Not allowed. "}${reason(choice)}`;
      const look = { type: "button", class: !choice.legal && "barred", "aria-label": label, title: reason(choice) };
      return h("button", { ...look, ...plays(choice.move, choose) }, word(choice, 1));
    };
    const barred = sizes.find((choice) => !choice.legal);
    if (barred) notes.add(`Not ${word(barred, 1)} ${material}: ${barred.why}.`);
    return amounts(material, sizes.map(button));
  });
  return [rows, [...notes].map((note) => h("p", { class: "note" }, note))];
}

function deliver({ choices, limits, choose, picked, redraw }) {
  const { load } = picked;
  const find = ({ stone, timber }) => choices.find(({ move }) => move === `deliver ${stone} stone ${timber} timber`);
  const row = (material) =>
    amounts(
      material,
      range(0, limits.deliver).map((n) => {
        const fits = n === 0 || find({ ...load, [material]: n })?.legal;
        const onclick = () => {
          load[material] = n;
          redraw();
        };
        const state = {
          "aria-pressed": String(load[material] === n),
          "aria-label": `${n} ${material}${fits ? "" : ", not allowed"}`,
        };
        return h(
          "button",
          { type: "button", class: !fits && "barred", "data-key": `load-${material}-${n}`, ...state, onclick },
          n,
        );
      }),
    );
  const choice = find(load);
  const size = load.stone + load.timber;
  const title = `Deliver ${MATERIALS.filter((material) => load[material])
    .map((material) => `${load[material]} ${material}`)
    .join(" and ")}`;
  // With no load allowed, the smallest ones show what is in the way.
  const smallest = MATERIALS.map((material) => find({ stone: 0, timber: 0, [material]: 1 }));
  const obstacles = smallest.some((each) => each.legal) ? [] : [...new Set(smallest.map((each) => `${reason(each)}.`))];
  const hint = size
    ? `That load is ${size}, and today's limit is ${limits.deliver}.`
    : obstacles.join(" ") || "Pick how much of each goes to the front.";
  return [
    MATERIALS.map(row),
    choice
      ? h("div", { class: "options confirm" }, choiceButton(choice, choose, picture("deliver"), title))
      : h("p", { class: ["note", "awaiting", size && "wrong"] }, hint),
  ];
}

const list = (choices, choose, art, title) =>
  h(
    "div",
    { class: "options" },
    choices.map((choice) => choiceButton(choice, choose, picture(art ?? word(choice, 1)), title(word(choice, 1)))),
  );

const VERBS = {
  collect: { hint: ({ stone, timber }) => `up to ${Math.max(stone, timber)}`, panel: collect },
  deliver: { hint: (limits) => `up to ${limits.deliver}`, panel: deliver },
  build: {
    hint: () => "next span",
    panel: ({ choices, choose }) => list(choices, choose, null, (method) => `${titled(method)}-led span`),
  },
  check: {
    hint: (limits) => `up to ${limits.check}`,
    panel: ({ choices, choose }) =>
      list(upToBarred(choices), choose, "check", (n) => `Check ${plural(Number(n), "span")}`),
  },
  supply: {
    hint: (limits) => `up to ${limits.supply}`,
    panel: ({ choices, choose }) =>
      list(upToBarred(choices), choose, "supply", (n) => `Move ${plural(Number(n), "space")}`),
  },
  pass: {
    hint: () => "do nothing",
    panel: ({ choices, choose }) => list(choices, choose, "pass", () => "Pass this action"),
  },
};

/** What these areas hold, for when the board is out of sight. */
export function stocks({ table, rules }, ...areas) {
  const room = (area) => (area === "reserve" ? "" : ` (holds ${rules[`${area}_capacity`]})`);
  return areas.map((area) => `${titled(area)}: ${table[area].stone} stone, ${table[area].timber} timber${room(area)}`).join("\n");
}

function prices({ facts, rules }) {
  const span = (method) =>
    `${method}-led ${facts.span_costs[method].stone} stone + ${facts.span_costs[method].timber} timber`;
  return `Paid from the front: ${MATERIALS.map(span).join("; ")}; Supply ${rules.supply_cost} timber.`;
}

export function drawChoices(view, choose) {
  const root = group("game choices bridge", "Choose an action");
  if (!view.choices.length) return root;
  const { table, facts } = view;
  const limits = facts.limits[table.windows[table.day - 1]];
  const picked = draft("action", [view.id, table], { verb: null, load: { stone: 0, timber: 0 } });
  const of = (verb) => view.choices.filter((choice) => word(choice, 0) === verb);

  return live(root, (redraw) => {
    const tab = ([verb, { hint }]) => {
      const possible = of(verb).some((choice) => choice.legal);
      const onclick = () => {
        picked.verb = verb;
        redraw();
        root.lastElementChild.scrollIntoView({ block: "nearest" });
      };
      return h(
        "button",
        {
          type: "button",
          class: !possible && "barred",
          "data-verb": verb,
          "data-key": `verb-${verb}`,
          "aria-pressed": String(picked.verb === verb),
          onclick,
        },
        picture(verb),
        h(
          "span",
          {},
          h("b", {}, titled(verb)),
          spoken(", "),
          h("small", {}, possible ? hint(limits) : "not now"),
        ),
      );
    };
    const { verb } = picked;
    return [
      h("div", { class: "verbs" }, Object.entries(VERBS).map(tab)),
      verb
        ? group("sizes", titled(verb), verb === "deliver" && h("p", { class: "note stocks" }, stocks(view, "depot", "front")), VERBS[verb].panel({ choices: of(verb), limits, choose, picked, redraw }))
        : h("p", { class: "note" }, prices(view)),
    ];
  });
}
