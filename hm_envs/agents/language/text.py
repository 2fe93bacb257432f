"""A function from a prompt to an answer, such as a language model, as an agent."""

import inspect
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hm_envs.agents.checks import read_observations
from hm_envs.agents.interface import NO_PROPOSAL, Agent, Decisions
from hm_envs.agents.language.answers import read_move
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.engine.state import State
from hm_envs.errors import AgentError, IllegalMoveError, UnknownMoveError

# The version covers all that the model reads, the games' own texts included.
PROMPT = "prompt-v1"
ADVICE_PROMPT = "prompt-v2"  # the same for its own moves, and another text for a partner's proposal
RETRIES = 2
UNCONFIRMED_CALLS = 1000  # the most that a Python program makes without saying so
Ask = Callable[[str], str]

_QUOTED = 200  # characters of a refused answer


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

    def __init__(self, game: Game, function: Ask, retries: int = RETRIES) -> None:
        super().__init__(game)
        if not callable(function) or isinstance(function, type):
            raise AgentError(f"a text agent is a function from a prompt to an answer, not {function!r}")
        if inspect.iscoroutinefunction(function):
            raise AgentError("a text agent's function can't be async: hm-envs calls it from several threads instead")
        self.function, self._retries = function, retries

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
        text = prompt(state, self._retries, proposal, advice_left)
        for left in range(self._retries, -1, -1):
            answer = self.ask(text)
            try:
                return read_move(state, answer)
            except (UnknownMoveError, IllegalMoveError) as error:
                refusal = f"{answer.strip()[-_QUOTED:]!r}, was refused: {error}"
            text += f"\n\nYour answer, {refusal}\nAnswer again with one of the legal moves. Tries left: {left}."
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


def prompt(state: State, retries: int = RETRIES, proposal: int = NO_PROPOSAL, advice_left: int = 0) -> str:
    """The rules come first and never change, so that a service can cache them."""
    chances = f"gets up to {retries} more tries, and then loses" if retries else "loses"
    return "\n\n".join(
        [
            "You are playing a cooperative tabletop game. Choose the move that gives the best chance to win.",
            state.game.explain_rules(),
            f"THE TABLE NOW\n{state}",
            "LEGAL MOVES\n" + "\n".join(f"- {move}" for move in state.legal_moves()),
            *([] if proposal == NO_PROPOSAL else [_proposal(state.game.action_names[proposal], advice_left)]),
            'You may reason first. End with one line of the form "Move: NAME", where NAME is one of the legal moves. '
            f"An answer without exactly one legal move {chances} the game.",
        ]
    )


def _proposal(move: str, advice_left: int) -> str:
    return (
        f"A PARTNER'S PROPOSAL\nIt is not your turn. The player whose turn it is proposes: {move}\n"
        "Name that same move to stay silent, which is free. Name another to advise it. The player may or may not take "
        f"your advice, and either way it uses up one piece. Pieces of advice left for this game: {advice_left}."
    )
