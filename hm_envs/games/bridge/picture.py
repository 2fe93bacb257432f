"""Bridge to Lanka as a picture: the crossing above, the flow of materials, then the five days."""

from typing import Any

from hm_envs.games.bridge.rulebook import BridgeToLanka
from hm_envs.games.bridge.text import actions_today, todays_limits, window_effects, window_title
from hm_envs.games.canvas import FAINT, GOLD, GREEN, HEADER, INK, MUTED, RUST, WHITE, WIDTH, Box, Canvas, Point

_HORIZON, _DECK, _SCENE_BOTTOM = 112, 134, 220
_SHORE_X, _LANKA_X = 90, 678
_STONE, _STONE_EDGE = "#b4bcc4", "#566069"
_TIMBER, _TIMBER_EDGE = "#d39a58", "#74481c"


def draw(canvas: Canvas, table: dict[str, Any], book: BridgeToLanka) -> None:
    """Draw what the table can see, below the header."""
    rules = book.rules
    _landscape(canvas)
    _crossing(canvas, table, book)
    _store(canvas, 12, "Reserve", table["reserve"], None)
    _store(canvas, 284, "Depot", table["depot"], rules.depot_capacity)
    _store(canvas, 556, "Front", table["front"], rules.front_capacity)
    for x, verb in ((248, "collect"), (520, "deliver")):
        canvas.text((x, 266), verb, 13, MUTED, "mm")
        canvas.polygon([(-22, -3), (10, -3), (10, -9), (24, 0), (10, 9), (10, 3), (-22, 3)], MUTED, (x, 286))
    for day in range(1, len(book.due) + 1):
        _day(canvas, table, book, day)
    if table["seat"] is not None:
        canvas.text((14, 464), todays_limits(table, book), 12, INK, "lm", 520)
    canvas.text((WIDTH - 14, 464), f"Provisions used: {table['provisions_used']} timber", 12, MUTED, "rm")


def _landscape(canvas: Canvas) -> None:
    canvas.gradient(HEADER, _HORIZON, "#bfe0ee", "#fdeccb")
    canvas.sea(_HORIZON, _SCENE_BOTTOM)
    canvas.polygon([(0, 104), (52, 112), (90, 132), (90, 166), (78, 190), (88, 220), (0, 220)], "#e6cf9a")
    canvas.polygon([(690, 126), (718, 88), (734, 98), (752, 74), (768, 86), (768, 126)], "#4f8463")
    canvas.polygon([(768, 108), (712, 112), (678, 132), (678, 166), (690, 192), (680, 220), (768, 220)], "#a5c48c")
    canvas.text((42, 176), "Shore", 16, INK, "mm")
    canvas.text((728, 176), "Lanka", 16, INK, "mm")


def _crossing(canvas: Canvas, table: dict[str, Any], book: BridgeToLanka) -> None:
    rules = book.rules
    step = (_LANKA_X - _SHORE_X) / rules.spans

    def middle(space: int) -> float:
        return _SHORE_X + step * (space - 0.5) if space else _SHORE_X / 2

    for space in range(1, rules.spans + 1):
        x = middle(space)
        box = (x - step / 2 + 1, _DECK, x + step / 2 - 1, _DECK + 30)
        if space <= len(table["spans"]):
            _span(canvas, box, table["spans"][space - 1])
        else:
            canvas.box(box, None, WHITE, 3)
        checked = space <= table["checked"]
        width = 19 if checked else 11
        canvas.box((x - width, 170, x + width, 190), GREEN if checked else WHITE, WHITE, 10)
        canvas.text((x - 7 * checked, 180), str(space), 13, WHITE if checked else INK, "mm")
        if checked:
            canvas.line([(3, 0), (6, 4), (13, -5)], WHITE, 2, (x, 180))
        # Of several days that ask for one space, only the first can be missed.
        if space in book.due:
            words = f"{'due ' if step >= 70 else ''}day {book.due.index(space) + 1}"
            reach = 33 if step >= 70 else 21
            canvas.box((x - reach, 196, x + reach, 214), GOLD, None, 4)
            canvas.text((x, 205), words, 12, INK, "mm")
    _convoy(canvas, (middle(table["convoy"]), _DECK))
    canvas.text((14, 56), f"Convoy at {table['convoy']} of {rules.spans}", 14)
    costs = (
        f"Stone-led: {rules.stone_span_stone} stone + {rules.stone_span_timber} timber     "
        f"Timber-led: {rules.timber_span_stone} stone + {rules.timber_span_timber} timber     "
        f"Supply: {rules.supply_cost} timber"
    )
    canvas.text((WIDTH - 14, 56), costs, 12, INK, "rm")


