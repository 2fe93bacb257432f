"""The table model: seats, moves, help, the printed game, and what reaches the disk."""

import json
import re
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support import ROOT
from table_support import (
    PERFECT,
    PERSON,
    RULES,
    best,
    idle,
    likeliest,
    play,
    solution,
    start,
    stop_the_clock,
    stored,
)

import hm_envs
from hm_envs.errors import AgentError, IllegalMoveError, PositionError, SettingsError
from hm_envs.evaluation.move_values import MoveValue
from hm_envs.playtest import commentary
from hm_envs.playtest.store import GameStore
from hm_envs.records import limits
from hm_envs.records.errors import DatabaseError, NoSuchGameError, SeatError, StaleError, TableError

AI = {"agent": "ai"}


@pytest.fixture
def store(tmp_path):
    with GameStore(tmp_path) as store:
        yield store


def agents(table):
    return [seat["agent"] for seat in table.view()["seats"]]


def draws(table):
    return [line["move"] for line in table.view()["log"] if line["kind"] == "draw"]


def test_the_default_ai_is_teammate_or_under_changed_rules_adaptive(store, name):
    changed = {"mountain": {"rounds": 3}, "bridge": {"spans": 1}}[name]
    for rules, expected in (({}, "teammate"), (RULES[name], "teammate"), (RULES[name] | changed, "adaptive")):
        game = hm_envs.make_game(name, 3, rules)
        assert agents(store.start(game)) == [None, expected, expected]
        assert store.catalog.offers(game)[0]["label"] == expected


def test_every_ai_on_offer_finishes_a_game(store, name):
    labels = store.catalog.labels(hm_envs.make_game(name))
    assert {"teammate", "adaptive", "casual", "beginner"} <= set(labels)
    for label in labels:
        table = play(start(store, name, [PERSON, {"agent": label}]))
        said = [line["explanation"] for line in table.view()["log"] if line["seat"] == 1]
        assert table.over and said and all(said)


def test_playing_again_seats_the_same_ai_at_the_same_deal(store):
    first = play(start(store, "mountain", [{"name": "Left"}, AI], seed=None))
    second = store.again(first.id, {"rounds": 7})
    assert second.view()["seats"] == first.view()["seats"]
    assert agents(second) == [None, "teammate"]
    assert second.view()["changed_rules"] == {"rounds": 7}
    assert second.view()["again_of"] == first.id
    assert draws(second) == draws(first)[:8]
    assert "not trained for these rules" in second.view()["cautions"][0]
    assert play(second).over


def test_the_hosts_agents_are_seated_by_label_alone(tmp_path):
    policy = ROOT / "agents" / "mountain-small.safetensors"
    with GameStore(tmp_path, [f"mine={policy}"]) as store:
        assert play(start(store, "mountain", [PERSON, {"agent": "mine"}])).over
        with pytest.raises(AgentError, match="plays mountain, not bridge"):
            start(store, "bridge", [PERSON, {"agent": "mine"}])
        for spec in (str(policy), "noisy:0.1", "os:system"):
            with pytest.raises(AgentError, match="unknown AI"):
                start(store, "mountain", [PERSON, {"agent": spec}])
    for offer, cause in (("mine", "NAME=SPEC"), ("perfect=random", "taken")):
        with pytest.raises(SettingsError, match=cause):
            GameStore(tmp_path, [offer])


def test_a_seed_deals_what_it_deals_in_the_environment(store, name):
    for seed in range(3):
        game = hm_envs.make_game(name)
        assert store.start(game, seed=seed).view()["table"] == game.deal(seed).public_state()


def test_a_move_is_stored_with_its_seat_its_thinking_time_and_the_cards_drawn(store, monkeypatch):
    clock = stop_the_clock(monkeypatch)
    table, expected = start(store, "mountain"), []
    for seconds in (2.5, 7, limits.BREAK_SECONDS + 1):
        clock.now += seconds
        expected.append((table.view()["deciding"], best(table), seconds if seconds < 10 else None))
        table.move(table.version, best(table))
    assert [(move.seat, move.move, move.seconds) for move in stored(store, table, "move")] == expected
    assert [draw.outcome for draw in stored(store, table, "draw")] == draws(table)
    assert len(draws(table)) > 8


