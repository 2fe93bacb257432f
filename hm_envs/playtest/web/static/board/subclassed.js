// One of our boards, for a game that may be a subclass of ours. What the board has no place for is listed beside it.

import { h } from "../dom.js";
import { group } from "./parts.js";
import * as plain from "./plain.js";

const isNew = (view, { move }) => view.facts.new_moves?.includes(move);

export function subclassable(board) {
  return {
    ...board,

    drawBoard(view) {
      const drawn = board.drawBoard(view);
      const lines = view.facts.more ?? [];
      if (lines.length) drawn.querySelector(".scene").after(h("ul", { class: "more", "aria-label": "Also in this game" }, lines.map((line) => h("li", {}, line))));
      return drawn;
    },

    drawChoices(view, choose) {
      const [ours, added] = [false, true].map((wanted) => ({ ...view, choices: view.choices.filter((choice) => Boolean(isNew(view, choice)) === wanted) }));
      if (!added.choices.some(({ legal }) => legal)) return board.drawChoices(ours, choose);
      const both = ours.choices.some(({ legal }) => legal) && board.drawChoices(ours, choose);
      return group("game", "Choose a move", both, plain.drawChoices(added, choose));
    },

    drawChance: (view, enter) => (view.facts.own_draws ? plain : board).drawChance(view, enter),

    drawCorrection(view, submit) {
      if (!view.table.more) return board.drawCorrection(view, submit);
      const more = structuredClone(view.table.more);
      return group("game", "Correct the position", plain.partFields(view, more, "Also in this game"), board.drawCorrection(view, (table) => submit({ ...table, more })));
    },
  };
}
