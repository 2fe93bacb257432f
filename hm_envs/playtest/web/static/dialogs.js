// What is one tap away from the table.
import { attempt, button, dialog, field, h, link, problemLine, redraw, select, speak } from "./dom.js";
import { seatLinks } from "./links.js";
import { dotted, ruleName } from "./rules.js";
import { saving } from "./saving.js";
import { unsent } from "./unsent.js";

// The rules come as wrapped plain text, in which a paragraph opens with words in capitals.
function paragraph(text) {
  const lines = text.split(/\n(?=- |\d\. )/).map((line) => line.replace(/\s+/g, " "));
  const item = (line) => h("li", null, line.replace(/^(- |\d\. )/, ""));
  const [, lead = "", rest] = lines[0].match(/^([A-Z][A-Z ]+[A-Z]\b\.?)?(.*)/);
  const opens = !/^(- |\d\. )/.test(lines[0]);
  const items = lines.slice(opens ? 1 : 0);
  return [opens && h("p", null, h("b", null, lead), rest), items.length > 0 && h(items[0][0] === "-" ? "ul" : "ol", null, items.map(item))];
}

export async function openRules(page) {
  const { text, caveat } = await page.api.get(`${page.path}/rules`);
  dialog("Rules", text.split("\n\n").map(paragraph), caveat && h("p.quiet", null, caveat));
}

// A dialog that closes once `send` has succeeded, and otherwise says why it didn't.
function ask(title, fields, label, send) {
  const { lines, save } = saving();
  const onsubmit = (event) => {
    event.preventDefault();
    save(() => send().then(() => box.close()));
  };
  const submit = h("button.plain.main", { "data-key": "save" }, label);
  const box = dialog(title, h("form.stack", { onsubmit }, fields, lines, h("div.actions", null, submit)));
  return box;
}

// Those who share this device, as options. A seat's own link needs none.
export function authors(view) {
  const shared = view.viewer.seat === null && view.way !== "devices";
  return shared ? view.seats.flatMap((seat, place) => (seat.agent ? [] : [[String(place), seat.name]])) : [];
}

const unsentNote = (view) => unsent("note", view.id, view.viewer.seat);

// What a note can be about, the latest first. A move's number and a version at which it stood name it for good.
function subjects(view) {
  const moves = (lines, version, mark) =>
    lines
      .filter(({ kind }) => kind === "move")
      .map(({ number, seat, by, move }) => ({ move: number, version, seat, key: `${number}${mark}`, label: `${number}. ${(by ?? view.seats[seat]).name}: ${move}${mark}` }));
  const undone = view.undone?.at(-1);
  const gone = undone ? moves(undone.lines, undone.version, " (taken back)") : [];
  return [...gone.reverse(), ...moves(view.log, view.version, "").reverse(), { move: 0, version: view.version, key: "0", label: "The deal" }];
}

// Without a `number`, it starts at the writer's own last move, even one that was just taken back, unless another person has moved since.
export function openNote(view, number, save) {
  const all = subjects(view);
  const last = all.find(({ seat }) => view.seats[seat]?.agent === null);
  const own = last && [null, last.seat].includes(view.viewer.seat) ? last : all[0];
  const people = authors(view);
  const writer = people.find(([seat]) => Number(seat) === last?.seat) ?? people[0];
  writeNote(view, { about: all.find(({ key }) => key === String(number)) ?? own, seat: writer ? Number(writer[0]) : null, text: "" }, save);
}

// The note that was being written when the page was left, if there was one.
export function reopenNote(view, save) {
  const note = unsentNote(view).read();
  if (note) writeNote(view, note, save);
}

function writeNote(view, note, save) {
  const [kept, people, all] = [unsentNote(view), authors(view), subjects(view)];
  const options = all.some(({ label }) => label === note.about.label) ? all : [{ ...note.about, key: "earlier" }, ...all];
  const change = (part) => (Object.assign(note, part).text.trim() ? kept.keep(note) : kept.drop());
  const oninput = (event) => change({ text: event.target.value });
  const about = select("note-move", options.map(({ key, label }) => [key, label]), options.find(({ label }) => label === note.about.label).key, (chosen) =>
    change({ about: options.find(({ key }) => key === chosen) }),
  );
  const fields = [
    field("About which move?", about),
    people.length > 1 && field("Who is writing?", select("note-seat", people, String(note.seat), (seat) => change({ seat: Number(seat) }))),
    field("What should the designer know?", h("textarea", { rows: 4, maxlength: 1000, required: true, autofocus: true, "data-key": "note-text", oninput }, note.text)),
  ];
  const box = ask("A note", fields, "Save note", async () => {
    await save({ move: note.about.move, version: note.about.version, seat: note.seat, text: note.text });
    kept.drop();
    speak("The note is saved.");
  });
  box.addEventListener("close", () => box.returnValue === "discarded" && kept.drop());
}

