"""The other seats of a one-seat environment."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import cycle, pairwise
from typing import Any

import numpy as np

from hm_envs.agents import pools
from hm_envs.agents.pickers import Picker, parts_of
from hm_envs.agents.protocol import HISTORY, checked_action, checked_probabilities, has_memory, tell
from hm_envs.agents.source import Source
from hm_envs.envs import turns
from hm_envs.envs.common import check_seat, partners_for
from hm_envs.envs.tables import Tables
from hm_envs.errors import SettingsError
from hm_envs.games.core import NOBODY, SEAT, WAIT, Array
from hm_envs.games.game import Game

_ROW = np.dtype((np.void, HISTORY))
_NO_MOVES = np.full(HISTORY, NOBODY, np.int8).view(_ROW)


class Partners:
    """Who sits where at each table, and the moves of all but your seat."""

    def __init__(self, tables: Tables, seat: Any, partners: Any, history: bool) -> None:
        self._tables, self._history = tables, history
        game, count = tables.game, len(tables.rows)
        if isinstance(seat, str) and seat != "random":
            raise SettingsError(f'seat should be a number or "random", not {seat!r}')
        self._fixed_seat = NOBODY if isinstance(seat, str) else check_seat(game, seat)
        specs, self._chances = _cast(game, partners)
        self._sources = [Source(spec, game) for spec in specs]
        self._remembering = any(has_memory(source.agent) for source in self._sources)
        self._parts, self._part_chances = _parts(self._sources)
        self.seats = np.zeros(count, np.int8)
        self._cast = np.zeros((count, game.players), np.int64)  # which source plays each seat
        self._streams = np.zeros((count, game.players), np.uint64)
        self._seated: dict[int, dict[int, Any]] = {}  # each table's partners with memory, by seat
        # Seat and action: in order since your last move, and newest first since the deal.
        self._moves = np.full((2, count, HISTORY), NOBODY, np.int8)
        self._latest = np.zeros((count, 2, HISTORY), np.int8)

    def sit(self, dealt: Array) -> None:
        """Draw the seats and the partners of the newly dealt tables, which `dealt` lists."""
        game = self._tables.game
        turns.sit(dealt, self._tables.streams, self._fixed_seat, self._chances, self._streams, self.seats, self._cast)
        # Each table's moves are cleared as one word, which is several times as fast.
        self._moves.view(_ROW)[:, dealt] = _NO_MOVES
        if self._history:
            self._latest[dealt] = 0
        for table in dealt.tolist() if self._remembering else ():
            self._seated[table] = {}
            for seat in range(game.players):
                source = self._sources[self._cast[table, seat]]
                if seat != self.seats[table] and has_memory(source.agent):
                    self._seated[table][seat] = agent = source.instance((table, seat), int(self._streams[table, seat]))
                    tell(agent, "reset", seat)

    def hear(self, actions: Array, played: Array) -> None:
        """Start a step, in which the tables marked in `played` took your actions."""
        self._moves.fill(NOBODY)
        if self._remembering:
            tables = np.flatnonzero(played)
            self._tell(tables, self.seats[tables], actions[tables])

    def play(self) -> None:
        """Move for the partners until, at every table, it is your turn or the game is over."""
        deciding, players = self._tables.report[SEAT], self._tables.game.players
        for turn in range(HISTORY):
            tables, actions = self._choose(deciding)
            if not len(tables):
                return
            turns.note(tables, deciding, actions, turn, self._moves)
            if self._history:
                turns.remember(tables, deciding, actions, self.seats, players, self._latest)
            if self._remembering:
                self._tell(tables, deciding[tables], actions[tables])
            self._tables.play(actions)
        raise AssertionError("a seat never waits this many moves for its turn")

    def _choose(self, deciding: Array) -> tuple[Array, Array]:
        """The tables where a partner decides, and every table's action or WAIT."""
        rows, count = self._tables.rows, len(deciding)
        parts, drawn, order = np.empty(count, np.int64), np.empty(count), np.empty(count, np.int64)
        ends, actions = np.zeros(1 + len(self._parts), np.int64), np.full(count, WAIT)
        turns.call_on(deciding, self.seats, self._cast, self._part_chances, self._streams, parts, drawn)
        turns.group(parts, ends, order)
        # Built-in partners share their parts, so a whole pool costs one call for each part.
        for part, (start, end) in zip(self._parts, pairwise(ends.tolist()), strict=True):
            if start == end:
                continue
            tables = order[start:end]
            if isinstance(part, Picker):
                turns.one_of(part.pick(rows.take(tables, axis=0)), tables, deciding, self._streams, actions)
            else:
                actions[tables] = self._ask(part, tables, deciding[tables], drawn[tables])
        return order[ends[0] :], actions

    def _ask(self, source: Source, tables: Array, seats: Array, drawn: Array) -> Array:
        game, rows = self._tables.game, self._tables.rows[tables]
        observations, masks = game.observe(rows), game.masks(rows)
        if source.exact:
            totals = checked_probabilities(source.agent, game, observations, masks).cumsum(axis=1)
            return (totals <= drawn[:, None] * totals[:, -1:]).sum(axis=1)  # type: ignore[no-any-return]
        agents = [
            self._seated.get(table, {}).get(seat, source.agent) for table, seat in zip(tables, seats, strict=True)
        ]
        return np.array([checked_action(agent, game, observations[i], masks[i]) for i, agent in enumerate(agents)])

    def _tell(self, tables: Array, seats: Array, actions: Array) -> None:
        for table, seat, action in zip(tables.tolist(), seats.tolist(), actions.tolist(), strict=True):
            for agent in self._seated[table].values():
                tell(agent, "observe", seat, action)

    def info(self) -> dict[str, Array]:
        seats, actions = self._moves.copy()
        return {"own_seat": self.seats.copy(), "partner_seats": seats, "partner_actions": actions}

    def extend(self, observations: Array) -> Array:
        """The observations with the partners' latest moves, if those were asked for."""
        return np.hstack([observations, self._latest.reshape(len(observations), -1)]) if self._history else observations


def seat_partners(tables: Tables, seat: Any, partners: Any, history: bool) -> Partners | None:
    """None when you hold every seat."""
    if history not in (True, False):
        raise SettingsError(f"partner_history should be True or False, not {history!r}")
    if seat is None and partners is None:
        if history:
            raise SettingsError("partner_history needs seat= and partners=")
        return None
    if partners is None and tables.game.players > 1:
        raise SettingsError('seat needs partners for the other seats, such as partners="noisy:0.25"')
    return Partners(tables, "random" if seat is None else seat, [] if partners is None else partners, history)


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
    return specs, _cumulative(weights)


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


def _parts(sources: list[Source]) -> tuple[list[Picker | Source], Array]:
    """The distinct pickers, and each source's cumulative chances of using each. Any other agent is its own part."""
    parts: dict[Hashable, Picker | Source] = {}
    shares: list[dict[Hashable, float]] = [defaultdict(float) for _ in sources]
    for source, own in zip(sources, shares, strict=True):
        made_of: Sequence[tuple[float, Picker | Source]] = parts_of(source.agent)
        for share, part in made_of or [(1.0, source)]:
            identity = part.identity if isinstance(part, Picker) else part
            parts[identity] = part
            own[identity] += share
    table = np.array([[own[identity] for identity in parts] for own in shares], float)
    return list(parts.values()), _cumulative(table.reshape(len(sources), len(parts)))


def _cumulative(weights: Array) -> Array:
    totals = weights.cumsum(axis=1)
    return totals / totals[:, -1:]  # type: ignore[no-any-return]
