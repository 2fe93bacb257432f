"""Rule-of-thumb players of Healing Mountain. Each scores its legal actions by its traits, and takes the best.

Published scores rest on these habits: add a style rather than retune one.
Numba's cache doesn't notice edits to kernels.py from here. After one, delete this folder's `__pycache__`.
"""

from typing import NamedTuple

import numpy as np

from hm_envs.games.core import OUTCOME, PHASE, PLAYING, TURN, Array, inner, kernel
from hm_envs.games.mountain import kernels as k
from hm_envs.games.mountain.kernels import cost, edges


class Traits(NamedTuple):
    """Points, unless a comment says otherwise. The defaults make a sensible player."""

    # As Navigator.
    pace: int = 30  # for each edge flown
    thrift: int = 6  # for each point of preparation gained, and against each one spent
    stride: int = 0  # for playing that card
    dash: int = 0
    rest: int = 0
    pause: int = 0
    cushion: int = 0  # the percentage of the cap that it hates to go below
    saving: int = 0  # against using a Dash, a Rest or a Tailwind on the way out
    fair_weather: int = 0  # for flying in a Tailwind, and against flying in a Gust
    hurry: int = 30  # more for each edge, once single edges would come too late
    nerve: int = 0  # the edges that it counts on making up with Dashes before it hurries
    # As Scout.
    foresight: int = 1  # 1 if it thinks of the move that it would make in that weather
    calm: int = 0  # for choosing that weather
    gust: int = 1  # of two that serve alike, it uses up the worse
    tailwind: int = -1
    # As Steward.
    take_stride: int = 0
    take_dash: int = 10
    take_rest: int = 5
    variety: int = 8  # against each card of that kind in the hand
    worry: int = 2  # for a Rest, for each point of preparation below the cap


_INDIFFERENT = Traits(foresight=0, gust=0, tailwind=0)
_SUNNY = Traits(foresight=0, gust=-1, tailwind=1)

_STYLES = {
    "steady": (
        "Weighs distance against cost, uses up bad weather while resting and keeps a mixed hand.",
        Traits(),
    ),
    "hasty": (
        "Flies as far as it can at any price, rests only when grounded, and takes any flight card before a Rest.",
        _SUNNY._replace(thrift=1, dash=10, take_dash=20, take_stride=10, take_rest=0, variety=0, worry=0),
    ),
    "cautious": (
        "Hates to let preparation fall below 60% of the cap, however late it gets, and stocks up on Rests.",
        Traits(cushion=60, hurry=0, thrift=8, take_rest=20, variety=4),
    ),
    "myopic": (
        "Takes whatever is cheapest this round, in the best weather on offer, and never looks at the deadline.",
        _SUNNY._replace(pace=20, thrift=7, hurry=0, variety=0, worry=3, take_stride=12, take_dash=8, take_rest=0),
    ),
    "hoarding": (
        "Saves Dashes, Rests and Tailwinds for the way home, and collects more of what it holds.",
        Traits(saving=55, hurry=20, variety=-3),
    ),
    "plodding": (
        "Trusts the Stride and calm weather, and plays a Dash only when nothing else helps.",
        Traits(dash=-36, hurry=0, foresight=0, calm=2, gust=-1, tailwind=1, take_stride=20, take_dash=0, variety=4),
    ),
    "oblivious": (
        "Pays no heed to the weather or to which card it takes, and flies whenever it can.",
        _INDIFFERENT._replace(thrift=0, rest=1, take_dash=0, take_rest=0, variety=0, worry=0),
    ),
    "fussy": (
        "Won't fly in a Gust, rests through a Calm if it can, and can't resist a Tailwind.",
        _SUNNY._replace(fair_weather=100, pace=8, hurry=0, variety=20),
    ),
    "stoic": (
        "Gets the worst weather out of the way first, and strides through it rather than wait.",
        Traits(foresight=0, thrift=3, fair_weather=-15, take_stride=12, take_dash=0, variety=2),
    ),
    "frugal": (
        "Counts every point of preparation, so it tops up early and shuns dear flights.",
        Traits(thrift=18, hurry=10, take_stride=12, take_dash=4),
    ),
    "flashy": (
        "Lives for the Dash, and rests up for the next one rather than play a Stride.",
        Traits(dash=30, stride=-60, hurry=10, take_stride=-20, take_dash=30, variety=3),
    ),
    "dawdling": (
        "Rests and pauses while there seems to be time, then rushes.",
        Traits(pace=0, thrift=3, rest=2, hurry=60, nerve=1, take_dash=5, take_stride=5),
    ),
}
STYLES = {name: habit for name, (habit, _) in _STYLES.items()}

