"""`hm-envs play`: at a real pseudo-terminal, and then each thing that people can type."""

import io
import json
import os
import re
import select
import shlex
import subprocess
import sys

import pytest
from outside_games import Harbour
from support import ROOT, assert_refused, output, script
from table_support import FLAGS, best, flowed, likeliest, play, start, stored, type_in

import hm_envs
from hm_envs.errors import UnknownMoveError
from hm_envs.playtest.terminal.typed import read_move

PROMPT = r"(Player \d|Drawn)> $|Press Enter[^\n]*: $|\(Enter skips\): $"
CTRL_C, CTRL_D = "\x03", "\x04"
# Becomes the command, with its input as the controlling terminal, so that Ctrl-C is a real signal.
LOGIN = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


class Terminal:
    def __init__(self, *arguments):
        self._keys, screen = os.openpty()
        command = [sys.executable, "-c", LOGIN, script("hm-envs"), *arguments]
        self.process = subprocess.Popen(command, stdin=screen, env={**os.environ, "TERM": "xterm", "COLUMNS": "80"})
        os.close(screen)

    def read(self, until=PROMPT):
        """What is shown, up to a prompt or the exit. The time limit only stops a hang."""
        shown = ""
        while not re.search(until, shown):
            assert select.select([self._keys], [], [], 600)[0], shown
            try:
                chunk = os.read(self._keys, 1 << 16)
            except OSError:
                chunk = b""
            if not chunk:
                break
            shown += chunk.decode(errors="replace")
        assert "Traceback" not in shown, shown
        return shown

    def type(self, line, until=PROMPT):
        os.write(self._keys, f"{line}\r".encode())
        return self.read(until)

    def leave(self, keys):
        """The exit code, and the last words."""
        os.write(self._keys, keys.encode())
        # Python misses a signal that comes between its prompt and its wait, until a line wakes it.
        if keys == CTRL_C and not select.select([self._keys], [], [], 5)[0]:
            os.write(self._keys, b"\r")
        shown = self.read(until="(?!)")
        return self.process.wait(), shown

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._keys)


@pytest.fixture
def terminal(store):
    if not hasattr(os, "login_tty"):
        pytest.skip("needs a pseudo-terminal")
    opened = []

    def open_one(*arguments):
        opened.append(Terminal(*arguments))
        return opened[-1]

    yield open_one
    for one in opened:
        one.close()


def answer(table):
    """What the person at the prompt types."""
    return likeliest(table).partition(" ")[2] if table.history.state.is_chance else best(table)


@pytest.mark.parametrize(
    ("game", "way", "key"),
    [
        ("mountain", "screen", CTRL_C),
        ("mountain", "printed", CTRL_D),
        ("bridge", "screen", CTRL_D),
        ("bridge", "printed", CTRL_C),
    ],
)
def test_a_game_is_played_to_the_end_through_typos_and_an_interruption(store, terminal, game, way, key):
    first = terminal("play", game, *(["--printed"] if way == "printed" else FLAGS[game]))
    shown = first.read()
    if (game, way) == ("mountain", "printed"):
        assert "count your cards" in flowed(shown)
        first.type("")
    while (table := store.find("last")).history.moves < 4:
        first.type(answer(table))
    before = table.history.events
    for typo in ("xyzzy", "9999999999999999999999", "colect ²", "fix round"):
        assert "\n! " in first.type(typo)
    code, shown = first.leave(key)
    assert code == (130 if key == CTRL_C else 0)
    assert store.table(table.id).history.events == before

    second = terminal(*shlex.split(re.search(r"To go on:  hm-envs (.*)", shown)[1]))
    shown = second.read()
    while not store.table(table.id).over:
        shown = second.type(answer(table))
    view = table.view()
    assert view["ending"] in flowed(shown) and view["epilogue"] in flowed(shown)
    second.type("4 tense", until="Next: ")
    assert second.leave("quit\r")[0] == 0
    assert table.history.events[: len(before)] == before
    assert [(rating.score, rating.text) for rating in stored(store, table, "rating")] == [(4, "tense")]
    assert {draw.entered for draw in stored(store, table, "draw")} == {way == "printed"}
    assert {seat["agent"] for seat in view["seats"]} == {None, "teammate"}


