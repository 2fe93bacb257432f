"""A rulebook's answers for every position at once, since compiled JAX can't stop to ask for one that is missing.

A question's tree branches on each number that the rulebook reads, and on every value that the layout allows it. That
takes in positions which no game reaches. Where the rulebook fails in one, the answer is FAILS.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from hm_envs.engine.layout import Layout
from hm_envs.engine.position import Unread
from hm_envs.engine.questions import EndlessError
from hm_envs.engine.tracing import MOST_ADDED, Effect, Trace
from hm_envs.errors import RulesError, TooLargeError

MOST_CALLS = 300_000  # for one kind of answer, which take some ten seconds
FAILS = None
Question = Callable[[Trace], Hashable]


class Branch(NamedTuple):
    field: int
    children: tuple[int, ...]  # by the field's value


class Trees:
    """The trees of questions that have the same kind of answer. Equal parts are shared.

    A node is the number of a branch, or ~ the number of an answer.
    """

    def __init__(self, layout: Layout, method: str) -> None:
        """`method` is what an error calls the code that answers."""
        self._layout, self._method, self._calls = layout, method, 0
        self.sizes = [number.most + 1 for number in layout.numbers]
        self.branches: dict[Branch, int] = {}
        self.answers: dict[Hashable, int] = {}

    def grow(self, question: Question) -> int:
        return self._node(question, self._layout.blank(), frozenset())

    def _node(self, question: Question, row: bytes, fixed: frozenset[int]) -> int:
        """For the positions that agree with `row` on the `fixed` fields."""
        reads, answer = self._ask(question, row)
        fields = [field for field in dict.fromkeys(reads) if field not in fixed]
        node = ~self.answers.setdefault(answer, len(self.answers))
        for depth, field in reversed(list(enumerate(fields, 1))):
            above, children = fixed.union(fields[:depth]), []
            for value in range(self.sizes[field]):
                other = row[:field] + bytes([value]) + row[field + 1 :]
                children.append(node if other == row else self._node(question, other, above))
            if len(set(children)) > 1:
                node = self.branches.setdefault(Branch(field, tuple(children)), len(self.branches))
        return node

    def _ask(self, question: Question, row: bytes) -> tuple[list[int], Hashable]:
        self._calls += 1
        if self._calls > MOST_CALLS:
            raise self._too_many()
        trace = _TraceOfAnyRow(self._layout, row)
        try:
            answer = question(trace)
        except EndlessError:
            raise
        except RulesError:
            answer = FAILS
        return trace.numbers.reads, answer

    def _too_many(self) -> TooLargeError:
        return TooLargeError(
            f"{self._method} reads too much of a position for JAX, which needs every answer beforehand and takes up to "
            f"{MOST_CALLS:,}. Have it read fewer numbers, or use gym.make_vec"
        )


class _TraceOfAnyRow(Trace):
    def effect(self) -> Effect:
        """Taking 1 from an unread number is one answer for all its values, even if this row has 0 there."""
        numbers, row = self.numbers, bytearray(self.numbers.row)
        for field, value in (numbers.values | dict(self.layout.assigned(self.attributes, numbers))).items():
            if type(value) is Unread and value.field == field:
                if abs(value.added) > MOST_ADDED:
                    numbers.reads.append(field)
                else:
                    row[field] = max(0, -value.added)
        numbers.row = bytes(row)
        return super().effect()
