"""The table on a phone, by touch, over a line that is slow or loses answers: no tap and no typed word goes astray."""

import re

import pytest
from browsing import PHONE, Visitor, best_move, chromium
from mixed_steps import CORRECTION, ORDERS, RULES, SEATS, Group
from playwright.sync_api import expect
from serving import PERSON, TEACHING, Server, ai, answer, until
from support import EASY, ROOT

PREPARE = f"""
import sys
sys.path.append({str(ROOT / "tests")!r})
from table_support import object_to_slips
from hm_envs.playtest.ai_seat import AiSeat
AiSeat.advise = object_to_slips
"""
SHORT_BRIDGE = EASY["bridge"] | {"actions_per_day": 1}
PEOPLE = [{"name": "Ana"}, {"name": "Ben"}]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), first=PREPARE) as server:
        yield server


@pytest.fixture(scope="module")
def visitor(server):
    with chromium() as browser:
        yield Visitor(browser, server, PHONE, touch=True)


@pytest.fixture
def phone(visitor, server):
    visitor.expected.append("net::ERR_")
    yield visitor.visit(server.link)
    visitor.page.unroute_all(behavior="ignoreErrors")
    assert visitor.leave() == []


def hold(phone, action):
    """The next such request waits in the result until the test lets it go on."""
    held = []
    phone.page.route(f"**/{action}", lambda route: held.append(route), times=1)
    return held


def lose_answer(phone, action):
    phone.page.route(f"**/{action}", lambda route: (route.fetch(), route.abort()), times=1)


def key(phone, name):
    return phone.page.locator(f'[data-key="{name}"]')


def dealing(server, phone, *cards):
    table = server.table("mountain", rules=EASY["mountain"], way="printed")
    for card in cards:
        answer(table.send("draw", version=table.view()["version"], outcome=card))
    phone.sit(table)
    return table


def cards_of(table):
    return [line["move"].removeprefix("draw ") for line in table.view()["log"]]


def lost(server, seats=PEOPLE):
    table = server.table(seats=seats, rules=SHORT_BRIDGE)
    while table.settled()["status"] == "playing":
        answer(table.move("pass"))
    return table


def open_menu(phone, item):
    phone.press("More")
    phone.press(item)


def game_count(server):
    tables = answer(server.get("tables"))
    return len(tables["playing"]) + len(tables["ended"])


def test_take_back_stays_under_the_finger(server, phone):
    table = dealing(server, phone, "dash", "rest")
    box = key(phone, "take-back").bounding_box()
    for left in (["dash"], [], []):
        phone.page.wait_for_timeout(500)  # each is a tap of its own
        phone.page.touchscreen.tap(box["x"] + box["width"] - 10, box["y"] + box["height"] / 2)
        expect(phone.page.locator(".play")).to_have_attribute("data-steps", str(len(left)))
        assert (key(phone, "take-back").bounding_box(), cards_of(table)) == (box, left)


def test_on_a_slow_line_every_tap_is_carried_out_or_refused_in_words(server, phone):
    table = dealing(server, phone, "dash")
    held = hold(phone, "draw")
    phone.pick("draw rest")
    phone.press("Take back Rest")
    phone.pick("draw stride")
    phone.sees("Sending Rest, the take-back, Stride…", ".turn > .sending")
    held[0].continue_()
    phone.sees("Drawn: Dash, Stride.", ".entered")

    held = hold(phone, "takeback")
    phone.press("Take back Stride")
    phone.press("Taking back")
    phone.pick("draw rest")
    held[0].continue_()
    phone.sees("Drawn: Dash, Rest.", ".entered")
    phone.sees("A second take-back was not sent", ".turn > [role=alert]")

    held = hold(phone, "draw")
    phone.pick("draw dash")
    phone.pick("draw stride")
    held[0].abort()
    phone.sees("Not entered: Dash, Stride.", ".turn > [role=alert]")
    assert cards_of(table) == ["dash", "rest"]


