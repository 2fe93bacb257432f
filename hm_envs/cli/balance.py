"""`hm-envs balance`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import hm_envs
from hm_envs.cli import jobs, options
from hm_envs.engine.registry import make_game
from hm_envs.errors import SettingsError


def balance(
    game: options.GameName,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Compare these values of a rule; 6..9 is a range. Repeatable."),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="TABLE=RATE", help="List the variants closest to this, as in noisy:0.25=60%.")
    ] = None,
    table: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="Also seat this agent or fitted model. Repeatable.")
    ] = None,
    advice: options.Advice = None,
    heed: options.Heed = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The report's folder. Default: a new one in reports/.")
    ] = None,
    cluster: jobs.Address = None,
    workers: jobs.Workers = None,
    players: options.Players = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    as_json: options.Json = False,
) -> None:
    """Report how a game plays, or compare rule variants."""
    from hm_envs.balancing.grid import read_axes

    published = make_game(game).rules
    for key, value in options.chosen_rules(game, players, None, changes)["rules"].items():
        if isinstance(value, list) and isinstance(getattr(published, key, None), int):
            raise SettingsError(f"--set takes one value for {key}: to compare several, use --vary")
    chosen, axes = options.chosen_game(game, players, rules, changes), read_axes(vary or [])
    asked = partial(hm_envs.balance, chosen, vary=axes, target=target, out=out, cluster=cluster, workers=workers)
    jobs.run(partial(asked, tables=table or (), **options.given(advice=advice, heed=heed)), as_json)
