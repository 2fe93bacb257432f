"""Holding one seat beside partners: in `gym.make`, the batch and the SB3 VecEnv."""

import copy
import pickle
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.env_checker import check_env as sb3_check_env
from stable_baselines3.common.env_util import make_vec_env
from support import EASY, IDLE, IDS, make, make_vec, play, random_legal
from test_batch import assert_same
from test_sb3 import assert_same_play

import hm_envs

HISTORY = 8
TABLES = [("mountain", 2), ("mountain", 3), ("bridge", 2), ("bridge", 3), ("bridge", 4)]
# Slips cost games here, and each seat fares differently.
SMALL = {
    "mountain": {"distance": 1, "rounds": 2},
    "bridge": {"spans": 2, "actions_per_day": 2, "commitments": [0, 0, 0, 0, 2], "windows": "teaching"},
}
# Won or lost on the first day, whose three actions don't reach seat 3.
WON_EARLY = {"spans": 1, "actions_per_day": 3, "windows": "teaching", "stone_span_stone": 0, "stone_span_timber": 0}
WON_EARLY |= {"supply_cost": 0, "commitments": [1, 1, 1, 1, 1]}


class First:
    """Has only `act`."""

    def __init__(self, game=None):
        pass

    def act(self, observation, mask):
        return mask.argmax()


class Last:
    """Has only `probabilities`. In Bridge it always passes."""

    def __init__(self, game=None):
        pass

    def probabilities(self, observations, masks):
        return np.eye(masks.shape[1])[masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)]


class Counting:
    """Has memory, on which its moves depend."""

    def __init__(self, game=None):
        self.heard = []

    def reset(self, seat):
        self.seat, self.heard = seat, []

    def observe(self, seat, action):
        self.heard.append((seat, action))

    def act(self, observation, mask):
        return np.flatnonzero(mask)[(self.seat + sum(action for _, action in self.heard)) % mask.sum()]


def moves(info):
    """The partners' seats and actions in one game's `info`."""
    pairs = zip(info["partner_seats"].tolist(), info["partner_actions"].tolist(), strict=True)
    return [(seat, action) for seat, action in pairs if seat >= 0]


def recorded(env, seed):
    """One game of random moves: all seats' moves, each observation and info with the count of moves so far, the pay."""
    rng = np.random.default_rng(seed)
    observation, info = env.reset(seed=seed)
    made, rewards = moves(info), []
    shown = [(len(made), observation, info)]
    while "is_success" not in info:
        made.append((info["own_seat"], int(random_legal(info["action_mask"], rng))))
        observation, reward, *_, info = env.step(made[-1][1])
        made += moves(info)
        shown.append((len(made), observation, info))
        rewards.append(reward)
    return made, shown, rewards


def openers(partners, count=3000, players=3):
    """Which of the agents above took each other seat of Bridge, from its first move: True for `Last`."""
    envs = make_vec("bridge", count, players=players, seat=players - 1, partners=partners)
    return envs.reset(seed=0)[1]["partner_actions"][:, : players - 1] == IDLE["bridge"]


@pytest.mark.parametrize("shaping", [False, True], ids=["plain", "shaped"])
@pytest.mark.parametrize(("name", "players"), TABLES)
def test_info_replays_to_the_same_game_and_the_same_pay(name, players, shaping):
    options = {"players": players, "rules": EASY[name], "shaping": shaping}
    env, whole = make(name, seat="random", partners="noisy:0.7", **options), make(name, on_illegal="raise", **options)
    endings = set()
    for seed in range(50):
        made, shown, rewards = recorded(env, seed)
        steps = [whole.reset(seed=seed)]
        for seat, action in made:
            assert seat == steps[-1][-1]["seat"]
            steps.append(whole.step(action))
        for count, observation, info in shown:
            np.testing.assert_equal(observation, steps[count][0])
            np.testing.assert_equal(info["action_mask"], steps[count][-1]["action_mask"])
            assert info["seat"] == (-1 if "is_success" in info else shown[0][2]["own_seat"])
        bounds = [0, *(count for count, *_ in shown[1:])]
        paid = np.cumsum([0, *(step[1] for step in steps[1:])])
        assert rewards == pytest.approx(np.diff(paid[bounds]))
        assert info["is_success"] == steps[-1][-1]["is_success"]
        if info["is_success"]:
            assert sum(rewards) == pytest.approx(1 + shaping)
            endings.add("own" if made[-1][0] == info["own_seat"] else "partner's")
    assert endings == {"own", "partner's"}


