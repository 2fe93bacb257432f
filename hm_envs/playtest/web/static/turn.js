// Whose decision it is, and what that person can do.
import { attempt, button, capital, confirmed, h, plural, sentence } from "./dom.js";
import { drawEntered, undoneName } from "./log.js";

const ENDINGS = { won: "The table wins", lost: "This plan fell short", abandoned: "This game was abandoned" };

export function headline(view) {
  if (view.status !== "playing") return ENDINGS[view.status];
  if (view.chance) return "Enter what was drawn";
  const { name } = view.seats[view.deciding];
  const role = view.table.role ? `, as ${capital(view.role)}` : "";
  if (view.objection && !view.can_move) return `${view.seats[view.objection.seat].name} spoke up, and ${name} decides`;
  if (view.ai_to_move) return `${name} is deciding${role}`;
  if (!view.can_move) return `Waiting for ${name}${role}`;
  return view.viewer.seat === null ? `${name} decides${role}` : `Your decision${role}`;
}

function propose(page, on) {
  page.proposing = on;
  page.draw();
}

function choices(page) {
  const choose = (move) => (page.proposing ? page.act("advice", { proposal: move }) : page.act("move", { move }));
  const reminder = h("p.notice", { role: "status" }, "Choose the action that you have in mind. It won't be played yet.");
  return h(`div${page.proposing ? ".proposing" : ""}`, null, page.proposing && reminder, page.board.drawChoices(page.view, choose));
}

function advice(page) {
  const { text, proposal, move } = page.view.advice;
  const play = (name) => button(`${name === proposal ? "Keep mine" : "Take the advice"}: ${name}`, `advised-${name}`, () => page.act("move", { move: name }));
  const moves = [...new Set([proposal, move].filter(Boolean))];
  return h("div.notice.advice", null, h("p", null, h("b", null, "Advice: "), text), h("div.actions", null, moves.map(play)));
}

function objection(page) {
  const { seat, proposal, move, text } = page.view.objection;
  const play = (label, name) => button(`${label}: ${name}`, `decide-${name}`, () => page.act("move", { move: name }));
  const said = h("p", null, h("b", null, h("bdi", null, page.view.seats[seat].name), " objects: "), text);
  const { can_move: decides, seats, deciding } = page.view;
  const proposed = !decides && h("p", null, h("bdi", null, seats[deciding].name), ` proposed “${proposal}”.`);
  return h("div.notice.advice.objection", null, proposed, said, decides && h("div.actions", null, play("Keep mine", proposal), play("Take the advice", move)));
}

function hint(text) {
  const [lead, ...moves] = text.split("\n");
  return h("div.notice.hint", null, h("p", null, h("b", null, "Hint: "), lead), moves.length > 0 && h("ul", null, moves.map((line) => h("li", null, line))));
}

// It keeps its place above all that changes, even with nothing to undo, so that a second tap can land on nothing else.
// It says what it will undo. A correction takes a form to make again, so that asks first.
export function drawTakeBack(page, { unseen, takingBack }) {
  const { view } = page;
  const [first, ...rest] = unseen ? [unseen] : view.objection ? [] : view.take_back;
  const replies = rest.filter((entry) => entry.kind === "move").length;
  const what = first ? ` ${undoneName(first)}${replies ? ` and ${plural(replies, "AI move")}` : ""}` : "";
  const sure = () => confirmed("Take back the correction?", ["The position will be as it was before it was corrected."], "Take it back");
  const take = async () => {
    if (takingBack || (first && (first.kind !== "correction" || ((await sure()) && page.view.changed === view.changed)))) page.act("takeback");
  };
  const control = button(h("span", null, takingBack ? "Taking back…" : `Take back${what}`), "take-back", take);
  control.setAttribute("aria-disabled", String(!first && !takingBack));
  return view.status !== "abandoned" && view.seats.some(({ agent }) => !agent) && control;
}

function help(page) {
  const { view } = page;
  const ask = () => (view.advice_needs_proposal ? propose(page, !page.proposing) : page.act("advice"));
  const buttons = [
    button(page.proposing ? "Cancel" : "Ask for advice", "advice", ask),
    view.hints && button("Hint", "hint", () => page.act("hint")),
  ];
  const cost = `${view.hints ? "A hint, advice" : "Advice"} or taking back a move makes this game count as assisted.`;
  return view.can_move && [h("div.actions.help", null, buttons), h("p.quiet.cost", null, cost)];
}

export function drawDecision(page) {
  const { view } = page;
  if (view.objection) return objection(page);
  const retry = () => attempt(page.problem, () => page.send("retry", {}));
  return [
    view.problem && h("p.problem", { role: "alert" }, `The AI can't move. ${sentence(view.problem)} `, button("Try again", "retry", retry)),
    view.closing && h("p.notice.closing", null, view.closing),
    view.chance && page.board.drawChance(view, (outcome) => page.act("draw", { outcome })),
    view.can_move && choices(page),
    drawEntered(view),
    help(page),
    view.advice && !page.proposing && advice(page),
    view.hint && hint(view.hint),
    view.can_move && view.advice_left !== null && h("p.quiet", null, view.advice_left ? `The AI may still speak up ${plural(view.advice_left, "time")}.` : "The AI has no advice left."),
  ];
}
