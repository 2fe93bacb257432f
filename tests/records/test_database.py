"""The playtest database when things go wrong: damaged games, locks, and files that can't be written."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from serving import Server, answer, linux_only, refusal
from support import EASY, SAMPLES, assert_refused, contents, output, run
from table_support import idle, play, start, type_in

from hm_envs.playtest.store import GameStore
from hm_envs.records import database
from hm_envs.records.errors import DatabaseError

FILE = "playtests.sqlite3"
EVENT = "UPDATE events SET event = {} WHERE game = :id AND number = 2"
COLUMN = "UPDATE games SET {} WHERE id = :id"
# These leave the record whole.
IN_THE_FIGURES = [
    COLUMN.format(change)
    for change in (
        "summary = '{'",
        "summary = '[]'",
        "summary = json_remove(summary, '$.notes')",
        "summary = json_set(summary, '$.seconds', 'long')",
        "summary = CAST(x'ff00' AS TEXT)",
        "mistakes = 'nul'",
        "mistakes = '[1]'",
        "status = 'won'",
        "updated = 'noon'",
    )
]
IN_THE_RECORD = [
    COLUMN.format("setup = '{'"),
    COLUMN.format("setup = 7"),
    COLUMN.format("setup = json_set(setup, '$.game', 'chess')"),
    COLUMN.format("version = 'x'"),
    "DELETE FROM events WHERE game = :id",
    "DELETE FROM events WHERE game = :id AND number = 2",
    "DELETE FROM events WHERE game = :id AND number = (SELECT version - 1 FROM games WHERE id = :id)",
]
SEEN_IN_A_REPLAY = [
    EVENT.format("'{'"),
    EVENT.format("CAST(x'ff' AS TEXT)"),
    EVENT.format("""'{"kind": "move"}'"""),
    EVENT.format("json_set(event, '$.move', 'build stone')"),
    COLUMN.format("setup = json_set(setup, '$.rules.spans', -1)"),
    "UPDATE events SET number = 999 WHERE game = :id AND number = 2",
]


def short_game(store, moves=1000):
    return play(start(store, "bridge", rules=EASY["bridge"]), idle, moves)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with GameStore(tmp_path_factory.mktemp("games")) as store:
        ids = [short_game(store).id for _ in range(3)]
        store.report()
    return store.database.path, ids


@pytest.fixture
def ids(original, tmp_path, monkeypatch):
    """Three finished games in `data`, the latest last."""
    (tmp_path / "data").mkdir()
    shutil.copy(original[0], tmp_path / "data")
    monkeypatch.setenv("HM_ENVS_DATA", str(tmp_path / "data"))
    return original[1]


def alter(statement, id=None):
    with closing(sqlite3.connect(database.default_folder() / FILE)) as db, db:
        db.execute(statement, {"id": id})


def named(result, id):
    """What the command printed, given that it failed and named that game alone."""
    errors = [line for line in result.stderr.splitlines() if line.startswith("error")]
    assert (result.returncode, len(errors)) == (2, 1), result.stderr
    assert f"game {id} is damaged" in errors[0]
    return json.loads(result.stdout)


@pytest.mark.parametrize("damage", IN_THE_FIGURES + IN_THE_RECORD + SEEN_IN_A_REPLAY)
def test_a_damaged_game_costs_only_itself(ids, cli_here, tmp_path, damage):
    alter(damage, ids[1])
    report = named(cli_here("playtests", "--export", "out", "--csv", "figures.csv", "--json"), ids[1])
    assert (report["games"], list(report["damaged"])) == (2, [ids[1]])
    assert (tmp_path / "figures.csv").exists()
    saved = {path.stem.removeprefix("bridge-") for path in (tmp_path / "out").iterdir()}
    assert saved == (set(ids) if damage in IN_THE_FIGURES else {ids[0], ids[2]})
    assert json.loads(output(cli_here("playtests", "out", "--data", "fresh", "--json")))["games"] == len(saved)
    if damage not in SEEN_IN_A_REPLAY:
        assert [game["id"] for game in named(cli_here("playtests", "--list", "--json"), ids[1])["games"]] == ids[::-2]
    if damage not in IN_THE_FIGURES:
        assert_refused(cli_here("review", ids[1]), f"game {ids[1]} is damaged")
        alter(COLUMN.format("mistakes = NULL"), ids[1])  # so the report has to replay it
        assert named(cli_here("playtests", "--json"), ids[1])["games"] == 2
    output(cli_here("review", ids[0]))


def test_an_import_goes_on_past_a_game_that_is_stored_damaged(ids, cli_here):
    output(cli_here("playtests", "--export", "out"))
    alter("DELETE FROM events WHERE game = :id", min(ids))
    result = cli_here("playtests", "out")
    assert result.returncode == 2
    assert f"{min(ids)}.json: game {min(ids)} is damaged" in result.stderr
    assert "2 known already" in result.stderr


def test_a_record_that_cannot_be_written_keeps_no_other_back(ids, cli_here, tmp_path):
    (tmp_path / "out" / f"bridge-{ids[2]}.json").mkdir(parents=True)
    result = cli_here("playtests", "--export", "out")
    assert result.returncode == 2
    assert "Saved 2 records" in result.stderr
    assert ids[2] in result.stderr


def test_a_game_is_resumed_whatever_became_of_its_summary(ids, cli_here, monkeypatch):
    with GameStore() as store:
        id = short_game(store, moves=2).id
    alter(COLUMN.format("summary = '{'"), id)
    type_in(monkeypatch, "pass")
    output(cli_here("play", "--resume", "last"))
    assert json.loads(output(cli_here("playtests", "--list", "--json")))["games"][0]["moves"] == 3
    alter(EVENT.format("'{'"), id)
    assert_refused(cli_here("play", "--resume", "last"), f"game {id} is damaged")


def test_the_server_names_damaged_games_and_serves_the_rest(ids):
    alter(COLUMN.format("summary = '[]'"), ids[0])
    alter(EVENT.format("'{'"), ids[1])
    alter("UPDATE secret SET value = 32")
    with Server(database.default_folder()) as server:
        assert f"game {ids[1]} is damaged" in refusal(server.get(f"tables/{ids[1]}"), 410)
        tables, report = (answer(server.get(path)) for path in ("tables", "playtests"))
        assert [game["id"] for game in tables["ended"]] == [ids[2]]
        assert set(tables["damaged"]) == set(report["damaged"]) == set(ids[:2])
        assert report["games"] == 1
        assert [server.get(path).status_code for path in ("playtests.csv", "notes.csv")] == [200, 200]
    with GameStore() as store:
        assert len(set(store.database.secret())) > 8


def test_a_lock_is_called_a_lock(ids, monkeypatch):
    monkeypatch.setattr(database, "_WAIT_SECONDS", 0.05)
    with GameStore() as store, closing(sqlite3.connect(store.database.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(DatabaseError, match="another program has kept it locked") as refused:
            short_game(store)
    assert "disk" not in str(refused.value)


def test_closing_puts_the_games_in_the_one_file_while_another_program_has_it_open(ids, tmp_path):
    with GameStore() as other:
        with GameStore() as store:
            short_game(store)
        shutil.copy(other.database.path, tmp_path)
    with GameStore(tmp_path) as copy:
        assert len(copy.games()) == 4


def test_writes_ask_macos_for_a_full_sync(ids, monkeypatch):
    connections, connect = [], sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connections.append(connect(*a, **k)) or connections[-1])
    with GameStore():
        assert [db.execute("PRAGMA fullfsync").fetchone() for db in connections] == [(1,)]


@linux_only
def test_sigterm_closes_the_database_at_the_prompt(ids):
    command = [sys.executable, "-m", "hm_envs", "play", "bridge", "--set", "windows=teaching", "--seats", "A,B"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as sitting:
        assert sitting.stdout.readline()
        sitting.terminate()
        assert sitting.wait(60) == -signal.SIGTERM
    assert [path.name for path in database.default_folder().iterdir()] == [FILE]


def unprivileged(*arguments):
    """Root may write anywhere, unless it gives that right up."""
    limited = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    return run(*limited, sys.executable, "-m", "hm_envs", *arguments)


@linux_only
@pytest.mark.parametrize(
    ("protected", "files"), [(FILE, [FILE]), (".", [FILE, f"{FILE}-wal"]), (".", [FILE, f"{FILE}-wal", f"{FILE}-shm"])]
)
def test_a_read_only_database_is_read_whole_and_left_as_it_was(ids, tmp_path, protected, files):
    (folder := tmp_path / "archive").mkdir()
    with GameStore() as store:
        short_game(store)  # its mistakes are not yet known, and it is only in the -wal file
        for name in files:
            shutil.copy(store.database.path.with_name(name), folder)
    for path in (*folder.iterdir(), folder / protected):
        path.chmod(0o500)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    report = json.loads(output(unprivileged("playtests", "--json", "--data", folder)))
    assert [(group["games"], group["unsolved"]) for group in report["groups"]] == [(3 + (len(files) > 1), 0)]
    if protected == FILE:
        assert_refused(result := unprivileged("play", "bridge", "--data", folder), "read-only")
        assert "disk" not in result.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_game_that_an_older_program_adds_after_the_upgrade_is_whole(tmp_path):
    for folder in ("old", "shared"):
        (tmp_path / folder).mkdir()
        shutil.copy(SAMPLES / FILE, tmp_path / folder)
    with GameStore(tmp_path / "shared") as store, closing(sqlite3.connect(store.database.path)) as older:
        expected = store.report(), store.listing()
        with older:  # it writes the rows again as format 1 has them
            older.execute("ATTACH ? AS old", (str(tmp_path / "old" / FILE),))
            older.execute("DELETE FROM games")
            older.execute(
                "INSERT INTO games (id, version, updated, status, setup, summary, mistakes) SELECT * FROM old.games"
            )
        assert expected[1].games and (store.report(), store.listing()) == expected


def test_deleting_a_game_leaves_no_name_or_note_in_the_files(tmp_path, monkeypatch):
    def without_secure_delete(*arguments, **options):
        (db := connect(*arguments, **options)).execute("PRAGMA secure_delete = OFF")  # the default of some builds
        return db

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", without_secure_delete)
    with GameStore(tmp_path) as store:
        kept, table = short_game(store), play(start(store, "bridge", ({"name": "Zelda"}, {}), EASY["bridge"]), idle, 3)
        table.note("a private remark " * 50, by=0)
        with closing(sqlite3.connect(store.database.path)) as older, older:  # it leaves old rows in free pages
            older.execute("CREATE TABLE freed AS SELECT summary FROM games")
            older.execute("DROP TABLE freed")
        store.delete(table.id)
        left = b"".join(contents(tmp_path).values())
        assert b"Zelda" not in left and b"private remark" not in left
        assert [game["id"] for game in store.games()] == [kept.id]
