"""The rules of Ford. Each round the current is drawn, and then one seat steps, leaps or rests."""

from hm_envs.games import core
from hm_envs.games.core import LOST, NOBODY, OUTCOME, PHASE, PLAYING, TURN, WON, Array, inner, kernel

STONES_LEFT, BREATH, SWIFT = 3, 4, 5  # the row, after the three fields that every game has
ROW = 8
DRAWING, DECIDING = 0, 1
STEP, LEAP, REST = range(3)
PLAYERS, ROUNDS, STONES, MOST_BREATH = range(4)  # the packed rules
SWIFT_ONE_IN = 3


@inner
def leap_cost(row: Array) -> int:
    return 1 + int(row[SWIFT])


@inner
def _legal(row: Array) -> int:
    if row[OUTCOME] != PLAYING:
        return 1 << REST
    if row[PHASE] == DRAWING:
        return 0
    return 1 << STEP | int(row[BREATH] >= leap_cost(row)) << LEAP | 1 << REST


@inner
def _apply(rules: Array, row: Array, move: int) -> None:
    if row[PHASE] == DRAWING:
        row[SWIFT], row[PHASE] = move, DECIDING
        return
    if move == REST:
        row[BREATH] = rules[MOST_BREATH]
    elif move == LEAP:
        row[BREATH] -= leap_cost(row)
    row[STONES_LEFT] = max(0, row[STONES_LEFT] - (1, 3, 0)[move])
    row[SWIFT], row[PHASE] = 0, DRAWING
    if row[STONES_LEFT] == 0:
        row[OUTCOME] = WON
    elif row[TURN] + 1 == rules[ROUNDS]:
        row[OUTCOME] = LOST
    else:
        row[TURN] += 1


@inner
def set_up(rules: Array, row: Array) -> None:
    for field in range(ROW):
        row[field] = 0
    row[STONES_LEFT], row[BREATH] = rules[STONES], rules[MOST_BREATH]


@inner
def _observe(rules: Array, row: Array, seen: Array) -> None:
    seen[0] = rules[PLAYERS]
    seen[1] = rules[ROUNDS] - row[TURN] if row[OUTCOME] == PLAYING else 0
    seen[2], seen[3], seen[4] = row[STONES_LEFT], row[BREATH], row[SWIFT]


@inner
def _report(rules: Array, row: Array, report: Array, i: int) -> None:
    report[core.SEAT, i] = row[TURN] % rules[PLAYERS] if row[PHASE] == DECIDING else NOBODY
    report[core.RESULT, i] = row[OUTCOME]
    report[core.PROGRESS, i] = rules[STONES] - row[STONES_LEFT]


@kernel
def legal(rules: Array, rows: Array, bits: Array) -> None:
    for i in range(len(rows)):
        bits[i] = _legal(rows[i])


@kernel
def apply(rules: Array, rows: Array, moves: Array) -> None:
    for i in range(len(rows)):
        _apply(rules, rows[i], moves[i])


@kernel
def chance(rules: Array, rows: Array, chances: Array) -> None:
    for i in range(len(rows)):
        chances[i, 0], chances[i, 1] = 1 - 1 / SWIFT_ONE_IN, 1 / SWIFT_ONE_IN


@kernel
def observe(rules: Array, rows: Array, observations: Array) -> None:
    for i in range(len(rows)):
        _observe(rules, rows[i], observations[i])


@kernel
def recall(rules: Array, observations: Array, rows: Array) -> None:
    for i in range(len(rows)):
        seen, row = observations[i], rows[i]
        row[TURN] = rules[ROUNDS] - max(1, seen[1])
        row[STONES_LEFT], row[BREATH], row[SWIFT] = seen[2], seen[3], seen[4]
        if seen[1]:
            row[PHASE] = DECIDING
        else:
            row[OUTCOME] = LOST if row[STONES_LEFT] else WON


@kernel
def status(rules: Array, rows: Array, report: Array) -> None:
    for i in range(len(rows)):
        _report(rules, rows[i], report, i)


@kernel
def step(
    rules: Array, rows: Array, streams: Array, actions: Array, observations: Array, masks: Array, report: Array
) -> None:
    for i in range(len(rows)):
        row, action = rows[i], actions[i]
        if action == core.WAIT:
            continue
        report[core.REFUSED, i] = 0
        if action == core.DEAL:
            core.reseed(streams[i])
            set_up(rules, row)
        elif not _legal(row) >> action & 1:
            report[core.REFUSED, i] = 1
        elif row[OUTCOME] == PLAYING:
            _apply(rules, row, action)
        if row[OUTCOME] == PLAYING and row[PHASE] == DRAWING:
            _apply(rules, row, int(core.below(streams[i], core.FIRST_DECK, SWIFT_ONE_IN) == 0))
        _observe(rules, row, observations[i])
        core.write_mask(_legal(row), masks[i])
        _report(rules, row, report, i)
