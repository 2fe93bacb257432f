"""The positions that can still be won, in layers of time, and the sweeps over them."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from hm_envs.games.core import OUTCOME, PLAYING, SEAT, WON, Array
from hm_envs.games.game import Game
from hm_envs.solver import kernels
from hm_envs.solver.kernels import EMPTY, WIN
from hm_envs.solver.keys import Index, Keys
from hm_envs.solver.tabulate import Arrays


@dataclass(frozen=True, eq=False)
class Layer:
    """Positions at the same moment of play. One seat decides in all of them, or chance does."""

    span: slice  # the positions' numbers
    ends: Array
    children: Array
    actions: Array
    chances: Array | None
    example: Array  # one of its rows, as a batch
    finish: int  # of a game won from here in one move

    def __len__(self) -> int:
        return len(self.ends)

    def edges_of(self, positions: Array) -> tuple[Array, Array]:
        """The edges of some of its positions, and which of those each belongs to."""
        ends = self.ends[positions]
        sizes = ends - np.where(positions > 0, self.ends[positions - 1], 0)
        return np.arange(sizes.sum()) + np.repeat(ends - sizes.cumsum(), sizes), np.arange(len(sizes)).repeat(sizes)

    def seat(self, game: Game) -> int:
        return int(game.status(self.example)[SEAT, 0])


# How a decision layer is played: each edge's probability, or None for the best action. A forward sweep also says how
# often each position is reached, so that the others need not be asked about.
Play = Callable[[Layer, Array | None], Array | None]


class Graph:
    """It is the same at every player count: seats are only a matter of who decides in which layer."""

    def __init__(self, game: Game, arrays: Arrays, starts: Array, start_chances: Array) -> None:
        self.game = game
        self.keys = Keys(game)
        self.starts, self.start_chances = starts, start_chances
        self._arrays = arrays  # may be a Store, so the edges are left alone until a sweep needs them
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

    @cached_property
    def random(self) -> Array:
        """Each position's win probability with every move drawn evenly from the legal ones."""
        return self.values(self.slipping(1))

    def slipping(self, slips: float) -> Play:
        """Perfect play, with this share of the moves drawn evenly from the legal ones instead."""

        def play(layer: Layer, reach: Array | None) -> Array:
            weights, best, choices = np.empty(len(layer.children)), self.best[layer.span], self.choices[layer.span]
            wanted = self.win[layer.span] if reach is None else reach  # every position here has some chance
            kernels.slipping(layer.ends, layer.actions, best, choices, slips, wanted, weights)
            return weights

        slips = float(slips)
        return play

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

    def values(self, play: Play, allowed: int = -1) -> Array:
        """Each position's win probability. Where the best action is taken, it is the best of the bits `allowed`."""
        return self.values_by_advice(play, 0, 0, allowed)[0]

    def values_by_advice(self, play: Play, advice: int, heed: float, allowed: int = -1) -> list[Array]:
        """The values with each amount of advice left, for the seat whose layers `play` leaves to the best action."""
        found = [np.ones(len(self)) for _ in range(advice + 1)]
        for layer in reversed(self.layers):
            weights = play(layer, None) if layer.chances is None else layer.chances
            edges = (layer.ends, layer.children)
            for left, values in enumerate(found):
                if weights is None:
                    kernels.best_back(*edges, layer.actions, allowed, values, values[layer.span])
                elif left and layer.chances is None:
                    kernels.advised_back(*edges, weights, heed, found[left - 1], values, values[layer.span])
                else:
                    kernels.mean_back(*edges, weights, values, values[layer.span])
        return found

    def at_first(self) -> Array:
        """How often play starts in each position."""
        reach = np.zeros(len(self))
        np.add.at(reach, self.roots[self.roots != EMPTY], self.start_chances[self.roots != EMPTY])
        return reach

    def reach(self, play: Play) -> tuple[Array, float]:
        """How often each position is reached, the winning one included, and the expected finish."""
        reach, finish = self.at_first(), 0.0
        for layer in self.layers:
            weights = play(layer, reach[layer.span]) if layer.chances is None else layer.chances
            won = reach[WIN]
            kernels.flow(layer.ends, layer.children, weights, reach[layer.span], reach)  # type: ignore[arg-type]
            finish += (reach[WIN] - won) * layer.finish
        return reach, float(finish + (1 - reach[WIN]) * (self.game.deadline + 1))

    def action_values(self, positions: Array, values: Array) -> Array:
        """The value after each action of each decision; 0 for one that is illegal or gives up the last chance."""
        table = np.zeros((len(positions), len(self.game.action_names)), values.dtype)
        kernels.action_values(self._ends, self._arrays["children"], self._arrays["actions"], positions, values, table)
        return table

    def edges_from(self, position: int) -> tuple[Array, Array]:
        """A position's moves that keep a chance, and where they lead."""
        edges = slice(self._ends[position - 1], self._ends[position])
        return self._arrays["actions"][edges], self._arrays["children"][edges]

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
