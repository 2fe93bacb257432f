"""`adaptive`: what it makes of its partners, and how well it plays beside them."""

import numpy as np
import pytest
from support import EASY, IDLE, make, play, positions

import hm_envs

BRIDGE = {"spans": 3, "actions_per_day": 3, "commitments": [0, 0, 0, 1, 3], "windows": "teaching"}
# Few cards, for a small graph, and enough rounds to get to know a partner.
MOUNTAIN = {"distance": 3, "rounds": 6, "hand_size": 2, "supply_size": 1}
MOUNTAIN |= {f"{card}_cards": 2 for card in ("stride", "dash", "rest", "calm", "gust", "tailwind")}
RULES = {"mountain": MOUNTAIN, "bridge": BRIDGE}
STYLES = {
    "mountain": {"steady", "hasty", "frugal", "oblivious", "hoarding", "cautious"},
    "bridge": {"stony", "steady", "oblivious", "opportunistic", "hoarding", "myopic"},
}


@pytest.fixture(scope="module", autouse=True)
def _kept():
    """Agents of one game share their responses for as long as one of them lives."""
    games = (hm_envs.make_game(name, players, RULES[name]) for name in RULES for players in (2, 3))
    return [hm_envs.load_agent("adaptive", game) for game in games]


def table(name, partners, players=2, seat=0, **options):
    env = make(name, players=players, seat=seat, partners=partners, **{"rules": RULES[name], **options})
    return env, hm_envs.load_agent("adaptive", env.unwrapped.game)


def play_informed(env, agent, seed, echo=False):
    """One game in which the agent hears what `info` says, and with `echo` its own moves too. Returns those."""
    observation, info = env.reset(seed=seed)
    agent.reset(info["own_seat"])
    actions = []
    while "is_success" not in info:
        for seat, action in zip(info["partner_seats"], info["partner_actions"], strict=True):
            agent.observe(seat, action)
        actions.append(agent.act(observation, info["action_mask"]))
        if echo:
            agent.observe(info["own_seat"], actions[-1])
        observation, *_, info = env.step(actions[-1])
        assert not info["illegal"]
    return actions


def mean_beliefs(env, agent, games=16):
    """For each partner's seat, the mean belief in each kind at the end of a game."""
    ends = []
    for seed in range(games):
        play_informed(env, agent, seed)
        ends.append(agent.beliefs())
    return {seat: {kind: np.mean([end[seat][kind] for end in ends]) for kind in ends[0][seat]} for seat in ends[0]}


def likeliest(beliefs):
    return max(beliefs, key=beliefs.get)


def slip_rate(beliefs):
    noisy = {float(kind.removeprefix("noisy:")): belief for kind, belief in beliefs.items() if ":" in kind}
    return np.average(list(noisy), weights=list(noisy.values()))


@pytest.mark.parametrize(
    ("name", "style"), [("bridge", "hoarding"), ("bridge", "stony"), ("mountain", "hasty"), ("mountain", "cautious")]
)
def test_it_names_a_partners_style(name, style):
    assert likeliest(mean_beliefs(*table(name, f"style:{style}"))[1]) == style


def test_it_tells_careful_partners_from_careless_ones(name):
    rates = [slip_rate(mean_beliefs(*table(name, f"noisy:{slips}"))[1]) for slips in (0, 0.4, 0.9)]
    assert rates[0] < 0.25  # 0.32 before any move
    assert rates[0] + 0.05 < rates[1] < rates[2] - 0.05


@pytest.mark.parametrize("seat", range(3))
def test_it_keeps_the_seats_apart(seat):
    beliefs = mean_beliefs(*table("bridge", ["style:hoarding", "perfect"], players=3, seat=seat))
    hoarder, expert = beliefs.pop((seat + 1) % 3), beliefs.pop((seat + 2) % 3)
    assert not beliefs
    assert likeliest(hoarder).startswith("hoarding")
    slipping, hoarding = (sum(v for kind, v in expert.items() if word in kind) for word in ("noisy", "hoarding"))
    assert slipping > max(hoarding, expert["habits"])
    assert [sum(hoarder.values()), sum(expert.values())] == pytest.approx([1, 1])


def test_it_knows_the_train_styles_and_no_other(name):
    _, agent = table(name, "random")
    known = {kind.removesuffix("-coached") for kind in agent.beliefs()[1] if not kind.startswith(("noisy:", "habits"))}
    assert known == STYLES[name] < set(hm_envs.make_game(name).styles)
    for style in known:
        with pytest.raises(hm_envs.AgentError, match="unknown partner of the test pool"):
            hm_envs.load_agent(f"pool:test:{style}", agent.game)


def test_it_learns_the_same_with_or_without_its_own_moves_and_forgets_on_reset(name):
    env, agent = table(name, "noisy:0.3", players=3, seat="random")
    prior = agent.beliefs()
    for seed in range(4):
        quiet = play_informed(env, agent, seed), agent.beliefs()
        assert (play_informed(env, agent, seed, echo=True), agent.beliefs()) == quiet
        assert prior[1] not in agent.beliefs().values()
    agent.reset(0)
    assert agent.beliefs() == prior


