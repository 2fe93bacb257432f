"""Healing Mountain as a picture: the route above, the two tracks, then a panel of cards for each role."""

from typing import Any

import numpy as np

from hm_envs.games.canvas import FAINT, GOLD, GREEN, HEADER, INK, MUTED, RUST, TEAL, WHITE, WIDTH, Canvas, Point
from hm_envs.games.mountain.rulebook import HealingMountain, title
from hm_envs.reporting.wording import counted

_HORIZON, _SCENE_BOTTOM = 184, 240
_CAMP_X, _MOUNTAIN_X, _ROUTE_Y = 128, 612, 168
_PILES = {"scout": "forecast", "navigator": "hand", "steward": "supply"}
_COLOURS = {
    "stride": TEAL,
    "dash": RUST,
    "rest": "#5b5393",
    "calm": "#96690a",
    "gust": "#4d5d6c",
    "tailwind": GREEN,
}


def draw(canvas: Canvas, table: dict[str, Any], facts: dict[str, Any], book: HealingMountain) -> None:
    """Draw what the table can see, below the header."""
    rules = book.rules
    _landscape(canvas, table["carrying"])
    _route(canvas, table, facts)
    if table["weather"]:
        canvas.box((12, 54, 176, 92), WHITE, INK, 8)
        _icon(canvas, (36, 73), table["weather"])
        canvas.text((62, 65), "Weather this round", 11, MUTED)
        canvas.text((62, 80), title(table["weather"]), 15, INK, "lm", 108)
    _track(canvas, 12, f"Round {table['round']} of {book.turns()}", table["round"], book.turns(), MUTED)
    preparation = f"Preparation {table['preparation']} of {rules.preparation_cap}"
    _track(canvas, 396, preparation, table["preparation"], rules.preparation_cap, TEAL)
    for index, (role, pile) in enumerate(_PILES.items()):
        left, active = 12 + 251 * index, table["role"] == role
        canvas.panel((left, 298, left + 242, 448), active)
        canvas.text((left + 12, 315), pile.title(), 16)
        owner = f"{role.title()}: Seat {table['seat'] + 1}" if active else role.title()
        canvas.text((left + 230, 316), owner, 13, INK if active else MUTED, "rm")
        # With new cards there is no room for the kinds that a pile lacks, and the rest may have to be narrower.
        kinds = {kind: count for kind, count in table[pile].items() if count or len(table[pile]) == 3}
        room = 225 / max(3, len(kinds))
        for slot, (kind, count) in enumerate(kinds.items()):
            _cards(canvas, left + 11 + room * slot, room - 9, kind, count, _effect(kind, book))
    action_stock, weather_stock = facts["action_stock"], facts["weather_stock"]
    canvas.text((14, 464), _deck("Weather", weather_stock, table["weather_discards"]), 12, MUTED, "lm", 364)
    canvas.text((WIDTH - 14, 464), _deck("Actions", action_stock, table["action_discards"]), 12, MUTED, "rm", 364)


def _landscape(canvas: Canvas, lifted: bool) -> None:
    canvas.gradient(HEADER, _HORIZON, "#bfe0ee", "#fdeccb")
    canvas.polygon([(540, 184), (606, 128), (630, 146), (668, 104), (720, 150), (768, 96), (768, 184)], "#b3c3d1")
    canvas.sea(_HORIZON, _SCENE_BOTTOM)
    canvas.polygon([(0, 172), (60, 170), (130, 182), (168, 204), (150, 224), (176, 240), (0, 240)], "#e6cf9a")
    canvas.polygon([(768, 172), (680, 172), (610, 182), (572, 206), (592, 222), (566, 240), (768, 240)], "#a5c48c")
    canvas.polygon([(-34, 0), (0, -50), (34, 0)], RUST, (58, 196))
    canvas.polygon([(-11, 0), (0, -30), (11, 0)], "#5c2417", (58, 196))
    canvas.line([(0, -48), (0, -66)], INK, 1.5, (58, 196))
    canvas.polygon([(0, -66), (15, -61), (0, -56)], GOLD, (58, 196))
    if lifted:
        canvas.polygon([(-66, 0), (-54, -18), (-20, -22), (14, -17), (52, -21), (66, 0)], "#7e9b72", (696, 198))
    else:
        _mountain(canvas, (696, 198), 1)
    canvas.text((58, 218), "Camp", 16, INK, "mm")
    canvas.text((696, 218), "Mountain", 16, INK, "mm")


def _mountain(canvas: Canvas, foot: Point, zoom: float) -> None:
    canvas.polygon([(-66, 0), (-34, -62), (-24, -54), (2, -116), (28, -66), (37, -73), (66, 0)], "#4f8463", foot, zoom)
    canvas.polygon([(2, -116), (28, -66), (37, -73), (66, 0), (16, 0), (-1, -52)], "#3a684f", foot, zoom)
    canvas.polygon([(2, -116), (18, -85), (8, -90), (1, -80), (-5, -90), (-11, -85)], WHITE, foot, zoom)
    for x, y in ((-36, -20), (-12, -40), (14, -22), (38, -32)):
        canvas.circle((foot[0] + x * zoom, foot[1] + y * zoom), 3.5 * zoom, GOLD)


