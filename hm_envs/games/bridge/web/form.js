// The form in which the host makes a Bridge to Lanka position match the printed board. The server judges the result.

import { MATERIALS, TEACHING, windowName, windowsOf } from "./windows.js";
import { h, live, range, titled } from "../../dom.js";
import { fieldset, group, menu, stepper, submitButton } from "../../board/parts.js";

const STATES = { playing: "In play", won: "Won", lost: "Lost" };

const position = ({ spent, outcome, ...table }, rules) => ({
  ...table,
  outcome: outcome === "playing" ? null : outcome,
  actions_taken: (table.day - 1) * rules.actions_per_day + spent,
});

/** What is wrong with the form's own fields, which the server knows by other names. */
function problem({ spent, outcome, windows }, view) {
  const all = view.rules.actions_per_day;
  if (outcome === "playing" && spent === all)
    return `With all ${all} counters spent, the day is over. Choose the next day with 0 spent, or fewer counters.`;
  if (outcome !== "playing" && spent === 0) return "A game ends with an action, so at least 1 counter is spent.";
  const twice = windows.find((name, day) => TEACHING.includes(name) && windows.indexOf(name) < day);
  const changed = String(windows) !== String(view.table.windows);
  return twice && changed && `${windowName(twice)} lies on two days. Each window lies on one.`;
}

export function drawCorrection(view, submit) {
  const { rules, facts } = view;
  const { seat, outcome, reserve, actions_taken, ...rest } = structuredClone(view.table);
  const form = {
    ...rest,
    windows: rest.windows ?? [...TEACHING],
    spent: facts.counters_spent,
    outcome: outcome ?? "playing",
  };
  const windows = Object.fromEntries([...windowsOf(rules), "none"].map((name) => [name, windowName(name)]));

  return live(group("game correction bridge", "Correct the position"), (redraw) => {
    const edit = (change) => (value) => {
      change(value);
      redraw();
    };
    const set = (owner, key) => edit((value) => (owner[key] = value));
    const number = (key, label, least, most) => stepper(`fix-${key}`, label, form[key], least, most, set(form, key));
    const build = edit((count) => (form.spans = range(0, count - 1).map((i) => form.spans[i] ?? "stone")));
    const area = (name) =>
      MATERIALS.map((material) =>
        stepper(
          `fix-${name}-${material}`,
          `${titled(name)} ${material}`,
          form[name][material],
          0,
          rules[`${name}_capacity`],
          set(form[name], material),
        ),
      );
    return [
      fieldset(
        "Time",
        number("day", "Day", 1, facts.due.length),
        number("spent", "Counters spent", 0, rules.actions_per_day),
        menu("fix-outcome", "The game is", form.outcome, STATES, set(form, "outcome")),
      ),
      fieldset(
        "Bridge",
        stepper("fix-built", "Spans built", form.spans.length, 0, rules.spans, build),
        number("checked", "Spans checked", 0, rules.spans),
        number("convoy", "Convoy at", 0, rules.spans),
        form.spans.map((method, i) =>
          menu(
            `fix-span-${i + 1}`,
            `Span ${i + 1} led by`,
            method,
            { stone: "Stone", timber: "Timber" },
            set(form.spans, i),
          ),
        ),
      ),
      fieldset(
        "Materials",
        area("depot"),
        area("front"),
        number("provisions_used", "Provisions used", 0, rules.timber),
        h("p", { class: "note" }, "The reserve holds the rest."),
      ),
      fieldset(
        "Windows",
        form.windows.map((name, i) => menu(`fix-window-${i + 1}`, `Day ${i + 1}`, name, windows, set(form.windows, i))),
      ),
      problem(form, view)
        ? h("p", { class: "note wrong", role: "alert" }, problem(form, view))
        : submitButton(() => submit(position(form, rules))),
    ];
  });
}
