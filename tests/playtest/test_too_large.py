"""The table under rules that can't be solved, where `search` stands in and every figure is an estimate."""

import os
from pathlib import Path

import pytest
from browsing import DESKTOP, Visitor, chromium
from serving import Server
from support import ROOT, output
from table_support import PERSON, flowed, idle, play, start, stored, type_in

import hm_envs
from hm_envs.playtest.cautions import TOO_LARGE, before_starting
from hm_envs.playtest.store import GameStore

SEA_WALL = str(ROOT / "examples" / "sea_wall.py")
SHORT_WALL = {"rounds": 3, "dykes": 2}
# Its positions can't even be numbered, and yet a game is short.
VAST_BRIDGE = {"spans": 2, "actions_per_day": 2, "commitments": [0, 0, 0, 0, 2]} | {
    "stone": 60,
    "timber": 60,
    "depot_capacity": 30,
    "front_capacity": 30,
}
CERTAINTIES = ("sure win", "No win is possible", "No play c", "best play", "gives up the win")


@pytest.fixture
def store(tmp_path, own_games):
    with GameStore(tmp_path) as store:
        yield store


@pytest.fixture
def no_room(monkeypatch):
    monkeypatch.setenv("HM_ENVS_MEMORY", "0.0001")
    monkeypatch.setattr("hm_envs.solver.solved._solve", lambda *_: pytest.fail("it tried to solve"))


def wait(table):
    return "wait"


def test_search_is_the_default_ai_and_the_set_up_says_why(store):
    game = hm_envs.make_game(SEA_WALL, 2, SHORT_WALL)
    assert before_starting(game) == [TOO_LARGE]
    table = store.start(game, seed=0)
    table.prepare()
    assert table.history.setup.seats[1].agent == "search" and table.view()["cautions"] == [TOO_LARGE]
    assert before_starting(hm_envs.make_game("mountain", rules={"rounds": 8})) == []


def test_reasons_hints_advice_and_the_review_are_marked_as_estimates(store):
    table = store.start(hm_envs.make_game(SEA_WALL, 2, SHORT_WALL), seed=0, hints=True)
    said = [table.hint(table.version), table.advise(table.version), table.advise(table.version, "wait")]
    play(table, wait)
    review = table.review()
    said += [review["verdict"][0], stored(store, table, "move")[3].explanation]
    assert all("estimate" in text for text in said), said
    assert review["estimated"] and not review["solved"]
    assert review["frames"][review["costliest"]]["move"] == "wait"
    start_chance, totals = review["frames"][0]["before"], review["totals"]
    assert start_chance + totals["decision"] + totals["luck"] == pytest.approx(float(review["status"] == "won"))
    assert not any(words in str([said, review]) for words in CERTAINTIES)


def test_search_objects_to_the_move_that_gives_up_the_win_and_the_review_names_it(store, no_room):
    table = start(store, "bridge", [PERSON, {"agent": "ai"}], VAST_BRIDGE, advice=5)
    objections = []
    while not table.over:
        if not table.play_ai():
            if objection := table.view()["objection"]:
                objections.append((table.history.moves + 1, objection["text"]))
            table.move(table.version, "pass")
    review = table.review()
    ((number, text),) = objections
    assert review["frames"][review["costliest"]]["number"] == number and text.startswith("I would play")
    assert "the search found a win after" in review["verdict"][1]
    assert not any(words in str(review) for words in CERTAINTIES)


@pytest.mark.parametrize(("label", "stands_in"), [("perfect", True), ("adaptive", True), ("casual", False)])
def test_no_ai_waits_for_a_solve(store, no_room, label, stands_in):
    table = play(start(store, "bridge", [PERSON, {"agent": label}], VAST_BRIDGE), idle, 2)
    move = stored(store, table, "move")[1]
    assert move.stand_in == stands_in == ("search stands in" in move.explanation)


def test_the_terminal_says_so_and_shows_an_estimated_review(cli_here, monkeypatch, own_games):
    type_in(monkeypatch, "hint", *["wait"] * 6, "", "review", "quit")
    changes = [word for key, value in SHORT_WALL.items() for word in ("--set", f"{key}={value}")]
    shown = flowed(output(cli_here("play", SEA_WALL, "--players", 2, "--hints", "--seed", 0, "--data", "d", *changes)))
    assert TOO_LARGE in shown and "These are estimates" in shown and "Estimated chance to win" in shown


def look(host, name):
    """With PICTURES set to a folder, the pages are saved there, for a person to look at."""
    if folder := os.environ.get("PICTURES"):
        host.page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def test_the_browser_says_so_before_the_game_and_charts_the_estimates(tmp_path):
    with Server(tmp_path, first=f"import hm_envs\nhm_envs.make_game({SEA_WALL!r})\n") as server, chromium() as browser:
        host = Visitor(browser, server, DESKTOP).visit(server.link)
        host.open("#/new")
        host.radio("Sea Wall").check()
        host.sees(TOO_LARGE)
        host.radio("2 seats").check()
        host.page.get_by_label("Allow hints").check()
        host.page.locator('[data-key="rules"]').click()
        for key, value in {"seed": 0, **{f"rule-{key}": value for key, value in SHORT_WALL.items()}}.items():
            host.page.locator(f'[data-key="{key}"]').fill(str(value))
        look(host, "set-up")
        table = host.start()
        for _ in range(3):
            host.play("wait")
        host.sees("By my estimate")
        host.press("Hint")
        host.sees("These are estimates")
        look(host, "table")
        host.open(f"#/table/{table.id}/review")
        host.sees("The chance to win, as a search estimates it")
        look(host, "review")
        assert host.leave() == []
