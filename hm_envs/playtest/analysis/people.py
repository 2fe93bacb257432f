"""Who played: the names in the stored games, and all the games of the people whom a designer picks."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypedDict

from hm_envs._settings import unknown
from hm_envs.records.errors import TableError
from hm_envs.records.reading import same_name
from hm_envs.records.summary import JudgedSummary, typed_name


class Person(TypedDict):
    name: str
    games: int


class Sitter(TypedDict):
    name: str
    agent: str | None
    picked: bool


class Lineup(TypedDict):
    """The games that had the same rules, with the same AIs and the picked people in the same seats."""

    id: str  # of the latest, whose names these are
    game: str
    title: str
    rules: dict[str, Any]
    seats: list[Sitter]
    games: int
    wins: int


class OwnGame(TypedDict):
    id: str
    title: str
    rules: dict[str, Any]
    seats: list[Sitter]
    started: float
    result: str
    played_on: bool


class Picked(TypedDict):
    names: list[str]
    others: list[str]  # who else sat in some of their games
    games: list[OwnGame]  # the latest first
    lineups: list[Lineup]  # of their whole games: those with no one else first, and then the most played


def is_whole(game: JudgedSummary) -> bool:
    """Whether it was played from the deal to a win or a loss."""
    return game["result"] in ("won", "lost") and not game["played_on"]


def everyone(games: Iterable[JudgedSummary]) -> list[Person]:
    """In alphabetical order, each spelt as in the first of the games."""
    spelt, counts = dict[str, str](), Counter[str]()
    for game in games:
        names = {same_name(typed_name(seat)): typed_name(seat) for seat in game["seats"] if not seat["agent"]}
        counts.update(names.keys())
        spelt = names | spelt
    return [Person(name=spelt[name], games=counts[name]) for name in sorted(spelt)]


def sitters(game: JudgedSummary, names: Collection[str]) -> list[Sitter]:
    wanted = set(map(same_name, names))
    return [
        Sitter(
            name=seat["name"], agent=seat["agent"], picked=not seat["agent"] and same_name(typed_name(seat)) in wanted
        )
        for seat in game["seats"]
    ]


def games_of(games: Sequence[JudgedSummary], names: Collection[str]) -> list[JudgedSummary]:
    """Those in which any of them sat, or with no names all. A name that is in none is refused."""
    known = {same_name(person["name"]): person["name"] for person in everyone(games)}
    for name in names:
        if same_name(name) not in known:
            raise TableError(unknown("player", name, known.values()))
    return [game for game in games if not names or any(seat["picked"] for seat in sitters(game, names))]


def picked(games: Sequence[JudgedSummary], names: Collection[str]) -> Picked:
    """`games` are theirs, the latest first."""
    wanted, present = set(map(same_name, names)), [person["name"] for person in everyone(games)]
    spelt = {same_name(name): name for name in (*names, *present)}
    return Picked(
        names=[spelt[name] for name in sorted(wanted)],
        others=[name for name in present if same_name(name) not in wanted],
        games=[
            OwnGame(
                id=game["id"],
                title=game["title"],
                rules=game["rules"],
                seats=sitters(game, names),
                started=game["started"],
                result=game["result"],
                played_on=game["played_on"],
            )
            for game in games
        ],
        lineups=_lineups(list(filter(is_whole, games)), names),
    )


def seated_as(seats: Sequence[Sitter]) -> tuple[tuple[str | None, bool], ...]:
    """What is the same in every game of one line-up."""
    return tuple((seat["agent"], seat["picked"]) for seat in seats)


def _lineups(games: Sequence[JudgedSummary], names: Collection[str]) -> list[Lineup]:
    alike: defaultdict[object, list[JudgedSummary]] = defaultdict(list)
    for game in games:
        alike[game["game"], json.dumps(game["rules"], sort_keys=True), seated_as(sitters(game, names))].append(game)
    found = [
        Lineup(
            id=own[0]["id"],
            game=own[0]["game"],
            title=own[0]["title"],
            rules=own[0]["rules"],
            seats=sitters(own[0], names),
            games=len(own),
            wins=sum(game["result"] == "won" for game in own),
        )
        for own in alike.values()
    ]
    return sorted(found, key=lambda each: ((None, False) in seated_as(each["seats"]), -each["games"]))
