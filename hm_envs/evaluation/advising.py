"""One seat with advice left, as weights on the solver's graph."""

from functools import partial
from typing import NamedTuple

import numpy as np

from hm_envs.agents.interface import Decisions, advises
from hm_envs.agents.policy import PLAN, Policy
from hm_envs.agents.tabular import Answers, TabularPolicy, chunks, exact_probabilities, reached
from hm_envs.games.core import SEAT, Array, kernel
from hm_envs.games.game import Game
from hm_envs.solver import kernels
from hm_envs.solver.graph import Graph, Layer


class Flow(NamedTuple):
    """Where play goes from one layer."""

    kept: Array  # by edge: the probability of that move with no advice spent
    advised: Array | None = None  # and with a piece spent
    spoken: Array | None = None  # by position: the probability of advice, whatever move follows


class TabularAdviser:
    """How an agent moves and answers. It is asked about every proposal and budget, unless it is one of our networks."""

    def __init__(self, own: TabularPolicy, game: Game, advice: int) -> None:
        self.own, self.game = own, game  # `own` may be shared with other player counts
        self._moves: dict[int, TabularPolicy] = {}
        self._network = network = own.agent.adviser if isinstance(own.agent, Policy) and advice else None
        if network:
            heads = network.head(*np.meshgrid(np.arange(game.players), np.arange(1, advice + 1)))
            self._heads = np.unique(heads).tolist()
            self._plans = Answers(partial(_plans, network, game, own.graph, self._heads), (len(self._heads),), PLAN)

    def moves(self, layer: Layer, left: int, reach: Array | None) -> Flow:
        own = self.own
        if not (left and advises(own.agent)):
            return Flow(own(layer, reach))
        if self._network is None:
            return Flow(self._with(left)(layer, reach))
        positions, weights = reached(layer, reach), np.zeros(len(layer.children))
        picks = 1 << self._planned(layer, positions, 0, left)["move"].astype(np.int64)
        kernels.add_picks(layer.ends, layer.actions, positions, picks, 1.0, weights)
        return Flow(weights)

    def answers(
        self, layer: Layer, left: int, away: int, partner: TabularPolicy, heed: float, reach: Array | None
    ) -> Flow:
        proposals = partner(layer, reach)
        if not (left and advises(self.own.agent)):
            return Flow(proposals)
        positions, (kept, advised) = reached(layer, reach), np.zeros((2, len(layer.children)))
        if self._network:
            plans = self._planned(layer, positions, away, left)
            objections, advice = plans["objections"].copy(), plans["move"].copy()
            spoken = partner.chance_of(layer, positions, objections)
            _object(layer.ends, layer.actions, positions, proposals, objections, advice, spoken, heed, kept, advised)
            return Flow(kept, advised, spoken)
        spoken = np.zeros(len(layer))
        for some in chunks(positions):
            proposed = partner.dense(layer, some)
            silent, named = np.zeros((2, *proposed.shape))
            rows = self.own.graph.rows(layer.span.start + some)
            for action in np.flatnonzero(proposed.any(axis=0)).tolist():
                its = np.flatnonzero(proposed[:, action])
                words = self.words(rows[its], action, left, away) * proposed[its, action, None]
                silent[its, action], words[:, action] = words[:, action], 0
                named[its] += words
            spoken[some] = named.sum(axis=1)
            kernels.set_weights(layer.ends, layer.actions, some, silent, kept)
            played = heed * named + (1 - heed) * (proposed - silent).clip(0)
            kernels.set_weights(layer.ends, layer.actions, some, played, advised)
        return Flow(kept, advised, spoken)

    def words(self, rows: Array, proposal: int, left: int, away: int) -> Array:
        """The probability of each thing that it could say."""
        agent, game, same = self.own.agent, self.game, partial(np.full, len(rows))
        if away and not (left and advises(agent)):
            return np.eye(len(game.action_names))[same(proposal)]  # type: ignore[no-any-return]
        seats = (game.status(rows)[SEAT] - away) % game.players
        asked = Decisions(game, rows, seats, same(proposal), same(left) if advises(agent) else None)
        return exact_probabilities(agent, asked)

    def _with(self, left: int) -> TabularPolicy:
        if left not in self._moves:
            self._moves[left] = TabularPolicy(self.own.agent, self.game, self.own.graph, left)
        return self._moves[left]

    def _planned(self, layer: Layer, positions: Array, away: int, left: int) -> Array:
        assert self._network
        return self._plans.at(layer, positions)[:, self._heads.index(self._network.head(away, left))]


def _plans(network: Policy, game: Game, graph: Graph, heads: list[int], numbers: Array) -> Array:
    rows = graph.rows(numbers)
    return network.plans(game.observe(rows), game.masks(rows), heads)


@kernel
def _object(
    ends: Array,
    actions: Array,
    positions: Array,
    proposals: Array,
    objections: Array,
    advice: Array,
    spoken: Array,
    heed: float,
    kept: Array,
    advised: Array,
) -> None:
    for i in positions:
        for e in range(ends[i - 1] if i else 0, ends[i]):
            objected = proposals[e] * (objections[i] >> actions[e] & 1)
            kept[e] = proposals[e] - objected
            advised[e] = (1 - heed) * objected + heed * spoken[i] * (actions[e] == advice[i])
