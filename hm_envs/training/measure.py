"""How often a network wins, exactly where the rules can be solved. Training never learns from it."""

import warnings

import numpy as np

from hm_envs.agents.on_graph import Habit
from hm_envs.agents.policy import Policy
from hm_envs.agents.policy_file import Network
from hm_envs.envs.batch import BatchEnv
from hm_envs.errors import TooLargeError
from hm_envs.games.game import Game
from hm_envs.solver.kernels import WIN
from hm_envs.solver.solved import solved

GAMES = 2000


class Measure:
    def __init__(self, game: Game, exact: bool) -> None:
        self._game, self._graph = game, None
        self.optimum: float | None = None
        if exact:
            try:
                self._graph = solved(game).graph
                self.optimum = min(1.0, self._graph.over_deals(self._graph.win))
            except TooLargeError as error:
                warnings.warn(f"the learning curve is from sampled games, since {error}", stacklevel=2)
        self.method = "sampled" if self._graph is None else "exact"

    def __call__(self, network: Network) -> float:
        policy = Policy(self._game, network)
        if self._graph is not None:
            return min(1.0, float(self._graph.reach(Habit(policy, self._game, self._graph))[0][WIN]))
        envs = BatchEnv(self._game, GAMES)
        observations, info = envs.reset(seed=1 << 40)
        playing, wins = np.ones(GAMES, bool), 0.0
        while playing.any():
            actions = policy.probabilities(observations, info["action_mask"]).argmax(axis=1)
            observations, rewards, ended, _, info = envs.step(actions)
            wins += rewards[playing].sum()
            playing &= ~ended
        return float(wins / GAMES)
