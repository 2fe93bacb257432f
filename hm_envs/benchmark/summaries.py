"""Many rows in a few figures: over partners, and over training seeds."""

import json
from array import array
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from hm_envs.benchmark.results import PositionScore, Row, SeedSummary, Summary
from hm_envs.benchmark.suite import CROSS_PLAY, SELF
from hm_envs.evaluation import statistics
from hm_envs.evaluation.scores import Score
from hm_envs.evaluation.statistics import Figure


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
                perfect_share_beside_worst=float(perfect[shares.argmin()]),
            )
        )
    return found


def share_figure(score: Score) -> Figure | None:
    if not (ceiling := score.ceiling):
        return None
    return Figure(score.win_probability / ceiling, array("d", (each / ceiling for each in score.results)))


def over_seeds(rows: Sequence[Row], families: Mapping[str, Sequence[str]]) -> list[SeedSummary]:
    """`families` lists the agents that are training seeds of one recipe."""
    found = []
    for family, seeds in families.items():
        groups: dict[tuple[str, int, str], dict[str, list[Figure]]] = defaultdict(lambda: defaultdict(list))
        for row in latest(rows):
            score = row.score
            figure = Figure(score.win_probability, score.results) if row.group == SELF else share_figure(score)
            if row.agent in seeds and row.group != CROSS_PLAY and figure:
                groups[row.group, row.players, json.dumps(row.rules)][row.agent].append(figure)
        for (group, players, rules), by_seed in groups.items():
            middle, interval = statistics.over_seeds(list(by_seed.values()))
            if interval:
                measure = "win_probability" if group == SELF else "mean_share"
                found.append(
                    SeedSummary(family, group, players, json.loads(rules), measure, len(by_seed), middle, interval)
                )
    return found


def repeats(
    rows: Sequence[Row],
    positions: Sequence[PositionScore],
    families: Mapping[str, Sequence[str]],
    trained_from: Mapping[str, Hashable],
) -> dict[str, str]:
    """Each agent that is no new sample of its recipe, with the earlier one that it repeats.

    `trained_from` has the seed of those that record it. The others are told apart by their scores.
    """

    def scores(agent: str) -> Hashable:
        wins = [row.score.win_probability for row in rows if row.agent == agent and row.group != CROSS_PLAY]
        return *wins, *(each.losses for each in positions if each.agent == agent)

    found = {}
    for agents in families.values():
        first: dict[Hashable, str] = {}
        for agent in filter(scores, agents):
            key = ("seed", trained_from[agent]) if agent in trained_from else scores(agent)
            if first.setdefault(key, agent) != agent:
                found[agent] = first[key]
    return found
