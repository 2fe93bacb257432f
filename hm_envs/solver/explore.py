"""Forward: every position that can follow from the starting ones, layer by layer."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from hm_envs.games.core import OUTCOME, PLAYING, PROGRESS, RESULT, WON, Array
from hm_envs.games.game import Game
from hm_envs.solver import kernels
from hm_envs.solver.budget import Claim
from hm_envs.solver.kernels import WIN
from hm_envs.solver.keys import Keys, hash_table
from hm_envs.solver.memory import peak

_BLOCK = 8192  # positions whose children stay in the processor's cache


@dataclass
class Block:
    """Some positions of one layer. Their edges lie position after position, in the order of the moves."""

    first: int  # the number of its first position
    keys: Array
    sizes: Array  # each position's count of edges
    progress: Array
    legal: Array  # empty at chance
    chances: Array  # each edge's probability; empty at decisions
    moves: Array
    children: Array  # keys at first, and numbers once the children's layers have come up
    least: int = 0  # no child that still waits for its number has a lower key


def openings(game: Game) -> tuple[Array, Array]:
    """The distinct first decisions, and the probability of each."""
    rows = game.first_row[None].copy()
    chances: Array = np.ones(1)
    while game.at_chance(rows).all():
        draws = game.chance(rows)
        parents, outcomes = draws.nonzero()
        children = rows[parents]
        game.apply(children, outcomes)
        rows, same = np.unique(children, axis=0, return_inverse=True)
        chances = np.bincount(same.ravel(), chances[parents] * draws[parents, outcomes])  # NumPy 2.0.0 gives a column
    return rows, chances


def explore(
    game: Game,
    starts: Array,
    claim: Claim,
    pool: Executor,
    on_progress: Callable[[float, int], None],
    allowed: int = -1,
) -> tuple[list[list[Block]], Array]:
    """The layers in order of time, and the number of each starting position.

    Only the actions in the bits `allowed` are played, and a position with none of them is lost.
    """
    keys = Keys(game)
    nothing = np.empty(0)
    root = Block(0, nothing, nothing, nothing, nothing, nothing, nothing, keys.of(starts))
    root.least = int(root.children.min())
    layers: list[list[Block]] = []
    waiting = [root]
    count, edges, last_edges, branching = 2 + game.full_progress, 0, 0, 1.0
    while waiting:
        end = (min(block.least for block in waiting) // keys.layer_span + 1) * keys.layer_span
        first = count
        # Other threads expand each block while this one goes on to find the rest of the layer.
        expanding = []
        for found in _number(waiting, end, count, 2 * _BLOCK * len(layers[-1]) if layers else 0):
            expanding.append(pool.submit(_expand, game, keys, count, found, allowed))
            count += len(found)
            new_edges = (count - first) * branching
            if not claim.grow(peak(count, edges + new_edges, fresh_edges=last_edges + new_edges)):
                for job in expanding:
                    job.cancel()
                reached = f"{game.finish_unit} {game.finishes(keys.rows(found[:1]))[0]} of {game.deadline}"
                raise claim.refusal(f"{count:,} positions by {reached}")
        blocks = [job.result() for job in expanding]
        waiting = [block for block in waiting if block.least >= 0] + blocks
        if blocks:
            layers.append(blocks)
            last_edges = sum(len(block.children) for block in blocks)
            edges += last_edges
            branching = max(edges / count, last_edges / (count - first))
            on_progress(end / keys.end, count)
    return layers, root.children


def _number(waiting: list[Block], end: int, first: int, guess: int) -> Iterator[Array]:
    """Number the waiting children with keys below `end`, and yield their distinct keys a block at a time."""
    keys, count, given = np.empty(max(guess, _BLOCK), np.int64), 0, 0
    table = hash_table(keys[:0], len(keys))
    for block in waiting:
        while 0 <= block.least < end:
            count, block.least = kernels.number_layer(block.children, end, first, table, keys, count)
            if block.least == 0:
                keys = np.concatenate([keys, np.empty_like(keys)])
                table = hash_table(keys[:count], len(keys))
            elif block.least < 0:
                block.children = np.invert(block.children, dtype=np.int32, casting="unsafe")
        while count - given >= _BLOCK:
            yield keys[given : given + _BLOCK].copy()
            given += _BLOCK
    if count > given:
        yield keys[given:count].copy()


def _expand(game: Game, keys: Keys, first: int, found: Array, allowed: int) -> Block:
    rows = keys.rows(found)
    if game.at_chance(rows[:1])[0]:
        draws = game.chance(rows)
        parents, moves = draws.nonzero()
        legal, chances, sizes = np.empty(0, np.int64), draws[parents, moves], np.bincount(parents).astype(np.uint8)
    else:
        legal, chances = game.legal(rows) & allowed, np.empty(0)
        sizes = np.bitwise_count(legal)
        moves = np.empty(sizes.sum(dtype=int), np.int64)
        kernels.list_moves(legal, moves)
    children = np.empty((len(moves), rows.shape[1]), np.int8)
    kernels.repeat(rows.view(np.int64), sizes, children.view(np.int64))
    game.apply(children, moves)
    edges = np.empty(len(children), np.int64)
    ended = np.flatnonzero(children[:, OUTCOME] != PLAYING)
    kernels.pack(children, keys.places, edges)
    # A finished game gets its number at once. Until all have one, numbers are written as ~number.
    report = game.status(children.take(ended, axis=0))
    edges[ended] = ~np.where(report[RESULT] == WON, WIN, 1 + report[PROGRESS].astype(np.int64))
    progress = game.status(rows)[PROGRESS].copy()
    next_layer = (int(found[0]) // keys.layer_span + 1) * keys.layer_span
    return Block(first, found, sizes, progress, legal, chances, moves.astype(np.int8), edges, next_layer)
