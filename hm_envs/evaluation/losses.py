"""Where an agent gives away most of its ceiling. All the losses add up to the ceiling less the score."""

import threading
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from hm_envs.engine.core import Array
from hm_envs.solver.graph import Layer
from hm_envs.solver.kernels import TIE
from hm_envs.solver.plays import BestAdvice, KnownPlay, Play, Talk, Weights

_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly between 0 and 1


class Loss(NamedTuple):
    loss: float
    position: int
    seat: int
    left: int  # pieces of advice
    away: int  # how many seats on the deciding one is
    reached: float
    kind: str


class LossSample:
    """Positions drawn in proportion to their losses, by priority sampling. While they are few, it has them all."""

    SIZE = 2000
    _ENTRY = np.dtype(
        [("priority", float), ("loss", float), ("reached", float), ("position", int), ("decider", int, 3)]
    )

    def __init__(self) -> None:
        self._kept = np.empty(0, self._ENTRY)
        self._bar = 0.0  # the highest priority that was left out
        self._adding = threading.Lock()

    def add(self, block: Layer, decider: tuple[int, int, int], reach: Array, regrets: Array) -> None:
        """`decider` is a `Loss`'s seat, left and away."""
        its = np.flatnonzero((regrets > TIE) & (reach > 0))
        losses, positions = reach[its] * regrets[its], block.span.start + its
        # The lots depend on nothing but the position, so every run draws the same sample.
        turns = positions * _GOLDEN + (decider[0] + 2) * 2**0.5 + decider[1] * 3**0.5
        priorities = losses / (1 - (turns - np.floor(turns)))
        high = np.flatnonzero(priorities > self._bar)
        new = np.empty(len(high), self._ENTRY)
        new["priority"], new["loss"], new["position"] = priorities[high], losses[high], positions[high]
        new["reached"], new["decider"] = reach[its[high]], decider
        with self._adding:
            kept = np.concatenate([self._kept, new])
            if len(kept) > self.SIZE:
                self._bar = max(self._bar, np.partition(kept["priority"], -self.SIZE - 1)[-self.SIZE - 1])
            self._kept = kept[kept["priority"] > self._bar]

    def by_decider(self) -> Iterator[tuple[list[int], Array, Array, Array]]:
        """Each decider, its positions, how often they are reached, and how many like it each stands for."""
        kept = self._kept[np.argsort(self._kept["position"])]
        for decider in np.unique(kept["decider"], axis=0):
            own = kept[(kept["decider"] == decider).all(axis=1)]
            yield decider.tolist(), own["position"], own["reached"], np.maximum(1, self._bar / own["loss"])


class LargestLosses:
    """The largest few of each kind, and a sample of all, gathered during a forward pass.

    `values` is each seat's best, by advice left.
    """

    def __init__(self, count: int, values: Mapping[int, Array], heed: float) -> None:
        self._count, self._values, self._heed = count, values, heed
        self._found: dict[str, list[Loss]] = {"move": [], "silence": [], "objection": []}
        self._adding = threading.Lock()
        self.sample = LossSample()

    def __iter__(self) -> Iterator[Loss]:
        return (loss for losses in self._found.values() for loss in losses)

    def note(self, block: Layer, seat: int, left: int, away: int, play: KnownPlay, reach: Array) -> None:
        if by_kind := self._regrets(block, self._values[seat], left, away, play):
            self.sample.add(block, (seat, left, away), reach, np.sum(list(by_kind.values()), axis=0))
        for kind, regrets in by_kind.items():
            losses, known = reach * regrets, self._found[kind]
            least = known[-1].loss if len(known) == self._count else np.finfo(float).tiny
            real = np.flatnonzero(losses >= least)
            real = real[regrets[real] > TIE]
            new = [
                Loss(float(losses[i]), block.span.start + i, seat, left, away, float(reach[i]), kind)
                for i in real[np.argsort(-losses[real], kind="stable")[: self._count]].tolist()
            ]
            with self._adding:  # a full order, so that it doesn't matter which thread comes first
                self._found[kind] = sorted(self._found[kind] + new, key=lambda each: (-each.loss, each))[: self._count]

    def _regrets(self, block: Layer, values: Array, left: int, away: int, play: KnownPlay) -> dict[str, Array]:
        """By kind of mistake, what each position gives away."""
        if away and not left:
            return {}
        column, best = np.array([left]), values[left, block.span]

        def worth(play: Play) -> Array:
            """With the best play from the next position on."""
            play._replace(columns=column).back(block, values, found := np.empty((len(values), len(block))))
            return found[left]  # type: ignore[no-any-return]

        regrets = best - worth(play)
        if not away:
            return {"move": regrets}
        if not isinstance(play, Talk):
            return {"silence": regrets}
        # What the best answers to the proposals that it let pass would have won. `BestAdvice` takes all the other
        # proposals for hopeless ones, so their worth is taken out again.
        hopeless = worth(BestAdvice(column, np.zeros_like(play.silent), self._heed))
        answered = worth(BestAdvice(column, play.silent, self._heed)) - play.spoken[0] * hopeless
        silences = answered - worth(Weights(column, play.silent))
        return {"silence": silences, "objection": regrets - silences}
