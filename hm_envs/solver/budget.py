"""One memory budget for the solved games that a process keeps and the solves that it runs.

Work claims memory before it takes it, and says with `hold` what it leaves behind. To make room for a claim, the games
that were used longest ago are dropped.
"""

import math
import threading
import time
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol

from cachetools import LRUCache

from hm_envs import _machine
from hm_envs.engine.game import Game
from hm_envs.errors import TooLargeError
from hm_envs.solver.pauses import POLL_SECONDS, at_each_pause, pause
from hm_envs.solver.ram import GIB, memory_limit

_SPARE = 64 << 20  # of the machine's memory, for threads and the compiler
_FILLED = 0.85  # of the budget; the rest is for the gaps between arrays, and for arrays that live only a moment


@dataclass
class Kept:
    """What is kept in memory for one set of rules."""

    solved: object = None
    agents: weakref.WeakKeyDictionary[Any, Any] = field(default_factory=weakref.WeakKeyDictionary)  # by who seated them


class Job(Protocol):
    """Work that shares the machine with other threads' work, as a server's does."""

    game: Game

    @property
    def priority(self) -> tuple[int, str]:
        """Where claims don't fit together, the lowest goes on."""

    def running(self) -> AbstractContextManager[None]:
        """It is entered around each solve, and may wait before it lets one start."""

    def give_way(self) -> None:
        """It raises, so that the job lets go of its claim."""


current_job: ContextVar[Job | None] = ContextVar("job", default=None)
_kept: LRUCache[Game, Kept] = LRUCache(1024)
_held: Counter[Game] = Counter()  # bytes
_claims: set["Claim"] = set()
_lock = threading.RLock()


def kept(game: Game) -> Kept:
    """The same at every player count. Asking for it counts as using it."""
    game = game.as_solved
    with _lock:
        own = _kept.setdefault(game, Kept())
    _make_room(memory_limit() * GIB, game)  # several threads' work may have ended since the last claim
    return own


def forget(game: Game) -> None:
    with _lock:
        _kept.pop(game.as_solved, None)


def hold(game: Game, owner: object, size: int) -> None:
    """Count this many bytes against the budget for as long as `owner` lives."""
    _count(game := game.as_solved, size)
    weakref.finalize(owner, _count, game, -size)


def _count(game: Game, size: int) -> None:
    with _lock:
        _held[game] += size
        if not _held[game]:
            del _held[game]


def _in_use() -> float:
    with _lock:
        return _held.total() + sum(claim.size for claim in _claims)


def machine_room() -> float:
    """The bytes that the machine has for us, with what we hold already."""
    return max(0, _machine.free_memory() - _SPARE) + _in_use()


class Claim:
    """The memory of one piece of work in progress."""

    def __init__(self, limit: float) -> None:
        self.size, self._job, self._room = 0.0, current_job.get(), machine_room()
        self.limit, self._budget = min(limit, self._room), min(memory_limit() * GIB, self._room)

    def grow(self, size: float) -> bool:
        """Make room for this many bytes in all. False if they can never fit."""
        if size + (_held[self._job.game] if self._job else 0) > self.limit:
            return False
        self.size = size
        while self._must_wait():
            pause()
            time.sleep(POLL_SECONDS)
        return True

    def _must_wait(self) -> bool:
        """Whether another job has yet to give way, which it does at its next pause."""
        if _make_room(self._budget, self._job.game if self._job else None) or self._job is None:
            return False
        with _lock:
            others = [claim._job.priority for claim in _claims if claim._job and claim.size]
        if any(other < self._job.priority for other in others):
            self._job.give_way()
        return any(other > self._job.priority for other in others)

    def refusal(self, reason: str) -> TooLargeError:
        limit, advice = f"{self.limit / GIB:g} GiB", "raise the limit with HM_ENVS_MEMORY"
        if self.limit == self._room:
            limit, advice = f"the {self._room / GIB:.2f} GiB that this process has left", "give it more memory"
        return TooLargeError(
            f"these rules are too large to solve in {limit}: {reason}. Choose smaller rules, or {advice}"
        )


@contextmanager
def claiming(solving: bool = True) -> Iterator[Claim]:
    """A claim for a solve, or else for reading one. Outside a job, only the machine can refuse a claim for reading."""
    job = current_job.get()
    with job.running() if job and solving else nullcontext():
        claim = Claim(memory_limit() * GIB if solving or job else math.inf)
        with _lock:
            _claims.add(claim)
        try:
            with at_each_pause(claim._must_wait):
                yield claim
        except MemoryError:
            raise TooLargeError("these rules are too large to solve: the system refused more memory") from None
        finally:
            _machine.return_freed_memory()
            with _lock:
                _claims.remove(claim)


def _make_room(budget: float, spared: Game | None) -> bool:
    """Drop kept games until everything fits, and say whether it does."""
    with _lock:
        if _in_use() <= _FILLED * budget:
            return True
        own = _kept.pop(spared, None) if spared else None
        dropped = bool(_kept)
        while _kept and _in_use() > _FILLED * budget:
            _kept.popitem()
        if spared and own:
            _kept[spared] = own
    if dropped:
        _machine.return_freed_memory()
    return _in_use() <= _FILLED * budget
