"""What a few quick games tell a search about its rules, before it starts."""

import weakref
from typing import NamedTuple

import numpy as np

from hm_envs.engine import kernels
from hm_envs.engine.core import (
    DEAL,
    DEALER,
    OUTCOME,
    PLAYING,
    PROGRESS,
    RESULT,
    TURN,
    WAIT,
    WON,
    Array,
    masks_of,
)
from hm_envs.engine.game import Game
from hm_envs.engine.tables import Tables

_GAMES = 128  # for each style


class Pilot(NamedTuple):
    style: str | None  # the one that did best, unless random play did
    has_chance: bool  # after the first move
    moves_left: Array  # by turn, from its start to the end of a game that goes well
    branching: float  # legal moves at a decision


class Games:
    """Games that are played on side by side, with their draws made as they come."""

    def __init__(self, game: Game, rows: Array, streams: Array) -> None:
        self.game, self.rows, self.streams, self.legal = game, rows, streams, game.legal(rows)
        self._shown = game.buffers(len(rows))
        self.statuses = self._shown[2]

    def play(self, actions: Array) -> None:
        game, rows = self.game, self.rows
        game.tables.run(kernels.step, len(rows), game.players, rows, self.streams, self.legal, actions, *self._shown)


class _Trial(NamedTuple):
    score: float
    has_chance: bool
    moves: Array  # by turn: the mean count among the games that got there
    last_turn: int  # that nine games in ten did not pass
    branching: float


def _try(game: Game, style: str | None) -> _Trial:
    streams, random = np.zeros((_GAMES, game.tables.streams), np.uint64), np.random.default_rng(0)
    streams[:, DEALER] = np.arange(_GAMES)
    games = Games(game, np.tile(game.first_row, (_GAMES, 1)), streams)
    games.play(np.full(_GAMES, DEAL))
    dealt, moves, choices = streams.copy(), np.zeros((_GAMES, game.layout.turns)), 0
    while len(live := np.flatnonzero(games.rows[:, OUTCOME] == PLAYING)):
        moves[live, games.rows[live, TURN]] += 1
        choices += int(np.bitwise_count(games.legal[live]).sum())
        liked = masks_of(
            game.style_picks(style, games.rows[live]) if style else games.legal[live], len(game.action_names)
        )
        actions = np.full(_GAMES, WAIT)
        actions[live] = (liked + random.random(liked.shape)).argmax(axis=1)
        games.play(actions)
    score = np.mean(games.statuses[RESULT] == WON) + games.statuses[PROGRESS].mean() / game.full_progress
    by_turn = moves.sum(axis=0) / np.count_nonzero(moves, axis=0).clip(1)
    last_turn = int(np.quantile(games.rows[:, TURN], 0.9))
    return _Trial(float(score), bool((streams != dealt).any()), by_turn, last_turn, choices / max(1, moves.sum()))


_pilots: weakref.WeakKeyDictionary[Tables, Pilot] = weakref.WeakKeyDictionary()


def pilot_of(game: Game) -> Pilot:
    """It follows from the rules alone, since the games are seeded."""
    if game.tables not in _pilots:
        trials = {style: _try(game, style) for style in (None, *game.styles)}
        style, best = max(trials.items(), key=lambda item: item[1].score)
        has_chance = any(trial.has_chance for trial in trials.values())
        # Playouts last as long as the style's games do, but a beam may go on to the deadline.
        usual = best.moves.max()
        by_turn = best.moves * (np.arange(len(best.moves)) <= best.last_turn) if has_chance else usual + 0 * best.moves
        moves_left = np.maximum(by_turn[::-1].cumsum()[::-1], max(1, usual))
        _pilots[game.tables] = Pilot(style, has_chance, moves_left, max(1, best.branching))
    return _pilots[game.tables]
