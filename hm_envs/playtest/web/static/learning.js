// What is learnt from the stored games: a group's prospects under another rule.
import { SLOW } from "./api.js";
import { attempt, dataTable, field, h, percent, plural, problemLine, redraw, select } from "./dom.js";
import { dotted, readRule, ruleName, rulesText, ruleText } from "./rules.js";

function drawPrediction({ games, fewest_games: fewest, before, after, deal, findings }, changes) {
  if (!after) return h("p.notice", null, `There are too few games to say: ${games} with moves of people's own, and it takes ${fewest}.`);
  const row = (label, { win_probability: wins, low, high, observed_games: played, observed_wins: won }) => [
    label,
    `${percent(wins)} (${percent(low)} to ${percent(high)})`,
    played ? `${won} of ${played}` : "–",
  ];
  const dealt = Object.keys(deal).length > 0 && ` It is for the deal that they played most: ${rulesText(deal)}.`;
  return [
    dataTable("These people in every seat", ["Rules", "Would win", "Did win"], [row("As played", before), row(rulesText(changes), after)]),
    h("p.quiet", null, `A prediction from ${plural(games, "game")}, with its 90% interval.`, dealt),
    h("ul", null, findings.map((text) => h("li", null, text))),
  ];
}

export function whatIf(api, group, form, key) {
  const rules = dotted({ ...form.rules, ...group.rules });
  const names = Object.keys(rules).filter((name) => !form.deal_keys.includes(name));
  if (!names.length || group.kind === "all AI") return null;
  let chosen = names[0];
  const [result, problem] = [h("div.stack", { role: "status" }), problemLine()];
  const input = h("input", { "data-key": `what-if-value-${key}`, required: true });
  const choose = (name) => {
    chosen = name;
    input.value = ruleText(rules[name]);
  };
  async function onsubmit(event) {
    event.preventDefault();
    const changes = { [chosen]: readRule(input.value, rules[chosen]) };
    const { game, players, ai_seats, kind } = group;
    redraw(result, h("p.busy", null, "Working it out…"));
    const found = await attempt(problem, () => api.post("what-if", { game, rules: group.rules, players, ai_seats, kind, changes }, SLOW));
    redraw(result, found ? drawPrediction(found, changes) : []);
  }
  choose(chosen);
  const rule = select(`what-if-rule-${key}`, names.map((name) => [name, ruleName(name)]), chosen, choose);
  const fields = h("div.filters", null, field("Rule", rule), field("New value", input));
  return h(
    "details",
    null,
    h("summary", null, "What if a rule changed?"),
    h("form.stack", { onsubmit }, fields, h("div.actions", null, h("button.plain", null, "Predict")), problem, result),
  );
}
