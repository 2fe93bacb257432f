"""The PettingZoo environments, and the example that trains on them."""

import copy
import re
import runpy
import sys

import gymnasium as gym
import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test
from support import EASY, ROOT, make, random_legal

import hm_envs

TABLES = [("mountain", 1), ("mountain", 2), ("mountain", 3), ("bridge", 2), ("bridge", 3), ("bridge", 4)]


# PettingZoo exempts its own masked games from the first two by name. A seat that isn't deciding has no legal action.
@pytest.mark.filterwarnings("ignore:Observation (is not a NumPy|space for each agent)", "ignore:Action mask .* zeros")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "players"), TABLES)
def test_pettingzoo_accepts_it(name, players):
    api_test(hm_envs.make_aec(name, players=players), num_cycles=60)
    seed_test(lambda: hm_envs.make_aec(name, players=players), num_cycles=60)


@pytest.mark.parametrize("shaping", [False, True], ids=["plain", "shaped"])
@pytest.mark.parametrize(("name", "players"), TABLES)
def test_it_plays_the_gymnasium_game_and_pays_every_seat(name, players, shaping):
    options = {"players": players, "rules": EASY[name], "shaping": shaping}
    aec, env, rng, results = hm_envs.make_aec(name, **options), make(name, **options), np.random.default_rng(0), set()
    for seed in range(40):
        aec.reset(seed=seed)
        observation, info = env.reset(seed=seed)
        paid, total, left = dict.fromkeys(aec.possible_agents, 0.0), 0.0, []
        for agent in aec.agent_iter():
            seen, reward, terminated, truncated, about = aec.last()
            paid[agent] += reward
            assert (terminated, truncated) == ("is_success" in info, False)
            np.testing.assert_equal(seen["observation"], observation)
            for other in aec.agents:
                mask = aec.observe(other)["action_mask"]
                assert mask.dtype == np.int8
                np.testing.assert_equal(mask, info["action_mask"] * (other == f"player_{info['seat']}"))
            if terminated:
                assert about["is_success"] == info["is_success"]
                left.append(agent)
                aec.step(None)
                continue
            assert agent == f"player_{info['seat']}"
            aec.step(action := random_legal(seen["action_mask"], rng))
            observation, reward, *_, info = env.step(action)
            total += reward
        assert sorted(left) == [f"player_{seat}" for seat in range(players)]
        assert list(paid.values()) == pytest.approx([total] * players)
        results.add(info["is_success"])
    assert results == {True, False}


def test_a_masked_action_keeps_the_turn_until_a_long_run_truncates(name):
    aec = hm_envs.make_aec(name)
    aec.reset(seed=0)
    agent, table, action = aec.agent_selection, aec.public_state(), aec.last()[0]["action_mask"].argmin()
    for _ in range(100):
        assert (aec.agent_selection, any(aec.truncations.values())) == (agent, False)
        aec.step(action)
        assert aec.infos[agent]["illegal"]
    assert aec.public_state() == table
    assert all(aec.truncations.values())
    for _ in aec.agent_iter():
        aec.step(None)
    assert not aec.agents


def test_misuse_is_named():
    aec = hm_envs.make_aec("bridge", on_illegal="raise")
    for call in (lambda: aec.step(36), lambda: aec.observe("player_0")):
        with pytest.raises(gym.error.ResetNeeded):
            call()
    aec.reset(seed=0)
    with pytest.raises(hm_envs.IllegalMoveError, match="Build costs"):
        aec.step(28)
    with pytest.raises(hm_envs.UnknownMoveError, match="not None"):
        aec.step(None)
    with pytest.raises(hm_envs.RulesError, match="players"):
        hm_envs.make_aec("bridge", players=5)


def test_a_copy_continues_the_same_game(name):
    def go_on(aec):
        for _ in range(6):
            aec.step(aec.last()[0]["action_mask"].argmax())
        return aec.agent_selection, aec.render()

    aec = hm_envs.make_aec(name, render_mode="ansi")
    aec.reset(seed=0)
    assert go_on(copy.deepcopy(aec)) == go_on(aec)


def test_the_example_learns(monkeypatch, capsys, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "train")
    monkeypatch.setattr(sys, "argv", ["pettingzoo_selfplay.py", "400", "--out", str(tmp_path)])
    runpy.run_path(str(ROOT / "train" / "pettingzoo_selfplay.py"), run_name="__main__")
    first, *_, last = map(int, re.findall(r"(\d+)%", capsys.readouterr().out))
    assert last > max(80, first + 25)  # random play wins 5%
