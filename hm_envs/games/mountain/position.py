"""A Healing Mountain row to and from the position that people see."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hm_envs.games.core import LOST, OUTCOME, OUTCOMES, PHASE, PLAYING, TURN, WON, Array
from hm_envs.games.mountain import kernels as k
from hm_envs.games.mountain.rules import CARDS, ROLES, WEATHERS, MountainRules
from hm_envs.games.state import counts, one_of, whole

_PILES = {k.HAND: "hand", k.SUPPLY: "supply", k.FORECAST: "forecast"}


def public_state(rules: MountainRules, packed: Array, row: Array, seat: int | None) -> dict[str, Any]:
    field = row.tolist()

    def pile(start: int, kinds: tuple[str, ...]) -> dict[str, int]:
        return dict(zip(kinds, field[start : start + 3], strict=True))

    def discards(deck: dict[str, int], *piles: int) -> dict[str, int]:
        return {kind: total - sum(field[pile + i] for pile in piles) for i, (kind, total) in enumerate(deck.items())}

    weather = (None, *WEATHERS)[field[k.CHOSEN]]
    weather_discards = discards(rules.weather_deck, k.FORECAST, k.WEATHER_STOCK)
    if weather:
        weather_discards[weather] -= 1
    shown = {
        "outcome": OUTCOMES[field[OUTCOME]],
        "seat": seat,
        "role": None if seat is None else ROLES[field[PHASE]],
        "round": field[TURN] + 1,
        "position": field[k.EDGES_LEFT] if field[k.CARRYING] else rules.distance - field[k.EDGES_LEFT],
        "carrying": bool(field[k.CARRYING]),
        "preparation": field[k.PREPARATION],
        "weather": weather,
        "forecast": pile(k.FORECAST, WEATHERS),
        "hand": pile(k.HAND, CARDS),
        "supply": pile(k.SUPPLY, CARDS),
        "action_discards": discards(rules.action_deck, k.HAND, k.SUPPLY, k.ACTION_STOCK),
        "weather_discards": weather_discards,
    }
    if field[PHASE] > k.STEWARD:
        shown["drawing"] = _PILES[k.drawing_to(packed, row)]
    return shown


def row_from(rules: MountainRules, shown: Mapping[str, Any]) -> Array:
    row = np.zeros(k.ROW, np.int8)
    row[OUTCOME] = one_of(shown["outcome"], "outcome", OUTCOMES)
    row[TURN] = whole(shown["round"], "round", rules.rounds, 1) - 1
    row[k.CARRYING] = carrying = one_of(shown["carrying"], "carrying", (False, True))
    position = whole(shown["position"], "position", rules.distance if carrying else rules.distance - 1)
    row[k.EDGES_LEFT] = position if carrying else rules.distance - position
    row[k.PREPARATION] = whole(shown["preparation"], "preparation", rules.preparation_cap)
    row[k.CHOSEN] = one_of(shown["weather"], "weather", (None, *WEATHERS))
    in_play = (np.arange(1, 4) == row[k.CHOSEN]).astype(int)

    for pile, key in _PILES.items():
        row[pile : pile + 3] = counts(shown, key, rules.weather_deck if pile == k.FORECAST else rules.action_deck)
    for stock, deck, key, face_up in (
        (k.ACTION_STOCK, rules.action_deck, "action_discards", row[k.HAND :][:3] + row[k.SUPPLY :][:3]),
        (k.WEATHER_STOCK, rules.weather_deck, "weather_discards", row[k.FORECAST :][:3] + in_play),
    ):
        row[stock : stock + 3] = left = np.array(list(deck.values())) - face_up - counts(shown, key, deck)
        if left.min() < 0:
            kind = list(deck)[left.argmin()]
            raise ValueError(f"it shows more than the deck's {deck[kind]} {kind} cards")

    row[PHASE] = _phase(shown)
    if row[PHASE] == k.NAVIGATOR:
        row[k.WIND : k.WIND + 3] = in_play
    _check_piles(rules, shown, row)
    _check_ending(rules, row)
    return row


def _phase(shown: Mapping[str, Any]) -> int:
    if shown["outcome"] is not None:
        return k.SCOUT
    if "drawing" not in shown:
        return one_of(shown["role"], "role", ROLES)
    if shown["weather"] is not None:
        return k.REFILL_SUPPLY
    return k.REFILL_FORECAST if any(shown["weather_discards"].values()) else k.SETUP


def _check_piles(rules: MountainRules, shown: Mapping[str, Any], row: Array) -> None:
    """Each pile must hold as many cards as play would have left in it."""
    phase = int(row[PHASE])
    size = {key: sum(shown[key].values()) for key in (*_PILES.values(), "action_discards", "weather_discards")}
    weather_in_play = k.NAVIGATOR <= phase <= k.REFILL_SUPPLY
    if (shown["weather"] is not None) != weather_in_play:
        raise ValueError("weather is set from the Scout's choice until the round closes, and only then")
    closed = int(row[TURN]) + int(phase == k.REFILL_FORECAST or row[OUTCOME] != PLAYING)
    played = closed + int(phase in (k.STEWARD, k.REFILL_SUPPLY))
    if size["action_discards"] > played:
        raise ValueError(f"action_discards holds {size['action_discards']} cards, but at most {played} were played")

    if phase == k.SETUP:
        dealt = size["hand"] + size["supply"] + size["forecast"]
        wanted = {
            "hand": min(dealt, rules.hand_size),
            "supply": min(max(0, dealt - rules.hand_size), rules.supply_size),
            "forecast": min(max(0, dealt - rules.hand_size - rules.supply_size), rules.forecast_size - 1),
        }
    else:
        cards = sum(rules.action_deck.values()) - size["action_discards"]
        hand = min(rules.hand_size - size["action_discards"] * (rules.supply_size == 0), cards + (phase == k.STEWARD))
        owed = int(phase == k.REFILL_FORECAST)
        wanted = {
            "hand": hand - (phase == k.STEWARD and rules.supply_size > 0),
            "supply": min(rules.supply_size - (phase == k.REFILL_SUPPLY), cards - size["hand"]),
            "forecast": min(rules.forecast_size - owed, sum(rules.weather_deck.values()) - closed) - weather_in_play,
        }
    for key, count in {**wanted, "weather_discards": closed}.items():
        if size[key] != count:
            raise ValueError(f"{key} should hold {count} cards at this point, not {size[key]}")
    needed = {k.STEWARD: k.SUPPLY, k.REFILL_SUPPLY: k.ACTION_STOCK, k.REFILL_FORECAST: k.WEATHER_STOCK}.get(phase)
    if needed and not row[needed : needed + 3].any():
        raise ValueError("the pile that the next card should come from is empty")


def _check_ending(rules: MountainRules, row: Array) -> None:
    home = row[k.EDGES_LEFT] == 0
    if row[PHASE] <= k.NAVIGATOR and home != (row[OUTCOME] == WON):
        raise ValueError("a round that ends at Camp with the mountain is won, and no other is")
    if row[OUTCOME] == LOST and row[TURN] + 1 < rules.rounds:
        raise ValueError(f"a game is lost only at the end of round {rules.rounds}")
