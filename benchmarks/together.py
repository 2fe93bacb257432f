"""How `adaptive` improves over games with the same partners, in Bridge's teaching order.

python benchmarks/together.py test [SERIES [PLAYERS ...]]   # or train, or noisy:0.25
python benchmarks/together.py ready                         # how soon it can move, once it remembers people
"""

import sys
import time
from collections import defaultdict

import numpy as np
from fitted_players import PLAYED, simulated

import hm_envs
from hm_envs.agents import pools
from hm_envs.agents.partners.adaptive import Adaptive
from hm_envs.play.outside_game import OutsideGame


def curve(partners, series=48, *counts):
    """Each partner meets seeds of its own, so that their luck adds up as independent errors."""
    game = hm_envs.make_game("bridge", rules=PLAYED["bridge"])
    for players in map(int, counts or (4, 3, 2)):
        began, members, found = time.process_time(), pools.members(game, partners) or [partners], defaultdict(list)
        for seed, member in enumerate(members):
            options = {"players": players, "rules": PLAYED["bridge"], "games": int(series), "seed": seed}
            for row in hm_envs.bench("bridge", "adaptive", member, together=10, **options).rows:
                # Each seat is played equally often, so how the seats differ is no part of the error.
                found[row.together].append(np.reshape(row.score.results, (-1, players)) / row.score.ceiling)
        shares = {together: np.hstack(own) for together, own in sorted(found.items())}
        figures = [f"after {together}, {_mean(own)}" for together, own in shares.items()]
        figures += [f"gain after {together}, {_mean(shares[together] - shares[0])}" for together in (1, 3)]
        each = (time.process_time() - began) / len(members)
        print(f"{players} players: {'; '.join(figures)} ({each:.0f} s of processor time a partner)", flush=True)


def _mean(shares):
    """With its 95% interval. A column holds one partner's games in one seat."""
    return f"{100 * shares.mean():.1f} ± {196 * np.sqrt(shares.var(axis=0, ddof=1).mean() / shares.size):.1f}"


def ready():
    for name, rules in PLAYED.items():
        game = hm_envs.solve(name, rules=rules).game
        games, began = simulated(game, "pool:train:ppo-102", 12), time.perf_counter()
        agent = Adaptive(game)
        state = game.deal(0)
        OutsideGame(agent, game, state.seat, 0, agent.memory_from(games)).ask(state.row, moment=0)
        print(f"{name}: its first move, with twelve games to remember, takes {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    ready() if sys.argv[1] == "ready" else curve(*sys.argv[1:])
