"""The `search` agent, and where it stands in for `perfect`."""

import numpy as np
import pytest

import hm_envs
from hm_envs.agents.loading import load
from hm_envs.agents.search.agent import Search, is_estimate
from hm_envs.engine.core import RESULT, WON
from hm_envs.play.batch import Batch
from hm_envs.play.driver import Driver

SEVEN_ROUNDS = {"rounds": 7}
LONG_BRIDGE = {"spans": 8, "actions_per_day": 7, "stone": 20, "timber": 20}


def wins(game, spec, games):
    driver = Driver(batch := Batch(game, games), [load(spec, game)])
    driver.cast[:] = 0
    driver.sit(driver.deal(range(games)))
    driver.run()
    return batch.statuses[RESULT] == WON


@pytest.fixture
def no_solver(monkeypatch):
    monkeypatch.setattr("hm_envs.solver.solved.Solved", lambda *_: pytest.fail("it solved"))


def test_it_beats_every_style_where_there_is_chance(no_solver):
    game = hm_envs.make_game("mountain", rules=SEVEN_ROUNDS)
    best_style = max(wins(game, f"style:{style}", 300).mean() for style in game.styles)
    assert wins(game, "search:3", 300).mean() > max(0.95, best_style)


def test_it_wins_a_bridge_that_is_too_long_to_solve(no_solver):
    assert wins(hm_envs.make_game("bridge", rules=LONG_BRIDGE), "search:10", 20).all()


@pytest.mark.parametrize("name", ["mountain", "bridge"])
def test_a_move_depends_on_the_position_alone(name):
    game = hm_envs.make_game(name)
    rows = np.array([game.deal(seed).row for seed in range(30)])
    together = Search(game, 2).pick(rows)
    assert [Search(game, 2).pick(row[None])[0] for row in rows] == together.tolist()
    assert (Search(game, 2).pick(game.recall(game.observe(rows))) == together).all()
    assert together.all() and not (together & ~game.legal(rows)).any()


def test_it_stands_in_for_perfect_only_where_rules_cannot_be_solved():
    large, small = (hm_envs.make_game("bridge", rules=rules) for rules in (LONG_BRIDGE, {"windows": "teaching"}))
    noisy = load("noisy:0.1", large)
    assert is_estimate(noisy) and not noisy.exact
    assert not is_estimate(noisy.at(small)) and noisy.at(small).exact
    assert wins(large, "noisy:0.1", 40).mean() > wins(large, "noisy:0.6", 40).mean()


@pytest.mark.parametrize("spec", ["search:", "search:0", "search:1.5", "search:-3", "search:lots", "search:10001"])
def test_a_bad_effort_is_refused(spec):
    with pytest.raises(hm_envs.AgentError, match="effort from 1 to 10000"):
        hm_envs.load_agent(spec, "mountain")
