"""Mistakes grouped by kind. No one position explains much of a loss, since the same slip recurs in thousands."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hm_envs.agents.interface import NO_PROPOSAL
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.evaluation.scores import FORFEIT, Mistake, MistakeKind

_EXAMPLES = 5  # kinds of moves that get one, and as many of silences and of objections
_DECISIONS = ("move", "silence", "objection")


class Slips(NamedTuple):
    """Actions that gave value away, side by side."""

    actions: Array
    proposals: Array  # that they answered
    better: Array
    losses: Array


def sort_of(move: str) -> str:
    """Moves that differ in an amount go by their verb: `collect 3 stone` is a `collect`."""
    words = move.split()
    return words[0] if any(word.isdecimal() for word in words) else move


def by_kind(game: Game, slips: Slips, example: Callable[[int], Mistake]) -> tuple[MistakeKind, ...]:
    """The costliest kind first. `example` makes a mistake of the slip at an index."""
    # FORFEIT is last, where NO_MOVE points.
    names, sorts = np.unique([*map(sort_of, game.action_names), FORFEIT], return_inverse=True)
    decisions = np.where(slips.proposals == NO_PROPOSAL, 0, 1 + (slips.actions != slips.proposals))
    shape = len(_DECISIONS), len(names), len(names)
    keys = np.ravel_multi_index((decisions, sorts[slips.actions.clip(-1)], sorts[slips.better]), shape)
    totals = np.bincount(keys, slips.losses)
    found: list[MistakeKind] = []
    for key in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]:
        decision, move, better = map(int, np.unravel_index(key, shape))
        kind, shown = _DECISIONS[decision], None
        if sum(each.kind == kind for each in found) < _EXAMPLES:
            shown = example(int(np.argmax(slips.losses * (keys == key))))
        found.append(MistakeKind(kind, str(names[move]), str(names[better]), float(totals[key]), shown))
    return tuple(found)
