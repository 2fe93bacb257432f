"""How well a model that is fitted to 30 games of a simulated player predicts that player's wins under other rules.

    python benchmarks/fitted_players.py [GAME] [--pool test]

Choose any recipe on `--pool train`, where each style is fitted without the feature that names it, and on
`--pool invented` and `--pool drawn`, the habits in invented_habits.py.
"""

import argparse
import time
from unittest import mock

import numpy as np
from invented_habits import drawn_styles, invented

import hm_envs
from hm_envs.agents import pools
from hm_envs.agents.partners.fitted import FittedPlayer
from hm_envs.agents.partners.move_features import MoveFeatures
from hm_envs.agents.partners.played_game import PlayedGame
from hm_envs.engine.core import NOBODY
from hm_envs.modelling.fitting import fit_model
from hm_envs.modelling.prediction import predict
from hm_envs.play.match import Match

PLAYED = {"mountain": {}, "bridge": {"windows": "teaching"}}
CHANGED = {
    "mountain": [
        *({"rounds": 8}, {"rounds": 7}, {"rounds": 8, "gust_cost": 2}),
        *({"rounds": 7, "hand_size": 2}, {"rounds": 7, "distance": 3}, {"rounds": 8, "preparation": 3}),
    ],
    "bridge": [
        *({"commitments": [0, 1, 0, 4, 6]}, {"commitments": [0, 2, 0, 3, 6]}, {"front_capacity": 7}),
        *({"depot_capacity": 6}, {"spans": 5, "commitments": [0, 2, 0, 4, 5]}),
        {"windows": ["grove", "open_road", "carrying", "quarry", "measuring"]},
    ],
}


def simulated(game, spec, count):
    played = Match(game, hm_envs.load_agent(spec, game), None, [NOBODY] * count).play(range(count))
    log = played.log.take(np.argsort(played.log.games, kind="stable"))
    ends = np.cumsum(np.bincount(log.games))[:-1]
    parts = zip(np.split(log.rows, ends), np.split(log.actions, ends), played.won.tolist(), strict=True)
    return [PlayedGame(game, game, *own) for own in parts]


def members(game, pool):
    if pool in ("invented", "drawn"):
        return invented(game) if pool == "invented" else drawn_styles(game)
    return {member: member for member in pools.members(game, pool) if ":ppo" not in member}


def fitted(game, member, spec):
    hidden, describe = f"is style:{member.rpartition(':')[2].removesuffix('-coached')}", MoveFeatures.of

    def without(features, rows):
        choices = describe(features, rows)
        choices.features[:, np.array(features.names) == hidden] = 0
        return choices

    with mock.patch.object(MoveFeatures, "of", without):
        model = fit_model(simulated(game, spec, 30))
    return model.model_copy(update={"features": [name + "?" * (name == hidden) for name in model.features]})


def predictions(name, pool):
    game = hm_envs.make_game(name, rules=PLAYED[name])
    _kept = MoveFeatures.shared(game)
    models = {member: fitted(game, member, spec) for member, spec in members(game, pool).items()}
    rows = []
    for rules in CHANGED[name]:
        solution = hm_envs.solve(game, rules=rules)
        found = predict(*(FittedPlayer(solution.game, model) for model in models.values()))
        for spec, model, own in zip(members(solution.game, pool).values(), models.values(), found, strict=True):
            true, seen = solution.score(spec).win_probability, model.observed[0]
            rows.append((true, own["win_probability"], own["low"], own["high"], seen.wins / seen.games))
    true, predicted, low, high, observed = np.array(rows).T
    print(f"{name}, {len(rows)} predictions for the {pool} pool:")
    print(f"  mean error {100 * abs(predicted - true).mean():.1f} points, bias {100 * (predicted - true).mean():+.1f}")
    print(f"  taking the observed rate instead: {100 * abs(observed - true).mean():.1f} points")
    held = ((low <= true) & (true <= high)).mean()
    print(f"  90% intervals hold {held:.0%}, and are {100 * (high - low).mean():.0f} points wide")
    errors = 100 * (predicted - true).reshape(len(CHANGED[name]), -1)
    print(
        "  "
        + ", ".join(
            f"{member.rpartition(':')[2]} {abs(own).mean():.0f}" for member, own in zip(models, errors.T, strict=True)
        )
    )


def speed(name):
    game = hm_envs.make_game(name, rules=PLAYED[name])
    _kept = MoveFeatures.shared(game)
    for count in (100, 1000, 10_000):
        games, began = simulated(game, "pool:train:steady-coached", count), time.perf_counter()
        fit_model(games)
        print(f"{name}: fitting {count:,} games takes {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", choices=PLAYED)
    parser.add_argument("--pool", default="test", choices=("train", "invented", "drawn", "test"))
    parser.add_argument("--speed", action="store_true", help="time the fit instead")
    asked = parser.parse_args()
    for name in [asked.game] if asked.game else PLAYED:
        speed(name) if asked.speed else predictions(name, asked.pool)
