"""The folder that a report goes in."""

import itertools
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hm_envs._files import write_file
from hm_envs.errors import SettingsError

REPORTS = Path("reports")
_FILES = ("report.json", "report.csv", "report.html")
_START = b'{\n "format": '
_NO_COUNTS = {"jobs": None}  # how much a rerun reused makes no other report


@contextmanager
def report_folder(out: Path | None, stem: str, own_key: str, game: str, more: Sequence[str] = ()) -> Iterator[Path]:
    """`out`, or else a new `reports/STEM-N`, known to take the report before the long work starts.

    `own_key` is one that only this kind of report has in its JSON, and `more` names its further files. The folders
    that this made are removed again if they stay empty.
    """
    wanted = REPORTS if out is None else out.expanduser()
    made: list[Path] = []
    try:
        try:
            made += [path for path in (wanted, *wanted.parents) if not path.exists()]
            wanted.mkdir(parents=True, exist_ok=True)
            if out is None:
                made.insert(0, wanted := _numbered(REPORTS, stem))
            tempfile.TemporaryFile(dir=wanted).close()
        except OSError as error:
            reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise SettingsError(f"can't write the report to {wanted}: {reason}") from None
        _check_earlier(wanted, (*_FILES, *more), own_key, game)
        yield wanted
    finally:
        for path in made:
            with suppress(OSError):
                path.rmdir()


def _check_earlier(folder: Path, names: Sequence[str], own_key: str, game: str) -> None:
    """Files under our names must be of an earlier report of the same kind and game."""
    for name in names:
        if (folder / name).is_dir():
            raise SettingsError(f"can't write the report to {folder}: {name} there is a folder")
    found = _figures(folder / "report.json")
    if found is None:
        taken = [name for name in names if (folder / name).exists()]
        if taken and not _starts_as_ours(folder / "report.json"):
            raise SettingsError(f"{folder} holds a {taken[0]} that is not part of our report: choose another folder")
    elif own_key not in found or "format" not in found:
        raise SettingsError(f"{folder} holds a report of another kind: choose another folder")
    elif found.get("game") != game:
        raise SettingsError(f"{folder} holds a report on another game: choose another folder")


def _starts_as_ours(path: Path) -> bool:
    """As a report does that was cut short."""
    with suppress(OSError), path.open("rb") as file:
        return _START.startswith(file.read(len(_START)))
    return False


def write_report(folder: Path, as_json: str, as_csv: str, as_html: str) -> None:
    """An earlier report there that says anything else is first copied to `previous/report-N`."""
    earlier = [folder / name for name in _FILES if (folder / name).is_file()]
    if earlier and _figures(folder / "report.json") != json.loads(as_json) | _NO_COUNTS:
        try:
            (folder / "previous").mkdir(exist_ok=True)
            kept = _numbered(folder / "previous", "report")
            for path in earlier:
                shutil.copy2(path, kept)
        except OSError as error:
            raise SettingsError(f"can't keep the earlier report in {folder}: {error.strerror}") from None
    for name, content in zip(_FILES, (as_json, as_csv, as_html), strict=True):
        write_file(folder / name, content)


def _figures(path: Path) -> dict[str, object] | None:
    """None if the report is missing or damaged."""
    with suppress(OSError, ValueError, TypeError, RecursionError):
        return {**json.loads(path.read_bytes()), **_NO_COUNTS}
    return None


def _numbered(parent: Path, stem: str) -> Path:
    numbers = (path.name.removeprefix(f"{stem}-") for path in parent.glob(f"{stem}-*"))
    tries = itertools.count(1 + max((int(number) for number in numbers if number.isdecimal()), default=0))
    while True:
        with suppress(FileExistsError):  # another run took it first
            (folder := parent / f"{stem}-{next(tries)}").mkdir()
            return folder
