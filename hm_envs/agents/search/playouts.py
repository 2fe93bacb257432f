"""Search where chance has a part: Monte Carlo tree search, in waves of games that are played out side by side.

The moves on offer meet the same shuffles, so luck hardly tells them apart, and the worse ones drop out by halves. Below
them a tree picks moves by PUCT, with the guide's moves as its prior. Beyond the tree, the guide plays alone.
"""

import math
from typing import NamedTuple

import numpy as np

from hm_envs.agents.search.games import Games
from hm_envs.agents.search.guide import Guide
from hm_envs.agents.search.pilot import Pilot
from hm_envs.agents.search.positions import FIGURES, hashes_of, moves_of, ranks_of
from hm_envs.engine.core import (
    DEALER,
    TURN,
    Array,
    below,
    bits_of,
    count_bits,
    inner,
    kernel,
    next_bits,
    reseed,
)
from hm_envs.engine.game import Game

_LEAST_WAVES, _MOST_WAVES = 2, 16
_DEPTH = 24  # of the tree, in choices
_EXPLORING = 1.0  # in standard deviations of the rewards
_TRUST = 0.7  # the share of the prior that the guide's moves get
_DOUBT = 1.5  # standard errors, by which another first move has to beat the guide's
_SENT, _BACK, _TOTAL = range(3)  # of an edge: the playouts that took it, those that have ended, and their rewards
_SALT = np.uint64(0xD6E8FEB86659FD93)


class _Tree(NamedTuple):
    """Those of all the searches. A node is found by its position's hash, and has an edge for each legal move."""

    keys: Array
    first_edges: Array
    edges: Array
    used: Array  # one number: how many edges there are
    spreads: Array  # by search: the standard deviation of its rewards, which is the scale of exploring


class _Wave(NamedTuple):
    owners: Array
    paths: Array  # the edges that each playout took
    depths: Array
    in_tree: Array


@kernel
def _shuffle(seeds: Array, shuffles: Array, streams: Array) -> None:
    """Each playout's streams, from its search's seed and the number of its shuffle."""
    for i in range(len(seeds)):
        streams[i, DEALER] = seeds[i] + _SALT * np.uint64(shuffles[i])
        streams[i, DEALER] = next_bits(streams[i], DEALER)
        reseed(streams[i])


@inner
def _one_of(moves: int, streams: Array) -> int:
    for _ in range(below(streams, DEALER, count_bits(moves))):
        moves &= moves - 1
    return count_bits((moves & -moves) - 1)


@inner
def _most_urgent(edges: Array, first: int, legal: int, liked: int, spread: float) -> int:
    """The moves with the highest PUCT score, as bits. One that has not been tried is taken to be average."""
    count, sent, back, total = count_bits(legal), 0.0, 0.0, 0.0
    for edge in range(first, first + count):
        sent, back, total = sent + edges[edge, _SENT], back + edges[edge, _BACK], total + edges[edge, _TOTAL]
    mean, reach = total / max(back, 1.0), _EXPLORING * spread * math.sqrt(sent + 1)
    best, urgent = -1.0, 0
    for edge in range(first, first + count):
        move = legal & -legal
        legal ^= move
        prior = (1 - _TRUST) / count + (_TRUST / count_bits(liked) if liked & move else 0.0)
        score = (edges[edge, _TOTAL] + mean) / (edges[edge, _BACK] + 1) + reach * prior / (1 + edges[edge, _SENT])
        if score >= best:
            best, urgent = score, move if score > best else urgent | move
    return urgent


@kernel
def _choose(
    tree: _Tree, wave: _Wave, live: Array, hashes: Array, liked: Array, legal: Array, streams: Array, actions: Array
) -> None:
    """The next move of the playouts in `live`. Each adds one node, where it leaves the tree."""
    for k in range(len(live)):
        i, moves = live[k], liked[k]
        if not (wave.in_tree[i] and legal[i] & (legal[i] - 1)):
            actions[k] = _one_of(moves, streams[i])
            continue
        key = (hashes[k] + _SALT * np.uint64(wave.owners[i])) | np.uint64(1)
        slot = np.int64(key >> np.uint64(32)) & (len(tree.keys) - 1)
        while tree.keys[slot] and tree.keys[slot] != key:
            slot = (slot + 1) & (len(tree.keys) - 1)
        if tree.keys[slot]:
            moves = _most_urgent(tree.edges, tree.first_edges[slot], legal[i], moves, tree.spreads[wave.owners[i]])
        else:
            tree.keys[slot], tree.first_edges[slot], wave.in_tree[i] = key, tree.used[0], False
            tree.used[0] += count_bits(legal[i])
        actions[k] = action = _one_of(moves, streams[i])
        wave.paths[i, wave.depths[i]] = edge = tree.first_edges[slot] + count_bits(legal[i] & ((1 << action) - 1))
        tree.edges[edge, _SENT] += 1
        wave.depths[i] += 1
        wave.in_tree[i] &= wave.depths[i] < _DEPTH


