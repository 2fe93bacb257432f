"""Games in SQLite. A write is one transaction, and is on the disk when it returns."""

import json
import os
import secrets
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
from pydantic import ValidationError

from hm_envs._settings import check_format
from hm_envs.playtest.errors import DamagedGameError, DatabaseError, NoSuchGameError
from hm_envs.playtest.events import EVENT, Event, Setup, problem
from hm_envs.playtest.history import History
from hm_envs.playtest.summary import MISTAKES, Summary, summarise

FORMAT = 1
FILE_NAME = "playtests.sqlite3"
_WAIT_SECONDS = 5  # for another process's write
_SECRET_BYTES = 32
_ID = "coalesce(CAST(id AS TEXT), '')"  # whatever a damaged row holds
_ADVICE = {
    sqlite3.SQLITE_BUSY: f"another program has kept it locked for {_WAIT_SECONDS} seconds: close it, then try again",
    sqlite3.SQLITE_READONLY: "the file or its folder is read-only: allow writing to both, or copy the folder elsewhere",
    sqlite3.SQLITE_FULL: "is the disk full?",
    sqlite3.SQLITE_IOERR: "is the disk full? If not, it may be failing",  # a quota shows so too
    sqlite3.SQLITE_CORRUPT: "the file is damaged: put a backup in its place",
}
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


class Listing(NamedTuple):
    games: list[dict[str, Any]]  # summaries, the latest first
    damaged: dict[str, str]  # by id, what is wrong with each game that was left out


