"""A user's agent that gives advice, which the tests of table talk and of the passes share."""

import numpy as np

import hm_envs


class Pedant:
    """Plays perfectly, and four times in five objects to a move that perfect play wouldn't make."""

    advises = True

    def __init__(self, game):
        self.perfect, self.size = hm_envs.load_agent("perfect", game), len(game.observation_names)

    def probabilities(self, observations, masks):
        assert observations.shape[1] == self.size + 3
        chances = self.perfect.probabilities(observations[:, : self.size], masks)
        proposed = np.arange(masks.shape[1]) == observations[:, -3, None] - 1
        silent = np.where((chances * proposed).any(axis=1), 1, 0.2) * proposed.any(axis=1)
        return silent[:, None] * proposed + (1 - silent[:, None]) * chances
