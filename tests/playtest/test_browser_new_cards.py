"""New cards and subclasses in Chromium: their set-up, their faces on the board, the printed game and the review."""

import os
from pathlib import Path

import pytest
from browsing import DESKTOP, PHONE, Visitor, best_move
from playwright.sync_api import expect
from serving import PERSON, Server, ai
from support import ROOT

FILES = [ROOT / "examples" / name for name in ("two_routes.py", "daily_windows.py")]
SMALL = {"distance": 2, "rounds": 5, "hand_size": 2, "supply_size": 1}
STORMY = SMALL | {"new_weather": {"ice_storm": {"cards": 2, "first_edge": 2}}, "new_actions": {"glide": {"edges": 3}}}
FERRY = {"spans": 1, "actions_per_day": 2, "new_windows": {"ferry": {"deliver": 6, "check": 1}}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    first = "import hm_envs\n" + "".join(f"hm_envs.make_game({str(file)!r})\n" for file in FILES)
    with Server(tmp_path_factory.mktemp("server"), first=first) as server:
        yield server


@pytest.fixture
def host(browser, server, request):
    visitor = Visitor(browser, server, getattr(request, "param", DESKTOP)).visit(server.link)
    yield visitor
    assert visitor.leave() == []
    visitor.context.close()


def look(host, name):
    """With PICTURES set to a folder, the pages are saved there, for a person to look at."""
    assert host.fits()
    if folder := os.environ.get("PICTURES"):
        host.page.screenshot(path=Path(folder, f"{name}-{host.page.viewport_size['width']}.png"), full_page=True)


def control(host, key):
    return host.page.locator(f'[data-key="{key}"]')


def test_a_group_adds_a_storm_plays_it_beside_an_ai_and_reviews_it(host):
    host.open("#/new")
    control(host, "rules").click()
    for key, value in (SMALL | {"calm_cards": 0, "gust_cards": 0}).items():
        control(host, f"rule-{key}").fill(str(value))
    control(host, "new-new_weather").fill("Storm")
    control(host, "new-new_weather").press("Enter")
    control(host, "rule-new_weather.storm.cards").fill("5")
    control(host, "rule-new_weather.storm.first_edge").fill("2")
    control(host, "seat-1").select_option("")
    control(host, "seat-2").select_option("perfect")
    control(host, "seed").fill("1")
    look(host, "set-up")
    table = host.start()
    assert table.view()["changed_rules"]["new_weather"] == {"storm": {"cards": 5, "first_edge": 2}}
    host.sees("storm first edge: 2")
    expect(host.page.locator(".board .card.new").first).to_contain_text("+2Storm+2 cost")
    while (view := table.settled())["status"] == "playing":
        host.catch_up(view)
        host.play(best_move(view))
    assert "weather storm" in table.moves()
    host.click(host.link("Review"))
    host.sees("Review of Healing Mountain")
    for _ in range(1 + table.moves().index("weather storm")):
        host.press("Next")
    expect(host.page.locator(".board .card.in-play")).to_contain_text("Storm")
    look(host, "review")


@pytest.mark.parametrize("host", [DESKTOP, PHONE], indirect=True)
def test_a_printed_game_takes_new_cards_and_their_counts(host, server):
    host.sit(table := server.table("mountain", [PERSON], STORMY, way="printed"))
    for card in ("glide", "dash", "rest"):
        host.play(f"draw {card}")
    look(host, "drawing")
    for step in ("draw ice_storm", "draw ice_storm", "weather ice_storm"):
        host.play(step)
    expect(control(host, "move-play glide")).to_contain_text("Costs 4, to the Mountain")
    look(host, "navigator")
    control(host, "more").click()
    host.press("Correct the decks")
    host.page.get_by_label("Ice storm cards").fill("3")
    host.press("Correct them")
    host.sees("Weather stock 10")
    control(host, "more").click()
    host.press("Correct the position")
    control(host, "fix-hand-glide-less").click()
    control(host, "fix-hand-stride-more").click()
    host.press("Use this position")
    expect(control(host, "move-play glide")).to_contain_text("no Glide in the hand")
    assert table.view()["table"]["hand"] == {"stride": 1, "dash": 1, "rest": 0, "glide": 0}


@pytest.mark.parametrize("host", [DESKTOP, PHONE], indirect=True)
def test_a_new_window_is_laid_beside_the_printed_game(host, server):
    host.sit(table := server.table("bridge", [PERSON, PERSON], FERRY, way="printed"))
    for window in (order := ["ferry", "grove", "quarry", "open_road", "carrying"]):
        control(host, f"window-{window}").click()
    look(host, "windows")
    host.press("Start with these windows")
    expect(host.page.locator(".day.today")).to_contain_text("Ferrydeliver 6, check 1")
    host.play("deliver 3 stone 3 timber")
    look(host, "ferry")
    assert table.view()["table"]["windows"] == order


def test_a_subclass_keeps_the_board_and_shows_what_it_adds(host, server):
    host.sit(table := server.table("two_routes", [PERSON, ai()], SMALL))
    look(host, "routes")
    host.play("route pass")
    host.catch_up(table.settled())
    expect(host.page.locator(".board .more")).to_have_text("Route: pass")
    expect(host.page.locator(".scene")).to_contain_text("Edges cost 2 out, 3 home")
    look(host, "pass")
    control(host, "more").click()
    host.press("Correct the position")
    control(host, "fix-route").select_option(label="Coast")
    look(host, "correction")
    host.press("Use this position")
    expect(host.page.locator(".scene")).to_contain_text("2 edges to the Mountain")


def test_a_subclass_with_its_own_draws_is_played_beside_the_printed_game(host, server):
    host.sit(server.table("daily_windows", [PERSON, PERSON], {"spans": 1, "actions_per_day": 1}, way="printed"))
    for step in ("draw grove", "pass", "draw open_road"):
        host.play(step)
    expect(host.page.locator(".days b")).to_have_text(["Grove", "Open road", *["Face down"] * 3])
    expect(host.page.locator(".board .more")).to_have_text("Unseen: 1 quarry, 1 carrying, 1 measuring")
    look(host, "daily")
