"""Scores from seeded games, for agents that can't be swept, with the luck taken out.

A game's result is the ceiling, less the value that each of the agent's moves gave away, plus the luck of the cards and
of the partners' moves. The luck is zero on average and known for each game, so subtracting it adds no bias.
"""

import numpy as np

from hm_envs.agents.interface import NO_PROPOSAL
from hm_envs.evaluation.exact import Evaluator
from hm_envs.evaluation.scores import MISTAKES, Interval, Mistake, Score, mistake
from hm_envs.games.core import NOBODY, WAIT, Array
from hm_envs.games.game import Game
from hm_envs.play.match import NO_MOVE, Log, Played
from hm_envs.solver.kernels import TIE, WIN

Z = 1.959964


def schedule(game: Game, alone: bool, games: int, seed: int) -> list[tuple[int, int]]:
    """The seed and the seat of each game: the same for every agent, with each seat as often as the next."""
    first = seed << 32
    if alone:
        return [(first + i, NOBODY) for i in range(games)]
    return [(first + i, i % game.players) for i in range(-(-games // game.players) * game.players)]


def estimate(evaluator: Evaluator, played: Played) -> Score:
    """`evaluator` has the partners if they have no memory. If not, their moves count as the agent's: only the cards'
    luck can be taken out, and there is no ceiling.
    """
    game, count, won = evaluator.game, len(played.won), played.won.astype(float)
    log = played.log.take(np.argsort(played.log.games, kind="stable"))
    seats, positions = played.seats[log.games], evaluator.graph.find(log.rows)
    own = (seats == NOBODY) | (log.speakers == seats)
    spoke = own & (log.proposals != NO_PROPOSAL) & (log.words != log.proposals) & (log.words != NO_MOVE)
    values = np.zeros((len(own), len(game.action_names)))
    if evaluator.partners:
        words, ceilings = log.words, np.array([evaluator.ceilings[seat] for seat in played.seats.tolist()])
        for seat in evaluator.values:
            its = np.flatnonzero(own & (seats == seat))
            values[its] = evaluator.word_values(seat, positions[its], log.proposals[its], log.advice_left[its])
    else:
        words, ceilings, moved = log.played, np.array(evaluator.ceiling), log.played != WAIT
        values[moved] = evaluator.graph.action_values(positions[moved], evaluator.graph.win)
        own &= log.proposals == NO_PROPOSAL
    regrets = values.max(axis=1) - np.where(words == NO_MOVE, 0, values[np.arange(len(words)), words.clip(0)])
    given_away = np.bincount(log.games, regrets, count)
    luck = won - (ceilings - given_away)
    results = won - _luck_weights(won, luck, given_away, game.players) * luck
    last = np.flatnonzero(np.diff(log.games, append=count))
    costly = np.flatnonzero(own & (regrets > TIE))
    return Score(
        float(np.clip(results.mean(), 0, evaluator.ceiling)),
        evaluator.ceiling if evaluator.partners or played.seats[0] == NOBODY else None,
        float(np.where(played.won, game.finishes(log.rows[last]), game.deadline + 1).mean()),
        "sampled",
        count,
        _interval(results, evaluator.ceiling),
        float(won.mean()),
        wilson(won.mean(), count),
        _mistakes(game, log.take(costly), positions[costly], values[costly], regrets[costly], count),
        forfeits=int((log.words == NO_MOVE).sum()),
        advice_spent=float((spoke & (positions > WIN)).sum() / count),
        by_advice=evaluator.by_advice(None, 0),
        results=tuple(results.tolist()),
    )


def _mistakes(game: Game, log: Log, positions: Array, values: Array, regrets: Array, games: int) -> tuple[Mistake, ...]:
    """The same word in the same position counts as one mistake."""
    if not len(regrets):
        return ()
    keys = np.column_stack([positions, log.words, log.proposals, log.advice_left])
    _, first, same, times = np.unique(keys, axis=0, return_index=True, return_inverse=True, return_counts=True)
    losses, found = np.bincount(same.ravel(), regrets) / games, []
    kinds = np.where(log.proposals == NO_PROPOSAL, 0, 1 + (log.words != log.proposals))[first]
    order = np.lexsort((first, -losses))
    for j in (j for kind in range(3) for j in order[kinds[order] == kind][:MISTAKES]):
        i, figures = first[j], (int(times[j]) / games, float(losses[j]))
        talk = int(log.proposals[i]), int(log.advice_left[i])
        found.append(mistake(game, log.rows[i], values[i], int(log.words[i]), *figures, *talk))
    return tuple(sorted(found, key=lambda each: -each.loss))


def _luck_weights(won: Array, luck: Array, given_away: Array, players: int) -> Array:
    """How much of the luck to subtract: all for a good agent, and little for one that throws good luck away.

    Each half of the games gets the weight that fits the other half, since a weight fitted to the same games would bias.
    """
    halves = np.arange(len(won)) // players % 2 == 0
    weights = np.ones(len(won))
    for half in (halves, ~halves):
        if (~half).any():
            spread = luck[~half] - luck[~half].mean()
            # Few games are pulled towards the part of its chances that the agent kept. For one that never wins, any
            # weight but 0 would add noise, and clipping that noise at 0 would credit it with wins.
            wins, lost = won[~half].sum(), given_away[~half].sum()
            kept = wins / (wins + lost) if lost > TIE else 1.0
            weights[half] = (spread @ won[~half] + kept) / (spread @ spread + 1)
    return weights


def _interval(results: Array, ceiling: float) -> Interval:
    """Normal, and widened for a whole loss too rare to have shown up in these games."""
    count, mean = len(results), np.clip(results.mean(), 0, ceiling)
    half = Z * np.sqrt(results.var() / count + (Z * ceiling / count) ** 2)
    return max(0.0, float(mean - half)), min(ceiling, float(mean + half))


def wilson(rate: float, count: int) -> Interval:
    pull = Z * Z / count
    middle, half = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull * pull / 4)
    return max(0.0, float((middle - half) / (1 + pull))), min(1.0, float((middle + half) / (1 + pull)))
