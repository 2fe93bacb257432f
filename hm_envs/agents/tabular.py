"""Agents without memory as weights on the solver's graph, which is all that exact scores need."""

import threading
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from hm_envs._machine import in_threads
from hm_envs.agents.built_in import Perfect, UniformPolicy, parts_of
from hm_envs.agents.checks import checked_probabilities, repeatable_probabilities
from hm_envs.agents.interface import Decisions, advises
from hm_envs.agents.memoryless import Memoryless
from hm_envs.agents.own import FromProbabilities
from hm_envs.errors import AgentError
from hm_envs.games.core import Array, bits_of
from hm_envs.games.game import Game
from hm_envs.solver import kernels
from hm_envs.solver.graph import Graph, Layer, Play
from hm_envs.solver.solved import solved

_CHUNK = 16384


def chunks(positions: Array) -> Iterator[Array]:
    return (positions[start : start + _CHUNK] for start in range(0, len(positions), _CHUNK))


def reached(layer: Layer, reach: Array | None) -> Array:
    return np.arange(len(layer)) if reach is None else np.flatnonzero(reach > 0)


def is_ours(agent: object) -> bool:
    """Whether it is an agent without memory whose code is this package's."""
    return isinstance(agent, Memoryless) and not isinstance(agent, FromProbabilities)


def exact_probabilities(agent: Any, decisions: Decisions) -> Array:
    """The agent's answers for an exact score. A user's agent has to show that it gives the same again."""
    ask = checked_probabilities if is_ours(agent) else repeatable_probabilities
    return ask(agent, decisions.game, decisions.observations, decisions.masks)


class Answers:
    """What a function says of a graph's positions. It is asked about each once, and only when play gets there."""

    def __init__(self, ask: Callable[[Array], Array], shape: tuple[int, ...] = (), dtype: DTypeLike = np.int64) -> None:
        self._ask, self._shape, self._dtype = ask, shape, dtype
        self._layers: dict[Layer, tuple[Array, Array]] = {}
        self._asking = threading.Lock()

    def at(self, layer: Layer, positions: Array) -> Array:
        """The whole layer's, of which at least those at `positions` are filled in."""

        def ask(new: Array) -> None:
            answers[new], asked[new] = self._ask(layer.span.start + new), True

        with self._asking:
            if layer not in self._layers:
                self._layers[layer] = np.zeros(len(layer), bool), np.zeros((len(layer), *self._shape), self._dtype)
            asked, answers = self._layers[layer]
            in_threads(ask, list(chunks(positions[~asked[positions]])))
        return answers


# The members of a pool are made of the same few parts, so their picks are shared for as long as any of them is in use.
_picks: weakref.WeakValueDictionary[Hashable, Answers] = weakref.WeakValueDictionary()


def _picks_of(part: UniformPolicy, graph: Graph) -> Answers:
    def ask(numbers: Array) -> Array:
        return graph.best[numbers] if type(part) is Perfect else part.pick(graph.rows(numbers))

    # The answers keep the graph and the part alive, so neither's id can pass to another.
    return _picks.setdefault((id(graph), part.identity, part.counts_players and part.game.players), Answers(ask))


class TabularPolicy:
    """How one agent plays its own turns in each layer. `advice_left` matters only to one that advises."""

    def __init__(self, agent: Any, game: Game, graph: Graph, advice_left: int = 0) -> None:
        self.agent, self.game, self.graph, self._advice_left = agent, game, graph, advice_left
        self._parts = [(share, _picks_of(part, graph)) for share, part in parts_of(agent) if not advice_left]
        self._weights: dict[Layer, tuple[Array, Array]] = {}
        self._locks: dict[Layer, threading.Lock] = {}

    def __call__(self, layer: Layer, reach: Array | None = None) -> Array:
        """Each edge's probability."""
        with self._locks.setdefault(layer, threading.Lock()):
            return self._weigh(layer, reach)

    def _weigh(self, layer: Layer, reach: Array | None) -> Array:
        # A single part's picks are a sixth of the size of its weights, so those are not kept.
        asked, weights = self._weights.get(layer) or (np.zeros(len(layer), bool), np.zeros(len(layer.children)))
        if len(self._parts) != 1:
            self._weights[layer] = asked, weights
        new = np.flatnonzero(~asked if reach is None else (reach > 0) & ~asked)
        for share, picks in self._parts if len(new) else ():
            kernels.add_picks(layer.ends, layer.actions, new, picks.at(layer, new), share, weights)
        for positions in () if self._parts else chunks(new):
            kernels.set_weights(layer.ends, layer.actions, positions, self.dense(layer, positions), weights)
        asked[new] = True
        return weights

    def picks(self, layer: Layer, reach: Array) -> Array | None:
        """By position, the actions that it draws evenly from, if that is all that it does."""
        return self._parts[0][1].at(layer, reached(layer, reach)) if len(self._parts) == 1 else None

    def forget_weights(self) -> None:
        self._weights.clear()

    def chance_of(self, layer: Layer, positions: Array, actions: Array) -> Array:
        """By position of the layer, the probability of one of `actions`, which are bits. Hopeless moves count too."""
        chances = np.zeros(len(layer))
        for share, picks in self._parts:
            kernels.add_overlaps(positions, picks.at(layer, positions), actions, share, chances)
        for some in () if self._parts else chunks(positions):
            among = actions[some, None] >> np.arange(len(self.game.action_names)) & 1
            chances[some] = (self.dense(layer, some) * among).sum(axis=1)
        return chances

    def dense(self, layer: Layer, positions: Array) -> Array:
        return self.probabilities(self.graph.rows(layer.span.start + positions))

    def probabilities(self, rows: Array) -> Array:
        decisions = Decisions.own(self.game, rows, self._advice_left if advises(self.agent) else None)
        return exact_probabilities(self.agent, decisions)


def seated(game: Game, seat: int, own: Play | None, partners: Sequence[Play]) -> Play:
    """`own` in one seat, or the best action if it is None, and `partners` clockwise from there, repeating if short."""

    def play(layer: Layer, reach: Array | None) -> Array | None:
        if place := (layer.seat(game) - seat) % game.players:
            return partners[(place - 1) % len(partners)](layer, reach)
        return own(layer, reach) if own else None

    return play


class BestResponse(UniformPolicy):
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
    bits = bits_of((values >= top * (1 - kernels.TIE)) & (top > 0))
    return np.where(bits & perfect, bits & perfect, np.where(bits, bits, perfect))
