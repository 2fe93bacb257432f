"""Table talk: the protocol in each environment, its exact scores, and the agents that speak."""

import json

import numpy as np
import pytest
from advice_support import Pedant
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test
from released import TIGHT
from support import make, make_vec, random_legal

import hm_envs

TEACHING = {"windows": "teaching"}
# For 1, 2 and 3 pieces, heeded 70% of the time and then always. Computed apart from this project.
CEILINGS = {
    ("bridge", 2, 0.25): (0.7403469, 0.8780548, 0.9355822, 0.9639963, 0.9376514, 0.9885994, 0.9984983),
    ("bridge", 3, 0.25): (0.4820191, 0.6904159, 0.8040025, 0.8729901, 0.7806096, 0.9267932, 0.9806127),
    ("bridge", 4, 0.25): (0.3665605, 0.5836883, 0.7174933, 0.8052149, 0.6774109, 0.8689096, 0.9567993),
    ("bridge", 2, 0.5): (0.2344026, 0.4412836, 0.6100651, 0.7360000, 0.5303326, 0.7845379, 0.9292674),
    ("bridge", 3, 0.5): (0.0521575, 0.1437765, 0.2614000, 0.3877635, 0.1832637, 0.3911082, 0.6232735),
    ("bridge", 4, 0.5): (0.0214688, 0.0710592, 0.1489974, 0.2472286, 0.0923353, 0.2352887, 0.4381513),
    ("mountain", 2, 0.25): (0.6811794, 0.8489951, 0.8878448, 0.8978982, 0.9217793, 0.9772121, 0.9848673),
    ("mountain", 3, 0.25): (0.5768796, 0.7793999, 0.8407059, 0.8593741, 0.8665299, 0.9622507, 0.9822853),
    ("mountain", 2, 0.5): (0.4156559, 0.6585689, 0.7611997, 0.7980993, 0.7639385, 0.9306979, 0.9765253),
    ("mountain", 3, 0.5): (0.2759849, 0.5111905, 0.6466120, 0.7083978, 0.6123845, 0.8475197, 0.9492445),
}
HARD = {"bridge": TEACHING, "mountain": {"rounds": 7}}


def played(name, spec, count, **options):
    """The share won, of one game in each of a batch."""
    envs = make_vec(name, count, **options)
    game, rng = envs.unwrapped.game, np.random.default_rng(0)
    agent, (observations, info) = hm_envs.load_agent(spec, game), envs.reset(seed=1)
    playing, wins = np.ones(count, bool), np.zeros(count)
    while playing.any():
        chances = agent.probabilities(observations, info["action_mask"])
        actions = (chances.cumsum(axis=1) < rng.random((count, 1))).sum(axis=1)
        observations, rewards, ended, _, info = envs.step(actions)
        assert not info["illegal"].any()
        wins += rewards * playing
        playing &= ~ended
    return wins.mean()


@pytest.mark.parametrize(("name", "players", "slips"), CEILINGS)
def test_ceilings(name, players, slips):
    solution = hm_envs.solve(name, players, HARD[name])
    asked = [(0, 0.7), *((pieces, heed) for heed in (0.7, 1) for pieces in (1, 2, 3))]
    found = [solution.ceiling(f"noisy:{slips}", advice=pieces, heed=heed) for pieces, heed in asked]
    assert found == pytest.approx(CEILINGS[name, players, slips], abs=1e-6)


@pytest.mark.parametrize("spec", [Pedant, "teammate"])
def test_played_games_match_the_exact_score(name, spec):
    options = {"rules": HARD[name] if spec == "teammate" else TIGHT[name], "players": 3, "advice": 2, "heed": 0.6}
    (exact,), (sampled,) = (
        hm_envs.bench(name, spec, "noisy:0.4", method=method, games=3000, **options).rows
        for method in ("exact", "sampled")
    )
    win = exact.score.win_probability
    assert exact.score.advice_spent > 0.2
    assert played(name, spec, 20_000, partners="noisy:0.4", **options) == pytest.approx(win, abs=0.012)
    assert sampled.score.win_probability == pytest.approx(win, abs=0.02)
    assert sampled.score.advice_spent == pytest.approx(exact.score.advice_spent, abs=0.05)
    assert sampled.score.pace == pytest.approx(exact.score.pace, abs=0.08)
    assert sampled.score.ceiling == exact.score.ceiling


