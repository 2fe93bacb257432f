// What all the stored games show. The server words the figures, as it does for the terminal: see analysis/layout.py.
import { SLOW } from "./api.js";
import { attempt, button, capital, dataTable, field, h, heading, plural, problemLine, redraw, select, svg } from "./dom.js";
import { rulesText } from "./rules.js";
import { importFiles, importResults, importsDone } from "./importing.js";
import { forgetting } from "./memory.js";
import { peoplePanel, peoplePicker } from "./people.js";
import { damagedGames } from "./tables.js";
import { whatIf } from "./what_if.js";

const FILTERS = {
  Game: (group) => group.title,
  Rules: (group) => rulesText(group.rules),
  Seats: (group) => seatsText(group),
  Kind: (group) => capital(group.kind),
};

// What the designer has chosen and asked. It outlasts a visit to another page, and the browser's history has a copy for a reload.
let kept = null;
const save = () => location.hash === "#/playtests" && history.replaceState({ playtests: kept }, "");

const seatsText = (group) => `${plural(group.players, "seat")}, ${group.ai_seats === "none" ? "no AI" : `AI: ${group.ai_seats}`}`;
const cellText = ({ text, aside }) => `${text} ${aside}`.trim();

function intervalBar({ win_rate: rate, interval: [low, high] }) {
  return svg(
    "svg",
    { class: "interval", "aria-hidden": "true" },
    svg("rect", { class: "whole", width: "100%", y: 4, height: 4, rx: 2 }),
    svg("rect", { x: `${low * 100}%`, width: `${(high - low) * 100}%`, y: 3, height: 6, rx: 3 }),
    svg("circle", { cx: `${rate * 100}%`, cy: 6, r: 5 }),
  );
}

function notes(list, most) {
  const item = ({ id, in_play: inPlay, name, move, taken_back: takenBack, score, text, place }) => {
    // The review of a game in play would count as a hint, so that link leads to the table's own list of moves.
    const part = score === null ? `/${inPlay ? "move" : "review"}/${move - takenBack}` : "";
    return h("li", null, text && h("q", null, h("bdi", null, text)), " ", h("a.quiet", { href: `#/table/${id}${part}` }, h("bdi", null, name ?? "The table"), `, ${place}`));
  };
  const more = list.length > most && h("p.quiet", null, `These are the latest. The notes' CSV has all ${list.length}.`);
  return list.length > 0 && h("div", null, h("ul.notes", { "aria-label": "Notes" }, list.slice(0, most).map(item)), more);
}

// Any two groups of one game, in columns. It starts with two of whole games that differ only in their rules, if there are such.
function comparison(groups) {
  const pairs = groups.flatMap((a, place) => groups.slice(place + 1).filter((b) => a.game === b.game).map((b) => [a, b]));
  const likeliest = (some) => some.find(([a, b]) => a.kind === b.kind && seatsText(a) === seatsText(b)) ?? some.find(([a, b]) => a.variant !== b.variant) ?? some[0];
  const named = (group) => ["Rules", "Kind", "Seats", "Game"].map((label) => FILTERS[label](group)).join(" · ");
  const earlier = kept.compared.map((name) => groups.find((group) => named(group) === name)).filter(Boolean);
  const chosen = earlier.length === 2 ? earlier : (likeliest(pairs.filter((pair) => pair.every(({ whole }) => whole))) ?? likeliest(pairs));
  if (!chosen) return null;
  const figures = Object.keys(groups[0].figures).map((label) => [label, (group) => cellText(group.figures[label])]);
  const rows = { Rules: FILTERS.Rules, Seats: seatsText, Kind: FILTERS.Kind, ...Object.fromEntries(figures) };
  const result = h("div");
  const draw = () => {
    const cells = Object.entries(rows).map(([label, cell]) => [label, ...chosen.map((group) => cell(group) || "–")]);
    const [a, b] = chosen.map((group) => group.interval);
    const overlap = a && b && a[0] <= b[1] && b[0] <= a[1] && h("p.quiet", null, "The two 95% intervals overlap, so the difference in wins may be chance.");
    const shown = cells.filter(([, ...both]) => both.some((cell) => cell !== "–"));
    redraw(result, [dataTable([...new Set(chosen.map(FILTERS.Game))].join(" and "), ["Figure", "First", "Second"], shown), overlap]);
  };
  const options = groups.map((group, place) => [String(place), named(group)]);
  const picker = (label, side) => field(label, select(`compare-${side}`, options, String(groups.indexOf(chosen[side])), (place) => ((chosen[side] = groups[place]), (kept.compared = chosen.map(named)), save(), draw())));
  draw();
  return h("section.panel.stack.comparison", null, h("h2", null, "Side by side"), h("div.filters", null, ["First", "Second"].map(picker)), result);
}

function groupPanel(group, mostNotes) {
  const figure = ([label, { text, aside }]) => {
    const bar = label === "Won" && group.interval && intervalBar(group);
    return text && h("div", null, h("dt", null, label), h("dd", null, h("b", null, text), " ", h("small", null, aside), bar));
  };
  const detail = ({ text, columns, rows }) => (columns ? dataTable("", columns.map((name) => name.replace(">", "")), rows) : h("p", null, text));
  return h(
    "section.panel.stack.group",
    null,
    h("h3", null, `${seatsText(group)} `, h("span.tag", null, capital(group.kind))),
    h("dl.figures", null, Object.entries(group.figures).map(figure)),
    h("div.breakdown", null, group.details.map(detail)),
    notes(group.notes, mostNotes),
  );
}

