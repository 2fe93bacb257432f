"""How soon `hm-envs serve` answers a move while many tables are in play.

    python benchmarks/table_load.py

It starts a server on loopback, with an empty database and an empty solver cache. Half the tables play each game, under
the published rules and a shuffled deal. Each has two people on separate devices, who follow it live, and the default
AI. People move at random after about a second, and a table whose game ends starts another. So games are solved,
judged and set up while the clock runs. A move's time is from sending it to having read the whole answer.
"""

import argparse
import http.client
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path

import numpy as np

TARGET_MS = 100


@contextmanager
def serving(folder, *options, **variables):
    """A server with its games and its solver cache in `folder`: its process, its port and the host's key."""
    command = [sys.executable, "-m", "hm_envs", "serve", "--port", "0", "--data", folder, *options]
    env = {**os.environ, "HM_ENVS_CACHE": str(Path(folder, "cache")), **variables}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(found for line in server.stdout if (found := re.search(r":(\d+)/#/host/(\S+)", line)))
            yield server, int(link[1]), link[2]
        finally:
            server.kill()


class Device(http.client.HTTPConnection):
    def __init__(self, port, key):
        super().__init__("127.0.0.1", port, timeout=300)
        self.key = key

    def ask(self, path, data=None):
        body = None if data is None else json.dumps(data).encode()
        self.request("GET" if data is None else "POST", f"/api/{path}", body, {"Authorization": f"Bearer {self.key}"})
        response = self.getresponse()
        text = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{path}: {response.status} {text.decode()}")
        return json.loads(text)


class Evening:
    def __init__(self, port, key, thinking):
        self.port, self.key, self.thinking = port, key, thinking
        self.over = threading.Event()
        self.seconds, self.games = [], []

    def table(self, game):
        self.over.wait(random.uniform(0, 5))  # people don't all arrive at once
        while not self.over.is_set():
            with closing(Device(self.port, self.key)) as host:
                setup = {"game": game, "way": "devices", "seats": [{}, {}, {"agent": "ai"}]}
                path = f"tables/{host.ask('tables', setup)['id']}"
                keys = [link["url"].rpartition("/")[2] for link in host.ask(f"{path}/links")["links"]]
            with ThreadPoolExecutor() as people:
                self.games.append(max(people.map(self.person, [path] * len(keys), keys)))

    def person(self, path, key):
        """The number of moves that were seen."""
        with closing(Device(self.port, key)) as device:
            view = device.ask(path)
            while view["status"] == "playing" and not self.over.is_set():
                if view["problem"]:
                    raise RuntimeError(view["problem"])
                if view["can_move"] and not self.over.wait(random.uniform(0.5, 1.5) * self.thinking):
                    move = random.choice([choice["move"] for choice in view["choices"] if choice["legal"]])
                    start = time.perf_counter()
                    device.ask(f"{path}/move", {"version": view["version"], "move": move})
                    self.seconds.append(time.perf_counter() - start)
                # As on a page, one's own move also comes back as news.
                view = device.ask(f"{path}?after={view['stamp']}")
            return view["moves"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60, help="how long they play")
    parser.add_argument("--thinking", type=float, default=1, help="a person's mean seconds over a move")
    asked = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(folder) as (_, port, key),
        ThreadPoolExecutor(asked.tables) as tables,
    ):
        evening = Evening(port, key, asked.thinking)
        playing = [tables.submit(evening.table, game) for game in islice(cycle(("mountain", "bridge")), asked.tables)]
        try:
            time.sleep(asked.seconds)
        finally:
            evening.over.set()
        for table in playing:
            table.result()
    median, slow, slowest = np.percentile(evening.seconds, [50, 95, 100]) * 1e3
    print(f"{asked.tables} tables for {asked.seconds:g} s: {len(evening.games)} games, {sum(evening.games):,} moves")
    print(f"{len(evening.seconds):,} moves by people: median {median:.1f} ms, slowest {slowest:.0f} ms")
    print(f"95% were answered within {slow:.1f} ms (target {TARGET_MS} ms)")


if __name__ == "__main__":
    main()
