"""Whether one agent or recipe is better than another, and how its scores are spread. See docs/statistics.md."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hm_envs.engine.core import Array
from hm_envs.evaluation.scores import Interval

THRESHOLDS = np.linspace(0, 1, 101)
_RESAMPLES = 2000
_TIE = 1e-9
# Up to so many seeds can't show how skewed their scores are. A difference is less skewed than either side.
_FEW, _FEW_IN_A_PAIR = 5, 3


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
    improvement_interval: Interval | None  # None unless there are several seeds


@dataclass(frozen=True)
class Spread:
    """The scores of one recipe over its seeds and partners, with 95% intervals that cover the luck of both."""

    interquartile_mean: float
    interquartile_interval: Interval
    mean: float
    mean_interval: Interval
    # A threshold, the part of the scores above it, and that part's interval.
    profile: tuple[tuple[float, float, float, float], ...] = field(repr=False)


class _Luck(NamedTuple):
    """What one kind of chance adds to a figure's variance."""

    variance: float
    samples: int


def paired(first: BySeedAndTable, second: BySeedAndTable) -> Difference:
    own, other = _values(first), _values(second)
    difference = float(own.mean() - other.mean())
    seeds = [_of_seeds(each) for each in (own, other) if len(each) > 1]
    lucks = [*seeds, *_of_deals(first, second)]
    interval = _around(difference, _half_width(lucks, few=_FEW_IN_A_PAIR), least=-1) if lucks else None
    low, high = interval or (difference, difference)

    gaps = own[:, None] - other[None]
    improvement = float((0.5 + 0.5 * np.sign(gaps) * (abs(gaps) > _TIE)).mean())
    ends = _of_a_part(improvement, min(each.samples for each in seeds)) if seeds else None
    return Difference(difference, interval, low > _TIE or high < -_TIE, improvement, ends)


def over_seeds(figures: BySeedAndTable, most: float = 1.0) -> tuple[float, Interval | None]:
    """The interquartile mean of all the figures, and with several seeds its 95% interval at these tables.

    A figure lies between 0 and `most`.
    """
    values = _values(figures)
    middle = float(interquartile_mean(values.ravel()))
    if len(values) == 1:
        return middle, None
    half = _half_width([_of_seeds_in_the_middle(values), *_of_deals(figures, [])], most)
    return middle, _around(middle, half, most=most)


def _values(figures: BySeedAndTable) -> Array:
    return np.array([[figure.value for figure in seed] for seed in figures])


def _around(value: float, half_width: float, least: float = 0, most: float = 1) -> Interval:
    return min(value, max(float(least), value - half_width)), max(value, min(float(most), value + half_width))


def _of_seeds(values: Array) -> _Luck:
    """For the mean of values by seed and table. A seed counts once, since its scores are not independent."""
    return _Luck(float(values.mean(axis=1).var(ddof=1)) / len(values), len(values))


def _of_seeds_in_the_middle(values: Array) -> _Luck:
    """For their interquartile mean: Tukey and McLaughlin's variance, or the mean's if that is larger.

    The middle half of a few seeds can lie close together by chance, so the outer ones must count too.
    """
    ordered, cut = np.sort(values, axis=None), values.size // 4
    winsorized = values.clip(ordered[cut], ordered[-1 - cut]) / (1 - 2 * cut / values.size)
    return max(_of_seeds(winsorized), _of_seeds(values))


def _of_deals(first: BySeedAndTable, second: BySeedAndTable) -> list[_Luck]:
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
    return [_Luck(float(by_deal @ by_deal) * deals / (deals - 1) + 2 / deals**2, deals)]


def _half_width(lucks: Sequence[_Luck], span: float = 1.0, few: int = _FEW) -> float:
    """Of a 95% interval, by Student, Welch and Satterthwaite. benchmarks/seed_coverage.py measures its coverage."""
    variances, samples = np.array(lucks).T
    if (total := variances.sum()) < _TIE**2:
        # They all agree. So many would do that one time in twenty, even if this part of all seeds scored anything else.
        return float(span * (1 - 0.05 ** (1 / samples.min())))
    freedom = total**2 / (variances**2 / (samples - 1)).sum()
    # Welch's count is too high when few seeds agree by chance.
    freedom = min(freedom, (samples.min() - 1) ** 2)
    return float(special().stdtrit(freedom, 0.985 if samples.min() <= few else 0.975) * np.sqrt(total))


def _of_a_part(part: float, samples: int) -> Interval:
    """Clopper and Pearson's interval, for a mean of figures from 0 to 1. Those vary at most as a coin does."""
    hits, betaincinv = part * samples, special().betaincinv
    low = betaincinv(hits, samples - hits + 1, 0.025) if part > 0 else 0
    high = betaincinv(hits + 1, samples - hits, 0.975) if part < 1 else 1
    return float(low), float(high)


def spread(strata: Sequence[Array]) -> Spread:
    """Each stratum is a group of partners, by seed, partner and player count.

    Partners are resampled within their group, each with all its scores. That would run narrow over a few seeds, so
    the seeds' luck is worked out as in `over_seeds`, and added.
    """
    values = np.hstack([each.reshape(len(each), -1) for each in strata])
    rng = np.random.default_rng(0)
    drawn = [each[:, rng.integers(each.shape[1], size=(_RESAMPLES, each.shape[1]))] for each in strata]
    resampled = np.hstack([each.swapaxes(0, 1).reshape(_RESAMPLES, -1) for each in drawn])

    def estimate(measure: Callable[[Array], Array], of_seeds: Callable[[Array], _Luck]) -> tuple[float, Interval]:
        found = float(measure(values.ravel()))
        seeds = _half_width([of_seeds(values)]) if len(values) > 1 else 0
        below, above = np.hypot(np.quantile(measure(resampled), [0.025, 0.975]) - found, seeds).tolist()
        return found, (_around(found, below)[0], _around(found, above)[1])

    def point(threshold: float) -> tuple[float, float, float, float]:
        part = float((values > threshold + _TIE).mean())
        low, high = np.quantile((resampled > threshold + _TIE).mean(axis=1), [0.025, 0.975]).tolist()
        least, most = _of_a_part(part, len(values)) if len(values) > 1 else (part, part)
        return round(threshold, 2), part, min(low, least), max(high, most)

    middle = estimate(interquartile_mean, _of_seeds_in_the_middle)
    mean = estimate(lambda scores: scores.mean(axis=-1), _of_seeds)
    return Spread(*middle, *mean, tuple(map(point, THRESHOLDS.tolist())))


def interquartile_mean(values: Array) -> Array:
    """Of the last axis, as rliable has it: a quarter of the values, rounded down, is left out at each end."""
    cut = (count := values.shape[-1]) // 4
    return np.sort(values, axis=-1)[..., cut : count - cut].mean(axis=-1)  # type: ignore[no-any-return]


@cache
def special() -> Any:
    """SciPy's special functions, which are slow to load and add to the caller's warning filters as they do."""
    with warnings.catch_warnings():
        from scipy import special
    return special
