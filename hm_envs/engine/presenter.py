"""What people are told of a game. A game without a presenter of its own gets this plain one."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hm_envs.engine.core import OUTCOME, Array
from hm_envs.engine.layout import plain_data
from hm_envs.engine.state import State, completed
from hm_envs.errors import SettingsError
from hm_envs.reporting.wording import dotted

if TYPE_CHECKING:
    from hm_envs.engine.game import Game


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
    field_labels: Mapping[str, str] = {}  # what the correction form calls keys of `public_state`
    moves_have_amounts = False  # whether moves that differ only in their numbers can share a line
    advice_needs_proposal = False  # whether a player must propose a move before asking for advice
    epilogue = ""  # how the story ends, whatever became of the plan
    author = ""  # whom reports credit
    draws_pictures = False

    def __init__(self, game: "Game") -> None:
        self.game = game
        self._call = game.tables.questions.call

    def describe(self, row: Array) -> str:
        """The position as text, whose last line says who decides or how the game ended."""
        own = self._call(self.game.rulebook.describe, self.game.position(row))
        return f"{str(own).rstrip() if own else self.board(row)}\n{self.headline(row)}"

    def board(self, row: Array) -> str:
        shown = plain_data(self.game.position(row))
        return "\n".join([f"{self.game.title}.", *(f"  {in_words(key)}: {in_words(shown[key])}" for key in shown)])

    def headline(self, row: Array) -> str:
        seat = State(self.game, row).seat
        return self.ending(row) or ("Drawing." if seat is None else f"Seat {seat + 1}: choose a move.")

    def picture(self, row: Array) -> Array:
        return self.drawing(row, self.headline(row), [])

    def drawing(self, row: Array, headline: str, notes: Sequence[str]) -> Array:
        """The picture, with these words above and below it."""
        raise SettingsError(f"{self.game.title} has no pictures: use its text view")

    def explain_rules(self) -> str:
        """The complete rules of this variant, as text."""
        if not (text := self.game.rulebook_type.__doc__):
            raise SettingsError(f"{self.game.title} has no text of its rules")
        return self.filled_in(inspect.cleandoc(text))

    def filled_in(self, text: str) -> str:
        values = {"players": self.game.players, **self.game.rules.model_dump(mode="json")}
        return re.sub(r"\{(\w+)\}", lambda key: in_words(values[key[1]]) if key[1] in values else key[0], text)

    def refusal(self, row: Array, action: int) -> Refusal:
        """Why a masked action is illegal at this decision."""
        move = self.game.action_names[action]
        for refuses, name in self.game.tables.questions.rules.items():
            if reason := self._call(refuses, self.game.position(row), move):
                return Refusal(name, reason if isinstance(reason, str) else f"{move!r} breaks the rule {name!r}")
        legal = ", ".join(State(self.game, row).legal_moves())
        return Refusal("legal moves", f"{move!r} is not among the legal moves: {legal}")

    def facts(self, row: Array) -> dict[str, Any]:
        """What a board in a browser shows beyond `public_state`, as JSON data."""
        return {"text": self.describe(row), "words": self.words}

    @property
    def words(self) -> dict[str, Any]:
        """For each part of a position that is a word, or a list of them, the words that it may be."""
        layout = self.game.layout
        return {
            name: words for name, part in layout.parts.items() if part.span and (words := layout.words[part.span[0]])
        }

    def role(self, row: Array) -> str:
        """The job of whoever makes this decision."""
        return "player"

    def effect(self, row: Array, action: int) -> str:
        """A short phrase with a legal action's real cost and result."""
        own = self._call(self.game.rulebook.describe_move, self.game.position(row), self.game.action_names[action])
        return str(own) if own else self.usual_effect(row, action)

    def usual_effect(self, row: Array, action: int) -> str:
        before, after = (plain_data(self.game.position(each)) for each in (row, self.row_after(row, action)))
        return ", ".join(changes_between(before, after)) or "play moves on"

    def purpose(self, row: Array, action: int) -> str:
        """A sentence on what a legal action does for the plan, from what everyone can see."""
        return ""

    def needs(self, row: Array) -> list[Need]:
        """What each goal still takes, the nearest first."""
        return []

    def advantage(self, row: Array, action: int, other: int) -> str:
        """A sentence on what one legal action has over another, from what everyone can see, if it has anything."""
        return ""

    def goal(self) -> str:
        """How the game is won, to follow "Goal:"."""
        return ""

    def closing(self, row: Array) -> str:
        """If the result is settled but the rules still ask for moves or draws, a sentence that says so."""
        return ""

    def deck_sizes(self) -> dict[str, int]:
        """By each deck's name, how many of the published kinds of card it holds."""
        return {}

    def corrected(self, before: Array, after: Array) -> str:
        """How a correction changed the position, in the words of its form."""
        old, new = (dict(dotted(self.game.public_state(row))) for row in (before, after))

        def shown(value: Any) -> str:
            if isinstance(value, list):
                return f"({', '.join(in_words(part).capitalize() for part in value)})" if value else "none"
            return ("no", "yes")[value] if isinstance(value, bool) else in_words(value)

        def label(key: str) -> str:
            return self.field_labels.get(key) or in_words(key.replace(".", " ")).capitalize()

        changed = [key for key in old | new if key != "seat" and old.get(key) != new.get(key)]
        return ", ".join(f"{label(key)} from {shown(old.get(key))} to {shown(new.get(key))}" for key in changed)

    def rules_as_played(self) -> tuple[dict[str, Any], str]:
        """The changed keys that play as another value than they were given, and a sentence that says why."""
        return {}, ""

    def deal_shown(self, row: Array) -> str | None:
        """In a game with `deal_keys`, the chance outcome that lays out what this position shows under those keys."""
        return None

    def after(self, row: Array, action: int) -> dict[str, Any]:
        return self.game.public_state(self.row_after(row, action))

    def row_after(self, row: Array, action: int) -> Array:
        after = row.copy()
        self.game.apply(after[None], np.array([action]))
        return after

    def ending(self, row: Array) -> str:
        """A sentence on how a finished game ended. Empty while play goes on."""
        return ("", "The game is won.", "The game is lost.")[int(row[OUTCOME])]

    def read_draw(self, text: str) -> str:
        """The chance outcome that a person typed, possible here or not. Raises UnknownMoveError."""
        cards = {in_words(name.removeprefix("draw ")): name for name in self.game.chance_names}
        typed = re.sub(r"^draw ", "", " ".join(in_words(text).lower().split()))
        return cards[completed(typed, "card", tuple(cards))]


def in_words(value: Any) -> str:
    """A name, or a part of a position, as people read it."""
    if isinstance(value, Mapping):
        return ", ".join(f"{count} {in_words(kind)}" for kind, count in value.items() if count) or "empty"
    if isinstance(value, list):
        return f"[{', '.join(map(in_words, value))}]"
    return "none" if value is None else str(value).replace("_", " ")


def changes_between(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    """A phrase for each part of a position that a move has changed, but for its time."""
    for key, value in after.items():
        if key in ("turn", "phase", "dealt") or value == (earlier := before.get(key, value)):
            continue
        if isinstance(value, Mapping):
            for kind, count in value.items():
                if change := count - earlier[kind]:
                    yield f"{in_words(key)} {'gains' if change > 0 else 'loses'} {abs(change)} {in_words(kind)}"
        else:
            yield f"{in_words(key)} becomes {in_words(value)}"
