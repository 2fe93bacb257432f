"""The table's pages in Chromium, against a real server and database."""

import csv
import io
import json
import random
import re
import sqlite3
from contextlib import closing

import pytest
import tomli_w
from browsing import DESKTOP, PHONE, Visitor, best_move, other_site
from playwright.sync_api import expect
from serving import PERSON, TEACHING, Server, ai, answer, linux_only
from support import ROOT

SAMPLE = ROOT / "tests" / "samples" / "record-bridge.json"
TITLES = {"mountain": "Healing Mountain", "bridge": "Bridge to Lanka"}
ORDER = "windows quarry grove carrying measuring open_road"
SCREENS = {"desktop": DESKTOP, "phone": PHONE, "guest": PHONE}
SHORT = {"distance": 1, "rounds": 3}
SMALLEST_TEXT = """Math.min(...[...document.body.querySelectorAll("*")].map(
    (each) => parseFloat(getComputedStyle(each).fontSize)))"""
MARKUP = "<img src=x onerror=alert(1)><b>&amp;"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="module")
def visitors(browser, server):
    """Shared, since a new profile costs as much as most tests. The guest's has never held the host's key."""
    return {name: Visitor(browser, server, size) for name, size in SCREENS.items()}


@pytest.fixture(autouse=True)
def no_page_logs_an_error_or_asks_another_host(visitors):
    yield
    assert [fault for visitor in visitors.values() for fault in visitor.leave()] == []


@pytest.fixture
def host(visitors, server):
    return visitors["desktop"].visit(server.link)


@pytest.fixture
def phone(visitors, server):
    return visitors["phone"].visit(server.link)


def set_up(host, name, way):
    host.open("#/new")
    host.radio(TITLES[name]).check()
    host.radio(way).check()
    if "printed" in way:
        return
    if name == "bridge":
        host.page.get_by_label("Work windows").select_option("teaching")
    else:
        host.page.get_by_text("Change the rules").click()
        host.page.get_by_label("Deal number").fill("3")


def play_out(table, visitors, until=None, press=None):
    """Play well from each seat's own page, until the end or that many moves. Returns what was played."""
    played, deck = [], random.Random(0)
    while (view := table.settled())["status"] == "playing" and len(played) != until:
        visitor = visitors[(view["deciding"] or 0) % len(visitors)]
        visitor.catch_up(view)
        if view["chance"]:
            played.append(ORDER if view["game"] == "bridge" else deck.choice(view["chance"]["outcomes"]))
        else:
            played.append(best_move(view))
        visitor.play(played[-1], press)
    return played


def by_people(table):
    view = table.view()
    own = (None,) if view["way"] == "printed" else ()
    own += tuple(place for place, seat in enumerate(view["seats"]) if not seat["agent"])
    return [line["move"] for line in view["log"] if line["seat"] in own]


def assert_ended(table, *visitors):
    view = table.view()
    for visitor in visitors:
        visitor.sees({"won": "The table wins", "lost": "This plan fell short"}[view["status"]], ".turn")
        visitor.sees(view["epilogue"])
        assert visitor.fits()


def lost_bridge(server, **setup):
    """The first seat passes on a bridge that only two good players finish."""
    table = server.table(**{"seats": [PERSON, ai()], **setup})
    while table.settled()["status"] == "playing":
        answer(table.move("pass"))
    return table


def test_a_rules_file_fills_in_the_set_up(browser, tmp_path):
    rules = {"windows": ["grove", "none", "none", "quarry", "none"], "commitments": [0, 0, 0, 0, 2], "spans": 2}
    (tmp_path / "short.toml").write_text(tomli_w.dumps({"game": "bridge", "rules": rules}))
    with Server(tmp_path, "--rules", tmp_path / "short.toml", "--players", "3") as own:
        own.table()  # with a game to resume, the plain link would open the list of tables
        host = Visitor(browser, own, PHONE).visit(own.link)
        host.sees("These changed rules are filled in")
        host.page.get_by_role("button", name="Start the game").click()
        host.page.wait_for_url("**/#/table/*")
        setup = answer(own.get(f"tables/{host.page.url.rpartition('/')[2]}/setup"))
        assert (setup["game"], setup["rules"], len(setup["seats"])) == ("bridge", rules, 3)
        assert host.leave() == []


