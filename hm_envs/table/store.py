"""Games in SQLite. A write is one transaction, and is on the disk when it returns."""

import json
import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import ValidationError

from hm_envs._settings import check_format
from hm_envs.table.errors import NoSuchGameError, StoreError
from hm_envs.table.events import EVENT, Event, Setup
from hm_envs.table.history import History
from hm_envs.table.summary import summarise

FORMAT = 1
FILE_NAME = "playtests.sqlite3"
_WAIT_SECONDS = 5  # for another process's write
_LATEST_FIRST = "ORDER BY updated DESC, rowid DESC"
_SCHEMA = (
    # `mistakes` takes a solve, so it is null until someone has had the time.
    "CREATE TABLE games (id TEXT PRIMARY KEY, version INTEGER NOT NULL, updated REAL NOT NULL, status TEXT NOT NULL,"
    " setup TEXT NOT NULL, summary TEXT NOT NULL, mistakes TEXT)",
    "CREATE INDEX games_by_time ON games (updated)",
    "CREATE TABLE events (game TEXT NOT NULL, number INTEGER NOT NULL, event TEXT NOT NULL,"
    " PRIMARY KEY (game, number)) WITHOUT ROWID",
    "CREATE TABLE secret (value BLOB NOT NULL)",
    f"PRAGMA user_version = {FORMAT}",
)


def default_folder() -> Path:
    return Path(os.environ.get("HM_ENVS_DATA") or platformdirs.user_data_dir("hm-envs", appauthor=False))


class Store:
    """Threads and processes may share one database."""

    def __init__(self, folder: Path) -> None:
        self.path = folder.expanduser() / FILE_NAME
        self._lock = threading.Lock()
        with self._explaining("open"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)  # it holds the secret behind every link
            self._db = self._connect()
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, _WAIT_SECONDS, isolation_level=None, check_same_thread=False)

    def _prepare(self) -> None:
        if found := self._db.execute("PRAGMA user_version").fetchone()[0]:
            check_format(found, FORMAT, str(self.path), StoreError)
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:  # SQLite itself doesn't wait for this lock
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
        self._db.execute("PRAGMA synchronous = FULL")
        if not found:
            with self._writing() as db:
                if not db.execute("PRAGMA user_version").fetchone()[0]:
                    for statement in _SCHEMA:
                        db.execute(statement)
                    db.execute("INSERT INTO secret VALUES (?)", (secrets.token_bytes(32),))

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _explaining(self, doing: str) -> Iterator[None]:
        try:
            yield
        except FileExistsError:
            raise StoreError(f"can't keep games in {self.path.parent}: it is not a folder") from None
        except (sqlite3.Error, OSError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            advice = ". Nothing was played or saved: is the disk full?" if doing == "write to" else ""
            raise StoreError(f"can't {doing} {self.path}: {reason}{advice}") from None
        except (ValidationError, json.JSONDecodeError):
            raise StoreError(f"can't {doing} {self.path}: a stored game is damaged") from None

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explaining("write to"):
            try:
                self._db.execute("BEGIN IMMEDIATE")
                yield self._db
                self._db.execute("COMMIT")
            finally:
                if self._db.in_transaction:
                    self._db.execute("ROLLBACK")

    def _read(self, query: str, *values: Any) -> list[Any]:
        with self._lock, self._explaining("read"):
            return self._db.execute(query, values).fetchall()

    def secret(self) -> bytes:
        return bytes(self._read("SELECT value FROM secret")[0][0])

    def save(self, history: History, stored: int | None) -> bool:
        """Add the events after version `stored`, or with None the whole game. False if another writer came first."""
        setup, summary = history.setup, summarise(history)
        row = (history.version, summary["updated"], history.status, json.dumps(summary), setup.id)
        new = list(enumerate(history.events))[stored:]
        with self._writing() as db:
            if stored is None:
                query = (
                    "INSERT OR IGNORE INTO games (version, updated, status, summary, id, setup) VALUES (?,?,?,?,?,?)"
                )
                written = db.execute(query, (*row, setup.model_dump_json()))
            else:
                query = (
                    "UPDATE games SET mistakes = CASE WHEN ? THEN mistakes END,"
                    " version = ?, updated = ?, status = ?, summary = ? WHERE id = ? AND version = ?"
                )
                written = db.execute(query, (history.changed <= stored, *row, stored))
            if not written.rowcount:
                return False
            rows = [(setup.id, number, event.model_dump_json(exclude_none=True)) for number, event in new]
            db.executemany("INSERT INTO events VALUES (?,?,?)", rows)
        return True

    def save_mistakes(self, history: History, mistakes: list[dict[str, Any]] | None) -> None:
        """None says that the game can't be solved. They are dropped if the game has gone on meanwhile."""
        with self._writing() as db:
            query = "UPDATE games SET mistakes = ? WHERE id = ? AND version = ?"
            db.execute(query, (json.dumps(mistakes), history.setup.id, history.version))

    def setup(self, id: str) -> Setup:
        if not id.isascii() or not (rows := self._read("SELECT setup FROM games WHERE id = ?", id)):
            raise NoSuchGameError(f"there is no game {id[:40]!r}")
        with self._explaining("read"):
            return Setup.model_validate_json(rows[0][0])

    def events(self, id: str, since: int = 0) -> list[Event]:
        rows = self._read("SELECT event FROM events WHERE game = ? AND number >= ? ORDER BY number", id, since)
        with self._explaining("read"):
            return [EVENT.validate_json(text) for (text,) in rows]

    def ids(self, start: str) -> list[str]:
        """The games whose id starts so, the latest first."""
        query = f"SELECT id FROM games WHERE substr(id, 1, ?) = ? {_LATEST_FIRST}"
        return [id for (id,) in self._read(query, len(start), start)] if start.isascii() else []

    def unjudged(self) -> list[str]:
        """The games that have ended and whose mistakes are not yet known."""
        return [id for (id,) in self._read("SELECT id FROM games WHERE mistakes IS NULL AND status != 'playing'")]

    def summaries(self, limit: int | None = None, status: str | None = None) -> list[dict[str, Any]]:
        """The latest first. It has a connection of its own, so that a long read holds up no move."""
        query = f"SELECT summary, mistakes FROM games WHERE status = coalesce(?, status) {_LATEST_FIRST} LIMIT ?"
        with self._explaining("read"), closing(self._connect()) as db:
            rows = db.execute(query, (status, -1 if limit is None else limit))
            return [json.loads(summary) | {"mistakes": json.loads(mistakes or "null")} for summary, mistakes in rows]
