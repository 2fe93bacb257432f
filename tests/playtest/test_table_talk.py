"""An AI that speaks up at the table, and the reasons that AIs give."""

import json
import random
import re

import pytest
from support import output
from table_support import (
    PERFECT,
    PERSON,
    best,
    flowed,
    idle,
    let_every_ai_object,
    play,
    solution,
    start,
    stored,
    type_in,
)

import hm_envs
from hm_envs.playtest import reasons
from hm_envs.playtest.values import values_for
from hm_envs.records.errors import RecordError, SeatError, StaleError, TableError
from hm_envs.records.record_file import read_record


@pytest.fixture
def strict(monkeypatch):
    let_every_ai_object(monkeypatch.setattr)


def kinds(store, table):
    return [event.kind for event in stored(store, table)][1:]


def test_by_default_the_ai_never_speaks_up(store, strict):
    table = play(start(store, "bridge", [PERSON, PERFECT]), idle)
    assert set(kinds(store, table)) == {"move"}
    assert table.view()["advice_left"] is None


def test_silence_lets_the_move_through_and_an_objection_waits_for_its_owner(store, strict):
    table = start(store, "bridge", [PERSON, PERSON, PERFECT], advice=1, way="devices")
    table.move(table.version, best(table), by=0)
    assert kinds(store, table) == ["proposal", "move"]
    seen = table.version
    table.move(seen, "pass", by=1)
    objection = table.view(1)["objection"]
    assert (objection["seat"], objection["proposal"], table.history.moves) == (2, "pass", 1)
    assert objection["move"] in solution(table).best_moves(table.history.state)
    with pytest.raises(StaleError):  # a double tap decides nothing
        table.move(seen, "pass", by=1)
    with pytest.raises(SeatError):
        table.move(table.version, "pass", by=0)
    other = next(move for move in table.history.state.legal_moves() if move not in ("pass", objection["move"]))
    with pytest.raises(TableError, match="decide first"):
        table.move(table.version, other, by=1)
    table.move(table.version, objection["move"], by=1)
    assert [(move.move, move.heeded) for move in stored(store, table, "move")][1] == (objection["move"], True)
    table.take_back(table.version, by=1)
    table.move(table.version, "pass", by=1)  # the one piece of advice stays spent
    assert kinds(store, table)[2:] == ["proposal", "objection", "move", "take_back", "move"]


def test_the_review_and_the_report_say_how_advice_was_heeded_and_keep_those_games_apart(store, strict, cli_here):
    play(start(store, "bridge", [PERSON, PERFECT]), idle)
    table = start(store, "bridge", [PERSON, PERFECT], advice=3)
    answers = ["move", "move", "proposal"]
    play(table, lambda own: own.view()["objection"][answers.pop(0)] if own.history.objection else "pass")
    review = table.review()
    assert [frame["move"] == "pass" for frame in review["frames"] if frame["objection"]] == [False, False, True]
    assert "The AI's advice was taken at 2 of 3 objections." in review["verdict"]
    advised, silent = sorted(store.report()["groups"], key=lambda group: group["kind"])
    assert (advised["kind"], advised["objections"], advised["heed_rate"]) == ("advised", 3, 2 / 3)
    assert (silent["kind"], silent["heed_rate"]) == ("unassisted", None)
    assert "heeded in 2 of 3 decisions: 67% [21%, 94%]" in flowed(output(cli_here("playtests")))
    assert "AI 2 (perfect) objected to 'pass'" in flowed(output(cli_here("review", table.id)))
    assert store.play_on(table.id, 4).history.moves == 3

    record = json.loads(store.export_record(table.id))
    assert read_record(json.dumps(record)).events == table.history.events
    next(event for event in record["events"] if event.get("heeded"))["heeded"] = False
    with pytest.raises(RecordError, match="can't be replayed"):
        read_record(json.dumps(record))


@pytest.mark.parametrize("way", [(), ("--printed",)])
def test_at_the_prompt_an_objection_outlasts_leaving(store, strict, cli_here, monkeypatch, way):
    type_in(monkeypatch, "pass")
    shown = output(cli_here("play", "bridge", "--set", "windows=teaching", "--seats", "A,perfect", "--advice", 2, *way))
    assert "AI 2 (perfect) objects: I would play" in flowed(shown)
    type_in(monkeypatch, "keep", "pass", "take")
    assert "Type 'keep' to play 'pass'" in flowed(output(cli_here("play", "--resume", "last")))
    moves = [move for move in stored(store, store.find("last"), "move") if move.seat == 0]
    assert [(move.move == "pass", move.heeded) for move in moves] == [(True, False), (False, True)]


