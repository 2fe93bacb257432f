"""Exact scores, from sweeps over the solver's graph."""

from collections.abc import Sequence

import numpy as np

from hm_envs.agents.on_graph import Habit, seated
from hm_envs.benchmark.results import FORFEIT, NO_MOVE, Mistake, Score
from hm_envs.games.core import Array
from hm_envs.games.game import Game
from hm_envs.games.state import State
from hm_envs.solver import kernels
from hm_envs.solver.graph import Graph
from hm_envs.solver.kernels import TIE, WIN

MISTAKES = 3  # kept for each score


class Table:
    """Partners without memory round a table, and the most that each seat could win beside them.

    With no partners, the agent takes every seat.
    """

    def __init__(self, game: Game, graph: Graph, partners: Sequence[Habit], seats: Sequence[int] | None = None) -> None:
        self.game, self.graph, self.partners = game, graph, partners
        self.values: dict[int | None, Array] = {None: graph.win}
        if partners:
            seats = range(game.players) if seats is None else seats
            self.values = {seat: graph.values(seated(game, seat, None, partners)) for seat in seats}
        self.ceilings = {seat: min(1.0, graph.over_deals(values)) for seat, values in self.values.items()}
        self.ceiling = float(np.mean(list(self.ceilings.values())))

    def score(self, own: Habit, mistakes: int = MISTAKES) -> Score:
        wins, paces, losses = [], [], []
        for seat in self.values:
            reach, pace = self.graph.reach(own if seat is None else seated(self.game, seat, own, self.partners))
            wins.append(reach[WIN])
            paces.append(pace)
            if mistakes and self.ceilings[seat] - reach[WIN] > TIE:
                losses += self._losses(seat, own, reach, mistakes)
        worst = sorted(losses, key=lambda loss: -loss[0])[:mistakes]
        found = tuple(self._mistake(own, *loss) for loss in worst)
        return Score(
            min(float(np.mean(wins)), self.ceiling), self.ceiling, float(np.mean(paces)), "exact", mistakes=found
        )

    def _losses(
        self, seat: int | None, own: Habit, reach: Array, count: int
    ) -> list[tuple[float, float, int, int | None]]:
        """Each layer's largest losses. Over all positions, the losses add up to the ceiling less the score."""
        values, found = self.values[seat], []
        for layer in self.graph.layers:
            if layer.chances is None and seat in (None, layer.seat(self.game)):
                played = np.empty(len(layer))
                kernels.mean_back(layer.ends, layer.children, own(layer, reach[layer.span]), values, played)
                regret = values[layer.span] - played
                losses = reach[layer.span] * regret / len(self.values)
                real = np.flatnonzero((regret > TIE) & (losses > 0))
                for i in real[np.argpartition(-losses[real], count)[:count]] if len(real) > count else real:
                    position = layer.span.start + int(i)
                    found.append((float(losses[i]), float(reach[position]) / len(self.values), position, seat))
        return found

    def _mistake(self, own: Habit, loss: float, reached: float, position: int, seat: int | None) -> Mistake:
        row = self.graph.whole_row(position)
        values = self.graph.action_values(np.array([position]), self.values[seat])[0]
        move = int(np.argmax(own.probabilities(row[None])[0] * (values.max() - values)))
        return mistake(self.game, row, values, move, reached, loss)


def mistake(game: Game, row: Array, values: Array, move: int, reached: float, loss: float) -> Mistake:
    better, names = int(values.argmax()), game.action_names
    played, value = (FORFEIT, 0.0) if move == NO_MOVE else (names[move], float(values[move]))
    return Mistake(State(game, row), played, names[better], value, float(values[better]), reached, loss)
