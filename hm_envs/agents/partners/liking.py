"""Fitting a player's liking to their moves. A liking is a conditional logit over the features of a move.

Here a model is one vector: the shares of slips, perfect moves and moves by habit, and then the liking's weights.
"""

import json
from typing import NamedTuple

import numpy as np

from hm_envs.agents.partners.move_features import KEEPS_WIN, UNIT, Choices, MoveFeatures
from hm_envs.engine.core import Array, loose_kernel

WAYS = 3
SLIP, PERFECT, HABIT = range(WAYS)
_WAYS_PRIOR = np.array([1.5, 1.5, 4.0])  # as if this many moves of each had been seen
# The prior keeps this part of the population's variance, and adds the square of the spread. A wider one overfits.
_NARROWING, _SPREAD = 0.15, 0.25
_CARE_SPREAD = 3.0  # left nearly free, so that a model throws away wins about as often as its player did
_WIDER, _UNUSUAL = 12.0, 8.0  # an unusual player's variance, and the log-odds against being one
_ROUNDS, _SETTLED, _LONGEST_STEP = 40, 0.02, 2.0
_SHARES_SETTLED = 0.002
_DOUBT = 1.5  # how much an uncertain habit is softened, in place of averaging over all that it could be
_CHUNK = 1 << 16


class Prior(NamedTuple):
    """What is believed of a player before any of their moves is seen."""

    mean: Array
    precision: Array

    @classmethod
    def of(cls, features: MoveFeatures) -> "Prior":
        """From the habits fitted to the game's `train` pool, if it comes with those."""
        path = features.game.data_file("habits.json")
        if path is None:
            return cls.around(features.names, [{}], spread=1.0)
        return cls.around(features.names, json.loads(path.read_text(encoding="utf-8")))

    @classmethod
    def around(cls, names: list[str], population: list[dict[str, float]], spread: float = _SPREAD) -> "Prior":
        habits = np.array([[habit.get(name, 0.0) for name in names] for habit in population])
        apart = habits - habits.mean(axis=0)
        covariance = apart.T @ apart / len(habits)
        covariance = _NARROWING * (covariance + np.diag(covariance.diagonal())) / 2 + spread**2 * np.eye(len(names))
        covariance[KEEPS_WIN, KEEPS_WIN] += _CARE_SPREAD**2
        return cls(habits.mean(axis=0), np.linalg.inv(covariance))

    @classmethod
    def of_no_liking(cls, features: MoveFeatures) -> "Prior":
        return cls(np.zeros(len(features.names)), 1e9 * np.eye(len(features.names)))

    @property
    def model(self) -> Array:
        return np.append(_WAYS_PRIOR / _WAYS_PRIOR.sum(), self.mean)


class Posterior(NamedTuple):
    likeliest: Array
    precision: Array  # of the weights
    counts: Array  # the moves put down to each way
    sureness: float  # from 0 to 1
    evidence: float  # the log-probability of all the moves

    @property
    def model(self) -> Array:
        """The one to plan against."""
        return np.append(self.likeliest[:WAYS], self.sureness * self.likeliest[WAYS:])

    def draws(self, count: int, random: np.random.Generator) -> Array:
        """Models that could as well have made these moves."""
        noise = random.standard_normal((len(self.precision), count))
        weights = self.likeliest[WAYS:] + np.linalg.solve(np.linalg.cholesky(self.precision).T, noise).T
        return np.hstack([random.dirichlet(self.counts, count), weights])


def chances(choices: Choices, model: Array) -> Array:
    """Each legal move's probability."""
    found = np.empty(len(choices.moves), np.float32)
    _chances(choices.sizes, choices.kept, choices.features, choices.perfect, model.astype(np.float32), found)
    return found


def fitted(choices: Choices, played: Array, prior: Prior, start: Array | None = None) -> Posterior:
    """`played` marks each decision's move. A player whose moves call for it may be far from the population."""
    usual = fitted_under(choices, played, prior, start)
    unusual = fitted_under(choices, played, prior._replace(precision=prior.precision / _WIDER), usual.likeliest)
    return unusual if unusual.evidence > usual.evidence + _UNUSUAL else usual


