"""Refusals in the words of the form that was filled in, where the library speaks of keys and lists."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from hm_envs.errors import PositionError, RulesError, UnknownMoveError
from hm_envs.records.errors import TableError


@contextmanager
def in_form_words(keys: Iterable[str], labels: Mapping[str, str]) -> Iterator[None]:
    """A key that has no label is shown on its form with a capital and spaces."""
    try:
        yield
    except (RulesError, PositionError, UnknownMoveError) as error:
        raise TableError(_reworded(str(error), {key: _label(key) for key in keys} | dict(labels))) from None


def _label(key: str) -> str:
    return re.sub(r"[_.]", " ", key).capitalize()


def _reworded(message: str, labels: Mapping[str, str]) -> str:
    message = re.sub(r"^([^:]* rules|not a position of [^:]*): ", "", message)
    message = re.sub(r"\[([^\[\]]*)\]", _listed, message)

    def label(found: re.Match[str]) -> str:
        # A key of one word, such as `stone`, is a key only where a sentence is about it.
        word, after = found[0], message[found.end() :]
        is_key = "_" in word or "." in word or found.start() == 0 or after.startswith((":", " is ", " should "))
        known = labels.get(word) or (_label(word) if word.partition(".")[0] in labels else None)
        return f"\u201c{known}\u201d" if known and is_key else word

    return re.sub(r"\b[a-z_]+(\.[a-z_]+)?\b", label, message)


def _listed(found: re.Match[str]) -> str:
    return ", ".join(_label(item.strip(" '\"")) for item in found[1].split(",")) or "nothing"
