"""The `search` agent, and where it stands in for `perfect`."""

import random

import numpy as np
import pytest
from random_rulebooks import random_source, rulebook_of
from support import ROOT

import hm_envs
from hm_envs.agents.loading import load
from hm_envs.agents.search.agent import Search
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


def test_it_learns_a_better_guide_than_the_games_only_style(own_games):
    game = hm_envs.make_game(str(ROOT / "examples" / "sea_wall.py"))
    assert wins(game, "search:1", 400).mean() > wins(game, "style:rounder", 400).mean() + 0.08


def test_a_small_ending_gets_the_solvers_own_values():
    game = hm_envs.make_game("mountain", rules={"rounds": 4, "distance": 2, "preparation": 3})
    solution, agent, checked = hm_envs.solve(game), hm_envs.load_agent("search:400", game), set()
    for seed in range(8):
        for state, _ in solution.best_line(seed):
            exact = solution.action_values(state)
            assert agent.action_values(state) == pytest.approx(exact, abs=1e-9)
            assert solution.value(state) == pytest.approx(
                exact[game.action_names[agent.act(state.observation(), state.action_mask())]], abs=1e-4
            )
            checked.update(exact.values())
    assert any(0 < value < 1 for value in checked)


def test_a_win_that_it_finds_without_chance_is_a_real_one():
    game = hm_envs.make_game("bridge", rules={"windows": "teaching"})
    solution, agent, found, winning = hm_envs.solve(game), hm_envs.load_agent("search:30", game), 0, 0
    for state, _ in solution.best_line(0)[::3]:
        exact, estimates = solution.action_values(state), agent.action_values(state)
        assert all(estimates[move] <= exact[move] for move in exact)
        found, winning = found + sum(estimates.values()), winning + sum(exact.values())
    assert found > 0.8 * winning


@pytest.mark.parametrize("seed", range(4))
def test_it_plays_a_random_rulebook_as_well_as_the_solver(own_games, seed):
    hm_envs.register_game(rulebook_of(random_source(random.Random(seed))))
    game = hm_envs.make_game("made")
    solution, agent = hm_envs.solve(game), hm_envs.load_agent("search", game)
    for state, _ in (step for deal in range(3) for step in solution.best_line(deal)):
        move = game.action_names[agent.act(state.observation(), state.action_mask())]
        assert solution.action_values(state)[move] >= solution.value(state) - 0.02


class Tally(hm_envs.Rulebook):
    """It has no style, and each of its methods reads a whole list. Its one die is rare, and comes late."""

    name, moves, draws, phases = "tally", tuple("abcdefgh"), ("hit", "miss"), 2

    def turns(self):
        return 14

    def layout(self):
        return {"marks": [14] * 8, "hit": 1}

    def seat(self, turn, phase, players):
        return None if phase else 0

    def chances(self, position):
        return self.draws

    def play(self, position, move):
        if position.phase:
            position.hit = int(move == "hit")
        else:
            position.marks[self.moves.index(move)] += 1
        if not position.phase and position.marks[0] == 12:
            position.phase = 1
        else:
            position.turn, position.phase = position.turn + 1, 0

    def won(self, position):
        return position.hit

    def progress(self, position):
        return position.marks[0] / 14


def test_a_rulebook_that_shares_few_answers_is_asked_less_and_rare_chance_is_not_missed(own_games):
    hm_envs.register_game(Tally)
    game = hm_envs.make_game("tally")
    agent, state = hm_envs.load_agent("search", game), game.deal(0)
    agent.act(state.observation(), state.action_mask())
    calls = game.tables.calls
    for _ in range(11):
        state.apply("a")
        action = agent.act(state.observation(), state.action_mask())
    assert game.tables.calls - calls < 11 * 3000 and game.action_names[action] == "a"
    assert agent.action_values(state)["a"] == pytest.approx(0.875)  # three throws of the die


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
    assert not noisy.exact and noisy.at(small).exact and not noisy.at(small).at(large).exact
    assert wins(large, "noisy:0.1", 40).mean() > wins(large, "noisy:0.6", 40).mean()


@pytest.mark.parametrize("spec", ["search:", "search:0", "search:1.5", "search:-3", "search:lots", "search:3001"])
def test_a_bad_effort_is_refused(spec):
    with pytest.raises(hm_envs.AgentError, match="effort from 1 to 3000"):
        hm_envs.load_agent(spec, "mountain")
