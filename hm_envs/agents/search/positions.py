"""Many searches side by side: telling their positions apart, and finding those that follow."""

from typing import NamedTuple

import numpy as np

from hm_envs.engine.core import Array, inner, kernel
from hm_envs.engine.game import Game
from hm_envs.solver.kernels import list_moves

# What a search expects of a move, along the last axis. The finish of a loss counts as 0.
WIN, FINISH, PROGRESS_MADE = range(3)
FIGURES = 3

_MIX = np.uint64(0x9E3779B97F4A7C15)
_MOST_CHANCES = 1 << 21  # in one array of rows by draws


@inner
def _mixed(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(32))) * _MIX
    return np.uint64((bits ^ (bits >> np.uint64(29))) * _MIX)


@kernel
def _hash(words: Array, kept: Array, hashes: Array) -> None:
    for i in range(len(words)):
        bits = _MIX
        for j in range(len(kept)):
            bits = _mixed(bits ^ (words[i, j] & kept[j]))
        hashes[i] = bits ^ (bits >> np.uint64(32))


def hashes_of(game: Game, rows: Array) -> Array:
    """64 bits for each position, whatever its history. The solver's keys would not fit a large game."""
    fields = len(game.key_sizes)
    kept = np.frombuffer((b"\xff" * fields).ljust(-(-fields // 8) * 8, b"\0"), np.uint64)
    _hash(rows.view(np.uint64), kept, hashes := np.empty(len(rows), np.uint64))
    return hashes


@kernel
def _number_distinct(hashes: Array, owners: Array, table: Array, firsts: Array, numbers: Array) -> int:
    """Each search's positions lie together, and get a part of the table that stays in the processor's cache."""
    count = start = 0
    while start < len(hashes):
        end, size = start, 2
        while end < len(hashes) and owners[end] == owners[start]:
            end += 1
        while size < 2 * (end - start):
            size *= 2
        for slot in range(size):
            table[slot] = -1
        for i in range(start, end):
            slot = int(np.int64(hashes[i] >> np.uint64(32))) & (size - 1)
            while table[slot] >= 0 and hashes[table[slot]] != hashes[i]:
                slot = (slot + 1) & (size - 1)
            if table[slot] < 0:
                table[slot], firsts[count], numbers[i] = i, i, count
                count += 1
            else:
                numbers[i] = numbers[table[slot]]
        start = end
    return count


class Children(NamedTuple):
    """The distinct positions after one more step, and the edges that lead to them, in the order of their parents."""

    rows: Array
    owners: Array  # which search each belongs to
    hashes: Array
    parents: Array  # by edge, as are the rest
    steps: Array
    numbers: Array  # of the child


def moves_of(legal: Array) -> tuple[Array, Array]:
    """Each of these sets of actions, as edges: their parents and their actions."""
    parents, moves = np.empty((2, np.bitwise_count(legal).sum(dtype=int)), np.int64)
    list_moves(legal, moves, parents)
    return parents, moves


def draws_of(game: Game, rows: Array) -> tuple[Array, Array, Array]:
    """The possible draws, as edges: their parents, their outcomes and their probabilities."""
    parts, step = [], max(1, _MOST_CHANCES // len(game.chance_names))
    for start in range(0, len(rows), step):
        chances = game.chance(rows[start : start + step])
        parents, draws = chances.nonzero()
        parts.append((start + parents, draws, chances[parents, draws]))
    parents, draws, chances = map(np.concatenate, zip(*parts, strict=True))
    return parents, draws, chances


def children_of(game: Game, rows: Array, owners: Array, parents: Array, steps: Array) -> Children:
    after, owners = rows.take(parents, axis=0), owners.take(parents)
    game.apply(after, steps)
    hashes, (firsts, numbers) = hashes_of(game, after), np.empty((2, len(after)), np.int64)
    firsts = firsts[: _number_distinct(hashes, owners, np.empty(4 * len(after) + 2, np.int32), firsts, numbers)]
    return Children(after.take(firsts, axis=0), owners.take(firsts), hashes.take(firsts), parents, steps, numbers)


def ranks_of(owners: Array) -> Array:
    """Each entry's place among those of its own search, which lie together."""
    sizes = np.bincount(owners)
    return np.arange(len(owners)) - (sizes.cumsum() - sizes).take(owners)  # type: ignore[no-any-return]
