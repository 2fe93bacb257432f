"""The solver's passes over explored positions, a block at a time.

A position is a head, which is its key without the forecast, and a forecast. A layer has a cell for each of its heads
with each of its forecasts. Edges are kept for heads alone, which for Bridge makes them about fifteen times fewer.
"""

from typing import NamedTuple

import numpy as np

from hm_envs.engine.core import Array, inner, kernel
from hm_envs.solver.kernels import TIE

UNREACHED, HOPELESS, HOPEFUL = 0, 1, 2  # the state of a cell
_TINY = 5e-324  # the least chance still beats none
_EARLY = 1e-4  # between lines that end equally far, this prefers the one that gets there first


class Forecasts(NamedTuple):
    """Those of one layer. A game without a forecast has a single blank one."""

    keys: Array
    todays: Array  # each one's column in a block's `legal`
    next: Array  # and its place in the next layer


class Block(NamedTuple):
    """Some heads of one layer. Their cells, and their edges, lie head after head."""

    first: int  # the number of its first cell
    heads: Array
    forecasts: Forecasts
    progress: Array
    legal: Array  # by head and today's forecast; every bit at chance
    sizes: Array  # each head's count of edges
    moves: Array
    children: Array  # keys at first, and each head's first cell once its layer has come up
    chances: Array  # each edge's probability; empty at decisions

    @property
    def cells(self) -> slice:
        return slice(self.first, self.first + len(self.heads) * len(self.forecasts.keys))


class Part(NamedTuple):
    """A block's share of the graph's arrays."""

    keys: Array
    win: Array
    finish: Array
    best: Array
    choices: Array
    sizes: Array
    children: Array
    actions: Array
    chances: Array


@inner
def has(bits: int, move: int) -> int:
    """A draw may have more outcomes than a set has bits."""
    return bits >> (move & 63) & 1


@kernel
def mark_reached(block: Block, states: Array) -> None:
    """Mark the children of its reached cells. They count as hopeless until `mark_hopeful` finds otherwise."""
    start, cell, forecasts = 0, block.first, block.forecasts
    for i in range(len(block.heads)):
        moves, children = block.moves[start : start + block.sizes[i]], block.children[start : start + block.sizes[i]]
        for f in range(len(forecasts.keys)):
            if states[cell + f]:
                legal, step = block.legal[i, forecasts.todays[f]], forecasts.next[f]
                for e in range(len(moves)):
                    if has(legal, moves[e]):
                        states[children[e] + step] = HOPELESS
        start, cell = start + len(moves), cell + len(forecasts.keys)


@kernel
def mark_hopeful(block: Block, states: Array) -> tuple[int, int, int]:
    """Returns how many of its cells are hopeful, how many edges keep them so, and how many cells are hopeless."""
    start, cell, forecasts = 0, block.first, block.forecasts
    hopeful = edges = reached = 0
    for i in range(len(block.heads)):
        moves, children = block.moves[start : start + block.sizes[i]], block.children[start : start + block.sizes[i]]
        for f in range(len(forecasts.keys)):
            if states[cell + f]:
                legal, step, kept = block.legal[i, forecasts.todays[f]], forecasts.next[f], 0
                for e in range(len(moves)):
                    kept += has(legal, moves[e]) & (states[children[e] + step] == HOPEFUL)
                states[cell + f] = HOPEFUL if kept else HOPELESS
                hopeful, edges, reached = hopeful + (kept > 0), edges + kept, reached + 1
        start, cell = start + len(moves), cell + len(forecasts.keys)
    return hopeful, edges, reached - hopeful


@kernel
def play_hopeless(block: Block, states: Array, furthest: Array, keys: Array, best: Array) -> None:
    """With no win left, perfect play goes for the furthest progress. `keys` and `best` are filled for decisions."""
    start, cell, forecasts, done = 0, block.first, block.forecasts, 0
    for i in range(len(block.heads)):
        moves, children = block.moves[start : start + block.sizes[i]], block.children[start : start + block.sizes[i]]
        for f in range(len(forecasts.keys)):
            if states[cell + f] != HOPELESS:
                continue
            legal, step, far, bits = block.legal[i, forecasts.todays[f]], forecasts.next[f], 0.0, 0
            if len(block.chances):
                for e in range(len(moves)):
                    far += block.chances[start + e] * furthest[children[e] + step]
                furthest[cell + f] = far
                continue
            for e in range(len(moves)):
                far = max(far, furthest[children[e] + step] * has(legal, moves[e]))
            for e in range(len(moves)):
                bits |= np.int64(furthest[children[e] + step] >= far - TIE) << moves[e]
            furthest[cell + f] = _EARLY * block.progress[i] + far
            keys[done], best[done] = block.heads[i] + forecasts.keys[f], bits & legal
            done += 1
        start, cell = start + len(moves), cell + len(forecasts.keys)


@kernel
def keep_hopeful(block: Block, states: Array, numbers: Array, first: int, part: Part) -> None:
    """Number its hopeful cells from `first` on, and list their edges to others."""
    start, cell, forecasts, done, edge = 0, block.first, block.forecasts, 0, 0
    for i in range(len(block.heads)):
        moves, children = block.moves[start : start + block.sizes[i]], block.children[start : start + block.sizes[i]]
        for f in range(len(forecasts.keys)):
            if states[cell + f] != HOPEFUL:
                continue
            legal, step, choices, before = block.legal[i, forecasts.todays[f]], forecasts.next[f], 0, edge
            for e in range(len(moves)):
                choices += has(legal, moves[e])
                if has(legal, moves[e]) & (states[children[e] + step] == HOPEFUL):
                    part.children[edge], part.actions[edge] = numbers[children[e] + step], moves[e]
                    if len(block.chances):
                        part.chances[edge] = block.chances[start + e]
                    edge += 1
            numbers[cell + f], part.keys[done] = first + done, block.heads[i] + forecasts.keys[f]
            part.choices[done], part.sizes[done] = choices, edge - before
            done += 1
        start, cell = start + len(moves), cell + len(forecasts.keys)


@kernel
def play_hopeful(part: Part, win: Array, finish: Array, too_late: float) -> None:
    """Perfect play takes the likeliest win, and then the earliest finish."""
    start = 0
    for i in range(len(part.keys)):
        children = part.children[start : start + part.sizes[i]]
        wins, finishes, best = 0.0, too_late, 0
        if len(part.chances):
            for e in range(len(children)):
                wins += part.chances[start + e] * win[children[e]]
                finishes += part.chances[start + e] * (finish[children[e]] - too_late)
        else:
            for child in children:
                wins = max(wins, win[child])
            enough = max(wins - TIE, _TINY)
            for child in children:
                finishes = min(finishes, finish[child] if win[child] >= enough else np.inf)
            for e in range(len(children)):
                good = (win[children[e]] >= enough) & (finish[children[e]] <= finishes + TIE)
                best |= np.int64(good) << part.actions[start + e]
        part.win[i], part.finish[i], part.best[i] = wins, finishes, best
        start += len(children)
