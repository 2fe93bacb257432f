"""The text environment, fresh problems and rewards. tests/research.py tries them with TRL and Inspect."""

import json
import sys

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from support import SAMPLES

import hm_envs
from hm_envs import SettingsError

SHORT = {"rounds": 5, "distance": 3}
BESIDE = {"partners": "noisy:0.5", "players": 2}


def play(env, seed, choose):
    """Each step's info, and the total reward."""
    (text, info), over, infos, total = env.reset(seed=seed), False, [], 0
    while not over:
        text, reward, over, _, info = env.step(choose(text, info))
        infos.append(info)
        total += reward
    return infos, total


def cheapest(_, info):
    return f"I think so.\nMove: {min(info['move_costs'], key=info['move_costs'].get, default='pause')}"


@pytest.mark.parametrize("options", [{}, BESIDE | {"advice": 2}, {"turns_left": 2, "prompt": "compact-v1"}])
def test_it_passes_gymnasiums_checker(options):
    check_env(hm_envs.make_text_env("mountain", rules=SHORT, **options), skip_render_check=True)


def test_naming_perfects_moves_wins_as_often_as_the_solver_says():
    env, solution = hm_envs.make_text_env("mountain", rules=SHORT), hm_envs.solve("mountain", rules=SHORT)
    games = [play(env, seed, lambda *_: f"Move: {solution.best_moves(env.state())[0]}") for seed in range(400)]
    exact, rate = solution.win_probability, np.mean([won for _, won in games])
    assert 0.2 < exact < 0.99 and abs(rate - exact) < 3 * (exact * (1 - exact) / 400) ** 0.5
    assert {info["cost"] for infos, _ in games for info in infos} == {0}


@pytest.mark.parametrize("advice", [0, 2])
def test_its_costs_lead_to_the_ceiling_beside_a_partner(advice):
    env = hm_envs.make_text_env("mountain", rules=SHORT, advice=advice, **BESIDE)
    ceiling = hm_envs.solve(env.game).ceiling("noisy:0.5", advice=advice)
    rate = np.mean([play(env, seed, cheapest)[1] for seed in range(300)])
    assert abs(rate - ceiling) < 3 * (ceiling * (1 - ceiling) / 300) ** 0.5


def test_a_moves_cost_is_what_the_solver_says():
    env, solution, costly = hm_envs.make_text_env("mountain", rules=SHORT), hm_envs.solve("mountain", rules=SHORT), 0
    for seed in range(20):
        _, info = env.reset(seed=seed)
        values = solution.action_values(env.state())
        assert info["move_costs"] == pytest.approx({move: max(values.values()) - own for move, own in values.items()})
        worst = min(values, key=values.get)
        assert env.step(worst)[4]["cost"] == info["move_costs"][worst]
        costly += info["move_costs"][worst] > 0
    assert costly


def test_it_shows_a_model_what_bench_does_and_forfeits_alike(monkeypatch):
    asked = []
    monkeypatch.setattr(sys.modules[__name__], "first_move", lambda text: asked.append(text) or "no idea")
    hm_envs.bench("mountain", f"text:{__name__}:first_move", "self", games=2, concurrency=1)
    env = hm_envs.make_text_env("mountain", costs=False)
    shown = [env.reset(seed=0)[0], env.step("no idea")[0], env.step("no idea")[0]]
    _, reward, over, _, info = env.step("no idea")
    assert shown == asked[:3] and (reward, over, info["illegal"], info["is_success"]) == (0, True, True, False)
    with pytest.raises(ResetNeeded):
        env.step("Move: pause")


def test_a_late_start_is_late_and_can_be_won():
    env = hm_envs.make_text_env("bridge", rules={"windows": "teaching"}, turns_left=1)
    for seed in range(5):
        env.reset(seed=seed)
        assert env.state().public_state()["day"] == 5
        assert play(env, seed, cheapest)[1] == 1


