"""A position of Bridge to Lanka to and from what people see on the table."""

from collections.abc import Mapping
from typing import Any

from hm_envs._settings import unknown
from hm_envs.engine.core import OUTCOMES
from hm_envs.engine.position import Position
from hm_envs.engine.state import counts, one_of, whole
from hm_envs.games.bridge.rulebook import DAYS, MATERIALS, BridgeToLanka, read_order

_AREAS = ("reserve", "depot", "front")


def shown(book: BridgeToLanka, position: Position) -> dict[str, Any]:
    day = min(position.turn, DAYS - 1)
    dealt = position.turn or position.phase
    return {
        "day": day + 1,
        "actions_taken": day * book.rules.actions_per_day + max(0, position.phase - 1),
        "windows": position.past_windows[:day] + position.windows[: DAYS - day] if dealt else None,
        **{area: dict(getattr(position, area)) for area in _AREAS},
        "spans": position.methods[: position.built],
        "checked": position.checked,
        "convoy": position.convoy,
        "provisions_used": position.provisions_used,
    }


def position_from(book: BridgeToLanka, table: Mapping[str, Any]) -> Position:
    """Left out, the reserve is all the material that is nowhere else."""
    rules, totals = book.rules, {kind: getattr(book.rules, kind) for kind in MATERIALS}
    ended = bool(one_of(table["outcome"], "outcome", OUTCOMES))
    day = whole(table["day"], "day", DAYS, 1) - 1
    # A finished game stays on the day of its last action.
    first = day * rules.actions_per_day + ended
    taken = whole(table["actions_taken"], "actions_taken on that day", first + rules.actions_per_day - 1, first)
    windows = list(read_order(table["windows"]))
    for window in set(windows) - set(book.limits):
        raise ValueError(unknown("window", window, book.limits))
    spans = table["spans"]
    if not isinstance(spans, list) or len(spans) > rules.spans:
        raise ValueError(f"spans should list the methods of at most {rules.spans} built spans")
    checked, convoy = (whole(table[key], key, rules.spans) for key in ("checked", "convoy"))
    if checked > len(spans):
        raise ValueError(f"checked is {checked}, but spans is only {len(spans)}: a span is built before it is checked")
    if convoy > checked:
        raise ValueError(f"convoy is {convoy}, but checked is only {checked}: the convoy enters only checked spans")
    position = Position(
        turn=day,
        phase=taken - day * rules.actions_per_day + 1,
        past_windows=windows[:day] + ["none"] * (DAYS - day),
        windows=windows[day:] + ["none"] * day,
        depot=counts(table, "depot", totals),
        front=counts(table, "front", totals),
        built=len(spans),
        methods=[
            MATERIALS[one_of(method, "a span", MATERIALS)] for method in spans + ["stone"] * (rules.spans - len(spans))
        ],
        checked=checked,
        convoy=convoy,
        provisions_used=whole(table["provisions_used"], "provisions_used", rules.timber),
    )
    rest = {kind: max(0, totals[kind] - _outside_the_reserve(book, position, kind)) for kind in MATERIALS}
    position.reserve = counts(table, "reserve", totals) if "reserve" in table else rest
    return position


def _outside_the_reserve(book: BridgeToLanka, position: Position, material: str) -> int:
    installed = sum(book.span_costs[method][material] for method in position.methods[: position.built])
    used = position.provisions_used if material == "timber" else 0
    return int(position.depot[material] + position.front[material] + installed + used)


def check(book: BridgeToLanka, table: Mapping[str, Any], position: Position) -> None:
    """Raise ValueError if no play could have left the table so."""
    rules, day, convoy = book.rules, position.turn, position.convoy
    for area, capacity in (("depot", rules.depot_capacity), ("front", rules.front_capacity)):
        if (held := sum(table[area].values())) > capacity:
            raise ValueError(f"the {area} holds at most {capacity} materials, not {held}")
    for kind in MATERIALS:
        if (found := position.reserve[kind] + _outside_the_reserve(book, position, kind)) != getattr(rules, kind):
            raise ValueError(f"the pieces add up to {found} {kind}, and the game has {getattr(rules, kind)}")
    if book.won(position) != (table["outcome"] == "won"):
        raise ValueError(f"a game is won when the convoy reaches {rules.spans}, and only then")
    if convoy < max(book.due[:day], default=0):
        raise ValueError(f"with the convoy at {convoy}, the game would have ended before day {day + 1}")
    if table["outcome"] == "lost" and (not book.lost(position) or convoy >= book.due[day]):
        raise ValueError("a game is lost only at the end of a day whose commitment was missed")
