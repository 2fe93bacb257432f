"""What the engine's kernels do, for one game in JAX. Like them, it knows nothing of any one game."""

import operator
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from cachetools import LRUCache, cached

from hm_envs.engine import kernels
from hm_envs.engine.core import DEALT, LOST, NOBODY, OUTCOME, PHASE, PLAYING, TURN, WON, Array
from hm_envs.engine.game import Game
from hm_envs.engine.layout import MOST
from hm_envs.engine.tracing import Effect
from hm_envs.envs.jax.chance import NO_DRAW, Chances, Lotteries, few_openings, random_bits
from hm_envs.envs.jax.grids import Grids
from hm_envs.envs.jax.rows import Row, entries, entry, number, packed, with_numbers
from hm_envs.envs.jax.trees import FAILS, Question, Trees
from hm_envs.errors import RulesError

BROKEN = 3  # the outcome where the rulebook breaks a promise, since compiled code can't raise
_TOP_BITS = np.uint32(0x80808080)
# From a row, and how many draws have come before in this step: the number of the next, among `chance_names`.
Dealer = Callable[[Row, jax.Array], jax.Array]


class Answers:
    """Some questions, with each distinct answer as a row of numbers."""

    def __init__(self, trees: Trees, questions: Sequence[Question], encode: Callable[[Any], Any]) -> None:
        self._grids = Grids(trees, [trees.grow(question) for question in questions])
        self._encoded = np.array([encode(answer) for answer in trees.answers]).reshape(len(trees.answers), -1)

    def __call__(self, row: Row, question: jax.Array | int = 0) -> Row:
        return entries(self._encoded, self._grids.answer(row, question))


