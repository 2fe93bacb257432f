"""Healing Mountain as a `Game`: its rulebook, with the observation, the board and the styles that go with it."""

from collections.abc import Mapping
from functools import cached_property, partial
from operator import eq
from pathlib import Path
from typing import Any

from hm_envs.engine.core import PHASE, TURN, Array
from hm_envs.engine.game import Game
from hm_envs.engine.layout import Layout
from hm_envs.engine.observation import Field, Seen
from hm_envs.engine.position import Position
from hm_envs.games.mountain import position as table
from hm_envs.games.mountain.presenter import MountainPresenter
from hm_envs.games.mountain.rulebook import ACTIONS, MOST_CARDS, ROLES, WEATHERS, HealingMountain
from hm_envs.games.mountain.study import MountainStudy
from hm_envs.games.mountain.styles import STYLES, Styles


class Mountain(Game):
    rulebook_type = HealingMountain
    rulebook: HealingMountain
    name, title, is_ours = HealingMountain.name, HealingMountain.title, True
    folder = Path(__file__).parent
    presenter_type, study_type = MountainPresenter, MountainStudy
    styles = STYLES
    idle_move = "pause"
    caveat = "The mix of cards in each deck is assumed: the publisher's guide gives only the decks' sizes."

    @classmethod
    def observation(cls, rulebook: HealingMountain, layout: Layout) -> list[Seen]:
        """The numbers of new cards come last, so that a policy for the published game finds its own where they were."""
        rules, limits = rulebook.rules, {name: getattr(key, "most", 0) for name, key in cls.rule_keys.items()}

        def number(name: str, source: int, limit: int) -> Seen:
            return Seen(Field(name, limit, layout.numbers[source].most), source)

        def pile(name: str, part: str, cards: Any, limit: int) -> list[Seen]:
            return [number(f"{name}_{card}", layout.parts[part].fields[card], limit) for card in cards]

        def of_cards(weathers: Any, actions: Any) -> list[Seen]:
            chosen, deck = layout.parts["weather"].fields, rulebook.weather_deck
            return [
                *(
                    Seen(Field(f"weather_{card}", 1, min(1, deck[card])), chosen, partial(eq, card))
                    for card in weathers
                ),
                *pile("forecast", "forecast", weathers, limits["forecast_size"]),
                *pile("hand", "hand", actions, limits["hand_size"]),
                *pile("supply", "supply", actions, limits["supply_size"]),
                *pile("stock", "action_stock", actions, MOST_CARDS),
                *pile("stock", "weather_stock", weathers, MOST_CARDS),
            ]

        flight = {"carrying": 1, "edges_left": limits["distance"], "preparation": limits["preparation_cap"]}
        return [
            Seen(Field("rounds_left", limits["rounds"], rules.rounds), TURN, lambda turn: rules.rounds - turn, True),
            *(Seen(Field(role, 1, 1), PHASE, partial(eq, role)) for role in ROLES),
            *(number(name, layout.parts[name].fields, limit) for name, limit in flight.items()),
            *of_cards(WEATHERS, ACTIONS),
            *of_cards(rules.new_weather, rules.new_actions),
        ]

    @classmethod
    def steps_of_progress(cls, rulebook: HealingMountain) -> int:
        return int(2 * rulebook.rules.distance)

    @property
    def card_keys(self) -> dict[str, str]:
        published = {card: f"{card}_cards" for card in ACTIONS + WEATHERS}
        tables = ("new_actions", "new_weather")
        return published | {card: f"{key}.{card}.cards" for key in tables for card in getattr(self.rules, key)}

    def shown(self, position: Position) -> dict[str, Any]:
        return table.shown(self.rulebook, position)

    def position_from(self, shown: Mapping[str, Any]) -> Position:
        return table.position_from(self.rulebook, shown)

    def check_position(self, shown: Mapping[str, Any], position: Position) -> None:
        table.check(self.rulebook, shown, position)

    def with_history(self, row: Array) -> Array:
        position = self.position(row)
        position.weather_shown = position.weather
        return self.row_of(position)

    @cached_property
    def _players_by_thumb(self) -> Styles:
        return Styles(self.rulebook, self.layout, self.action_names, self.position(self.first_row))

    def style_picks(self, style: str, rows: Array) -> Array:
        return self._players_by_thumb.pick(style, rows, self.legal(rows))
