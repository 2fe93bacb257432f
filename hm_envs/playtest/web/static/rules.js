// Rule keys in forms and in words. A number of a new card has a dotted name, such as new_weather.storm.cards.
import { button, capital, field, h, select, titled } from "./dom.js";

const isTable = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

// Each value under its dotted name. A card with no numbers stands for itself, and a table with no cards is left out.
export function dotted(rules, before = "") {
  const entries = Object.entries(rules).flatMap(([key, value]) => {
    if (!isTable(value)) return value === null ? [] : [[before + key, value]];
    const inner = Object.entries(dotted(value, `${before}${key}.`));
    return inner.length || !before ? inner : [[before + key, "added"]];
  });
  return Object.fromEntries(entries);
}

export const ruleName = (key) => titled(key.includes(".") ? key.split(".").slice(1).join(" ") : key);
export const ruleText = (value) => [value].flat(2).join(", ");

export function rulesText(changed) {
  const parts = Object.entries(dotted(changed)).map(([key, value]) => `${ruleName(key).toLowerCase()}: ${ruleText(value)}`);
  return parts.length ? capital(parts.join("; ").replaceAll("_", " ")) : "Published rules";
}

// What was typed, as a value of the same kind as `usual`. The server judges it.
export function readRule(text, usual) {
  const read = (word, like) => (typeof like === "string" || !/^[-+]?\d+$/.test(word.trim()) ? word.trim() : Number(word));
  if (!Array.isArray(usual)) return read(text, usual);
  return text.split(typeof usual[0] === "string" ? "," : /[\s,]+/).filter((word) => word.trim()).map((word) => read(word, usual[0]));
}

// The table is replaced and never changed, since it starts as the usual rules' own.
export function setRule(rules, key, value) {
  const [table, card, number] = key.split(".");
  rules[table] = card ? { ...rules[table], [card]: { ...rules[table][card], [number]: value } } : value;
}

// `about` is what the server says of the key: its usual value, its limits and its words.
export function ruleInput(key, about, value, change) {
  const choices = typeof about.usual === "boolean" ? ["true", "false"] : !Array.isArray(about.usual) && about.words;
  const mark = (now) => input.classList.toggle("changed", !same(now ?? null, about.usual));
  const typed = (text) => {
    const now = typeof about.usual === "boolean" ? text === "true" : text === "" ? null : readRule(text, about.usual);
    change(now, text);
    mark(now);
  };
  const isNumber = about.usual === null || typeof about.usual === "number";
  const kind = isNumber && { type: "number", inputmode: about.min < 0 ? null : "numeric", min: about.min, max: about.max };
  const attributes = { ...kind, "data-key": `rule-${key}`, required: about.usual !== null, value: ruleText(value ?? "") };
  const input = choices?.length
    ? select(`rule-${key}`, choices.map((word) => [word, titled(word)]), String(value), typed)
    : h("input", { ...attributes, placeholder: about.usual === null && "usual", oninput: () => typed(input.value) });
  mark(typeof value === "string" ? readRule(value, about.usual) : value);
  return input;
}

// The cards under one key, each with its numbers, and a way to add another.
export function newCards(key, about, rules, redraw) {
  const card = ([name, own]) => {
    const number = ([which, limits]) => {
      const input = ruleInput(`${key}.${name}.${which}`, limits, own[which], (now) => setRule(rules, `${key}.${name}.${which}`, now));
      return field(titled(which), input, limits.help);
    };
    const remove = () => {
      rules[key] = Object.fromEntries(Object.entries(rules[key]).filter(([other]) => other !== name));
      redraw();
    };
    const fields = h("div.rule-fields", null, Object.entries(about.numbers).map(number));
    return h("fieldset.new-card", null, h("legend", null, titled(name)), fields, button(`Remove ${titled(name)}`, `remove-${key}-${name}`, remove));
  };
  const add = () => {
    const name = input.value.trim().toLowerCase().replace(/[\s_-]+/g, "_");
    const taken = Object.hasOwn(rules[key], name) && "There is already one of that name.";
    input.setCustomValidity(taken || (/^[a-z][a-z0-9_]*$/.test(name) ? "" : "Give it a name of plain letters and digits, such as Storm."));
    if (!input.reportValidity()) return;
    const usual = Object.entries(about.numbers).map(([which, limits]) => [which, limits.usual]);
    rules[key] = { ...rules[key], [name]: Object.fromEntries(usual) };
    redraw();
  };
  const onkeydown = (event) => event.key === "Enter" && (event.preventDefault(), add()); // and not the form's own button
  const forget = () => input.setCustomValidity("");
  const input = h("input", { "data-key": `new-${key}`, maxlength: 20, placeholder: "Its name", onkeydown, oninput: forget, onblur: forget });
  const adding = h("div.new-card-name", null, field(about.help, input), button("Add", `add-${key}`, add));
  return h("div.stack", null, Object.keys(rules[key]).length < about.most && adding, Object.entries(rules[key]).map(card));
}
