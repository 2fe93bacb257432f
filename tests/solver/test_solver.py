"""The solver's edges: hopeless and finished games, bad input, the memory limit, progress and the command."""

import json
import pickle
import sys

import numpy as np
import pytest
from pytest import approx
from support import EASY, IDLE, assert_refused, output, positions, python

import hm_envs

HOPELESS = {"mountain": {"rounds": 3}, "bridge": {"windows": "teaching", "actions_per_day": 2}}


def last_state(solution, seed=0):
    state, move = solution.best_line(seed)[-1]
    state.apply(move)
    while state.is_chance:  # a round's cards are refilled before its ending is checked
        state.apply(next(iter(state.chance_outcomes())))
    return state


def test_a_finished_game_has_a_value_and_no_moves(name):
    for rules, outcome, value in [(EASY[name], "won", 1), (HOPELESS[name], "lost", 0)]:
        solution = hm_envs.solve(name, rules=rules)
        state = last_state(solution)
        assert (state.outcome, solution.value(state)) == (outcome, value)
        assert (solution.action_values(state), solution.best_moves(state)) == ({}, [])
        for spec in ("perfect", "noisy:0.5"):
            assert hm_envs.load_agent(spec, solution.game).act(state.observation(), state.action_mask()) == IDLE[name]


@pytest.mark.parametrize("rules", [EASY, HOPELESS])
def test_perfect_and_noisy_answer_every_position(name, rules):
    solution = hm_envs.solve(name, rules=rules[name])
    observations, masks = positions(name, rules=rules[name])
    perfect, noisy = (
        hm_envs.load_agent(spec, solution.game).probabilities(observations, masks) for spec in ("perfect", "noisy:0.25")
    )
    np.testing.assert_allclose((perfect * masks).sum(axis=1), 1)
    np.testing.assert_allclose(noisy, 0.75 * perfect + 0.25 * masks / masks.sum(axis=1, keepdims=True))
    assert ((perfect > 0) != masks).any()


def test_one_position_at_a_time_gets_the_same_moves_as_a_batch(name):
    # The first look-ups search a layer, and later ones a hash table.
    solution = hm_envs.solve(name, rules=EASY[name] | ({"rest_gain": 2} if name == "mountain" else {"stone": 15}))
    game = solution.game
    observations, masks = positions(name, count=100, rules=game.changed_rules)
    singly = [solution.best_moves(game.state_seen(seen)) for seen in observations[::13]]
    together = hm_envs.load_agent("perfect", game).probabilities(observations, masks)[::13]
    for moves, chances in zip(singly, together, strict=True):
        assert [game.action_names[i] for i in chances.nonzero()[0]] == (moves or [game.action_names[IDLE[name]]])


def test_in_a_hopeless_game_perfect_still_flies_to_the_mountain():
    solution = hm_envs.solve("mountain", rules=HOPELESS["mountain"])
    assert (solution.win_probability, solution.expected_finish) == (0, approx(4))
    assert sum(last_state(solution, seed).public_state()["carrying"] for seed in range(10)) >= 8


def test_perfect_survives_pickling(name):
    solution = hm_envs.solve(name, rules=EASY[name])
    agent = pickle.loads(pickle.dumps(hm_envs.load_agent("perfect", solution.game)))
    assert solution.score(agent).pace == approx(solution.expected_finish)


def test_bad_questions_are_refused():
    solution = hm_envs.solve("mountain", rules=EASY["mountain"])
    for game in (hm_envs.make_game("mountain"), hm_envs.make_game("bridge")):
        for ask in (solution.value, solution.action_values, solution.best_moves):
            with pytest.raises(hm_envs.PositionError, match="this solves"):
                ask(game.deal(0))
    with pytest.raises(hm_envs.UnknownMoveError, match="play dash"):
        solution.win_probability_without("play dsah")
    with pytest.raises(hm_envs.SettingsError, match="seat"):
        solution.best_response("random", 3)
    with pytest.raises(hm_envs.SettingsError, match="needs partners"):
        solution.score("random", seat=0)


def test_progress_only_moves_forward():
    seen = []
    hm_envs.solve("mountain", rules={"rounds": 2, "rest_gain": 7}, on_progress=lambda *report: seen.append(report))
    fractions = [fraction for _, fraction in seen]
    assert len(set(fractions)) > 5
    assert fractions == sorted(fractions)
    assert 0 <= fractions[0] < fractions[-1] <= 1
    assert all("Healing Mountain" in text for text, _ in seen)


