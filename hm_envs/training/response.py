"""The population response: the play for one seat that does best on average beside a population of partners.

Each partner counts by the share of its own ceiling, so that weak partners matter as much as strong ones. It is found by
policy iteration. A backward pass chooses one play for all the partners, and a forward pass finds how often each
partner then leads to each position, which is what a position says about whom the seat is playing with.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from hm_envs.agents.loading import load
from hm_envs.agents.tabular import TabularPolicy, thread_safe
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError
from hm_envs.reporting.progress import show_progress
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.passes import backward, dealt, forward
from hm_envs.solver.plays import KnownPlay, Talk, Weights, heeded
from hm_envs.solver.solved import solved

_TEMPER = 0.5
# Speaking must gain this part of the value, so that the seat leaves people their game where it hardly matters.
_RETICENCE = 1.002
_SELDOM = 1e-3  # a proposal that no partner makes is judged as if all of them made it
# A network will stray from the response, so positions are weighed as if the seat did: it takes a move that loses this
# share of the value e times less often than the best, and any move that keeps a chance once in a while.
_STRAYING, _ANY_MOVE = 0.01, 0.004
_MISJUDGED = 0.03  # and this often, it speaks when it shouldn't or the reverse


class LayerResponse(NamedTuple):
    """One seat's response in one layer. The last axis is the advice that it has left."""

    regrets: Array  # by edge: the part of the value that the move gives away, played or, on a partner's turn, advised
    objections: Array  # by edge: the part of the value that speaking up against that proposal gains
    stakes: Array  # by position: the share of the ceiling that passes through it
    proposals: Array  # by edge: how often the partners propose it, whatever the advice left


Response = dict[Layer, LayerResponse]


def population_responses(
    games: Sequence[Game], partners: Sequence[tuple[str, float]], advice: int, heed: float
) -> Iterator[tuple[Game, int, Response]]:
    """For each seat of each of `games`, which differ only in their player counts."""
    graph = solved(games[0]).graph
    prior = np.array([weight for _, weight in partners], np.float32)
    policies: list[TabularPolicy] = []
    for done, game in enumerate(games):
        if not policies or any(policy.agent.counts_players for policy in policies):
            policies = [_tabular(spec, game, graph) for spec, _ in partners]
        for seat in range(game.players):
            show_progress(
                f"weighing the moves of seat {seat + 1} of {game.players}", (done + seat / game.players) / len(games)
            )
            yield game, seat, _Iteration(game, graph, seat, policies, prior, advice, heed).response()


def _tabular(spec: str, game: Game, graph: Graph) -> TabularPolicy:
    if not (agent := load(spec, game)).exact:
        raise AgentError(f"distilling needs partners with probabilities() and no memory, and {spec} isn't one")
    return TabularPolicy(agent, game, graph)


