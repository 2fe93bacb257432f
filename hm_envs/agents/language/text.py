"""A function from a prompt to an answer, such as a language model, as an agent."""

import inspect
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hm_envs.agents.checks import read_observations
from hm_envs.agents.interface import NO_PROPOSAL, Agent, Decisions
from hm_envs.agents.language import prompts
from hm_envs.agents.language.answers import read_move
from hm_envs.agents.language.prompts import RETRIES
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.engine.state import State
from hm_envs.errors import AgentError, IllegalMoveError, UnknownMoveError

UNCONFIRMED_CALLS = 1000  # the most that a Python program makes without saying so
Ask = Callable[[str], str]


class Forfeit(AgentError):
    """No try named a legal move, which loses the game."""


class Tokens(NamedTuple):
    """As a service counted them."""

    prompt: int
    completion: int


class Answer(str):
    """An answer that says what it cost."""

    tokens: Tokens | None = None


class ServiceError(AgentError):
    """The function gave no answer, which says nothing of how it plays."""

    tokens: Tokens | None = None  # an answer that was cut off is still paid for


class TextAgent(Agent):
    advises = True
    batched = False  # a forfeit or a service's error ends every game of its batch

    def __init__(self, game: Game, function: Ask, retries: int = RETRIES, version: str | None = None) -> None:
        super().__init__(game)
        if not callable(function) or isinstance(function, type):
            raise AgentError(f"a text agent is a function from a prompt to an answer, not {function!r}")
        if inspect.iscoroutinefunction(function):
            raise AgentError("a text agent's function can't be async: hm-envs calls it from several threads instead")
        self.function, self._retries = function, retries
        self.prompt_version = prompts.checked(version or getattr(function, "prompt_version", prompts.FULL))

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        """The prompt shows the real position, of which an observation leaves some out."""
        assert decisions.advice_left is not None
        asked = enumerate(zip(decisions.proposals.tolist(), decisions.advice_left.tolist(), strict=True))
        return np.array([self.answer(decisions.state(i), *talk) for i, talk in asked])

    def act(self, observation: Array, mask: Array) -> int:
        observations, talk, _ = read_observations(self.game, np.asarray(observation)[None], np.asarray(mask)[None])
        proposal, left, away = talk[0].tolist()
        return self.answer(self.game.state_seen(observations[0]), proposal - 1 if away else NO_PROPOSAL, left)

    def answer(self, state: State, proposal: int, advice_left: int) -> int:
        text = prompts.prompt(state, self._retries, proposal, advice_left, self.prompt_version)
        for left in range(self._retries, -1, -1):
            answer = self.ask(text)
            try:
                return read_move(state, answer)
            except (UnknownMoveError, IllegalMoveError) as error:
                refusal = prompts.refusal(answer, error)
            text = prompts.again(text, refusal, left)
        raise Forfeit(f"the agent named no legal move. Its last answer, {refusal}, in this position:\n{state}")

    def ask(self, text: str) -> str:
        """A call that nobody has seen an estimate for. A paid service allows only so many."""
        if count := getattr(self.function, "count_unconfirmed_call", None):
            count()
        return self.call(text)

    def call(self, text: str) -> str:
        try:
            answer = self.function(text)
        except ServiceError:
            raise
        except Exception as error:
            raise ServiceError(f"the text agent raised {type(error).__name__}: {error}") from error
        if not isinstance(answer, str):
            raise ServiceError(f"the text agent returned {type(answer).__name__}, not text")
        if not answer.strip():
            raise ServiceError("the text agent returned no text, and so no legal move: its service may have failed")
        return answer
