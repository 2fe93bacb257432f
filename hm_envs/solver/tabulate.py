"""Perfect play in every explored position, split into those that can still be won and those that can't."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np

from hm_envs._machine import threads
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.solver import cells
from hm_envs.solver.budget import Claim
from hm_envs.solver.cells import HOPEFUL, HOPELESS, Block, Part
from hm_envs.solver.explore import explore
from hm_envs.solver.kernels import EMPTY, WIN
from hm_envs.solver.keys import Keys
from hm_envs.solver.ram import peak

Arrays = dict[str, Array]
OnProgress = Callable[[str, float], None]
EXPLORED = 0.4  # of the progress, once every head has been found
_POSITIONS, _EDGES, _CHANCES, _HOPELESS = range(4)  # what a block adds to the arrays


def tabulate(game: Game, starts: Array, claim: Claim, on_progress: OnProgress, allowed: int = -1) -> Arrays:
    """The arrays of a `Graph`, and the keys and best actions of the hopeless decisions.

    A hopeless position is worth 0 to every policy, so scores need only the graph, which is several times smaller.
    """
    with ThreadPoolExecutor(threads()) as pool:
        tables = Tables(game, starts, claim, pool, on_progress, allowed)
        return tables.hopeless() | tables.graph()


class Tables:
    """Knows which cells play reaches and which can be won. That gives the size of every array before it is made."""

    def __init__(
        self,
        game: Game,
        starts: Array,
        claim: Claim,
        pool: Executor,
        on_progress: OnProgress = lambda *_: None,
        allowed: int = -1,
    ) -> None:
        self._game, self._pool, self._on_progress = game, pool, on_progress
        self.explored = found = explore(
            game, starts, claim, pool, lambda done: on_progress("exploring", EXPLORED * done), allowed
        )
        # With a single forecast, exploring found only what play reaches.
        self.states = states = np.full(found.cells, found.width == 1, np.uint8)
        states[found.roots] = HOPELESS
        for layer in found.layers if found.width > 1 else ():
            list(pool.map(lambda block: cells.mark_reached(block, states), layer))
            on_progress("exploring", EXPLORED + 0.1 * layer[-1].cells.stop / found.cells)
        states[: found.width] = HOPEFUL
        counts: dict[int, tuple[int, ...]] = {}
        for layer in self._backward("finding the wins", 0.5, 0.6):
            marked = pool.map(lambda block: cells.mark_hopeful(block, states), layer)
            for block, (hopeful, edges, hopeless) in zip(layer, marked, strict=True):
                drawn = len(block.chances) > 0
                counts[block.first] = hopeful, edges, edges * drawn, hopeless * (not drawn)
        self._totals, self._spans = [1, 0, 0, 0], {}  # the winning position comes first
        for first, added in sorted(counts.items()):
            self._spans[first] = [slice(total, total + more) for total, more in zip(self._totals, added, strict=True)]
            self._totals = [span.stop for span in self._spans[first]]
        blocks = [block for layer in found.layers for block in layer]
        winnable, hopeless = self._totals[_POSITIONS], self._totals[_HOPELESS]
        self._decisions = hopeless + sum(counts[block.first][_POSITIONS] for block in blocks if not len(block.chances))
        heads, edges = sum(len(block.heads) for block in blocks), sum(len(block.moves) for block in blocks)
        if not claim.grow(peak(found.cells, heads, edges, kept=(winnable, self._totals[_EDGES]))):
            raise claim.refusal(f"{np.count_nonzero(states):,} positions, of which {winnable:,} can be won")

    def _backward(self, doing: str, begun: float, done: float) -> Iterator[list[Block]]:
        for layer in reversed(self.explored.layers):
            yield layer
            self._on_progress(doing, done - (done - begun) * layer[0].first / self.explored.cells)

    def hopeless(self) -> Arrays:
        found = self.explored
        furthest, (keys, best) = np.zeros(found.cells), np.empty((2, self._totals[_HOPELESS]), np.int64)
        furthest[found.width : found.endings] = np.arange(1 + self._game.full_progress).repeat(found.width)

        def play(block: Block) -> None:
            own = self._spans[block.first][_HOPELESS]
            cells.play_hopeless(block, self.states, furthest, keys[own], best[own])

        for layer in self._backward("playing on where no win is left", 0.6, 0.75):
            list(self._pool.map(play, layer))
        return {"hopeless_keys": keys, "hopeless_best": best}

    def graph(self) -> Arrays:
        game, found, keys = self._game, self.explored, Keys(self._game)
        kinds = [np.int64, float, float, np.int64, np.uint8, np.uint8, np.int32, np.int8, float]
        lengths = [_POSITIONS] * 6 + [_EDGES, _EDGES, _CHANCES]
        whole = Part(*(np.zeros(self._totals[length], kind) for length, kind in zip(lengths, kinds, strict=True)))
        whole.keys[WIN], whole.win[WIN] = -1, 1
        numbers = np.zeros(found.cells, np.int32)

        def play(block: Block) -> None:
            spans = self._spans[block.first]
            part = Part(*(array[spans[length]] for array, length in zip(whole, lengths, strict=True)))
            cells.keep_hopeful(block, self.states, numbers, spans[_POSITIONS].start, part)
            cells.play_hopeful(part, whole.win, whole.finish, game.deadline + 1.0)

        for layer in self._backward("playing to win", 0.75, 0.95):
            whole.finish[WIN] = game.finishes(keys.rows(layer[0].heads[:1]))[0]
            list(self._pool.map(play, layer))
        return whole._asdict() | {
            "roots": np.where(self.states[found.roots] == HOPEFUL, numbers[found.roots], EMPTY),
            "layer_ends": np.unique([1, *(self._spans[layer[-1].first][_POSITIONS].stop for layer in found.layers)]),
            "decisions": np.array(self._decisions),
        }
