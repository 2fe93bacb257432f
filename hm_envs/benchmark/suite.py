"""Which tables an agent is scored at."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hm_envs.agents import pools
from hm_envs.agents.spec import Kind, Spec, name_of
from hm_envs.engine.game import Game
from hm_envs.errors import SettingsError

# A suite's version covers its tables and the pools at them. A change gets a new name, and the old one stays.
FULL, QUICK = "standard-v1", "quick-v1"
ADVICE_FULL, ADVICE_QUICK = "advice-v1", "advice-quick-v1"
NOISY = ("noisy:0.1", "noisy:0.25", "noisy:0.5")
SELF, CROSS_PLAY = "self", "cross-play"


@dataclass(frozen=True)
class Matchup:
    """One partner in all the other seats, at several player counts."""

    name: str
    spec: Any  # None for the agent itself
    group: str
    games: tuple[Game, ...]


def suite(game: Game, all_counts: bool, quick: bool) -> list[Matchup]:
    games = tuple(game.variant(players) for players in game.player_counts) if all_counts and not quick else (game,)
    harder = [game.variant(rules=rules) for rules in game.study.harder_rules if not game.changed_rules]
    tables = [Matchup(SELF, None, SELF, variants) for variants in (games, *((variant,) for variant in harder))]
    if shared := tuple(variant for variant in games if variant.players > 1):
        tables += matchups(shared, NOISY if quick else (*NOISY, "test"))
    return tables


def advice_suite(game: Game, all_counts: bool, quick: bool) -> list[Matchup]:
    """The partnered tables of the usual suite, and one beside `perfect`, where any advice is nagging."""
    counts = game.player_counts if all_counts and not quick else (game.players,)
    games = tuple(game.variant(players) for players in counts if players > 1) or (game,)
    return matchups(games, ("perfect", *NOISY) if quick else ("perfect", *NOISY, "test"))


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
