"""What people are told about Bridge to Lanka. Every number comes from the kernels or their tables."""

import operator
import re
from functools import cached_property
from typing import Any

import numpy as np

from hm_envs.errors import UnknownMoveError
from hm_envs.games.bridge import counting, moves, text
from hm_envs.games.bridge import kernels as k
from hm_envs.games.bridge.rules import DAYS, MATERIALS, TEACHING, WINDOWS, BridgeRules, Limits
from hm_envs.games.core import LOST, OUTCOME, PHASE, PLAYING, SEAT, Array
from hm_envs.games.presenter import Need, Presenter, Refusal
from hm_envs.games.state import completed

EPILOGUE = (
    "However the table's plan went, the story ends the same way: Nala and the vanara crews finish the bridge in five "
    "days, the ocean bears it, and the army crosses to Lanka."
)

RULE_HELP = {
    "windows": "Order of the work windows",
    "commitments": "Space that the convoy must reach by the end of each day",
    "spans": "Spans between the shore and Lanka",
    "actions_per_day": "Action counters for the whole team each day",
    **{material: f"All the {material} in the game" for material in MATERIALS},
    **{f"depot_{material}": f"{material.title()} in the depot at the start" for material in MATERIALS},
    "depot_capacity": "Materials that the depot holds",
    "front_capacity": "Materials that the front holds",
    "collect_limit": "Largest Collect on a usual day",
    "deliver_limit": "Largest Deliver on a usual day",
    "check_limit": "Most spans in a Check on a usual day",
    "supply_limit": "Most spaces in a Supply on a usual day",
    **{
        f"{window}_{material}": f"Largest Collect of {material} on the {window.title()} day"
        for window in ("quarry", "grove")
        for material in MATERIALS
    },
    "carrying_limit": "Largest Deliver on the Carrying day",
    "measuring_limit": "Most spans in a Check on the Measuring day",
    "open_road_limit": "Most spaces in a Supply on the Open road day",
    **{
        f"{method}_span_{material}": f"{material.title()} in a {method}-led span"
        for method in MATERIALS
        for material in MATERIALS
    },
    "supply_cost": "Timber spent by a Supply",
}

FIELD_LABELS = {
    "actions_taken": "Counters spent",
    "checked": "Spans checked",
    "convoy": "Convoy at",
    "spans": "Spans built",
}

# The rule behind each of the kernels' margins, and how to say that it falls short.
_SHORTAGES = (
    ("reserve", "needs {need} stone and the reserve has {have}"),
    ("reserve", "needs {need} timber and the reserve has {have}"),
    ("depot materials", "needs {need} stone and the depot has {have}"),
    ("depot materials", "needs {need} timber and the depot has {have}"),
    ("depot capacity", "needs room for {need} and the depot has room for {have}"),
    ("front capacity", "needs room for {need} and the front has room for {have}"),
    ("empty sites", "needs an empty site and every span is built"),
    ("built spans", "needs {need} built and unchecked, and the bridge has {have}"),
    ("checked spans", "needs {need} checked ahead of the convoy, and the bridge has {have}"),
    ("front materials", "costs {need} stone and the front has {have}"),
    ("front materials", "costs {need} timber and the front has {have}"),
)


def _price(move: moves.BridgeMove) -> str:
    paid = [-move.effect.get(field, 0) for field in (k.FRONT_STONE, k.FRONT_TIMBER)]
    return " and ".join(f"{n} {material}" for n, material in zip(paid, MATERIALS, strict=True) if n) or "nothing"


