"""Random choices for many tables at once, each from its own stream."""

import numpy as np

from hm_envs.games.core import PARTNERS, Array, below, kernel, next_bits


@kernel
def _uniforms(streams: Array, tables: Array, columns: Array, drawn: Array) -> None:
    for j in range(len(tables)):
        drawn[j] = (next_bits(streams[tables[j]], columns[j]) >> np.uint64(11)) / float(1 << 53)


def uniforms(streams: Array, tables: Array, columns: Array) -> Array:
    drawn = np.empty(len(tables))
    _uniforms(streams, tables, columns, drawn)
    return drawn


@kernel
def branch(streams: Array, tables: Array, seat_streams: Array) -> None:
    """Start each seat's stream from the deal's."""
    for table in tables:
        for seat in range(seat_streams.shape[1]):
            seat_streams[table, seat] = next_bits(streams[table], PARTNERS)


@kernel
def one_of(bits: Array, streams: Array, tables: Array, columns: Array, actions: Array) -> None:
    """Draw evenly from each set of actions."""
    for j in range(len(tables)):
        left, count = bits[j], 0
        while left:
            left &= left - 1
            count += 1
        left = bits[j]
        for _ in range(below(streams[tables[j]], columns[j], count)):
            left &= left - 1
        action = 0
        while not left >> action & 1:
            action += 1
        actions[tables[j]] = action