def test_a_resumed_game_goes_on_as_if_it_had_never_stopped(tmp_path, name):
    seats = [PERSON, {"agent": "adaptive"}, {"agent": "casual"}]
    rules = {"mountain": {"rounds": 5, "distance": 3}, "bridge": {}}[name]  # adaptive is quick to prepare for these
    with GameStore(tmp_path) as store:
        whole, half = play(start(store, name, seats, rules)), play(start(store, name, seats, rules), moves=7)
        play(start(store, name))
    with GameStore(tmp_path) as store:
        resumed = store.resume("last")
        assert resumed.id == half.id
        assert play(resumed).view()["log"] == whole.view()["log"]
        with pytest.raises(NoSuchGameError):
            store.find("g")


def test_the_time_away_is_not_thinking_time(store, monkeypatch):
    clock = stop_the_clock(monkeypatch)
    table = start(store, "bridge")
    clock.now += 300
    store.resume(table.id[:6])
    clock.now += 4
    table.move(table.version, "pass")
    assert stored(store, table, "move")[0].seconds == store.games()[0]["seconds"] == 4


@pytest.mark.parametrize("connections", [1, 4])
def test_moves_made_at_once_play_exactly_one(store, connections):
    table, together = start(store, "bridge"), threading.Barrier(4)
    stores = [store, *(GameStore(store.database.path.parent) for _ in range(connections - 1))]

    def move(place, version):
        own = stores[place % connections].table(table.id)
        together.wait()
        try:
            own.move(version, "pass")
        except StaleError:
            return False
        return True

    with ThreadPoolExecutor(4) as pool:
        for played in range(1, 9):
            assert sum(pool.map(move, range(4), [store.table(table.id).version] * 4)) == 1
            assert len(stored(store, table, "move")) == played
    for other in stores[1:]:
        other.close()


def test_a_note_makes_no_move_stale(store):
    table = start(store, "bridge")
    version = table.version
    table.note("meanwhile", by=1)
    table.move(version, "pass")
    assert table.history.moves == 1


def test_a_full_disk_gives_an_error_and_no_phantom_move(store):
    resource = pytest.importorskip("resource")
    table = start(store, "mountain")
    before, move, usual = table.view(), best(table), resource.getrlimit(resource.RLIMIT_FSIZE)
    # Room for only a part of the write.
    room = store.database.path.with_name(f"{store.database.path.name}-wal").stat().st_size + 5000
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        with pytest.raises(DatabaseError, match="is the disk full"):
            table.move(table.version, move)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert table.view() == before
    assert stored(store, table, "move") == []
    table.move(before["version"], move)
    assert [event.move for event in stored(store, table, "move")] == [move]


def test_a_database_that_cannot_be_used_gets_its_cause(tmp_path):
    GameStore(tmp_path).close()
    path = tmp_path / "playtests.sqlite3"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 4")
    with pytest.raises(DatabaseError, match=r"has format 4.*upgrade"):
        GameStore(tmp_path)
    path.write_text("something else entirely")
    with pytest.raises(DatabaseError, match="not a database"):
        GameStore(tmp_path)
    with pytest.raises(DatabaseError, match="not a folder"):
        GameStore(path)


def test_only_the_seats_owner_decides(store):
    table = start(store, "bridge", [PERSON, PERFECT, PERSON])
    assert not table.play_ai()
    with pytest.raises(SeatError, match="Player 1's decision"):
        table.move(table.version, "pass", by=2)
    table.move(table.version, "pass", by=0)
    with pytest.raises(SeatError, match="AI 2's decision"):
        table.move(table.version, "pass")
    with pytest.raises(SeatError):
        table.take_back(table.version, by=2)
    assert table.history.moves == 1


