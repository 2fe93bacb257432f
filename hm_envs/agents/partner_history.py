"""An agent that is shown its partners' latest moves, as an environment with `partner_history` shows them."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from hm_envs.agents.checks import read_observations
from hm_envs.agents.interface import HISTORY, Agent, Decisions, Moves, Places, drawn_from
from hm_envs.agents.memoryless import Memoryless
from hm_envs.engine.core import Array
from hm_envs.errors import AgentError

Shown = TypeVar("Shown", bound=Decisions)


class WithHistory(Agent):
    """A place's memory is the history, with the inner agent's own memory beside it."""

    remembers = True
    is_ours = False

    def __init__(self, inner: Agent) -> None:
        super().__init__(inner.game)
        self._inner, self.advises, self.batched = inner, inner.advises, inner.batched
        self.random: np.random.Generator | None = None  # for `act` alone

    def afresh(self) -> Agent:
        return type(self)(self._inner.afresh())

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        own = self._inner.initial_memory(places, None if earlier is None else earlier["own"])
        return _joined(np.zeros((len(places), 2, HISTORY), np.int8), own)

    def update(self, memory: Array, moves: Moves) -> Array:
        own = self._inner.update(memory["own"], _shown(moves, memory))
        history, theirs = memory["history"].copy(), moves.seats_away > 0
        history[theirs, :, 1:] = history[theirs, :, :-1]
        history[theirs, 0, 0], history[theirs, 1, 0] = moves.actions[theirs] + 1, moves.seats_away[theirs]
        return _joined(history, own)

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        return self._inner.choose(_shown(decisions, memory), memory["own"])


class WithHistoryAndAct(WithHistory):
    """Around an agent with no memory of its own, so that it can also answer an environment's observations."""

    _inner: Memoryless

    def probabilities(self, observations: Array, masks: Array) -> Array:
        _, talk, masks = read_observations(self.game, observations, masks)
        size = len(self.game.fields) + 2 * HISTORY
        if np.shape(observations)[1] < size:
            raise AgentError("this agent needs its partners' moves: make the environment with partner_history=True")
        return self._inner.answers(np.asarray(observations)[:, :size], talk, masks)

    def act(self, observation: Array, mask: Array) -> int:
        self.random = self.random or np.random.default_rng()
        chances = self.probabilities(np.asarray(observation)[None], np.asarray(mask)[None])
        return int(drawn_from(chances, self.random.random(1))[0])


def with_history(inner: Agent) -> WithHistory:
    return WithHistoryAndAct(inner) if isinstance(inner, Memoryless) else WithHistory(inner)


def _shown(decisions: Shown, memory: Array) -> Shown:
    return replace(decisions, history=memory["history"].reshape(len(memory), -1))


def _joined(history: Array, own: Array) -> Array:
    memory = np.empty(len(own), [("history", np.int8, history.shape[1:]), ("own", own.dtype, own.shape[1:])])
    memory["history"], memory["own"] = history, own
    return memory
