"""A Gaussian process that guesses how easy untried rules are, from those that have been tried."""

import numpy as np

from hm_envs.engine.core import Array

_BEND, _BEND_REACH = 0.6, 1.5  # how far in log-odds steps may depart from adding up, and over what distance


def guess(tried: Array, scores: Array, noise: Array, asked: Array) -> tuple[Array, Array]:
    """The mean and the standard deviation of each asked setting's score. The first that was tried is the start.

    A score is the sum of its steps' effects, plus a smooth bend, which is sharper along the dials that matter more.
    """
    effects = scores - scores[0]
    alone = np.abs(tried).sum(axis=1) == 1
    weights = (np.abs(tried[alone]) * np.abs(effects[alone, None])).max(axis=0, initial=0).clip(0.1, 1.5)

    def ups_and_downs(settings: Array) -> Array:
        return np.hstack([settings.clip(min=0), settings.clip(max=0)]) * np.tile(2 * weights, 2)  # type: ignore[no-any-return]

    def covariance(settings: Array) -> Array:
        own, known = settings * weights, tried * weights
        squares = (own**2).sum(axis=1)[:, None] + (known**2).sum(axis=1) - 2 * own @ known.T
        bend = _BEND**2 * np.exp(-np.sqrt(squares.clip(0)) / _BEND_REACH)
        return ups_and_downs(settings) @ ups_and_downs(tried).T + bend  # type: ignore[no-any-return]

    inverse = np.linalg.inv(covariance(tried) + np.diag(noise))
    means, spreads = [], []
    for some in np.array_split(asked, 1 + len(asked) // 8192):
        shared = covariance(some)
        variance = (ups_and_downs(some) ** 2).sum(axis=1) + _BEND**2 - (shared @ inverse * shared).sum(axis=1)
        means.append(scores[0] + shared @ (inverse @ effects))
        spreads.append(np.sqrt(variance.clip(0)))
    return np.concatenate(means), np.concatenate(spreads)
