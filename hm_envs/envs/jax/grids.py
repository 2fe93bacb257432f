"""Trees as a few levels of dense grids, so that a look-up takes the same short way for every game of a batch."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from hm_envs.engine.core import Array
from hm_envs.envs.jax.rows import Row, entry, number
from hm_envs.envs.jax.trees import Trees

_CELLS_A_LEVEL = 1 << 22  # which its grids share evenly
_MOST_SPLITS = 1 << 9  # cells of a grid that only leads on to smaller ones


class _Level(NamedTuple):
    """Each of its grids is over some of `fields`. A cell has a grid of the next level, or in the last an answer."""

    fields: list[int]
    starts: Array  # by grid
    strides: Array  # by field and grid
    cells: Array


class Grids:
    def __init__(self, trees: Trees, roots: Sequence[int]) -> None:
        self._sizes, self._branches = trees.sizes, list(trees.branches)
        self._reads: list[frozenset[int]] = []  # by branch: the fields in and below it
        for field, children in self._branches:  # children come before their parents
            self._reads.append(frozenset([field]).union(*(self._reads[child] for child in children if child >= 0)))
        self._levels: list[_Level] = []
        nodes = list(roots)
        while not self._levels or max(nodes) >= 0:
            level, nodes = self._level(nodes)
            self._levels.append(level)
        last = self._levels.pop()
        self._levels.append(last._replace(cells=~np.array(nodes, np.int32)[last.cells]))

    def answer(self, row: Row, question: jax.Array | int = 0) -> jax.Array:
        """The number of the answer to one of the roots' questions."""
        grid = jnp.asarray(question)
        for fields, starts, strides, cells in self._levels:
            offsets = (entry(own, grid) * number(row, field) for field, own in zip(fields, strides, strict=True))
            grid = entry(cells, sum(offsets, entry(starts, grid)))
        return grid

    def _level(self, nodes: list[int]) -> tuple[_Level, list[int]]:
        """A grid for each node, and the nodes that their cells lead to."""
        own_fields = [self._fields_for(node, max(_MOST_SPLITS, _CELLS_A_LEVEL // len(nodes))) for node in nodes]
        fields, grids = sorted(set().union(*own_fields)), list(map(self._cells, nodes, own_fields))
        strides = np.zeros((len(fields), len(nodes)), np.int32)
        for i, own in enumerate(own_fields):
            for place, field in enumerate(own):
                strides[fields.index(field), i] = self._count(own[place + 1 :])
        starts = np.cumsum([0, *(grid.size for grid in grids[:-1])], dtype=np.int32)
        reached, cells = np.unique(np.concatenate([grid.ravel() for grid in grids]), return_inverse=True)
        return _Level(fields, starts, strides, cells.astype(np.int32)), reached.tolist()

    def _fields_for(self, node: int, most_cells: int) -> list[int]:
        """All that the node reads, if those fit. If not, those that break up its largest parts."""
        if self._cells_below(node) <= most_cells:
            return sorted(self._reads[node]) if node >= 0 else []
        fields = [self._branches[node].field]
        while True:
            largest = max(np.unique(self._cells(node, fields)).tolist(), key=self._cells_below)
            if self._cells_below(largest) <= most_cells:
                return fields
            if self._count(more := [*fields, self._branches[largest].field]) > _MOST_SPLITS:
                return fields
            fields = more

    def _cells(self, node: int, fields: list[int]) -> Array:
        """By the values of these fields: the first node from here down that asks about none of them."""
        cells = np.empty([self._sizes[field] for field in fields], np.int64)

        def fill(node: int, where: dict[int, int]) -> None:
            if node >= 0 and (branch := self._branches[node]).field in fields:
                for value, child in enumerate(branch.children):
                    fill(child, where | {branch.field: value})
            else:
                cells[tuple(where.get(field, slice(None)) for field in fields)] = node

        fill(node, {})
        return cells

    def _cells_below(self, node: int) -> int:
        return self._count(list(self._reads[node])) if node >= 0 else 1

    def _count(self, fields: list[int]) -> int:
        return math.prod(self._sizes[field] for field in fields)
