"""What a table wins with a fitted model in every seat, and how sure that is."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from hm_envs.agents.partners.fitted import FittedPlayer
from hm_envs.agents.partners.player import Block, Player
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.solver.graph import Layer
from hm_envs.solver.passes import backward
from hm_envs.solver.plays import Weights
from hm_envs.solver.solved import solved

_Z = 1.644854  # for 90%
# In log-odds: the error of a model that is sure of its weights, since no player is quite such a model. It is the least
# with which 90% of the intervals hold in each game, for `benchmarks/fitted_players.py --pool drawn`.
_MISFIT = 0.5


class Prediction(TypedDict):
    win_probability: float  # the model's own, exactly
    low: float  # the ends of a 90% interval for the players'
    high: float
    observed_games: int  # under these very rules
    observed_wins: int


def win_probabilities(game: Game, players: Sequence[Player]) -> Array:
    """With each player in every seat. One pass serves them all, since most of the work is the moves' features."""
    graph, columns = solved(game).graph, np.arange(len(players))

    def plays(layer: Layer, _: Array) -> list[Weights]:
        block = Block(game, graph, layer)
        return [Weights(columns, np.array([player.weights(block) for player in players], np.float32))]

    values = backward(graph, len(players), plays, dtype=np.float32, doing="predicting")
    return np.array([graph.over_deals(own) for own in values]).clip(0, 1)


def predict(*models: FittedPlayer) -> list[Prediction]:
    """For models under the same rules."""
    wins = win_probabilities(models[0].game, [player for model in models for player in model.players])
    parts = np.split(wins, np.cumsum([len(model.players) for model in models[:-1]]))
    return [_prediction(model, own) for model, own in zip(models, parts, strict=True)]


def interval(best: float, share: float, doubt: float) -> tuple[float, float]:
    """90%, for players whose model wins this share of the `best` possible. `doubt` is a deviation in log-odds."""
    odds, half = np.log(share / (1 - share)), _Z * np.hypot(doubt, _MISFIT)
    return float(best / (1 + np.exp(half - odds))), float(best / (1 + np.exp(-half - odds)))


def _prediction(player: FittedPlayer, wins: Array) -> Prediction:
    """The first of `wins` is the model's, and the rest are its draws'. All are taken as shares of the best possible."""
    graph = player.features.solved.graph
    best = min(1.0, graph.over_deals(graph.win))
    shares = (wins / (best or 1)).clip(1e-6, 1 - 1e-6)
    low, high = interval(best, shares[0], np.log(shares / (1 - shares))[1:].std(ddof=1))
    seen = [each for each in player.file.observed if each.rules == player.game.changed_rules]
    return {
        "win_probability": float(wins[0]),
        "low": min(low, float(wins[0])),
        "high": max(high, float(wins[0])),
        "observed_games": sum(each.games for each in seen),
        "observed_wins": sum(each.wins for each in seen),
    }
