"""Built-in agents all pick a set of actions and draw evenly from it, or blend several that do.

They read rows, and a set is one int64, so whole batches of them are cheap.
"""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from hm_envs.agents.protocol import Memoryless, check_shapes
from hm_envs.games.core import Array, masks_of


class Picker(Memoryless):
    # Whether the pick can depend on the player count. If not, its scores at all counts share their work.
    counts_players = False

    @abstractmethod
    def pick(self, rows: Array) -> Array:
        """Some of the legal actions of each decision, as bits. A finished game gets Pause or Pass."""

    @property
    def parts(self) -> Sequence[tuple[float, "Picker"]]:
        return ((1.0, self),)

    def probabilities(self, observations: Array, masks: Array) -> Array:
        observations, masks = check_shapes(self.game, observations, masks)
        picked = masks_of(self.pick(self.game.recall(observations)), masks.shape[1]) & (masks != 0)
        # A caller may have narrowed the mask.
        return evenly(np.where(picked.any(axis=1, keepdims=True), picked, masks))


class Random(Picker):
    def pick(self, rows: Array) -> Array:
        return self.game.legal(rows)

    def probabilities(self, observations: Array, masks: Array) -> Array:
        return evenly(check_shapes(self.game, observations, masks)[1])


def evenly(masks: Array) -> Array:
    allowed = masks != 0
    return allowed / allowed.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
