"""Gymnasium's contract for seeds and time limits, on one game and on the batch."""

import gymnasium as gym
import numpy as np
import pytest
from support import EASY, make, make_vec, random_legal

KINDS = {
    "single": lambda: make("mountain").unwrapped,
    "one seat": lambda: make("mountain", partners="random").unwrapped,
    "batch": lambda: make_vec("mountain", 3),
    "one-seat batch": lambda: make_vec("mountain", 3, partners="random"),
}


@pytest.fixture(params=KINDS)
def new(request):
    return KINDS[request.param]


def deals(env, **first):
    return np.array([env.reset(**first)[0], *(env.reset()[0] for _ in range(5))]).tolist()


def test_an_unseeded_environment_says_which_seed_replays_it(new):
    env = new()
    unseeded = deals(env)
    assert unseeded == deals(env, seed=env.np_random_seed) == deals(new(), seed=env.np_random_seed)
    assert unseeded != deals(new())


def test_the_seed_may_be_read_before_the_first_reset(new):
    env = new()
    assert deals(new(), seed=env.np_random_seed) == deals(env)


def test_a_generator_that_is_assigned_fixes_the_deals(new):
    fresh, used, other = new(), new(), new()
    used.reset(seed=1)
    for env, seed in ((fresh, 5), (used, 5), (other, 6)):
        env.np_random = np.random.default_rng(seed)
    assert deals(fresh) == deals(used) != deals(other)
    assert used.np_random_seed == -1


def test_a_negative_seed_is_refused(new):
    with pytest.raises(gym.error.Error):
        new().reset(seed=-1)


@pytest.mark.parametrize("seeds", [[4, 9, 2], [None, 7, None]])
def test_a_batch_seeded_game_by_game_can_be_replayed(seeds):
    envs = make_vec("mountain", 3)
    assert deals(envs, seed=seeds) == deals(envs, seed=envs.np_random_seed)
    assert envs.np_random_seed[1] == seeds[1]
    with pytest.raises(gym.error.Error):
        envs.reset(seed=[1, -1, 2])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("partners", [None, "random"])
def test_a_time_limit_truncates_as_in_gymnasiums_own_batch(name, mode, partners):
    options = {"rules": EASY[name], "max_episode_steps": 3, "partners": partners, "shaping": True}
    ours = make_vec(name, 4, autoreset_mode=mode, **options)
    theirs = make_vec(name, 4, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    rng, truncations = np.random.default_rng(0), 0
    (_, info), _ = ours.reset(seed=0), theirs.reset(seed=0)
    for _ in range(30):
        actions = random_legal(info["action_mask"], rng)
        *arrays, info = ours.step(actions)
        np.testing.assert_equal(arrays, list(theirs.step(actions)[:4]))
        truncations += arrays[3].sum()
    assert truncations
