"""Where take-backs, corrections and imports meet: the board, the log, the review and the report say what happened."""

import csv
import io
import json
import random
import shutil
import sqlite3
from contextlib import closing, suppress

import pytest
from support import EASY, SAMPLES, assert_refused, output
from table_support import (
    PERFECT,
    PERSON,
    best,
    idle,
    let_every_ai_object,
    play,
    solution,
    start,
    stop_the_clock,
)

import hm_envs
from hm_envs.errors import HmEnvsError, UnknownMoveError
from hm_envs.playtest.analysis.review import review as review_of
from hm_envs.playtest.analysis.sheets import notes_csv
from hm_envs.playtest.store import GameStore
from hm_envs.records.errors import NoSuchGameError, TableError
from hm_envs.records.record_file import read_record, write_record

TRUE_ORDER = ["quarry", "grove", "carrying", "measuring", "open_road"]
SHORT = {"distance": 2, "rounds": 4, "preparation": 5, "hand_size": 2}


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("HM_ENVS_DATA", str(tmp_path / "here"))
    with GameStore() as store:
        yield store


@pytest.fixture
def other(tmp_path):
    with GameStore(tmp_path / "there") as store:
        yield store


BRIDGE = "play bridge --set windows=teaching --seats "


def notes_of(store):
    return list(csv.DictReader(io.StringIO(notes_csv(store.report()))))


def results(store):
    return [(group["kind"], group["wins"], group["games"], group["mean_rating"]) for group in store.report()["groups"]]


def test_a_note_stays_with_a_move_that_was_taken_back(store):
    table = start(store, "bridge")
    table.move(table.version, "pass")
    seen = table.version
    table.note("a waste", by=0)
    table.take_back(table.version)
    table.move(table.version, "collect 1 stone")
    for _ in range(2):  # written while the first move was on show, and sent again
        table.note("still writing", by=1, move=1, version=seen)
    table.note("better", by=0)
    expected = [("a waste", "pass", True), ("still writing", "pass", True), ("better", "collect 1 stone", False)]
    assert [(note["text"], note["about"], note["taken_back"]) for note in table.view()["notes"]] == expected
    assert [len(frame["notes"]) for frame in table.review()["frames"]] == [2, 1]
    rows = notes_of(store)
    assert [(row["text"], row["about"], row["taken_back"].lower() == "true") for row in rows] == expected
    assert {(row["game"], row["variant"], row["kind"]) for row in rows} == {
        ("bridge", "windows=teaching", "unfinished")
    }


def test_at_the_prompt_a_note_has_its_move_and_its_author_and_an_undo_says_all_that_it_undid(store, sit):
    shown = sit(BRIDGE + "Sam,perfect,sam", "pass", "note #1 Sam (seat 1): mine", "note theirs", "undo")
    notes = store.find("last").view()["notes"]
    assert [(note["seat"], note["move"], note["text"]) for note in notes] == [(0, 1, "mine"), (2, 2, "theirs")]
    assert "Sam (seat 1)> " in shown and "sam (seat 3)> " in shown
    undone = shown.partition("Taken back:")[2]
    assert undone.index("AI 2 (perfect)'s '") < undone.index("Sam (seat 1)'s 'pass'")


def test_a_games_first_ending_stands_with_its_rating(store):
    table = play(start(store, "bridge"), idle)
    table.rate(2, "hard", by=0)
    (before,) = store.report()["groups"]
    for _ in range(10):
        table.take_back(table.version)
    assert table.view()["ratings"] == [] and "was lost" in table.view()["first_ending"]
    assert results(store) == [("unassisted", 0, 1, 2)]
    play(table).rate(5, "easy now", by=0)
    assert [rating["score"] for rating in table.view()["ratings"]] == [5]
    (group,) = store.report()["groups"]
    assert group | {"notes": [], "reopened": 0} == before | {"notes": []}
    assert [(note["text"], note["taken_back"]) for note in group["notes"]] == [("hard", False), ("easy now", True)]


