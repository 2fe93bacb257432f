// The end of a game: the story's close, a rating, and what to do next.
import { attempt, field, h, link, problemLine, radios, select, sentence } from "./dom.js";
import { exportButton } from "./dialogs.js";
import { takeBack } from "./turn.js";

function ratingForm(page) {
  const { view } = page;
  const people = view.seats.flatMap((seat, place) => (seat.agent ? [] : [[String(place), seat.name]]));
  const shared = page.runsTable && view.way !== "devices";
  const rating = { seat: shared && people.length ? Number(people[0][0]) : null };
  const [problem, thanks] = [problemLine(), h("p.notice", { role: "status" })];
  const text = h("input", { "data-key": "rating-text", maxlength: 1000 });
  const save = (event) => {
    event.preventDefault();
    attempt(problem, async () => {
      if (!rating.score) throw new Error("Choose a number first.");
      await page.send("rating", { ...rating, text: text.value });
      thanks.textContent = `Thank you. The rating of ${rating.score} is saved.`;
      text.value = "";
    });
  };
  const scores = [1, 2, 3, 4, 5].map((score) => [score, score]);
  return h(
    "form.stack.rate",
    { onsubmit: save },
    radios("rating", "How was it, from 1 (poor) to 5 (great)?", scores, null, (score) => (rating.score = score)),
    shared && people.length > 1 && field("Who is rating?", select("rater", people, null, (seat) => (rating.seat = Number(seat)))),
    field("Anything to tell the designer?", text),
    h("div", null, h("button.plain", { "data-key": "rate" }, "Save rating"), problem, thanks),
  );
}

export function drawEnding(page) {
  const { view } = page;
  return [
    view.ending && h("p", null, sentence(view.ending)),
    view.epilogue && h("blockquote.epilogue", null, view.epilogue),
    h(
      "div.actions",
      null,
      link("Review the game", `${page.address}/review`, ".main"),
      view.viewer.host && link("Play again with changed rules", `#/new/${view.id}`),
      exportButton(page, page.problem),
      takeBack(page),
    ),
    ratingForm(page),
  ];
}
