"""ONNX files, written by `export` and by another framework."""

import copy
import json

import numpy as np
import onnx
import psutil
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import EASY, ROOT, assert_refused, make, output, play, positions

import hm_envs
from hm_envs.agents.loading import load_shipped
from hm_envs.agents.networks import policy_file

SMALL = ROOT / "agents/mountain-small.safetensors"
ACTIONS = len(hm_envs.make_game("mountain").action_names)


def moves(agent, seen):
    return agent.probabilities(*seen).argmax(axis=1)


def test_every_shipped_policy_plays_the_same_moves_on_100_000_positions(name, tmp_path):
    game = hm_envs.make_game(name)
    tables = [positions(name, 1200, 28, players=players) for players in game.player_counts]
    seen = [np.vstack(parts) for parts in zip(*tables, strict=True)]
    assert len(seen[0]) >= 100_000
    files = game.data_file("ppo.safetensors").parent.glob("*.safetensors")
    shipped = [path.stem.removeprefix(f"{name}-") for path in files if "advice" not in path.name]
    assert {"ppo", "teammate", "ppo-101"} <= set(shipped)
    for each in shipped:
        policy = load_shipped(game, each)
        exported = hm_envs.load_agent(hm_envs.export(policy, tmp_path / "policy.onnx"), game)
        assert (moves(exported, seen) == moves(policy, seen)).all(), each
        if policy.advises:
            talk = positions(name, 4000, 25, players=game.player_counts[-1], partners="random", advice=4)
            exported = hm_envs.load_agent(hm_envs.export(policy, tmp_path / "advising.onnx", advice=True), game)
            assert (moves(exported, talk) == moves(policy, talk)).all(), each


def test_a_policy_that_advises_says_the_same(tmp_path):
    game, rng = hm_envs.make_game("bridge", 4), np.random.default_rng(0)
    about = policy_file.About.of(game, advice={"budget": 2, "seats": 3}, activation="tanh")
    shapes = [(16, len(game.fields)), (about.heads * len(game.action_names), 16)]
    layers = [(rng.normal(size=shape) / 8, rng.normal(size=shape[0]) / 8) for shape in shapes]
    policy_file.save(policy_file.Network(about, layers), path := tmp_path / "advising.safetensors")
    policy, seen = hm_envs.load_agent(path, game), positions("bridge", players=4, partners="random", advice=3)
    exported = hm_envs.load_agent(hm_envs.export(path, tmp_path / "advising.onnx", advice=True), game)
    said, proposals = moves(exported, seen), seen[0][:, -3] - 1
    assert (said == moves(policy, seen)).all()
    assert 0 < (said == proposals)[proposals >= 0].mean() < 1
    silent = hm_envs.load_agent(hm_envs.export(path, tmp_path / "silent.onnx"), game)
    assert (exported.advises, silent.advises) == (True, False)


@pytest.mark.filterwarnings("ignore")  # of the exporter that needs no further package
def test_a_network_with_layers_that_we_lack_gets_the_same_exact_score(tmp_path):
    import torch
    from torch import nn

    game = hm_envs.make_game("mountain", rules=EASY["mountain"])

    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.embedding = nn.Embedding(128, 4)
            layers = nn.Conv1d(len(game.fields), 8, 2), nn.GELU(), nn.Flatten(), nn.LayerNorm(24)
            self.layers = nn.Sequential(*layers, nn.Linear(24, len(game.action_names)))

        def forward(self, observation, action_mask):
            return self.layers(self.embedding(observation.long())).masked_fill(action_mask == 0, -1e9).argmax(1)

        def probabilities(self, observations, masks):
            return np.eye(masks.shape[1])[self(torch.as_tensor(observations), torch.as_tensor(masks)).numpy()]

    torch.manual_seed(0)
    network, names = Network().eval(), ["observation", "action_mask", "action"]
    example = tuple(map(torch.as_tensor, positions("mountain", 2, 0)))
    axes = {name: {0: "batch"} for name in names}
    path = tmp_path / "mine.onnx"
    torch.onnx.export(
        network, example, path, input_names=names[:2], output_names=names[2:], dynamic_axes=axes, dynamo=False
    )
    rows = hm_envs.bench(game, {"direct": network, "onnx": path}, ["self", "noisy:0.5"], method="exact").rows
    direct, through = ([row.score.win_probability for row in rows if row.agent == name] for name in ("direct", "onnx"))
    assert through == direct
    assert all(0 < wins < 1 for wins in direct)