class Rules:
    def __init__(self, game: Game) -> None:
        self.game, questions, layout = game, game.tables.questions, game.layout
        self._moves, self._first_card = len(game.action_names), questions.first_card
        # Adding its headroom to a number sets the top bit of its byte only if it is too high.
        self._headroom = packed(MOST - np.array([each.most for each in layout.numbers[: layout.history]]))

        def trees(question: int) -> Trees:
            return Trees(layout, f"{game.name}: {questions.method_name(question)}")

        def answers(question: int, encode: Callable[[Any], Any]) -> Answers:
            return Answers(trees(question), [partial(questions.answer, question)], encode)

        steps = [partial(questions.own_effect, step) for step in range(len(questions.steps))]
        self._own_effect = Answers(trees(questions.first_step), steps, self._changes)
        self._effect_after = Answers(trees(kernels.FOLLOW_UP), [questions.effect_after_step], self._changes)
        self._ending = answers(kernels.ENDING, lambda outcome: BROKEN if outcome is FAILS else outcome)
        self._progress = answers(kernels.PROGRESS_MADE, lambda made: made or 0)
        self._rules = [answers(rule, self._as_words) for rule in range(kernels.FIRST_RULE, questions.first_style)]
        self._chances, self._seats, self._shown = Chances(game, trees(kernels.CHANCES)), _seats(game), _shown(game)
        self._openings = None
        if found := few_openings(game):
            self._openings = packed(found[0][:, : layout.history]), Lotteries([list(enumerate(found[1]))])

    def _changes(self, effect: Effect | None) -> Array:
        """For each word, the bits that it keeps. Then for each word, what is added to those."""
        kept, added = np.full(self._headroom.nbytes, 0xFF), np.zeros(len(self._headroom), np.int64)
        for field, is_set, amount in [(OUTCOME, True, BROKEN)] if effect is FAILS else effect:
            if field < self.game.layout.history:
                kept[field] *= not is_set
                added[field // 4] += amount << 8 * (field % 4)
        return np.append(packed(kept), added.astype(np.uint32))

    def _as_words(self, bits: int | None) -> Array:
        """JAX has no 64-bit numbers by default."""
        return np.array([bits or 0], "<u8").view("<u4")[: 1 + self._moves // 32]

    # What a position shows.

    def seat(self, row: Row) -> jax.Array:
        """Who decides, or NOBODY where chance does."""
        return entry(self._seats.ravel(), number(row, TURN) * self._seats.shape[1] + number(row, PHASE))

    def progress(self, row: Row) -> jax.Array:
        return self._progress(row)[0] / self.game.full_progress

    def legal(self, row: Row) -> Row:
        """The legal moves, as words of bits."""
        every = tuple(map(jnp.uint32, self._as_words((1 << self._moves) - 1)))
        return tuple(reduce(operator.and_, words) for words in zip(every, *(r(row) for r in self._rules), strict=True))

    def mask(self, bits: Row) -> jax.Array:
        spread = [word >> jnp.arange(32, dtype=jnp.uint32) & 1 == 1 for word in bits]
        return jnp.concatenate(spread)[: self._moves]

    def observe(self, row: Row) -> jax.Array:
        words, over = defaultdict[int, Any](int), number(row, OUTCOME) != PLAYING
        for (word, field), table in self._shown.items():
            value, step = number(row, field), table[0, min(1, table.shape[1] - 1)]
            if (table == step * np.arange(table.shape[1])).all():  # it is shown as it is
                words[word] |= value.astype(jnp.uint32) * step
            else:
                words[word] |= entry(table.ravel(), over * table.shape[1] + value)
        shifts = np.array([0, 8, 16, 24], np.uint32)
        return jnp.concatenate([(words[word] >> shifts).astype(jnp.int8) for word in sorted(words)])[
            : len(self.game.fields)
        ]

    # How it changes.

    def advance(self, row: Row, step: jax.Array) -> Row:
        """Play a move or a draw, by its number among the rulebook's steps, and what follows it."""
        layout = self.game.layout
        played, in_range = self._changed(row, self._own_effect(row, step))
        after, still_in_range = self._changed(played, self._effect_after(played))
        (outcome,), dealt = self._ending(after), number(row, DEALT)
        outcome = jnp.where((outcome == PLAYING) & (number(after, TURN) == layout.turns), LOST, outcome)

        moved_on = (_time(after) > _time(row)) | (outcome != PLAYING)
        may_deal = (_time(after) == _time(row)) & (step >= self._first_card) & (dealt < layout.numbers[DEALT].most)
        outcome = jnp.where(in_range & still_in_range & (moved_on | may_deal), outcome, BROKEN)
        forecast = _moved_up(
            [number(after, field) for field in layout.forecast], (_time(after) >> 8) - number(row, TURN)
        )
        changed = {OUTCOME: outcome, DEALT: jnp.where(moved_on, 0, dealt + 1)}
        return with_numbers(after, changed | dict(zip(layout.forecast, forecast, strict=True)))

    def _changed(self, row: Row, changes: Row) -> tuple[Row, jax.Array]:
        """With whether all is in range. One below 0 has its top bit set, and BROKEN is too high for an outcome."""
        kept, added = changes[: len(row)], changes[len(row) :]
        after = tuple((word & keep) + add for word, keep, add in zip(row, kept, added, strict=True))
        over = reduce(operator.or_, (word | word + room for word, room in zip(after, self._headroom, strict=True)))
        return after, over & _TOP_BITS == 0

    def settle(self, row: Row, dealer: Dealer) -> Row:
        """Draw until a seat decides or the game is over."""

        def is_drawing(carried: tuple[Row, jax.Array]) -> jax.Array:
            return (number(carried[0], OUTCOME) == PLAYING) & (self.seat(carried[0]) == NOBODY)

        def draw(carried: tuple[Row, jax.Array]) -> tuple[Row, jax.Array]:
            row, count = carried
            drawn = dealer(row, count)
            after = self.advance(row, self._moves + drawn.clip(0))
            return with_numbers(
                after, {OUTCOME: jnp.where(drawn == NO_DRAW, BROKEN, number(after, OUTCOME))}
            ), count + 1

        return jax.lax.while_loop(is_drawing, draw, (row, jnp.int32(0)))[0] if self.game.chance_names else row

    def random_dealer(self, key: jax.Array) -> Dealer:
        return lambda row, count: self._chances.draw(row, random_bits(key, count))

    def deal(self, dealer: Dealer) -> Row:
        return self.settle(tuple(map(jnp.uint32, packed(self.game.first_row[: self.game.layout.history]))), dealer)

    def random_deal(self, key: jax.Array) -> Row:
        """A reset under `vmap` is worked out at every step, so it pays to have each opening ready."""
        if self._openings is None:
            return self.deal(self.random_dealer(key))
        rows, lottery = self._openings
        return entries(rows, lottery.draw(jnp.int32(0), random_bits(key, 0)))


# A user's rulebook may read a file that changes, so equal games share their rules only if they share their tables.
@cached(LRUCache(16), key=lambda game: (game, game.tables), lock=threading.Lock())
def rules_of(game: Game) -> Rules:
    return Rules(game)


def _time(row: Row) -> jax.Array:
    return number(row, TURN) << 8 | number(row, PHASE)


def _moved_up(forecast: list[jax.Array], turns: jax.Array) -> list[jax.Array]:
    """Without its first entries, one for each of the turns that have passed. It moves by a power of two at a time."""
    for power in range(len(forecast).bit_length()):
        later = [*forecast, *[jnp.int32(0)] * len(forecast)][1 << power :]
        forecast = [jnp.where(turns >> power & 1, new, old) for new, old in zip(later, forecast, strict=False)]
    return forecast


def _seats(game: Game) -> Array:
    """By turn and phase."""
    turns, phases = (game.layout.numbers[field].most + 1 for field in (TURN, PHASE))
    seats = np.full((turns, phases), NOBODY, np.int32)
    for turn, phase in np.ndindex(seats.shape):
        with suppress(RulesError):  # a moment that no game reaches
            row = bytes([PLAYING, turn, phase])
            seats[turn, phase] = game.tables.questions.ask(kernels.SEAT_AMONG + game.players, row)[1]
    return seats


def _shown(game: Game) -> dict[tuple[int, int], Array]:
    """By word of the observation and field: what that field puts in the word, by whether the game is over and value."""
    layout, values = game.layout, np.arange(1 + max(each.most for each in game.layout.numbers))
    rows = np.zeros((2, len(values), layout.width), np.int8)
    rows[..., : len(layout.numbers)] = np.minimum.outer(values, [each.most for each in layout.numbers])
    rows[0, :, OUTCOME], rows[1, :, OUTCOME] = PLAYING, values.clip(WON, LOST)
    seen = game.observe(rows.reshape(-1, layout.width)).reshape(2, len(values), -1).astype(np.uint32)
    shown = defaultdict[tuple[int, int], Any](int)
    for place, field in enumerate([OUTCOME, *(each.source for each in game.tables.observation)]):
        shown[place // 4, field] |= seen[:, : 1 + layout.numbers[field].most, place] << 8 * (place % 4)
    return shown
