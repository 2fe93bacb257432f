"""The solver's inner loops. They know rows, keys and edges, and nothing of any one game."""

import numpy as np

from hm_envs.games.core import Array, count_bits, inner, kernel

TIE = 1e-9  # values this close are equal
_TINY = 5e-324  # the least chance still beats none
EMPTY = -1
# Position 0 stands for every win. While a graph is explored, 1 + p stands for every loss with progress p.
WIN = 0
_EARLY = 1e-4  # between lines that end equally far, this prefers the one that gets there first
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


@kernel
def pack(rows: Array, places: Array, keys: Array) -> None:
    for i in range(len(rows)):
        key = 0
        for field in range(len(places)):
            key += places[field] * rows[i, field]
        keys[i] = key


@kernel
def unpack(keys: Array, sizes: Array, rows: Array) -> None:
    # One field of every key at a time, so that the divisions don't wait for each other.
    for field in range(len(sizes) - 1, -1, -1):
        size = np.uint64(sizes[field])
        for i in range(len(keys)):
            rest = np.uint64(keys[i]) // size
            rows[i, field] = np.uint64(keys[i]) - rest * size
            keys[i] = rest


@kernel
def list_moves(bits: Array, moves: Array) -> None:
    edge = 0
    for i in range(len(bits)):
        left = bits[i]
        while left:
            moves[edge] = count_bits((left & -left) - 1)
            left &= left - 1
            edge += 1


@kernel
def repeat(rows: Array, times: Array, copies: Array) -> None:
    """np.repeat holds the interpreter's lock."""
    copy = 0
    for i in range(len(rows)):
        for _ in range(times[i]):
            for word in range(rows.shape[1]):
                copies[copy, word] = rows[i, word]
            copy += 1


@inner
def _slot(table: Array, keys: Array, key: int) -> int:
    """Where the key is in an open hash table of indices into `keys`, or where it would go."""
    mixed = np.uint64(key) * _SPREAD
    slot = np.int64(((mixed ^ (mixed >> np.uint64(32))) * _SPREAD) >> np.uint64(32)) & (len(table) - 1)
    while table[slot] != EMPTY and keys[table[slot]] != key:
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@kernel
def index_keys(keys: Array, table: Array) -> None:
    for i in range(len(keys)):
        table[_slot(table, keys, keys[i])] = i


@kernel
def find_keys(table: Array, keys: Array, wanted: Array, found: Array) -> None:
    for i in range(len(wanted)):
        found[i] = table[_slot(table, keys, wanted[i])]


@kernel
def number_layer(edges: Array, end: int, first: int, table: Array, keys: Array, count: int) -> tuple[int, int]:
    """Number the children with keys below `end`, from `first` on.

    Returns the count of distinct keys, and the least key still waiting: 0 when `keys` is full, -1 when there is none.
    """
    waiting = -1
    for e in range(len(edges)):
        key = edges[e]
        if key >= end:
            waiting = key if waiting < 0 else min(waiting, key)
        elif key >= 0:
            slot = _slot(table, keys, key)
            if table[slot] == EMPTY:
                if count == len(keys):
                    return count, 0
                table[slot] = count
                keys[count] = key
                count += 1
            edges[e] = ~(first + table[slot])
    return count, waiting


@kernel
def perfect_decisions(
    first: int, bits: Array, children: Array, progress: Array, win: Array, finish: Array, sizes: Array
) -> None:
    """Perfect play for a block. `bits` goes in as the legal actions and comes out as the best.

    A hopeless position's finish is always the same, so `finish` holds its furthest progress instead.
    """
    start = 0
    for i in range(len(bits)):
        stop = start + sizes[i]
        top = 0.0
        for e in range(start, stop):
            top = max(top, win[children[e]])
        # Later finishes are worse, and so is less progress.
        sign, enough = (1.0, max(top - TIE, _TINY)) if top > 0 else (-1.0, 0.0)
        least = np.inf
        for e in range(start, stop):
            least = min(least, sign * finish[children[e]] if win[children[e]] >= enough else np.inf)
        left, best = bits[i], 0
        for e in range(start, stop):
            best |= (left & -left) * ((win[children[e]] >= enough) & (sign * finish[children[e]] <= least + TIE))
            left &= left - 1
        bits[i] = best
        win[first + i] = top
        finish[first + i] = least if top > 0 else _EARLY * progress[i] - least
        start = stop


