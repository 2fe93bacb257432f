"""The fewest actions that Bridge to Lanka's commitments still take, as a player would count them."""

import math
from collections.abc import Mapping
from typing import Any

from hm_envs.engine.presenter import Need
from hm_envs.games.bridge.rulebook import MATERIALS, BridgeToLanka, Limits


def needs(table: Mapping[str, Any], book: BridgeToLanka) -> list[Need]:
    """It grants every action the best limit of any day in time, and ignores the room, so real play may take more."""
    found = []
    for day, space in enumerate(book.due, 1):
        if day >= table["day"] and space > table["convoy"]:
            windows = table["windows"][table["day"] - 1 : day]
            best = Limits(*(max(1, *limits) for limits in zip(*map(book.limits.__getitem__, windows), strict=True)))
            spans = max(0, space - len(table["spans"]))
            plans = (_actions(table, book, best, space, (led, spans - led)) for led in range(spans + 1))
            plan = min(plans, key=lambda actions: sum(actions.values()))
            detail = ", ".join(f"{count} {verb}" for verb, count in plan.items() if count)
            left = day * book.rules.actions_per_day - table["actions_taken"]
            found.append(Need(f"space {space} by day {day}", sum(plan.values()), left, "action", detail))
    return found


def _actions(
    table: Mapping[str, Any], book: BridgeToLanka, best: Limits, space: int, spans: tuple[int, int]
) -> dict[str, int]:
    """`spans` says how many of the new ones each material leads."""
    supplies = math.ceil((space - table["convoy"]) / best.supply)
    carried = collects = 0
    for i, material in enumerate(MATERIALS):
        used = sum(count * book.span_costs[method][material] for method, count in zip(MATERIALS, spans, strict=True))
        short = max(0, used + supplies * book.rules.supply_cost * (material == "timber") - table["front"][material])
        carried += short
        collects += math.ceil(max(0, short - table["depot"][material]) / best[i])
    return {
        "Collect": collects,
        "Deliver": math.ceil(carried / best.deliver),
        "Build": sum(spans),
        "Check": math.ceil(max(0, space - table["checked"]) / best.check),
        "Supply": supplies,
    }
