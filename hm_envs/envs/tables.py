"""Games in progress, side by side: their rows, their random streams and what they last showed."""

import numpy as np

from hm_envs.games.core import STREAMS, Array
from hm_envs.games.game import Game
from hm_envs.games.state import State


class Tables:
    def __init__(self, game: Game, count: int) -> None:
        self.game = game
        self.rows = np.tile(game.first_row, (count, 1))
        self.streams = np.zeros((count, STREAMS), np.uint64)
        self.observations, self.masks, self.report = game.buffers(count)

    def play(self, actions: Array) -> None:
        """Give each table an action, WAIT or DEAL."""
        game = self.game
        game.kernels.step(
            game.packed_rules, self.rows, self.streams, actions, self.observations, self.masks, self.report
        )

    def state(self, index: int) -> State:
        return State(self.game, self.rows[index])

    def render(self, index: int, mode: str | None) -> str | Array | None:
        """`human` prints, which also works in a notebook and over SSH."""
        state = self.state(index)
        if mode == "human":
            print(state, end="\n\n", flush=True)
        return str(state) if mode == "ansi" else state.picture() if mode == "rgb_array" else None
