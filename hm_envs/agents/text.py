"""A function from a prompt to an answer, such as a language model, as an agent."""

import inspect
from collections.abc import Callable

from hm_envs.agents.answers import read_move
from hm_envs.errors import AgentError, IllegalMoveError, UnknownMoveError
from hm_envs.games.core import Array
from hm_envs.games.game import Game
from hm_envs.games.state import State

# The version covers all that the model reads, the games' own texts included.
PROMPT = "prompt-v1"
RETRIES = 2
Ask = Callable[[str], str]

_QUOTED = 200  # characters of a refused answer


class Forfeit(AgentError):
    """No try named a legal move, which loses the game."""


class ServiceError(AgentError):
    """The function gave no answer, which says nothing of how it plays."""


class TextAgent:
    def __init__(self, game: Game, function: Ask) -> None:
        if not callable(function) or isinstance(function, type):
            raise AgentError(f"a text agent is a function from a prompt to an answer, not {function!r}")
        if inspect.iscoroutinefunction(function):
            raise AgentError("a text agent's function can't be async: hm-envs calls it from several threads instead")
        self.game, self.function = game, function

    def act(self, observation: Array, mask: Array) -> int:
        return self.choose(self.game.state_seen(observation))

    def choose(self, state: State, ask: Ask | None = None, retries: int = RETRIES) -> int:
        """Better than `act` where the position is at hand, since an observation leaves out some of the table."""
        text = prompt(state, retries)
        for left in range(retries, -1, -1):
            answer = (ask or self.ask)(text)
            try:
                return read_move(state, answer)
            except (UnknownMoveError, IllegalMoveError) as error:
                refusal = f"{answer.strip()[-_QUOTED:]!r}, was refused: {error}"
            text += f"\n\nYour answer, {refusal}\nAnswer again with one of the legal moves. Tries left: {left}."
        raise Forfeit(f"the agent named no legal move. Its last answer, {refusal}, in this position:\n{state}")

    def ask(self, text: str) -> str:
        try:
            answer = self.function(text)
        except Exception as error:
            raise ServiceError(f"the text agent raised {type(error).__name__}: {error}") from error
        if not isinstance(answer, str):
            raise ServiceError(f"the text agent returned {type(answer).__name__}, not text")
        if not answer.strip():
            raise ServiceError("the text agent returned no text, and so no legal move: its service may have failed")
        return answer


def prompt(state: State, retries: int = RETRIES) -> str:
    """The rules come first and never change, so that a service can cache them."""
    chances = f"gets up to {retries} more tries, and then loses" if retries else "loses"
    return "\n\n".join(
        [
            "You are playing a cooperative tabletop game. Choose the move that gives the best chance to win.",
            state.game.explain_rules(),
            f"THE TABLE NOW\n{state}",
            "LEGAL MOVES\n" + "\n".join(f"- {move}" for move in state.legal_moves()),
            'You may reason first. End with one line of the form "Move: NAME", where NAME is one of the legal moves. '
            f"An answer without exactly one legal move {chances} the game.",
        ]
    )
