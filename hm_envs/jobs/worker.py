"""What a worker does with a job: it finds a core and memory for it, and runs it in a process, where it can crash alone.

The processes are execnet's. Unlike multiprocessing's, they don't run the caller's script again, a Dask worker may start
them, and they stop when it dies.
"""

import json
import shlex
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

import execnet

from hm_envs.jobs.job import JobAnswer, Request

_LEAST_SOLVE = 0.5  # GiB
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_SERVE = """
import sys
sys.path[:], folder, log = channel.receive()
from hm_envs.jobs.process import serve
serve(channel, folder, log)
"""
_room = threading.Condition()
_taken: list[float] = []  # the GiB of each job that this process is running


class _Process:
    def __init__(self) -> None:
        spec = execnet.XSpec("popen//execmodel=main_thread_only")
        spec.python, spec.env = f"{shlex.quote(sys.executable)} -P", dict.fromkeys(_THREAD_COUNTS, "1")
        self._group = execnet.Group([spec])
        self._folder = tempfile.TemporaryDirectory(prefix="hm-envs-job-", ignore_cleanup_errors=True)
        self._log, self._channel = Path(self._folder.name, "log"), self._group[0].remote_exec(_SERVE)
        self._log.touch()
        self._channel.send(([str(Path(path).resolve()) for path in sys.path], self._folder.name, str(self._log)))

    def answer(self, request: Request, cancelled: Callable[[], bool]) -> JobAnswer:
        try:
            self._channel.send(json.dumps(request))
            while not cancelled():
                with suppress(execnet.TimeoutError):
                    return cast(JobAnswer, json.loads(self._channel.receive(timeout=0.2)))
        except (EOFError, OSError, execnet.RemoteError) as error:
            said = str(error) if isinstance(error, execnet.RemoteError) else self._log.read_text("utf-8", "replace")
            last = "".join(f": {line[-500:]}" for line in said.strip().splitlines()[-1:])
            return {"error": f"its process crashed or was killed, perhaps for want of memory{last}"}
        return {"error": "it was cancelled"}

    def close(self) -> None:
        self._group.terminate(timeout=0.05)
        self._folder.cleanup()


class Worker:
    def __init__(self, cores: int, memory: float) -> None:
        """`memory` is in GiB."""
        self.cores, self.memory = cores, memory
        self._idle: list[_Process] = []

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def run(self, request: Request, cancelled: Callable[[], bool]) -> JobAnswer:
        overhead, limit = request["overhead"], request["limit"]
        # Most jobs fit a core's share of the memory. One that doesn't tries again with more, while others wait.
        least = min(self.memory, max(self.memory / self.cores, overhead + _LEAST_SOLVE))
        for room in sorted({min(own, overhead + limit) for own in (least, self.memory)}):
            with self._holding(room):
                answer = self._answer(request | {"limit": min(max(room - overhead, room / 2), limit)}, cancelled)
            if not answer.get("too_large"):
                return answer
        if self.memory < overhead + limit:
            answer["error"] += f". This worker has {self.memory:.1f} GiB in all"
        return answer

    @contextmanager
    def _holding(self, room: float) -> Iterator[None]:
        with _room:
            _room.wait_for(lambda: len(_taken) < self.cores and sum(_taken) + room <= self.memory + 1e-6)
            _taken.append(room)
        try:
            yield
        finally:
            with _room:
                _taken.remove(room)
                _room.notify_all()

    def _answer(self, request: Request, cancelled: Callable[[], bool]) -> JobAnswer:
        try:
            process = self._idle.pop()
        except IndexError:
            process = _Process()
        answer = process.answer(request, cancelled)
        if request["leaves_nothing"] and "result" in answer:
            self._idle.append(process)
        else:
            process.close()
        return answer
