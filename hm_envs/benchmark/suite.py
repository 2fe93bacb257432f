"""Which tables an agent is scored at."""

import os
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hm_envs._settings import unknown
from hm_envs.agents import pools
from hm_envs.agents.spec import Kind, Spec, name_of
from hm_envs.engine.game import Game
from hm_envs.errors import SettingsError

NOISY = ("noisy:0.1", "noisy:0.25", "noisy:0.5")
SELF, CROSS_PLAY = "self", "cross-play"


@dataclass(frozen=True)
class Matchup:
    """One partner in all the other seats, at several player counts."""

    name: str
    spec: Any  # None for the agent itself
    group: str
    games: tuple[Game, ...]


class Suite(NamedTuple):
    partners: tuple[str, ...]
    advice: bool = False  # then it leaves out playing alone. Beside `perfect`, any advice is nagging
    quick: bool = False  # one player count

    def suits(self, game: Game) -> bool:
        return all(pools.exists(game, partner) for partner in self.partners if partner in pools.POOLS)

    def tables(self, game: Game, all_counts: bool) -> list[Matchup]:
        games = tuple(map(game.variant, game.player_counts)) if all_counts and not self.quick else (game,)
        shared = tuple(variant for variant in games if variant.players > 1)
        if self.advice:
            return matchups(shared or (game,), self.partners)
        harder = [game.variant(rules=rules) for rules in game.study.harder_rules if not game.changed_rules]
        alone = [Matchup(SELF, None, SELF, variants) for variants in (games, *((variant,) for variant in harder))]
        return alone + (matchups(shared, self.partners) if shared else [])


# A suite's name covers its tables and the pools at them. A change gets a new name, and the old one stays.
SUITES = {
    "standard-v2": Suite((*NOISY, "habits", "test")),
    "standard-v1": Suite((*NOISY, "test")),
    "quick-v1": Suite(NOISY, quick=True),
    "advice-v2": Suite(("perfect", *NOISY, "habits", "test"), advice=True),
    "advice-v1": Suite(("perfect", *NOISY, "test"), advice=True),
    "advice-quick-v1": Suite(("perfect", *NOISY), advice=True, quick=True),
}


def suite_for(game: Game, asked: str | None, advice: bool, quick: bool) -> str:
    """The name of the suite that was asked for, or else of the latest one whose pools the game has."""
    if asked is not None:
        if asked not in SUITES:
            raise SettingsError(unknown("suite", asked, SUITES))
        if SUITES[asked].advice != advice:
            raise SettingsError(f"the suite {asked} is played {'without' if advice else 'with'} advice")
        if quick and not SUITES[asked].quick:
            raise SettingsError(f"the suite {asked} is not a quick one")
        return asked
    fitting = (name for name, suite in SUITES.items() if suite.advice == advice and suite.quick >= quick)
    name = next(name for name in fitting if SUITES[name].suits(game))
    if SUITES[name].quick and not quick:
        warnings.warn(f"{game.name} has no test pool, so this is the quick suite", stacklevel=3)
    return name


def matchups(games: tuple[Game, ...], partners: Sequence[Any]) -> list[Matchup]:
    """The partners asked for by name, with each pool spread out."""
    found = []
    seen: Counter[str] = Counter()
    for spec in partners:
        seen[name := name_of(spec)] += 1
        if seen[name] > 1:
            if isinstance(spec, str | os.PathLike):
                continue
            name = f"{name} ({seen[name]})"  # two objects of one class are two partners
        if name.lower() == SELF:
            found.append(Matchup(SELF, None, SELF, games))
        elif games[0].players == 1:
            raise SettingsError(f"a table of one has no seat for {name}: choose more players")
        elif members := pools.members(games[0], spec):
            found += [Matchup(member, member, member.split(":")[1].partition("-")[0], games) for member in members]
        else:
            noisy = isinstance(spec, str) and Spec.parse(spec).kind is Kind.NOISY
            found.append(Matchup(name, spec, "noisy" if noisy else "other", games))
    return found
