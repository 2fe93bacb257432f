"""An agent to copy. It plays the first legal move on a list, and the list stays the same all game.

    hm-envs watch mountain --agent agents/by_priority.py:ByPriority

That wins nearly every game of Healing Mountain, and about one in five of Bridge to Lanka.
"""

import numpy as np

PRIORITIES = {
    "mountain": [
        *("weather tailwind", "weather calm", "weather gust"),
        *("play dash", "play stride", "play rest", "pause"),
        *("take dash", "take rest", "take stride"),
    ],
    "bridge": [
        *("supply 2", "check 2", "build timber", "build stone"),
        *("deliver 2 stone 2 timber", "deliver 1 stone 2 timber", "deliver 0 stone 3 timber"),
        *("collect 3 timber", "collect 2 stone", "supply 1", "check 1", "pass"),
    ],
}


class ByPriority:
    def __init__(self, game):
        self.order = np.array([game.action_names.index(name) for name in PRIORITIES[game.name]])

    def probabilities(self, observations, masks):
        """One row of probabilities for each observation. `game.observation_names` says what their numbers mean.

        An agent may have `act(observation, mask)` instead, but only one with this method can be scored exactly.
        """
        first_legal = self.order[masks[:, self.order].argmax(axis=1)]
        return np.eye(masks.shape[1])[first_legal]