class _Iteration:
    """Its passes have a column for each partner with each amount of advice left."""

    def __init__(
        self, game: Game, graph: Graph, seat: int, partners: list[TabularPolicy], prior: Array, advice: int, heed: float
    ) -> None:
        self._game, self._graph, self._seat, self._partners, self._heed = game, graph, seat, partners, heed
        self._prior = prior[:, None, None]
        self._columns = np.arange(len(prior) * (advice + 1)).reshape(len(prior), -1)  # by partner and advice left
        self._found: dict[Layer, LayerResponse] = {}  # by block, and until the end with no stakes

    def response(self) -> Response:
        graph, game = self._graph, self._game
        wins = np.reshape(list(map(graph.over_deals, self._values(None))), self._columns.shape).astype(np.float32)
        shares = np.divide(self._prior[:, 0], wins, out=np.zeros_like(wins), where=wins > 0)
        pieces = shares.shape[1] - 1
        shares[:, 0] *= not pieces  # a seat that may advise starts with a piece or more
        starts = dealt(graph, shares.ravel() / (game.players * max(1, pieces)))
        reach = self._by_partner(forward(graph, starts, self._straying, threaded=False).table)
        values = self._by_partner(self._values(reach))
        response = {}
        for layer in (layer for layer in graph.layers if layer.chances is None):
            whole = LayerResponse(*map(np.concatenate, zip(*map(self._found.pop, layer.blocks), strict=True)))
            stakes = np.einsum("jbi,jbi->ib", reach[..., layer.span], values[..., layer.span])
            response[layer] = whole._replace(stakes=stakes)
        return response

    def _by_partner(self, table: Array) -> Array:
        return table.reshape(*self._columns.shape, -1)

    def _values(self, reach: Array | None) -> Array:
        plays, threaded = partial(self._choosing, reach), thread_safe(*self._partners)
        return backward(self._graph, self._columns.size, plays, threaded=threaded, dtype=np.float32)

    def _proposals(self, block: Layer) -> Array:
        return np.array([partner.weights(block) for partner in self._partners], np.float32)

    def _beliefs(self, reach: Array | None, block: Layer) -> Array:
        """By partner, advice left and position.

        Tempered, or a position would name one of the population for certain, and say nothing of other partners.
        """
        if reach is None:
            return np.broadcast_to(self._prior, (*self._columns.shape, len(block)))
        beliefs = (reach[..., block.span] * self._prior ** (1 / _TEMPER - 1) + 1e-30 * self._prior) ** _TEMPER
        return beliefs / beliefs.sum(axis=0)  # type: ignore[no-any-return]

    def _choosing(self, reach: Array | None, block: Layer, table: Array) -> Iterator[KnownPlay]:
        """The play that does best on average over the partners, as they are believed to be in each position."""
        values, beliefs, proposals = self._by_partner(table), self._beliefs(reach, block), self._proposals(block)
        shape = self._columns.shape[1], len(block.children)
        regrets, objections = np.ones(shape, np.float32), np.zeros(shape, np.float32)
        own, spent = block.seat(self._game) == self._seat, np.empty(0)
        for left, columns in enumerate(self._columns.T):
            belief, kept = (
                block.by_edge(beliefs[:, left]),
                np.array([each.take(block.children) for each in values[:, left]]),
            )
            if own or left:
                gains = np.einsum("je,je->e", belief, kept if own else spent)
                best = _best_edges(block, gains)
                chosen, top = np.zeros_like(gains), block.by_edge(gains[best].clip(1e-30))
                chosen[best], regrets[left] = 1, 1 - gains / top
            if own:
                yield Weights(columns, chosen)
            elif left:
                gained = heeded(self._heed, block.by_edge(spent.take(best, axis=1)), spent) - _RETICENCE * kept
                likely = belief * (proposals + _SELDOM)
                gain = np.einsum("je,je->e", likely, gained) / likely.sum(axis=0)
                objections[left] = (gain / top).clip(-1)
                yield self._talk(block, columns, proposals, (gain <= 0) | (chosen > 0), chosen)
            else:
                yield Weights(columns, proposals)
            spent = kept
        usual = np.average(proposals, axis=0, weights=self._prior.ravel())
        by_edge = regrets.T.astype(np.float16, order="C"), objections.T.astype(np.float16, order="C")
        self._found[block] = LayerResponse(*by_edge, np.empty(0), usual)

    def _straying(self, block: Layer, _: Array) -> Iterator[KnownPlay]:
        """The play that was chosen, with the mistakes that a network will make."""
        found, own = self._found[block], block.seat(self._game) == self._seat
        proposals = np.empty(0) if own else self._proposals(block)
        for left, columns in enumerate(self._columns.T):
            odds = _ANY_MOVE + np.exp(-(found.regrets[:, left].astype(np.float32) / _STRAYING).clip(max=30))
            moves = odds / block.by_edge(block.by_position(np.add, odds))
            if own:
                yield Weights(columns, moves)
            elif left:
                silence = np.where(found.objections[:, left] > 0, _MISJUDGED, 1 - _MISJUDGED**2).astype(np.float32)
                yield self._talk(block, columns, proposals, silence, moves)
            else:
                yield Weights(columns, proposals)

    def _talk(self, block: Layer, columns: Array, proposals: Array, silence: Array, moves: Array) -> Talk:
        """A proposal passes with the probability `silence`, and never if it gives up the last chance."""
        silent = proposals * silence
        spoken = (1 - block.by_position(np.add, silent)).clip(0)
        return Talk.of(columns, self._heed, proposals, silent, block.by_edge(spoken) * moves, spoken)


def _best_edges(block: Layer, gains: Array) -> Array:
    """For each position, the first of its edges that gain most."""
    tops = np.flatnonzero(gains == block.by_edge(block.by_position(np.maximum, gains)))
    return tops[tops.searchsorted(block.ends - block.sizes)]
