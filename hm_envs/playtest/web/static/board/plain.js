// The board of a game that brings none: its text view, and a button for each legal move.

import { capital, html, live } from "./dom.js";
import { choiceButton, fieldset, group, lastMove, plays, stepper, submitButton } from "./parts.js";

const MOST = 127;

// The last line says who decides, which the page says by name.
const lines = (view) => view.facts.text.split("\n").slice(0, -1);

export const drawBoard = (view) => group("game board text", "The board", html("pre", {}, lines(view).join("\n")), lastMove(view));

/** On a phone the board is below the choices, so a short one is repeated above them. */
export const standing = (view) => lines(view).length <= 6 && lines(view).join("\n");

export function drawChoices(view, choose) {
  const buttons = view.choices.filter(({ legal }) => legal).map((choice) => choiceButton(choice, choose, null, capital(choice.move)));
  return group("game choices", "Choose a move", html("div", { class: "options" }, buttons));
}

export function drawChance(view, enter) {
  const button = (outcome) => html("button", { type: "button", ...plays(outcome, enter) }, html("b", {}, capital(outcome.replace(/^draw /, ""))));
  return group("game chance", "What was drawn?", html("div", { class: "options" }, view.chance.outcomes.map(button)));
}

export const drawDeal = () => null;

export function drawCorrection(view, submit) {
  const { seat, outcome, ...form } = structuredClone(view.table);
  return live(group("game correction", "Correct the position"), (redraw) => {
    const number = (owner, key, name, label) => stepper(`fix-${name}`, label, owner[key], 0, MOST, (value) => ((owner[key] = value), redraw()));
    const fields = Object.entries(form).map(([key, value]) =>
      Array.isArray(value) ? value.map((_, i) => number(value, i, `${key}-${i + 1}`, `${capital(key)} ${i + 1}`)) : number(form, key, key, capital(key)),
    );
    const counting = html("p", { class: "note" }, "Turns and phases count from 0.");
    return [fieldset("Position", fields, counting), submitButton(() => submit(form))];
  });
}
