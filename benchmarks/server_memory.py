"""Whether `hm-envs serve` keeps to its memory budget while it plays many rule variants. Linux only.

    python benchmarks/server_memory.py

It starts a server on loopback, with an empty database and an empty solver cache. Each table has rules of its own, a
simulated person and `adaptive`, and every other one plays Mountain. Several tables are opened at a time, played until
the AI has moved, and left open. Then the first ones, whose solutions were dropped meanwhile, are played again. The
figure is the server's peak resident size, as the kernel counts it, above its size after one tiny table of each game.
"""

import argparse
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain, islice, product
from pathlib import Path

from table_load import Device, serving

TINY = [("mountain", {"distance": 1, "rounds": 3}), ("bridge", {"spans": 1, "actions_per_day": 2})]


def variants():
    mountain = [
        ("mountain", {"preparation": preparation, "rest_gain": rest, "rounds": rounds})
        for preparation, rest, rounds in product(range(4, 9), (2, 3, 4), (9, 8))
    ]
    bridge = [("bridge", {"stone": stone, "timber": timber}) for stone, timber in product(range(14, 20), range(14, 19))]
    return chain.from_iterable(zip(mountain, bridge, strict=True))


def gibibytes(server, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) / (1 << 20)


class Host:
    def __init__(self, port, key):
        self.port, self.key = port, key

    def open(self, variant):
        with closing(Device(self.port, self.key)) as device:
            setup = {"game": variant[0], "rules": variant[1], "seed": 0, "seats": [{}, {"agent": "adaptive"}]}
            return self.play(f"tables/{device.ask('tables', setup)['id']}")

    def play(self, path):
        """Until the AI has made another move. An AI that another stood in for would prove nothing."""
        with closing(Device(self.port, self.key)) as device:
            view, answered = device.ask(path), False
            while view["status"] == "playing" and (view["ai_to_move"] or not answered):
                if view["problem"]:
                    raise RuntimeError(view["problem"])
                if view["ai_to_move"]:
                    view, answered = device.ask(f"{path}?after={view['stamp']}"), True
                else:
                    move = next(choice["move"] for choice in view["choices"] if choice["legal"])
                    view = device.ask(f"{path}/move", {"version": view["version"], "move": move})
            moves = [event for event in device.ask(f"{path}/record")["events"] if event.get("explanation")]
            if not moves or any(move["stand_in"] for move in moves):
                raise RuntimeError(f"adaptive didn't play under {view['rules']}")
        return path


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--variants", type=int, default=50, choices=range(1, 61), metavar="N")
    parser.add_argument("--together", type=int, default=5, help="how many tables are played at a time")
    parser.add_argument("--memory", type=float, default=1, help="the budget, HM_ENVS_MEMORY")
    asked = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(folder, "--pace", "0", HM_ENVS_MEMORY=str(asked.memory)) as (server, port, key),
        ThreadPoolExecutor(asked.together) as pool,
    ):
        host = Host(port, key)
        list(map(host.open, TINY))  # the compiler and the kernels are no part of the budget
        idle, start = gibibytes(server, "VmRSS"), time.monotonic()
        tables = list(pool.map(host.open, islice(variants(), asked.variants)))
        list(pool.map(host.play, tables[: asked.together]))
        added = gibibytes(server, "VmHWM") - idle
    print(f"{len(tables)} rule variants, {asked.together} at a time, in {time.monotonic() - start:.0f} s")
    print(f"The server took {idle:.2f} GiB before them, and at most {added:.2f} GiB more (budget {asked.memory:g} GiB)")
    sys.exit(added > asked.memory)


if __name__ == "__main__":
    main()
