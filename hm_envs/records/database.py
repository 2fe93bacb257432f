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
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
from pydantic import ValidationError

from hm_envs._settings import check_format
from hm_envs.errors import HmEnvsError
from hm_envs.records.errors import DamagedGameError, DatabaseError, NoSuchGameError
from hm_envs.records.events import EVENT, Event, Setup, problem
from hm_envs.records.history import History
from hm_envs.records.summary import MISTAKES, SUMMARY, JudgedSummary, MistakeEntry, summarise

FORMAT = 3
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
)
_FROM_FORMAT_1 = (
    "ALTER TABLE games ADD COLUMN revision INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE games ADD COLUMN ended INTEGER NOT NULL DEFAULT 0",  # even if it was reopened since
    "CREATE TABLE reviews (id TEXT PRIMARY KEY, game TEXT NOT NULL, seed INTEGER NOT NULL)",
    "CREATE TABLE forgotten (name TEXT PRIMARY KEY, at REAL NOT NULL)",  # the empty name is everyone
)
_FROM_FORMAT_2 = "CREATE TABLE revoked_links (holder TEXT PRIMARY KEY, times INTEGER NOT NULL)"


def default_folder() -> Path:
    return Path(os.environ.get("HM_ENVS_DATA") or platformdirs.user_data_dir("hm-envs", appauthor=False))


class Listing(NamedTuple):
    games: list[JudgedSummary]  # the latest first
    damaged: dict[str, str]  # by id, what is wrong with each game that was left out