def test_a_newcomer_starts_a_game_with_one_click(browser, tmp_path):
    with Server(tmp_path) as fresh:
        host = Visitor(browser, fresh, PHONE).visit(fresh.link)
        assert fresh.key not in host.page.url
        expect(host.button("Start the game")).to_be_in_viewport()
        view = host.start().view()
        host.button("Rules").click()
        host.sees("GOAL", "dialog")
        host.context.close()
    assert [seat["agent"] for seat in view["seats"]] == [None, "teammate", "teammate"]
    assert (view["hints"], view["changed_rules"], host.faults) == (False, {}, [])


def test_round_one_screen_to_the_end_with_a_reload(host, name):
    set_up(host, name, "Round one screen")
    table = host.start()
    played = play_out(table, [host], until=3)
    host.page.reload()
    played += play_out(table, [host])
    assert by_people(table) == played
    assert_ended(table, host)
    said = next(line for line in reversed(table.view()["log"]) if line["explanation"])
    host.sees(said["explanation"], ".moves")

    host.radio("4").check()
    host.page.get_by_label("Anything to tell the designer?").fill("Tense")
    host.button("Save rating").click()
    host.sees("The rating of 4 is saved")
    assert [(rating["seat"], rating["score"], rating["text"]) for rating in table.events("rating")] == [(0, 4, "Tense")]


def test_two_browsers_to_the_end_with_a_reload_and_a_lost_connection(visitors, host, name):
    set_up(host, name, "On separate devices")
    host.page.get_by_label("Who plays seat 2").select_option("A person")
    if name == "mountain":
        host.page.get_by_label("Who plays seat 3").select_option("perfect")
    table = host.start()
    links = [host.page.get_by_label(f"Link for Player {seat}").input_value() for seat in (1, 2)]
    host.link("Sit here").first.click()
    host.sees("You are Player 1")
    guest = visitors["guest"].visit(links[1])
    guest.sees("You are Player 2")
    expect(guest.link("Playtests")).to_have_count(0)
    seats = [host, guest]
    played = play_out(table, seats, until=2)
    guest.page.reload()
    while table.settled()["deciding"] != 0:
        played += play_out(table, seats, until=1)

    guest.sees("Waiting for Player 1")
    expect(guest.page.locator("[data-move], [data-verb]")).to_have_count(0)
    guest.expected.append("net::ERR_INTERNET_DISCONNECTED")
    guest.context.set_offline(True)
    guest.sees("Connection lost", "#offline")
    played += play_out(table, seats, until=1)
    guest.context.set_offline(False)
    guest.catch_up(table.settled())
    expect(guest.page.locator("#offline")).to_be_empty()

    played += play_out(table, seats)
    assert by_people(table) == played
    assert table.view()["status"] == "won"
    assert_ended(table, host, guest)


def test_beside_the_printed_game_to_the_end_on_a_phone(phone, name):
    set_up(phone, name, "Beside the printed game")
    if name == "mountain":
        phone.sees("First, count the printed decks")
        assert phone.uncovered(phone.page.get_by_label("Tailwind cards"))
    assert phone.fits()
    table = phone.start()
    played = []
    while not any(line["explanation"] for line in table.settled()["log"][-1:]):
        played += play_out(table, [phone], until=1)
    phone.sees("Play this on the board", ".recent")
    phone.sees(table.view()["log"][-1]["move"], ".recent")
    expect(phone.page.locator(".choices, .chance")).to_be_in_viewport()
    assert phone.fits()
    played += play_out(table, [phone])
    assert by_people(table) == played
    assert all(draw["entered"] for draw in table.events("draw"))
    assert_ended(table, phone)


def test_the_printed_game_is_told_every_move_of_a_long_run_of_ais(server, phone):
    phone.sit(table := server.table(seats=[ai(), ai()], way="printed"))
    phone.catch_up(table.settled())
    assert len(table.moves()) > 10
    expect(phone.page.locator(".recent li b")).to_have_text(table.moves())


def test_entered_cards_are_echoed_and_moves_carried_out_are_not_asked_for_again(server, phone):
    phone.sit(table := server.table("mountain", [PERSON, ai()], SHORT, way="printed"))
    for card in ("dash", "rest"):
        phone.play(f"draw {card}")
    phone.sees("Drawn: Dash, Rest.", ".entered")
    while table.settled()["moves"] < 3:
        play_out(table, [phone], until=1)
    while table.settled()["chance"]:
        phone.sees("take ", ".recent")
        play_out(table, [phone], until=1)
    phone.sees("Player 1 decides, as Scout")
    expect(phone.page.locator(".recent")).to_have_count(0)


