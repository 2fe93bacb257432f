"""One memory budget for the solved games that a process keeps and the solves that it runs.

Whatever is kept lies on the shelf of its rules. Work claims memory before it takes it, and the shelves that were used
longest ago are dropped to make room. Where the jobs of several threads don't fit together, the oldest goes on, and the
others let go of all they hold and start again later. So none of them can wait for ever.
"""

import gc
import math
import threading
import time
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from hm_envs import _machine
from hm_envs.errors import TooLargeError
from hm_envs.games.game import Game
from hm_envs.solver.memory import GIB, memory_limit

Result = TypeVar("Result")
_SPARE = 64 << 20  # of the machine's memory, for threads and the compiler
_FILLED = 0.85  # of the budget; the rest is for the gaps between arrays, and for arrays that live only a moment
_PAUSE_SECONDS = 0.1
_MEASURE_SECONDS = 1.0  # between the measurings that no claim calls for


class Shelf:
    def __init__(self) -> None:
        self.solved: object = None
        self.arrays: object = None
        self.agents: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()  # by whoever seated them
        self.size, self.measured = 0, False


@dataclass(eq=False)
class _Job:
    waiting: Callable[[], None]
    shelves: set[Shelf] = field(default_factory=set)  # dropping these would free nothing
    claimed: bool = False


class _CrowdedError(BaseException):
    """Not an `Exception`, since it has to pass through agents."""


_shelves: OrderedDict[Game, Shelf] = OrderedDict()  # the one used longest ago first
_jobs: list[_Job] = []  # the oldest first
_claims: set["Claim"] = set()
_job: ContextVar[_Job | None] = ContextVar("job", default=None)
_lock = threading.RLock()
_measured_at = 0.0


def shelf(game: Game) -> Shelf:
    """The same at every player count. Asking for it counts as using it."""
    game = game if game.players == game.default_players else game.variant(game.default_players)
    with _lock:
        found = _shelves.setdefault(game, Shelf())
        _shelves.move_to_end(game)
        found.measured = False
        if job := _job.get():
            job.shelves.add(found)
    return found


def machine_room() -> float:
    """The bytes that the machine has for us, with what we hold already."""
    with _lock:
        _measure()
        return max(0, _machine.free_memory() - _SPARE) + _held()


class Claim:
    """The memory of one piece of work in progress."""

    def __init__(self, limit: float) -> None:
        self.size, self._job, self._room = 0.0, _job.get(), machine_room()
        self._limit, self._budget = min(limit, self._room), min(memory_limit() * GIB, self._room)

    def grow(self, size: float) -> bool:
        """Make room for this many bytes in all. False if they can never fit."""
        job = self._job
        wanted = size + (sum(own.size for own in job.shelves) if job else 0)
        if wanted > self._limit:
            return False
        self.size = size
        while not _make_room(self._budget) and job:
            if job is not _jobs[0]:
                raise _CrowdedError(wanted)
            if len(_claims) == 1:
                break
            _pause(job)  # the others give way at their next step
        return True

    def refusal(self, reason: str) -> TooLargeError:
        limit, advice = f"{self._limit / GIB:g} GiB", "raise the limit with HM_ENVS_MEMORY"
        if self._limit == self._room:
            limit, advice = f"the {self._room / GIB:.2f} GiB that this process has left", "give it more memory"
        return TooLargeError(
            f"these rules are too large to solve in {limit}: {reason}. Choose smaller rules, or {advice}"
        )


@contextmanager
def claiming(limited: bool = True) -> Iterator[Claim]:
    """Unless it is `limited` or part of a job, only the machine can refuse the claim. Claims don't nest."""
    claim = Claim(memory_limit() * GIB if limited or _job.get() else math.inf)
    with _lock:
        _claims.add(claim)
        if claim._job:
            claim._job.claimed = True
    try:
        yield claim
    except MemoryError:
        raise TooLargeError("these rules are too large to solve: the system refused more memory") from None
    finally:
        _machine.return_freed_memory()
        with _lock:
            _claims.remove(claim)
            for own in claim._job.shelves if claim._job else ():
                own.measured = False


def run_job(work: Callable[[], Result], waiting: Callable[[], None]) -> Result:
    """Do `work` within the budget, beside other threads' jobs. It may be broken off and started again.

    `waiting` is called now and then while the job waits for memory.
    """
    token = _job.set(job := _Job(waiting))
    with _lock:
        _jobs.append(job)
    try:
        while True:
            try:
                return work()
            except _CrowdedError as error:
                wanted = error.args[0]
            _let_go(job)
            _machine.return_freed_memory()
            # Twice as much, since a solve can't tell how far it has to go.
            while job is not _jobs[0] and _in_use() + 2 * wanted > min(memory_limit() * GIB, machine_room()):
                _pause(job)
    finally:
        _job.reset(token)
        with _lock:
            _jobs.remove(job)
            _let_go(job)
        # Measuring a shelf takes ten times as long as looking up a move in it, which is all that most jobs do.
        if job.claimed or time.monotonic() > _measured_at + _MEASURE_SECONDS:
            _make_room(memory_limit() * GIB)


def _pause(job: _Job) -> None:
    job.waiting()
    time.sleep(_PAUSE_SECONDS)


def _let_go(job: _Job) -> None:
    with _lock:
        while job.shelves:
            job.shelves.pop().measured = False


def _busy_shelves() -> set[Shelf]:
    return {own for job in _jobs for own in job.shelves}


def _in_use() -> float:
    with _lock:
        return sum(own.size for own in _busy_shelves()) + sum(claim.size for claim in _claims)


def _held() -> float:
    return sum(own.size for own in _shelves.values()) + sum(claim.size for claim in _claims)


def _make_room(budget: float) -> bool:
    """Drop idle shelves until everything fits, and say whether it does."""
    with _lock:
        _measure()
        if (excess := _held() - _FILLED * budget) <= 0:
            return True
        busy = _busy_shelves()
        for game in [game for game, own in _shelves.items() if own not in busy]:
            if excess > 0:
                excess -= _shelves.pop(game).size
    _machine.return_freed_memory()
    return excess <= 0


def _measure() -> None:
    global _measured_at
    _measured_at = time.monotonic()
    for own in _shelves.values():
        if not own.measured:
            own.size, own.measured = _array_bytes(own), True


def _array_bytes(root: object) -> int:
    """Of all the arrays that our own objects hold. They are found by looking, since most are made on first use."""
    total, seen, waiting = 0, set(), [root]
    while waiting:
        if id(thing := waiting.pop()) in seen:
            continue
        seen.add(id(thing))
        if isinstance(thing, np.ndarray):
            if isinstance(thing.base, np.ndarray):
                waiting.append(thing.base)
            else:
                total += thing.nbytes
        elif isinstance(thing, _CONTAINERS) or type(thing).__module__.startswith("hm_envs."):
            waiting += gc.get_referents(thing)
    return total


_CONTAINERS = (dict, list, tuple, deque, weakref.WeakKeyDictionary)
