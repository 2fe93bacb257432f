"""The few figures of a game that lists and reports need, stored beside it so that they replay nothing."""

import re
from collections import Counter
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, with_config
from typing_extensions import TypedDict  # pydantic takes no other before Python 3.12

from hm_envs.engine.registry import game_type
from hm_envs.records import events as e
from hm_envs.records.history import History, Status
from hm_envs.records.limits import BREAK_SECONDS

_STRICT = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class SeatEntry(TypedDict):
    name: str
    agent: str | None


class NoteEntry(TypedDict):
    name: str | None
    at: e.Time
    move: int
    about: str | None  # that move's name
    taken_back: bool
    text: str


class RatingEntry(TypedDict):
    name: str | None
    at: e.Time
    score: int
    text: str


class MistakeEntry(TypedDict):
    role: str
    move: str
    better: str
    cost: float


@with_config(_STRICT)
class GameSummary(TypedDict):
    """From `seconds` on, the figures are those up to the first ending."""

    id: e.Id
    game: Annotated[str, AfterValidator(lambda name: game_type(name).name)]
    title: str
    players: int
    rules: dict[str, Any]
    decks_counted: bool
    way: e.Way
    seats: list[SeatEntry]
    started: e.Time
    updated: e.Time
    status: Status
    result: Status  # the first ending, which is the one that counts
    reopened: bool
    moves: int
    again_of: e.Id | None
    played_on: bool
    reviewed_deal: bool
    corrections: int
    notes: list[NoteEntry]
    later_ratings: list[RatingEntry]  # of the endings after the first
    ratings: list[RatingEntry]
    seconds: float
    stand_in: bool
    hints: int
    advice: int
    take_backs: int
    position_changed: bool  # by a correction, other than of a mistyped deal
    speak_up: int  # how often each AI was allowed to
    proposals: int
    objections: int
    heeded: int
    kept: int
    thinking: dict[str, Annotated[list[float], Field(min_length=1)]]
    illegal: dict[str, int]


class JudgedSummary(GameSummary):
    mistakes: list[MistakeEntry] | None  # None until the game has ended and been solved


SUMMARY = TypeAdapter(GameSummary)
MISTAKES: TypeAdapter[list[MistakeEntry] | None] = TypeAdapter(list[MistakeEntry] | None, config=_STRICT)


def seat_entries(history: History) -> list[SeatEntry]:
    return [{"name": name, "agent": seat.agent} for name, seat in zip(history.names, history.setup.seats, strict=True)]


def typed_name(seat: SeatEntry) -> str:
    """Without the seat's number, which tells two of one name apart at a table."""
    return re.sub(r"( \(seat \d+\))+$", "", seat["name"])


def summarise(history: History) -> GameSummary:
    setup, counted = history.setup, history.counted
    game, events, steps = counted.game, counted.events[history.copied :], counted.steps[history.copied :]
    kinds = Counter(event.kind for event in events)
    decisions = Counter(event.heeded for event in events if isinstance(event, e.Move))
    thinking: dict[str, list[float]] = {}
    for step in steps:
        if isinstance(step.event, e.Move) and history.by_person(step.event) and step.event.seconds is not None:
            thinking.setdefault(step.role, []).append(step.event.seconds)

    def who(seat: int | None) -> str | None:
        return None if seat is None else history.names[seat]

    def ratings(*endings: int) -> list[RatingEntry]:
        found = (rating for ending in endings for rating in history.latest_ratings(ending))
        return [{"name": who(own.seat), "at": own.at, "score": own.score, "text": own.text} for own in found]

    return {
        "id": setup.id,
        "game": game.name,
        "title": game.title,
        "players": game.players,
        "rules": game.changed_rules,
        "decks_counted": history.decks_counted,
        "way": setup.way,
        "seats": seat_entries(history),
        "started": setup.at,
        "updated": max([setup.at, *(event.at for event in history.events[history.copied :])]),
        "status": history.status,
        "result": counted.status,
        "reopened": history.reopened,
        "moves": history.moves,
        "again_of": setup.again_of,
        "played_on": setup.played_on is not None,
        "reviewed_deal": bool(setup.reviewed_deal),
        "corrections": sum(isinstance(event, e.Correction | e.Recount) for event in history.events[history.copied :]),
        "notes": [
            {
                "name": who(note.seat),
                "at": note.at,
                "move": note.move,
                "about": history.played[note.serial - 1].move if note.serial else None,
                "taken_back": not history.stands(note.serial),
                "text": note.text,
            }
            for note in history.notes
        ],
        "later_ratings": ratings(*range(2, history.endings + 1)),
        "ratings": ratings(1),
        "seconds": _playing_time(setup.at, events),
        "stand_in": any(isinstance(step.event, e.Move) and step.event.stand_in for step in steps),
        "hints": kinds["hint"],
        "advice": kinds["advice"],
        "take_backs": _moves_taken_back(counted),
        "position_changed": any(
            isinstance(step.event, e.Correction) and not (step.mends_deal and setup.way == "printed") for step in steps
        ),
        "speak_up": setup.advice or 0,
        "proposals": kinds["proposal"],
        "objections": kinds["objection"],
        "heeded": decisions[True],
        "kept": decisions[False],
        "thinking": thinking,
        "illegal": Counter(history.rules_broken(counted)),
    }


def _playing_time(start: float, events: tuple[e.Event, ...]) -> float:
    """Up to the last change of position, without the breaks."""
    total = played = 0.0
    for event in sorted(events, key=lambda event: event.at):  # a merged record's notes come out of order
        if 0 <= event.at - start <= BREAK_SECONDS and not isinstance(event, e.Resume):
            total += event.at - start
        start = event.at
        if isinstance(event, e.Change):
            played = total
    return round(played, 2)


def _moves_taken_back(history: History) -> int:
    """Take-backs of a person's move. Mending a mistyped card helps nobody win."""
    count = 0
    standing: list[bool] = []
    for event in history.events:
        if isinstance(event, e.TakeBack):
            count += any(standing[event.steps :])
            del standing[event.steps :]
        elif isinstance(event, e.Move | e.Draw | e.Correction):
            standing.append(isinstance(event, e.Move) and history.setup.seats[event.seat].agent is None)
    return count
