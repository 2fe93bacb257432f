// Picking people by name, and all their games.
import { h } from "./dom.js";
import { rulesText } from "./rules.js";
import { statusTag } from "./tables.js";
import { seatsNamed } from "./what_if.js";

const GAMES_SHOWN = 5;
const NAMES_SHOWN = 12;

// `pick(names)` is called with all that are then ticked.
export function peoplePicker(everyone, names, pick) {
  const onchange = () => pick([...picker.querySelectorAll("input:checked")].map(({ value }) => value));
  const box = ({ name, games }) =>
    h("label.option", null, h("input", { type: "checkbox", value: name, checked: names.includes(name), "data-key": `person-${name}`, onchange }), h("bdi", null, name), h("span.quiet", null, games));
  // With many names, those with the fewest games fold away.
  const first = new Set(everyone.toSorted((a, b) => b.games - a.games).slice(0, NAMES_SHOWN));
  const [shown, rest] = [true, false].map((isShown) => everyone.filter((each) => (first.has(each) || names.includes(each.name)) === isShown));
  const more = rest.length > 0 && h("details", null, h("summary", null, `${rest.length} more`), h("div", null, rest.map(box)));
  const help = !names.length && h("p.quiet", null, "Pick names to see all their games, and to ask what they would win under other rules.");
  const picker = h("fieldset.people", null, h("legend", null, "People"), help, h("div", null, shown.map(box)), more);
  return everyone.length > 0 && picker;
}

export function peoplePanel({ names, games, summary }, asking) {
  const item = ({ id, title, rules, seats, started, result, played_on: playedOn }) => {
    const when = new Date(started * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const facts = [seatsNamed(seats), rulesText(rules), playedOn && "Played on", when].filter(Boolean).join(" · ");
    return h("li", null, h("a", { href: `#/table/${id}` }, title), " ", statusTag(result) || h("span.tag", null, "In play"), h("p.quiet", null, facts));
  };
  const list = (some) => h("ul.stack.own-games", null, some.map(item));
  const earlier = games.length > GAMES_SHOWN && h("details", null, h("summary", null, `${games.length - GAMES_SHOWN} earlier`), list(games.slice(GAMES_SHOWN)));
  return h("section.panel.stack.picked", null, h("h2", null, names.join(", ")), h("p", null, summary), list(games.slice(0, GAMES_SHOWN)), earlier, asking);
}