def test_a_correction_says_that_it_is_sending_and_is_saved_once(server, phone):
    phone.sit(table := server.table(rules=SHORT_BRIDGE))
    open_menu(phone, "Correct the position")
    phone.click(key(phone, "fix-checked-more"))
    phone.expected.append("400")
    phone.press("Use this position")
    phone.sees("“Spans checked” is 1, but “Spans built” is only 0", "dialog")
    phone.click(key(phone, "fix-checked-less"))
    phone.click(key(phone, "fix-depot-stone-less"))
    held = hold(phone, "correction")
    phone.press("Use this position")
    expect(phone.page.locator("dialog .sending")).to_be_in_viewport()
    held[0].fetch()
    held[0].abort()
    expect(phone.page.locator("dialog")).to_have_count(0)
    assert len(table.events("correction")) == 1

    phone.sit(table := server.table("mountain", rules=EASY["mountain"] | {"hand_size": 1}))
    open_menu(phone, "Correct the position")
    card = next(card for card, count in table.view()["table"]["hand"].items() if count)
    phone.click(key(phone, f"fix-hand-{card}-less"))
    phone.press("Use this position")
    phone.sees("“Hand” should hold 1 card at this point, not 0", "dialog")


def test_a_lost_answer_starts_no_second_game(server, phone):
    phone.open(f"#/table/{lost(server).id}/review/1")
    for action, label in (("play-on", "Play this move again"), ("tables", "Start the game")):
        before = game_count(server)
        lose_answer(phone, action)
        phone.press(label)
        phone.sees("The server did not answer")
        phone.press(label)
        table = phone.table()
        assert game_count(server) == before + 1
        phone.open(f"#/new/{table.id}")


def test_a_seat_reads_an_objection_and_what_the_host_corrected(server, phone):
    seats = [{"name": "Samantha"}, {"name": "Samantha"}, ai("adaptive")]
    table = server.table(seats=seats, rules=SHORT_BRIDGE | {"actions_per_day": 3}, way="devices", advice=1, hints=True)
    first, second = table.keys()
    phone.open(f"#/join/{second}")
    phone.sees("Goal: build and check the spans", ".board")
    expect(phone.page.locator(".counters .seat-number")).to_have_text(["Seat 1, ", "Seat 2, "])
    answer(table.move("pass", first))
    phone.sees(table.view()["objection"]["text"], ".objection")
    expect(phone.button("Keep mine")).to_have_count(0)
    answer(table.move("pass", first))
    phone.sees("A hint, advice or taking back a move makes this game count as assisted.")
    answer(table.send("takeback", first, version=table.view()["version"]))
    phone.sees("“pass” was played, and taken back.", ".moves")
    view = table.view()
    answer(table.send("correction", version=view["version"], table=view["table"] | {"actions_taken": 1}))
    phone.sees("The host corrected the position: Counters spent from 0 to 1.", ".turn")
    phone.open(f"#/table/{table.id}/review/0")
    phone.sees("“pass” was played, and taken back.", ".frame")


def test_a_deleted_game_loses_its_buttons(server, phone):
    phone.sit(table := server.table(rules=SHORT_BRIDGE))
    phone.expected.append("404")
    answer(table.send("delete"))
    phone.sees("This game was deleted", "h1")
    expect(phone.page.locator("main button")).to_have_count(0)


def test_a_printed_game_questions_odd_decks_and_says_when_it_is_won(server, phone):
    table = dealing(server, phone)
    open_menu(phone, "Correct the decks")
    phone.page.get_by_label("Rest cards").fill("5")
    phone.expected.append("400")
    phone.press("Correct them")
    phone.sees("These counts make 13 action cards, where the published game has 12.", "dialog")
    phone.page.get_by_label("Dash cards").fill("3")
    phone.press("Correct them")
    phone.sees("The host corrected the decks: Dash from 4 to 3, Rest from 4 to 5.", ".turn")
    while not (view := table.view())["closing"]:
        draw = view["chance"] and table.send("draw", version=view["version"], outcome=view["chance"]["outcomes"][0])
        answer(draw or table.move(best_move(view)))
    phone.sees("the game is won once this round is closed", ".turn")


