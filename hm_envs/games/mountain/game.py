"""Healing Mountain behind the Game protocol."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from hm_envs.games.core import PHASE, TURN, Array
from hm_envs.games.game import Field, Game, Part, Refusal
from hm_envs.games.mountain import design, facts, styles, table, text
from hm_envs.games.mountain import kernels as k
from hm_envs.games.mountain import rules as r
from hm_envs.games.mountain.rules import CARDS, ROLES, WEATHERS, MountainRules
from hm_envs.games.state import State, completed


class Mountain(Game):
    name = "mountain"
    title = "Healing Mountain"
    player_counts = (1, 2, 3)
    default_players = 3
    rules_type = MountainRules
    kernels = k
    finish_unit = turn_unit = "round"
    styles = styles.STYLES
    harder_rules = ({"rounds": 7}, {"rounds": 6})
    caveat = "The mix of cards in each deck is assumed: the publisher's guide gives only the decks' sizes."
    training_defaults: ClassVar[Mapping[str, Any]] = {"steps": 500_000}
    rule_help = facts.RULE_HELP
    deck_keys = tuple(f"{kind}_cards" for kind in CARDS + WEATHERS)
    epilogue = facts.EPILOGUE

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
        return table.public_state(self.rules, self.packed_rules, row, State(self, row).seat)

    def row_from(self, shown: Mapping[str, Any]) -> Array:
        return table.row_from(self.rules, shown)

    def refusal(self, row: Array, action: int) -> Refusal:
        role = k.SCOUT if action < k.PLAY else k.NAVIGATOR if action < k.TAKE else k.STEWARD
        name = self.action_names[action]
        if role != row[PHASE]:
            owner, deciding = ROLES[role].title(), ROLES[row[PHASE]].title()
            return Refusal("role", f"{name!r} is the {owner}'s move, and it is the {deciding}'s turn")
        card = name.split()[1].title()
        if role == k.NAVIGATOR and row[k.HAND + action - k.PLAY]:
            price = k.cost(self.packed_rules, row, action - k.PLAY)
            return Refusal("preparation", f"that {card} costs {price} and you have {row[k.PREPARATION]} preparation")
        pile = ("forecast", "hand", "supply")[role]
        return Refusal(pile, f"there is no {card} in the {pile}")

    def finishes(self, rows: Array) -> Array:
        rounds: Array = rows[:, TURN].astype(int) + 1
        return rounds

    def style_picks(self, style: str, rows: Array) -> Array:
        return styles.pick(style, self.packed_rules, rows, self.legal(rows))

    def describe(self, row: Array) -> str:
        return text.describe(self.public_state(row), self.rules, self.players)

    def picture(self, row: Array) -> Array:
        from hm_envs.games.mountain.picture import draw

        return draw(self.public_state(row), self.rules, self.players)

    def explain_rules(self) -> str:
        return text.explain_rules(self.rules, self.players)

    def facts(self, row: Array) -> dict[str, Any]:
        return facts.facts(self, row)

    def role(self, row: Array) -> str:
        return ROLES[int(row[PHASE])]

    def effect(self, row: Array, action: int) -> str:
        return facts.effect(self, row, action)

    def ending(self, row: Array) -> str:
        return facts.ending(self.public_state(row), self.rules)

    def read_draw(self, text: str) -> str:
        typed = text.strip().lower().removeprefix("draw").strip()
        return f"draw {completed(typed, 'card', CARDS + WEATHERS)}"

    def deal_name(self, row: Array) -> str:
        return design.deal_name(self.public_state(row))

    def parts(self) -> list[Part]:
        return design.parts(self.rules)

    def other_mixes(self) -> dict[str, dict[str, Any]]:
        # Whoever has set the counts knows their deck.
        return {} if self.changed_rules.keys() & self.deck_keys else design.other_mixes()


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
