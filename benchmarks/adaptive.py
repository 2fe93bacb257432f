"""How well and how fast `adaptive` plays, and whether what it says of its partners is true.

    python benchmarks/adaptive.py shares bridge habits --together 3  # or test, noisy, fresh, invented, drawn or a spec
    python benchmarks/adaptive.py naming bridge habits --set windows=teaching
    python benchmarks/adaptive.py speed bridge pool:test:woody

`fresh` is newly drawn habits of three rules, of which at least one has a condition. A habit is kept if a seat beside it
can win most games, and if `perfect` gives up a tenth of those. Choose settings on `fresh --seed 1`, `invented` and
`drawn`, and never on `habits` or `test`.
"""

import argparse
import time
from collections import defaultdict

import numpy as np
from fitted_players import simulated
from invented_habits import drawn_styles, invented

import hm_envs
from hm_envs.agents import pools
from hm_envs.agents.loading import load
from hm_envs.agents.partners.vocabulary import vocabulary_of
from hm_envs.benchmark.suite import NOISY
from hm_envs.play.match import Match
from hm_envs.play.outside_game import OutsideGame

FRESH = 48


def fresh(game, seed):
    judge = hm_envs.solve(game, rules={"windows": "teaching"} if game.name == "bridge" else {})
    random, found = np.random.default_rng(seed), []
    while len(found) < FRESH:
        rules = vocabulary_of(game).draw(3, random)
        spec = f"mix:0.9*habit:{'; '.join(map(str, rules))}+0.1*perfect"
        if any(rule.condition for rule in rules):
            score = judge.score("perfect", spec)
            found += [spec] * (score.ceiling > 0.6 and score.share < 0.9)
    return found


def partners_of(game, asked):
    if asked.partners == "fresh":
        return fresh(game, asked.seed)
    if asked.partners in ("invented", "drawn"):
        return list((invented(game) if asked.partners == "invented" else drawn_styles(game)).values())
    return NOISY if asked.partners == "noisy" else pools.members(game, asked.partners) or [asked.partners]


def shares(game, asked):
    """Each partner meets seeds of its own, so that their luck adds up as independent errors."""
    _kept, found, wins = load("adaptive", game), defaultdict(list), defaultdict(list)
    options = {"games": asked.games, "together": asked.together, "advice": asked.advice}
    for seed, partner in enumerate(partners_of(game, asked)):
        for row in hm_envs.bench(game, "adaptive", [partner], seed=seed, **options).rows:
            # Each seat is played equally often, so how the seats differ is no part of the error.
            found[row.together].append(np.reshape(row.score.results, (-1, game.players)) / row.score.ceiling)
            wins[row.together].append(row.score.win_probability)
    for together, own in sorted(found.items()):
        each = np.hstack(own)
        half = 1.96 * np.sqrt(each.var(axis=0, ddof=1).mean() / each.size)
        print(f"after {together}: share {each.mean():.1%} ± {half:.1%}, wins {np.mean(wins[together]):.1%}")


def naming(game, asked):
    """After three games: how often it names a partner's first rule, and how often it claims any."""
    agent, named, claimed = load("adaptive", game), [], []
    for spec in partners_of(game, asked):
        partner, seats = load(spec, game), np.arange(asked.games) % game.players
        match = Match(game, agent, partner, seats)
        for played in range(3):
            match.play((np.arange(asked.games) + played * asked.games).tolist())
        rules = getattr(partner.parts[0][1], "rules", None)
        first = rules and rules[0]._replace(condition=None).in_words(game)
        for i, seat in enumerate(seats):
            said = agent.habits(match.driver.memory_of(i, seat), seat)[(seat + 1) % game.players]
            named.append(bool(first) and any(first in sentence for sentence in said))
            claimed.append(bool(said))
    print(f"of {len(named)} partners, it names the first rule of {np.mean(named):.1%}")
    print(f"and claims a habit of {np.mean(claimed):.1%}")


def speed(game, asked):
    """One game with twelve to remember. As at the playtest table, the rules are solved for that game's deal first."""
    for seed, spec in enumerate(partners_of(game, asked)):
        partner, times = load(spec, game), []
        earlier, state = simulated(game, spec, 12), game.deal(seed)
        began, agent = time.perf_counter(), load("adaptive", game)
        seat = OutsideGame(agent, game, 0, seed, agent.memory_from(earlier, 0))
        random = np.random.default_rng(seed)
        while state.outcome is None:
            if state.is_chance:
                draws = state.chance_outcomes()
                state.apply(random.choice(list(draws), p=list(draws.values())))
                continue
            if state.seat == 0:
                action = seat.ask(state.row, len(times))
                times.append(time.perf_counter() - began)
            else:
                action = partner.act(state.observation(), state.action_mask())
            began = time.perf_counter() if times else began
            seat.tell(state.row, action, action, 0)
            state.apply(action)
        print(f"{spec}: the first move takes {times[0]:.2f} s, and the slowest later one {max(times[1:]):.2f} s")
        del agent, seat  # so that the next partner meets no kept responses


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=("shares", "naming", "speed"))
    parser.add_argument("game")
    parser.add_argument("partners")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    for flag, default in {"players": 2, "games": 100, "together": 0, "advice": 0, "seed": 2}.items():
        parser.add_argument(f"--{flag}", type=int, default=default)
    asked = parser.parse_args()
    pairs = (each.split("=") for each in asked.set)
    rules = {key: int(value) if value.isdecimal() else value for key, value in pairs}
    globals()[asked.measure](hm_envs.solve(asked.game, asked.players, rules).game, asked)
