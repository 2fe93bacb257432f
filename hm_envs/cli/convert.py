"""`hm-envs convert`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import hm_envs
from hm_envs.cli import options


def convert(
    game: options.GameName,
    model: Annotated[Path, typer.Argument(metavar="ZIP", help="What MaskablePPO's save() wrote.", show_default=False)],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new policy file.", show_default=False)],
    trust: Annotated[bool, typer.Option("--trust", help="Load the zip, which can run any code.")] = False,
    players: options.Players = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    as_json: options.Json = False,
) -> None:
    """Turn a MaskablePPO zip into a policy file.

    A policy file is safe to share, and plays without torch. Give the rules that the model was trained for.
    """
    written = hm_envs.convert(options.chosen_game(game, players, rules, changes), model, out, trust=trust)
    print(json.dumps({"policy": str(written)}) if as_json else f"Wrote {written}")
