"""The numbers in a game's rules that can be turned up or down a step at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hm_envs.engine.game import Game
from hm_envs.errors import RulesError, SettingsError
from hm_envs.reporting.wording import dotted

MOST_DIALS = 60
_LONGEST_LIST = 12

Setting = tuple[int, ...]  # for each dial, how many steps it is from the starting rules


class Dial(NamedTuple):
    key: str  # it may be dotted
    place: int | None  # in a list
    step: int


class Dials:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._values: dict[str, Any] = game.without_deal(dict(dotted(game.rules.model_dump(mode="json"))))
        self._dials = list(self._found())
        if not self._dials:
            raise SettingsError(f"{game.title} has no rule key that is a number: name the rules to try with --vary")
        if len(self) > MOST_DIALS:
            problem = f"{game.title} has {len(self)} numbers in its rules, above the limit of {MOST_DIALS}"
            raise SettingsError(f"{problem}: name the rules to try with --vary")

    def __len__(self) -> int:
        return len(self._dials)

    def _found(self) -> Iterator[Dial]:
        for key, value in self._values.items():
            is_list = isinstance(value, list) and len(value) <= _LONGEST_LIST
            for place, number in enumerate(value) if is_list else [(None, value)]:
                if isinstance(number, int):  # True and False too
                    yield Dial(key, place, max(1, abs(number) // 10))

    def variant(self, setting: Sequence[int]) -> Game | None:
        """None if the rulebook refuses it."""
        rules: dict[str, Any] = {}
        for (key, place, step), steps in zip(self._dials, setting, strict=True):
            if steps and place is None:
                rules[key] = self._values[key] + steps * step
            elif steps:
                rules.setdefault(key, list(self._values[key]))[place] += steps * step
        try:
            return self._game.variant(rules=rules)
        except RulesError:
            return None
