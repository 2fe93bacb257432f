"""Games in progress, side by side: their rows, their random streams and what they last showed."""

import os
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise

import numpy as np

from hm_envs._machine import threads
from hm_envs.games.core import STREAMS, Array
from hm_envs.games.game import Game
from hm_envs.games.state import State
from hm_envs.reporting.wording import plain

_LEAST_PART = 16_384  # games; with fewer, handing some to a thread costs more than it saves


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
        self.streams = np.zeros((count, STREAMS), np.uint64)
        self.observations, self.masks, self.report = game.buffers(count)
        parts = min(threads(), count // _LEAST_PART) if count >= _LEAST_PART else 1
        self._parts = [slice(*ends) for ends in pairwise(count * i // parts for i in range(parts + 1))]

    def play(self, actions: Array) -> None:
        """Give each game an action, WAIT or DEAL."""
        game = self.game
        if len(self._parts) == 1:
            game.kernels.step(
                game.packed_rules, self.rows, self.streams, actions, self.observations, self.masks, self.report
            )
            return
        own, *others = self._parts
        playing = [_helpers().submit(self._play_part, actions, part) for part in others]
        try:
            self._play_part(actions, own)
        finally:
            wait(playing)
        for part in playing:
            part.result()

    def _play_part(self, actions: Array, part: slice) -> None:
        report = self.report[:, part].copy()  # the kernel is compiled for contiguous arrays
        arrays = (self.rows[part], self.streams[part], actions[part], self.observations[part], self.masks[part])
        self.game.kernels.step(self.game.packed_rules, *arrays, report)
        self.report[:, part] = report

    def state(self, index: int) -> State:
        return State(self.game, self.rows[index])

    def render(self, index: int, mode: str | None) -> str | Array | None:
        """`human` prints, which also works in a notebook and over SSH."""
        state = self.state(index)
        if mode == "human":
            print(plain(str(state), lines=True), end="\n\n", flush=True)
        return str(state) if mode == "ansi" else state.picture() if mode == "rgb_array" else None
