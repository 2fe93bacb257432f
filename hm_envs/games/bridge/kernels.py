"""The rules of Bridge to Lanka, over int8 rows.

An action is legal when today's window allows its size and it needs no more of any margin than the worksite has.
`moves.py` says what each action does, and packs that into the tables which these kernels read.
"""

import numpy as np

from hm_envs.games.core import (
    DEAL,
    FIRST_DECK,
    LOST,
    NOBODY,
    OUTCOME,
    PHASE,
    PLAYING,
    PROGRESS,
    REFUSED,
    RESULT,
    SEAT,
    TURN,
    WAIT,
    WON,
    Array,
    below,
    copy_numbers,
    inner,
    kernel,
    reseed,
    write_mask,
)

DAYS = 5

# The row. TURN is the day and PHASE the actions taken on it, both from 0.
RESERVE_STONE, RESERVE_TIMBER, DEPOT_STONE, DEPOT_TIMBER, FRONT_STONE, FRONT_TIMBER = range(3, 9)
BUILT, CHECKED, CONVOY = range(9, 12)
COMING = 12  # the windows from today on, so that orders which end alike lead to the same positions
KEY_FIELDS = 17
PROVISIONS, SPENT, METHODS = 17, 18, 22  # history: used timber, past days' windows, and 1 for a timber-led span
ROW = 40
UNDEALT = -1  # the PHASE before the deal

BUILD_STONE, BUILD_TIMBER, PASS = 28, 29, 36

# The packed rules: numbers, then tables. A set of actions is the bits of one number.
PLAYERS, SPANS, ACTIONS_PER_DAY, DEPOT_CAPACITY, FRONT_CAPACITY, ORDER_COUNT = range(6)
MARGINS, WORKSITE = 11, 9  # how many margins there are, and how many fields an action changes, from RESERVE_STONE on
STRIDE = 64  # more than any margin, and than the number of actions
START = 6  # [field] -> the worksite at set-up
DUE = START + WORKSITE  # [day] -> the space that the convoy must have reached
ALLOWED = DUE + DAYS  # [window] -> the actions within its limits
WITHIN = ALLOWED + 6  # [margin, amount] -> the actions that need no more than that
SPENDS = WITHIN + MARGINS * STRIDE  # [action] -> provisions used
EFFECT = SPENDS + STRIDE  # [action, field] -> change
ORDERS = EFFECT + STRIDE * WORKSITE  # [order, day] -> window

# The observation: players, days left, actions left today, the worksite, then five flags a day from today on.
SEEN_WORKSITE = 3
SEEN_WINDOWS = SEEN_WORKSITE + WORKSITE


@inner
def margins(rules: Array, row: Array) -> tuple[np.int64, ...]:
    """All that an action can use up. None of these may fall below zero."""
    return (
        np.int64(row[RESERVE_STONE]),
        np.int64(row[RESERVE_TIMBER]),
        np.int64(row[DEPOT_STONE]),
        np.int64(row[DEPOT_TIMBER]),
        np.int64(rules[DEPOT_CAPACITY] - row[DEPOT_STONE] - row[DEPOT_TIMBER]),
        np.int64(rules[FRONT_CAPACITY] - row[FRONT_STONE] - row[FRONT_TIMBER]),
        np.int64(rules[SPANS] - row[BUILT]),
        np.int64(row[BUILT] - row[CHECKED]),
        np.int64(row[CHECKED] - row[CONVOY]),
        np.int64(row[FRONT_STONE]),
        np.int64(row[FRONT_TIMBER]),
    )


@inner
def _legal(rules: Array, row: Array) -> int:
    if row[OUTCOME] != PLAYING:
        return 1 << PASS
    if row[PHASE] == UNDEALT:
        return 0
    bits = rules[np.uint64(ALLOWED + int(row[COMING]))]  # unsigned, which spares the check for a negative index
    have = margins(rules, row)
    for margin in range(MARGINS):
        bits &= rules[np.uint64(WITHIN + margin * STRIDE + have[margin])]
    return int(bits)


@inner
def _seat(rules: Array, row: Array) -> int:
    if row[OUTCOME] != PLAYING or row[PHASE] == UNDEALT:
        return NOBODY
    return int(np.uint8(row[TURN] + row[PHASE]) % np.uint8(rules[PLAYERS]))


@inner
def _close_day(rules: Array, row: Array) -> None:
    if row[CONVOY] < rules[DUE + row[TURN]]:
        row[OUTCOME] = LOST
        return
    row[SPENT + row[TURN]] = row[COMING]
    for day in range(DAYS - 1):
        row[COMING + day] = row[COMING + day + 1]
    row[COMING + DAYS - 1] = 0
    row[TURN] += 1
    row[PHASE] = 0


@inner
def _decide(rules: Array, row: Array, action: int) -> None:
    if action == BUILD_TIMBER:
        row[METHODS + row[BUILT]] = 1
    for field in range(WORKSITE):
        row[RESERVE_STONE + field] += rules[np.uint64(EFFECT + action * WORKSITE + field)]
    row[PROVISIONS] += rules[SPENDS + action]
    row[PHASE] += 1
    if row[CONVOY] == rules[SPANS]:
        row[OUTCOME] = WON
    elif row[PHASE] == rules[ACTIONS_PER_DAY]:
        _close_day(rules, row)


