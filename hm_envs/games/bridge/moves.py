"""What each action of Bridge to Lanka does, packed into the tables that the kernels read."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hm_envs.games.bridge import kernels as k
from hm_envs.games.bridge.rules import MATERIALS, WINDOWS, BridgeRules, Limits
from hm_envs.games.core import Array, bits_of


class BridgeMove(NamedTuple):
    name: str
    effect: dict[int, int]  # the change to each field of the row
    limit: str = ""  # the entry of `Limits` that bounds its size
    size: int = 0


def moves(rules: BridgeRules) -> tuple[BridgeMove, ...]:
    """The 37 published actions, then the larger ones that these rules allow."""
    return _offered(_under_any_order(rules))


def _under_any_order(rules: BridgeRules) -> BridgeRules:
    """A table builds a game for each deal, and they all have the same actions."""
    return rules.model_copy(update={"windows": "teaching"})


@lru_cache(maxsize=64)
def _offered(rules: BridgeRules) -> tuple[BridgeMove, ...]:
    published = _moves(rules, _largest(BridgeRules()))
    names = {move.name for move in published}
    return (*published, *(move for move in _moves(rules, _largest(rules)) if move.name not in names))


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


def _needs(move: BridgeMove) -> list[int]:
    """How much of each of the kernels' margins the move uses up. Capacities cancel out."""
    packed, (before, after) = np.zeros(k.START, np.int64), np.zeros((2, k.ROW), np.int8)
    after[list(move.effect)] = list(move.effect.values())
    return [int(one - other) for one, other in zip(k.margins(packed, before), k.margins(packed, after), strict=True)]


def needs(rules: BridgeRules) -> list[list[int]]:
    """By action and margin."""
    return _all_needs(_under_any_order(rules))


@lru_cache(maxsize=64)
def _all_needs(rules: BridgeRules) -> list[list[int]]:
    return [_needs(move) for move in _offered(rules)]


def pack(rules: BridgeRules, players: int, actions: Sequence[BridgeMove]) -> Array:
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
    packed[k.ALLOWED : k.WITHIN] = bits_of(np.array([[within_limits(move, day) for move in actions] for day in limits]))
    packed[k.WITHIN : k.SPENDS] = bits_of(np.arange(k.STRIDE)[:, None] >= np.array(needs(rules)).T[:, None]).ravel()
    for action, move in enumerate(actions):
        effects = k.EFFECT + action * k.WORKSITE - k.RESERVE_STONE
        for field, change in move.effect.items():
            packed[k.SPENDS + action if field == k.PROVISIONS else effects + field] = change
    return packed
