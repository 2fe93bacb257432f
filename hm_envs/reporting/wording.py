"""Numbers and users' text, made fit to show."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

NONE = "-"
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


def percent(value: float | None) -> str:
    """Only 0 shows as 0%, and only 1, within the solver's rounding, as 100%. A tiny value stays a fraction."""
    if value is None:
        return NONE
    if value == 0 or abs(value - 1) < 1e-9:
        return f"{value:.0%}"
    if abs(value) < 1e-4:
        return f"{value:.1e}"
    digits = next(digits for digits in range(2, 9) if round(100 * value, digits) != 100)
    return f"{value:.{digits}%}"


def between(interval: Sequence[float] | None) -> str:
    return "" if interval is None else f"[{percent(interval[0])}, {percent(interval[1])}]"


def changes(rules: Mapping[str, Any]) -> str:
    """Changed rules, much as `--set` takes them."""
    shown = {key: json.dumps(value, separators=(",", ":")).replace('"', "") for key, value in rules.items()}
    return " ".join(f"{key}={value}" for key, value in shown.items())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
