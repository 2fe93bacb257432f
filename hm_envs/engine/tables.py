"""A rulebook's answers, kept in the table that the kernels read and filled in as play needs them.

A rule reads very little of a position, so one answer serves every position that agrees on the numbers that it read.
"""

import hashlib
import marshal
import math
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from hm_envs.engine import kernels as k
from hm_envs.engine.core import DEALT, MOST_PLAYERS, OUTCOME, PHASE, STREAMS, TURN, Array, stream_of
from hm_envs.engine.layout import MOST
from hm_envs.engine.observation import Seen, pieces, way_back
from hm_envs.engine.questions import Chances, EndlessError, Questions
from hm_envs.engine.slots import Slots
from hm_envs.engine.tracing import Effect
from hm_envs.errors import RulesError

# A rulebook that reads whole positions shares no answers. Past either limit, its table starts again.
_MOST_SLOTS, _MOST_ANSWERS = 1 << 25, 1 << 20
_MOST_CELLS = 1 << 13  # of a group's grid, which should stay in the processor's cache
_SPREAD = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").tobytes()
_QUESTION, _CHECKSUM = 4, 8  # bytes of an entry in the log, around its row


class Tables:
    """Kernels in other threads may read `array` while it is filled: what they can reach of it never changes."""

    array: Array

    def __init__(self, questions: Questions, observation: Sequence[Seen], idle_action: int, logged: bool) -> None:
        self.questions, self.layout, self.observation = questions, questions.layout, observation
        self.idle_action, self._logged = idle_action, logged
        self.shows_outcome = any(seen.source == OUTCOME for seen in observation)
        has_other_draws = questions.first_card > len(questions.moves)
        self.streams = -(-(stream_of(len(self.layout.decks) + has_other_draws - 1) + 1) // STREAMS) * STREAMS
        # Whether the forecast does no more than limit today's moves, which lets the solver share its work.
        self.forecast_only_limits = True
        self._sizes = [number.most + 1 for number in self.layout.numbers]
        self._work_size = k.BLOCKS + k.BLOCK * (3 * self.layout.width // 4 + 2 * self.streams)
        self._lock, self._endless = threading.RLock(), dict[int, str]()
        self._start()
        self._log_is_whole = True

    # Running kernels.

    def work(self) -> Array:
        """The room that a kernel needs."""
        return np.empty(self._work_size, np.uint32)

    def run(self, kernel: Callable[..., int], *arguments: Any, start: int = 0) -> None:
        """Call a kernel until it has all the answers that it needs."""
        work = self.work()
        while (start := kernel(self.array, work, start, *arguments)) != k.DONE:
            self.fill(work)

    def answers(self, question: int, rows: Array) -> Array:
        self.run(k.answers, question, rows, found := np.empty(len(rows), np.int64))
        return found

    def fill(self, work: Array) -> None:
        """Learn the answers that a kernel has missed."""
        width, listed, numbers = self.layout.width, work.data, work.data.cast("B")
        with self._lock:
            if self._slots.end > _MOST_SLOTS or self.calls > _MOST_ANSWERS:
                self._start()
                self._log_is_whole = False
            miss = -1
            while (miss := k.next_miss(self.array, work, miss + 1)) != k.DONE:
                place, question = listed[k.MISSED_ROWS + miss], listed[k.MISSED_QUESTIONS + miss]
                row = bytes(numbers[place : place + width])
                if question >= k.OUT_OF_RANGE:
                    raise self._fault(question, row)
                self._learn(question, row)

    # Growing the trees.

    def _learn(self, question: int, row: bytes) -> tuple[list[int], Any] | None:
        """Ask the rulebook, unless the table has the answer by now."""
        slots, sizes, passed = self._slots, self._sizes, []
        if k.SEAT_AMONG < question < k.FIRST_RULE:
            link = slots.view[k.SEATS_AT + question - k.SEAT_AMONG] + row[TURN] * sizes[PHASE] + row[PHASE]
        else:
            link = k.ROOTS + question
        while (node := slots.view[link]) < k.LEAF:
            passed.append(field := slots.view[node])
            link = node + 1 + row[field]
        if node != k.LEAF:
            return None
        reads, answer = self._ask(question, row)
        if k.FIRST_RULE <= question < self.questions.first_style and not self._rule_reads[question].issuperset(reads):
            self._rule_reads[question].update(reads)
            self._group_rules()
        node = k.LEAF + self._leaf(question, answer)
        for field in reversed([field for field in dict.fromkeys(reads) if field not in passed and sizes[field] > 1]):
            branch = slots.reserve(1 + sizes[field])
            slots.view[branch], slots.view[branch + 1 + row[field]], node = field, node, branch
        slots.link(link, node)
        self.array = slots.array
        return reads, answer

    def _ask(self, question: int, row: bytes) -> tuple[list[int], Any]:
        if question in self._endless:  # each thread of a solve would otherwise wait for it in turn
            raise EndlessError(self._endless[question])
        try:
            reads, answer = self.questions.ask(question, row)
        except EndlessError as error:
            self._endless[question] = str(error)
            raise
        self.calls += 1
        if self._logged:
            self._log += question.to_bytes(_QUESTION) + row + _checksum(reads, answer)
        if self.layout.forecast:
            self._watch_forecast(question, reads, answer)
        return reads, answer

    def _watch_forecast(self, question: int, reads: list[int], answer: Any) -> None:
        questions, forecast = self.questions, self.layout.forecast
        step = question - questions.first_step
        if step >= len(questions.moves) or questions.first_style <= question < questions.first_step:
            return  # the solver shares nothing past a draw, and never asks a style
        barred = forecast[1:] if k.FIRST_RULE <= question < questions.first_style else forecast
        written = [field for field, _, _ in answer] if step >= 0 or question == k.FOLLOW_UP else []
        if any(field in barred for field in reads + written):
            self.forecast_only_limits = False

    def _group_rules(self) -> None:
        """Put each rule in the first group whose grid can take in the fields that it has been seen to read."""

        def cells(fields: set[int]) -> float:
            return math.prod(self._sizes[field] for field in fields) if len(fields) <= k.GRID_FIELDS else math.inf

        groups: list[tuple[list[int], set[int]]] = []
        for rule, reads in self._rule_reads.items():
            fitting = [group for group in groups if cells(group[1] | reads) <= _MOST_CELLS]
            if not fitting:
                groups.append(([], set()))
            rules, fields = min(fitting, key=lambda group: len(reads - group[1]), default=groups[-1])
            rules.append(rule)
            fields |= reads

        # Another thread must not fill a grid of the old groups from a branch that reads beyond it.
        self._slots.detach()
        keys = [(tuple(rules), tuple(sorted(fields))) for rules, fields in groups]
        for old in self._groups.keys() - set(keys):  # no thread reads the new copy yet, so their grids are free
            if grid := self._groups.pop(old)[k.GRID]:
                self._spare_grids.append(grid)
        described = []
        for key, (rules, fields) in zip(keys, groups, strict=True):
            if key not in self._groups:
                first = self._slots.add_slots(rules)
                grid, *index = (
                    self._grid(sorted(fields)) if cells(fields) <= _MOST_CELLS else [0] * (1 + 2 * k.GRID_FIELDS)
                )
                self._groups[key] = [grid, first, first + len(rules), *index]
            described += self._groups[key]
        place = self._slots.add_slots(described)
        self._slots.view[k.GROUPS], self._slots.view[k.GROUPS_AT] = len(groups), place

    def _grid(self, fields: list[int]) -> list[int]:
        """A new one: its place, its fields and their strides. The outcome stands in for the fields that it lacks."""
        sizes, lacking = [self._sizes[field] for field in fields], k.GRID_FIELDS - len(fields)
        strides = [math.prod(sizes[place + 1 :]) for place in range(len(fields))]
        cells = math.prod(sizes) if fields else self._sizes[OUTCOME]  # the last field's stride is always 1
        fitting = [place for place in self._spare_grids if self._grid_cells[place] >= cells]
        if fitting:
            self._spare_grids.remove(place := min(fitting, key=self._grid_cells.__getitem__))
            self._slots.array[2 * place : 2 * (place + cells)] = 0
        else:
            self._grid_cells[place := self._slots.add(bytes(8 * cells)) // 8] = cells
        return [place, *[OUTCOME] * lacking, *fields, *[0] * lacking, *strides]

    def _leaf(self, question: int, answer: Any) -> int:
        if question == k.PROGRESS_MADE or k.SEAT_AMONG < question < k.FIRST_RULE:
            return int(answer + k.SMALL)
        is_effect = question in (k.NOTHING, k.FOLLOW_UP) or question >= self.questions.first_step
        store: Callable[[Any], int] = (
            self._effect if is_effect else self._chances if question == k.CHANCES else self._word
        )
        if (place := self._answers.get((store, answer))) is None:
            place = self._answers[store, answer] = store(answer)
        return place

    def _word(self, number: int) -> int:
        return self._slots.add(np.int64(number).tobytes()) // 8

    def _effect(self, effect: Effect) -> int:
        changes = bytearray([k.ADD]) * self.layout.width
        for field, is_set, amount in effect:
            changes[field] = amount if is_set else k.ADD + amount
        place = self._slots.add(bytes(4 * k.LOOP_SLOTS) + changes, k.CHUNK.itemsize) // 4
        for child in range(1, k.LOOP_SLOTS):
            self._slots.view[place + child] = k.LEAF + place
        return place

    def _chances(self, chances: Chances) -> int:
        questions, decks = self.questions, list(self.layout.decks.values())
        if isinstance(chances, int):
            first_card = questions.first_step + questions.first_card + sum(len(deck.fields) for deck in decks[:chances])
            cards = decks[chances].span
            return self._slots.add(np.array([cards[0], len(cards), stream_of(chances), first_card]).tobytes()) // 8
        first_draw, stream = questions.first_step + len(questions.moves), min(stream_of(len(decks)), self.streams - 1)
        head = np.array([0, len(chances), stream, *(first_draw + draw for draw, _ in chances)])
        weights = [weight for _, weight in chances]
        return self._slots.add(head.tobytes() + np.array([*weights, *accumulate(weights)]).tobytes()) // 8

    def _start(self) -> None:
        """An empty table."""
        questions, layout = self.questions, self.layout
        self._slots = slots = Slots(k.ROOTS + questions.count)
        self._answers: dict[tuple[object, Any], int] = {}
        self._rule_reads = {rule: set[int]() for rule in range(k.FIRST_RULE, questions.first_style)}
        self._groups: dict[object, list[int]] = {}
        self._grid_cells, self._spare_grids = dict[int, int](), list[int]()  # by place
        self._log, self.calls = bytearray(), 0

        shown = []
        for place, count, source, look_up in pieces(self.observation, layout):
            start = slots.add(look_up) if look_up else 0
            shown += [place, count, source, start, start + len(look_up) // 2]
        weights, inverses = way_back(self.observation, layout)
        inverted = [number for field, inverse in inverses.items() for number in (field, slots.add(inverse))]
        highest = bytes(size - 1 for size in self._sizes).ljust(layout.width, b"\0")
        every_move, moments = (1 << len(questions.moves)) - 1, self._sizes[TURN] * self._sizes[PHASE]
        header = {
            0: OUTCOME,  # a missing answer leads back to itself, as an effect does
            k.WIDTH: layout.width,
            k.TURNS: layout.turns,
            k.PHASES: self._sizes[PHASE],
            k.MOST_DEALT: layout.numbers[DEALT].most,
            k.ALL_MOVES_LOW: every_move % (1 << 32),
            k.ALL_MOVES_HIGH: every_move >> 32,
            k.IDLE: self.idle_action,
            k.PIECES: len(shown) // k.PIECE_SLOTS,
            k.INVERSES: len(inverses),
            k.FORECAST: layout.forecast.start,
            k.FORECAST_END: layout.forecast.stop,
            k.FIRST_MOVE: questions.first_step,
            k.FIRST_DRAW: questions.first_step + len(questions.moves),
            k.FIRST_CARD: questions.first_step + questions.first_card,
            k.FIRST_ROW: slots.add(questions.first_row, k.CHUNK.itemsize) // k.CHUNK.itemsize,
            k.HIGHEST_AT: slots.add(highest * k.BLOCK),
            k.PIECES_AT: slots.add_slots(shown),
            k.WEIGHTS_AT: slots.add_slots([number for pair in weights for number in pair]),
            k.INVERSES_AT: slots.add_slots(inverted),
            k.SPREAD_AT: slots.add(_SPREAD),
            **{k.SEATS_AT + players: slots.reserve(moments) for players in range(1, MOST_PLAYERS + 1)},
            k.ROOTS + k.NOTHING: k.LEAF + self._leaf(k.NOTHING, ()),
        }
        for slot, value in header.items():
            slots.view[slot] = value
        self._group_rules()
        self.array = slots.array

    # What the kernels find wrong.

    def _fault(self, code: int, row: bytes) -> RulesError:
        questions, (fault, question) = self.questions, divmod(code, k.OUT_OF_RANGE)
        step = question - questions.first_step
        cause = f"play(position, {questions.steps[step]!r})" if step >= 0 else "after_each_step(position)"
        if (fault := fault * k.OUT_OF_RANGE) == k.OUT_OF_RANGE:
            field = next(field for field, size in enumerate(self._sizes) if row[field] >= size)
            name, most, _ = self.layout.numbers[field]
            value = row[field] - 256 * (row[field] > most + MOST // 2 + 1)
            return questions.broken(f"{cause} made {name} {value}, which should be a whole number from 0 to {most}")
        position = self.layout.position(row)
        problems = {
            k.TOO_MANY_CARDS: f"{cause} dealt more cards in one phase than the decks hold: raise the phase",
            k.TIME_STOOD_STILL: f"time did not advance in {cause}, which left {position}: raise the phase or the turn",
            k.NO_MOVE: f"legal_moves({position}) gave no move, and the game is not over: add a pass, or lost()",
            k.EMPTY_DECK: f"chances({position}) gave an empty deck: skip that phase, or refill the deck",
        }
        return questions.broken(problems[fault])

    # Whether answers that were given earlier still hold.

    def log(self, most_bytes: int = sys.maxsize) -> tuple[bytes, bool]:
        """The questions so far, each with its row and a checksum of its answer, and whether those are all."""
        most_bytes -= most_bytes % (_QUESTION + self.layout.width + _CHECKSUM)
        with self._lock:
            return bytes(self._log[:most_bytes]), self._log_is_whole and len(self._log) <= most_bytes

    def agrees(self, log: bytes) -> bool:
        return next(self.changed_answers(log), None) is None

    def changed_answers(self, log: bytes, backwards: bool = False) -> Iterator[tuple[int, bytes]]:
        """The questions of a log that this rulebook answers otherwise, with their rows. It learns the rest."""
        size = _QUESTION + self.layout.width + _CHECKSUM
        for start in range(0, len(log), size)[:: -1 if backwards else 1]:
            entry = log[start : start + size]
            question, row = int.from_bytes(entry[:_QUESTION]), entry[_QUESTION:-_CHECKSUM]
            try:
                with self._lock:
                    checksum = _checksum(*self._learn(question, row) or self.questions.ask(question, row))
            except EndlessError:
                raise
            except RulesError:  # today's rules may never come to that position
                checksum = b""
            if checksum != entry[-_CHECKSUM:]:
                yield question, row


def _checksum(reads: list[int], answer: Any) -> bytes:
    """Version 2 of `marshal` is the last that gives equal values the same bytes."""
    return hashlib.blake2b(marshal.dumps((sorted(set(reads)), answer), 2), digest_size=_CHECKSUM).digest()