_NEVER = -(1 << 40)


@inner
def _flight(traits: Traits, rules: Array, row: Array, card: int) -> int:
    price, flown = cost(rules, row, card), np.int64(edges(row, card))
    left = np.int64(row[k.PREPARATION]) - price
    if left < 0:
        return _NEVER
    to_go = row[k.EDGES_LEFT] + (0 if row[k.CARRYING] else rules[k.DISTANCE])
    if flown == to_go:
        return -_NEVER  # no habit passes up the win
    late = to_go - traits.nerve >= rules[k.ROUNDS] - row[TURN]
    score = flown * (traits.pace + late * traits.hurry) - price * traits.thrift
    score += traits.dash if card == k.DASH else traits.stride
    score += traits.fair_weather * (np.int64(row[k.WIND + k.TAILWIND]) - row[k.WIND + k.GUST])
    if 100 * left < traits.cushion * rules[k.PREPARATION_CAP]:
        score -= 3 * traits.pace
    return int(score)


@inner
def _as_navigator(traits: Traits, rules: Array, row: Array, action: int) -> int:
    room, card = rules[k.PREPARATION_CAP] - row[k.PREPARATION], action - k.PLAY
    if action == k.PAUSE:
        return int(traits.pause + traits.thrift * min(room, rules[k.PAUSE_GAIN]))
    if not row[k.HAND + card]:
        return _NEVER
    saved = traits.saving if card != k.STRIDE and not row[k.CARRYING] else 0
    if card == k.REST:
        # The 1 keeps the card when a Pause does as well.
        return int(traits.rest + traits.thrift * min(room, rules[k.REST_GAIN]) - saved - 1)
    return _flight(traits, rules, row, card) - saved


@inner
def _as_scout(traits: Traits, rules: Array, row: Array, weather: int, imagined: Array) -> int:
    score = traits.calm if weather == k.CALM else traits.gust if weather == k.GUST else traits.tailwind
    if weather == k.TAILWIND and not row[k.CARRYING]:
        score -= traits.saving
    if traits.foresight:
        for field in range(k.KEY_FIELDS):
            imagined[field] = row[field]
        imagined[k.WIND + weather] = 1
        best = _NEVER
        for action in range(k.PLAY, k.TAKE):
            best = max(best, _as_navigator(traits, rules, imagined, action))
        score += best
    return score


@inner
def _as_steward(traits: Traits, rules: Array, row: Array, card: int) -> int:
    score = traits.take_stride if card == k.STRIDE else traits.take_dash if card == k.DASH else traits.take_rest
    if card == k.REST:
        score += traits.worry * (rules[k.PREPARATION_CAP] - row[k.PREPARATION])
    return int(score - traits.variety * np.int64(row[k.HAND + card]))


@kernel
def _pick(traits: Traits, rules: Array, rows: Array, picked: Array, imagined: Array) -> None:
    for i in range(len(rows)):
        row, legal, best = rows[i], picked[i], _NEVER
        if row[OUTCOME] != PLAYING or not legal & (legal - 1):
            continue
        for action in range(k.TAKE + 3):
            if not legal >> action & 1:
                continue
            if row[PHASE] == k.SCOUT:
                score = _as_scout(traits, rules, row, action - k.CHOOSE, imagined)
            elif row[PHASE] == k.NAVIGATOR:
                score = _as_navigator(traits, rules, row, action)
            else:
                score = _as_steward(traits, rules, row, action - k.TAKE)
            if score > best:
                best, picked[i] = score, 1 << action
            elif score == best:
                picked[i] |= 1 << action


def pick(style: str, rules: Array, rows: Array, legal: Array) -> Array:
    """The legal actions that the style likes best in each row, as bits."""
    picked = np.array(legal, np.int64)
    _pick(_STYLES[style][1], rules, rows, picked, np.empty(k.KEY_FIELDS, np.int8))
    return picked
