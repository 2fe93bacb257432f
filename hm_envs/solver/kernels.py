"""The solver's inner loops. They know rows, keys and edges, and nothing of any one game."""

import numpy as np

from hm_envs.games.core import Array, count_bits, inner, kernel

TIE = 1e-9  # values this close are equal
EMPTY = -1
WIN = 0  # this position stands for every win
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
def number_layer(
    edges: Array, end: int, first: int, width: int, table: Array, keys: Array, count: int
) -> tuple[int, int]:
    """Number the children with keys below `end`, from `first` on and `width` apart.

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
            edges[e] = ~(first + width * table[slot])
    return count, waiting


# The sweeps below take one layer of the finished graph: `ends[i]` is where position i's edges end.
# They index with unsigned numbers, which spares a check for a negative one at every edge.


@inner
def first_edge(ends: Array, i: int) -> np.uint64:
    first = ends[i - 1] if i else 0
    return np.uint64(first)


@kernel
def mean_back(ends: Array, children: Array, weights: Array, values: Array, layer_values: Array) -> None:
    for i in range(len(ends)):
        total = 0.0
        for e in range(first_edge(ends, i), np.uint64(ends[i])):
            total += weights[e] * values[np.uint32(children[e])]
        layer_values[i] = total


@kernel
def best_back(ends: Array, children: Array, actions: Array, allowed: int, values: Array, layer_values: Array) -> None:
    for i in range(len(ends)):
        top = 0.0
        for e in range(first_edge(ends, i), np.uint64(ends[i])):
            top = max(top, values[np.uint32(children[e])] * (allowed >> actions[e] & 1))
        layer_values[i] = top


@kernel
def advised_back(
    ends: Array, children: Array, weights: Array, heed: float, spent: Array, values: Array, layer_values: Array
) -> None:
    """As `mean_back`, where another seat may speak up. `spent` has the values with one piece of advice fewer."""
    for i in range(len(ends)):
        top = 0.0
        for e in range(first_edge(ends, i), np.uint64(ends[i])):
            top = max(top, spent[np.uint32(children[e])])
        # Any proposal is worth this much, even one that has no edge since it gives up the last chance.
        total = least = heed * top
        for e in range(first_edge(ends, i), np.uint64(ends[i])):
            child = np.uint32(children[e])
            total += weights[e] * max(values[child] - least, (1 - heed) * spent[child])
        layer_values[i] = total


@kernel
def flow(ends: Array, children: Array, weights: Array, layer_reach: Array, reach: Array) -> None:
    for i in range(len(ends)):
        here = layer_reach[i]
        if here > 0:
            for e in range(first_edge(ends, i), np.uint64(ends[i])):
                reach[np.uint32(children[e])] += here * weights[e]


@kernel
def flow_picks(
    ends: Array, children: Array, actions: Array, picks: Array, here: Array, reach: Array, values: Array, played: Array
) -> None:
    """As `flow` and `mean_back` at once, for even draws from `picks`. Most edges are not picked, and cost little."""
    for i in range(len(ends)):
        if here[i] > 0:
            picked, each = picks[i], 1 / count_bits(picks[i])
            for e in range(first_edge(ends, i), np.uint64(ends[i])):
                if picked >> actions[e] & 1:
                    reach[np.uint32(children[e])] += here[i] * each
                    played[i] += each * values[np.uint32(children[e])]


@kernel
def mark(ends: Array, children: Array, layer_reach: Array, reach: Array) -> None:
    for i in range(len(ends)):
        if layer_reach[i]:
            for e in range(first_edge(ends, i), np.uint64(ends[i])):
                reach[children[e]] = 1


@kernel
def add_picks(ends: Array, actions: Array, positions: Array, picks: Array, share: float, weights: Array) -> None:
    """Spread a share evenly over each position's picks, and add it to those that have an edge."""
    for i in positions:
        picked, each = picks[i], share / count_bits(picks[i])
        for e in range(first_edge(ends, i), np.uint64(ends[i])):
            weights[e] += each * (picked >> actions[e] & 1)


@kernel
def slipping(
    ends: Array, actions: Array, best: Array, choices: Array, slips: float, reach: Array, weights: Array
) -> None:
    """It leaves out the positions that are not reached."""
    for i in range(len(ends)):
        if reach[i] > 0:
            picks, slipped, picked = best[i], slips / choices[i], (1 - slips) / count_bits(best[i])
            for e in range(first_edge(ends, i), np.uint64(ends[i])):
                weights[e] = slipped + picked * (picks >> actions[e] & 1)


@kernel
def add_overlaps(positions: Array, picks: Array, among: Array, share: float, chances: Array) -> None:
    for i in positions:
        chances[i] += share * count_bits(picks[i] & among[i]) / count_bits(picks[i])


@kernel
def set_weights(ends: Array, actions: Array, positions: Array, probabilities: Array, weights: Array) -> None:
    for j in range(len(positions)):
        i = positions[j]
        for e in range(first_edge(ends, i), np.uint64(ends[i])):
            weights[e] = probabilities[j, actions[e]]


@kernel
def action_values(ends: Array, children: Array, actions: Array, positions: Array, values: Array, table: Array) -> None:
    """Over the whole graph, where `ends` starts with the winning position's 0."""
    for j in range(len(positions)):
        i = positions[j]
        if i > WIN:
            for e in range(ends[i - 1], ends[i]):
                table[j, actions[e]] = values[children[e]]