def test_a_full_disk_plays_nothing_and_a_kill_loses_nothing(store, terminal):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs to limit another process")
    sitting = terminal("play", "bridge", *FLAGS["bridge"], "--seats", "Player 1,Player 2")
    sitting.read()
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(sitting.process.pid, resource.RLIMIT_FSIZE, (1, usual[1]))
    shown = sitting.type("pass")
    assert "is the disk full?" in flowed(shown) and shown.endswith("Player 1> ")
    resource.prlimit(sitting.process.pid, resource.RLIMIT_FSIZE, usual)
    assert sitting.type("c 1 s").endswith("Player 2> ")
    sitting.process.kill()
    sitting.process.wait()
    assert [move.move for move in stored(store, store.find("last"), "move")] == ["collect 1 stone"]


@pytest.fixture
def sit(store, cli_here, monkeypatch):
    """What `hm-envs play` shows to someone who types these lines."""

    def call(arguments, *lines):
        type_in(monkeypatch, *lines)
        return flowed(output(cli_here("play", *shlex.split(arguments))))

    return call


BRIDGE = "bridge --set windows=teaching --seats Left,Right"


@pytest.mark.parametrize(
    ("game", "typed", "meant"),
    [
        ("mountain", "2", "weather gust"),
        ("mountain", "Calm", "weather calm"),
        ("mountain", "p d", "play dash"),
        ("bridge", "c2s", "collect 2 stone"),
        ("bridge", "collect timber 4", "collect 4 timber"),
        ("bridge", "d 2 1", "deliver 2 stone 1 timber"),
        ("bridge", "deliver 1 timber, 2 stone", "deliver 2 stone 1 timber"),
        ("bridge", "deliver 2 timber", "deliver 0 stone 2 timber"),
        ("bridge", "collect 2", UnknownMoveError("could be 'collect 2 stone' or 'collect 2 timber'")),
        ("bridge", "collect 9 stone", UnknownMoveError("there is no move")),
        ("bridge", "collect -1 stone", UnknownMoveError("there is no move")),
        ("bridge", "pas s", UnknownMoveError("did you mean 'pass'")),
    ],
)
def test_moves_are_read_as_people_type_them(game, typed, meant):
    state = hm_envs.make_game(game).deal(1)
    arguments = typed, state.game.action_names, state.legal_moves()
    if isinstance(meant, str):
        assert read_move(*arguments) == meant
    else:
        with pytest.raises(UnknownMoveError, match=str(meant)):
            read_move(*arguments)


def test_a_newcomer_is_shown_the_rules_the_moves_and_why_not(store, sit):
    shown = sit(BRIDGE, "rules", "help", "moves", "build stone")
    table = store.find("last")
    assert flowed(table.game.explain_rules()) in shown
    assert "deliver 0-3 stone 0-3 timber up to 4 in all" in shown
    why = next(choice["why"] for choice in table.view()["choices"] if choice["move"] == "build stone")
    assert f"NO: {why}" in shown and f"! Not allowed: {why}" in shown


def test_help_notes_and_corrections_are_typed_and_recorded(store, sit):
    lines = ("hint", "hints on", "hint", "advice", "pass", "pass", "note too easy", "undo")
    shown = sit(BRIDGE, *lines, "fix depot.stone=4", "fix depot.stone=4 reserve.stone=12", "abandon", "y")
    assert "hints are off" in shown and "Advice comes after a proposal" in shown and "add up to 17 stone" in shown
    kinds = [event.kind for event in stored(store, store.find("last"))]
    assert kinds == ["draw", "hints", "hint", "advice", "move", "note", "take_back", "correction", "abandon"]


def test_the_printed_decks_are_counted_first_and_again_at_an_impossible_draw(store, sit):
    counting = ("gusts", "gust 4, calm 2")
    dealing = ("s s s s", "calm", "stride", "", "stride", "stride 2", "stride 5 dash 3", "gust dash tailwind rest")
    shown = sit("mountain --printed --seats Left,Right", *counting, *dealing)
    table = store.find("last")
    assert table.history.setup.rules == {"calm_cards": 2, "gust_cards": 4}
    assert [event.counts for event in stored(store, table, "recount")] == [{"stride_cards": 5, "dash_cards": 3}]
    cards = [draw.outcome.split()[1] for draw in stored(store, table, "draw")]
    assert cards == ["stride"] * 5 + ["dash", "gust", "tailwind"]
    for text in ("calm is from another deck", "no stride is left", "don't fit the cards seen", "Not entered: rest."):
        assert text in shown


