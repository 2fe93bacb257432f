"""A grid of rule variants, and the search for a target in it."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from hm_envs._settings import plain_name, unknown
from hm_envs.errors import RulesError, SettingsError
from hm_envs.games.game import Game
from hm_envs.games.rules_file import read_values
from hm_envs.lab.levels import TYPICAL, Level
from hm_envs.reporting.wording import changes

MAX_VARIANTS = 500
NEAR = 0.02  # this close to a target, fewer changes count for more than a closer figure
_LISTED = 5


def read_axes(texts: Iterable[str]) -> dict[str, list[Any]]:
    """From `rounds=7,8`, `rounds=6..9`, `commitments=[0,2,0,4,6],[0,1,0,4,6]` or `stone,timber=[14,18],[18,14]`."""
    axes: dict[str, list[Any]] = {}
    for text in texts:
        key, equals, listed = (part.strip() for part in text.partition("="))
        if not equals:
            raise SettingsError(f"--vary takes KEY=A,B, not {text!r}")
        if key in axes:
            raise SettingsError(f"{key} is varied twice: list all its values in one --vary")
        axes[key] = [each for value in read_values(key, listed) for each in _spread(key, value)]
    return axes


def _spread(key: str, value: Any) -> Sequence[Any]:
    if not (ends := re.fullmatch(r"(\d{1,9})\s*\.\.\s*(\d{1,9})", str(value))):
        return [value]
    if not 0 < len(numbers := range(int(ends[1]), int(ends[2]) + 1)) <= MAX_VARIANTS:
        raise SettingsError(f"{key}: a range runs upward, over at most {MAX_VARIANTS} numbers, unlike {value}")
    return numbers


def combinations(axes: Mapping[str, Any], known: Iterable[str], limit: int = MAX_VARIANTS) -> list[dict[str, Any]]:
    """Every choice of one value from each axis. Keys joined by commas move together."""
    known, seen, choices = list(known), set(), []
    for joined, values in axes.items():
        keys = [plain_name(key) for key in str(joined).split(",")]
        for key in keys:
            if key not in known:
                raise SettingsError(unknown("key to vary", key, known))
            if key in seen:
                raise SettingsError(f"{key} is varied twice: list all its values in one place")
            seen.add(key)
        if not isinstance(values, list | tuple | range) or not values:
            raise SettingsError(f"{joined}: give a list of the values to try")
        choices.append((keys, values))
    if (size := math.prod(len(values) for _, values in choices)) > limit:
        raise SettingsError(f"that grid has {size:,} variants, above the limit of {limit}: vary less at a time")
    return [
        {key: value for setting in settings for key, value in setting.items()}
        for settings in itertools.product(*([_setting(keys, value) for value in values] for keys, values in choices))
    ]


def _setting(keys: list[str], value: Any) -> dict[str, Any]:
    if len(keys) == 1:
        return {keys[0]: value}
    if not isinstance(value, list | tuple) or len(value) != len(keys):
        raise SettingsError(f"{','.join(keys)}: each value is {len(keys)} in brackets, one for each key, not {value!r}")
    return dict(zip(keys, value, strict=True))


def variants(game: Game, axes: Mapping[str, Any]) -> tuple[list[Game], list[dict[str, Any]]]:
    """The distinct variants, `game` first, and the impossible ones with their reasons."""
    if "players" in map(plain_name, axes):
        raise SettingsError("a table with one kind of player in every seat wins as often at any player count")
    found, skipped = {game: None}, []
    for rules in combinations(axes, game.rules_type.model_fields):
        for key, value in rules.items():
            _check_kind(key, value, getattr(game.rules, key))
        try:
            found[game.variant(rules=rules)] = None
        except RulesError as error:
            reason = str(error).removeprefix(f"{game.title} rules: ")
            skipped.append({"name": changes(rules), "reason": reason})
    return list(found), skipped


def _check_kind(key: str, value: Any, usual: Any) -> None:
    """A typo is no impossible variant: skipping it would answer a question that nobody asked."""
    if "=" in str(value):
        raise SettingsError(f"{key}: {value!r} is not a value: give each rule a --vary of its own")
    if isinstance(usual, int) and not re.fullmatch(r"[+-]?\d+(\.0*)?", str(value)):
        raise SettingsError(f"{key} takes whole numbers, as in {key}=7,8 or {key}=6..9, not {value!r}")
    if isinstance(usual, tuple) and not isinstance(value, list | tuple) and str(value).isdigit():
        raise SettingsError(f"{key} is a list: put each one to try in brackets, as in {changes({key: list(usual)})}")


def differences(variant: Game, game: Game) -> dict[str, Any]:
    own, usual = (each.rules.model_dump(mode="json") for each in (variant, game))
    return {key: value for key, value in own.items() if value != usual[key]}


class Target(NamedTuple):
    table: str
    win_probability: float

    @classmethod
    def read(cls, text: str, game: Game) -> "Target":
        """`noisy:0.25=60%`, `noisy:0.25=0.6`, or only `60%`."""
        table, _, figure = text.rpartition("=")
        number = re.fullmatch(r"(\d+[.,]?\d*|\.\d+)\s*(%?)", figure.strip())
        wins = float(number[1].replace(",", ".")) if number else math.inf
        wins /= 100 if number and (number[2] or wins > 1) else 1
        if wins > 1:
            raise SettingsError(f"a target is a table and a win rate, such as {TYPICAL}=60%, not {text!r}")
        return cls(Level.of(table or TYPICAL, game).spec, wins)

    def closest(self, rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Those near enough, with the fewest changes first; then the rest, the closest first."""
        found = [
            {key: row[key] for key in ("name", "rules", "changes", "rules_file")}
            | {"win_probability": (wins := row["win_probability"][self.table]), "off_by": wins - self.win_probability}
            for row in rows
        ]
        found.sort(key=lambda row: (max(NEAR, abs(row["off_by"])), row["changes"], abs(row["off_by"])))
        # However far off, the best that each smaller number of changes can do is worth knowing.
        chosen = found[:_LISTED]
        for row in found[_LISTED:]:
            if 0 < row["changes"] < min(each["changes"] or math.inf for each in chosen):
                chosen.append(row)
        return chosen
