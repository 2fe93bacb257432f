"""The positions that can still be won, in layers of time."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from hm_envs.engine.core import OUTCOME, PLAYING, SEAT, WON, Array, kernel
from hm_envs.engine.game import Game
from hm_envs.solver.kernels import EMPTY, WIN
from hm_envs.solver.keys import Index, Keys
from hm_envs.solver.tabulate import Arrays

_BLOCK = 16384  # positions whose edges and weights stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Layer:
    """Positions at the same moment of play. One seat decides in all of them, or chance does."""

    span: slice  # the positions' numbers
    ends: Array  # where each position's edges end
    children: Array
    actions: Array
    chances: Array | None
    example: Array  # one of its rows, as a batch
    finish: int  # of a game won from here in one move
    _seats: dict[int, int] = field(default_factory=dict)  # by player count; its blocks share them

    def __len__(self) -> int:
        return len(self.ends)

    @cached_property
    def blocks(self) -> list["Layer"]:
        """The layer in the pieces that a pass takes at a time."""
        blocks = []
        for first in range(0, len(self), _BLOCK):
            ends = self.ends[first : first + _BLOCK]
            edges = slice(self.ends[first - 1] if first else 0, ends[-1])
            blocks.append(
                replace(
                    self,
                    span=slice(self.span.start + first, self.span.start + first + len(ends)),
                    ends=ends - edges.start,
                    children=self.children[edges],
                    actions=self.actions[edges],
                    chances=None if self.chances is None else self.chances[edges],
                )
            )
        return blocks

    @cached_property
    def hopeful(self) -> Array:
        """By position, the moves that have an edge, as bits. Its edges are in their order."""
        return self.by_position(np.add, 1 << self.actions.astype(np.int64))

    @property
    def sizes(self) -> Array:
        return np.diff(self.ends, prepend=0)

    def by_edge(self, by_position: Array) -> Array:
        """Each position's entry, along the last axis, once for each of its edges."""
        return by_position.repeat(self.sizes, axis=-1)

    def by_position(self, reduction: np.ufunc, by_edge: Array) -> Array:
        """The sum, the most or the like of each position's edges, along the last axis."""
        return reduction.reduceat(by_edge, self.ends - self.sizes, axis=-1)

    def edges_of(self, positions: Array) -> tuple[Array, Array]:
        """The edges of some of its positions, and which of those each belongs to."""
        ends = self.ends[positions]
        sizes = ends - np.where(positions > 0, self.ends[positions - 1], 0)
        return np.arange(sizes.sum()) + np.repeat(ends - sizes.cumsum(), sizes), np.arange(len(sizes)).repeat(sizes)

    def seat(self, game: Game) -> int:
        if game.players not in self._seats:
            self._seats[game.players] = int(game.status(self.example)[SEAT, 0])
        return self._seats[game.players]


class Graph:
    """It is the same at every player count: seats are only a matter of who decides in which layer."""

    def __init__(self, game: Game, arrays: Arrays, starts: Array, start_chances: Array) -> None:
        self.game = game
        self.keys = Keys(game)
        self.starts, self.start_chances = starts, start_chances
        self._arrays = arrays  # may be a Store, so the edges are left alone until a pass needs them
        self.win, self.best, self.roots, self._keys = arrays["win"], arrays["best"], arrays["roots"], arrays["keys"]
        self.decisions = int(arrays["decisions"])
        self._index = Index(self._keys, self.keys.layer_span)
        self._reading = threading.Lock()
        self._read: tuple[Array, list[Layer]] | None = None

    @property
    def finish(self) -> Array:
        return self._arrays["finish"]

    @property
    def choices(self) -> Array:
        """How many moves are legal, the hopeless ones included."""
        return self._arrays["choices"]

    @property
    def _ends(self) -> Array:
        return self._edges()[0]

    @property
    def layers(self) -> list[Layer]:
        return self._edges()[1]

    def _edges(self) -> tuple[Array, list[Layer]]:
        # Reading them may wait for memory, and Python 3.11's `cached_property` would lock every other graph meanwhile.
        with self._reading:
            if self._read is None:
                ends = np.cumsum(self._arrays["sizes"], dtype=np.int64)
                self._read = ends, list(self._layers(ends))
            return self._read

    def _layers(self, all_ends: Array) -> Iterator[Layer]:
        children, actions, chances = self._arrays["children"], self._arrays["actions"], self._arrays["chances"]
        for first, end in pairwise(self._arrays["layer_ends"].tolist()):
            edges = slice(all_ends[first - 1], all_ends[end - 1])
            example, own = self.rows(slice(first, first + 1)), None
            if self.game.at_chance(example)[0]:
                own, chances = np.split(chances, [edges.stop - edges.start])
            ends = (all_ends[first:end] - edges.start).astype(np.int32)
            finish = int(self.game.finishes(example)[0])
            yield Layer(slice(first, end), ends, children[edges], actions[edges], own, example, finish)

    def __len__(self) -> int:
        return len(self.win)

    def rows(self, positions: Array | slice) -> Array:
        return self.keys.rows(self._keys[positions])

    def find(self, rows: Array, keys: Array | None = None) -> Array:
        """Each row's position, or EMPTY if it can't be won or can't be reached. `keys` are the rows', if at hand."""
        found = self._index.find(self.keys.of(rows) if keys is None else keys)
        if (over := rows[:, OUTCOME] != PLAYING).any():
            found[over] = np.where(rows[over, OUTCOME] == WON, WIN, EMPTY)
        return found

    def at_starts(self, values: Array, hopeless: float = 0) -> Array:
        return np.where(self.roots == EMPTY, hopeless, values[self.roots])

    def over_deals(self, values: Array, hopeless: float = 0) -> float:
        return float(self.at_starts(values, hopeless) @ self.start_chances)

    def children_of(self, positions: Array) -> Array:
        """By decision and action, where it leads. EMPTY for a move that is illegal or gives up the last chance."""
        table = np.full((len(positions), len(self.game.action_names)), EMPTY, np.int32)
        _list_children(self._ends, self._arrays["children"], self._arrays["actions"], positions, table)
        return table

    def action_values(self, positions: Array, values: Array) -> Array:
        """The value after each action of each decision, or 0 where it has no child."""
        children = self.children_of(positions)
        return np.where(children == EMPTY, 0, values[children])

    def whole_row(self, position: int) -> Array:
        """The position with a history: one of the ways that play gets there."""
        moves = []
        for layer in reversed(self.layers):
            if layer.span.stop <= position and len(edges := np.flatnonzero(layer.children == position)):
                moves.append(layer.actions[edges[0]])
                position = layer.span.start + int(layer.ends.searchsorted(edges[0], side="right"))
        rows = self.starts[self.roots == position][:1]
        for move in reversed(moves):
            self.game.apply(rows, np.array([move]))
        return rows[0]  # type: ignore[no-any-return]


@kernel
def _list_children(ends: Array, children: Array, actions: Array, positions: Array, table: Array) -> None:
    """`ends` is the whole graph's, and starts with the winning position's 0."""
    for j in range(len(positions)):
        i = positions[j]
        if i > WIN:
            for e in range(ends[i - 1], ends[i]):
                table[j, actions[e]] = children[e]
