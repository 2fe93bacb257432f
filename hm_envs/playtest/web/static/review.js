// Stepping through a game.
import { loadBoard, SLOW } from "./api.js";
import { drawChart } from "./chart.js";
import { exportButton, openNote, reopenNote } from "./dialogs.js";
import { attempt, button, capital, confirmed, credit, h, heading, link, percent, problemLine, redraw } from "./dom.js";
import { rulesText } from "./rules.js";
import { drawnText, noteLine, objectionLine, who, withdrawnLine } from "./log.js";
import { statusTag } from "./tables.js";
import { startGame } from "./unsent.js";

function describe(review, frame) {
  const titles = { deal: "The deal", correction: "A correction" };
  const seat = frame.by;
  return [
    h("h2", null, titles[frame.kind] ?? [`Move ${frame.number}. `, who(seat), `: ${frame.move}`]),
    frame.effect && h("p.quiet", null, capital(frame.effect), frame.seconds !== null && !seat.agent && ` · thought for ${frame.seconds.toFixed(1)} s`),
    frame.comment && h(`p.notice${frame.decision ? ".costly" : ""}`, null, frame.comment),
    frame.explanation && h("p.why", null, `The AI said: ${frame.explanation}`),
    frame.objection && objectionLine(review, frame.objection, frame.move),
    frame.draws.length > 0 && h("p.quiet", null, drawnText(frame.draws)),
    frame.withdrawn.map((gone) => withdrawnLine(review, gone)),
    frame.notes.map((note) => noteLine(review, note)),
  ];
}

// `move` is in the address: a move's number, or `3.1` for the first correction after move 3.
export async function showReview({ api, id, address, move, signal }) {
  const path = `tables/${id}`;
  const review = await api.get(`${path}/review`, SLOW);
  const board = await loadBoard(review.game, review.own_board);
  credit(review.author);
  const { frames } = review;
  const last = frames.length - 1;
  const charted = review.solved || review.estimated;
  const [chart, boardPanel, problem] = [h("div"), h("section.panel.board-panel", { "aria-label": "Board" }), problemLine()];
  const [said, actions] = [h("div.frame", { "aria-live": "polite" }), h("div.actions")];
  const slider = h("input", { type: "range", min: 0, max: last, "aria-label": "Move", oninput: () => go(Number(slider.value)) });
  let current;

  let starting = false;
  async function playOn(place, takeSeat) {
    const hopeless = ["No play can win from this position. To try for a win, go back to an earlier move."];
    if (starting || (review.solved && frames[place].chance === 0 && !(await confirmed("This position is lost", hopeless, "Play on anyway")))) return;
    starting = true;
    const table = await attempt(problem, () => startGame(api, `${path}/play-on`, { steps: frames[place].steps, take_seat: takeSeat }));
    if (table) location.hash = `#/table/${table.id}`;
    else starting = false;
  }

  async function saveNote(note) {
    const { notes } = await api.post(`${path}/note`, note);
    for (const frame of frames) frame.notes = [];
    for (const each of notes) frames[firstOf(each.move - each.taken_back)].notes.push(each);
    go(firstOf(note.move));
  }

  const firstOf = (number) => frames.findIndex((frame) => frame.number === Math.min(number, frames[last].number));

  function go(place) {
    current = Math.max(0, Math.min(last, place));
    const frame = frames[current];
    const further = current - firstOf(frame.number);
    if (!signal.aborted) history.replaceState(null, "", `${address}/review/${frame.number}${further ? `.${further}` : ""}`);
    slider.value = current;
    slider.setAttribute("aria-valuetext", `Move ${frame.number}${charted ? `, ${review.estimated ? "estimated " : ""}chance to win ${percent(frame.chance)}` : ""}`);
    if (charted) redraw(chart, drawChart(review, current, go));
    redraw(said, describe(review, frame));
    redraw(boardPanel, board.drawBoard({ ...review, ...frame.board, log: review.log.slice(0, frame.steps) }));
    const buttons = [
      review.viewer.host && !frame.board.table.outcome && button("Play on from here", "play-on", () => playOn(current, false)),
      review.viewer.host && frame.kind === "move" && button(review.seats[frame.seat].agent ? "Play this move yourself" : "Play this move again", "replay", () => playOn(current - 1, true)),
      button("Note", "note", () => openNote(review, frame.number, saveNote)),
    ];
    redraw(actions, buttons, slider);
  }

  const jump = (label, place) => Boolean(place) && button(`${label}: move ${frames[place].number}`, label, () => go(place));
  const step = (label, by) => h("button.plain", { type: "button", "data-key": label.toLowerCase(), "data-repeats": true, onclick: () => go(current + by) }, label);
  const stepper = h("div.scrubber", null, step("Back", -1), slider, step("Next", 1));
  const [, number, further = 0] = /^(\d+)(?:\.(\d+))?$/.exec(move) ?? [];
  go(number ? firstOf(Number(number)) + Number(further) : review.decisive);
  if (!signal.aborted) reopenNote(review, saveNote);
  return h(
    "div.play.review",
    null,
    h(
      "div.top",
      null,
      h("div", null, heading(`Review of ${review.title}`), h("p.quiet", null, statusTag(review.status), " ", rulesText(review.changed_rules))),
      h("div.actions", null, link("Back to the table", address), exportButton({ api, path, view: review }, problem)),
    ),
    h(
      "section.panel.verdict",
      null,
      h(
        "div",
        null,
        h("h2", null, "What decided it"),
        review.verdict.map((text) => h("p", null, text)),
        review.caveat && h("p.quiet", null, review.caveat),
        h("div.actions", null, jump("Where it slipped", review.slipped), review.costliest !== review.slipped && jump("Costliest", review.costliest)),
      ),
      charted && h("div", null, h("h2", null, review.estimated ? "The chance to win, as a search estimates it" : "The chance to win, with best play"), chart),
    ),
    h("div.columns", null, h(`section.panel.turn${number ? ".sought" : ""}`, { "aria-label": "Step through the game" }, stepper, said, actions, problem), boardPanel),
  );
}
