"""A grid of rule variants, and the search for a target in it."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hm_envs._settings import plain_name, unknown
from hm_envs.balancing.data import ClosestRow, VariantRow
from hm_envs.balancing.players import TYPICAL, built_in
from hm_envs.engine.game import Game
from hm_envs.engine.rule_keys import NewCards
from hm_envs.engine.rules_file import read_values
from hm_envs.errors import RulesError, SettingsError
from hm_envs.jobs.grid import combinations
from hm_envs.jobs.report import SkippedRow
from hm_envs.reporting.wording import changes, dotted

MAX_VARIANTS, MAX_TARGETS = 500, 12
NEAR = 0.02  # this close to a target, fewer changes count for more than a closer figure
_LISTED = 5


def read_axes(texts: Iterable[str]) -> dict[str, list[object]]:
    """From `rounds=7,8`, `rounds=6..9`, `commitments=[0,2,0,4,6],[0,1,0,4,6]` or `stone,timber=[14,18],[18,14]`."""
    axes: dict[str, list[object]] = {}
    for text in texts:
        key, equals, listed = (side.strip() for side in text.partition("="))
        if not equals:
            raise SettingsError(f"--vary takes KEY=A,B, not {text!r}")
        if key in axes:
            raise SettingsError(f"{key} is varied twice: list all its values in one --vary")
        axes[key] = [each for value in read_values(key, listed) for each in _spread(key, value)]
    return axes


def _spread(key: str, value: object) -> Sequence[object]:
    if not (ends := re.fullmatch(r"(-?\d{1,9})\s*\.\.\s*(-?\d{1,9})", str(value))):
        return [value]
    if not 0 < len(numbers := range(int(ends[1]), int(ends[2]) + 1)) <= MAX_VARIANTS:
        raise SettingsError(f"{key}: a range runs upward, over at most {MAX_VARIANTS} numbers, unlike {value}")
    return numbers


def variants(game: Game, axes: Mapping[str, object]) -> tuple[list[Game], list[SkippedRow]]:
    """The distinct variants, `game` first, and the impossible ones with their reasons."""
    if "players" in map(plain_name, axes):
        if game.rulebook_type.rules_depend_on_players:
            raise SettingsError("the player count is not a rule: make a report for each count with --players")
        raise SettingsError("a table with one kind of player in every seat wins as often at any player count")
    found = {game: None}
    skipped: list[SkippedRow] = []
    for rules in combinations(axes, game.rules_type.model_fields, MAX_VARIANTS):
        for key, value in rules.items():
            _check_kind(key, value, _number_of_a_card(game, key) if "." in key else game.rule(key))
        try:
            found[game.variant(rules=rules)] = None
        except RulesError as error:
            reason = str(error).removeprefix(f"{game.title} rules: ")
            skipped.append({"name": changes(rules), "reason": reason})
    return list(found), skipped


def _number_of_a_card(game: Game, key: str) -> int:
    table, *inner = key.split(".")
    if not isinstance(cards := game.rule_keys[table], NewCards) or len(inner) != 2:
        raise SettingsError(f"{key}: a dotted name is a table, a card and a number, as in new_weather.storm.cards")
    if inner[1] not in cards.numbers:
        raise SettingsError(f"{key}: {unknown('number', inner[1], cards.numbers)}")
    return 0


def _check_kind(key: str, value: object, usual: object) -> None:
    """A typo is no impossible variant: skipping it would answer a question that nobody asked."""
    if "=" in str(value):
        raise SettingsError(f"{key}: {value!r} is not a value: give each rule a --vary of its own")
    if type(usual) is int and not re.fullmatch(r"[+-]?\d+(\.0*)?", str(value)):
        raise SettingsError(f"{key} takes whole numbers, as in {key}=7,8 or {key}=6..9, not {value!r}")
    if isinstance(usual, tuple) and not isinstance(value, list | tuple) and str(value).isdigit():
        raise SettingsError(f"{key} is a list: put each one to try in brackets, as in {changes({key: list(usual)})}")


def differences(variant: Game, game: Game) -> dict[str, object]:
    own, usual = (dict(dotted(each.rules.model_dump(mode="json"))) for each in (variant, game))
    return {key: value for key, value in own.items() if value != usual.get(key)}


def name(variant: Game, game: Game) -> str:
    return changes(differences(variant, game)) or ("starting rules" if game.changed_rules else "published rules")


class Target(NamedTuple):
    spec: str  # of a table
    win_probability: float

    @classmethod
    def read(cls, text: str, game: Game) -> "Target":
        """`noisy:0.25=60%`, `noisy:0.25=0.6`, or only `60%`."""
        player, _, figure = text.rpartition("=")
        number = re.fullmatch(r"(\d+[.,]?\d*|\.\d+)\s*(%?)", figure.strip())
        wins = float(number[1].replace(",", ".")) if number else math.inf
        wins /= 100 if number and (number[2] or wins > 1) else 1
        if wins > 1:
            raise SettingsError(f"a target is a table and a win rate, such as {TYPICAL}=60%, not {text!r}")
        simulated = built_in(player or TYPICAL, game)
        return cls(simulated.spec if simulated else player.strip(), wins)

    def closest(self, rows: Sequence[VariantRow]) -> list[ClosestRow]:
        """Those near enough, with the fewest changes first; then the rest, the closest first."""
        found = [
            ClosestRow(
                name=row["name"],
                rules=row["rules"],
                changes=row["changes"],
                rules_file=row["rules_file"],
                win_probability=row["win_probability"][self.spec],
                off_by=row["win_probability"][self.spec] - self.win_probability,
            )
            for row in rows
            if self.spec in row["win_probability"]
        ]
        found.sort(key=lambda row: (max(NEAR, abs(row["off_by"])), row["changes"], abs(row["off_by"])))
        # However far off, the best that each smaller number of changes can do is worth knowing.
        chosen = found[:_LISTED]
        for row in found[_LISTED:]:
            if 0 < row["changes"] < min(each["changes"] or math.inf for each in chosen):
                chosen.append(row)
        return chosen


def read_targets(given: object, game: Game) -> list[Target]:
    texts = given if isinstance(given, list | tuple) else [] if given is None else [given]
    if len(texts) > MAX_TARGETS:
        raise SettingsError(f"{len(texts):,} targets are more than the limit of {MAX_TARGETS}")
    return list(dict.fromkeys(Target.read(str(text), game) for text in texts))
