"""The options that the table's commands share."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where games are kept. Default: HM_ENVS_DATA, or your user's data folder."),
]
OwnAgents = Annotated[
    list[str] | None, typer.Option("--agent", metavar="NAME=SPEC", help="Offer your own agent as a seat. Repeatable.")
]
