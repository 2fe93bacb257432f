"""Tables that are costly to work out, so that all the agents of one game share them."""

import threading
import weakref
from typing import Any, Self

from hm_envs.engine.game import Game
from hm_envs.solver.solved import solved

_in_use: weakref.WeakValueDictionary[tuple[type, Game, int], Any] = weakref.WeakValueDictionary()
_guard = threading.Lock()


class PerGame:
    def __init__(self, game: Game) -> None:
        self.game, self.solved = game, solved(game)

    @classmethod
    def shared(cls, game: Game) -> Self:
        """It lasts for as long as anything holds it."""
        key = (cls, game, id(solved(game)))  # a rulebook that reads a file is solved anew when that changes
        fresh = _in_use.get(key) or cls(game)
        with _guard:
            return _in_use.setdefault(key, fresh)  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[object, ...]:
        return type(self).shared, (self.game,)

    def __deepcopy__(self, _: object) -> Self:
        return self
