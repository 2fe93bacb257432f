"""`act`, `reset` and `observe`, with which users play an agent in a Gymnasium loop of their own."""

import numpy as np

from hm_envs.agents.checks import read_observations
from hm_envs.agents.interface import (
    ADVICE_LEFT,
    NO_PROPOSAL,
    PROPOSAL,
    SEATS_AWAY,
    Agent,
    Decisions,
    Moves,
    Places,
    drawn_from,
)
from hm_envs.engine.core import NOBODY, SEAT, Array
from hm_envs.engine.game import Game
from hm_envs.solver.explore import openings


class OwnLoop:
    """What `load_agent` gives for an agent that has no `act`. Nothing inside the package plays through it.

    `observe` shows no position, so the moves that it is told are retraced at the next `act`.
    """

    def __init__(self, agent: Agent, seed: int | None) -> None:
        self.agent, self.game, self.advises = agent, agent.game, agent.advises
        self._random = np.random.default_rng(seed)
        self.reset(0)

    def reset(self, seat: int, same_partners: bool = False) -> None:
        """A new game starts. With `same_partners`, the agent may keep what it has learnt of them."""
        if same_partners:
            self._catch_up(None)
        self._earlier: Array | None = self._memory() if same_partners else None
        self._seat = seat
        self._kept: Array | None = None
        self._since: Array | None = None  # where the game stood before `_moves`; None is any deal
        self._moves: list[tuple[int, int]] = []
        self._proposal: int | None = None  # what was proposed at `_since`
        self._unconfirmed, self._advice_left = False, 0

    def observe(self, seat: int, action: int) -> None:
        if seat == NOBODY:  # the padding of a one-seat environment's `info`
            return
        # `act` has noted its own move already, for callers who pass on only the partners'.
        if self._unconfirmed and seat == self._seat:
            self._moves.clear()
        self._unconfirmed = False
        self._moves.append((int(seat), int(action)))

    def act(self, observation: Array, mask: Array) -> int:
        game = self.game
        observations, talk, masks = read_observations(game, np.asarray(observation)[None], np.asarray(mask)[None])
        rows, away = game.recall(observations), int(talk[0, SEATS_AWAY])
        if (deciding := int(game.status(rows)[SEAT, 0])) == NOBODY:
            return game.idle_action
        self._seat = (deciding - away) % game.players
        self._catch_up(rows)
        proposal = int(talk[0, PROPOSAL]) - 1 if away else NO_PROPOSAL
        self._advice_left = int(talk[0, ADVICE_LEFT])
        if proposal != NO_PROPOSAL and not (self.advises and self._advice_left):
            action = proposal
        else:
            decisions = Decisions(*self._seen(rows[0], proposal), narrowed=(masks != 0).astype(np.int8))
            action = int(drawn_from(self.agent.choose(decisions, self._memory()), self._random.random(1))[0])
        if proposal not in (NO_PROPOSAL, action):
            self._advice_left -= 1  # `update` is shown what is left after the move
        self._since, self._unconfirmed, self._proposal = rows, not away, proposal if away else None
        self._moves = [] if away else [(deciding, action)]
        return action

    def beliefs(self) -> dict[int, dict[str, float]]:
        """For each partner's seat, the probability of each type of partner, as of this seat's last move."""
        return self.agent.beliefs(self._memory(), self._seat)

    def habits(self) -> dict[int, list[str]]:
        """For each partner's seat, the habits that the agent is sure of, as sentences."""
        return self.agent.habits(self._memory(), self._seat)

    def _memory(self) -> Array:
        """It starts when it is first needed, since a caller who never calls `reset` shows the seat only in `act`."""
        if self._kept is None:
            places = Places(np.zeros(1, int), np.array([self._seat]), self._random.integers(1 << 32, size=1))
            self._kept = self.agent.initial_memory(places, self._earlier)
        return self._kept

    def _seen(self, row: Array, proposal: int) -> tuple[Game, Array, Array, Array, Array | None]:
        left = np.array([self._advice_left]) if self.advises else None
        return self.game, row[None].copy(), np.array([self._seat]), np.array([proposal]), left

    def _catch_up(self, now: Array | None) -> None:
        """Moves that don't lead to `now`, as after a correction, are dropped."""
        if self.agent.remembers and self._moves and (rows := self._retrace(now)) is not None:
            for i, (row, (_, action)) in enumerate(zip(rows, self._moves, strict=True)):
                proposal = action if i or self._proposal is None else self._proposal
                self._kept = self.agent.update(self._memory(), Moves(*self._seen(row, proposal), np.array([action])))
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
