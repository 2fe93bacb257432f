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
        list[str] | None,
        typer.Option(metavar="TABLE=RATE", help="Find rules for this win rate, as in casual=60%. Repeatable."),
    ] = None,
    table: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="Also seat this agent or fitted model. Repeatable.")
    ] = None,
    method: options.Method = "auto",
    games: Annotated[int | None, typer.Option(metavar="N", help="Games for each sampled table. Default: 400.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Which deals sampled tables play.")] = 0,
    effort: Annotated[
        int | None, typer.Option(metavar="N", help="Of the search in sampled tables, as in search:N. Default: 2 or 10.")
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
    """Report how a game plays, compare rule variants, or find rules for a win rate."""
    from hm_envs.balancing.grid import read_axes

    published = make_game(game).rules
    for key, value in options.chosen_rules(game, players, None, changes)["rules"].items():
        if isinstance(value, list) and isinstance(getattr(published, key, None), int):
            raise SettingsError(f"--set takes one value for {key}: to compare several, use --vary")
    chosen, axes = options.chosen_game(game, players, rules, changes), read_axes(vary or [])
    asked = partial(hm_envs.balance, chosen, vary=axes, target=target, out=out, cluster=cluster, workers=workers)
    given = options.given(games=games, effort=effort, advice=advice, heed=heed)
    jobs.run(partial(asked, tables=table or (), method=method, seed=seed, **given), as_json)
