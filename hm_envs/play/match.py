"""Whole games between agents, each dealt by its seed, with a log of every action."""

import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from hm_envs.agents.interface import NO_PROPOSAL, Agent
from hm_envs.agents.language.text import Forfeit
from hm_envs.agents.loading import load
from hm_envs.engine.core import NOBODY, OUTCOME, SEAT, WAIT, WON, Array
from hm_envs.engine.game import Game
from hm_envs.engine.state import State
from hm_envs.play.batch import Batch
from hm_envs.play.driver import Driver
from hm_envs.play.talk import SILENCE, Advice, Talk

NO_MOVE = -3  # the action of a text agent that ran out of tries, which loses the game


@dataclass(frozen=True)
class Log:
    """One entry for each action, in order of time within each game."""

    games: Array
    rows: Array
    speakers: Array
    proposals: Array  # what the speaker was answering, or NO_PROPOSAL
    advice_left: Array  # the speaker's, before this action
    actions: Array
    played: Array  # the move that followed, or WAIT while others had yet to answer

    def take(self, chosen: Array) -> "Log":
        return Log(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @classmethod
    def joined(cls, logs: Sequence["Log"]) -> "Log":
        return cls(*(np.concatenate([getattr(log, field.name) for log in logs]) for field in fields(cls)))


@dataclass(frozen=True)
class Played:
    seats: Array  # by game: the first agent's, or NOBODY where it held them all
    won: Array
    log: Log
    ends: Array  # each game's last row

    @classmethod
    def joined(cls, parts: Sequence["Played"]) -> "Played":
        log = Log.joined([part.log for part in parts])
        firsts = np.cumsum([0, *(len(part.won) for part in parts[:-1])])
        np.add(log.games, firsts.repeat([len(part.log.games) for part in parts]), out=log.games)
        seats, won, ends = map(np.concatenate, zip(*((part.seats, part.won, part.ends) for part in parts), strict=True))
        return cls(seats, won, log, ends)


class Match:
    """One agent in one seat of each game and a partner in the rest, or one agent in all of them."""

    def __init__(
        self, game: Game, agent: Agent, partner: Agent | None, seats: Sequence[int], advice: Advice = SILENCE
    ) -> None:
        self._batch, self._seats = Batch(game, len(seats)), np.array(seats)
        adviser = agent if advice.pieces and agent.advises and partner else None
        self._talk = Talk(self._batch, advice.heed) if adviser else None
        note = partial(Match._note, weakref.proxy(self))  # a cycle would keep every finished batch until a collection
        # The partner comes first, so that it draws among its parts alike beside every agent.
        agents = [partner, agent] if partner else [agent]
        self.driver = Driver(self._batch, agents, self._talk, note, adviser)
        self._own = (np.arange(game.players) == self._seats[:, None]) | (partner is None)
        self.driver.cast[:] = np.where(self._own, len(agents) - 1, 0)
        self._pieces, self._together = advice.pieces, False

    @property
    def rows(self) -> Array:
        """Where each game stands."""
        return self._batch.rows

    def deal(self, seeds: Sequence[int]) -> None:
        """Dealing again starts the next game of the same agents in the same seats."""
        everyone = self.driver.deal(seeds)
        if self._talk:
            self._talk.start(everyone, self._own * self._pieces)
        # An empty entry comes first, since the deal alone may end every game.
        self._log = [Log(everyone[:0], self.rows[:0], *[np.empty(0, np.int8)] * 5)]
        self.driver.sit(everyone, self._together)
        self._together = True

    def play(self, seeds: Sequence[int]) -> Played:
        self.deal(seeds)
        try:
            while self.step():
                pass
        except Forfeit:  # a text agent plays one game at a time
            self._note(np.zeros(1, int), np.full(1, NO_MOVE), np.full(1, NO_MOVE))
        return Played(self._seats, self.rows[:, OUTCOME] == WON, Log.joined(self._log), self.rows.copy())

    def step(self) -> bool:
        if talk := self._talk:
            speakers = talk.speakers
            self._before = speakers, talk.proposals.copy(), talk.left_of(speakers)
        else:
            speakers = self._batch.statuses[SEAT]
            self._before = speakers, np.full(len(speakers), NO_PROPOSAL, np.int8), np.zeros_like(speakers)
        return self.driver.step()

    def _note(self, games: Array, actions: Array, moves: Array) -> None:
        self._log.append(Log(games, *(each[games] for each in (self._batch.rows, *self._before, actions, moves))))

    def moves(self, seed: int) -> Iterator[tuple[int, int, State]]:
        """One game as it is played: each move's seat and action, and the position after it."""
        self.deal([seed])
        while self.step():
            if (latest := self._log[-1]).played[0] != WAIT:
                yield int(self._batch.game.status(latest.rows)[SEAT, 0]), int(latest.played[0]), self._batch.state(0)


def self_play(spec: Any, game: Game, seed: int, trust: bool = False) -> Iterator[tuple[int, int, State]]:
    """The moves of one agent in every seat."""
    return Match(game, load(spec, game, trust), None, [NOBODY]).moves(seed)
