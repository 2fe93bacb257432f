"""What a search learns of its rules from quick games, once, before its first move."""

import threading
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from hm_envs.agents.search.games import Games
from hm_envs.agents.search.guide import GAMES, Guide, practised
from hm_envs.agents.search.positions import FIGURES
from hm_envs.engine.core import TURN, Array, masks_of
from hm_envs.engine.game import Game

_FIRST_SEED = 1 << 62  # far from the deals that people ask for
_PRACTICE, _MOST_UPDATES = 1_000_000, 300  # moves, unless a short game needs fewer
_CALL_COST = 200  # a call to the rulebook's Python takes about as long as this many moves
_MOST_CALLS, _MOST_TRIALS = 20_000, 200  # in finding out how often those are needed


class Pilot(NamedTuple):
    guide: Guide
    has_chance: bool  # after the first move
    moves_left: Array  # by turn, from its start to the end of a game that goes well
    branching: float  # legal moves at a decision
    move_cost: float  # in work: 1, unless the rulebook's answers are seldom shared


class _Trial(NamedTuple):
    guide: Guide
    reward: float
    has_chance: bool
    moves: Array  # by game and turn
    branching: float


def _try(game: Game, guide: Guide, first_seed: int = _FIRST_SEED) -> _Trial:
    games, random = Games.dealt(game, first_seed + np.arange(GAMES)), np.random.default_rng(first_seed)
    dealt, moves, choices = games.streams.copy(), np.zeros((GAMES, game.layout.turns)), 0
    while len(live := games.live):
        moves[live, games.live_rows[:, TURN]] += 1
        choices += int(np.bitwise_count(legal := games.legal[live]).sum())
        liked = masks_of(guide.picks(game, games.live_rows, legal), len(game.action_names))
        games.play((liked + random.random(liked.shape)).argmax(axis=1))
    reward, has_chance = float(games.results()[:, FIGURES].mean()), bool((games.streams != dealt).any())
    return _Trial(guide, reward, has_chance, moves, max(1, choices / max(1, moves.sum())))


def _move_cost(game: Game, guide: Guide) -> float:
    """A rulebook that looks at whole positions is called for nearly every move, so a search can afford far fewer."""
    if game.is_ours:
        return 1
    fresh, cost = type(game)(game.players, game.changed_rules), 1.0  # so that earlier play makes no difference
    for trial in range(_MOST_TRIALS):
        calls = fresh.tables.calls
        moves = _try(fresh, guide, _FIRST_SEED + trial * GAMES).moves.sum()
        cost = _CALL_COST * (fresh.tables.calls - calls) / max(1, moves)
        if cost <= 1 or fresh.tables.calls > _MOST_CALLS:
            break
    return max(1, cost)


def _rules_of(game: Game) -> object:
    """A key that keeps no game, whose tables may be large. A rulebook that reads a file may change its shape."""
    return type(game), repr(game.as_solved), game.key_sizes, game.action_names, tuple(game.styles)


@cached(LRUCache(64), key=_rules_of, lock=threading.Lock())
def pilot_of(game: Game) -> Pilot:
    """It follows from the rules alone, since its games are seeded."""
    game = game.as_solved
    trials = [_try(game, Guide(style)) for style in (None, *game.styles)]
    best, has_chance = max(trials, key=lambda trial: trial.reward), any(trial.has_chance for trial in trials)
    move_cost = _move_cost(game, best.guide)
    if has_chance:
        updates = min(_MOST_UPDATES, int(_PRACTICE / move_cost / max(1, best.moves.sum())))
        learnt = _try(game, practised(game, best.guide.style, updates, _FIRST_SEED + GAMES))
        best = max(best, learnt, key=lambda trial: trial.reward)
    return Pilot(best.guide, has_chance, _moves_left(best.moves, has_chance), best.branching, move_cost)


def _moves_left(moves: Array, has_chance: bool) -> Array:
    """Playouts last about as long as the guide's games do, but a beam may go on to the deadline."""
    games_there = np.count_nonzero(moves, axis=0)
    by_turn = moves.sum(axis=0) / games_there.clip(1)
    usual = max(1, by_turn.max())
    by_turn = by_turn * (games_there >= len(moves) / 10) if has_chance else np.full(len(by_turn), usual)
    return np.maximum(by_turn[::-1].cumsum()[::-1], usual)  # type: ignore[no-any-return]
