"""How `adaptive` improves over games with the same partners, in Bridge's teaching order.

python benchmarks/together.py test [SERIES]     # or train, or noisy:0.25
python benchmarks/together.py ready             # how soon it can move, once it remembers people
"""

import sys
import time

import numpy as np
from fitted_players import PLAYED, simulated

import hm_envs
from hm_envs.agents.one_game import Seat
from hm_envs.agents.source import Source


def curve(partners, series=48):
    for players in (4, 3, 2):
        began, options = time.process_time(), {"players": players, "rules": PLAYED["bridge"], "games": int(series)}
        rows = hm_envs.bench("bridge", "adaptive", partners, together=10, **options).rows
        figures = []
        for together in sorted({row.together for row in rows}):
            # The partners meet the same seeds, so the error is that of each game's mean over them.
            shares = np.mean(
                [np.array(row.score.results) / row.score.ceiling for row in rows if row.together == together], 0
            )
            figures.append(
                f"after {together}, {100 * shares.mean():.1f} ± {196 * shares.std(ddof=1) / len(shares) ** 0.5:.1f}"
            )
        each = (time.process_time() - began) / len({row.partner for row in rows})
        print(f"{players} players: {'; '.join(figures)} ({each:.0f} s of processor time a partner)", flush=True)


def ready():
    for name, rules in PLAYED.items():
        game = hm_envs.solve(name, rules=rules).game
        games, began = simulated(game, "pool:train:ppo-102", 12), time.perf_counter()
        adapter = Source("adaptive", game).adapter()
        state = game.deal(0)
        Seat(adapter, game, state.seat, 0, adapter.agent.remembering(games)).choose(state.row)
        print(f"{name}: its first move, with twelve games to remember, takes {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    ready() if sys.argv[1] == "ready" else curve(*sys.argv[1:])
