"""Each main job once, on small rules, with whatever libraries are installed. `python3 start.py oldest` runs it.

Its name keeps it out of the usual test run.
"""

import json
import shlex
import subprocess
import sys
import warnings
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test
from support import EASY, IDS, ROOT, SAMPLES, make_vec, output, random_legal, run

import hm_envs

sys.path.append(str(ROOT / "benchmarks"))
from table_load import Device, serving

SMALL = "mountain --set distance=1 --set rounds=3"


@pytest.fixture(autouse=True)
def in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(line, *more):
    return output(run(sys.executable, "-m", "hm_envs", *shlex.split(line), *more))


def test_usage():
    assert "playtests" in command("--help")
    assert "--resume" in command("train --help")
    assert run(sys.executable, "-m", "hm_envs", "solve").returncode == 2


def test_environments():
    for name, id in IDS.items():
        check_env(gym.make(id).unwrapped)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # its advice on naming and spaces
            api_test(hm_envs.make_aec(name))
        envs, ended = make_vec(name, 8, rules=EASY[name], partners="noisy:0.25"), 0
        _, info = envs.reset(seed=0)
        for _ in range(40):
            _, _, over, _, info = envs.step(random_legal(info["action_mask"], np.random.default_rng(0)))
            ended += over.sum()
        assert ended


def test_solve():
    assert json.loads(command("solve mountain --json"))["win_probability"] == pytest.approx(1)
    assert json.loads(command("solve bridge --set windows=teaching --json"))["expected_finish"] == 22


def test_watch():
    for name in IDS:
        command(f"watch {name} --seed 0 --gif {name}.gif")
        assert Path(f"{name}.gif").read_bytes().startswith(b"GIF")


def test_train():
    command(f"train {SMALL} --steps 4096 --partner noisy:0.25 --out run")
    command(f"train {SMALL} --steps 4096 --algorithm ppo --out stock")
    assert list(Path("run/tensorboard").iterdir())
    command(f"watch {SMALL} --agent run")


def test_convert():
    output(run(sys.executable, ROOT / "agents" / "make_stock_zip.py", "stock.zip", 2048))
    command("convert mountain stock.zip --trust --out stock.safetensors")
    command("watch mountain --agent stock.safetensors")


def test_bench():
    command(f"bench {SMALL} --agent perfect --agent adaptive --partner noisy:0.5 --games 20 --out bench")
    assert "image/svg+xml" in Path("bench/report.html").read_text(encoding="utf-8")


def test_balance():
    command("balance mountain --set distance=1 --vary rounds=2,3 --workers 1 --out balance")
    assert len(json.loads(Path("balance/report.json").read_text(encoding="utf-8"))["variants"]) >= 2


def test_sweep():
    command("sweep --workers 1 --out sweep", SAMPLES / "sweep" / "sweep.toml")
    assert list(Path("sweep/runs").glob("*/policy.safetensors"))


def test_playtests():
    line = shlex.split(f"play {SMALL} --seats perfect,adaptive --data data")
    subprocess.run([sys.executable, "-m", "hm_envs", *line], input=b"", capture_output=True, check=True)
    assert json.loads(command("review last --json --data data"))["solved"]
    report = command("playtests --json --export records --csv games.csv --data data", SAMPLES / "record-bridge.json")
    assert json.loads(report)["games"] == 2


def test_serve():
    with serving(".", "--pace", "0") as (_, port, key), closing(Device(port, key)) as device:
        device.request("GET", "/")
        assert b"<html" in device.getresponse().read()
        assert len(device.ask("games")) == len(IDS)
        setup = {"game": "mountain", "rules": EASY["mountain"], "seats": [{}, {"agent": "ai"}]}
        table = f"tables/{device.ask('tables', setup)['id']}"
        while (view := device.ask(table))["status"] == "playing":
            assert not view["problem"], view["problem"]
            if view["can_move"]:
                move = next(choice["move"] for choice in view["choices"] if choice["legal"])
                device.ask(f"{table}/move", {"version": view["version"], "move": move})
            else:
                device.ask(f"{table}?after={view['stamp']}")
        assert device.ask(f"{table}/links")["links"]
        assert device.ask(f"{table}/review")["solved"]
        assert device.ask("playtests")["games"] == 1
