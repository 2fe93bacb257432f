"""What people are told of a game. A game without a presenter of its own gets this plain one."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from hm_envs.errors import SettingsError
from hm_envs.games.core import OUTCOME, Array
from hm_envs.games.state import State, completed

if TYPE_CHECKING:
    from hm_envs.games.game import Game


class Refusal(NamedTuple):
    rule: str
    message: str


class Need(NamedTuple):
    """A count that a player can make on the board. No play reaches the goal with less."""

    goal: str
    least: int
    left: int
    unit: str
    detail: str


class Presenter:
    rule_help: ClassVar[Mapping[str, str]] = {}  # a few words on each rule key, for a designer's form
    field_labels: ClassVar[Mapping[str, str]] = {}  # what the correction form calls keys of `public_state`
    moves_have_amounts: ClassVar[bool] = False  # whether moves that differ only in their numbers can share a line
    advice_needs_proposal: ClassVar[bool] = False  # whether a player must propose a move before asking for advice
    epilogue: ClassVar[str] = ""  # how the story ends, whatever became of the plan
    author: ClassVar[str] = ""  # whom reports credit
    draws_pictures: ClassVar[bool] = False

    def __init__(self, game: "Game") -> None:
        self.game = game

    def describe(self, row: Array) -> str:
        """The position as text, whose last line says who decides or how the game ended."""
        shown = self.game.public_state(row)
        lines = [f"  {_words(key)}: {value}" for key, value in shown.items() if key not in ("outcome", "seat")]
        return "\n".join([f"{self.game.title}.", *lines, self.headline(row)])

    def headline(self, row: Array) -> str:
        seat = State(self.game, row).seat
        return self.ending(row) or ("Drawing." if seat is None else f"Seat {seat + 1}: choose a move.")

    def picture(self, row: Array) -> Array:
        raise SettingsError(f"{self.game.title} has no pictures: use its text view")

    def explain_rules(self) -> str:
        """The complete rules of this variant, as text."""
        raise SettingsError(f"{self.game.title} has no text of its rules")

    def refusal(self, row: Array, action: int) -> Refusal:
        """Why a masked action is illegal at this decision."""
        legal = ", ".join(State(self.game, row).legal_moves())
        return Refusal("legal moves", f"{self.game.action_names[action]!r} is not among the legal moves: {legal}")

    def facts(self, row: Array) -> dict[str, Any]:
        """What a board in a browser shows beyond `public_state`, as JSON data."""
        return {"text": self.describe(row)}

    def role(self, row: Array) -> str:
        """The job of whoever makes this decision."""
        return "player"

    def effect(self, row: Array, action: int) -> str:
        """A short phrase with a legal action's real cost and result."""
        before, after = self.game.public_state(row), self.after(row, action)
        changed = [
            key for key in after if after[key] != before[key] and key not in ("outcome", "seat", "turn", "phase")
        ]
        return ", ".join(f"{_words(key)} becomes {after[key]}" for key in changed) or "play moves on"

    def purpose(self, row: Array, action: int) -> str:
        """A sentence on what a legal action does for the plan, from what everyone can see."""
        return ""

    def needs(self, row: Array) -> list[Need]:
        """What each goal still takes, the nearest first."""
        return []

    def rules_as_played(self) -> tuple[dict[str, Any], str]:
        """The changed keys that play as another value than they were given, and a sentence that says why."""
        return {}, ""

    def deal_shown(self, row: Array) -> str | None:
        """In a game with `deal_keys`, the chance outcome that lays out what this position shows under those keys."""
        return None

    def after(self, row: Array, action: int) -> dict[str, Any]:
        return self.game.public_state(self._row_after(row, action))

    def _row_after(self, row: Array, action: int) -> Array:
        after = row.copy()
        self.game.apply(after[None], np.array([action]))
        return after

    def ending(self, row: Array) -> str:
        """A sentence on how a finished game ended. Empty while play goes on."""
        return ("", "The game is won.", "The game is lost.")[int(row[OUTCOME])]

    def read_draw(self, text: str) -> str:
        """The chance outcome that a person typed, possible here or not. Raises UnknownMoveError."""
        cards = tuple(name.removeprefix("draw ") for name in self.game.chance_names)
        typed = re.sub(r"^draw ", "", " ".join(text.lower().split()))
        return f"draw {completed(typed, 'card', cards)}"


def _words(key: str) -> str:
    return key.replace("_", " ")
