"""One game through `gym.make`."""

import copy
import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from support import EASY, IDLE, IDS, make, output, play, python, random_legal

import hm_envs


def same(first, second):
    return data_equivalence(first, second, exact=True)


@pytest.mark.filterwarnings("error")
def test_gymnasium_checks_it_without_a_warning(name):
    check_env(make(name).unwrapped)


def test_the_defaults(name):
    env = make(name)
    players, actions, numbers = {"mountain": (3, 10, 26), "bridge": (2, 37, 37)}[name]
    assert env.unwrapped.game.players == players
    assert env.action_space == gym.spaces.Discrete(actions)
    assert (env.observation_space.shape, env.observation_space.dtype) == ((numbers,), np.int8)
    assert len(env.unwrapped.game.observation_names) == numbers


def test_the_spaces_are_the_same_under_other_rules(name):
    assert make(name, players=3, rules=EASY[name]).observation_space == make(name).observation_space


def test_info_and_reward_follow_the_table(name):
    env, outcomes = make(name, rules=EASY[name]), set()
    for seed in range(60):
        for observation, reward, terminated, truncated, info in play(env, seed):
            table = env.unwrapped.public_state()
            assert observation in env.observation_space
            assert info["action_mask"].dtype == np.int8
            assert (reward, terminated, truncated) == (table["outcome"] == "won", table["outcome"] is not None, False)
            assert info["seat"] == (-1 if terminated else table["seat"])
            assert info.get("is_success") == (table["outcome"] == "won" if terminated else None)
            assert info["illegal"] is False
        assert np.flatnonzero(info["action_mask"]).tolist() == [IDLE[name]]
        outcomes.add(table["outcome"])
    assert outcomes == {"won", "lost"}


def test_shaping_pays_for_progress(name):
    env, returns = make(name, rules=EASY[name], shaping=True), set()
    for seed in range(60):
        total = sum(reward for _, reward, *_ in play(env, seed))
        table = env.unwrapped.public_state()
        if name == "bridge":
            progress = (len(table["spans"]) + table["checked"] + table["convoy"]) / 3
        else:
            progress = (2 - table["position"] if table["carrying"] else table["position"]) / 2
        assert total == pytest.approx(progress + (table["outcome"] == "won"))
        returns.add(round(total, 2))
    assert 2 in returns
    assert any(0 < total < 1 for total in returns)


def test_a_win_is_paid_once(name):
    env = make(name, shaping=True)
    *_, (_, _, _, _, info) = play(env, 0, hm_envs.load_agent("ppo", name))
    assert info["is_success"]
    assert env.step(IDLE[name])[1:3] == (0, True)


def test_the_mask_is_what_step_accepts(name):
    env = make(name)
    for seed in range(2):
        for observation, _, terminated, _, info in play(env, seed):
            assert env.unwrapped.action_masks().tolist() == info["action_mask"].astype(bool).tolist()
            for action in range(0 if terminated else env.action_space.n):
                after, *_, told = copy.deepcopy(env).step(action)
                assert told["illegal"] == (not info["action_mask"][action]) == same(after, observation)


def test_masked_actions_change_nothing_until_a_long_run_truncates(name):
    env = make(name)
    _, info = env.reset(seed=0)
    for _ in range(99):
        env.step(info["action_mask"].argmin())
    # A legal move starts the count again.
    observation, *_, info = env.step(info["action_mask"].argmax())
    for count in range(1, 101):
        after, reward, terminated, truncated, told = env.step(info["action_mask"].argmin())
        assert same(after, observation)
        assert (reward, terminated, truncated, told["illegal"]) == (0, False, count == 100, True)
    assert told["is_success"] is False


def test_on_illegal_raise_names_the_rule_and_the_game_goes_on():
    env = make("bridge", on_illegal="raise")
    env.reset(seed=0)
    with pytest.raises(hm_envs.IllegalMoveError, match="costs 2 stone and the front has 0") as caught:
        env.step(28)
    assert caught.value.rule == "front materials"
    env.step(36)
    assert env.unwrapped.public_state()["actions_taken"] == 1


@pytest.mark.parametrize("action", [-1, -2, 37, 1 << 70, 1.0, "pass", None, np.array([0, 1])], ids=repr)
def test_a_value_outside_the_action_space_raises(action):
    env = make("bridge")
    env.reset(seed=0)
    with pytest.raises(hm_envs.UnknownMoveError, match="0 to 36"):
        env.step(action)


@pytest.mark.parametrize("action", [np.int8(36), np.uint64(36), np.array(36)], ids=repr)
def test_numpy_actions_are_read(action):
    env = make("bridge")
    env.reset(seed=0)
    assert not env.step(action)[4]["illegal"]


def test_gymnasium_samples_from_the_mask(name):
    env = make(name)
    env.action_space.seed(0)
    _, info = env.reset(seed=0)
    while "is_success" not in info:
        *_, info = env.step(env.action_space.sample(mask=info["action_mask"]))
        assert not info["illegal"]


def test_a_step_before_reset_raises(name):
    with pytest.raises(gym.error.ResetNeeded):
        make(name).step(0)


def test_the_caller_owns_the_arrays(name):
    env = make(name)
    untouched = list(play(make(name), 0))
    assert same(list(play(env, 0)), untouched)
    assert not same(untouched[0][0], untouched[1][0])
    observation, info = env.reset(seed=0)
    mask = info["action_mask"].copy()
    observation[:] = info["action_mask"][:] = env.unwrapped.action_masks()[:] = 0
    assert same(env.unwrapped.action_masks(), mask != 0)


