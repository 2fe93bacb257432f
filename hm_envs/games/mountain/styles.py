"""Rule-of-thumb players of Healing Mountain. Each scores its legal actions by its traits, and takes the best.

Published scores rest on these habits: add a style rather than retune one.
They know a new card by its numbers, and take what it costs from the rulebook.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from hm_envs.engine.core import OUTCOME, PLAYING, TURN, Array, inner, kernel
from hm_envs.engine.layout import Layout
from hm_envs.engine.position import Position
from hm_envs.games.mountain.rulebook import HealingMountain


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
_WEATHER, _PLAY, _PAUSE, _TAKE, _UNKNOWN = range(5)  # the verbs
_LIKE_REST, _LIKE_STRIDE, _LIKE_DASH = range(3)  # a card with no edges, with one, and with more


class _Table(NamedTuple):
    """The rules as the styles know them, and where the row keeps what they look at."""

    rounds: int
    distance: int
    cap: int
    pause_gain: int
    weather: int
    carrying: int
    edges_left: int
    preparation: int
    hand: int
    verbs: Array  # by action
    cards: Array  # by action: its action card, or its weather as the row numbers it
    tempers: Array  # by weather: 1 if it hinders, and -1 if it helps
    likeness: Array  # by card
    gains: Array  # by card
    edges: Array  # by card and edges left
    costs: Array  # by card, weather, carrying and edges left


@inner
def _as_navigator(traits: Traits, table: _Table, row: Array, card: int, weather: int) -> int:
    if not row[table.hand + card]:
        return _NEVER
    held, carrying, edges_left = np.int64(row[table.preparation]), row[table.carrying], row[table.edges_left]
    price, like = table.costs[card, weather, carrying, edges_left], table.likeness[card]
    saved = traits.saving if like != _LIKE_STRIDE and not carrying else 0
    if price > held:
        return _NEVER - saved
    left = min(table.cap, held - price + table.gains[card])
    if like == _LIKE_REST:
        # The 1 keeps the card when a Pause does as well.
        return int(traits.rest + traits.thrift * (left - held) - saved - 1)
    flown, to_go = table.edges[card, edges_left], edges_left + (0 if carrying else table.distance)
    if flown == to_go:
        return -_NEVER - saved  # no habit passes up the win
    late = to_go - traits.nerve >= table.rounds - row[TURN]
    score = flown * (traits.pace + late * traits.hurry) + (left - held) * traits.thrift
    score += traits.dash if like == _LIKE_DASH else traits.stride
    score -= traits.fair_weather * table.tempers[weather]
    if 100 * left < traits.cushion * table.cap:
        score -= 3 * traits.pace
    return int(score - saved)


@inner
def _pausing(traits: Traits, table: _Table, row: Array) -> int:
    return int(traits.pause + traits.thrift * min(table.cap - row[table.preparation], table.pause_gain))


@inner
def _as_scout(traits: Traits, table: _Table, row: Array, weather: int) -> int:
    temper = table.tempers[weather]
    score = traits.calm if temper == 0 else traits.gust if temper > 0 else traits.tailwind
    if temper < 0 and not row[table.carrying]:
        score -= traits.saving
    if traits.foresight:
        best = _pausing(traits, table, row)
        for card in range(len(table.gains)):
            best = max(best, _as_navigator(traits, table, row, card, weather))
        score += best
    return score


@inner
def _as_steward(traits: Traits, table: _Table, row: Array, card: int) -> int:
    like = table.likeness[card]
    score = traits.take_stride if like == _LIKE_STRIDE else traits.take_dash if like == _LIKE_DASH else traits.take_rest
    if like == _LIKE_REST:
        score += traits.worry * (table.cap - row[table.preparation])
    return int(score - traits.variety * np.int64(row[table.hand + card]))


@kernel
def _pick(traits: Traits, table: _Table, rows: Array, picked: Array) -> None:
    for i in range(len(rows)):
        row, legal, best = rows[i], picked[i], 2 * _NEVER
        if row[OUTCOME] != PLAYING or not legal & (legal - 1):
            continue
        for action in range(len(table.verbs)):
            verb, card = table.verbs[action], table.cards[action]
            if not legal >> action & 1 or verb == _UNKNOWN:
                continue
            if verb == _WEATHER:
                score = _as_scout(traits, table, row, card)
            elif verb == _PLAY:
                score = _as_navigator(traits, table, row, card, row[table.weather])
            elif verb == _PAUSE:
                score = _pausing(traits, table, row)
            else:
                score = _as_steward(traits, table, row, card)
            if score > best:
                best, picked[i] = score, 1 << action
            elif score == best:
                picked[i] |= 1 << action


class Styles:
    """All the styles, under one set of rules."""

    def __init__(self, book: HealingMountain, layout: Layout, moves: Sequence[str], position: Position) -> None:
        """`position` may be any. Only the flight's own numbers are changed in it."""
        rules, cards, weathers = book.rules, list(book.actions), [None, *book.weathers]
        fields = {
            name: layout.parts[name].span[0] for name in ("weather", "carrying", "edges_left", "preparation", "hand")
        }
        distances = range(layout.numbers[fields["edges_left"]].most + 1)
        edges = np.zeros((len(cards), len(distances)), np.int64)
        costs = np.zeros((len(cards), len(weathers), 2, len(distances)), np.int64)
        for (w, weather), carrying, left in product(enumerate(weathers), (0, 1), distances):
            position.weather, position.carrying, position.edges_left = weather, carrying, left
            edges[:, left] = [book.edges(position, card) for card in cards]
            costs[:, w, carrying, left] = [book.cost(position, card) for card in cards]
        known = {
            "pause": (_PAUSE, 0),
            **{f"weather {name}": (_WEATHER, weathers.index(name)) for name in book.weathers},
            **{f"play {name}": (_PLAY, card) for card, name in enumerate(cards)},
            **{f"take {name}": (_TAKE, card) for card, name in enumerate(cards)},
        }
        verbs, named = np.array([known.get(move, (_UNKNOWN, 0)) for move in moves]).T.copy()
        # A Gust is disliked and a Tailwind liked even under rules that make them cost nothing.
        tempers = {name: np.sign(weather.first_edge) for name, weather in book.weathers.items()} | {
            "gust": 1,
            "tailwind": -1,
        }
        self._table = _Table(
            *(book.turns(), rules.distance, rules.preparation_cap, rules.pause_gain),
            **fields,
            verbs=verbs,
            cards=named,
            tempers=np.array([0, *tempers.values()]),
            likeness=np.array([min(action.edges, _LIKE_DASH) for action in book.actions.values()]),
            gains=np.array([action.gain for action in book.actions.values()]),
            edges=edges,
            costs=costs,
        )

    def pick(self, style: str, rows: Array, legal: Array) -> Array:
        """The legal actions that the style likes best in each row, as bits."""
        picked = np.array(legal, np.int64)
        _pick(_STYLES[style][1], self._table, rows, picked)
        return picked
