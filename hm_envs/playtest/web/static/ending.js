// The end of a game: the story's close, a rating, and what to do next.
import { field, h, link, radios, redraw, select, sentence } from "./dom.js";
import { authors, exportButton } from "./dialogs.js";
import { saving } from "./saving.js";
import { unsent } from "./unsent.js";

const SCORES = [1, 2, 3, 4, 5].map((score) => [score, score]);

// On one screen it goes round the table: after each rating it is blank, and the next person's.
function ratingForm(page) {
  const people = authors(page.view);
  const [kept, { lines, save }] = [unsent("rating", page.view.id, page.view.viewer.seat), saving()];
  const [fields, said] = [h("div.stack"), h("p.notice", { role: "status" })];
  const savedBy = (rater) => page.view.ratings.find(({ seat }) => seat === rater);
  const nameOf = (seat) => page.view.seats[seat]?.name ?? "the table";
  const of = (seat) => ({ seat, score: savedBy(seat)?.score, text: savedBy(seat)?.text ?? "" });
  // Once several people have all rated, it is nobody's until they say whose.
  const next = () => of(people.length > 1 ? page.view.to_rate[0] : people.length ? Number(people[0][0]) : page.view.viewer.seat);
  let rating = kept.read() ?? next();
  const change = (part) => kept.keep(Object.assign(rating, part));

  // What one person has chosen and not yet saved goes with them, if they only now say who they are.
  function changeRater(seat) {
    if (kept.read() && !savedBy(rating.seat)) change({ seat });
    else rating = (kept.drop(), of(seat));
    draw();
  }

  function draw() {
    const { ratings, first_ending: reopened } = page.view;
    const [own, several] = [savedBy(rating.seat), people.length > 1];
    const text = h("input", { "data-key": "rating-text", maxlength: 1000, value: rating.text, oninput: () => change({ text: text.value }) });
    const nobody = rating.seat === undefined;
    const raters = nobody ? [["", "Choose a name to change a rating"], ...people] : people;
    redraw(fields, [
      several && field("Who is rating?", select("rater", raters, String(rating.seat ?? ""), (seat) => changeRater(Number(seat)))),
      !nobody && [
        radios("rating", "How was it, from 1 (poor) to 5 (great)?", SCORES, rating.score, (score) => change({ score })),
        field("Anything to tell the designer?", text),
        h("div", null, h("button.plain", { "data-key": "rate" }, several && own ? `Replace ${nameOf(rating.seat)}'s rating` : "Save rating")),
      ],
    ]);
    const saved = several ? ratings.length > 0 && `Saved: ${ratings.map(({ seat, score }) => `${nameOf(seat)} rated it ${score}`).join(", ")}.` : own && `The rating of ${own.score} is saved.`;
    said.textContent = saved ? `${saved}${reopened ? " Playtests lists this under its notes, since the game was reopened." : ""}` : "";
  }

  // Another device may rate too.
  page.onRatings = () => {
    if (!kept.read()) rating = next();
    draw();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    save(async () => {
      if (!rating.score) throw new Error("Choose a number first.");
      await page.send("rating", rating);
      kept.drop();
      page.onRatings();
    });
  };
  draw();
  return h("form.stack.rate", { onsubmit }, fields, lines, said);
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
    ),
    ratingForm(page),
  ];
}