def _route(canvas: Canvas, table: dict[str, Any], facts: dict[str, Any]) -> None:
    distance = facts["distance"]

    def place(space: float) -> Point:
        along = space / distance
        return _CAMP_X + (_MOUNTAIN_X - _CAMP_X) * along, _ROUTE_Y - 100 * along * (1 - along)

    for dot in range(60):
        canvas.circle(place(distance * dot / 60), 1.5, MUTED)
    for space in range(distance + 1):
        here = space == table["position"]
        canvas.circle(place(space), 17 if here else 12, GOLD if here else WHITE, INK, 2.5 if here else 1)
        canvas.text(place(space), str(space), 17 if here else 13, INK, "mm")
    x, y = place(table["position"])
    if table["carrying"]:
        _mountain(canvas, (x, y - 20), 0.4)
    if table["outcome"] is None:
        way = -1 if table["carrying"] else 1
        arrow = [(-13, -3), (3, -3), (3, -8), (15, 0), (3, 8), (3, 3), (-13, 3)]
        canvas.polygon([(way * dx, dy) for dx, dy in arrow], INK, (x, y + 28))
    costs = "Each edge costs {} outward, {} homeward".format(*facts["edge_costs"])
    canvas.box((250, 213, 494, 234), WHITE, None, 10)
    canvas.text((372, 223), costs, 12, INK, "mm", 230)


def _track(canvas: Canvas, left: float, label: str, value: int, size: int, colour: str) -> None:
    canvas.text((left + 2, 256), label, 15)
    step = 362 / max(size, 1)
    for cell in range(1, size + 1):
        x, filled = left + step * (cell - 1), cell <= value
        canvas.box((x, 269, x + step - 2, 289), colour if filled else WHITE, None if filled else FAINT, 3)
        if step >= 20:  # narrower cells leave the number to the label
            canvas.text((x + step / 2 - 1, 279), str(cell), 12, WHITE if filled else MUTED, "mm", step - 2)


def _cards(canvas: Canvas, left: float, width: float, kind: str, count: int, effect: str) -> None:
    """Draw all cards of one kind as one pile: a decision picks a kind, and any hand size fits."""
    top, middle, right, colour = 336, left + width / 2, left + width, _COLOURS.get(kind, INK)
    if not count:
        canvas.box((left, top, right, top + 102), None, FAINT, 6)
        canvas.text((middle, top + 51), f"no {title(kind)}", 11, MUTED, "mm", width - 6)
        return
    for shift in range(2 * min(count - 1, 2), -1, -2):
        canvas.box((left + shift, top - shift, right + shift, top + 102 - shift), WHITE, colour, 6, 1.5)
    canvas.box((left, top + 78, right, top + 102), colour, None, 6)
    _icon(canvas, (middle, top + 25), kind)
    canvas.text((middle, top + 52), title(kind), 14, INK, "mm", width - 4)
    lines = effect.replace(", gain", "\ngain").split("\n")
    for place, line in enumerate(lines):
        canvas.text(
            (middle, top + 67 + 9 * place - 3 * (len(lines) - 1)),
            line,
            10.5 - 2 * (len(lines) - 1),
            MUTED,
            "mm",
            width - 5,
        )
    canvas.text((middle, top + 90), f"x {count}", 15, WHITE, "mm")


def _icon(canvas: Canvas, at: Point, kind: str) -> None:
    colour, (x, y) = _COLOURS.get(kind, INK), at
    if kind not in _COLOURS:  # a new card shows its initial
        canvas.circle(at, 13, colour)
        canvas.text(at, kind[0].upper(), 16, WHITE, "mm")
    elif kind in ("stride", "dash"):
        for shift in (0,) if kind == "stride" else (-7, 7):
            canvas.polygon([(-9, -12), (-1, -12), (9, 0), (-1, 12), (-9, 12), (1, 0)], colour, (x + shift, y))
    elif kind == "rest":
        canvas.circle(at, 13, colour)
        canvas.circle((x + 7, y - 4), 11, WHITE)
    elif kind == "calm":
        canvas.circle(at, 7, GOLD, colour, 1.5)
        for angle in np.arange(8) * np.pi / 4:
            canvas.line([(reach * np.cos(angle), reach * np.sin(angle)) for reach in (10, 14)], colour, 2, at)
    elif kind == "gust":
        for row in (-9, 0, 9):
            canvas.line([(dx, row + (3 if dx % 12 else -3)) for dx in range(-12, 19, 6)], colour, 2.5, (x - 3, y))
    else:
        canvas.polygon([(-15, -2), (3, -2), (3, -11), (17, 0), (3, 11), (3, 2), (-15, 2)], colour, at)
        for row in (-7, 7):
            canvas.line([(-12, row), (-1, row)], colour, 2, at)


def _effect(kind: str, book: HealingMountain) -> str:
    if kind in book.weathers:
        return f"cost {first_edge:+}" if (first_edge := book.weathers[kind].first_edge) else "usual cost"
    _, edges, cost, gain = book.actions[kind]
    said = (
        edges and counted(edges, "edge"),
        cost and (f"+{cost}" if edges else f"cost {cost}"),
        gain and f"gain {gain}",
    )
    return ", ".join(filter(None, said)) or "no effect"  # type: ignore[arg-type]


def _deck(name: str, stock: int, discards: dict[str, int]) -> str:
    spent = ", ".join(f"{count} {title(kind)}" for kind, count in discards.items() if count)
    return f"{name}: {stock} face down. Discarded: {spent or 'none'}"
