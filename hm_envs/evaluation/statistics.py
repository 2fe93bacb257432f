"""Whether one agent or recipe is better than another, and how its scores are spread. See docs/statistics.md.

SciPy's statistics take a second to load, so only the functions that need them import them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from hm_envs.evaluation.scores import Interval
from hm_envs.games.core import Array

THRESHOLDS = np.linspace(0, 1, 101)
_RESAMPLES = 2000
_TIE = 1e-9


@dataclass(frozen=True)
class Figure:
    """One training seed at one table. If it was sampled, `results` has each deal's, in the order that all share."""

    value: float
    results: Sequence[float] = ()


BySeedAndTable = Sequence[Sequence[Figure]]


@dataclass(frozen=True)
class Difference:
    """The first's mean over its seeds and the tables, less the second's."""

    difference: float
    interval: Interval | None  # None where neither deals nor training seeds leave anything to chance
    beyond_chance: bool
    probability_of_improvement: float  # that a seed of the first beats one of the second at a table; a tie is half
    improvement_interval: Interval | None  # from resampling the seeds, if there are several


@dataclass(frozen=True)
class Spread:
    """The scores of one recipe over its seeds and partners, with intervals from a stratified bootstrap."""

    interquartile_mean: float
    interquartile_interval: Interval
    mean: float
    mean_interval: Interval
    # A threshold, the part of the scores that reach it, and that part's interval.
    profile: tuple[tuple[float, float, float, float], ...] = field(repr=False)


def paired(first: BySeedAndTable, second: BySeedAndTable) -> Difference:
    own, other = (np.array([[figure.value for figure in seed] for seed in each]) for each in (first, second))
    difference = float(own.mean() - other.mean())
    # Each is a variance of the difference, with its degrees of freedom.
    parts = [(each.mean(axis=1).var(ddof=1) / len(each), len(each) - 1) for each in (own, other) if len(each) > 1]
    parts += _of_deals(first, second)
    interval = None
    if parts:
        half = _half_width(*np.array(parts).T)
        interval = max(-1.0, difference - half), min(1.0, difference + half)
    low, high = interval or (difference, difference)

    gaps = own[:, None] - other[None]
    beats = (0.5 + 0.5 * np.sign(gaps) * (abs(gaps) > _TIE)).mean(axis=2)  # by pair of seeds
    improvement, ends = _bootstrap(lambda i, j: beats[i[:, :, None], j[:, None]].mean(axis=(1, 2)), beats.shape)
    spread = (float(ends[0]), float(ends[1])) if beats.size > 1 else None
    return Difference(difference, interval, low > _TIE or high < -_TIE, float(improvement), spread)


def _of_deals(first: BySeedAndTable, second: BySeedAndTable) -> list[tuple[float, int]]:
    """Every table plays the same deals, so all that a deal adds to the difference is summed before it is squared."""
    sampled = [
        (sign / len(each) / len(seed), np.array(figure.results))
        for sign, each in ((1, first), (-1, second))
        for seed in each
        for figure in seed
        if len(figure.results)
    ]
    if not sampled:
        return []
    by_deal = np.zeros(deals := max(len(results) for _, results in sampled))
    for weight, results in sampled:
        by_deal[: len(results)] += weight * (results - results.mean()) / len(results)
    # As if one more deal had gone wholly each way, for a difference too rare to have shown up in these.
    return [(float(by_deal @ by_deal) * deals / (deals - 1) + 2 / deals**2, deals - 1)]


def _half_width(variances: Array, freedoms: Array) -> float:
    """Of a 95% interval, by Welch and Satterthwaite."""
    from scipy import stats

    if (total := variances.sum()) < _TIE**2:
        return 0.0
    return float(stats.t.ppf(0.975, total**2 / (variances**2 / freedoms).sum()) * np.sqrt(total))


def spread(strata: Sequence[Array]) -> Spread:
    """Each stratum is a group of partners, by seed, partner and player count.

    A seed is drawn with all its scores, and a partner with all of its, since neither's are independent.
    """

    def measures(seeds: Array, *partners: Array) -> Array:
        drawn = zip(strata, partners, strict=True)
        scores = np.hstack([each[seeds[:, :, None], own[:, None]].reshape(len(seeds), -1) for each, own in drawn])
        reached = (scores >= THRESHOLDS[:, None, None] - _TIE).mean(axis=2)
        return np.vstack([interquartile_mean(scores), scores.mean(axis=1), reached])

    found, ends = _bootstrap(measures, [len(strata[0]), *(each.shape[1] for each in strata)])
    middle, mean, *reached = zip(found.tolist(), *ends.tolist(), strict=True)
    profile = tuple((round(threshold, 2), *each) for threshold, each in zip(THRESHOLDS.tolist(), reached, strict=True))
    return Spread(middle[0], middle[1:], mean[0], mean[1:], profile)


def _bootstrap(measure: Callable[..., Array], sizes: Sequence[int]) -> tuple[Array, Array]:
    """A measure and the ends of its 95% interval. It gets, for each size, the indices drawn in each resample."""
    found = measure(*(np.arange(size)[None] for size in sizes))[..., 0]
    if max(sizes) == 1:
        return found, np.array([found, found])
    from scipy import stats

    def statistic(*drawn: Array, axis: int) -> Array:
        values = measure(*(np.atleast_2d(each)[:, :size] for each, size in zip(drawn, sizes, strict=True)))
        return values if drawn[0].ndim > 1 else values[..., 0]

    # SciPy wants two of everything, so a lone one is given twice, and taken once.
    samples = [np.arange(max(size, 2)) % size for size in sizes]
    options = {"n_resamples": _RESAMPLES, "batch": 100, "method": "percentile", "rng": np.random.default_rng(0)}
    return found, np.array(stats.bootstrap(samples, statistic, **options).confidence_interval)


def interquartile_mean(values: Array) -> Array:
    """Of the last axis. A value that straddles a quartile counts for the part of it inside."""
    edges = np.clip(np.linspace(0, 1, values.shape[-1] + 1), 0.25, 0.75)
    return np.sort(values, axis=-1) @ (2 * np.diff(edges))  # type: ignore[no-any-return]
