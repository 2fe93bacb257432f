"""How large a solve would be, estimated from a few samples of each layer."""

import math
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hm_envs.engine.core import OUTCOME, PLAYING, Array
from hm_envs.engine.game import Game
from hm_envs.solver.explore import Expansion, ForecastMatters
from hm_envs.solver.keys import Keys
from hm_envs.solver.pauses import pause
from hm_envs.solver.ram import peak

_SAMPLES = 4
SMALL, LARGE = 256, 4096  # heads of a layer, in each sample


class Size(NamedTuple):
    """Samples favour the positions that many ways lead to, so these fall short: fourfold at most with LARGE."""

    cells: int
    heads: int
    edges: int

    @property
    def memory(self) -> float:
        return peak(*self)


def estimated_size(game: Game, starts: Array, sample: int, enough: float) -> Size:
    """It stops counting once the solve would take more than `enough` bytes."""
    if game.layout.forecast:
        with suppress(ForecastMatters):
            return _estimate(game, starts, sample, enough, len(game.layout.forecast))
    return _estimate(game, starts, sample, enough, 0)


def _estimate(game: Game, starts: Array, sample: int, enough: float, forecast_fields: int) -> Size:
    """Each sample explores as the solver does, but goes on from only some heads of each layer."""
    keys, random = Keys(game), np.random.default_rng(0)
    forecast_span = math.prod(keys.sizes[len(keys.sizes) - forecast_fields :].tolist())
    start_keys = keys.of(starts[starts[:, OUTCOME] == PLAYING])
    waiting: dict[int, list[list[Array]]] = defaultdict(lambda: [[start_keys[:0]] for _ in range(_SAMPLES)])

    def add(which: int, heads: Array) -> None:
        moments = heads // keys.layer_span
        for moment in np.unique(moments).tolist():
            waiting[moment][which].append(heads[moments == moment])

    for which in range(_SAMPLES):
        add(which, start_keys - start_keys % forecast_span)
    size, forecasts = Size(0, 0, 0), np.unique(start_keys % forecast_span)
    while waiting and size.memory <= enough:
        samples = [np.unique(np.concatenate(parts)) for parts in waiting.pop(min(waiting))]
        expansion, expanded, edges = Expansion(game, keys, forecast_fields, forecasts, -1, 1), 0, 0
        for which, heads in enumerate(samples):
            pause()
            if len(chosen := random.permutation(heads)[:sample]):
                children = expansion.expand(0, chosen).children
                add(which, children[children >= 0])
                expanded, edges = expanded + len(chosen), edges + len(children)
        if forecast_fields and not game.tables.forecast_only_limits:
            raise ForecastMatters
        count = _population(samples)
        size = Size(size.cells + count * len(forecasts), size.heads + count, size.edges + count * edges // expanded)
        forecasts = np.unique(expansion.coming)
    return size


def _population(samples: list[Array]) -> int:
    """Chao's lower bound: the less that samples overlap, the more there is that none of them has met."""
    times = np.unique(np.concatenate(samples), return_counts=True)[1]
    once, twice = int((times == 1).sum()), int((times == 2).sum())
    return len(times) + (_SAMPLES - 1) * once * (once - 1) // (2 * _SAMPLES * (twice + 1))