def test_one_screen_asks_each_person_for_a_rating_and_lists_a_later_one(server, phone):
    phone.sit(table := lost(server))
    phone.radio("2").check()
    phone.press("Save rating")
    phone.sees("Saved: Ana rated it 2.")
    phone.radio("5").check()
    phone.page.reload()
    phone.press("Save rating")
    phone.sees("Saved: Ana rated it 2, Ben rated it 5.")
    expect(phone.button("Save rating")).to_have_count(0)
    phone.press("Take back")
    phone.sees("Taken back", ".undone")
    phone.play("pass")
    phone.radio("4").check()
    phone.press("Save rating")
    phone.sees("since the game was reopened")
    assert [(own["seat"], own["score"]) for own in table.events("rating")] == [(0, 2), (1, 5), (0, 4)]
    phone.open("#/playtests")
    phone.sees("Ana, rated 4 after reopening")


def test_a_note_outlasts_back_and_a_reload_and_is_on_the_move_just_taken_back(server, phone):
    table = server.table(seats=PEOPLE, rules=SHORT_BRIDGE)
    for move in ("pass", "collect 1 stone"):
        answer(table.move(move))
    phone.sit(table)
    phone.press("Take back")
    phone.sees("Taken back", ".undone")
    phone.press("Note")
    (text := phone.page.get_by_label("What should the designer know?")).fill("A slip")
    phone.page.go_back()
    expect(text).to_have_count(0)
    phone.page.go_forward()
    expect(text).to_have_value("A slip")
    phone.page.reload()
    expect(text).to_have_value("A slip")
    phone.press("Save note")
    phone.sees("Note by Ben on “collect 1 stone”, which was taken back: A slip", ".moves")
    phone.page.reload()
    phone.sees("Ben decides")
    expect(text).to_have_count(0)


def test_the_set_up_outlasts_a_reload_and_offers_only_what_its_ais_can_do(server, phone):
    phone.open("#/new")
    before, label = game_count(server), phone.page.get_by_label
    speaks, remembers = label("Each AI may speak up"), label("Let the AI remember people")
    phone.radio("Bridge to Lanka").check()
    label("Name of seat 1").fill("Cleo")
    phone.page.keyboard.press("Enter")
    expect(label("Name of seat 2")).to_be_focused()
    assert (speaks.is_visible(), remembers.is_visible()) == (True, False)
    label("Work windows").select_option("teaching")
    phone.click(phone.page.get_by_text("Change the rules"))
    key(phone, "rule-spans").fill("1")
    remembers.uncheck()
    label("Who plays seat 2").select_option("casual")
    assert (speaks.is_visible(), remembers.is_visible()) == (False, False)
    label("Who plays seat 2").select_option("adaptive")
    phone.page.reload()
    expect(label("Name of seat 1")).to_have_value("Cleo")
    assert game_count(server) == before
    phone.press("Start the game")
    phone.sees("The commitments 0, 2, 0, 4, 6 are played as 0, 1, 0, 1, 1", "dialog")
    phone.press("Start anyway")
    table = phone.table()
    assert table.view()["changed_rules"] == TEACHING | {"spans": 1}
    phone.page.go_back()
    expect(label("Name of seat 1")).to_have_value("Cleo")
    phone.press("Start afresh")
    expect(label("Name of seat 1")).to_have_value("")
    phone.open(f"#/new/{table.id}")
    expect(remembers).not_to_be_checked()


def test_the_page_lists_whom_the_ai_remembers_and_forgetting_reaches_an_open_table(server, phone):
    seats = [{"name": "Dev"}, ai("adaptive")]
    lost(server, seats)
    phone.sit(server.table(seats=seats, rules=SHORT_BRIDGE))
    phone.sees("AI 2 knows Dev from 1 earlier game.")
    answer(server.post("forget", {"name": None}))
    expect(phone.page.locator(".cautions")).not_to_contain_text("knows")
    lost(server, [{"name": "Eli"}, PERSON])
    phone.open("#/playtests")
    phone.click(phone.page.get_by_text("What the AI remembers"))
    expect(phone.page.locator(".remembered li > span")).to_have_text(["Eli, from 1 game"])
    phone.press("Forget Eli")
    phone.click(key(phone, "confirm"))
    phone.sees("It remembers nobody.")


