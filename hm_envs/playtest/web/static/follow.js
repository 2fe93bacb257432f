// Keeping a page up to date through lost connections, sleeping phones and server restarts.
import { showOffline } from "./api.js";

const RETRY = 1000;

// Whether the game was deleted or the link no longer opens it, so that asking again is no use.
export const isGone = (error) => [401, 404].includes(error.status);

// Calls `show(view)` with each new view until `signal` fires, or throws once the game is gone. The server holds each
// request until it has news.
export async function follow(api, path, stamp, show, signal) {
  let round = new AbortController();
  const askAfresh = () => round.abort();
  for (const event of ["online", "offline"]) addEventListener(event, askAfresh, { signal });
  document.addEventListener("visibilitychange", askAfresh, { signal });

  while (!signal.aborted) {
    round = new AbortController();
    // A browser opens only six connections to one server, so a hidden tab must not sit on one.
    const holds = stamp !== null && !document.hidden;
    let failed = false;
    try {
      const view = await api.get(holds ? `${path}?after=${stamp}` : path, { signal: round.signal });
      stamp = view.stamp;
      showOffline(false);
      show(view);
    } catch (error) {
      if (error.status === undefined || isGone(error)) throw error;
      [stamp, failed] = [null, !round.signal.aborted && !signal.aborted];
      if (failed) showOffline(true, error.status ? error.message : undefined);
    }
    if (failed || document.hidden) await pause(failed ? RETRY : 3 * RETRY, round.signal);
  }
}

function pause(milliseconds, signal) {
  return new Promise((done) => {
    if (signal.aborted) done();
    signal.addEventListener("abort", done);
    setTimeout(done, milliseconds);
  });
}
