"""An agent that may have to fill several seats at once."""

import copy
import os
from collections.abc import Hashable
from typing import Any

from hm_envs.agents.protocol import Agent, Memoryless, has_memory, is_memoryless
from hm_envs.agents.specs import load_agent
from hm_envs.errors import AgentError
from hm_envs.games.game import Game


class Source:
    def __init__(self, spec: Any, game: Game, trust: bool = False) -> None:
        self.spec, self.game = spec, game
        self.agent = load_agent(spec, game, seed=0, trust=trust)
        self._instances: dict[Hashable, Agent] = {}
        # An object can't be built again, so other seats get copies of it as it was given.
        self._untouched = self._copy(spec) if self.agent is spec and has_memory(spec) and game.players > 1 else None

    @property
    def exact(self) -> bool:
        return is_memoryless(self.agent)

    def instance(self, place: Hashable, seed: int) -> Agent:
        """The agent for one place, such as a seat. One with memory gets an instance for each, and keeps it."""
        if isinstance(self.agent, Memoryless):
            return self.agent.reseeded(seed)
        if not has_memory(self.agent):
            return self.agent
        if place not in self._instances:
            if not self._instances:
                self._instances[place] = self.agent
            elif self._untouched is not None:
                self._instances[place] = self._copy(self._untouched)
            else:
                self._instances[place] = load_agent(self.spec, self.game, seed)
        return self._instances[place]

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
