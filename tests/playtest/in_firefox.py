"""The main flows in Firefox, driven by Marionette, all through the proxy. `python3 start.py afar` runs this."""

import random
import re
import shutil
import zipfile

import pytest
from browsing import PUBLIC_NAME, best_move, keys_for
from marionette_driver import Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.marionette import Marionette
from proxying import behind_proxy
from serving import PATIENCE, PERSON, TEACHING, Table, ai, answer, until
from support import SAMPLES

ORDER = "windows quarry grove carrying measuring open_road"
SETTINGS = {
    # No name but ours resolves, and Firefox's own calls are off.
    "network.dns.disabled": True,
    "network.dns.localDomains": PUBLIC_NAME,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "ui.prefersReducedMotion": 1,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}
_ERRORS = """const errors = Services.console.getMessageArray().filter(each => each instanceof Ci.nsIScriptError
    && !(each.flags & (each.warningFlag | each.infoFlag)) && each.sourceName.includes(arguments[0]));
Services.console.reset();
return errors.map(each => each.message);"""


class Window:
    """One of Firefox's, used as a person would."""

    def __init__(self, firefox, link):
        self.firefox, self.handle = firefox, firefox.open(type="window")["handle"]
        self.front.set_window_rect(width=500, height=850)
        self.visit(link)

    @property
    def front(self):
        self.firefox.switch_to_window(self.handle)
        return self.firefox

    def wait(self, condition, about):
        redrawn = (NoSuchElementException, StaleElementException)
        return Wait(self.front, PATIENCE, ignored_exceptions=redrawn).until(lambda _: condition(), message=about)

    def find(self, selector):
        """By CSS, or by XPath if it starts with a slash."""
        return self.front.find_element("xpath" if selector.startswith("/") else "css selector", selector)

    def visit(self, link):
        self.front.navigate(link)
        self.sees("", "h1")

    def sees(self, text, where="main"):
        self.wait(lambda: text in self.find(where).get_property("textContent"), f"{text!r} in {where}")

    def click(self, selector):
        def clicked():
            control = self.find(selector)
            self.firefox.execute_script("arguments[0].scrollIntoView({block: 'center'})", [control])
            control.click()
            return True

        self.wait(clicked, selector)

    def press(self, *keys):
        for key in keys:
            self.click(f'[data-key="{key}"]')

    def choose(self, words):
        """The button, link, option or heading of a fold that has these words."""
        self.click(f"//*[self::button or self::a or self::label or self::summary][contains(., '{words}')]")

    def type(self, key, text):
        (field := self.wait(lambda: self.find(f'[data-key="{key}"]'), key)).clear()
        field.send_keys(text)

    def steps(self):
        return int(self.find(".play").get_attribute("data-steps"))

    def table(self, server):
        self.wait(lambda: self.find(".play[data-steps]"), "a table")
        return Table(server, self.front.get_url().rpartition("/")[2])

    def play(self, view, move):
        self.wait(lambda: self.steps() == len(view["log"]), "the latest position")
        self.press(*keys_for(move, by_verb=bool(self.front.find_elements("css selector", ".verbs"))))
        self.wait(lambda: self.steps() != len(view["log"]), move)

    def fits(self):
        return self.front.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def play_out(table, windows, until=None):
    played, deck = [], random.Random(0)
    while (view := table.settled())["status"] == "playing" and len(played) != until:
        if view["chance"]:
            played.append(ORDER if view["game"] == "bridge" else deck.choice(view["chance"]["outcomes"]))
        else:
            played.append(best_move(view))
        windows[(view["deciding"] or 0) % len(windows)].play(view, played[-1])
    return played


def assert_ended(table, *windows):
    for window in windows:
        window.sees(table.view()["epilogue"])
        assert window.fits()


def script_errors(firefox):
    with firefox.using_context("chrome"):
        return firefox.execute_script(_ERRORS, [PUBLIC_NAME])


@pytest.fixture(scope="module")
def afar(tmp_path_factory):
    with behind_proxy(tmp_path_factory.mktemp("afar")) as both:
        yield both


@pytest.fixture
def server(afar):
    return afar[1]


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory, downloads):
    folder, prefs = str(tmp_path_factory.mktemp("firefox")), SETTINGS | {"browser.download.dir": str(downloads)}
    options = {"headless": True, "prefs": prefs, "workspace": folder, "gecko_log": folder}
    firefox = Marionette(port=0, app="fxdesktop", bin=shutil.which("firefox-esr"), **options)
    try:
        firefox.start_session({"acceptInsecureCerts": True})
        yield firefox
    finally:
        firefox.cleanup()