def test_a_stale_tab_plays_nothing_and_catches_up(server, host):
    table = server.table()
    host.page.route(news := re.compile(r"\?after="), lambda _: None)  # they hang, as on a dead line
    host.sit(table)
    answer(table.move("collect 1 stone"))
    host.expected.append("409")
    host.pick("pass")
    host.sees("The game has moved on")
    host.sees("Player 2 decides")
    host.page.unroute(news)
    assert table.moves() == ["collect 1 stone"]


@linux_only
def test_a_full_disk_is_shown_and_the_move_can_be_made_again(server, host):
    host.sit(table := server.table())
    host.expected.append("507")
    with server.full_disk():
        host.pick("pass")
        host.sees("is the disk full?", ".turn > [role=alert]")
        host.sees("Player 1 decides")
    host.play("pass")
    assert table.moves() == ["pass"]


def test_another_sites_page_can_neither_drive_nor_read_the_table_even_with_the_key(server, visitors):
    table, guest = server.table(), visitors["guest"]
    move = json.dumps({"version": table.view()["version"], "move": "pass"})
    attempts = """([url, key, body]) => Promise.allSettled([
        fetch(url, {headers: {Authorization: `Bearer ${key}`}}),
        fetch(`${url}/move`, {method: "POST", body, headers: {Authorization: `Bearer ${key}`}}),
        fetch(`${url}/move`, {method: "POST", body, mode: "no-cors"}),
    ]).then((results) => results.map((result) => result.status))"""
    with other_site() as address, guest.context.new_page() as page:
        page.goto(address)
        assert page.evaluate(attempts, [f"{server.origin}/api/{table.path}", server.key, move]) == ["rejected"] * 3
    assert table.moves() == []


def test_a_page_outlasts_a_restart_of_the_server(server, host):
    host.sit(table := server.table())
    host.play("collect 1 stone")
    host.expected.append("net::ERR_")
    server.kill()
    host.sees("Connection lost", "#offline")
    host.pick("pass")
    host.sees("The server did not answer")
    server.start()
    expect(host.page.locator("#offline")).to_be_empty()
    host.sees("That did not arrive", ".turn > [role=alert]")
    host.play("collect 1 timber")
    assert table.moves() == ["collect 1 stone", "collect 1 timber"]


def test_an_impossible_draw_offers_to_correct_the_printed_decks(host):
    set_up(host, "mountain", "Beside the printed game")
    host.page.get_by_label("Rest cards").fill("1")
    host.page.get_by_text("Change the rules").click()
    host.page.locator("[data-key=rule-rounds]").fill("2")
    host.button("Start the game").click()
    host.sees("These counts make 9 action cards, where the published game has 12.", "dialog")
    host.button("Start anyway").click()
    table = host.table()
    host.play("draw rest")
    host.expected.append("422")
    host.button("Rest None left").click()
    host.sees("there is no rest left", "dialog")
    host.page.get_by_label("Rest cards").fill("2")
    host.expected.append("400")
    host.button("Correct them and draw it").click()
    host.page.get_by_label("Our decks really hold that many").check()
    host.button("Correct them and draw it").click()
    host.sees("(3 of 4)")
    assert (table.view()["table"]["hand"]["rest"], table.view()["changed_rules"]) == (2, {"rounds": 2, "rest_cards": 2})
    assert len(table.events("recount")) == 1


@pytest.mark.parametrize(
    ("game", "rules", "wrong", "why", "right", "change"),
    [
        ("mountain", SHORT, "round", "should hold", "preparation", {"preparation": 7}),
        (
            "bridge",
            TEACHING,
            "convoy",
            "“Spans checked” is only 0",
            "depot-stone",
            {"reserve": {"stone": 14, "timber": 13}},
        ),
    ],
)
def test_the_host_corrects_a_position_and_the_record_says_so(server, host, game, rules, wrong, why, right, change):
    host.sit(table := server.table(game, rules=rules))
    host.button("More").click()
    host.button("Correct the position").click()
    host.expected.append("400")
    host.page.click(f"[data-key=fix-{wrong}-more]")
    host.button("Use this position").click()
    host.sees(why, "dialog")
    host.page.click(f"[data-key=fix-{wrong}-less]")
    host.page.click(f"[data-key=fix-{right}-less]")
    host.button("Use this position").click()
    host.sees("The host corrected the position", ".moves")
    assert table.view()["table"].items() >= change.items()
    assert len(table.events("correction")) == 1


