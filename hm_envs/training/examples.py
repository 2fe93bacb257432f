"""What a distilled network is taught: positions, how much each matters, and what each action there gives away."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from hm_envs.agents.loading import load
from hm_envs.agents.networks.policy_file import Heads
from hm_envs.engine.core import NOBODY, Array, masks_of
from hm_envs.engine.game import Game
from hm_envs.play.match import Match
from hm_envs.solver.graph import Layer
from hm_envs.solver.kernels import EMPTY
from hm_envs.solver.solved import solved
from hm_envs.training.population import responses_for
from hm_envs.training.response import Response
from hm_envs.training.settings import RunSettings

# A position with less at stake than this, for each head, stands in for several like it, which bounds the memory.
_RAREST = 2e-7
# Positions that can't be won don't affect a score, but people are still watching: they get this much of the stake,
# and a move that isn't the furthest-reaching counts as this regret, as does any advice.
_HOPELESS_STAKE, _HOPELESS_REGRET, _HOPELESS_GAMES = 0.2, 0.02, 20_000
_UNFORESEEN = 0.3  # the share of proposals that are taken to be any legal move, for habits that no partner has
_NAGGING = 0.006  # a cost on all advice, so that a network in doubt stays silent


class Examples(NamedTuple):
    # By position:
    observations: Array
    stakes: Array  # the share of the ceiling that passes through it
    weights: Array  # each head's part of that
    sizes: Array  # its count of legal moves
    # By legal move, position after position:
    moves: Array
    proposals: Array  # how often a partner proposes it
    regrets: Array  # for each head, the part of the position's value that it loses
    objections: Array  # for each head, the part that speaking up against it gains


def examples_for(settings: RunSettings, heads: Heads | None) -> Examples:
    random, found = np.random.default_rng(settings.seed), []
    for game, seats in groupby(responses_for(settings, heads.budget if heads else 0), lambda each: each[0]):
        responses = [response for *_, response in seats]
        found.append(_hopeless(game, heads, random))
        found += [_of_layer(game, layer, responses, heads, settings.heed, random) for layer in list(responses[0])]
    columns = [list(column) for column in zip(*found, strict=True)]
    found.clear()
    return Examples(*[np.concatenate(columns.pop(0)) for _ in Examples._fields])


def _of_layer(
    game: Game, layer: Layer, seats: Sequence[Response], heads: Heads | None, heed: float, random: np.random.Generator
) -> Examples:
    count, mover = len(heads) if heads else 1, layer.seat(game)
    responses = [seats[(mover - away) % game.players].pop(layer) for away in range(game.players)]
    taught = [(0, responses[0], 0)]  # each head, with its response and its advice left
    for left in range(1, heads.budget + 1) if heads else ():
        taught += [(heads.index(away, left), response, left) for away, response in enumerate(responses)]  # type: ignore[union-attr]
    stakes = np.zeros((len(layer), count), np.float32)
    for head, response, left in taught:
        stakes[:, head] = response.stakes[:, left]
    totals, graph = stakes.sum(axis=1), solved(game).graph
    positions = np.flatnonzero((random.random(len(layer)) * _RAREST * count < totals) & (graph.choices[layer.span] > 1))
    rows = graph.rows(layer.span.start + positions)
    masks = game.masks(rows)
    (owners, moves), (edges, edge_owners) = masks.nonzero(), layer.edges_of(positions)
    hopeful = masks.cumsum().reshape(masks.shape)[edge_owners, layer.actions[edges]] - 1
    # A legal move with no edge gives up the last chance.
    regrets, objections = np.ones((len(moves), count), np.float16), np.full((len(moves), count), heed, np.float16)
    for head, response, left in taught:
        regrets[hopeful, head] = response.regrets[edges, left]
        objections[hopeful, head] = response.objections[edges, left] - _NAGGING
    sizes, known = masks.sum(axis=1), responses[0].proposals[edges]
    rest = (1 - np.bincount(edge_owners, known, len(rows))).clip(0)
    proposals = (rest / (sizes - np.bincount(edge_owners, minlength=len(rows))).clip(1))[owners]
    proposals[hopeful] = known
    proposals += _UNFORESEEN * (1 / sizes[owners] - proposals)
    return Examples(
        game.observe(rows),
        totals[positions].clip(_RAREST * count),
        (stakes[positions] / totals[positions, None]).astype(np.float16),
        sizes,
        moves.astype(np.int8),
        proposals.astype(np.float16),
        regrets,
        objections,
    )


def _hopeless(game: Game, heads: Heads | None, random: np.random.Generator) -> Examples:
    """From games in which one move in four is a slip."""
    match = Match(game, load("noisy:0.25", game), None, [NOBODY] * _HOPELESS_GAMES)
    rows = match.play(random.integers(1 << 63, size=_HOPELESS_GAMES).tolist()).log.rows
    rows = rows[solved(game).graph.find(rows) == EMPTY]
    masks, count = game.masks(rows), len(heads) if heads else 1
    lost = (1 - masks_of(solved(game).best(rows), masks.shape[1]))[masks != 0] * _HOPELESS_REGRET
    sizes = masks.sum(axis=1)
    return Examples(
        game.observe(rows),
        np.full(len(rows), _HOPELESS_STAKE / _HOPELESS_GAMES * (game.players if heads else 1), np.float32),
        np.full((len(rows), count), 1 / count, np.float16),
        sizes,
        masks.nonzero()[1].astype(np.int8),
        (1 / sizes).repeat(sizes).astype(np.float16),
        lost.astype(np.float16)[:, None].repeat(count, axis=1),
        np.full((len(lost), count), -_HOPELESS_REGRET, np.float16),
    )
