"""Where commands write: links, pipes, modes and narrow encodings. And the hints that they print."""

import json
import os
import shutil
import stat
import subprocess
import sys

import pytest
from support import ROOT, SAMPLES, assert_refused, output, script

import hm_envs

RECORD = SAMPLES / "record-mountain.json"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes and modes")


@pytest.fixture
def export(cli_here):
    return lambda path: cli_here("review", RECORD, "--export", path)


@posix
def test_a_link_is_followed_and_a_mode_is_kept(export, tmp_path):
    (real := tmp_path / "real.json").write_text("old")
    real.chmod(0o600)
    (link := tmp_path / "link.json").symlink_to(real)
    output(export(link))
    assert link.is_symlink() and json.loads(real.read_text())["setup"]["game"] == "mountain"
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
    (path := tmp_path / "game.json").write_text("old")
    replace, tries = os.replace, []

    def held(*paths):
        tries.append(1)
        if len(tries) <= refusals:
            raise PermissionError(13, "Access is denied")
        replace(*paths)

    monkeypatch.setattr(os, "replace", held)
    if refusals == 2:
        assert output(export(path)) and json.loads(path.read_text())["setup"]["game"] == "mountain"
    else:
        assert_refused(export(path), "game.json", "open in another program")
        assert path.read_text() == "old"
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
