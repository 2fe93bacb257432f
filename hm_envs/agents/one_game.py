"""A batch agent in one seat of one game at a time."""

from functools import cached_property

import numpy as np

from hm_envs.agents.adapters import Adapter, Checked
from hm_envs.agents.checks import read_observations
from hm_envs.agents.interface import (
    ADVICE_LEFT,
    NO_PROPOSAL,
    PROPOSAL,
    SEATS_AWAY,
    BatchAgent,
    Decisions,
    Moves,
    Places,
)
from hm_envs.agents.memoryless import drawn_from
from hm_envs.engine.core import NOBODY, SEAT, Array
from hm_envs.engine.game import Game
from hm_envs.solver.explore import openings


class Seat:
    """For callers who hold the positions themselves, such as the playtest table."""

    def __init__(self, agent: Adapter, game: Game, seat: int, seed: int, earlier: Array | None = None) -> None:
        self.agent, self.game, self.seat = agent, game, seat
        self._random, self._earlier = np.random.default_rng(seed), earlier
        self._places = Places(np.zeros(1, int), np.array([seat]), np.array([seed]))

    @cached_property
    def memory(self) -> Array:
        return self.agent.initial_memory(self._places, self._earlier)

    def choose(self, row: Array, proposal: int = NO_PROPOSAL, advice_left: int = 0, masks: Array | None = None) -> int:
        """Its own move, or its answer to a partner's proposal."""
        if proposal != NO_PROPOSAL and not (self.agent.advises and advice_left):
            return proposal
        answer = self.agent.choose(Decisions(*self._seen(row, proposal, advice_left), narrowed=masks), self.memory)
        return int((answer if answer.ndim == 1 else drawn_from(answer, self._random.random(1)))[0])

    def see(self, row: Array, action: int, proposal: int | None = None, advice_left: int = 0) -> None:
        """A move of any seat, with the position before it."""
        seen = self._seen(row, action if proposal is None else proposal, advice_left)
        self.memory = self.agent.update(self.memory, Moves(*seen, np.array([action])))

    def _seen(self, row: Array, proposal: int, advice_left: int) -> tuple[Game, Array, Array, Array, Array | None]:
        left = np.array([advice_left]) if self.agent.advises else None
        return self.game, row[None].copy(), np.array([self.seat]), np.array([proposal]), left


class Stepwise:
    """`act`, `reset` and `observe` for a batch agent, so that it can be used in a Gymnasium loop.

    `observe` shows no position, so the moves that it is told are retraced at the next `act`.
    """

    def __init__(self, agent: BatchAgent, game: Game, seed: int | None = None) -> None:
        self.batched, self.game, self._adapter = agent, game, Checked(agent)
        self.advises = self._adapter.advises
        self._seeds = np.random.default_rng(seed)
        self.reset(0)

    def at(self, game: Game) -> "Stepwise":
        return Stepwise(self.batched, game)

    def reset(self, seat: int, same_partners: bool = False) -> None:
        """A new game starts. With `same_partners`, the agent may keep what it has learnt of them."""
        earlier = None
        if same_partners:
            self._catch_up(None)
            earlier = self._seat.memory
        self._seat: Seat = Seat(self._adapter, self.game, seat, int(self._seeds.integers(1 << 63)), earlier)
        self._since: Array | None = None  # where the game stood before `_moves`; None is any deal
        self._moves: list[tuple[int, int]] = []
        self._proposal: int | None = None  # what was proposed at `_since`
        self._unconfirmed, self._advice_left = False, 0

    def observe(self, seat: int, action: int) -> None:
        if seat == NOBODY:  # the padding of a one-seat environment's `info`
            return
        # `act` has noted its own move already, for callers who pass on only the partners'.
        if self._unconfirmed and seat == self._seat.seat:
            self._moves.clear()
        self._unconfirmed = False
        self._moves.append((int(seat), int(action)))

    def act(self, observation: Array, mask: Array) -> int:
        game = self.game
        observations, talk, masks = read_observations(game, np.asarray(observation)[None], np.asarray(mask)[None])
        rows, away = game.recall(observations), int(talk[0, SEATS_AWAY])
        if (deciding := int(game.status(rows)[SEAT, 0])) == NOBODY:
            return game.idle_action
        self._seat.seat = (deciding - away) % game.players
        self._catch_up(rows)
        proposal, self._advice_left = int(talk[0, PROPOSAL] * (away > 0)) - 1, int(talk[0, ADVICE_LEFT])
        action = self._seat.choose(rows[0], proposal, self._advice_left, (masks != 0).astype(np.int8))
        self._since, self._unconfirmed, self._proposal = rows, not away, proposal if away else None
        self._moves = [] if away else [(deciding, action)]
        return action

    def _catch_up(self, now: Array | None) -> None:
        """Moves that don't lead to `now`, as after a correction, are dropped."""
        if self._moves and (rows := self._retrace(now)) is not None:
            for i, (row, (_, action)) in enumerate(zip(rows, self._moves, strict=True)):
                self._seat.see(row, action, None if i else self._proposal, self._advice_left)
        self._moves = []

    def _retrace(self, now: Array | None) -> Array | None:
        """The position before each move. `observe` doesn't show the cards drawn, so try them all."""
        game = self.game
        trails = (openings(game)[0] if self._since is None else self._since)[:, None].copy()  # by candidate and move
        for seat, action in self._moves:
            last = np.ascontiguousarray(trails[:, -1])
            possible = (game.status(last)[SEAT] == seat) & (game.legal(last) >> action & 1 == 1)
            trails, rows = trails[possible], last[possible]
            game.apply(rows, np.full(len(rows), action))
            while len(rows) and game.at_chance(rows).all():
                parents, draws = game.chance(rows).nonzero()
                trails, rows = trails[parents], rows[parents]
                game.apply(rows, draws)
            trails = np.concatenate([trails, rows[:, None]], axis=1)
        if now is None:
            return trails[0, :-1] if len(trails) == 1 else None
        size = len(game.key_sizes)
        here = np.flatnonzero((trails[:, -1, :size] == now[:, :size]).all(axis=1))
        return trails[here[0], :-1] if len(here) else None
