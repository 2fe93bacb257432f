"""Records and the database: they travel, they replay, and damage is named."""

import json
import shutil
import typing
import unicodedata
from dataclasses import replace

import pytest
from support import SAMPLES, assert_refused, output
from table_support import PERFECT, PERSON, idle, play, start

import hm_envs
from hm_envs.playtest.store import GameStore
from hm_envs.records import events, limits
from hm_envs.records.errors import RecordError
from hm_envs.records.record_file import read_record, write_record


@pytest.fixture
def store(tmp_path):
    with GameStore(tmp_path / "here") as store:
        yield store


@pytest.fixture
def other(tmp_path):
    with GameStore(tmp_path / "there") as store:
        yield store


def sample(name):
    return (SAMPLES / f"record-{name}.json").read_text(encoding="utf-8")


def nth(record, kind, number=1):
    return [event for event in record["events"] if event["kind"] == kind][number - 1]


def test_a_record_replays_without_the_random_generator(store, other, name, monkeypatch):
    table = play(start(store, name, [PERSON, {"agent": "casual"}], seed=7))
    assert other.import_record(store.export_record(table.id)) == (table.id, "added")
    assert other.table(table.id).view() == table.view()
    monkeypatch.delattr(hm_envs.Game, "next_draw")
    reseeded = replace(table.history, setup=table.history.setup.model_copy(update={"seed": 8}))
    assert [step.after for step in read_record(write_record(reseeded)).steps] == [
        step.after for step in table.history.steps
    ]


@pytest.mark.parametrize(("game", "status", "moves"), [("mountain", "won", 21), ("bridge", "lost", 10)])
def test_the_sample_records_open_whole(cli_here, game, status, moves):
    history = read_record(sample(game))
    assert (history.status, history.moves) == (status, moves)
    assert json.loads(write_record(history)) == json.loads(sample(game)) | {"format": 3}
    review = json.loads(output(cli_here("review", SAMPLES / f"record-{game}.json", "--json")))
    assert review["solved"] and review["notes"] and review["ratings"]


def test_the_sample_database_opens_whole(tmp_path):
    shutil.copy(SAMPLES / "playtests.sqlite3", tmp_path)
    with GameStore(tmp_path) as store:
        games = store.games()
        assert [game["status"] for game in games] == ["playing", "abandoned", "lost", "won"]
        for game in games[2:]:
            assert json.loads(store.export_record(game["id"])) == json.loads(sample(game["game"])) | {"format": 3}
        kinds = {event.kind for game in games for event in store.table(game["id"]).history.events}
        known = {kind.model_fields["kind"].default for kind in typing.get_args(events.Event)}
        assert kinds == known - {"proposal", "objection"}
        report = store.report()
        assert (report["games"], report["unfinished"]) == (3, 1)
        assert sum(len(group["mistakes"]) for group in report["groups"]) > 0
        assert play(store.resume("last")).over
        assert store.report()["games"] == 4


def test_the_format_2_samples_open_whole(tmp_path):
    record = (SAMPLES / "playtests-2" / "record.json").read_text(encoding="utf-8")
    shutil.copy(SAMPLES / "playtests-2" / "playtests.sqlite3", tmp_path)
    with GameStore(tmp_path) as store:
        assert store.import_record(record)[1] == "known"
        assert store.export_record(read_record(record).setup.id) == record.replace('"format": 2', '"format": 3')
        (group,) = store.report()["groups"]
    assert [group[key] for key in ("games", "objections", "heeded", "reopened", "mean_rating")] == [1, 2, 1, 1, 2]
    assert [(note["about"], note["taken_back"]) for note in group["notes"]] == [("pass", True)]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda r: nth(r, "move", 3).update(move="supply 3"), r"move 3 \(event \d+\).*can't be replayed: \w"),
        (lambda r: nth(r, "move", 3).update(move="fly"), "move 3 .*unknown move 'fly'"),
        (lambda r: nth(r, "move", 3).update(move="collect 1 timber"), "move 3 .*was edited"),
        (lambda r: nth(r, "move", 4).update(seat=0), "move 4 .*seat 2's decision"),
        (lambda r: nth(r, "move", 2).update(seconds=-1), "move 2 .*damaged: move.seconds"),
        (lambda r: nth(r, "rating").update(score=5), "after move 10 .*was edited"),
        (lambda r: r["events"].remove(nth(r, "move", 5)), "move 5 "),
        (lambda r: r["events"].pop(), "cut short.*after move 10"),
        (lambda r: r["end"].update(status="won"), "result was edited.*lost"),
        (lambda r: r["setup"]["rules"].update(spans=5), "setup.*was edited"),
        (lambda r: r["setup"].update(game="chess"), "unknown game 'chess'"),
        (lambda r: r["setup"]["seats"][1].update(agent="agent.py:Agent"), "setup is damaged: seats.1.agent"),
        (lambda r: r.update(format=4, events=None), "format 4.*upgrade hm-envs"),
        (lambda r: r.pop("events"), "lacks its 'events'"),
        (lambda r: r.update(events=[0] * (limits.EVENTS + 1)), "at most 2,000 events"),
        (lambda r: r.update(padding=" " * limits.RECORD_BYTES), "at most 2 MiB"),
    ],
)
def test_an_edited_record_gets_the_move_or_the_cause(store, edit, message):
    record = json.loads(sample("bridge"))
    edit(record)
    with pytest.raises(RecordError, match=message):
        store.import_record(json.dumps(record))
    assert store.games() == []


