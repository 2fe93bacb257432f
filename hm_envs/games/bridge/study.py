"""What a designer might ask of Bridge to Lanka."""

from collections.abc import Collection, Sequence

from hm_envs.games.bridge.rules import DAYS, MATERIALS, TEACHING, BridgeRules
from hm_envs.games.core import Array
from hm_envs.games.study import Ablation, Study


def order_name(order: Sequence[str]) -> str:
    return ", ".join(map(_title, order))


class BridgeStudy(Study):
    def deal_name(self, row: Array) -> str:
        return order_name(self.game.public_state(row)["windows"])

    def ablations(self) -> list[Ablation]:
        rules: BridgeRules = self.game.rules
        same = {order_name(order): order_name(order) for order in rules.orders}
        found = [
            Ablation(f"Without {method}-led spans", forbidden=(f"build {method}",), deals=same) for method in MATERIALS
        ]
        if dealt := [window for window in TEACHING if any(window in order for order in rules.orders)]:
            found += [_blanked(f"{_title(window)} blanked", rules, [window]) for window in dealt]
            found.append(_blanked("Every window blanked", rules, dealt))
        if any(rules.due[:-1]):
            # With nothing due before the end no position is ever lost early, so all the orders together are too many.
            order = TEACHING if TEACHING in rules.orders else rules.orders[0]
            where = "" if len(same) == 1 else " (teaching order)" if order == TEACHING else " (first order)"
            changes = {"commitments": [0] * (DAYS - 1) + [rules.spans], "windows": order}
            deals = {order_name(order): order_name(order)}
            found.append(Ablation(f"No commitments before day {DAYS}{where}", changes, deals=deals))
        return found


def _blanked(name: str, rules: BridgeRules, blank: Collection[str]) -> Ablation:
    orders = [["none" if window in blank else window for window in order] for order in rules.orders]
    deals = {order_name(old): order_name(new) for old, new in zip(rules.orders, orders, strict=True)}
    return Ablation(name, {"windows": orders}, deals=deals)


def _title(window: str) -> str:
    return window.replace("_", " ").capitalize()
