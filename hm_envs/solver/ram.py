"""How much memory solving may take, and what a solve will hold at its peak, known before it gets there."""

import math
import os
from contextlib import suppress

from hm_envs.errors import SettingsError

GIB = 1 << 30
DEFAULT_MEMORY = 4.0
# Bytes, fitted from above to the peak resident size of solves with few and with nearly all positions winnable.
_CELL, _HEAD, _EDGE, _WINNABLE, _KEPT_EDGE = 26, 24, 6, 44, 6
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


def peak(cells: int, heads: int, edges: float, *, fresh_edges: float = 0, kept: tuple[int, int] | None = None) -> float:
    """In bytes. `kept` counts the graph's positions and edges. Until that is known, a fifth is taken to be winnable."""
    if cells > _MOST_POSITIONS:
        return math.inf
    winnable, kept_edges = kept or (cells // 5, cells)
    explored = cells * _CELL + heads * _HEAD + edges * _EDGE + fresh_edges * _FRESH_EDGE
    return explored + winnable * _WINNABLE + kept_edges * _KEPT_EDGE
