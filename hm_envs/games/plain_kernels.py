"""A rulebook's methods behind the kernels' calls. Every answer is checked, so a slip in the rules gives no figure."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import accumulate, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from hm_envs._settings import unknown
from hm_envs.errors import HmEnvsError, RulesError
from hm_envs.games import core
from hm_envs.games.core import LOST, NOBODY, OUTCOME, PHASE, PLAYING, TURN, WON, Array
from hm_envs.games.rulebook import Position, Rulebook

MOST = 127  # of any number in a row
FULL_PROGRESS = 100
IDLE = 0
_REMEMBERED = 1 << 16  # positions; play comes back to the same few

Answer = TypeVar("Answer")


class _Node(NamedTuple):
    seat: int
    legal: int
    chances: tuple[float, ...]
    progress: int


class PlainKernels:
    """A row is the outcome, the turn, the phase and the layout's numbers."""

    def __init__(self, rulebook: Rulebook, players: int) -> None:
        self.rulebook, self.players = rulebook, players
        self.turns = self._count("turns()", self.ask(rulebook.turns), 1)
        self.phases = self._count("phases", rulebook.phases, 1)
        self.lengths: dict[str, int | None] = {}  # None for a single number
        self.highest: dict[str, int] = {"turn": self.turns, "phase": self.phases - 1}
        for key, most in dict(self.ask(rulebook.layout)).items():
            if key in ("turn", "phase", "outcome", "seat", "players") or not str(key).isidentifier():
                raise self.broken(f"layout() can't name a number {key!r}")
            self.lengths[key] = len(most) if isinstance(most, list | tuple) else None
            named = (
                {f"{key}[{i}]": own for i, own in enumerate(most)} if isinstance(most, list | tuple) else {key: most}
            )
            self.highest |= {name: self._count(f"the highest {name}", own, 0) for name, own in named.items()}
        self.width = -(-(1 + len(self.highest)) // 8) * 8
        self._node, self._after = lru_cache(_REMEMBERED)(self._examine), lru_cache(_REMEMBERED)(self._play)
        self.ask(rulebook.set_up, first := self.position(bytes(self.width)))
        self.first = self.row(first, "set_up()")

    # Between rows and positions.

    def position(self, row: bytes) -> Position:
        numbers = iter(row[PHASE + 1 :])
        own = {key: next(numbers) if n is None else list(islice(numbers, n)) for key, n in self.lengths.items()}
        return Position(turn=row[TURN], phase=row[PHASE], **own)

    def row(self, position: Position, cause: str) -> bytes:
        if strays := vars(position).keys() - {"turn", "phase", *self.lengths}:
            raise self.broken(f"{cause} set {unknown('number', min(strays), ['turn', 'phase', *self.lengths])}")
        numbers = [position.turn, position.phase]
        for key, length in self.lengths.items():
            value = getattr(position, key)
            if length is not None and not (isinstance(value, list | tuple) and len(value) == length):
                raise self.broken(f"{cause} made {key} {value!r}, which should be a list of {length} numbers")
            numbers += [value] if length is None else value
        for (name, most), value in zip(self.highest.items(), numbers, strict=True):
            if not isinstance(value, int | np.integer) or not 0 <= value <= most:
                raise self.broken(f"{cause} made {name} {value!r}, which should be a whole number from 0 to {most}")
        won = self.ask(self.rulebook.won, position)
        lost = not won and (position.turn == self.turns or self.ask(self.rulebook.lost, position))
        return bytes([WON if won else LOST if lost else PLAYING, *numbers]).ljust(self.width, b"\0")

    # Asking the rulebook.

    def broken(self, promise: str) -> RulesError:
        return RulesError(f"{self.rulebook.name}: {promise}")

    def ask(self, method: Callable[..., Answer], *arguments: Any) -> Answer:
        try:
            answer = method(*arguments)
            return list(answer) if hasattr(answer, "__next__") else answer  # type: ignore[call-overload]
        except HmEnvsError:
            raise
        except Exception as error:
            call = f"{method.__name__}({', '.join(map(repr, arguments))})"
            raise self.broken(f"{call} raised {type(error).__name__}: {error}") from error

    def bits(self, moves: Iterable[str], cause: str) -> int:
        if isinstance(moves, str) or not isinstance(moves, Iterable):
            raise self.broken(f"{cause} should give a list of moves, not {moves!r}")
        bits = 0
        for move in moves:
            if move not in self.rulebook.moves:
                raise self.broken(f"{cause} gave an {unknown('move', move, self.rulebook.moves)}")
            bits |= 1 << self.rulebook.moves.index(move)
        return bits

    def _count(self, what: str, value: Any, least: int) -> int:
        if not isinstance(value, int | np.integer) or not least <= value <= MOST:
            raise self.broken(f"{what} should be a whole number from {least} to {MOST}, not {value!r}")
        return operator.index(value)

    def _examine(self, row: bytes) -> _Node:
        book, shown = self.rulebook, self.position(row)
        done = self.ask(book.progress, self.position(row))
        if not isinstance(done, int | float | np.number) or not 0 <= done <= 1:
            raise self.broken(f"progress({shown}) should be from 0 to 1, not {done!r}")
        progress = round(FULL_PROGRESS * float(done))
        if row[OUTCOME] != PLAYING:
            return _Node(NOBODY, 1 << IDLE, (), progress)
        if (seat := self.ask(book.seat, row[TURN], row[PHASE], self.players)) is None:
            return _Node(NOBODY, 0, self._chances(self.ask(book.chances, self.position(row)), shown), progress)
        if not isinstance(seat, int | np.integer) or not 0 <= seat < self.players:
            raise self.broken(f"seat({row[TURN]}, {row[PHASE]}, {self.players}) gave {seat!r}, which is no seat")
        if not (legal := self.bits(self.ask(book.legal_moves, self.position(row)), f"legal_moves({shown})")):
            raise self.broken(f"legal_moves({shown}) gave no move, and the game is not over: add a pass, or lost()")
        return _Node(seat, legal, (), progress)

    def _chances(self, given: Mapping[str, float], shown: Position) -> tuple[float, ...]:
        draws = self.rulebook.draws
        if not isinstance(given, Mapping):
            raise self.broken(f"chances({shown}) should give each draw's probability in a dict, not {given!r}")
        for draw in given.keys() - set(draws):
            raise self.broken(f"chances({shown}) gave an {unknown('draw', draw, draws)}")
        chances = self.ask(_floats, [given.get(draw, 0) for draw in draws])
        if min(chances, default=0) < 0 or not math.isclose(math.fsum(chances), 1, abs_tol=1e-9):
            raise self.broken(f"chances({shown}) should be at least 0 and sum to 1, unlike {dict(given)}")
        return chances

    def _play(self, row: bytes, move: int) -> bytes:
        book, position = self.rulebook, self.position(row)
        name = book.draws[move] if self._node(row).seat == NOBODY else book.moves[move]
        cause = f"play({position}, {name!r})"
        self.ask(book.play, position, name)
        after = self.row(position, cause)
        if after[OUTCOME] == PLAYING and after[TURN : PHASE + 1] <= row[TURN : PHASE + 1]:
            raise self.broken(f"time did not advance in {cause}: raise the phase or the turn")
        return after

    def _drawn(self, row: bytes, streams: Array) -> int:
        chances, point = self._node(row).chances, core.uniform(streams, core.FIRST_DECK)
        possible = [draw for draw, chance in enumerate(chances) if chance]
        return next((draw for draw, total in enumerate(accumulate(chances)) if point < total), possible[-1])

    # The kernels.

    def legal(self, rules: Array, rows: Array, bits: Array) -> None:
        bits[:] = [self._node(row).legal for row in _each(rows)]

    def apply(self, rules: Array, rows: Array, moves: Array) -> None:
        _fill(rows, map(self._after, _each(rows), moves.tolist()))

    def chance(self, rules: Array, rows: Array, chances: Array) -> None:
        for own, row in zip(chances, _each(rows), strict=True):
            own[:] = self._node(row).chances

    def draw(self, rules: Array, rows: Array, streams: Array, outcomes: Array) -> None:
        outcomes[:] = list(map(self._drawn, _each(rows), streams))

    def observe(self, rules: Array, rows: Array, observations: Array) -> None:
        observations[:, 0], observations[:, 1:] = self.players, rows[:, : 1 + len(self.highest)]
        observations[:, 1 + TURN] = self.turns - rows[:, TURN]

    def recall(self, rules: Array, observations: Array, rows: Array) -> None:
        rows[:, : 1 + len(self.highest)] = observations[:, 1:]
        rows[:, TURN] = self.turns - rows[:, TURN]

    def status(self, rules: Array, rows: Array, report: Array) -> None:
        nodes = list(map(self._node, _each(rows)))
        report[core.SEAT], report[core.RESULT] = [node.seat for node in nodes], rows[:, OUTCOME]
        report[core.PROGRESS] = [node.progress for node in nodes]

    def step(
        self,
        rules: Array,
        rows: Array,
        streams: Array,
        actions: Array,
        observations: Array,
        masks: Array,
        report: Array,
    ) -> None:
        played = _each(rows)
        for i, action in enumerate(actions.tolist()):
            if action == core.WAIT:
                continue
            row, report[core.REFUSED, i] = played[i], 0
            if action == core.DEAL:
                core.reseed(streams[i])
                row = self.first
            elif not self._node(row).legal >> action & 1:
                report[core.REFUSED, i] = 1
            elif row[OUTCOME] == PLAYING:
                row = self._after(row, action)
            while self._node(row).chances:
                row = self._after(row, self._drawn(row, streams[i]))
            played[i] = row
        _fill(rows, played)
        self.observe(rules, rows, observations)
        self.status(rules, rows, report)
        core.write_masks(np.array([self._node(row).legal for row in played], np.int64), masks)


def _floats(numbers: list[float]) -> tuple[float, ...]:
    return tuple(map(float, numbers))


def _each(rows: Array) -> list[bytes]:
    data, width = rows.tobytes(), rows.shape[1]
    return [data[start : start + width] for start in range(0, len(data), width)]


def _fill(rows: Array, played: Iterable[bytes]) -> None:
    rows[:] = np.frombuffer(b"".join(played), np.int8).reshape(rows.shape)
