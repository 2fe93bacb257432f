"""Taking the lock that keeps two processes from writing one folder."""

from pathlib import Path

from filelock import BaseFileLock, Timeout

from hm_envs.errors import SettingsError


def acquire(lock: BaseFileLock, busy: str) -> None:
    """`busy` is the message for when another process holds it."""
    try:
        lock.acquire()
    except Timeout:
        raise SettingsError(busy) from None
    except OSError as error:
        raise SettingsError(f"can't write in {Path(lock.lock_file).parent}: {error.strerror}") from None