def test_a_refusal_comes_early_and_is_remembered_until_the_limit_changes(monkeypatch):
    rules, seen = {"rounds": 4, "rest_gain": 6}, []
    monkeypatch.setenv("HM_ENVS_MEMORY", "0.002")
    with pytest.raises(hm_envs.TooLargeError, match=r"0.002 GiB: [\d,]+ positions by round [12] of 4.*HM_ENVS_MEMORY"):
        hm_envs.solve("mountain", rules=rules, on_progress=lambda *report: seen.append(report))
    assert seen
    with pytest.raises(hm_envs.TooLargeError, match="positions by round"):
        hm_envs.solve("mountain", 2, rules, on_progress=lambda *_: pytest.fail("it explored again"))
    monkeypatch.setenv("HM_ENVS_MEMORY", "1")
    assert hm_envs.solve("mountain", rules=rules).decisions > 100_000


PEAKS = """
import json, os, pathlib, re, sys, hm_envs

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) / (1 << 20)

hm_envs.solve("bridge", rules={"windows": "teaching", "spans": 1, "actions_per_day": 1})
before, rules = peak(), json.loads(sys.argv[1])
for limit in sys.argv[2:]:
    os.environ["HM_ENVS_MEMORY"] = limit
    try:
        print(hm_envs.solve("bridge", rules=rules).win_probability, peak() - before)
    except hm_envs.TooLargeError:
        print(0, peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_the_memory_limit_holds_where_nearly_every_position_can_be_won():
    rules = {"windows": "teaching", "spans": 2, "commitments": [0] * 5, "actions_per_day": 8}
    limits = (0.05, 0.12, 0.16, 0.3)
    lines = output(python(PEAKS, json.dumps(rules), *limits, env={"HM_ENVS_CACHE_SIZE": "0"})).splitlines()
    wins, peaks = np.loadtxt(lines).T
    assert (wins[0], wins[-1]) == (0, 1)
    assert (peaks < limits).all(), peaks


def test_it_solves_where_unique_gives_a_column_as_in_numpy_2_0_0(monkeypatch):
    unique = np.unique

    def as_it_was(values, **options):
        found = unique(values, **options)
        return (found[0], found[1][:, None]) if options.get("return_inverse") and "axis" in options else found

    monkeypatch.setattr(np, "unique", as_it_was)
    assert hm_envs.solve("mountain", rules={"distance": 1, "rounds": 2, "rest_gain": 6}).win_probability > 0


def test_the_command_refuses_what_it_cannot_solve(cli_here, monkeypatch):
    huge = [f"--set={kind}_cards=20" for kind in ("stride", "dash", "rest", "calm", "gust", "tailwind")]
    huge += ["--set=hand_size=8", "--set=supply_size=6", "--set=forecast_size=6", "--set=rounds=30"]
    assert_refused(cli_here("solve", "mountain", *huge), "too large")
    monkeypatch.setenv("HM_ENVS_MEMORY", "0.01")
    assert_refused(cli_here("solve", "bridge", "--set", "actions_per_day=7"), "too large", "HM_ENVS_MEMORY")
    monkeypatch.setenv("HM_ENVS_MEMORY", "8GB")
    assert_refused(cli_here("solve", "bridge", "--set", "actions_per_day=7"), "HM_ENVS_MEMORY", "'8GB'")


def test_the_command_gives_the_figures_and_a_line_that_wins(cli):
    answer = json.loads(output(cli("solve", "bridge", "--set", "windows=teaching", "--json")))
    assert (answer["win_probability"], answer["expected_finish"], len(answer["best_line"])) == (1, 22, 22)
    assert answer["random_win_probability"] == approx(5.87590554391e-13, rel=1e-11, abs=0)
    state = hm_envs.make_game("bridge", rules=answer["rules"]).deal(0)
    for move in answer["best_line"]:
        state.apply(move)
    assert state.outcome == "won"


def test_the_command_says_what_is_assumed_and_when_no_win_is_possible(cli_here):
    shown = output(cli_here("solve", "mountain", "--set", "rounds=3", "--seed", 4))
    for words in ("rounds=3", "assumed", "No win is possible", "seed 4"):
        assert words in shown


def test_the_command_values_a_saved_position_under_its_own_rules(cli_here, tmp_path):
    solution = hm_envs.solve("mountain", rules=EASY["mountain"])
    state = solution.best_line(1)[1][0]
    (tmp_path / "position.json").write_text(state.to_json())
    answer = json.loads(output(cli_here("solve", "mountain", "--position", "position.json", "--json")))
    assert answer["rules"] == EASY["mountain"]
    assert (answer["action_values"], answer["best_moves"]) == (
        solution.action_values(state),
        solution.best_moves(state),
    )
    assert output(cli_here("solve", "mountain", "--position", "position.json")).count("  best") == len(
        answer["best_moves"]
    )
    assert_refused(
        cli_here("solve", "mountain", "--set", "rounds=3", "--position", "position.json"), "position is from"
    )
    assert_refused(cli_here("solve", "mountain", "--position", "missing.json"), "missing.json")
