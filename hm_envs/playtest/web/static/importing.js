// Importing records. It goes on while other pages are looked at, and its results wait for the person to come back.
import { Api, hostKey, SLOW } from "./api.js";
import { h, plural, sentence } from "./dom.js";

const IMPORTED = { added: "added", updated: "brought up to date", known: "already here, so it counts once" };
const COUNTED = { added: "added", updated: "brought up to date", known: "already here" };
const FAILURES_SHOWN = 5;

export const importResults = h("div.imported", { role: "status" });
let [waiting, results, finished] = [[], [], Promise.resolve()];

addEventListener("beforeunload", (event) => waiting.length > 0 && event.preventDefault());

// Resolves when every file that has been chosen is done.
export const importsDone = () => (waiting.length > 0 ? finished : null);

// What went wrong comes first, and what went well takes one line.
function draw() {
  const [failed, done] = [results.filter(({ error }) => error), results.filter(({ result }) => result)];
  const failures = failed.map(({ name, error }) => h("p.problem", null, `${name}: ${sentence(error)}`));
  const counts = Object.entries(COUNTED).map(([kind, words]) => [done.filter(({ result }) => result === kind).length, words]);
  const said = [...counts, [failed.length, "refused"]].filter(([count]) => count).map((part) => part.join(" "));
  const each = h("ul", null, done.map(({ name, result }) => h("li", null, `${name}: ${IMPORTED[result]}.`)));
  const more = failures.slice(FAILURES_SHOWN);
  const parts = [
    waiting.length > 0 && h("p.busy", null, `Importing ${waiting[0].name}`, waiting.length > 1 && `, and then ${plural(waiting.length - 1, "more file")}`),
    failures.slice(0, FAILURES_SHOWN),
    more.length > 0 && h("details", null, h("summary", null, `${more.length} more refused`), more),
    said.length > 0 && h("p.notice", null, `Records: ${said.join(", ")}.`),
    done.length > 0 && !waiting.length && h("details", null, h("summary", null, "Each record"), each),
  ];
  importResults.replaceChildren(h("div", null, parts));
}

async function resultsOf(file) {
  const api = new Api(hostKey());
  try {
    if (/\.zip$/i.test(file.name)) return await api.post("records.zip", file, SLOW);
    return [{ name: file.name, ...(await api.post("records", file, SLOW)) }];
  } catch (error) {
    return [{ name: file.name, error: error.message }];
  }
}

export function importFiles(files) {
  if (!waiting.length) results = [];
  for (const file of files) {
    waiting.push(file);
    finished = finished.then(async () => {
      results = results.concat(await resultsOf(file));
      waiting.shift();
      draw();
    });
  }
  draw();
  return finished;
}
