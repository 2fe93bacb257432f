"""`hm-envs playtests`, on games whose every figure is known."""

import csv
import json
import sys

import pytest
from support import ROOT, SAMPLES, assert_refused, output, run
from table_support import PERFECT, PERSON, best, flowed, idle, play, solution, start, stop_the_clock

from hm_envs.errors import IllegalMoveError
from hm_envs.playtest.store import GameStore
from hm_envs.records import limits

FORMULA, ESCAPE = "=HYPERLINK(1)", "\x1b[2J\x07\u202e[bold]"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("HM_ENVS_DATA", str(tmp_path / "data"))
    with GameStore() as store:
        yield store


@pytest.fixture
def report(store, cli_here):
    return lambda *arguments: json.loads(output(cli_here("playtests", "--json", *arguments)))


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_figures_of_a_group(store, report, cli_here, tmp_path, monkeypatch):
    clock = stop_the_clock(monkeypatch)

    def taking(seconds, choose):
        def slowly(table):
            clock.now += seconds
            return choose(table)

        return slowly

    won = play(start(store, "bridge"), taking(10, best))
    won.rate(5, by=0)
    won.rate(4, "close", by=1)
    for seconds, way in ((2, "screen"), (3, "screen"), (30, "printed")):
        lost = start(store, "bridge", way=way)
        with pytest.raises(IllegalMoveError) as refusal:
            lost.move(lost.version, "check 1")
        play(lost, taking(seconds, idle))
    lost.note("slow start", move=1)
    fatal = next(step.before for step in lost.history.steps if solution(lost).value(step.after) == 0)

    (group,) = report("--csv", "figures.csv")["groups"]
    assert (group["games"], group["wins"], group["win_rate"]) == (4, 1, 0.25)
    assert group["interval"] == pytest.approx([0.0456, 0.6994], abs=1e-4)  # Wilson's, for 1 of 4
    # A lost game takes 10 moves, and the won one over 20.
    assert group["median_seconds"] == (30 + 10 * won.history.moves) / 2
    assert (group["printed_games"], group["printed_median_seconds"]) == (1, 300)
    assert group["thinking"] == [{"role": "player", "moves": 30 + won.history.moves, "median_seconds": 10}]
    assert group["illegal"] == [{"rule": refusal.value.rule, "count": 3}]
    (mistake,) = group["mistakes"]
    assert (mistake["move"], mistake["count"], mistake["mean_cost"]) == ("pass", 3, 1)
    assert mistake["better"] in solution(lost).best_moves(fatal)
    assert (group["ratings"], group["mean_rating"]) == (2, 4.5)
    assert [note["text"] for note in group["notes"]] == ["slow start", "close"]

    (row,) = rows_of(tmp_path / "figures.csv")
    assert [float(row[key]) for key in ("win_rate_low", "win_rate_high")] == group["interval"]
    assert (row["variant"], row["win_rate"], row["player_median_seconds"]) == ("windows=teaching", "0.25", "10.0")
    shown = flowed(output(cli_here("playtests")))
    for text in ("25% [5%, 70%]", "4.5 (2)", "player 10 s", "5 min 00 s", f"{refusal.value.rule} (3)", "slow start"):
        assert text in shown


def test_thinking_time_is_by_role_and_leaves_out_ais_and_breaks(store, report, monkeypatch):
    clock, seconds = stop_the_clock(monkeypatch), {"scout": 1, "navigator": 8, "steward": 3}
    spent = []

    def by_role(table):
        spent.append(seconds[table.view()["role"]] if spent else limits.BREAK_SECONDS + 1)
        clock.now += spent[-1]
        return best(table)

    play(start(store, "mountain", [PERSON, PERFECT, PERFECT]), by_role)
    found = report()
    (group,) = found["groups"]
    assert {entry["role"]: entry["median_seconds"] for entry in group["thinking"]} == seconds
    assert sum(entry["moves"] for entry in group["thinking"]) == len(spent) - 1
    assert group["median_seconds"] == sum(spent[1:])
    assert "assumed" in found["caveats"][0]


