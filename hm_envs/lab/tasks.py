"""The process that does one job: a line of JSON in, and one out. It stops when its input closes."""

import json
import os
import shutil
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from hm_envs.errors import HmEnvsError, TooLargeError
from hm_envs.games import make_game
from hm_envs.lab.jobs import unpack


def do(task: str, arguments: dict[str, Any]) -> dict[str, Any]:
    arguments.pop("code", None)  # only there to outdate stored results
    unpack(arguments.pop("files", {}), Path.cwd())
    if "game" in arguments:
        arguments["game"] = make_game(**arguments["game"])
    # Each imports only what it needs, since every job pays for its start.
    if task == "measure":
        from hm_envs.lab.measures import measure

        return measure(**arguments)
    if task == "endings":
        from hm_envs.lab.endings import endings

        return endings(**arguments)
    from hm_envs.lab import runs

    return runs.train(**arguments) if task == "train" else runs.score(**arguments)


def _stop_with_the_worker(folder: str) -> None:
    while os.read(0, 1024):  # not sys.stdin, whose lock would block a normal exit
        pass
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def main() -> None:
    asked = json.loads(sys.stdin.buffer.readline())
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a user's agent prints is no answer
    if cache := os.environ.get("HM_ENVS_CACHE"):
        os.environ["HM_ENVS_CACHE"] = os.path.abspath(os.path.expanduser(cache))  # noqa: PTH100, PTH111
    with tempfile.TemporaryDirectory(prefix="hm-envs-job-", ignore_cleanup_errors=True) as folder:
        threading.Thread(target=_stop_with_the_worker, args=(folder,), daemon=True).start()
        os.chdir(folder)
        try:
            answer: dict[str, Any] = {"result": do(asked["task"], asked["arguments"])}
        except Exception as error:
            message = str(error) if isinstance(error, HmEnvsError) else f"{type(error).__name__}: {error}"
            answer = {"error": message, "too_large": isinstance(error, TooLargeError)}
        os.chdir(tempfile.gettempdir())
    with answers:
        json.dump(answer, answers)


if __name__ == "__main__":
    main()
