"""The native batch behind `gym.make_vec`, against Gymnasium's own vector environments of single games."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from support import EASY, IDLE, make, make_vec, random_legal

import hm_envs

COUNT = 6


def assert_same(ours, theirs):
    """Equal results, where an info's values count only for the games that its `_key` marks."""
    *arrays, info = ours
    *expected_arrays, expected = theirs
    np.testing.assert_equal(arrays, expected_arrays)
    assert info.keys() == expected.keys()
    for key in (key for key in info if not key.startswith("_")):
        present = expected[f"_{key}"]
        np.testing.assert_equal(info[f"_{key}"], present)
        if key == "final_info":
            assert_same([info[key]], [expected[key]])
        else:
            np.testing.assert_equal(list(info[key][present]), list(expected[key][present]))


@pytest.mark.parametrize("mode", AutoresetMode, ids=lambda mode: mode.name)
@pytest.mark.parametrize("easy", [False, True], ids=["published", "easy-shaped"])
def test_the_batch_equals_single_games_step_for_step(name, mode, easy):
    options = {"rules": EASY[name], "shaping": True, "players": 3} if easy else {}
    batch = make_vec(name, COUNT, autoreset_mode=mode, **options)
    singles = make_vec(name, COUNT, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert batch.metadata["autoreset_mode"] is mode
    assert (batch.observation_space, batch.action_space) == (singles.observation_space, singles.action_space)
    assert_same(batch.reset(seed=11), singles.reset(seed=11))
    rng, wins, endings, truncations = np.random.default_rng(0), 0, 0, 0
    for _ in range(220):
        masks = batch.unwrapped.action_masks()
        np.testing.assert_equal(masks, np.stack(singles.call("action_masks")))
        actions = random_legal(masks, rng)
        # One game ignores its mask at times, and one defies it until it is truncated.
        actions[0], actions[1] = rng.integers(masks.shape[1]), masks[1].argmin()
        step = batch.step(actions)
        assert_same(step, singles.step(actions))
        _, rewards, terminated, truncated, _ = step
        wins, endings, truncations = wins + sum(rewards >= 1), endings + sum(terminated), truncations + sum(truncated)
        if mode is AutoresetMode.DISABLED and (ended := terminated | truncated).any():
            assert_same(*(envs.reset(options={"reset_mask": ended.copy()}) for envs in (batch, singles)))
    assert endings > wins >= easy
    assert truncations == 2


def test_it_is_the_default_of_make_vec_and_resets_on_the_next_step(name):
    envs = make_vec(name, 2)
    assert not isinstance(envs.unwrapped, gym.vector.SyncVectorEnv)
    assert envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    make_vec(name, 2, autoreset_mode="same_step")
    assert make_vec(name, 2).metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP


def test_a_finished_game_offers_pause_or_pass(name):
    envs, rng, finished = make_vec(name, 20, on_illegal="raise"), np.random.default_rng(0), 0
    _, info = envs.reset(seed=0)
    for _ in range(40):
        _, _, terminated, _, info = envs.step(random_legal(info["action_mask"], rng))
        for mask in info["action_mask"][terminated]:
            assert np.flatnonzero(mask).tolist() == [IDLE[name]]
            finished += 1
    assert finished >= 20


def test_masks_come_through_subprocesses():
    batch, workers = make_vec("mountain", 2), make_vec("mountain", 2, vectorization_mode="async")
    try:
        assert_same(batch.reset(seed=0), workers.reset(seed=0))
        for _ in range(40):
            masks = batch.unwrapped.action_masks()
            np.testing.assert_equal(np.stack(workers.call("action_masks")), masks)
            assert_same(batch.step(masks.argmax(axis=1)), workers.step(masks.argmax(axis=1)))
    finally:
        workers.close()


def test_each_game_can_have_its_own_seed(name):
    seeds = [9, 4, 1 << 70]
    observations, _ = make_vec(name, 3).reset(seed=seeds, options={"unheard_of": 1})
    np.testing.assert_equal(observations, [make(name).reset(seed=seed)[0] for seed in seeds])


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_the_caller_owns_the_arrays(name, mode):
    def scribble(value):
        if isinstance(value, dict | tuple):
            for part in value.values() if isinstance(value, dict) else value:
                scribble(part)
        else:
            value[...] = 1

    clean, scribbled = (make_vec(name, COUNT, autoreset_mode=mode, shaping=True) for _ in range(2))
    kept = [clean.reset(seed=0)]
    copies = [copy.deepcopy(result := scribbled.reset(seed=0))]
    rng = np.random.default_rng(0)
    for _ in range(40):
        scribble(result)
        actions = random_legal(kept[-1][-1]["action_mask"], rng)
        kept.append(clean.step(actions))
        copies.append(copy.deepcopy(result := scribbled.step(actions)))
    for ours, theirs in zip(kept, copies, strict=True):
        assert_same(ours, theirs)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"])
def test_a_copy_continues_the_same_games_independently(name, clone):
    def go_on(envs, steps):
        return [envs.step(envs.unwrapped.action_masks().argmax(axis=1)) for _ in range(steps)]

    envs = make_vec(name, COUNT)
    envs.reset(seed=0)
    go_on(envs, 3)
    for ours, theirs in zip(go_on(clone(envs), 40), go_on(envs, 40), strict=True):
        assert_same(ours, theirs)


@pytest.mark.parametrize(
    ("actions", "error", "message"),
    [
        ([36, 37], hm_envs.UnknownMoveError, "not 37"),
        ([36, -2], hm_envs.UnknownMoveError, "not -2"),
        ([36.0, 36.0], hm_envs.UnknownMoveError, "whole number"),
        ([36], hm_envs.SettingsError, "2 actions"),
        ([36, 28], hm_envs.IllegalMoveError, "game 1: that Build costs 2 stone"),
    ],
)
def test_a_refused_step_changes_no_game(actions, error, message):
    envs = make_vec("bridge", 2, on_illegal="raise")
    envs.reset(seed=0)
    before = envs.unwrapped.public_state()
    with pytest.raises(error, match=message):
        envs.step(actions)
    assert envs.unwrapped.public_state() == before


def test_it_asks_for_a_reset_when_it_needs_one():
    envs = make_vec("bridge", 2, autoreset_mode="disabled")
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([36, 36])
    envs.reset(seed=0)
    for _ in range(10):
        envs.step([36, 36])
    with pytest.raises(gym.error.ResetNeeded, match="reset_mask"):
        envs.step([36, 36])


def test_gymnasiums_statistics_wrapper_counts_its_episodes():
    envs = gym.wrappers.vector.RecordEpisodeStatistics(make_vec("bridge", 2))
    envs.reset(seed=0)
    for _ in range(21):
        envs.step([36, 36])
    assert list(envs.length_queue) == [10] * 4


def test_it_renders_each_game(name):
    envs = make_vec(name, 2, render_mode="ansi")
    envs.reset(seed=4)
    assert envs.render() == tuple(str(hm_envs.make_game(name).deal(seed)) for seed in (4, 5))


@pytest.mark.parametrize("options", [{"count": 0}, {"count": 1 << 40}, {"count": 2, "autoreset_mode": "later"}])
def test_a_bad_argument_is_named(options):
    with pytest.raises(hm_envs.SettingsError, match=r"num_envs|autoreset_mode"):
        make_vec("bridge", **options)


@pytest.mark.parametrize("options", [{}, {"seat": "random", "partners": "random"}], ids=["every-seat", "one-seat"])
def test_a_large_batch_plays_the_same_on_several_threads(name, options, monkeypatch):
    batches = []
    for threads in (1, 3):
        monkeypatch.setattr("hm_envs.play.batch.threads", lambda threads=threads: threads)
        batches.append(make_vec(name, 50_001, rules=EASY[name], shaping=True, **options))
    rng, ended = np.random.default_rng(0), 0
    steps = [batch.reset(seed=3) for batch in batches]
    for _ in range(12):
        np.testing.assert_equal(*steps)
        actions = random_legal(steps[0][-1]["action_mask"], rng)
        steps = [batch.step(actions) for batch in batches]
        ended += steps[0][2].sum()
    assert ended
