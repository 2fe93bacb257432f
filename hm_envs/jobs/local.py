"""Running jobs on this machine."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from hm_envs import _machine
from hm_envs.jobs.job import JobAnswer, Request
from hm_envs.jobs.worker import Worker

_MEMORY_SHARE = 0.8  # of what is free, for all jobs together


def local_worker(at_a_time: int | None) -> Worker:
    cores = min(at_a_time or _machine.cores(), _machine.cores())
    return Worker(cores, _MEMORY_SHARE * _machine.free_memory() / (1 << 30))


def run_here(requests: Sequence[Request], worker: Worker) -> Generator[tuple[int, JobAnswer], None, None]:
    """Each request's place and answer, as they arrive. Closing this stops the jobs."""
    stopped, pool = threading.Event(), ThreadPoolExecutor(worker.cores)
    try:
        places = {pool.submit(worker.run, request, stopped.is_set): place for place, request in enumerate(requests)}
        for future in as_completed(places):
            error = future.exception()
            yield places.pop(future), {"error": f"{type(error).__name__}: {error}"} if error else future.result()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
