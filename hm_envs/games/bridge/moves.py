"""What each action of Bridge to Lanka does, packed into the tables that the kernels read."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from hm_envs.games.bridge import kernels as k
from hm_envs.games.bridge.rules import MATERIALS, WINDOWS, BridgeRules, Limits
from hm_envs.games.core import Array


class BridgeMove(NamedTuple):
    name: str
    effect: dict[int, int]  # the change to each field of the row
    limit: str = ""  # the entry of `Limits` that bounds its size
    size: int = 0


def moves(rules: BridgeRules) -> list[BridgeMove]:
    """The 37 published actions, then the larger ones that these rules allow."""
    published = _moves(rules, _largest(BridgeRules()))
    names = {move.name for move in published}
    return published + [move for move in _moves(rules, _largest(rules)) if move.name not in names]


def _largest(rules: BridgeRules) -> Limits:
    return Limits(*map(max, *(rules.limits(window) for window in WINDOWS)))


def _moves(rules: BridgeRules, most: Limits) -> list[BridgeMove]:
    found = []
    for i, material in enumerate(MATERIALS):
        for n in range(1, most[i] + 1):
            found.append(
                BridgeMove(f"collect {n} {material}", {k.RESERVE_STONE + i: -n, k.DEPOT_STONE + i: n}, material, n)
            )
    for load in range(1, most.deliver + 1):
        for timber in range(load + 1):
            stone = load - timber
            effect = {k.DEPOT_STONE: -stone, k.DEPOT_TIMBER: -timber, k.FRONT_STONE: stone, k.FRONT_TIMBER: timber}
            found.append(BridgeMove(f"deliver {stone} stone {timber} timber", effect, "deliver", load))
    for method in MATERIALS:
        stone, timber = rules.span_cost(method)
        found.append(BridgeMove(f"build {method}", {k.FRONT_STONE: -stone, k.FRONT_TIMBER: -timber, k.BUILT: 1}))
    found += [BridgeMove(f"check {n}", {k.CHECKED: n}, "check", n) for n in range(1, most.check + 1)]
    for n in range(1, most.supply + 1):
        effect = {k.CONVOY: n, k.FRONT_TIMBER: -rules.supply_cost, k.PROVISIONS: rules.supply_cost}
        found.append(BridgeMove(f"supply {n}", effect, "supply", n))
    return [*found, BridgeMove("pass", {})]


def within_limits(move: BridgeMove, limits: Limits) -> bool:
    return not move.limit or move.size <= getattr(limits, move.limit)


def needs(packed: Array, move: BridgeMove) -> Array:
    """How much of each of the kernels' margins the move uses up."""
    before, after = np.zeros((2, k.ROW), np.int8)
    after[list(move.effect)] = list(move.effect.values())
    used: Array = np.subtract(k.margins(packed, before), k.margins(packed, after))
    return used


def pack(rules: BridgeRules, players: int, actions: list[BridgeMove]) -> Array:
    listed = Counter(rules.orders)
    orders = [*listed, *(listed - Counter(set(listed))).elements()]  # each distinct order, then the repeats
    packed = np.zeros(k.ORDERS + k.DAYS * len(orders), np.int64)
    numbers = (players, rules.spans, rules.actions_per_day, rules.depot_capacity, rules.front_capacity, len(orders))
    packed[: k.START] = numbers
    depot = (rules.depot_stone, rules.depot_timber)
    packed[k.START : k.START + 4] = (rules.stone - depot[0], rules.timber - depot[1], *depot)
    packed[k.DUE : k.ALLOWED] = rules.due
    packed[k.ORDERS :] = [WINDOWS.index(window) for order in orders for window in order]

    limits = [rules.limits(window) for window in WINDOWS]
    for action, move in enumerate(actions):
        packed[k.ALLOWED : k.WITHIN] |= np.array([within_limits(move, day) for day in limits], np.int64) << action
        enough = np.arange(k.STRIDE) >= needs(packed, move)[:, None]
        packed[k.WITHIN : k.SPENDS] |= enough.ravel().astype(np.int64) << action
        packed[k.SPENDS + action] = move.effect.get(k.PROVISIONS, 0)
        for field in range(k.WORKSITE):
            packed[k.EFFECT + action * k.WORKSITE + field] = move.effect.get(k.RESERVE_STONE + field, 0)
    return packed
