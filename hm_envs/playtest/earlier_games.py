"""Whom the AI at a table knows from earlier games."""

import re
from dataclasses import replace

from hm_envs.agents.partners.played_game import PlayedGame
from hm_envs.records import events as e
from hm_envs.records.database import Database
from hm_envs.records.limits import REMEMBERED_GAMES
from hm_envs.records.reading import own_moves, same_name, stored
from hm_envs.reporting.wording import counted, listed

REMEMBERING = "adaptive"
_SEARCHED = 500  # of the latest games


def with_memory(setup: e.Setup, database: Database) -> e.Setup:
    """The games are chosen once, so that the AI plays the same after a restart. A made-up name is no one's."""
    people = {
        place: same_name(seat.name)
        for place, seat in enumerate(setup.seats)
        if not seat.agent and not re.fullmatch(r"Player \d+", seat.name)
    }
    if not people or all(seat.agent != REMEMBERING for seat in setup.seats):
        return setup
    since, games, known = (
        {place: database.forgotten_at(name) for place, name in people.items()},
        list[str](),
        set[int](),
    )
    for game in database.summaries(_SEARCHED).games:
        if game["game"] == setup.game and game["result"] in ("won", "lost") and len(games) < REMEMBERED_GAMES:
            sat = {same_name(seat["name"]) for seat in game["seats"] if not seat["agent"]}
            if found := {place for place, name in people.items() if name in sat and game["started"] > since[place]}:
                games.insert(0, game["id"])
                known |= found
    return setup.model_copy(update={"remembers": games, "knows": sorted(known)}) if games else setup


def earlier_games(setup: e.Setup, database: Database) -> list[PlayedGame]:
    """A game that has since been deleted or damaged is passed over, as are the moves of anyone since forgotten."""
    places = {same_name(seat.name): place for place, seat in enumerate(setup.seats) if place in (setup.knows or ())}
    found: list[PlayedGame] = []
    for history in stored(database, setup.game, [], setup.remembers or []):
        for name, place in places.items():
            if history.setup.at > database.forgotten_at(name) and (played := own_moves(history.counted, [name])):
                found.append(replace(played, seat=place))
    return found


def known_players(setup: e.Setup) -> str | None:
    """The sentence that tells the table whom its AIs know."""
    ais = [seat.name for seat in setup.seats if seat.agent == REMEMBERING]
    people = [seat.name for place, seat in enumerate(setup.seats) if place in (setup.knows or ())]
    if not (ais and people and setup.remembers):
        return None
    games = counted(len(setup.remembers), "earlier game")
    return f"{listed(ais, 'AI')} {'knows' if len(ais) == 1 else 'know'} {listed(people, 'player')} from {games}."
