"""How often the 95% intervals over training seeds hold the truth: python benchmarks/seed_coverage.py [RUNS]

The seeds' scores are simulated, so that the truth is known.
"""

import sys

import numpy as np
from scipy import stats

from hm_envs.evaluation.statistics import Figure, over_seeds, paired

SEEDS = (2, 3, 5)
SCORES = {
    "bell-shaped": lambda rng, size: rng.normal(0.7, 0.05, size),
    "even": lambda rng, size: rng.uniform(0.3, 0.9, size),
    "crowded below 100%": lambda rng, size: rng.beta(5, 0.5, size),
    "one seed in five fails": lambda rng, size: rng.normal(np.where(rng.random(size) < 0.2, 0.3, 0.9), 0.02),
}


def figures(scores):
    return [[Figure(score)] for score in scores]


def coverage(draw, seeds, runs):
    """Of a recipe's interquartile mean, of its difference from a like recipe, and of that from a steady one."""
    rng = np.random.default_rng(0)
    population = draw(rng, 1_000_000)
    truths, covered = (stats.trim_mean(population, 0.25), 0, population.mean() - 0.6), np.zeros(3)
    for _ in range(runs):
        own, like, steady = map(figures, (draw(rng, seeds), draw(rng, seeds), rng.normal(0.6, 0.02, seeds)))
        intervals = over_seeds(own)[1], paired(own, like).interval, paired(own, steady).interval
        covered += [low <= truth <= high for truth, (low, high) in zip(truths, intervals, strict=True)]
    return covered / runs


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 4000
    for name, draw in SCORES.items():
        cells = ("{:.1%} / {:.1%} / {:.1%}".format(*coverage(draw, seeds, runs)) for seeds in SEEDS)
        print(f"| {name} |", " | ".join(cells), "|")