// `outcome` is a draw that the counts rule out. It is entered again once they are corrected.
export function askForCounts(page, outcome) {
  const [keys, rules] = [page.view.deck_keys, dotted(page.view.rules)];
  const input = (key) => h("input", { type: "number", inputmode: "numeric", min: 0, required: true, value: rules[key], "data-key": `count-${key}` });
  const inputs = keys.map(input);
  const reason = outcome && `By our count there is no ${outcome.split(" ").at(-1)} left to draw. If that was a slip of the finger, close this. `;
  // Only a tick of its own confirms a doubtful total, so that pressing the button twice does not.
  const [doubt, sure] = [h("div"), h("input", { type: "checkbox", "data-key": "sure" })];
  const oninput = () => ((sure.checked = false), doubt.replaceChildren());
  const fields = [
    h("p", null, reason, "Give the counts of the whole printed decks, with the cards already drawn. The record keeps the change."),
    h("div.counts", { oninput }, keys.map((key, place) => field(ruleName(key), inputs[place]))),
    doubt,
  ];
  ask("Correct the decks?", fields, outcome ? "Correct them and draw it" : "Correct them", async () => {
    const counts = Object.fromEntries(keys.map((key, place) => [key, Number(inputs[place].value)]));
    try {
      if (keys.some((key) => counts[key] !== dotted(page.view.rules)[key])) await page.send("recount", { version: page.view.version, counts, sure: sure.checked });
    } catch (error) {
      if (error.status === 409) await page.refresh();
      if (error.details?.rule !== "doubt") throw error;
      doubt.replaceChildren(h("label.option", null, sure, "Our decks really hold that many"));
      throw new Error(`${error.message} Correct the other counts, or tick the box.`);
    }
    if (outcome) page.act("draw", { outcome });
  });
}

function openCorrection(page) {
  const [{ lines, save }, form] = [saving(), h("div")];
  const fill = () => {
    const { version } = page.view;
    redraw(form, page.board.drawCorrection(page.view, (table) => save(() => submit(version, table))));
  };
  async function submit(version, table) {
    try {
      await page.send("correction", { version, table });
      box.close();
      page.showTurn();
    } catch (error) {
      if (error.status !== 409) throw error;
      await page.refresh();
      fill();
      throw new Error("The game moved on while this was open. The form now shows the latest position: make your changes again.");
    }
  }
  fill();
  const about = h("p", null, "Make this match the board. Every seat is told what you changed, and the record keeps it.");
  const box = dialog("Correct the position", h("div", null, about, form, lines));
}

function openAbandon(page) {
  const about = h("p", null, "It will end here, and the reports will count it apart. To finish it another day, just leave: every move is saved.");
  ask("Abandon this game?", about, "Abandon it", async () => {
    await page.refresh(); // an earlier try may have lost only its answer
    if (page.view.status !== "abandoned") await page.send("abandon");
  });
}

export function exportButton({ api, path, view }, problem) {
  const save = () => attempt(problem, () => api.download(`${path}/record`, `${view.game}-${view.id}.json`));
  return button("Export the record", "export", save);
}

export function openMenu(page) {
  const { view, runsTable } = page;
  const [problem, playing] = [problemLine(), view.status === "playing"];
  const share = () => attempt(problem, async () => dialog("Links", await seatLinks(page)));
  const hints = () => attempt(problem, () => page.send("hints", { on: !view.hints }).then(() => box.close()));
  const open = runsTable && view.status !== "abandoned";
  const items = [
    view.viewer.host && button(view.way === "devices" ? "Show the seats' links" : "Continue on a phone", "links", share),
    open && view.dealt && button("Correct the position", "correct", () => openCorrection(page)),
    open && view.way === "printed" && view.deck_keys.length > 0 && button("Correct the decks", "recount", () => askForCounts(page)),
    runsTable && playing && button(view.hints ? "Turn hints off" : "Allow hints", "hints", hints),
    (runsTable || !playing) && link(playing ? "Review so far (counts as a hint)" : "Review the game", `${page.address}/review`),
    (runsTable || !playing) && exportButton(page, problem),
    view.viewer.host && link("Play again with changed rules", `#/new/${view.id}`),
    runsTable && playing && button("Abandon the game", "abandon", () => openAbandon(page)),
  ];
  const seat = ({ name, agent }) => h("li", null, h("bdi", null, name), agent && h("span.quiet", null, ` is the AI “${agent}”`));
  const box = dialog("This table", h("ol", null, view.seats.map(seat)), h("div.menu-items", null, items), problem);
}
