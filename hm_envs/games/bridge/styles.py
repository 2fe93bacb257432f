"""Rule-of-thumb players of Bridge to Lanka. Each scores its legal actions by its traits, and takes the best.

Published scores rest on these habits: add a style rather than retune one.
They know a window by its limits, and a move by its verb and its load.
"""

from typing import NamedTuple

import numpy as np

from hm_envs.engine.core import OUTCOME, PHASE, PLAYING, TURN, Array, inner, kernel
from hm_envs.engine.layout import Layout
from hm_envs.games.bridge.rulebook import DAYS, MATERIALS, BridgeToLanka

EITHER, STONE_LED, TIMBER_LED = range(3)
UNSEEN, TODAY, AWAITED = range(3)


class Traits(NamedTuple):
    """Points, unless a comment says otherwise. A Pass scores 0, and the defaults make a sensible player."""

    # For each job, when it is of use.
    collect: int = 200
    deliver: int = 220
    build: int = 260
    check: int = 240
    supply: int = 250
    full_loads: int = 40  # against each piece by which a Collect or a Deliver falls short of a full one
    batches: int = 150  # against each span by which a Check or a Supply does
    mix: int = 6  # for each piece that suits the next few spans
    surplus: int = -1  # for each piece that the bridge won't need; above 0, it collects them too
    horizon: int = 12  # the most spans ahead that it fetches material for
    method: int = EITHER  # the spans that it plans for, while the material for them lasts
    windows: int = TODAY  # what it takes for a full load: the usual limit, today's, or tomorrow's if higher
    bargain: int = 0  # for a job whose limit is raised today
    alarm: int = 1  # it works only for the next commitment once it has fewer actions than this to spare


_STYLES = {
    "steady": (
        "Builds when it can, works in full loads and keeps an eye on the next commitment.",
        Traits(),
    ),
    "hasty": (
        "Rushes small loads to the front, and checks and moves the convoy even for a single span.",
        Traits(deliver=300, check=400, supply=500, full_loads=20),
    ),
    "cautious": (
        "Checks each span as soon as it is built.",
        Traits(check=600, collect=230),
    ),
    "myopic": (
        "Fetches material only for the next span, and never counts the actions left.",
        Traits(horizon=1, surplus=-10, alarm=-99),
    ),
    "hoarding": (
        "Tops up the depot before anything else, even with pieces that the bridge won't need.",
        Traits(collect=360, surplus=1),
    ),
    "stony": (
        "Plans every span as stone-led, and builds a timber-led one only when stuck.",
        Traits(method=STONE_LED),
    ),
    "woody": (
        "Plans every span as timber-led, and builds a stone-led one only when stuck.",
        Traits(method=TIMBER_LED),
    ),
    "oblivious": (
        "Ignores the work windows, keeping to the usual limits, and fills the front before it builds.",
        Traits(windows=UNSEEN, deliver=290, alarm=0),
    ),
    "opportunistic": (
        "Jumps at whichever job today's window favours, ready or not.",
        Traits(bargain=300),
    ),
    "patient": (
        "Waits for full loads, builds last, and holds work back when tomorrow's window is better for it.",
        Traits(windows=AWAITED, full_loads=100, batches=240, build=150),
    ),
    "dawdling": (
        "Goes on building, and leaves the checks and the convoy until a commitment is upon it.",
        Traits(collect=230, check=20, supply=10, batches=5),
    ),
    "careless": (
        "Hauls big loads without a look at the mix of stone and timber.",
        Traits(mix=0),
    ),
}
STYLES = {name: habit for name, (habit, _) in _STYLES.items()}

# The jobs, in the order in which material passes through them.
_JOBS = ("collect", "deliver", "build", "check", "supply", "pass")
_COLLECT, _DELIVER, _BUILD, _CHECK, _SUPPLY, _PASS = range(6)
# The columns of the table of actions.
_JOB, _SIZE, _STONE, _TIMBER = range(4)
# A row's plan says of each job: how it is liked, the size of a full action, the work left within the horizon, the work
# left for the next commitment, and, once the alarm is raised, the least that leaves one action fewer of that.
_LIKING, _FULL, _WANTED, _OWED, _STEP = range(5)

