"""Bridge to Lanka as a `Game`: its rulebook, with the observation, the board and the styles that go with it."""

from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from operator import eq
from pathlib import Path
from typing import Any, Self

from hm_envs.engine.core import PHASE, TURN, Array
from hm_envs.engine.game import Game
from hm_envs.engine.layout import Layout
from hm_envs.engine.observation import Field, Seen
from hm_envs.engine.position import Position
from hm_envs.games.bridge import position as table
from hm_envs.games.bridge.presenter import BridgePresenter
from hm_envs.games.bridge.rulebook import DAYS, MATERIALS, MOST_PIECES, MOST_ROOM, MOST_SPANS, TEACHING, BridgeToLanka
from hm_envs.games.bridge.study import BridgeStudy
from hm_envs.games.bridge.styles import STYLES, Styles


class Bridge(Game):
    rulebook_type = BridgeToLanka
    rulebook: BridgeToLanka
    name, title, is_ours = BridgeToLanka.name, BridgeToLanka.title, True
    default_players = 2
    folder = Path(__file__).parent
    presenter_type, study_type = BridgePresenter, BridgeStudy
    styles = STYLES
    idle_move = "pass"
    finish_unit = "action"
    deal_keys = ("windows",)

    @classmethod
    def observation(cls, rulebook: BridgeToLanka, layout: Layout) -> list[Seen]:
        """The flags of new windows come last, so that a policy for the published game finds its own where they were."""
        rules, parts = rulebook.rules, layout.parts
        actions, most_actions = rules.actions_per_day, getattr(cls.rule_keys["actions_per_day"], "most", 0)
        reserve = {"stone": rules.stone - rules.depot_stone, "timber": rules.timber - rules.depot_timber}

        def area(name: str, limit: int, most: Mapping[str, int]) -> list[Seen]:
            return [Seen(Field(f"{name}_{kind}", limit, most[kind]), parts[name].fields[kind]) for kind in MATERIALS]

        def flags(windows: Iterable[str]) -> list[Seen]:
            days = enumerate(layout.forecast)
            return [
                Seen(Field(f"{own}_in_{day}_days", 1, 1), at, partial(eq, own), True)
                for day, at in days
                for own in windows
            ]

        return [
            Seen(Field("days_left", DAYS, DAYS), TURN, lambda day: DAYS - day, True),
            Seen(
                Field("actions_left_today", most_actions, actions), PHASE, lambda now: actions + 1 - max(1, now), True
            ),
            *area("reserve", MOST_PIECES, reserve),
            *area("depot", MOST_ROOM, dict.fromkeys(MATERIALS, rules.depot_capacity)),
            *area("front", MOST_ROOM, dict.fromkeys(MATERIALS, rules.front_capacity)),
            *(
                Seen(Field(name, MOST_SPANS, rules.spans), parts[name].fields)
                for name in ("built", "checked", "convoy")
            ),
            *flags(TEACHING),
            *flags(rules.new_windows),
        ]

    @classmethod
    def steps_of_progress(cls, rulebook: BridgeToLanka) -> int:
        return int(3 * rulebook.rules.spans)

    @property
    def deadline(self) -> int:
        return int(DAYS * self.rules.actions_per_day)

    def finishes(self, rows: Array) -> Array:
        actions: Array = rows[:, TURN].astype(int) * self.rules.actions_per_day + rows[:, PHASE]
        return actions

    @cached_property
    def chance_names(self) -> tuple[str, ...]:
        draws, orders = self.tables.questions.draws, {" ".join(order) for order in self.rulebook.orders}
        return tuple(f"{'windows' if draw in orders else 'draw'} {draw}" for draw in draws)

    def with_deal(self, outcome: str) -> Self:
        return self.variant(rules={"windows": outcome.split()[1:]})

    def shown(self, position: Position) -> dict[str, Any]:
        return table.shown(self.rulebook, position)

    def position_from(self, shown: Mapping[str, Any]) -> Position:
        return self.position(self.first_row) if shown["windows"] is None else table.position_from(self.rulebook, shown)

    def check_position(self, shown: Mapping[str, Any], position: Position) -> None:
        if shown["windows"] is not None:
            table.check(self.rulebook, shown, position)

    def with_history(self, row: Array) -> Array:
        """The missing materials tell how many spans are timber-led, though not which, and what the convoy used."""
        position, rules, costs = self.position(row), self.rules, self.rulebook.span_costs
        areas = (position.reserve, position.depot, position.front)
        for led in range(position.built + 1):
            methods = ["timber"] * led + ["stone"] * (position.built - led)
            stone, timber = (
                getattr(rules, kind) - sum(area[kind] for area in areas) - sum(costs[own][kind] for own in methods)
                for kind in MATERIALS
            )
            if stone == 0 and 0 <= timber <= position.convoy * rules.supply_cost:
                position.methods, position.provisions_used = methods + ["stone"] * (rules.spans - len(methods)), timber
                break
        return self.row_of(position)

    @cached_property
    def _players_by_thumb(self) -> Styles:
        return Styles(self.rulebook, self.layout)

    def style_picks(self, style: str, rows: Array) -> Array:
        return self._players_by_thumb.pick(style, rows, self.legal(rows))
