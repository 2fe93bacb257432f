"""How soon `hm-envs serve` answers a move while many tables are in play.

    python benchmarks/table_load.py [--tables 50 100] [--source FOLDER]

It starts a server on loopback, with an empty database and an empty solver cache. Half the tables play each game, under
the published rules and a shuffled deal. Each has two people on separate devices and the default AI. As a page does, a
device always has a request for news open, and sends its moves over a second connection. People move at random after
about a second, and a table whose game ends starts another. So games are solved, judged and set up while the clock runs.
A move's time is from sending it to having read the whole answer.

Each device has a loopback address of its own, since the server limits the rate of each address. That takes Linux.
"""

import argparse
import asyncio
import gc
import http.client
import ipaddress
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
import psutil
from pydantic_core import from_json

TARGET_MS = 100
ARRIVAL_SECONDS = 5  # people don't all arrive at once
# What a phone's browser sends with every request, and the server has to read.
HEADERS = (
    "Connection: keep-alive\r\nAccept: */*\r\nAccept-Encoding: gzip, deflate\r\nAccept-Language: en-GB,en;q=0.9\r\n"
    "User-Agent: Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile\r\n"
)


@contextmanager
def serving(folder, *options, source=None, **variables):
    """A server with its games and its solver cache in `folder`: its process, its port and the host's key."""
    command = [sys.executable, "-m", "hm_envs", "serve", "--port", "0", "--data", folder, *options]
    env = {**os.environ, "HM_ENVS_CACHE": str(Path(folder, "cache")), **variables}
    if source:
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(source), env.get("PYTHONPATH")]))
    with subprocess.Popen(command, cwd=source, env=env, stdout=subprocess.PIPE, text=True) as server:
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


class Connection(asyncio.Protocol):
    """The least that will do for HTTP, since the devices share the server's cores."""

    def connection_made(self, transport):
        self.transport, self.received, self.answer = transport, b"", None
        self.host = "{}:{}".format(*transport.get_extra_info("peername"))

    def data_received(self, data):
        self.received += data
        head, ended, body = self.received.partition(b"\r\n\r\n")
        if ended and len(body) == int(re.search(rb"content-length: (\d+)", head)[1]) and not self.answer.done():
            self.received = b""
            self.answer.set_result((int(head[9:12]), body))

    def connection_lost(self, error):
        if self.answer and not self.answer.done():
            self.answer.set_exception(ConnectionError("the server closed a connection"))

    async def ask(self, path, key, data=None):
        body = "" if data is None else json.dumps(data)
        head = f"/api/{path} HTTP/1.1\r\nHost: {self.host}\r\nAuthorization: Bearer {key}\r\n{HEADERS}"
        if body:
            head += f"Origin: http://{self.host}\r\nContent-Type: text/plain\r\nContent-Length: {len(body)}\r\n"
        self.answer = asyncio.get_running_loop().create_future()
        self.transport.write(f"{'POST' if body else 'GET'} {head}\r\n{body}".encode())
        status, text = await self.answer
        if status >= 300:
            raise RuntimeError(f"{path}: {status} {text.decode()}")
        return from_json(text)