@pytest.mark.parametrize(("partner", "pay"), [("perfect", 2), (Last, 0)], ids=["won", "lost"])
def test_a_game_that_ends_before_your_first_move_is_paid_by_your_first_step(partner, pay):
    options = {"players": 4, "seat": 3, "partners": partner, "rules": WON_EARLY, "shaping": True, "on_illegal": "raise"}
    env = make("bridge", **options)
    _, info = env.reset(seed=0)
    assert (info["seat"], len(moves(info)), "is_success" in info) == (-1, 3, False)
    _, reward, terminated, _, info = env.step(0)
    assert (reward, terminated, info["is_success"], info["illegal"], moves(info)) == (pay, True, pay > 0, False, [])

    for mode, ends in (("next_step", [1, 0, 1, 0]), ("same_step", [1, 1, 1, 1])):
        envs = make_vec("bridge", 1, autoreset_mode=mode, **options)
        envs.reset(seed=0)
        assert [(step[1][0], step[2][0]) for step in map(envs.step, [[0]] * 4)] == [(pay * end, end) for end in ends]


@pytest.mark.parametrize("seat", range(4))
def test_a_list_runs_clockwise_from_your_seat(seat):
    made, *_ = recorded(make("bridge", players=4, seat=seat, partners=[First(), Last, First]), 0)
    passed = {place: action == IDLE["bridge"] for place, action in made[:4]}
    assert [passed[(seat + place) % 4] for place in (1, 2, 3)] == [False, True, False]


def test_weights_are_drawn_for_each_seat_and_hold_for_a_game():
    last = openers({First: 1, Last(): 3, "random": 0})
    assert last.mean(axis=0) == pytest.approx([0.75, 0.75], abs=0.03)
    assert last.all(axis=1).mean() == pytest.approx(0.75**2, abs=0.03)
    assert openers([{First: 1, Last: 1}, Last]).mean(axis=0) == pytest.approx([0.5, 1], abs=0.03)

    env = make("bridge", seat=0, partners={First: 1, Last: 1})
    passes = {frozenset(a == IDLE["bridge"] for s, a in recorded(env, seed)[0][:8] if s) for seed in range(20)}
    assert passes == {frozenset([True]), frozenset([False])}


def test_a_pool_name_is_its_members_with_equal_weights():
    def first_moves(partners):
        envs = make_vec("bridge", 300, rules=EASY["bridge"], seat=1, partners=partners)
        return envs.reset(seed=0)[1]["partner_actions"].tolist()

    styles = ("stony", "steady", "oblivious", "opportunistic", "hoarding", "myopic")
    members = [*(style + skill for style in styles for skill in ("", "-coached")), "ppo-101", "ppo-102"]
    expected = first_moves({f"pool:train:{member}": 1 for member in members})
    assert first_moves("train") == first_moves("pool:train") == first_moves({"train": 2}) == expected
    assert first_moves("test") != expected


def test_a_random_seat_is_drawn_evenly_for_each_game():
    envs = make_vec("bridge", 4000, players=4, partners="random")  # the default when there are partners
    first, second = envs.reset(seed=0)[1], envs.reset()[1]
    np.testing.assert_equal(first["own_seat"], first["seat"])
    assert np.bincount(first["own_seat"]) / 4000 == pytest.approx([0.25] * 4, abs=0.025)
    assert np.mean(first["own_seat"] == second["own_seat"]) == pytest.approx(0.25, abs=0.025)


@pytest.mark.parametrize("as_object", [False, True], ids=["class", "object"])
def test_a_partner_with_memory_has_an_instance_a_seat_which_hears_every_move(as_object):
    sitting = []

    class Spy(Counting):
        def reset(self, seat):
            super().reset(seat)
            sitting.append(self)

    env = make("bridge", players=4, seat="random", partners=Spy() if as_object else Spy)
    for seed in range(6):
        sitting.clear()
        made, shown, _ = recorded(env, seed)
        assert sorted([shown[0][2]["own_seat"], *(spy.seat for spy in sitting)]) == [0, 1, 2, 3]
        assert [spy.heard for spy in sitting] == [made] * 3


@pytest.mark.parametrize(("name", "players"), TABLES)
def test_partner_history_adds_their_latest_moves_newest_first(name, players):
    env = make(name, players=players, seat="random", partners="random", partner_history=True)
    plain, agent = make(name, players=players, seat="random", partners="random"), hm_envs.load_agent("ppo", name)
    for seed in range(4):
        made, shown, _ = recorded(env, seed)
        for (count, observation, info), (_, table, _) in zip(shown, recorded(plain, seed)[1], strict=True):
            own = info["own_seat"]
            latest = [(action + 1, (seat - own) % players) for seat, action in made[:count] if seat != own][::-1]
            np.testing.assert_equal(observation, [*table, *np.transpose((latest + [(0, 0)] * HISTORY)[:HISTORY]).flat])
            assert observation in env.observation_space
            assert agent.act(observation, info["action_mask"]) == agent.act(table, info["action_mask"])


