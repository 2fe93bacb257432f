"""A job is plain data, and so is its result. Results are kept in a folder, so that a rerun skips what is done."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from hm_envs._files import make_folder, write_file
from hm_envs._settings import check_format

FORMAT = 1
_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True, eq=False)
class Job:
    name: str  # for people
    task: str  # see tasks.py
    arguments: Mapping[str, Any]
    overhead: float = 0.5  # the GiB that it takes besides its solve
    files_into: str = ""  # the folder for the `files` of its result

    @cached_property
    def key(self) -> str:
        return digest([self.task, self.arguments])


@dataclass(frozen=True)
class Failure:
    job: str
    message: str
    too_large: bool = False


def digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:24]


@cache
def code_version() -> str:
    """It changes with the code that a figure could depend on."""
    files = sorted(path for part in ("games", "solver", "lab") for path in (_PACKAGE / part).rglob("*.py"))
    return digest(sorted(path.read_text(encoding="utf-8") for path in files))


def packed(data: bytes) -> str:
    return base64.b64encode(data).decode()


def unpack(files: Mapping[str, str], folder: Path) -> None:
    for name, text in files.items():
        if not (path := folder / name).resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"{name!r} is outside its folder")
        make_folder(path.parent)
        write_file(path, base64.b64decode(text))


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _path(self, job: Job) -> Path:
        return self.folder / "results" / f"{job.task}-{job.key}.json"

    def get(self, job: Job) -> dict[str, Any] | None:
        """None if it is missing or damaged."""
        try:
            stored = json.loads(self._path(job).read_bytes())
            found, intact = stored["format"], digest(stored["result"]) == stored["digest"]
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return None
        check_format(found, FORMAT, str(self._path(job)))
        return dict(stored["result"]) if intact else None

    def put(self, job: Job, result: dict[str, Any]) -> dict[str, Any]:
        """The files go first, so that a stored result always has them."""
        unpack(result.pop("files", {}), self.folder / job.files_into)
        stored = {"format": FORMAT, "job": job.name, "digest": digest(result), "result": result}
        make_folder(self._path(job).parent)
        write_file(self._path(job), json.dumps(stored) + "\n")
        return result

    def forget(self, job: Job) -> None:
        self._path(job).unlink(missing_ok=True)
