"""A game's review, against the solver's public figures, and playing on from it."""

import json

import numpy as np
import pytest
from support import SAMPLES, assert_refused, output
from table_support import PERFECT, PERSON, best, flowed, idle, play, solution, start, stored, type_in

from hm_envs.records.errors import TableError

HARD = {"rounds": 6}  # where luck matters


def sloppy(seed):
    rng = np.random.default_rng(seed)
    return lambda table: str(rng.choice(table.history.state.legal_moves())) if rng.random() < 0.2 else best(table)


def moves_of(table, review):
    steps = [step for step in table.history.steps if step.event.kind == "move"]
    return zip(steps, [frame for frame in review["frames"] if frame["kind"] == "move"], strict=True)


def test_decisions_and_luck_are_the_solvers_and_add_up_to_the_result(store):
    seen = set()
    for seed in range(12):
        table = play(start(store, "mountain", rules=HARD, seed=seed), sloppy(seed) if seed % 2 else best)
        review, solved = table.review(), solution(table)
        assert review["frames"][0]["before"] == pytest.approx(solved.win_probability)
        for step, frame in moves_of(table, review):
            values = solved.action_values(step.before)
            after = solved.value(table.history.state_after(frame["steps"]))
            assert frame["decision"] == pytest.approx(values[step.event.move] - max(values.values()), abs=1e-8)
            assert frame["luck"] == pytest.approx(after - values[step.event.move], abs=1e-8)
            assert frame["chance"] == pytest.approx(after)
            assert not frame["luck"] or frame["draws"]
            if frame["decision"]:
                assert frame["better"] in solved.best_moves(step.before)
        totals = review["totals"]
        result = solved.win_probability + totals["decision"] + totals["luck"]
        assert result == pytest.approx(float(review["status"] == "won"), abs=1e-7)
        assert (review["slipped"] is None) == (review["status"] == "won")
        if review["slipped"] == 0:
            assert review["verdict"][0] == "No play could have won this deal."
        elif review["slipped"]:
            frame = review["frames"][review["slipped"]]
            cause = "by luck" if frame["after_move"] else f"at move {frame['number']}"
            assert frame["before"] > frame["chance"] == 0
            assert review["verdict"][0].startswith(f"The win slipped away {cause}")
            seen.add(cause.split()[0])
        seen.add(review["status"])
    assert seen == {"won", "lost", "by", "at"}


def test_the_move_at_which_the_win_slipped_is_the_first_after_which_none_is_left(store, name):
    table = play(start(store, name), idle)
    review, solved = table.review(), solution(table)
    positions = [table.history.state_after(frame["steps"]) for frame in review["frames"]]
    assert review["slipped"] == [solved.value(state) for state in positions].index(0)
    assert review["frames"][review["slipped"]]["better"] in review["verdict"][0]


def test_slack_is_what_perfect_play_would_have_to_spare(store):
    table = start(store, "bridge")
    solved = solution(table)

    def spare(state):
        state = state.copy()
        while not state.outcome:
            state.apply(solved.best_moves(state)[0])
        return 25 - state.public_state()["actions_taken"]

    def slowest(table):
        values = solved.action_values(table.history.state)
        return [move for move, value in values.items() if value == 1][-1]

    review = play(table, slowest).review()
    for step, frame in moves_of(table, review):
        assert (frame["slack"], frame["slack_spent"]) == (spare(step.after), spare(step.before) - spare(step.after))
        assert (frame["better"] is not None) == ("of slack" in frame["comment"]) == (frame["slack_spent"] > 0)
    assert review["totals"]["slack_spent"] == 25 - solved.expected_finish - spare(table.history.state) > 0
    assert review["totals"]["decision"] == review["totals"]["luck"] == 0


def test_a_correction_is_neither_luck_nor_a_decision(store):
    table = start(store, "mountain", rules=HARD)
    table.correct(table.version, table.history.state.public_state() | {"preparation": 0})
    review = play(table).review()
    totals = review["totals"]
    assert totals["corrections"] < totals["decision"] == 0
    result = solution(table).win_probability + totals["corrections"] + totals["luck"]
    assert result == pytest.approx(float(review["status"] == "won"), abs=1e-7)
    assert any(line.startswith("Corrections of the position took") for line in review["verdict"])


def test_a_look_at_the_review_before_the_end_counts_as_a_hint(store):
    table = play(start(store, "bridge"), moves=2)
    table.review()
    table.review()
    play(table).review()
    assert len(stored(store, table, "hint")) == 1


def test_play_goes_on_from_any_position_in_a_new_game(store, name):
    table = play(start(store, name, [PERSON, PERFECT]))
    *frames, last = table.review()["frames"]
    for frame in frames:
        assert store.play_on(table.id, frame["steps"]).view()["table"] == frame["board"]["table"]
    branch = store.play_on(table.id, frames[5]["steps"])
    with pytest.raises(TableError, match="nothing to take back"):
        branch.take_back(branch.version)
    assert play(branch).view()["log"] == table.view()["log"]  # the same cards come
    assert branch.view()["played_on"] == table.id
    with pytest.raises(TableError, match="the game is over"):
        store.play_on(table.id, last["steps"])


def test_the_command_shows_the_chart_the_slip_and_the_better_move(store, cli_here, name):
    table = play(start(store, name), idle)
    review = json.loads(output(cli_here("review", table.id[:6], "--json")))
    assert review == table.review()
    shown = output(cli_here("review", "last"))
    assert all(line in flowed(shown) for line in (*review["verdict"], review["caveat"]))
    assert ("assumed" in shown) == (name == "mountain")
    chart = next(line for line in shown.splitlines() if line.startswith(" >0% "))
    assert chart.count("##") == review["slipped"]


def test_the_command_steps_through_and_plays_on(store, cli_here, monkeypatch):
    table = play(start(store, "bridge", [PERFECT, PERFECT]))
    assert "Move 4 of" in output(cli_here("review", "last", "--move", 4))
    type_in(monkeypatch, "", "99", "7", "b", "play", "pass")
    shown = output(cli_here("review", "last", "--step", "--seats", "Left,Right"))
    assert [line.split()[1] for line in shown.splitlines() if line.startswith("Move ")] == ["1", "2", "7", "6"]
    branch = store.find("last").view()
    assert [line | {"by": None} for line in branch["log"][:-1]] == table.view()["log"][:6]
    assert (branch["log"][-1]["move"], branch["seats"][1]["name"]) == ("pass", "Right")


def test_a_record_is_played_on_without_being_imported(store, cli_here, monkeypatch):
    type_in(monkeypatch)
    output(cli_here("review", SAMPLES / "record-mountain.json", "--move", 2, "--play-on"))
    assert [(game["played_on"], game["way"]) for game in store.games()] == [(True, "screen")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["last"], "no game 'last'"),
        (["missing.json"], "can't read missing.json"),
        ([SAMPLES / "record-bridge.json", "--move", 99], "counted from 1"),
        ([SAMPLES / "state-bridge.json", "--json"], "not a playtest record"),
        (["last", "--play-on"], "--move"),
        (["last", "--json", "--step"], "--json"),
        (["last", "--seats", "ai,ai"], "--play-on"),
    ],
)
def test_bad_input_is_refused(store, cli_here, arguments, cause):
    assert_refused(cli_here("review", *arguments), cause)
