"""Search where nothing is left to chance: a beam of the distinct positions that have got furthest."""

from typing import NamedTuple

import numpy as np

from hm_envs.agents.search.pilot import Pilot
from hm_envs.agents.search.positions import (
    FIGURES,
    FINISH,
    PROGRESS_MADE,
    WIN,
    children_of,
    moves_of,
    ranks_of,
)
from hm_envs.engine.core import NOBODY, PLAYING, PROGRESS, RESULT, SEAT, TURN, WON, Array, kernel
from hm_envs.engine.game import Game

_PROGRESS, _AGREED = 1, 2  # a position's promise: for each step of progress, and each move that the guide agreed with


class Lines(NamedTuple):
    """The best ending that each search came to."""

    figures: Array
    first_moves: Array  # that lead to it, as bits
    met_chance: Array  # so the rest means nothing


@kernel
def _inherit(parents: Array, steps: Array, numbers: Array, liked: Array, before: Array, after: Array) -> None:
    """Pass on the first moves that lead to a position, and the most moves on the way that the guide agreed with."""
    for edge in range(len(parents)):
        parent, child = parents[edge], numbers[edge]
        after[child, 0] |= before[parent, 0] or 1 << steps[edge]
        after[child, 1] = max(after[child, 1], before[parent, 1] + (liked[parent] >> steps[edge] & 1))


@kernel
def _note_endings(ended: Array, owners: Array, worths: Array, first_moves: Array, best: Array, picks: Array) -> None:
    for k in range(len(ended)):
        owner = owners[ended[k]]
        if worths[k] > best[owner]:
            best[owner], picks[owner] = worths[k], 0
        if worths[k] == best[owner]:
            picks[owner] |= first_moves[ended[k]]


def follow(game: Game, pilot: Pilot, starts: Array, allowed: Array, work: int | Array) -> Lines:
    """Search from each row, whose first move is one of `allowed`, until the earliest win or the end of the game."""
    count = len(starts)
    widths = np.maximum(1, work / (pilot.branching * pilot.moves_left[starts[:, TURN]])).astype(int)
    rows, owners, legal, trails = starts, np.arange(count), allowed, np.zeros((count, 2), np.int64)
    # The worth of a loss is its progress. A win is worth more than any, and more the earlier it comes.
    best, picks, met_chance = np.full(count, -1), np.zeros(count, np.int64), np.zeros(count, bool)
    latest_win = game.full_progress + 1 + game.deadline
    while len(rows):
        children = children_of(game, rows, owners, *moves_of(legal))
        liked = pilot.guide.picks(game, rows, legal)
        before, trails = trails, np.zeros((len(children.rows), 2), np.int64)
        _inherit(children.parents, children.steps, children.numbers, liked, before, trails)
        statuses = game.status(children.rows)
        playing, progress = statuses[RESULT] == PLAYING, statuses[PROGRESS].astype(np.int64)
        if len(ended := np.flatnonzero(~playing)):
            parents = np.empty(len(playing), np.int64)
            parents[children.numbers] = children.parents
            finishes = game.finishes(rows[parents[ended]])
            worths = np.where(statuses[RESULT, ended] == WON, latest_win - finishes, progress[ended])
            _note_endings(ended, children.owners, worths, trails[:, 0], best, picks)
        met_chance[children.owners[playing & (statuses[SEAT] == NOBODY)]] = True
        going_on = np.flatnonzero(playing & ((best <= game.full_progress) & ~met_chance).take(children.owners))
        promise = _PROGRESS * progress + _AGREED * trails[:, 1]
        kept = going_on[
            _most_promising(children.owners[going_on], promise[going_on], children.hashes[going_on], widths)
        ]
        rows, owners, trails = children.rows.take(kept, axis=0), children.owners.take(kept), trails.take(kept, axis=0)
        legal = game.legal(rows)

    won, figures = best > game.full_progress, np.zeros((count, FIGURES))
    figures[:, WIN], figures[:, FINISH] = won, won * (latest_win - best)
    figures[:, PROGRESS_MADE] = np.minimum(1, best / game.full_progress)
    return Lines(figures, picks, met_chance)


def _most_promising(owners: Array, promise: Array, hashes: Array, widths: Array) -> Array:
    """The places of each search's best. Hashes break ties, so that the next move's search keeps much the same ones."""
    # One sort of whole numbers is several times as fast as `lexsort`. From the top: 14, 16, 8 and 25 bits.
    luck = (hashes & np.uint64(255)).astype(np.int64)
    keys = owners << 49 | (0xFFFF - promise.clip(0, 0xFFFF)) << 33 | luck << 25 | np.arange(len(owners))
    keys.sort()
    return keys[ranks_of(owners) < widths.take(owners)] & ((1 << 25) - 1)  # type: ignore[no-any-return]
