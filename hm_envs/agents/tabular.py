"""Agents without memory as weights on the solver's graph, which is all that exact scores need."""

import hashlib
import weakref
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np
from numpy.typing import DTypeLike

from hm_envs._machine import blas_threads, in_threads
from hm_envs.agents.checks import exact_probabilities
from hm_envs.agents.interface import Agent, Decisions
from hm_envs.agents.simple import Perfect, Random, UniformPolicy
from hm_envs.engine.core import Array, bits_of, masks_of
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.kernels import TIE
from hm_envs.solver.plays import KnownPlay, Picks, Weights, mixture
from hm_envs.solver.seating import Seating, seated_values
from hm_envs.solver.solved import solved


class Answers:
    """What a function says of a graph's positions. It is asked about each once, and only when play gets there."""

    def __init__(self, ask: Callable[[Array], Array], shape: tuple[int, ...] = (), dtype: DTypeLike = np.int64) -> None:
        self._ask, self._shape, self._dtype = ask, shape, dtype
        self._blocks: dict[Layer, tuple[Array, Array]] = {}

    def at(self, block: Layer, reach: Array | None = None) -> Array:
        """The whole block's, of which at least those that are reached are filled in."""
        if block not in self._blocks:
            blank = np.ones(len(block), bool), np.zeros((len(block), *self._shape), self._dtype)
            self._blocks.setdefault(block, blank)
        unasked, answers = self._blocks[block]
        if len(new := _reached(unasked, reach)):
            answers[new], unasked[new] = self._ask(block.span.start + new), False
        return answers


def _reached(among: Array, reach: Array | None) -> Array:
    return np.flatnonzero(among if reach is None else among & (reach > 0))


# The members of a pool are made of the same few parts, so their picks are shared for as long as any of them is in use.
_picks: weakref.WeakValueDictionary[Hashable, Answers] = weakref.WeakValueDictionary()


class _Part:
    """The picks of one of an agent's parts."""

    def __init__(self, share: float, policy: UniformPolicy, graph: Graph) -> None:
        self.share, self.slips = share, type(policy) is Random
        self._best = graph.best if type(policy) is Perfect else None
        # The answers keep the graph and the policy alive, so neither's id can pass to another.
        key = id(graph), policy.identity, policy.counts_players and policy.game.players
        self._answers = _picks.setdefault(key, Answers(lambda numbers: policy.pick(graph.rows(numbers))))

    def picks(self, block: Layer, reach: Array | None = None) -> Array:
        return self._answers.at(block, reach) if self._best is None else self._best[block.span]

    def digest(self, block: Layer) -> bytes:
        return hashlib.sha256(self.picks(block).data).digest()


def _mixed(graph: Graph, parts: list[_Part], block: Layer) -> Array:
    slips = sum(part.share for part in parts if part.slips)
    return mixture(graph, block, slips, [(part.share, part.picks(block)) for part in parts if not part.slips])


class TabularPolicy:
    """How one agent plays its own turns in each block. `advice_left` matters only to one that advises.

    With `keep`, a built-in agent's weights are kept for later passes, at 8 bytes an edge. Any other agent's always are.
    """

    def __init__(self, agent: Agent, game: Game, graph: Graph, advice_left: int = 0, *, keep: bool = False) -> None:
        self.agent, self.game, self.graph, self._advice_left = agent, game, graph, advice_left
        self.parts = [_Part(share, part, graph) for share, part in agent.parts if not advice_left]
        self._mixed = lru_cache(None if keep else 4)(partial(_mixed, graph, self.parts))  # 4 threads, a block each
        self._weights: dict[Layer, Array] = {}
        self._unasked: dict[Layer, Array] = {}

    @cached_property
    def digest(self) -> str:
        """Of an agent that is made of parts: a hash of their shares, and of their picks in every position."""
        blocks = [block for layer in self.graph.layers if layer.chances is None for block in layer.blocks]
        with blas_threads(1):
            hashes = [(part.share, part.slips or in_threads(part.digest, blocks)) for part in self.parts]
        return hashlib.sha256(repr(hashes).encode()).hexdigest()

    def play(self, block: Layer, columns: Array, reach: Array | None = None) -> KnownPlay:
        """It may be wrong at the positions that are not reached."""
        if len(self.parts) == 1:
            return Picks(columns, self.parts[0].picks(block, reach))
        return Weights(columns, self.weights(block, reach))

    def weights(self, block: Layer, reach: Array | None = None) -> Array:
        """Each edge's probability."""
        return self._mixed(block) if self.parts else self._asked_weights(block, reach)

    def _asked_weights(self, block: Layer, reach: Array | None) -> Array:
        if block not in self._weights:
            self._unasked[block], self._weights[block] = np.ones(len(block), bool), np.zeros(len(block.children))
        if len(new := _reached(self._unasked[block], reach)):
            edges, owners = block.edges_of(new)
            self._weights[block][edges] = self.dense(block, new)[owners, block.actions[edges]]
            self._unasked[block][new] = False
        return self._weights[block]

    def chance_of(self, block: Layer, actions: Array) -> Array:
        """By position, the probability of one of `actions`, which are bits. Hopeless moves count too."""
        chances = np.zeros(len(block))
        for part in self.parts:
            picks = part.picks(block)
            chances += part.share * np.bitwise_count(picks & actions) / np.bitwise_count(picks)
        if not self.parts and len(some := np.flatnonzero(actions)):
            chances[some] = (self.dense(block, some) * masks_of(actions[some], len(self.game.action_names))).sum(axis=1)
        return chances

    def dense(self, block: Layer, positions: Array) -> Array:
        return self.probabilities(self.graph.rows(block.span.start + positions))

    def probabilities(self, rows: Array) -> Array:
        return exact_probabilities(self.agent, Decisions.own(self.agent, self.game, rows, self._advice_left))


def thread_safe(*policies: TabularPolicy) -> bool:
    """A user's agent is asked from one thread only."""
    return all(policy.parts for policy in policies)


class BestResponse(UniformPolicy):
    """The best play for one seat beside known partners."""

    def __init__(self, game: Game, seat: int, partners: Sequence[TabularPolicy]) -> None:
        super().__init__(game)
        self.seat = seat
        self._solved = solved(game)
        seating = Seating(seat, [partner.weights for partner in partners])
        self.values = seated_values(game, self._solved.graph, [seating], threaded=thread_safe(*partners))[0][0]
        self.win_probability = self._solved.graph.over_deals(self.values)

    def at(self, game: Game) -> "BestResponse":
        raise AgentError(f"this best response was solved for {self.game!r}, not {game!r}")

    def pick(self, rows: Array) -> Array:
        graph = self._solved.graph
        return best_of(graph.action_values(graph.find(rows), self.values), self._solved.best(rows))


def best_of(values: Array, perfect: Array) -> Array:
    """The actions of most value, as bits. Perfect play's own break a tie, and stand in where nothing can win."""
    top = values.max(axis=1, keepdims=True)
    bits = bits_of((values >= top * (1 - TIE)) & (top > 0))
    return np.where(bits & perfect, bits & perfect, np.where(bits, bits, perfect))
