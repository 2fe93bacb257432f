"""Recorded and simulated games as episodes of the environment in which one agent decides for every seat."""

import json
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hm_envs.agents import pools
from hm_envs.agents.adapters import GameByGame
from hm_envs.agents.source import Source, name_of
from hm_envs.agents.text import TextSeats
from hm_envs.errors import SettingsError
from hm_envs.evaluation.sampled import schedule
from hm_envs.games.core import Array
from hm_envs.games.game import Game
from hm_envs.play.match import Match
from hm_envs.playtest import events as e
from hm_envs.playtest.history import History
from hm_envs.playtest.learning import moves_of
from hm_envs.reporting.wording import changes, counted

_BATCH = 4096


@dataclass(frozen=True)
class Episode:
    rows: Array  # the position before each move, and the last one
    actions: Array
    person: Array  # by move
    assisted: Array
    about: dict[str, str | int | bool]
    seed: int | None = None  # with which the environment deals it again


def under_one_variant(found: Sequence[History], asked: Game, players: int | None) -> tuple[Game, list[History]]:
    """A dataset has one environment. Unless rules are asked for, it has the games' own, or else the published ones."""

    def variant(game: Game) -> str:
        return changes(game.without_deal(game.changed_rules)) or "the published rules"

    if not (found := [each for each in found if players in (None, each.game.players)]):
        raise SettingsError(f"none of those games had {counted(asked.players, 'player')}")
    variants = Counter(variant(each.game) for each in found)
    chosen = next(iter(variants)) if len(variants) == 1 and not asked.changed_rules else variant(asked)
    others = ", ".join(f"{counted(n, 'game')} under {rules}" for rules, n in variants.items() if rules != chosen)
    if not (kept := [each for each in found if variant(each.game) == chosen]):
        raise SettingsError(f"no game was played under {chosen}. Choose the rules with --set: there are {others}")
    if others:
        warnings.warn(f"a dataset has one set of rules, here {chosen}, so it leaves out {others}", stacklevel=3)
    first, seats = kept[0].game, Counter(each.game.players for each in kept).most_common(1)[0][0]
    same_deal = all(each.game.changed_rules == first.changed_rules for each in kept)
    return type(first)(seats, first.changed_rules if same_deal else first.without_deal(first.changed_rules)), kept


def recorded(found: Sequence[History], names: bool, notes: bool) -> Iterator[Episode]:
    for whole in found:
        history = whole.counted  # up to its first ending, though many notes come after that
        moves, last = list(moves_of(history)), history.state
        if last.is_chance and moves:  # it was left before the cards were drawn
            last = moves.pop()[0].before
        corrected = any(isinstance(event, e.Correction) for event in history.events)
        about: dict[str, str | int | bool] = {"game_id": history.setup.id, "corrected": corrected}
        about["agents"] = json.dumps([seat.agent for seat in history.setup.seats])
        about |= {"names": json.dumps(list(history.names))} if names else {}
        about |= {"notes": json.dumps([note.text for note in whole.notes])} if notes else {}
        if moves:
            played = [step.event.move for step, _ in moves if isinstance(step.event, e.Move)]
            yield Episode(
                np.array([*(step.before.row for step, _ in moves), last.row]),
                np.array([history.game.action_names.index(move) for move in played]),
                np.array([history.by_person(step.event) for step, _ in moves]),
                np.array([helped for _, helped in moves]),
                about | {"players": history.game.players},
            )


def simulated(game: Game, agent: Any, partner: Any, games: int, seed: int, trust: bool) -> Iterator[Episode]:
    """The agent takes each seat in turn beside a partner, and a pool's members take the games in turn."""
    if partner is not None and game.players == 1:
        raise SettingsError(f"a table of one has no seat for {name_of(partner)}: choose more players")
    members = pools.members(game, partner) or [partner]
    planned, source = schedule(game, partner is None, games, seed)[:games], Source(agent, game, trust)
    for turn, member in enumerate(members):
        seated = source.adapter(), None if member is None else Source(member, game, trust).adapter()
        own = [each for i, each in enumerate(planned) if i // game.players % len(members) == turn]
        size = 1 if any(isinstance(each, GameByGame | TextSeats) for each in seated) else _BATCH
        for start in range(0, len(own), size):
            seeds, seats = zip(*own[start : start + size], strict=True)
            match = Match(game, *seated, seats)
            log = match.play(seeds).log
            log = log.take(np.flatnonzero(log.played >= 0))  # a text agent may have given up
            order, ends = np.argsort(log.games, kind="stable"), np.bincount(log.games, minlength=len(seeds)).cumsum()
            for i, its in enumerate(np.split(order, ends[:-1])):
                names = [name_of(agent if member is None or at == seats[i] else member) for at in range(game.players)]
                rows, nobody = np.vstack([log.rows[its], match.rows[i]]), np.zeros(len(its), bool)
                about: dict[str, str | int | bool] = {"agents": json.dumps(names), "players": game.players}
                if len(its):
                    yield Episode(rows, log.played[its], nobody, nobody, about, seeds[i])