def _span(canvas: Canvas, box: Box, method: str) -> None:
    """Draw masonry or a truss, so that the methods differ in pattern as well as colour."""
    left, top, right, bottom = box
    bays = max(2, round((right - left) / 24))
    bay, waist = (right - left) / bays, (top + bottom) / 2
    if method == "stone":
        canvas.box(box, _STONE, _STONE_EDGE, 3, 1.5)
        canvas.line([(left, waist), (right - 1, waist)], _STONE_EDGE)
        for joint in range(1, 2 * bays):
            x = left + bay * joint / 2
            canvas.line([(x, waist), (x, top if joint % 2 else bottom - 1)], _STONE_EDGE)
    else:
        canvas.box(box, _TIMBER, _TIMBER_EDGE, 3, 1.5)
        canvas.line([(left, top + 6), (right - 1, top + 6)], _TIMBER_EDGE, 1.5)
        truss = [(left + bay * joint / 2, top + 6 if joint % 2 else bottom - 2) for joint in range(2 * bays + 1)]
        canvas.line(truss, _TIMBER_EDGE, 1.5)


def _convoy(canvas: Canvas, ground: Point) -> None:
    x, y = ground
    for dx, dy in ((-11, -28), (11, -28), (0, -34)):
        canvas.circle((x + dx, y + dy), 9, WHITE, INK, 1.5)
    canvas.line([(18, -16), (31, -21)], INK, 2, ground)
    canvas.box((x - 22, y - 27, x + 22, y - 10), RUST, INK, 3, 1.5)
    for dx in (-12, 12):
        canvas.circle((x + dx, y - 8), 8, GOLD, INK, 2)
        canvas.circle((x + dx, y - 8), 2, INK)


def _store(canvas: Canvas, left: float, name: str, counts: dict[str, int], capacity: int | None) -> None:
    canvas.panel((left, 230, left + 200, 324))
    canvas.text((left + 12, 247), name, 16)
    if capacity is not None:
        held = sum(counts.values())
        canvas.text((left + 188, 248), f"{'full, ' * (held == capacity)}{held} of {capacity}", 13, MUTED, "rm")
    for y, material in ((275, "stone"), (303, "timber")):
        count = counts[material]
        canvas.text((left + 33, y), str(count), 18, INK, "rm")
        canvas.text((left + 38, y + 1), material, 12, MUTED)
        # A long row overlaps, and stops at 16; the number beside it is exact.
        shown = min(count, 16)
        for piece in range(shown):
            x = left + 89 + piece * min(18, 92 / max(shown - 1, 1))
            if material == "stone":
                canvas.box((x - 7, y - 7, x + 8, y + 8), _STONE, _STONE_EDGE, 3)
            else:
                canvas.circle((x, y), 8, _TIMBER, _TIMBER_EDGE)
                canvas.circle((x, y), 3.5, None, _TIMBER_EDGE)


def _day(canvas: Canvas, table: dict[str, Any], book: BridgeToLanka, day: int) -> None:
    rules = book.rules
    left, past = 12 + 150.5 * (day - 1), day < table["day"]
    window = table["windows"] and table["windows"][day - 1]
    canvas.panel((left, 334, left + 142, 448), day == table["day"] and bool(window))
    canvas.text((left + 11, 350), f"Day {day}", 13, MUTED)
    if due := book.due[day - 1]:
        canvas.box((left + 54, 341, left + 134, 359), FAINT if past else GOLD, None, 4)
        canvas.text((left + 94, 350), f"convoy to {due}", 12, INK, "mm", 74)
    canvas.text((left + 11, 374), window_title(window) if window else "?", 17, MUTED if past else INK, "lm", 124)
    effects = window_effects(window, book) if window else []
    if len(effects) > 2:  # a new window may set more limits than the card has lines
        effects = [", ".join(effects[: len(effects) // 2]), ", ".join(effects[len(effects) // 2 :])]
    for row, effect in enumerate(effects):
        canvas.text((left + 11, 394 + 15 * row), f"limit: {effect}", 12, MUTED, "lm", 124)
    spent = rules.actions_per_day if past else actions_today(table, book) if day == table["day"] else 0
    step = min(18, 122 / rules.actions_per_day)
    for action in range(rules.actions_per_day):
        at, radius = (left + 10 + step * (action + 0.5), 432), min(6.5, step / 2 - 1)
        if action < spent:
            canvas.line([(-radius, radius), (radius, -radius)], MUTED, 1, at)
            canvas.circle(at, radius, None, MUTED)
        else:
            canvas.circle(at, radius, INK)
