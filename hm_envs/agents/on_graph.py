"""Agents without memory as weights on the solver's graph, which is all that exact scores need."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hm_envs.agents.pickers import Perfect, Picker, parts_of
from hm_envs.agents.protocol import checked_probabilities
from hm_envs.errors import AgentError
from hm_envs.games.core import Array
from hm_envs.games.game import Game
from hm_envs.solver import kernels
from hm_envs.solver.graph import Graph, Layer, Play
from hm_envs.solver.solved import solved

_CHUNK = 16384


class Habit:
    """How one agent plays each layer. It is asked about a position once, and only if play gets there."""

    def __init__(self, agent: Any, game: Game, graph: Graph) -> None:
        self.agent, self.game, self.graph = agent, game, graph
        self._asked: dict[Layer, Array] = {}
        # A single picker's answers are kept as bits, a sixth of the size of its weights.
        self._answers: dict[Layer, Array] = {}

    def __call__(self, layer: Layer, reach: Array | None = None) -> Array:
        single = isinstance(self.agent, Picker)
        if layer not in self._asked:
            self._asked[layer] = np.zeros(len(layer), bool)
            self._answers[layer] = np.zeros(len(layer), np.int64) if single else np.zeros(len(layer.children))
        asked, answers = self._asked[layer], self._answers[layer]
        needed = np.True_ if reach is None else reach > 0
        for positions in _chunks(np.flatnonzero(needed & ~asked)):
            if single:
                answers[positions] = self._picks(self.agent, layer, positions)
            elif parts := parts_of(self.agent):
                for share, part in parts:
                    add_picks(layer, positions, self._picks(part, layer, positions), share, answers)
            else:
                chances = self.probabilities(self.graph.rows(layer.span.start + positions))
                kernels.set_weights(layer.ends, layer.actions, positions, np.ascontiguousarray(chances), answers)
            asked[positions] = True
        if not single:
            return answers
        weights, positions = np.zeros(len(layer.children)), np.flatnonzero(needed & asked)
        add_picks(layer, positions, answers[positions], 1.0, weights)
        return weights

    def _picks(self, picker: Picker, layer: Layer, positions: Array) -> Array:
        numbers = layer.span.start + positions
        return self.graph.best[numbers] if type(picker) is Perfect else picker.pick(self.graph.rows(numbers))

    def probabilities(self, rows: Array) -> Array:
        return checked_probabilities(self.agent, self.game, self.game.observe(rows), self.game.masks(rows))


def _chunks(positions: Array) -> Iterator[Array]:
    return (positions[start : start + _CHUNK] for start in range(0, len(positions), _CHUNK))


def add_picks(layer: Layer, positions: Array, picks: Array, share: float, weights: Array) -> None:
    kernels.add_picks(
        layer.ends, layer.actions, positions, picks, share / np.bitwise_count(picks).astype(float), weights
    )


def seated(game: Game, seat: int, own: Play | None, partners: Sequence[Play]) -> Play:
    """`own` in one seat, or the best action if it is None, and `partners` clockwise from there, repeating if short."""

    def play(layer: Layer, reach: Array | None) -> Array | None:
        if place := (layer.seat(game) - seat) % game.players:
            return partners[(place - 1) % len(partners)](layer, reach)
        return own(layer, reach) if own else None

    return play


class BestResponse(Picker):
    """The best play for one seat beside known partners."""

    def __init__(self, game: Game, seat: int, partners: Sequence[Play], seed: int | None = None) -> None:
        super().__init__(game, seed)
        self.seat = seat
        self._solved = solved(game)
        self.values = self._solved.graph.values(seated(game, seat, None, partners))
        self.win_probability = self._solved.graph.over_deals(self.values)

    def at(self, game: Game) -> "BestResponse":
        raise AgentError(f"this best response was solved for {self.game!r}, not {game!r}")

    def pick(self, rows: Array) -> Array:
        graph = self._solved.graph
        return best_of(graph.action_values(graph.find(rows), self.values), self._solved.best(rows))


def best_of(values: Array, perfect: Array) -> Array:
    """The actions of most value, as bits. Perfect play's own break a tie, and stand in where nothing can win."""
    top = values.max(axis=1, keepdims=True)
    bits = ((values >= top * (1 - kernels.TIE)) & (top > 0)) @ (1 << np.arange(values.shape[1]))
    return np.where(bits & perfect, bits & perfect, np.where(bits, bits, perfect))
