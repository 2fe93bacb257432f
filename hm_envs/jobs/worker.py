"""What a worker does with a job: it finds a core and memory for it, and runs it in a process of its own.

So a job gives all its memory back, shares no random generator with another, and can crash alone.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from filelock import FileLock

from hm_envs.jobs import process
from hm_envs.jobs.job import JobAnswer, Request

_LEAST_SOLVE = 0.5  # GiB
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_room = threading.Condition()
_taken: list[float] = []  # the GiB of each job that this process is running


@dataclass(frozen=True)
class Worker:
    cores: int
    memory: float  # GiB

    def run(self, request: Request, cancelled: Callable[[], bool]) -> JobAnswer:
        overhead, limit = request["overhead"], request["limit"]
        # Most jobs fit a core's share of the memory. One that doesn't tries again with more, while others wait.
        least = min(self.memory, max(self.memory / self.cores, overhead + _LEAST_SOLVE))
        for room in sorted({min(own, overhead + limit) for own in (least, self.memory)}):
            with self._holding(room):
                answer = _run_process(request, min(max(room - overhead, room / 2), limit), cancelled)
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


def _run_process(request: Request, solve_memory: float, cancelled: Callable[[], bool]) -> JobAnswer:
    paths = os.pathsep.join(str(Path(path).resolve()) for path in sys.path)
    environment = os.environ | _ONE_THREAD | {"HM_ENVS_MEMORY": f"{solve_memory:.3g}", "PYTHONPATH": paths}
    with (
        tempfile.TemporaryDirectory(prefix="hm-envs-job-", ignore_cleanup_errors=True) as folder,
        FileLock(Path(folder, process.LOCK)),
        tempfile.TemporaryFile() as log,
    ):
        Path(folder, process.REQUEST).write_text(json.dumps(request), encoding="utf-8")
        command = [sys.executable, "-P", "-m", process.__name__, folder]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment) as child:
            while child.returncode is None and not cancelled():
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.2)
            child.kill()
        with suppress(FileNotFoundError, ValueError):
            return cast(JobAnswer, json.loads(Path(folder, process.ANSWER).read_bytes()))
        log.seek(max(0, log.seek(0, os.SEEK_END) - 500))
        last = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    how = "was killed, perhaps for want of memory" if child.returncode == -9 else f"ended with code {child.returncode}"
    return {"error": f"its process {how}" + (f": {last}" if last else "")}
