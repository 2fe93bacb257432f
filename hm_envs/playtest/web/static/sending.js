// A move, a card or a take-back on its way over a connection that may be slow, or lose the answer.
import { SLOW } from "./api.js";
import { askForCounts } from "./dialogs.js";
import { showProblem } from "./dom.js";
import { drawnNames } from "./log.js";

const NOTICED = 400; // milliseconds
const RETRY = 1000;

function hasArrived({ action, data, before }, view) {
  if (view.changed <= before.changed) return false;
  if (action === "takeback") return view.undone.length > before.undone.length;
  const name = data.move ?? data.outcome;
  return view.log[before.log.length]?.move === name || view.objection?.proposal === name;
}

export class Sender {
  #request = null;
  #cards = []; // tapped while another was on its way

  // `showWait(text)` says what is being waited for, and with no text that nothing is.
  constructor(page, showWait) {
    Object.assign(this, { page, showWait });
  }

  // The page's news can come before the answer.
  notice(view) {
    if (this.#request && hasArrived(this.#request, view)) this.#request.arrived();
  }

  async send(action, data) {
    const { page } = this;
    if (this.#request) {
      // Until the deal is known there is only one thing to enter.
      if (action === "draw" && this.#request.action === "draw" && page.view.dealt) this.#cards.push(data.outcome);
      return this.#sayWaiting();
    }
    const request = (this.#request = { action, data, before: page.view });
    const arrival = new Promise((done) => (request.arrived = done));
    const timer = setTimeout(() => this.#sayWaiting(), NOTICED);
    showProblem(page.problem, null);
    const sent = page.send(action, { version: page.view.version, ...data }, page.view.advice_left ? SLOW : {});
    let error = await Promise.race([sent, arrival]).then(() => null, (refusal) => refusal);
    if (error?.status === 0) error = await this.#findOut(request);
    if (error?.status === 409) await page.refresh().catch(() => {});
    clearTimeout(timer);
    this.#request = null;
    this.showWait("");
    if (!error) {
      showProblem(page.problem, null);
      return this.#cards.length ? this.send("draw", { outcome: this.#cards.shift() }) : page.showTurn();
    }
    const dropped = this.#cards.splice(0);
    const rest = dropped.length ? `Not entered: ${drawnNames(dropped)}.` : "";
    if (error.details?.rule === "deck" && page.view.deck_keys.length) {
      showProblem(page.problem, rest ? { message: rest } : null);
      return askForCounts(page, data.outcome);
    }
    showProblem(page.problem, { message: rest ? `${error.message.replace(/\.$/, "")}. ${rest}` : error.message });
  }

  #sayWaiting() {
    const { action, data } = this.#request;
    const what = action === "draw" ? drawnNames([data.outcome, ...this.#cards]) : (data.move ?? "the take-back");
    this.showWait(`Sending ${what}…`, action === "draw");
  }

  // The request may have arrived though its answer didn't, so trying again has to wait until the server can say.
  async #findOut(request) {
    const { page } = this;
    while (!hasArrived(request, page.view) && !page.signal.aborted) {
      showProblem(page.problem, { message: "The server did not answer. Finding out whether that arrived." });
      if (await page.refresh().then(() => true, (error) => error.status !== 0)) break;
      await new Promise((done) => setTimeout(done, RETRY));
    }
    return hasArrived(request, page.view) ? null : { message: "That did not arrive, so nothing changed. Choose it again." };
  }
}