class Database:
    """Threads and processes may share one database. Reading a damaged game raises DamagedGameError."""

    def __init__(self, folder: Path) -> None:
        self.path = self._opened = folder.expanduser() / FILE_NAME
        self._lock = threading.RLock()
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
        db.execute("PRAGMA secure_delete = ON")  # only some builds of SQLite overwrite deleted rows by default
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
        if found < FORMAT:
            with self._writing() as db:
                self._upgrade(db)

    def _upgrade(self, db: sqlite3.Connection) -> None:
        found = db.execute("PRAGMA user_version").fetchone()[0]  # another process may have been quicker
        if found < 1:
            for statement in _SCHEMA:
                db.execute(statement)
            db.execute("INSERT INTO secret VALUES (?)", (secrets.token_bytes(_SECRET_BYTES),))
        if found < 2:
            for statement in _FROM_FORMAT_1:
                db.execute(statement)
            self._summarise_again(db, self.ids())
        if found < 3:
            db.execute(_FROM_FORMAT_2)
        db.execute(f"PRAGMA user_version = {FORMAT}")

    def _summarise_again(self, db: sqlite3.Connection, ids: list[str]) -> None:
        for id in ids:
            with suppress(HmEnvsError):  # a damaged game is left as it is, and lists name it
                revision, events = self.events(id)
                history = replace(History.begin(self.setup(id)).then(events), revision=revision)
                same = not any(event.kind in ("take_back", "correction") for event in events)
                self._update(db, history, history, keep_mistakes=same)

    def _upgrade_late_games(self) -> None:
        """An older hm-envs that had the database open during its upgrade goes on writing summaries of format 1."""
        query = f"SELECT {_ID} FROM games WHERE instr(summary, ?) AND NOT instr(summary, ?)"
        if ids := [_text(id) for (id,) in self._read(query, '"status":', '"result":')]:
            with self._writing() as db:
                self._summarise_again(db, ids)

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

    def replace_secret(self) -> bytes:
        """It revokes every link."""
        self._check_writable()
        with self._writing() as db:
            db.execute("DELETE FROM secret")
            db.execute("INSERT INTO secret VALUES (?)", (fresh := secrets.token_bytes(_SECRET_BYTES),))
        return fresh

    def revoked_links(self) -> dict[str, int]:
        """How many of each holder's. They outlast a deleted game, since its record may be imported again."""
        rows = self._read("SELECT CAST(holder AS TEXT), max(1, CAST(times AS INTEGER)) FROM revoked_links")
        return {_text(holder or b""): times for holder, times in rows}

    def revoke_link(self, holder: str) -> int:
        """How many of this holder's are now revoked."""
        self._check_writable()
        with self._writing() as db:
            query = "INSERT INTO revoked_links VALUES (?, 1) ON CONFLICT (holder) DO UPDATE SET times = times + 1"
            db.execute(query, (holder,))
            return self.revoked_links()[holder]

    def _check_writable(self) -> None:
        if self.read_only:
            raise self._failure("write to", "no permission", sqlite3.SQLITE_READONLY)

    def save(self, history: History, stored: History | None) -> bool:
        """Replace `stored` by this, or with None add it as a new game. False if another writer came first.

        Within one revision, only the events after those of `stored` are written.
        """
        self._check_writable()
        id, kept = history.setup.id, stored.version if stored and stored.revision == history.revision else 0
        with self._writing() as db:
            if stored is None:
                query = "INSERT OR IGNORE INTO games VALUES (?, ?, 0, '', ?, '', NULL, ?, 0)"
                if not db.execute(
                    query, (id, history.version, history.setup.model_dump_json(), history.revision)
                ).rowcount:
                    return False
            if not self._update(db, history, stored or history, keep_mistakes=history.changed <= kept):
                return False
            if not kept:
                db.execute("DELETE FROM events WHERE game = ?", (id,))
            rows = [
                (id, i, event.model_dump_json(exclude_none=True)) for i, event in enumerate(history.events[kept:], kept)
            ]
            try:
                db.executemany("INSERT INTO events VALUES (?,?,?)", rows)
            except sqlite3.IntegrityError:
                raise DamagedGameError(id, "it has events that it shouldn't have") from None
        return True

    @staticmethod
    def _update(db: sqlite3.Connection, history: History, stored: History, keep_mistakes: bool) -> bool:
        summary = summarise(history)
        query = (
            "UPDATE games SET mistakes = CASE WHEN ? THEN mistakes END, version = ?, revision = ?, updated = ?,"
            " status = ?, ended = ?, summary = ? WHERE id = ? AND version = ? AND revision = ?"
        )
        row = (history.version, history.revision, summary["updated"], history.status, history.endings > 0)
        where = (history.setup.id, stored.version, stored.revision)
        return db.execute(query, (keep_mistakes, *row, json.dumps(summary), *where)).rowcount > 0

    def save_mistakes(self, history: History, mistakes: list[MistakeEntry] | None) -> None:
        """None says that the game can't be solved. They are dropped if the game has gone on meanwhile."""
        with self._writing() as db:
            query = "UPDATE games SET mistakes = ? WHERE id = ? AND version = ? AND revision = ?"
            db.execute(query, (json.dumps(mistakes), history.setup.id, history.version, history.revision))

    def delete(self, id: str) -> None:
        """A damaged game too. No copy of its names or notes stays in the files."""
        self._check_writable()
        with self._writing() as db:
            if not (id.isascii() and db.execute("DELETE FROM games WHERE id = ?", (id,)).rowcount):
                raise NoSuchGameError(f"there is no game {id[:40]!r}")
            db.execute("DELETE FROM events WHERE game = ?", (id,))
            db.execute("DELETE FROM reviews WHERE id = ?", (id,))
        with self._lock, self._explaining("clear the deleted game's traces from"):
            # Earlier versions of its rows may lie in free space, or in the write-ahead log.
            self._db.execute("VACUUM")
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def save_review(self, setup: Setup) -> None:
        """People have seen this game's review."""
        with self._writing() as db:
            db.execute("INSERT OR IGNORE INTO reviews VALUES (?,?,?)", (setup.id, setup.game, setup.seed))

    def reviewed(self, game: str, seed: int, id: str | None) -> bool:
        """Whether people have seen the review of the game with that id, or of one with this seed."""
        return bool(self._read("SELECT 1 FROM reviews WHERE game = ? AND (seed = ? OR id = ?)", game, seed, id))

    def forget(self, name: str) -> None:
        self._check_writable()
        with self._writing() as db:
            db.execute("INSERT OR REPLACE INTO forgotten VALUES (?,?)", (name, time.time()))

    def forgotten_at(self, name: str) -> float:
        """Games that started before then are not to be remembered of this person."""
        return float(self._read("SELECT coalesce(max(at), 0) FROM forgotten WHERE name IN (?, '')", name)[0][0])

    def setup(self, id: str) -> Setup:
        return _setup(id, self._read_game(id, "SELECT CAST(setup AS TEXT) FROM games WHERE id = ?")[0][0])

    def events(self, id: str, since: int = 0, revision: int = 0) -> tuple[int, list[Event]]:
        """The stored revision, and its events: those after version `since` if it is this one, and otherwise all."""
        query = (
            "SELECT version, revision, number, CAST(event AS TEXT) FROM games LEFT JOIN events"
            " ON game = id AND number >= ?2 * (revision = ?3) WHERE id = ?1 ORDER BY number"
        )
        rows = self._read_game(id, query, since, revision)
        (version, stored, *_), found = rows[0], [(number, text) for *_, number, text in rows if number is not None]
        since *= stored == revision
        _check_count(id, version, since + len(found))
        events = []
        for place, (number, text) in enumerate(found, since):
            if number != place:
                raise DamagedGameError(id, f"event {place + 1} is missing")
            with _reading(id, f"event {place + 1}"):
                events.append(EVENT.validate_json(text))
        return stored, events

    def ids(self, start: str = "", status: str | None = None) -> list[str]:
        """The games whose id starts so, the latest first."""
        query = (
            f"SELECT {_ID} FROM games WHERE substr({_ID}, 1, ?) = ? AND status = coalesce(?, status) {_LATEST_FIRST}"
        )
        return [_text(id) for (id,) in self._read(query, len(start), start, status)] if start.isascii() else []

    def unjudged(self) -> list[str]:
        """The games that have ended and whose mistakes are not yet known."""
        self._upgrade_late_games()
        query = f"SELECT {_ID} FROM games WHERE mistakes IS NULL AND ended"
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
        self._upgrade_late_games()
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


def _summary(id: str, updated: object, status: bytes, setup: bytes, summary: bytes, mistakes: bytes) -> JudgedSummary:
    game = _setup(id, setup).game
    with _reading(id, "its summary"):
        found = SUMMARY.validate_json(summary)
    if (found["id"], found["game"], found["updated"], found["status"]) != (id, game, updated, _text(status)):
        raise DamagedGameError(id, "its summary doesn't agree with the rest")
    with _reading(id, "its list of mistakes"):
        return {**found, "mistakes": MISTAKES.validate_json(mistakes)}
