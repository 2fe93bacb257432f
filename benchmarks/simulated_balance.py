"""How well balance by seeded games agrees with exact balance, on ten solvable variants of each game.

It also gives a lower bound on the positions of examples/sea_wall.py, from how seldom random games meet.

    python benchmarks/simulated_balance.py [--games N] [--effort N] [--seeds N]
"""

import argparse
import tempfile
from collections import Counter
from functools import reduce
from pathlib import Path

import numpy as np
from scipy import stats

import hm_envs
from hm_envs.agents.loading import load
from hm_envs.balancing.measurer import Measurer
from hm_envs.balancing.players import all_specs
from hm_envs.balancing.rows import variant_rows
from hm_envs.balancing.sampling import GAMES, Sampling, play_tables, usual_effort
from hm_envs.engine.core import OUTCOME, PLAYING, TURN, WAIT
from hm_envs.jobs.results import SavedResults
from hm_envs.jobs.runner import Runner
from hm_envs.play.batch import Batch
from hm_envs.play.driver import Driver

SEARCHING = ("perfect", "noisy:0.1", "noisy:0.25", "noisy:0.5")
# The starting rules of each game, and nine changes to them.
VARIANTS = {
    "mountain": (
        {},
        [
            *({"rounds": 8}, {"rounds": 7}, {"rounds": 6}, {"return_cost": 3}, {"rest_gain": 2}),
            *({"preparation": 5}, {"hand_size": 2}, {"gust_cost": 3}, {"distance": 3}),
        ],
    ),
    "bridge": (
        {"windows": "teaching"},
        [
            *({"actions_per_day": 6}, {"supply_cost": 0}, {"depot_capacity": 10}, {"front_capacity": 8}),
            *({"deliver_limit": 5}, {"collect_limit": 4}, {"stone_span_stone": 1}, {"check_limit": 3}),
            {"spans": 5, "commitments": [0, 1, 0, 3, 5]},
        ],
    ),
}


def measured(variants, specs, method, sampling, folder):
    with Runner(None, None, None) as runner:
        measurer = Measurer(variants[0], method, sampling, runner, SavedResults(Path(folder)))
        solved = measurer.solve(variants, specs, ["tables"])
        samples = measurer.sample([each for each in variants if each not in solved], specs)
        assert not runner.failures, runner.failures
    return list(variant_rows(variants[0], variants, solved, samples).values())


def coverage(exact, sampled, specs):
    """Each kind of figure, with its exact value and its sampled interval."""
    for truth, row in zip(exact, sampled, strict=True):
        for spec in specs:
            yield "wins", truth["win_probability"][spec], row["interval"][spec]
            yield "progress", truth["progress"][spec], row["progress_interval"][spec]
            if change := truth["difference"].get(spec):
                yield "differences in wins", change["win_probability"], row["difference"][spec]["interval"]


def agreement(name, asked, folder):
    rules, changes = VARIANTS[name]
    start = hm_envs.make_game(name, rules=rules)
    variants = [start, *(start.variant(rules=each) for each in changes)]
    exact = measured(variants, all_specs(start), "exact", Sampling(asked.games, 0, asked.effort), folder)
    sampled = measured(variants, SEARCHING, "sampled", Sampling(asked.games, 0, asked.effort), folder)
    print(f"{name}: {len(variants)} variants, {asked.games} games, search:{asked.effort or usual_effort(start)}")
    errors = []
    for spec in SEARCHING:
        truths, found = (np.array([row["win_probability"][spec] for row in rows]) for rows in (exact, sampled))
        errors.append(100 * (found - truths))
        ranked = f"{stats.spearmanr(truths, found).statistic:.2f}" if np.ptp(truths) > 1e-9 else "none: all are level"
        off = f"off by {np.abs(errors[-1]).mean():.1f} points (bias {errors[-1].mean():+.1f}"
        print(f"  {spec}: {off}, worst {np.abs(errors[-1]).max():.1f}); rank correlation {ranked}")
    print(f"  tables that search: off by {np.abs(errors).mean():.1f} points on average", flush=True)
    return variants, exact


def intervals(variants, exact, asked):
    """Random play and the styles are the same agents in both methods. They are cheap, so they play several seeds."""
    specs = ["random", *(f"style:{style}" for style in variants[0].styles)]
    held, all_of = Counter(), Counter()
    for seed in range(asked.seeds):
        samples = {
            each: play_tables(each, {spec: spec for spec in specs}, seed << 32, asked.games, 1) for each in variants
        }
        # A row needs a best table, for its finish alone.
        samples = {each: sample | {"perfect": sample["random"]} for each, sample in samples.items()}
        rows = list(variant_rows(variants[0], variants, {}, samples).values())
        for kind, truth, (low, high) in coverage(exact, rows, specs):
            held[kind] += low - 1e-9 <= truth <= high + 1e-9
            all_of[kind] += 1
    for kind, count in all_of.items():
        print(f"  95% intervals of {kind} hold in {held[kind] / count:.1%} of {count:,}", flush=True)


def sea_wall_positions(games=2_000_000):
    """If two games meet at some moment with probability p, at least 1/p positions can be reached at that moment.

    These games build nothing, so any supply cards could have come with the rest. Those are counted, and not sampled.
    Games with different numbers of surges left can't meet, so each such class has a bound of its own.
    """
    game = hm_envs.make_game(Path(__file__).parents[1] / "examples" / "sea_wall.py")
    batch, random, least = Batch(game, games), np.random.default_rng(0), 0.0
    Driver(batch, [load("random", game)]).deal(range(games))
    rest = [i for i, name in enumerate(game.observation_names) if not name.startswith(("hand", "supply"))]
    assert len(rest) == len(game.observation_names) - 10
    surges = [i for i, name in enumerate(game.observation_names) if "surge" in name]
    hands = reduce(np.convolve, [np.ones(cards + 1) for cards in game.position(game.first_row).supply_deck.values()])
    liking = np.array([{"build": -2, "pump": 0.3}.get(move, 0) for move in game.action_names], np.float32)
    mixing = random.integers(1 << 62, size=len(rest))  # positions that share a hash only lower the bound
    while (live := batch.rows[:, OUTCOME] == PLAYING).any():
        seen = batch.observations[live]
        hashes, classes = seen[:, rest] @ mixing, seen[:, surges].sum(axis=1)
        for own in (hashes[classes == each] for each in np.unique(classes)):
            counts = np.unique(own, return_counts=True)[1]
            pairs, meetings = len(own) * (len(own) - 1) / 2, (counts * (counts - 1) // 2).sum()
            most_meetings = stats.chi2.ppf(0.99, 2 * meetings + 2) / 2  # that could be expected, with 99% confidence
            least += pairs / most_meetings * hands[game.rules.supplies * (batch.rows[live.argmax(), TURN] + 1)]
        moves = (random.random(batch.masks.shape, np.float32) + liking + 2 * batch.masks).argmax(axis=1)
        batch.play(np.where(live, moves, WAIT))
    print(f"Sea Wall has at least {least:.1e} positions with a decision")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=GAMES)
    parser.add_argument("--effort", type=int)
    parser.add_argument("--seeds", type=int, default=10, help="for the intervals")
    parser.add_argument("--only", choices=[*VARIANTS, "sea_wall"])
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in VARIANTS:
            if asked.only in (None, name):
                intervals(*agreement(name, asked, folder), asked)
    if asked.only in (None, "sea_wall"):
        sea_wall_positions()