// Groups differ too much to be added up, so the headline is that of the largest whose games are whole.
function headline(groups) {
  const [group] = groups.filter(({ whole }) => whole).sort((a, b) => b.games - a.games);
  return group && h("b", null, `The largest group won ${group.wins} of ${group.games}: ${Object.values(FILTERS).map((part) => part(group)).join(" · ")}.`);
}

function drawReport(report, forms, pick) {
  const [summary, body, { wanted }] = [h("p"), h("div.stack"), kept];
  const valuesOf = (part) => [...new Set(report.groups.map(part))];
  // A filter that is no longer on offer must not go on hiding games.
  for (const [label, part] of Object.entries(FILTERS)) if (valuesOf(part).length < 2 || !valuesOf(part).includes(wanted[label])) delete wanted[label];
  const fits = (group) => Object.entries(FILTERS).every(([label, part]) => !wanted[label] || part(group) === wanted[label]);
  const draw = () => {
    const [groups, unfinished] = [report.groups.filter(fits), report.unfinished_notes.filter(fits)];
    const fitting = groups.reduce((sum, { games }) => sum + games, 0);
    const count = fitting < report.games ? `These filters leave ${fitting} of the ${plural(report.games, "game")} that ended. ` : `${plural(report.games, "game")} ended, and ${report.unfinished} still in play. `;
    redraw(summary, [count, headline(groups)]);
    const title = (group) => group && `${group.title} · ${rulesText(group.rules)}`;
    const section = (group, place) => [title(group) !== title(groups[place - 1]) && h("h2", null, title(group)), groupPanel(group, report.latest_notes)];
    const whole = groups.filter((group) => group.whole);
    const comparesWhole = new Set(whole.map(({ game }) => game)).size < whole.length;
    redraw(body, [
      comparesWhole && comparison(groups),
      groups.map(section),
      !comparesWhole && comparison(groups),
      unfinished.length > 0 && [h("h2", null, "Notes from unfinished games"), h("div.panel", null, notes(unfinished, report.latest_notes))],
    ]);
  };
  const filter = ([label, part]) => {
    const options = [["", "All"], ...valuesOf(part).map((value) => [value, value])];
    return options.length > 2 && field(label, select(`filter-${label}`, options, wanted[label] ?? "", (value) => ((wanted[label] = value), save(), draw())));
  };
  draw();
  const { picked } = report;
  // A prediction stands only while the people and their games are the same.
  const basis = JSON.stringify(picked && [picked.names, picked.games.map(({ id, result }) => id + result)]);
  if (kept.whatIf.basis !== basis) kept.whatIf = { ...kept.whatIf, basis, answer: null };
  const figures = [summary, damagedGames(report.damaged), h("div.filters", null, Object.entries(FILTERS).map(filter))];
  return [
    peoplePicker(report.people, picked?.names ?? [], pick),
    picked && peoplePanel(picked, whatIf(picked, forms, kept.whatIf, save)),
    figures,
    body,
    report.games > 0 && h("p.quiet", null, report.footnotes.join(" ")),
  ];
}

async function fetchReport(api) {
  try {
    return await api.get(`playtests?${new URLSearchParams(kept.people.map((name) => ["person", name]))}`, SLOW);
  } catch (error) {
    if (error.status !== 400 || !kept.people.length) throw error;
    kept.people = []; // someone's last game has been deleted
    return fetchReport(api);
  }
}

export async function showPlaytests(api) {
  kept ??= history.state?.playtests ?? { people: [], wanted: {}, compared: [], whatIf: {} };
  const [body, problem] = [h("div.stack"), problemLine()];
  const forms = await api.get("games");
  let latest;
  async function refresh() {
    const asked = (latest = fetchReport(api));
    const report = await asked;
    if (asked === latest) redraw(body, drawReport(report, forms, pick));
    save();
  }
  const pick = (names) => ((kept.people = names), attempt(problem, refresh));
  const afterwards = (done) => done?.then(() => api.signal.aborted || attempt(problem, refresh));
  const onchange = () => {
    afterwards(importFiles([...picker.files]));
    picker.value = "";
  };
  const picker = h("input", { type: "file", accept: ".json,.zip,application/json,application/zip", multiple: true, hidden: true, onchange });
  // The byte-order mark tells a spreadsheet that the names are UTF-8.
  const download = (label, name, mark) => button(label, name, () => attempt(problem, () => api.download(name, name, mark)));
  const tools = [
    download("Figures as CSV", "playtests.csv", "\ufeff"),
    download("Notes as CSV", "notes.csv", "\ufeff"),
    button("Import records", "import", () => picker.click()),
    download("Export all records", "records.zip"),
  ];
  afterwards(importsDone());
  await refresh();
  return h("div.stack.report", null, h("div.top", null, heading("Playtests"), h("div.actions", null, tools, picker)), problem, importResults, body, forgetting(api));
}
