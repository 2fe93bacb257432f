"""How the sets were chosen: `python -m hm_envs.benchmark.positions.freeze GAME` prints one.

A set never changes once it is published. Other positions get a new version.
"""

import itertools
import json
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from hm_envs.engine.core import PHASE, TURN
from hm_envs.engine.registry import make_game
from hm_envs.evaluation.solution import solve
from hm_envs.play.match import self_play

SIZE = 100
LEAST_LOSS = 0.1  # of a move drawn at random
# Without these, most positions would come just before a deadline, and be one role's.
MOST_A_TURN, MOST_A_PHASE = 20, 40


def chosen(name: str) -> Iterator[dict[str, Any]]:
    """One position from each game that fallible players play, so that they are positions that do come up."""
    game, seen = make_game(name), set()
    solution = solve(game)
    turns: Counter[int] = Counter()
    phases: Counter[int] = Counter()
    for seed in itertools.count():
        moves = self_play("noisy:0.25", game, seed)
        states = [game.deal(seed), *(state for *_, state in moves)][:-1]
        for i in np.random.default_rng(seed).permutation(len(states)):
            turn, phase = states[i]._rows[0, [TURN, PHASE]].tolist()
            if turns[turn] == MOST_A_TURN or phases[phase] == MOST_A_PHASE:
                continue
            values, key = solution.action_values(states[i]), states[i].observation().tobytes()
            if key not in seen and max(values.values()) - np.mean(list(values.values())) >= LEAST_LOSS:
                seen.add(key)
                turns[turn] += 1
                phases[phase] += 1
                # Without its seat, a table fits any player count.
                table = {part: shown for part, shown in states[i].public_state().items() if part != "seat"}
                yield {"table": table, "values": {move: round(value, 12) for move, value in values.items() if value}}
                break


if __name__ == "__main__":
    for position in itertools.islice(chosen(sys.argv[1]), SIZE):
        print(json.dumps(position))
