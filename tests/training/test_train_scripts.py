"""Each script in train/ leaves an agent. Those for TorchRL and Tianshou are in libraries.py."""

import json
import runpy
import sys

import numpy as np
import pytest
from support import EASY, ROOT, contents, positions
from table_support import play, start

import hm_envs
from hm_envs.playtest.store import GameStore

GAME = hm_envs.make_game("mountain")


@pytest.fixture
def run_script(monkeypatch, tmp_path, capsys):
    """In this process, where torch is loaded once. It gives what the script printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "train")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))

    def call(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *arguments])
        runpy.run_path(str(ROOT / "train" / script), run_name="__main__")
        return capsys.readouterr().out

    return call


@pytest.mark.parametrize(
    ("command", "name", "partners"),
    [
        ("torch_plain.py 2", "bridge", "random"),
        ("sb3_plain.py 1", "bridge", "random"),
        ("pettingzoo_selfplay.py 20", "bridge", "adaptive"),
        ("gru.py --rounds 1", "mountain", "random"),
        ("habits.py --rounds 6", "bridge", "random"),
        ("clone.py --teacher perfect --steps 20", "bridge", "random"),
    ],
)
def test_a_script_leaves_an_agent_that_is_scored_and_seated(run_script, tmp_path, command, name, partners):
    table = ("--game", name, "--options", json.dumps({"rules": EASY[name]}), "--partners", partners)
    spec = run_script(*command.split(), *table, "--seed", "1", "--out", "mine").split("The agent is ")[1].strip()
    report = hm_envs.bench(name, spec, "random", rules=EASY[name], games=30)
    assert spec.startswith("mine") and report.rows and not report.failures
    with GameStore(tmp_path / "data", [f"mine={spec}"]) as store:
        assert play(start(store, name, ({}, {"agent": "mine"}), EASY[name])).over


def test_the_jax_script_learns_and_leaves_an_exact_agent(run_script):
    rules = {"distance": 2, "rounds": 4}
    said = run_script("jax_ppo.py", "--rounds", "6", "--options", json.dumps({"rules": rules}), "--out", "mine")
    score = hm_envs.solve("mountain", rules=rules).score("mine")
    assert score.share > 0.9 and f"{score.win_probability:.2%}" in said


def test_a_script_saves_what_it_learnt_in_a_folder_of_its_own(run_script, tmp_path):
    rules = {"distance": 2, "rounds": 4}
    for rounds in ("1", "8"):
        run_script("torch_plain.py", rounds, "--options", json.dumps({"rules": rules}))
    short, long = hm_envs.bench("mountain", ["runs/torch_plain-1", "runs/torch_plain-2"], "self", rules=rules).rows
    assert long.score.share > max(0.9, short.score.share)
    before = contents(tmp_path)
    with pytest.raises(SystemExit):
        run_script("torch_plain.py", "1", "--out", "runs/torch_plain-1")
    assert contents(tmp_path) == before


def test_a_saved_network_plays_its_best_legal_action(tmp_path):
    rng, (seen, masks) = np.random.default_rng(0), positions("mountain", 20)
    layers = [
        (rng.normal(size=(wide, inputs)), rng.normal(size=wide)) for inputs, wide in ((26, 5), (5, masks.shape[1]))
    ]
    file = hm_envs.save_policy(GAME, layers, tmp_path / "mine.safetensors", activation="tanh")
    scores = np.tanh(seen @ layers[0][0].T + layers[0][1]) @ layers[1][0].T + layers[1][1]
    played = hm_envs.load_agent(file, GAME).probabilities(seen, masks).argmax(axis=1)
    np.testing.assert_array_equal(played, np.where(masks, scores, -np.inf).argmax(axis=1))
    for wrong, path, words in (
        (layers, file, "exists"),
        (layers[1:], file, "26 inputs"),
        (layers[:1], file, "actions"),
    ):
        with pytest.raises(hm_envs.SettingsError, match=words):
            hm_envs.save_policy(GAME, wrong, path)