def test_a_reviewed_deal_and_a_corrected_position_are_help(store, name):
    rules = SHORT if name == "mountain" else {}
    first = play(start(store, name, rules=rules, seed=1), idle)
    play(store.again(first.id), idle)
    assert results(store) == [("unassisted", 0, 2, None)]
    first.review()
    replayed = play(store.again(first.id), idle)
    assert "seen in a review" in replayed.view()["cautions"][0]
    corrected = start(store, name, rules=rules, seed=2)
    change = {"preparation": 8} if name == "mountain" else {"actions_taken": 1}
    corrected.correct(corrected.version, corrected.view()["table"] | change)
    play(corrected, idle)
    play(start(store, name, rules=rules, seed=3), idle)
    assert [(kind, games) for kind, _, games, _ in results(store)] == [("unassisted", 3), ("assisted", 2)]


def test_the_rules_shown_are_the_rules_played(store, sit):
    for typed, played in (([0, 2, 0, 4, 5], {}), ([0, 8, 0, 4, 6], {"commitments": [0, 6, 0, 4, 6]})):
        view = start(store, "bridge", rules={"commitments": typed}).view()
        assert view["changed_rules"] == {"windows": "teaching", **played} == store.games()[0]["rules"]
        assert view["rules"]["commitments"] == view["facts"]["due"]
        assert f"{str(typed)[1:-1]} are played as {str(view['facts']['due'])[1:-1]}" in view["cautions"][0]
    assert "No play can win under these rules" in sit("play mountain --set rounds=2 --seats A,B")
    assert "No play can win" not in sit("play mountain --set rounds=3 --set distance=1 --seats A,B")


def printed_bridge(store, order):
    table = store.start(hm_envs.make_game("bridge"), [PERSON, PERSON], way="printed")
    table.enter(table.version, " ".join(order))
    return table


def test_corrected_windows_mend_the_past(store):
    twin = play(printed_bridge(store, TRUE_ORDER), moves=5)
    table = printed_bridge(store, [TRUE_ORDER[day] for day in (0, 1, 3, 2, 4)])
    for line in twin.view()["log"][1:]:
        table.move(table.version, line["move"])
    with pytest.raises(UnknownMoveError, match="once each"):
        table.correct(table.version, table.view()["table"] | {"windows": ["grove", *TRUE_ORDER[1:]]})
    mistyped = table.view()
    table.correct(table.version, mistyped["table"] | {"windows": TRUE_ORDER})
    table.take_back(table.version)
    assert table.view()["log"] == mistyped["log"]
    table.correct(table.version, mistyped["table"] | {"windows": TRUE_ORDER})
    assert table.view()["log"][:-1] == twin.view()["log"]
    assert store.play_on(table.id, 3).view()["table"] == store.play_on(twin.id, 3).view()["table"]
    frames, expected = play(table).review()["frames"], play(twin).review()["frames"]
    assert frames[:6] == [own | {"seconds": frame["seconds"]} for own, frame in zip(expected, frames[:6], strict=False)]
    assert results(store) == [("unassisted", 2, 2, None)]


def test_a_move_that_the_true_windows_rule_out_is_not_judged(store):
    table = printed_bridge(store, ["grove", "quarry", *TRUE_ORDER[2:]])
    for move in ("deliver 2 stone 2 timber", "collect 4 timber"):
        table.move(table.version, move)
    table.correct(table.version, table.view()["table"] | {"windows": TRUE_ORDER})
    frame = table.review()["frames"][2]
    assert (frame["decision"], "not judged" in frame["comment"]) == (None, True)
    assert store.play_on(table.id, 3).view()["table"] == table.view()["table"]


