// The table's page: its parts, and how requests and news reach them.
import { loadBoard, showOffline, SLOW } from "./api.js";
import { attempt, button, credit, h, heading, link, problemLine, redraw, sentence, showProblem, speak } from "./dom.js";
import { rulesText } from "./rules.js";
import { openMenu, openNote, openRules, reopenNote } from "./dialogs.js";
import { drawEnding } from "./ending.js";
import { follow, isGone } from "./follow.js";
import { drawCorrected, drawLog, drawRecent, drawUndone, entryText, undoneText } from "./log.js";
import { seatLinks } from "./links.js";
import { Sender } from "./sending.js";
import { wayName } from "./tables.js";
import { drawDecision, drawTakeBack, headline } from "./turn.js";

const SLOW_AI = 4000; // milliseconds

export async function showTable(place) {
  const view = await place.api.get(`tables/${place.id}`);
  const page = new TablePage(place, view, await loadBoard(view.game, view.own_board));
  credit(view.author);
  const links = view.viewer.host && view.way === "devices" && view.status === "playing" && (await seatLinks(page));
  follow(place.api, page.path, view.stamp, (news) => page.show(news), place.signal).catch((error) => page.lose(error));
  if (!place.signal.aborted) reopenNote(view, (note) => page.send("note", note));
  return page.build(links);
}

class TablePage {
  proposing = false; // the next choice is a proposal for the AI to weigh, not a move
  onRatings; // the rating form's
  #sender = new Sender(this, (text, takesMore) => this.#showSending(text, takesMore));
  #drawn = new Map();
  #slowTimer;

  constructor(place, view, board) {
    Object.assign(this, place, { view, board, path: `tables/${place.id}`, problem: problemLine() });
    this.parts = {
      about: h("p.quiet"),
      takeBack: h("div.take-back"),
      recent: h("div"),
      headline: h("h2", { tabindex: -1 }),
      standing: h("p.standing"),
      waiting: h("p.busy", { hidden: true }),
      sending: h("p.busy.sending", { role: "status" }),
      decision: h("div.stack.decision"),
      cautions: h("div.cautions"),
      board: h("section.panel.board-panel", { "aria-label": "Board" }),
      log: h("div"),
    };
  }

  get runsTable() {
    return this.view.viewer.seat === null;
  }

  build(links) {
    const { about, takeBack, recent, headline, standing, waiting, sending, decision, cautions, board, log } = this.parts;
    const invite = links && h("div.invite", null, h("h3", null, "Invite the players"), links);
    const parts = [takeBack, recent, headline, standing, this.problem, waiting, decision, sending, cautions, invite];
    const turn = (this.turn = h("section.panel.turn", { "aria-label": "This turn" }, parts));
    const tools = h(
      "div.actions",
      null,
      button("Rules", "rules", () => attempt(this.problem, () => openRules(this))),
      button("Note", "note", () => openNote(this.view, null, (note) => this.send("note", note))),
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
    if ((view.revision === old.revision && view.version < old.version) || view.stamp === old.stamp) return; // overtaken
    this.view = view;
    if (view.advice && view.advice.at !== old.advice?.at) this.proposing = false;
    if (view.changed !== old.changed) {
      this.proposing = false;
      showProblem(this.problem, null);
      const undone = view.undone.slice(old.undone.length).map((each) => undoneText(view, each));
      const news = view.log.slice(undone.length ? view.kept : old.log.length).map((entry) => entryText(view, entry));
      const recounted = view.recounted !== old.recounted && view.recounted;
      speak([...undone, ...news, recounted, view.closing, `${headline(view)}.`, view.objection?.text].filter(Boolean).join(" "));
    }
    this.#sender.notice(view);
    this.draw();
    if (view.status !== "playing" && JSON.stringify(view.ratings) !== JSON.stringify(old.ratings)) this.onRatings();
    if (view.hint && view.hint !== old.hint) this.#pointOut(".hint", view.hint);
    if (view.advice && view.advice.text !== old.advice?.text) this.#pointOut(".advice", view.advice.text);
  }

  // Once the game is gone, none of its buttons could work. Any other error is thrown again.
  lose(error) {
    if (!isGone(error)) throw error;
    document.querySelector("dialog[open]")?.close();
    showOffline(false);
    const [title, text] = error.status === 404 ? ["This game was deleted", "Nothing more can be played or saved here."] : ["This link no longer works", sentence(error.message)];
    this.root.replaceChildren(heading(title), h("p", { role: "alert" }, text), this.view.viewer.host ? h("div.actions", null, link("Tables", "#/tables", ".main")) : "");
  }

  // Advice or a long list of choices may have scrolled the next turn out of sight.
  showTurn() {
    if (this.turn.getBoundingClientRect().top < 0) this.turn.scrollIntoView();
    this.root.querySelector(".objection")?.scrollIntoView({ block: "nearest" });
  }

  #showSending(text, takesMore) {
    this.parts.sending.textContent = text;
    this.parts.decision.classList.toggle("held", Boolean(text) && !takesMore);
    this.drawTakeBack();
  }

  drawTakeBack() {
    const [{ unseen, takingBack }, { take_back: lines, objection, status, changed }] = [this.#sender, this.view];
    this.#update("takeBack", [unseen, takingBack, lines, objection, status, changed], () => drawTakeBack(this, { unseen, takingBack }));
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
    const { version, stamp, notes, ratings, to_rate, cautions, ...position } = view;
    const seat = view.seats[view.viewer.seat];
    const about = [seat ? `You are ${seat.name}` : wayName(view.way), rulesText(view.changed_rules), view.played_on && "Played on"];
    this.#update("about", about, () => about.filter(Boolean).join(" · "));
    this.#update("headline", headline(view), () => headline(view));
    const standing = view.status === "playing" && this.board.standing(view);
    this.#update("standing", standing, () => standing);
    this.drawTakeBack();
    this.#update("recent", [view.log, view.chance, view.undone, view.recounted], () => [drawCorrected(view), drawUndone(view), drawRecent(view)]);
    const warnings = view.status === "playing" ? [view.first_ending, ...cautions].filter(Boolean) : [];
    this.#update("cautions", [warnings, view.known_players], () => [
      view.known_players && h("p.quiet", null, view.known_players),
      warnings.map((text) => h("p.quiet", null, h("b", null, "Caution: "), text)),
    ]);
    this.#update("board", [view.table, view.log, view.rules, view.deciding], () => this.board.drawBoard(view));
    this.#update("log", [view.log, notes, view.withdrawn], () => drawLog(view, Number(this.move)));
    this.#update("decision", [position, this.proposing], () => (view.status === "playing" ? drawDecision(this) : drawEnding(this)));
    this.root.classList.toggle("yours", view.can_move || Boolean(view.chance));
    Object.assign(this.root.dataset, { steps: view.log.length, changed: view.changed, status: view.status });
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
    try {
      this.show(await this.api.post(`${this.path}/${action}`, data, options));
    } catch (error) {
      if (isGone(error)) this.lose(error);
      throw error;
    }
  }

  async refresh() {
    this.show(await this.api.get(this.path));
  }

  // A request about the position on show. If the game has moved on meanwhile, the server refuses it.
  async act(action, data = {}) {
    if (action !== "hint" && action !== "advice") return this.#sender.send(action, data);
    this.#waitFor(true, 600);
    await attempt(this.problem, async () => {
      try {
        await this.send(action, { version: this.view.version, ...data }, SLOW);
      } catch (error) {
        if (error.status === 409) await this.refresh();
        throw error;
      } finally {
        this.draw();
      }
    });
  }
}
