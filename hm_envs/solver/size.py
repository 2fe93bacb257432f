"""Whether rules can be solved, known in seconds and without solving them."""

import threading
from concurrent.futures import ThreadPoolExecutor

from cachetools import LRUCache, cached

from hm_envs._machine import threads
from hm_envs.engine.game import Game
from hm_envs.errors import TooLargeError
from hm_envs.solver import budget
from hm_envs.solver.explore import openings
from hm_envs.solver.keys import Keys
from hm_envs.solver.pauses import wait_for
from hm_envs.solver.ram import GIB, memory_limit
from hm_envs.solver.sampling import LARGE, SMALL, estimated_size
from hm_envs.solver.solved import is_solved, refusal
from hm_envs.solver.tabulate import Tables

# How many times a solve's memory exceeds its estimate: at the very most from small samples, and from large ones.
_MOST_FROM_SMALL, _MOST, _USUAL = 30, 6, 4
_COUNTED_EDGES = 25_000_000  # so few are quick to visit in full, as where a forecast makes many cells of each head
_MANY_CALLS = 20_000  # to a rulebook that shares few answers, whose large samples would take minutes
_ROOM_STEP = 1 << 28  # bytes; the machine's free memory never stays quite the same
_counting = threading.Lock()  # a count takes some hundred MiB, so one runs at a time


def can_be_solved(game: Game) -> bool:
    """Whether its solution is at hand, or would fit in the memory budget.

    Close to the budget, this is a guess. So a solve may still raise `TooLargeError`, after which the answer is False.
    """
    game = game.as_solved
    if is_solved(game):
        return True
    room = budget.machine_room()
    limit = min(memory_limit() * GIB, room if room < _ROOM_STEP else room // _ROOM_STEP * _ROOM_STEP)
    return not refusal(game) and _fits(game, limit)


class _Rehearsal(budget.Claim):
    """It refuses what a solve's claim would, but drops no solved game to make room."""

    def grow(self, size: float) -> bool:
        return size <= self.limit


# The key keeps no game, whose tables may be large.
@cached(LRUCache(1024), key=lambda game, limit: (type(game), repr(game), limit), lock=threading.Lock())
def _fits(game: Game, limit: float) -> bool:
    try:
        Keys(game)
        starts, calls = openings(game)[0], game.tables.calls
        size = estimated_size(game, starts, SMALL, limit)
        if size.memory > limit or size.memory * _MOST_FROM_SMALL <= limit:
            return size.memory <= limit
        if game.tables.calls - calls < _MANY_CALLS:
            size = estimated_size(game, starts, LARGE, limit)
        if size.memory > limit or size.memory * _MOST <= limit:
            return size.memory <= limit
        if size.edges > _COUNTED_EDGES or game.tables.calls - calls >= _MANY_CALLS:
            return size.memory * _USUAL <= limit
        wait_for(_counting)
        try:
            with ThreadPoolExecutor(threads()) as pool:
                Tables(game, starts, _Rehearsal(limit), pool)
        finally:
            _counting.release()
    except (TooLargeError, MemoryError):
        return False
    return True
