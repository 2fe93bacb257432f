"""`fixed_info`, `dict_observation`, the warning about illegal moves, and Gymnasium's standard wrappers."""

import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector
from support import EASY, make, make_vec, play, random_legal

import hm_envs

TABLES = [{}, {"partners": "random", "partner_history": True}, {"partners": "random", "advice": 2}]
BOTH = {"fixed_info": True, "dict_observation": True}


def layout(info):
    """Only a NumPy value has these."""
    return {key: layout(value) if key == "final_info" else (value.dtype, value.shape) for key, value in info.items()}


@pytest.mark.parametrize("table", TABLES)
def test_one_game_is_the_same_game_in_a_fixed_form(name, table):
    usual, env = make(name, rules=EASY[name], **table), make(name, rules=EASY[name], **table, **BOTH)
    check_env(env, skip_render_check=True)
    for seed in range(6):
        first, rng = env.reset(seed=seed)[1], np.random.default_rng(seed)
        info = first
        for observation, *results, expected in play(usual, seed):
            seen, *found, info = env.step(random_legal(info["action_mask"], rng))
            assert (found, layout(info)) == (results, layout(first))
            assert seen in env.observation_space
            assert not np.shares_memory(seen["mask"], info["action_mask"])
            np.testing.assert_equal(seen, {"obs": observation, "mask": expected["action_mask"]})
            np.testing.assert_equal(info, {"is_success": False} | expected)


@pytest.mark.parametrize("mode", list(gym.vector.AutoresetMode))
@pytest.mark.parametrize("table", TABLES)
def test_the_batch_keeps_its_form_and_agrees_with_gymnasiums_own(table, mode):
    options, rng = {"rules": EASY["mountain"], **table, **BOTH}, np.random.default_rng(0)
    ours = make_vec("mountain", 3, autoreset_mode=mode, **options)
    theirs = make_vec("mountain", 3, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    (seen, first), wins = ours.reset(seed=0), 0
    theirs.reset(seed=0)
    for _ in range(60):
        actions = random_legal(seen["mask"], rng)
        (*found, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        seen, ended = found[0], found[2]
        np.testing.assert_equal(found, expected)
        assert layout(info) == layout(first)
        for key in their_info.keys() - {"final_info", "final_obs"}:
            np.testing.assert_array_equal(info[key], their_info[key], key, strict=True)
        np.testing.assert_equal(list(info.get("final_obs", [None] * 3)), list(their_info.get("final_obs", [None] * 3)))
        wins += info.get("final_info", info)["is_success"].sum() - found[1].sum()
        if mode is gym.vector.AutoresetMode.DISABLED and ended.any():
            seen, info = ours.reset(options={"reset_mask": ended})
            theirs.reset(options={"reset_mask": ended})
            assert layout(info) == layout(first)
    assert wins == 0


@pytest.mark.parametrize("advice", [0, 1])
def test_pettingzoo_has_a_fixed_info_too(advice):
    env = hm_envs.make_aec("mountain", advice=advice, fixed_info=True)
    env.reset(seed=0)
    first = layout(env.last()[4])
    assert "is_success" in first
    for agent in env.agent_iter():
        seen, _, terminated, _, info = env.last()
        assert layout(info) == first
        env.step(None if terminated else env.action_space(agent).sample(seen["action_mask"]))


def test_the_sb3_batch_takes_both():
    envs = hm_envs.make_sb3_vec_env("mountain", 2, seed=0, **BOTH)
    seen, done = envs.reset(), [False]
    while not done[0]:
        seen, _, done, infos = envs.step(seen["mask"].argmax(axis=1))
    assert infos[0]["terminal_observation"] in envs.observation_space


@pytest.mark.parametrize("count", [None, 4])
def test_many_illegal_moves_get_one_warning(count):
    env = make_vec("bridge", count) if count else make("bridge")
    illegal = env.reset(seed=0)[1]["action_mask"].argmin(axis=-1)
    with warnings.catch_warnings(record=True, action="always") as seen:
        for step in range(300):
            assert step > 20 or not seen
            env.step(illegal)
    (warning,) = seen
    assert "action_mask" in str(warning.message)


def floats(env):
    return (vector if isinstance(env, gym.vector.VectorEnv) else wrappers).DtypeObservation(env, np.float32)


EITHER = {
    "RecordEpisodeStatistics": (),
    "FlattenObservation": (),
    "NormalizeObservation": (),
    "NormalizeReward": (),
    "ClipReward": (0, 0.5),
    "TransformReward": (lambda reward: 2 * reward,),
    "TransformObservation": (lambda seen: seen,),
    "TransformAction": (lambda action: action,),
    "ReshapeObservation": ((1, len(hm_envs.make_game("mountain").fields)),),
    "DtypeObservation": (np.float32,),
}
SINGLE = {
    "TimeLimit": (500,),
    "Autoreset": (),
    "OrderEnforcing": (),
    "PassiveEnvChecker": (),
    "FrameStackObservation": (3,),
    "TimeAwareObservation": (),
    "DelayObservation": (1,),
    "RenderCollection": (),
}


@pytest.mark.parametrize("wrapper", [*EITHER, *SINGLE, "RescaleObservation", "FilterObservation"])
def test_a_standard_wrapper_keeps_the_masks_and_its_own_space(wrapper):
    arguments = {
        **EITHER,
        **SINGLE,
        "RescaleObservation": (np.float32(0), np.float32(1)),
        "FilterObservation": (["obs"],),
    }[wrapper]
    options = {"dict_observation": wrapper == "FilterObservation", "max_episode_steps": 500, "render_mode": "ansi"}
    tried = [(wrappers, make("mountain", **options))]
    tried += [(vector, make_vec("mountain", 2, **options))] * (wrapper not in SINGLE)
    for module, env in tried:
        env = floats(env) if wrapper == "RescaleObservation" else env
        needs_space = module is wrappers and wrapper in ("TransformObservation", "TransformAction")
        env = getattr(module, wrapper)(env, *arguments, *[None] * needs_space)
        (seen, info), rng, ended = env.reset(seed=0), np.random.default_rng(0), False
        while not np.any(ended):
            seen, _, ended, _, info = env.step(random_legal(info["action_mask"], rng))
            assert seen in env.observation_space
            assert not np.any(info["illegal"])


def test_rescaling_keeps_the_values_only_of_floats():
    seen = make("mountain").reset(seed=0)[0]
    for env in (make("mountain"), make_vec("mountain", 1)):
        module = vector if isinstance(env, gym.vector.VectorEnv) else wrappers
        scaled = module.RescaleObservation(floats(env), np.float32(0), np.float32(1)).reset(seed=0)[0]
        np.testing.assert_allclose((scaled * env.observation_space.high).ravel(), seen, atol=1e-4)
