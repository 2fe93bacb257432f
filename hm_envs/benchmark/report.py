"""A benchmark's findings, as data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from hm_envs.benchmark import summaries
from hm_envs.benchmark.results import Failure, Row, SeedSummary, Summary
from hm_envs.games.game import Game


@dataclass(frozen=True)
class Report:
    game: Game
    suite: str | None  # None when the partners were chosen by hand
    rows: Sequence[Row]
    failures: Sequence[Failure]
    families: Mapping[str, Sequence[str]]  # the agents that are training seeds of one

    @cached_property
    def summaries(self) -> list[Summary]:
        return summaries.over_partners(self.rows)

    @cached_property
    def seed_summaries(self) -> list[SeedSummary]:
        return summaries.over_seeds(self.rows, self.families)
