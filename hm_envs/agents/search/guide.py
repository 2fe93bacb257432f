"""The quick player that guides a search: one of the game's styles, corrected by a linear policy that practice fits.

Each value of each number of a position has a weight for every move, and one more for the reward to expect.
"""

import math
from typing import NamedTuple

import numpy as np

from hm_envs.agents.search.games import Games
from hm_envs.agents.search.positions import FIGURES
from hm_envs.engine.core import DEALER, Array, inner, kernel, uniform
from hm_envs.engine.game import Game

GAMES = 256  # in each update
_RATE, _BASELINE_RATE = 0.04, 0.001
_TRUST = 1.0  # added to the score of the style's moves
_LANES = 8  # a line of weights is a multiple of this, which the processor adds at once


class Guide(NamedTuple):
    style: str | None
    weights: Array | None = None  # without them, it plays as the style does

    def style_picks(self, game: Game, rows: Array, legal: Array) -> Array:
        return game.style_picks(self.style, rows) if self.style else legal

    def picks(self, game: Game, rows: Array, legal: Array) -> Array:
        """The moves that it likes best, as bits."""
        liked = self.style_picks(game, rows, legal)
        if self.weights is None:
            return liked
        picks = np.empty(len(rows), np.int64)
        _pick(self.weights, _first_lines(game), rows, legal, liked, np.empty_like(self.weights[0]), picks)
        return picks


def _first_lines(game: Game) -> Array:
    """Where each number's lines of weights start."""
    return np.cumsum([0, *game.key_sizes[:-1]])


@inner
def _score(weights: Array, first_lines: Array, row: Array, scores: Array) -> None:
    for move in range(len(scores)):
        scores[move] = 0
    for field in range(1, len(first_lines)):
        line = np.uint64(first_lines[field] + row[field])
        for move in range(len(scores)):
            scores[move] += weights[line, move]


@kernel
def _pick(
    weights: Array, first_lines: Array, rows: Array, legal: Array, liked: Array, scores: Array, picks: Array
) -> None:
    for i in range(len(rows)):
        picks[i], best = legal[i], -np.inf
        if legal[i] & (legal[i] - 1):
            _score(weights, first_lines, rows[i], scores)
            for move in range(len(scores) - 1):
                score = scores[move] + _TRUST * (liked[i] >> move & 1)
                if legal[i] >> move & 1 and score > best:
                    picks[i], best = 1 << move, score


@kernel
def _sample(
    weights: Array,
    first_lines: Array,
    rows: Array,
    legal: Array,
    liked: Array,
    luck: Array,
    slopes: Array,
    moves: Array,
) -> None:
    """Draw moves by softmax. A line of `slopes` gets the gradient of the move's log-probability, and last the value."""
    last = slopes.shape[1] - 1
    for i in range(len(rows)):
        line, top, total = slopes[i], -np.inf, 0.0
        _score(weights, first_lines, rows[i], line)
        for move in range(last):
            line[move] = line[move] + _TRUST * (liked[i] >> move & 1) if legal[i] >> move & 1 else -np.inf
            top = max(top, line[move])
        for move in range(last):
            line[move] = math.exp(line[move] - top) if legal[i] >> move & 1 else 0
            total += line[move]
        point = uniform(luck, DEALER) * total
        for move in range(last):
            if line[move] > 0 and point >= 0:
                moves[i], point = move, point - line[move]
            line[move] /= -total
        line[moves[i]] += 1


@kernel
def _add_gradient(first_lines: Array, live: Array, rows: Array, slopes: Array, rewards: Array, gradient: Array) -> None:
    """For one step of the games in `live`."""
    last = slopes.shape[1] - 1
    for i in range(len(live)):
        advantage, slopes[i, last] = np.float32(rewards[live[i]] - slopes[i, last]), 1
        for field in range(1, len(first_lines)):
            line = np.uint64(first_lines[field] + rows[i, field])
            for move in range(last + 1):
                gradient[line, move] += advantage * slopes[i, move]


def practised(game: Game, style: str | None, updates: int, first_seed: int) -> Guide:
    """REINFORCE with a baseline, in Adam's steps. Each update plays new deals.

    A linear critic is too crude to bootstrap from: it made Mountain's guide worse than the style alone.
    """
    first_lines, width = _first_lines(game), -(-(len(game.action_names) + 1) // _LANES) * _LANES
    weights, mean, square = np.zeros((3, sum(game.key_sizes), width), np.float32)
    guide, luck = Guide(style, weights), np.zeros(1, np.uint64)
    rates = np.array([*[_RATE] * (width - 1), _BASELINE_RATE], np.float32)
    for update in range(updates):
        games, steps = Games.dealt(game, first_seed + update * GAMES + np.arange(GAMES)), []
        while len(live := games.live):
            rows, legal = games.live_rows, games.legal[live]
            slopes, moves = np.empty((len(live), width), np.float32), np.empty(len(live), np.int64)
            _sample(weights, first_lines, rows, legal, guide.style_picks(game, rows, legal), luck, slopes, moves)
            steps.append((live, rows, slopes))
            games.play(moves)
        rewards, gradient = games.results()[:, FIGURES].copy(), np.zeros_like(weights)
        for step in steps:
            _add_gradient(first_lines, *step, rewards, gradient)
        mean += 0.3 * (gradient - mean)
        square += max(0.02, 1 / (update + 1)) * (gradient**2 - square)
        weights += (1 - update / updates) * rates * mean / (np.sqrt(square) + 0.1)
    return guide
