"""The cores and the memory that this process may really use, in a container or under Slurm as on a laptop."""

import ctypes
import math
import os
import platform
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import proclimits
import psutil

from hm_envs._global_state import restoring_environment

Item = TypeVar("Item")
Result = TypeVar("Result")


def _count(variable: str) -> int | None:
    text = os.environ.get(variable, "")
    return int(text) or None if text.isdecimal() else None


def cores() -> int:
    process = psutil.Process()
    limits = (
        os.cpu_count() or 1,
        proclimits.get_cpu_limit(),
        len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else None,
        _count("SLURM_CPUS_PER_TASK") or _count("SLURM_CPUS_ON_NODE"),
    )
    return math.ceil(min(filter(None, limits)))


def threads() -> int:
    """`OMP_NUM_THREADS` holds our threads back as it does NumPy's, for those who run many processes."""
    return min(cores(), _count("OMP_NUM_THREADS") or 4)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """For work that lets go of the interpreter's lock, as kernels do."""
    if len(items) < 2 or (count := threads()) == 1:
        return [work(item) for item in items]
    # Three long items on two cores end soonest with a thread each.
    with ThreadPoolExecutor(len(items) if len(items) < 2 * count else count) as pool:
        return list(pool.map(work, items))


@cache
def _thread_pools() -> Any:
    with restoring_environment():  # it sets an environment variable as it loads
        from threadpoolctl import ThreadpoolController
    return ThreadpoolController()


_blas_lock, _blas_limit = threading.Lock(), ExitStack()
_blas_users = 0


@contextmanager
def blas_threads(count: int) -> Iterator[None]:
    """Limit the threads of NumPy's matrix product. The limit is the whole process's, so the first of several stands."""
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_thread_pools().limit(limits=count, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


def free_memory() -> int:
    """The bytes that this process can still take before it is killed, or refused more."""
    process, machine = psutil.Process(), psutil.virtual_memory()
    held = process.memory_info()
    if psutil.LINUX:
        rooms = [machine.available + psutil.swap_memory().free]
        for kind, used in ((psutil.RLIMIT_AS, held.vms), (psutil.RLIMIT_DATA, held.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                rooms.append(limit - used)
    else:  # macOS and Windows page other programs out, so what is free now says little
        rooms = [machine.total - held.rss]
    if group := proclimits.get_memory_budget():
        rooms.append(group.available)
    # Without cgroups, Slurm watches the job's size itself.
    per_core = (_count("SLURM_MEM_PER_CPU") or 0) * (_count("SLURM_CPUS_ON_NODE") or 1)
    if mebibytes := _count("SLURM_MEM_PER_NODE") or per_core:
        rooms.append((mebibytes << 20) - held.rss)
    return int(max(0, min(rooms)))


def return_freed_memory() -> None:
    """glibc keeps what each thread has freed for that thread, and the system counts it against the process."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
