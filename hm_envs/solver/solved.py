"""Perfect play for one set of rules, for whole batches of rows, solved once and shared."""

import threading
import time
import weakref
from collections import deque
from functools import partial
from typing import Any

import numpy as np

from hm_envs.engine.core import OUTCOME, PLAYING, Array
from hm_envs.engine.game import Game
from hm_envs.errors import TooLargeError
from hm_envs.reporting.progress import show_progress
from hm_envs.solver import budget, cache
from hm_envs.solver.explore import openings
from hm_envs.solver.graph import Graph
from hm_envs.solver.kernels import EMPTY
from hm_envs.solver.keys import Index, Keys
from hm_envs.solver.passes import FIRST, backward
from hm_envs.solver.pauses import pause, wait_for
from hm_envs.solver.plays import slipping
from hm_envs.solver.ram import GIB, memory_limit
from hm_envs.solver.sampling import LARGE, estimated_size
from hm_envs.solver.store import Store
from hm_envs.solver.tabulate import EXPLORED, Arrays, tabulate

_ROOMIER = 1.25  # with this much more memory free, a refused solve is tried again
# Bytes that are taken on first use: a key's place in an index, and where a position's edges end and which they are.
_INDEXED, _EDGES = 12, 24
_LONG_SECONDS = 2  # of exploring, after which it pays to estimate whether the rest can fit


def _solve(game: Game, starts: Array, chances: Array) -> Arrays:
    estimate_at: float | None = time.monotonic() + _LONG_SECONDS

    def step(text: str, done: float) -> None:
        nonlocal estimate_at
        pause()
        if estimate_at and time.monotonic() > estimate_at and done < EXPLORED:
            estimate_at, size = None, estimated_size(game, starts, LARGE, claim.limit)
            if size.memory > claim.limit:
                raise claim.refusal(f"samples show over {size.cells:,} positions")
        show_progress(f"solving {game.title}: {text}", done)

    with budget.claiming() as claim:
        arrays = tabulate(game, starts, claim, step)
        # Kept, so that a game's headline figures need no edges.
        graph = Graph(game, arrays, starts, chances)
        finishes = graph.at_starts(graph.finish, game.deadline + 1)
        (random,) = backward(graph, 1, lambda block, _: [slipping(graph, block, FIRST, 1)])
        return arrays | {"start_finish": finishes, "start_random": graph.at_starts(random)}


# Finding out can take half a minute, and a training run or a table may ask again and again.
_refusals: dict[tuple[Game, float], tuple[float, str]] = {}  # with the room that there was


def _room() -> float:
    return min(memory_limit() * GIB, budget.machine_room())


def refusal(game: Game) -> str:
    """Why a solve of these rules was refused, unless there is more room by now."""
    room, reason = _refusals.get((game, memory_limit()), (0, ""))
    return reason if reason and _room() <= _ROOMIER * room else ""


def _solve_deals(game: Game, starts: Array, chances: Array) -> Arrays:
    if not (reason := refusal(game)):
        room = _room()
        try:
            return _solve(game, starts, chances)
        except TooLargeError as error:
            reason = str(error)  # the error itself would keep all that was explored alive
            _refusals[game, memory_limit()] = room, reason
    raise TooLargeError(reason)


class Solved:
    def __init__(self, game: Game, starts: Array | None = None) -> None:
        """From the deals, through the cache, or else from the given rows."""
        self.game = game
        self._agreeing = weakref.WeakSet([game.tables])
        self._detours: deque[Solved] = deque(maxlen=4)
        self._hopeless_index: Index | None = None
        if starts is None:
            Keys(game)  # it refuses at once, where listing the deals would take seconds
            starts, chances = openings(game)
            self._arrays: Arrays = Store(game, partial(_solve_deals, game, starts, chances))
        else:
            chances = np.full(len(starts), 1 / len(starts))
            self._arrays = _solve(game, starts, chances)
            budget.hold(game, self, sum(array.nbytes for array in self._arrays.values()))
        self.graph = Graph(game, self._arrays, starts, chances)
        budget.hold(game, self.graph, (_INDEXED + _EDGES) * len(self.graph))
        # For each start: the expected finish of perfect play, and the win probability of random play.
        self.start_finish, self.start_random = self._arrays["start_finish"], self._arrays["start_random"]

    def holds_for(self, game: Game) -> bool:
        """Whether an equal game plays as ours does. A user's rulebook may have read a file that has since changed."""
        if game.is_ours or game.tables in self._agreeing:
            return True
        ours, theirs = self.game.tables, game.tables
        log, whole = ours.log()
        if holds := whole and theirs.questions.constants == ours.questions.constants and theirs.agrees(log):
            self._agreeing.add(theirs)
        return holds

    def _hopeless(self) -> tuple[Index, Array]:
        if self._hopeless_index is None:
            self._hopeless_index = Index(self._arrays["hopeless_keys"], self.graph.keys.layer_span)
            budget.hold(self.game, self, _INDEXED * len(self._arrays["hopeless_keys"]))
        return self._hopeless_index, self._arrays["hopeless_best"]

    def _known_best(self, rows: Array) -> Array:
        """As `best`, with no action for a position that play from the start never reaches."""
        keys = self.graph.keys.of(rows)
        # Both the winning position and EMPTY come to the winning position's empty set.
        bits: Array = self.graph.best.take(self.graph.find(rows, keys), mode="clip")
        if not bits.all():
            np.putmask(bits, rows[:, OUTCOME] != PLAYING, 1 << self.game.idle_action)
            if len(rest := np.flatnonzero(bits == 0)):
                index, best = self._hopeless()
                if len(best):
                    found = index.find(keys.take(rest))
                    bits[rest] = best.take(found, mode="clip") * (found != EMPTY)
        return bits

    def best(self, rows: Array) -> Array:
        """Perfect play's actions at each decision, as bits."""
        bits = self._known_best(rows)
        if len(unknown := np.flatnonzero(bits == 0)):
            bits[unknown] = self.covering(rows[unknown])._known_best(rows[unknown])
        return bits

    def covering(self, rows: Array) -> "Solved":
        """A solution that holds these decisions: this one, or for positions set up by hand, one that starts there."""
        for known in (self, *self._detours):
            if known._known_best(rows).all():
                return known
        self._detours.appendleft(detour := Solved(self.game, rows))
        return detour

    def __reduce__(self) -> tuple[Any, ...]:
        return solved, (self.game,)

    def __deepcopy__(self, _: object) -> "Solved":
        return self


_in_use: weakref.WeakValueDictionary[Game, Solved] = weakref.WeakValueDictionary()
_locks: weakref.WeakValueDictionary[Game, Any] = weakref.WeakValueDictionary()
_guard = threading.Lock()


def is_solved(game: Game) -> bool:
    """Whether a solution of these rules is in memory or in the cache."""
    return game in _in_use or cache.size(game, "values" if game.is_ours else "asked") > 0


def solved(game: Game) -> Solved:
    game = game.as_solved
    with _guard:
        lock = _locks.setdefault(game, threading.RLock())
    wait_for(lock)
    try:
        if (found := _in_use.get(game)) and not found.holds_for(game):
            budget.forget(game)
            found = None
        found = _in_use[game] = found or Solved(game)
    finally:
        lock.release()
    budget.kept(game).solved = found
    return found
