// The end of a game: the story's close, a rating, and what to do next.
import { attempt, field, h, link, problemLine, radios, redraw, select, sentence } from "./dom.js";
import { authors, exportButton } from "./dialogs.js";
import { takeBack } from "./turn.js";

function ratingForm(page) {
  const people = authors(page.view);
  const rating = { seat: people.length ? Number(people[0][0]) : page.view.viewer.seat };
  const [problem, saved, scale] = [problemLine(), h("p.notice", { role: "status" }), h("div")];
  const text = h("input", { "data-key": "rating-text", maxlength: 1000 });
  const scores = [1, 2, 3, 4, 5].map((score) => [score, score]);
  // What one person has chosen and not yet saved goes with them, if they only now say who they are.
  const showSaved = () => {
    const { ratings, seats } = page.view;
    const own = ratings.find(({ seat }) => seat === rating.seat);
    if (own || rating.saved) [rating.score, text.value] = [own?.score, own?.text ?? ""];
    rating.saved = Boolean(own);
    const others = people.length > 1 && ratings.length > 0 ? `Rated so far: ${ratings.map(({ seat }) => seats[seat]?.name ?? "the table").join(", ")}.` : "";
    saved.textContent = `${own ? `The rating of ${own.score} is saved. ` : ""}${others}`.trim();
    const choose = (score) => Object.assign(rating, { score, saved: false });
    redraw(scale, radios("rating", "How was it, from 1 (poor) to 5 (great)?", scores, rating.score, choose));
  };
  const save = (event) => {
    event.preventDefault();
    attempt(problem, async () => {
      if (!rating.score) throw new Error("Choose a number first.");
      await page.send("rating", { seat: rating.seat, score: rating.score, text: text.value });
      showSaved();
    });
  };
  const changeRater = (seat) => {
    rating.seat = Number(seat);
    showSaved();
  };
  showSaved();
  return h(
    "form.stack.rate",
    { onsubmit: save },
    people.length > 1 && field("Who is rating?", select("rater", people, null, changeRater)),
    scale,
    field("Anything to tell the designer?", text),
    h("div", null, h("button.plain", { "data-key": "rate" }, "Save rating"), problem, saved),
  );
}

export function drawEnding(page) {
  const { view } = page;
  return [
    view.ending && h("p", null, sentence(view.ending)),
    view.first_ending && h("p.notice", null, view.first_ending),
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
