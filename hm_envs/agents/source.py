"""An agent that may have to fill several seats at once."""

import copy
import os
from collections.abc import Hashable
from typing import Any

from hm_envs.agents.adapters import Adapter, Checked, GameByGame, Seeded
from hm_envs.agents.interface import Agent, has_memory, is_memoryless
from hm_envs.agents.loading import load_agent
from hm_envs.agents.memoryless import Memoryless
from hm_envs.agents.one_game import Stepwise
from hm_envs.agents.text import TextAgent, TextSeats
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError


class Source:
    def __init__(self, spec: Any, game: Game, trust: bool = False, copies: bool = True) -> None:
        self.spec, self.game = spec, game
        self.agent = load_agent(spec, game, seed=0, trust=trust)
        self._instances: dict[Hashable, Agent] = {}
        # An object can't be built again, so other seats get copies of it as it was given.
        copied = (
            copies and self.agent is spec and has_memory(spec) and game.players > 1 and not isinstance(spec, Stepwise)
        )
        self._untouched = self._copy(spec) if copied else None

    @property
    def exact(self) -> bool:
        return is_memoryless(self.agent)

    def adapter(self, strangers: bool = False) -> Adapter:
        """With `strangers`, no instance has played before. Otherwise each place keeps its own from game to game."""
        if isinstance(self.agent, Stepwise):
            return Checked(self.agent.batched)
        if isinstance(self.agent, Memoryless):
            return Seeded(self.agent)
        if isinstance(self.agent, TextAgent):
            return TextSeats(self.agent)
        return GameByGame(self.agent, self._stranger if strangers else self._instance)

    def _instance(self, place: Hashable, seed: int) -> Agent:
        if place not in self._instances:
            self._instances[place] = self._stranger(place, seed) if self._instances else self.agent
        return self._instances[place]

    def _stranger(self, _: Hashable, seed: int) -> Agent:
        if not has_memory(self.agent):
            return self.agent
        return load_agent(self.spec, self.game, seed) if self._untouched is None else self._copy(self._untouched)

    @staticmethod
    def _copy(agent: Any) -> Any:
        try:
            return copy.deepcopy(agent)
        except Exception as error:
            raise AgentError(
                f"{type(agent).__name__} has memory, so each seat needs its own, and it can't be copied ({error}): "
                "pass its class instead"
            ) from error


def name_of(spec: Any) -> str:
    """What reports call an agent."""
    if isinstance(spec, str | os.PathLike):
        return str(spec).strip()
    return spec.__name__ if isinstance(spec, type) else type(spec).__name__
