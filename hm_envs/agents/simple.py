"""Built-in agents all pick a set of actions and draw evenly from it, or mix several that do.

They read rows, and a set is one int64, so whole batches of them are cheap.
"""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from typing import cast

import numpy as np

from hm_envs.agents.memoryless import Memoryless
from hm_envs.engine.core import Array, masks_of
from hm_envs.engine.game import Game
from hm_envs.solver.solved import solved


class UniformPolicy(Memoryless):
    counts_players = False

    @property
    def identity(self) -> Hashable:
        """Equal for policies that always pick alike."""
        return id(self)

    @property
    def parts(self) -> Sequence[tuple[float, "UniformPolicy"]]:
        return [(1.0, self)]

    @abstractmethod
    def pick(self, rows: Array) -> Array:
        """Some of the legal actions of each decision, as bits. A finished game gets Pause or Pass."""

    def _moves(self, observations: Array, masks: Array) -> Array:
        picked = masks_of(self.pick(self.game.recall(observations)), masks.shape[1]) & (masks != 0)
        # A caller may have narrowed the mask.
        return evenly(np.where(picked.any(axis=1, keepdims=True), picked, masks))


class Random(UniformPolicy):
    identity = "random"

    def pick(self, rows: Array) -> Array:
        return self.game.legal(rows)

    def _moves(self, observations: Array, masks: Array) -> Array:
        return evenly(masks)


class Perfect(UniformPolicy):
    identity = "perfect"

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._solved = solved(game)

    def pick(self, rows: Array) -> Array:
        return self._solved.best(rows)

    def at(self, game: Game) -> "Perfect":
        return Perfect(game)


class Style(UniformPolicy):
    """A rule-of-thumb player."""

    def __init__(self, game: Game, style: str) -> None:
        super().__init__(game)
        self.style = style

    @property
    def identity(self) -> Hashable:
        return "style", self.style

    def pick(self, rows: Array) -> Array:
        return self.game.style_picks(self.style, rows)


class Mixture(Memoryless):
    """Draws anew for each move which of its parts plays it. It gives no advice, even if a part could."""

    def __init__(self, game: Game, parts: Sequence[tuple[float, UniformPolicy]]) -> None:
        super().__init__(game)
        total = sum(weight for weight, _ in parts)
        self._parts = [(weight / total, part) for weight, part in parts if weight > 0]
        self.counts_players = any(part.counts_players for _, part in self.parts)
        self.exact = all(part.exact for _, part in self.parts)

    @property
    def parts(self) -> Sequence[tuple[float, UniformPolicy]]:
        return self._parts

    def _moves(self, observations: Array, masks: Array) -> Array:
        return sum(weight * part._moves(observations, masks) for weight, part in self.parts)  # type: ignore[return-value]

    def at(self, game: Game) -> "Mixture":
        return Mixture(game, [(weight, cast(UniformPolicy, part.at(game))) for weight, part in self.parts])


def evenly(masks: Array) -> Array:
    allowed = masks != 0
    return allowed / allowed.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
