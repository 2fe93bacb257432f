"""What an agent is measured against. These figures don't depend on it, so they are kept in the solver's cache."""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hm_envs.agents.tabular import TabularPolicy
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.play.talk import Advice
from hm_envs.solver import cache

_PART = "yardsticks"
_MOST_KEPT = 200  # more than the full suites need, with and without advice


class Yardsticks(NamedTuple):
    ceilings: Array  # by seat and pieces of advice
    perfect: Array  # by seat, the win probability of `perfect`


def kept(
    game: Game, partners: Sequence[TabularPolicy], seats: list[int], advice: Advice, work_out: Callable[[], Yardsticks]
) -> Yardsticks:
    """Built-in partners are known by their moves, so an edit to one is noticed. A user's partner or game may read
    anything, so its figures are worked out anew.
    """
    if not game.is_ours or not all(partner.parts for partner in partners):
        return work_out()
    deciding = [layer.seat(game) for layer in partners[0].graph.layers]
    case = game.players, deciding, seats, advice, [partner.digest for partner in partners]
    name = hashlib.sha256(repr(case).encode()).hexdigest()[:32]
    known = cache.read(game, _PART) or {}
    if name not in known:
        known[name] = np.column_stack(work_out())
        cache.write(game, {_PART: dict(list(known.items())[-_MOST_KEPT:])})
    return Yardsticks(known[name][:, :-1], known[name][:, -1])
