// What some people would win under changed rules. The server words the answer, as it does for the terminal.
import { Api, hostKey, SLOW } from "./api.js";
import { button, dataTable, field, h, live, plural, sentence, select } from "./dom.js";
import { dotted, readRule, ruleName, rulesText, ruleText, same } from "./rules.js";

export const seatsNamed = (seats) => seats.map(({ name, agent }) => (agent ? `AI (${agent})` : name)).join(", ");

// A prediction goes on while other pages are looked at. `showAnswer` draws it on the form that is on show by then.
let [asking, showAnswer] = [null, null];

function drawAnswer({ error, rows, seats, notes, findings, changes }) {
  if (error) return h("p.problem", { role: "alert" }, sentence(error));
  if (!rows.length) return h("p.notice", null, notes.join(" "));
  const cell = ({ text, aside }) => [h("b", null, text), aside && h("small", null, aside)];
  const row = (cells, place) => [place ? rulesText(changes) : "As played", ...cells.map(cell)];
  return [
    dataTable(`Seats: ${seatsNamed(seats)}`, ["Rules", "Would win", "Did win"], rows.map(row)),
    h("p.quiet", null, notes.join(" ")),
    h("ul", null, findings.map((text) => h("li", null, text))),
  ];
}

// `kept` holds the form and its answer, and `save()` is called when they change.
export function whatIf({ names, lineups }, forms, kept, save) {
  if (!lineups.length) return h("p.quiet", null, "A prediction for other rules needs games that they played from the deal to the end.");
  const draw = (again) => {
    const lineup = lineups.find(({ id }) => id === kept.like) ?? lineups[0];
    const form = forms.find(({ name }) => name === lineup.game);
    const rules = dotted({ ...form.rules, ...lineup.rules });
    const keys = Object.keys(rules).filter((key) => !form.deal_keys.includes(key));
    if (!keys.length) return h("p.quiet", null, "This game has no rule to change.");
    const fresh = (key) => ({ key, text: ruleText(rules[key]) });
    const unused = () => keys.filter((key) => !kept.changes.some((change) => change.key === key));
    if (kept.like !== lineup.id || !kept.changes?.every(({ key }) => keys.includes(key))) Object.assign(kept, { like: lineup.id, changes: [fresh(keys[0])] });
    const edit = (work) => (value) => (work(value), save(), again());
    showAnswer = again;

    async function onsubmit(event) {
      event.preventDefault();
      if (asking === kept) return;
      const changes = Object.fromEntries(kept.changes.map(({ key, text }) => [key, readRule(text, rules[key])]).filter(([key, value]) => !same(value, rules[key])));
      [asking, kept.answer] = [kept, null];
      again();
      const question = { people: names, like: lineup.id, changes };
      kept.answer = await new Api(hostKey()).post("what-if", question, SLOW).catch((error) => ({ error: error.message }));
      if (asking === kept) asking = null;
      save();
      showAnswer();
    }
    const changeRow = (change, place) => {
      const options = keys.filter((key) => key === change.key || unused().includes(key)).map((key) => [key, ruleName(key)]);
      const rule = select(`what-if-rule-${place}`, options, change.key, edit((key) => (kept.changes[place] = fresh(key))));
      const oninput = (event) => ((change.text = event.target.value), save());
      const value = h("input", { "data-key": `what-if-value-${place}`, required: true, value: change.text, oninput });
      const remove = kept.changes.length > 1 && button("Remove", `what-if-remove-${place}`, edit(() => kept.changes.splice(place, 1)));
      return h("div.change", null, field("Rule", rule), field("New value", value, `Was ${ruleText(rules[change.key])}`), remove);
    };
    const about = (each) => [each.id, [each.title, rulesText(each.rules), seatsNamed(each.seats), plural(each.games, "game")].join(" · ")];
    const another = unused().length > 0 && button("Change another rule", "what-if-add", edit(() => kept.changes.push(fresh(unused()[0]))));
    return h(
      "form.stack",
      { onsubmit },
      field("Seats and rules to start from", select("what-if-like", lineups.map(about), lineup.id, edit((id) => Object.assign(kept, { like: id, changes: null, answer: null })))),
      kept.changes.map(changeRow),
      h("div.actions", null, h("button.plain.main", { "data-key": "predict" }, "Predict"), another),
      h("div.stack.prediction", { role: "status" }, asking === kept ? h("p.busy", null, "Working it out. New rules can take a few minutes.") : kept.answer && drawAnswer(kept.answer)),
    );
  };
  const ontoggle = (event) => ((kept.open = event.target.open), save());
  return h("details.what-if", { open: Boolean(kept.open), ontoggle }, h("summary", null, "What if a rule changed?"), live(h("div"), draw));
}
