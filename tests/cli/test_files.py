"""Where commands write: links, pipes, modes and narrow encodings. And the hints that they print."""

import json
import os
import shutil
import stat
import subprocess
import sys

import pytest
from support import ROOT, SAMPLES, assert_refused, contents, output, script

import hm_envs
from hm_envs.playtest.store import GameStore

RECORD = SAMPLES / "record-mountain.json"  # of format 1
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes and modes")


@pytest.fixture
def export(cli_here):
    return lambda path: cli_here("review", RECORD, "--export", path)


@posix
def test_a_link_is_followed_and_a_mode_is_kept(export, tmp_path):
    (real := tmp_path / "real.json").write_bytes(RECORD.read_bytes())
    real.chmod(0o600)
    (link := tmp_path / "link.json").symlink_to(real)
    output(export(link))
    assert link.is_symlink() and json.loads(real.read_text())["format"] == 3
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


@posix
def test_a_pipe_is_written_to(export, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        output(export(pipe))
        assert json.load(reader)["setup"]["game"] == "mountain"
    assert pipe.is_fifo()


@posix
def test_a_link_to_redirected_output_adds_to_it(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    (link := tmp_path / "stdout").symlink_to(log)
    with log.open("a") as stdout:
        subprocess.run([script("hm-envs"), "review", RECORD, "--export", link], stdout=stdout, check=True)
    assert log.read_text().startswith("earlier\n{") and "Saved" in log.read_text()


def test_the_longest_name_can_be_written(export, tmp_path):
    output(export("a" * 255))
    assert [path.name for path in tmp_path.iterdir()] == ["a" * 255]


@pytest.mark.parametrize("refusals", [2, 100])
def test_a_file_that_windows_holds_open_is_waited_for_or_named(export, tmp_path, monkeypatch, refusals):
    (path := tmp_path / "game.json").write_bytes(RECORD.read_bytes())
    replace, tries = os.replace, []

    def held(*paths):
        tries.append(1)
        if len(tries) <= refusals:
            raise PermissionError(13, "Access is denied")
        replace(*paths)

    monkeypatch.setattr(os, "replace", held)
    if refusals == 2:
        assert output(export(path)) and json.loads(path.read_text())["format"] == 3
    else:
        assert_refused(export(path), "game.json", "open in another program")
        assert path.read_bytes() == RECORD.read_bytes()
    assert list(tmp_path.iterdir()) == [path]


def test_letters_that_the_output_lacks_are_escaped(cli, tmp_path):
    shutil.copy(ROOT / "agents/mountain-small.safetensors", tmp_path / "юля.safetensors")
    shown = cli("watch", "mountain", "--agent", "юля.safetensors", env={"PYTHONIOENCODING": "cp1252"})
    assert output(shown).startswith(r"\u044e\u043b\u044f.safetensors plays")


@pytest.mark.parametrize(
    ("platform", "folder", "typed"),
    [
        ("win32", "my run", '"my run"'),
        ("win32", "R&D", '"R&D"'),
        ("win32", "runs\\first", "runs\\first"),
        ("linux", "$5 run", "'$5 run'"),
    ],
)
def test_a_hint_is_quoted_for_the_systems_shell(cli_here, tmp_path, monkeypatch, platform, folder, typed):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    (tmp_path / folder / "transcripts").mkdir(parents=True)
    monkeypatch.setattr("hm_envs._shell.sys", type("System", (), {"platform": platform}))
    monkeypatch.setattr(hm_envs, "bench", interrupt)
    assert f"--out {typed} --resume" in cli_here("bench", "mountain", "--agent", "random", "--out", folder).stderr


SMALL = "--set distance=1 --set rounds=3 --set hand_size=1 --set supply_size=1 --set forecast_size=1"
WRITERS = {
    "paper.tex": f"bench mountain --agent random --partner self {SMALL} --latex",
    "game.json": f"review {RECORD.name} --export",
    "figures.csv": "playtests --data data --csv",
    "notes.csv": "playtests --data data --notes-csv",
    "ppo.onnx": "export ppo --game mountain --out",
    "game.gif": f"watch mountain --agent random {SMALL} --gif",
}


@pytest.mark.parametrize("file", WRITERS)
def test_a_command_replaces_its_own_output_and_no_other_file(cli_here, tmp_path, file):
    shutil.copy(RECORD, tmp_path)
    command, path = WRITERS[file].split(), tmp_path / file
    for _ in range(2):
        output(cli_here(*command, file))
    path.write_bytes(b"My own words, " + path.read_bytes())
    before = contents(tmp_path)
    assert_refused(cli_here(*command, file), file, "exists already")
    if file != "ppo.onnx":  # export makes its folder
        assert_refused(cli_here(*command, f"nowhere/{file}"), "no folder nowhere")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("game", "player"), [("bridge", ()), ("mountain", ("--player", "Someone else"))])
def test_a_model_of_another_game_or_player_is_not_replaced(cli_here, tmp_path, game, player):
    model = json.loads((SAMPLES / "player-model.json").read_text()) | {"game": "mountain", "player": None}
    (tmp_path / "model.json").write_text(text := json.dumps(model))
    assert_refused(cli_here("fit", game, SAMPLES / f"record-{game}.json", *player, "--out", "model.json"), "exists")
    assert (tmp_path / "model.json").read_text() == text


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("rules/rounds-7.toml", ("balance", "mountain", "--vary", "rounds=7")),
        ("report.html", ("bench", "mountain", "--agent", "random", "--partner", "self", *SMALL.split())),
        ("curves.png", ("sweep", SAMPLES / "sweep/sweep.toml")),
    ],
)
def test_a_report_takes_no_file_of_the_users(cli_here, tmp_path, file, command):
    (tmp_path / "rules").mkdir()
    (tmp_path / file).write_text("rounds = 7  # as we agreed")
    before = contents(tmp_path)
    assert_refused(cli_here(*command, "--out", "."), file.removeprefix("rules/"))
    assert contents(tmp_path) == before


def test_a_report_on_another_game_is_not_replaced(cli_here, tmp_path):
    shutil.copy(SAMPLES / "bench/report.json", tmp_path)
    small = ("--set", "spans=1", "--set", "windows=teaching", "--partner", "self")
    assert_refused(cli_here("bench", "bridge", "--agent", "random", *small, "--out", "."), "another game")


def test_a_record_is_replaced_by_a_later_copy_and_never_by_an_older_one(cli_here, tmp_path):
    with GameStore(tmp_path / "later") as later, GameStore(tmp_path / "older") as older:
        table = later.start(hm_envs.make_game("bridge"), [{}, {}])
        older.import_record(later.export_record(table.id))
        table.note("made afterwards", by=0)
    export = ("playtests", "--list", "--export", "out", "--data")
    for folder in ("older", "later"):
        output(cli_here(*export, folder))
    refused = cli_here(*export, "older")
    assert refused.returncode == 2 and "not an earlier record" in refused.stderr
    assert "made afterwards" in (tmp_path / "out" / f"bridge-{table.id}.json").read_text()
