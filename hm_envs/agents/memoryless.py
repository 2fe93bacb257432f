"""The base of the agents whose choice depends on the observation alone, which is what exact scoring needs."""

from abc import abstractmethod

import numpy as np

from hm_envs.agents.checks import checked_probabilities, read_observations
from hm_envs.agents.interface import PROPOSAL, SEATS_AWAY, Agent, Decisions, drawn_from
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game


class Memoryless(Agent):
    exact = True

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.random: np.random.Generator | None = None  # for `act` alone: in a seat, the driver draws for it

    @abstractmethod
    def _moves(self, observations: Array, masks: Array) -> Array:
        """The probabilities on its own turns, from the game's own numbers. If it advises, from table talk too."""

    def probabilities(self, observations: Array, masks: Array) -> Array:
        """Each action's probability, one row per observation. An agent that doesn't advise names the proposal."""
        return self.answers(*read_observations(self.game, observations, masks))

    def answers(self, observations: Array, talk: Array, masks: Array) -> Array:
        """The same, with the numbers of table talk given apart."""
        if self.advises:
            return self._moves(np.hstack([observations, talk.astype(observations.dtype)]), masks)
        chances = self._moves(observations, masks)
        asked = np.flatnonzero(talk[:, PROPOSAL] * talk[:, SEATS_AWAY])
        chances[asked] = np.arange(masks.shape[1]) == talk[asked, PROPOSAL, None] - 1
        return chances

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        return checked_probabilities(self, decisions.game, decisions.observations, decisions.masks)

    def act(self, observation: Array, mask: Array) -> int:
        self.random = self.random or np.random.default_rng()
        chances = self.probabilities(np.asarray(observation)[None], np.asarray(mask)[None])
        return int(drawn_from(chances, self.random.random(1))[0])