def fitted_under(choices: Choices, played: Array, prior: Prior, start: Array | None) -> Posterior:
    """It alternates between weighing which way each move was made, and a step of Newton's method."""
    model = (prior.model if start is None else start).copy()
    owners, starts = choices.owners, np.cumsum(choices.sizes) - choices.sizes
    for _ in range(_ROUNDS):
        habit = chances(choices, np.r_[np.eye(WAYS)[HABIT], model[WAYS:]])
        by_way = np.array([1 / choices.sizes, choices.perfect[played], habit[played]]) * model[:WAYS, None]
        shares = by_way / by_way.sum(axis=0)
        counts = shares.sum(axis=1) + _WAYS_PRIOR
        slope, known = -prior.precision @ (model[WAYS:] - prior.mean), np.zeros_like(prior.precision)
        for first in range(0, len(starts), _CHUNK):
            some = slice(starts[first], starts[first + _CHUNK] if first + _CHUNK < len(starts) else None)
            apart = np.empty(choices.features[some].shape, np.float32)
            _centre(choices.sizes[first : first + _CHUNK], choices.features[some], habit[some], apart)
            weights = shares[HABIT, owners[some]].astype(np.float32)
            slope += (weights * played[some]) @ apart
            apart *= np.sqrt(weights * habit[some])[:, None]
            known += apart.T @ apart
        precision = prior.precision + known
        step = np.linalg.solve(precision, slope)
        moved = abs(counts / counts.sum() - model[:WAYS]).max()
        model[:WAYS] = counts / counts.sum()
        model[WAYS:] += step * min(1, _LONGEST_STEP / max(abs(step).max(), 1e-9))
        if step @ slope < _SETTLED and moved < _SHARES_SETTLED:
            break
    away, learnt = model[WAYS:] - prior.mean, np.trace(np.linalg.solve(precision, known))
    # Laplace's approximation, with half a logarithm of the moves for each free share.
    cost = away @ prior.precision @ away + np.linalg.slogdet(precision)[1] - np.linalg.slogdet(prior.precision)[1]
    cost += (WAYS - 1) * np.log(counts.sum() / _WAYS_PRIOR.sum())
    sureness = (1 + _DOUBT * learnt / counts[HABIT]) ** -0.5
    return Posterior(model, precision, counts, float(sureness), float(np.log(by_way.sum(axis=0)).sum() - cost / 2))


@loose_kernel
def _chances(sizes: Array, kept: Array, features: Array, perfect: Array, model: Array, found: Array) -> None:
    start, weights = 0, model[WAYS:]
    for size in sizes:
        top, total = np.float32(-np.inf), np.float32(0)
        for e in range(start, start + size):
            score = np.float32(0)
            for j in range(len(weights)):
                score += np.float32(features[e, j]) * weights[j]
            found[e] = score / np.float32(UNIT) if kept[e] else np.float32(-1e30)
            top = max(top, found[e])
        for e in range(start, start + size):
            found[e] = np.exp(found[e] - top) if found[e] > top - 16 else 1e-7
            total += found[e]
        for e in range(start, start + size):
            found[e] = model[SLIP] / size + model[PERFECT] * perfect[e] + model[HABIT] * found[e] / total
        start += size


@loose_kernel
def _centre(sizes: Array, features: Array, habit: Array, apart: Array) -> None:
    """Each move's features, less their mean under the habit."""
    start = 0
    for size in sizes:
        mean = apart[start]
        for j in range(len(mean)):
            mean[j] = 0
        for e in range(start, start + size):
            for j in range(len(mean)):
                mean[j] += habit[e] * features[e, j]
        for e in range(start + size - 1, start - 1, -1):
            for j in range(len(mean)):
                apart[e, j] = (features[e, j] - mean[j]) / np.float32(UNIT)
        start += size