def test_each_piece_is_worth_what_a_game_with_that_many_gives(name):
    solution = hm_envs.solve(name, 3, TIGHT[name])
    (row,) = hm_envs.bench(solution.game, Pedant, "noisy:0.5", advice=3).rows
    assert [each.advice for each in row.score.by_advice] == [0, 1, 2, 3]
    for each in row.score.by_advice:
        alone = solution.score(Pedant, "noisy:0.5", advice=each.advice)
        assert (each.win_probability, each.ceiling) == pytest.approx((alone.win_probability, alone.ceiling), abs=1e-12)


def test_a_network_is_scored_as_any_other_agent_would_be():
    class Hidden:
        advises = True

        def __init__(self, game):
            self.probabilities = hm_envs.load_agent("teammate", game).probabilities

    with pytest.warns(hm_envs.RulesWarning):
        quick, slow = (
            hm_envs.solve("bridge", 3, TIGHT["bridge"]).score(agent, "pool:train:stony", advice=4)
            for agent in ("teammate", Hidden)
        )
    assert quick.advice_spent > 0
    assert (quick.win_probability, quick.advice_spent) == pytest.approx((slow.win_probability, slow.advice_spent))


@pytest.mark.parametrize("spec", ["perfect", "ppo", "noisy:0.2", "released:Leaning", "released:Notes"])
@pytest.mark.filterwarnings("ignore::hm_envs.RulesWarning")
def test_an_agent_that_knows_nothing_of_advice_is_silent(name, spec):
    silent, allowed = (
        hm_envs.bench(name, spec, "noisy:0.5", rules=TIGHT[name], games=12, advice=advice).rows[0].score
        for advice in (0, 2)
    )
    assert allowed.advice_spent == 0
    assert (allowed.plain_win_rate, allowed.pace) == pytest.approx((silent.plain_win_rate, silent.pace))
    assert allowed.ceiling > silent.ceiling


def test_the_report_prices_silences_and_objections(cli_here):
    rules = [word for key, value in TIGHT["bridge"].items() for word in ("--set", f"{key}={json.dumps(value)}")]
    agents = ("--agent", "advice_support:Pedant", "--agent", "perfect", "--no-cross-play")
    done = cli_here("bench", "bridge", *agents, "--advice", 1, "--heed", 0.5, "--quick", "--out", "out", *rules)
    for title in ("What each piece of advice is worth", "Costliest silences", "Costliest objections", "assumption"):
        assert title in done.stdout
    with open("out/report.json") as file:  # noqa: PTH123
        report = json.load(file)
    assert report["suite"] == "advice-quick-v1"
    assert {(row["advice"], row["heed"]) for row in report["results"]} == {(1, 0.5)}
    mistakes = [(row["agent"], each) for row in report["results"] for each in row["mistakes"]]
    assert {each["kind"] for agent, each in mistakes if agent == "perfect"} <= {"move", "silence"}
    for _, each in mistakes:
        assert (each["move"] == each["proposal"]) == (each["kind"] == "silence")
        assert 0 < each["loss"] <= each["reached"] * (each["better_value"] - each["move_value"]) + 1e-12


def test_silence_plays_the_same_games_as_no_advice(name):
    seen = []
    for advice in (0, 3):
        env, rng, own = (
            make(name, players=3, rules=HARD[name], partners="test", advice=advice),
            np.random.default_rng(0),
            [],
        )
        for seed in (5, None, None):
            observation, info = env.reset(seed=seed)
            while "is_success" not in info:
                asked = info.get("proposal", -1) >= 0
                own += [] if asked else [observation[: len(env.unwrapped.game.fields)].tolist()]
                observation, *_, info = env.step(info["proposal"] if asked else random_legal(info["action_mask"], rng))
        seen.append(own)
    assert seen[0] == seen[1]


@pytest.mark.parametrize("heed", [0, 1])
def test_advice_is_spent_whether_or_not_it_is_heeded(heed):
    env = make("bridge", players=4, seat=3, partners="random", partner_history=True, advice=2, heed=heed)
    observation, info = env.reset(seed=0)
    for seat, left in enumerate((2, 1)):
        proposal = info["proposal"]
        assert (info["seat"], info["advice_left"]) == (seat, left)
        assert observation[-3:].tolist() == [proposal + 1, left, seat + 1]
        unchanged, *_, info = env.step(int(np.argmin(info["action_mask"])))
        assert info["illegal"] and (unchanged == observation).all()
        advice = next(action for action in np.flatnonzero(info["action_mask"]) if action != proposal)
        observation, *_, info = env.step(advice)
        assert (info["partner_seats"][0], info["partner_actions"][0]) == (seat, advice if heed else proposal)
    assert info["partner_seats"][:3].tolist() == [1, 2, -1]  # with none left, the third partner just moved
    assert (info["seat"], info["proposal"], observation[-3:].tolist()) == (3, -1, [0, 0, 0])


