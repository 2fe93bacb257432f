"""Agents that are shown their partners' latest moves, and which partner has each seat."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import make

import hm_envs

RULES = {"distance": 2, "rounds": 4, "preparation": 5, "hand_size": 2}
TABLE = {"players": 3, "rules": RULES}
WIDTH = 26 + 16


class Spy:
    partner_history = True

    def __init__(self, game):
        self.seen = []

    def choice(self, observation, mask):
        self.seen.append(observation.tolist())
        return np.flatnonzero(mask)[observation[-16:].sum() % mask.sum()]


class Lowest:
    def act(self, observation, mask):
        return int(mask.argmax())


class ByAct(Spy):
    act = Spy.choice


class ByProbabilities(Spy):
    def probabilities(self, observations, masks):
        return np.eye(masks.shape[1])[list(map(self.choice, observations, masks))]


@pytest.mark.parametrize("kind", [ByAct, ByProbabilities])
def test_a_seated_agent_is_shown_what_an_environment_shows(kind):
    """The same game is played twice, with the other of its two agents in the environment's own seat."""
    own, seated, lowest = ByAct(None), kind(None), Lowest()
    for agent, seat, partners in ((own, 0, lowest), (lowest, 1, [lowest, seated])):
        env = make("mountain", **TABLE, seat=seat, partners=partners, partner_history=True)
        observation, info = env.reset(seed=3)
        while "is_success" not in info:
            observation, *_, info = env.step(agent.act(observation, info["action_mask"]))
    assert seated.seen == own.seen and any(own.seen[-1][-16:])


def onnx_file(path, _):
    weights = numpy_helper.from_array(np.random.default_rng(0).random((WIDTH, 10), np.float32), "weights")
    nodes = [
        helper.make_node("Cast", ["observation"], ["seen"], to=TensorProto.FLOAT),
        helper.make_node("Cast", ["action_mask"], ["mask"], to=TensorProto.FLOAT),
        helper.make_node("MatMul", ["seen", "weights"], ["scores"]),
        helper.make_node("Mul", ["scores", "mask"], ["legal"]),
        helper.make_node("ArgMax", ["legal"], ["action"], axis=1, keepdims=0),
    ]
    sizes = {"observation": WIDTH, "action_mask": 10}
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT8, ["batch", size]) for name, size in sizes.items()]
    outputs = [helper.make_tensor_value_info("action", TensorProto.INT64, ["batch"])]
    graph = helper.make_graph(nodes, "history", inputs, outputs, [weights])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path / "own.onnx")
    return path / "own.onnx"


def sb3_zip(path, env):
    from sb3_contrib import MaskablePPO

    MaskablePPO("MlpPolicy", env, n_steps=16, batch_size=16, seed=0).learn(16).save(path / "own.zip")
    return path / "own.zip"


@pytest.mark.parametrize("written", [onnx_file, sb3_zip])
def test_a_file_is_scored_as_it_plays_in_its_environment(written, tmp_path):
    envs = [make("mountain", **TABLE, seat=seat, partners="perfect", partner_history=True) for seat in range(3)]
    path, game = written(tmp_path, envs[0]), envs[0].unwrapped.game
    agent, wins = hm_envs.load_agent(path, game, trust=True), []
    for seed in range(60):
        observation, info = envs[seed % 3].reset(seed=seed)
        while "is_success" not in info:
            observation, *_, info = envs[seed % 3].step(agent.act(observation, info["action_mask"]))
        wins.append(info["is_success"])
    score = hm_envs.bench(game, path, "perfect", games=60, trust=True).rows[0].score
    assert (score.method, score.plain_win_rate) == ("sampled", pytest.approx(np.mean(wins)))
    with pytest.raises(hm_envs.AgentError, match="partner_history=True"):
        agent.act(game.deal(0).observation(), game.deal(0).action_mask())


def test_info_says_which_partner_has_each_seat():
    env, drawn = make("mountain", **TABLE, seat=1, partners=["perfect", {"random": 1, "noisy:0.5": 1}]), set()
    for seed in range(12):
        first, own, last = env.reset(seed=seed)[1]["partner_ids"]
        assert (own, env.unwrapped.partner_names[last]) == (-1, "perfect")
        drawn.add(env.unwrapped.partner_names[first])
    assert drawn == {"random", "noisy:0.5"}
