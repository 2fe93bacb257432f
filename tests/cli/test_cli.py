"""The command line and start.py, as a user meets them."""

import re
import runpy
import shutil
import sys
import tomllib
from importlib.metadata import version
from itertools import chain

import pytest
from PIL import Image
from support import ROOT, assert_refused, output, python, run

import hm_envs


def test_help_lists_the_commands_and_loads_nothing_slow(cli):
    result = cli("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert {"train", "watch"} <= set(output(result).split())
    loaded = {line.split()[-1].split(".")[0] for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numba", "torch", "matplotlib", "pydantic"}


def test_version(cli_here):
    assert output(cli_here("--version")) == f"hm-envs {version('hm-envs')}\n"


def test_watch_shows_every_move_of_the_seeds_game(cli):
    shown = output(cli("watch", "bridge", "--seed", 5, "--players", 3))
    state = hm_envs.make_game("bridge", 3).deal(5)
    for seat, move in re.findall(r"^> Seat (\d): (.+)$", shown, re.MULTILINE):
        assert str(state) in shown
        assert int(seat) == state.seat + 1
        state.apply(move)
    assert state.outcome == "won"
    assert shown.rstrip().endswith(str(state))


def test_watch_names_a_seed_that_repeats_the_game(cli_here, name):
    shown = output(cli_here("watch", name, "--agent", "random"))
    assert output(cli_here("watch", name, "--agent", "random", "--seed", re.search(r"seed (\d+)", shown)[1])) == shown


def test_watch_saves_a_frame_for_each_position(cli_here, tmp_path):
    shown = output(cli_here("watch", "mountain", "--agent", "random", "--set", "rounds=1", "--gif", "game.gif"))
    with Image.open(tmp_path / "game.gif") as animation:
        assert animation.n_frames == shown.count("> Seat") + 1


def test_a_warning_is_one_line_on_standard_error(cli):
    result = cli("watch", "mountain", "--set", "rounds=7")
    assert "Round 1 of 7" in output(result)
    assert result.stderr == "warning: ppo was trained for the published rules, and now plays under rounds=7\n"


def test_bad_input_exits_with_2_and_no_traceback(cli):
    assert_refused(cli("watch", "brigde"), "did you mean 'bridge'")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("watch bridge --players 9", "takes 2 to 4"),
        ("watch bridge --agent pop", "unknown agent"),
        ("watch bridge --agent .", "policy.safetensors"),
        ("watch bridge --rules .", "can't read"),
        ("watch bridge --gif absent/game.gif", "absent"),
        ("watch bridge --gif .", "folder"),
        ("train brigde", "did you mean 'bridge'"),
        ("train bridge --steps 0", "steps"),
        ("train bridge --resume", "no run of bridge"),
        ("train bridge --watch --json", "--json"),
    ],
)
def test_bad_input_names_its_cause(cli_here, arguments, cause):
    assert_refused(cli_here(*arguments.split()), cause)


def test_start_tells_an_old_python_which_it_needs():
    code = "import runpy, sys; sys.version_info = (3, 9, 0); runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    result = python(code, ROOT / "start.py")
    assert result.returncode == 1
    assert "needs Python 3.11 to 3.14, not 3.9" in result.stderr


def test_start_without_a_command_shows_them_and_installs_nothing(tmp_path):
    result = run(sys.executable, shutil.copy(ROOT / "start.py", tmp_path))
    assert result.returncode == 2
    assert all(f"start.py {command}" in result.stdout for command in ("demo", "test", "oldest"))
    assert not (tmp_path / ".venv").exists()


def test_start_pins_every_dependency_at_its_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    left_out = ("all", "jaxmarl", "trl", "inspect")
    declared = chain(project["dependencies"], *(own for name, own in extras.items() if name not in left_out))
    pins = runpy.run_path(str(ROOT / "start.py"))["lower_bounds"]()
    assert pins == [needed.replace(">=", "==").partition(",<")[0] for needed in declared]


@pytest.mark.parametrize("failing", [None, "check", "format", "mypy", "importlinter", "mkdocs", "pytest"])
def test_start_runs_every_check_and_fails_if_one_does(failing):
    test, ran = runpy.run_path(str(ROOT / "start.py"))["test"], []

    def pretend(*command):
        ran.append(command)
        return failing is not None and failing in re.split(r"[ .]", " ".join(command))

    test.__globals__["run"] = pretend
    assert (test([]), len(ran)) == (failing is not None, 6)


def test_the_help_loads_no_large_library():
    large = {"scipy", "pandas", "onnx", "onnxruntime", "openai", "minari"}
    code = f"import sys, hm_envs.cli; print({large} & set(sys.modules))"
    assert output(python(code)).strip() == "set()"