def test_true_counts_are_taken_after_the_card_that_contradicts_them_was_corrected(store):
    game = hm_envs.make_game("mountain", 2, {"distance": 1, "rounds": 3})
    table = store.start(game, [PERSON, {"agent": "adaptive"}], way="printed")
    for card in ("stride", "stride", "stride", "stride", "dash", "rest", "calm", "gust"):
        table.enter(table.version, card)
    table.play_ai()
    table.correct(table.version, table.view()["table"] | {"hand": {"stride": 3, "dash": 1, "rest": 0}})
    table.recount(table.version, {"stride_cards": 3, "dash_cards": 5})
    with pytest.raises(TableError, match="has to stay"):
        table.take_back(table.version)
    review = play(table).review()
    assert review["solved"] and "assumed" not in review["caveat"] and store.report()["caveats"] == []
    assert read_record(store.export_record(table.id)).state == table.history.state


def test_a_seat_gets_what_is_its_own_and_a_hint_goes_when_hints_do(store):
    table = start(store, "bridge", way="devices", hints=True)
    table.advise(table.version, "pass", by=0)
    table.hint(table.version, by=0)
    assert [bool(table.view(seat)[key]) for seat in (0, 1) for key in ("advice", "hint")] == [True, True, False, False]
    table.allow_hints(False)
    assert table.view(0)["hint"] is None
    table.note("secret", by=0)
    table.abandon()
    table.rate(1, "secret", by=0)
    assert ["secret" in json.dumps([table.view(seat), table.review(seat)]) for seat in (0, 1)] == [True, False]


@pytest.mark.parametrize("meddle", ["abandon", "review", "resume"])
def test_what_was_done_to_an_imported_unfinished_game_does_not_spoil_its_finished_record(store, other, meddle):
    table = play(start(store, "bridge", [PERSON, {"agent": "casual"}]), moves=3)
    other.import_record(early := store.export_record(table.id))
    copy = other.table(table.id)
    copy.note("from afar")
    getattr(copy, meddle)()
    if meddle == "abandon":
        copy.rate(1, "gave up")
    copy.play_ai()
    play(table).rate(4, by=0)
    assert [other.import_record(text)[1] for text in (store.export_record(table.id), early)] == ["updated", "known"]
    assert results(other) == results(store) and results(store)[0][0] == "unassisted"
    assert copy.view()["log"] == table.view()["log"]
    kept = [(3, "from afar")] + [(3, "Rated 1 while it was abandoned. gave up")] * (meddle == "abandon")
    assert [(note["move"], note["text"]) for note in copy.view()["notes"]] == kept


def test_an_older_rating_never_replaces_a_newer_one(store, other, monkeypatch):
    clock = stop_the_clock(monkeypatch)
    table = play(start(store, "bridge"), idle)
    other.import_record(store.export_record(table.id))
    table.rate(1, by=0)
    clock.now += 60
    other.table(table.id).rate(5, by=0)
    other.import_record(store.export_record(table.id))
    assert results(other) == [("unassisted", 0, 1, 5)]


def test_a_game_is_deleted_and_can_come_back_from_its_record(store, cli_here):
    kept, table = (play(start(store, "bridge"), idle) for _ in range(2))
    record = store.export_record(table.id)
    assert table.id in output(cli_here("playtests", "--delete", table.id[:8]))
    assert [game["id"] for game in store.games()] == [kept.id]
    with pytest.raises(NoSuchGameError):
        table.note("too late")
    assert_refused(cli_here("playtests", "--delete", table.id), "no game")
    assert store.import_record(record)[1] == "added"


def test_headlines_agree_with_the_figures(store):
    seen, rng = set(), random.Random(0)
    for seed in range(60):
        table = start(store, "mountain", rules=SHORT, seed=seed)
        play(table, lambda own: rng.choice(own.history.state.legal_moves()) if rng.random() < 0.25 else best(own))
        review = table.review()
        frames, verdict = review["frames"], " ".join(review["verdict"])
        worst = max(-(frame["decision"] or 0) for frame in frames)
        if "slipped away by luck" in verdict:
            assert worst <= frames[review["slipped"]]["after_move"] + 1e-9
        if "The game turned" in verdict:
            assert verdict.startswith(f"The game turned at move {frames[review['costliest']]['number']},")
            seen.add("turned")
        if review["totals"]["decision"] < -1.001:
            assert "Decisions cost" not in verdict
            seen.add("over 100")
        assert "move 0" not in verdict
    assert seen == {"turned", "over 100"}