def test_the_windows_are_typed_by_their_first_letters(store, sit):
    shown = sit("bridge --printed --seats Left,Right", "q g c", "q g c m o", "undo", "OMCGQ")
    assert "name the 5 windows" in shown
    assert store.find("last").view()["table"]["windows"] == ["open_road", "measuring", "carrying", "grove", "quarry"]


def test_again_with_changed_rules_keeps_the_seats_and_the_deal(store, sit):
    sit("mountain --seats Left,casual --seed 3", "abandon", "y", "again rounds=6")  # in place of a rating
    sit("--again last --set rounds=7")
    tables = [
        store.table(game["id"]) for game in sorted(store.games(), key=lambda game: game["rules"].get("rounds", 0))
    ]
    assert [table.game.rules.rounds for table in tables] == [9, 6, 7]
    for table in tables:
        assert table.view()["seats"] == [{"name": "Left", "agent": None}, {"name": "AI 2", "agent": "casual"}]
        assert table.view()["log"][:8] == tables[0].view()["log"][:8]


def test_a_finished_game_is_rated_reviewed_exported_and_played_on(store, sit, tmp_path):
    shown = sit(BRIDGE, *["pass"] * 10, "6", "2 short", "", "export game.json", "review", "y", "3", "play")
    assert "from 1 to 5, as in" in shown and "The win slipped away" in shown
    record = json.loads((tmp_path / "game.json").read_bytes())
    assert (record["end"]["status"], record["events"][-1]["score"]) == ("lost", 2)
    assert [(game["played_on"], game["moves"]) for game in store.games(status="playing")] == [(True, 2)]


def test_the_hosts_agent_takes_the_other_seats_and_is_needed_to_resume(store, sit, cli_here):
    offer = shlex.join(["--agent", f"mine={ROOT / 'agents' / 'mountain-small.safetensors'}"])
    shown = sit(f"mountain {offer}")
    assert "* AI 2 (mine): weather" in shown and shown.endswith(offer)
    assert_refused(cli_here("play", "--resume", "last"), "'mine'", "--agent")


def test_a_name_cannot_steer_the_terminal(store, sit):
    table = play(start(store, "bridge", [{"name": "\x1b]0;x\x07"}, {"name": "two\nlines"}]), moves=2)
    shown = sit(f"--resume {table.id}", "log", "\x1b[2J", "fix \x1b=1", "again \x1b", "export no/\x1b")
    assert shown.isprintable() and r"two\nlines" in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "mountain or bridge"),
        ("chess", "unknown game"),
        ("bridge --seats Left", "takes 2 to 4"),
        ("mountain --printed --players 3 --seats Left,ai", "needs 3 seats"),
        ("bridge --seats Left,teamate", "did you mean the AI 'teammate'"),
        ("bridge --seats Left,run/policy.safetensors", "--agent NAME=SPEC"),
        ("bridge --agent mine=missing.safetensors", "missing.safetensors"),
        ("mountain --set round=7", "did you mean 'rounds'"),
        ("--resume last", "no game 'last'"),
        ("--resume last --set rounds=7", "--again"),
    ],
)
def test_bad_input_is_refused(store, cli_here, arguments, cause):
    assert_refused(cli_here("play", *arguments.split()), cause)
    assert store.games() == []


def test_a_rules_file_may_name_the_game(store, cli_here, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    (tmp_path / "short.toml").write_text('Game = "Mountain"\nrounds = 3\ndistance = 1')
    assert cli_here("play", "--rules", "short.toml", "--seats", "perfect,perfect").returncode == 0
    assert store.find("last").game.changed_rules == {"rounds": 3, "distance": 1}


def test_a_game_from_outside_is_played_with_draws_of_several_words(store, sit, own_games):
    hm_envs.register_game(Harbour)
    typed = (
        "high",
        "high wind",
        "log",
        "drawbridge",
        "/log",
        "fix boats=1,0",
        "load 3",
        "high t",
        "Load 3",
        "",
        "review",
        "",
    )
    shown = sit("harbour --printed --seats Left,Right", *typed)
    view = store.find("last").view()
    played = ["draw high wind", "log", "draw Drawbridge up", "correction", "Load 3", "draw high tide", "Load 3"]
    assert ([line["move"] for line in view["log"]], view["status"]) == (played, "won")
    assert "Load 1 boats becomes [1, 0] Load 3 boats becomes [3, 0]" in shown and "{wait}" in shown
    assert shown.count("* Left: log") == 2 and "Game Night Labs" not in shown
