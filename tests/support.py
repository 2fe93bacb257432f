"""Helpers that several test files use."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = ROOT / "tests" / "samples"
# The prefix makes Gymnasium import the package.
IDS = {"mountain": "hm_envs:hm_envs/HealingMountain-v0", "bridge": "hm_envs:hm_envs/BridgeToLanka-v0"}
IDLE = {"mountain": 6, "bridge": 36}
# Random play both wins and loses these, and they are quick to solve.
EASY = {
    "mountain": {"distance": 1, "rounds": 3},
    "bridge": {"spans": 1, "commitments": [0, 0, 0, 0, 1], "windows": "teaching"},
}


def make(name, **options):
    return gym.make(IDS[name], **options)


def make_vec(name, count, **options):
    return gym.make_vec(IDS[name], num_envs=count, **options)


def random_legal(masks, rng):
    """A legal action for one mask, or for each of many."""
    return np.argmax(rng.random(np.shape(masks)) + masks, axis=-1)


def play(env, seed=None, agent=None):
    """Each step of one game, by `agent` or else at random."""
    rng = np.random.default_rng(seed)
    observation, info = env.reset(seed=seed)
    while "is_success" not in info:
        mask = info["action_mask"]
        step = env.step(agent.act(observation, mask) if agent else random_legal(mask, rng))
        observation, *_, info = step
        yield step


def positions(name, count=200, steps=30, **options):
    """The observations and masks that random play meets, finished games included."""
    envs, rng = make_vec(name, count, **options), np.random.default_rng(0)
    seen = [envs.reset(seed=0)]
    for _ in range(steps):
        observations, *_, info = envs.step(random_legal(seen[-1][1]["action_mask"], rng))
        seen.append((observations, info))
    return np.vstack([observations for observations, _ in seen]), np.vstack([info["action_mask"] for _, info in seen])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def script(name):
    return Path(sysconfig.get_path("scripts"), name)


def run(*command, cwd=None, env=None, typed=None):
    # The time limit only stops a hang.
    env = {**os.environ, "PYTHONUTF8": "1", **(env or {})}
    return subprocess.run(
        list(map(str, command)), cwd=cwd, env=env, input=typed, capture_output=True, encoding="utf-8", timeout=900
    )


def python(code, *arguments, **options):
    return run(sys.executable, "-c", code, *arguments, **options)


def output(result):
    """What a command printed, given that it succeeded."""
    assert result.returncode == 0, result.stderr
    return result.stdout


def assert_refused(result, *words):
    """Bad input gets exit code 2 and one line that names the cause."""
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for word in words:
        assert word in result.stderr


def assert_still_says(new, old, ignored=(), place=""):
    """JSON data holds all that it did, to within rounding. It may have more keys."""
    if isinstance(old, dict):
        for key in old.keys() - ignored:
            assert key in new, f"{place}.{key}"
            assert_still_says(new[key], old[key], ignored, f"{place}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), place
        for i, pair in enumerate(zip(new, old, strict=True)):
            assert_still_says(*pair, ignored, f"{place}[{i}]")
    else:
        assert new == (pytest.approx(old, rel=1e-9, abs=1e-12) if isinstance(old, float) else old), place