@inner
def set_up(rules: Array, row: Array) -> None:
    for field in range(ROW):
        row[field] = 0
    for field in range(WORKSITE):
        row[RESERVE_STONE + field] = rules[START + field]
    row[PHASE] = UNDEALT


@inner
def _lay_windows(rules: Array, row: Array, order: int) -> None:
    for day in range(DAYS):
        row[COMING + day] = rules[ORDERS + order * DAYS + day]
    row[PHASE] = 0


@inner
def _dealt(rules: Array, streams: Array) -> int:
    return below(streams, FIRST_DECK, rules[ORDER_COUNT])


@inner
def _same_order(rules: Array, one: int, other: int) -> bool:
    same = True
    for day in range(DAYS):
        same &= rules[ORDERS + one * DAYS + day] == rules[ORDERS + other * DAYS + day]
    return same


@inner
def _observe(rules: Array, row: Array, seen: Array) -> None:
    playing = row[OUTCOME] == PLAYING
    seen[0] = rules[PLAYERS]
    seen[1] = DAYS - row[TURN] if playing else 0
    seen[2] = rules[ACTIONS_PER_DAY] - max(0, row[PHASE]) if playing else 0
    copy_numbers(row, RESERVE_STONE, seen, SEEN_WORKSITE, WORKSITE)
    for flag in range(5 * DAYS):
        seen[SEEN_WINDOWS + flag] = 0
    if playing:
        for day in range(DAYS):
            if row[COMING + day]:
                seen[SEEN_WINDOWS + 5 * day + row[COMING + day] - 1] = 1


@inner
def _report(rules: Array, row: Array, report: Array, i: int) -> None:
    report[SEAT, i] = _seat(rules, row)
    report[RESULT, i] = row[OUTCOME]
    report[PROGRESS, i] = row[BUILT] + row[CHECKED] + row[CONVOY]


@kernel
def legal(rules: Array, rows: Array, bits: Array) -> None:
    for i in range(len(rows)):
        bits[i] = _legal(rules, rows[i])


@kernel
def apply(rules: Array, rows: Array, moves: Array) -> None:
    for i in range(len(rows)):
        if rows[i, PHASE] == UNDEALT:
            # The outcomes are the distinct orders, which lie first in the table.
            _lay_windows(rules, rows[i], moves[i])
        else:
            _decide(rules, rows[i], moves[i])


@kernel
def chance(rules: Array, rows: Array, chances: Array) -> None:
    for outcome in range(chances.shape[1]):
        listed = 0
        for order in range(rules[ORDER_COUNT]):
            listed += _same_order(rules, order, outcome)
        for i in range(len(rows)):
            chances[i, outcome] = listed / rules[ORDER_COUNT]


@kernel
def draw(rules: Array, rows: Array, streams: Array, outcomes: Array) -> None:
    for i in range(len(rows)):
        order, outcomes[i] = _dealt(rules, streams[i]), 0
        while not _same_order(rules, order, outcomes[i]):
            outcomes[i] += 1


@kernel
def observe(rules: Array, rows: Array, observations: Array) -> None:
    for i in range(len(rows)):
        _observe(rules, rows[i], observations[i])


@kernel
def recall(rules: Array, observations: Array, rows: Array) -> None:
    for i in range(len(rows)):
        seen, row = observations[i], rows[i]
        row[TURN] = DAYS - max(1, seen[1])
        row[PHASE] = rules[ACTIONS_PER_DAY] - seen[2]
        for field in range(WORKSITE):
            row[RESERVE_STONE + field] = seen[SEEN_WORKSITE + field]
        for flag in range(5 * DAYS):
            if seen[SEEN_WINDOWS + flag]:
                row[COMING + flag // 5] = 1 + flag % 5
        if seen[1] == 0:
            row[OUTCOME] = WON if row[CONVOY] == rules[SPANS] else LOST


@kernel
def status(rules: Array, rows: Array, report: Array) -> None:
    for i in range(len(rows)):
        _report(rules, rows[i], report, i)


@kernel
def step(
    rules: Array, rows: Array, streams: Array, actions: Array, observations: Array, masks: Array, report: Array
) -> None:
    """Play each game's action, and show the result. An illegal action changes nothing."""
    for i in range(len(rows)):
        row, action = rows[i], actions[i]
        if action == WAIT:
            continue
        report[REFUSED, i] = 0
        if action == DEAL:
            reseed(streams[i])
            set_up(rules, row)
            _lay_windows(rules, row, _dealt(rules, streams[i]))
        elif not _legal(rules, row) >> action & 1:
            report[REFUSED, i] = 1
        elif row[OUTCOME] == PLAYING:
            _decide(rules, row, action)
        _observe(rules, row, observations[i])
        write_mask(_legal(rules, row), masks[i])
        _report(rules, row, report, i)
