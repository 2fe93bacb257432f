"""Stock Stable-Baselines3 and sb3-contrib, with no glue."""

import runpy
import sys

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv
from support import EASY, IDS, ROOT, make, random_legal

import hm_envs

TINY = {"n_steps": 16, "batch_size": 32, "n_epochs": 1, "seed": 0, "device": "cpu"}


def assert_same_play(ours, theirs, steps):
    """Returns how many games were won, lost and truncated."""
    for envs in (ours, theirs):
        envs.seed(21)
    kept = [(ours.reset(), theirs.reset())]
    rng, endings = np.random.default_rng(0), []
    for _ in range(steps):
        masks = get_action_masks(theirs)
        np.testing.assert_equal(get_action_masks(ours), masks)
        actions = random_legal(masks, rng)
        actions[0] = masks[0].argmin()
        (*arrays, infos), (*expected_arrays, expected_infos) = ours.step(actions), theirs.step(actions)
        kept += zip(arrays, expected_arrays, strict=True)
        for info, expected in zip(infos, expected_infos, strict=True):
            if "episode" in expected:
                episode, wanted = info.pop("episode"), expected.pop("episode")
                assert (episode["r"], episode["l"]) == pytest.approx((wanted["r"], wanted["l"]), abs=1e-5)
                endings.append("truncated" if info["TimeLimit.truncated"] else info["is_success"])
            np.testing.assert_equal({"TimeLimit.truncated": False, **info}, expected)
    # Compared only now, since a later step must not write into an earlier one's arrays.
    for array, expected in kept:
        np.testing.assert_allclose(array, expected, atol=1e-6)
    return endings.count(True), endings.count(False), endings.count("truncated")


@pytest.mark.filterwarnings("error")
def test_sb3_checks_it_without_a_warning(name):
    check_env(make(name), skip_render_check=False)


def test_our_vec_env_equals_sb3s_own(name):
    options = {"rules": EASY[name], "shaping": True}
    ours = hm_envs.make_sb3_vec_env(name, 5, **options)
    assert all(assert_same_play(ours, make_vec_env(IDS[name], 5, env_kwargs=options), 160))


def test_our_vec_env_answers_what_sb3_asks(name):
    envs = hm_envs.make_sb3_vec_env(name, 3, seed=8, render_mode="rgb_array")
    np.testing.assert_equal(envs.reset(), [make(name).reset(seed=seed)[0] for seed in (8, 9, 10)])
    assert is_masking_supported(envs)
    assert not envs.has_attr("no_such_thing")
    assert envs.get_attr("render_mode") == ["rgb_array"] * 3
    assert envs.env_method("public_state", indices=[2]) == [hm_envs.make_game(name).deal(10).public_state()]
    assert envs.render().ndim == 3


def test_an_attribute_that_is_set_takes_effect_or_is_refused(name):
    envs = hm_envs.make_sb3_vec_env(name, 5, rules=EASY[name])
    assert envs.get_attr("shaping") == [False] * 5
    envs.set_attr("shaping", True)
    assert_same_play(envs, make_vec_env(IDS[name], 5, env_kwargs={"rules": EASY[name], "shaping": True}), 40)
    assert envs.get_attr("np_random_seed", [0, 4]) == [21, 25]
    envs.set_attr("on_illegal", "raise")
    with pytest.raises(hm_envs.IllegalMoveError):
        envs.step(get_action_masks(envs).argmin(axis=1))
    for fixed in ("players", "rules", "partners", "seat", "game", "max_episode_steps"):
        with pytest.raises(AttributeError, match="make a new environment"):
            envs.set_attr(fixed, 2)


def test_maskable_ppo_learns_through_subprocesses():
    envs = make_vec_env(IDS["bridge"], 2, vec_env_cls=SubprocVecEnv, env_kwargs={"on_illegal": "raise"})
    try:
        model = MaskablePPO("MlpPolicy", envs, **TINY).learn(64)
        assert len(model.ep_info_buffer) >= 2
        observations = envs.reset()
        game = hm_envs.make_game("bridge")
        np.testing.assert_equal(get_action_masks(envs), [game.state_seen(seen).action_mask() for seen in observations])
    finally:
        envs.close()


def test_maskable_ppo_learns_and_is_evaluated_on_our_vec_env(name, tmp_path):
    envs, held_out = (hm_envs.make_sb3_vec_env(name, 4, on_illegal="raise") for _ in range(2))
    callback = MaskableEvalCallback(held_out, eval_freq=16, log_path=str(tmp_path), verbose=0)
    MaskablePPO("MlpPolicy", envs, **TINY).learn(64, callback)
    with np.load(tmp_path / "evaluations.npz") as log:
        assert log["successes"].shape == (1, 5)


def test_an_evaluation_that_ignores_masks_still_ends():
    callback = EvalCallback(make_vec_env(IDS["mountain"]), eval_freq=16, n_eval_episodes=1, verbose=0)
    MaskablePPO("MlpPolicy", make_vec_env(IDS["mountain"], 2), **TINY).learn(32, callback)
    assert callback.last_mean_reward == 0


def test_a_saved_model_loads_onto_a_variant(tmp_path):
    MaskablePPO("MlpPolicy", make("mountain"), device="cpu").save(tmp_path / "model")
    env = make("mountain", players=2, rules={"rounds": 7, "preparation_cap": 12})
    model = MaskablePPO.load(tmp_path / "model", env, device="cpu")
    observation, _ = env.reset(seed=0)
    assert not env.step(model.predict(observation, action_masks=env.unwrapped.action_masks())[0])[4]["illegal"]


def run_script(path, arguments, monkeypatch):
    """In this process, where torch is already loaded."""
    monkeypatch.setattr(sys, "argv", [path, *arguments])
    runpy.run_path(str(ROOT / path), run_name="__main__")


@pytest.mark.slow
def test_stock_maskable_ppo_wins_95_percent_of_plain_mountain(monkeypatch, capsys):
    with pytest.raises(SystemExit) as stop:
        run_script("benchmarks/stock_ppo.py", ["mountain", "--limit", "32768"], monkeypatch)
    assert stop.value.code == 0
    assert float(capsys.readouterr().out.split()[-1].rstrip("%")) >= 95
