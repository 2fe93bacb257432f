"""The solver's inner loops. They know rows, keys and edges, and nothing of any one game."""

import numpy as np

from hm_envs.engine.core import Array, count_bits, inner, kernel

TIE = 1e-9  # values this close are equal
EMPTY = -1
WIN = 0  # this position stands for every win
_EXACT = 1 << 49  # below this, multiplying by an inverse gives the quotient, several times quicker than dividing
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


@kernel
def pack(rows: Array, places: Array, keys: Array) -> None:
    for i in range(len(rows)):
        key = 0
        for field in range(len(places)):
            key += places[field] * rows[i, field]
        keys[i] = key


@kernel
def unpack(keys: Array, sizes: Array, rows: Array) -> None:
    # One field of every key at a time, so that the divisions don't wait for each other.
    for field in range(len(sizes) - 1, -1, -1):
        size, inverse = sizes[field], 1 / sizes[field]
        for i in range(len(keys)):
            rest = int((keys[i] + 0.5) * inverse) if keys[i] < _EXACT else keys[i] // size
            rows[i, field] = keys[i] - rest * size
            keys[i] = rest


@kernel
def list_moves(bits: Array, moves: Array, owners: Array) -> None:
    edge = 0
    for i in range(len(bits)):
        left = bits[i]
        while left:
            moves[edge], owners[edge] = count_bits((left & -left) - 1), i
            left &= left - 1
            edge += 1


@kernel
def number_endings(edges: Array, width: int) -> tuple[int, int]:
    """Give each finished game its number, which is written as ~number until all have one.

    Returns the least and the greatest key of the others.
    """
    least, most = np.iinfo(np.int64).max, -1
    for e in range(len(edges)):
        key = edges[e]
        edges[e] = ~(~key * width) if key < 0 else key
        least, most = min(least, least if key < 0 else key), max(most, key)
    return least, most


@inner
def _slot(table: Array, keys: Array, key: int) -> int:
    """Where the key is in an open hash table of indices into `keys`, or where it would go."""
    mixed = np.uint64(key) * _SPREAD
    slot = np.int64(((mixed ^ (mixed >> np.uint64(32))) * _SPREAD) >> np.uint64(32)) & (len(table) - 1)
    while table[slot] != EMPTY and keys[table[slot]] != key:
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@kernel
def index_keys(keys: Array, table: Array) -> None:
    for i in range(len(keys)):
        table[_slot(table, keys, keys[i])] = i


@kernel
def find_keys(table: Array, keys: Array, wanted: Array, found: Array) -> None:
    for i in range(len(wanted)):
        found[i] = table[_slot(table, keys, wanted[i])]


@kernel
def number_layer(
    edges: Array, end: int, first: int, width: int, table: Array, keys: Array, count: int
) -> tuple[int, int]:
    """Number the children with keys below `end`, from `first` on and `width` apart.

    Returns the count of distinct keys, and the least key still waiting: 0 when `keys` is full, -1 when there is none.
    """
    waiting = -1
    for e in range(len(edges)):
        key = edges[e]
        if key >= end:
            waiting = key if waiting < 0 else min(waiting, key)
        elif key >= 0:
            slot = _slot(table, keys, key)
            if table[slot] == EMPTY:
                if count == len(keys):
                    return count, 0
                table[slot] = count
                keys[count] = key
                count += 1
            edges[e] = ~(first + width * table[slot])
    return count, waiting
