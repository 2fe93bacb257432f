"""A solved game's arrays, in parts that are read from the cache only when something needs them."""

from collections.abc import Callable

from hm_envs.games.core import Array
from hm_envs.games.game import Game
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

    def __missing__(self, name: str) -> Array:
        game, part = self._game, _PART_OF[name]
        with budget.claiming(solving=False) as claim:
            if not claim.grow(size := cache.size(game, part)):
                raise claim.refusal(f"their solution in the cache takes {size >> 20:,} MiB")
            arrays = cache.read(game, part)
        fresh = arrays is None
        new = {key: array for key, array in (self._solve() if arrays is None else arrays).items() if key not in self}
        self.update(new)
        budget.hold(game, self, sum(array.nbytes for array in new.values()))
        if fresh:
            cache.write(game, {part: {key: self[key] for key in keys} for part, keys in _PARTS.items()})
        return self[name]
