"""Every format of a number, and users' text made fit to show."""

import json
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

NONE = "-"
_LARGE = ((1e12, " trillion"), (1e9, " billion"), (1e6, " million"))
# Controls, lone surrogates, line separators, and the marks that reverse the text after them.
_UNSAFE = ("Cc", "Cs", "Zl", "Zp")
_REVERSING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def plain(text: str, lines: bool = False) -> str:
    """`text` with what could steer a terminal, or break an encoder, spelt out as escapes."""

    def safe(letter: str) -> bool:
        if letter == "\n":
            return lines
        return unicodedata.category(letter) not in _UNSAFE and unicodedata.bidirectional(letter) not in _REVERSING

    return "".join(letter if safe(letter) else ascii(letter)[1:-1] for letter in text)


def percent(value: float | None, digits: int = 2) -> str:
    """The one way to print a probability or a share.

    Only 0 shows as 0%, and only 1, within the solver's rounding, as 100%. One too small for its digits shows as odds.
    """
    if value is None:
        return NONE
    if value == 0 or abs(value - 1) < 1e-9:
        return f"{abs(value):.0%}"
    if 0 < value < 10 ** -(digits + 2):
        return _odds(value)
    digits = next(more for more in range(digits, 10) if round(100 * value, more) != 100)
    return f"{value:z.{digits}%}"


def _odds(value: float) -> str:
    if value < 1.1e-15:
        return "almost never"
    odds = float(f"{1 / value:.3g}")
    size, word = next((each for each in _LARGE if odds >= each[0]), (1, ""))
    return f"1 in {odds / size:,g}{word}"


def between(interval: Sequence[float] | None, digits: int = 2) -> str:
    """Both ends are percentages, so that they can be compared at a glance."""
    if interval is None:
        return ""
    least = 10 ** -(digits + 2)
    low, high = (f"<{least:.{digits}%}" if 0 < end < least else percent(end, digits) for end in interval)
    return f"[{low}, {high}]"


def round_percent(value: float) -> str:
    """A figure that somebody chose, such as a target or a tick on an axis, with just the digits that it has."""
    return f"{round(100 * value, 6):g}%"


def decimal(value: float | None, digits: int = 1) -> str:
    return NONE if value is None else f"{value:.{digits}f}"


def signed(change: float, digits: int = 1) -> str:
    """Empty if it is too small to show."""
    return f"{change:+.{digits}f}" if round(change, digits) else ""


def listed(names: Sequence[str], noun: str) -> str:
    """A few by name, and more by their number."""
    if len(names) > 3 or sum(map(len, names)) > 90:
        return counted(len(names), noun) if len(names) > 1 else shortened(names[0])
    return joined(names)


def joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def shortened(name: str, most: int = 48) -> str:
    """Cut in the middle, since paths differ at either end."""
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"


def dotted(rules: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """Each value under its dotted name, such as `new_weather.storm.cards`."""
    for key, value in rules.items():
        if isinstance(value, Mapping) and value:
            yield from ((f"{key}.{name}", inner) for name, inner in dotted(value))
        else:
            yield key, value


def changes(rules: Mapping[str, object]) -> str:
    """Changed rules, much as `--set` takes them."""
    shown = {key: json.dumps(value, separators=(",", ":")).replace('"', "") for key, value in dotted(rules)}
    return " ".join(f"{key}={value}" for key, value in shown.items())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
