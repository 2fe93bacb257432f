"""A solved game's arrays, in parts that are read from the cache only when something needs them."""

from collections.abc import Callable

from hm_envs.games.core import Array
from hm_envs.games.game import Game
from hm_envs.solver import cache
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
        if (arrays := cache.read(self._game, _PART_OF[name])) is None:
            arrays = self._solve()
            cache.write(self._game, {part: {key: arrays[key] for key in keys} for part, keys in _PARTS.items()})
        self.update(arrays | self)
        return arrays[name]
