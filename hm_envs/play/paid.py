"""Calls to text agents cost money: how many a run will make, and asking before it makes any."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from hm_envs.agents.language.prompts import RETRIES, prompt
from hm_envs.agents.language.text import UNCONFIRMED_CALLS
from hm_envs.engine.game import Game
from hm_envs.errors import SettingsError, TooLargeError
from hm_envs.play.match import self_play

_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Estimate:
    calls: int  # if games run their full length and every answer is legal
    retries: int  # the most further calls that each of those can take
    recorded: int  # answers from an earlier run
    characters: int  # of one prompt
    subject: str = "This"

    def __str__(self) -> str:
        tokens = round(self.characters / _CHARACTERS_A_TOKEN, -2)
        text = f"{self.subject} takes about {self.calls:,} calls to text agents"
        text += f", with prompts of about {tokens:,.0f} tokens."
        if self.retries:
            text += f" Early losses take fewer, and illegal answers up to {self.retries + 1} times as many."
        if self.recorded:
            text += f" The transcripts hold {self.recorded:,} answers, which won't be asked for again."
        return text


Confirm = bool | Callable[[Estimate], bool] | None


def ask_first(estimate: Estimate, confirm: Confirm) -> None:
    """Raise unless the calls may be made."""
    if confirm is None and estimate.calls > UNCONFIRMED_CALLS:
        raise SettingsError(f"{estimate} Pass confirm=True to make them")
    if confirm is not None and not (confirm(estimate) if callable(confirm) else confirm):
        raise SettingsError(f"no calls were made. {estimate}")


def for_games(game: Game, games: float = 1, recorded: int = 0) -> Estimate:
    """For so many games with a text agent in every seat."""
    one_deal = game.with_deal(game.chance_names[0]) if game.deal_keys else game  # which is quicker to solve
    return Estimate(round(games * decisions(one_deal)), RETRIES, recorded, prompt_size(game))


def decisions(game: Game) -> int:
    """How many a long game has."""
    longest = 0
    for spec in ("random", "perfect"):
        with suppress(TooLargeError):
            longest = max(longest, *(len(list(self_play(spec, game, seed))) for seed in range(5)))
    return longest


def prompt_size(game: Game) -> int:
    return len(prompt(game.deal(0)))
