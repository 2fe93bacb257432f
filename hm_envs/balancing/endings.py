"""How games go and how they end. This follows play past the last chance to win, where the solver's graph stops."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hm_envs.balancing.data import Endings
from hm_envs.balancing.players import SimulatedPlayer
from hm_envs.engine.core import SEAT, TURN, Array, count_bits, kernel
from hm_envs.engine.game import Game
from hm_envs.solver.cells import HOPEFUL, HOPELESS, Block, has
from hm_envs.solver.explore import Explored
from hm_envs.solver.graph import Graph
from hm_envs.solver.kernels import TIE
from hm_envs.solver.keys import Keys
from hm_envs.solver.tabulate import Tables

# What a decision is. "No difference" takes it that play is perfect afterwards.
KINDS = ("forced", "no_difference", "matters", "already_lost")
_ALREADY_LOST = len(KINDS) - 1


def follow(game: Game, tables: Tables, graph: Graph, hopeless_best: Array, specs: Sequence[str]) -> dict[str, Endings]:
    """`graph` and `hopeless_best` are those of `tables`."""
    found, chances = tables.explored, graph.start_chances
    # By cell, as the graph and the hopeless decisions are both in the cells' order.
    kinds, best = np.full(found.cells, _ALREADY_LOST, np.int8), np.zeros(found.cells, np.int64)
    hopeful = iter(graph.layers)
    for blocks in found.layers:
        cells = slice(blocks[0].first, blocks[-1].cells.stop)
        if (winnable := tables.states[cells] == HOPEFUL).any():
            layer = next(hopeful)
            sizes = np.diff(layer.ends, prepend=0)
            worst = np.minimum.reduceat(graph.win[layer.children], layer.ends - sizes)
            alike = (sizes == graph.choices[layer.span]) & (worst >= graph.win[layer.span] * (1 - TIE))
            kinds[cells][winnable] = np.select([graph.choices[layer.span] == 1, alike], [0, 1], 2)
            best[cells][winnable] = graph.best[layer.span]
        if not len(blocks[0].chances):
            lost = tables.states[cells] == HOPELESS
            best[cells][lost], hopeless_best = np.split(hopeless_best, [np.count_nonzero(lost)])
    return {spec: _follow(game, found, chances, kinds, best, SimulatedPlayer.of(spec, game)) for spec in specs}


def _follow(game: Game, found: Explored, chances: Array, kinds: Array, best: Array, player: SimulatedPlayer) -> Endings:
    keys, reach = Keys(game), np.bincount(found.roots, chances, found.cells)
    wins: dict[int, float] = defaultdict(float)
    losses: dict[int, float] = defaultdict(float)
    roles: dict[str, Array] = defaultdict(lambda: np.zeros(len(KINDS)))
    seats = np.zeros((game.players, len(KINDS)))
    progress = 0.0
    for layer in found.layers:
        example, met = keys.rows(layer[0].heads[:1]), np.zeros(len(KINDS))
        for block in layer:
            picks = best[block.cells]
            if player.style and not len(block.chances):
                reached, picks = np.flatnonzero(reach[block.cells]), np.zeros(len(picks), np.int64)
                heads, forecasts = np.divmod(reached, len(block.forecasts.keys))
                rows = keys.rows(block.heads[heads] + block.forecasts.keys[forecasts])
                picks[reached] = game.style_picks(player.style, rows)
            _flow(block, picks, float(player.slips), kinds, reach, met)
        if met.any():
            roles[game.presenter.role(example[0])] += met
            seats[game.status(example)[SEAT, 0]] += met
        ended = reach[: found.endings].reshape(-1, found.width).sum(axis=1)  # won, and lost by how far the game got
        wins[int(game.finishes(example)[0])] += ended[0]
        losses[int(example[0, TURN]) + 1] += ended[1:].sum()
        progress += float(ended[1:] @ np.linspace(0, 1, 1 + game.full_progress))
        reach[: found.endings] = 0
    won, all_lost, decisions = sum(wins.values()), sum(losses.values()), seats.sum(axis=0)
    return {
        "win_probability": min(1.0, won),
        "wins_at": {str(finish): share for finish, share in wins.items() if share},
        "losses_at": {str(turn): share for turn, share in losses.items() if share},
        "finish_when_won": sum(finish * share for finish, share in wins.items()) / won if won else None,
        "progress_when_lost": progress / all_lost if all_lost else None,
        "moves": decisions.sum(),
        "moves_after_lost": decisions[-1] / all_lost if all_lost else None,
        "decisions": _named(decisions),
        "decisions_by_role": {role: _named(met) for role, met in roles.items()},
        "decisions_by_seat": list(map(_named, seats)),
    }


def _named(met: Array) -> dict[str, float]:
    return dict(zip(KINDS, met.tolist(), strict=True))


@kernel
def _flow(block: Block, picks: Array, slips: float, kinds: Array, reach: Array, met: Array) -> None:
    start, cell, forecasts = 0, block.first, block.forecasts
    for i in range(len(block.heads)):
        moves, children = block.moves[start : start + block.sizes[i]], block.children[start : start + block.sizes[i]]
        for f in range(len(forecasts.keys)):
            here, step = reach[cell + f], forecasts.next[f]
            if here > 0 and len(block.chances):
                for e in range(len(moves)):
                    reach[children[e] + step] += here * block.chances[start + e]
            elif here > 0:
                met[kinds[cell + f]] += here
                legal, picked = block.legal[i, forecasts.todays[f]], picks[cell + f - block.first]
                slip, pick = here * slips / count_bits(legal), here * (1 - slips) / count_bits(picked)
                for e in range(len(moves)):
                    reach[children[e] + step] += slip * has(legal, moves[e]) + pick * has(picked, moves[e])
        start, cell = start + len(moves), cell + len(forecasts.keys)