def test_a_double_click_plays_one_move(server, host):
    host.sit(table := server.table("mountain", rules=SHORT, way="printed"))
    host.expected.append("409")
    # The same button enters the next card too, and here the answer comes between the two clicks.
    host.play("draw dash")
    host.page.mouse.down(click_count=2)
    host.page.mouse.up(click_count=2)
    host.play("draw rest", lambda button: button.dblclick())
    host.play("draw stride")
    assert by_people(table) == ["draw dash", "draw rest", "draw stride"]


def test_a_choice_that_is_not_allowed_says_why_and_is_recorded(server, host):
    host.sit(table := server.table())
    why = next(choice["why"] for choice in table.view()["choices"] if choice["move"] == "build stone")[1:]
    host.button(re.compile("Build.*not now")).click()
    host.expected.append("422")
    host.button(re.compile(f"Stone-led span.*Not allowed.*{why}")).click()
    host.sees(why, ".turn > [role=alert]")
    assert (table.moves(), [attempt["move"] for attempt in table.events("illegal")]) == ([], ["build stone"])


def test_a_delivery_that_nothing_fits_says_why_before_a_load_is_picked(server, host):
    host.sit(table := server.table(rules=TEACHING | {"spans": 1, "front_capacity": 3}))
    host.play("deliver 2 stone 1 timber")
    why = next(choice["why"] for choice in table.view()["choices"] if choice["move"] == "deliver 1 stone 0 timber")
    host.button(re.compile("Deliver.*not now")).click()
    host.sees(why[1:], ".sizes")


@pytest.mark.parametrize(("game", "rules"), [("mountain", SHORT), ("bridge", TEACHING | {"spans": 1})])
def test_a_game_is_played_by_keyboard_and_spoken(server, host, game, rules):
    host.sit(table := server.table(game, [PERSON, ai()], rules, seed=1))
    host.tab_to(host.button("Rules"))
    host.sees("GOAL", "dialog")
    host.page.keyboard.press("Escape")
    expect(host.button("Rules")).to_be_focused()

    def press(control):
        assert host.page.evaluate("document.activeElement !== document.body"), "the keyboard lost its place"
        host.tab_to(control)

    assert play_out(table, [host], press=press) == by_people(table)
    host.sees("The table wins", "#spoken[aria-live]")
    host.sees(table.moves()[-1], "#spoken[aria-live]")


def test_every_control_and_picture_has_a_name_and_every_page_fits_a_phone(server, phone):
    ended = lost_bridge(server)
    devtools = phone.context.new_cdp_session(phone.page)
    roles = {"button", "link", "textbox", "combobox", "radio", "checkbox", "spinbutton", "slider", "image", "dialog"}

    def check():
        nodes = [node for node in devtools.send("Accessibility.getFullAXTree")["nodes"] if not node["ignored"]]
        named = [(node["role"]["value"], node["name"]["value"]) for node in nodes if node["role"]["value"] in roles]
        assert len(named) > 3
        assert [role for role, name in named if not name.strip()] == [], phone.page.url
        assert phone.fits(), phone.page.url
        assert phone.page.evaluate(SMALLEST_TEXT) >= 11, phone.page.url

    long_names = [{"name": "W" * 40}, PERSON]
    playing = [server.table(seats=long_names), server.table("mountain", long_names, SHORT, way="devices")]
    for place in ("new", f"new/{ended.id}", "tables", "playtests", f"table/{ended.id}", f"table/{ended.id}/review"):
        phone.open(f"#/{place}")
        check()
    for table in playing:
        phone.sit(table)
        check()
        for name in ("More", "Correct the position"):
            phone.button(name).click()
            check()
    devtools.detach()


def test_in_bridge_advice_follows_a_proposal_and_the_seats_owner_decides(server, host):
    host.sit(table := server.table())
    expect(host.button("Hint")).to_have_count(0)
    host.button("Ask for advice").click()
    host.sees("Choose the action that you have in mind")
    assert table.events("advice") == []
    host.pick("pass")
    host.sees("It is your decision", ".advice")
    host.sees("It is your decision", "#spoken")
    assert table.moves() == []
    host.button("Keep mine: pass").click()
    host.sees("Player 2 decides")
    (advice,) = table.events("advice")
    assert table.moves() == [advice["proposal"]] == ["pass"] != [advice["move"]]


