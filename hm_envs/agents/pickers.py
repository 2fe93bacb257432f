"""Built-in agents all pick a set of actions and draw evenly from it, or blend several that do.

They read rows, and a set is one int64, so whole batches of them are cheap.
"""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from typing import cast

import numpy as np

from hm_envs.agents.protocol import Memoryless, check_shapes
from hm_envs.games.core import Array, masks_of
from hm_envs.games.game import Game
from hm_envs.solver.solved import solved


class Picker(Memoryless):
    counts_players = False

    @property
    def identity(self) -> Hashable:
        """Equal for pickers that always pick alike."""
        return id(self)

    @abstractmethod
    def pick(self, rows: Array) -> Array:
        """Some of the legal actions of each decision, as bits. A finished game gets Pause or Pass."""

    def probabilities(self, observations: Array, masks: Array) -> Array:
        observations, masks = check_shapes(self.game, observations, masks)
        picked = masks_of(self.pick(self.game.recall(observations)), masks.shape[1]) & (masks != 0)
        # A caller may have narrowed the mask.
        return evenly(np.where(picked.any(axis=1, keepdims=True), picked, masks))


class Random(Picker):
    identity = "random"

    def pick(self, rows: Array) -> Array:
        return self.game.legal(rows)

    def probabilities(self, observations: Array, masks: Array) -> Array:
        return evenly(check_shapes(self.game, observations, masks)[1])


class Perfect(Picker):
    identity = "perfect"

    def __init__(self, game: Game, seed: int | None = None) -> None:
        super().__init__(game, seed)
        self._solved = solved(game)

    def pick(self, rows: Array) -> Array:
        return self._solved.best(rows)

    def at(self, game: Game) -> "Perfect":
        return Perfect(game)


class Style(Picker):
    """A rule-of-thumb player."""

    def __init__(self, game: Game, style: str, seed: int | None = None) -> None:
        super().__init__(game, seed)
        self.style = style

    @property
    def identity(self) -> Hashable:
        return "style", self.style

    def pick(self, rows: Array) -> Array:
        return self.game.style_picks(self.style, rows)


class Blend(Memoryless):
    """Draws anew for each move which of its parts plays it."""

    def __init__(self, game: Game, parts: Sequence[tuple[float, Picker]], seed: int | None = None) -> None:
        super().__init__(game, seed)
        total = sum(weight for weight, _ in parts)
        self.parts = [(weight / total, part) for weight, part in parts if weight > 0]
        self.counts_players = any(part.counts_players for _, part in self.parts)

    def probabilities(self, observations: Array, masks: Array) -> Array:
        return sum(weight * part.probabilities(observations, masks) for weight, part in self.parts)  # type: ignore[return-value]

    def at(self, game: Game) -> "Blend":
        return Blend(game, [(weight, cast(Picker, part.at(game))) for weight, part in self.parts])

    def act(self, observation: Array, mask: Array) -> int:
        left = self._random.random()
        for weight, part in self.parts:  # noqa: B007
            if (left := left - weight) < 0:
                break
        return self._draw(part, observation, mask)


def parts_of(agent: object) -> Sequence[tuple[float, Picker]]:
    """Empty for an agent that isn't made of pickers."""
    return agent.parts if isinstance(agent, Blend) else [(1.0, agent)] if isinstance(agent, Picker) else []


def evenly(masks: Array) -> Array:
    allowed = masks != 0
    return allowed / allowed.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
