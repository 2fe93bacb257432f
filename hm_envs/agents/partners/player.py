"""The one model of a player.

For each move, a player slips into any legal move, plays perfectly, or follows their habit. The habit takes the moves of
its start, narrows them by its rules, and draws from what is left: evenly, or by a liking for each feature of a move.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hm_envs.agents.habits import PERFECT, Rule, Situations
from hm_envs.agents.partners.liking import WAYS, chances
from hm_envs.agents.partners.move_features import Choices, MoveFeatures
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.kernels import EMPTY
from hm_envs.solver.plays import mixture
from hm_envs.solver.region import Region


class Block(Situations):
    """The decisions of one block of a graph."""

    def __init__(self, game: Game, graph: Graph | Region, layer: Layer) -> None:
        super().__init__(game, graph.rows(layer.span), graph.best[layer.span])
        self.graph, self.layer = graph, layer

    @cached_property
    def choices(self) -> Choices:
        return MoveFeatures.shared(self.game).of(self.rows)


class Player(NamedTuple):
    slips: float  # the share of moves, as are the next two
    perfect: float
    by_habit: float = 0.0
    start: str = PERFECT
    rules: tuple[Rule, ...] = ()
    liking: tuple[float, ...] = ()  # by feature

    @classmethod
    def of(cls, model: Array, start: str, rules: tuple[Rule, ...]) -> "Player":
        """From a vector that `liking.py` has fitted."""
        (slips, perfect, by_habit), liking = (model[:WAYS] / model[:WAYS].sum()).tolist(), model[WAYS:].tolist()
        return cls(slips, perfect, by_habit, start, rules, tuple(liking) if any(liking) else ())

    def chances(self, situations: Situations, choices: Choices) -> Array:
        """Each legal move's probability."""
        liking = self.liking or np.zeros(choices.features.shape[1])
        kept = choices.kept_to(situations.picks(self.start, self.rules))
        return chances(kept, np.array([self.slips, self.perfect, self.by_habit, *liking]))

    def weights(self, block: Block) -> Array:
        """The same for a block's edges. Without a liking, that needs no features, which is a hundred times faster."""
        if self.liking:
            return self.chances(block, block.choices)[block.choices.children != EMPTY]  # type: ignore[no-any-return]
        parts = [(self.perfect, block.picks(PERFECT))]
        if self.by_habit:
            parts.append((self.by_habit, block.picks(self.start, self.rules)))
        return mixture(block.graph, block.layer, self.slips, parts)
