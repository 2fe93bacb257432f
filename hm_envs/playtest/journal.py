"""One game's history, kept in step with the database, which other processes may write too."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from hm_envs.errors import HmEnvsError
from hm_envs.records import events as e
from hm_envs.records.database import Database
from hm_envs.records.errors import DamagedGameError, StaleError
from hm_envs.records.history import History


class Journal:
    def __init__(self, database: Database, history: History) -> None:
        self.history, self._database, self._lock = history, database, threading.Lock()

    def refresh(self) -> None:
        with self._lock:
            self._catch_up()

    def at(self, version: int | None) -> History:
        """The history, if its position is still that of `version`."""
        history = self.history
        if version is not None and not history.changed <= version <= history.version:
            raise StaleError("the game has moved on since you last saw it")
        return history

    def append(self, version: int | None, events: Callable[[History], Sequence[e.Event]]) -> None:
        """Store the events that follow the latest history. They are asked for again if another process came first."""
        with self._lock:
            while True:
                self._catch_up()
                old = self.at(version)
                new = extended(old, events(old))
                if new is old or self._database.save(new, old):
                    self.history = new
                    return

    def append_once(self, version: int, events: Callable[[History], Sequence[e.Event]]) -> None:
        """As `append`, but a request that was stored already, and whose answer was lost, succeeds again."""
        try:
            self.append(version, events)
        except StaleError:
            history = self.history
            if not 0 <= version <= history.version:
                raise
            asked = list(events(History.begin(history.setup).then(history.events[:version])))
            since = [
                own.model_copy(update={"at": 0.0}) for own in history.events[version:] if isinstance(own, e.Change)
            ]
            if not asked or since[: len(asked)] != asked:
                raise

    def append_past_ais(self, version: int, events: Callable[[History], Sequence[e.Event]]) -> None:
        """As `append`, but the AIs' own moves since then, and the draws that came with them, make nothing stale."""

        def checked(history: History) -> Sequence[e.Event]:
            since = (event for event in history.events[version:] if isinstance(event, e.Change))
            by_ais = all(isinstance(event, e.Move | e.Draw) and not history.by_person(event) for event in since)
            if not (by_ais and 0 <= version <= history.version):
                self.at(version)
            return events(history)

        self.append(None, checked)

    def _catch_up(self) -> None:
        old = self.history
        revision, events = self._database.events(old.setup.id, old.version, old.revision)
        try:
            if revision != old.revision:
                old = replace(History.begin(old.setup), revision=revision)
            self.history = old.then(events)
        except HmEnvsError as error:
            raise DamagedGameError(old.setup.id, f"it can't be replayed ({error})") from None


def extended(history: History, events: Sequence[e.Event]) -> History:
    """With these events stamped with the time, and then every draw that people needn't enter."""
    now = round(time.time(), 2)
    history = history.then(event.model_copy(update={"at": now}) for event in events)
    while history.state.is_chance and not history.abandoned:
        fixed_deal = history.game.deal_keys and len(history.game.chance_names) == 1
        if history.setup.way == "printed" and not fixed_deal:
            break
        history = history.then([e.Draw(at=now, outcome=history.next_draw())])
    return history
