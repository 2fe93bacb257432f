"""All the games in one data folder."""

import secrets
import threading
import time
import weakref
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypedDict

from hm_envs._settings import unknown
from hm_envs.agents.language.transcript import new_folder_in
from hm_envs.engine.game import Game
from hm_envs.errors import HmEnvsError, UnknownGameError
from hm_envs.playtest.analysis.findings import PlaytestReport, playtests
from hm_envs.playtest.analysis.people import games_of
from hm_envs.playtest.analysis.what_if import WhatIf, what_if
from hm_envs.playtest.catalog import DEFAULT, AgentCatalog, too_large
from hm_envs.playtest.earlier_games import KnownPerson, known_people, with_memory
from hm_envs.playtest.journal import extended
from hm_envs.playtest.table import Table
from hm_envs.records import events as e
from hm_envs.records.database import Database, Listing, default_folder
from hm_envs.records.errors import DamagedGameError, NoSuchGameError, TableError
from hm_envs.records.history import History
from hm_envs.records.merging import merged
from hm_envs.records.reading import same_name
from hm_envs.records.record_file import read_record, write_record
from hm_envs.records.summary import JudgedSummary
from hm_envs.reporting.progress import show_progress


class SeatChoice(TypedDict, total=False):
    name: str
    agent: str | None


Seats = Sequence[SeatChoice]
_KEPT = 64  # tables that stay in memory when nobody holds them