def test_an_illegal_move_says_why_and_is_recorded_once(store):
    table = start(store, "bridge")
    choice = next(choice for choice in table.view()["choices"] if choice["move"] == "build stone")
    for _ in range(2):
        with pytest.raises(IllegalMoveError, match=re.escape(choice["why"])):
            table.move(table.version, "build stone")
    assert [(event.move, event.rule) for event in stored(store, table, "illegal")] == [("build stone", choice["rule"])]
    assert table.history.moves == 0


def test_a_view_holds_nothing_concealed(store):
    assert "987654321" not in json.dumps(start(store, "mountain", seed=987654321).view())


def test_hints_are_off_until_allowed_and_are_recorded(store, name):
    table = start(store, name)
    with pytest.raises(TableError, match="hints are off"):
        table.hint(table.version)
    table.allow_hints(True)
    text = table.hint(table.version)
    assert text.splitlines()[1].partition(":")[0] in solution(table).best_moves(table.history.state)
    assert [event.text for event in stored(store, table, "hint")] == [text] == [table.view()["hint"]]
    table.move(table.version, best(table))
    assert table.view()["hint"] is None


def test_advice_comes_only_when_asked_and_plays_nothing(store):
    table = play(start(store, "mountain", [PERSON, PERFECT]), moves=1)
    assert table.view()["advice"] is None
    text = table.advise(table.version)
    (advice,) = stored(store, table, "advice")
    assert advice.move in solution(table).best_moves(table.history.state)
    assert f"'{advice.move}'" in text == advice.text
    assert table.history.moves == 1


def test_advice_in_bridge_needs_a_proposal(store):
    table = start(store, "bridge")
    with pytest.raises(TableError, match="propose an action"):
        table.advise(table.version)
    with pytest.raises(IllegalMoveError):
        table.advise(table.version, "build stone")
    assert table.advise(table.version, best(table)).startswith("I agree")
    assert table.advise(table.version, "pass").startswith("I would choose")
    assert [event.proposal for event in stored(store, table, "advice")] == [best(table), "pass"]
    assert table.history.moves == 0


def test_a_take_back_undoes_the_ais_replies_and_reshuffles_nothing(store):
    table = play(start(store, "mountain", [PERSON, PERFECT, PERFECT]), moves=1)
    before = table.view()
    after = play(table, moves=5).view()
    table.take_back(table.version)
    assert (table.view()["table"], table.view()["log"]) == (before["table"], before["log"])
    with pytest.raises(TableError, match="nothing to take back"):
        table.take_back(table.version)
    assert play(table, moves=5).view()["log"] == after["log"]
    assert len(stored(store, table, "take_back")) == 1


def test_advice_never_sets_a_figure_against_itself():
    close = {"play dash": MoveValue(0.6122, 0, True), "pause": MoveValue(0.6121, 0, False)}
    assert commentary.explain("pause", close, "round").endswith("'play dash' would have left very slightly more.")
    sure = {"play dash": MoveValue(1, 2.14, True), "pause": MoveValue(1, 2.06, False)}
    assert commentary.explain("play dash", sure, "round").endswith("any other move would leave about the same.")


def test_with_no_win_left_an_ai_plays_for_progress(store):
    table = play(start(store, "mountain", [{"agent": "teammate"}] * 2, {"rounds": 3}))
    moves = [step for step in table.history.steps if step.event.kind == "move"]
    assert table.view()["status"] == "lost"
    assert all(step.event.move in solution(table).best_moves(step.before) for step in moves)


def test_a_loss_is_the_plans_and_the_story_ends_the_same(store, name):
    won, lost = play(start(store, name)).view(), play(start(store, name), idle).view()
    assert (won["status"], lost["status"]) == ("won", "lost")
    assert won["epilogue"] == lost["epilogue"]
    assert "plan" in lost["ending"] and not re.search("Hanuman|Nala|army|fail", lost["ending"])


