"""One seat with advice left, as plays on the solver's graph."""

from functools import partial

import numpy as np

from hm_envs.agents.checks import exact_probabilities
from hm_envs.agents.interface import Decisions
from hm_envs.agents.networks.policy import PLAN, Policy
from hm_envs.agents.tabular import Answers, TabularPolicy
from hm_envs.engine.core import SEAT, Array
from hm_envs.engine.game import Game
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.plays import KnownPlay, Picks, Talk, Weights


class TabularAdviser:
    """How an agent moves and answers. It is asked about every proposal and budget, unless it is one of our networks."""

    def __init__(self, own: TabularPolicy, game: Game, advice: int) -> None:
        self.own, self.game = own, game  # `own` may be shared with other player counts
        self._moves = {left: TabularPolicy(own.agent, game, own.graph, left) for left in range(1, advice + 1)}
        self._network = network = own.agent if isinstance(own.agent, Policy) and own.agent.advises and advice else None
        if network:
            heads = network.head(*np.meshgrid(np.arange(game.players), np.arange(1, advice + 1)))
            self._heads = np.unique(heads).tolist()
            self._plans = Answers(partial(_plans, network, game, own.graph, self._heads), (len(self._heads),), PLAN)

    def moves(self, block: Layer, column: Array, left: int, reach: Array | None) -> KnownPlay:
        """On its own turn."""
        if not (left and self.own.agent.advises):
            return self.own.play(block, column, reach)
        if self._network is None:
            return self._moves[left].play(block, column, reach)
        return Picks(column, 1 << self._planned(block, reach, 0, left)["move"].astype(np.int64))

    def answers(
        self,
        block: Layer,
        column: Array,
        left: int,
        away: int,
        partner: TabularPolicy,
        heed: float,
        reach: Array | None,
    ) -> Weights | Talk:
        """On the turn of the partner who is `away` seats on."""
        proposals = partner.weights(block, reach)
        if not (left and self.own.agent.advises):
            return Weights(column, proposals)
        if self._network:
            plans = self._planned(block, reach, away, left)
            spoken = partner.chance_of(block, plans["objections"])
            silent = proposals * (block.by_edge(plans["objections"]) >> block.actions & 1 == 0)
            advice = block.by_edge(spoken) * (block.actions == block.by_edge(plans["move"]))
        else:
            silent, advice, spoken = self._asked(block, left, away, partner, reach)
        return Talk.of(column, heed, proposals, silent, advice, spoken)

    def _asked(
        self, block: Layer, left: int, away: int, partner: TabularPolicy, reach: Array | None
    ) -> tuple[Array, Array, Array]:
        """What `Talk.of` takes, from the agent's answer to each proposal that the partner may make."""
        positions = np.arange(len(block)) if reach is None else np.flatnonzero(reach)
        proposed, rows = partner.dense(block, positions), self.own.graph.rows(block.span.start + positions)
        passed, named = np.zeros((2, len(block), proposed.shape[1]))
        for action in np.flatnonzero(proposed.any(axis=0)).tolist():
            its = np.flatnonzero(proposed[:, action])
            replies = self.action_chances(rows[its], action, left, away) * proposed[its, action, None]
            passed[positions[its], action], replies[:, action] = replies[:, action], 0
            named[positions[its]] += replies
        edges = block.by_edge(np.arange(len(block))), block.actions
        return passed[edges], named[edges], named.sum(axis=1)

    def action_chances(self, rows: Array, proposal: int | Array, left: int, away: int) -> Array:
        """The probability of each action: its move, or its answer to the proposal."""
        agent, game, same = self.own.agent, self.game, partial(np.full, len(rows))
        if away and not (left and agent.advises):
            return np.eye(len(game.action_names))[same(proposal)]  # type: ignore[no-any-return]
        seats = (game.status(rows)[SEAT] - away) % game.players
        asked = Decisions(game, rows, seats, same(proposal), same(left) if agent.advises else None)
        return exact_probabilities(agent, asked)

    def _planned(self, block: Layer, reach: Array | None, away: int, left: int) -> Array:
        assert self._network
        return self._plans.at(block, reach)[:, self._heads.index(self._network.head(away, left))]


def _plans(network: Policy, game: Game, graph: Graph, heads: list[int], numbers: Array) -> Array:
    rows = graph.rows(numbers)
    return network.plans(game.observe(rows), game.masks(rows), heads)
