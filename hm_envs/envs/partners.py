"""The other seats of a one-seat environment."""

import math
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np

from hm_envs.agents import pools
from hm_envs.agents.interface import HISTORY
from hm_envs.agents.loading import load
from hm_envs.agents.spec import name_of
from hm_envs.engine.core import NOBODY, PARTNERS, SEAT, Array, kernel, uniform
from hm_envs.engine.game import Game
from hm_envs.envs.common import check_seat, partners_for, switch
from hm_envs.errors import SettingsError
from hm_envs.play.batch import Batch
from hm_envs.play.driver import Driver, cumulative
from hm_envs.play.kernels import CALLER, drawn_from
from hm_envs.play.talk import Advice, Talk

_ROW = np.dtype((np.void, HISTORY))
_NO_MOVES = np.full(HISTORY, NOBODY, np.int8).view(_ROW)


class Partners:
    """Who sits where in each game, and what you are shown of their moves."""

    def __init__(self, batch: Batch, seat: Any, partners: Any, history: bool, advice: Advice) -> None:
        self._batch, self._history, self._pieces = batch, history, advice.pieces
        game, count = batch.game, len(batch.rows)
        if isinstance(seat, str) and seat != "random":
            raise SettingsError(f'seat should be a number or "random", not {seat!r}')
        self._fixed_seat = NOBODY if isinstance(seat, str) else check_seat(game, seat)
        specs, self._chances = _cast(game, partners)
        self.agents, self.names = [load(spec, game) for spec in specs], tuple(map(name_of, specs))
        self._talk = Talk(batch, advice.heed) if advice.pieces else None
        self._driver = Driver(batch, self.agents, self._talk, self._note)
        self.seats = np.zeros(count, np.int8)
        # Seat and action: in order since your last step, and newest first since the deal.
        self._moves = np.full((2, count, HISTORY), NOBODY, np.int8)
        self._latest = np.zeros((count, 2, HISTORY if history else 0), np.int8)

    def step(self, orders: Array) -> None:
        """Play your action, or DEAL, in each game."""
        self._moves.fill(NOBODY)
        self._driver.play(orders)

    def answer(self, dealt: Array) -> None:
        """Seat partners in the newly dealt games, and play until every game is over or you are to act."""
        if len(dealt):
            driver = self._driver
            driver.seed_seats(dealt)
            _sit(dealt, self._batch.streams, self._fixed_seat, self._chances, self.seats, driver.cast)
            # Each game's moves are cleared as one word, which is several times as fast.
            self._moves.view(_ROW)[:, dealt] = _NO_MOVES
            if self._history:
                self._latest[dealt] = 0
            if self._talk:
                self._talk.start(dealt, (driver.cast.take(dealt, axis=0) == CALLER) * np.int8(self._pieces))
            driver.sit(dealt)
        self._driver.run()

    def _note(self, games: Array, _: Array, orders: Array) -> None:
        _note(
            games, self._batch.statuses[SEAT], orders, self.seats, self._batch.game.players, self._moves, self._latest
        )

    def info(self) -> dict[str, Array]:
        seats, actions = self._moves.copy()
        info = {"own_seat": self.seats.copy(), "partner_seats": seats, "partner_actions": actions}
        info["partner_ids"] = self._driver.cast.astype(np.int32)
        if self._talk:
            info |= {"proposal": self._talk.proposals.copy(), "advice_left": self._talk.left_of(self.seats)}
        return info

    def extend(self, observations: Array) -> Array:
        """The observations with the partners' latest moves and with table talk, if those were asked for."""
        more = [self._latest.reshape(len(observations), -1)] if self._history else []
        more += [self._talk.numbers(self.seats)] if self._talk else []
        return np.hstack([observations, *more]) if more else observations


@kernel
def _sit(dealt: Array, deals: Array, fixed: int, chances: Array, own: Array, cast: Array) -> None:
    """From each deal's stream: your seat unless it is `fixed`, and who takes the others."""
    players = cast.shape[1]
    for game in dealt:
        drawn = int(uniform(deals[game], PARTNERS) * players)
        own[game] = drawn if fixed == NOBODY else fixed
        cast[game, own[game]] = CALLER
        for place in range(1, players):
            cast[game, (own[game] + place) % players] = drawn_from(chances[place - 1], uniform(deals[game], PARTNERS))


@kernel
def _note(games: Array, deciding: Array, orders: Array, own: Array, players: int, moves: Array, latest: Array) -> None:
    """Add each partner's move to `moves`, and in front of `latest`: its action from 1, and its seat from yours."""
    for game in games:
        if orders[game] < 0 or deciding[game] == own[game]:
            continue
        if moves[0, game, HISTORY - 1] != NOBODY:  # only a game from outside keeps a seat waiting so long
            for turn in range(1, HISTORY):
                moves[0, game, turn - 1], moves[1, game, turn - 1] = moves[0, game, turn], moves[1, game, turn]
        turn = 0
        while turn < HISTORY - 1 and moves[0, game, turn] != NOBODY:
            turn += 1
        moves[0, game, turn], moves[1, game, turn] = deciding[game], orders[game]
        if latest.shape[2]:
            for age in range(HISTORY - 1, 0, -1):
                latest[game, 0, age], latest[game, 1, age] = latest[game, 0, age - 1], latest[game, 1, age - 1]
            latest[game, 0, 0] = orders[game] + 1
            latest[game, 1, 0] = (deciding[game] - own[game]) % players


def seat_partners(batch: Batch, seat: Any, partners: Any, history: bool, advice: Advice) -> Partners | None:
    """None when you hold every seat."""
    switch("partner_history", history)
    if seat is None and partners is None:
        if history or advice.pieces:
            raise SettingsError(f"{'partner_history' if history else 'advice'} needs seat= and partners=")
        return None
    if partners is None and batch.game.players > 1:
        raise SettingsError('seat needs partners for the other seats, such as partners="noisy:0.25"')
    return Partners(batch, "random" if seat is None else seat, [] if partners is None else partners, history, advice)


def _cast(game: Game, partners: Any) -> tuple[list[Any], Array]:
    """The distinct agents, and for each other seat, clockwise, their cumulative chances of taking it."""
    choices = [weighted(game, choice) for choice in partners_for(game, partners)]
    specs: list[Any] = []
    for spec, _ in (pair for choice in choices for pair in choice):
        if not any(_same(spec, known) for known in specs):
            specs.append(spec)
    weights = np.zeros((game.players - 1, len(specs)))
    for row, choice in zip(weights, cycle(choices), strict=False):
        row[:] = [sum(weight for spec, weight in choice if _same(spec, known)) for known in specs]
    return specs, cumulative(weights)


def _same(spec: Any, other: Any) -> bool:
    return spec is other or (isinstance(spec, str) and spec == other)


def weighted(game: Game, choice: Any) -> list[tuple[Any, float]]:
    """An agent or a mapping to weights, with each pool's weight spread over its members."""
    found = []
    for spec, weight in choice.items() if isinstance(choice, Mapping) else [(choice, 1)]:
        if isinstance(weight, bool) or not isinstance(weight, int | float | np.number) or not 0 <= weight < math.inf:
            raise SettingsError(f"the weight of partner {spec!r} should be a number of at least 0, not {weight!r}")
        members = pools.members(game, spec) or [spec]
        found += [(member, float(weight) / len(members)) for member in members if weight]
    if not found:
        raise SettingsError("partners needs at least one agent with a weight above 0")
    if sum(weight for _, weight in found) == math.inf:
        raise SettingsError("the weights of the partners are too large to add up")
    return found
