"""Balance reports from nothing, one worker against two, and peak memory as a grid grows.

    python benchmarks/lab_speed.py [FOLDER]

Each line is one whole command. Memory is the sum over its processes. The reports are kept in FOLDER,
if one is given.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from against_release import timed

FOUR = ("--vary", "rest_gain=2..5")
TWENTY = (*FOUR, "--vary", "preparation=4..8")


def measure(title, folder, *arguments):
    out = folder / title.replace(",", "").replace(" ", "-")
    if out.exists():
        sys.exit(f"{out} may hold results already: choose another folder")
    command = [sys.executable, "-m", "hm_envs", "balance", *arguments, "--out", str(out)]
    seconds, gibibytes = timed(command, stdout=subprocess.DEVNULL)
    print(f"{title:<26} {seconds:6.1f} s  {gibibytes:5.2f} GiB", flush=True)
    return seconds


def main(folder):
    measure("mountain", folder, "mountain", "--workers", "2")
    measure("bridge", folder, "bridge", "--workers", "2")
    measure("4 variants, 2 workers", folder, "mountain", *FOUR, "--workers", "2")
    two = measure("20 variants, 2 workers", folder, "mountain", *TWENTY, "--workers", "2")
    one = measure("20 variants, 1 worker", folder, "mountain", *TWENTY, "--workers", "1")
    print(f"Two workers are {one / two:.2f} times as fast as one.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if sys.argv[1:] else temporary))
