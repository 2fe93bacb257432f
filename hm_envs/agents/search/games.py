"""The games that a search plays in its head."""

import numpy as np

from hm_envs.engine import kernels
from hm_envs.engine.core import DEAL, DEALER, PLAYING, PROGRESS, RESULT, WAIT, WON, Array
from hm_envs.engine.game import Game

_FOR_PROGRESS = 0.5  # the reward of a loss with full progress, where a win has 1
_FOR_TIME = 0.02  # a win is worth up to this much more for coming early, and a loss for coming late


class Games:
    """They are played on side by side, with their draws made as they come."""

    def __init__(self, game: Game, rows: Array, streams: Array) -> None:
        self.game, self.rows, self.streams, self.legal = game, rows, streams, game.legal(rows)
        self._shown = game.buffers(len(rows))
        self._statuses, self._finishes = self._shown[2], np.zeros(len(rows))
        self.live, self.live_rows = np.arange(len(rows)), rows  # those still in play

    @classmethod
    def dealt(cls, game: Game, seeds: Array) -> "Games":
        streams = np.zeros((len(seeds), game.tables.streams), np.uint64)
        streams[:, DEALER] = seeds
        games = cls(game, np.tile(game.first_row, (len(seeds), 1)), streams)
        games.play(np.full(len(seeds), DEAL))
        return games

    def play(self, live_actions: Array) -> None:
        game, rows, actions = self.game, self.rows, np.full(len(self.rows), WAIT)
        actions[self.live], self._finishes[self.live] = live_actions, game.finishes(self.live_rows)
        game.tables.run(kernels.step, len(rows), game.players, rows, self.streams, self.legal, actions, *self._shown)
        self.live = np.flatnonzero(self._statuses[RESULT] == PLAYING)
        self.live_rows = rows.take(self.live, axis=0)

    def results(self) -> Array:
        """Once all are over: each game's figures, and then its reward."""
        won, time = self._statuses[RESULT] == WON, _FOR_TIME * self._finishes / self.game.deadline
        progress = np.where(won, 1, self._statuses[PROGRESS] / self.game.full_progress)
        rewards = np.where(won, 1 - time, _FOR_PROGRESS * progress + time)
        return np.column_stack([won, won * self._finishes, progress, rewards])
