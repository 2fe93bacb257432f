"""Whether a default game goes on while five tables ask for rules that are too large to solve. Linux only.

    python benchmarks/large_variants.py [--source FOLDER]

It starts a server on loopback, with an empty database and an empty solver cache, and opens five tables of Bridge with
10 spans, 9 actions a day and 25 or more of each material. Meanwhile a simulated person plays
Mountain under the published rules beside the default AI. The first figure is the longest wait for that AI's move. The
second is the server's peak resident size above its size after one tiny table of each game, by the time that all five
large tables have had their AI's first move.
"""

import argparse
import sys
import tempfile
import time
from contextlib import closing

from server_memory import TINY, Host, gibibytes
from table_load import Device, serving

TARGET_SECONDS = 10
LARGE = [{"spans": 10, "actions_per_day": 9, "stone": 25 + i, "timber": 25} for i in range(5)]


def start(device, game, rules, seats):
    return "tables/" + device.ask("tables", {"game": game, "rules": rules, "seed": 0, "seats": seats})["id"]


def after_the_ai(device, path, patience):
    view, deadline = device.ask(path), time.monotonic() + patience
    while view["ai_to_move"]:
        if view["problem"] or time.monotonic() > deadline:
            sys.exit(view["problem"] or f"An AI had not moved after {patience:g} s")
        view = device.ask(f"{path}?after={view['stamp']}")
    return view


def default_game(device, patience):
    """How long each of the AI's turns took."""
    path, waits = start(device, "mountain", {}, [{"agent": "ai"}, {}]), []
    while True:
        began = time.monotonic()
        view = after_the_ai(device, path, patience)
        waits.append(time.monotonic() - began)
        if view["status"] != "playing":
            return waits
        move = next(choice["move"] for choice in view["choices"] if choice["legal"])
        device.ask(f"{path}/move", {"version": view["version"], "move": move})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--memory", type=float, default=4, help="the budget, HM_ENVS_MEMORY")
    parser.add_argument("--after", type=float, default=0, help="the seconds until the default game starts")
    parser.add_argument("--patience", type=float, default=600, help="the seconds after which an AI counts as stuck")
    parser.add_argument("--source", help="another checkout to serve from")
    asked = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(folder, "--pace", "0", source=asked.source, HM_ENVS_MEMORY=str(asked.memory)) as (server, port, key),
        closing(Device(port, key)) as device,
    ):
        list(map(Host(port, key).open, TINY))  # the compiler and the kernels are no part of the budget
        idle, began = gibibytes(server, "VmRSS"), time.monotonic()
        large = [start(device, "bridge", rules, [{"agent": "adaptive"}, {}]) for rules in LARGE]
        time.sleep(asked.after)
        waits = default_game(device, asked.patience)
        waiting = sum(device.ask(path)["ai_to_move"] for path in large)
        print(f"The default game's AI took at most {max(waits):.1f} s, while {waiting} large tables were still waiting")
        for path in large:
            after_the_ai(device, path, asked.patience)
        refused = sum(any(event.get("stand_in") for event in device.ask(f"{p}/record")["events"]) for p in large)
        added = gibibytes(server, "VmHWM") - idle
    print(f"All five had an AI's move after {time.monotonic() - began:.0f} s, and {refused} were too large to solve")
    print(f"The server took {idle:.2f} GiB before them, and at most {added:.2f} GiB more (budget {asked.memory:g} GiB)")
    sys.exit(max(waits) > TARGET_SECONDS or added > asked.memory)


if __name__ == "__main__":
    main()
