"""The ways in which a block of positions can be played, in some of the columns of a pass.

Each play has a step `back`, which works out the block's values from its children's. One that doesn't depend on those
values also has a step `forward`, which hands on how often the positions are reached. Where a seat has advice, its
columns are in order of the pieces left, so spending a piece leads to the column before.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from hm_envs.engine.core import Array, count_bits, inner, kernel
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.region import Region

EVERY_MOVE = -1


@register_jitable  # type: ignore[untyped-decorator]
def heeded(heed: float, advised: Any, proposed: Any) -> Any:
    """What comes of advice, for values and probabilities alike: the advised move if heeded, or else the proposal."""
    return heed * advised + (1 - heed) * proposed


class Weights(NamedTuple):
    """Moves or draws with known probabilities."""

    columns: Array
    weights: Array  # by edge, or by column and edge

    def back(self, block: Layer, values: Array, found: Array) -> None:
        _mean_back(block.ends, block.children, self.columns, np.atleast_2d(self.weights), values, found)

    def forward(self, block: Layer, here: Array, reach: Array) -> None:
        _flow(block.ends, block.children, self.columns, np.atleast_2d(self.weights), here, reach)


class Picks(NamedTuple):
    """An even draw from some of the moves. It spares writing down a weight for every edge."""

    columns: Array
    picks: Array  # by position, as bits

    def back(self, block: Layer, values: Array, found: Array) -> None:
        _picks_back(block.ends, block.children, block.hopeful, self.columns, self.picks, values, found)

    def forward(self, block: Layer, here: Array, reach: Array) -> None:
        _picks_flow(block.ends, block.children, block.hopeful, self.columns, self.picks, here, reach)


class Talk(NamedTuple):
    """A partner's turn, while another seat answers its proposals in a known way."""

    columns: Array
    silent: Array  # by column and edge: the probability that the move is played with no advice spent
    advised: Array  # and with a piece spent
    spoken: Array  # by column and position: the probability of advice, whatever move follows

    @classmethod
    def of(cls, columns: Array, heed: float, proposals: Array, silent: Array, advice: Array, spoken: Array) -> "Talk":
        """`silent` is the part of `proposals` that gets no advice, and `advice` is how often each move is advised."""
        advised = heeded(heed, advice, proposals - silent)
        return cls(columns, *np.atleast_2d(silent, advised, spoken))

    def back(self, block: Layer, values: Array, found: Array) -> None:
        Weights(self.columns - 1, self.advised).back(block, values, found[1:])
        spent = found[self.columns]
        Weights(self.columns, self.silent).back(block, values, found)
        found[self.columns] += spent

    def forward(self, block: Layer, here: Array, reach: Array) -> None:
        Weights(self.columns, self.silent).forward(block, here, reach)
        Weights(self.columns - 1, self.advised).forward(block, here[1:], reach)


class Best(NamedTuple):
    """The move of most value."""

    columns: Array
    allowed: int = EVERY_MOVE  # as bits

    def back(self, block: Layer, values: Array, found: Array) -> None:
        _best_back(block.ends, block.children, block.actions, self.columns, self.allowed, values, found)


class BestAdvice(NamedTuple):
    """A partner's turn, while another seat advises the best move whenever that gains more than the piece is worth."""

    columns: Array
    proposals: Array  # by edge, or by column and edge
    heed: float

    def back(self, block: Layer, values: Array, found: Array) -> None:
        _advice_back(block.ends, block.children, self.columns, np.atleast_2d(self.proposals), self.heed, values, found)


KnownPlay = Weights | Picks | Talk
Play = KnownPlay | Best | BestAdvice


def mixture(graph: Graph | Region, block: Layer, slips: float, parts: Sequence[tuple[float, Array]] = ()) -> Array:
    """By edge, the weights of a player who slips into any legal move, or else draws from one of the parts' picks."""
    weights = np.empty(len(block.children))
    _fill_slips(block.ends, graph.choices[block.span], float(slips), weights)
    for share, picks in parts:
        _add_picks(block.ends, block.hopeful, picks, share, weights)
    return weights


def slipping(graph: Graph, block: Layer, columns: Array, slips: float) -> KnownPlay:
    """Perfect play, with this share of the moves drawn evenly from the legal ones instead."""
    best = graph.best[block.span]
    if not slips:
        return Picks(columns, best)
    return Weights(columns, mixture(graph, block, slips, [(1 - slips, best)] if slips < 1 else []))