def test_a_batch_equals_single_games(name):
    options, rng = (
        {"players": 3, "rules": HARD[name], "partners": "train", "advice": 2, "shaping": True},
        np.random.default_rng(0),
    )
    envs, singles = make_vec(name, 4, **options), [make(name, **options) for _ in range(4)]
    observations, info = envs.reset(seed=7)
    assert (observations == [env.reset(seed=7 + i)[0] for i, env in enumerate(singles)]).all()
    ended = np.zeros(4, bool)
    for _ in range(120):
        actions, over = random_legal(info["action_mask"], rng), ended
        observations, rewards, ended, _, info = envs.step(actions)
        for i, env in enumerate(singles):
            observation, *rest, own = env.reset() if over[i] else env.step(actions[i])
            assert (observation == observations[i]).all() and rewards[i] == pytest.approx(rest[0] if rest else 0)
            assert all(np.array_equal(own[key], info[key][i]) for key in ("proposal", "advice_left", "seat"))


@pytest.mark.filterwarnings("ignore")
def test_the_libraries_checks(name):
    check_env(make(name, rules=HARD[name], partners="noisy:0.25", advice=2).unwrapped)
    api_test(hm_envs.make_aec(name, advice=2), num_cycles=300)
    seed_test(lambda: hm_envs.make_aec(name, advice=2), num_cycles=100)


def test_every_seat_proposes_answers_and_decides():
    env = hm_envs.make_aec("bridge", players=3, advice=1)
    env.reset(seed=0)
    start, turns = env.public_state(), []
    for word in (0, 0, 1, 1, 36, 36, 36, 36):
        seen, *_, info = env.last()
        talk = seen["observation"][-3:].tolist()
        turns.append((env.agent_selection[-1], info["seat"], talk, seen["advice"].argmax()))
        assert (env.public_state() == start) == (len(turns) <= 4)
        env.step(word)
    assert turns == [
        ("0", 0, [0, 1, 0], 0),  # proposes
        ("1", 0, [1, 1, 2], 0),  # is silent
        ("2", 0, [1, 1, 1], 0),  # advises
        ("0", 0, [1, 1, 0], 1),  # sees that, and takes it
        ("1", 1, [0, 1, 0], 0),  # proposes; seat 2 has no advice left
        ("0", 1, [37, 1, 1], 0),  # is silent, so the proposal is played
        ("2", 2, [0, 0, 0], 0),
        ("0", 2, [37, 1, 2], 0),
    ]


def test_stock_maskable_ppo_trains_and_is_scored(tmp_path):
    from sb3_contrib import MaskablePPO

    options = {"rules": TIGHT["mountain"], "advice": 1}
    envs = hm_envs.make_sb3_vec_env("mountain", 8, partners="noisy:0.5", **options)
    MaskablePPO("MlpPolicy", envs, n_steps=16, seed=0).learn(256).save(tmp_path / "model.zip")
    (row,) = hm_envs.bench("mountain", tmp_path / "model.zip", "noisy:0.5", trust=True, **options).rows
    assert row.score.method == "exact" and row.score.advice_spent > 0


def test_adaptive_advises_under_other_rules(name):
    (row,) = hm_envs.bench(name, "adaptive", "noisy:0.5", rules=TIGHT[name], players=3, advice=2).rows
    assert row.score.interval[0] > row.score.by_advice[0].ceiling
    assert row.score.share > 0.97


def objector(prompt):
    assert prompt.count("PROPOSAL") <= 1
    moves = [line[2:] for line in prompt.partition("LEGAL MOVES")[2].splitlines() if line.startswith("- ")]
    return "Move: " + next((move for move in moves if f"proposes: {move}\n" not in prompt), moves[0])


def test_a_text_agent_advises_under_its_own_prompt_version():
    report = hm_envs.bench("bridge", "text:test_advice:objector", "perfect", rules=TEACHING, games=4, advice=1)
    assert (report.prompt, report.rows[0].score.advice_spent) == ("prompt-v2", 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"advice": 26}, "from 0 to 25"),
        ({"advice": 1.5}, "whole number"),
        ({"advice": True}, "whole number"),
        ({"advice": 1, "heed": 70}, "from 0 to 1"),
        ({"advice": 1, "heed": float("nan")}, "from 0 to 1"),
        ({"advice": 1, "partners": None}, "advice needs"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(hm_envs.SettingsError, match=message):
        make("bridge", **{"partners": "random", **options})
