"""Whom the AI at a table knows from earlier games."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import TypedDict

from hm_envs.agents.partners.played_game import PlayedGame
from hm_envs.engine.game import Game
from hm_envs.errors import HmEnvsError, TooLargeError
from hm_envs.playtest.catalog import REMEMBERING
from hm_envs.playtest.queues import Solves
from hm_envs.records import events as e
from hm_envs.records.database import Database
from hm_envs.records.limits import REMEMBERED_GAMES
from hm_envs.records.reading import own_moves, same_name, stored
from hm_envs.records.summary import JudgedSummary, typed_name
from hm_envs.reporting.wording import counted, listed
from hm_envs.solver.size import can_be_solved
from hm_envs.solver.solved import solved

_SEARCHED = 500  # of the latest games

# By the id of each earlier game, the oldest first: the seats at this table of the people who are known from it.
Memory = Mapping[str, tuple[int, ...]]


class KnownPerson(TypedDict):
    name: str
    games: int


def _named(names: Iterable[tuple[str, str | None]]) -> Iterator[tuple[int, str]]:
    """The people among these names and agents, by seat. A made-up name is no one's."""
    for place, (name, agent) in enumerate(names):
        if not agent and not re.fullmatch(r"Player \d+", name):
            yield place, name


def _people(setup: e.Setup) -> dict[int, str]:
    return {place: same_name(name) for place, name in _named((seat.name, seat.agent) for seat in setup.seats)}


def _lessons(database: Database) -> Iterator[tuple[JudgedSummary, list[str]]]:
    """The games that the AI can learn from, the latest first, each with those of its people who aren't forgotten."""
    forgotten_at, unjudged = cache(database.forgotten_at), set(database.unjudged())
    for game in database.summaries(_SEARCHED).games:
        too_large = game["mistakes"] is None and game["id"] not in unjudged
        if game["result"] in ("won", "lost") and not too_large:
            seats = ((typed_name(seat), seat["agent"]) for seat in game["seats"])
            yield game, [name for _, name in _named(seats) if game["started"] > forgotten_at(same_name(name))]


def known_people(database: Database) -> list[KnownPerson]:
    """Everyone whom the AI would know at a new table, as their name was last typed."""
    spelling, games = dict[str, str](), Counter[tuple[str, str]]()
    for game, names in _lessons(database):
        for person, name in {same_name(name): name for name in names}.items():
            spelling.setdefault(person, name)
            games[person, game["game"]] = min(REMEMBERED_GAMES, games[person, game["game"]] + 1)
    return [
        {"name": name, "games": sum(count for (own, _), count in games.items() if own == person)}
        for person, name in sorted(spelling.items())
    ]


def with_memory(setup: e.Setup, database: Database) -> e.Setup:
    """The games are chosen once, so that the AI plays the same after a restart."""
    people, games, known = _people(setup), list[str](), set[int]()
    if setup.no_memory or not people or all(seat.agent != REMEMBERING for seat in setup.seats):
        return setup
    for game, names in _lessons(database):
        found = {place for place, name in people.items() if name in map(same_name, names)}
        if found and game["game"] == setup.game and len(games) < REMEMBERED_GAMES:
            games.insert(0, game["id"])
            known |= found
    return setup.model_copy(update={"remembers": games, "knows": sorted(known)}) if games else setup


def remembered(setup: e.Setup, database: Database) -> Memory:
    """What is left of the games that were chosen: not those since deleted, nor anyone since forgotten."""
    people = {place: name for place, name in _people(setup).items() if place in (setup.knows or ())}
    since, memory = {place: database.forgotten_at(name) for place, name in people.items()}, {}
    for id in setup.remembers or ():
        with suppress(HmEnvsError):
            earlier = database.setup(id)
            sat = _people(earlier).values()
            if places := tuple(place for place, name in people.items() if name in sat and earlier.at > since[place]):
                memory[id] = places
    return memory


def earlier_games(setup: e.Setup, memory: Memory, database: Database) -> list[PlayedGame]:
    """Learning from a game takes its solution, so one that is too large to solve is passed over, like a damaged one."""
    people, found = _people(setup), list[PlayedGame]()
    for history in stored(database, setup.game, [], list(memory)):
        for name, place in {people[place]: place for place in memory[history.setup.id]}.items():
            if (played := own_moves(history.counted, [name])) and _solves(played.dealt):
                found.append(replace(played, seat=place))
    return found


def _solves(game: Game) -> bool:
    with suppress(TooLargeError):
        return can_be_solved(game) and Solves(game.as_solved).run(partial(solved, game)) is not None
    return False


def known_players(setup: e.Setup, memory: Memory) -> str | None:
    """The sentence that tells the table whom its AIs know."""
    ais = [seat.name for seat in setup.seats if seat.agent == REMEMBERING]
    people = [seat.name for place, seat in enumerate(setup.seats) if any(place in own for own in memory.values())]
    if not (ais and people):
        return None
    games = counted(len(memory), "earlier game")
    return f"{listed(ais, 'AI')} {'knows' if len(ais) == 1 else 'know'} {listed(people, 'player')} from {games}."