@kernel
def _back_up(tree: _Tree, wave: _Wave, rewards: Array) -> None:
    for i in range(len(rewards)):
        for depth in range(wave.depths[i]):
            tree.edges[wave.paths[i, depth], _BACK] += 1
            tree.edges[wave.paths[i, depth], _TOTAL] += rewards[i]


def _play_out(guide: Guide, tree: _Tree, wave: _Wave, games: Games, first_moves: Array) -> Array:
    """To the end. Returns each playout's figures, and then its reward."""
    game, hashes = games.game, np.empty(0, np.uint64)
    games.play(first_moves)
    while len(live := games.live):
        liked, actions = guide.picks(game, games.live_rows, games.legal.take(live)), np.empty(len(live), np.int64)
        if wave.in_tree.take(live).any():
            hashes = hashes_of(game, games.live_rows)
        _choose(tree, wave, live, hashes, liked, games.legal, games.streams, actions)
        games.play(actions)
    results = games.results()
    _back_up(tree, wave, results[:, FIGURES].copy())
    return results


def _wave_sizes(pilot: Pilot, turn: int, work: int) -> tuple[int, int]:
    """How many waves that much work allows, and how many playouts each has."""
    playouts = work / pilot.moves_left[turn]
    waves = int(np.clip(math.sqrt(playouts) / 4, _LEAST_WAVES, _MOST_WAVES))
    return waves, max(1, int(playouts / waves))


def play_out(game: Game, pilot: Pilot, starts: Array, work: int, halving: bool) -> Array:
    """For rows of one turn: each action's figures, and then its worth, which is -inf for one that dropped out."""
    count, action_count = len(starts), len(game.action_names)
    waves, size = _wave_sizes(pilot, int(starts[0, TURN]), work)
    seeds, legal = hashes_of(game, starts), game.legal(starts)
    choices = np.bitwise_count(legal).astype(int)
    nodes = waves * int(np.maximum(size, choices).sum())
    keys = np.zeros(1 << (2 * nodes).bit_length(), np.uint64)
    edges = np.zeros((nodes * action_count, 3), np.float32)  # the system gives memory only to the part that is used
    tree = _Tree(keys, np.empty(len(keys), np.int64), edges, np.zeros(1, np.int64), np.ones(count))
    liked = pilot.guide.picks(game, starts, legal)
    totals, weights = np.zeros((count * action_count, FIGURES + 1)), np.zeros(count * action_count)
    contenders, worths = legal, np.empty(0)
    for number in range(1, waves + 1):
        owners, moves = moves_of(contenders)
        shuffles = np.maximum(1, size // np.bitwise_count(contenders).astype(int))[owners]
        shuffle = ranks_of(np.arange(len(owners)).repeat(shuffles))
        owners, moves = owners.repeat(shuffles), moves.repeat(shuffles)
        streams = np.empty((len(owners), game.tables.streams), np.uint64)
        _shuffle(seeds[owners], number * size + shuffle, streams)
        paths = np.empty((len(owners), _DEPTH), np.int64)
        wave = _Wave(owners, paths, np.zeros(len(owners), np.int64), np.ones(len(owners), bool))
        places, games = owners * action_count + moves, Games(game, starts.take(owners, axis=0), streams)
        results = _play_out(pilot.guide, tree, wave, games, moves)

        # The tree plays better as it grows, so later waves count for more.
        weights += number * np.bincount(places, minlength=len(weights))
        for figure in range(FIGURES + 1):
            totals[:, figure] += number * np.bincount(places, results[:, figure], len(weights))
        played, rewards = np.bincount(owners), results[:, FIGURES]
        variances = np.bincount(owners, rewards**2) / played - (np.bincount(owners, rewards) / played) ** 2
        tree.spreads[:] = np.sqrt(variances.clip(1e-4))

        owners, moves = moves_of(contenders)
        places, worths = owners * action_count + moves, np.full((count, action_count), -np.inf)
        # The guide's own move gives way only to one that seems better by more than luck would explain.
        error = tree.spreads[owners] / np.sqrt(weights[places] * 2 / (number + 1))
        worths[owners, moves] = totals[places, FIGURES] / weights[places] + _DOUBT * error * (
            liked[owners] >> moves & 1
        )
        if halving:
            staying = np.ceil(choices * (2 / choices) ** min(1, number / (0.75 * waves)) - 1e-9)
            contenders = contenders & bits_of(
                (-worths).argsort(axis=1, kind="stable").argsort(axis=1) < staying[:, None]
            )

    found: Array = (totals / weights.clip(1)[:, None]).reshape(count, action_count, FIGURES + 1)
    found[:, :, FIGURES] = worths
    return found
