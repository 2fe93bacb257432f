"""A position that notes which of its numbers a method reads, and what the method does to them.

The method gets real numbers and real lists, so it may use any Python. Only where its bytecode shows that a number goes
straight back with a constant added, as in `position.turn += 1`, is that number left unread.
"""

import dis
import sys
from collections.abc import Callable
from functools import lru_cache
from types import CodeType
from typing import Any

from hm_envs.engine.core import DEALT
from hm_envs.engine.layout import Layout, LayoutError, value_of
from hm_envs.engine.position import Numbers, Position, Unread

# For each field that changes: whether it is set, and its new value or else the amount that is added to it.
Effect = tuple[tuple[int, bool, int], ...]

MOST_ADDED = 63  # that an effect can hold. A larger change sets the number instead
_ABSENT: Any = object()
_VARIABLES = ("LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_DEREF")
_CONSTANTS = ("LOAD_CONST", "LOAD_SMALL_INT")
_attribute = Position.__getattribute__


class Traced(Position):
    """Its attributes come into being as they are read."""

    __slots__ = ("_lent",)

    def __getattribute__(self, name: str) -> Any:
        layout, numbers, attributes = _attribute(self, "_lent")
        value = attributes.get(name, _ABSENT)
        if value is not _ABSENT and type(value) is not Unread:
            return value
        if (part := layout.parts.get(name)) is None:
            if name in ("__dict__", "__replace__"):
                whole = {own: getattr(self, own) for own in layout.parts} | attributes  # in the layout's order
                attributes.clear()
                attributes.update(whole)
            return _attribute(self, name)
        if value is not _ABSENT:
            numbers.values[part.fields] = value
        elif part.shape is int:
            caller = sys._getframe(1)
            if _only_added_to(caller.f_code).get(caller.f_lasti) == name and layout.words[part.fields] is None:
                return Unread(part.fields)
        value = attributes[name] = value_of(part, numbers)
        return value

    # The base class does these in C, which would pass over the attributes that have not been read yet.

    def __new__(cls, *arguments: Any, **attributes: Any) -> Any:
        return Position(*arguments, **attributes)

    def __repr__(self) -> str:
        return repr(Position(**vars(self)))

    def __eq__(self, other: object) -> bool:
        return Position(**vars(self)) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> Any:
        return Position, (), dict(vars(self))

    def __delattr__(self, name: str) -> None:
        del vars(self)[name]


def as_lent(position: Traced) -> Position:
    """The position as it was before any method changed it."""
    layout, numbers, _ = _attribute(position, "_lent")
    return layout.position(numbers.row)  # type: ignore[no-any-return]


class Trace:
    """One position, lent to a method."""

    __slots__ = ("attributes", "layout", "numbers", "position")

    def __init__(self, layout: Layout, row: bytes, reads: list[int] | None = None) -> None:
        self.layout, self.numbers = layout, Numbers(row, layout.words, layout.history, [] if reads is None else reads)
        self.position = position = Position.__new__(Traced)
        self.attributes: dict[str, Any] = _attribute(position, "__dict__")
        position._lent = layout, self.numbers, self.attributes

    def effect(self) -> Effect:
        """What the method changed. It holds for every row that agrees with this one on the fields read."""
        layout, numbers = self.layout, self.numbers
        changes, read = [], set(numbers.reads)
        assigned = dict(layout.assigned(self.attributes, numbers))
        row, words = numbers.row, layout.words
        for field, value in (numbers.values | assigned).items():
            before = row[field]
            if value is before and field in read and words[field] is None:
                continue  # as most of a list is, and small numbers are the very same objects
            if type(value) is Unread and value.field == field:
                if field >= layout.history and value.added < 0:  # the solver keeps no history to take it from
                    raise LayoutError(f"took from {layout.numbers[field].name}, but history only grows or is set")
                after, is_set = layout.encoded(field, before + value.added), False
            else:
                after, is_set = layout.encoded(field, value), field not in read
            if is_set or after != before:
                if field == DEALT:
                    raise LayoutError("changed dealt, which the engine counts")
                changes.append(self._change(field, is_set, after))
        return tuple(sorted(changes))

    def _change(self, field: int, is_set: bool, after: int) -> tuple[int, bool, int]:
        added = after - self.numbers.row[field]
        if not is_set and abs(added) > MOST_ADDED:
            self.numbers.reads.append(field)
            is_set = True
        return field, is_set, after if is_set else added

    def then(self, effect: Effect, ask: "Callable[[Trace], Effect]") -> Effect:
        """This effect and the one that another question has after it, as one."""
        row, reads = bytearray(self.numbers.row), self.numbers.reads
        for field, is_set, amount in effect:
            row[field] = amount if is_set else row[field] + amount
        later = Trace(self.layout, bytes(row))
        second = ask(later)
        was_set = {field: is_set for field, is_set, _ in effect}
        reads += [field for field in later.numbers.reads if not was_set.get(field)]
        if not second:
            return effect
        for field, is_set, amount in second:
            row[field], was_set[field] = amount if is_set else row[field] + amount, is_set or was_set.get(field, False)
        return tuple(self._change(field, is_set, row[field]) for field, is_set in sorted(was_set.items()))


@lru_cache(maxsize=1024)
def _only_added_to(code: CodeType) -> dict[int, str]:
    """By offset, the attributes whose value is only given a whole constant and stored back where it came from.

    Bytecode that is not recognised counts as reading, which is always right and merely takes more calls.
    """
    steps = list(dis.get_instructions(code))
    return {
        step.offset: step.argval
        for i, step in enumerate(steps)
        if step.opname == "LOAD_ATTR" and _stored_back(steps[i - 1], steps[i : i + 16])
    }


def _stored_back(owner: dis.Instruction, steps: list[dis.Instruction]) -> bool:
    """`steps` start with the loading of an attribute, from the object that `owner` left on the stack."""
    if len(steps) < 5:
        return False
    load, amount, operation, *rest = steps
    constant = amount.opname in _CONSTANTS and type(amount.argval) is int
    if not (constant and operation.opname == "BINARY_OP" and operation.argrepr in ("+", "-", "+=", "-=")):
        return False
    if load.is_jump_target:
        return False
    # The stack, as far as it is known.
    if (owner.opname, owner.arg) == ("COPY", 1):
        stack = ["owner", "sum"]
    elif owner.opname in _VARIABLES:
        stack = ["sum"]
    else:
        return False
    for step in rest:
        if step.opname in _VARIABLES:
            stack.append("owner" if owner.opname in _VARIABLES and step.argval == owner.argval else "other")
        elif step.opname in _CONSTANTS or (step.opname == "LOAD_GLOBAL" and "NULL" not in step.argrepr):
            stack.append("other")
        elif step.opname == "SWAP":
            stack = ["other"] * (step.argval - len(stack)) + stack
            stack[-1], stack[-step.argval] = stack[-step.argval], stack[-1]
        elif step.opname == "STORE_ATTR" and "sum" in stack[-2:]:
            return stack[-2:] == ["sum", "owner"] and step.argval == load.argval
        elif step.opname == "STORE_ATTR":
            del stack[-2:]
        else:
            return False
    return False