def test_the_cards_are_the_same_whatever_the_seat_and_the_partners():
    def weather_drawn(seed, seat, partners):
        """The cards out of the weather deck, by their number."""
        env = make("mountain", seat=seat, partners=partners, rules={"distance": 12})
        tables = [env.unwrapped.public_state() for _ in play(env, seed)]
        drawn = (
            Counter(table["forecast"]) + Counter(table["weather_discards"]) + Counter(filter(None, [table["weather"]]))
            for table in tables
        )
        return {cards.total(): cards for cards in drawn}

    for seed in range(8):
        first = weather_drawn(seed, 0, First)
        for other in (weather_drawn(seed, 2, Last), weather_drawn(seed, "random", {"random": 1, "style:hasty": 1})):
            assert len(both := first.keys() & other.keys()) >= 4
            assert all(first[count] == other[count] for count in both)
        assert first != weather_drawn(seed + 1, 0, First)


@pytest.mark.parametrize("mode", AutoresetMode, ids=lambda mode: mode.name)
@pytest.mark.parametrize(
    ("name", "players", "rules"),
    [("mountain", 2, EASY["mountain"]), ("mountain", 3, EASY["mountain"]), ("bridge", 4, WON_EARLY)],
    ids=["mountain-2", "mountain-3", "bridge-4"],
)
def test_the_batch_equals_single_games_step_for_step(name, players, rules, mode):
    partners = {"noisy:0.3": 2, "train": 1, First: 0.3, Last: 0.3, Counting: 1}
    options = {"players": players, "rules": rules, "partners": partners, "partner_history": True, "shaping": True}
    batch = make_vec(name, 4, autoreset_mode=mode, **options)
    singles = make_vec(name, 4, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert batch.observation_space == singles.observation_space
    assert_same(batch.reset(seed=5), singles.reset(seed=5))
    rng, endings = np.random.default_rng(0), Counter()
    for _ in range(130):
        masks = batch.unwrapped.action_masks()
        actions = random_legal(masks, rng)
        # One game ignores its mask at times, and one defies it until it is truncated.
        actions[0], actions[1] = rng.integers(masks.shape[1]), masks[1].argmin()
        step = batch.step(actions)
        assert_same(step, singles.step(actions))
        _, rewards, terminated, truncated, _ = step
        endings.update(won=sum(rewards >= 1), lost=sum(terminated & (rewards < 1)), truncated=sum(truncated))
        if mode is AutoresetMode.DISABLED and (ended := terminated | truncated).any():
            assert_same(*(envs.reset(options={"reset_mask": ended.copy()}) for envs in (batch, singles)))
    assert min(endings.values()) > 0


def test_our_vec_env_equals_sb3s_own(name):
    options = {"players": 3, "rules": EASY[name], "shaping": True, "partners": "noisy:0.8", "partner_history": True}
    ours = hm_envs.make_sb3_vec_env(name, 5, **options)
    assert all(assert_same_play(ours, make_vec_env(IDS[name], 5, env_kwargs=options), 110))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"])
def test_a_copy_continues_the_same_games_independently(name, clone):
    partners = {"noisy:0.5": 1, "train": 1, "adaptive": 1, Last: 0.3, Counting: 1}
    options = {"players": 3, "rules": SMALL[name], "partners": partners, "partner_history": True}

    def go_on(envs):
        return [envs.step(envs.unwrapped.action_masks().argmax(axis=1)) for _ in range(12)]

    envs = make_vec(name, 6, **options)
    envs.reset(seed=0)
    go_on(envs)
    for ours, theirs in zip(go_on(clone(envs)), go_on(envs), strict=True):
        assert_same(ours, theirs)

    env = make(name, **options)
    for seed in range(4):
        action = env.reset(seed=seed)[1]["action_mask"].argmax()
        np.testing.assert_equal(*([each.step(action), each.reset()] for each in (clone(env), env)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("history", [False, True])
def test_gymnasium_and_sb3_check_it_without_a_warning(name, history):
    options = {
        "players": 3,
        "rules": EASY[name],
        "seat": "random",
        "partners": "noisy:0.25",
        "partner_history": history,
    }
    check_env(make(name, **options).unwrapped, skip_render_check=True)
    sb3_check_env(make(name, **options))


def test_after_a_masked_action_nobody_moves_or_hears_of_it(name):
    partner = Counting()
    env = make(name, players=2, seat=0, partners=partner)
    observation, info = env.reset(seed=0)
    heard = list(partner.heard)
    after, reward, terminated, truncated, refusal = env.step(info["action_mask"].argmin())
    np.testing.assert_equal(after, observation)
    assert (reward, terminated, truncated, refusal["illegal"], moves(refusal)) == (0, False, False, True, [])
    assert partner.heard == heard

    strict = make(name, players=2, seat=0, partners=partner, on_illegal="raise")
    strict.reset(seed=0)
    with pytest.raises(hm_envs.IllegalMoveError):
        strict.step(info["action_mask"].argmin())
    assert not strict.step(info["action_mask"].argmax())[-1]["illegal"]


@pytest.mark.parametrize("batch", [False, True], ids=["single", "batch"])
def test_a_partners_illegal_move_is_an_error_and_you_never_get_its_turn(batch):
    class Builder(First):
        def act(self, observation, mask):
            return 28

    env = make_vec("bridge", 1, seat=0, partners=Builder) if batch else make("bridge", seat=0, partners=Builder)
    for _ in range(2):
        env.reset(seed=0)
        with pytest.raises(hm_envs.AgentError, match="'build stone', which is illegal"):
            env.step([36] if batch else 36)
        with pytest.raises(gym.error.ResetNeeded):
            env.step([36] if batch else 36)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"seat": 0}, "seat needs partners"),
        ({"seat": 3, "partners": "random"}, "from 0 to 2"),
        ({"seat": -1, "partners": "random"}, "from 0 to 2"),
        ({"seat": True, "partners": "random"}, "not True"),
        ({"seat": "any", "partners": "random"}, 'number or "random"'),
        ({"partners": ["random"]}, "1 agents for the 2 other seats"),
        ({"partners": {}}, "at least one agent"),
        ({"partners": {"random": 0}}, "weight above 0"),
        ({"partners": {"random": -1}}, "weight of partner 'random'"),
        ({"partners": {"random": float("nan")}}, "weight of partner"),
        ({"partners": {"random": "1"}}, "weight of partner"),
        ({"partners": {"random": 1e308, "ppo": 1e308}}, "too large"),
        ({"partners": "rnadom"}, "did you mean 'random'"),
        ({"partners": 7}, "int is not an agent"),
        ({"partner_history": True}, "needs seat= and partners="),
        ({"partners": "random", "partner_history": 4}, "True or False"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_argument_is_named(options, cause):
    for build in (make, lambda name, **options: make_vec(name, 2, **options)):
        with pytest.raises(hm_envs.HmEnvsError, match=cause):
            build("mountain", **options)


@pytest.mark.parametrize("partners", [None, "random"])
def test_a_lone_player_holds_the_only_seat(partners):
    steps = list(play(make("mountain", players=1, seat=0, partners=partners), 0))
    np.testing.assert_equal([step[:4] for step in steps], [step[:4] for step in play(make("mountain", players=1), 0)])


def test_no_seat_waits_more_moves_than_info_holds():
    """Only the player count and the length of a day or a game decide whose turn it is."""
    longest = {"rounds": 30, "distance": 12, "calm_cards": 20, "gust_cards": 20}
    games = [("mountain", players, longest) for players in (2, 3)]
    for actions in range(1, 13):
        unwinnable = {"actions_per_day": actions, "commitments": [0] * 5, "check_limit": 0, "measuring_limit": 0}
        games += [("bridge", players, unwinnable) for players in (2, 3, 4)]
    waits = []
    for name, players, rules in games:
        for seat in range(players):
            env = make(name, players=players, rules=rules, seat=seat, partners="random")
            made, shown, _ = recorded(env, 0)
            assert len(made) >= (60 if name == "mountain" else 5 * rules["actions_per_day"])  # up to the deadline
            waits += [len(moves(info)) for *_, info in shown]
    assert max(waits) == HISTORY - 1


@pytest.mark.parametrize(("name", "players"), TABLES)
def test_games_match_the_exact_scores(name, players):
    solution, count = hm_envs.solve(name, players, SMALL[name]), 40_000
    agent, rng = hm_envs.load_agent("perfect", solution.game), np.random.default_rng(0)
    mixed = ["mix:0.3*style:steady + 0.4*perfect + 0.3*random", "pool:train:steady-coached", "noisy:0.1"][: players - 1]
    for seat, partners in ((None, "noisy:0.4"), (0, mixed), (players - 1, mixed)):
        envs = make_vec(name, count, players=players, rules=SMALL[name], seat=seat, partners=partners)
        observations, info = envs.reset(seed=0)
        playing, won = np.ones(count, bool), 0
        while playing.any():
            liked = agent.probabilities(observations, info["action_mask"]) > 0
            observations, rewards, ended, _, info = envs.step(random_legal(liked, rng))
            won += rewards[playing].sum()
            playing &= ~ended
        exact = solution.score("perfect", partners, seat).win_probability
        assert 0.05 < exact < 0.995
        assert won / count == pytest.approx(exact, abs=3.5 * np.sqrt(exact * (1 - exact) / count))
