"""The other seats of a one-seat environment."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from hm_envs.agents import pools
from hm_envs.agents.pickers import Picker, parts_of
from hm_envs.agents.protocol import HISTORY, checked_action, checked_probabilities, has_memory, tell
from hm_envs.agents.source import Source
from hm_envs.envs import draws
from hm_envs.envs.common import check_seat, partners_for
from hm_envs.envs.tables import Tables
from hm_envs.errors import SettingsError
from hm_envs.games.core import NOBODY, PARTNERS, SEAT, WAIT, Array
from hm_envs.games.game import Game


class Partners:
    """Who sits where at each table, and the moves of all but your seat."""

    def __init__(self, tables: Tables, seat: Any, partners: Any, history: bool) -> None:
        self._tables, self._history = tables, history
        game, count = tables.game, len(tables.rows)
        self._fixed_seat = None if isinstance(seat, str) and seat == "random" else check_seat(game, seat)
        specs, self._chances = _cast(game, partners)
        self._sources = [Source(spec, game) for spec in specs]
        self._remembering = any(has_memory(source.agent) for source in self._sources)
        self._pickers, self._part_chances = _parts(self._sources)
        self.seats = np.zeros(count, np.int8)
        self._cast = np.zeros((count, game.players), np.int64)  # which source plays each seat
        self._streams = np.zeros((count, game.players), np.uint64)
        self._seated: dict[int, dict[int, Any]] = {}  # each table's partners with memory, by seat
        # Seat and action: in order since your last move, and newest first since the deal.
        self._moves = np.full((2, count, HISTORY), NOBODY, np.int8)
        self._latest = np.zeros((count, 2, HISTORY), np.int8)

    def sit(self, dealt: Array) -> None:
        """Draw the seats and the partners of the newly dealt tables, which `dealt` lists."""
        game, streams = self._tables.game, self._tables.streams
        draws.branch(streams, dealt, self._streams)
        column = np.full(len(dealt), PARTNERS)
        drawn = draws.uniforms(streams, dealt, column) * game.players
        self.seats[dealt] = seats = drawn.astype(int) if self._fixed_seat is None else self._fixed_seat
        for place, chances in enumerate(self._chances, 1):
            chosen = chances.searchsorted(draws.uniforms(streams, dealt, column), side="right")
            self._cast[dealt, (seats + place) % game.players] = chosen
        self._latest[dealt] = 0
        self._moves[:, dealt] = NOBODY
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
        deciding = self._tables.report[SEAT]
        for turn in range(HISTORY):
            tables = np.flatnonzero((deciding != self.seats) & (deciding != NOBODY))
            if not len(tables):
                return
            seats = deciding[tables].astype(np.int64)
            actions = self._choose(tables, seats)
            self._tables.play(actions)
            self._moves[0, tables, turn], self._moves[1, tables, turn] = seats, actions[tables]
            if self._history:
                self._latest[tables, :, 1:] = self._latest[tables, :, :-1]
                self._latest[tables, 0, 0] = actions[tables] + 1
                self._latest[tables, 1, 0] = (seats - self.seats[tables]) % self._tables.game.players
            if self._remembering:
                self._tell(tables, seats, actions[tables])
        raise AssertionError("a seat never waits this many moves for its turn")

    def _choose(self, tables: Array, seats: Array) -> Array:
        game, rows = self._tables.game, self._tables.rows
        actions = np.full(len(rows), WAIT)
        cast, drawn = self._cast[tables, seats], draws.uniforms(self._streams, tables, seats)
        # Built-in partners share their parts, so a whole pool costs one call for each part.
        part = (self._part_chances[cast] <= drawn[:, None]).sum(axis=1)
        for index, own in _groups(part):
            if index < len(self._pickers):
                picks = self._pickers[index].pick(rows.take(tables[own], axis=0))
                draws.one_of(picks, self._streams, tables[own], seats[own], actions)
                continue
            for source, same in _groups(cast[own]):
                at = own[same]
                actions[tables[at]] = self._ask(self._sources[source], game, tables[at], seats[at], drawn[at])
        return actions

    def _ask(self, source: Source, game: Game, tables: Array, seats: Array, drawn: Array) -> Array:
        rows = self._tables.rows[tables]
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
    if seat is None and partners is None:
        if history:
            raise SettingsError("partner_history needs seat= and partners=")
        return None
    if partners is None and tables.game.players > 1:
        raise SettingsError('seat needs partners for the other seats, such as partners="noisy:0.25"')
    return Partners(tables, "random" if seat is None else seat, [] if partners is None else partners, history)


def _groups(labels: Array) -> Iterator[tuple[int, Array]]:
    for label in np.flatnonzero(np.bincount(labels)).tolist():
        yield label, np.flatnonzero(labels == label)


def _cast(game: Game, partners: Any) -> tuple[list[Any], list[Array]]:
    """The distinct agents, and for each other seat, clockwise, their cumulative chances of taking it."""
    choices = [weighted(game, choice) for choice in partners_for(game, partners)]
    specs: list[Any] = []
    for spec, _ in (pair for choice in choices for pair in choice):
        if not any(_same(spec, known) for known in specs):
            specs.append(spec)
    totals = [np.cumsum([sum(w for spec, w in choice if _same(spec, known)) for known in specs]) for choice in choices]
    return specs, [totals[place % len(totals)] / totals[place % len(totals)][-1] for place in range(game.players - 1)]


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
    return found


def _parts(sources: list[Source]) -> tuple[list[Picker], Array]:
    """The distinct pickers, and each source's cumulative chances of using each. Other agents' are all zero."""
    pickers = {part.identity: part for source in sources for _, part in parts_of(source.agent)}
    shares = np.zeros((len(sources), len(pickers)))
    for i, source in enumerate(sources):
        for share, part in parts_of(source.agent):
            shares[i, list(pickers).index(part.identity)] += share
    totals = shares.cumsum(axis=1)
    return list(pickers.values()), totals / np.where(totals[:, -1:], totals[:, -1:], 1)
