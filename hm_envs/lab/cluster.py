"""Running jobs on Dask: on a scheduler that the user names, or else on this machine."""

import logging
import re
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from typing import Any, Self

from hm_envs._extras import require
from hm_envs.errors import SettingsError
from hm_envs.lab.jobs import Failure, Job, Results, code_version
from hm_envs.solver.memory import memory_limit
from hm_envs.solver.solved import Reporter

Outcome = dict[str, Any] | Failure
_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 10
_MEMORY_SHARE = 0.8  # of this machine's, for all local jobs together


class Cluster:
    """It connects only when a result is missing."""

    def __init__(self, address: str | None, workers: int | None, on_progress: Reporter | None) -> None:
        require("cluster")
        if workers is not None and (type(workers) is not int or workers < 1):
            raise SettingsError(f"workers should be a whole number from 1, not {workers!r}")
        if address is not None and workers is not None:
            raise SettingsError("workers is for this machine: a cluster has its own")
        if address is not None and not re.fullmatch(r"(\w+://)?\S+:\d{1,5}", address := address.strip().rstrip("/")):
            raise SettingsError(f"a cluster's address looks like tcp://HOST:8786, not {address!r}")
        self._address, self._workers, self._limit = address, workers, memory_limit()
        self._on_progress = on_progress or (lambda *_: None)
        self._stack, self._client = ExitStack(), None
        self.counts = {"done": 0, "reused": 0, "failed": 0}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self, jobs: Sequence[Job], results: Results, doing: str) -> Iterator[tuple[Job, Outcome]]:
        """Each job's outcome: the stored ones first, and the others as they arrive. Earlier jobs start first."""
        missing: dict[str, list[Job]] = {}
        for job in jobs:
            if (stored := results.get(job)) is None:
                missing.setdefault(job.key, []).append(job)
            else:
                self.counts["reused"] += 1
                yield job, stored
        if not missing:
            return
        from distributed import as_completed

        from hm_envs.lab.worker import work

        client = self._client = self._client or self._connect()
        waiting = {}
        for place, (job, *_) in enumerate(missing.values()):
            given = (job.task, job.arguments, job.overhead, self._limit, code_version())
            waiting[client.submit(work, *given, pure=False, priority=-place)] = missing[job.key]
        if not client.nthreads():
            warnings.warn(f"the cluster at {self._address} has no workers yet: waiting for them", stacklevel=2)
        self._on_progress(f"{doing}: 0 of {len(missing)}", 0)
        for done, future in enumerate(as_completed(waiting, loop=client.loop), 1):
            same = waiting.pop(future)
            outcome = _outcome(same[0], future, results)
            future.release()
            self.counts["failed" if isinstance(outcome, Failure) else "done"] += 1
            self._on_progress(f"{doing}: {done} of {len(missing)}", done / len(missing))
            yield from ((job, outcome) for job in same)

    def _connect(self) -> Any:
        from distributed import Client

        # Dask logs every lost connection with a traceback. What matters comes back as a job's failure.
        log = logging.getLogger("distributed")
        self._stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL + 1)
        if self._address is None:
            return self._stack.enter_context(Client(self._local(), set_as_default=False))
        try:
            return self._stack.enter_context(Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError, OverflowError) as error:
            raise SettingsError(f"can't reach a Dask scheduler at {self._address}: {error}") from None

    def _local(self) -> Any:
        """One worker with a thread for each job's process, so that a large job can borrow the others' memory."""
        from dask.system import CPU_COUNT
        from distributed import LocalCluster
        from distributed.system import MEMORY_LIMIT

        try:
            local = LocalCluster(
                n_workers=1,
                threads_per_worker=min(self._workers or CPU_COUNT, CPU_COUNT),
                memory_limit=int(_MEMORY_SHARE * MEMORY_LIMIT),
                processes=True,
                host=_LOOPBACK,
                dashboard_address=f"{_LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                # Ctrl-C reaches every process of a terminal. Only ours should hear it, and stop the others in order.
                preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],
                silence_logs=logging.CRITICAL + 1,
            )
        except RuntimeError as error:
            advice = 'In a script, make the call under if __name__ == "__main__":'
            raise SettingsError(f"can't start Dask on this machine: {str(error).strip()} {advice}") from None
        return self._stack.enter_context(local)


def _outcome(job: Job, future: Any, results: Results) -> Outcome:
    try:
        answer = future.result()
    except CancelledError:
        return Failure(job.name, "the cluster was lost, or cancelled it")
    except Exception as error:
        return Failure(job.name, f"{type(error).__name__}: {error}")
    if "error" in answer:
        return Failure(job.name, answer["error"], answer.get("too_large", False))
    return results.put(job, answer["result"])