def test_rules_survive_every_reset():
    env = make("mountain", players=2, rules={"rounds": 7})
    for options in ({"seed": 1}, {}, {"options": {}}, {"seed": np.int64(2), "options": {"unheard_of": 1}}):
        seen = dict(zip(env.unwrapped.game.observation_names, env.reset(**options)[0], strict=True))
        assert (seen["players"], seen["rounds_left"]) == (2, 7)


def test_masks_reach_through_wrappers(name):
    bare = make(name)
    wrapped = gym.wrappers.RecordEpisodeStatistics(gym.wrappers.TimeLimit(make(name), 50))
    for (*_, expected), (*_, info) in zip(play(bare, 0), play(wrapped, 0), strict=True):
        assert same(info["action_mask"], expected["action_mask"])
        assert same(wrapped.get_wrapper_attr("action_masks")(), bare.unwrapped.action_masks())


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"])
def test_a_copy_continues_the_same_game_independently(name, clone):
    env = make(name, players=3, rules=EASY[name], shaping=True)
    _, info = env.reset(seed=5)
    *_, info = env.step(info["action_mask"].argmax())

    def go_on(env):
        rng, steps = np.random.default_rng(0), []
        for _ in range(60):
            steps.append(env.step(random_legal(env.unwrapped.action_masks(), rng)))
            if steps[-1][2]:
                steps.append(env.reset())
        return steps

    twin = clone(env)
    assert same(go_on(twin), go_on(env))


def test_a_seed_gives_the_same_games_in_any_process_with_no_import_first():
    code = """
import json, sys, gymnasium
for env_id in sys.argv[1:]:
    env = gymnasium.make(env_id)
    _, info = env.reset(seed=7)
    while "is_success" not in info:
        *_, info = env.step(info["action_mask"].argmax())
    print(json.dumps(env.unwrapped.public_state()))
"""
    expected = []
    for name in IDS:
        env = make(name)
        _, info = env.reset(seed=7)
        while "is_success" not in info:
            *_, info = env.step(info["action_mask"].argmax())
        expected.append(json.dumps(env.unwrapped.public_state()))
    for hash_seed in ("1", "2"):
        assert output(python(code, *IDS.values(), env={"PYTHONHASHSEED": hash_seed})).splitlines() == expected


def test_later_deals_follow_from_the_seed_however_the_games_were_played(name):
    def deals(choose):
        env = make(name)
        seen = [env.reset(seed=3)[0]]
        for _ in range(5):
            while not env.step(choose(np.flatnonzero(env.unwrapped.action_masks())))[2]:
                pass
            seen.append(env.reset()[0])
        return seen

    assert same(deals(min), deals(max))
    assert len({deal.tobytes() for deal in deals(min)}) > 1


def test_the_weather_comes_in_the_same_order_whatever_cards_are_played():
    def forecasts(navigator):
        env = make("mountain", rules={"distance": 12})
        env.reset(seed=3)
        seen = []
        while (table := env.unwrapped.public_state())["outcome"] is None:
            seen += [table["forecast"]] if table["role"] == "scout" else []
            env.step((navigator if table["role"] == "navigator" else min)(np.flatnonzero(env.unwrapped.action_masks())))
        return seen

    assert forecasts(min) == forecasts(max)


def test_no_view_shows_concealed_cards():
    env, views, futures = make("mountain", render_mode="ansi"), {}, {}
    for seed in range(300):
        observation, _ = env.reset(seed=seed)
        table = json.dumps(env.unwrapped.public_state())
        view = observation.tobytes(), env.render(), env.unwrapped.state().to_json()
        assert views.setdefault(table, view) == view
        env.step(env.unwrapped.action_masks().argmax())
        futures.setdefault(table, set()).add(env.step(IDLE["mountain"])[0].tobytes())
    # Tables that looked alike did hide different cards.
    assert any(len(drawn) > 1 for drawn in futures.values())


def test_spent_windows_are_not_observed():
    def second_day(first):
        env = make("bridge", rules={"windows": [first, "grove", "carrying", "measuring", "open_road"]})
        env.reset(seed=0)
        return [env.step(IDLE["bridge"])[0] for _ in range(5)][-2:]

    quarry, none = second_day("quarry"), second_day("none")
    assert not same(quarry[0], none[0])
    assert same(quarry[1], none[1])


def test_each_render_mode(name, capsys):
    text, picture, human = (make(name, render_mode=mode) for mode in ("ansi", "rgb_array", "human"))
    for env in (text, picture, human):
        env.reset(seed=0)
    assert text.unwrapped.game.title in text.render()
    assert capsys.readouterr().out.strip() == text.render()
    assert (picture.render().dtype, picture.render().shape[2]) == (np.uint8, 3)
    for env in (text, human):
        env.step(env.unwrapped.action_masks().argmax())
    assert capsys.readouterr().out.strip() == text.render()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 5}, "players"),
        ({"shaping": "no"}, "shaping"),
        ({"on_illegal": "rais"}, "did you mean 'raise'"),
        ({"rules": {"span": 3}}, "did you mean 'spans'"),
    ],
)
def test_a_bad_argument_is_named(options, message):
    with pytest.raises(hm_envs.SettingsError, match=message):
        make("bridge", **options)
