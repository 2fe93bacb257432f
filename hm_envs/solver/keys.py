"""Positions as single numbers, and an index to find them by."""

import math
from functools import cached_property

import numpy as np

from hm_envs.engine.core import DEALT, Array, kernel
from hm_envs.engine.game import Game
from hm_envs.errors import TooLargeError
from hm_envs.solver import kernels
from hm_envs.solver.kernels import _SPREAD, find_keys

_CHUNK, _FETCHED = 2048, 256
_SCANS = 1000  # a game or two; searching a layer for this many keys costs less than building the hash table


class Keys:
    """A key is a row's leading fields in mixed radix. Time comes first, so a layer is a range of keys."""

    def __init__(self, game: Game) -> None:
        sizes = list(game.key_sizes)
        room = ((1 << 63) - 1) // (math.prod(sizes) // sizes[DEALT])
        if not room:
            raise TooLargeError("these rules are too large to solve: their positions can't be numbered in 63 bits")
        sizes[DEALT] = min(sizes[DEALT], room)  # a whole deck is seldom dealt in one phase
        self._width = len(game.first_row)
        self.sizes = np.array(sizes, np.int64)
        self.places = np.array([math.prod(sizes[field + 1 :]) for field in range(len(sizes))], np.int64)
        self.layer_span = int(self.places[DEALT])
        self.end = math.prod(sizes)

    def of(self, rows: Array) -> Array:
        keys = np.empty(len(rows), np.int64)
        kernels.pack(rows, self.places, keys)
        return keys

    def rows(self, keys: Array) -> Array:
        """The positions, with their history blank."""
        rows = np.zeros((len(keys), self._width), np.int8)
        for start in range(0, len(keys), _CHUNK):
            kernels.unpack(keys[start : start + _CHUNK].copy(), self.sizes, rows[start : start + _CHUNK])
        return rows


def hash_table(keys: Array, room: int) -> Array:
    """An index of `keys` that stays at most half full with `room` of them."""
    table = np.full(1 << (2 * room).bit_length(), kernels.EMPTY, np.int32)
    kernels.index_keys(keys, table)
    return table


@kernel
def _find_fetched(table: Array, keys: Array, wanted: Array, found: Array) -> None:
    """`find_keys`, after reading each key's first slot into the processor's cache.

    The search waits for memory one key at a time. These loops don't branch, so many of their reads wait together.
    """
    for start in range(0, len(wanted), _FETCHED):
        some, places = wanted[start : start + _FETCHED], found[start : start + _FETCHED]
        for i in range(len(some)):
            mixed = np.uint64(some[i]) * _SPREAD
            slot = np.int64(((mixed ^ (mixed >> np.uint64(32))) * _SPREAD) >> np.uint64(32))
            places[i] = table[slot & (len(table) - 1)]
        for i in range(len(some)):
            places[i] = keys[max(0, places[i])]
        find_keys(table, keys, some, places)


class Index:
    """Finds keys that lie in the order of their layers."""

    def __init__(self, keys: Array, layer_span: int) -> None:
        self._keys, self._layer_span = keys, layer_span
        self._asked = 0

    @cached_property
    def _table(self) -> Array:
        return hash_table(self._keys, len(self._keys))

    def find(self, keys: Array) -> Array:
        """Each key's place, or EMPTY."""
        self._asked += len(keys)
        if self._asked <= _SCANS or not len(self._keys):
            return np.array([self._scan(key) for key in keys.tolist()], np.int64)
        found = np.empty(len(keys), np.int64)
        _find_fetched(self._table, self._keys, keys, found)
        return found

    def _scan(self, key: int) -> int:
        least = key - key % self._layer_span
        first, end = self._keys.searchsorted([least, least + self._layer_span])
        places = np.flatnonzero(self._keys[first:end] == key)
        return int(first + places[0]) if len(places) else kernels.EMPTY
