"""The three forms in which the manual lets users write an agent, each as an `Agent` whose answers are checked."""

import copy
import inspect
from typing import Any

import numpy as np

from hm_envs.agents.checks import checked_probabilities, fault, legal_action, legal_probabilities
from hm_envs.agents.interface import Agent, Decisions, Moves, Places, objects
from hm_envs.agents.memoryless import Memoryless
from hm_envs.agents.partner_history import with_history
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError


def build(given: Any, game: Game, seed: int | None) -> Any:
    """An instance of a user's class. An object is returned as it is."""
    if not isinstance(given, type):
        return given
    try:
        return given(game, seed=seed) if _takes_seed(given) else given(game)
    except Exception as error:
        raise AgentError(f"{given.__name__}(game) raised {type(error).__name__}: {error}") from error


def adapt(instance: Any, given: Any, game: Game) -> Agent:
    """`given` is the class that `instance` was built from, or else the instance itself."""
    agent: Agent
    if _is_for_batches(instance):
        agent = FromChoose(game, instance)
    elif _has(instance, "probabilities") and not _has_memory(instance):
        agent = FromProbabilities(game, instance)
    elif _has(instance, "act"):  # which may draw lots or keep notes, so it is never exact
        agent = FromAct(game, instance, given)
    elif _has_memory(instance):
        raise AgentError(f"{type(instance).__name__} has memory, so it needs act(observation, mask)")
    else:
        raise AgentError(
            f"{type(instance).__name__} is not an agent: it needs act(observation, mask) or "
            "probabilities(observations, masks), or else initial_memory(places, earlier) and choose(decisions, memory)"
        )
    agent.is_ours, agent.advises = False, getattr(instance, "advises", False) is True
    return with_history(agent) if getattr(instance, "partner_history", False) is True else agent


def plays_by_act(instance: object) -> bool:
    return _has(instance, "act") and not _is_for_batches(instance)


class FromProbabilities(Memoryless):
    """An agent with `probabilities` and no memory."""

    def __init__(self, game: Game, instance: Any) -> None:
        super().__init__(game)
        self.instance = instance

    def _moves(self, observations: Array, masks: Array) -> Array:
        return checked_probabilities(self.instance, self.game, observations, masks)

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        return self._moves(decisions.observations, decisions.masks)


class FromAct(Agent):
    """An agent with `act`, and perhaps `reset` and `observe`. A place's memory is the instance that plays there.

    One with `reset` or `observe` has an instance for each place, which stays from game to game. Any other has just one.
    """

    batched = False

    def __init__(self, game: Game, instance: Any, given: Any) -> None:
        super().__init__(game)
        self.remembers = _has_memory(instance)
        # An object can't be built again, so further places get copies of it as it was given.
        self._copies = instance is given and self.remembers and game.players > 1
        self._original = _copy_of(given) if self._copies else given
        # The first place takes the loaded instance, unless it has to be built again with that place's seed.
        self._unplaced = [] if _takes_seed(given) else [instance]
        self._placed: dict[tuple[int, int] | None, Any] = {}

    def afresh(self) -> Agent:
        if not self.remembers:
            return self
        twin = copy.copy(self)
        twin._unplaced, twin._placed = [], {}
        return twin

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        games, seats, seeds = places.games.tolist(), places.seats.tolist(), places.seeds.tolist()
        instances = objects(map(self._instance, games, seats, seeds)) if earlier is None else earlier
        for instance, seat in zip(instances, seats, strict=True):
            _tell(instance, "reset", seat)
        return instances

    def _instance(self, game: int, seat: int, seed: int) -> Any:
        place = (game, seat) if self.remembers else None
        if place not in self._placed:
            self._placed[place] = self._unplaced.pop() if self._unplaced else self._another(seed)
        return self._placed[place]

    def _another(self, seed: int) -> Any:
        return _copy_of(self._original) if self._copies else build(self._original, self.game, seed)

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        game, actions = decisions.game, []
        for instance, observation, mask in zip(memory, decisions.observations, decisions.masks, strict=True):
            try:
                answer = instance.act(observation.copy(), mask.copy())
            except AgentError:
                raise
            except Exception as error:
                raise fault(game, observation, f"the agent raised {type(error).__name__}: {error}") from error
            actions.append(legal_action(answer, game, observation, mask))
        return np.array(actions)

    def update(self, memory: Array, moves: Moves) -> Array:
        for instance, seat, action in zip(memory, moves.deciding.tolist(), moves.actions.tolist(), strict=True):
            _tell(instance, "observe", seat, action)
        return memory


class FromChoose(Agent):
    """An agent with `initial_memory` and `choose`, and perhaps `update`."""

    remembers = True

    def __init__(self, game: Game, instance: Any) -> None:
        super().__init__(game)
        self.instance = instance

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        return self._memory("initial_memory", len(places), places, earlier)

    def update(self, memory: Array, moves: Moves) -> Array:
        return self._memory("update", len(moves), memory, moves) if _has(self.instance, "update") else memory

    def _memory(self, method: str, count: int, *arguments: object) -> Array:
        try:
            memory = getattr(self.instance, method)(*arguments)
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
            answer = np.asarray(self.instance.choose(decisions.take(np.arange(len(decisions))), memory))
        except AgentError:
            raise
        except Exception as error:
            problem = f"the agent raised {type(error).__name__}: {error}"
            which = f", in a batch of {len(decisions)} with the first" if len(decisions) > 1 else ""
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


def _has(instance: object, method: str) -> bool:
    return callable(getattr(instance, method, None))


def _has_memory(instance: object) -> bool:
    return _has(instance, "observe") or _has(instance, "reset")


def _is_for_batches(instance: Any) -> bool:
    """A wrapper that forwards every attribute to one of our agents is known by its other methods."""
    has_both = _has(instance, "initial_memory") and _has(instance, "choose")
    return has_both and not isinstance(getattr(instance.choose, "__self__", None), Agent)


def _takes_seed(given: Any) -> bool:
    return isinstance(given, type) and "seed" in inspect.signature(given).parameters


def _tell(instance: object, method: str, *arguments: int) -> None:
    """Call `reset(seat)` or `observe(seat, action)` on an instance that has it."""
    if _has(instance, method):
        try:
            getattr(instance, method)(*arguments)
        except Exception as error:
            raise AgentError(f"the agent's {method}{arguments} raised {type(error).__name__}: {error}") from error


def _copy_of(instance: Any) -> Any:
    try:
        return copy.deepcopy(instance)
    except Exception as error:
        raise AgentError(
            f"{type(instance).__name__} has memory, so each seat needs its own, and it can't be copied ({error}): "
            "pass its class instead"
        ) from error
