// The table's page: its parts, and how requests and news reach them.
import { loadGame, SLOW } from "./api.js";
import { attempt, button, h, heading, problemLine, redraw, rulesText, speak } from "./dom.js";
import { askForCounts, openMenu, openNote, openRules, seatLinks } from "./dialogs.js";
import { drawEnding } from "./ending.js";
import { follow } from "./follow.js";
import { drawLog, drawRecent, entryText } from "./log.js";
import { wayName } from "./tables.js";
import { drawDecision, headline } from "./turn.js";

const SLOW_AI = 4000; // milliseconds

export async function showTable(place) {
  const view = await place.api.get(`tables/${place.id}`);
  const page = new TablePage(place, view, await loadGame(view.game));
  const links = view.viewer.host && view.way === "devices" && view.status === "playing" && (await seatLinks(page));
  follow(place.api, page.path, view.stamp, (news) => page.show(news), place.signal);
  return page.build(links);
}

class TablePage {
  proposing = false; // the next choice is a proposal for the AI to weigh, not a move
  #busy = false;
  #clickPlayed = false;
  #drawn = new Map();
  #slowTimer;

  constructor(place, view, board) {
    Object.assign(this, place, { view, board, path: `tables/${place.id}`, problem: problemLine() });
    this.parts = {
      about: h("p.quiet"),
      recent: h("div"),
      headline: h("h2", { tabindex: -1 }),
      standing: h("p.standing"),
      waiting: h("p.busy", { hidden: true }),
      decision: h("div.stack"),
      board: h("section.panel.board-panel", { "aria-label": "Board" }),
      log: h("div"),
    };
  }

  get runsTable() {
    return this.view.viewer.seat === null;
  }

  build(links) {
    const { about, recent, headline, standing, waiting, decision, board, log } = this.parts;
    const invite = links && h("div.invite", null, h("h3", null, "Invite the players"), links);
    const turn = h("section.panel.turn", { "aria-label": "This turn" }, recent, headline, standing, this.problem, waiting, decision, invite);
    // After a quick answer, the second click of a double click would land on the next decision's buttons.
    const dropEcho = (event) => {
      this.#clickPlayed &&= event.detail > 1;
      if (this.#clickPlayed) event.stopPropagation();
    };
    turn.addEventListener("click", dropEcho, true);
    turn.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
    const tools = h(
      "div.actions",
      null,
      button("Rules", "rules", () => attempt(this.problem, () => openRules(this))),
      button("Note", "note", () => openNote(this.view.moves, (note) => this.send("note", note))),
      button("More", "more", () => openMenu(this)),
    );
    this.root = h(
      `div.play.${this.view.way}`,
      null,
      h("div.top", null, h("div", null, heading(this.view.title), about), tools),
      h("div.columns", null, turn, board, h("div.aside", null, log)),
    );
    this.draw();
    return this.root;
  }

  show(view) {
    const old = this.view;
    if (view.version < old.version || view.stamp === old.stamp) return; // an answer that was overtaken
    this.view = view;
    if (view.advice && view.advice.at !== old.advice?.at) this.proposing = false;
    if (JSON.stringify(view.log) !== JSON.stringify(old.log) || view.status !== old.status) {
      this.proposing = false;
      this.problem.textContent = "";
      const news = view.log.slice(old.log.length).map((entry) => entryText(view, entry));
      speak([view.log.length < old.log.length && "Taken back.", ...news, `${headline(view)}.`].filter(Boolean).join(" "));
    }
    this.draw();
    if (view.hint && view.hint !== old.hint) this.#pointOut(".hint", view.hint);
    if (view.advice && view.advice.text !== old.advice?.text) this.#pointOut(".advice", view.advice.text);
  }

  #pointOut(selector, text) {
    speak(text);
    if (this.view.can_move) this.root.querySelector(selector)?.scrollIntoView({ block: "nearest" });
  }

  // A part is rebuilt only when what it shows has changed, so that another player's note can't disturb it.
  #update(name, data, build) {
    const signature = JSON.stringify(data);
    if (this.#drawn.get(name) === signature) return;
    this.#drawn.set(name, signature);
    redraw(this.parts[name], build(), this.parts.headline);
  }

  draw() {
    const { view } = this;
    const { version, stamp, notes, ratings, ...position } = view;
    const seat = view.seats[view.viewer.seat];
    const about = [seat ? `You are ${seat.name}` : wayName(view.way), rulesText(view.changed_rules), view.played_on && "Played on"];
    this.#update("about", about, () => about.filter(Boolean).join(" · "));
    this.#update("headline", headline(view), () => headline(view));
    const standing = view.status === "playing" && this.board.standing(view);
    this.#update("standing", standing, () => standing);
    this.#update("recent", [view.log, view.chance], () => drawRecent(view));
    this.#update("board", [view.table, view.log, view.rules, view.deciding], () => this.board.drawBoard(view));
    this.#update("log", [view.log, notes], () => drawLog(view));
    this.#update("decision", [position, this.proposing], () => (view.status === "playing" ? drawDecision(this) : drawEnding(this)));
    this.root.classList.toggle("yours", view.can_move || Boolean(view.chance));
    Object.assign(this.root.dataset, { steps: view.log.length, status: view.status });
    document.title = `${headline(view)} · ${view.title}`;
    this.#waitFor(view.ai_to_move && !view.problem, SLOW_AI);
  }

  #waitFor(isWaiting, patience) {
    const { waiting } = this.parts;
    clearTimeout(this.#slowTimer);
    waiting.hidden = true;
    waiting.textContent = "Working out this game. New rules can take a minute.";
    if (isWaiting) this.#slowTimer = setTimeout(() => (waiting.hidden = false), patience);
  }

  async send(action, data, options) {
    this.show(await this.api.post(`${this.path}/${action}`, data, options));
  }

  // A request about the position on show. If the game has moved on meanwhile, the server refuses it.
  async act(action, data = {}) {
    if (this.#busy) return;
    const solves = action === "hint" || action === "advice";
    this.#busy = !solves;
    this.#clickPlayed = true;
    if (solves) this.#waitFor(true, 600);
    await attempt(this.problem, async () => {
      try {
        await this.send(action, { version: this.view.version, ...data }, solves ? SLOW : {});
      } catch (error) {
        if (error.details?.rule === "deck" && this.view.deck_keys.length) return askForCounts(this, data.outcome);
        if (error.status === 409) this.show(await this.api.get(this.path));
        throw error;
      } finally {
        this.#busy = false;
        if (solves) this.draw();
      }
    });
  }
}
