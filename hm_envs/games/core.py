"""What every game's kernels share: the start of a row, the codes of `step`, the compiler and the random streams.

Numba's cache doesn't notice edits here. After one, delete the `__pycache__` folders of the games.
"""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from hm_envs._numba_cache import forgiving

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# A position is one int8 row, padded to a multiple of 8 so that it can be copied by the word.
# Every game's row starts with these fields. TURN and PHASE only ever move forward.
OUTCOME, TURN, PHASE = 0, 1, 2
PLAYING, WON, LOST = 0, 1, 2
OUTCOMES = (None, "won", "lost")
MOST_ACTIONS = 63  # a set of actions is the bits of one int64
NOBODY = -1  # the seat of a finished game, and of a draw

# Besides an action, `step` takes these orders for a game.
WAIT, DEAL = -1, -2
# The lines of the report that `step` and `status` fill, with a column for each game.
SEAT, RESULT, PROGRESS, REFUSED = 0, 1, 2, 3
REPORT_LINES = 4

# Each deal reseeds the other streams from the dealer's, so the cards never depend on how earlier games were played.
DEALER, FIRST_DECK, SECOND_DECK, PARTNERS = 0, 1, 2, 3
STREAMS = 4

_GOLDEN, _MIX_A, _MIX_B = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


class Kernels(Protocol):
    """A game's rules, over batches of rows. `rules` are its packed ones, and the arrays after the inputs are filled."""

    def legal(self, rules: Array, rows: Array, bits: Array) -> None:
        """The legal actions, as bits: none at a draw, and the idle action at the end."""

    def apply(self, rules: Array, rows: Array, moves: Array) -> None:
        """Play an action or a chance outcome, which raises (TURN, PHASE) or ends the game."""

    def chance(self, rules: Array, rows: Array, chances: Array) -> None:
        """Each outcome's probability."""

    def draw(self, rules: Array, rows: Array, streams: Array, outcomes: Array) -> None:
        """The outcome that each game's streams give next."""

    def observe(self, rules: Array, rows: Array, observations: Array) -> None:
        """The observation, whose first number is the player count."""

    def recall(self, rules: Array, observations: Array, rows: Array) -> None:
        """The row back from an observation, with its history blank."""

    def status(self, rules: Array, rows: Array, report: Array) -> None:
        """The SEAT, which (TURN, PHASE) alone decides, the RESULT, and the PROGRESS from 0 to the game's full."""

    def step(
        self,
        rules: Array,
        rows: Array,
        streams: Array,
        actions: Array,
        observations: Array,
        masks: Array,
        report: Array,
    ) -> None:
        """All of those in one call: an action, WAIT or DEAL, the draws after it, and what the game then shows."""


def _compiler(**options: Any) -> Callable[[Function], Function]:
    def compile_(function: Function) -> Function:
        if numba.config.DISABLE_JIT:
            return _wrapping(function)
        # Kernels allocate nothing, so they can go without reference counts, which would triple their cost.
        settings = {"nogil": True, "_nrt": False, "error_model": "numpy", **options}
        try:
            return cast(Function, forgiving(numba.njit(cache=True, **settings)(function)))
        except RuntimeError:  # no folder is writable: compile in each process
            return cast(Function, numba.njit(**settings)(function))

    return compile_


def _wrapping(function: Function) -> Function:
    """With the JIT off, NumPy would warn of the overflow that the random streams rely on."""
    return np.errstate(over="ignore")(function)


kernel = _compiler()
inner = _compiler(forceinline=True, nogil=False)  # too short for Python to gain by letting other threads run
loose_kernel = _compiler(fastmath={"reassoc", "contract"})  # its sums may be reordered, which lets them use SIMD


@inner
def next_bits(streams: Array, stream: int) -> np.uint64:
    """SplitMix64."""
    streams[stream] += _GOLDEN
    bits = streams[stream]
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_A
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_B
    return np.uint64(bits ^ (bits >> np.uint64(31)))


@inner
def below(streams: Array, stream: int, count: int) -> int:
    """A random whole number from 0 to `count` - 1."""
    return int(np.int64(((next_bits(streams, stream) >> np.uint64(16)) * np.uint64(count)) >> np.uint64(48)))


@inner
def uniform(streams: Array, stream: int) -> float:
    return float((next_bits(streams, stream) >> np.uint64(11)) / float(1 << 53))


@inner
def reseed(streams: Array) -> None:
    for stream in range(FIRST_DECK, STREAMS):
        streams[stream] = next_bits(streams, DEALER)


@inner
def copy_numbers(row: Array, start: int, target: Array, place: int, count: int) -> None:
    """At least eight. They go eight at a time only if read before any is written, since the arrays might overlap."""
    for step in range(0, count, 8):
        i = start + min(step, count - 8)
        eight = row[i], row[i + 1], row[i + 2], row[i + 3], row[i + 4], row[i + 5], row[i + 6], row[i + 7]
        for j in range(8):
            target[place + i - start + j] = eight[j]


@inner
def write_mask(bits: int, mask: Array) -> None:
    for action in range(len(mask)):
        mask[action] = (bits >> action) & 1


@inner
def count_bits(bits: int) -> int:
    """LLVM turns the loop into one instruction."""
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@kernel
def write_masks(bits: Array, masks: Array) -> None:
    for i in range(len(bits)):
        write_mask(bits[i], masks[i])


def masks_of(bits: Array, actions: int) -> Array:
    """Sets of actions, one int64 each, as int8 masks."""
    masks = np.empty((len(bits), actions), np.int8)
    write_masks(bits, masks)
    return masks


def bits_of(masks: Array) -> Array:
    """The inverse of `masks_of`, over the last axis."""
    words = np.zeros((*masks.shape[:-1], 8), np.uint8)
    words[..., : -(-masks.shape[-1] // 8)] = np.packbits(masks, axis=-1, bitorder="little")
    return words.view("<i8")[..., 0]
