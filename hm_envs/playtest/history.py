"""A game as the replay of its events. It never draws, solves or stores."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from hm_envs._settings import unknown
from hm_envs.errors import HmEnvsError, PositionError
from hm_envs.games import make_game
from hm_envs.games.game import Game
from hm_envs.games.state import State
from hm_envs.playtest import events as e
from hm_envs.playtest import limits
from hm_envs.playtest.errors import SeatError, TableError


@dataclass(frozen=True, eq=False)
class Step:
    """A move, a draw or a correction that still stands."""

    event: e.Move | e.Draw | e.Correction
    before: State
    after: State

    @cached_property
    def role(self) -> str:
        return self.before.game.presenter.role(self.before.row)

    @cached_property
    def effect(self) -> str:
        game = self.before.game
        if not isinstance(self.event, e.Move):
            return ""
        return game.presenter.effect(self.before.row, game.action_names.index(self.event.move))


@lru_cache(maxsize=256)  # every event makes a new History, and building a game costs more than playing a move
def _with_deal(game: Game, outcome: str) -> Game:
    return game.with_deal(outcome)


@dataclass(frozen=True, eq=False)
class History:
    """It never changes, so a thread can go on reading one while the table moves on."""

    setup: e.Setup
    game: Game  # with the decks as last counted
    events: tuple[e.Event, ...] = ()
    steps: tuple[Step, ...] = ()
    changed: int = 0  # the version at which the position became what it is
    hints: bool = False
    abandoned: bool = False

    @staticmethod
    def begin(setup: e.Setup) -> "History":
        game = make_game(setup.game, len(setup.seats), setup.rules)
        limits.check_size(game)
        return History(setup, game, hints=setup.hints)

    @property
    def version(self) -> int:
        return len(self.events)

    @property
    def state(self) -> State:
        return self.state_after(len(self.steps))

    @property
    def moves(self) -> int:
        return sum(isinstance(step.event, e.Move) for step in self.steps)

    @property
    def copied(self) -> int:
        """How many of the first steps, and events, come from the game that this one plays on from."""
        return self.setup.played_on.steps if self.setup.played_on else 0

    @property
    def status(self) -> str:
        """`playing`, `won`, `lost` or `abandoned`."""
        return "abandoned" if self.abandoned else self.state.outcome or "playing"

    @property
    def deciding(self) -> int | None:
        return None if self.abandoned else self.state.seat

    @cached_property
    def dealt_game(self) -> Game | None:
        """The rules with this game's deal fixed, which is all that needs solving. None until that is known."""
        if not self.game.deal_keys:
            return self.game
        draws = [step.event.outcome for step in self.steps if isinstance(step.event, e.Draw)]
        return _with_deal(self.game, draws[-1]) if draws else None

    def by_person(self, step: Step) -> bool:
        if isinstance(step.event, e.Move):
            return self.setup.seats[step.event.seat].agent is None
        return isinstance(step.event, e.Correction) or step.event.entered

    def state_after(self, steps: int) -> State:
        return self.steps[steps - 1].after if steps else self.game.initial_state()

    def next_draw(self) -> str:
        """What the seed deals here, as it would in the environments."""
        drawn = [step.before.row for step in self.steps if isinstance(step.event, e.Draw)]
        return self.game.chance_names[self.game.next_draw(self.setup.seed, np.array([*drawn, self.state.row]))]

    def could_draw(self, outcome: str) -> bool:
        """Whether it belongs to the deck now being drawn from, even if the counts leave none of it."""
        if outcome in self.state.chance_outcomes():
            return True
        for key in self.game.deck_keys:
            with suppress(HmEnvsError):
                larger = replace(self, **self._recounted({key: getattr(self.game.rules, key) + 1}))
                if outcome in larger.state.chance_outcomes():
                    return True
        return False

    def then(self, events: Iterable[e.Event]) -> "History":
        """Raises for an event that can't follow."""
        history = self
        for event in events:
            history._check(event)
            changed = history.version + 1 if isinstance(event, e.Change) else history.changed
            history = replace(history, events=(*history.events, event), changed=changed, **history._changes(event))
        return history

    def check_dealt(self) -> None:
        if self.dealt_game is None:
            raise TableError("enter the deal before correcting the position")

    def _check(self, event: e.Event) -> None:
        if self.version >= limits.EVENTS:
            raise TableError(f"a game holds at most {limits.EVENTS:,} events: play on from its review in a new one")
        for kinds, most, what in (
            (e.Note | e.Rating, limits.NOTES, "notes and ratings"),
            (e.Correction | e.Recount, limits.CORRECTIONS, "corrections"),
            (e.Attempt | e.Hint | e.Advice | e.Hints | e.Resume, limits.ASIDES, "hints, advice and illegal attempts"),
        ):
            if isinstance(event, kinds) and sum(isinstance(old, kinds) for old in self.events) >= most:
                raise TableError(f"a game holds at most {most:,} {what}")
        seat = getattr(event, "seat", None)
        if seat is not None and seat >= self.game.players:
            raise TableError(f"there is no seat {seat + 1} at a table of {self.game.players}")
        if self.abandoned and not isinstance(event, e.Note | e.Rating):
            raise TableError("this game was abandoned: play on from its review")

    def _changes(self, event: e.Event) -> dict[str, Any]:
        match event:
            case e.Move() | e.Draw() | e.Correction():
                if isinstance(event, e.Correction):
                    self.check_dealt()
                return {"steps": (*self.steps, _step(self.state, event))}
            case e.Recount():
                return self._recounted(event.counts)
            case e.TakeBack():
                if not self.copied <= event.steps < len(self.steps):
                    raise TableError("there is nothing to take back")
                return {"steps": self.steps[: event.steps]}
            case e.Abandon():
                if self.state.outcome:
                    raise TableError(f"the game is over: it was {self.state.outcome}")
                return {"abandoned": True}
            case e.Hints():
                return {"hints": event.on}
            case e.Rating() if self.status == "playing":
                raise TableError("a rating comes at the end of the game: add a note for now")
            case e.Note() if event.move > self.moves:
                raise TableError(f"there is no move {event.move} yet")
        return {}

    def _recounted(self, counts: Mapping[str, int]) -> dict[str, Any]:
        if not self.game.deck_keys:
            raise TableError(f"{self.game.title} has no deck to count")
        for key in counts:
            if key not in self.game.deck_keys:
                raise TableError(unknown("count", key, self.game.deck_keys))
        game = self.game.variant(rules=counts)
        limits.check_size(game)
        steps: list[Step] = []
        for old in self.steps:
            try:
                steps.append(_step(steps[-1].after if steps else game.initial_state(), old.event))
            except HmEnvsError as error:
                raise TableError(f"those counts don't fit the cards seen so far: {error}") from None
        return {"game": game, "steps": tuple(steps)}


def _step(before: State, event: e.Move | e.Draw | e.Correction) -> Step:
    if isinstance(event, e.Correction):
        return Step(event, before, position(before.game, event.table))
    after, game = before.copy(), before.game
    name, names = (event.move, game.action_names) if isinstance(event, e.Move) else (event.outcome, game.chance_names)
    if name not in names:
        raise TableError(unknown(event.kind, name, names[:40]))
    after.apply(name)
    if isinstance(event, e.Move) and event.seat != before.seat:
        raise SeatError(f"it is seat {(before.seat or 0) + 1}'s decision, not seat {event.seat + 1}'s")
    return Step(event, before, after)


def position(game: Game, table: Mapping[str, Any]) -> State:
    """A position from the host. Whose turn it is follows from the rest."""
    try:
        return game.state_from({key: value for key, value in table.items() if key != "seat"})
    except (TypeError, AttributeError):
        raise PositionError(f"not a position of {game.title}: a value is of the wrong kind") from None
