// The board of a game that brings none: its text view, and a button for each legal move.

import { h, live, titled } from "../dom.js";
import { choiceButton, fieldset, group, lastMove, menu, plays, stepper, submitButton } from "./parts.js";

const MOST = 127;

// The last line says who decides, which the page says by name.
const lines = (view) => view.facts.text.split("\n").slice(0, -1);

export const drawBoard = (view) => group("game board text", "The board", h("pre", {}, lines(view).join("\n")), lastMove(view));

/** On a phone the board is below the choices, so a short one is repeated above them. */
export const standing = (view) => lines(view).length <= 6 && lines(view).join("\n");

export function drawChoices(view, choose) {
  const buttons = view.choices.filter(({ legal }) => legal).map((choice) => choiceButton(choice, choose, null, titled(choice.move)));
  return group("game choices", "Choose a move", h("div", { class: "options" }, buttons));
}

export function drawChance(view, enter) {
  const button = (outcome) => h("button", { type: "button", ...plays(outcome, enter) }, h("b", {}, titled(outcome.replace(/^draw /, ""))));
  return group("game chance", "What was drawn?", h("div", { class: "options" }, view.chance.outcomes.map(button)));
}

/** Fields for the parts of a position in `form`, which they change in place. */
export function partFields(view, form, legend) {
  return live(group("game correction", legend), (redraw) => {
    const fields = Object.entries(form).map(([part, value]) => {
      const words = view.facts.words[part];
      const one = (owner, key, name, label) => {
        const set = (now) => ((owner[key] = now), redraw());
        if (!words) return stepper(`fix-${name}`, label, owner[key], 0, MOST, set);
        const options = Object.fromEntries(words.map((word, i) => [i, titled(word ?? "none")]));
        return menu(`fix-${name}`, label, String(words.indexOf(owner[key])), options, (i) => set(words[i]));
      };
      if (Array.isArray(value)) return value.map((_, i) => one(value, i, `${part}-${i + 1}`, `${titled(part)} ${i + 1}`));
      if (value && typeof value === "object") return Object.keys(value).map((kind) => one(value, kind, `${part}-${kind}`, titled(`${part} ${kind}`)));
      return one(form, part, part, titled(part));
    });
    return fieldset(legend, fields, "turn" in form && h("p", { class: "note" }, "Turns and phases count from 0."));
  });
}

export function drawCorrection(view, submit) {
  const { seat, outcome, ...form } = structuredClone(view.table);
  return group("game correction", "Correct the position", partFields(view, form, "Position"), submitButton(() => submit(form)));
}
