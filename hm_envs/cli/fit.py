"""`hm-envs fit`."""

import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

import hm_envs
from hm_envs.cli import options, table_options
from hm_envs.errors import LeftOutWarning


def fit(
    game: options.GameName,
    out: Annotated[Path, typer.Option(metavar="FILE.json", help="Where to write the model, which is an agent spec.")],
    records: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[RECORD]...", help="Records, or zips or folders of them. Default: the playtest database."
        ),
    ] = None,
    player: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this person. Repeatable. Default: everyone.")
    ] = None,
    data: table_options.Data = None,
    as_json: options.Json = False,
) -> None:
    """Fit a model of how your testers play."""
    from hm_envs.reporting.progress import reporting
    from hm_envs.reporting.progress_bar import progress_bar
    from hm_envs.reporting.wording import counted, plain

    with warnings.catch_warnings(record=True) as warned, progress_bar() as show, reporting(show):
        model = hm_envs.fit(game, records, player=player, data=data, out=out)
    heading = f"{model.player or 'The group'}, from {counted(model.moves, 'move')} in {counted(model.games, 'game')}:"
    options.show(model.text().rstrip() if as_json else "\n".join(map(plain, (heading, *model.findings))))
    print(plain(f"Model: {out}"), file=sys.stderr)
    for each in warned:
        print(plain(f"warning: {each.message}"), file=sys.stderr)
    if any(each.category is LeftOutWarning for each in warned):
        raise typer.Exit(1)
