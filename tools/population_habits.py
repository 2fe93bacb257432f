"""Fit a habit to each player of a game's `train` pool: the population that a player model shrinks towards.

    python tools/population_habits.py bridge > hm_envs/games/bridge/data/bridge-habits.json

Each style is fitted without the feature that names it, so that the population says what an unfamiliar habit looks like.
"""

import json
import sys

import numpy as np

import hm_envs
from hm_envs.agents import pools
from hm_envs.agents.partners.liking import WAYS, Prior, fitted_under
from hm_envs.agents.partners.move_features import MoveFeatures
from hm_envs.engine.core import NOBODY
from hm_envs.play.match import Match

GAMES, SPREAD = 150, 2.5


def habits(game):
    features = MoveFeatures.shared(game)
    for member in (member for member in pools.members(game, "train") if not member.endswith("-coached")):
        match = Match(game, hm_envs.load_agent(member, game), None, [NOBODY] * GAMES)
        log = match.play(range(GAMES)).log
        choices = features.of(log.rows)
        choices.features[:, np.array(features.names) == f"is style:{member.rpartition(':')[2]}"] = 0
        played = choices.moves == log.actions[choices.owners]
        weights = fitted_under(choices, played, Prior.around(features.names, [{}], SPREAD), None).likeliest[WAYS:]
        yield {name: weight for name, weight in zip(features.names, weights.round(2).tolist(), strict=True) if weight}


if __name__ == "__main__":
    print("[\n" + ",\n".join(map(json.dumps, habits(hm_envs.make_game(sys.argv[1])))) + "\n]")
