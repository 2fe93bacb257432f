"""Making the calls to text agents side by side."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from hm_envs.agents.language.text import ServiceError
from hm_envs.agents.language.transcript import Transcript
from hm_envs.errors import AgentError

Result = TypeVar("Result")


class Unfinished(Exception):
    def __init__(self, errors: Sequence[ServiceError], total: int) -> None:
        super().__init__(str(errors[0]))
        self.pending, self.total = len(errors), total


def gather(
    jobs: Sequence[Callable[[], Result]], threads: int, transcripts: Sequence[Transcript], show: Callable[[int], None]
) -> Iterator[Result]:
    """Each job's result, in order. A service error lets the other jobs run, and is raised at the end."""
    errors = []
    with ThreadPoolExecutor(threads) as pool:
        try:
            # Only calls leave this thread: users' other agents may not expect to.
            waits = [pool.submit(job).result for job in jobs] if threads > 1 else jobs
            for done, wait in enumerate(waits):
                show(done)
                try:
                    yield wait()
                except ServiceError as error:
                    errors.append(error)
        except BaseException as error:
            # The calls under way are paid for, so they end and are kept. No new one starts.
            if not isinstance(error, AgentError):
                for transcript in transcripts:
                    transcript.stop("the run was stopped")
            pool.shutdown(cancel_futures=True)
            raise
    if errors:
        raise Unfinished(errors, len(jobs))
