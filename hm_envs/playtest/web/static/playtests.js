// What all the stored games show. The server words the figures, as it does for the terminal: see analysis/layout.py.
import { SLOW } from "./api.js";
import { attempt, button, capital, dataTable, field, h, heading, plural, problemLine, redraw, select, svg } from "./dom.js";
import { rulesText } from "./rules.js";
import { importFiles, importResults, importsDone } from "./importing.js";
import { whatIf } from "./learning.js";
import { forgetting } from "./memory.js";
import { damagedGames } from "./tables.js";

const FILTERS = {
  Game: (group) => group.title,
  Rules: (group) => rulesText(group.rules),
  Seats: (group) => seatsText(group),
  Kind: (group) => capital(group.kind),
};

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

// Any two groups of one game, in columns. It starts with two that differ only in their rules, if there are such.
function comparison(groups) {
  const pairs = groups.flatMap((a, place) => groups.slice(place + 1).filter((b) => a.game === b.game).map((b) => [a, b]));
  const chosen = pairs.find(([a, b]) => a.kind === b.kind && seatsText(a) === seatsText(b)) ?? pairs.find(([a, b]) => a.variant !== b.variant) ?? pairs[0];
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
  const options = groups.map((group, place) => [String(place), ["Rules", "Kind", "Seats", "Game"].map((label) => FILTERS[label](group)).join(" · ")]);
  const picker = (label, side) => field(label, select(`compare-${side}`, options, String(groups.indexOf(chosen[side])), (place) => ((chosen[side] = groups[place]), draw())));
  draw();
  return h("section.panel.stack.comparison", null, h("h2", null, "Side by side"), h("div.filters", null, ["First", "Second"].map(picker)), result);
}

function groupPanel(group, mostNotes, asking) {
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
    asking,
  );
}

// Groups differ too much to be added up, so the headline is the largest one's.
function mostPlayed(groups) {
  const [group] = groups.filter(({ interval }) => interval).sort((a, b) => b.games - a.games);
  return group && h("b", null, `The largest group won ${group.wins} of ${group.games}: ${Object.values(FILTERS).map((part) => part(group)).join(" · ")}.`);
}

// `wanted` holds each filter's value, and outlasts a redraw.
function drawReport(report, wanted, ask) {
  const body = h("div.stack");
  const fits = (group) => Object.entries(FILTERS).every(([label, part]) => !wanted[label] || part(group) === wanted[label]);
  const draw = () => {
    const [groups, unfinished] = [report.groups.filter(fits), report.unfinished_notes.filter(fits)];
    const title = (group) => group && `${group.title} · ${rulesText(group.rules)}`;
    const section = (group, place) => [title(group) !== title(groups[place - 1]) && h("h2", null, title(group)), groupPanel(group, report.latest_notes, ask(group, place))];
    redraw(body, [
      report.games > 0 && !groups.length && h("p.notice", null, "No game that has ended fits these filters."),
      comparison(groups),
      groups.map(section),
      unfinished.length > 0 && [h("h2", null, "Notes from unfinished games"), h("div.panel", null, notes(unfinished, report.latest_notes))],
    ]);
  };
  const filter = ([label, part]) => {
    const values = [...new Set(report.groups.map(part))];
    const options = [["", "All"], ...values.map((value) => [value, value])];
    return values.length > 1 && field(label, select(`filter-${label}`, options, wanted[label] ?? "", (value) => ((wanted[label] = value), draw())));
  };
  draw();
  return [
    h("p", null, `${plural(report.games, "game")} ended, and ${report.unfinished} still in play. `, mostPlayed(report.groups)),
    damagedGames(report.damaged),
    h("div.filters", null, Object.entries(FILTERS).map(filter)),
    body,
    report.games > 0 && h("p.quiet", null, report.footnotes.join(" ")),
  ];
}

export async function showPlaytests(api) {
  const [body, problem, wanted] = [h("div.stack"), problemLine(), {}];
  const forms = await api.get("games");
  const ask = (group, place) => forms.filter(({ name }) => name === group.game).map((form) => whatIf(api, group, form, place));
  const refresh = async () => redraw(body, drawReport(await api.get("playtests", SLOW), wanted, ask));
  const afterwards = (done) => done?.then(() => api.signal.aborted || attempt(problem, refresh));
  const onchange = () => {
    afterwards(importFiles([...picker.files]));
    picker.value = "";
  };
  const picker = h("input", { type: "file", accept: ".json,application/json", multiple: true, hidden: true, onchange });
  // The byte-order mark tells a spreadsheet that the names are UTF-8.
  const save = (label, name, mark) => button(label, name, () => attempt(problem, () => api.download(name, name, mark)));
  const tools = [
    save("Figures as CSV", "playtests.csv", "\ufeff"),
    save("Notes as CSV", "notes.csv", "\ufeff"),
    button("Import records", "import", () => picker.click()),
    save("Export all records", "records.zip"),
  ];
  afterwards(importsDone());
  await refresh();
  return h("div.stack.report", null, h("div.top", null, heading("Playtests"), h("div.actions", null, tools, picker)), problem, importResults, body, forgetting(api));
}
