// Whom the AI remembers, and making it forget them.
import { attempt, button, confirmed, h, plural, problemLine, redraw } from "./dom.js";

export function forgetting(api) {
  const [list, said, problem] = [h("div.stack"), h("p", { role: "status" }), problemLine()];
  async function forget(name) {
    const whom = name ?? "everyone";
    if (!(await confirmed(`Forget ${whom}?`, ["The games stay in Playtests, but the AI will learn nothing more from them, even in a game that is in play."], "Forget"))) return;
    said.textContent = (await attempt(problem, () => api.post("forget", { name }).then(refresh))) ? `The AI has forgotten ${whom}.` : "";
  }
  const row = ({ name, games }) => {
    const control = button("Forget", `forget-person-${name}`, () => forget(name));
    control.setAttribute("aria-label", `Forget ${name}`);
    return h("li.top", null, h("span", null, h("bdi", null, name), h("span.quiet", null, `, from ${plural(games, "game")}`)), control);
  };
  async function refresh() {
    const people = await api.get("remembered");
    const everyone = h("div.actions", null, button("Forget everyone", "forget", () => forget(null)));
    redraw(list, [people.length ? h("ul.stack.remembered", null, people.map(row)) : h("p.quiet", null, "It remembers nobody."), everyone]);
    return people;
  }
  const ontoggle = (event) => event.target.open && attempt(problem, refresh);
  const about = h("p", null, "The adaptive AI knows people by name from their earlier games.");
  return h("details.panel", { ontoggle }, h("summary", null, "What the AI remembers"), h("div.stack", null, about, list, problem, said));
}
