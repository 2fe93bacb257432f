"""One variant's figures, from sweeps over the positions that can be won."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from hm_envs._machine import threads
from hm_envs.agents.built_in import Style
from hm_envs.agents.tabular import TabularPolicy
from hm_envs.balancing.players import SKILLS, TYPICAL, SimulatedPlayer
from hm_envs.games.core import TURN
from hm_envs.games.game import Game
from hm_envs.solver.budget import claiming
from hm_envs.solver.explore import openings
from hm_envs.solver.graph import Graph, Layer, Play
from hm_envs.solver.kernels import WIN
from hm_envs.solver.tabulate import Tables


def measure(game: Game, specs: Sequence[str], forbidden: Sequence[str], asks: Sequence[str]) -> dict[str, Any]:
    """How often each simulated player wins. `asks` names more: `deals`, `without`, or whose slips to weigh."""
    # Not through the cache: a grid would push out the games that people come back to.
    starts, chances = openings(game)
    with ThreadPoolExecutor(threads()) as pool, claiming() as claim:
        graph = Graph(game, Tables(game, starts, claim, pool, allowed=game.all_but(forbidden)).graph(), starts, chances)
    wins = {spec: min(1.0, float(graph.reach(_play(graph, spec))[0][WIN])) for spec in specs}
    found: dict[str, Any] = {
        "win_probability": wins,
        "expected_finish": graph.over_deals(graph.finish, game.deadline + 1),
    }
    if "deals" in asks:
        found["deals"] = _deals(graph, [spec for spec in specs if spec in SKILLS])
    if "without" in asks:
        found["without"] = {
            ablation.name: min(1.0, graph.over_deals(graph.values(lambda *_: None, game.all_but(ablation.forbidden))))
            for ablation in game.study.ablations()
            if ablation.forbidden
        }
    groupings: dict[str, Callable[[Layer], Any]] = {
        "roles": lambda layer: game.presenter.role(layer.example[0]),
        "seats": lambda layer: layer.seat(game),
        "turns": lambda layer: int(layer.example[0, TURN]) + 1,
    }
    return found | {ask: _weighed(graph, groupings[ask]) for ask in asks if ask in groupings}


def _play(graph: Graph, spec: str) -> Play:
    style, slips = SimulatedPlayer.of(spec, graph.game)
    if style:
        return TabularPolicy(Style(graph.game, style), graph.game, graph)
    return graph.slipping(slips)


def _deals(graph: Graph, specs: Sequence[str]) -> list[dict[str, Any]]:
    wins = {spec: graph.at_starts(graph.values(_play(graph, spec))).clip(max=1).tolist() for spec in specs}
    finishes = graph.at_starts(graph.finish, graph.game.deadline + 1).tolist()
    return [
        {
            "deal": graph.game.study.deal_name(row),
            "probability": float(graph.start_chances[i]),
            "win_probability": {spec: wins[spec][i] for spec in specs},
            "expected_finish": finishes[i],
        }
        for i, row in enumerate(graph.starts)
    ]


def _weighed(graph: Graph, group_of: Callable[[Layer], Any]) -> list[dict[str, Any]]:
    """What is won when only one group of its decisions is fallible, and the rest are perfect."""
    groups = {layer: group_of(layer) for layer in graph.layers if layer.chances is None}
    plays = {spec: _play(graph, spec) for spec in ("perfect", TYPICAL, "random")}

    def wins(group: Any, spec: str) -> float:
        reach, _ = graph.reach(lambda layer, here: plays[spec if groups[layer] == group else "perfect"](layer, here))
        return min(1.0, float(reach[WIN]))

    met = list(dict.fromkeys(groups.values()))  # roles stay in the order of play; seats go by number
    return [
        {"name": group, "win_probability": {spec: wins(group, spec) for spec in (TYPICAL, "random")}}
        for group in (met if any(isinstance(each, str) for each in met) else sorted(met))
    ]
