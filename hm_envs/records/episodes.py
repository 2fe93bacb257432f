"""Recorded and simulated games as episodes of the environment in which one agent decides for every seat."""

import json
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hm_envs.agents import pools
from hm_envs.agents.interface import Agent
from hm_envs.agents.language.text import ServiceError, TextAgent
from hm_envs.agents.language.transcript import Transcript
from hm_envs.agents.loading import load
from hm_envs.agents.spec import name_of
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.errors import SettingsError
from hm_envs.evaluation.sampled import schedule
from hm_envs.play.match import Match
from hm_envs.play.paid import Estimate, for_games
from hm_envs.records import events as e
from hm_envs.records.history import History
from hm_envs.records.reading import moves_of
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


class Simulation:
    """The agent takes each seat in turn beside a partner, and a pool's members take the games in turn.

    The calls to text agents are kept in the folder `transcripts`, and a second run pays only for the rest.
    """

    def __init__(
        self, game: Game, agent: Any, partner: Any, games: int, seed: int, trust: bool, transcripts: Path
    ) -> None:
        if partner is not None and game.players == 1:
            raise SettingsError(f"a table of one has no seat for {name_of(partner)}: choose more players")
        self._game, self._trust, self._folder, self._name = game, trust, transcripts, name_of(agent)
        self._planned = schedule(game, partner is None, games, seed)[:games]
        self._transcripts: dict[Agent, Transcript] = {}
        self._agent, self._members = self._load(agent), pools.members(game, partner) or [partner]
        self._partner = None if partner is None or len(self._members) > 1 else self._load(self._members[0])

    def _load(self, spec: Any) -> Agent:
        agent = load(spec, self._game, self._trust)
        if isinstance(agent, TextAgent) and agent not in self._transcripts:
            name = name_of(spec) + (" as a partner" if self._transcripts else "")
            self._transcripts[agent] = Transcript(name, agent, self._folder, resume=True)
        return agent

    def estimate(self) -> Estimate | None:
        """None without a text agent."""
        if not self._transcripts:
            return None
        game, others = self._game, self._agent if self._members == [None] else self._partner
        own, theirs = (each in self._transcripts for each in (self._agent, others))
        share = (own + theirs * (game.players - 1)) / game.players
        return for_games(game, share * len(self._planned), sum(map(len, self._transcripts.values())))

    def __iter__(self) -> Iterator[Episode]:
        """A service's error lets the other games go on, and is raised at the end."""
        errors, finished = [], 0
        with ExitStack() as stack:
            for transcript in self._transcripts.values():
                stack.enter_context(transcript.recording())
            for member, partner, planned in self._batches():
                try:
                    yield from self._play(member, partner, planned)
                    finished += len(planned)
                except ServiceError as error:
                    errors.append(error)
                    if any(transcript.stopped for transcript in self._transcripts.values()):
                        break
        if errors:
            raise ServiceError(
                f"only {finished:,} of {len(self._planned):,} games were finished: {errors[-1]}. The answers so far "
                f"are in {self._folder}, and the same command asks only for the rest"
            )

    def _batches(self) -> Iterator[tuple[Any, Agent | None, list[tuple[int, int]]]]:
        for turn, member in enumerate(self._members):
            partner = self._partner or (None if member is None else self._load(member))
            own = [each for i, each in enumerate(self._planned) if i // self._game.players % len(self._members) == turn]
            size = _BATCH if self._agent.batched and (partner or self._agent).batched else 1
            yield from ((member, partner, own[start : start + size]) for start in range(0, len(own), size))

    def _seated(self, agent: Agent, place: dict[str, Any]) -> Agent:
        return self._transcripts[agent].agent(self._game, place) if agent in self._transcripts else agent

    def _play(self, member: Any, partner: Agent | None, planned: list[tuple[int, int]]) -> Iterator[Episode]:
        game, agent, (seeds, seats) = self._game, self._agent, zip(*planned, strict=True)
        place = {"game": game.name, "rules": game.changed_rules, "seed": seeds[0], "seat": seats[0]}
        match = Match(game, self._seated(agent, place), self._seated(partner, place) if partner else None, seats)
        log = match.play(seeds).log
        log = log.take(np.flatnonzero(log.played >= 0))  # a text agent may have given up
        order, ends = np.argsort(log.games, kind="stable"), np.bincount(log.games, minlength=len(seeds)).cumsum()
        for i, its in enumerate(np.split(order, ends[:-1])):
            names = [name_of(member) if partner and at != seats[i] else self._name for at in range(game.players)]
            rows, nobody = np.vstack([log.rows[its], match.rows[i]]), np.zeros(len(its), bool)
            about: dict[str, str | int | bool] = {"agents": json.dumps(names), "players": game.players}
            if len(its):
                yield Episode(rows, log.played[its], nobody, nobody, about, seeds[i])