def test_a_person_takes_an_ais_seat_even_if_that_ai_is_not_on_this_computer(store, tmp_path, sit):
    with GameStore(tmp_path / "theirs", ["theirs=noisy:0.9"]) as theirs:
        table = play(start(theirs, "bridge", [{"agent": "theirs"}] * 2))
        store.import_record(theirs.export_record(table.id))
    last = table.history.moves
    shown = sit(f"review {table.id} --move {last} --play-on")
    view = store.find("last").view()
    assert (view["moves"], view["can_move"]) == (last - 1, True)
    assert {seat["agent"] for seat in view["seats"]} == {None, "teammate"}
    assert solution(table).value(table.history.steps[-1].before) == 0 and "No play can win from this position" in shown


def test_the_report_sets_variants_side_by_side_filters_and_shows_the_latest_notes(store, sit, monkeypatch):
    clock = stop_the_clock(monkeypatch)
    table = play(start(store, "bridge"), idle)
    play(start(store, "bridge", rules={"spans": 1}))
    start(store, "bridge").abandon()
    for number in range(12):
        clock.now += 1
        table.note(f"remark {number};")
    shown = sit("playtests")
    assert "remark 11;" in shown and "remark 1;" not in shown
    compared = shown.partition("Variants side by side")[2].partition("Bridge to Lanka")[0]
    assert compared.count("unassisted") == 2 and "spans=1" in compared and "abandoned" not in compared
    assert [group["kind"] for group in json.loads(sit("playtests --json --kind Abandoned"))["groups"]] == ["abandoned"]


def test_a_format_1_database_is_upgraded_whole_even_with_a_damaged_game(tmp_path):
    shutil.copy(SAMPLES / "playtests.sqlite3", tmp_path)
    with closing(sqlite3.connect(tmp_path / "playtests.sqlite3")) as db:
        with db:
            db.execute("UPDATE events SET event = '{' WHERE game = '2ee13952081efa95'")
        queries = ("SELECT * FROM events", "SELECT * FROM secret", "SELECT id, version, setup, status FROM games")
        before = [db.execute(query).fetchall() for query in queries]
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        with GameStore(tmp_path) as store:
            report = store.report()
        assert (report["games"], report["unfinished"], list(report["damaged"])) == (2, 1, ["2ee13952081efa95"])
        assert [db.execute(query).fetchall() for query in queries] == before
        assert db.execute("PRAGMA user_version").fetchone() == (3,)


