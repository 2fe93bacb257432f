"""A solved game's arrays, in parts that are read from the cache only when something needs them."""

import hashlib
from collections.abc import Callable

import numpy as np

from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.solver import budget, cache
from hm_envs.solver.tabulate import Arrays

# Perfect play needs only the values, which are a quarter of the whole. Scores need the edges too.
_PARTS = {
    "hopeless": ("hopeless_keys", "hopeless_best"),
    "edges": ("sizes", "choices", "children", "actions", "chances", "layer_ends", "finish"),
    "values": ("keys", "win", "best", "roots", "decisions", "start_finish", "start_random"),
}
_PART_OF = {name: part for part, names in _PARTS.items() for name in names}


class Store(dict[str, Array]):
    """If a part is missing or damaged, `solve` runs again. It always numbers the positions alike."""

    def __init__(self, game: Game, solve: Callable[[], Arrays]) -> None:
        self._game, self._solve = game, solve
        self._edition = self._cached_edition()

    def _cached_edition(self) -> str | None:
        """What sets apart the cached parts that today's rules would give, or None if the cache has none.

        A user's rulebook may read anything, such as a file of cards. So it is asked again all that the solve asked.
        """
        if self._game.is_ours:
            return ""
        asked = cache.read(self._game, "asked")
        return _digest(log) if asked and self._game.tables.agrees(log := asked["log"].tobytes()) else None

    def _read(self, part: str) -> Arrays | None:
        if (edition := self._edition) is None:
            return None
        with budget.claiming(solving=False) as claim:
            if not claim.grow(size := cache.size(self._game, part + edition)):
                raise claim.refusal(f"their solution in the cache takes {size >> 20:,} MiB")
            return cache.read(self._game, part + edition)

    def _write(self) -> None:
        log, whole = self._game.tables.log()
        edition = "" if self._game.is_ours else _digest(log)
        parts = {part + edition: {key: self[key] for key in keys} for part, keys in _PARTS.items()}
        if self._game.is_ours or whole:
            cache.write(self._game, parts | ({"asked": {"log": np.frombuffer(log, np.uint8)}} if edition else {}))

    def __missing__(self, name: str) -> Array:
        game, arrays = self._game, self._read(_PART_OF[name])
        fresh = arrays is None
        new = {key: array for key, array in (self._solve() if arrays is None else arrays).items() if key not in self}
        self.update(new)
        budget.hold(game, self, sum(array.nbytes for array in new.values()))
        if fresh:
            self._write()
        return self[name]


def _digest(log: bytes) -> str:
    return hashlib.sha256(log).hexdigest()[:16]
