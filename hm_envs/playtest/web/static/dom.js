// Building pages. Data only ever becomes text nodes and attribute values, never markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "class") node.setAttribute(name, present([value]).join(" "));
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// h("p.note", {id: "x"}, "text", child). `class` may be a list, and whatever is false or null is left out.
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = fill(document.createElement(tag), attributes, children);
  if (classes.length) node.classList.add(...classes);
  return node;
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label, key, onclick, style = "") {
  return h(`button.plain${style}`, { type: "button", "data-key": key, onclick }, label);
}

export function link(label, href, style = "") {
  return h(`a.plain${style}`, { href }, label);
}

export function field(label, control, help) {
  return h("label.field", null, h("span", null, label), control, help && h("small", null, help));
}

export function select(key, options, chosen, change, attributes) {
  const list = options.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", { "data-key": key, onchange: (event) => change(event.target.value), ...attributes }, list);
}

// A group of radio buttons, drawn as cards. Each option is [value, label, help].
export function radios(name, legend, options, chosen, change) {
  const card = ([value, label, help]) =>
    h(
      "label.option",
      null,
      h("input", {
        type: "radio",
        name,
        "data-key": `${name}-${value}`,
        checked: value === chosen,
        onchange: () => change(value),
      }),
      h("span", null, h("strong", null, label), help && h("small", null, help)),
    );
  return h(`fieldset.options.${name}`, null, h("legend", null, legend), h("div", null, options.map(card)));
}

// Replace a node's children. The keyboard stays on the same control, or on `fallback` if that one is gone.
export function redraw(node, children, fallback) {
  const focused = node.contains(document.activeElement) ? document.activeElement : null;
  node.replaceChildren(...present([children]));
  if (!focused) return;
  const same = focused.dataset.key && node.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
  (same || (focused.isConnected ? focused : fallback))?.focus({ preventScroll: true });
}

// An element that `draw(again)` fills, and fills again when it calls that.
export function live(node, draw) {
  const again = () => redraw(node, draw(again));
  again();
  return node;
}

// Half-made input by name. It outlasts the page's redraws, until `stamp` changes.
const drafts = new Map();
export function draft(name, stamp, fresh) {
  const text = JSON.stringify(stamp);
  if (drafts.get(name)?.text !== text) drafts.set(name, { text, value: fresh });
  return drafts.get(name).value;
}

// Text that only a screen reader gives.
export const spoken = (text) => h("span.spoken", null, text);

// Tell a screen reader, without moving its place.
export function speak(text) {
  const region = document.getElementById("spoken");
  region.append(h("p", null, text));
  while (region.children.length > 5) region.firstChild.remove();
}

export function heading(text) {
  document.title = `${text} · Playtest table`;
  return h("h1", { tabindex: -1 }, text);
}

export const problemLine = () => h("p.problem", { role: "alert" });

// That the server didn't answer stays up only until it does.
export function showProblem(line, error) {
  line.textContent = error ? sentence(error.message) : "";
  line.toggleAttribute("data-unanswered", error?.status === 0);
  if (error) line.scrollIntoView({ block: "nearest" });
}

// Run `work`, and show in `line` why it failed, if it does.
export async function attempt(line, work) {
  showProblem(line, null);
  try {
    return await work();
  } catch (error) {
    showProblem(line, error);
  }
}

export function credit(author) {
  document.getElementById("credit").textContent = author && `A game by ${author}. This table and its drawings are independent of them.`;
}

// It asks before it closes on words that were typed into it.
export function dialog(title, ...children) {
  document.querySelector("dialog[open]")?.close();
  const opener = document.activeElement?.dataset.key;
  const question = h("div.notice.discard", { role: "alert" });
  const leave = (event) => {
    event.preventDefault();
    const typed = [...box.querySelectorAll("textarea")].find((area) => area.value.trim());
    if (!typed) return box.close();
    const keep = button("Keep writing", "keep-writing", () => (question.replaceChildren(), typed.focus()), ".main");
    question.replaceChildren(h("p", null, "This is not saved yet."), h("div.actions", null, keep, button("Discard it", "discard", () => box.close("discarded"))));
    keep.focus();
  };
  const listeners = { oncancel: leave, onkeydown: (event) => event.key === "Escape" && leave(event) };
  const header = h("header", null, h("h2", null, title), button("Close", "close", leave));
  const box = h("dialog", { "aria-label": title, ...listeners }, header, question, children);
  box.addEventListener("close", () => {
    box.remove();
    // The browser would return to the opener, but a redraw may have replaced it.
    if (document.activeElement === document.body) document.querySelector(`[data-key="${CSS.escape(opener)}"]`)?.focus();
  });
  document.body.append(box);
  box.showModal();
  return box;
}

// Whether the person wants to go on, after reading these sentences.
export function confirmed(title, sentences, label) {
  return new Promise((answer) => {
    const yes = button(label, "confirm", () => (answer(true), box.close()), ".main");
    const box = dialog(title, sentences.map((text) => h("p", null, text)), h("div.actions", null, yes, button("Go back", "go-back", () => box.close())));
    box.addEventListener("close", () => answer(false));
  });
}

export function dataTable(caption, columns, rows) {
  const cell = (value, index) => (index ? h("td", null, value) : h("th", { scope: "row" }, value));
  const head = h("tr", null, columns.map((name) => h("th", { scope: "col" }, name)));
  const body = rows.map((row) => h("tr", null, row.map(cell)));
  return h("table", null, h("caption", null, caption), h("thead", null, head), h("tbody", null, body));
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => capital(text) + (/[.?!]$/.test(text) ? "" : ".");
export const titled = (key) => capital(key.replaceAll("_", " "));
export const range = (from, to) => Array.from({ length: Math.max(0, to - from + 1) }, (_, i) => from + i);
export const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);
export const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// Rounding never turns a chance into a certainty.
export function percent(share) {
  if (share > 1e-9 && share < 0.005) return "<1%";
  return share < 1 - 1e-9 && share >= 0.995 ? ">99%" : `${Math.round(share * 100)}%`;
}
