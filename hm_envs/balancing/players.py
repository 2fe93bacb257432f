"""The simulated players that a balance report compares. Each plays every seat."""

import re
from typing import NamedTuple

from hm_envs._settings import unknown
from hm_envs.agents.spec import Kind, Spec, probability
from hm_envs.engine.game import Game
from hm_envs.errors import SettingsError

SKILLS = ("perfect", "noisy:0.1", "noisy:0.25", "noisy:0.5", "random")
_AS_AT_THE_TABLE = {"casual": 0.25, "beginner": 0.5}  # the slips of the AI seats that have these names
TYPICAL = "noisy:0.25"  # ablations, deals and roles are judged by it, since perfect play hides most differences


class SimulatedPlayer(NamedTuple):
    style: str | None  # the rule of thumb that it follows instead of perfect play
    slips: float  # how often it plays any legal move instead

    @classmethod
    def of(cls, spec: str, game: Game) -> "SimulatedPlayer":
        """From a spec, or from the title that a report shows."""
        if slips := re.fullmatch(r"slips? (?:1 (?:move )?in ([1-9]\d*)|(\d\d?)%)", " ".join(spec.lower().split())):
            return cls(None, 1 / int(slips[1]) if slips[1] else int(slips[2]) / 100)
        kind, _, detail = (word.strip() for word in spec.lower().partition(":"))
        if kind == "noisy":
            return cls(None, probability(detail, spec))
        if (style := detail if kind == "style" else spec.strip().lower()) in game.styles:
            return cls(style, 0)
        if kind in _AS_AT_THE_TABLE and not detail:
            return cls(None, _AS_AT_THE_TABLE[kind])
        if kind in ("perfect", "random") and not detail:
            return cls(None, float(kind == "random"))
        raise SettingsError(unknown("table", spec, [*all_specs(game), *_AS_AT_THE_TABLE]))

    @property
    def spec(self) -> str:
        if self.style:
            return f"style:{self.style}"
        return {0.0: "perfect", 1.0: "random"}.get(self.slips, f"noisy:{self.slips!r}")

    @property
    def title(self) -> str:
        """For a designer."""
        if self.style or self.slips in (0, 1):
            return (self.style or self.spec).capitalize()
        every = 1 / self.slips
        return f"Slips 1 in {every:g}" if abs(every - round(every)) < 1e-9 else f"Slips {100 * self.slips:g}%"


def all_specs(game: Game) -> list[str]:
    return [*SKILLS, *(f"style:{style}" for style in game.styles)]


def built_in(spec: str, game: Game) -> SimulatedPlayer | None:
    """None for a table of the designer's own."""
    try:
        return SimulatedPlayer.of(spec, game)
    except SettingsError:
        if Spec.parse(spec).kind in (Kind.UNKNOWN, Kind.STYLE):
            raise
        return None


def title_of(spec: str, game: Game) -> str:
    try:
        return SimulatedPlayer.of(spec, game).title
    except SettingsError:
        return spec
