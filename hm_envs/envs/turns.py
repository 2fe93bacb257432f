"""The partners' inner loops, over many tables. As NumPy calls, they would cost more than the moves themselves."""

import numpy as np

from hm_envs.games.core import NOBODY, PARTNERS, WAIT, Array, below, inner, kernel, next_bits


@inner
def _uniform(streams: Array, stream: int) -> float:
    return float((next_bits(streams, stream) >> np.uint64(11)) / float(1 << 53))


@inner
def _drawn_from(totals: Array, drawn: float) -> int:
    """Which of some cumulative chances a uniform number falls in."""
    passed = 0
    for i in range(len(totals)):
        passed += totals[i] <= drawn
    return passed


@inner
def _count(bits: int) -> int:
    """LLVM turns the loop into one instruction."""
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@kernel
def sit(dealt: Array, deals: Array, fixed: int, chances: Array, streams: Array, own: Array, cast: Array) -> None:
    """From each deal's stream: one for each seat, your seat unless it is `fixed`, and who takes the others."""
    players = streams.shape[1]
    for table in dealt:
        for seat in range(players):
            streams[table, seat] = next_bits(deals[table], PARTNERS)
        drawn = int(_uniform(deals[table], PARTNERS) * players)
        own[table] = drawn if fixed == NOBODY else fixed
        for place in range(1, players):
            chosen = _drawn_from(chances[place - 1], _uniform(deals[table], PARTNERS))
            cast[table, (own[table] + place) % players] = chosen


@kernel
def call_on(
    deciding: Array, own: Array, cast: Array, chances: Array, streams: Array, parts: Array, drawn: Array
) -> None:
    """Draw the part of its partner that plays each table's move, or WAIT where no partner decides."""
    for table in range(len(own)):
        seat, parts[table] = deciding[table], WAIT
        if seat != own[table] and seat != NOBODY:
            drawn[table] = _uniform(streams[table], seat)
            parts[table] = _drawn_from(chances[cast[table, seat]], drawn[table])


@kernel
def group(parts: Array, ends: Array, tables: Array) -> None:
    """A counting sort of the tables by part, those that WAIT first. `ends` starts as zeros."""
    for part in parts:
        ends[part - WAIT] += 1
    total = 0
    for i in range(len(ends)):
        total += ends[i]
        ends[i] = total - ends[i]
    for table in range(len(parts)):
        tables[ends[parts[table] - WAIT]] = table
        ends[parts[table] - WAIT] += 1


@kernel
def one_of(picks: Array, tables: Array, deciding: Array, streams: Array, actions: Array) -> None:
    """Draw evenly from each set of actions."""
    for j in range(len(tables)):
        table, left = tables[j], picks[j]
        for _ in range(below(streams[table], deciding[table], _count(left))):
            left &= left - 1
        actions[table] = _count((left & -left) - 1)


@kernel
def note(tables: Array, deciding: Array, actions: Array, turn: int, moves: Array) -> None:
    for table in tables:
        moves[0, table, turn], moves[1, table, turn] = deciding[table], actions[table]


@kernel
def remember(tables: Array, deciding: Array, actions: Array, own: Array, players: int, latest: Array) -> None:
    """Put each move in front of the table's history: its action from 1, and its seat counted from yours."""
    for table in tables:
        for age in range(latest.shape[2] - 1, 0, -1):
            latest[table, 0, age], latest[table, 1, age] = latest[table, 0, age - 1], latest[table, 1, age - 1]
        latest[table, 0, 0] = actions[table] + 1
        latest[table, 1, 0] = (deciding[table] - own[table]) % players
