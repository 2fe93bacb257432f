"""A Bridge to Lanka row to and from the position that people see."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hm_envs.games.bridge import kernels as k
from hm_envs.games.bridge.rules import DAYS, MATERIALS, WINDOWS, BridgeRules, read_order
from hm_envs.games.core import LOST, OUTCOME, OUTCOMES, PHASE, PLAYING, TURN, WON, Array
from hm_envs.games.state import counts, one_of, whole

_AREAS = {"reserve": k.RESERVE_STONE, "depot": k.DEPOT_STONE, "front": k.FRONT_STONE}


def public_state(rules: BridgeRules, row: Array, seat: int | None) -> dict[str, Any]:
    field = row.tolist()
    day = field[TURN]
    windows = field[k.SPENT :][:day] + field[k.COMING :][: DAYS - day]
    return {
        "outcome": OUTCOMES[field[OUTCOME]],
        "seat": seat,
        "day": day + 1,
        "actions_taken": day * rules.actions_per_day + max(0, field[PHASE]),
        "windows": None if field[PHASE] == k.UNDEALT else [WINDOWS[window] for window in windows],
        **{area: dict(zip(MATERIALS, field[start : start + 2], strict=True)) for area, start in _AREAS.items()},
        "spans": [MATERIALS[method] for method in field[k.METHODS :][: field[k.BUILT]]],
        "checked": field[k.CHECKED],
        "convoy": field[k.CONVOY],
        "provisions_used": field[k.PROVISIONS],
    }


def row_from(rules: BridgeRules, shown: Mapping[str, Any]) -> Array:
    row = np.zeros(k.ROW, np.int8)
    row[OUTCOME] = one_of(shown["outcome"], "outcome", OUTCOMES)
    row[TURN] = day = whole(shown["day"], "day", DAYS, 1) - 1
    # A finished game stays on the day of its last action.
    earlier, ended = day * rules.actions_per_day, int(row[OUTCOME] != PLAYING)
    latest = earlier + rules.actions_per_day - 1
    row[PHASE] = whole(shown["actions_taken"], "actions_taken on that day", latest + ended, earlier + ended) - earlier
    windows = [WINDOWS.index(window) for window in read_order(shown["windows"])]
    row[k.SPENT : k.SPENT + day] = windows[:day]
    row[k.COMING : k.COMING + DAYS - day] = windows[day:]

    totals = {"stone": rules.stone, "timber": rules.timber}
    areas = [area for area in _AREAS if area != "reserve" or area in shown]  # left out, the reserve is all the rest
    for area in areas:
        row[_AREAS[area] :][:2] = counts(shown, area, totals)
    for area, capacity in (("depot", rules.depot_capacity), ("front", rules.front_capacity)):
        if sum(shown[area].values()) > capacity:
            raise ValueError(f"the {area} holds at most {capacity} materials, not {sum(shown[area].values())}")
    spans = shown["spans"]
    if not isinstance(spans, list) or len(spans) > rules.spans:
        raise ValueError(f"spans should list the methods of at most {rules.spans} built spans")
    row[k.BUILT] = len(spans)
    row[k.METHODS : k.METHODS + len(spans)] = [one_of(method, "a span", MATERIALS) for method in spans]
    row[k.CHECKED] = whole(shown["checked"], "checked", len(spans))
    row[k.CONVOY] = whole(shown["convoy"], "convoy", shown["checked"])
    row[k.PROVISIONS] = whole(shown["provisions_used"], "provisions_used", rules.timber)

    for i, (material, total) in enumerate(totals.items()):
        found = sum(shown[area][material] for area in areas) + sum(rules.span_cost(method)[i] for method in spans)
        found += shown["provisions_used"] if material == "timber" else 0
        if "reserve" not in areas and found <= total:
            row[k.RESERVE_STONE + i] = total - found
        elif found != total:
            raise ValueError(f"it accounts for {found} {material}, and the game has {total}")
    _check_ending(rules, row)
    return row


def _check_ending(rules: BridgeRules, row: Array) -> None:
    day, convoy = int(row[TURN]), int(row[k.CONVOY])
    if (convoy == rules.spans) != (row[OUTCOME] == WON):
        raise ValueError(f"a game is won when the convoy reaches {rules.spans}, and only then")
    if convoy < max(rules.due[:day], default=0):
        raise ValueError(f"with the convoy at {convoy}, the game would have ended before day {day + 1}")
    if row[OUTCOME] == LOST and (row[PHASE] < rules.actions_per_day or convoy >= rules.due[day]):
        raise ValueError("a game is lost only at the end of a day whose commitment was missed")
