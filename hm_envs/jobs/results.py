"""The saved results of jobs."""

import json
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from hm_envs._files import make_folder, new_folder, write_file
from hm_envs._settings import check_format
from hm_envs.engine.registry import game_type
from hm_envs.jobs.attachments import Files, unpack
from hm_envs.jobs.job import Job, Result, digest
from hm_envs.jobs.outside import Asked, answers_hold

FORMAT = 1


class SavedResults:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _path(self, job: Job[Any]) -> Path:
        return self.folder / "results" / f"{job.kind}-{job.key}.json"

    def has(self, job: Job[Any]) -> bool:
        return self._path(job).exists()

    def get(self, job: Job[Result]) -> Result | None:
        """None if it is missing or damaged. One that a newer hm-envs wrote raises, so that it isn't replaced."""
        path = self._path(job)
        if not path.exists():
            return None
        found = None
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            stored = json.loads(path.read_bytes())
            found = stored["format"]
            if found == FORMAT and digest(stored["result"]) == stored["digest"]:
                return cast(Result, stored["result"]) if _still_true(job, stored.get("asked")) else None
        if type(found) is int and found > FORMAT:
            check_format(found, FORMAT, str(path))
        warnings.warn(f"{path}, the saved result of {job.name}, is damaged and is not used", stacklevel=1)
        return None

    def put(self, job: Job[Result], result: Mapping[str, object]) -> Result:
        """The files go first, so that a saved result always has them."""
        kept = dict(result)
        asked = {"asked": kept.pop("asked")} if "asked" in kept else {}
        if files := kept.pop("files", None):
            with new_folder(self.folder / job.files_into) as partial:
                unpack(cast(Files, files), partial)
        stored = {"format": FORMAT, "job": job.name, "digest": digest(kept), "result": kept, **asked}
        make_folder(self._path(job).parent)
        write_file(self._path(job), json.dumps(stored) + "\n")
        return cast(Result, kept)

    def is_outdated(self, job: Job[Any]) -> bool:
        """Whether it was saved, and the job's rulebook has since changed its answers."""
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            return not _still_true(job, json.loads(self._path(job).read_bytes()).get("asked"))
        return False

    def forget(self, job: Job[Any]) -> None:
        with suppress(OSError):
            self._path(job).unlink()


def _still_true(job: Job[Any], asked: list[Asked] | None) -> bool:
    """A figure has to rest on checked answers alone. A trained policy is a policy whatever it was trained on."""
    if not job.outside:
        return True
    whole = asked is not None and all(own["whole"] for own in asked)
    return (whole or bool(job.files_into)) and answers_hold(game_type(job.outside["name"]), asked or [])