def test_it_plays_from_act_alone(name):
    env, agent = table(name, "noisy:0.25", seat="random", on_illegal="raise")
    wins = sum(step[1] for seed in range(60) for step in play(env, seed, agent))
    assert wins / 60 > hm_envs.solve(agent.game).score("perfect", "noisy:0.25").ceiling - 0.15

    # One instance may also hold every seat.
    whole = make(name, players=2, rules=RULES[name], on_illegal="raise")
    assert sum(step[1] for seed in range(10) for step in play(whole, seed, agent)) >= 8


def test_after_a_jump_it_keeps_its_beliefs_and_goes_on_learning():
    env, agent = table("bridge", "style:hoarding")
    play_informed(env, agent, 0)
    before = agent.beliefs()
    # Back to the start with no reset, after a move that can't lead there.
    agent.observe(1, IDLE["bridge"])
    observation, info = env.reset(seed=0)
    action = agent.act(observation, info["action_mask"])
    assert agent.beliefs() == before
    observation, *_, info = env.step(action)
    agent.observe(info["partner_seats"][0], info["partner_actions"][0])
    agent.act(observation, info["action_mask"])
    assert agent.beliefs() != before


def test_it_keeps_a_win_in_reach_and_plays_hopeless_and_finished_games_as_perfect_does(name):
    solution = hm_envs.solve(name, 2, RULES[name])
    game, seen = solution.game, set()
    agent = hm_envs.load_agent("adaptive", game)
    for observation, mask in zip(*positions(name, 12, 20, players=2, rules=RULES[name]), strict=True):
        state, action = game.state_seen(observation), agent.act(observation, mask)
        move = game.action_names[action]
        if state.outcome:
            assert action == IDLE[name]
        elif solution.value(state):
            assert solution.action_values(state)[move] > 0
        else:
            assert move in solution.best_moves(state)
        seen.add("over" if state.outcome else solution.value(state) > 0)
    assert seen == {"over", True, False}


def test_it_takes_the_best_move_that_a_narrowed_mask_leaves():
    solution = hm_envs.solve("bridge", 2, BRIDGE)
    agent, narrowed = hm_envs.load_agent("adaptive", solution.game), 0
    for observation, mask in zip(*positions("bridge", 30, 8, rules=BRIDGE), strict=True):
        values = solution.action_values(solution.game.state_seen(observation))
        if sum(value > 0 for value in values.values()) > 1:
            mask[agent.act(observation, mask)] = 0
            assert mask[action := agent.act(observation, mask)]
            assert values[solution.game.action_names[action]] > 0
            narrowed += 1
    assert narrowed > 30


@pytest.mark.parametrize(
    ("name", "players", "rules"),
    [
        ("mountain", 1, MOUNTAIN),
        ("mountain", 3, MOUNTAIN | {"rounds": 2}),
        ("mountain", 3, MOUNTAIN | {"rounds": 4, "distance": 2, "hand_size": 4, "supply_size": 0, "forecast_size": 1}),
        (
            "bridge",
            4,
            EASY["bridge"] | {"actions_per_day": 2, "collect_limit": 6, "windows": [["none"] * 5, ["grove"] * 5]},
        ),
    ],
    ids=["alone", "unwinnable", "no supply", "more actions"],
)
def test_it_serves_under_a_variant(name, players, rules):
    env, agent = table(name, "adaptive", players, "random", rules=rules)
    wins = 0
    for seed in range(20):
        play_informed(env, agent, seed)
        wins += env.unwrapped.public_state()["outcome"] == "won"
        assert len(agent.beliefs()) == players - 1
    assert wins / 20 == pytest.approx(hm_envs.solve(agent.game).win_probability, abs=0.2)


def test_it_has_a_high_share_beside_partners_who_slip():
    rows = hm_envs.bench("bridge", "adaptive", ["noisy:0.25", "noisy:0.5"], rules=BRIDGE, games=40).rows
    assert {row.score.method for row in rows} == {"sampled"}
    assert min(row.score.share for row in rows) > 0.95


def test_it_beats_a_fixed_response_over_the_train_pool():
    solution = hm_envs.solve("bridge", 2, BRIDGE | {"commitments": [0, 0, 1, 2, 3]})  # so that a style matters
    pool = hm_envs.bench(solution.game, "adaptive", "train", games=40).rows
    responses = [solution.best_response("noisy:0.5", seat) for seat in (0, 1)]
    fixed = [
        np.mean([solution.score(own, row.partner, seat).win_probability for seat, own in enumerate(responses)])
        / row.score.ceiling
        for row in pool
    ]
    assert len(pool) == 14
    assert np.mean([row.score.share for row in pool]) > np.mean(fixed) + 0.03 > 0.94
