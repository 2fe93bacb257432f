"""Every kind of agent as a batch agent whose answers are checked, which is all that the driver seats."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from hm_envs.agents.checks import checked_action, checked_probabilities, fault, legal_action, legal_probabilities, tell
from hm_envs.agents.interface import BatchAgent, Decisions, Moves, Places, advises, has_memory
from hm_envs.agents.memoryless import Memoryless
from hm_envs.engine.core import Array
from hm_envs.errors import AgentError


def objects(items: Any) -> Array:
    return np.fromiter(items, object)


class Adapter:
    """By itself, it remembers nothing."""

    listens = False  # whether it needs `update`

    def __init__(self, agent: Any, silent: bool = False) -> None:
        """`silent` is for a seat that never has advice left, where a built-in agent needs no table talk."""
        self.agent, self.advises = agent, advises(agent) and not (silent and isinstance(agent, Memoryless))

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        return np.zeros(len(places), bool)

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        return checked_probabilities(self.agent, decisions.game, decisions.observations, decisions.masks)

    def update(self, memory: Array, moves: Moves) -> Array:
        return memory


class Seeded(Adapter):
    """One of our agents without memory, which draws as `load_agent(spec, game, seed)` would in each place."""

    agent: Memoryless

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        return objects(map(np.random.default_rng, places.seeds.tolist()))

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        return self.agent.draw(decisions.observations, decisions.masks, memory)


class GameByGame(Adapter):
    """An agent with `act`, and perhaps `reset` and `observe`. Its memory is its instance, which lasts in its place."""

    def __init__(self, agent: Any, instance: Callable[[Hashable, int], Any]) -> None:
        super().__init__(agent)
        self._instance, self.listens = instance, has_memory(agent)

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        seats = places.seats.tolist()
        where = zip(places.games.tolist(), seats, strict=True)
        instances = objects(map(self._instance, where, places.seeds.tolist())) if earlier is None else earlier
        for instance, seat in zip(instances, seats, strict=True):
            tell(instance, "reset", seat)
        return instances

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        asked = zip(memory, decisions.observations, decisions.masks, strict=True)
        return np.array([checked_action(instance, decisions.game, *seen) for instance, *seen in asked])

    def update(self, memory: Array, moves: Moves) -> Array:
        for instance, seat, action in zip(memory, moves.deciding.tolist(), moves.actions.tolist(), strict=True):
            tell(instance, "observe", seat, action)
        return memory


class Checked(Adapter):
    """An agent that is written for batches. It may leave out `update`."""

    agent: BatchAgent

    def __init__(self, agent: BatchAgent) -> None:
        super().__init__(agent)
        self.listens = callable(getattr(agent, "update", None))

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        return self._memory("initial_memory", len(places), places, earlier)

    def update(self, memory: Array, moves: Moves) -> Array:
        return self._memory("update", len(moves), memory, moves) if self.listens else memory

    def _memory(self, method: str, count: int, *arguments: object) -> Array:
        try:
            memory = getattr(self.agent, method)(*arguments)
        except AgentError:
            raise
        except Exception as error:
            raise AgentError(f"the agent's {method} raised {type(error).__name__}: {error}") from error
        if not isinstance(memory, np.ndarray) or memory.shape[:1] != (count,):
            found = f"one of shape {memory.shape}" if isinstance(memory, np.ndarray) else type(memory).__name__
            raise AgentError(f"the agent's {method} should return a NumPy array of length {count}, not {found}")
        return memory

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        game = decisions.game
        try:
            # A copy, since the agent may change the arrays that it is shown.
            answer = np.asarray(self.agent.choose(decisions.take(np.arange(len(decisions))), memory))
        except AgentError:
            raise
        except Exception as error:
            problem = f"the agent raised {type(error).__name__}: {error}"
            which = f", in a batch of {len(decisions)} with the first" * (len(decisions) > 1)
            raise fault(game, decisions.observations[0], problem + which) from error
        masks = decisions.masks
        if answer.ndim == 2:
            return legal_probabilities(answer.astype(np.float64), game, decisions.observations, masks)
        if answer.shape != (len(masks),):
            raise fault(game, decisions.observations[0], f"the agent gave {answer.size} actions, not {len(masks)},")
        whole = answer.dtype.kind in "iu"
        legal = (masks * (answer[:, None] == np.arange(masks.shape[1]))).any(axis=1) & whole
        for i in np.flatnonzero(~legal):
            legal_action(answer.tolist()[i], game, decisions.observations[i], masks[i])
        return answer.astype(np.int64)
