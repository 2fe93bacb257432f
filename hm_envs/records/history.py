"""A game as the replay of its events. It never draws, solves or stores."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from hm_envs._settings import unknown
from hm_envs._shell import command_line
from hm_envs.engine.game import Game
from hm_envs.engine.registry import game_type
from hm_envs.engine.state import State
from hm_envs.errors import HmEnvsError, UnknownGameError
from hm_envs.records import attempts, limits
from hm_envs.records import events as e
from hm_envs.records.attempts import Refused
from hm_envs.records.errors import TableError
from hm_envs.records.steps import Step, StepEvent, played, recounted, redealt

__all__ = ["History", "Status", "Step", "Undone", "as_played", "rules_given"]
Status = Literal["playing", "won", "lost", "abandoned"]


class PlayedMove(NamedTuple):
    """A move that was made, whether or not it still stands."""

    version: int
    number: int
    move: str


class Undone(NamedTuple):
    """What one take-back removed."""

    seat: int | None
    moves_before: int
    steps: tuple[Step, ...]
    version: int  # at which they still stood
    ruled_out: bool


class Raised(NamedTuple):
    """An objection, whether or not the move that decided it still stands."""

    proposal: e.Proposal
    objection: e.Objection
    number: int  # of the move that it was about
    serial: int | None = None  # of that move, once it is played


@lru_cache(maxsize=256)  # every event makes a new History, and building a game costs more than playing a move
def _with_deal(game: Game, outcome: str) -> Game:
    return game.with_deal(outcome)


def rules_given(setup: e.Setup) -> Game:
    """Tables with the same rules share one game, and what it has worked out."""
    try:
        return _built(game_type(setup.game), len(setup.seats), json.dumps(setup.rules))
    except UnknownGameError:
        if not setup.game_file:
            raise
        command = command_line("hm-envs", "--game-file", setup.game_file)
        raise UnknownGameError(
            f"its game is in the file {setup.game_file}. If you trust that file, start the command with: {command}"
        ) from None


@lru_cache(maxsize=256)
def _built(kind: type[Game], players: int, rules: str) -> Game:
    return kind(players, json.loads(rules))


def as_played(game: Game) -> Game:
    """The same game, with each rule at the value that it really plays as."""
    rules, _ = game.presenter.rules_as_played()
    return game.variant(rules=rules) if rules else game


@dataclass(frozen=True, eq=False)
class History:
    """It never changes, so a thread can go on reading one while the table moves on."""

    setup: e.Setup
    game: Game  # with the decks as last counted
    events: tuple[e.Event, ...] = ()
    revision: int = 0  # it is another when an import has rewritten the stored events
    changed: int = 0  # the version at which the position became what it is
    entered: tuple[Step, ...] = ()  # the steps that still stand
    steps: tuple[Step, ...] = ()  # the same, under the deal as last corrected
    played: tuple[PlayedMove, ...] = ()  # by serial, from 1
    undone: tuple[Undone, ...] = ()  # since a person last played or entered anything
    proposal: e.Proposal | None = None
    objection: e.Objection | None = None  # to the proposal; while there is one, its owner has to decide
    raised: tuple[Raised, ...] = ()
    refused: tuple[Refused, ...] = ()
    before_recount: Game | None = None  # if the decks were recounted since a person last moved
    notes: tuple[e.TesterNote, ...] = ()  # each with its serial
    ratings: tuple[tuple[int, e.Rating], ...] = ()  # each with the ending that it is of, from 1
    endings: int = 0  # a take-back or a correction can reopen a game
    first: "History | None" = None  # as it was when it first ended
    hints: bool = False
    abandoned: bool = False

    @staticmethod
    def begin(setup: e.Setup) -> "History":
        game = as_played(rules_given(setup))
        return History(setup, game, hints=setup.hints)

    @property
    def version(self) -> int:
        return len(self.events)

    @property
    def state(self) -> State:
        return self.state_after(len(self.steps))

    @cached_property
    def moves(self) -> int:
        return self.moves_within(len(self.steps))

    @property
    def copied(self) -> int:
        """How many of the first steps, and events, come from the game that this one plays on from."""
        return self.setup.played_on.steps if self.setup.played_on else 0

    @property
    def status(self) -> Status:
        if self.abandoned:
            return "abandoned"
        return "playing" if (outcome := self.state.outcome) is None else "won" if outcome == "won" else "lost"

    @cached_property
    def deciding(self) -> int | None:
        return None if self.abandoned else self.state.seat

    @cached_property
    def names(self) -> list[str]:
        """Of the seats. Those that look alike get their seat's number."""
        names = [seat.name for seat in self.setup.seats]
        for _ in names:
            looks = [" ".join(name.casefold().split()) for name in names]
            if max((seen := Counter(looks)).values()) == 1:
                break
            names = [name + f" (seat {i + 1})" * (seen[looks[i]] > 1) for i, name in enumerate(names)]
        return names

    @cached_property
    def dealt_game(self) -> Game | None:
        """The rules with this game's deal fixed, which is all that needs solving. None until that is known."""
        if not self.game.deal_keys:
            return self.game
        draws = [step.event.outcome for step in self.steps if isinstance(step.event, e.Draw)]
        return _with_deal(self.game, draws[-1]) if draws else None

    @property
    def reopened(self) -> bool:
        """Whether play went on after the first ending."""
        return self.first is not None and (self.endings > 1 or self.status == "playing")

    @cached_property
    def counted(self) -> "History":
        """What reports count: the game up to its first ending, with the decks and the deal as last corrected."""
        if (first := self.first) is None:
            return self
        if first.game != self.game:
            with suppress(HmEnvsError):
                first = first._recounted({key: self.game.rule(key) for key in self.game.deck_keys})
        if self.setup.way == "printed" and self.entered and self.entered[0].event is first.entered[0].event:
            first = replace(first, steps=redealt(first.entered, self.state))
        return first

    def rules_broken(self, until: "History") -> list[str]:
        """One for each illegal attempt up to then. A move that only a mistyped card or deal forbade is none."""
        if self.setup.way != "printed":
            return [own.event.rule for own in until.refused]
        return list(attempts.rules_broken(until.refused, self.state))

    @property
    def withdrawn(self) -> list[Raised]:
        """The objections whose move was taken back, or that a correction or the game's end left undecided."""
        closed = self.raised[:-1] if self.objection else self.raised
        return [own for own in closed if own.serial is None or not self.stands(own.serial)]

    @property
    def decks_counted(self) -> bool:
        """Whether the decks' counts are the group's own, and not our assumption."""
        own = self.setup.way == "printed" or any(isinstance(event, e.Recount) for event in self.events)
        return own and bool(self.game.deck_keys)

    def advice_left(self, version: int | None = None) -> dict[int, int]:
        """By AI seat, now or at an earlier version. A take-back returns none."""
        spent = Counter(event.seat for event in self.events[:version] if isinstance(event, e.Objection))
        allowed = self.setup.advice or 0
        return {place: allowed - spent[place] for place, seat in enumerate(self.setup.seats) if seat.agent}

    def latest_ratings(self, ending: int) -> list[e.Rating]:
        """Each seat's last word on that ending, by the clock, since an import may bring an older one."""
        own = sorted((rating for of, rating in self.ratings if of == ending), key=lambda rating: rating.at)
        return list({rating.seat: rating for rating in own}.values())

    def serial_of(self, number: int, version: int) -> int | None:
        """The move that had this number at that version."""
        found = (i for i, move in enumerate(self.played, 1) if move.number == number and move.version <= version)
        return max(found, default=None)

    def stands(self, serial: int | None) -> bool:
        return serial is None or any(step.serial == serial for step in self.steps)

    def by_person(self, event: StepEvent) -> bool:
        if isinstance(event, e.Move):
            return self.setup.seats[event.seat].agent is None
        return isinstance(event, e.Correction) or event.entered

    def state_after(self, steps: int) -> State:
        return self.steps[steps - 1].after if steps else self.game.initial_state()

    def moves_within(self, steps: int) -> int:
        return sum(isinstance(step.event, e.Move) for step in self.steps[:steps])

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
                if outcome in self._recounted({key: self.game.rule(key) + 1}).state.chance_outcomes():
                    return True
        return False

    def then(self, events: Iterable[e.Event]) -> "History":
        """Raises for an event that can't follow."""
        history = self
        for event in events:
            history._check(event)
            before, history = history, history._after(event)
            changed = before.version + 1 if isinstance(event, e.Change) else before.changed
            history = replace(history, events=(*before.events, event), changed=changed)
            if history.status not in ("playing", before.status):
                history = replace(history, endings=before.endings + 1, first=before.first or history)
        return history

    def check_dealt(self) -> None:
        if self.dealt_game is None:
            raise TableError("enter the deal before correcting the position")

    def _check(self, event: e.Event) -> None:
        if self.version >= limits.EVENTS:
            raise TableError(f"a game holds at most {limits.EVENTS:,} events: play on from its review in a new one")
        for kinds, most, what in (
            (e.TesterNote | e.Rating, limits.NOTES, "notes and ratings"),
            (e.Correction | e.Recount, limits.CORRECTIONS, "corrections"),
            (
                e.Attempt | e.Hint | e.AskedAdvice | e.Hints | e.Resume,
                limits.ASIDES,
                "hints, advice and illegal attempts",
            ),
        ):
            if isinstance(event, kinds) and sum(isinstance(old, kinds) for old in self.events) >= most:
                raise TableError(f"a game holds at most {most:,} {what}")
        seat = getattr(event, "seat", None)
        if seat is not None and seat >= self.game.players:
            raise TableError(f"there is no seat {seat + 1} at a table of {self.game.players}")
        if self.abandoned and not isinstance(event, e.TesterNote | e.Rating):
            raise TableError("this game was abandoned: play on from its review")

    def _after(self, event: e.Event) -> "History":
        match event:
            case e.Move() | e.Draw() | e.Correction():
                return self._stepped(event)
            case e.Proposal():
                played(self.state, event)
                if self.objection or self.setup.seats[event.seat].agent:
                    raise TableError("a proposal comes from a person, once a decision")
                return replace(self, proposal=event)
            case e.Objection():
                if not self.proposal or self.objection or self.advice_left().get(event.seat, 0) < 1:
                    raise TableError("an objection answers a proposal, and comes from an AI that may still speak up")
                if event.move == self.proposal.move or event.move not in self.state.legal_moves():
                    raise TableError("an objection names another legal move")
                raised = Raised(self.proposal, event, self.moves + 1)
                return replace(self, objection=event, raised=(*self.raised, raised))
            case e.Attempt():
                return replace(self, refused=(*self.refused, Refused(event, self.moves, self.state)))
            case e.Recount():
                return replace(self._recounted(event.counts), before_recount=self.before_recount or self.game)
            case e.TakeBack():
                return self._taken_back(event)
            case e.Abandon():
                if self.state.outcome:
                    raise TableError(f"the game is over: it was {self.state.outcome}")
                return replace(self, abandoned=True, proposal=None, objection=None)
            case e.Hints():
                return replace(self, hints=event.on)
            case e.Rating():
                if self.status == "playing":
                    raise TableError("a rating comes at the end of the game: add a note for now")
                return replace(self, ratings=(*self.ratings, (self.endings, event)))
            case e.TesterNote():
                return replace(self, notes=(*self.notes, self._anchored(event)))
        return self

    def _stepped(self, event: StepEvent) -> "History":
        if isinstance(event, e.Correction):
            self.check_dealt()
        step, after = Step(event, self.state, played(self.state, event)), self
        if isinstance(event, e.Move):
            step = replace(step, serial=len(self.played) + 1, dispute=self._decided(event))
            after = self._moved(event, step.serial)
        elif isinstance(event, e.Correction):
            step = replace(step, changes=self.game.presenter.corrected(step.before.row, step.after.row))
        entered = (*self.entered, step)
        steps = redealt(entered, step.after) if isinstance(event, e.Correction) else (*self.steps, step)
        # What a correction rules out has still to be undone on the board.
        last = next(reversed(self.events), None)
        undone = () if self.by_person(event) and not (isinstance(last, e.TakeBack) and last.ruled_out) else self.undone
        refused = after.refused and attempts.mended(after.refused, self.moves + isinstance(event, e.Move), step.after)
        return replace(
            after, entered=entered, steps=steps, undone=undone, refused=refused, proposal=None, objection=None
        )

    def _moved(self, move: e.Move, serial: int) -> "History":
        after = replace(self, played=(*self.played, PlayedMove(self.version + 1, self.moves + 1, move.move)))
        if self.objection:
            after = replace(after, raised=(*self.raised[:-1], self.raised[-1]._replace(serial=serial)))
        if self.by_person(move):
            after = replace(after, refused=attempts.settled(self.refused), before_recount=None)
        return after

    def _decided(self, move: e.Move) -> tuple[e.Proposal, e.Objection] | None:
        if not (self.proposal and self.objection):
            if move.heeded is not None:
                raise TableError("there was no objection to decide on")
            return None
        if (move.move, move.heeded) not in ((self.proposal.move, False), (self.objection.move, True)):
            raise TableError(f"decide first: keep {self.proposal.move!r}, or take the advice, {self.objection.move!r}")
        return self.proposal, self.objection

    def _taken_back(self, event: e.TakeBack) -> "History":
        if not self.copied <= event.steps < len(self.steps):
            raise TableError("there is nothing to take back")
        entered = self.entered[: event.steps]
        if entered and entered[-1].void:
            raise TableError("that correction has to stay: the cards before it don't fit the decks' counts")
        steps = redealt(entered, entered[-1].after) if entered else ()
        gone = self.steps[event.steps :]
        undone = Undone(event.seat, self.moves_within(event.steps), gone, self.version, bool(event.ruled_out))
        after = replace(
            self, entered=entered, steps=steps, undone=(*self.undone, undone), proposal=None, objection=None
        )
        if any(isinstance(step.event, e.Move) and self.by_person(step.event) for step in gone):
            if event.ruled_out:
                raise TableError("a correction takes back no move of a person's")
            return replace(after, refused=attempts.settled(self.refused))
        if event.ruled_out and self.status != "playing":  # an ending that the true deal forbids never was
            return replace(after, endings=self.endings - 1, first=self.first if self.endings > 1 else None)
        return replace(after, refused=attempts.mended(self.refused, after.moves, after.state))

    def _anchored(self, note: e.TesterNote) -> e.TesterNote:
        if note.serial is None:
            if note.move > self.moves:
                raise TableError(f"there is no move {note.move} yet")
            return note.model_copy(update={"serial": self.serial_of(note.move, self.version)})
        if not 1 <= note.serial <= len(self.played) or self.played[note.serial - 1].number != note.move:
            raise TableError(f"there was no such move {note.move}")
        return note

    def _recounted(self, counts: Mapping[str, int]) -> "History":
        if not self.game.deck_keys:
            raise TableError(f"{self.game.title} has no deck to count")
        for key in counts:
            if key not in self.game.deck_keys:
                raise TableError(unknown("count", key, self.game.deck_keys))
        game = self.game.variant(rules=counts)
        steps = recounted(self.entered, game)
        return replace(self, game=game, entered=steps, steps=steps, proposal=None, objection=None)