class Evening:
    def __init__(self, port, key, thinking):
        self.port, self.key, self.thinking = port, key, thinking
        self.addresses = (str(ipaddress.ip_address("127.1.0.1") + i) for i in count())
        self.seconds, self.ai_seconds, self.games, self.moves = [], [], 0, 0

    @asynccontextmanager
    async def device(self, address):
        """A function that sends a request over an idle connection, or a new one if there is none."""
        opened, idle = [], []

        async def ask(*request):
            while idle and idle[-1].transport.is_closing():
                idle.pop()
            if not idle:
                loop = asyncio.get_running_loop()
                _, new = await loop.create_connection(Connection, "127.0.0.1", self.port, local_addr=(address, 0))
                opened.append(new)
            connection = idle.pop() if idle else new
            answer = await connection.ask(*request)
            idle.append(connection)
            return answer

        try:
            yield ask
        finally:
            for connection in opened:
                connection.transport.close()

    async def table(self, game):
        await asyncio.sleep(random.uniform(0, ARRIVAL_SECONDS))
        setup = {"game": game, "way": "devices", "seats": [{}, {}, {"agent": "ai"}]}
        async with self.device(next(self.addresses)) as first, self.device(next(self.addresses)) as second:
            while True:
                path = f"tables/{(await first('tables', self.key, setup))['id']}"
                links = (await first(f"{path}/links", self.key))["links"]
                self.games += 1
                async with asyncio.TaskGroup() as tasks:
                    for ask, link in zip((first, second), links, strict=True):
                        key = link["url"].rpartition("/")[2]
                        tasks.create_task(self.person(ask, path, key, tasks, counts=ask is first))

    async def person(self, ask, path, key, tasks, counts):
        view, moved_at = await ask(path, key), None
        ai_since = time.perf_counter()
        while view["status"] == "playing":
            if view["problem"]:
                raise RuntimeError(view["problem"])
            if view["can_move"] and moved_at != view["version"]:
                moved_at = view["version"]
                tasks.create_task(self.move(ask, path, key, view))
            before, view = view, await ask(f"{path}?after={view['stamp']}", key)
            if counts and view["moves"] > before["moves"]:
                self.moves += view["moves"] - before["moves"]
                if before["ai_to_move"]:
                    self.ai_seconds.append(time.perf_counter() - ai_since)
                ai_since = time.perf_counter()

    async def move(self, ask, path, key, view):
        move = random.choice([choice["move"] for choice in view["choices"] if choice["legal"]])
        await asyncio.sleep(random.uniform(0.5, 1.5) * self.thinking)
        start = time.perf_counter()
        await ask(f"{path}/move", key, {"version": view["version"], "move": move})
        self.seconds.append(time.perf_counter() - start)

    async def play(self, tables, seconds):
        async with asyncio.TaskGroup() as tasks:
            playing = [tasks.create_task(self.table(game)) for game in islice(cycle(("mountain", "bridge")), tables)]
            await asyncio.sleep(seconds)
            for table in playing:
                table.cancel()


def measure(tables, asked):
    with tempfile.TemporaryDirectory() as folder, serving(folder, source=asked.source) as (server, port, key):
        evening, processes = Evening(port, key, asked.thinking), (psutil.Process(server.pid), psutil.Process())
        before = [sum(process.cpu_times()[:2]) for process in processes]
        asyncio.run(evening.play(tables, asked.seconds))
        spent = [sum(process.cpu_times()[:2]) - start for process, start in zip(processes, before, strict=True)]
    median, slow, slowest = np.percentile(evening.seconds, [50, 95, 100]) * 1e3
    print(f"{tables} tables for {asked.seconds:g} s: {evening.games:,} games, {evening.moves:,} moves")
    print("  processor time a move: server {:.2f} ms, devices {:.2f} ms".format(*np.array(spent) * 1e3 / evening.moves))
    turns = np.percentile(evening.ai_seconds or [np.inf], [50, 95], method="nearest")
    print("  an AI's turn, with its pause of 1.2 s: median {:.1f} s, 95% within {:.1f} s".format(*turns))
    print(f"  {len(evening.seconds):,} moves by people: median {median:.1f} ms, slowest {slowest:.0f} ms")
    print(f"  95% were answered within {slow:.1f} ms (target {TARGET_MS} ms)", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables", type=int, nargs="+", default=[50], help="a run for each number")
    parser.add_argument("--seconds", type=float, default=60, help="how long they play")
    parser.add_argument("--thinking", type=float, default=1, help="a person's mean seconds over a move")
    parser.add_argument("--source", type=Path, help="another checkout, whose server is run in place of this one's")
    asked = parser.parse_args()
    asked.source = asked.source and asked.source.resolve()
    own = psutil.Process()
    own.rlimit(psutil.RLIMIT_NOFILE, (own.rlimit(psutil.RLIMIT_NOFILE)[1],) * 2)  # a table has four connections
    gc.disable()  # or the devices' own pauses would be counted against the server
    for tables in asked.tables:
        measure(tables, asked)


if __name__ == "__main__":
    main()
