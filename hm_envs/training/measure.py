"""How often a network wins, exactly where the rules can be solved. Training never learns from it."""

import warnings

import numpy as np

from hm_envs.agents.on_graph import Habit, seated
from hm_envs.agents.policy import Policy
from hm_envs.agents.policy_file import Network
from hm_envs.agents.source import Source
from hm_envs.envs.batch import BatchEnv
from hm_envs.errors import TooLargeError
from hm_envs.solver.graph import Play
from hm_envs.solver.kernels import WIN
from hm_envs.solver.solved import solved
from hm_envs.training.population import fixed_partners
from hm_envs.training.settings import RunSettings

GAMES = 2000


def companion(settings: RunSettings) -> str | None:
    """The partner that a run is measured beside: its first, since all of them would cost more than the training."""
    partners = fixed_partners(settings)
    return partners[0][0] if partners and settings.make_game().players > 1 else None


class Measure:
    def __init__(self, settings: RunSettings) -> None:
        self._game = game = settings.make_game()
        self._partner = companion(settings)
        self._graph, self._habits = None, []
        self.optimum: float | None = None
        source = Source(self._partner, game) if self._partner else None
        if settings.exact and (source is None or source.exact):
            try:
                self._graph = graph = solved(game).graph
            except TooLargeError as error:
                warnings.warn(f"the learning curve is from sampled games, since {error}", stacklevel=2)
            else:
                self._habits = [Habit(source.agent, game, graph)] if source else []
                best = [graph.values(play) for play in self._plays(None)] if source else [graph.win]
                self.optimum = min(1.0, float(np.mean([graph.over_deals(values) for values in best])))
        self.method = "sampled" if self._graph is None else "exact"

    def _plays(self, own: Play | None) -> list[Play]:
        return [seated(self._game, seat, own, self._habits) for seat in range(self._game.players)]

    def __call__(self, network: Network) -> float:
        policy = Policy(self._game, network)
        if (graph := self._graph) is not None:
            own = Habit(policy, self._game, graph)
            plays = self._plays(own) if self._habits else [own]
            return min(1.0, float(np.mean([graph.reach(play)[0][WIN] for play in plays])))
        envs = BatchEnv(self._game, GAMES, partners=self._partner)
        observations, info = envs.reset(seed=1 << 40)
        playing, wins = np.ones(GAMES, bool), 0.0
        while playing.any():
            actions = policy.probabilities(observations, info["action_mask"]).argmax(axis=1)
            observations, rewards, ended, _, info = envs.step(actions)
            wins += rewards[playing].sum()
            playing &= ~ended
        return float(wins / GAMES)
