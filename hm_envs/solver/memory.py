"""How much memory solving may take, and what a solve will hold at its peak, known before it gets there."""

import math
import os
from contextlib import suppress

from hm_envs.errors import SettingsError

GIB = 1 << 30
DEFAULT_MEMORY = 4.0
# Bytes, fitted from above to the peak resident size of solves with few and with nearly all positions winnable.
_POSITION, _EDGE, _WINNABLE = 48, 6, 80
_FRESH_EDGE = 4  # more, while an edge still holds its child's key instead of a number
_MOST_POSITIONS = (1 << 31) - 1


def gibibytes(variable: str, default: float) -> float:
    """A limit that an environment variable can change."""
    text = os.environ.get(variable, "").strip() or str(default)
    with suppress(ValueError):
        if 0 <= float(text) < float("inf"):
            return float(text)
    raise SettingsError(f"{variable} should be a number of GiB, such as {default:g}, not {text!r}")


def memory_limit() -> float:
    """The setting, in GiB. The machine may allow less."""
    return gibibytes("HM_ENVS_MEMORY", DEFAULT_MEMORY)


def peak(positions: int, edges: float, *, fresh_edges: float = 0, winnable: int | None = None) -> float:
    """In bytes. Until the count of winnable positions is known, it is taken to be a fifth of them."""
    if positions > _MOST_POSITIONS:
        return math.inf
    winnable = positions // 5 if winnable is None else winnable
    return positions * _POSITION + edges * _EDGE + fresh_edges * _FRESH_EDGE + winnable * _WINNABLE
