"""The few figures of a game that lists and reports need, stored beside it so that they replay nothing."""

from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, field_validator

from hm_envs.games import game_type
from hm_envs.playtest import events as e
from hm_envs.playtest.history import History
from hm_envs.playtest.limits import BREAK_SECONDS


class _Note(e.Stored):
    name: str | None
    move: int
    text: str


class _Rating(e.Stored):
    name: str | None
    score: int
    text: str


class Summary(e.Stored):
    """What `summarise` gives, for checking one that was stored."""

    id: e.Id
    game: str
    title: str
    players: int
    rules: dict[str, Any]
    way: e.Way
    seats: list[e.Seat]
    started: e.Time
    updated: e.Time
    status: Literal["playing", "won", "lost", "abandoned"]
    moves: int
    seconds: float
    again_of: e.Id | None
    played_on: bool
    stand_in: bool
    hints: int
    advice: int
    take_backs: int
    corrections: int
    thinking: dict[str, Annotated[list[float], Field(min_length=1)]]
    illegal: dict[str, int]
    notes: list[_Note]
    ratings: list[_Rating]

    @field_validator("game")
    @classmethod
    def _known(cls, name: str) -> str:
        game_type(name)
        return name


class _Mistake(e.Stored):
    role: str
    move: str
    better: str
    cost: float


MISTAKES: TypeAdapter[list[_Mistake] | None] = TypeAdapter(list[_Mistake] | None)


def summarise(history: History) -> dict[str, Any]:
    setup, game, events = history.setup, history.game, history.events[history.copied :]
    kinds = Counter(event.kind for event in events)
    thinking: dict[str, list[float]] = {}
    stand_in = False
    for step in history.steps[history.copied :]:
        if isinstance(step.event, e.Move):
            stand_in |= step.event.stand_in
            if history.by_person(step) and step.event.seconds is not None:
                thinking.setdefault(step.role, []).append(step.event.seconds)

    def who(seat: int | None) -> str | None:
        return None if seat is None else setup.seats[seat].name

    ratings = {event.seat: event for event in events if isinstance(event, e.Rating)}  # a seat may think again
    return {
        "id": setup.id,
        "game": game.name,
        "title": game.title,
        "players": game.players,
        "rules": game.changed_rules,
        "way": setup.way,
        "seats": [seat.model_dump() for seat in setup.seats],
        "started": setup.at,
        "updated": max([setup.at, *(event.at for event in events)]),
        "status": history.status,
        "moves": history.moves,
        "seconds": _playing_time(setup.at, events),
        "again_of": setup.again_of,
        "played_on": setup.played_on is not None,
        "stand_in": stand_in,
        "hints": kinds["hint"],
        "advice": kinds["advice"],
        "take_backs": _moves_taken_back(history),
        "corrections": kinds["correction"] + kinds["recount"],
        "thinking": thinking,
        "illegal": Counter(event.rule for event in events if isinstance(event, e.Attempt)),
        "notes": [{"name": who(n.seat), "move": n.move, "text": n.text} for n in events if isinstance(n, e.Note)],
        "ratings": [{"name": who(r.seat), "score": r.score, "text": r.text} for r in ratings.values()],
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
