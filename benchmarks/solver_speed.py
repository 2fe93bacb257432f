"""Solves from an empty cache, beside the tests' plain recursive solver, in one run on the same cores.

    python benchmarks/solver_speed.py

Each solve runs in a new process, after a tiny one that loads the kernels, and includes writing the cache. Ours is the
median of three. The plain solver runs once, and takes a few minutes. Peak memory is the whole process's.
"""

import argparse
import json
import math
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import hm_envs

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import reference

TINY = {"mountain": {"distance": 1, "rounds": 2}, "bridge": {"spans": 1, "actions_per_day": 1}}


def measured(solve):
    start = time.perf_counter()
    found = solve()
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << 30 if sys.platform == "darwin" else 1 << 20)
    return seconds, peak, (found.win_probability, found.random_win_probability, found.expected_finish)


def ours(name, rules):
    with tempfile.TemporaryDirectory() as os.environ["HM_ENVS_CACHE"]:
        hm_envs.solve(name, rules=TINY[name] | ({"rest_gain": 1} if name == "mountain" else {"stone": 9}))
        return measured(lambda: hm_envs.solve(name, rules=rules))


def plain(name, rules):
    return measured(lambda: reference.solve(reference.GAMES[name](rules=rules)))


def median_run(repeats, function, *arguments):
    runs = []
    for _ in range(repeats):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            runs.append(process.submit(function, *arguments).result())
    return statistics.median_low(runs)


def compare(name, peer_rules, cases, repeats):
    peer_seconds, peak, expected = median_run(1, plain, name, peer_rules)
    print(f"  {'plain solver':<22} {peer_seconds:7.2f} s  {peak:5.2f} GiB")
    for title, rules in cases.items():
        seconds, peak, figures = median_run(repeats, ours, name, rules)
        assert rules != peer_rules or all(map(math.isclose, figures, expected)), (figures, expected)
        print(f"  {title:<22} {seconds:7.2f} s  {peak:5.2f} GiB  {peer_seconds / seconds:6.1f}x", flush=True)


def from_the_cache(name, rules, repeats):
    command = [
        sys.executable,
        "-m",
        "hm_envs",
        "solve",
        name,
        *(f"--set={k}={json.dumps(v)}" for k, v in rules.items()),
    ]
    seconds = []
    for _ in range(1 + repeats):  # the first fills the cache
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    print(f"  {'hm-envs solve ' + name:<22} {statistics.median(seconds[1:]):7.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tiny", action="store_true", help="use tiny rules, only to check that this script runs")
    tiny = parser.parse_args().tiny
    mountain, bridge = (TINY[name] if tiny else {} for name in TINY)
    teaching, repeats = bridge | {"windows": "teaching"}, 1 if tiny else 3
    with tempfile.TemporaryDirectory() as os.environ["HM_ENVS_CACHE"]:
        print("Healing Mountain", flush=True)
        compare("mountain", mountain, {"ours": mountain}, repeats)
        print("Bridge to Lanka, against the plain solver on one order", flush=True)
        compare("bridge", teaching, {"ours, one order": teaching, "ours, all 120 orders": bridge}, repeats)
        print("From the cache, start-up included", flush=True)
        from_the_cache("mountain", mountain, repeats)
        from_the_cache("bridge", bridge, repeats)


if __name__ == "__main__":
    main()
