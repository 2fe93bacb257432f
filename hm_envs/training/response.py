"""The population response: the play for one seat that does best on average beside a population of partners.

Each partner counts by the share of its own ceiling, so that weak partners matter as much as strong ones. It is found by
policy iteration. A sweep back chooses one play for all the partners, and a sweep forward finds how often each partner
then leads to each position, which is what a position says about whom the seat is playing with.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hm_envs.agents.source import Source, name_of
from hm_envs.agents.tabular import TabularPolicy
from hm_envs.errors import AgentError
from hm_envs.games.core import Array
from hm_envs.games.game import Game
from hm_envs.reporting.progress import report
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.kernels import EMPTY, WIN
from hm_envs.solver.solved import solved
from hm_envs.training import response_kernels as kernels

_TEMPER = 0.5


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
    moves: dict[Layer, Array] = {}
    by_count = False
    for done, game in enumerate(games):
        if by_count or not moves:
            moves, by_count = _partners_moves(game, graph, [spec for spec, _ in partners])
        for seat in range(game.players):
            report(
                f"weighing the moves of seat {seat + 1} of {game.players}", (done + seat / game.players) / len(games)
            )
            yield game, seat, _Iteration(game, graph, seat, moves, prior, advice, heed).response()


def _partners_moves(game: Game, graph: Graph, specs: Sequence[str]) -> tuple[dict[Layer, Array], bool]:
    """Each edge's probability under each partner, and whether any of them looks at the player count."""
    layers = [layer for layer in graph.layers if layer.chances is None]
    moves = {layer: np.empty((len(layer.children), len(specs)), np.uint16) for layer in layers}
    by_count, policies = False, []
    for i, spec in enumerate(specs):
        report(f"asking {name_of(spec)} for its moves", i / len(specs))
        if not (source := Source(spec, game)).exact:
            raise AgentError(f"distilling needs partners with probabilities() and no memory, and {spec} isn't one")
        by_count |= getattr(source.agent, "counts_players", True)
        policies.append(TabularPolicy(source.agent, game, graph))  # kept, so that later ones share their parts
        for layer in layers:
            moves[layer][:, i] = np.rint(policies[-1](layer) * kernels.CERTAIN)
        policies[-1].forget_weights()
    return moves, by_count


class _Iteration:
    def __init__(
        self, game: Game, graph: Graph, seat: int, moves: dict[Layer, Array], prior: Array, advice: int, heed: float
    ) -> None:
        self._game, self._graph, self._seat, self._moves, self._prior = game, graph, seat, moves, prior
        self._heed = np.float32(heed)
        self._shape = (len(graph), advice + 1, len(prior))  # by position, advice left and partner
        self._found = {layer: np.zeros((2, len(own), advice + 1), np.float32) for layer, own in moves.items()}

    def response(self) -> Response:
        graph = self._graph
        values = np.ones(self._shape, np.float32)
        self._back(values, None)
        dealt = graph.roots != EMPTY
        roots, chances = graph.roots[dealt], graph.start_chances[dealt]
        wins = np.tensordot(chances, values[roots], 1)
        shares = np.divide(self._prior, wins, out=np.zeros_like(wins), where=wins > 0)
        shares[0] *= len(shares) == 1  # a seat that may advise starts with a piece or more
        reach = np.zeros(self._shape, np.float32)
        np.add.at(reach, roots, chances[:, None, None] * shares / (self._game.players * max(1, len(shares) - 1)))
        self._forward(reach)
        self._back(values, reach)
        return {
            layer: self._summed_up(layer, np.einsum("ibj,ibj->ib", reach[layer.span], values[layer.span]))
            for layer in self._moves
        }

    def _summed_up(self, layer: Layer, stakes: Array) -> LayerResponse:
        gains, objections = self._found.pop(layer)
        kernels.as_parts_of_the_best(layer.ends, gains, objections)
        proposals = self._moves[layer] @ (self._prior / self._prior.sum() / kernels.CERTAIN)
        return LayerResponse(gains.astype(np.float16), objections.astype(np.float16), stakes, proposals)

    def _back(self, values: Array, reach: Array | None) -> None:
        values[WIN] = 1
        for layer in reversed(self._graph.layers):
            here = values[layer.span]
            if layer.chances is not None:
                kernels.draws_back(layer.ends, layer.children, layer.chances, values, here)
                continue
            beliefs = np.empty_like(here)
            beliefs[:] = self._prior if reach is None else self._beliefs(reach[layer.span])
            gains, objections = self._found[layer]
            if layer.seat(self._game) == self._seat:
                kernels.own_back(layer.ends, layer.children, beliefs, values, here, gains)
            else:
                room = np.empty((2, len(self._prior)), np.float32)
                arrays = (self._moves[layer], beliefs, values, here, gains, objections, room)
                kernels.partner_back(layer.ends, layer.children, self._heed, *arrays)

    def _beliefs(self, reach: Array) -> Array:
        """Tempered, or a position would name one of the population for certain, and say nothing of other partners."""
        beliefs = (reach * self._prior ** (1 / _TEMPER - 1) + np.float32(1e-30) * self._prior) ** np.float32(_TEMPER)
        return beliefs / beliefs.sum(axis=2, keepdims=True)  # type: ignore[no-any-return]

    def _forward(self, reach: Array) -> None:
        for layer in self._graph.layers:
            here = reach[layer.span]
            if layer.chances is not None:
                kernels.draws_forward(layer.ends, layer.children, layer.chances, here, reach)
                continue
            gains, objections = self._found[layer]
            weights = np.empty_like(gains)
            kernels.soften(layer.ends, gains, weights)
            if layer.seat(self._game) == self._seat:
                kernels.own_forward(layer.ends, layer.children, weights, here, reach)
            else:
                room = np.empty(len(self._prior), np.float32)
                arrays = (self._moves[layer], weights, objections, here, reach, room)
                kernels.partner_forward(layer.ends, layer.children, self._heed, *arrays)
