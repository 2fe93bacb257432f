"""A real `hm-envs serve` on loopback, and what the tests ask of it."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import psutil
import pytest

PATIENCE = 60  # seconds; it only stops a hang
PERSON = {}
TEACHING = {"windows": "teaching"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs prlimit, or a second loopback address")


def ai(label="perfect"):
    return {"agent": label}


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def answer(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def refusal(response, status):
    return answer(response, status)["error"]


class Server:
    """Its AI seats move without a pause. `first` is Python that its process runs before the command."""

    def __init__(self, folder, *options, first=""):
        self.folder, self.port = folder, 0
        self._command = [sys.executable, "-c", f"{first}\nfrom hm_envs.cli import main; main()", "serve"]
        self._command += ["--data", str(folder), "--pace", "0", *options]
        self.start()

    def start(self):
        """After a `kill`, on the same port."""
        self.process = subprocess.Popen(
            [*self._command, "--port", str(self.port)],
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env={**os.environ, "PYTHONUTF8": "1"},
        )
        self.printed = ""
        while "Ctrl-C" not in self.printed:
            line = self.process.stdout.readline()
            assert line, "the server did not start"
            self.printed += line
        self.link, self.origin, port, self.key = re.search(
            r"((http://\S+:(\d+))/#/host/([^/\s]+)\S*)", self.printed
        ).groups()
        self.port = int(port)
        self.client = httpx.Client(base_url=self.origin, timeout=PATIENCE, trust_env=False, verify=False)

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.client.close()

    @contextmanager
    def full_disk(self):
        """Every write of its process to a file fails."""
        process = psutil.Process(self.process.pid)
        room = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (0, room[1]))
        try:
            yield
        finally:
            process.rlimit(psutil.RLIMIT_FSIZE, room)

    def ask(self, method, path, key=None, headers=None, **options):
        """As the host, unless there is another `key`."""
        headers = {"Authorization": f"Bearer {key or self.key}", **(headers or {})}
        return self.client.request(method, f"/api/{path}", headers=headers, **options)

    def get(self, path, **options):
        return self.ask("GET", path, **options)

    def post(self, path, data=None, **options):
        return self.ask("POST", path, json=data, **options)

    def table(self, game="bridge", seats=(PERSON, PERSON), rules=TEACHING, **setup):
        started = self.post("tables", {"game": game, "seats": seats, "rules": rules, **setup})
        return Table(self, answer(started, 201)["id"])


class Table:
    def __init__(self, server, id):
        self.server, self.id, self.path = server, id, f"tables/{id}"

    def view(self, key=None):
        return answer(self.server.get(self.path, key=key))

    def send(self, action, key=None, **data):
        return self.server.post(f"{self.path}/{action}", data, key=key)

    def move(self, move, key=None):
        return self.send("move", key, version=self.view()["version"], move=move)

    def keys(self):
        """The keys in the links that the host hands out."""
        return [link["url"].rpartition("/")[2] for link in answer(self.server.get(f"{self.path}/links"))["links"]]

    def moves(self):
        return [line["move"] for line in self.view()["log"] if line["kind"] == "move"]

    def events(self, kind):
        """From the exported record."""
        return [event for event in answer(self.server.get(f"{self.path}/record"))["events"] if event["kind"] == kind]

    def settled(self):
        """The view, once no AI has a move to make."""
        view = self.view()
        while view["ai_to_move"] and not view["problem"]:
            view = answer(self.server.get(self.path, params={"after": view["stamp"]}))
        return view
