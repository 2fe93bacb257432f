"""The table on a phone, by touch: where a group could be misled, and games from other packages."""

import io
import re
import zipfile

import pytest
from browsing import Visitor, best_move, chromium
from playwright.sync_api import expect
from serving import PERSON, TEACHING, Server, ai, answer, refusal, until
from support import ROOT, SAMPLES

PHONE = {"width": 390, "height": 664}
SHORT = {"distance": 1, "rounds": 3}
ENTRY_POINTS = "[hm_envs.games]\nford = ford:Ford\nharbour = outside_games:Harbour\nlost = no_such_module:Lost\n"
PREPARE = """
import sys
sys.path += {paths!r}
from table_support import let_every_ai_object
let_every_ai_object()
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (about := folder / "outside-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: outside\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text(ENTRY_POINTS)
    paths = [str(path) for path in (folder, ROOT / "tests", ROOT / "examples" / "ford")]
    with Server(folder, "--agent", "mine=random", first=PREPARE.format(paths=paths)) as server:
        yield server


@pytest.fixture(scope="module")
def phones(server):
    with chromium() as browser:
        yield [Visitor(browser, server, PHONE, touch=True) for _ in range(2)]


@pytest.fixture
def phone(phones, server):
    yield phones[0].visit(server.link)
    for each in phones:
        each.page.unroute_all(behavior="ignoreErrors")
    assert [fault for each in phones for fault in each.leave()] == []


def lost(server, **setup):
    table = server.table(**{"seats": [PERSON, ai()], **setup})
    while table.settled()["status"] == "playing":
        answer(table.move("pass"))
    return table


def write_note(phone, text):
    phone.press("Note")
    phone.page.get_by_label("What should the designer know?").fill(text)


def open_correction(phone):
    phone.press("More")
    phone.press("Correct the position")


def step(phone, key):
    phone.click(phone.page.locator(f"[data-key=fix-{key}]"))


@pytest.mark.parametrize("decision", ["Keep mine", "Take the advice"])
def test_a_reload_or_a_kill_between_a_proposal_and_its_decision_loses_nothing(server, phone, decision):
    phone.open("#/new")
    phone.radio("Bridge to Lanka").check()
    phone.page.get_by_label("Work windows").select_option("teaching")
    expect(phone.page.get_by_label("Each AI may speak up")).to_have_value("0")
    phone.page.get_by_label("Each AI may speak up").select_option("2")
    table = phone.start()
    phone.pick("pass")
    phone.sees("AI 2 objects: I would play", ".objection")
    objection = table.view()["objection"]
    phone.page.reload()
    phone.sees(objection["text"], ".objection")
    if decision == "Keep mine":
        phone.expected.append("net::ERR_")
        server.kill()
        phone.sees("Connection lost", "#offline")
        phone.press(decision)
        phone.sees("The server did not answer")
        server.start()
        phone.sees("That did not arrive")
        assert "did not answer" not in phone.page.inner_text("main")
    expect(phone.button(decision)).to_be_in_viewport()
    phone.press(decision)
    phone.sees("objected to “pass”", ".moves")
    phone.catch_up(table.settled())
    phone.play(silent := best_move(table.view()))  # with no further tap
    assert table.moves()[:3:2] == [objection["proposal" if decision == "Keep mine" else "move"], silent]
    assert [len(table.events(kind)) for kind in ("proposal", "objection")] == [2, 1]


def test_a_note_goes_on_ones_own_move_and_stays_there_through_a_take_back(server, phone):
    phone.sit(table := server.table(seats=[{"name": "Sam"}, ai(), {"name": "Sam"}]))
    phone.sees("Sam (seat 1) decides", ".turn h2")
    phone.play("pass")
    phone.sees("Sam (seat 3) decides", ".turn h2")
    write_note(phone, "A waste")
    phone.page.keyboard.press("Escape")
    phone.page.keyboard.press("Escape")
    phone.press("Keep writing")
    phone.page.get_by_label("Who is writing?").select_option("2")
    phone.press("Save note")
    phone.sees("Note by Sam (seat 3): A waste", ".moves li:has-text('pass')")
    phone.press("Take back “pass” and 1 AI move")
    expect(phone.page.locator(".undone li")).to_have_count(2)
    phone.play("collect 1 stone")
    phone.sees("on “pass”, which was taken back", ".moves .gone")
    expect(phone.page.locator(".undone")).to_have_count(0)
    assert [(note["move"], note["seat"]) for note in table.events("note")] == [(1, 2)]


def test_a_double_tap_on_save_note_plays_nothing(server, phone):
    phone.sit(table := server.table("mountain", rules=SHORT, seed=1))
    write_note(phone, "Twice")
    # The dialog is moved so that the button lies right over a move.
    move = phone.page.locator("[data-move]:not(.barred)").first.bounding_box()
    spot = move["x"] + move["width"] / 2, move["y"] + move["height"] / 2
    save = phone.button("Save note").bounding_box()
    shift = f"{spot[0] - save['x'] - 20}px {spot[1] - save['y'] - 20}px"
    phone.page.locator("dialog").evaluate("(box, shift) => (box.style.translate = shift)", shift)
    # The page's clock stands still, so that a busy machine can't stretch the double tap.
    phone.page.evaluate("Object.defineProperty(MouseEvent.prototype, 'timeStamp', { get: () => 1e9 })")
    phone.page.touchscreen.tap(*spot)
    expect(phone.page.locator("dialog")).to_have_count(0)
    phone.page.touchscreen.tap(*spot)
    phone.press("Rules")
    phone.sees("GOAL", "dialog")
    assert (table.moves(), len(table.events("note"))) == ([], 1)


def test_a_saved_rating_shows_after_a_reload_and_not_after_a_reopening(server, phone):
    phone.sit(table := lost(server))
    phone.radio("2").check()
    phone.press("Save rating")
    phone.sees("The rating of 2 is saved")
    phone.page.reload()
    phone.sees("The rating of 2 is saved")
    expect(phone.radio("2")).to_be_checked()
    phone.press("Take back")
    phone.sees("This game was lost before it was reopened")
    assert table.view()["ratings"] == []


def test_the_set_up_keeps_what_was_typed_and_speaks_its_own_language(server, phone):
    phone.open("#/new")
    rule = lambda key: phone.page.locator(f"[data-key=rule-{key}]")  # noqa: E731
    phone.click(phone.page.get_by_text("Change the rules"))
    rule("rounds").fill("10")
    phone.page.get_by_label("Name of seat 2").fill("Player 2")
    phone.page.get_by_label("Who plays seat 2").select_option("A person")
    phone.radio("Bridge to Lanka").check()
    rule("commitments").fill("0, 2, 0, 4, 5")
    phone.radio("Healing Mountain").check()
    expect(phone.page.get_by_label("Name of seat 2")).to_have_value("Player 2")
    phone.expected.append("400")
    phone.press("Start the game")
    phone.sees("“Rounds” is 10, more than the 9 weather cards: add “Calm cards”, “Gust cards”", ".start")
    rule("rounds").fill("2")
    phone.press("Start the game")
    phone.sees("No play can win under these rules", "dialog")
    phone.press("Go back")
    phone.radio("Bridge to Lanka").check()
    phone.page.get_by_label("Work windows").select_option("teaching")
    phone.press("Start the game")
    phone.sees("0, 2, 0, 4, 5 are played as 0, 2, 0, 4, 6", "dialog")
    phone.press("Start anyway")
    phone.table()
    expect(phone.page.locator(".play > .top p")).to_have_text("Round one screen · Windows: teaching")
    setup = {"game": "bridge", "seats": [PERSON] * 2, "rules": {"windows": ["grove", "open_road"]}}
    assert refusal(server.post("tables", setup), 400).endswith("window names, not Grove, Open road")


def test_what_a_decision_needs_is_in_view(server, phone):
    phone.sit(server.table(hints=True))
    phone.press("Collect")
    phone.sees("Not 3 stone:", ".sizes")
    phone.press("Deliver")
    expect(phone.page.locator(".stocks")).to_be_in_viewport()
    phone.sees("Depot: 3 stone, 3 timber (holds 8)", ".stocks")
    phone.press("Ask for advice")
    phone.pick("pass")
    phone.sees("It is your decision", ".advice")
    phone.press("Hint")
    expect(phone.page.locator(".hint")).to_be_in_viewport()
    phone.press("More")
    phone.press("Turn hints off")
    expect(phone.page.locator(".hint")).to_have_count(0)
    phone.button("Keep mine").evaluate("button => button.scrollIntoView()")
    phone.press("Keep mine")
    phone.sees("Player 2 decides")
    expect(phone.page.locator(".turn h2")).to_be_in_viewport()
    phone.sit(server.table("mountain", rules=SHORT))
    phone.sees("Goal: reach the Mountain and bring it back to Camp by the end of round 3", ".board")


def test_beside_the_printed_game_a_take_back_lists_what_to_undo(server, phone):
    phone.sit(table := server.table(seats=[ai(), PERSON], way="printed"))
    phone.catch_up(table.settled())
    phone.play("pass")
    phone.catch_up(table.settled())
    played = table.moves()
    phone.press("Take back")
    phone.sees("undo this on the board", ".undone")
    expect(phone.page.locator(".undone li b")).to_have_text(played[:0:-1])
    expect(phone.page.locator(".recent")).to_have_count(0)
    open_correction(phone)
    step(phone, "provisions_used-more")
    phone.press("Use this position")
    phone.press("Take back the correction")
    phone.press("Take it back")
    phone.sees("The correction", ".undone")


def test_on_separate_devices_all_see_a_take_back_and_only_its_owner_sees_advice(server, phone, phones):
    table = server.table(way="devices")
    first, second = table.keys()
    guest = phones[1].visit(f"{server.origin}/#/join/{second}")
    answer(table.send("advice", first, version=table.view()["version"], proposal="pass"))
    assert table.view(second)["advice"] is None
    answer(table.move("pass", first))
    guest.sees("Your decision")
    answer(table.send("takeback", first, version=table.view()["version"]))
    guest.sees("Taken back by Player 1", ".undone")
    guest.sees("Player 1: pass", ".undone")
    answer(table.send("abandon"))
    answer(table.send("rating", first, score=1, text="in confidence"))
    for part in ("", "/review", "/record"):
        sent = [server.get(table.path + part, key=key).text for key in (first, second)]
        assert ["in confidence" in text for text in sent] == [True, False]


def test_the_correction_form_shows_the_real_position(server, phone):
    phone.sit(table := server.table())
    open_correction(phone)
    step(phone, "depot-stone-less")
    phone.page.get_by_label("Day 2").select_option("quarry")
    phone.sees("Quarry lies on two days", "dialog")
    expect(phone.button("Use this position")).to_have_count(0)
    phone.press("Close")
    open_correction(phone)
    expect(phone.page.get_by_label("Day 2")).to_have_value("grove")
    phone.sees("3", "dialog [aria-label='Depot stone'] b")
    answer(table.move("collect 1 stone"))
    phone.expected.append("409")
    phone.press("Use this position")
    phone.sees("The form now shows the latest position", "dialog")
    phone.sees("4", "dialog [aria-label='Depot stone'] b")
    for _ in range(4):
        phone.page.tap("[data-key=fix-spent-more]")  # quickly, since a stepper takes every tap
    phone.sees("With all 5 counters spent, the day is over", "dialog")
    step(phone, "spent-less")
    phone.press("Use this position")
    phone.sees("The host corrected the position", ".moves")
    assert table.view()["table"]["actions_taken"] == 4


def test_a_weak_connection_enters_nothing_twice_and_drops_no_card(server, phone):
    phone.sit(table := server.table("mountain", rules=SHORT, way="printed"))
    phone.expected.append("net::ERR_")
    phone.page.route("**/draw", lambda route: (route.fetch(), route.abort()), times=1)
    phone.play("draw dash")
    expect(phone.page.locator(".turn > [role=alert]")).to_be_empty()
    held = []
    phone.page.route("**/draw", lambda route: held.append(route), times=1)
    phone.pick("draw rest")
    phone.sees("Sending Rest…", ".sending")
    phone.pick("draw stride")
    phone.sees("Sending Rest, Stride…", ".sending")
    held[0].continue_()
    phone.sees("Drawn: Dash, Rest, Stride.", ".entered")
    assert [draw["outcome"] for draw in table.events("draw")] == ["draw dash", "draw rest", "draw stride"]


def test_a_review_keeps_its_move_and_lets_a_person_take_an_ais_seat(server, phone):
    table = lost(server)
    phone.open(f"#/table/{table.id}/review/9")
    phone.press("Next")
    phone.page.reload()
    phone.sees("Move 10. AI 2", ".frame")
    expect(phone.page.locator(".frame")).to_be_in_viewport()
    phone.press("Play this move yourself")
    phone.sees("No play can win from this position", "dialog")
    phone.press("Play on anyway")
    view = phone.table().view()
    assert (view["moves"], view["can_move"], view["seats"][1]) == (9, True, {"name": "Player 2", "agent": None})


def test_a_deal_that_could_never_be_won_names_no_move(server, phone):
    table = server.table(
        "mountain", [ai(), ai()], {"distance": 2, "rounds": 2, "hand_size": 1, "preparation": 8}, seed=0
    )
    table.settled()
    assert answer(server.get(f"{table.path}/review"))["slipped"] == 0
    phone.open(f"#/table/{table.id}/review")
    phone.sees("No play could have won this deal")
    assert "move 0" not in phone.page.inner_text("main")


def test_playtests_compares_filters_and_leads_to_a_notes_move(server, phone):
    tables = [lost(server, rules=TEACHING | {"stone": stone}, seats=[PERSON, ai("mine")]) for stone in (14, 15)]
    lost(server)  # for the filter to leave out
    for number in range(1, 12):
        answer(tables[0].send("note", text=f"Remark {number}.", move=min(number, 10)))
    phone.open("#/playtests")
    phone.page.locator("[data-key=filter-Seats]").select_option("2 seats, AI: 1 mine")
    expect(phone.page.locator(".group")).to_have_count(2)
    expect(phone.page.locator(".comparison tr:has-text('Rules') td")).to_have_text([re.compile("14"), re.compile("15")])
    expect(phone.page.locator(".notes q")).to_have_text([f"Remark {number}." for number in range(11, 1, -1)])
    assert phone.fits()
    expect(phone.page.get_by_text("The largest group won")).to_be_in_viewport()
    phone.click(phone.link("move 5, 'pass'"))
    phone.sees("Remark 5.", ".frame")


def test_an_import_outlasts_leaving_the_page_and_games_are_exported_and_deleted(server, phone):
    phone.open("#/playtests")
    held = []
    phone.page.route("**/records", lambda route: held.append(route), times=1)
    phone.page.set_input_files("input[type=file]", [SAMPLES / f"record-{name}.json" for name in ("mountain", "bridge")])
    phone.click(phone.link("Tables"))
    phone.sees("Tables", "h1")
    held[0].continue_()
    phone.click(phone.link("Playtests"))
    expect(phone.page.locator(".imported .notice")).to_have_text("Records: 2 added.")
    with phone.page.expect_download() as started:
        phone.press("Export all records")
    names = zipfile.ZipFile(io.BytesIO(started.value.path().read_bytes())).namelist()
    assert (
        len(names) == sum(map(len, answer(server.get("tables")).values())) and "bridge-895e8a1bd6a2bfbf.json" in names
    )
    phone.click(phone.link("Tables"))
    phone.click(phone.page.locator("[data-key=delete-895e8a1bd6a2bfbf]"))
    phone.press("Delete it")
    expect(phone.page.locator("[data-key=delete-895e8a1bd6a2bfbf]")).to_have_count(0)
    refusal(server.get("tables/895e8a1bd6a2bfbf"), 404)


def test_games_from_outside_get_a_plain_table_and_a_broken_one_costs_only_itself(server, phone):
    assert [game["name"] for game in answer(server.get("games"))] == ["mountain", "bridge", "ford", "harbour"]
    phone.open("#/new")
    phone.sees("Game Night Labs", "footer")
    phone.radio("Ford").check()
    table = phone.start()
    while (view := table.settled())["status"] == "playing":
        phone.catch_up(view)
        phone.sees(view["facts"]["text"].splitlines()[1], ".board pre")
        phone.play("step")
    assert any(line["explanation"] for line in view["log"]) and phone.fits()
    phone.click(phone.link("Review the game"))
    phone.sees("What decided it")
    assert "Game Night Labs" not in phone.page.inner_text("body")

    phone.sit(table := server.table("harbour", rules={}, way="printed"))
    phone.play("draw high wind")
    phone.sees("Drawn: High wind.", ".entered")
    open_correction(phone)
    step(phone, "boats-2-more")
    phone.press("Use this position")
    until(lambda: table.view()["table"]["boats"] == [0, 1])
    phone.play("Load 3")
    phone.sees("boats: [3, 1]", ".board")
