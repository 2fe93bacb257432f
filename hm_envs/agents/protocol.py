"""What an agent is. Users' own need only `act` or `probabilities`; they don't inherit from anything."""

import copy
from abc import ABC, abstractmethod
from typing import Any, Protocol, Self

import numpy as np

from hm_envs.errors import AgentError
from hm_envs.games.core import Array
from hm_envs.games.game import Game

# A float32 softmax misses 1 by about 1e-7, and a masked one may leak as much.
TOLERANCE = 1e-4
# How many of the partners' moves an observation can add. No seat waits as many for its turn, under any rules.
HISTORY = 8


class Agent(Protocol):
    def act(self, observation: Array, mask: Array) -> int: ...


class Memoryless(ABC):
    """An agent whose choice depends on the table alone, which is what exact scoring needs."""

    # Whether its choice can depend on the player count. If not, its scores at all counts share their work.
    counts_players = True

    def __init__(self, game: Game, seed: int | None = None) -> None:
        self.game = game
        self._random = np.random.default_rng(seed)

    @abstractmethod
    def probabilities(self, observations: Array, masks: Array) -> Array:
        """Each action's probability, one row per observation."""

    def act(self, observation: Array, mask: Array) -> int:
        return self._draw(self, observation, mask)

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

    def _draw(self, chooser: "Memoryless", observation: Array, mask: Array) -> int:
        totals = chooser.probabilities(np.asarray(observation)[None], np.asarray(mask)[None])[0].cumsum()
        return int(totals.searchsorted(self._random.random() * totals[-1], side="right"))


def has_memory(agent: object) -> bool:
    return callable(getattr(agent, "observe", None)) or callable(getattr(agent, "reset", None))


def is_memoryless(agent: object) -> bool:
    """`act` alone proves nothing: it may draw lots or keep notes."""
    return callable(getattr(agent, "probabilities", None)) and not has_memory(agent)


def check_shapes(game: Game, observations: Array, masks: Array) -> tuple[Array, Array]:
    observations, masks = np.asarray(observations), np.asarray(masks)
    if observations.shape[1:] == (len(game.fields) + 2 * HISTORY,):
        observations = observations[:, : len(game.fields)]
    wanted = (len(observations), len(game.fields)), (len(observations), len(game.action_names))
    if (observations.shape, masks.shape) != wanted:
        raise AgentError(
            f"an agent for {game.title} takes observations of {wanted[0][1]} numbers with masks of {wanted[1][1]}, "
            f"not arrays of shape {observations.shape} and {masks.shape}"
        )
    if not masks.any(axis=1).all():
        raise AgentError("the mask allows no action")
    return observations, masks


class _FaultError(AgentError):
    """It already shows the position."""


def fault(game: Game, observation: Array, problem: str) -> AgentError:
    return _FaultError(f"{problem} in this position:\n{game.state_seen(observation)}")


def checked_action(agent: Any, game: Game, observation: Array, mask: Array) -> int:
    """The agent's move. One that can't be played is an error, and is never replaced."""
    try:
        answer = agent.act(observation.copy(), mask.copy())
    except AgentError:
        raise
    except Exception as error:
        raise fault(game, observation, f"the agent raised {type(error).__name__}: {error}") from error
    number = np.asarray(answer)
    if number.size != 1 or number.dtype.kind not in "iu" or not 0 <= number.item() < len(mask):
        raise fault(game, observation, f"the agent answered {answer!r}, not an action from 0 to {len(mask) - 1},")
    action = int(number.item())
    if not mask[action]:
        why = game.presenter.refusal(game.recall(observation[None])[0], action).message
        raise fault(game, observation, f"the agent chose {game.action_names[action]!r}, which is illegal ({why}),")
    return action


def checked_probabilities(agent: Any, game: Game, observations: Array, masks: Array) -> Array:
    """The agent's probabilities, which must be finite, legal and sum to 1."""
    try:
        answer = np.asarray(agent.probabilities(observations.copy(), masks.copy()), np.float64)
    except _FaultError:
        raise
    except Exception as error:
        if len(observations) > 1:
            # Halve the batch to find a position that the agent fails on.
            for half in (slice(len(masks) // 2), slice(len(masks) // 2, None)):
                checked_probabilities(agent, game, observations[half], masks[half])
        raise fault(game, observations[0], f"the agent raised {type(error).__name__}: {error}") from error
    if answer.shape != masks.shape:
        raise fault(game, observations[0], f"the agent's probabilities have shape {answer.shape}, not {masks.shape},")
    legal = answer * masks
    totals, legal_totals = answer @ np.ones(masks.shape[1]), legal @ np.ones(masks.shape[1])
    sound = (abs(totals - 1) <= TOLERANCE) & (abs(legal_totals - 1) <= TOLERANCE)
    if not sound.all() or answer.min(initial=0) < 0:
        i = int(np.argmin(sound & (answer >= 0).all(axis=1)))
        raise fault(game, observations[i], _flaw(game, answer[i], masks[i]))
    legal /= legal_totals[:, None]
    return legal


def _flaw(game: Game, chances: Array, mask: Array) -> str:
    if not np.isfinite(chances).all():
        return "the agent's probabilities hold NaN or infinity"
    if chances.min() < 0:
        return f"the agent gave {game.action_names[chances.argmin()]!r} a negative probability"
    if abs(chances.sum() - 1) > TOLERANCE:
        return f"the agent's probabilities sum to {chances.sum():.6g}, not 1,"
    action = int(np.argmax(chances * (mask == 0)))
    return f"the agent gave the illegal move {game.action_names[action]!r} a probability of {chances[action]:.3g}"


def tell(agent: object, event: str, *arguments: int) -> None:
    """Call `reset(seat)` or `observe(seat, action)` on an agent that has it."""
    if callable(method := getattr(agent, event, None)):
        try:
            method(*arguments)
        except Exception as error:
            raise AgentError(f"the agent's {event}{arguments} raised {type(error).__name__}: {error}") from error
