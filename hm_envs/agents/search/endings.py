"""Exact values, for an ending that has become small enough to play out in every way.

The solver does the same for a whole game. It can't serve here, since it numbers positions in 63 bits, and since it
can't give up on one ending among many.
"""

from typing import NamedTuple

import numpy as np

from hm_envs.agents.search.pilot import Pilot
from hm_envs.agents.search.positions import (
    FIGURES,
    FINISH,
    PROGRESS_MADE,
    WIN,
    children_of,
    draws_of,
    moves_of,
)
from hm_envs.engine.core import NOBODY, PLAYING, PROGRESS, RESULT, SEAT, TURN, WON, Array, inner, kernel
from hm_envs.engine.game import Game

_DRAWS_A_STEP = 16  # looking up so many draws' chances is as much work as one step


class _Layer(NamedTuple):
    """The edges from the positions that lie equally many steps ahead."""

    size: int  # of those positions
    parents: Array
    steps: Array
    children: Array
    chances: Array  # 0 for a move
    finishes: Array  # by parent, of a game that its next step wins
    statuses: Array  # by child


@inner
def _worth(win: float, finish: float, progress: float, deadline: int) -> float:
    """As perfect play has it: the likeliest win, then the earliest, and then the furthest progress."""
    return win - 1e-5 * finish / deadline + 1e-8 * progress


@kernel
def _back_up(layer: _Layer, after: Array, deadline: int, full_progress: int, by_edge: Array, before: Array) -> None:
    best = 0.0
    for edge in range(len(layer.parents)):
        parent, child, chance = layer.parents[edge], layer.children[edge], layer.chances[edge]
        win, finish, progress = after[child, WIN], after[child, FINISH], after[child, PROGRESS_MADE]
        if layer.statuses[RESULT, child] == WON:
            win, finish, progress = 1.0, float(layer.finishes[parent]), 1.0
        elif layer.statuses[RESULT, child] != PLAYING:
            progress = layer.statuses[PROGRESS, child] / full_progress
        by_edge[edge, WIN], by_edge[edge, FINISH], by_edge[edge, PROGRESS_MADE] = win, finish, progress
        by_edge[edge, FIGURES] = worth = _worth(win, finish, progress, deadline)
        if chance:
            for figure in range(FIGURES):
                before[parent, figure] += chance * by_edge[edge, figure]
        elif edge == 0 or layer.parents[edge - 1] != parent or worth > best:
            best = worth
            for figure in range(FIGURES):
                before[parent, figure] = by_edge[edge, figure]


def _edges(game: Game, rows: Array, deciding: Array, drawing: Array) -> tuple[Array, Array, Array]:
    """Their parents in order, their steps, and their chances."""
    parents, steps = moves_of(game.legal(rows) * deciding)
    if not len(dealers := np.flatnonzero(drawing)):
        return parents, steps, np.zeros(len(parents))
    among, draws, chances = draws_of(game, rows[dealers])
    edges = np.r_[parents, dealers[among]], np.r_[steps, draws], np.r_[np.zeros(len(parents)), chances]
    order = edges[0].argsort(kind="stable")
    return edges[0][order], edges[1][order], edges[2][order]


def solve_endings(game: Game, pilot: Pilot, starts: Array, work: int) -> tuple[Array, Array]:
    """Which rows were solved within that many steps each, and for each action its figures and then its worth."""
    count, layers = len(starts), list[_Layer]()
    rows, owners, statuses = starts, np.arange(count), game.status(starts)
    spent, small = np.zeros(count), np.ones(count, bool)
    while (playing := (statuses[RESULT] == PLAYING) & small[owners]).any():
        drawing = playing & (statuses[SEAT] == NOBODY)
        spent += np.bincount(owners[drawing], minlength=count) * len(game.chance_names) / _DRAWS_A_STEP
        drawing, deciding = drawing & (spent <= work)[owners], playing & ~drawing
        parents, steps, chances = _edges(game, rows, deciding, drawing)
        # Layers seldom shrink, so an ending is given up as soon as layers like this one would cost too much.
        later_moves = np.append(pilot.moves_left[1:], 0)[rows[parents, TURN]]
        spent += np.bincount(owners[parents], minlength=count)
        small &= spent + np.bincount(owners[parents], later_moves, count) <= work
        kept = small[owners[parents]]
        children = children_of(game, rows, owners, parents[kept], steps[kept])
        statuses, edges = game.status(children.rows), (children.parents, children.steps, children.numbers)
        layers.append(_Layer(len(rows), *edges, chances[kept], game.finishes(rows), statuses))
        rows, owners = children.rows, children.owners

    found = np.zeros((count, len(game.action_names), FIGURES + 1))
    if small.any():
        after = np.zeros((len(rows), FIGURES))
        for layer in reversed(layers):
            by_edge, before = np.empty((len(layer.parents), FIGURES + 1)), np.zeros((layer.size, FIGURES))
            _back_up(layer, after, game.deadline, game.full_progress, by_edge, before)
            after = before
        found[layers[0].parents, layers[0].steps] = by_edge
    return small, found
