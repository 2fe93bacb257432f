"""TorchRL, Tianshou, Minari and the examples in train/, which CI has no room for: python3 start.py libraries"""

import json
import os
import re
import sys

import numpy as np
import pytest
from support import EASY, IDS, ROOT, make, output, random_legal, run

import hm_envs

sys.path.append(str(ROOT / "train"))
TABLES = [{}, {"seat": 0, "partners": "random", "advice": 2}]
GAMES = pytest.mark.parametrize("game", IDS.values())


# The examples' environments raise at an illegal move.


@GAMES
@pytest.mark.parametrize("table", TABLES)
def test_torchrl_checks_the_specs_and_collects_1000_games(game, table):
    from torchrl.collectors import Collector
    from torchrl.envs import check_env_specs
    from torchrl_ppo import make_env

    env, games = make_env(128, game, **table), 0
    check_env_specs(env)
    for steps in Collector(env, env.rand_action, frames_per_batch=4096):
        if (games := games + steps["next", "terminated"].sum()) >= 1000:
            break
    assert not steps["next", "truncated"].any()


@pytest.mark.parametrize("table", TABLES)
def test_torchrl_reads_the_info_of_one_game_to_its_end(name, table):
    import torch
    from torchrl.envs import ActionMask, DTypeCastTransform, GymWrapper, check_env_specs

    env = GymWrapper(make(name, fixed_info=True, **table), categorical_action_encoding=True).auto_register_info_dict()
    env = env.append_transform(DTypeCastTransform(torch.int8, torch.bool, ["action_mask"], ["mask"], in_keys_inv=[]))
    env = env.append_transform(ActionMask(mask_key="mask"))
    check_env_specs(env)
    steps = env.rollout(300, break_when_any_done=False)["next"]
    assert steps["terminated"].sum() > 1
    assert not steps["illegal"].any()


@GAMES
@pytest.mark.parametrize("table", TABLES)
def test_tianshou_collects_whole_games(game, table):
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou_dqn import make_dqn, make_envs

    envs, buffer = make_envs(25, game, **table), VectorReplayBuffer(50_000, 25)
    dqn = make_dqn(envs)
    dqn.policy.set_eps_inference(0.5)
    collected = Collector(dqn, envs, buffer, exploration_noise=True).collect(n_episode=100, reset_before_collect=True)
    assert buffer.terminated.sum() == collected.n_collected_episodes == 100


@pytest.mark.filterwarnings("ignore:.* is set to None")
@pytest.mark.parametrize("table", [*TABLES, {"dict_observation": True}])
def test_minari_collects_whole_games(name, table, tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env, rng = minari.DataCollector(make(name, fixed_info=True, **table), record_infos=True), np.random.default_rng(0)
    for seed in range(20):
        info, over = env.reset(seed=seed)[1], False
        while not over:
            _, _, over, _, info = env.step(random_legal(info["action_mask"], rng))
    env.create_dataset("collected-v0")
    games = list(minari.load_dataset("collected-v0"))
    assert [bool(game.infos["is_success"][-1]) for game in games] == [game.rewards.sum() == 1 for game in games]
    assert (len(games), sum(game.infos["illegal"].sum() for game in games)) == (20, 0)


def share_won(script, *arguments):
    before, shown = os.times(), output(run(sys.executable, ROOT / "train" / script, *arguments))
    print(f"{script}: {shown.splitlines()[-2]} {sum(os.times()[2:4]) - sum(before[2:4]):.0f} s of CPU time.")
    won, games = re.search(r"Won (\d+) of the last (\d+)", shown).groups()
    return int(won) / int(games)


@pytest.mark.parametrize("script", ["torch_plain.py", "torchrl_ppo.py", "tianshou_dqn.py"])
def test_an_example_learns_mountain(script, tmp_path):
    assert share_won(script, "--out", tmp_path) >= 0.9
    assert hm_envs.bench("mountain", tmp_path, "self").rows[0].score.win_probability >= 0.9


@pytest.mark.parametrize("script", ["torchrl_ppo.py", "tianshou_dqn.py"])
def test_an_example_takes_a_game_a_seed_and_partners(script, tmp_path):
    options = json.dumps({"rules": EASY["bridge"]})
    share_won(
        script, 1, "--game", "bridge", "--options", options, "--seed", 1, "--partners", "random", "--out", tmp_path
    )
    assert hm_envs.bench("bridge", tmp_path, "random", rules=EASY["bridge"]).rows


def test_the_example_clones_a_policy_from_a_dataset(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    hm_envs.dataset("mountain", "mountain/ppo-v0", agent="ppo", games=300)
    assert share_won("clone.py", "mountain/ppo-v0", "--out", tmp_path / "run") >= 0.9
    assert hm_envs.bench("mountain", tmp_path / "run/clone.onnx", "self").rows[0].score.win_probability >= 0.9
