"""Stock MaskablePPO zips, and the example agents."""

import base64
import json
import pickle
import re
import runpy
import sys
import zipfile
from functools import partial

import numpy as np
import pytest
import torch
from gymnasium.wrappers import DtypeObservation, NormalizeObservation, RescaleObservation, TransformObservation
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from support import EASY, ROOT, assert_refused, make, output, positions, python

import hm_envs

EXAMPLES = ROOT / "agents"
STOCK = EXAMPLES / "mountain-stock.zip"
SMALL = EXAMPLES / "mountain-small.safetensors"


class Centred(FlattenExtractor):
    def forward(self, observations):
        return super().forward(observations) - 2


def saved(path, name, **network):
    """An untrained model with weights large enough that its moves vary."""
    model = MaskablePPO("MlpPolicy", make(name), policy_kwargs=network, seed=0, device="cpu")
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    model.save(path)
    return model


def assert_plays_as(agent, model, name):
    observations, masks = positions(name, count=60)
    expected, _ = model.predict(observations, action_masks=masks, deterministic=True)
    assert len(set(expected)) > 5
    np.testing.assert_equal(agent.probabilities(observations, masks), np.eye(masks.shape[1])[expected])
    assert agent.act(observations[0], masks[0]) == expected[0]


@pytest.mark.parametrize(
    "network",
    [
        {},
        {"net_arch": []},
        {"activation_fn": torch.nn.ReLU, "net_arch": {"pi": [16, 24, 8], "vf": [4]}, "share_features_extractor": False},
    ],
)
def test_a_converted_policy_picks_the_models_moves(name, network, tmp_path):
    model = saved(tmp_path / "model.zip", name, **network)
    written = hm_envs.convert(name, tmp_path / "model.zip", tmp_path / "policy.safetensors", trust=True)
    assert_plays_as(hm_envs.load_agent(written, name), model, name)
    assert_plays_as(hm_envs.load_agent(tmp_path / "model.zip", name, trust=True), model, name)


@pytest.mark.parametrize("network", [{"activation_fn": torch.nn.ELU}, {"features_extractor_class": Centred}])
def test_any_other_network_plays_and_scores_but_does_not_convert(network, tmp_path):
    model = saved(path := tmp_path / "model.zip", "mountain", **network)
    assert_plays_as(hm_envs.load_agent(path, "mountain", trust=True), model, "mountain")

    class Predicting:
        def probabilities(self, observations, masks):
            return np.eye(10)[model.predict(observations, action_masks=masks, deterministic=True)[0]]

    expected = hm_envs.solve("mountain", rules=EASY["mountain"]).score(Predicting(), "random").win_probability
    (row,) = hm_envs.bench("mountain", path, "random", rules=EASY["mountain"], trust=True).rows
    assert (row.score.method, row.score.win_probability) == ("exact", pytest.approx(expected))
    assert expected > 0
    with pytest.raises(hm_envs.AgentError, match="can't be converted"):
        hm_envs.convert("mountain", path, tmp_path / "policy.safetensors", trust=True)
    assert list(tmp_path.iterdir()) == [path]


def test_nothing_is_unpickled_without_trust(cli_here, tmp_path):
    class Marks:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("data", json.dumps({"x": {":serialized:": base64.b64encode(pickle.dumps(Marks())).decode()}}))
    for command in (("watch", "mountain", "--agent"), ("convert", "mountain", "--out", "policy.safetensors")):
        assert_refused(cli_here(*command, "model.zip"), "--trust", "hm-envs convert")
    assert "--trust" in cli_here("bench", "mountain", "--partner", "self", "--agent", "model.zip").stderr
    assert not (tmp_path / "ran").exists()
    assert_refused(cli_here("watch", "mountain", "--agent", "model.zip", "--trust"), "does not load")
    assert (tmp_path / "ran").exists()


def test_the_refusal_needs_no_torch_and_a_missing_extra_is_named():
    code = """
import sys, hm_envs
sys.modules["torch"] = None
for trust in (False, True):
    try:
        hm_envs.load_agent(sys.argv[1], "mountain", trust=trust)
    except hm_envs.HmEnvsError as error:
        print(error)
"""
    untrusted, trusted = output(python(code, STOCK)).splitlines()
    assert "--trust" in untrusted
    assert "'train' extra" in trusted


def test_zips_that_cannot_play_are_refused(tmp_path):
    PPO("MlpPolicy", make("mountain"), device="cpu").save(tmp_path / "unmasked.zip")
    (tmp_path / "cut.zip").write_bytes(STOCK.read_bytes()[:5000])
    model = saved(tmp_path / "bridge.zip", "bridge")
    torch.nn.init.constant_(model.policy.action_net.bias, float("nan"))
    model.save(tmp_path / "nan.zip")
    for file, game, words in [
        ("missing.zip", "mountain", "no file"),
        ("unmasked.zip", "mountain", "does not load as a MaskablePPO"),
        ("cut.zip", "mountain", "does not load"),
        ("bridge.zip", "mountain", "another game"),
        ("bridge.zip", hm_envs.make_game("bridge", rules={"check_limit": 4}), "38 actions"),
        ("nan.zip", "bridge", "NaN"),
    ]:
        with pytest.raises(hm_envs.AgentError, match=words):
            hm_envs.load_agent(tmp_path / file, game, trust=True)


