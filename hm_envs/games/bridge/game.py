"""Bridge to Lanka as a `Game`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from hm_envs.games.bridge import kernels as k
from hm_envs.games.bridge import moves, position, styles
from hm_envs.games.bridge import rules as r
from hm_envs.games.bridge.presenter import BridgePresenter
from hm_envs.games.bridge.rules import DAYS, MATERIALS, WINDOWS, BridgeRules
from hm_envs.games.bridge.study import BridgeStudy
from hm_envs.games.core import PHASE, TURN, Array
from hm_envs.games.game import Field, Game, digest_of
from hm_envs.games.state import State


class Bridge(Game):
    name = "bridge"
    title = "Bridge to Lanka"
    player_counts = (2, 3, 4)
    default_players = 2
    rules_type = BridgeRules
    kernels = k
    version = digest_of(Path(k.__file__))
    folder = Path(__file__).parent
    presenter_type, study_type = BridgePresenter, BridgeStudy
    finish_unit = "action"
    turn_unit = "day"
    deal_keys = ("windows",)
    forecast_fields = DAYS
    styles = styles.STYLES
    training_defaults: ClassVar[Mapping[str, Any]] = {"steps": 800_000, "shaping": True}
    steps_to_win = 480_000

    idle_action = k.PASS
    rules: BridgeRules

    def __init__(self, players: int | None = None, rules: Mapping[str, Any] | None = None) -> None:
        super().__init__(players, rules)
        actions = moves.moves(self.rules)
        self.action_names = tuple(move.name for move in actions)
        self.chance_names = tuple(" ".join(("windows", *order)) for order in dict.fromkeys(self.rules.orders))
        self.packed_rules = moves.pack(self.rules, self.players, actions)
        self.first_row = np.empty(k.ROW, np.int8)
        k.set_up(self.packed_rules, self.first_row)
        self.fields = _fields(self.rules)
        worksite = (field.most + 1 for field in self.fields[k.SEEN_WORKSITE : k.SEEN_WINDOWS])
        self.key_sizes = (1, DAYS, self.rules.actions_per_day, *worksite, *[len(WINDOWS)] * DAYS)
        self.full_progress = 3 * self.rules.spans
        self.deadline = DAYS * self.rules.actions_per_day

    def public_state(self, row: Array) -> dict[str, Any]:
        return position.public_state(self.rules, row, State(self, row).seat)

    def row_from(self, shown: Mapping[str, Any]) -> Array:
        return self.first_row if shown["windows"] is None else position.row_from(self.rules, shown)

    def finishes(self, rows: Array) -> Array:
        actions: Array = rows[:, TURN].astype(int) * self.rules.actions_per_day + rows[:, PHASE] + 1
        return actions

    def style_picks(self, style: str, rows: Array) -> Array:
        return styles.pick(style, self.packed_rules, rows, self.legal(rows))

    def with_history(self, row: Array) -> Array:
        """The missing materials tell how many spans are timber-led, though not which, and what the convoy used."""
        rules, built = self.rules, int(row[k.BUILT])
        gone = np.array([rules.stone, rules.timber]) - row[k.RESERVE_STONE : k.BUILT].reshape(3, 2).sum(axis=0)
        for led in range(built + 1):
            stone, timber = gone - np.dot([built - led, led], [rules.span_cost(method) for method in MATERIALS])
            if stone == 0 and 0 <= timber <= row[k.CONVOY] * rules.supply_cost:
                row[k.METHODS : k.METHODS + led], row[k.PROVISIONS] = 1, timber
                break
        return row

    def with_deal(self, outcome: str) -> Self:
        return self.variant(rules={"windows": outcome.split()[1:]})


def _fields(rules: BridgeRules) -> tuple[Field, ...]:
    reserve = (rules.stone - rules.depot_stone, rules.timber - rules.depot_timber)
    return (
        Field("players", 4, 4),
        Field("days_left", DAYS, DAYS),
        Field("actions_left_today", r.MAX_ACTIONS, rules.actions_per_day),
        *(Field(f"reserve_{material}", r.MAX_MATERIAL, reserve[i]) for i, material in enumerate(MATERIALS)),
        *(Field(f"depot_{material}", r.MAX_CAPACITY, rules.depot_capacity) for material in MATERIALS),
        *(Field(f"front_{material}", r.MAX_CAPACITY, rules.front_capacity) for material in MATERIALS),
        *(Field(name, r.MAX_SPANS, rules.spans) for name in ("built", "checked", "convoy")),
        *(Field(f"{window}_in_{day}_days", 1, 1) for day in range(DAYS) for window in WINDOWS[1:]),
    )
