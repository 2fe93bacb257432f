"""What a Dask worker does with a job: it finds a core and memory for it, and runs it in a process of its own.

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
from pathlib import Path
from typing import Any

from dask.system import CPU_COUNT
from distributed import get_worker
from distributed.system import MEMORY_LIMIT

from hm_envs.lab.jobs import code_version

_LEAST_SOLVE = 0.5  # GiB
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_room = threading.Condition()
_taken: list[float] = []  # the GiB of each job that runs in this worker


def work(task: str, arguments: dict[str, Any], overhead: float, limit: float, version: str) -> dict[str, Any]:
    """`limit` is the GiB that a solve may take. The answer has a `result` or an `error`."""
    if version != code_version():
        return {"error": "the worker has another version of hm-envs: install the same one on every machine"}
    worker = get_worker()
    key, cores = worker.get_current_task(), min(worker.state.nthreads, CPU_COUNT)
    memory = (worker.memory_manager.memory_limit or MEMORY_LIMIT * cores / CPU_COUNT) / (1 << 30)

    def unwanted() -> bool:
        return getattr(worker.state.tasks.get(key), "state", "") == "cancelled"

    # Most jobs fit a core's share of the memory. One that doesn't tries again with more, while others wait.
    least = min(memory, max(memory / cores, overhead + _LEAST_SOLVE))
    for room in sorted({min(own, overhead + limit) for own in (least, memory)}):
        with _holding(room, memory, cores):
            answer = _run({"task": task, "arguments": arguments}, max(room - overhead, room / 2), limit, unwanted)
        if not answer.get("too_large"):
            return answer
    if memory < overhead + limit:
        answer["error"] += f". This worker has {memory:.1f} GiB in all"
    return answer


@contextmanager
def _holding(room: float, memory: float, cores: int) -> Iterator[None]:
    with _room:
        _room.wait_for(lambda: len(_taken) < cores and sum(_taken) + room <= memory + 1e-6)
        _taken.append(room)
    try:
        yield
    finally:
        with _room:
            _taken.remove(room)
            _room.notify_all()


def _run(asked: dict[str, Any], room: float, limit: float, unwanted: Callable[[], bool]) -> dict[str, Any]:
    paths = os.pathsep.join(str(Path(path).resolve()) for path in sys.path)
    environment = os.environ | _ONE_THREAD | {"HM_ENVS_MEMORY": f"{min(room, limit):.3g}", "PYTHONPATH": paths}
    command = [sys.executable, "-P", "-m", "hm_envs.lab.tasks"]
    with tempfile.TemporaryFile() as answer, tempfile.TemporaryFile() as log:
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=answer, stderr=log, env=environment)
        # Its input stays open: that is how it learns that this worker has died, or has left this block.
        with suppress(BrokenPipeError), child:
            assert child.stdin
            child.stdin.write(json.dumps(asked).encode() + b"\n")
            child.stdin.flush()
            while child.returncode is None and not unwanted():
                with suppress(subprocess.TimeoutExpired):
                    child.wait(1)
        answer.seek(0)
        with suppress(ValueError):
            return dict(json.load(answer))
        log.seek(max(0, log.seek(0, os.SEEK_END) - 500))
        last = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    how = "was killed, perhaps for want of memory" if child.returncode == -9 else f"ended with code {child.returncode}"
    return {"error": f"its process {how}" + (f": {last}" if last else "")}
