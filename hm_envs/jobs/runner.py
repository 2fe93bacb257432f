"""From jobs to their results: the saved ones as they are, and the others from this machine or a cluster."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any, Self

from hm_envs._extras import require
from hm_envs.errors import SettingsError
from hm_envs.jobs.job import Job, JobAnswer, JobFailure, Request, Result
from hm_envs.jobs.local import local_worker, run_here
from hm_envs.jobs.report import FailureRow, JobCounts
from hm_envs.jobs.results import SavedResults
from hm_envs.jobs.worker import Worker
from hm_envs.reporting.progress import Reporter
from hm_envs.solver.ram import memory_limit

if TYPE_CHECKING:
    from distributed import Client


class Runner:
    """It connects to a cluster only when a result is missing."""

    def __init__(self, address: str | None, workers: int | None, on_progress: Reporter | None) -> None:
        if workers is not None and (type(workers) is not int or workers < 1):
            raise SettingsError(f"workers should be a whole number from 1, not {workers!r}")
        if address is not None:
            require("cluster")
            if workers is not None:
                raise SettingsError("workers is for this machine: a cluster has its own")
            if not re.fullmatch(r"(\w+://)?\S+:\d{1,5}", address := address.strip().rstrip("/")):
                raise SettingsError(f"a cluster's address looks like tcp://HOST:8786, not {address!r}")
        self._address, self._workers, self._limit = address, workers, memory_limit()
        self._on_progress = on_progress or (lambda *_: None)
        self._stack = ExitStack()
        self._client: Client | None = None
        self._worker: Worker | None = None  # its idle processes are kept from one run to the next
        self.counts = JobCounts(done=0, reused=0, failed=0)
        self.failed: list[JobFailure] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def fail(self, name: str, message: str, too_large: bool = False) -> JobFailure:
        self.counts["failed"] += 1
        self.failed.append(failure := JobFailure(name, message, too_large))
        return failure

    def withdraw(self, failures: Sequence[JobFailure]) -> None:
        """Forget failures that the caller has a way round."""
        self.failed = [own for own in self.failed if not any(own is each for each in failures)]
        self.counts["failed"] = len(self.failed)

    @property
    def failures(self) -> list[FailureRow]:
        ordered = sorted(self.failed, key=lambda failure: failure.job)
        return [{"job": failure.job, "message": failure.message} for failure in ordered]

    def run(
        self, jobs: Sequence[Job[Result]], results: SavedResults, doing: str
    ) -> Iterator[tuple[Job[Result], Result | JobFailure]]:
        """The saved results first, and the others as they arrive. Earlier jobs start first."""
        missing: dict[str, list[Job[Result]]] = {}
        for job in jobs:
            try:
                stored = results.get(job)
            except SettingsError as error:
                yield job, self.fail(job.name, str(error))
                continue
            if stored is None:
                missing.setdefault(job.key, []).append(job)
            else:
                self.counts["reused"] += 1
                yield job, stored
        if not missing:
            return
        alike = list(missing.values())
        answers = self._stack.enter_context(closing(self._start([job for job, *_ in alike])))
        self._on_progress(f"{doing}: 0 of {len(alike)}", 0)
        for done, (place, answer) in enumerate(answers, 1):
            outcome = self._save(alike[place][0], answer, results)
            self._on_progress(f"{doing}: {done} of {len(alike)}", done / len(alike))
            yield from ((job, outcome) for job in alike[place])

    def _start(self, jobs: Sequence[Job[Any]]) -> Generator[tuple[int, JobAnswer], None, None]:
        requests = [
            Request(
                function=job.function,
                arguments=job.arguments,
                outside=job.outside,
                overhead=job.overhead,
                leaves_nothing=job.leaves_nothing and not job.outside,  # a rulebook stays registered
                limit=self._limit,
            )
            for job in jobs
        ]
        if self._address is None:
            self._worker = self._worker or self._stack.enter_context(closing(local_worker(self._workers)))
            return run_here(requests, self._worker)
        from hm_envs.jobs import cluster

        self._client = self._client or self._stack.enter_context(cluster.connected(self._address))
        return cluster.run_on(self._client, requests)

    def _save(self, job: Job[Result], answer: JobAnswer, results: SavedResults) -> Result | JobFailure:
        if "error" in answer:
            return self.fail(job.name, answer["error"], answer.get("too_large", False))
        try:
            result = results.put(job, answer["result"])
        except SettingsError as error:
            return self.fail(job.name, str(error))
        self.counts["done"] += 1
        return result
