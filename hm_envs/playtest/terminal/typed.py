"""What people type: shortened moves, seats, deck counts and corrections."""

import copy
import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hm_envs._settings import unknown
from hm_envs.engine.game import Game
from hm_envs.engine.rules_file import read_changes
from hm_envs.errors import UnknownMoveError
from hm_envs.playtest.catalog import DEFAULT, PERSON
from hm_envs.playtest.store import SeatChoice
from hm_envs.records.errors import TableError


def numbered(names: Sequence[str]) -> bool:
    """Moves that hold numbers of their own are not also picked by number."""
    return not any(letter.isdigit() for name in names for letter in name)


def read_move(text: str, names: Sequence[str], legal: Sequence[str], commands: Sequence[str] = ()) -> str:
    """The move that was meant, which may be illegal: `dash`, `c 2 s`, `deliver 2 1` or `deliver 2 timber`."""
    if numbered(names) and text in (places := [str(place + 1) for place in range(len(legal))]):
        return legal[places.index(text)]
    if exact := [name for name in names if name.lower() == " ".join(text.lower().split())]:
        return exact[0]
    typed = _words(text)
    found = [name for name in names if any(_fits(typed, form) for form in _forms(_words(name) or [name]))]
    verbs = {name.split()[0] for name in legal}
    found = [n for n in found if n in legal] or [n for n in found if n.split()[0] in verbs] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise UnknownMoveError(f"{text[:40]!r} could be {' or '.join(map(repr, found[:4]))}")
    if started := [name for name in legal if typed and name.split()[0] == typed[0]]:
        example = difflib.get_close_matches(text[:60].lower(), started, n=1, cutoff=0)[0]
        raise UnknownMoveError(f"there is no move {text[:40]!r}: did you mean {example!r}?")
    short = [name.partition(" ")[2] for name in names if numbered([name])]
    near = difflib.get_close_matches(text[:60].lower(), [*names, *short, *commands], n=1)
    raise UnknownMoveError(f"can't read {text[:40]!r}: " + (f"did you mean {near[0]!r}?" if near else "try 'help'"))


def _words(text: str) -> list[str]:
    return re.findall(r"-?\d+|[^\W\d_]+", text.lower())


def _forms(words: list[str]) -> Iterator[list[str]]:
    verb, *rest = words
    yield words
    if not (amounts := [word for word in rest if word.isdigit()]):
        yield rest or words
        return
    yield [verb, *amounts]
    pairs = [rest[i : i + 2] for i in range(0, len(rest), 2)]
    for order in (pairs[::-1], [pair for pair in pairs if pair[0] != "0"], [pair[::-1] for pair in pairs]):
        yield [verb, *(word for pair in order for word in pair)]


def _fits(typed: Sequence[str], form: Sequence[str]) -> bool:
    pairs = zip(typed, form, strict=False)
    return len(typed) == len(form) and all(
        own == word if word.isdigit() else word.startswith(own) for own, word in pairs
    )


def read_seats(text: str, labels: Sequence[str]) -> list[SeatChoice]:
    """`Player 1,ai,casual`: whatever is no AI's label is a person's name."""
    known = {label.lower(): label for label in (DEFAULT, *labels)}
    seats: list[SeatChoice] = []
    for word in (word.strip() for word in text.split(",")):
        if word.lower() in known:
            seats.append({"agent": known[word.lower()]})
        elif word.lower().partition(":")[0] == PERSON:
            seats.append({"name": word.partition(":")[2]})
        elif re.search(r"[:/\\]|\.(py|zip|safetensors)$", word):
            raise TableError(
                f"a seat takes a name, not {word[:60]!r}: offer an agent with --agent NAME=SPEC, and seat NAME"
            )
        elif near := difflib.get_close_matches(word[:60].lower(), known, n=1, cutoff=0.85):
            raise TableError(f"did you mean the AI {known[near[0]]!r}? For a person, write {PERSON}:{word}")
        else:
            seats.append({"name": word})
    return seats


def read_rules(text: str) -> dict[str, Any]:
    """`rounds=7 commitments=0,1,0,4,6`."""
    first, *parts = re.split(r"([\w-]+)\s*=", text)
    if first.strip():
        raise TableError(f"write each change as KEY=VALUE, not {first.strip()[:40]!r}")
    return read_changes(zip(parts[::2], parts[1::2], strict=True))


def read_counts(text: str, game: Game) -> dict[str, int]:
    """`gust 4 calm 2`, `4 gust, 2 calm`, or a number for every kind."""
    cards, words = game.card_keys, _words(text.lower().replace("_cards", ""))
    numbers = [int(word[:9]) for word in words if word[-1].isdecimal()]
    kinds = [word for word in words if not word[-1].isdecimal()] or list(cards)
    if len(kinds) != len(numbers):
        raise TableError(f"give a count with each kind, as in '{next(iter(cards))} 5', or all {len(cards)} numbers")
    counts = {}
    for kind, number in zip(kinds, numbers, strict=True):
        if len(matches := [key for name, key in cards.items() if name.startswith(kind)]) != 1:
            raise TableError(unknown("card", kind, cards))
        counts[matches[0]] = number
    return counts


def read_fix(text: str, table: Mapping[str, Any]) -> dict[str, Any]:
    """The table with `preparation=5 hand.dash=2` laid over it. Spaces do for the signs too."""
    fixed = copy.deepcopy(dict(table))
    words = [word.strip(",") for word in re.sub(r"[=.]", " ", re.sub(r",\s+(?=\w+(,|$))", ",", text.lower())).split()]
    while words:
        place = fixed
        while True:
            if (key := words.pop(0)) not in place:
                raise TableError(unknown("field", key, place))
            if not words:
                raise TableError(f"{key} needs a value: type 'fix' to see them all")
            if not isinstance(place[key], dict):
                break
            place = place[key]
        word = words.pop(0)
        if isinstance(place[key], list):
            place[key] = (
                [] if word == "none" else [_value(part) if part.isdecimal() else part for part in word.split(",")]
            )
        else:
            place[key] = _value(word)
    return fixed


def _value(word: str) -> int | str | None:
    known = {"yes": True, "true": True, "no": False, "false": False, "none": None}
    return int(word) if re.fullmatch(r"-?[0-9]{1,9}", word) else known.get(word, word)


def read_note(text: str, people: Mapping[int, str]) -> tuple[int | None, int | None, str]:
    """`#3 Left: too slow` gives the move's number, the author's seat and the words. The first two are optional."""
    number = None
    if found := re.match(r"#(\d{1,4})\b[\s:]*", text):
        number, text = int(found[1]), text[found.end() :]
    for seat, name in people.items():
        if text.casefold().startswith(f"{name}:".casefold()):
            return number, seat, text[len(name) + 1 :]
    return number, None, text


def fields(table: Mapping[str, Any], start: str = "") -> Iterator[str]:
    """The table as `read_fix` takes it."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from fields(value, f"{key}.")
        elif key != "seat":
            yield f"{start}{key}={(','.join(map(str, value)) or None) if isinstance(value, list) else value}".lower()
