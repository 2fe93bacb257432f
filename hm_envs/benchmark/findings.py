"""What a benchmark found, as plain data with the summaries that follow from it."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from hm_envs.benchmark import summaries
from hm_envs.benchmark.comparisons import Comparison, Profile, Scoreboard
from hm_envs.benchmark.results import Failure, Pending, PositionScore, Row, SeedSummary, Summary, TokensUsed
from hm_envs.engine.game import Game
from hm_envs.reporting.wording import changes


@dataclass(frozen=True, repr=False)
class Findings:
    game: Game
    suite: str | None  # None when the partners were chosen by hand
    rows: Sequence[Row]
    failures: Sequence[Failure]
    families: Mapping[str, Sequence[str]]  # the agents that are training seeds of one
    seed: int = 0
    gaps: Set[tuple[str, str, int]] = frozenset()  # each agent, group and player count that lacks a row
    pending: Sequence[Pending] = ()
    positions: Sequence[PositionScore] = ()
    prompt: str | None = None  # its version, if a text agent played
    specs: Mapping[str, str] = field(default_factory=dict)  # what each name stands for, if that was given as text
    reader: str | None = None  # the version of what read a text agent's answers
    tokens: Sequence[TokensUsed] = ()
    repeats: Mapping[str, str] = field(default_factory=dict)  # an agent, and the earlier one with its training seed
    unsolved: bool = False  # the rules are too large to solve

    @property
    def samples(self) -> dict[str, list[str]]:
        """Each recipe's agents, with one for each training seed."""
        return {name: [each for each in own if each not in self.repeats] for name, own in self.families.items()}

    def variant_of(self, rules: Mapping[str, object]) -> str:
        """The rules of a row that aren't the whole report's, in words."""
        return changes({key: value for key, value in rules.items() if self.game.changed_rules.get(key) != value})

    @cached_property
    def summaries(self) -> list[Summary]:
        return summaries.over_partners(self._whole_groups)

    @cached_property
    def seed_summaries(self) -> list[SeedSummary]:
        return summaries.over_seeds(self._whole_groups, self.samples)

    def compare(
        self,
        agent: str,
        other: str,
        *,
        group: str | None = None,
        partner: str | None = None,
        players: int | None = None,
        rules: Mapping[str, Any] | None = None,
    ) -> Comparison:
        """The paired difference of two agents or recipes, over the tables of one group: by default the last.

        `rules` chooses a suite's harder tables, such as `{"rounds": 6}`, in place of those with the report's own rules.
        """
        under = changes({**self.game.changed_rules, **(rules or {})})
        return self._scoreboard.compare(agent, other, group, under, partner, players)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """The first agent or recipe against each of the others, in each group and under each set of rules."""
        return self._scoreboard.with_the_first()

    @cached_property
    def profiles(self) -> list[Profile]:
        """Each agent's or recipe's shares over the partners and its training seeds."""
        return self._scoreboard.profiles()

    @property
    def compares(self) -> bool:
        """Whether it has several agents or training seeds. Only then do its page and its JSON have the profiles."""
        return len({row.agent for row in self.rows}) > 1

    @cached_property
    def _scoreboard(self) -> Scoreboard:
        return Scoreboard(self.rows, self.positions, self.game.players, self.families, self.samples)

    @property
    def _whole_groups(self) -> list[Row]:
        """A mean over some of a pool would pass for the pool's. Rows in every seat stand alone."""
        return [row for row in self.rows if row.group == "self" or (row.agent, row.group, row.players) not in self.gaps]
