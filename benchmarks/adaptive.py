"""How well `adaptive` does beside noisy partners under three sets of rules, and whether it really adapts.

    python benchmarks/adaptive.py GAME

It has memory, so its shares are from seeded games with the luck taken out, and come with 95% intervals.
"""

import sys

import numpy as np

import hm_envs
from hm_envs.agents.built_in import UniformPolicy
from hm_envs.engine.core import SEAT

NOISY = ["noisy:0.1", "noisy:0.25", "noisy:0.5"]
VARIANTS = {
    "mountain": [{}, {"rounds": 7}, {"rounds": 8, "gust_cost": 2}],
    "bridge": [
        {},
        {"windows": "teaching", "commitments": [0, 0, 0, 4, 6]},
        {"windows": ["grove", "none", "carrying", "quarry", "open_road"], "front_capacity": 7},
    ],
}
PRECISION, POOL_GAMES = 0.01, 480


class EachSeat(UniformPolicy):
    """One agent made of a best response for each seat."""

    def __init__(self, game, responses):
        super().__init__(game)
        self.responses = responses

    def pick(self, rows):
        seats, picks = self.game.status(rows)[SEAT], np.zeros(len(rows), np.int64)
        for seat in np.unique(seats):
            picks[seats == seat] = self.responses[seat].pick(rows[seats == seat])
        return picks


def precise_score(game, partner):
    """A short trial on other deals says how many games the precision takes."""
    trial = hm_envs.bench(game, "adaptive", partner, games=480, seed=1).rows[0].score
    games = 600
    spread = (trial.share - trial.share_interval[0]) ** 2 - (1.96**2 / trial.games) ** 2
    while spread * trial.games / games + (1.96**2 / games) ** 2 > (0.8 * PRECISION) ** 2:
        games += 300
    return hm_envs.bench(game, "adaptive", partner, games=games).rows[0].score


def beside_the_train_pool(game):
    """The mean shares of `adaptive`, and of each seat's fixed best response to `noisy:0.5`."""
    solution = hm_envs.solve(game)
    fixed = EachSeat(game, [solution.best_response("noisy:0.5", seat) for seat in range(game.players)])
    adaptive, exact = hm_envs.bench(game, ["adaptive", fixed], "train", games=POOL_GAMES).summaries
    return adaptive, exact.mean_share


def main(name):
    for rules in VARIANTS[name]:
        for players in (count for count in hm_envs.make_game(name).player_counts if count > 1):
            game = hm_envs.make_game(name, players, rules)
            prepared = hm_envs.load_agent("adaptive", game)  # while it lives, every score shares its responses
            for partner in NOISY:
                score = precise_score(game, partner)
                low, high = score.share_interval
                print(
                    f"{game}  {partner}: {score.share:.1%} ({low:.1%} to {high:.1%}), {score.games} games", flush=True
                )
            if not rules:
                pool, fixed = beside_the_train_pool(game)
                low, high = pool.mean_interval
                print(
                    f"{game}  train pool: {pool.mean_share:.1%} ({low:.1%} to {high:.1%}); fixed {fixed:.1%}",
                    flush=True,
                )
            del prepared


if __name__ == "__main__":
    main(sys.argv[1])