@pytest.fixture
def host(firefox, server):
    first = firefox.current_window_handle
    yield Window(firefox, re.search(r"https://\S+/#/host/\S+", server.printed)[0])
    for handle in set(firefox.window_handles) - {first}:
        firefox.switch_to_window(handle)
        firefox.close()
    firefox.switch_to_window(first)
    assert script_errors(firefox) == []


def start(host, server, name, way):
    host.choose("New game")
    host.press(f"which-{name}", f"way-{way}")
    host.choose("Start the game")
    return host.table(server)


def test_an_error_in_a_pages_script_would_be_noticed(host, firefox, afar):
    breaks = "const {showReview} = await import(arguments[0]); showReview({api: null}); arguments[1]()"
    host.front.execute_async_script(f"(async () => {{ {breaks} }})()", [f"{afar[0].url}/review.js"], sandbox=None)
    assert "TypeError" in until(lambda: script_errors(firefox))[0]


def test_round_one_screen_with_a_take_back_a_note_a_reload_a_rating_and_the_review(host, server, name):
    table = start(host, server, name, "screen")
    play_out(table, [host], until=1)
    host.wait(lambda: host.steps() == len(table.settled()["log"]), "the AIs' replies")
    host.choose("Take back")
    host.sees("Taken back")
    play_out(table, [host], until=2)
    host.press("note")
    host.type("note-text", "Zoë <b>hesitates</b>")
    host.press("save")
    host.sees("Zoë <b>hesitates</b>", ".tester-note")
    host.front.refresh()
    play_out(table, [host])
    assert_ended(table, host)
    host.press("rating-4")
    host.press("rate")
    host.sees("rating of 4 is saved")
    assert len(table.events("take_back")) == 1

    host.choose("Review the game")
    host.sees("The chance to win, with best play")
    host.press("next")
    host.sees("Move ", ".frame")
    assert host.fits()
    host.press("replay")
    assert host.table(server).view()["played_on"] == table.id


def test_beside_the_printed_game(host, server, name):
    table = start(host, server, name, "printed")
    played = play_out(table, [host])
    view = table.view()
    assert [line["move"] for line in view["log"] if not line["explanation"]] == played
    assert_ended(table, host)


def test_three_seats_finish_across_a_restart_of_each_and_a_revoked_link_stops_at_once(host, afar, firefox):
    proxy, server = afar
    table = server.table(seats=[PERSON] * 3, rules=TEACHING, way="devices")
    host.visit(f"{proxy.url}/#/table/{table.id}")
    host.sees("Invite the players")

    def link(seat):
        return host.find(f"[data-link='{seat}']").get_property("value")

    seats = [Window(firefox, link(seat)) for seat in range(3)]
    host.press("revoke-1", "confirm-revoke-1")
    seats[1].sees("has revoked this link")
    host.sees("This is the new one")
    seats[1].visit(link(1))
    for process in (proxy, server):
        assert len(play_out(table, seats, until=4)) == 4
        process.kill()
        seats[0].sees("Connection lost", "#offline")
        process.start()
    play_out(table, seats)
    assert table.view()["status"] == "won"
    assert_ended(table, host, *seats)


def test_playtests_by_name_with_a_prediction_an_export_and_an_import(host, server, downloads):
    for _ in range(3):
        table = server.table(seats=[{"name": "Asha"}, ai("casual")])
        while (view := table.settled())["status"] == "playing":
            answer(table.move(best_move(view)))
    host.choose("Playtests")
    host.press("person-Asha")
    host.choose("What if a rule changed?")
    host.click("[data-key=what-if-rule-0] [value=actions_per_day]")
    host.type("what-if-value-0", "7")
    host.press("predict")
    host.sees("of 3", ".prediction table")
    host.front.refresh()
    host.sees("Actions per day: 7", ".prediction table")
    assert host.fits()

    host.press("records.zip")
    until(lambda: zipfile.is_zipfile(downloads / "records.zip"))
    count = len(zipfile.ZipFile(downloads / "records.zip").namelist())
    host.find("input[type=file]").send_keys(f"{downloads / 'records.zip'}\n{SAMPLES / 'record-bridge.json'}")
    host.sees(f"Records: 1 added, {count} already here.")
