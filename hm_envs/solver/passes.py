"""The backward pass and the forward pass over a graph. Every exact figure but perfect play's own comes from them.

A pass fills a table by column and position. A column is one case: a seat, a partner, an amount of advice or a model.
The pass makes the draws itself. For each block of decisions, it asks its caller how every column plays there.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import DTypeLike

from hm_envs._machine import blas_threads, threads
from hm_envs.engine.core import Array
from hm_envs.reporting.progress import show_progress
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.kernels import EMPTY, WIN
from hm_envs.solver.plays import KnownPlay, Play, Weights

FIRST = np.arange(1)  # the columns of a pass that has only one


class Layered(Protocol):
    """A graph, or a region of one."""

    @property
    def layers(self) -> Sequence[Layer]: ...

    def __len__(self) -> int: ...


class Reach(NamedTuple):
    table: Array  # by column and position: how often play gets there
    finishes: Array  # by column: each finish of a win, times its probability, summed

    @property
    def wins(self) -> Array:
        return self.table[:, WIN]


def backward(
    graph: Layered,
    columns: int,
    plays: Callable[[Layer, Array], Iterable[Play]],
    *,
    threaded: bool = True,
    dtype: DTypeLike = np.float64,
    doing: str = "",
) -> Array:
    """By column and position, the win probability. Progress is reported as `doing`, if that is given.

    `plays` gets a block and the table, in which all later layers are filled. Unless the pass is not `threaded`, it is
    called from several threads at once.
    """
    values, every = np.empty((columns, len(graph)), dtype), np.arange(columns)
    values[:, WIN] = 1

    def fill(block: Layer) -> None:
        for play in plays(block, values) if block.chances is None else [Weights(every, block.chances)]:
            play.back(block, values, values[:, block.span])

    with _mapping(threaded) as map_:
        for layer in reversed(graph.layers):
            list(map_(fill, layer.blocks))
            if doing:
                show_progress(doing, 1 - layer.span.start / len(graph))
    return values


def forward(
    graph: Layered, reach: Array, plays: Callable[[Layer, Array], Iterable[KnownPlay]], *, threaded: bool = True
) -> Reach:
    """It fills in `reach`, which has by column and position how often play starts there.

    `plays` gets a block and its part of the table, and may leave out the positions that are not reached.
    """
    every, finishes = np.arange(len(reach)), np.zeros(len(reach))

    def plays_in(block: Layer) -> list[KnownPlay]:
        return list(plays(block, reach[:, block.span])) if block.chances is None else [Weights(every, block.chances)]

    with _mapping(threaded) as map_:
        for layer in graph.layers:
            won = reach[:, WIN].copy()
            # Blocks share children, so only this thread adds to them, in an order that never changes.
            for block, found in zip(layer.blocks, map_(plays_in, layer.blocks), strict=True):
                for play in found:
                    play.forward(block, reach[:, block.span], reach)
            finishes += (reach[:, WIN] - won) * layer.finish
    return Reach(reach, finishes)


def dealt(graph: Graph, shares: Array) -> Array:
    """The start of a forward pass: in each column, the deals' probabilities times that column's share."""
    reach, winnable = np.zeros((len(shares), len(graph)), shares.dtype), graph.roots != EMPTY
    for column, share in zip(reach, shares, strict=True):
        np.add.at(column, graph.roots[winnable], share * graph.start_chances[winnable])
    return reach


@contextmanager
def _mapping(threaded: bool) -> Iterator[Callable[[Callable[[Layer], Any], list[Layer]], Iterable[Any]]]:
    """`map`, over threads where there are several blocks."""
    count = threads() if threaded else 1
    with blas_threads(1) if threaded else nullcontext(), ThreadPoolExecutor(count) as pool:
        yield lambda work, blocks: pool.map(work, blocks) if min(count, len(blocks)) > 1 else map(work, blocks)
