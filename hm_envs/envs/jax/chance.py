"""Dealing and drawing in JAX."""

from collections.abc import Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.engine.kernels import CHANCES
from hm_envs.envs.jax.grids import Grids
from hm_envs.envs.jax.rows import Row, entry, number
from hm_envs.envs.jax.trees import Trees
from hm_envs.errors import TooLargeError
from hm_envs.solver.explore import openings

NO_DRAW = -1
_GOLDEN = np.uint32(0x9E3779B9)
_MOST_OPENINGS = 20_000


def random_bits(key: jax.Array, count: jax.Array | int) -> jax.Array:
    """A key's bits for its draw of this number. Stirring them costs a tenth of what `jax.random` would."""
    bits: jax.Array = jnp.uint32(0)
    for word in (*jax.random.key_data(key), jnp.asarray(count, jnp.uint32)):
        bits = _stirred(bits + _GOLDEN ^ word)
    return bits


def _stirred(bits: jax.Array) -> jax.Array:
    """The last step of MurmurHash3."""
    bits = (bits ^ bits >> 16) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
    return bits ^ bits >> 16


def _fraction(bits: jax.Array) -> jax.Array:
    return (bits >> 8).astype(jnp.float32) / (1 << 24)


class Lotteries:
    """Lists of outcomes with their probabilities. By Walker's alias method, any draw takes the same few steps."""

    def __init__(self, lotteries: Sequence[Sequence[tuple[int, float]]]) -> None:
        self._sizes = np.array(list(map(len, lotteries)), np.uint32)
        self._starts = np.cumsum(self._sizes, dtype=np.uint32) - self._sizes
        own, kept, other = zip(*(slot for lottery in lotteries for slot in self._slots(lottery)), strict=True)
        self._own, self._other = np.array([own, other], np.int32)
        self._kept = np.array(kept, np.float32)

    @staticmethod
    def _slots(lottery: Sequence[tuple[int, float]]) -> list[tuple[int, float, int]]:
        """Equally likely ones. Each has its own outcome with some probability, and otherwise another."""
        shares = sorted((chance * len(lottery), outcome) for outcome, chance in lottery)
        small, large, slots = [each for each in shares if each[0] < 1], [each for each in shares if each[0] >= 1], []
        while small and large:
            (kept, outcome), (share, other) = small.pop(), large.pop()
            slots.append((outcome, kept, other))
            (small if share + kept < 2 else large).append((share + kept - 1, other))
        return slots + [(outcome, 1, outcome) for _, outcome in small + large]

    def draw(self, lottery: jax.Array, bits: jax.Array) -> jax.Array:
        slot = entry(self._starts, lottery) + bits % entry(self._sizes, lottery)
        keeps = _fraction(_stirred(bits + _GOLDEN)) < entry(self._kept, slot)
        return jnp.where(keeps, entry(self._own, slot), entry(self._other, slot))


class Chances:
    """What the rulebook's `chances` gives: a deck by its place, or else a lottery."""

    def __init__(self, game: Game, trees: Trees) -> None:
        questions = game.tables.questions
        self._grids = Grids(trees, [trees.grow(partial(questions.answer, CHANCES))])
        self._lotteries = Lotteries([own if isinstance(own, tuple) else [(NO_DRAW, 1)] for own in trees.answers])
        self._decks = {  # by answer: each card's draw and field
            trees.answers[place]: [(questions.draws.index(card), field) for card, field in deck.fields.items()]
            for place, deck in enumerate(game.layout.decks.values())
            if place in trees.answers
        }

    def draw(self, row: Row, bits: jax.Array) -> jax.Array:
        """Its number among `chance_names`, or NO_DRAW."""
        answer = self._grids.answer(row)
        drawn = self._lotteries.draw(answer, bits)
        for deck, cards in self._decks.items():
            left = sum(number(row, field) for _, field in cards)
            place = (_fraction(bits) * left).astype(jnp.int32)
            for draw, field in cards:
                drawn = jnp.where((answer == deck) & (place >= 0) & (place < number(row, field)), draw, drawn)
                place -= number(row, field)
        return drawn


def few_openings(game: Game) -> tuple[Array, Array] | None:
    """Each first decision and its probability. None if they are too many, or if some deals take more draws."""
    try:
        rows, chances = openings(game)
    except TooLargeError:
        return None
    return None if len(rows) > _MOST_OPENINGS or game.at_chance(rows).any() else (rows, chances)
