"""How often a network wins."""

import numpy as np

from hm_envs.agents.policy import Policy
from hm_envs.agents.policy_file import Network
from hm_envs.envs.batch import BatchEnv
from hm_envs.games.game import Game

GAMES = 2000


def measure(network: Network, game: Game) -> tuple[float, str]:
    policy, envs = Policy(game, network), BatchEnv(game, GAMES)
    observations, info = envs.reset(seed=1 << 40)
    playing, wins = np.ones(GAMES, bool), 0.0
    while playing.any():
        actions = policy.probabilities(observations, info["action_mask"]).argmax(axis=1)
        observations, rewards, ended, _, info = envs.step(actions)
        wins += rewards[playing].sum()
        playing &= ~ended
    return float(wins / GAMES), "sampled"
