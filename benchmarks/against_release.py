"""Whole commands, beside an earlier release's, in one run on the same cores.

    git worktree add ../release 5c7eb6f
    python benchmarks/against_release.py ../release [solve train bench balance]

Each command starts from an empty solver cache, after a small one that compiles its kernels. Memory is the sum over its
processes, read twenty times a second. Every figure that the release wrote is compared with ours. It takes half an hour.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

OURS = Path(__file__).resolve().parents[1]
STEPS = {"bridge": 480_000, "mountain": 200_000}
SMALL = {
    "bridge": ("--set", "spans=1", "--set", "actions_per_day=2"),
    "mountain": ("--set", "distance=2", "--set", "rounds=3"),
}
# A mistake's position is shown with one of the histories that lead to it, and any will do.
UNREPEATABLE = {"seconds", "versions", "version", "format", "created", "command", "position"}


class Timed(NamedTuple):
    seconds: float
    gibibytes: float
    processor_seconds: float
    written: object


def timed(command, **options):
    """A command's seconds, and the most GiB that its processes held together."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        family, looks = [process], 0
        while process.poll() is None:
            with suppress(psutil.Error):
                if (looks := looks + 1) % 20 == 0:  # listing them takes time from the command
                    family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.05)
        assert process.wait() == 0, command
    return time.perf_counter() - start, peak / (1 << 30)


def run(source, arguments, result):
    """`result` is the JSON file that the command writes."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "printed.json").open("w") as printed:
        environment = os.environ | {"PYTHONPATH": str(source), "HM_ENVS_CACHE": str(Path(folder, "cache"))}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        before = os.times()
        figures = timed([sys.executable, "-m", "hm_envs", *arguments], cwd=folder, env=environment, stdout=printed)
        used = os.times().children_user + os.times().children_system - before.children_user - before.children_system
        return Timed(*figures, used, json.loads(Path(folder, result).read_text()))


def differences(old, new, where=""):
    """How far each of the release's figures is from ours. Other values must be equal."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - UNREPEATABLE:
            yield from differences(old[key], new.get(key), f"{where}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for i, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{where}[{i}]")
    elif isinstance(old, float) and isinstance(new, float):
        yield abs(old - new), where
    elif old != new:
        yield math.inf, where


def compare(release, command, game, options, result, variations=((),)):
    """Each side runs once with each of `variations`, in turn, and the medians are compared."""
    for source in (release, OURS):
        run(source, [command, game, *options, *SMALL[game], *(["--steps", "20000"] * (command == "train"))], result)
    same_work = {"train": ["--steps", str(STEPS[game])], "bench": ["--suite", "standard-v1"]}  # the release's defaults
    sides = (release, []), (OURS, same_work.get(command, []))
    runs = [
        [run(source, [command, game, *options, *more, *own], result) for source, own in sides] for more in variations
    ]
    old, new = (statistics.median(each.seconds for each in side) for side in zip(*runs, strict=True))
    old_peak, new_peak = (max(each.gibibytes for each in side) for side in zip(*runs, strict=True))
    title = f"{command} {game} {options[1] if command == 'bench' else ''}"
    print(f"{title:<22} {old:6.1f} s {old_peak:5.2f} GiB   {new:6.1f} s {new_peak:5.2f} GiB  {old / new:5.2f}x")
    old, new = (statistics.median(each.processor_seconds for each in side) for side in zip(*runs, strict=True))
    print(f"  processor time: {old:.1f} s and {new:.1f} s, {old / new:.2f}x")
    if command == "train":
        print("  ours win", *(f"{ours.written['latest']['win_rate']:.5f}" for _, ours in runs), flush=True)
        return
    found = sorted(differences(*(each.written for each in runs[0])), reverse=True)
    apart = [where for difference, where in found if difference > 1e-9]
    print(f"  {len(found):,} figures; {len(apart)} differ by more than 1e-9", *apart[:8], flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", type=Path, help="a checkout of the release")
    parser.add_argument("commands", nargs="*", default=["solve", "train", "bench", "balance"])
    asked = parser.parse_args()
    release, out = asked.release.resolve(), ["--out", "out"]
    print(f"{'':<22} {'the release':>18}   {'ours':>18}")
    if "solve" in asked.commands:
        compare(release, "solve", "bridge", ["--json"], "printed.json", [()] * 3)
    for game in SMALL if "train" in asked.commands else ():
        compare(release, "train", game, out, "out/run.json", [("--seed", str(seed)) for seed in range(5)])
    if "bench" in asked.commands:
        for agent in ("ppo", "teammate"):
            compare(release, "bench", "bridge", ["--agent", agent, *out], "out/report.json")
    if "balance" in asked.commands:
        compare(release, "balance", "bridge", out, "out/report.json")


if __name__ == "__main__":
    main()
