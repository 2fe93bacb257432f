"""The population response: the play for one seat that does best on average beside a population of partners.

Each partner counts by the share of its own ceiling, so that weak partners matter as much as strong ones. What a move
gains is then the sum, over the partners, of how often the position arises times the share that the move keeps.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from hm_envs.agents.on_graph import Habit, seated
from hm_envs.agents.source import Source, name_of
from hm_envs.agents.specs import load_agent
from hm_envs.errors import AgentError
from hm_envs.games.core import Array, kernel
from hm_envs.games.game import Game
from hm_envs.reporting.progress import report
from hm_envs.solver.graph import Graph, Layer, Play
from hm_envs.solver.solved import solved
from hm_envs.training.population import fixed_partners
from hm_envs.training.settings import RunSettings

Gains = dict[Layer, Array]  # for each edge of each decision layer

_PASSES = 2  # of policy iteration; the first assumes that the seat will later play each partner's own best response
# A network will stray from the response, so positions are weighed as if the seat did: it takes a move that loses this
# share of the value e times less often than the best, and any move that keeps a chance once in a while.
_STRAYING, _ANY_MOVE = 0.01, 0.004


@kernel
def _add_gains(ends: Array, children: Array, reach: Array, scale: float, values: Array, gains: Array) -> None:
    start = 0
    for i in range(len(ends)):
        if reach[i] > 0:
            for e in range(start, ends[i]):
                gains[e] += scale * reach[i] * values[children[e]]
        start = ends[i]


@kernel
def _soften(ends: Array, gains: Array, straying: float, floor: float, weights: Array) -> None:
    start = 0
    for i in range(len(ends)):
        top = total = 0.0
        for e in range(start, ends[i]):
            top = max(top, gains[e])
        for e in range(start, ends[i]):
            weights[e] = floor + (np.exp((gains[e] / top - 1) / straying) if top > 0 else 1.0)
            total += weights[e]
        for e in range(start, ends[i]):
            weights[e] /= total
        start = ends[i]


def following(gains: Gains, straying: float = 1e-9, floor: float = 0) -> Play:
    weights = {layer: np.empty(len(layer.children)) for layer in gains}
    for layer, own in gains.items():
        _soften(layer.ends, own, straying, floor, weights[layer])
    return lambda layer, _: weights[layer]


def gains_for(settings: RunSettings) -> Iterator[tuple[Game, Gains]]:
    """For every game of a run. With no partners of its own, a seat is taught to play beside perfect ones."""
    for games in settings.variants():
        yield from zip(games, population_response(games, fixed_partners(settings) or [("perfect", 1.0)]), strict=True)


def population_response(games: Sequence[Game], partners: Sequence[tuple[str, float]]) -> list[Gains]:
    """The gains at each of `games`, which differ only in their player counts."""
    graph = solved(games[0]).graph
    first_guess = Habit(load_agent("noisy:0.05", games[0]), games[0], graph)
    plays: list[tuple[Play | None, Play]] = [(None, first_guess)] * len(games)
    responses: list[Gains] = []
    for done in range(_PASSES):
        if responses:
            plays = [(following(gains), following(gains, _STRAYING, _ANY_MOVE)) for gains in responses]
        responses = [
            {layer: np.zeros(len(layer.children)) for layer in graph.layers if layer.chances is None} for _ in games
        ]
        for i, (spec, weight) in enumerate(partners):
            report(f"weighing moves beside {name_of(spec)}", (done + i / len(partners)) / _PASSES)
            habit = None
            for game, gains, (later, straying) in zip(games, responses, plays, strict=True):
                if habit is None or getattr(habit.agent, "counts_players", True):
                    habit = _habit(spec, game, graph)
                _add_partner(game, graph, habit, weight, later, straying, gains)
    return responses


def _habit(spec: str, game: Game, graph: Graph) -> Habit:
    source = Source(spec, game)
    if not source.exact:
        raise AgentError(f"distilling needs partners with probabilities() and no memory, and {name_of(spec)} isn't one")
    return Habit(source.agent, game, graph)


def _add_partner(
    game: Game, graph: Graph, partner: Habit, weight: float, later: Play | None, straying: Play, gains: Gains
) -> None:
    values = [graph.values(seated(game, seat, later, [partner])) for seat in range(game.players)]
    if total := sum(graph.over_deals(own) for own in values):
        for seat, own in enumerate(values):
            reach, _ = graph.reach(seated(game, seat, straying, [partner]))
            for layer, layer_gains in gains.items():
                if layer.seat(game) == seat:
                    _add_gains(layer.ends, layer.children, reach[layer.span], weight / total, own, layer_gains)