class BridgePresenter(Presenter):
    rule_help, epilogue = RULE_HELP, EPILOGUE
    author = "Game Night Labs"
    draws_pictures = True
    advice_needs_proposal = moves_have_amounts = True
    field_labels = FIELD_LABELS

    @cached_property
    def _moves(self) -> tuple[moves.BridgeMove, ...]:
        return moves.moves(self.game.rules)

    @cached_property
    def _needs(self) -> list[list[int]]:
        return moves.needs(self.game.rules)

    @cached_property
    def _limits(self) -> list[Limits]:
        return [self.game.rules.limits(window) for window in WINDOWS]

    def describe(self, row: Array) -> str:
        return text.describe(self.game.public_state(row), self.game.rules, self.game.players)

    def picture(self, row: Array) -> Array:
        from hm_envs.games.bridge.picture import draw

        return draw(self.game.public_state(row), self.game.rules, self.game.players)

    def explain_rules(self) -> str:
        return text.explain_rules(self.game.rules, self.game.players)

    def refusal(self, row: Array, action: int) -> Refusal:
        move, limits = self._moves[action], self._limits[row[k.COMING]]
        subject = f"that {move.name.split()[0].title()}"
        if not moves.within_limits(move, limits):
            size = f"{move.size} {move.limit}" if move.limit in MATERIALS else move.size
            return Refusal("day's limit", f"{subject} is of {size} and today's limit is {getattr(limits, move.limit)}")
        need, have = self._needs[action], k.margins(self.game.packed_rules, row)
        short = list(map(operator.gt, need, have)).index(True)
        rule, message = _SHORTAGES[short]
        return Refusal(rule, f"{subject} {message.format(need=need[short], have=have[short])}")

    def facts(self, row: Array) -> dict[str, Any]:
        rules: BridgeRules = self.game.rules
        turns = np.tile(row, (rules.actions_per_day, 1))
        turns[:, OUTCOME], turns[:, PHASE] = PLAYING, range(rules.actions_per_day)
        return {
            "counters": self.game.status(turns)[SEAT].tolist(),  # the owner of each of today's, in the order of play
            "counters_spent": max(0, int(row[PHASE])),
            "due": list(rules.due),
            "limits": {window: limits._asdict() for window, limits in zip(WINDOWS, self._limits, strict=True)},
            "span_costs": {method: dict(zip(MATERIALS, rules.span_cost(method), strict=True)) for method in MATERIALS},
        }

    def effect(self, row: Array, action: int) -> str:
        move, after = self._moves[action], self._row_after(row, action).tolist()
        match move.name.split()[0]:
            case "collect":
                said = f"depot then holds {after[k.DEPOT_STONE]} stone and {after[k.DEPOT_TIMBER]} timber"
            case "deliver":
                said = f"front then holds {after[k.FRONT_STONE]} stone and {after[k.FRONT_TIMBER]} timber"
            case "build":
                said = f"costs {_price(move)}, builds span {after[k.BUILT]}"
            case "check":
                said = f"checks up to span {after[k.CHECKED]}"
            case "supply":
                said = f"costs {_price(move)}, convoy to space {after[k.CONVOY]}"
            case _:
                said = "spends a counter"
        return f"{said}, misses today's commitment" if after[OUTCOME] == LOST else said

    def purpose(self, row: Array, action: int) -> str:
        move, rules, window = self._moves[action], self.game.rules, WINDOWS[row[k.COMING]]
        said = []
        if not moves.within_limits(move, rules.limits("none")):
            said.append(f"It uses the {text.window_title(window)} day's higher limit.")
        after = self.after(row, action)
        if after["outcome"] is None:
            need = counting.needs(after, rules)[0]
            said.append(f"Still to do for {need.goal}, at the least: {need.detail}. Actions left for it: {need.left}.")
        return " ".join(said)

    def needs(self, row: Array) -> list[Need]:
        return counting.needs(self.game.public_state(row), self.game.rules)

    def rules_as_played(self) -> tuple[dict[str, Any], str]:
        rules = self.game.rules
        if "commitments" not in self.game.changed_rules or rules.commitments == rules.due:
            return {}, ""
        given, played = (", ".join(map(str, spaces)) for spaces in (rules.commitments, rules.due))
        return {"commitments": list(rules.due)}, (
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
                f"This plan missed a commitment: the convoy was due at space {rules.due[day - 1]} by the end of day "
                f"{day}, and stood at {shown['convoy']}."
            )
        return ""

    def read_draw(self, text: str) -> str:
        """Five windows from their first letters. A repeated or blank window is a slip, unless the rules deal it."""
        words = re.findall(r"[a-z_]+", re.sub(r"open[\s-]*r[a-z]*", "open_road", text.lower()).replace("windows", ""))
        order = tuple(completed(word, "window", WINDOWS) for word in words)
        if sorted(order) != sorted(TEACHING) and order not in self.game.rules.orders:
            raise UnknownMoveError(f"name the {DAYS} windows once each, in day order, such as: {', '.join(TEACHING)}")
        return " ".join(("windows", *order))