def test_no_value_of_a_record_can_be_spoilt_unnoticed():
    record = json.loads(sample("mountain"))
    one_of_each = {event["kind"]: event for event in reversed(record["events"])}
    for part in (record["setup"], record["end"], *one_of_each.values(), one_of_each["correction"]["table"]):
        for key, value in list(part.items()):
            for junk in ([[]], {"a": None}, -1e300, "\x1b\ud800"):
                part[key] = junk
                with pytest.raises(RecordError) as refusal:
                    read_record(json.dumps(record))
                assert str(refusal.value).isprintable()
            part[key] = value


@pytest.mark.parametrize("layout", [{}, {"separators": (",", ":")}, {"indent": 2}])
def test_a_record_cut_anywhere_is_called_cut_short(layout):
    text = json.dumps(json.loads(sample("bridge")), **layout)
    for length in range(40, len(text)):
        with pytest.raises(RecordError, match="cut short"):
            read_record(text[:length])
    with pytest.raises(RecordError, match="by move 10"):
        read_record(text[:-5])
    with pytest.raises(RecordError, match=r"not valid JSON.*line \d+"):
        read_record(text.replace(",", "", 1))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_record_saved_again_by_another_program_still_opens(cli_here, tmp_path, encoding):
    record = json.loads(
        sample("bridge"), parse_float=lambda text: int(float(text)) if text[-2:] == ".0" else float(text)
    )
    text = json.dumps(record, indent="\t", sort_keys=True, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "saved.json").write_bytes(text.encode(encoding))
    output(cli_here("review", "saved.json", "--export", "again.json"))
    assert json.loads((tmp_path / "again.json").read_bytes()) == record | {"format": 3}


def test_other_spellings_of_numbers_and_accents_are_the_same_record(store):
    text = json.dumps(json.loads(sample("bridge"), parse_int=float), ensure_ascii=False)
    assert (decomposed := unicodedata.normalize("NFD", text)) != text
    assert [store.import_record(record)[1] for record in (decomposed, sample("bridge"))] == ["added", "known"]


def test_the_command_refuses_a_damaged_file_by_name(cli_here, tmp_path):
    for content, cause in ((sample("bridge")[:900], "cut short"), ("", "empty"), (" " * (3 << 20), "limit of 2 MiB")):
        (tmp_path / "bad.json").write_text(content, encoding="utf-8")
        assert_refused(cli_here("review", "bad.json", "--json"), "bad.json", cause)


def test_a_record_imported_twice_counts_once(store):
    assert [store.import_record(sample("bridge"))[1] for _ in range(2)] == ["added", "known"]
    assert store.report()["games"] == 1


def test_a_later_record_of_a_game_adds_only_what_is_new(store, other):
    table = play(start(store, "bridge", [PERSON, PERFECT]), idle, moves=2)
    early = store.export_record(table.id)
    other.import_record(early)
    other.table(table.id).note("made there")
    play(table, idle).rate(3)
    results = [other.import_record(text)[1] for text in (store.export_record(table.id),) * 2 + (early,)]
    assert results == ["updated", "known", "known"]
    (group,) = other.report()["groups"]
    assert (group["games"], group["ratings"], [note["text"] for note in group["notes"]]) == (1, 1, ["made there"])


def test_a_game_that_went_two_ways_is_not_overwritten(store, other):
    table = start(store, "bridge")
    other.import_record(store.export_record(table.id))
    table.move(table.version, "pass")
    other.table(table.id).move(1, "collect 1 stone")
    with pytest.raises(RecordError, match="went differently"):
        other.import_record(store.export_record(table.id))
    assert other.table(table.id).view()["log"][-1]["move"] == "collect 1 stone"
