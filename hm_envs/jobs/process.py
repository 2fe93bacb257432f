"""The process that does one job. Its argument is a folder, which has the request and gets the answer."""

import json
import os
import shutil
import sys
import threading
from pathlib import Path
from pkgutil import resolve_name
from typing import cast

from filelock import FileLock

from hm_envs.engine.registry import make_game
from hm_envs.errors import HmEnvsError, TooLargeError
from hm_envs.jobs.attachments import Files, unpack
from hm_envs.jobs.job import GameArgument, JobAnswer, Request
from hm_envs.jobs.outside import adopt, asked_of

REQUEST, ANSWER, LOCK = "request.json", "answer.json", "worker.lock"


def _call(request: Request) -> JobAnswer:
    arguments = dict(request["arguments"])
    try:
        unpack(cast(Files, arguments.pop("files", {})), Path.cwd())
        kind = request["outside"] and adopt(request["outside"])
        if game := cast(GameArgument | None, arguments.get("game")):
            arguments["game"] = make_game(**game)
        result = resolve_name(request["function"])(**arguments)
        return {"result": result | {"asked": asked_of(kind)} if kind else result}
    except Exception as error:
        message = str(error) if isinstance(error, HmEnvsError) else f"{type(error).__name__}: {error}"
        return {"error": message, "too_large": isinstance(error, TooLargeError)}


def _stop_with_the_worker(folder: Path) -> None:
    """The system frees the worker's lock when it dies.

    Waiting for a pipe to close would tell the same, but on Windows a thread that reads one can deadlock imports.
    """
    with FileLock(folder / LOCK).acquire(poll_interval=0.1):
        pass
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def main(folder: Path) -> None:
    threading.Thread(target=_stop_with_the_worker, args=(folder,), daemon=True).start()
    request = json.loads((folder / REQUEST).read_bytes())
    if cache := os.environ.get("HM_ENVS_CACHE"):
        os.environ["HM_ENVS_CACHE"] = str(Path(cache).expanduser().absolute())
    (folder / "work").mkdir()
    os.chdir(folder / "work")
    answer = _call(request)
    (folder / ANSWER).write_text(json.dumps(answer), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
