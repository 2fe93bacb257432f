"""Backward: perfect play in every explored position, split into those that can still be won and those that can't."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

import numpy as np

from hm_envs._machine import threads
from hm_envs.games.core import Array
from hm_envs.games.game import Game
from hm_envs.solver import kernels
from hm_envs.solver.budget import Claim
from hm_envs.solver.explore import Block, explore
from hm_envs.solver.kernels import EMPTY, WIN
from hm_envs.solver.keys import Keys
from hm_envs.solver.memory import peak

Arrays = dict[str, Array]


def tabulate(
    game: Game, starts: Array, claim: Claim, on_progress: Callable[[str, float], None], allowed: int = -1
) -> Arrays:
    """The arrays of a `Graph`, and the keys and best actions of the hopeless decisions.

    A hopeless position is worth 0 to every policy, so scores need only the graph, which is several times smaller.
    """
    with ThreadPoolExecutor(threads()) as pool:
        layers, roots = explore(
            game, starts, claim, pool, lambda done, n: on_progress(f"{n:,} positions", 0.8 * done), allowed
        )
        win, finish = perfect_play(
            game, layers, pool, lambda done, n: on_progress(f"{n:,} positions", 0.8 + 0.15 * done)
        )
        total, hopeful = len(win), win > 0
        winnable, edges = int(hopeful.sum()), sum(len(block.children) for layer in layers for block in layer)
        if not claim.grow(peak(total, edges, winnable=winnable)):
            raise claim.refusal(f"{total:,} positions, of which {winnable:,} can be won")
        numbers = np.cumsum(hopeful, dtype=np.int32) - 1
        bounds = np.unique([1, *(numbers[layer[-1].first + len(layer[-1].keys) - 1] + 1 for layer in layers)])
        numbers[~hopeful] = EMPTY
        graph: Arrays = {"win": win[hopeful], "finish": finish[hopeful], "roots": numbers[roots], "layer_ends": bounds}
        graph["decisions"] = np.array(sum(len(block.legal) for layer in layers for block in layer))
        del win, finish
        parts: list[Arrays] = []
        while layers:
            parts += pool.map(partial(_split, numbers), layers.pop(0))
    return graph | _joined([_winning_position(), *parts])


def perfect_play(
    game: Game, layers: list[list[Block]], pool: Executor, on_progress: Callable[[float, int], None]
) -> tuple[Array, Array]:
    """Each position's win probability and finish. Each block's `legal` becomes its best actions."""
    total = layers[-1][-1].first + len(layers[-1][-1].keys)
    win, finish = np.zeros(total), np.zeros(total)
    win[WIN] = 1
    finish[1 : 2 + game.full_progress] = np.arange(1 + game.full_progress)
    for layer in reversed(layers):
        finish[WIN] = game.finishes(Keys(game).rows(layer[0].keys[:1]))[0]
        list(pool.map(partial(_play_perfectly, win, finish, game.deadline + 1.0), layer))
        on_progress(1 - layer[0].first / total, total)
    return win, finish


def _play_perfectly(win: Array, finish: Array, too_late: float, block: Block) -> None:
    if len(block.legal):
        kernels.perfect_decisions(block.first, block.legal, block.children, block.progress, win, finish, block.sizes)
    else:
        kernels.perfect_draws(block.first, block.chances, block.children, too_late, win, finish, block.sizes)


def _winning_position() -> Arrays:
    one: Arrays = {"keys": np.full(1, -1, np.int64), "best": np.zeros(1, np.int64), "sizes": np.zeros(1, np.uint8)}
    one |= {"choices": one["sizes"], "hopeless_keys": np.empty(0, np.int64), "hopeless_best": np.empty(0, np.int64)}
    return one | {"children": np.empty(0, np.int32), "actions": np.empty(0, np.int8), "chances": np.empty(0)}


def _split(numbers: Array, block: Block) -> Arrays:
    hopeful = numbers[block.first : block.first + len(block.keys)] != EMPTY
    sizes, edges = np.empty(hopeful.sum(), np.uint8), np.empty(len(block.children) + 1, np.int64)
    edges = edges[: kernels.keep_hopeful(block.first, block.sizes, block.children, numbers, sizes, edges)]
    deciding = len(block.legal) > 0
    best = block.legal if deciding else np.zeros(len(hopeful), np.int64)
    return {
        "keys": block.keys[hopeful],
        "best": best[hopeful],
        "sizes": sizes,
        "choices": block.sizes[hopeful],
        "children": numbers[block.children[edges]],
        "actions": block.moves[edges],
        "chances": np.empty(0) if deciding else block.chances[edges],
        "hopeless_keys": block.keys[~hopeful & deciding],
        "hopeless_best": best[~hopeful & deciding],
    }


def _joined(parts: list[Arrays]) -> Arrays:
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
