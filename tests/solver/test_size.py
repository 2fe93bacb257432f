"""Knowing whether rules can be solved, without solving them."""

import json

import pytest
from support import ROOT, output

import hm_envs
from hm_envs.solver.size import can_be_solved

SHORT = {"spans": 2, "actions_per_day": 3, "commitments": [0] * 5, "stone": 13}


@pytest.mark.parametrize(("name", "rules"), [("mountain", {"rounds": 4, "rest_gain": 4}), ("bridge", SHORT)])
def test_it_agrees_with_the_solver_on_either_side_of_the_budget(monkeypatch, name, rules):
    monkeypatch.setenv("HM_ENVS_CACHE_SIZE", "0")
    game, answers = hm_envs.make_game(name, rules=rules), []
    while True not in answers:
        monkeypatch.setenv("HM_ENVS_MEMORY", str(0.002 * 3 ** len(answers)))
        answers.append(can_be_solved(game))
        if not answers[-1]:
            with pytest.raises(hm_envs.TooLargeError):
                hm_envs.solve(game)
    assert len(answers) > 1 and hm_envs.solve(game).decisions
    monkeypatch.setenv("HM_ENVS_MEMORY", "0.0001")
    assert can_be_solved(game)  # since it is solved


def test_rules_far_past_the_budget_are_known_from_samples(monkeypatch):
    monkeypatch.setattr("hm_envs.solver.tabulate.explore", lambda *_: pytest.fail("it visited every position"))
    assert not can_be_solved(hm_envs.make_game("bridge", rules={"spans": 10, "actions_per_day": 9, "stone": 25}))
    assert can_be_solved(hm_envs.make_game("bridge", rules={"windows": "teaching", "stone": 15}))


def test_a_long_solve_is_refused_from_samples_too(monkeypatch):
    monkeypatch.setattr("hm_envs.solver.solved._LONG_SECONDS", 0)
    with pytest.raises(hm_envs.TooLargeError, match="samples show"):
        hm_envs.solve("bridge", rules={"spans": 10, "actions_per_day": 9, "stone": 26})


def test_check_estimates_what_it_cannot_solve(cli_here, own_games):
    short = ("--set", "rounds=3", "--set", "dykes=2", "--games", 1, "--json")
    found = json.loads(output(cli_here("check", ROOT / "examples" / "sea_wall.py", *short)))
    search, random = found["estimates"].values()
    assert "too large" in found["too_large"] and search["interval"][0] > random["interval"][1]