# The numbers of a position that the styles look at, which they copy out of the row in this order.
_LOOKED_AT = ("reserve", "depot", "front", "built", "checked", "convoy", "windows")
_RESERVE_STONE, _RESERVE_TIMBER, _DEPOT_STONE, _DEPOT_TIMBER, _FRONT_STONE, _FRONT_TIMBER = range(6)
_BUILT, _CHECKED, _CONVOY, _TODAY, _TOMORROW, _DAY, _ACTIONS_TAKEN = range(6, 13)

_NO_WINDOW = 0
_PLENTY = 64  # more than any amount of work
_NEXT_FEW = 3  # spans
_GRUDGING, _URGENT, _WINNING = 2, 1000, 10_000  # any useful work beats a Pass, and no habit passes up the win


@inner
def _last(actions: int) -> int:
    last = 0
    for shift in (32, 16, 8, 4, 2, 1):
        last += shift * int(actions >> (last + shift) != 0)
    return last


class _Pile(NamedTuple):
    stone: int
    timber: int


class _Bill(NamedTuple):
    """The least material that some work takes. With a choice of methods, `pieces` exceeds the sum of the others."""

    stone: int
    timber: int
    pieces: int


class _Bills(NamedTuple):
    stone_led: _Bill  # one span, by each method that it plans for
    timber_led: _Bill
    soon: _Bill  # the next few spans
    promised: _Bill  # the next commitment
    foreseen: _Bill  # all within its horizon


class _Rules(NamedTuple):
    spans: int
    actions_per_day: int
    front_capacity: int
    supply_cost: int
    stone_led: _Bill
    timber_led: _Bill
    due: Array  # by day


@inner
def _bill(one: _Bill, other: _Bill, spans: int, provisions: int) -> _Bill:
    return _Bill(
        spans * min(one.stone, other.stone),
        spans * min(one.timber, other.timber) + provisions,
        spans * min(one.pieces, other.pieces) + provisions,
    )


@inner
def _bill_to(rules: _Rules, row: Array, trips: Array, one: _Bill, other: _Bill, space: int) -> _Bill:
    """What it takes to build up to that space and bring the convoy there."""
    supplies = trips[_NO_WINDOW, _SUPPLY, max(0, space - row[_CONVOY])]
    return _bill(one, other, max(0, space - row[_BUILT]), supplies * rules.supply_cost)


@inner
def _lack(bill: _Bill, pile: _Pile) -> int:
    of_each = max(0, bill.stone - pile.stone) + max(0, bill.timber - pile.timber)
    return max(of_each, bill.pieces - pile.stone - pile.timber)


@inner
def _short_of_a_span(bills: _Bills, pile: _Pile) -> int:
    return min(_lack(bills.stone_led, pile), _lack(bills.timber_led, pile))


@inner
def _stock(row: Array, job: int) -> _Pile:
    """The material that is past that job: at the front, or for a Collect also in the depot."""
    stone, timber = np.int64(row[_FRONT_STONE]), np.int64(row[_FRONT_TIMBER])
    if job == _COLLECT:
        stone, timber = stone + row[_DEPOT_STONE], timber + row[_DEPOT_TIMBER]
    return _Pile(int(stone), int(timber))


@inner
def _work_left(row: Array, job: int, bill: _Bill, space: int) -> int:
    return _lack(bill, _stock(row, job)) if job <= _DELIVER else int(max(0, space - row[_BUILT + job - _BUILD]))


@inner
def _foresee(traits: Traits, rules: _Rules, row: Array, trips: Array, due: int) -> _Bills:
    spans, built = rules.spans, row[_BUILT]
    one, other = rules.stone_led, rules.timber_led
    if traits.method != EITHER:
        liked, stock = one if traits.method == STONE_LED else other, _stock(row, _COLLECT)
        unspent = _Pile(stock.stone + row[_RESERVE_STONE], stock.timber + row[_RESERVE_TIMBER])
        if not _lack(_bill_to(rules, row, trips, liked, liked, spans), unspent):
            one = other = liked
    return _Bills(
        one,
        other,
        _bill_to(rules, row, trips, one, other, min(spans, built + _NEXT_FEW)),
        _bill_to(rules, row, trips, one, other, due),
        _bill_to(rules, row, trips, one, other, min(spans, built + traits.horizon)),
    )


