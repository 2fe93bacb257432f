"""Helpers for the tests of the playtest table."""

import io
import sys
import time
from types import SimpleNamespace

import numpy as np

import hm_envs
from hm_envs.playtest import journal
from hm_envs.playtest import store as store_module
from hm_envs.playtest import table as table_module
from hm_envs.playtest.ai_seat import AiSeat
from hm_envs.playtest.catalog import AgentCatalog

# One window order solves in a moment, and all 120 don't.
RULES = {"mountain": {}, "bridge": {"windows": "teaching"}}
FLAGS = {"mountain": (), "bridge": ("--set", "windows=teaching")}
IDLE = {"mountain": "pause", "bridge": "pass"}
PERSON, PERFECT = {}, {"agent": "perfect"}


def start(store, name, seats=(PERSON, PERSON), rules=None, seed=0, **options):
    game = hm_envs.make_game(name, len(seats), {**RULES[name], **(rules or {})})
    return store.start(game, seats, seed=seed, **options)


def solution(table):
    return hm_envs.solve(table.history.dealt_game)


def best(table):
    return solution(table).best_moves(table.history.state)[0]


def idle(table):
    """It loses, and always takes the same number of moves to."""
    legal = table.history.state.legal_moves()
    return IDLE[table.game.name] if IDLE[table.game.name] in legal else legal[0]


def likeliest(table):
    outcomes = table.history.state.chance_outcomes()
    return max(outcomes, key=outcomes.get)


def play(table, choose=best, moves=1000):
    """Up to the end, or to the first decision after that many moves."""
    while not table.over and (table.history.moves < moves or table.history.state.is_chance):
        if table.history.state.is_chance:
            table.enter(table.version, likeliest(table))
        elif not table.play_ai():
            table.move(table.version, choose(table))
    return table


def stored(store, table, kind=None):
    """The game's events, read back from the disk."""
    with store_module.GameStore(store.database.path.parent) as other:
        return [event for event in other.table(table.id).history.events if kind in (None, event.kind)]


def stop_the_clock(monkeypatch):
    """Tables then take the time from the result's `now`."""
    clock = SimpleNamespace(now=1e9, monotonic=time.monotonic)
    clock.time = lambda: clock.now
    for module in (store_module, table_module, journal):
        monkeypatch.setattr(module, "time", clock)
    return clock


def type_in(monkeypatch, *lines):
    monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))


def flowed(text):
    """Without the line breaks that fit it to a terminal."""
    return " ".join(text.split())


def object_to_slips(seat, history, values, proposal, advice_left):
    """In place of `AiSeat.advise`: an adviser whose every word can be foreseen."""
    worth, names = values.of(history.state), history.game.action_names
    return proposal if worth[names[proposal]].best else names.index(next(iter(worth)))


def let_every_ai_object(patch=setattr):
    """Each then objects to every slip. A test passes `monkeypatch.setattr`."""
    patch(AiSeat, "advise", object_to_slips)
    patch(AgentCatalog, "objects", lambda *_: True)


def play_out(table, spec, seed):
    agent = hm_envs.load_agent(spec, table.game, seed)
    while not table.over:
        if not table.play_ai():
            state = table.history.state
            table.move(table.version, table.game.action_names[agent.act(state.observation(), state.action_mask())])
    return table


class TwoStones:
    """A steady habit that is in neither pool: it plays well, except that it collects 2 stone whenever it can."""

    def __init__(self, game):
        self.perfect = hm_envs.load_agent("perfect", game)
        self.liking = 9.0 * (np.array(game.action_names) == "collect 2 stone")

    def probabilities(self, observations, masks):
        odds = masks * np.exp(5 * (self.perfect.probabilities(observations, masks) > 0) + self.liking)
        return odds / odds.sum(axis=1, keepdims=True)
