"""How games go and how they end. This follows play past the last chance to win, where the solver's graph stops."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hm_envs.balancing.data import Endings
from hm_envs.balancing.players import SimulatedPlayer
from hm_envs.games.core import SEAT, TURN, Array, kernel
from hm_envs.games.game import Game
from hm_envs.solver import kernels
from hm_envs.solver.budget import claiming
from hm_envs.solver.explore import Block, explore, openings
from hm_envs.solver.kernels import TIE, WIN
from hm_envs.solver.keys import Keys
from hm_envs.solver.tabulate import perfect_play

# What a decision is. "No difference" takes it that play is perfect afterwards.
KINDS = ("forced", "no_difference", "matters", "already_lost")


def endings(game: Game, specs: Sequence[str]) -> dict[str, Endings]:
    starts, chances = openings(game)
    with ThreadPoolExecutor(1) as pool, claiming() as claim:
        layers, roots = explore(game, starts, claim, pool, lambda *_: None)
        win, _ = perfect_play(game, layers, pool, lambda *_: None)
    kinds = np.zeros(len(win), np.int8)
    for block in (block for layer in layers for block in layer if len(block.legal)):
        own = slice(block.first, block.first + len(block.keys))
        worst = np.minimum.reduceat(win[block.children], block.sizes.cumsum(dtype=int) - block.sizes)
        kinds[own] = np.select([win[own] == 0, block.sizes == 1, worst >= win[own] * (1 - TIE)], [3, 0, 1], 2)
    del win
    at_start = np.bincount(roots, chances)
    return {spec: _follow(game, layers, kinds, at_start, SimulatedPlayer.of(spec, game)) for spec in specs}


def _follow(game: Game, layers: list[list[Block]], kinds: Array, at_start: Array, player: SimulatedPlayer) -> Endings:
    keys, reach = Keys(game), np.zeros(len(kinds))
    reach[: len(at_start)] = at_start
    wins: dict[int, float] = defaultdict(float)
    losses: dict[int, float] = defaultdict(float)
    roles: dict[str, Array] = defaultdict(lambda: np.zeros(len(KINDS)))
    seats = np.zeros((game.players, len(KINDS)))
    lost = slice(1, 2 + game.full_progress)  # by how far the game got
    progress = 0.0
    for layer in layers:
        example = keys.rows(layer[0].keys[:1])
        for block in layer:
            own = slice(block.first, block.first + len(block.keys))
            if not len(block.legal):
                kernels.flow(block.sizes.cumsum(dtype=np.int32), block.children, block.chances, reach[own], reach)
            elif len(reached := np.flatnonzero(reach[own])):
                picks = block.legal
                if player.style:
                    picks = np.zeros_like(picks)
                    picks[reached] = game.style_picks(player.style, keys.rows(block.keys[reached]))
                counts = np.bitwise_count(picks)
                _flow(block.first, block.sizes, block.moves, block.children, picks, counts, float(player.slips), reach)
                met = np.bincount(kinds[own], reach[own], len(KINDS))
                roles[game.presenter.role(example[0])] += met
                seats[game.status(example)[SEAT, 0]] += met
        wins[int(game.finishes(example)[0])] += reach[WIN]
        losses[int(example[0, TURN]) + 1] += reach[lost].sum()
        progress += float(reach[lost] @ np.linspace(0, 1, 1 + game.full_progress))
        reach[: lost.stop] = 0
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
def _flow(
    first: int, sizes: Array, moves: Array, children: Array, picks: Array, counts: Array, slips: float, reach: Array
) -> None:
    start = 0
    for i in range(len(sizes)):
        here = reach[first + i]
        if here > 0:
            slipped, picked = here * slips / sizes[i], here * (1 - slips) / counts[i]
            for e in range(start, start + sizes[i]):
                reach[children[e]] += slipped + picked * (picks[i] >> moves[e] & 1)
        start += sizes[i]