@inner
def _plan(traits: Traits, rules: _Rules, row: Array, limits: Array, trips: Array, plan: Array) -> _Bills:
    day, window = np.int64(row[_DAY]), row[_TODAY]
    while day < DAYS - 1 and rules.due[day] <= row[_CONVOY]:
        day += 1
    due, spare = rules.due[day], (day + 1 - row[_DAY]) * rules.actions_per_day - row[_ACTIONS_TAKEN]
    bills = _foresee(traits, rules, row, trips, due)
    seen = _NO_WINDOW if traits.windows == UNSEEN else window
    likings = (traits.collect, traits.deliver, traits.build, traits.check, traits.supply)
    for job in range(_PASS):
        full = limit = limits[seen, job]
        if traits.windows == AWAITED:
            full = max(full, limits[row[_TOMORROW], job])
        plan[_LIKING, job] = likings[job] + traits.bargain * (limit > limits[_NO_WINDOW, job])
        plan[_FULL, job] = full
        plan[_WANTED, job] = _work_left(row, job, bills.foreseen, rules.spans)
        plan[_OWED, job] = owed = _work_left(row, job, bills.promised, due)
        needed = trips[seen, job, min(owed, _PLENTY - 1)]
        plan[_STEP, job] = owed - (needed - 1) * limit if needed else _PLENTY
        spare -= needed
    if spare >= traits.alarm:
        for job in range(_PASS):
            plan[_STEP, job] = _PLENTY
    return bills


@inner
def _haul(traits: Traits, rules: _Rules, row: Array, plan: Array, bills: _Bills, job: int, load: _Pile) -> int:
    """The score of a Collect or a Deliver."""
    before, size = _stock(row, job), load.stone + load.timber
    after = _Pile(before.stone + load.stone, before.timber + load.timber)
    short, full, wanted = _short_of_a_span(bills, after), plan[_FULL, job], plan[_WANTED, job]
    if job == _DELIVER and wanted and traits.mix and after.stone + after.timber + short > rules.front_capacity:
        # The front would have no room for what its next span lacks.
        return -1 if row[_BUILT] < rules.spans else 1
    needed = wanted - _lack(bills.foreseen, after)
    hoards = job == _COLLECT and traits.surplus > 0
    if not needed and not hoards:
        # A bill is only a bound, so such a load may still bring a span nearer.
        return 1 if row[_BUILT] < rules.spans and short < _short_of_a_span(bills, before) else -1
    wasted = full - size if hoards else min(full, wanted) - needed
    lopsided = abs(after.stone - bills.soon.stone - after.timber + bills.soon.timber) >> 1
    score = plan[_LIKING, job] + traits.surplus * (size - needed) - traits.full_loads * max(0, wasted)
    score += traits.mix * (_lack(bills.soon, before) - _lack(bills.soon, after) - 2 * short - lopsided)
    step = plan[_STEP, job]
    pressing = size >= step and plan[_OWED, job] - _lack(bills.promised, after) >= step
    return int(max(score, _GRUDGING + needed) + _URGENT * pressing)


@inner
def _at_most(traits: Traits, plan: Array, job: int, size: int) -> int:
    """A bound on `_haul`, which saves scoring most of the loads."""
    wasted = max(0, min(plan[_FULL, job], plan[_WANTED, job]) - size)
    score = plan[_LIKING, job] + (traits.mix + max(0, traits.surplus)) * size - traits.full_loads * wasted
    return int(max(score, _GRUDGING + size) + _URGENT * (size >= plan[_STEP, job]))


