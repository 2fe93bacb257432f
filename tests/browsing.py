"""Chromium at the table, used as a person would: by what is on the page."""

import math
import runpy
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from playwright.sync_api import expect, sync_playwright
from serving import PATIENCE, Table
from support import ROOT

from hm_envs import load_agent, make_game

DESKTOP, PHONE = {"width": 1000, "height": 700}, {"width": 360, "height": 700}
PUBLIC_NAME = "table.test"  # which the browsers take for loopback
expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def chromium():
    path = runpy.run_path(str(ROOT / "start.py"))["find_chromium"]()
    assert path, "install Chromium, or set CHROMIUM to it"
    with sync_playwright() as playwright:
        # Nothing but loopback resolves, so the browser itself calls nobody either.
        options = [
            f"--host-resolver-rules=MAP {PUBLIC_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--no-proxy-server",
            "--disable-gpu",
        ]
        browser = playwright.chromium.launch(executable_path=path, args=options, timeout=PATIENCE * 1000)
        yield browser
        browser.close()


class _Blank(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


@contextmanager
def other_site():
    """The address of an empty page on another port, as any program on the host's computer might serve."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Blank) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{site.server_port}/"
        finally:
            site.shutdown()


class Visitor:
    """A browser profile of its own. `faults` holds what no page should ever do."""

    def __init__(self, browser, server, size, touch=False, own_certificate=False):
        self.server, self.faults = server, []
        self._tapped, self._spot = 0, (0, 0)
        self.expected = []  # words in the failed requests that a test brings about
        self.context = browser.new_context(
            viewport=size,
            reduced_motion="reduce",
            has_touch=touch,
            is_mobile=touch,
            ignore_https_errors=own_certificate,
        )
        self.touch = touch
        self.context.set_default_timeout(PATIENCE * 1000)
        self.page = page = self.context.new_page()
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", self._logged)
        page.on("request", lambda request: request.url.startswith(f"{server.origin}/") or self.faults.append(request))

    def visit(self, link):
        self.page.goto(link)
        expect(self.page.locator("h1")).to_be_visible()
        return self

    def leave(self):
        """Stop following any table, and return the faults so far."""
        self.context.set_offline(False)
        if self.page.url.startswith("http"):
            self.page.evaluate("sessionStorage.clear()")  # what was typed and not sent
            self.page.goto("about:blank")
        faults, self.faults, self.expected = self.faults, [], []
        return faults

    def _logged(self, message):
        if not any(words in message.text for words in self.expected):
            self.faults.append(message.text)

    def open(self, place):
        self.page.evaluate(
            "place => { document.querySelector('main').replaceChildren(); location.hash = place }", place
        )
        expect(self.page.locator("h1")).to_be_visible()

    def sit(self, table):
        self.open(f"#/table/{table.id}")

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def link(self, name):
        return self.page.get_by_role("link", name=name)

    def radio(self, name):
        return self.page.get_by_role("radio", name=name)

    def sees(self, text, where="main"):
        expect(self.page.locator(where)).to_contain_text(text)

    def table(self):
        """The table that the last click opened."""
        expect(self.page.locator(".play[data-steps]")).to_be_visible()
        return Table(self.server, self.page.url.rpartition("/")[2])

    def start(self):
        self.press("Start the game")
        return self.table()

    def catch_up(self, view):
        expect(self.page.locator(".play")).to_have_attribute("data-steps", str(len(view["log"])))

    def play(self, move, press=None):
        """Make a move or enter a draw, with the mouse unless `press` is another way."""
        steps = self.page.locator(".play").get_attribute("data-steps")
        self.pick(move, press)
        expect(self.page.locator(".play")).not_to_have_attribute("data-steps", steps)

    def pick(self, move, press=None):
        for key in keys_for(move, by_verb=self.page.locator(".verbs").count() > 0):
            (press or self.click)(self.page.locator(f'[data-key="{key}"]'))

    def click(self, control):
        if not self.touch:
            return control.click()
        self.page.wait_for_timeout(self._pause(control))
        control.tap()
        self._tapped = time.monotonic()
        return None

    def _pause(self, control):
        """A person's next tap on the same spot is not so quick that it makes a double tap."""
        box = control.evaluate("it => (it.scrollIntoView({block: 'nearest'}), it.getBoundingClientRect().toJSON())")
        last, since = self._spot, time.monotonic() - self._tapped
        self._spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return max(0, 550 - 1000 * since) if math.dist(last, self._spot) < 60 else 0

    def press(self, name):
        self.click(self.button(name))

    def tab_to(self, control):
        """Press it with the keyboard alone."""
        for _ in range(30):
            place = control.evaluate("control => control.compareDocumentPosition(document.activeElement)")
            if place == 0:
                return self.page.keyboard.press("Enter")
            self.page.keyboard.press("Shift+Tab" if place & 4 else "Tab")  # 4: the focus is past it
        raise AssertionError("the keyboard does not reach it")

    def download(self, name):
        with self.page.expect_download() as started:
            self.button(name).click()
        return started.value.path().read_text(encoding="utf-8-sig")

    def uncovered(self, control):
        """Whether a finger would land on it, without scrolling."""
        box = control.bounding_box()
        middle = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
        return control.evaluate("(control, middle) => document.elementFromPoint(...middle) === control", middle)

    def fits(self):
        return self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def keys_for(move, by_verb):
    """Of the controls that make a move or enter a draw, in order."""
    verb, *words = move.split()
    keys = [f"verb-{verb}"] if by_verb else []
    if verb == "deliver":
        keys += [f"load-{material}-{n}" for n, material in (words[:2], words[2:]) if n != "0"]
    if verb == "windows":
        keys += [f"window-{name}" for name in words[:-1]]  # the last lays itself
    return [*keys, f"move-{move}"]


def best_move(view):
    rules = view["changed_rules"] | {key: view["table"][key] for key in view["rules"].keys() & {"windows"}}
    game = make_game(view["game"], view["players"], rules)
    state = game.state_from(view["table"])
    chances = load_agent("perfect", game).probabilities(state.observation()[None], state.action_mask()[None])
    return game.action_names[int(np.argmax(chances))]