class PhoneAtTable:
    """The group's requests as taps, and its instructions as the page words them."""

    def __init__(self, phone, table):
        self.phone, self.table = phone, table
        phone.sit(table)

    def view(self):
        return self.table.settled()

    def _tap(self, action, loses_answer, taps):
        before = self.view()["version"]
        if loses_answer:
            lose_answer(self.phone, action)
        taps()
        until(lambda: self.phone.page.wait_for_timeout(10) or self.view()["version"] > before)
        expect(self.phone.page.locator("dialog")).to_have_count(0)
        expect(self.phone.page.locator(".play")).to_have_attribute("data-changed", str(self.view()["changed"]))

    def enter(self, name, loses_answer):
        self._tap("draw", loses_answer, lambda: self.phone.pick(name))

    def move(self, name, loses_answer):
        decide = lambda: self.phone.click(key(self.phone, f"decide-{name}"))  # noqa: E731
        self._tap("move", loses_answer, decide if self.view()["objection"] else lambda: self.phone.pick(name))

    def take_back(self, loses_answer):
        def taps():
            asks = self.view()["take_back"][0]["kind"] == CORRECTION
            self.phone.press("Take back")
            if asks:
                self.phone.press("Take it back")

        self._tap("takeback", loses_answer, taps)

    def correct_windows(self, windows, loses_answer):
        open_menu(self.phone, "Correct the position")
        for day in (1, 2):
            key(self.phone, f"fix-window-{day}").select_option(windows[day - 1])
        self._tap("correction", loses_answer, lambda: self.phone.press("Use this position"))

    def recount(self, counts, loses_answer):
        open_menu(self.phone, "Correct the decks")
        for name, count in counts.items():
            key(self.phone, f"count-{name}").fill(str(count))
        self._tap("recount", loses_answer, lambda: self.phone.press("Correct them"))

    def to_undo(self):
        lines = self.phone.page.locator(".undone li").all_inner_texts()
        moves = (re.match(r".*?: (.*?) \(", line) for line in lines)
        return [
            move[1] if move else "draw" if line.startswith("Drawn") else CORRECTION
            for move, line in zip(moves, lines, strict=True)
        ]

    def to_play(self):
        return self.phone.page.locator(".recent li b").all_inner_texts()

    def agrees_with(self, position):
        if "depot" in position:
            for area in ("depot", "front"):
                self.phone.sees("{stone} stone, {timber} timber".format(**position[area]), f".area.{area}")
            days = [name.replace("_", " ").capitalize() for name in position["windows"] or "?????"]
            expect(self.phone.page.locator(".day > b")).to_have_text(days)
        else:
            self.phone.sees(f"Preparation {position['preparation']} of", ".board")
            for pile in ("hand", "supply"):
                cards = self.phone.page.locator(f".cards[aria-label={pile.title()}]").inner_text()
                assert {card: cards.count(card.title()) for card in position[pile]} == position[pile]


def test_a_corrected_deal_keeps_the_ais_instruction_or_says_to_undo_it(server, phone):
    page = PhoneAtTable(phone, server.table("bridge", SEATS, RULES["bridge"], way="printed"))
    page.enter(" ".join(["windows", *ORDERS[0]]), False)
    told = page.to_play()
    page.table.send(
        "correction",
        version=page.view()["version"],
        table=page.view()["table"] | {"windows": [*ORDERS[0][:2], *ORDERS[0][:1:-1]]},
    )
    phone.sees("The host corrected the deal: Windows from", ".turn")
    assert page.to_play() == told and told[0].endswith("stone")
    page.correct_windows(ORDERS[1], False)
    phone.sees("The corrected deal rules this out", ".undone")
    assert page.to_undo() == [CORRECTION, *told] and len(page.to_play()) == 1 and page.to_play() != told


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_after_every_step_the_page_agrees_with_the_printed_board(server, phone, name, seed):
    table = server.table(name, [ai("adaptive"), PERSON], RULES[name], way="printed", advice=25)
    group = Group(PhoneAtTable(phone, table), name, seed)
    for _ in range(40 if seed else 16):
        group.step()
    assert min(group.seen[kind] for kind in ("correct", "take_back", "lost answer")) > 0