def test_games_are_split_by_rules_ai_seats_and_kind(store, report):
    def bridge(*seats, **options):
        return start(store, "bridge", seats or (PERSON, PERFECT), **options)

    plain = play(bridge())
    play(bridge(PERFECT, PERSON, hints=True))  # allowed, but not taken
    play(bridge(PERSON, PERSON))
    play(bridge(PERSON, {"agent": "random"}), idle)
    play(bridge(PERFECT, PERFECT))
    play(bridge(rules={"spans": 1}))
    play(store.play_on(plain.id, 5))
    play(bridge(), moves=2).abandon()
    play(bridge(), moves=2).note("to be continued")
    hinted, advised, undone = bridge(hints=True), bridge(), play(bridge(), moves=2)
    hinted.hint(hinted.version)
    advised.advise(advised.version, "pass")
    undone.take_back(undone.version)
    for table in (hinted, advised, undone):
        play(table)
    play(start(store, "mountain"))

    found = report("--game", "bridge")
    groups = {(group["variant"], group["ai_seats"], group["kind"]): group for group in found["groups"]}
    assert {key: group["games"] for key, group in groups.items()} == {
        ("windows=teaching", "1 perfect", "unassisted"): 2,
        ("windows=teaching", "1 perfect", "assisted"): 3,
        ("windows=teaching", "1 perfect", "played on"): 1,
        ("windows=teaching", "1 perfect", "abandoned"): 1,
        ("windows=teaching", "2 perfect", "all AI"): 1,
        ("windows=teaching", "1 random", "unassisted"): 1,
        ("windows=teaching", "none", "unassisted"): 1,
        ("windows=teaching spans=1", "1 perfect", "unassisted"): 1,
    }
    assisted = groups["windows=teaching", "1 perfect", "assisted"]
    assert (assisted["hints"], assisted["advice"], assisted["take_backs"]) == (1, 1, 1)
    assert groups["windows=teaching", "1 perfect", "abandoned"]["win_rate"] is None
    assert (found["games"], found["unfinished"], found["unfinished_notes"][0]["text"]) == (11, 1, "to be continued")
    assert (report()["games"], len(report("--list")["games"])) == (12, 13)


def test_names_and_notes_stay_text(store, cli_here, tmp_path):
    table = play(start(store, "bridge", [{"name": FORMULA}, {"name": ESCAPE}]), idle)
    table.note(f'@SUM(1),"two"\r\nlines {ESCAPE}', by=0)
    table.rate(3, "-1+é", by=1)
    commands = ("playtests --notes-csv notes.csv", "playtests --list", "review last", "review last --move 2")
    for command in commands:
        shown = output(cli_here(*command.split()))
        assert shown.replace("\n", "").isprintable()
        assert r"\x1b[2J\x07\u202e[bold]" in shown
    note, rating = rows_of(tmp_path / "notes.csv")
    assert (note["name"], rating["text"]) == (f"'{FORMULA}", "'-1+é")
    assert note["text"] == """'@SUM(1),"two"\r\nlines \\x1b[2J\\x07\\u202e[bold]"""
    assert rating["name"].isprintable()


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\r", "\n\n", "\u2028"])
def test_a_note_keeps_its_lines(store, cli_here, tmp_path, gap):
    notes = [f"Too long.{gap}Try seven rounds.", "A\ttab, and C:\\new"]
    table = play(start(store, "bridge"), idle)
    for note in notes:
        table.note(note, move=1)
    for command in ("playtests --notes-csv notes.csv", "review last", "review last --move 1"):
        lines = [line.strip(' |"') for line in output(cli_here(*command.split())).splitlines()]
        assert any(line.endswith("Too long.") for line in lines)
        assert any(line.startswith("Try seven rounds.") for line in lines)
    assert [row["text"] for row in rows_of(tmp_path / "notes.csv")] == notes


def test_games_travel_between_folders_and_count_once(store, report, cli_here):
    play(start(store, "bridge"), idle)
    play(start(store, "mountain"), moves=3)
    here = report("--export", "records")
    result = cli_here("playtests", "records", "records", "--data", "there", "--json")
    assert json.loads(output(result)) == here
    assert "2 added, 0 updated, 2 known already" in result.stderr


def test_one_bad_record_keeps_no_other_out(store, cli_here, tmp_path):
    (tmp_path / "bad.json").write_text("{")
    (tmp_path / "empty").mkdir()
    result = cli_here("playtests", "empty", "bad.json", SAMPLES / "record-bridge.json", "--list", "--json")
    assert (result.returncode, len(json.loads(result.stdout)["games"])) == (2, 1)
    assert "error: empty holds no" in result.stderr
    assert "error: bad.json: " in result.stderr
    assert len(store.games()) == 1


def test_with_no_games_it_says_how_to_start(store, report, cli_here):
    assert "hm-envs play" in output(cli_here("playtests"))
    assert report()["groups"] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--game", "brige"], "did you mean 'bridge'"),
        (["missing.json"], "can't read missing.json"),
        (["data"], "use --data data"),
        (["--csv", "nowhere/figures.csv"], "can't write"),
        (["--data", "data/playtests.sqlite3"], "not a folder"),
    ],
)
def test_bad_input_is_refused(store, cli_here, arguments, cause):
    assert_refused(cli_here("playtests", "--json", *arguments), cause)


def test_the_speed_benchmark_runs():
    shown = output(run(sys.executable, ROOT / "benchmarks" / "playtests_speed.py", "--games", 12, "--runs", 1))
    assert "12 games" in shown
