"""Whether `hm-envs serve` loses anything when it is killed at random moments.

    python benchmarks/kill_server.py

Four simulated people play short games on a loopback server, two of them beside an AI, and write notes. Soon after each
of them has been answered, the server is killed, and started again. Every move and note that it acknowledged must then
be there under the old link, and the unfinished games go on. At the end, every game must replay and be exported.
"""

import argparse
import http.client
import random
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from table_load import Device, serving

RULES = {"windows": "teaching", "spans": 1, "commitments": [0, 0, 0, 0, 1]}
PATIENCE = 120  # seconds; it only stops a hang


class Person:
    def __init__(self, partner, seed):
        self.partner, self.random = partner, random.Random(seed)
        self.table, self.acknowledged = None, {}  # by table, the last view that the server sent
        self.answered = threading.Event()

    def play(self, port, key):
        """Until the server is gone."""
        try:
            with closing(Device(port, key)) as device:
                while True:
                    self.step(device)
        except (ConnectionError, http.client.HTTPException):
            return
        finally:
            self.answered.set()

    def step(self, device):
        if self.table is None:
            setup = {"game": "bridge", "rules": RULES, "seats": [{}, self.partner]}
            self.table = f"tables/{device.ask('tables', setup)['id']}"
        view = self.acknowledged[self.table] = device.ask(self.table)
        if view["status"] != "playing":
            self.table = None
        elif view["ai_to_move"]:
            device.ask(f"{self.table}?after={view['stamp']}")
        elif self.random.random() < 0.2:
            self.acknowledged[self.table] = device.ask(f"{self.table}/note", {"text": f"At move {view['moves']}."})
        else:
            move = self.random.choice([choice["move"] for choice in view["choices"] if choice["legal"]])
            self.acknowledged[self.table] = device.ask(f"{self.table}/move", {"version": view["version"], "move": move})
            self.answered.set()


def lost(port, key, views):
    """How many of the moves, draws and notes in these views the server no longer has."""
    count = 0
    with closing(Device(port, key)) as device:
        for table, view in views.items():
            now = device.ask(table)
            for part in ("log", "notes"):
                count += sum(now[part][place : place + 1] != [entry] for place, entry in enumerate(view[part]))
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0, help="for the moments and the moves")
    asked = parser.parse_args()
    moments, views, missing, key = random.Random(asked.seed), {}, 0, None
    people = [Person(partner, moments.random()) for partner in ({}, {"agent": "random"}) * 2]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(people)) as pool:
        for kills in range(asked.kills + 1):
            with serving(folder, "--pace", "0") as (_, port, printed):
                key = key or printed
                missing = max(missing, lost(port, key, views))
                if kills == asked.kills:
                    break
                for person in people:
                    person.answered.clear()
                playing = [pool.submit(person.play, port, key) for person in people]
                if not all(person.answered.wait(PATIENCE) for person in people):
                    sys.exit("The server stopped answering.")
                time.sleep(moments.uniform(0, 0.6))
            for person, done in zip(people, playing, strict=True):
                done.result()
                views |= person.acknowledged
        command = [sys.executable, "-m", "hm_envs", "playtests", "--list", "--data", folder]
        subprocess.run([*command, "--export", Path(folder, "records")], check=True, stdout=subprocess.DEVNULL)
    total = sum(len(view["log"]) + len(view["notes"]) for view in views.values())
    print(f"{asked.kills} kills: {missing} of {total:,} moves, draws and notes were lost, in {len(views)} games")
    sys.exit(missing > 0)


if __name__ == "__main__":
    main()