# The kernels index with unsigned numbers, which spares a check for a negative one at every edge.
# They go round the rows of weights, so that a single row serves every column.


@inner
def _edges(ends: Array, i: int) -> tuple[np.uint64, np.uint64]:
    return np.uint64(ends[i - 1] if i else 0), np.uint64(ends[i])


@inner
def _lowest_edge(ends: Array, hopeful: Array, i: int, moves: int) -> np.uint64:
    """The edge of the first of some hopeful moves."""
    return np.uint64(ends[i] - count_bits(hopeful[i] & -(moves & -moves)))


@kernel
def _mean_back(ends: Array, children: Array, columns: Array, weights: Array, values: Array, found: Array) -> None:
    # Two columns at a time take little longer than one.
    for k in range(0, len(columns), 2):
        twin = min(k + 1, len(columns) - 1)
        one, its_weights = values[columns[k]], weights[k % len(weights)]
        other, other_weights = values[columns[twin]], weights[twin % len(weights)]
        for i in range(len(ends)):
            total = other_total = 0.0
            for e in range(*_edges(ends, i)):
                child = np.uint32(children[e])
                total += its_weights[e] * one[child]
                other_total += other_weights[e] * other[child]
            found[columns[k], i], found[columns[twin], i] = total, other_total


@kernel
def _flow(ends: Array, children: Array, columns: Array, weights: Array, here: Array, reach: Array) -> None:
    for k in range(len(columns)):
        later, its_weights = reach[columns[k]], weights[k % len(weights)]
        for i in range(len(ends)):
            reached = here[columns[k], i]
            if reached > 0:
                for e in range(*_edges(ends, i)):
                    later[np.uint32(children[e])] += reached * its_weights[e]


@kernel
def _picks_back(
    ends: Array, children: Array, hopeful: Array, columns: Array, picks: Array, values: Array, found: Array
) -> None:
    for column in columns:
        later = values[column]
        for i in range(len(ends)):
            moves, total = picks[i] & hopeful[i], 0.0
            while moves:
                total += later[np.uint32(children[_lowest_edge(ends, hopeful, i, moves)])]
                moves &= moves - 1
            found[column, i] = total / max(1, count_bits(picks[i]))


@kernel
def _picks_flow(
    ends: Array, children: Array, hopeful: Array, columns: Array, picks: Array, here: Array, reach: Array
) -> None:
    for column in columns:
        later = reach[column]
        for i in range(len(ends)):
            moves = picks[i] & hopeful[i] if here[column, i] > 0 else 0
            while moves:
                child = np.uint32(children[_lowest_edge(ends, hopeful, i, moves)])
                later[child] += here[column, i] / count_bits(picks[i])
                moves &= moves - 1


@kernel
def _best_back(
    ends: Array, children: Array, actions: Array, columns: Array, allowed: int, values: Array, found: Array
) -> None:
    for column in columns:
        later = values[column]
        for i in range(len(ends)):
            top = 0.0
            for e in range(*_edges(ends, i)):
                if allowed == EVERY_MOVE or allowed >> actions[e] & 1:
                    top = max(top, later[np.uint32(children[e])])
            found[column, i] = top


@kernel
def _advice_back(
    ends: Array, children: Array, columns: Array, proposals: Array, heed: float, values: Array, found: Array
) -> None:
    for k in range(len(columns)):
        kept, spent, proposed = values[columns[k]], values[columns[k] - 1], proposals[k % len(proposals)]
        for i in range(len(ends)):
            top = 0.0
            for e in range(*_edges(ends, i)):
                top = max(top, spent[np.uint32(children[e])])
            # Any proposal is worth this much, even one that has no edge since it gives up the last chance.
            total = least = heeded(heed, top, 0.0)
            for e in range(*_edges(ends, i)):
                child = np.uint32(children[e])
                total += proposed[e] * (max(kept[child], heeded(heed, top, spent[child])) - least)
            found[columns[k], i] = total


@kernel
def _fill_slips(ends: Array, choices: Array, slips: float, weights: Array) -> None:
    for i in range(len(ends)):
        each = slips / choices[i]
        for e in range(*_edges(ends, i)):
            weights[e] = each


@kernel
def _add_picks(ends: Array, hopeful: Array, picks: Array, share: float, weights: Array) -> None:
    for i in range(len(ends)):
        moves = picks[i] & hopeful[i]
        while moves:
            weights[_lowest_edge(ends, hopeful, i, moves)] += share / count_bits(picks[i])
            moves &= moves - 1
