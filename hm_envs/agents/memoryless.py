"""The base of our agents whose choice depends on the table alone, which is what exact scoring needs."""

import copy
from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from hm_envs.agents.checks import read_observations
from hm_envs.agents.interface import PROPOSAL, SEATS_AWAY
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game


class Memoryless(ABC):
    # Whether its choice can depend on the player count. If not, its scores at all counts share their work.
    counts_players = True
    advises: bool = False

    def __init__(self, game: Game, seed: int | None = None) -> None:
        self.game = game
        self._random = np.random.default_rng(seed)

    @abstractmethod
    def _moves(self, observations: Array, masks: Array) -> Array:
        """The probabilities on its own turns, from the game's own numbers. If it advises, from table talk too."""

    def probabilities(self, observations: Array, masks: Array) -> Array:
        """Each action's probability, one row per observation. An agent that doesn't advise names the proposal."""
        observations, talk, masks = read_observations(self.game, observations, masks)
        if self.advises:
            return self._moves(np.hstack([observations, talk.astype(observations.dtype)]), masks)
        chances = self._moves(observations, masks)
        asked = np.flatnonzero(talk[:, PROPOSAL] * talk[:, SEATS_AWAY])
        chances[asked] = np.arange(masks.shape[1]) == talk[asked, PROPOSAL, None] - 1
        return chances

    def act(self, observation: Array, mask: Array) -> int:
        return int(self.draw(np.asarray(observation)[None], np.asarray(mask)[None], np.array([self._random]))[0])

    def draw(self, observations: Array, masks: Array, generators: Array) -> Array:
        """An action for each observation, each from a random generator of its own."""
        return drawn_from(self.probabilities(observations, masks), np.array([each.random() for each in generators]))

    def reseeded(self, seed: int | None) -> Self:
        """The same agent with its own random stream."""
        twin = copy.copy(self)
        twin._random = np.random.default_rng(seed)
        return twin

    def at(self, game: Game) -> "Memoryless":
        """The same agent at another player count or under other rules."""
        twin = copy.copy(self)
        twin.game = game
        return twin


def drawn_from(probabilities: Array, uniform: Array) -> Array:
    totals = probabilities.cumsum(axis=1)
    return (totals <= uniform[:, None] * totals[:, -1:]).sum(axis=1)  # type: ignore[no-any-return]
