"""Which tables an agent is scored at."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hm_envs.agents import pools
from hm_envs.agents.source import name_of
from hm_envs.errors import SettingsError
from hm_envs.games.game import Game

# A suite's version covers its tables and the pools at them. A change gets a new name, and the old one stays.
FULL, QUICK = "standard-v1", "quick-v1"
NOISY = ("noisy:0.1", "noisy:0.25", "noisy:0.5")
SELF, CROSS_PLAY = "self", "cross-play"


@dataclass(frozen=True)
class Company:
    """One partner in all the other seats, at several player counts."""

    name: str
    spec: Any  # None for the agent itself
    group: str
    games: tuple[Game, ...]


def suite(game: Game, all_counts: bool, quick: bool) -> list[Company]:
    games = tuple(game.variant(players) for players in game.player_counts) if all_counts and not quick else (game,)
    harder = [game.variant(rules=rules) for rules in game.study.harder_rules if not game.changed_rules]
    tables = [Company(SELF, None, SELF, variants) for variants in (games, *((variant,) for variant in harder))]
    if shared := tuple(variant for variant in games if variant.players > 1):
        tables += companies(shared, NOISY if quick else (*NOISY, "test"))
    return tables


def companies(games: tuple[Game, ...], partners: Sequence[Any]) -> list[Company]:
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
            found.append(Company(SELF, None, SELF, games))
        elif games[0].players == 1:
            raise SettingsError(f"a table of one has no seat for {name}: choose more players")
        elif members := pools.members(games[0], spec):
            found += [Company(member, member, member.split(":")[1].partition("-")[0], games) for member in members]
        else:
            found.append(Company(name, spec, "noisy" if name.lower().startswith("noisy:") else "other", games))
    return found
