"""Forward: every head that can follow from the starting positions, layer by layer."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hm_envs.games.core import OUTCOME, PLAYING, PROGRESS, RESULT, WON, Array
from hm_envs.games.game import Game
from hm_envs.solver import kernels
from hm_envs.solver.budget import Claim
from hm_envs.solver.cells import Block, Forecasts
from hm_envs.solver.keys import Keys, hash_table
from hm_envs.solver.memory import peak

_BLOCK = 8192  # heads whose children stay in the processor's cache
_NONE = np.empty(0)


class Explored(NamedTuple):
    layers: list[list[Block]]  # in order of time
    roots: Array  # the cell of each starting position
    endings: int  # the first cells stand for finished games: a line for a win, then one for a loss with each progress
    width: int  # of such a line, which is at least that of any layer

    @property
    def cells(self) -> int:
        return int(self.layers[-1][-1].cells.stop)


@dataclass
class _Waiting:
    """Edges that lead to layers which have not come up yet."""

    children: Array
    least: int  # no child that still waits for its number has a lower key


def openings(game: Game) -> tuple[Array, Array]:
    """The distinct first decisions, and the probability of each."""
    rows = game.first_row[None].copy()
    chances: Array = np.ones(1)
    while game.at_chance(rows).all():
        draws = game.chance(rows)
        parents, outcomes = draws.nonzero()
        children = rows[parents]
        game.apply(children, outcomes)
        rows, same = np.unique(children, axis=0, return_inverse=True)
        chances = np.bincount(same.ravel(), chances[parents] * draws[parents, outcomes])  # NumPy 2.0.0 gives a column
    return rows, chances


def explore(
    game: Game,
    starts: Array,
    claim: Claim,
    pool: Executor,
    on_progress: Callable[[float], None],
    allowed: int = -1,
) -> Explored:
    """Only the actions in the bits `allowed` are played, and a position with none of them is lost."""
    keys = Keys(game)
    start_keys = keys.of(starts)
    start_forecasts, start_places = start_keys % keys.forecast_span, np.zeros(len(starts), np.int64)
    root = _Waiting(start_keys - start_forecasts, int((start_keys - start_forecasts).min()))
    width = min(len(starts), keys.forecast_span)
    cells = endings = width * (2 + game.full_progress)
    layers: list[list[tuple[Block, _Waiting]]] = []
    waiting, coming, steps = [root], start_forecasts[:0], np.empty(0, np.uint32)
    heads, last_heads, edges, last_edges, branching = 0, 0, 0, 0, 1.0
    while waiting:
        moment = min(each.least for each in waiting) // keys.layer_span
        end, starting = (moment + 1) * keys.layer_span, start_keys // keys.layer_span == moment
        forecasts = np.union1d(coming, start_forecasts[starting])
        start_places[starting] = forecasts.searchsorted(start_forecasts[starting])
        steps[:] = forecasts.searchsorted(coming)
        # Other threads expand each block while this one goes on to find the rest of the layer.
        expansion, expanding, first = _Expansion(game, keys, forecasts, allowed, width), [], heads
        for found in _number(waiting, end, cells, len(forecasts), 2 * last_heads):
            expanding.append(pool.submit(expansion.expand, cells, found))
            heads, cells = heads + len(found), cells + len(forecasts) * len(found)
            new_edges = (heads - first) * branching
            if not claim.grow(peak(cells, heads, edges + new_edges, fresh_edges=last_edges + new_edges)):
                for job in expanding:
                    job.cancel()
                reached = f"{game.finish_unit} {game.finishes(keys.rows(found[:1]))[0]} of {game.deadline}"
                raise claim.refusal(f"{cells:,} positions by {reached}")
        waiting = [each for each in waiting if each.least >= 0]
        if expanding:
            # A block lets go of its children's keys, which give way to numbers of half their size.
            blocks = (job.result() for job in expanding)
            layers.append([(block._replace(children=_NONE), _Waiting(block.children, end)) for block in blocks])
            waiting += [each for _, each in layers[-1]]
            coming, steps = expansion.coming, expansion.forecasts.next
            last_heads, last_edges = heads - first, sum(len(block.moves) for block, _ in layers[-1])
            edges += last_edges
            branching = max(edges / heads, last_edges / last_heads)
            on_progress(end / keys.end)
    numbered = [[block._replace(children=each.children) for block, each in layer] for layer in layers]
    return Explored(numbered, root.children + start_places, endings, width)


def _number(waiting: list[_Waiting], end: int, first: int, across: int, guess: int) -> Iterator[Array]:
    """Number the waiting children with keys below `end`, and yield their distinct keys a block at a time."""
    keys, count, given = np.empty(max(guess, _BLOCK), np.int64), 0, 0
    table, size = hash_table(keys[:0], len(keys)), _BLOCK // math.isqrt(across)
    for each in waiting:
        while 0 <= each.least < end:
            count, each.least = kernels.number_layer(each.children, end, first, across, table, keys, count)
            if each.least == 0:
                keys = np.concatenate([keys, np.empty_like(keys)])
                table = hash_table(keys[:count], len(keys))
            elif each.least < 0:
                each.children = np.invert(each.children, dtype=np.int32, casting="unsafe").view(np.uint32)
        while count - given >= size:
            yield keys[given : given + size].copy()
            given += size
    if count > given:
        yield keys[given:count].copy()


class _Expansion:
    """Plays every move from the heads of one layer."""

    def __init__(self, game: Game, keys: Keys, forecasts: Array, allowed: int, width: int) -> None:
        self._game, self._keys, self._allowed, self._width = game, keys, allowed, width
        fields = keys.rows(forecasts)[:, keys.head_fields : len(keys.sizes)]
        self._todays, todays = np.unique(fields[:, :1], axis=0, return_inverse=True)
        self.forecasts = Forecasts(forecasts, todays.ravel().astype(np.uint32), np.zeros(len(forecasts), np.uint32))
        self.coming = forecasts  # what each becomes, once a move that doesn't end the game has shown it

    def expand(self, first: int, heads: Array) -> Block:
        game, keys = self._game, self._keys
        rows = keys.rows(heads)
        if game.at_chance(rows[:1])[0]:
            draws = game.chance(rows)
            parents, moves = draws.nonzero()
            legal, chances = np.full((len(rows), len(self._todays)), -1), draws[parents, moves]
            sizes = np.bincount(parents).astype(np.uint8)
        else:
            legal = np.column_stack([game.legal(self._under(today, rows)) for today in self._todays]) & self._allowed
            sizes, chances = np.bitwise_count(possible := np.bitwise_or.reduce(legal, axis=1)), _NONE
            moves = np.empty(sizes.sum(dtype=int), np.int64)
            kernels.list_moves(possible, moves)
        children = np.empty((len(moves), rows.shape[1]), np.int8)
        kernels.repeat(rows.view(np.int64), sizes, children.view(np.int64))
        game.apply(children, moves)
        edges = np.empty(len(children), np.int64)
        ended = np.flatnonzero(over := children[:, OUTCOME] != PLAYING)
        kernels.pack(children, keys.places[: keys.head_fields], edges)
        # A finished game gets its number at once. Until all have one, numbers are written as ~number.
        report = game.status(children.take(ended, axis=0))
        edges[ended] = ~(self._width * np.where(report[RESULT] == WON, 0, 1 + report[PROGRESS].astype(np.int64)))
        if game.forecast_fields and not over.all():
            edge = over.argmin()
            examples = keys.rows(heads[sizes.cumsum().searchsorted(edge, side="right")] + self.forecasts.keys)
            game.apply(examples, np.full(len(examples), moves[edge]))
            self.coming = keys.of(examples) % keys.forecast_span
        progress = game.status(rows)[PROGRESS].copy()
        return Block(first, heads, self.forecasts, progress, legal, sizes, moves.astype(np.int8), edges, chances)

    def _under(self, today: Array, rows: Array) -> Array:
        rows = rows.copy()
        rows[:, self._keys.head_fields : self._keys.head_fields + len(today)] = today
        return rows