def test_the_command_writes_a_file_that_can_be_a_partner_and_be_copied(cli_here, tmp_path):
    written = json.loads(output(cli_here("export", SMALL, "--out", "new/small.onnx", "--json")))["onnx"]
    onnx.checker.check_model(tmp_path / written, full_check=True)
    env, usual = (make("mountain", seat=0, partners=str(spec)) for spec in (written, SMALL))
    steps = [[step[0].tolist() for step in play(each, 3)] for each in (copy.deepcopy(env), usual)]
    assert steps[0] == steps[1]
    with pytest.raises(hm_envs.AgentError, match="plays mountain, not bridge"):
        hm_envs.load_agent(written, "bridge")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("ppo", "--out", "a.onnx"), "--game"),
        (("perfect", "--game", "bridge", "--out", "a.onnx"), "not a network"),
        (("missing.safetensors", "--out", "a.onnx"), "missing.safetensors"),
        ((SMALL, "--game", "bridge", "--out", "a.onnx"), "plays mountain"),
        ((SMALL, "--advice", "--out", "a.onnx"), "not trained to advise"),
        ((SMALL, "--out", "a.safetensors"), ".onnx"),
    ],
)
def test_what_cannot_be_exported_is_refused(cli_here, tmp_path, arguments, words):
    assert_refused(cli_here("export", *arguments), words)
    assert not any(tmp_path.iterdir())


def foreign(path, nodes=None, seen="observation", kind=TensorProto.INT8, batch="n", actions=ACTIONS):
    """By default, it plays Mountain's first legal move."""
    width = len(hm_envs.make_game("mountain").fields)
    inputs = [
        helper.make_tensor_value_info(seen, kind, [batch, width]),
        helper.make_tensor_value_info("action_mask", TensorProto.INT8, [batch, actions]),
    ]
    nodes = [
        helper.make_node("Cast", ["action_mask"], ["legal"], to=TensorProto.FLOAT),
        *(nodes or [helper.make_node("ArgMax", ["legal"], ["action"], axis=1)]),
    ]
    graph = helper.make_graph(nodes, "g", inputs, [helper.make_tensor_value_info("action", TensorProto.INT64, None)])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


@pytest.mark.parametrize("fault", [{"seen": "obs"}, {"kind": TensorProto.FLOAT}, {"batch": 1}, {"actions": 37}])
def test_other_inputs_get_a_message_that_says_what_was_expected(tmp_path, fault):
    hm_envs.load_agent(foreign(tmp_path / "right.onnx"), "mountain")
    with pytest.raises(hm_envs.AgentError, match=rf"has the inputs .* Mountain .* int8\[batch, {ACTIONS}\]"):
        hm_envs.load_agent(foreign(tmp_path / "wrong.onnx", **fault), "mountain")


def test_a_damaged_file_a_sampling_one_and_an_illegal_move_are_errors(tmp_path):
    (path := tmp_path / "a.onnx").write_bytes(b"not a model")
    with pytest.raises(hm_envs.AgentError, match="damaged"):
        hm_envs.load_agent(path, "mountain")
    foreign(path, [helper.make_node("Multinomial", ["legal"], ["action"], dtype=TensorProto.INT64)])
    with pytest.raises(hm_envs.AgentError, match="draws lots"):
        hm_envs.load_agent(path, "mountain")
    foreign(path, [helper.make_node("ArgMin", ["legal"], ["action"], axis=1)])
    with pytest.raises(hm_envs.AgentError, match="illegal move"):
        list(play(make("mountain"), 0, hm_envs.load_agent(path, "mountain")))


def constant(name, value):
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(np.array(value)))


def test_a_file_that_hardly_ever_strays_from_its_best_move_still_draws_lots(tmp_path):
    sharp = [
        constant("fifty", np.float32([50 * np.arange(ACTIONS)])),
        helper.make_node("Mul", ["legal", "fifty"], ["x"]),
    ]
    path = foreign(tmp_path / "a.onnx", [*sharp, helper.make_node("Multinomial", ["x"], ["action"], dtype=7)])
    with pytest.raises(hm_envs.AgentError, match="draws lots, with Multinomial"):
        hm_envs.load_agent(path, "mountain")

    def with_dropout(training):
        settings = [constant("ratio", np.float32(1e-9)), constant("training", training)]
        dropout = helper.make_node("Dropout", ["legal", "ratio", "training"], ["x"])
        return foreign(path, [*settings, dropout, helper.make_node("ArgMax", ["x"], ["action"], axis=1)])

    hm_envs.load_agent(with_dropout(False), "mountain")
    with pytest.raises(hm_envs.AgentError, match="draws lots, with Dropout"):
        hm_envs.load_agent(with_dropout(True), "mountain")


def test_it_starts_no_thread_where_the_process_has_one_core(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    monkeypatch.delenv("OMP_NUM_THREADS")
    agents = [hm_envs.load_agent(path := foreign(tmp_path / "a.onnx"), "mountain")]
    before = psutil.Process().num_threads()
    agents += [hm_envs.load_agent(path, "mountain") for _ in range(3)]
    assert psutil.Process().num_threads() <= before


def test_a_file_without_its_weights_is_refused_before_any_solve(cli_here, tmp_path):
    model = onnx.load(hm_envs.export(SMALL, tmp_path / "whole.onnx"))
    onnx.save(model, tmp_path / "split.onnx", save_as_external_data=True, location="split.onnx.data")
    (tmp_path / "split.onnx.data").unlink()
    assert_refused(cli_here("balance", "mountain", "--table", "split.onnx"), "split.onnx.data")