def test_hints_advice_and_take_backs_are_recorded(server, host):
    host.sit(table := server.table("mountain", rules=SHORT, seed=1))
    host.button("More").click()
    host.button("Allow hints").click()
    host.page.get_by_role("button", name="Hint", exact=True).click()
    host.sees("With best play afterwards", ".hint")
    host.button("Ask for advice").click()
    host.button("Take the advice").click()
    host.sees("as Navigator")
    assert table.moves() == [table.events("advice")[0]["move"]]
    host.button("Take back").click()
    host.sees("as Scout")
    assert (table.moves(), len(table.events("hint")), len(table.events("take_back"))) == ([], 1, 1)


def test_playing_again_with_changed_rules_seats_the_same_ai_and_deals_the_same_cards(server, host):
    first = server.table("mountain", [ai("ai"), {"name": "Tester"}], rules={})
    answer(first.send("abandon"))
    host.sit(first)
    host.link("Play again with changed rules").click()
    host.expected.append("400")
    host.page.locator("[data-key=rule-rounds]").fill("10")
    host.button("Start the game").click()
    host.sees("weather cards", ".start")
    host.page.locator("[data-key=rule-rounds]").fill("3")
    host.button("Start the game").click()
    host.button("Start anyway").click()
    old, new = first.view(), host.table().view()
    assert (new["changed_rules"], new["again_of"]) == ({"rounds": 3}, first.id)
    assert new["seats"] == old["seats"] == [{"name": "AI 1", "agent": "teammate"}, {"name": "Tester", "agent": None}]
    assert new["log"] == old["log"]
    host.sees("teammate was not trained for these rules")


def test_a_window_order_of_ones_own_must_be_whole(host):
    set_up(host, "bridge", "Round one screen")
    host.page.get_by_label("Work windows").select_option("chosen")
    for name in ("Quarry", "Grove", "Carrying", "Start the game"):
        host.button(name).click()
    host.sees("Under “Work windows”, tap the window for day 4 next", ".start")
    host.button("Measuring").click()
    assert host.start().view()["changed_rules"] == {"windows": ORDER.split()[1:]}


def test_review_shows_where_the_win_slipped_and_plays_on_from_there(server, host):
    host.sit(table := lost_bridge(server))
    review = answer(server.get(f"{table.path}/review"))
    before, slip = review["frames"][review["slipped"] - 1 :][:2]
    host.link("Review the game").click()
    host.sees(f"The win slipped away at move {slip['number']}")
    host.sees(f"'{slip['better']}' would have kept it", ".frame")
    expect(host.page.locator(".chart path.decision")).to_have_count(1)
    expect(host.page.locator(".chart rect.slack").first).to_be_visible()
    host.button("Next").click()
    host.sees(f"Move {slip['number'] + 1}.", ".frame")
    for _ in range(2):
        host.page.get_by_role("slider").press("ArrowLeft")
    host.sees(f"Move {before['number']}.", ".frame")
    host.button("Play on from here").click()
    again = host.table()
    assert (again.view()["played_on"], again.view()["table"]) == (table.id, before["board"]["table"])
    play_out(again, [host])
    host.sees("The table wins")
    assert table.view()["status"] == "lost"


def test_review_tells_luck_from_decisions(server, host):
    table = server.table("mountain", [ai(), ai()], {"distance": 2, "rounds": 4, "preparation": 4}, seed=5)
    table.settled()
    frames = answer(server.get(f"{table.path}/review"))["frames"]
    lucky = [place for place, frame in enumerate(frames) if place and frame["luck"]]
    host.open(f"#/table/{table.id}/review")
    host.page.get_by_role("slider").fill(str(lucky[0]))
    host.sees("lucky: the chance became", ".frame")
    expect(host.page.locator(".chart line.luck")).to_have_count(len(lucky))
    expect(host.page.locator(".chart .decision")).to_have_count(0)
    host.sees("The mix of cards in each deck is assumed", ".verdict")


