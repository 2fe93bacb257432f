"""Running jobs on a Dask cluster, after checking that it can do them."""

import json
import logging
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from typing import Any

from dask.system import CPU_COUNT
from distributed import Client, Security, as_completed, get_worker
from distributed.system import MEMORY_LIMIT
from distributed.versions import VersionMismatchWarning

from hm_envs.errors import SettingsError
from hm_envs.jobs.job import JobAnswer, Request, code_version, installed_version
from hm_envs.jobs.worker import Worker

_CONNECT_SECONDS = 10
_DASK = version("distributed")
_SAME = "install the same on every machine"


@contextmanager
def connected(address: str) -> Iterator[Client]:
    with ExitStack() as stack:
        # Dask logs every lost connection with a traceback. What matters comes back as a job's failure.
        log = logging.getLogger("distributed")
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL + 1)
        try:
            if address.startswith(("tls://", "wss://")) and not Security().get_connection_args("client")["ssl_context"]:
                raise ValueError(
                    "it needs certificates. Set ca-file, client.cert and client.key under distributed.comm.tls in "
                    "Dask's configuration"
                )
            with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
                client = stack.enter_context(Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
            versions = client.get_versions()
        except (OSError, ValueError, OverflowError, RuntimeError) as error:
            raise SettingsError(f"can't reach a Dask scheduler at {address}: {error}") from None
        _check_libraries(versions)
        for worker, answer in client.run(_remote(), code_version(), _DASK, on_error="ignore").items():
            if "error" in answer:
                raise SettingsError(f"{worker}: {answer['error']}")
        if not client.nthreads():
            warnings.warn(f"the cluster at {address} has no workers yet: waiting for them", stacklevel=1)
        yield client


def _check_libraries(versions: Any) -> None:
    """Dask's messages and pickled functions make sense only to the same versions."""

    def needed(machine: Any) -> dict[str, str]:
        found = machine["packages"]
        python = ".".join(found["python"].split(".")[:2])
        return {"Python": python, "Dask": found["dask"], "Dask's distributed": found["distributed"]}

    ours = needed(versions["client"])
    workers = {f"the worker {address}": found for address, found in versions["workers"].items()}
    for machine, found in {"the scheduler": versions["scheduler"], **workers}.items():
        for name, theirs in needed(found).items():
            if theirs != ours[name]:
                raise SettingsError(f"{machine} has {name} {theirs}, and this machine {ours[name]}: {_SAME}")


def run_on(client: Client, requests: Sequence[Request]) -> Generator[tuple[int, JobAnswer], None, None]:
    """Each request's place and answer, as they arrive."""
    remote, versions = _remote(), (code_version(), _DASK)
    places = {
        client.submit(remote, *versions, json.dumps(request), pure=False, priority=-place): place
        for place, request in enumerate(requests)
    }
    for future in as_completed(places, loop=client.loop):
        answer: JobAnswer
        try:
            answer = future.result()
        except CancelledError:
            answer = {"error": "the cluster was lost, or cancelled it"}
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"}
        place = places.pop(future)
        future.release()
        yield place, answer


def _remote() -> Callable[..., object]:
    """A nested function is sent by value. A worker that is sent the name of one that it can't import shuts down."""

    def hm_envs_job(*arguments: str) -> object:
        try:
            from hm_envs.jobs.cluster import serve
        except Exception as error:
            return {"error": f"the worker has no hm-envs, or another version ({error}): {_SAME}"}
        return serve(*arguments)

    return hm_envs_job


def serve(code: str, dask_version: str, request: str | None = None) -> JobAnswer:
    """On a worker. Each job checks the versions again, since workers may join or be upgraded at any time."""
    if code != installed_version():
        return {"error": f"the worker has another version of hm-envs: {_SAME}"}
    if dask_version != _DASK:
        return {"error": f"the worker has Dask {_DASK}, and this machine {dask_version}: {_SAME}"}
    if request is None:
        return {}
    worker = get_worker()
    key, cores = worker.get_current_task(), min(worker.state.nthreads, CPU_COUNT)
    memory = (worker.memory_manager.memory_limit or MEMORY_LIMIT * cores / CPU_COUNT) / (1 << 30)

    def cancelled() -> bool:
        return getattr(worker.state.tasks.get(key), "state", "") == "cancelled"

    with closing(Worker(cores, memory)) as ours:
        return ours.run(json.loads(request), cancelled)
