"""Reading and rewarding a model's answers, in the forms that TRL's trainers take. It imports nothing of TRL's."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hm_envs.agents.language import answers
from hm_envs.engine.game import Game
from hm_envs.engine.registry import make_game
from hm_envs.engine.state import State
from hm_envs.errors import IllegalMoveError, UnknownMoveError
from hm_envs.llm.text_env import make_text_env

NO_MOVE_REWARD = -1.25  # below that of any move, even one that throws away a certain win
Completion = str | Sequence[Mapping[str, Any]]  # text, or the messages of a chat


def read_move(answer: str, state: State) -> str | None:
    """The name of the legal move that an answer settles on, or None. `bench` reads answers in the same way."""
    try:
        move = answers.read_move(state, answer)
    except (UnknownMoveError, IllegalMoveError):
        return None
    return (state.game.action_names + state.game.chance_names)[move]


def make_reward(
    game: str | Game, players: int | None = None, rules: Mapping[str, Any] | None = None
) -> Callable[..., list[float]]:
    """A reward function for TRL, for a dataset of this game's `problems`.

    A move's reward is minus the win probability that it gives away. An answer with no legal move gets -1.25.
    """
    table = make_game(game, players, rules)

    def reward(completion: Completion, position: Mapping[str, Any], values: Mapping[str, float | None]) -> float:
        answer = completion if isinstance(completion, str) else completion[-1]["content"] or ""
        if (move := read_move(answer, table.state_from(position))) is None:
            return NO_MOVE_REWARD
        # A dataset gives every row the moves of all its rows, with None for those that aren't legal in it.
        known = {name: value for name, value in values.items() if value is not None}
        return known[move] - max(known.values())

    def value_kept(
        completions: Sequence[Completion], position: Sequence[Any], values: Sequence[Any], **_: object
    ) -> list[float]:
        return [reward(*each) for each in zip(completions, position, values, strict=True)]

    return value_kept


def make_tool_env(game: str | Game, **options: Any) -> type:
    """A class for TRL's `environment_factory`, in which a model plays a whole game through the tool `play`.

    It takes the arguments of `make_text_env`. The reward is the environment's, summed over the game. A dataset's `seed`
    column gives all the rollouts of a group the same deal.
    """
    options = {"costs": bool(options.get("turns_left")), **options}  # only a late start needs them, to be winnable
    make_text_env(game, **options)  # so that a bad argument is an error here, and not inside the trainer

    class Table:
        def __init__(self) -> None:
            self._env, self._reward, self._over = make_text_env(game, **options), 0.0, True

        def reset(self, seed: int | None = None, **_: object) -> str:
            self._reward, self._over = 0.0, False
            return f"{self._env.reset(seed=seed)[0]}\n\nMake each move with the tool `play`, until the game is over."

        def play(self, move: str) -> str:
            """Make a move in the game.

            Args:
                move: The name of one legal move.

            Returns:
                The position in which you move next, or how the game ended.
            """
            if self._over:
                return "The game is over."
            text, reward, self._over, *_ = self._env.step(f"Move: {move}")
            self._reward += reward
            return text.split(self._env.game.explain_rules())[-1].lstrip()  # the chat has the rules already

        def get_reward(self) -> float:
            return self._reward

    return Table
