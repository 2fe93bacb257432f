"""The response's passes over one layer. Values, beliefs and reach go by position, advice left and partner."""

import numpy as np

from hm_envs.engine.core import Array, kernel

CERTAIN = 65535  # partners' probabilities are kept in 16 bits, since there is one for every edge and partner
_UNIT = np.float32(1 / CERTAIN)
_ONE = np.float32(1)
# Speaking must gain this part of the value, so that the seat leaves people their game where it hardly matters.
_RETICENCE = np.float32(1.002)
_SELDOM = np.float32(1e-3)  # a proposal that no partner makes is judged as if all of them made it
# A network will stray from the response, so positions are weighed as if the seat did: it takes a move that loses this
# share of the value e times less often than the best, and any move that keeps a chance once in a while.
_STRAYING, _ANY_MOVE = 0.01, 0.004
_MISJUDGED = np.float32(0.03)  # and this often, it speaks when it shouldn't or the reverse


@kernel
def draws_back(ends: Array, children: Array, chances: Array, values: Array, here: Array) -> None:
    start = 0
    for i in range(len(ends)):
        for left in range(here.shape[1]):
            for j in range(here.shape[2]):
                here[i, left, j] = 0
            for e in range(start, ends[i]):
                for j in range(here.shape[2]):
                    here[i, left, j] += np.float32(chances[e]) * values[children[e], left, j]
        start = ends[i]


@kernel
def own_back(ends: Array, children: Array, beliefs: Array, values: Array, here: Array, gains: Array) -> None:
    start = 0
    for i in range(len(ends)):
        for left in range(here.shape[1]):
            best = start
            for e in range(start, ends[i]):
                gain = np.float32(0)
                for j in range(here.shape[2]):
                    gain += beliefs[i, left, j] * values[children[e], left, j]
                gains[e, left] = gain
                best = e if gain > gains[best, left] else best
            for j in range(here.shape[2]):
                here[i, left, j] = values[children[best], left, j]
        start = ends[i]


@kernel
def partner_back(
    ends: Array,
    children: Array,
    heed: np.float32,
    moves: Array,
    beliefs: Array,
    values: Array,
    here: Array,
    gains: Array,
    objections: Array,
    room: Array,
) -> None:
    start, partners = 0, here.shape[2]
    for i in range(len(ends)):
        for j in range(partners):
            here[i, 0, j] = 0
        for e in range(start, ends[i]):
            for j in range(partners):
                here[i, 0, j] += _UNIT * moves[e, j] * values[children[e], 0, j]
        for left in range(1, here.shape[1]):
            best = start
            for e in range(start, ends[i]):
                gain = np.float32(0)
                for j in range(partners):
                    gain += beliefs[i, left, j] * values[children[e], left - 1, j]
                gains[e, left] = gain
                best = e if gain > gains[best, left] else best
            # A proposal with no edge gives up the last chance, and always gets advice. So start as if all did.
            for j in range(partners):
                here[i, left, j] = room[0, j] = heed * values[children[best], left - 1, j]
            for e in range(start, ends[i]):
                child, gain, total = children[e], np.float32(0), np.float32(0)
                for j in range(partners):
                    room[1, j] = (_ONE - heed) * values[child, left - 1, j]
                    likely = beliefs[i, left, j] * (_UNIT * moves[e, j] + _SELDOM)
                    gain += likely * (room[0, j] + room[1, j] - _RETICENCE * values[child, left, j])
                    total += likely
                objections[e, left] = gain / total
                speaks = gain > 0 and e != best
                for j in range(partners):
                    here[i, left, j] += (
                        _UNIT * moves[e, j] * (room[1, j] if speaks else values[child, left, j] - room[0, j])
                    )
        start = ends[i]


@kernel
def soften(ends: Array, gains: Array, weights: Array) -> None:
    start = 0
    for i in range(len(ends)):
        for left in range(gains.shape[1]):
            top = total = 0.0
            for e in range(start, ends[i]):
                top = max(top, gains[e, left])
            for e in range(start, ends[i]):
                lost = (1 - gains[e, left] / top) / _STRAYING if top > 0 else 0.0
                weights[e, left] = _ANY_MOVE + (np.exp(-lost) if lost < 10 else 0.0)
                total += weights[e, left]
            for e in range(start, ends[i]):
                weights[e, left] /= total
        start = ends[i]


@kernel
def as_parts_of_the_best(ends: Array, gains: Array, objections: Array) -> None:
    """Gains become regrets."""
    start = 0
    for i in range(len(ends)):
        for left in range(gains.shape[1]):
            top = np.float32(1e-30)
            for e in range(start, ends[i]):
                top = max(top, gains[e, left])
            for e in range(start, ends[i]):
                gains[e, left] = 1 - gains[e, left] / top
                objections[e, left] = max(objections[e, left] / top, -1)
        start = ends[i]


@kernel
def draws_forward(ends: Array, children: Array, chances: Array, here: Array, reach: Array) -> None:
    start = 0
    for i in range(len(ends)):
        for e in range(start, ends[i]):
            for left in range(here.shape[1]):
                for j in range(here.shape[2]):
                    reach[children[e], left, j] += np.float32(chances[e]) * here[i, left, j]
        start = ends[i]


@kernel
def own_forward(ends: Array, children: Array, weights: Array, here: Array, reach: Array) -> None:
    start = 0
    for i in range(len(ends)):
        for e in range(start, ends[i]):
            for left in range(here.shape[1]):
                for j in range(here.shape[2]):
                    reach[children[e], left, j] += weights[e, left] * here[i, left, j]
        start = ends[i]


@kernel
def partner_forward(
    ends: Array,
    children: Array,
    heed: np.float32,
    moves: Array,
    weights: Array,
    objections: Array,
    here: Array,
    reach: Array,
    objected: Array,
) -> None:
    start, partners = 0, here.shape[2]
    for i in range(len(ends)):
        for e in range(start, ends[i]):
            for j in range(partners):
                reach[children[e], 0, j] += _UNIT * moves[e, j] * here[i, 0, j]
        for left in range(1, here.shape[1]):
            for j in range(partners):
                objected[j] = here[i, left, j]
            for e in range(start, ends[i]):
                silent = _MISJUDGED if objections[e, left] > 0 else _ONE - _MISJUDGED * _MISJUDGED
                for j in range(partners):
                    proposed = _UNIT * moves[e, j] * here[i, left, j]
                    reach[children[e], left, j] += silent * proposed
                    reach[children[e], left - 1, j] += (_ONE - silent) * (_ONE - heed) * proposed
                    objected[j] -= silent * proposed
            for e in range(start, ends[i]):
                for j in range(partners):
                    reach[children[e], left - 1, j] += heed * weights[e, left] * max(objected[j], np.float32(0))
        start = ends[i]