class Database:
    """Threads and processes may share one database. Reading a damaged game raises DamagedGameError."""

    def __init__(self, folder: Path) -> None:
        self.path = self._opened = folder.expanduser() / FILE_NAME
        self._lock = threading.Lock()
        with self._explaining("open"), ExitStack() as stack:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)  # it holds the secret behind every link
            self.read_only = not all(os.access(path, os.W_OK) for path in (self.path, self.path.parent))
            if self.read_only:
                self._open_copy(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hm-envs-"))))
            self._db = stack.enter_context(closing(self._connect()))
            self._prepare()
            self._closing = stack.pop_all()

    def _open_copy(self, folder: Path) -> None:
        """Even to read, SQLite makes files beside the database, and read-only ones would outlast the protection."""
        self._opened = folder / FILE_NAME
        if self.path.with_name(f"{FILE_NAME}-shm").exists():  # its owner may be writing to it now
            source = sqlite3.connect(f"{self.path.resolve().as_uri()}?mode=ro", _WAIT_SECONDS, uri=True)
            with closing(source), closing(self._connect()) as copy:
                source.backup(copy)
        else:
            for name in (FILE_NAME, f"{FILE_NAME}-wal"):
                with suppress(FileNotFoundError):
                    shutil.copyfile(self.path.with_name(name), folder / name)

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._opened, _WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        db.text_factory = bytes  # or one game's broken text would fail the query of them all
        db.execute("PRAGMA fullfsync = ON")  # macOS's plain fsync leaves a write in the drive's cache
        return db

    def _prepare(self) -> None:
        if found := self._db.execute("PRAGMA user_version").fetchone()[0]:
            check_format(found, FORMAT, str(self.path), DatabaseError)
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
                    db.execute("INSERT INTO secret VALUES (?)", (secrets.token_bytes(_SECRET_BYTES),))

    def close(self) -> None:
        """It leaves every game in the database's own file, even if another program still has that open."""
        with self._lock, self._closing, suppress(sqlite3.Error):  # or they stay in the -wal file, and are safe there
            if self._db.total_changes:
                self._db.execute("PRAGMA wal_checkpoint(FULL)")

    @contextmanager
    def _explaining(self, doing: str) -> Iterator[None]:
        try:
            yield
        except FileExistsError:
            raise DatabaseError(f"can't keep games in {self.path.parent}: it is not a folder") from None
        except OSError as error:
            raise DatabaseError(f"can't {doing} {self.path}: {error.strerror}") from None
        except sqlite3.Error as error:
            raise self._failure(doing, str(error), _code(error)) from None

    def _failure(self, doing: str, reason: str, code: int) -> DatabaseError:
        outcome = ". Nothing was played or saved" * (doing == "write to")
        advice = f": {_ADVICE[code]}" if code in _ADVICE else ""
        return DatabaseError(f"can't {doing} {self.path} ({reason}){outcome}{advice}")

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

    def _read_game(self, id: str, query: str, *values: Any) -> list[Any]:
        with self._lock, self._explaining("read"), _reading(id, "its record"):
            rows = self._db.execute(query, (id, *values)).fetchall() if id.isascii() else []
        if not rows:
            raise NoSuchGameError(f"there is no game {id[:40]!r}")
        return rows

    def secret(self) -> bytes:
        """One that is lost or damaged is replaced, which costs only the old links."""
        query = f"SELECT value FROM secret WHERE typeof(value) = 'blob' AND length(value) = {_SECRET_BYTES}"
        if not self._read(query):
            with self._writing() as db:
                fresh = secrets.token_bytes(_SECRET_BYTES)
                db.execute(f"INSERT INTO secret SELECT ? WHERE NOT EXISTS ({query})", (fresh,))
        return bytes(self._read(query)[0][0])

    def save(self, history: History, stored: int | None) -> bool:
        """Add the events after version `stored`, or with None the whole game. False if another writer came first."""
        if self.read_only:
            raise self._failure("write to", "no permission", sqlite3.SQLITE_READONLY)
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
            try:
                db.executemany("INSERT INTO events VALUES (?,?,?)", rows)
            except sqlite3.IntegrityError:
                raise DamagedGameError(setup.id, "it has events that it shouldn't have") from None
        return True

    def save_mistakes(self, history: History, mistakes: list[dict[str, Any]] | None) -> None:
        """None says that the game can't be solved. They are dropped if the game has gone on meanwhile."""
        with self._writing() as db:
            query = "UPDATE games SET mistakes = ? WHERE id = ? AND version = ?"
            db.execute(query, (json.dumps(mistakes), history.setup.id, history.version))

    def setup(self, id: str) -> Setup:
        return _setup(id, self._read_game(id, "SELECT CAST(setup AS TEXT) FROM games WHERE id = ?")[0][0])

    def events(self, id: str, since: int = 0) -> list[Event]:
        query = (
            "SELECT version, number, CAST(event AS TEXT) FROM games LEFT JOIN events ON game = id AND number >= ?2"
            " WHERE id = ?1 ORDER BY number"
        )
        rows = self._read_game(id, query, since)
        version, found = rows[0][0], [(number, text) for _, number, text in rows if number is not None]
        _check_count(id, version, since + len(found))
        events = []
        for place, (number, text) in enumerate(found, since):
            if number != place:
                raise DamagedGameError(id, f"event {place + 1} is missing")
            with _reading(id, f"event {place + 1}"):
                events.append(EVENT.validate_json(text))
        return events

    def ids(self, start: str = "", status: str | None = None) -> list[str]:
        """The games whose id starts so, the latest first."""
        query = (
            f"SELECT {_ID} FROM games WHERE substr({_ID}, 1, ?) = ? AND status = coalesce(?, status) {_LATEST_FIRST}"
        )
        return [_text(id) for (id,) in self._read(query, len(start), start, status)] if start.isascii() else []

    def unjudged(self) -> list[str]:
        """The games that have ended and whose mistakes are not yet known."""
        query = f"SELECT {_ID} FROM games WHERE mistakes IS NULL AND status != 'playing'"
        return [_text(id) for (id,) in self._read(query)]

    def summaries(self, limit: int | None = None, status: str | None = None) -> Listing:
        """It checks all that can be checked without replaying a game.

        It has a connection of its own, so that a long read holds up no move.
        """
        query = (
            f"SELECT {_ID}, version, updated, CAST(status AS TEXT), CAST(setup AS TEXT), CAST(summary AS TEXT),"
            " CAST(coalesce(mistakes, 'null') AS TEXT) FROM games"
            f" WHERE status = coalesce(?, status) {_LATEST_FIRST} LIMIT ?"
        )
        found = Listing([], {})
        with self._explaining("read"), closing(self._connect()) as db:
            db.execute("BEGIN")  # the events are counted as of the same moment
            for id, version, *row in db.execute(query, (status, -1 if limit is None else limit)):
                try:
                    with _reading(id := _text(id), "its events"):
                        (count,) = db.execute("SELECT count(*) FROM events WHERE game = ?", (id,)).fetchone()
                    _check_count(id, version, count)
                    found.games.append(_summary(id, *row))
                except DamagedGameError as error:
                    found.damaged[id] = str(error)
        return found


def _text(stored: bytes) -> str:
    return stored.decode(errors="replace")


def _code(error: sqlite3.Error) -> int:
    """SQLite's primary result code. The errors that Python's module raises by itself have none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def _reading(id: str, part: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise DamagedGameError(id, f"{part} can't be read ({problem(error)})") from None
    except sqlite3.DatabaseError as error:
        if _code(error) != sqlite3.SQLITE_CORRUPT:
            raise
        raise DamagedGameError(id, f"{part} can't be read ({error})") from None


def _check_count(id: str, version: object, count: int) -> None:
    if version != count:
        raise DamagedGameError(id, f"it has {count:,} events, and should have {repr(version)[:20]}")


def _setup(id: str, text: bytes) -> Setup:
    with _reading(id, "its set-up"):
        setup = Setup.model_validate_json(text)
    if setup.id != id:
        raise DamagedGameError(id, "its set-up is another game's")
    return setup


def _summary(id: str, updated: object, status: bytes, setup: bytes, summary: bytes, mistakes: bytes) -> dict[str, Any]:
    game = _setup(id, setup).game
    with _reading(id, "its summary"):
        checked = Summary.model_validate_json(summary)
    with _reading(id, "its list of mistakes"):
        MISTAKES.validate_json(mistakes)
    if (checked.id, checked.game, checked.updated, checked.status) != (id, game, updated, _text(status)):
        raise DamagedGameError(id, "its summary doesn't agree with the rest")
    return checked.model_dump() | {"mistakes": json.loads(mistakes)}
