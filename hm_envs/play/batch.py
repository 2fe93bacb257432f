"""Games in progress, side by side: their rows, their random streams and what they last showed."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import numpy as np

from hm_envs._machine import threads
from hm_envs.engine import kernels
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.engine.state import State
from hm_envs.reporting.wording import plain

_LEAST_PART = 2048  # games; with fewer, handing some to a thread costs more than it saves
_HEAD_START = 512  # games that the calling thread plays in the time that the others take to wake


@cache
def _helpers() -> ThreadPoolExecutor:
    """Kept, since a new thread may not get a core of its own before the step is over."""
    return ThreadPoolExecutor(max(1, threads() - 1))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)


class Batch:
    def __init__(self, game: Game, count: int) -> None:
        self.game = game
        self.rows = np.tile(game.first_row, (count, 1))
        self.streams = np.zeros((count, game.tables.streams), np.uint64)
        self.legal = np.zeros(count, np.int64)  # each game's legal actions, as bits
        self.observations, self.masks, self.statuses = game.buffers(count)
        parts = min(threads(), count // _LEAST_PART) if count >= 2 * _LEAST_PART else 1
        ends = (_HEAD_START + (count - _HEAD_START) * i // parts for i in range(1, parts + 1))
        self._parts = list(pairwise([0, *ends]))

    def play(self, actions: Array) -> None:
        """Give each game an action, WAIT or DEAL."""
        own, *others = self._parts
        if not others:
            self._play_part(actions, *own)
            return
        offered = [(part, _helpers().submit(self._play_part, actions, *part)) for part in others]
        try:
            self._play_part(actions, *own)
        finally:
            # On a busy machine a helper may not have begun, and then this thread is quicker.
            left = [part for part, job in offered if job.cancel()]
            errors = [job.exception() for _, job in offered if not job.cancelled()]
        for error in filter(None, errors):
            raise error
        for part in left:
            self._play_part(actions, *part)

    def _play_part(self, actions: Array, start: int, stop: int) -> None:
        tables, outputs = self.game.tables, (self.observations, self.masks, self.statuses)
        tables.run(
            kernels.step, stop, self.game.players, self.rows, self.streams, self.legal, actions, *outputs, start=start
        )

    def set_up(self, rows: Array) -> None:
        """Put the games in these positions. Their observations and masks are stale until the next `play`."""
        self.rows[:], self.legal[:], self.statuses[:] = rows, self.game.legal(rows), self.game.status(rows)

    def state(self, index: int) -> State:
        return State(self.game, self.rows[index])

    def render(self, index: int, mode: str | None) -> str | Array | None:
        """`human` prints, which also works in a notebook and over SSH."""
        state = self.state(index)
        if mode == "human":
            print(plain(str(state), lines=True), end="\n\n", flush=True)
        return str(state) if mode == "ansi" else state.picture() if mode == "rgb_array" else None