@kernel
def perfect_draws(
    first: int, chances: Array, children: Array, too_late: float, win: Array, finish: Array, sizes: Array
) -> None:
    start = 0
    for i in range(len(sizes)):
        wins = finishes = progress = 0.0
        for e in range(start, start + sizes[i]):
            child = children[e]
            wins += chances[e] * win[child]
            finishes += chances[e] * (finish[child] if win[child] > 0 else too_late)
            progress += chances[e] * finish[child]
        win[first + i] = wins
        finish[first + i] = finishes if wins > 0 else progress
        start += sizes[i]


@kernel
def keep_hopeful(
    first: int, sizes: Array, children: Array, numbers: Array, kept_sizes: Array, kept_edges: Array
) -> int:
    """List a block's edges to positions that have a new number, and count them for each position that has one."""
    start = positions = edges = 0
    for i in range(len(sizes)):
        if numbers[first + i] != EMPTY:
            before = edges
            for e in range(start, start + sizes[i]):
                kept_edges[edges] = e
                edges += numbers[children[e]] != EMPTY
            kept_sizes[positions] = edges - before
            positions += 1
        start += sizes[i]
    return edges


# The sweeps below take one layer of the finished graph: `ends[i]` is where position i's edges end.


@kernel
def mean_back(ends: Array, children: Array, weights: Array, values: Array, layer_values: Array) -> None:
    start = 0
    for i in range(len(ends)):
        total = 0.0
        for e in range(start, ends[i]):
            total += weights[e] * values[children[e]]
        layer_values[i] = total
        start = ends[i]


@kernel
def best_back(ends: Array, children: Array, actions: Array, allowed: int, values: Array, layer_values: Array) -> None:
    start = 0
    for i in range(len(ends)):
        top = 0.0
        for e in range(start, ends[i]):
            top = max(top, values[children[e]] * (allowed >> actions[e] & 1))
        layer_values[i] = top
        start = ends[i]


@kernel
def advised_back(
    ends: Array, children: Array, weights: Array, heed: float, spent: Array, values: Array, layer_values: Array
) -> None:
    """As `mean_back`, where another seat may speak up. `spent` has the values with one piece of advice fewer."""
    start = 0
    for i in range(len(ends)):
        top = 0.0
        for e in range(start, ends[i]):
            top = max(top, spent[children[e]])
        # Any proposal is worth this much, even one that has no edge since it gives up the last chance.
        total = least = heed * top
        for e in range(start, ends[i]):
            total += weights[e] * max(values[children[e]] - least, (1 - heed) * spent[children[e]])
        layer_values[i] = total
        start = ends[i]


@kernel
def flow(ends: Array, children: Array, weights: Array, layer_reach: Array, reach: Array) -> None:
    start = 0
    for i in range(len(ends)):
        if layer_reach[i] > 0:
            for e in range(start, ends[i]):
                reach[children[e]] += layer_reach[i] * weights[e]
        start = ends[i]


@kernel
def mark(ends: Array, children: Array, layer_reach: Array, reach: Array) -> None:
    for i in range(len(ends)):
        if layer_reach[i]:
            for e in range(ends[i - 1] if i else 0, ends[i]):
                reach[children[e]] = 1


@kernel
def add_picks(ends: Array, actions: Array, positions: Array, picks: Array, share: float, weights: Array) -> None:
    """Spread a share evenly over each position's picks, and add it to those that have an edge."""
    for i in positions:
        each = share / count_bits(picks[i])
        for e in range(ends[i - 1] if i else 0, ends[i]):
            weights[e] += each * (picks[i] >> actions[e] & 1)


@kernel
def slipping(ends: Array, actions: Array, best: Array, choices: Array, slips: float, weights: Array) -> None:
    start = 0
    for i in range(len(ends)):
        slipped, picked = slips / choices[i], (1 - slips) / count_bits(best[i])
        for e in range(start, ends[i]):
            weights[e] = slipped + picked * (best[i] >> actions[e] & 1)
        start = ends[i]


@kernel
def add_overlaps(positions: Array, picks: Array, among: Array, share: float, chances: Array) -> None:
    for i in positions:
        chances[i] += share * count_bits(picks[i] & among[i]) / count_bits(picks[i])


@kernel
def set_weights(ends: Array, actions: Array, positions: Array, probabilities: Array, weights: Array) -> None:
    for j in range(len(positions)):
        i = positions[j]
        for e in range(ends[i - 1] if i else 0, ends[i]):
            weights[e] = probabilities[j, actions[e]]


@kernel
def action_values(ends: Array, children: Array, actions: Array, positions: Array, values: Array, table: Array) -> None:
    """Over the whole graph, where `ends` starts with the winning position's 0."""
    for j in range(len(positions)):
        i = positions[j]
        if i > WIN:
            for e in range(ends[i - 1], ends[i]):
                table[j, actions[e]] = values[children[e]]