def float_observations(env):
    return DtypeObservation(env, np.float32)


@pytest.mark.parametrize(
    ("wrap", "around", "words"),
    [
        (None, VecNormalize, "VecNormalize"),
        (float_observations, VecNormalize, "VecNormalize"),
        (None, lambda envs: VecFrameStack(envs, 2), "through a wrapper"),
        (lambda env: RescaleObservation(float_observations(env), 0.0, 1.0), None, "other ranges"),
        (lambda env: NormalizeObservation(float_observations(env)), None, "other ranges"),
        (lambda env: TransformObservation(env, lambda seen: seen // 4, None), None, "never gives"),
        (lambda env: TransformObservation(float_observations(env), lambda seen: seen / 8, None), None, "never gives"),
        (float_observations, None, None),
        (None, lambda envs: VecNormalize(envs, norm_obs=False), None),
        (lambda env: make("mountain", players=2, rules={"rounds": 12, "calm_cards": 6}), None, None),
    ],
)
def test_a_model_plays_only_on_the_inputs_that_it_was_trained_on(tmp_path, wrap, around, words):
    envs = make_vec_env(lambda: (wrap or (lambda env: env))(make("mountain")), 2)
    model = MaskablePPO("MlpPolicy", around(envs) if around else envs, n_steps=4, batch_size=8, device="cpu").learn(8)
    model.save(path := tmp_path / "model.zip")
    if words is None:
        assert hm_envs.bench("mountain", path, positions=True, trust=True).positions[0].method == "exact"
        return
    for use in (partial(hm_envs.bench, "mountain", path), partial(hm_envs.convert, "mountain", path, tmp_path / "new")):
        with pytest.raises(hm_envs.AgentError, match=words):
            use(trust=True)


def test_loading_leaves_the_global_random_stream_alone():
    np.random.seed(5)
    hm_envs.load_agent(STOCK, "mountain", trust=True)
    assert np.random.random() == np.random.RandomState(5).random()


def test_the_command_records_the_rules_and_never_overwrites(cli_here, tmp_path):
    command = ("convert", "mountain", STOCK, "--trust", "--set", "rounds=7", "--out")
    assert json.loads(output(cli_here(*command, "new.safetensors", "--json"))) == {"policy": "new.safetensors"}
    with pytest.warns(hm_envs.RulesWarning, match="trained for rounds=7"):
        hm_envs.load_agent(tmp_path / "new.safetensors", "mountain")
    (tmp_path / "old.safetensors").write_text("precious")
    assert_refused(cli_here(*command, "old.safetensors"), "exists")
    assert (tmp_path / "old.safetensors").read_text() == "precious"
    assert_refused(cli_here(*command, "new.zip"), ".safetensors")
    assert_refused(cli_here(*command, "nowhere/new.safetensors"), "can't write")


def test_the_example_zip_and_policy_file_play_the_same_game(cli_here):
    shown = [output(cli_here("watch", "mountain", "--seed", 3, "--trust", "--agent", path)) for path in (STOCK, SMALL)]
    assert shown[0].replace(str(STOCK), str(SMALL)) == shown[1]
    assert hm_envs.solve("mountain").score(SMALL).win_probability == pytest.approx(0.9994, abs=1e-4)


@pytest.mark.filterwarnings("ignore::hm_envs.RulesWarning")
def test_bench_takes_each_example():
    agents = [f"{EXAMPLES}/by_priority.py:ByPriority", f"{EXAMPLES}/copycat.py:Copycat", SMALL, STOCK]
    report = hm_envs.bench("mountain", agents, "noisy:0.25", rules=EASY["mountain"], games=20, trust=True)
    assert [row.score.method for row in report.rows] == ["exact", "sampled", "exact", "exact"]
    assert all(row.score.win_probability > 0.3 for row in report.rows)


def test_the_example_zip_says_nothing_of_the_machine_that_made_it():
    with zipfile.ZipFile(STOCK) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    pickles = [base64.b64decode(text) for text in re.findall(rb'":serialized:": "(.*?)"', parts["data"])]
    assert pickles
    assert "system_info.txt" not in parts
    # A function that is pickled whole carries its file's path, and loads under one Python version only.
    assert not any(re.search(rb"\.py\b|site-packages|_make_function", part) for part in (*parts.values(), *pickles))


def test_the_script_that_made_the_example_zip_still_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["make_stock_zip.py", str(tmp_path / "model.zip"), "1"])
    model = runpy.run_path(str(EXAMPLES / "make_stock_zip.py"))["model"]
    assert_plays_as(hm_envs.load_agent(tmp_path / "model.zip", "mountain", trust=True), model, "mountain")
