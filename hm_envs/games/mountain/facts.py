"""What people at a table are told about Healing Mountain. Every number comes from playing the kernels."""

from typing import Any

import numpy as np

from hm_envs.games.core import OUTCOME, PHASE, PLAYING, SEAT, Array
from hm_envs.games.game import Game
from hm_envs.games.mountain import kernels as k
from hm_envs.games.mountain.rules import CARDS, ROLES, WEATHERS, MountainRules

EPILOGUE = (
    "However the table's plan went, the story ends the same way: the mountain's herbs heal Rama, Lakshmana and the "
    "army, and Hanuman carries the mountain back to its place in the Himalayas."
)

RULE_HELP = {
    "rounds": "Rounds to get there and back",
    "distance": "Edges from Camp to the Mountain",
    "preparation": "Preparation at the start",
    "preparation_cap": "Most preparation that can be held",
    **{f"{kind}_cards": f"{kind.title()} cards in the action deck" for kind in CARDS},
    **{f"{kind}_cards": f"{kind.title()} cards in the weather deck" for kind in WEATHERS},
    "hand_size": "Cards in the shared hand",
    "supply_size": "Face-up cards in the supply",
    "forecast_size": "Face-up cards in the forecast",
    "outward_cost": "Cost of an edge on the way out",
    "return_cost": "Cost of an edge on the way home",
    "dash_cost": "Extra cost of a Dash",
    "rest_gain": "Preparation gained by a Rest",
    "pause_gain": "Preparation gained by a Pause",
    "gust_cost": "What Gust adds to the first edge",
    "tailwind_saving": "What Tailwind takes off the first edge",
}


def facts(game: Game, row: Array) -> dict[str, Any]:
    field = row.tolist()
    steps = np.tile(row, (len(ROLES), 1))
    steps[:, OUTCOME], steps[:, PHASE] = PLAYING, range(len(ROLES))
    far = row.copy()
    far[k.EDGES_LEFT] = np.iinfo(far.dtype).max
    return {
        "roles": dict(zip(ROLES, game.status(steps)[SEAT].tolist(), strict=True)),
        "action_stock": sum(field[k.ACTION_STOCK :][:3]),
        "weather_stock": sum(field[k.WEATHER_STOCK :][:3]),
        "reach": {CARDS[card]: int(k.edges(far, card)) for card in (k.STRIDE, k.DASH)},  # with room ahead
        "costs": {weather: _costs(game, row, wind) for wind, weather in enumerate(WEATHERS)},
    }


def _costs(game: Game, row: Array, wind: int) -> dict[str, int]:
    """What each move from here costs in this weather."""
    windy = row.copy()
    windy[k.WIND : k.WIND + 3] = np.arange(3) == wind
    return {CARDS[card]: int(k.cost(game.packed_rules, windy, card)) for card in (k.STRIDE, k.DASH)}


def effect(game: Game, row: Array, action: int) -> str:
    if action < k.PLAY:
        return "Stride costs {stride}, Dash {dash}".format(**_costs(game, row, action))
    rows = row[None].copy()
    game.apply(rows, np.array([action]))
    after = game.public_state(rows[0])
    if action >= k.TAKE:
        card = CARDS[action - k.TAKE]
        return f"hand then holds {after['hand'][card]} {card.title()}"
    change = after["preparation"] - int(row[k.PREPARATION])
    if action in (k.PLAY + k.REST, k.PAUSE):
        return f"gains {change or 'nothing'}, leaving {after['preparation']} preparation"
    place = {0: "Camp", game.rules.distance: "the Mountain"}.get(after["position"], f"space {after['position']}")
    return f"costs {-change or 'nothing'}, to {place}"


def ending(table: dict[str, Any], rules: MountainRules) -> str:
    if table["outcome"] == "won":
        return f"The mountain reached Camp in round {table['round']}, with {table['preparation']} preparation to spare."
    if table["outcome"] == "lost":
        left = table["position"] if table["carrying"] else 2 * rules.distance - table["position"]
        return f"This plan ran out of rounds with {left} {'edge' if left == 1 else 'edges'} still to travel."
    return ""
