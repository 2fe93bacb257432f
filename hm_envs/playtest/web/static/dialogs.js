// What is one tap away from the table.
import { attempt, button, dialog, field, h, link, problemLine, redraw, select, speak } from "./dom.js";
import { dotted, ruleName } from "./rules.js";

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

// A dialog that closes once `save` has succeeded, and otherwise says why it didn't.
function ask(title, fields, label, save) {
  const problem = problemLine();
  let saving = false;
  const onsubmit = async (event) => {
    event.preventDefault();
    if (saving) return;
    saving = true;
    await attempt(problem, () => save().then(() => box.close()));
    saving = false;
  };
  const submit = h("button.plain.main", { "data-key": "save" }, label);
  const box = dialog(title, h("form.stack", { onsubmit }, fields, problem, h("div.actions", null, submit)));
}

// Those who share this device, as options. A seat's own link needs none.
export function authors(view) {
  const shared = view.viewer.seat === null && view.way !== "devices";
  return shared ? view.seats.flatMap((seat, place) => (seat.agent ? [] : [[String(place), seat.name]])) : [];
}

// Without a `number`, it starts at the writer's own last move, unless another person has moved since.
export function openNote(view, number, save) {
  const moves = view.log.filter((entry) => entry.kind === "move");
  const last = moves.findLast((entry) => !view.seats[entry.seat].agent);
  const own = last && [null, last.seat].includes(view.viewer.seat) ? last : moves.at(-1);
  const people = authors(view);
  const writer = people.find(([seat]) => Number(seat) === last?.seat) ?? people[0];
  const note = { move: number ?? own?.number ?? 0, seat: writer ? Number(writer[0]) : null, version: view.version };
  const about = moves.map((entry) => [String(entry.number), `${entry.number}. ${view.seats[entry.seat].name}: ${entry.move}`]).reverse();
  const text = h("textarea", { rows: 4, maxlength: 1000, required: true, autofocus: true, "data-key": "note-text" });
  const choose = (key, options) => select(`note-${key}`, options, String(note[key]), (value) => (note[key] = Number(value)));
  const fields = [
    field("About which move?", choose("move", [...about, ["0", "The deal"]])),
    people.length > 1 && field("Who is writing?", choose("seat", people)),
    field("What should the designer know?", text),
  ];
  ask("A note", fields, "Save note", async () => {
    await save({ ...note, text: text.value });
    speak("The note is saved.");
  });
}

// `outcome` is a draw that the counts rule out. It is entered again once they are corrected.
export function askForCounts(page, outcome) {
  const [keys, rules] = [page.view.deck_keys, dotted(page.view.rules)];
  const input = (key) => h("input", { type: "number", inputmode: "numeric", min: 0, required: true, value: rules[key], "data-key": `count-${key}` });
  const inputs = keys.map(input);
  const reason = outcome && `By our count there is no ${outcome.split(" ").at(-1)} left to draw. If that was a slip of the finger, close this. `;
  const fields = [
    h("p", null, reason, "Give the counts of the whole printed decks, with the cards already drawn. The record keeps the change."),
    h("div.counts", null, keys.map((key, place) => field(ruleName(key), inputs[place]))),
  ];
  ask("Correct the decks?", fields, outcome ? "Correct them and draw it" : "Correct them", async () => {
    const counts = Object.fromEntries(keys.map((key, place) => [key, Number(inputs[place].value)]));
    if (keys.some((key) => counts[key] !== dotted(page.view.rules)[key])) await page.send("recount", { version: page.view.version, counts });
    if (outcome) page.act("draw", { outcome });
  });
}

function openCorrection(page) {
  const [problem, form] = [problemLine(), h("div")];
  const fill = () => {
    const { version } = page.view;
    redraw(form, page.board.drawCorrection(page.view, (table) => attempt(problem, () => submit(version, table))));
  };
  async function submit(version, table) {
    try {
      await page.send("correction", { version, table });
      box.close();
    } catch (error) {
      if (error.status !== 409) throw error;
      await page.refresh();
      fill();
      throw new Error("The game moved on while this was open. The form now shows the latest position: make your changes again.");
    }
  }
  fill();
  const about = h("p", null, "Make this match the board. The record will say that the position was corrected.");
  const box = dialog("Correct the position", about, form, problem);
}

function openAbandon(page) {
  const about = h("p", null, "It will end here, and the reports will count it apart. To finish it another day, just leave: every move is saved.");
  ask("Abandon this game?", about, "Abandon it", () => page.send("abandon"));
}

export async function seatLinks(page) {
  const { links, lan } = await page.api.get(`${page.path}/links`);
  const card = ({ seat, name, url, place, qr }) => {
    const address = h("input", { readonly: true, value: url, "aria-label": `Link for ${name}`, "data-link": seat ?? "table" });
    const copy = button("Copy link", `copy-${seat}`, () => {
      address.select();
      document.execCommand("copy"); // the clipboard API needs https, which a LAN address lacks
      copy.textContent = "Copied";
    });
    const actions = h("div.actions", null, copy, seat !== null && link("Sit here", place));
    return h("li.share", null, h("img", { src: qr, alt: `QR code for ${name}` }), h("div", null, h("b", null, h("bdi", null, name)), address, actions));
  };
  return [
    h("p.quiet", null, page.view.way === "devices" ? "Each link moves only its own seat." : "This link runs this table, and shows no other."),
    !lan && h("p.notice", null, "These links work only on this computer. For phones, restart the server with --lan. Nothing will be lost."),
    h("ul.stack.shares", null, links.map(card)),
  ];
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
