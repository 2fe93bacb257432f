"""Whether rules can be solved, known in seconds and without solving them."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

from hm_envs._machine import threads
from hm_envs.engine.game import Game
from hm_envs.errors import TooLargeError
from hm_envs.solver import budget
from hm_envs.solver.explore import openings
from hm_envs.solver.keys import Keys
from hm_envs.solver.ram import GIB, memory_limit
from hm_envs.solver.sampling import LARGE, SMALL, estimated_size
from hm_envs.solver.solved import is_solved, refusal
from hm_envs.solver.tabulate import Tables

# How many times a solve's memory exceeds its estimate: at the very most from small samples, and from large ones.
_MOST_FROM_SMALL, _MOST, _USUAL = 30, 5, 3
_COUNTED_EDGES = 25_000_000  # so few are quick to visit in full, as where a forecast makes many cells of each head
_MANY_CALLS = 20_000  # to a rulebook that shares few answers, whose large samples would take minutes
_ROOM_STEP = 1 << 28  # bytes; the machine's free memory never stays quite the same


def can_be_solved(game: Game) -> bool:
    """Whether its solution is at hand, or would fit in the memory budget.

    Close to the budget, this is a guess. So a solve may still raise `TooLargeError`, after which the answer is False.
    """
    game = game.as_solved
    if is_solved(game):
        return True
    room = budget.machine_room()
    limit = min(memory_limit() * GIB, room if room < _ROOM_STEP else room // _ROOM_STEP * _ROOM_STEP)
    return not refusal(game) and _fits(game, game.tables, limit)


@lru_cache(maxsize=256)
def _fits(game: Game, tables: object, limit: float) -> bool:
    """`tables` tells apart equal games whose rulebook has read a file anew."""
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
        with budget.claiming() as claim, ThreadPoolExecutor(threads()) as pool:
            Tables(game, starts, claim, pool)
    except TooLargeError:
        return False
    return True
