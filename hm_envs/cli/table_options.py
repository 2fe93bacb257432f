"""The options that the table's commands share."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where games are kept. Default: HM_ENVS_DATA, or your user's data folder."),
]
Seats = Annotated[
    str | None,
    typer.Option(
        metavar="A,B",
        help="Each seat in order, with commas: a person's name, ai for the default AI, or teammate, adaptive, perfect, "
        "ppo, casual, beginner or random.",
    ),
]
OwnAgents = Annotated[
    list[str] | None, typer.Option("--agent", metavar="NAME=SPEC", help="Offer your own agent as a seat. Repeatable.")
]
