"""What people are told about Bridge to Lanka. Every number comes from the rulebook."""

import re
from collections.abc import Sequence
from typing import Any

from hm_envs.engine.core import Array
from hm_envs.engine.presenter import Need, Presenter
from hm_envs.engine.state import completed
from hm_envs.errors import UnknownMoveError
from hm_envs.games.bridge import counting, text
from hm_envs.games.bridge.rulebook import DAYS, BridgeToLanka

EPILOGUE = (
    "However the table's plan went, the story ends the same way: Nala and the vanara crews finish the bridge in five "
    "days, the ocean bears it, and the army crosses to Lanka."
)
FIELD_LABELS = {
    "actions_taken": "Counters spent",
    "checked": "Spans checked",
    "convoy": "Convoy at",
    "spans": "Spans built",
}


class BridgePresenter(Presenter):
    epilogue, field_labels = EPILOGUE, FIELD_LABELS
    author = "Game Night Labs"
    draws_pictures = True
    advice_needs_proposal = moves_have_amounts = True

    @property
    def _book(self) -> BridgeToLanka:
        return self.game.rulebook  # type: ignore[return-value]

    def board(self, row: Array) -> str:
        return text.describe(self.game.title, self.game.public_state(row), self._book, self.game.players)

    def headline(self, row: Array) -> str:
        return text.headline(self.game.public_state(row), self._book)

    def drawing(self, row: Array, headline: str, notes: Sequence[str]) -> Array:
        from hm_envs.games.bridge.picture import draw
        from hm_envs.games.canvas import Canvas

        canvas, shown = Canvas(), self.game.public_state(row)
        canvas.header(self.game.title, self.game.players, headline, shown["outcome"])
        draw(canvas, shown, self._book)
        canvas.notes(notes)
        return canvas.pixels()

    def explain_rules(self) -> str:
        return text.explain_rules(self._book, self.game.players)

    def facts(self, row: Array) -> dict[str, Any]:
        book, position = self._book, self.game.position(row)
        actions = range(1, book.rules.actions_per_day + 1)
        return {
            "counters": [book.seat(position.turn, phase, self.game.players) for phase in actions],  # each one's owner
            "counters_spent": max(0, position.phase - 1),
            "due": list(book.due),
            "limits": {window: limits._asdict() for window, limits in book.limits.items()},
            "span_costs": book.span_costs,
        }

    def usual_effect(self, row: Array, action: int) -> str:
        move, after = self._book.actions[self.game.action_names[action]], self.after(row, action)
        price = " and ".join(f"{count} {material}" for material, count in move.pieces.items() if count) or "nothing"
        match move.verb:
            case "collect":
                said = "depot then holds {stone} stone and {timber} timber".format(**after["depot"])
            case "deliver":
                said = "front then holds {stone} stone and {timber} timber".format(**after["front"])
            case "build":
                said = f"costs {price}, builds span {len(after['spans'])}"
            case "check":
                said = f"checks up to span {after['checked']}"
            case "supply":
                said = f"costs {price}, convoy to space {after['convoy']}"
            case _:
                said = "spends a counter"
        missed = after["outcome"] == "lost" and after["convoy"] < self._book.due[after["day"] - 1]
        return f"{said}, misses today's commitment" if missed else said

    def purpose(self, row: Array, action: int) -> str:
        book, window, said = self._book, self.game.position(row).windows[0], []
        move = book.actions[self.game.action_names[action]]
        if move.limit and move.size > getattr(book.limits["none"], move.limit):
            said.append(f"It uses the {text.window_title(window)} day's higher limit.")
        after = self.after(row, action)
        if after["outcome"] is None:
            need = counting.needs(after, book)[0]
            said.append(f"Still to do for {need.goal}, at the least: {need.detail}. Actions left for it: {need.left}.")
        return " ".join(said)

    def needs(self, row: Array) -> list[Need]:
        return counting.needs(self.game.public_state(row), self._book)

    def goal(self) -> str:
        *early, last = (f"space {space} by day {day}" for day, space in enumerate(self._book.due, 1) if space)
        on_the_way = f" On the way it must reach {' and '.join(early)}." if early else ""
        return f"build and check the spans, and bring the convoy to Lanka, at {last}.{on_the_way}"

    def rules_as_played(self) -> tuple[dict[str, Any], str]:
        rules = self.game.rules
        if rules.commitments == self._book.due:
            return {}, ""
        given, played = (", ".join(map(str, spaces)) for spaces in (rules.commitments, self._book.due))
        # Those that nobody changed stay so, and follow the spans if the game is played again with more.
        return {"commitments": list(self._book.due)} if "commitments" in self.game.changed_rules else {}, (
            f"The commitments {given} are played as {played}: the bridge ends at space {rules.spans}, and the last day "
            "always asks for the whole of it."
        )

    def deal_shown(self, row: Array) -> str | None:
        windows = self.game.public_state(row)["windows"]
        return None if windows is None else " ".join(("windows", *windows))

    def ending(self, row: Array) -> str:
        shown, rules = self.game.public_state(row), self.game.rules
        day = shown["day"]
        if shown["outcome"] == "won":
            actions = DAYS * rules.actions_per_day
            return f"The convoy reached Lanka on day {day}, with action {shown['actions_taken']} of {actions}."
        if shown["outcome"] == "lost":
            return (
                f"This plan missed a commitment: the convoy was due at space {self._book.due[day - 1]} by the end of "
                f"day {day}, and stood at {shown['convoy']}."
            )
        return ""

    def read_draw(self, text: str) -> str:
        """Five windows from their first letters. A repeated or blank window is a slip, unless the rules deal it."""
        names = tuple(self._book.limits)
        typed = re.sub(r"open[\s-]*r[a-z]*", "open_road", text.lower()).replace("windows", "")
        for name in names:
            typed = re.sub(name.replace("_", r"[\s-]+"), name, typed)
        order = tuple(completed(word, "window", names) for word in re.findall(r"[a-z][a-z0-9_]*", typed))
        if not (len(order) == len(set(order) - {"none"}) == DAYS or order in self._book.orders):
            example = ", ".join(names[1 : 1 + DAYS])
            raise UnknownMoveError(f"name the {DAYS} windows once each, in day order, such as: {example}")
        return " ".join(("windows", *order))
