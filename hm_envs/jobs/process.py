"""What a job's process runs: it answers the requests that come down its channel, one at a time."""

import json
import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from pkgutil import resolve_name
from typing import cast

from execnet import Channel

from hm_envs._machine import return_freed_memory
from hm_envs.engine.registry import make_game
from hm_envs.errors import HmEnvsError, TooLargeError
from hm_envs.jobs.attachments import Files, unpack
from hm_envs.jobs.job import GameArgument, JobAnswer, Request
from hm_envs.jobs.outside import adopt, asked_of


def _call(request: Request) -> JobAnswer:
    arguments = dict(request["arguments"])
    os.environ["HM_ENVS_MEMORY"] = f"{request['limit']:.3g}"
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


def serve(channel: Channel, folder: str, log: str) -> None:
    """Each job gets an empty folder inside `folder`. What it prints as errors goes to the file `log`."""
    os.dup2(os.open(log, os.O_WRONLY), sys.stderr.fileno())
    if cache := os.environ.get("HM_ENVS_CACHE"):
        os.environ["HM_ENVS_CACHE"] = str(Path(cache).expanduser().absolute())
    for request in channel:
        with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as own, chdir(own):
            answer = _call(json.loads(request))
        channel.send(json.dumps(answer))
        return_freed_memory()
