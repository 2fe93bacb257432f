"""`hm-envs sweep`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import hm_envs
from hm_envs.cli import jobs, options


def sweep(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="A TOML file of seeds, recipes and values to vary.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The sweep's folder. Default: sweeps/ and the file's name.")
    ] = None,
    cluster: jobs.Address = None,
    workers: jobs.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Train and score many runs, and compare them."""
    jobs.run(partial(hm_envs.sweep, config, out, cluster=cluster, workers=workers), as_json)
