"""Forward: every head that can follow from the starting positions, layer by layer."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hm_envs.engine import watchdog
from hm_envs.engine.core import DEALT, OUTCOME, PLAYING, PROGRESS, RESULT, TURN, WON, Array
from hm_envs.engine.game import Game
from hm_envs.errors import RulesError, TooLargeError
from hm_envs.solver import kernels
from hm_envs.solver.budget import Claim
from hm_envs.solver.cells import Block, Forecasts
from hm_envs.solver.keys import Keys, hash_table
from hm_envs.solver.pauses import POLL_SECONDS, pause
from hm_envs.solver.ram import peak

_BLOCK = 8192  # heads whose children stay in the processor's cache
_MOST_OPENINGS = 1 << 21  # before those that are alike are merged
_LAST_DRAW = np.iinfo(np.int8).max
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


class ForecastMatters(Exception):
    """The forecast does more than limit today's moves, so positions that differ in it can't share their edges."""


def openings(game: Game) -> tuple[Array, Array]:
    """The distinct first decisions, and the probability of each. A deal may also end the game."""
    rows = game.first_row[None].copy()
    chances: Array = np.ones(1)
    while (drawing := game.at_chance(rows)).any() and (drawing | (rows[:, OUTCOME] != PLAYING)).all():
        pause()
        dealing, step = np.flatnonzero(drawing), max(1, _MOST_OPENINGS // len(game.chance_names))
        found, weights = [rows[~drawing]], [chances[~drawing]]
        for start in range(0, len(dealing), step):
            draws = game.chance(rows[some := dealing[start : start + step]])
            parents, outcomes = draws.nonzero()
            found.append(rows[some[parents]])
            weights.append(chances[some[parents]] * draws[parents, outcomes])
            if (count := sum(map(len, found))) > _MOST_OPENINGS:
                raise TooLargeError(f"these rules are too large to solve: their deal alone has over {count:,} outcomes")
            game.apply(found[-1], outcomes)
        children = np.concatenate(found)
        distinct, same = np.unique(children.view(f"V{children.shape[1]}").ravel(), return_inverse=True)
        rows, chances = distinct.view(np.int8).reshape(len(distinct), -1), np.bincount(same, np.concatenate(weights))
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
    if (starts[:, OUTCOME] != PLAYING).all():
        raise RulesError(f"{game.name}: every game ends before anyone has a move")
    if game.layout.forecast:
        with suppress(ForecastMatters):
            return _explore(game, starts, claim, pool, on_progress, allowed, len(game.layout.forecast))
    return _explore(game, starts, claim, pool, on_progress, allowed, 0)


def _explore(
    game: Game,
    starts: Array,
    claim: Claim,
    pool: Executor,
    on_progress: Callable[[float], None],
    allowed: int,
    forecast_fields: int,
) -> Explored:
    keys = Keys(game)
    forecast_span = math.prod(keys.sizes[len(keys.sizes) - forecast_fields :].tolist())
    start_keys, in_play = keys.of(starts), starts[:, OUTCOME] == PLAYING
    start_forecasts, start_places = start_keys % forecast_span, np.zeros(len(starts), np.int64)
    width = min(len(starts), forecast_span)
    start_heads = start_keys - start_forecasts
    ended = game.status(starts[~in_play]).astype(np.int64)
    start_heads[~in_play] = ~np.where(ended[RESULT] == WON, 0, 1 + ended[PROGRESS])
    kernels.number_endings(start_heads, width)
    root = _Waiting(start_heads, int(start_heads[in_play].min()))
    cells = endings = width * (2 + game.full_progress)
    layers: list[list[tuple[Block, _Waiting]]] = []
    waiting, coming, steps = [root], start_forecasts[:0], np.empty(0, np.uint32)
    heads, last_heads, edges, last_edges, branching = 0, 0, 0, 0, 1.0
    while waiting:
        moment = min(each.least for each in waiting) // keys.layer_span
        end, starting = (moment + 1) * keys.layer_span, in_play & (start_keys // keys.layer_span == moment)
        forecasts = np.union1d(coming, start_forecasts[starting])
        start_places[starting] = forecasts.searchsorted(start_forecasts[starting])
        steps[:] = forecasts.searchsorted(coming)
        # Other threads expand each block while this one goes on to find the rest of the layer.
        expansion, first = Expansion(game, keys, forecast_fields, forecasts, allowed, width), heads
        with _submitting() as expanding:
            for found in _number(waiting, end, cells, len(forecasts), 2 * last_heads):
                expanding.append(pool.submit(expansion.expand, cells, found))
                heads, cells = heads + len(found), cells + len(forecasts) * len(found)
                new_edges = (heads - first) * branching
                if not claim.grow(peak(cells, heads, edges + new_edges, fresh_edges=last_edges + new_edges)):
                    reached = f"{game.finish_unit} {game.finishes(keys.rows(found[:1]))[0]} of {game.deadline}"
                    raise claim.refusal(f"{cells:,} positions by {reached}")
            blocks = [_result(job) for job in expanding]
        waiting = [each for each in waiting if each.least >= 0]
        if forecast_fields and not game.tables.forecast_only_limits:
            raise ForecastMatters
        if blocks:
            # A block lets go of its children's keys, which give way to numbers of half their size.
            layers.append([(block._replace(children=_NONE), _Waiting(block.children, end)) for block in blocks])
            waiting += [each for _, each in layers[-1]]
            del blocks, expanding
            coming, steps = expansion.coming, expansion.forecasts.next
            last_heads, last_edges = heads - first, sum(len(block.moves) for block, _ in layers[-1])
            edges += last_edges
            branching = max(edges / heads, last_edges / last_heads)
            on_progress(end / keys.end)
    numbered = [[block._replace(children=each.children) for block, each in layer] for layer in layers]
    return Explored(numbered, root.children + start_places, endings, width)


@contextmanager
def _submitting() -> Iterator[list[Future[Block]]]:
    """A list for jobs, which are called off if anything goes wrong. Ctrl-C reaches a rulebook that one is stuck in."""
    jobs: list[Future[Block]] = []
    try:
        yield jobs
    except BaseException as error:
        running = [job for job in jobs if not job.cancel()]
        while isinstance(error, KeyboardInterrupt) and wait(running, POLL_SECONDS).not_done:
            watchdog.interrupt()
        raise


def _result(job: Future[Block]) -> Block:
    """A rulebook that shares few answers can take long over one block."""
    while not wait([job], POLL_SECONDS).done:
        pause()
    return job.result()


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


class Expansion:
    """Plays every move from the heads of one layer."""

    def __init__(
        self, game: Game, keys: Keys, forecast_fields: int, forecasts: Array, allowed: int, width: int
    ) -> None:
        self._game, self._keys, self._allowed, self._width = game, keys, allowed, width
        self._head_fields, self._shares = len(keys.sizes) - forecast_fields, forecast_fields > 0
        self._next_moment: dict[None, int] = {}  # a dict, since the first thread's answer has to stand
        fields = keys.rows(forecasts)[:, self._head_fields : len(keys.sizes)]
        self._todays, todays = np.unique(fields[:, :1], axis=0, return_inverse=True)
        self.forecasts = Forecasts(forecasts, todays.ravel().astype(np.uint32), np.zeros(len(forecasts), np.uint32))
        self.coming = forecasts  # what each becomes, once a move that doesn't end the game has shown it

    def expand(self, first: int, heads: Array) -> Block:
        game, keys = self._game, self._keys
        rows = keys.rows(heads)
        if drawing := bool(game.at_chance(rows[:1])[0]):
            if self._shares:
                raise ForecastMatters
            if rows[0, DEALT] + 1 == keys.sizes[DEALT] < game.key_sizes[DEALT]:
                raise TooLargeError("these rules are too large to solve: their positions can't be numbered in 63 bits")
            draws = game.chance(rows)
            parents, moves = np.array(draws.nonzero())
            if moves.max() > _LAST_DRAW:
                raise TooLargeError(
                    f"these rules can't be solved: after the deal, only the first {_LAST_DRAW + 1} draws may occur"
                )
            legal, chances = np.full((len(rows), len(self._todays)), -1), draws[parents, moves]
            sizes = np.bincount(parents).astype(np.uint8)
        else:
            legal = np.column_stack([game.legal(self._under(today, rows)) for today in self._todays]) & self._allowed
            sizes, chances = np.bitwise_count(possible := np.bitwise_or.reduce(legal, axis=1)), _NONE
            parents, moves = np.empty((2, sizes.sum(dtype=int)), np.int64)
            kernels.list_moves(possible, moves, parents)
        edges = game.successors(rows, parents, moves, drawing, keys.places[: self._head_fields])
        least, most = kernels.number_endings(edges, self._width)
        if self._shares and least <= most:
            self._pass_forecasts(rows[0], least // keys.layer_span, most // keys.layer_span)
        progress = game.status(rows)[PROGRESS].copy()
        return Block(first, heads, self.forecasts, progress, legal, sizes, moves.astype(np.int8), edges, chances)

    def _pass_forecasts(self, row: Array, moment: int, latest: int) -> None:
        """Find what each forecast becomes. All the layer's moves have to lead to one moment."""
        keys = self._keys
        if moment != latest or self._next_moment.setdefault(None, moment) != moment:
            raise ForecastMatters
        turns = int(keys.rows(np.array([moment * keys.layer_span]))[0, TURN]) - int(row[TURN])
        span = int(keys.places[self._head_fields - 1])
        self.coming = self.forecasts.keys * int(keys.sizes[-1]) ** turns % span

    def _under(self, today: Array, rows: Array) -> Array:
        rows = rows.copy()
        rows[:, self._head_fields : self._head_fields + len(today)] = today
        return rows
