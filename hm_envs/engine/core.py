"""What all kernels share: the start of a row, the codes of `step`, the compiler and the random streams.

Numba's cache doesn't notice edits here. After one, delete the package's `__pycache__` folders.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from hm_envs._numba_cache import forgiving

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# A position is one int8 row, which starts with these fields. The last three are its time, which only moves forward.
OUTCOME, TURN, PHASE, DEALT = range(4)
PLAYING, WON, LOST = 0, 1, 2
OUTCOMES = (None, "won", "lost")
MOST_ACTIONS = 63  # a set of actions is the bits of one int64
MOST_PLAYERS = 8
NOBODY = -1  # the seat of a finished game, and of a draw

# Besides an action, `step` takes these orders for a game.
WAIT, DEAL = -1, -2
# The lines of the statuses that `step` and `status` fill in, with a column for each game.
SEAT, RESULT, PROGRESS, REFUSED = 0, 1, 2, 3
STATUS_LINES = 4

# Each deal reseeds the other streams from the dealer's, so the cards never depend on how earlier games were played.
DEALER, FIRST_DECK, PARTNERS = 0, 1, 3
STREAMS = 4  # a game with more than two decks has a multiple of this

_GOLDEN, _MIX_A, _MIX_B = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def stream_of(deck: int) -> int:
    """A deck's stream, by its place among the decks. Other draws count as one more deck after the last."""
    return FIRST_DECK + deck + (FIRST_DECK + deck >= PARTNERS)


def _compiler(**options: Any) -> Callable[[Function], Function]:
    def compile_(function: Function) -> Function:
        if numba.config.DISABLE_JIT:
            return _wrapping(function)
        # Kernels allocate nothing, so they can go without reference counts, which would triple their cost.
        settings = {"no_cfunc_wrapper": True, "nogil": True, "_nrt": False, "error_model": "numpy", **options}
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
# Only kernels can call these two kinds, which makes them quicker to compile.
private = _compiler(no_cpython_wrapper=True)
pasted = _compiler(no_cpython_wrapper=True, forceinline=True)
loose_kernel = _compiler(fastmath={"reassoc", "contract"})  # its sums may be reordered, which lets them use SIMD


def compiled_for(function: Function, *arguments: Any) -> Function:
    """A kernel for arguments of just these types. It doesn't check them, which is a good part of a short call."""
    if numba.config.DISABLE_JIT:
        return function
    return cast(Function, function.compile(tuple(map(numba.typeof, arguments))))  # type: ignore[attr-defined]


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
    for stream in range(FIRST_DECK, len(streams)):
        streams[stream] = next_bits(streams, DEALER)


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
        for action in range(masks.shape[1]):
            masks[i, action] = (bits[i] >> action) & 1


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
