// Importing records. It goes on while other pages are looked at, and its results wait for the person to come back.
import { Api, hostKey, SLOW } from "./api.js";
import { h, sentence } from "./dom.js";

const IMPORTED = { added: "added", updated: "brought up to date", known: "already here, so it counts once" };

export const importResults = h("div.imported", { role: "status" });
let [waiting, finished] = [0, Promise.resolve()];

addEventListener("beforeunload", (event) => waiting > 0 && event.preventDefault());

// Resolves when every file that has been chosen is done.
export const importsDone = () => (waiting > 0 ? finished : null);

export function importFiles(files) {
  if (!waiting) importResults.replaceChildren();
  const api = new Api(hostKey());
  for (const file of files) {
    const line = importResults.appendChild(h("p.busy", null, file.name));
    waiting += 1;
    finished = finished.then(async () => {
      try {
        const { result } = await api.post("records", file, SLOW);
        line.replaceWith(h("p.notice", null, `${file.name}: ${IMPORTED[result]}.`));
      } catch (error) {
        line.replaceWith(h("p.problem", null, `${file.name}: ${sentence(error.message)}`));
      }
      waiting -= 1;
    });
  }
  return finished;
}
