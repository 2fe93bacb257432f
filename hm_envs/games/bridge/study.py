"""What a designer might ask of Bridge to Lanka."""

from collections.abc import Collection, Sequence

from hm_envs.engine.core import Array
from hm_envs.engine.study import Ablation, Study
from hm_envs.games.bridge.rulebook import DAYS, MATERIALS, TEACHING, BridgeToLanka, title


def order_name(order: Sequence[str]) -> str:
    return ", ".join(map(title, order))


class BridgeStudy(Study):
    def deal_name(self, row: Array) -> str:
        return order_name(self.game.public_state(row)["windows"])

    def ablations(self) -> list[Ablation]:
        book: BridgeToLanka = self.game.rulebook  # type: ignore[assignment]
        same = {order_name(order): order_name(order) for order in book.orders}
        found = [
            Ablation(f"Without {method}-led spans", forbidden=(f"build {method}",), deals=same) for method in MATERIALS
        ]
        if dealt := [window for window in list(book.limits)[1:] if any(window in order for order in book.orders)]:
            found += [_blanked(f"{title(window)} blanked", book, [window]) for window in dealt]
            found.append(_blanked("Every window blanked", book, dealt))
        if any(book.due[:-1]):
            # With nothing due before the end no position is ever lost early, so all the orders together are too many.
            order = TEACHING if TEACHING in book.orders else book.orders[0]
            where = "" if len(same) == 1 else " (teaching order)" if order == TEACHING else " (first order)"
            changes = {"commitments": [0] * (DAYS - 1) + [book.rules.spans], "windows": order}
            deals = {order_name(order): order_name(order)}
            found.append(Ablation(f"No commitments before day {DAYS}{where}", changes, deals=deals))
        return found


def _blanked(name: str, book: BridgeToLanka, blank: Collection[str]) -> Ablation:
    orders = [["none" if window in blank else window for window in order] for order in book.orders]
    deals = {order_name(old): order_name(new) for old, new in zip(book.orders, orders, strict=True)}
    return Ablation(name, {"windows": orders}, deals=deals)
