// A form on its way to the server, which stores a note, a rating or a correction once however often it comes.
import { attempt, h, problemLine } from "./dom.js";

const RETRY = 1000; // milliseconds

// `lines` go in the form. `save(send)` says that it is sending, and tries again until it has an answer or the form is gone.
export function saving() {
  const [busy, problem] = [h("p.busy.sending", { role: "status", hidden: true }), problemLine()];
  async function untilAnswered(send) {
    for (;;) {
      try {
        return await send();
      } catch (error) {
        if (error.status !== 0) throw error;
        busy.textContent = "The server did not answer. Trying again…";
        await new Promise((done) => setTimeout(done, RETRY));
        if (!busy.isConnected) throw error;
      }
    }
  }
  async function save(send) {
    if (!busy.hidden) return;
    Object.assign(busy, { hidden: false, textContent: "Sending…" });
    // A change that was made now would seem saved, and not be.
    const fields = [...busy.parentNode.children].filter((node) => node !== busy && node !== problem);
    const focused = document.activeElement;
    for (const node of fields) node.inert = true;
    await attempt(problem, () => untilAnswered(send));
    for (const node of fields) node.inert = false;
    busy.hidden = true;
    focused?.focus({ preventScroll: true });
  }
  return { lines: [problem, busy], save };
}