class Evening:
    """Random requests at one table, beside a plain account of what should be kept."""

    def __init__(self, stores, seed):
        self.stores, self.random = stores, random.Random(seed)
        name, way = ("mountain", "bridge")[seed % 2], ("screen", "printed")[seed // 2 % 2]
        rules = EASY[name] | ({"actions_per_day": 1} if name == "bridge" else {})
        seats = [PERSON, PERFECT if seed % 3 else PERSON]
        self.table = start(stores[0], name, seats, rules, seed, way=way, advice=seed % 5)
        self.moves, self.notes, self.records = [], [], []  # a move is [name, whether it stands]
        self.ratings, self.first, self.first_on_show = {}, None, True

    def step(self):
        table, pick = self.table, self.random.choice
        view = table.view()
        action = pick(["play"] * 9 + ["note", "rate", "undo", "undo", "correct", "travel", "travel"])
        with suppress(*[HmEnvsError] * (action in ("rate", "undo", "correct"))):  # these may not be possible now
            getattr(self, action)(table, view, pick)
        view = table.view()
        standing = [move for move in self.moves if move[1]]
        for move in standing[view["moves"] :]:
            move[1] = False
        self.moves += [[line["move"], True] for line in view["log"] if line["kind"] == "move"][len(standing) :]
        if self.first is None and table.over:
            self.first = view["status"]
        self.first_on_show = self.first_on_show and self.first in (None, view["status"])

    def play(self, table, view, pick):
        if view["chance"]:
            table.enter(table.version, pick(view["chance"]["outcomes"]))
        elif view["objection"]:
            table.move(table.version, view["objection"][pick(["move", "proposal"])])
        elif not table.over and not table.play_ai():
            table.move(table.version, pick([best(table), best(table), pick(table.history.state.legal_moves())]))

    def note(self, table, view, pick):
        number, text = pick(range(view["moves"] + 1)), f"note {len(self.notes)}"
        table.note(text, 0, number)
        self.notes.append((text, [[None, True], *(move for move in self.moves if move[1])][number]))

    def rate(self, table, view, pick):
        table.rate(score := pick(range(1, 6)), by=0)
        if self.first_on_show:
            self.ratings[0] = score

    def undo(self, table, view, pick):
        table.take_back(table.version)
        assert table.view()["undone"][-1]["lines"] == view["take_back"]

    def correct(self, table, view, pick):
        if view["game"] == "bridge":
            table.correct(
                table.version, view["table"] | {"windows": self.random.sample(TRUE_ORDER[:2], 2) + TRUE_ORDER[2:]}
            )
        elif pick([True, False]):
            table.correct(table.version, view["table"] | {"preparation": pick(range(9))})
        else:
            table.recount(table.version, {"rest_cards": pick([4, 2])}, sure=True)

    def travel(self, table, view, pick):
        """Older and newer records arrive in any order, there and back."""
        self.records.append(self.stores[0].export_record(table.id))
        self.stores[1].import_record(pick(self.records))
        self.stores[0].import_record(self.stores[1].export_record(table.id))

    def check(self, store):
        table = store.table(self.table.id)
        view, review = table.view(), review_of(table.history)
        assert read_record(write_record(table.history)).state == table.history.state
        assert view["table"] == review["frames"][-1]["board"]["table"] == self.table.view()["table"]
        played = [name for name, stands in self.moves if stands]
        assert [line["move"] for line in view["log"] if line["kind"] == "move"] == played
        assert [frame["move"] for frame in review["frames"] if frame["kind"] == "move"] == played
        if review["solved"]:
            parts = sum(review["totals"][key] for key in ("decision", "luck", "corrections"))
            assert review["frames"][0]["before"] + parts == pytest.approx(review["frames"][-1]["chance"], abs=1e-6)
        report = store.report()
        remarks = report["unfinished_notes"] + [note for group in report["groups"] for note in group["notes"]]
        remarks = [note for note in remarks if note["score"] is None]
        notes = sorted((text, about, not stands) for text, (about, stands) in self.notes)
        for shown in (view["notes"], remarks, [note for frame in review["frames"] for note in frame["notes"]]):
            assert sorted((note["text"], note["about"], note["taken_back"]) for note in shown) == notes
        for frame in review["frames"]:
            assert all(note["about"] == frame["move"] for note in frame["notes"] if not note["taken_back"])
        counted = [(group["wins"], group["mean_rating"]) for group in report["groups"]]
        assert counted == [(self.first == "won", self.ratings.get(0))] * (self.first is not None)


@pytest.mark.parametrize("seed", range(12))
def test_the_board_the_log_the_review_and_the_report_agree_after_every_step(store, other, monkeypatch, seed):
    let_every_ai_object(monkeypatch.setattr)
    clock, evening = stop_the_clock(monkeypatch), Evening((store, other), seed)
    for _ in range(70):
        clock.now += 1
        evening.step()
        evening.check(store)
    other.import_record(store.export_record(evening.table.id))
    evening.check(other)
    assert len(evening.moves) > 3 and evening.notes
