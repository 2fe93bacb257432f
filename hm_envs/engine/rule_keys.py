"""Rule keys: the values of a rulebook that a designer may change, their limits, and their dotted names."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

import pydantic
from pydantic import BeforeValidator, Field

from hm_envs._settings import Settings, Whole, plain_name, unknown

MOST_NUMBER, MOST_LETTERS, MOST_ITEMS = 1000, 100, 1000
_CARD_NAME = re.compile(r"(?=.{1,20}$)[a-z][a-z0-9]*(_[a-z0-9]+)*")


@dataclass(frozen=True)
class Key:
    """A rule key's usual value with its limits, for a rulebook's `defaults`.

    Attributes:
        default: A whole number, a word, `True` or `False`, or a list of numbers or words.
        least: The lowest number allowed. By default 0, or -1,000 if the usual value is negative.
        most: The highest number allowed.
        help: A few words on it, for the set-up form.
        words: The words allowed. By default any.
        read: A function that checks and tidies a value of any other shape, and raises `ValueError` for a bad one.
    """

    default: Any
    least: int | None = None
    most: int = MOST_NUMBER
    help: str = ""
    words: tuple[str, ...] = ()
    read: Callable[[Any], Any] | None = None

    @property
    def lowest(self) -> int:
        negative = isinstance(self.default, int) and self.default < 0
        return -MOST_NUMBER * negative if self.least is None else self.least


@dataclass(frozen=True)
class NewCards:
    """A rule key under which a designer adds up to `most` cards by name, each with these numbers."""

    numbers: Mapping[str, Key]
    most: int
    help: str = ""
    default: Any = None


def keys_of(rulebook: type) -> dict[str, Key | NewCards]:
    """Those of the class and all its bases. A plain value under an inherited key keeps that key's limits."""
    keys: dict[str, Key | NewCards] = {}
    for kind in reversed(rulebook.__mro__):
        for name, given in vars(kind).get("defaults", {}).items():
            if isinstance(given, Key | NewCards):
                keys[name] = given
            else:
                keys[name] = replace(keys[name], default=given) if name in keys else Key(given)
    return keys


def rules_type(keys: Mapping[str, Key | NewCards]) -> type[Settings]:
    fields: dict[str, Any] = {}
    for name, key in keys.items():
        default = key.default or {} if isinstance(key, NewCards) else key.default
        fields[name] = _value_type(key), Field(default, validate_default=True, description=key.help or None)
    return pydantic.create_model("Rules", __base__=Settings, **fields)


def _value_type(key: Key | NewCards) -> Any:
    if isinstance(key, NewCards):
        card = rules_type(key.numbers)
        return Annotated[dict[str, card], BeforeValidator(lambda cards: _named(cards, key.most))]  # type: ignore[valid-type]
    if key.read:
        return Annotated[Any, BeforeValidator(key.read)]
    if isinstance(key.default, list | tuple):
        of_words = key.words or any(isinstance(each, str) for each in key.default)
        item = _value_type(replace(key, default="" if of_words else min(key.default, default=0)))
        return Annotated[tuple[item, ...], BeforeValidator(_listed), Field(max_length=MOST_ITEMS)]  # type: ignore[valid-type]
    if isinstance(key.default, bool):
        return bool
    if isinstance(key.default, str):
        return Annotated[str, BeforeValidator(lambda word: _one_of(word, key.words)), Field(max_length=MOST_LETTERS)]
    number = Annotated[Whole, Field(ge=key.lowest, le=key.most)]
    return number | None if key.default is None else number


def _listed(value: Any) -> Any:
    """On the command line, a list of one has no comma to show that it is a list."""
    return [value] if isinstance(value, str) and "," not in value else value


def _one_of(word: Any, words: tuple[str, ...]) -> Any:
    if not words:
        return word
    for known in words:
        if plain_name(str(word)) == plain_name(known):
            return known
    raise ValueError(unknown("word", word, words))


def _named(cards: Any, most: int) -> Any:
    """They are put in the order of their names, so that equal rules number their moves and deal their cards alike."""
    if not isinstance(cards, Mapping):
        return cards
    if len(cards) > most:
        raise ValueError(f"{len(cards)} are more than the limit of {most}")
    named = {}
    for given, card in cards.items():
        if not _CARD_NAME.fullmatch(name := plain_name(str(given))):
            raise ValueError(f"a name is up to 20 letters and digits, such as storm, not {str(given)[:40]!r}")
        if name in named:
            raise ValueError(f"{name} is given twice")
        named[name] = card
    return dict(sorted(named.items()))


def nested(rules: Mapping[str, Any]) -> dict[str, Any]:
    """The same rules with no dotted names. One such as `new_weather.storm.cards` changes only that number."""
    found: dict[str, Any] = {}
    for key, value in rules.items():
        head, dot, rest = str(key).partition(".")
        if not dot or rest.count(".") > 1:  # no key is any deeper, and validation refuses it by name
            found[key] = value
            continue
        table = next((known for known in found if plain_name(str(known)) == plain_name(head)), head)
        held = found[table] if isinstance(found.get(table), Mapping) else {}
        found[table] = nested({plain_name(str(name)): own for name, own in held.items()} | {plain_name(rest): value})
    return found
