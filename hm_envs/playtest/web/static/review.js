// Stepping through a game.
import { loadGame, SLOW } from "./api.js";
import { drawChart } from "./chart.js";
import { exportButton, openNote } from "./dialogs.js";
import { attempt, button, capital, h, heading, link, percent, problemLine, redraw, rulesText } from "./dom.js";
import { drawnText, noteLine, who } from "./log.js";
import { statusTag } from "./tables.js";

function describe(review, frame) {
  const titles = { deal: "The deal", correction: "A correction" };
  const seat = review.seats[frame.seat];
  return [
    h("h2", null, titles[frame.kind] ?? [`Move ${frame.number}. `, who(seat), `: ${frame.move}`]),
    frame.effect && h("p.quiet", null, capital(frame.effect), frame.seconds !== null && !seat.agent && ` · thought for ${frame.seconds.toFixed(1)} s`),
    frame.comment && h(`p.notice${frame.decision ? ".costly" : ""}`, null, frame.comment),
    frame.explanation && h("p.why", null, `The AI said: ${frame.explanation}`),
    frame.draws.length > 0 && h("p.quiet", null, drawnText(frame.draws)),
    frame.notes.map((note) => noteLine(review, note)),
  ];
}

export async function showReview({ api, id, address }) {
  const path = `tables/${id}`;
  const review = await api.get(`${path}/review`, SLOW);
  const board = await loadGame(review.game);
  const { frames } = review;
  const last = frames.length - 1;
  const [chart, boardPanel, problem] = [h("div"), h("section.panel.board-panel", { "aria-label": "Board" }), problemLine()];
  const [said, actions] = [h("div.frame", { "aria-live": "polite" }), h("div.actions")];
  const slider = h("input", { type: "range", min: 0, max: last, "aria-label": "Move", oninput: () => go(Number(slider.value)) });
  let current;

  let starting = false;
  async function playOn(place) {
    if (starting) return;
    starting = true;
    const table = await attempt(problem, () => api.post(`${path}/play-on`, { steps: frames[place].steps }));
    if (table) location.hash = `#/table/${table.id}`;
    else starting = false;
  }

  async function saveNote(note) {
    const view = await api.post(`${path}/note`, note);
    frames[current].notes.push(view.notes.at(-1));
    go(current);
  }

  function go(place) {
    current = Math.max(0, Math.min(last, place));
    const frame = frames[current];
    slider.value = current;
    slider.setAttribute("aria-valuetext", `Move ${frame.number}${review.solved ? `, chance to win ${percent(frame.chance)}` : ""}`);
    if (review.solved) redraw(chart, drawChart(review, current, go));
    redraw(said, describe(review, frame));
    redraw(boardPanel, board.drawBoard({ ...review, ...frame.board, log: review.log.slice(0, frame.steps) }));
    const buttons = [
      review.viewer.host && !frame.board.table.outcome && button("Play on from here", "play-on", () => playOn(current)),
      review.viewer.host && frame.kind === "move" && button("Play this move again", "replay", () => playOn(current - 1)),
      button("Note", "note", () => openNote(frame.number, saveNote)),
    ];
    redraw(actions, buttons, slider);
  }

  const jump = (label, place) => place !== null && button(`${label}: move ${frames[place].number}`, label, () => go(place));
  const stepper = h("div.scrubber", null, button("Back", "back", () => go(current - 1)), slider, button("Next", "next", () => go(current + 1)));
  const spent = frames.map((frame) => frame.slack_spent ?? 0);
  go(review.slipped ?? review.costliest ?? spent.indexOf(Math.max(...spent)));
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
      review.solved && h("div", null, h("h2", null, "The chance to win, with best play"), chart),
    ),
    h("div.columns", null, h("section.panel.turn", { "aria-label": "Step through the game" }, stepper, said, actions, problem), boardPanel),
  );
}
