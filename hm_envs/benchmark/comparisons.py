"""A report's agents and recipes set against each other, at the tables that both sides have a score for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from hm_envs._settings import unknown
from hm_envs.benchmark.results import POSITIONS, PositionScore, Row
from hm_envs.benchmark.suite import CROSS_PLAY, SELF
from hm_envs.benchmark.summaries import latest, share_figure
from hm_envs.errors import SettingsError
from hm_envs.evaluation import statistics
from hm_envs.evaluation.statistics import Difference, Figure, Spread
from hm_envs.reporting.wording import changes

SHARE, WINS, KEPT, PROGRESS = "share", "win_probability", "value_kept", "progress"


@dataclass(frozen=True)
class Comparison(Difference):
    """`agent` less `other`."""

    agent: str
    other: str
    group: str
    # "share" beside partners that have a ceiling, "value_kept" on positions, or else "win_probability". Under rules
    # that can't be solved it is "progress" if neither side won a game.
    measure: str
    tables: int
    seeds: tuple[int, int]
    rules: Mapping[str, Any] = field(
        default_factory=dict, hash=False
    )  # of all its tables, where not the published ones

    @classmethod
    def of(
        cls, found: Difference, agent: str, other: str, group: str, measure: str, tables: int, sides: Sequence[Sized]
    ) -> "Comparison":
        seeds = len(sides[0]), len(sides[1])
        return cls(**vars(found), agent=agent, other=other, group=group, measure=measure, tables=tables, seeds=seeds)


@dataclass(frozen=True)
class Profile(Spread):
    """One agent's or recipe's shares, beside every partner at every player count."""

    agent: str
    seeds: int
    partners: int


class _Table(NamedTuple):
    group: str
    partner: str
    players: int
    rules: str


class Scoreboard:
    """Every agent's figures by table. A recipe stands for its training seeds."""

    def __init__(
        self,
        rows: Sequence[Row],
        positions: Sequence[PositionScore],
        players: int,
        families: Mapping[str, Sequence[str]],
        samples: Mapping[str, Sequence[str]],
    ) -> None:
        """`families` has each recipe's agents, and `samples` those of them whose training seeds differ."""
        self._figures: dict[str, dict[_Table, dict[str, Figure]]] = defaultdict(dict)
        self._rules = {changes(row.rules): row.rules for row in rows}
        for row in latest(rows):
            score = row.score
            figures = {WINS: Figure(score.win_probability, score.results)}
            if row.group != SELF and (share := share_figure(score)):
                figures[SHARE] = share
            if score.progress is not None:
                figures[PROGRESS] = Figure(score.progress, score.progress_results)
            if row.group != CROSS_PLAY and score.ceiling != 0:
                self._figures[row.agent][_Table(row.group, row.partner, row.players, changes(row.rules))] = figures
        for each in positions:
            kept = Figure(1 - each.value_lost, [1 - loss for loss in each.losses])
            self._figures[each.agent][_Table(POSITIONS, POSITIONS, players, "")] = {KEPT: kept}
        self._families = samples
        recipes = {seed: family for family, seeds in families.items() for seed in seeds}
        self.names = list(dict.fromkeys(recipes.get(agent, agent) for agent in self._figures))

    def _seeds(self, name: str) -> list[dict[_Table, dict[str, Figure]]]:
        if name not in (known := [*self.names, *self._figures]):
            raise SettingsError(unknown("agent", name, dict.fromkeys(known)))
        return [self._figures.get(seed, {}) for seed in self._families.get(name, [name])]

    def _shared(self, *names: str) -> list[_Table]:
        first, *others = (seed for name in names for seed in self._seeds(name))
        return [table for table in first if all(table in seed for seed in others)]

    def groups(self, *names: str) -> list[str]:
        return list(dict.fromkeys(table.group for table in self._shared(*names)))

    def compare(
        self,
        agent: str,
        other: str,
        group: str | None,
        rules: str,
        partner: str | None = None,
        players: int | None = None,
    ) -> Comparison:
        """Under one set of rules, as `changes` words it: a mean over easy and hard ones would describe none."""
        tables = [
            table
            for table in self._shared(agent, other)
            if table.rules == rules
            if group in (None, table.group) and partner in (None, table.partner) and players in (None, table.players)
        ]
        if not tables:
            groups = ", ".join(self.groups(agent, other)) or "none"
            raise SettingsError(f"{agent} and {other} have no score at the same such table. Their groups: {groups}")
        tables = [table for table in tables if table.group == tables[-1].group]
        sides = self._seeds(agent), self._seeds(other)
        known = [seed[table] for side in sides for seed in side for table in tables]
        measure = next(each for each in (SHARE, WINS, KEPT) if all(each in figures for figures in known))
        if all(PROGRESS in figures and not figures[WINS].value for figures in known):
            measure = PROGRESS
        found = statistics.paired(*([[seed[table][measure] for table in tables] for seed in side] for side in sides))
        compared = Comparison.of(found, agent, other, tables[0].group, measure, len(tables), sides)
        return replace(compared, rules=self._rules.get(rules, {}))

    def with_the_first(self) -> list[Comparison]:
        pairs = [(self.names[0], other) for other in self.names[1:]]
        return [
            self.compare(*pair, group, rules)
            for pair in pairs
            for group, rules in dict.fromkeys((table.group, table.rules) for table in self._shared(*pair))
        ]

    def profiles(self) -> list[Profile]:
        """Over the tables where all have a share, so that their curves can be compared."""
        seeds = [seed for name in self.names for seed in self._seeds(name)]
        strata: dict[str, dict[str, list[_Table]]] = defaultdict(lambda: defaultdict(list))
        for table in self._shared(*self.names) if self.names else ():
            if all(SHARE in seed[table] for seed in seeds):
                strata[table.group][table.partner].append(table)
        whole = [_of_most_tables(list(partners.values())) for partners in strata.values()]
        return [self._profile(name, whole) for name in self.names] if whole else []

    def _profile(self, name: str, strata: Sequence[Sequence[Sequence[_Table]]]) -> Profile:
        seeds = self._seeds(name)
        shares = [
            np.array([[[seed[table][SHARE].value for table in tables] for tables in partners] for seed in seeds])
            for partners in strata
        ]
        found = statistics.spread(shares)
        return Profile(**vars(found), agent=name, seeds=len(seeds), partners=sum(map(len, strata)))


def _of_most_tables(partners: list[list[_Table]]) -> list[list[_Table]]:
    """A partner that lacks a share at some player count is left out."""
    return [tables for tables in partners if len(tables) == max(map(len, partners))]
