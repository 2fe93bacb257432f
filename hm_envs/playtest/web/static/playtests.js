// What all the stored games show.
import { SLOW } from "./api.js";
import { attempt, button, capital, dataTable, field, h, heading, percent, plural, problemLine, redraw, select, svg } from "./dom.js";
import { rulesText } from "./rules.js";
import { importFiles, importResults, importsDone } from "./importing.js";
import { forgetting, whatIf } from "./learning.js";
import { damagedGames } from "./tables.js";

const LATEST_NOTES = 8;
const KINDS =
  "If a take-back reopens a game, its first result still counts. " +
  "In advised games the AI could speak up. Assisted games had a hint, advice on request, " +
  "a move taken back, a corrected position, or a deal known from a review. Times are medians, without breaks. " +
  "A mistake lowers the chance to win with best play. An AI's mistakes are counted only in games with no person.";
const FILTERS = {
  Game: (group) => group.title,
  Rules: (group) => rulesText(group.rules),
  Seats: (group) => seatsText(group),
  Kind: (group) => capital(group.kind),
};

const seatsText = (group) => `${plural(group.players, "seat")}, ${group.ai_seats === "none" ? "no AI" : `AI: ${group.ai_seats}`}`;
const range = ([low, high]) => `${percent(low)} to ${percent(high)}`;

function duration(seconds) {
  if (seconds < 59.5) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return `${Math.floor(Math.round(seconds) / 60)}\u00a0min ${Math.round(seconds) % 60}\u00a0s`;
}

const figure = (label, value, ...detail) => h("div", null, h("dt", null, label), h("dd", null, h("b", null, value), detail));

function winRate({ win_rate: rate, interval, wins, games }) {
  if (rate === null) return null;
  const [low, high] = interval;
  const bar = svg(
    "svg",
    { class: "interval", "aria-hidden": "true" },
    svg("rect", { class: "whole", width: "100%", y: 4, height: 4, rx: 2 }),
    svg("rect", { x: `${low * 100}%`, width: `${(high - low) * 100}%`, y: 3, height: 6, rx: 3 }),
    svg("circle", { cx: `${rate * 100}%`, cy: 6, r: 5 }),
  );
  return figure("Won", percent(rate), h("small", null, `${wins} of ${games}; 95% interval ${percent(low)} to ${percent(high)}`), bar);
}

function notes(list) {
  const item = ({ id, in_play: inPlay, name, move, about, taken_back: takenBack, score, text }) => {
    const onMove = (move ? `move ${move}, ${about}` : "the deal") + (takenBack ? ", taken back" : "");
    const place = score === null ? onMove : `rated ${score}${takenBack ? " after reopening" : ""}`;
    // The review of a game in play would count as a hint, so that link leads to the table's own list of moves.
    const part = score === null ? `/${inPlay ? "move" : "review"}/${move - takenBack}` : "";
    return h("li", null, h("q", null, h("bdi", null, text)), " ", h("a.quiet", { href: `#/table/${id}${part}` }, h("bdi", null, name ?? "The table"), `, ${place}`));
  };
  const latest = list.toSorted((a, b) => a.at - b.at).reverse().slice(0, LATEST_NOTES);
  const more = list.length > LATEST_NOTES && h("p.quiet", null, `These are the latest. The notes' CSV has all ${list.length}.`);
  return list.length > 0 && h("div", null, h("ul.notes", { "aria-label": "Notes" }, latest.map(item)), more);
}

function heeding({ speak_up: allowed, heed_rate: rate, heed_interval: interval, heeded, kept, objections, proposals }) {
  const spoke = h("small", null, `${plural(objections, "objection")} to ${plural(proposals, "proposal")}`);
  if (rate === null) return allowed > 0 && figure("Advice heeded", "–", spoke);
  return figure("Advice heeded", percent(rate), h("small", null, `${heeded} of ${heeded + kept}; 95% interval ${range(interval)}`), spoke);
}

// Any two groups of one game, in columns. It starts with two that differ only in their rules, if there are such.
function comparison(groups) {
  const pairs = groups.flatMap((a, place) => groups.slice(place + 1).filter((b) => a.game === b.game).map((b) => [a, b]));
  const chosen = pairs.find(([a, b]) => a.kind === b.kind && seatsText(a) === seatsText(b)) ?? pairs.find(([a, b]) => a.variant !== b.variant) ?? pairs[0];
  if (!chosen) return null;
  const rows = {
    Rules: FILTERS.Rules,
    Seats: seatsText,
    Kind: FILTERS.Kind,
    Games: (group) => group.games,
    Won: (group) => group.interval && `${percent(group.win_rate)} (${range(group.interval)})`,
    "Playing time": (group) => duration(group.median_seconds),
    Rating: (group) => group.ratings > 0 && `${group.mean_rating.toFixed(1)} (${group.ratings})`,
    "Advice heeded": (group) => group.heed_interval && percent(group.heed_rate),
    "Commonest mistake": ({ mistakes: [first] }) => first && capital(first.move),
  };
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

function groupPanel(group, asking) {
  const table = (caption, columns, rows) => rows.length > 0 && dataTable(caption, columns, rows);
  const help = [[group.hints, "hint"], [group.advice, "advice request"], [group.take_backs, "take-back"], [group.corrected, "corrected game"], [group.reopened, "reopened game"], [group.reviewed_deals, "reviewed deal"]];
  const helped = help.filter(([number]) => number).map(([number, noun]) => plural(number, noun));
  const printed = `${group.printed_games} beside the printed game: ${duration(group.printed_median_seconds ?? 0)}`;
  const mistake = (m) => [`${capital(m.move)}, rather than ${m.better}`, m.count, `${(m.mean_cost * 100).toFixed(1)} points`];
  return h(
    "section.panel.stack.group",
    null,
    h("h3", null, `${seatsText(group)} `, h("span.tag", null, capital(group.kind))),
    h(
      "dl.figures",
      null,
      figure("Games", group.games, helped.length > 0 && h("small", null, helped.join(", "))),
      winRate(group),
      heeding(group),
      figure("Playing time", duration(group.median_seconds), group.printed_games > 0 && h("small", null, printed)),
      group.ratings > 0 && figure("Rating", `${group.mean_rating.toFixed(1)} of 5`, h("small", null, plural(group.ratings, "rating"))),
    ),
    h(
      "div.breakdown",
      null,
      table("Thinking time", ["Role", "Moves", "Median"], group.thinking.map((t) => [capital(t.role), t.moves, duration(t.median_seconds)])),
      table("Commonest mistakes", ["Move", "Times", "Mean cost"], group.mistakes.map(mistake)),
      table("Illegal attempts", ["Rule", "Times"], group.illegal.map((entry) => [capital(entry.rule), entry.count])),
    ),
    group.unsolved > 0 && h("p.quiet", null, `Mistakes are unknown in ${plural(group.unsolved, "game")} too large to solve.`),
    notes(group.notes),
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
    const section = (group, place) => [title(group) !== title(groups[place - 1]) && h("h2", null, title(group)), groupPanel(group, ask(group, place))];
    redraw(body, [
      report.games > 0 && !groups.length && h("p.notice", null, "No game that has ended fits these filters."),
      comparison(groups),
      groups.map(section),
      unfinished.length > 0 && [h("h2", null, "Notes from unfinished games"), h("div.panel", null, notes(unfinished))],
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
    report.games > 0 && h("p.quiet", null, [KINDS, ...report.caveats].join(" ")),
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
