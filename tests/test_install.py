"""The package as users install it: outside the checkout, without torch, or without the compiler."""

import json
import os
import shutil
import site
import sys
import tomllib
import venv
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import IDS, ROOT, assert_refused, output, python, run

OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-cache-dir", "--no-compile")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the working tree, so that changes not yet committed are tested too."""
    folder = tmp_path_factory.mktemp("source")
    for entry in ("hm_envs", "agents", "train", "configs"):
        shutil.copytree(ROOT / entry, folder / entry, ignore=shutil.ignore_patterns("__pycache__"))
    for entry in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / entry, folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    output(run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source))
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    # Under a git hook, variables such as GIT_DIR would point these commands at the real repository.
    with pytest.MonkeyPatch.context() as patch:
        for variable in [key for key in os.environ if key.startswith("GIT_")]:
            patch.delenv(variable)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
        for command in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
            output(run("git", *author, *command, cwd=source))
        yield f"git+{source.as_uri()}"


def test_the_wheel_holds_one_package_and_a_licence(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"hm_envs"}
    assert any(name.endswith("/LICENSE") for name in names)


@pytest.fixture
def inside(tmp_path):
    """Runs a program of a new virtual environment, in the test's own folder."""
    home = tmp_path / "venv"
    venv.create(home, symlinks=os.name != "nt")
    scripts = home / ("Scripts" if os.name == "nt" else "bin")

    def call(program, *arguments, typed=None):
        return output(run(scripts / program, *arguments, cwd=tmp_path, env={"PYTHONPATH": ""}, typed=typed))

    # Lends this environment's libraries. Their own .pth files aren't read, so the editable hm_envs stays out of reach.
    packages = Path(call("python", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    (packages / "lent.pth").write_text("\n".join(site.getsitepackages()))
    return call


def install(inside, folder, *packages):
    inside("python", "-m", "pip", "install", *OFFLINE, *packages)
    assert Path(inside("python", "-c", "import hm_envs; print(hm_envs.__file__)").strip()).is_relative_to(folder)


@pytest.mark.slow
def test_a_copy_installed_from_git_trains_and_plays(git_url, inside, tmp_path):
    install(inside, tmp_path, git_url)
    assert "Won: " in inside("hm-envs", "watch", "bridge", "--agent", "ppo")
    inside("hm-envs", "train", "bridge", "--steps", 1, "--set", "spans=1", "--set", "windows=teaching")
    assert (tmp_path / "runs" / "bridge-1" / "policy.safetensors").is_file()


def test_the_example_game_beside_the_wheel_gets_every_tool(wheel, inside, tmp_path):
    def ask(*arguments):
        return json.loads(inside("hm-envs", *arguments, "--json"))

    install(inside, tmp_path, wheel, shutil.copytree(ROOT / "examples" / "ford", tmp_path / "example"))
    shutil.rmtree(tmp_path / "example")
    assert "Won: " in inside("hm-envs", "watch", "bridge", "--agent", "ppo")
    best = ask("solve", "ford")["win_probability"]
    trained = ask("train", "ford", "--steps", 1, "--out", "run")
    (row,) = ask("bench", "ford", "--agent", "run", "--partner", "self")["results"]
    assert 0 < best < 1 and (row["win_probability"], row["ceiling"]) == pytest.approx((trained["win_rate"], best))
    usual, longer = (
        row["win_probability"]["perfect"] for row in ask("balance", "ford", "--vary", "rounds=6")["variants"]
    )
    assert pytest.approx(best) == usual < longer
    assert "The game is lost." in inside("hm-envs", "play", "ford", "--data", "data", typed="rest\n" * 3)


def test_the_base_paths_never_import_torch():
    code = """
import sys, gymnasium, hm_envs
from hm_envs.cli import app
for name, env_id in zip(("mountain", "bridge"), sys.argv[1:]):
    env = gymnasium.make(env_id, render_mode="rgb_array")
    env.reset()
    env.render()
    gymnasium.make_vec(env_id, 2).reset()
    for agent in ("ppo", "random"):
        app(["watch", name, "--agent", agent], standalone_mode=False)
print(sorted({"torch", "stable_baselines3", "sb3_contrib", "tensorboard"} & set(sys.modules)))
"""
    assert output(python(code, *IDS.values())).endswith("\n[]\n")


def test_a_missing_extra_gets_one_line_that_names_it(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from hm_envs.cli import main; main()"
    assert_refused(python(code, "train", "bridge", "--algorithm", "ppo", cwd=tmp_path), "'train' extra")
    assert not list(tmp_path.iterdir())


def test_our_own_ppo_trains_with_no_extra(tmp_path):
    code = """
import importlib.metadata, sys
sys.modules.update(dict.fromkeys(("torch", "stable_baselines3", "sb3_contrib", "tensorboard")))
version = importlib.metadata.version
importlib.metadata.version = lambda name: version("not-installed" if name == "torch" else name)
from hm_envs.cli import main
main()
"""
    small = ("--steps", 1, "--set", "spans=1", "--set", "windows=teaching")
    assert "> Seat" in output(python(code, "train", "bridge", "--watch", *small, cwd=tmp_path))


@pytest.fixture
def start(tmp_path):
    """start.py in a copy of the project's files, with each command that it would run noted in `ran`."""
    for name in ("start.py", "pyproject.toml", "requirements-dev.txt", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    script = {"__file__": str(tmp_path / "start.py"), "ran": []}
    exec((tmp_path / "start.py").read_text(), script)
    script["PYTHON"].parent.mkdir(parents=True)
    script["PYTHON"].touch()
    script["run"] = lambda *arguments, **_: script["ran"].append(arguments)
    return script


def test_the_demo_installs_no_extra_and_no_tool_and_each_install_is_done_once(start):
    for command in ("demo", "demo", "install", "install", "demo"):
        start["main"]([command])
    demo, everything = (set(command) for command in start["ran"] if "pip" in command)
    assert "." in demo and everything - demo >= {".[all]", "requirements-dev.txt"}


@pytest.mark.parametrize("minor", [10, 15])
def test_a_python_that_cannot_work_is_refused_before_any_install(start, minor):
    start["sys"] = SimpleNamespace(version_info=(3, minor, 0), exit=sys.exit, executable=sys.executable)
    with pytest.raises(SystemExit, match=f"3.11 to 3.14, not 3.{minor}"):
        start["main"](["demo"])
    assert not start["ran"]
    assert tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"] == ">=3.11,<3.15"


def test_the_games_are_the_same_without_the_compiler():
    code = """
import sys, gymnasium, numba, numpy as np
print(bool(numba.config.DISABLE_JIT))
large = {"Mountain": {"preparation": 30, "preparation_cap": 30, "rest_gain": 30, "return_cost": 30, "dash_cost": 30},
         "Lanka": {"stone": 60, "timber": 60, "depot_capacity": 30, "deliver_limit": 7, "collect_limit": 6, "spans": 1}}
for env_id, variant in zip(sys.argv[1:], large.values()):
    for rules in ({}, variant):
        envs, rng = gymnasium.make_vec(env_id, 8, rules=rules, shaping=True), np.random.default_rng(0)
        _, info = envs.reset(seed=1 << 63)
        for _ in range(60):
            *arrays, info = envs.step((rng.random(info["action_mask"].shape) + info["action_mask"]).argmax(axis=1))
            print([array.tolist() for array in (*arrays, info["action_mask"], info["seat"])])
"""
    compiled, plain = (
        output(python(code, *IDS.values(), env={"NUMBA_DISABLE_JIT": off, "PYTHONWARNINGS": "error::RuntimeWarning"}))
        for off in "01"
    )
    assert compiled.startswith("False\n")
    assert plain.splitlines() == ["True", *compiled.splitlines()[1:]]
