"""What a designer might ask of Bridge to Lanka."""

from collections.abc import Collection, Sequence

from hm_envs.games.bridge.rules import DAYS, MATERIALS, TEACHING, BridgeRules
from hm_envs.games.game import Part


def order_name(order: Sequence[str]) -> str:
    return ", ".join(map(_title, order))


def parts(rules: BridgeRules) -> list[Part]:
    same = {order_name(order): order_name(order) for order in rules.orders}
    found = [Part(f"Without {method}-led spans", forbidden=(f"build {method}",), deals=same) for method in MATERIALS]
    if dealt := [window for window in TEACHING if any(window in order for order in rules.orders)]:
        found += [_blanked(f"{_title(window)} blanked", rules, [window]) for window in dealt]
        found.append(_blanked("Every window blanked", rules, dealt))
    if any(rules.due[:-1]):
        # With nothing due before the end no position is ever lost early, so all the orders together are too many.
        order = TEACHING if TEACHING in rules.orders else rules.orders[0]
        where = "" if len(same) == 1 else " (teaching order)" if order == TEACHING else " (first order)"
        changes = {"commitments": [0] * (DAYS - 1) + [rules.spans], "windows": order}
        deals = {order_name(order): order_name(order)}
        found.append(Part(f"No commitments before day {DAYS}{where}", changes, deals=deals))
    return found


def _blanked(name: str, rules: BridgeRules, blank: Collection[str]) -> Part:
    orders = [["none" if window in blank else window for window in order] for order in rules.orders]
    deals = {order_name(old): order_name(new) for old, new in zip(rules.orders, orders, strict=True)}
    return Part(name, {"windows": orders}, deals=deals)


def _title(window: str) -> str:
    return window.replace("_", " ").capitalize()