@inner
def _build(traits: Traits, rules: _Rules, row: Array, plan: Array, bills: _Bills, cost: _Pile) -> int:
    span, front = _Bill(cost.stone, cost.timber, cost.stone + cost.timber), _stock(row, _DELIVER)
    if span != bills.stone_led and span != bills.timber_led:
        return _GRUDGING
    # It likes to leave provisions at the front, and a start on the span after.
    more = int(row[_BUILT] + 1 < rules.spans)
    kept = _bill(bills.stone_led, bills.timber_led, more, rules.supply_cost)
    lack = _lack(kept, _Pile(front.stone - span.stone, front.timber - span.timber))
    return int(plan[_LIKING, _BUILD] - traits.mix * lack + _URGENT * (plan[_STEP, _BUILD] == 1))


@inner
def _advance(traits: Traits, plan: Array, job: int, size: int) -> int:
    """The score of a Check or a Supply."""
    if job == _SUPPLY and size == plan[_WANTED, job]:
        return _WINNING
    score = plan[_LIKING, job] + size - traits.batches * max(0, min(plan[_FULL, job], plan[_WANTED, job]) - size)
    return int(max(score, _GRUDGING + size) + _URGENT * (size >= plan[_STEP, job]))


@kernel
def _pick(
    traits: Traits,
    rules: _Rules,
    rows: Array,
    picked: Array,
    fields: Array,
    actions: Array,
    limits: Array,
    trips: Array,
    row: Array,
    plan: Array,
) -> None:
    for i in range(len(rows)):
        legal = picked[i] & ((1 << len(actions)) - 1)  # a subclass's own moves come after those that it knows
        if rows[i, OUTCOME] != PLAYING or not legal or not picked[i] & (picked[i] - 1):
            continue
        for place in range(_DAY):
            row[place] = rows[i, fields[place]]
        row[_DAY], row[_ACTIONS_TAKEN] = rows[i, TURN], rows[i, PHASE] - 1
        bills = _plan(traits, rules, row, limits, trips, plan)
        best, liked = -2, 0
        while legal:
            action = _last(legal)  # the large loads come first, and rule out the small ones
            bit = 1 << action
            legal ^= bit
            job, size = actions[action, _JOB], actions[action, _SIZE]
            if job == _PASS:
                score = 0
            elif job == _BUILD:
                score = _build(
                    traits, rules, row, plan, bills, _Pile(actions[action, _STONE], actions[action, _TIMBER])
                )
            elif job > _BUILD:
                score = _advance(traits, plan, job, size)
            elif _at_most(traits, plan, job, size) < best:
                continue
            else:
                load = _Pile(actions[action, _STONE], actions[action, _TIMBER])
                score = _haul(traits, rules, row, plan, bills, job, load)
            if job != _PASS and size > plan[_FULL, job]:  # beyond what it takes for the limit
                score = min(score, 1)
            if score >= best:
                best, liked = score, bit if score > best else liked | bit
        picked[i] = liked


class Styles:
    """All the styles, under one set of rules."""

    def __init__(self, book: BridgeToLanka, layout: Layout) -> None:
        rules = book.rules
        stone_led, timber_led = (
            _Bill(own["stone"], own["timber"], sum(own.values())) for own in book.span_costs.values()
        )
        numbers = (rules.spans, rules.actions_per_day, rules.front_capacity, rules.supply_cost)
        self._rules = _Rules(*numbers, stone_led, timber_led, np.array(book.due))
        fields = np.array([field for name in _LOOKED_AT for field in layout.parts[name].span], np.uint16)
        actions = [
            (_JOBS.index(verb), size, *(pieces.get(kind, 0) for kind in MATERIALS))
            for verb, pieces, size, _ in book.actions.values()
        ]
        # By window and job: the limit, and the actions that each amount of work takes.
        limits = np.array(
            [(max(day.stone, day.timber), day.deliver, 1, day.check, day.supply) for day in book.limits.values()]
        )
        self._tables = fields, np.array(actions), limits, -(-np.arange(_PLENTY) // limits.clip(1)[:, :, None])

    def pick(self, style: str, rows: Array, legal: Array) -> Array:
        """The legal actions that the style likes best in each row, as bits."""
        picked, row = np.array(legal, np.int64), np.empty(_ACTIONS_TAKEN + 1, np.int8)
        _pick(_STYLES[style][1], self._rules, rows, picked, *self._tables, row, np.empty((_STEP + 1, _PASS), np.int64))
        return picked
