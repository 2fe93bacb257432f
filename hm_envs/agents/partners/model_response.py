"""The best response to a player model, over the positions that can follow from one deal."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hm_envs._machine import in_threads
from hm_envs.agents.interface import HEED
from hm_envs.agents.partners.move_features import Choices, MoveFeatures
from hm_envs.agents.partners.player_model import chances
from hm_envs.engine.core import Array
from hm_envs.solver import budget
from hm_envs.solver.graph import Layer
from hm_envs.solver.kernels import EMPTY
from hm_envs.solver.pauses import pause
from hm_envs.solver.region import Region
from hm_envs.solver.seating import Seating, seated_values


class Response(NamedTuple):
    positions: Array
    values: Array  # by advice left and position, as shares of what can be won from the start

    def at(self, positions: Array) -> Array:
        found = self.positions.searchsorted(positions).clip(max=len(self.positions) - 1)
        return self.values[:, found] * (self.positions[found] == positions)  # type: ignore[no-any-return]


class FeaturedRegion:
    """A region of a game's graph, with the features of every move in it."""

    def __init__(self, features: MoveFeatures, roots: Array) -> None:
        self._features, self._region = features, Region(features.solved.graph, roots)

    @cached_property
    def _choices(self) -> dict[Layer, Choices]:
        """By block of decisions."""
        region, graph = self._region, self._region.graph
        size = int(graph.choices[region.positions].sum()) * (len(self._features.names) + 16)
        found: dict[Layer, Choices] = {}
        with budget.claiming() as claim:
            if not claim.grow(size):
                raise claim.refusal(f"a response to a player model takes {size >> 20:,} MiB")
            for blocks in (layer.blocks for layer in region.layers if layer.chances is None):
                pause()
                choices = in_threads(lambda block: self._features.of(graph.rows(region.positions[block.span])), blocks)
                found |= zip(blocks, choices, strict=True)
        budget.hold(graph.game, self, size)
        return found

    def response(self, model: Array, seat: int, advice: int) -> Response:
        """What the seat can win at best, with the model in every other seat."""
        game, region, choices = self._features.game, self._region, self._choices

        def partner(block: Layer) -> Array:
            return chances(choices[block], model)[choices[block].children != EMPTY]  # type: ignore[no-any-return]

        (values,) = seated_values(game, region, [Seating(seat, [partner], advice)], HEED)
        at_first = values[min(1, advice), region.roots].mean() if len(region.roots) else 0
        shares = (values / (at_first or 1)).astype(np.float32)
        budget.hold(game, shares, shares.nbytes)
        return Response(region.positions, shares)
