"""The best response to a player model, over the positions that can follow from one deal."""

from functools import cached_property

import numpy as np

from hm_envs.agents.interface import HEED
from hm_envs.agents.move_features import Choices, MoveFeatures
from hm_envs.agents.player_model import chances
from hm_envs.agents.tabular import chunks
from hm_envs.games.core import Array
from hm_envs.solver import budget, kernels
from hm_envs.solver.graph import Layer
from hm_envs.solver.kernels import WIN

_EVERY_MOVE = -1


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
        self.positions = np.flatnonzero(reach)

    def numbers(self, positions: Array) -> Array:
        found = self.positions.searchsorted(positions).clip(max=len(self.positions) - 1)
        return np.where(self.positions[found] == positions, found, len(self.positions))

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
                span = slice(*self.positions.searchsorted([layer.span.start, layer.span.stop]))
                if not len(own := self.positions[span]):
                    continue
                moves: Array | Choices
                if layer.chances is None:
                    parts = (self._features.of(graph.rows(some)) for some in chunks(own))
                    moves = Choices(*map(np.concatenate, zip(*parts, strict=True)))
                    sizes, children = moves.sizes, moves.children
                else:
                    edges, owners = layer.edges_of(own - layer.span.start)
                    sizes, children, moves = np.bincount(owners), layer.children[edges], layer.chances[edges]
                found.append((layer, span, sizes.cumsum(dtype=np.int32), numbers[children], moves))
        return found

    def response(self, model: Array, seat: int, advice: int) -> Array:
        """By advice left and position: what the seat can win at best, with the model in every other seat."""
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
        return values
