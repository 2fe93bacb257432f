"""Ford behind the Game protocol."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pydantic

from hm_envs._settings import Settings, Whole
from hm_envs.games.canvas import Canvas
from hm_envs.games.core import OUTCOME, OUTCOMES, PHASE, TURN, Array
from hm_envs.games.ford import kernels as k
from hm_envs.games.game import Field, Game, Part, Refusal
from hm_envs.games.state import State, completed, one_of, whole

LIMIT = 30
CURRENTS = ("slow", "swift")


class FordRules(Settings):
    rounds: Whole = pydantic.Field(5, ge=1, le=LIMIT)
    stones: Whole = pydantic.Field(10, ge=1, le=LIMIT)
    breath: Whole = pydantic.Field(3, ge=0, le=LIMIT)


class Ford(Game):
    name, title = "ford", "Ford"
    player_counts, default_players = (1, 2), 2
    rules_type = FordRules
    kernels = k
    finish_unit = turn_unit = "round"
    styles: ClassVar[Mapping[str, str]] = {"hasty": "Leaps whenever it can."}
    rule_help: ClassVar[Mapping[str, str]] = {"rounds": "Rounds to cross", "stones": "Stones", "breath": "Full breath"}
    epilogue = "The river flows on."

    action_names = ("step", "leap", "rest")
    chance_names = tuple(f"draw {current}" for current in CURRENTS)
    idle_action = k.REST

    def __init__(self, players: int | None = None, rules: Mapping[str, Any] | None = None) -> None:
        super().__init__(players, rules)
        rounds, stones, breath = self.rules.rounds, self.rules.stones, self.rules.breath
        self.packed_rules = np.array([self.players, rounds, stones, breath], np.int64)
        self.first_row = np.empty(k.ROW, np.int8)
        k.set_up(self.packed_rules, self.first_row)
        self.fields = (
            Field("players", 2, 2),
            Field("rounds_left", LIMIT, rounds),
            Field("stones_left", LIMIT, stones),
            Field("breath", LIMIT, breath),
            Field("swift", 1, 1),
        )
        self.key_sizes = (1, rounds, 2, stones + 1, breath + 1, 2)
        self.full_progress, self.deadline = stones, rounds

    def public_state(self, row: Array) -> dict[str, Any]:
        state = State(self, row)
        return {
            "outcome": state.outcome,
            "seat": state.seat,
            "round": int(row[TURN]) + 1,
            "stones_left": int(row[k.STONES_LEFT]),
            "breath": int(row[k.BREATH]),
            "current": CURRENTS[row[k.SWIFT]] if row[PHASE] == k.DECIDING else None,
        }

    def row_from(self, table: Mapping[str, Any]) -> Array:
        row, current = self.first_row.copy(), one_of(table["current"], "current", (None, *CURRENTS))
        row[OUTCOME] = one_of(table["outcome"], "outcome", OUTCOMES)
        row[TURN] = whole(table["round"], "round", self.rules.rounds, 1) - 1
        row[k.STONES_LEFT] = whole(table["stones_left"], "stones_left", self.rules.stones)
        row[k.BREATH] = whole(table["breath"], "breath", self.rules.breath)
        row[PHASE], row[k.SWIFT] = current > 0, current == 2
        return row

    def refusal(self, row: Array, action: int) -> Refusal:
        return Refusal("breath", f"a leap costs {k.leap_cost(row)} breath and you have {row[k.BREATH]}")

    def finishes(self, rows: Array) -> Array:
        return rows[:, TURN].astype(int) + 1

    def style_picks(self, style: str, rows: Array) -> Array:
        legal = self.legal(rows)
        return np.select([legal & 1 << k.LEAP > 0, legal & 1 << k.STEP > 0], [1 << k.LEAP, 1 << k.STEP], legal)

    def describe(self, row: Array) -> str:
        return "Round {round}: {stones_left} stones left, {breath} breath, current {current}".format(
            **self.public_state(row)
        )

    def picture(self, row: Array) -> Array:
        canvas = Canvas()
        canvas.text((24, 240), self.describe(row), 24)
        return canvas.pixels()

    def explain_rules(self) -> str:
        return (
            f"Cross {self.rules.stones} stones in {self.rules.rounds} rounds. A step crosses one. A leap crosses three "
            "and costs 1 breath, or 2 in a swift current. A rest restores all breath."
        )

    def facts(self, row: Array) -> dict[str, Any]:
        return {"leap_cost": k.leap_cost(row)}

    def role(self, row: Array) -> str:
        return "player"

    def effect(self, row: Array, action: int) -> str:
        after = State(self, row)
        after.apply(action)
        return "leaves {stones_left} stones and {breath} breath".format(**after.public_state())

    def ending(self, row: Array) -> str:
        return ("", "The party is across.", "This plan ran out of rounds.")[row[OUTCOME]]

    def read_draw(self, text: str) -> str:
        return f"draw {completed(text.lower().removeprefix('draw').strip(), 'current', CURRENTS)}"

    def deal_name(self, row: Array) -> str:
        return f"a {CURRENTS[row[k.SWIFT]]} start"

    def parts(self) -> list[Part]:
        return [Part("Without resting", forbidden=("rest",))]
