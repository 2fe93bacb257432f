"""The best response to a player model, over the positions that can follow from one deal."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hm_envs._machine import in_threads
from hm_envs.agents.interface import HEED
from hm_envs.agents.move_features import Choices, MoveFeatures
from hm_envs.agents.player_model import chances
from hm_envs.agents.tabular import chunks
from hm_envs.games.core import Array
from hm_envs.solver import budget, kernels
from hm_envs.solver.graph import Layer
from hm_envs.solver.kernels import WIN
from hm_envs.solver.pauses import pause

_EVERY_MOVE = -1


class Response(NamedTuple):
    positions: Array
    values: Array  # by advice left and position, as shares of what can be won from the start

    def at(self, positions: Array) -> Array:
        found = self.positions.searchsorted(positions).clip(max=len(self.positions) - 1)
        return self.values[:, found] * (self.positions[found] == positions)  # type: ignore[no-any-return]


class Region:
    """The part of a game's graph that follows from some positions, with the features of every move in it.

    Its positions have numbers of their own, in the graph's order, and one more stands for every loss.
    """

    def __init__(self, features: MoveFeatures, roots: Array) -> None:
        self._features, self._graph = features, features.solved.graph
        reach = np.zeros(len(self._graph), np.int8)
        reach[roots], reach[WIN] = 1, 1
        for layer in self._graph.layers:
            kernels.mark(layer.ends, layer.children, reach[layer.span], reach)
        self.positions = np.flatnonzero(reach).astype(np.int32)
        self._roots = self.positions.searchsorted(roots)

    @cached_property
    def _layers(self) -> list[tuple[Layer, slice, Array, Array, Array | Choices]]:
        """Each layer's span, ends and children here, with its draws' chances or its moves."""
        graph, found = self._graph, []
        numbers = np.full(len(graph) + 1, len(self.positions), np.int32)  # EMPTY reads the last
        numbers[self.positions] = np.arange(len(self.positions))
        size = int(graph.choices[self.positions].sum()) * (len(self._features.names) + 16)
        with budget.claiming() as claim:
            if not claim.grow(size):
                raise claim.refusal(f"a response to a player model takes {size >> 20:,} MiB")
            for layer in graph.layers:
                span = slice(*self.positions.searchsorted(np.array([layer.span.start, layer.span.stop], np.int32)))
                if not len(own := self.positions[span]):
                    continue
                pause()
                moves: Array | Choices
                if layer.chances is None:
                    moves = Choices.joined(in_threads(lambda some: self._features.of(graph.rows(some)), [*chunks(own)]))
                    sizes, children = moves.sizes, moves.children
                else:
                    edges, owners = layer.edges_of(own - layer.span.start)
                    sizes, children, moves = np.bincount(owners), layer.children[edges], layer.chances[edges]
                found.append((layer, span, sizes.cumsum(dtype=np.int32), numbers[children], moves))
        budget.hold(graph.game, self, size)
        return found

    def response(self, model: Array, seat: int, advice: int) -> Response:
        """What the seat can win at best, with the model in every other seat."""
        values = np.zeros((advice + 1, len(self.positions) + 1))
        values[:, WIN] = 1
        for layer, span, ends, children, moves in reversed(self._layers):
            own = isinstance(moves, Choices) and layer.seat(self._features.game) == seat
            weights = moves if not isinstance(moves, Choices) else moves.moves if own else chances(moves, model)
            for left, each in enumerate(values):
                if own:
                    kernels.best_back(ends, children, weights, _EVERY_MOVE, each, each[span])
                elif left and layer.chances is None:
                    kernels.advised_back(ends, children, weights, HEED, values[left - 1], each, each[span])
                else:
                    kernels.mean_back(ends, children, weights, each, each[span])
        at_first = values[min(1, advice), self._roots].mean() if len(self._roots) else 0
        shares = (values[:, :-1] / (at_first or 1)).astype(np.float32)
        budget.hold(self._graph.game, shares, shares.nbytes)
        return Response(self.positions, shares)
