"""Many rows in a few figures: over partners, and over training seeds."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from hm_envs.benchmark.results import Row, SeedSummary, Summary
from hm_envs.benchmark.suite import CROSS_PLAY, SELF
from hm_envs.evaluation.statistics import interquartile_mean

_RESAMPLES = 10_000


def latest(rows: Sequence[Row]) -> list[Row]:
    """Those after the most games together."""
    most = max((row.together for row in rows), default=0)
    return [row for row in rows if row.together == most]


def over_partners(rows: Sequence[Row]) -> list[Summary]:
    groups: dict[tuple[str, str, int, int], list[Row]] = defaultdict(list)
    for row in rows:
        if row.group not in (SELF, CROSS_PLAY) and row.score.share is not None:
            groups[row.agent, row.group, row.players, row.together].append(row)
    found = []
    for (agent, group, players, together), members in groups.items():
        shares = np.array([row.score.share for row in members])
        perfect = np.array([row.perfect_share for row in members])
        bounds = np.array([row.score.share_interval or (row.score.share, row.score.share) for row in members])
        # The rows share their deals, so their errors may not cancel. The mean of their bounds holds either way.
        low, high = bounds.mean(axis=0).tolist()
        sampled = any(row.score.interval for row in members)
        found.append(
            Summary(
                agent,
                group,
                players,
                partners=len(members),
                mean_share=float(shares.mean()),
                mean_interval=(low, high) if sampled else None,
                worst_share=float(shares.min()),
                worst_partner=members[shares.argmin()].partner,
                perfect_mean_share=float(perfect.mean()),
                perfect_worst_share=float(perfect.min()),
                method="sampled" if sampled else "exact",
                together=together,
            )
        )
    return found


def over_seeds(rows: Sequence[Row], families: Mapping[str, Sequence[str]]) -> list[SeedSummary]:
    """`families` lists the agents that are training seeds of one recipe."""
    rows = latest(rows)
    figures = [
        (row.agent, SELF, row.players, row.rules, row.score.win_probability) for row in rows if row.group == SELF
    ]
    rules = rows[0].rules if rows else {}
    figures += [(each.agent, each.group, each.players, rules, each.mean_share) for each in over_partners(rows)]
    found = []
    for family, seeds in families.items():
        groups: dict[tuple[str, int, str], list[float]] = defaultdict(list)
        for agent, group, players, rules, figure in figures:
            if agent in seeds:
                groups[group, players, json.dumps(rules)].append(figure)
        for (group, players, text), values in groups.items():
            if len(values) > 1:
                mean, low, high = seed_figures(values)
                measure = "win_probability" if group == SELF else "mean_share"
                found.append(
                    SeedSummary(family, group, players, json.loads(text), measure, len(values), mean, (low, high))
                )
    return found


def seed_figures(values: Sequence[float]) -> tuple[float, float, float]:
    """The interquartile mean, and the ends of its 95% bootstrap interval."""
    resampled = np.random.default_rng(0).choice(values, (_RESAMPLES, len(values)))
    low, high = np.quantile(interquartile_mean(resampled), [0.025, 0.975]).tolist()
    return float(interquartile_mean(np.array(values))), low, high
