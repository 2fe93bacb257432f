"""An agent with memory, to copy. Among the best moves, it picks the one that its partners have played most.

    hm-envs bench mountain --agent agents/copycat.py:Copycat --partner noisy:0.25

`reset` and `observe` mark it as having memory: each seat gets its own instance, and it is scored from seeded games.
"""

import numpy as np

import hm_envs


class Copycat:
    def __init__(self, game):
        self.perfect = hm_envs.load_agent("perfect", game)
        self.played = np.zeros(len(game.action_names))
        self.seat = None

    def reset(self, seat):
        """A new game starts, with this agent in `seat`."""
        self.seat = seat
        self.played[:] = 0

    def observe(self, seat, action):
        """Called after every move, this agent's own included."""
        if seat != self.seat:
            self.played[action] += 1

    def act(self, observation, mask):
        best = self.perfect.probabilities(observation[None], mask[None])[0] > 0
        return int(np.argmax(best * (1 + self.played)))
