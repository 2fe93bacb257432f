"""Asking an agent, and refusing an answer that can't be played with a message that shows the position."""

from typing import Any

import numpy as np

from hm_envs.agents.interface import TALK, Agent, Decisions, takes_extras
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError

# A float32 softmax misses 1 by about 1e-7, and a masked one may leak as much.
TOLERANCE = 1e-4
_ASKED_AGAIN = 256  # positions of each batch
_TIES = 0.02  # rounding differs with a batch's size, which may tip a near tie in at most this share of the positions


def read_observations(game: Game, observations: Array, masks: Array) -> tuple[Array, Array, Array]:
    """The game's own numbers, those of table talk (zeros if there are none), and the masks."""
    observations, masks, size = np.asarray(observations), np.asarray(masks), len(game.fields)
    extras = takes_extras(game, observations.shape[1]) if observations.ndim == 2 else None
    if extras is None or masks.shape != (len(observations), len(game.action_names)):
        raise AgentError(
            f"an agent for {game.title} takes observations of {size} numbers with masks of {len(game.action_names)}, "
            f"not arrays of shape {observations.shape} and {masks.shape}"
        )
    if not masks.any(axis=1).all():
        raise AgentError("the mask allows no action")
    _, talking = extras
    talk = observations[:, -TALK:].astype(np.int64) if talking else np.zeros((len(masks), TALK), np.int64)
    if talking and ((talk < 0) | (talk > (masks.shape[1], 127, game.player_counts[-1] - 1))).any():
        raise AgentError("the observation's last three numbers are not a proposal, advice left and a seat")
    return observations[:, :size], talk, masks


class _FaultError(AgentError):
    """It already shows the position."""


def fault(game: Game, observation: Array, problem: str) -> AgentError:
    return _FaultError(f"{problem} in this position:\n{game.state_seen(observation[: len(game.fields)])}")


def legal_action(answer: Any, game: Game, observation: Array, mask: Array) -> int:
    number = np.asarray(answer)
    if number.size != 1 or number.dtype.kind not in "iu" or not 0 <= number.item() < len(mask):
        raise fault(game, observation, f"the agent answered {answer!r}, not an action from 0 to {len(mask) - 1},")
    action = int(number.item())
    if not mask[action]:
        why = game.presenter.refusal(game.recall(observation[None, : len(game.fields)])[0], action).message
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
    return legal_probabilities(answer, game, observations, masks)


def exact_probabilities(agent: Agent, decisions: Decisions) -> Array:
    """The answers for an exact score. A user's agent has to show that they depend on the position alone."""

    def ask(asked: Decisions) -> Array:
        return agent.choose(asked, np.zeros(len(asked), bool))

    def differing(first: Array, second: Array) -> Array:
        return np.flatnonzero((abs(first - second) > TOLERANCE).any(axis=1))

    answer = ask(decisions)
    if agent.is_ours:
        return answer
    places = np.arange(len(decisions))[:: -max(2, len(decisions) // _ASKED_AGAIN)]
    some = decisions.take(places)
    again = ask(some)
    if len(moved := differing(answer[places], again)):
        game, observation = decisions.game, some.observations[moved[0]]
        advice = "An agent that draws lots, or keeps notes, needs act() in place of probabilities(). That was"
        if len(differing(again, ask(some))) or len(differing(answer, ask(decisions))):
            raise fault(game, observation, f"the agent answered differently when asked again. {advice}")
        if len(moved) > max(2, _TIES * len(some)):
            problem = "the agent's answer depends on the rest of its batch,"
            raise fault(game, observation, f"{problem} as with batch normalisation left in training,")
    return answer


def legal_probabilities(answer: Array, game: Game, observations: Array, masks: Array) -> Array:
    if answer.shape != masks.shape:
        raise fault(game, observations[0], f"the agent's probabilities have shape {answer.shape}, not {masks.shape},")
    legal = answer * masks
    totals, legal_totals = answer @ np.ones(masks.shape[1]), legal @ np.ones(masks.shape[1])
    sound = (abs(totals - 1) <= TOLERANCE) & (abs(legal_totals - 1) <= TOLERANCE)
    if not sound.all() or answer.min(initial=0) < 0:
        i = int(np.argmin(sound & (answer >= 0).all(axis=1)))
        raise fault(game, observations[i], _flaw(game, answer[i], masks[i]))
    legal /= legal_totals[:, None]
    return np.ascontiguousarray(legal)


def _flaw(game: Game, chances: Array, mask: Array) -> str:
    if not np.isfinite(chances).all():
        return "the agent's probabilities hold NaN or infinity"
    if chances.min() < 0:
        return f"the agent gave {game.action_names[chances.argmin()]!r} a negative probability"
    if abs(chances.sum() - 1) > TOLERANCE:
        return f"the agent's probabilities sum to {chances.sum():.6g}, not 1,"
    action = int(np.argmax(chances * (mask == 0)))
    return f"the agent gave the illegal move {game.action_names[action]!r} a probability of {chances[action]:.3g}"