@pytest.mark.parametrize("options", [{"prompt": "compact"}, {"dict_observation": True}, {"turns_left": 0}])
def test_bad_arguments_are_named(options):
    with pytest.raises(SettingsError, match=next(iter(options))):
        hm_envs.make_text_env("mountain", **options)


def without_seat(problem):
    return json.dumps({**problem["position"], "seat": None})


def test_fresh_problems_are_distinct_seeded_and_never_test_positions():
    fresh = hm_envs.problems("mountain", 6000, prompt="compact-v1", players=2)
    test = hm_envs.problems("mountain", split="test")
    assert len(test) == 100 and len(set(map(without_seat, fresh + test))) == 6100
    assert hm_envs.problems("mountain", 5, prompt="compact-v1", players=2) == fresh[:5]
    assert hm_envs.problems("mountain", 5, seed=1, prompt="compact-v1", players=2) != fresh[:5]


@pytest.mark.parametrize(("difficulty", "least", "most"), [("easy", 0.5, 1), ("medium", 0.3, 0.4), ("hard", 0, 0.25)])
def test_a_problems_values_are_exact_and_its_choice_matters(difficulty, least, most):
    solution = hm_envs.solve("mountain", rules=SHORT)
    for problem in hm_envs.problems(solution.game, 20, difficulty=difficulty):
        values = np.array(list(problem["values"].values()))
        assert problem["values"] == pytest.approx(solution.action_values(solution.game.state_from(problem["position"])))
        assert values.max() - values.mean() >= 0.05 and least <= np.isclose(values, values.max()).mean() <= most


def test_problems_beside_a_partner_say_how_it_plays_and_allow_for_it():
    solution, lower = hm_envs.solve("mountain", 2, SHORT), 0
    for problem in hm_envs.problems(solution.game, 30, partner="mix:0.5*habit:pause+0.5*random"):
        assert "50% of the time, it chooses 'pause' whenever it can" in problem["prompt"]
        alone = solution.action_values(solution.game.state_from(problem["position"]))
        assert all(value <= alone[move] + 1e-9 for move, value in problem["values"].items())
        lower += max(problem["values"].values()) < max(alone.values()) - 0.01
    assert lower


def test_it_says_when_there_are_no_more_problems():
    with pytest.raises(SettingsError, match=r"only \d+ such positions"):
        hm_envs.problems("mountain", 100_000, rules={"rounds": 2, "distance": 1, "hand_size": 1, "supply_size": 1})


@pytest.mark.parametrize("name", ["mountain", "bridge"])
@pytest.mark.parametrize("version", ["compact-v1", "unlisted-v1"])
def test_a_version_of_the_prompt_never_changes(name, version):
    (problem,) = hm_envs.problems(name, 1, split="test", prompt=version)
    assert problem["prompt"] + "\n" == (SAMPLES / f"{version}-{name}.txt").read_text()
    assert "LEGAL MOVES" not in problem["prompt"]


def first_move(prompt):
    return prompt.split("Moves: ")[1].split(",")[0]


first_move.prompt_version = "compact-v1"


def test_rewards_and_bench_agree_on_the_test_positions():
    test = hm_envs.problems("mountain", split="test", prompt="compact-v1")
    columns = {key: [problem[key] for problem in test] for key in test[0]}
    rewards = hm_envs.make_reward("mountain")([first_move(text) for text in columns["prompt"]], **columns)
    report = hm_envs.bench("mountain", f"text:{__name__}:first_move", positions=True)
    assert -np.mean(rewards) == pytest.approx(report.positions[0].value_lost) and report.prompt == "compact-v1"
    assert hm_envs.make_reward("mountain")([[{"content": "hm"}]] * 100, **columns) == [-1.25] * 100


def test_read_move_gives_a_legal_move_or_none():
    state = hm_envs.make_game("bridge").deal(0)
    answers = ("**Move: Pass**", "Move: check 1", "maybe pass, maybe not", "")
    assert [hm_envs.read_move(answer, state) for answer in answers] == ["pass", None, None, None]
