"""What a distilled network is taught: positions, how much each matters, and what each move there gives away."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hm_envs.envs.tables import Tables
from hm_envs.games.core import DEAL, DEALER, OUTCOME, PLAYING, Array
from hm_envs.games.game import Game
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.kernels import EMPTY
from hm_envs.solver.solved import solved
from hm_envs.training.response import Gains

ILLEGAL = -1.0
_RAREST = 2e-7  # a position with less at stake than this stands in for several like it, which bounds the memory
# Positions that can't be won don't affect a score, but people are still watching: they get this much of the stake,
# and a move that isn't the furthest-reaching counts as this regret.
_HOPELESS_STAKE, _HOPELESS_REGRET, _HOPELESS_GAMES = 0.2, 0.02, 20_000


class Examples(NamedTuple):
    observations: Array
    regrets: Array  # the part of the position's value that each action loses, or ILLEGAL
    stakes: Array  # the share of the ceiling that passes through the position


def regrets(game: Game, layer: Layer, gains: Array, positions: Array, rows: Array) -> Array:
    """For some positions of one layer. A legal move with no edge gives up the last chance."""
    ends = layer.ends[positions]
    sizes = ends - np.where(positions > 0, layer.ends[positions - 1], 0)
    edges = np.arange(sizes.sum()) + np.repeat(ends - sizes.cumsum(), sizes)
    kept = np.zeros((len(positions), len(game.action_names)))
    kept[np.repeat(np.arange(len(positions)), sizes), layer.actions[edges]] = gains[edges]
    top = kept.max(axis=1, keepdims=True)
    return np.where(game.masks(rows), (top - kept) / np.where(top > 0, top, 1), ILLEGAL)


def from_gains(game: Game, gains: Gains, random: np.random.Generator) -> Examples:
    graph = solved(game).graph
    batches = [_hopeless(game, graph, random)]
    for layer, own in gains.items():
        stakes = np.maximum.reduceat(own, np.r_[0, layer.ends[:-1]])
        positions = np.flatnonzero(random.random(len(layer)) * _RAREST < stakes)
        rows = graph.rows(layer.span.start + positions)
        lost = regrets(game, layer, own, positions, rows).astype(np.float16)
        matters = lost.max(axis=1) > 0
        batches.append(Examples(game.observe(rows[matters]), lost[matters], stakes[positions[matters]].clip(_RAREST)))
    return joined(batches)


def _hopeless(game: Game, graph: Graph, random: np.random.Generator) -> Examples:
    """From games in which one move in four is a slip."""
    tables, best, found = Tables(game, _HOPELESS_GAMES), solved(game).best, []
    tables.streams[:, DEALER] = random.integers(1 << 63, size=_HOPELESS_GAMES)
    tables.play(np.full(_HOPELESS_GAMES, DEAL))
    while (playing := tables.rows[:, OUTCOME] == PLAYING).any():
        perfect = best(tables.rows)[:, None] >> np.arange(len(game.action_names)) & 1
        hopeless = playing & (graph.find(tables.rows) == EMPTY)
        lost = np.where(tables.masks, (1 - perfect) * _HOPELESS_REGRET, ILLEGAL)[hopeless].astype(np.float16)
        found.append(
            Examples(tables.observations[hopeless], lost, np.full(len(lost), _HOPELESS_STAKE / _HOPELESS_GAMES))
        )
        allowed = np.where(random.random((_HOPELESS_GAMES, 1)) < 0.25, tables.masks, perfect)
        tables.play((allowed + random.random(allowed.shape)).argmax(axis=1))
    return joined(found)


def joined(batches: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*batches, strict=True)))
