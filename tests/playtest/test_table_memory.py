"""The table learns its people: an AI that knows them by name, and predictions under Playtests. They are simulated."""

import pytest
from browsing import Visitor, chromium
from serving import Server
from support import assert_refused, output
from table_support import TwoStones, flowed, play_out, type_in

import hm_envs
from hm_envs.playtest.store import GameStore

RULES = {"spans": 3, "commitments": [0, 0, 0, 2, 3], "actions_per_day": 3, "windows": "teaching"}
SEATS = [{"name": "First guest"}, {"agent": "adaptive"}]


def evening(store, count, seats=SEATS, **options):
    game = hm_envs.make_game("bridge", 2, RULES)
    return [play_out(store.start(game, seats, seed=seed, **options), TwoStones, seed) for seed in range(count)]


def test_it_knows_people_by_name_until_it_is_told_to_forget(tmp_path, cli_here, monkeypatch):
    with GameStore(tmp_path) as store:
        tables = evening(store, 12)
        assert tables[0].view()["known_players"] is None
        assert tables[3].view()["known_players"] == "AI 2 knows First guest from 3 earlier games."
        strangers = evening(store, 5, memory=False) + evening(store, 1, [{"name": "Second guest"}, SEATS[1]])
        assert {table.view()["known_players"] for table in strangers} == {None}
        wins = [sum(table.history.status == "won" for table in some) for some in (strangers, tables[-6:])]
        assert wins[1] >= wins[0] + 3

    def says(*more):
        type_in(monkeypatch)
        seats = ("--seats", "first  GUEST,adaptive", "--set", "windows=teaching")
        return flowed(output(cli_here("play", "bridge", *seats, "--data", tmp_path, *more)))

    assert "from 12 earlier games" in says() and "earlier games" not in says("--no-memory")
    assert_refused(cli_here("playtests", "--forget", "First ghost", "--data", tmp_path), "First guest")
    output(cli_here("playtests", "--forget", "Second guest", "--data", tmp_path))
    assert "earlier games" in says()
    output(cli_here("playtests", "--forget", "first guest", "--data", tmp_path))
    assert "earlier games" not in says()


@pytest.fixture
def phone(tmp_path):
    with Server(tmp_path) as server, chromium() as browser:
        yield Visitor(browser, server, {"width": 390, "height": 664}, touch=True).visit(server.link), server


def test_a_designer_asks_what_if(phone):
    phone, server = phone

    def ask(games):
        with GameStore(server.folder) as store:
            evening(store, games, [{"name": "First guest"}, {"name": "Second guest"}])
        phone.open("#/tables")
        phone.open("#/playtests")
        if not phone.page.locator(".picked").count():
            phone.page.get_by_role("checkbox", name="First guest").tap()
            phone.page.get_by_text("What if a rule changed?").tap()
        phone.page.locator("[data-key=what-if-rule-0]").select_option("actions_per_day")
        phone.page.get_by_label("New value").fill("4")
        phone.button("Predict").tap()

    ask(2)
    phone.sees("too few games")
    ask(2)
    phone.sees("by First guest in 4 games")
    phone.sees("The model for Second guest rests only on")
    phone.sees("0 of 4", "form table")
    assert phone.fits()
    phone.page.get_by_label("New value").fill("400")
    phone.button("Predict").tap()
    phone.sees("Actions per day", ".prediction .problem")
    phone.page.get_by_text("What the AI remembers").tap()
    phone.button("Forget everyone").tap()
    phone.page.get_by_role("dialog").get_by_role("button", name="Forget").tap()
    phone.sees("The AI has forgotten everyone.")
