"""What each move of one position is worth, with perfect play after it."""

from typing import NamedTuple

import numpy as np

from hm_envs.engine.state import State
from hm_envs.solver.kernels import EMPTY, WIN
from hm_envs.solver.solved import Solved


class MoveValue(NamedTuple):
    win: float
    spare: float  # the rounds or actions left over at the win, on average; a loss counts as -1
    best: bool


def move_values(solved: Solved, state: State, with_spare: bool = True) -> dict[str, MoveValue]:
    """Each legal move at a decision, in order. `spare` costs a further array from the cache."""
    game, rows = solved.game, state.row[None]
    known = solved.covering(rows)
    # Looking up where each move leads spares reading the graph's edges.
    actions = np.flatnonzero(state.action_mask())
    after = rows.repeat(len(actions), axis=0)
    game.apply(after, actions)
    found = known.graph.find(after)
    wins = np.where(found == EMPTY, 0.0, np.minimum(1.0, known.graph.win[found]))
    finishes = np.where(found == WIN, game.finishes(rows)[0], known.graph.finish[found] if with_spare else np.nan)
    spare = np.where(found == EMPTY, -1.0, game.deadline - finishes)
    best = known.best(rows)[0] >> actions & 1 == 1
    figures = zip(wins.tolist(), spare.tolist(), best.tolist(), strict=True)
    return {game.action_names[action]: MoveValue(*own) for action, own in zip(actions, figures, strict=True)}
