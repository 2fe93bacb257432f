"""Policy files: old ones keep loading, and broken ones get one clear message."""

import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
from safetensors import safe_open
from support import ROOT, SAMPLES, assert_refused, make, positions

from hm_envs import AgentError, RulesWarning, load_agent, make_game

SAMPLE = SAMPLES / "policy.safetensors"


def described(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["hm_envs"])


def altered(about=None, tensors=None):
    """The sample's bytes, with some of its description and its tensors replaced. None removes a tensor."""
    arrays = {**safetensors.numpy.load_file(SAMPLE), **(tensors or {})}
    arrays = {key: array for key, array in arrays.items() if array is not None}
    return safetensors.numpy.save(arrays, {"hm_envs": json.dumps(described(SAMPLE) | (about or {}))})


def test_the_sample_still_plays_the_same_game():
    env, agent, moves = make("mountain"), load_agent(SAMPLE, "mountain"), ""
    observation, info = env.reset(seed=0)
    while "is_success" not in info:
        action = agent.act(observation, info["action_mask"])
        observation, *_, info = env.step(action)
        moves += str(action)
    assert moves == "057060492572481481623716"


def test_plain_numpy_can_run_the_file():
    tensors, (observations, masks) = safetensors.numpy.load_file(SAMPLE), positions("mountain", 20)
    inputs = (observations[:, tensors["steps"][:, 0]] >= tensors["steps"][:, 1]).astype(np.float32)
    hidden = np.maximum(inputs @ tensors["layer0.weight"].T + tensors["layer0.bias"], 0)
    scores = np.where(masks, hidden @ tensors["layer1.weight"].T + tensors["layer1.bias"], -np.inf)
    chances = load_agent(SAMPLE, "mountain").probabilities(observations, masks)
    np.testing.assert_equal(chances.argmax(axis=1), scores.argmax(axis=1))


def test_a_shipped_file_names_its_game_rules_and_encoding(name):
    about = described(ROOT / "hm_envs" / "games" / name / "data" / f"{name}-ppo.safetensors")
    assert (about["game"], about["encoding"], about["actions"]) == (name, 1, list(make_game(name).action_names))
    assert {} in about["rules"]


def test_it_is_for_one_game_and_warns_under_other_rules():
    with pytest.raises(AgentError, match="plays mountain, not bridge"):
        load_agent(SAMPLE, "bridge")
    with pytest.warns(RulesWarning, match="rounds=7"):
        load_agent(SAMPLE, make_game("mountain", rules={"rounds": 7}))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("weight", [3e38, -3e38])
def test_even_an_overflow_gives_a_legal_move(tmp_path, weight):
    tensors = {
        key: np.full_like(array, weight) for key, array in safetensors.numpy.load_file(SAMPLE).items() if "." in key
    }
    tensors["layer0.weight"] = abs(tensors["layer0.weight"])
    (tmp_path / "huge.safetensors").write_bytes(altered(tensors=tensors))
    observations, masks = positions("mountain", 20)
    chances = load_agent(tmp_path / "huge.safetensors", "mountain").probabilities(observations, masks)
    assert ((chances * masks).sum(axis=1) == 1).all()


BROKEN = {
    "empty": (lambda: b"", "damaged"),
    "cut short": (lambda: SAMPLE.read_bytes()[:-10], "damaged"),
    "a pickle": (lambda: pickle.dumps({"weights": [1.0]}), "not a policy file"),
    "a pointer": (lambda: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "foreign": (lambda: safetensors.numpy.save({"x": np.zeros(1)}), "not a policy file of hm-envs"),
    "a checkpoint": (lambda: (SAMPLES / "run" / "checkpoint.safetensors").read_bytes(), "checkpoint"),
    "newer": (lambda: altered({"format": 99}), "upgrade hm-envs"),
    "encoding": (lambda: altered({"encoding": 2}), "encoding 2"),
    "no rules": (lambda: altered({"rules": None}), "rules"),
    "no actions": (lambda: altered({"actions": []}), "no output for"),
    "no layer": (lambda: altered(tensors={"layer1.bias": None}), "layer 1"),
    "shape": (lambda: altered(tensors={"layer1.weight": np.zeros((10, 3), np.float32)}), "layer 1"),
    "nan": (lambda: altered(tensors={"layer1.bias": np.full(10, np.nan, np.float32)}), "NaN"),
    "too large": (lambda: altered(tensors={"layer1.bias": np.full(10, 1e300)}), "infinity"),
    "steps": (lambda: altered(tensors={"steps": np.full((4, 2), 99, np.int32)}), "steps"),
}


@pytest.mark.parametrize(("content", "cause"), BROKEN.values(), ids=BROKEN)
def test_a_broken_file_gets_one_message(cli_here, tmp_path, content, cause):
    (tmp_path / "mine.safetensors").write_bytes(content())
    assert_refused(cli_here("watch", "mountain", "--agent", "mine.safetensors"), "mine.safetensors", cause)
