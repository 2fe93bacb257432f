// The form in which the host makes a Healing Mountain position match the printed board. The server judges the result.

import { h, live, titled } from "../../dom.js";
import { fieldset, group, menu, stepper, submitButton } from "../../board/parts.js";

const STEPS = {
  scout: "The Scout decides",
  navigator: "The Navigator decides",
  steward: "The Steward decides",
  supply: "A supply card is drawn",
  forecast: "A forecast card is drawn",
  hand: "The hand is dealt",
  won: "Nothing: the game is won",
  lost: "Nothing: the game is lost",
};
const PILES = { forecast: "weathers", weather_discards: "weathers", hand: "actions", supply: "actions", action_discards: "actions" };

function position({ step, ...table }) {
  const outcome = step === "won" || step === "lost" ? step : null;
  return { ...table, ...(step in PILES ? { drawing: step } : { role: outcome ? null : step }), outcome };
}

export function drawCorrection(view, submit) {
  const { rules, facts } = view;
  const { seat, role, drawing, outcome, ...rest } = structuredClone(view.table);
  const form = { ...rest, step: role ?? drawing ?? outcome };

  return live(group("game correction mountain", "Correct the position"), (redraw) => {
    const set =
      (owner, key, read = (value) => value) =>
      (value) => {
        owner[key] = read(value);
        redraw();
      };
    const number = (key, label, least, most) => stepper(`fix-${key}`, label, form[key], least, most, set(form, key));
    const counts = ([name, deck]) =>
      fieldset(
        titled(name),
        Object.entries(facts[deck]).map(([kind, { cards }]) =>
          stepper(
            `fix-${name}-${kind}`,
            titled(kind),
            form[name][kind],
            0,
            cards,
            set(form[name], kind),
          ),
        ),
      );
    const step = menu("fix-step", "What happens next", form.step, STEPS, set(form, "step"));
    step.classList.add("wide");
    return [
      fieldset(
        "Journey",
        number("round", "Round", 1, rules.rounds),
        number("position", "Space", 0, facts.distance),
        number("preparation", "Preparation", 0, rules.preparation_cap),
        step,
        menu(
          "fix-carrying",
          "Heading home",
          form.carrying ? "home" : "out",
          { out: "No", home: "Yes" },
          set(form, "carrying", (leg) => leg === "home"),
        ),
        menu(
          "fix-weather",
          "Weather in play",
          form.weather ?? "none",
          Object.fromEntries(["none", ...Object.keys(facts.weathers)].map((kind) => [kind, titled(kind)])),
          set(form, "weather", (kind) => (kind === "none" ? null : kind)),
        ),
      ),
      Object.entries(PILES).map(counts),
      h("p", { class: "note" }, "The stocks and the deciding seat follow from these."),
      submitButton(() => submit(position(form))),
    ];
  });
}
