"""How long `hm-envs playtests` takes over many stored games, from the start of its process to its exit.

    python benchmarks/playtests_speed.py [--games 10000] [--runs 3]

Simulated players play up to 200 games at real tables, and these are stored again under new ids to make up the number.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import hm_envs
from hm_envs.errors import IllegalMoveError
from hm_envs.playtest.analysis.review import mistakes
from hm_envs.playtest.store import GameStore

TARGET_SECONDS = 10
DISTINCT = 200
VARIANTS = [("mountain", {}), ("mountain", {"rounds": 6}), ("bridge", {"windows": "teaching"})]


def simulate(store, rng):
    """One game, with the slips, advice, notes and ratings that give the report its work."""
    name, rules = rng.choice(VARIANTS)
    game = hm_envs.make_game(name, rng.choice([2, 3]), rules)
    partner = {"agent": rng.choice([None, "perfect", "casual"])}
    table = store.start(game, [{}, *[partner] * (game.players - 1)], seed=rng.getrandbits(32))
    solution = hm_envs.solve(game)
    while not table.over:
        if table.play_ai():
            continue
        move, roll = rng.choice(solution.best_moves(table.history.state)), rng.random()
        if roll < 0.02:
            table.advise(table.version, move)
        elif roll < 0.1:
            table.note("A simulated note, about as long as a tester's remark on a move.")
        with suppress(IllegalMoveError):
            table.move(table.version, rng.choice(game.action_names) if roll > 0.6 else move)
    table.rate(rng.randint(1, 5), "A simulated comment.", by=0)
    table.judge()
    return table.history


def fill(folder, count):
    rng = random.Random(0)
    with GameStore(folder) as store:
        played = [simulate(store, rng) for _ in range(min(count, DISTINCT))]
        judged = [(history, mistakes(history)) for history in played]
        for number in range(len(played), count):
            history, found = judged[number % len(judged)]
            copy = replace(history, setup=history.setup.model_copy(update={"id": f"{number:016x}"}))
            store.database.save(copy, None)
            store.database.save_mistakes(copy, found)
        return store.database.path


def timed(folder, *options):
    command = [sys.executable, "-m", "hm_envs", "playtests", "--data", folder, *options]
    started = time.perf_counter()
    result = subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started, result.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        size = fill(Path(folder), arguments.games).stat().st_size
        rows = {}
        for options in ((), ("--csv", "figures.csv", "--notes-csv", "notes.csv", "--json")):
            runs = [timed(folder, *options) for _ in range(arguments.runs)]
            rows[" ".join(("hm-envs playtests", *options))] = max(seconds for seconds, _ in runs)
    report = json.loads(runs[-1][1])
    print(f"{report['games']:,} games in {len(report['groups'])} groups, {size / 2**20:.0f} MiB.\n")
    print(f"| command | slowest of {arguments.runs} | under {TARGET_SECONDS} s |\n| --- | --- | --- |")
    for command, seconds in rows.items():
        print(f"| `{command}` | {seconds:.1f} s | {'yes' if seconds < TARGET_SECONDS else 'NO'} |")


if __name__ == "__main__":
    main()
