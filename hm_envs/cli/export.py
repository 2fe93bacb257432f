"""`hm-envs export`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import hm_envs
from hm_envs.cli import options


def export(
    policy: Annotated[
        str, typer.Argument(metavar="POLICY", help="ppo, teammate, a policy file or a run folder.", show_default=False)
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new .onnx file.", show_default=False)],
    game: Annotated[
        str | None,
        typer.Option("--game", metavar="GAME", callback=options.registered, help="A policy file knows its own."),
    ] = None,
    advice: Annotated[bool, typer.Option("--advice", help="Take table talk too, and speak up.")] = False,
    trust: Annotated[bool, typer.Option("--trust", help="Load an SB3 zip, which can run any code.")] = False,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    as_json: options.Json = False,
) -> None:
    """Write a policy as ONNX, for onnxruntime or a browser."""
    name = options.named_game(game, rules)
    if name is None and (rules or changes):
        raise hm_envs.SettingsError("changed rules need --game")
    chosen = None if name is None else options.chosen_game(name, None, rules, changes)
    written = hm_envs.export(policy, out, chosen, advice=advice, trust=trust)
    print(json.dumps({"onnx": str(written)}) if as_json else f"Wrote {written}")
