"""The folder that a report goes in."""

import itertools
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hm_envs.errors import SettingsError

REPORTS = Path("reports")


@contextmanager
def report_folder(out: Path | None, stem: str, files: Sequence[str]) -> Iterator[Path]:
    """`out`, or else a new `reports/STEM-N`, known to take `files` before the long work starts.

    The folders that this made are removed again if they stay empty.
    """
    wanted = REPORTS if out is None else out.expanduser()
    made: list[Path] = []
    try:
        try:
            made += [path for path in (wanted, *wanted.parents) if not path.exists()]
            wanted.mkdir(parents=True, exist_ok=True)
            if out is None:
                made.insert(0, wanted := _numbered(stem))
            tempfile.TemporaryFile(dir=wanted).close()
        except OSError as error:
            reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise SettingsError(f"can't write the report to {wanted}: {reason}") from None
        for name in files:
            if (wanted / name).is_dir():
                raise SettingsError(f"can't write the report to {wanted}: {name} there is a folder")
        yield wanted
    finally:
        for path in made:
            with suppress(OSError):
                path.rmdir()


def _numbered(stem: str) -> Path:
    numbers = (path.name.removeprefix(f"{stem}-") for path in REPORTS.glob(f"{stem}-*"))
    tries = itertools.count(1 + max((int(number) for number in numbers if number.isdecimal()), default=0))
    while True:
        with suppress(FileExistsError):  # another run took it first
            (folder := REPORTS / f"{stem}-{next(tries)}").mkdir()
            return folder
