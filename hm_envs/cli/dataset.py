"""`hm-envs dataset`."""

import json
import sys
import warnings
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

import hm_envs
from hm_envs.cli import options, paying, table_options
from hm_envs.cli.stopping import stopping_in_order
from hm_envs.errors import LeftOutWarning


@stopping_in_order()
def dataset(
    game: options.GameName,
    dataset_id: Annotated[str, typer.Option("--id", metavar="NAME-v0", help="What Minari is to call it.")],
    records: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RECORD]...", help="Records, or folders of them. Default: the playtest database."),
    ] = None,
    data: table_options.Data = None,
    names: Annotated[bool, typer.Option("--names", help="Keep the players' names.")] = False,
    notes: Annotated[bool, typer.Option("--notes", help="Keep their notes.")] = False,
    agent: Annotated[str | None, typer.Option(metavar="SPEC", help="Simulate this agent's games instead.")] = None,
    partner: Annotated[str | None, typer.Option(metavar="SPEC", help="An agent or a pool for its other seats.")] = None,
    games: Annotated[int | None, typer.Option(metavar="N", help="How many to simulate. Default: 1,000.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Which deals they play.")] = 0,
    trust: Annotated[bool, typer.Option("--trust", help="Load SB3 zips, which can run any code.")] = False,
    yes: paying.Yes = False,
    players: options.Players = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    as_json: options.Json = False,
) -> None:
    """Write playtests or simulated games as a Minari dataset.

    It goes in Minari's folder, which MINARI_DATASETS_PATH sets.
    """
    from hm_envs.records.dataset import transcripts_of
    from hm_envs.reporting.progress import reporting
    from hm_envs.reporting.wording import counted, plain

    chosen = options.chosen_rules(game, players, rules, changes)
    chosen |= {"agent": agent, "partner": partner, "games": games, "seed": seed, "trust": trust}
    with (
        warnings.catch_warnings(record=True) as warned,
        redirect_stdout(sys.stderr),
        closing(paying.Dialogue(yes, transcripts_of(dataset_id))) as dialogue,
        reporting(dialogue.show),
    ):
        chosen["confirm"] = dialogue.confirm
        written = hm_envs.dataset(game, dataset_id, records, data=data, names=names, notes=notes, **chosen)
    folder, played, moves = Path(written.storage.data_path).parent, written.total_episodes, int(written.total_steps)
    if as_json:
        print(json.dumps({"id": dataset_id, "folder": str(folder), "games": played, "moves": moves}))
    else:
        print(plain(f"Wrote {dataset_id}, with {counted(moves, 'move')} in {counted(played, 'game')}, to {folder}"))
    for each in warned:
        print(plain(f"warning: {each.message}"), file=sys.stderr)
    if any(each.category is LeftOutWarning for each in warned):
        raise typer.Exit(1)