def test_an_impossible_draw_is_mended_by_a_recorded_recount(store):
    table = start(store, "mountain", [PERSON, AI], way="printed")
    for _ in range(4):
        table.enter(table.version, "stride")
    for card, rule in (("stride", "deck"), ("gust", "chance")):
        with pytest.raises(IllegalMoveError) as refusal:
            table.enter(table.version, card)
        assert refusal.value.rule == rule
    with pytest.raises(TableError, match="don't fit the cards seen"):
        table.recount(table.version, {"stride_cards": 3})
    table.recount(table.version, {"stride_cards": 5, "dash_cards": 3})
    table.enter(table.version, "stride")
    assert play(table).over
    assert [event.counts for event in stored(store, table, "recount")] == [{"stride_cards": 5, "dash_cards": 3}]
    assert all(draw.entered for draw in stored(store, table, "draw"))
    assert store.games()[0]["rules"] == {"stride_cards": 5, "dash_cards": 3}


def test_beside_the_printed_game_nothing_moves_until_the_draw_is_entered(store, name):
    table = store.start(hm_envs.make_game(name, 2), [PERFECT, PERSON], way="printed")
    assert table.view()["chance"] and not table.play_ai()
    with pytest.raises(TableError, match="enter what was drawn"):
        table.move(table.version, "pass")
    table.enter(table.version, likeliest(table))
    table.take_back(table.version)
    assert table.view()["log"] == []
    assert store.games()[0]["take_backs"] == 0  # a mistyped card is no help


def test_a_corrected_position_is_recorded_and_played_on(store):
    table = play(start(store, "bridge", [PERSON, {"agent": "adaptive"}], way="printed"), moves=2)
    position = table.history.state.public_state()
    position["reserve"]["timber"] -= 1
    for wrong in (position, position | {"depot": 3}, {}):
        with pytest.raises(PositionError):
            table.correct(table.version, wrong)
    position["provisions_used"] += 1
    table.correct(table.version, position)
    assert table.view()["table"] == position
    assert [event.table for event in stored(store, table, "correction")] == [position]
    assert play(table).view()["status"] == "won"
    assert store.games()[0]["corrections"] == 1


def test_notes_come_at_any_move_and_ratings_at_the_end(store):
    table = play(start(store, "bridge"), idle, moves=3)
    table.note("now", by=1)
    table.note("earlier", move=1)
    with pytest.raises(TableError, match="at the end"):
        table.rate(4)
    play(table, idle).rate(2, by=0)
    table.rate(4, "on second thoughts", by=0)
    for refused in (lambda: table.rate(6), lambda: table.note(" "), lambda: table.note("later", move=99)):
        with pytest.raises(TableError):
            refused()
    assert [(note.seat, note.move) for note in stored(store, table, "note")] == [(1, 3), (None, 1)]
    assert [rating["score"] for rating in table.view()["ratings"]] == [4]


def test_what_is_past_a_limit_is_refused(store):
    table = start(store, "bridge")
    for text in ("x" * (limits.NOTE_LETTERS + 1), "half a letter: \ud83d"):
        with pytest.raises(TableError, match="note text"):
            table.note(text)
    with pytest.raises(TableError, match=str(limits.NAME_LETTERS)):
        start(store, "bridge", [{"name": "x" * (limits.NAME_LETTERS + 1)}, PERSON])
    for _ in range(limits.NOTES):
        table.note("again")
    with pytest.raises(TableError, match="at most 100 notes"):
        table.note("again")
    assert play(table, idle).over


def test_rules_too_large_to_solve_are_reported_without_mistakes(store, monkeypatch):
    monkeypatch.setenv("HM_ENVS_MEMORY", "0.0001")
    # No other test may use these rules, since a table remembers the refusal.
    table = play(start(store, "mountain", [PERSON, {"agent": "adaptive"}], {"rest_gain": 7, "pause_gain": 3}), idle)
    assert all(move.stand_in for move in stored(store, table, "move") if move.seat == 1)
    assert not table.review()["solved"]
    (group,) = store.report()["groups"]
    assert (group["ai_seats"], group["unsolved"]) == ("1 adaptive (stand-in)", 1)
