"""Healing Mountain as a `Game`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from hm_envs.games.core import TURN, Array
from hm_envs.games.game import Field, Game, digest_of
from hm_envs.games.mountain import kernels as k
from hm_envs.games.mountain import position, styles
from hm_envs.games.mountain import rules as r
from hm_envs.games.mountain.presenter import MountainPresenter
from hm_envs.games.mountain.rules import CARDS, ROLES, WEATHERS, MountainRules
from hm_envs.games.mountain.study import MountainStudy
from hm_envs.games.state import State


class Mountain(Game):
    name = "mountain"
    title = "Healing Mountain"
    player_counts = (1, 2, 3)
    default_players = 3
    rules_type = MountainRules
    kernels = k
    version = digest_of(Path(k.__file__))
    folder = Path(__file__).parent
    presenter_type, study_type = MountainPresenter, MountainStudy
    finish_unit = turn_unit = "round"
    styles = styles.STYLES
    caveat = "The mix of cards in each deck is assumed: the publisher's guide gives only the decks' sizes."
    training_defaults: ClassVar[Mapping[str, Any]] = {"steps": 500_000}
    steps_to_win = 200_000
    deck_keys = tuple(f"{kind}_cards" for kind in CARDS + WEATHERS)

    action_names = (
        *(f"weather {kind}" for kind in WEATHERS),
        *(f"play {kind}" for kind in CARDS),
        "pause",
        *(f"take {kind}" for kind in CARDS),
    )
    chance_names = tuple(f"draw {kind}" for kind in CARDS + WEATHERS)
    idle_action = k.PAUSE
    rules: MountainRules

    def __init__(self, players: int | None = None, rules: Mapping[str, Any] | None = None) -> None:
        super().__init__(players, rules)
        self.packed_rules = np.array([self.players, *self.rules.model_dump().values()], np.int64)
        self.first_row = np.empty(k.ROW, np.int8)
        k.set_up(self.packed_rules, self.first_row)
        self.fields = _fields(self.rules)
        self.key_sizes = (1, self.rules.rounds, k.SETUP, *(field.most + 1 for field in self.fields[k.SEEN_ROW :]))
        self.full_progress = 2 * self.rules.distance
        self.deadline = self.rules.rounds

    def public_state(self, row: Array) -> dict[str, Any]:
        return position.public_state(self.rules, self.packed_rules, row, State(self, row).seat)

    def row_from(self, shown: Mapping[str, Any]) -> Array:
        return position.row_from(self.rules, shown)

    def finishes(self, rows: Array) -> Array:
        rounds: Array = rows[:, TURN].astype(int) + 1
        return rounds

    def style_picks(self, style: str, rows: Array) -> Array:
        return styles.pick(style, self.packed_rules, rows, self.legal(rows))


def _fields(rules: MountainRules) -> tuple[Field, ...]:
    def pile(name: str, deck: dict[str, int], limit: int, size: int) -> list[Field]:
        return [Field(f"{name}_{kind}", limit, min(size, cards)) for kind, cards in deck.items()]

    return (
        Field("players", 3, 3),
        Field("rounds_left", r.MAX_ROUNDS, rules.rounds),
        *(Field(role, 1, 1) for role in ROLES),
        Field("carrying", 1, 1),
        Field("edges_left", r.MAX_DISTANCE, rules.distance),
        Field("preparation", r.MAX_PREPARATION, rules.preparation_cap),
        *pile("weather", rules.weather_deck, 1, 1),
        *pile("forecast", rules.weather_deck, r.MAX_FORECAST, rules.forecast_size),
        *pile("hand", rules.action_deck, r.MAX_HAND, rules.hand_size),
        *pile("supply", rules.action_deck, r.MAX_SUPPLY, rules.supply_size),
        *pile("stock", rules.action_deck, r.MAX_CARDS, r.MAX_CARDS),
        *pile("stock", rules.weather_deck, r.MAX_CARDS, r.MAX_CARDS),
    )
