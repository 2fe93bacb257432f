"""The solver's figures for a game in play, with a limit on how long a solve may take."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hm_envs.errors import TooLargeError
from hm_envs.games.game import Game
from hm_envs.games.state import State
from hm_envs.solver.kernels import EMPTY, TIE, WIN
from hm_envs.solver.solved import Solved, reporter, reporting, solved
from hm_envs.table import limits


class Value(NamedTuple):
    """A move's worth, with perfect play after it."""

    win: float
    spare: float  # the rounds or actions left over at the win, on average; a loss counts as -1
    best: bool


class Values:
    """Any call may solve. All raise TooLargeError for rules that take too much memory or time."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._solved: Solved | None = None
        self._refusal = ""
        self._lock = threading.Lock()

    @contextmanager
    def bounded(self) -> Iterator[None]:
        """Stop any solve inside, an agent's too, once it has taken too long."""
        outer, deadline = reporter(), time.monotonic() + limits.SOLVE_SECONDS

        def watch(description: str, done: float) -> None:
            if self._refusal:
                raise TooLargeError(self._refusal)
            if time.monotonic() > deadline:
                raise TooLargeError(f"these rules take more than a table's {limits.SOLVE_SECONDS} seconds to solve")
            outer(description, done)

        with reporting(watch):
            yield

    def _whole(self) -> Solved:
        with self._lock:
            if self._solved is None and not self._refusal:
                try:
                    with self.bounded():
                        self._solved = solved(self.game)
                except TooLargeError as error:
                    self._refusal = str(error)
        if self._solved is None:
            raise TooLargeError(self._refusal)
        return self._solved

    def before_deal(self) -> float:
        graph = self._whole().graph
        return _tidy(graph.over_deals(graph.win))

    def of(self, state: State) -> dict[str, Value]:
        """Each legal move at a decision, the best first."""
        game, rows = self.game, state._rows
        with self.bounded():
            known = self._whole().covering(rows)
            best, finishes = int(known.best(rows)[0]), known.graph.finish
        actions = np.flatnonzero(state.action_mask())
        after = rows.repeat(len(actions), axis=0)
        game.apply(after, actions)
        values = {}
        for action, found in zip(actions.tolist(), known.graph.find(after).tolist(), strict=True):
            win = 0.0 if found == EMPTY else _tidy(known.graph.win[found])
            finish = (
                game.deadline + 1 if found == EMPTY else game.finishes(rows)[0] if found == WIN else finishes[found]
            )
            values[game.action_names[action]] = Value(win, game.deadline - float(finish), bool(best >> action & 1))
        return dict(sorted(values.items(), key=lambda item: (not item[1].best, -item[1].win, -item[1].spare)))


def _tidy(win: float) -> float:
    return 1.0 if win > 1 - TIE else float(win)


def values_for(game: Game) -> Values:
    """Shared by the tables that play these rules, at any player count."""
    return _values_for(game.variant(game.default_players))


_values_for = lru_cache(maxsize=4)(Values)
