"""All the games in one data folder."""

import secrets
import threading
import time
import weakref
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from hm_envs.errors import HmEnvsError
from hm_envs.games import make_game
from hm_envs.games.game import Game
from hm_envs.playtest import events as e
from hm_envs.playtest.catalog import DEFAULT, AgentCatalog
from hm_envs.playtest.database import Database, Listing, default_folder
from hm_envs.playtest.errors import DamagedGameError, NoSuchGameError, TableError
from hm_envs.playtest.history import History
from hm_envs.playtest.records import merged, read_record, write_record
from hm_envs.playtest.report import playtests
from hm_envs.playtest.table import Table, extended
from hm_envs.reporting.progress import report as report_progress

Seats = Sequence[Mapping[str, Any]]
_KEPT = 64  # tables that stay in memory when nobody holds them


class GameStore:
    """Threads may share it. Only opening it with agents, `import_record` and `report` may solve.

        with GameStore(folder, agents=["mine=run/policy.safetensors"]) as store:
            table = store.start(make_game("bridge"), [{"name": "Player 1"}, {"agent": "ai"}])
            table.move(table.version, "collect 2 stone")
            while table.ai_to_move:
                table.play_ai()

    A seat is a `name` and an `agent`, both optional. The agent is None for a person, `ai` for the default AI, or a
    label from `store.catalog.offers(game)`.
    """

    def __init__(self, folder: Path | None = None, agents: Iterable[str] = ()) -> None:
        self.catalog = AgentCatalog(agents)
        self.database = Database(default_folder() if folder is None else folder)
        self._open: weakref.WeakValueDictionary[str, Table] = weakref.WeakValueDictionary()
        self._recent: OrderedDict[str, Table] = OrderedDict()
        self._lock = threading.Lock()
        self._damaged: dict[str, str] = {}  # found on replaying them, which lists and reports don't do

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def secret(self) -> bytes:
        """32 random bytes that last as long as the folder and are in no record, for signing links."""
        return self.database.secret()

    def start(
        self,
        game: Game,
        seats: Seats | None = None,
        way: str = "screen",
        seed: int | None = None,
        hints: bool = False,
        again_of: str | None = None,
    ) -> Table:
        """A new game, dealt unless it is printed. By default one person sits with default AIs."""
        return self._begin(game, seats, [], way=way, seed=seed, hints=hints, again_of=again_of)

    def again(
        self, id: str, rules: Mapping[str, Any] | None = None, same_deal: bool = True, seats: Seats | None = None
    ) -> Table:
        """The same seats, AIs included, with `rules` laid over that game's. The view's `cautions` say if an AI wasn't
        trained for them. The same deal is the same order in each deck, as far as its counts allow."""
        old = self.table(id).history
        setup = old.setup
        seats = [seat.model_dump() for seat in setup.seats] if seats is None else seats
        game = make_game(setup.game, len(seats), {**old.game.changed_rules, **(rules or {})})
        return self.start(game, seats, setup.way, setup.seed if same_deal else None, old.hints, again_of=id)

    def play_on(self, id: str, steps: int, seats: Seats | None = None, way: str | None = None) -> Table:
        """A new game from the position of a review's frame, given its `steps`. The same cards are still to come."""
        return self.play_on_from(self.table(id).history, steps, seats, way)

    def play_on_from(self, old: History, steps: int, seats: Seats | None = None, way: str | None = None) -> Table:
        setup = old.setup
        if type(steps) is not int or not 0 <= steps <= len(old.steps):
            raise TableError(f"that game has positions from 0 to {len(old.steps)}")
        if steps and old.steps[steps - 1].after.outcome:
            raise TableError("the game is over at that position: choose an earlier one")
        return self._begin(
            old.game,
            [seat.model_dump() for seat in setup.seats] if seats is None else seats,
            [step.event for step in old.steps[:steps]],
            way=way or ("screen" if setup.way == "printed" else setup.way),  # the printed game has moved on
            seed=setup.seed,
            hints=old.hints,
            played_on=e.Origin(id=setup.id, steps=steps),
        )

    def _begin(self, game: Game, seats: Seats | None, copied: list[e.Event], seed: int | None, **more: Any) -> Table:
        setup = e.make(
            e.Setup,
            id=secrets.token_hex(8),
            at=round(time.time(), 2),
            game=game.name,
            rules=game.changed_rules,
            seats=self.seats_for(game, seats),
            seed=secrets.randbits(48) if seed is None else seed,
            **more,
        )
        history = extended(History.begin(setup).then(copied), [])
        self.database.save(history, None)
        return self._keep(Table(self.database, self.catalog, history))

    def seats_for(self, game: Game, seats: Seats | None) -> list[e.Seat]:
        """Each with its name and its AI's label."""
        seats = [{}, *[{"agent": DEFAULT}] * (game.players - 1)] if seats is None else seats
        if len(seats) != game.players:
            raise TableError(f"a table of {game.players} needs {game.players} seats, not {len(seats)}")
        return [self._seat(game, place, seat) for place, seat in enumerate(seats)]

    def _seat(self, game: Game, place: int, given: Mapping[str, Any]) -> e.Seat:
        agent = given.get("agent")
        label = None if agent is None else self.catalog.check(agent, game)
        name = e.make(e.Seat, name=given.get("name") or "").name.strip()
        return e.Seat(name=name or f"{'AI' if label else 'Player'} {place + 1}", agent=label)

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
            raise DamagedGameError(setup.id, f"its set-up can't be played ({error})") from None

    def _keep(self, table: Table) -> Table:
        with self._lock:
            table = self._recent[table.id] = self._open.setdefault(table.id, table)
            self._recent.move_to_end(table.id)
            if len(self._recent) > _KEPT:
                self._recent.popitem(last=False)
        return table

    def find(self, text: str) -> Table:
        """The game whose id starts so, or for `last` the latest."""
        text = text.strip().lower()
        ids = self.database.ids()[:1] if text == "last" else self.database.ids(text)
        if not ids:
            raise NoSuchGameError(f"there is no game {text[:40]!r} in {self.database.path.parent}")
        if len(ids) > 1:
            raise TableError(f"{len(ids)} games have an id that starts with {text!r}: give more of it")
        return self.table(ids[0])

    def resume(self, text: str) -> Table:
        """As `find`, for people who come back to a game. `last` prefers the latest unfinished one."""
        unfinished = self.database.ids(status="playing") if text.strip().lower() == "last" else []
        table = self.table(unfinished[0]) if unfinished else self.find(text)
        for seat in table.history.setup.seats:
            if seat.agent and not table.over:
                self.catalog.check(seat.agent, table.game)
        table.resume()
        return table

    def games(self, limit: int | None = 100, status: str | None = None) -> list[dict[str, Any]]:
        """Summaries, the latest first; see summary.py. `listing` also says which games are damaged."""
        return self.listing(limit, status).games

    def listing(self, limit: int | None = 100, status: str | None = None) -> Listing:
        games, damaged = self.database.summaries(limit, status)
        damaged |= self._damaged
        return Listing([game for game in games if game["id"] not in damaged], damaged)

    def export_record(self, id: str) -> str:
        """It holds the seed, so before the end it gives away the cards to come."""
        return write_record(self.table(id).history)

    def import_record(self, text: str | bytes) -> tuple[str, str]:
        """The game's id, and `added`, `updated` (the record holds more than the stored game) or `known`."""
        history = read_record(text)
        return history.setup.id, self.import_history(history)

    def import_history(self, new: History) -> str:
        history, stored = new, None
        while not self.database.save(history, stored):
            old = self.table(new.setup.id).history
            history, stored = merged(old, new), old.version
            if history is old:
                return "known"
        Table(self.database, self.catalog, history).judge()
        return "added" if stored is None else "updated"

    def report(self, game: str | None = None) -> dict[str, Any]:
        """JSON data; see report.py, and report_text.py for its CSV."""
        waiting = self.database.unjudged()
        for done, id in enumerate(waiting):
            report_progress("finding the mistakes in new games", done / len(waiting))
            with suppress(DamagedGameError, NoSuchGameError):  # the listing names it
                self.table(id).judge()
        games, damaged = self.listing(None)
        return playtests((summary for summary in games if game in (None, summary["game"])), damaged)
