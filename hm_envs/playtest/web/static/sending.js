// Moves, cards and take-backs on their way over a connection that may be slow, or lose the answer.
import { SLOW } from "./api.js";
import { askForCounts } from "./dialogs.js";
import { sentence, showProblem } from "./dom.js";
import { drawnNames, undoneName } from "./log.js";

const NOTICED = 400; // milliseconds
const RETRY = 1000;

const playedBy = ({ data }) => data.move ?? data.outcome;
const isTakeBack = ({ action }) => action === "takeback";
const entryOf = (request) => ({ kind: request.action, move: playedBy(request) });

function named(request) {
  if (isTakeBack(request)) return "the take-back";
  return request.action === "draw" ? drawnNames([playedBy(request)]) : playedBy(request);
}

function hasArrived(request, view) {
  const { before } = request;
  if (view.changed <= before.changed) return false;
  if (isTakeBack(request)) return view.undone.length > before.undone.length;
  return view.log[before.log.length]?.move === playedBy(request) || view.objection?.proposal === playedBy(request);
}

// What a failure leaves undone, from the request that failed to the last that waited behind it.
function leftOut(requests) {
  const cards = requests.filter(({ action }) => action === "draw").map(playedBy);
  return [requests.some(isTakeBack) && "Nothing was taken back.", cards.length > 0 && `Not entered: ${drawnNames(cards)}.`].filter(Boolean);
}

// Every tap is sent, waits its turn, or is refused in words.
export class Sender {
  #queue = []; // the first is on its way

  // `showWait(text, takesCards)` says what is being waited for, and with no text that nothing is.
  constructor(page, showWait) {
    Object.assign(this, { page, showWait });
  }

  // The latest move or card that the view doesn't show yet, which is the one that Take back now means.
  get unseen() {
    const last = this.#queue.at(-1);
    return last && !isTakeBack(last) && !(last.before && hasArrived(last, this.page.view)) ? entryOf(last) : null;
  }

  get takingBack() {
    return this.#queue.length > 0 && isTakeBack(this.#queue.at(-1));
  }

  // The page's news can come before the answer.
  notice(view) {
    const [request] = this.#queue;
    if (request && hasArrived(request, view)) request.arrived();
  }

  async send(action, data) {
    const request = { action, data };
    if (this.#queue.length) return this.#wait(request);
    this.#queue.push(request);
    showProblem(this.page.problem, null);
    while (this.#queue.length) {
      const error = await this.#deliver(this.#queue[0]);
      if (error) return this.#fail(error);
      this.#queue.shift();
    }
    this.showWait("");
    showProblem(this.page.problem, this.#refusal);
    this.#refusal = null;
    this.page.showTurn();
  }

  #refusal = null; // of a tap that came meanwhile. It outlasts the wait

  #wait(request) {
    const [queue, last] = [this.#queue, this.#queue.at(-1)];
    // Until the deal is known there is only one thing to enter.
    const isCard = request.action === "draw" && this.page.view.dealt && last.action !== "move";
    if (isTakeBack(request) && !isTakeBack(last)) {
      if (queue.length > 1) queue.pop();
      else queue.push({ ...request, undoes: entryOf(last) });
    } else if (isCard) {
      queue.push(request);
    } else if (isTakeBack(request) || playedBy(request) !== playedBy(last)) {
      const what = isTakeBack(request) ? "A second take-back" : `“${named(request)}”`;
      this.#refusal = { message: `${what} was not sent, since ${named(last)} was still on its way.` };
      showProblem(this.page.problem, this.#refusal);
    }
    this.#sayWaiting();
  }

  // Why it failed, if it did.
  async #deliver(request) {
    const { page } = this;
    const [next] = page.view.objection ? [] : page.view.take_back;
    if (request.undoes && next?.move !== request.undoes.move) return { message: `${undoneName(request.undoes)} is not the last thing played` };
    request.before = page.view;
    const arrival = new Promise((done) => (request.arrived = done));
    const timer = setTimeout(() => this.#sayWaiting(), NOTICED);
    page.drawTakeBack();
    const sent = page.send(request.action, { version: page.view.version, ...request.data }, page.view.advice_left ? SLOW : {});
    let error = await Promise.race([sent, arrival]).then(() => null, (refusal) => refusal);
    if (error?.status === 0) error = await this.#findOut(request);
    if (error?.status === 409) await page.refresh().catch(() => {});
    clearTimeout(timer);
    return error;
  }

  #fail(error) {
    const { page } = this;
    const requests = this.#queue.splice(0);
    this.#refusal = null;
    this.showWait("");
    // The counts' form offers to enter the card that they refused.
    const recounts = error.details?.rule === "deck" && page.view.deck_keys.length > 0;
    const said = recounts ? leftOut(requests.slice(1)) : [sentence(error.message), ...leftOut(requests)];
    showProblem(page.problem, said.length ? { message: said.join(" ") } : null);
    if (recounts) askForCounts(page, playedBy(requests[0]));
  }

  #sayWaiting() {
    this.showWait(`Sending ${this.#queue.map(named).join(", ")}…`, this.#queue.at(-1).action !== "move" && Boolean(this.page.view.chance));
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
