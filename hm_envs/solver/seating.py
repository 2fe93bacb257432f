"""The values of seats beside known partners, for many seats, partners and amounts of advice in one pass."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.solver.graph import Layer
from hm_envs.solver.passes import Layered, backward
from hm_envs.solver.plays import Best, BestAdvice, Play, Weights

Partner = Callable[[Layer], Array]  # gives the probability of each of a block's edges
Own = Callable[[Layer, Array], Play]  # gives the play of a block in some columns


def _best(_: Layer, columns: Array) -> Play:
    return Best(columns)


class Seating(NamedTuple):
    """One seat and its partners. Unless `own` says otherwise, the seat plays the best response."""

    seat: int
    partners: Sequence[Partner]  # clockwise from the seat, and repeated if they are too few
    advice: int = 0  # the pieces that it has, and spends as well as can be
    own: Own = _best


def seated_values(
    game: Game, graph: Layered, seatings: Sequence[Seating], heed: float = 0, *, threaded: bool = True
) -> list[Array]:
    """For each seating, the win probability by advice left and position. A partner is asked once for all of them."""
    ends = np.cumsum([seating.advice + 1 for seating in seatings])
    # For each seat that may be deciding, the columns by who decides there.
    owns: list[dict[Own, list[int]]] = [defaultdict(list) for _ in range(game.players)]
    silent: list[dict[Partner, list[int]]] = [defaultdict(list) for _ in range(game.players)]
    advised: list[dict[Partner, list[int]]] = [defaultdict(list) for _ in range(game.players)]
    for (seat, partners, advice, own), end in zip(seatings, ends.tolist(), strict=True):
        first = end - advice - 1
        owns[seat][own] += range(first, end)
        for away in range(1, game.players):
            deciding, partner = (seat + away) % game.players, partners[(away - 1) % len(partners)]
            silent[deciding][partner].append(first)
            advised[deciding][partner] += range(first + 1, end)

    def plays(block: Layer, _: Array) -> Iterator[Play]:
        deciding = block.seat(game)
        for own, columns in owns[deciding].items():
            yield own(block, np.array(columns))
        for partner, columns in silent[deciding].items():
            yield Weights(np.array(columns), weights := partner(block))
            if columns := advised[deciding][partner]:
                yield BestAdvice(np.array(columns), weights, float(heed))

    return np.split(backward(graph, ends[-1], plays, threaded=threaded), ends[:-1])
