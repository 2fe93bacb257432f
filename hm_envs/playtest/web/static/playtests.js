// What all the stored games show.
import { SLOW } from "./api.js";
import { attempt, button, capital, count, dataTable, h, heading, percent, problemLine, redraw, rulesText, sentence, svg } from "./dom.js";
import { damagedGames } from "./tables.js";

const LATEST_NOTES = 8;
const IMPORTED = { added: "added", updated: "brought up to date", known: "already here, so it counts once" };
const KINDS =
  "Assisted games had a hint, advice or a move taken back. Times are medians, without breaks. " +
  "A mistake lowers the chance to win with best play; only people's count, unless no person played.";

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
  const item = ({ id, name, move, score, text }) => {
    const place = score === null ? `move ${move}` : `rated ${score}`;
    return h("li", null, h("q", null, h("bdi", null, text)), " ", h("a.quiet", { href: `#/table/${id}` }, h("bdi", null, name ?? "The table"), `, ${place}`));
  };
  const more = list.length > LATEST_NOTES && h("p.quiet", null, `The notes' CSV has all ${list.length}.`);
  return list.length > 0 && h("div", null, h("ul.notes", { "aria-label": "Notes" }, list.slice(0, LATEST_NOTES).map(item)), more);
}

function groupPanel(group) {
  const table = (caption, columns, rows) => rows.length > 0 && dataTable(caption, columns, rows);
  const help = [[group.hints, "hint"], [group.advice, "advice request"], [group.take_backs, "take-back"], [group.corrected, "corrected game"]];
  const helped = help.filter(([number]) => number).map(([number, noun]) => count(number, noun));
  const printed = `${group.printed_games} beside the printed game: ${duration(group.printed_median_seconds ?? 0)}`;
  const mistake = (m) => [`${capital(m.move)}, rather than ${m.better}`, m.count, `${(m.mean_cost * 100).toFixed(1)} points`];
  return h(
    "section.panel.stack.group",
    null,
    h("h3", null, `${count(group.players, "seat")}, ${group.ai_seats === "none" ? "no AI" : `AI: ${group.ai_seats}`} `, h("span.tag", null, capital(group.kind))),
    h(
      "dl.figures",
      null,
      figure("Games", group.games, helped.length > 0 && h("small", null, helped.join(", "))),
      winRate(group),
      figure("Playing time", duration(group.median_seconds), group.printed_games > 0 && h("small", null, printed)),
      group.ratings > 0 && figure("Rating", `${group.mean_rating.toFixed(1)} of 5`, h("small", null, count(group.ratings, "rating"))),
    ),
    h(
      "div.breakdown",
      null,
      table("Thinking time", ["Role", "Moves", "Median"], group.thinking.map((t) => [capital(t.role), t.moves, duration(t.median_seconds)])),
      table("Commonest mistakes", ["Move", "Times", "Mean cost"], group.mistakes.map(mistake)),
      table("Illegal attempts", ["Rule", "Times"], group.illegal.map((entry) => [capital(entry.rule), entry.count])),
    ),
    group.unsolved > 0 && h("p.quiet", null, `Mistakes are unknown in ${count(group.unsolved, "game")} too large to solve.`),
    notes(group.notes),
  );
}

function drawReport(report) {
  const title = (group) => group && `${group.title} · ${rulesText(group.rules)}`;
  const section = (group, place) => [title(group) !== title(report.groups[place - 1]) && h("h2", null, title(group)), groupPanel(group)];
  return [
    h("p", null, `${count(report.games, "game")} ended, and ${report.unfinished} still in play.`),
    damagedGames(report.damaged),
    report.groups.map(section),
    report.unfinished_notes.length > 0 && [h("h2", null, "Notes from unfinished games"), h("div.panel", null, notes(report.unfinished_notes))],
    report.games > 0 && h("p.quiet", null, [KINDS, ...report.caveats].join(" ")),
  ];
}

export async function showPlaytests(api) {
  const [body, problem, results] = [h("div.stack"), problemLine(), h("div.imported", { role: "status" })];
  const refresh = async () => redraw(body, drawReport(await api.get("playtests", SLOW)));

  async function importFiles() {
    const files = [...picker.files];
    picker.value = "";
    results.replaceChildren();
    for (const file of files) {
      const line = results.appendChild(h("p.busy", null, file.name));
      try {
        const { result } = await api.post("records", file, SLOW);
        line.replaceWith(h("p.notice", null, `${file.name}: ${IMPORTED[result]}.`));
      } catch (error) {
        line.replaceWith(h("p.problem", null, `${file.name}: ${sentence(error.message)}`));
      }
    }
    await attempt(problem, refresh);
  }

  const picker = h("input", { type: "file", accept: ".json,application/json", multiple: true, hidden: true, onchange: importFiles });
  // The byte-order mark tells a spreadsheet that the names are UTF-8.
  const save = (label, name) => button(label, name, () => attempt(problem, () => api.download(name, name, "\ufeff")));
  const tools = [save("Figures as CSV", "playtests.csv"), save("Notes as CSV", "notes.csv"), button("Import records", "import", () => picker.click())];
  await refresh();
  return h("div.stack.report", null, h("div.top", null, heading("Playtests"), h("div.actions", null, tools, picker)), problem, results, body);
}