def test_adaptive_saves_a_game_from_a_careless_partner_and_lets_a_good_one_be(store):
    rules = {"spans": 1, "commitments": [0, 0, 0, 0, 1], "actions_per_day": 1}  # one action to spare
    seats = [PERSON, {"agent": "adaptive"}]

    def careless(table):
        return table.view()["objection"]["move"] if table.history.objection else "pass"

    tables = [play(start(store, "bridge", seats, rules, advice=advice), careless) for advice in (0, 3)]
    assert [table.history.status for table in tables] == ["lost", "won"]
    assert len(stored(store, play(start(store, "bridge", seats, rules, advice=1)), "objection")) == 0


def walks(game, games):
    """The decisions of play that slips now and then."""
    solved, rng = hm_envs.solve(game), random.Random(0)
    for _ in range(games):
        state = game.initial_state()
        while not state.outcome:
            if not state.is_chance:
                yield state.copy()
            moves = state.legal_moves() if state.is_chance or rng.random() < 0.25 else solved.best_moves(state)
            state.apply(rng.choice(moves or list(state.chance_outcomes())))


GAMES = [("bridge", {"windows": "teaching"}), ("mountain", {"rounds": 6})]


@pytest.mark.parametrize(("game", "rules"), GAMES)
def test_a_count_of_what_is_needed_never_calls_a_game_lost_that_can_be_won(game, rules):
    game = hm_envs.make_game(game, rules=rules)
    solved, hopeless = hm_envs.solve(game), 0
    for state in walks(game, 40):
        if any(need.least > need.left for need in game.presenter.needs(state.row)):
            assert solved.value(state) == 0, str(state)
            hopeless += 1
    assert hopeless > 10


def test_an_objection_counts_what_a_commitment_still_takes():
    game = hm_envs.make_game("bridge", rules={"windows": "teaching"})
    state = game.deal(0)
    for _ in range(3):
        state.apply("pass")
    assert reasons.for_objection(state, "pass", "collect 2 stone", values_for(game).of) == (
        "I would play 'collect 2 stone'. After 'pass', space 2 by day 2 takes at least 7 actions "
        "(1 Collect, 2 Deliver, 2 Build, 1 Check, 1 Supply), and there is time for only 6."
    )


@pytest.mark.parametrize(("game", "rules"), GAMES)
def test_what_an_objection_says_is_so(game, rules):
    game = hm_envs.make_game(game, rules=rules)
    solved, final = hm_envs.solve(game), 0
    for state in walks(game, 6):
        values, advice = solved.action_values(state), solved.best_moves(state)[0]
        for proposal in values.keys() - {advice}:
            said = reasons.for_objection(state, proposal, advice, values_for(game).of)
            assert said.startswith(f"I would play '{advice}'.") and re.search(r"\d|wins the game", said)
            if "time for only" in said or "No play can win" in said:
                assert values[proposal] == 0, said
                final += 1
    assert final > 5


def test_an_ais_reason_names_a_card_or_a_cost_and_never_argues_for_another_move(store):
    said = []
    for seed, agent in enumerate(["teammate", "casual"] * 3):
        table = play(start(store, "mountain", [{"agent": agent}] * 2, {"rounds": 6} if seed > 1 else {}, seed))
        for step in table.history.steps:
            if step.event.kind == "move":
                said.append(text := step.event.explanation)
                assert re.search(r"Stride|Dash|Rest", text) and not re.search(r"'[a-z ]+'|would|best play", text), text
                values = solution(table).action_values(step.before)
                assert text.startswith("No win is possible") == (len(values) > 1 and max(values.values()) == 0)
                if "Every other move gives up" in text:
                    assert [move for move, value in values.items() if value] == [step.event.move]
                if found := re.search(r"chance to win of ([\d.]+)%", text):
                    assert float(found[1]) == pytest.approx(100 * values[step.event.move], abs=0.05)
    assert len(set(said)) > len(said) / 2
