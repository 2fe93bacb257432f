// Talking to the server. A link's key sits after the #, so it is never in a request line or a log.
import { subclassable } from "./board/subclassed.js";
import { h, showProblem } from "./dom.js";

const STORED = `hm-envs host key${location.pathname.replace(/\/[^/]*$/, "")}`; // one proxy may offer several servers
const PATIENCE = 35_000; // longer than the server holds a request for news

export class Refused extends Error {
  constructor(status, details) {
    super(details.error);
    Object.assign(this, { status, details });
  }
}

const unanswered = () => new Refused(0, { error: "The server did not answer. Check the connection, then try again." });

export const hostKey = () => localStorage.getItem(STORED);
export const keepHostKey = (key) => localStorage.setItem(STORED, key);

export function showOffline(offline, reason = "Connection lost. Trying again…") {
  const [line, text] = [document.getElementById("offline"), offline ? reason : ""];
  if (line.textContent !== text) line.textContent = text;
}

function clearUnanswered() {
  for (const line of document.querySelectorAll("[data-unanswered]")) showProblem(line, null);
}
addEventListener("online", clearUnanswered);

export class Api {
  // `signal` ends every request when the person leaves the page.
  constructor(key, signal) {
    Object.assign(this, { key, signal });
  }

  async send(path, { signal, binary, patience = PATIENCE, ...options } = {}) {
    const headers = { Authorization: `Bearer ${this.key}` };
    const signals = [this.signal, signal, AbortSignal.timeout(patience)].filter(Boolean);
    const stop = new AbortController();
    for (const each of signals) {
      if (each.aborted) stop.abort();
      each.addEventListener("abort", () => stop.abort(), { signal: stop.signal });
    }
    let response, body;
    try {
      response = await fetch(`api/${path}`, { ...options, headers, signal: stop.signal });
      body = await (binary && response.ok ? response.blob() : response.text());
    } catch {
      throw unanswered();
    } finally {
      stop.abort();
    }
    // Whatever a proxy or a tunnel says in the server's place, even a 404, says nothing of the game.
    if (!response.headers.has("x-hm-envs")) {
      throw response.status === 413 ? new Refused(413, { error: "That is too large for the host's proxy." }) : unanswered();
    }
    clearUnanswered();
    if (response.ok) return body;
    throw new Refused(response.status, body.startsWith("{") ? JSON.parse(body) : { error: body });
  }

  async get(path, options) {
    return JSON.parse(await this.send(path, options));
  }

  async post(path, data = {}, options = {}) {
    const body = data instanceof Blob ? data : JSON.stringify(data);
    return JSON.parse(await this.send(path, { method: "POST", body, ...options }));
  }

  async download(path, name, mark = "") {
    const href = URL.createObjectURL(new Blob([mark, await this.send(path, { binary: true, ...SLOW })]));
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}

// For answers that may have to wait for the solver.
export const SLOW = { patience: 600_000 };

// A game's drawing code, with its stylesheet in place. A game that brings none gets the plain board.
const boards = new Map();
export function loadBoard(name, own) {
  const path = own ? `./games/${name}/board` : "./board/plain";
  const load = async () => {
    const sheet = h("link", { rel: "stylesheet", href: `${path}.css` });
    const styled = new Promise((done) => (sheet.onload = sheet.onerror = done));
    document.head.append(sheet);
    const [board] = await Promise.all([import(`${path}.js`), styled]);
    return own ? subclassable(board) : board;
  };
  if (!boards.has(path)) boards.set(path, load());
  return boards.get(path);
}
