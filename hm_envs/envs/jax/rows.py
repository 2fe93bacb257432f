"""A position in JAX: its numbers, four to a 32-bit word, without the history that no rule reads.

Each word is an array of its own. Under `vmap` it then lies side by side for all games, which is several times as fast.
"""

import jax
import jax.numpy as jnp
import numpy as np

from hm_envs.engine.core import Array

Row = tuple[jax.Array, ...]


def packed(numbers: Array) -> Array:
    """Bytes as words, over the last axis."""
    padding = [*[(0, 0)] * (numbers.ndim - 1), (0, -numbers.shape[-1] % 4)]
    return np.ascontiguousarray(np.pad(numbers.astype(np.uint8), padding)).view("<u4")


def number(row: Row, field: int) -> jax.Array:
    return (row[field // 4] >> 8 * (field % 4) & 0xFF).astype(jnp.int32)


def with_numbers(row: Row, numbers: dict[int, jax.Array]) -> Row:
    """`numbers` is by field."""
    words = list(row)
    for field, value in numbers.items():
        word, shift = field // 4, 8 * (field % 4)
        words[word] = words[word] & ~np.uint32(0xFF << shift) | value.astype(jnp.uint32) << shift
    return tuple(words)


def entry(table: Array, index: jax.Array) -> jax.Array:
    """`table[index]`, for an index that is known to be in range."""
    if (table == table[0]).all():
        return jnp.asarray(table[0])
    return jnp.asarray(table).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def entries(table: Array, index: jax.Array) -> Row:
    """The same, with each column apart."""
    return tuple(entry(column, index) for column in table.T)