class GameStore:
    """Threads may share it. Only opening it with agents, `import_record`, `report` and `what_if` may solve.

        with GameStore(folder, agents=["mine=run/policy.safetensors"]) as store:
            table = store.start(make_game("bridge"), [{"name": "Player 1"}, {"agent": "ai"}])
            table.move(table.version, "collect 2 stone")
            while table.ai_to_move:
                table.play_ai()

    A seat is a `name` and an `agent`, both optional. The agent is None for a person, `ai` for the default AI, or a
    label from `store.catalog.offers(game)`.
    """

    def __init__(self, folder: Path | None = None, agents: Iterable[str] = ()) -> None:
        folder = default_folder() if folder is None else folder
        self.catalog = AgentCatalog(agents, new_folder_in(folder.expanduser()))
        self.database = Database(folder)
        self._open: weakref.WeakValueDictionary[str, Table] = weakref.WeakValueDictionary()
        self._recent: OrderedDict[str, Table] = OrderedDict()
        self._lock = threading.Lock()
        self._damaged: dict[str, str] = {}  # found on replaying them, which lists and reports don't do

    def close(self) -> None:
        self.catalog.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(
        self,
        game: Game,
        seats: Seats | None = None,
        way: str = "screen",
        seed: int | None = None,
        hints: bool = False,
        again_of: str | None = None,
        advice: int = 0,
        memory: bool = True,
        new_id: str | None = None,
    ) -> Table:
        """A new game, dealt unless it is printed. By default one person sits with default AIs, which never speak up.

        Asked again with the same `new_id`, it gives the game that it started the first time.
        """
        seed = secrets.randbits(48) if seed is None else seed
        setup = self._setup(game, seats, advice, memory, new_id, way=way, seed=seed, hints=hints, again_of=again_of)
        if self._deal_reviewed(game, setup):
            setup = setup.model_copy(update={"reviewed_deal": True})
        return self._begin(History.begin(with_memory(setup, self.database)))

    def forget(self, name: str | None = None) -> None:
        """From now on, the AIs know nothing of this person's games so far, or of anyone's. The games are kept."""
        people = {seat["name"] for game in self.games(None) for seat in game["seats"] if not seat["agent"]}
        people |= {person["name"] for person in self.known_people()}  # without the numbers of those that look alike
        if name is not None and same_name(name) not in map(same_name, people):
            raise TableError(unknown("player", name, sorted(people)))
        self.database.forget("" if name is None else same_name(name))
        with self._lock:
            tables = list(self._open.values())
        for table in tables:
            table.recall()

    def known_people(self) -> list[KnownPerson]:
        return known_people(self.database)

    def _deal_reviewed(self, game: Game, setup: e.Setup) -> bool:
        """Where the rules fix the deal, the seed says nothing, and only playing a game again shows who has seen it."""
        same = None
        if game.deal_keys and setup.again_of and len(game.chance_names) == 1:
            with suppress(HmEnvsError):
                earlier = self.table(setup.again_of).history.dealt_game
                same = setup.again_of if earlier and earlier.chance_names == game.chance_names else None
        seeded = setup.way != "printed" and len(game.chance_names) > 1
        return self.database.reviewed(game.name, setup.seed if seeded else -1, same)

    def again(
        self,
        id: str,
        rules: Mapping[str, Any] | None = None,
        same_deal: bool = True,
        seats: Seats | None = None,
        advice: int | None = None,
        memory: bool | None = None,
    ) -> Table:
        """The same seats, AIs included, with `rules` laid over that game's. The view's `cautions` say if an AI wasn't
        trained for them. The same deal is the same order in each deck, as far as its counts allow."""
        old = self.table(id).history
        setup = old.setup
        seats = _choices(setup) if seats is None else seats
        advice = (setup.advice or 0) if advice is None else advice
        memory = not setup.no_memory if memory is None else memory
        game = old.game.variant(len(seats), rules)
        return self.start(game, seats, setup.way, setup.seed if same_deal else None, old.hints, id, advice, memory)

    def play_on(
        self, id: str, steps: int, seats: Seats | None = None, take_seat: bool = False, new_id: str | None = None
    ) -> Table:
        """A new game from the position of a review's frame, given its `steps`. The same cards are still to come.

        With `take_seat`, a person takes the deciding seat. The default AI replaces any that this computer lacks.
        """
        return self.play_on_from(self.table(id).history, steps, seats, take_seat, new_id)

    def play_on_from(
        self, old: History, steps: int, seats: Seats | None = None, take_seat: bool = False, new_id: str | None = None
    ) -> Table:
        setup = old.setup
        if type(steps) is not int or not 0 <= steps <= len(old.steps):
            raise TableError(f"that game has positions from 0 to {len(old.steps)}")
        state, kept = old.state_after(steps), old.steps[:steps]
        if state.outcome:
            raise TableError("the game is over at that position: choose an earlier one")
        if state.game != old.game:
            raise TableError("the cards of that position were corrected later: choose one after the correction")
        if seats is None:
            seats = _choices(setup)
            for place, seat in enumerate(setup.seats):
                if seat.agent and take_seat and place == state.seat:
                    seats[place] = {}
                elif seat.agent and seat.agent not in self.catalog.labels(old.game):
                    seats[place] = {"agent": DEFAULT}
        copied = [step.event.model_copy(update={"heeded": None}) if step.dispute else step.event for step in kept]
        first = next(iter(copied), None)
        if any(step.void for step in kept) or (
            isinstance(first, e.Draw) and first.outcome not in old.game.chance_names
        ):
            # They can't be played again, so the new game starts from a correction.
            copied = [old.entered[0].event] if old.game.deal_keys else []
            copied.append(e.Correction(at=setup.at, table=state.public_state()))
        new = self._setup(
            old.game,
            seats,
            setup.advice or 0,
            not setup.no_memory,
            new_id,
            way="screen" if setup.way == "printed" else setup.way,  # the printed game has moved on
            seed=setup.seed,
            hints=old.hints,
            played_on=e.Origin(id=setup.id, steps=len(copied)),
        )
        return self._begin(History.begin(new).then(copied))

    def _setup(
        self, game: Game, seats: Seats | None, advice: int, memory: bool, id: str | None, **more: object
    ) -> e.Setup:
        seated = self.seats_for(game, seats)
        ais = [seat.agent for seat in seated if seat.agent]
        advised = advice and len(ais) < len(seated) and any(self.catalog.objects(ai, too_large(game)) for ai in ais)
        return e.make(
            e.Setup,
            id=secrets.token_hex(8) if id is None else id,
            at=round(time.time(), 2),
            game=game.name,
            game_file=game.file and game.file.name,
            rules=game.changed_rules,
            seats=seated,
            advice=advice if advised else None,
            no_memory=None if memory else True,
            **more,
        )

    def _begin(self, history: History) -> Table:
        history = extended(history, [])
        if not self.database.save(history, None):
            return self.table(history.setup.id)
        return self._keep(Table(self.database, self.catalog, history))

    def seats_for(self, game: Game, seats: Seats | None) -> list[e.SetupSeat]:
        """Each with its name and its AI's label."""
        seats = [SeatChoice(), *[SeatChoice(agent=DEFAULT)] * (game.players - 1)] if seats is None else seats
        if len(seats) != game.players:
            raise TableError(f"a table of {game.players} needs {game.players} seats, not {len(seats)}")
        return [self._seat(game, place, seat) for place, seat in enumerate(seats)]

    def _seat(self, game: Game, place: int, given: SeatChoice) -> e.SetupSeat:
        agent = given.get("agent")
        label = None if agent is None else self.catalog.check(agent, game)
        name = e.make(e.SetupSeat, name=given.get("name") or "").name.strip()
        return e.SetupSeat(name=name or f"{'AI' if label else 'Player'} {place + 1}", agent=label)

    def table(self, id: str) -> Table:
        """Any stored game, up to date. Raises NoSuchGameError or DamagedGameError."""
        try:
            table = self._open.get(id) or self._unplayed(self.database.setup(id))
            table.refresh()
        except DamagedGameError as error:
            self._damaged[id] = str(error)
            raise
        self._damaged.pop(id, None)
        return self._keep(table)

    def _unplayed(self, setup: e.Setup) -> Table:
        try:
            return Table(self.database, self.catalog, History.begin(setup))
        except HmEnvsError as error:
            if setup.game_file and isinstance(error, UnknownGameError):  # so no one should be led to delete it
                raise DamagedGameError(setup.id, str(error), "can't be opened here") from None
            raise DamagedGameError(setup.id, f"its set-up can't be played ({error})") from None

    def _keep(self, table: Table) -> Table:
        with self._lock:
            table = self._recent[table.id] = self._open.setdefault(table.id, table)
            self._recent.move_to_end(table.id)
            if len(self._recent) > _KEPT:
                self._recent.popitem(last=False)
        return table

    def find(self, text: str) -> Table:
        return self.table(self.find_id(text))

    def find_id(self, text: str) -> str:
        """Of the game whose id starts so, or for `last` the latest."""
        text = text.strip().lower()
        ids = self.database.ids()[:1] if text == "last" else self.database.ids(text)
        if not ids:
            raise NoSuchGameError(f"there is no game {text[:40]!r} in {self.database.path.parent}")
        if len(ids) > 1:
            raise TableError(f"{len(ids)} games have an id that starts with {text!r}: give more of it")
        return ids[0]

    def delete(self, id: str) -> None:
        self.database.delete(id)
        with self._lock:
            for known in (self._open, self._recent, self._damaged):
                known.pop(id, None)

    def resume(self, text: str) -> Table:
        """As `find`, for people who come back to a game. `last` prefers the latest unfinished one."""
        unfinished = self.database.ids(status="playing") if text.strip().lower() == "last" else []
        table = self.table(unfinished[0]) if unfinished else self.find(text)
        for seat in table.history.setup.seats:
            if seat.agent and not table.over:
                self.catalog.check(seat.agent, table.game)
        table.resume()
        return table

    def games(self, limit: int | None = 100, status: str | None = None) -> list[JudgedSummary]:
        """The latest first. `listing` also says which games are damaged."""
        return self.listing(limit, status).games

    def listing(self, limit: int | None = 100, status: str | None = None) -> Listing:
        games, damaged = self.database.summaries(limit, status)
        damaged |= self._damaged
        return Listing([game for game in games if game["id"] not in damaged], damaged)

    def export_record(self, id: str) -> str:
        """It holds the seed, so before the end it gives away the cards to come."""
        return write_record(self.table(id).history)

    def export_all(self, game: str | None, problems: dict[str, str]) -> Iterator[tuple[str, str, str]]:
        """Each game's id, file name and record. A record needs only the set-up and the events to be whole."""
        for id in self.database.ids():
            try:
                if game in (None, name := self.database.setup(id).game):
                    yield id, f"{name}-{id}.json", self.export_record(id)
            except (DamagedGameError, NoSuchGameError) as error:
                problems[id] = str(error)

    def import_record(self, text: str | bytes) -> tuple[str, str]:
        """The game's id, and `added`, `updated` (the record holds more than the stored game) or `known`."""
        history = new = read_record(text)
        id, stored = new.setup.id, None
        while not self.database.save(replace(history, revision=secrets.randbits(48)), stored):
            stored = self.table(id).history
            if (history := merged(stored, new)) is stored:
                return id, "known"
        self.table(id).judge()
        return id, "added" if stored is None else "updated"

    def report(self, game: str | None = None, kind: str | None = None, people: Sequence[str] = ()) -> PlaytestReport:
        """Of one game, one kind of game or some people's games, if they are given."""
        waiting = self.database.unjudged()
        for done, id in enumerate(waiting):
            show_progress("finding the mistakes in new games", done / len(waiting))
            with suppress(DamagedGameError, NoSuchGameError):  # the listing names it
                self.table(id).judge()
        return playtests(*self.listing(None), game, kind, people)

    def what_if(self, people: Sequence[str], like: str, changes: Mapping[str, Any]) -> WhatIf:
        """What these people would win with those rules changed, seated as in the game `like`."""
        games = games_of(self.games(None), people)
        if not (found := [game for game in games if game["id"] == like]):
            raise NoSuchGameError(f"those people played no game {like[:40]!r}")
        return what_if(self.database, self.catalog, games, people, found[0], changes)


def _choices(setup: e.Setup) -> list[SeatChoice]:
    return [{"name": seat.name, "agent": seat.agent} for seat in setup.seats]
