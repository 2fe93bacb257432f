"""One variant's figures, from passes over the positions that can be won."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from hm_envs._machine import threads
from hm_envs.agents.simple import Style
from hm_envs.agents.tabular import TabularPolicy
from hm_envs.balancing import parts
from hm_envs.balancing.endings import follow
from hm_envs.balancing.players import SKILLS, TYPICAL, SimulatedPlayer
from hm_envs.engine.core import TURN, Array
from hm_envs.engine.game import Game
from hm_envs.solver.budget import claiming
from hm_envs.solver.explore import openings
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.passes import FIRST, backward, dealt, forward
from hm_envs.solver.plays import Best, KnownPlay, slipping
from hm_envs.solver.tabulate import Tables

_COLUMNS = 4  # in one pass, which then takes less memory than the solve did


def measure(game: Game, specs: Sequence[str], forbidden: Sequence[str], asks: Sequence[str]) -> dict[str, Any]:
    """How often each simulated player wins.

    `asks` names more: how the games of the `tables` end, `deals`, `without`, or whose slips to weigh.
    """
    graph, found = _solve(game, forbidden, specs if "tables" in asks else ())
    skills = [spec for spec in specs if not SimulatedPlayer.of(spec, game).style]
    by_deal = dict(zip(skills, _by_deal(graph, list(map(_throughout, skills))), strict=True))
    wins = {spec: by_deal[spec] @ graph.start_chances if spec in skills else _style_wins(graph, spec) for spec in specs}
    found |= {
        "win_probability": {spec: min(1.0, float(won)) for spec, won in wins.items()},
        "expected_finish": graph.over_deals(graph.finish, game.deadline + 1),
    }
    if "deals" in asks:
        found["deals"] = _deals(graph, {spec: by_deal[spec] for spec in specs if spec in SKILLS})
    if "without" in asks:
        found["without"] = _without(graph)
    groupings: dict[str, Callable[[Layer], Any]] = {
        "roles": lambda layer: game.presenter.role(layer.example[0]),
        "seats": lambda layer: layer.seat(game),
        "turns": lambda layer: int(layer.example[0, TURN]) + 1,
    }
    return found | {ask: _weighed(graph, groupings[ask]) for ask in asks if ask in groupings}


def _solve(game: Game, forbidden: Sequence[str], followed: Sequence[str]) -> tuple[Graph, dict[str, Any]]:
    """The graph, and the figures that need the hopeless positions too.

    It doesn't go through the cache: a grid would push out the games that people come back to.
    """
    starts, chances = openings(game)
    with ThreadPoolExecutor(threads()) as pool, claiming() as claim:
        tables = Tables(game, starts, claim, pool, allowed=game.all_but(forbidden))
        hopeless = tables.hopeless() if followed else {}
        graph = Graph(game, tables.graph(), starts, chances)
    found: dict[str, Any] = {}
    if forbidden:
        found["strands"] = not all(block.legal.all() for layer in tables.explored.layers for block in layer)
    if followed:
        found["tables"] = follow(game, tables, graph, hopeless["hopeless_best"], followed)
    return graph, found


def _throughout(spec: str) -> Callable[[Layer], str]:
    return lambda _: spec


def _by_deal(graph: Graph, players: Sequence[Callable[[Layer], str]]) -> list[Array]:
    """For each of `players`, which says whose slips each layer is played with, each deal's win probability."""

    def together(some: Sequence[Callable[[Layer], str]]) -> list[Array]:
        def plays(block: Layer, _: Array) -> Iterator[KnownPlay]:
            specs = np.array([player(block) for player in some])
            for spec in set(specs.tolist()):
                yield slipping(graph, block, np.flatnonzero(specs == spec), SimulatedPlayer.of(spec, graph.game).slips)

        return [graph.at_starts(values) for values in backward(graph, len(some), plays)]

    return [wins for first in range(0, len(players), _COLUMNS) for wins in together(players[first : first + _COLUMNS])]


def _style_wins(graph: Graph, spec: str) -> float:
    """Forward, since a style gets to few of the positions."""
    policy = TabularPolicy(Style(graph.game, spec.removeprefix("style:")), graph.game, graph)
    reach = forward(graph, dealt(graph, np.ones(1)), lambda block, here: [policy.play(block, FIRST, here[0])])
    return float(reach.wins[0])


def _without(graph: Graph) -> dict[str, float]:
    ablations = [ablation for ablation in parts.ablations(graph.game) if ablation.forbidden]
    plays = [Best(np.array([i]), graph.game.all_but(each.forbidden)) for i, each in enumerate(ablations)]
    values = backward(graph, len(plays), lambda *_: plays)
    return {each.name: min(1.0, graph.over_deals(own)) for each, own in zip(ablations, values, strict=True)}


def _deals(graph: Graph, wins: dict[str, Array]) -> list[dict[str, Any]]:
    finishes = graph.at_starts(graph.finish, graph.game.deadline + 1).tolist()
    return [
        {
            "deal": graph.game.study.deal_name(row),
            "probability": float(graph.start_chances[i]),
            "win_probability": {spec: min(1.0, float(own[i])) for spec, own in wins.items()},
            "expected_finish": finishes[i],
        }
        for i, row in enumerate(graph.starts)
    ]


def _weighed(graph: Graph, group_of: Callable[[Layer], Any]) -> list[dict[str, Any]]:
    """What is won when only one group of its decisions is fallible, and the rest are perfect."""
    met = list(dict.fromkeys(group_of(layer) for layer in graph.layers if layer.chances is None))
    groups = met if any(isinstance(each, str) for each in met) else sorted(met)  # roles stay in the order of play

    def fallible(group: Any, spec: str) -> Callable[[Layer], str]:
        return lambda layer: spec if group_of(layer) == group else "perfect"

    wins = {spec: _by_deal(graph, [fallible(group, spec) for group in groups]) for spec in (TYPICAL, "random")}
    return [
        {
            "name": group,
            "win_probability": {spec: min(1.0, float(wins[spec][i] @ graph.start_chances)) for spec in wins},
        }
        for i, group in enumerate(groups)
    ]
