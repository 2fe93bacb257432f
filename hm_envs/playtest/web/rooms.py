"""The tables that people have open: their AI seats move by themselves, and browsers wait here for news."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from hm_envs.engine.game import Game
from hm_envs.errors import AgentError, HmEnvsError
from hm_envs.playtest.store import GameStore
from hm_envs.playtest.table import Table
from hm_envs.playtest.web.threads import Result, quickly, slowly
from hm_envs.records.errors import StaleError
from hm_envs.records.limits import BREAK_SECONDS
from hm_envs.solver.pauses import at_each_pause


class Room:
    def __init__(self, table: Table, pace: float) -> None:
        self.table, self._pace = table, pace
        self.problem: HmEnvsError | None = None  # why the AI hasn't moved
        self.solving = asyncio.Lock()  # so that one table's questions take one thread
        self._waits: set[asyncio.Timeout] = set()
        self.visited = time.monotonic()
        self._told = self.stamp
        self._prepared: Game | None = None
        self._judged = -1
        self._failed_at: int | None = None  # the position in which an agent failed
        self.closed = False  # the game was deleted, or the server is stopping
        self._tasks: dict[str, asyncio.Task[None]] = {}

    @property
    def stamp(self) -> str:
        """It changes whenever a page should."""
        table, history = self.table, self.table.history
        flags = "p" * bool(self.problem) + "u" * table.unwinnable + "l" * table.too_large
        known = "".join(f"k{len(seats)}" for seats in table.memory.values())
        return f"{history.revision}.{history.version}{flags}{known}"

    def stir(self) -> None:
        """Call it after anything that may have changed the table."""
        table, history = self.table, self.table.history
        if not table.ai_to_move:
            self.problem = None
        elif self._failed_at != history.changed:
            self._start("ai", self._play_ai)
        if table.over and self._judged != history.changed:
            self._judged = history.changed
            self._start("judge", lambda: self._in_background(table.judge))
        elif not table.over and self._prepared != history.dealt_game:
            self._prepared = history.dealt_game
            self._start("prepare", self._prepare)
        self.tell()

    def retry(self) -> None:
        """A person asks for it. An agent's call may cost money, so a page that is merely open repeats none."""
        self.problem = self._failed_at = None
        self.stir()

    def tell(self) -> None:
        if self._told != (stamp := self.stamp):
            self._told = stamp
            self.wake()

    async def wait_for_news(self, departure: Awaitable[None], seconds: float) -> None:
        """Or for the page's departure, or for so many seconds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds) as wait:
                self._waits.add(wait)
                try:
                    await departure
                finally:
                    self._waits.discard(wait)

    def wake(self) -> None:
        while self._waits:
            if not (wait := self._waits.pop()).expired():
                wait.reschedule(0)

    def _start(self, name: str, work: Callable[[], Coroutine[None, None, None]]) -> None:
        if name not in self._tasks or self._tasks[name].done():
            self._tasks[name] = asyncio.create_task(work())

    async def _prepare(self) -> None:
        await self._in_background(self.table.prepare)
        self.tell()

    async def _play_ai(self) -> None:
        while self.table.ai_to_move and not self.closed:
            await asyncio.sleep(self._pace)
            position = self.table.history.changed
            try:
                await self.run(self.table.play_ai)
            except HmEnvsError as error:
                self.problem = error  # after any but an agent's, the next request from a page tries again
                self._failed_at = position if isinstance(error, AgentError) else None
                self.tell()
                return
            self.problem = None
            self.stir()

    async def _in_background(self, work: Callable[[], None]) -> None:
        """Work done ahead of need. If it fails, whoever needs it will meet the error."""
        with suppress(HmEnvsError):
            await self.run(work)

    async def run(self, work: Callable[..., Result], *arguments: Any, looking_back: bool = False) -> Result:
        """Work that may solve. The solve ends with the game, unless it is for `looking_back` at an abandoned one."""

        def watch() -> None:
            if self.closed or (self.table.history.abandoned and not looking_back):
                raise StaleError("the game has moved on since you last saw it")

        return await slowly(at_each_pause(watch)(work), *arguments)

    def close(self) -> None:
        self.closed = True
        self.wake()


class Rooms:
    def __init__(self, store: GameStore, pace: float) -> None:
        self._store, self._pace = store, pace
        self._open: OrderedDict[str, Room] = OrderedDict()  # the one visited longest ago first

    def add(self, table: Table) -> Room:
        while self._open and time.monotonic() - next(iter(self._open.values())).visited >= BREAK_SECONDS:
            self._open.popitem(last=False)
        return self._open.setdefault(table.id, Room(table, self._pace))

    async def enter(self, id: str) -> Room:
        room = self._open.get(id) or self.add(await quickly(self._resume, id))
        room.visited = time.monotonic()
        self._open.move_to_end(id)
        return room

    def _resume(self, id: str) -> Table:
        table = self._store.table(id)
        with suppress(HmEnvsError):  # a full disk needn't hide the board
            table.resume()
        return table

    def stir(self, id: str) -> None:
        if id in self._open:
            self._open[id].stir()

    def tell_all(self) -> None:
        for room in self._open.values():
            room.tell()

    def remove(self, id: str) -> None:
        if room := self._open.pop(id, None):
            room.close()

    def wake_all(self) -> None:
        """Every page that waits for news is answered now, and so has its link checked."""
        for room in self._open.values():
            room.wake()

    def close(self) -> None:
        for room in self._open.values():
            room.close()
