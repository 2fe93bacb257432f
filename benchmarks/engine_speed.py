"""The engine's steps and solves beside an earlier release's, and users' rulebooks beside ours, in one run.

    git worktree add ../release 5c7eb6f
    python benchmarks/engine_speed.py ../release

Each measurement has a process of its own, whose peak memory is given too. The two sides take turns, and each figure is
the median of three. A solve starts from an empty cache, after a tiny one that loads the kernels.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OURS = Path(__file__).resolve().parents[1]
REPEATS = 3
STORM = "rounds = 7\ncalm_cards = 2\n[new_weather.storm]\ncards = 1\nfirst_edge = 2\n"
STEPS = {
    "a batch of 4,096": "our_batch(IDS[{game!r}], 4096, 200)",
    "a batch of 65,536": "our_batch(IDS[{game!r}], 65536, 40)",
    "one game through gym.make": "single(IDS[{game!r}], 20_000)",
    "one seat beside noisy:0.25, in a batch of 4,096": "our_batch(IDS[{game!r}], 4096, 60, partners='noisy:0.25')",
}
CASES = {
    **{
        f"{game}, {title}": ("steps", call.format(game=game))
        for game in ("mountain", "bridge")
        for title, call in STEPS.items()
    },
    "solving mountain": ("solve", "mountain", {}),
    "solving one bridge order": ("solve", "bridge", {"windows": "teaching"}),
    "solving all bridge orders": ("solve", "bridge", {}),
}
# Each with the case of ours that it is compared to.
RULEBOOKS = {
    "retyped mountain, a batch of 4,096": (
        ("steps", "our_batch('hm_envs/RetypedMountain-v0', 4096, 200)"),
        "mountain, a batch of 4,096",
    ),
    "solving retyped mountain": (("solve", "retyped_mountain", {}), "solving mountain"),
    "solving first orchard": (("solve", "first_orchard", {}), None),
}


def measure(kind, *arguments):
    """In the measuring process: seconds for a solve, or for a million steps."""
    import env_speed

    import hm_envs

    if "etyped" in arguments[0] or "orchard" in arguments[0]:
        for name in ("RetypedMountain", "FirstOrchard"):
            hm_envs.make_game(f"{OURS / 'tests/published_games.py'}:{name}")
    if kind == "steps":
        run = eval(arguments[0], vars(env_speed))
        return 1e6 / statistics.median(run() for _ in range(7))
    with tempfile.TemporaryDirectory() as os.environ["HM_ENVS_CACHE"]:
        hm_envs.solve("mountain", rules={"distance": 1, "rounds": 2})
        hm_envs.solve("bridge", rules={"spans": 1, "actions_per_day": 1})
        start = time.perf_counter()
        hm_envs.solve(arguments[0], rules=arguments[1])
        return time.perf_counter() - start


def in_process(source, case, cache):
    environment = os.environ | {"PYTHONPATH": str(source), "HM_ENVS_CACHE": cache}
    command = [sys.executable, __file__, str(source), "--measure", json.dumps(case)]
    return json.loads(subprocess.run(command, env=environment, check=True, capture_output=True, cwd=cache).stdout)


def medians(sources, case, cache):
    """For each source, its seconds and its GiB. The first turn compiles and fills the cache, and doesn't count."""
    turns = [[in_process(source, case, cache) for source in sources] for _ in range(1 + REPEATS)][1:]
    return [[statistics.median(figure) for figure in zip(*side, strict=True)] for side in zip(*turns, strict=True)]


def shown(case, seconds):
    return f"{seconds:6.2f} s   " if case[0] == "solve" else f"{1 / seconds:6.2f} M/s "


def storm_seconds(cache):
    Path(cache, "storm.toml").write_text(STORM)
    environment, start = os.environ | {"PYTHONPATH": str(OURS), "HM_ENVS_CACHE": cache}, time.perf_counter()
    command = [sys.executable, "-m", "hm_envs", "solve", "mountain", "--rules", "storm.toml"]
    subprocess.run(command, env=environment, check=True, capture_output=True, cwd=cache)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", type=Path, help="a checkout of the release")
    parser.add_argument("--only", default="", help="only the cases whose title has this in it")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.measure:
        seconds = measure(*json.loads(asked.measure))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << 30 if sys.platform == "darwin" else 1 << 20)
        print(json.dumps([seconds, peak]))
        return
    with tempfile.TemporaryDirectory() as cache:
        print(f"{'':<58}{'the release':>11} {'ours':>10}   speed  memory")
        ours = {}
        for title, case in CASES.items():
            if asked.only in title:
                (old, old_peak), (ours[title], peak) = medians((asked.release.resolve(), OURS), case, cache)
                ratios = f"{old / ours[title]:5.0%}  {peak / old_peak:5.0%}"
                print(f"{title:<58}{shown(case, old)} {shown(case, ours[title])}  {ratios}", flush=True)
        for title, (case, peer) in RULEBOOKS.items():
            if asked.only in title:
                ((seconds, _),) = medians((OURS,), case, cache)
                ratio = f"{seconds / ours[peer]:.2f} times the time of ours" if peer in ours else ""
                print(f"{title:<70}{shown(case, seconds)}  {ratio}", flush=True)
        if not asked.only:
            print(f"{'hm-envs solve, with a new Storm':<70}{storm_seconds(cache):6.2f} s")


if __name__ == "__main__":
    main()