def test_review_and_report_keep_a_correction_and_a_printed_game_apart(server, host):
    rules = TEACHING | {"spans": 1, "stone": 14}  # a variant that no other test plays
    table = server.table(rules=rules, way="printed")
    view = table.view()
    too_late = view["table"] | {"day": 2, "actions_taken": 9, "seat": 1}
    answer(table.send("correction", version=view["version"], table=too_late))
    answer(table.move("pass"))
    host.open(f"#/table/{table.id}/review")
    host.sees("Corrections of the position took 100 points", ".verdict")
    expect(host.page.locator(".chart .keys li")).to_have_text(["A correction"])
    host.link("Playtests").click()
    for text in ("Assisted", "Corrected1", "Beside the printed game: 1 game"):
        host.sees(text, "h2:has-text('stone: 14') + .group")


def test_the_lists_name_a_damaged_game_and_a_note_keeps_its_lines(server, host):
    whole, damaged = (lost_bridge(server, rules=TEACHING | {"stone": 13}) for _ in range(2))
    answer(whole.send("note", text="Too long.\nTry fewer days."))
    with closing(sqlite3.connect(server.folder / "playtests.sqlite3", isolation_level=None)) as db:
        db.execute("UPDATE games SET summary = '[]' WHERE id = ?", (damaged.id,))
        for page in ("Tables", "Playtests"):
            host.link(page).click()
            host.sees(page, "h1")
            host.sees(f"Game {damaged.id} is damaged")
        db.execute("DELETE FROM games WHERE id = ?", (damaged.id,))
    assert host.page.locator("h2:has-text('stone: 13') + .group q").inner_text() == "Too long.\nTry fewer days."


def test_the_playtests_page_its_csv_and_its_imports(server, host, tmp_path):
    rules = TEACHING | {"stone": 15}  # a variant that no other test plays
    tables = [lost_bridge(server, rules=rules) for _ in range(2)]
    answer(tables[0].send("rating", score=3, text="=1+1", seat=0))
    host.sit(server.table(seats=[PERSON, ai()], rules=rules))
    for name in ("More", "Abandon the game", "Abandon it"):
        host.button(name).click()
    host.sees("This game was abandoned")
    host.sit(tables[0])
    record = host.download("Export the record")

    host.link("Playtests").click()
    played = host.page.locator("h2:has-text('stone: 15') + .group")
    for text in ("AI: 1 perfect", "Unassisted", "Games2", "Won0% [0%, 66%]", "Rating3.0 (1)", "Commonest mistakepass"):
        expect(played).to_contain_text(text)
    expect(played.locator("+ .group")).to_contain_text("Abandoned")

    (tmp_path / "same.json").write_text(record, encoding="utf-8")
    (tmp_path / "edited.json").write_text(record.replace('"pass"', '"build stone"', 1), encoding="utf-8")
    host.expected.append("400")
    with host.page.expect_file_chooser() as chooser:
        host.button("Import records").click()
    chooser.value.set_files([SAMPLE, tmp_path / "same.json", tmp_path / "edited.json"])
    host.sees(f"{SAMPLE.name}: added")
    host.sees("same.json: already here, so it counts once")
    host.sees("edited.json: Move 1 ")

    def rows(name):
        return [row for row in csv.DictReader(io.StringIO(host.download(name))) if "stone=15" in row["variant"]]

    assert [(row["kind"], row["games"]) for row in rows("Figures as CSV")] == [("unassisted", "2"), ("abandoned", "1")]
    assert [row["text"] for row in rows("Notes as CSV")] == ["'=1+1"]


def test_names_and_notes_with_markup_stay_text(server, host, name):
    seats = [{"name": MARKUP}, {"name": MARKUP, "agent": "perfect"}]
    table = server.table(name, seats, SHORT if name == "mountain" else TEACHING, way="devices")
    answer(table.move(best_move(table.settled()), table.keys()[0]))

    def stays_text(where="main"):
        host.sees(MARKUP, where)
        expect(host.page.locator("img[src=x]")).to_have_count(0)

    host.sit(table)
    host.button("Note").click()
    host.page.get_by_label("What should the designer know?").fill(MARKUP)
    host.button("Save note").click()
    for where in (".tester-note", ".board", ".invite", ".turn h2"):
        stays_text(where)
    answer(table.send("abandon"))
    for place in ("tables", "playtests", f"table/{table.id}/review"):
        host.open(f"#/{place}")
        stays_text()


def test_a_broken_link_says_what_to_do(server, host):
    key = server.table(way="devices").keys()[0]
    host.expected.append("401")
    host.open(f"#/join/{key[:-3]}")
    host.sees("Open the whole link")
