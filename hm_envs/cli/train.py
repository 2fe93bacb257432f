"""`hm-envs train`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import hm_envs
from hm_envs.cli import options
from hm_envs.cli.watch import show_game
from hm_envs.reporting.wording import percent


def train(
    source: Annotated[
        str, typer.Argument(metavar="GAME|CONFIG", help="A game, a TOML settings file, or a run folder to --resume.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder. Default: a new one in runs/.")
    ] = None,
    algorithm: Annotated[
        str | None, typer.Option(metavar="NAME", help="native-ppo (default), ppo (SB3's MaskablePPO) or distil.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same policy.")] = None,
    steps: Annotated[int | None, typer.Option(metavar="N", help="How many decisions to train on.")] = None,
    start_from: Annotated[
        str | None, typer.Option(metavar="POLICY", help="Go on from a policy file, ppo or teammate.")
    ] = None,
    partner: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help="Hold one seat beside this agent, pool or 'earlier'. Repeatable."),
    ] = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="cpu (default), auto, cuda, cuda:N or mps.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the run's last checkpoint.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Then show the policy play a game.")] = False,
    advice: options.Advice = None,
    heed: options.Heed = None,
    players: options.Players = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    as_json: options.Json = False,
) -> None:
    """Train a policy, and write it to a run folder."""
    from hm_envs.reporting.progress import reporting
    from hm_envs.reporting.progress_bar import progress_bar
    from hm_envs.training.measure import companion
    from hm_envs.training.run import SETTINGS_NAME, Interrupted, Point, stored_settings
    from hm_envs.training.settings import complete, read_source

    if watch and as_json:
        raise hm_envs.SettingsError("--watch prints a game, so it can't go with --json")
    saved = Path(source) / SETTINGS_NAME
    game = complete(read_source(str(saved) if resume and saved.is_file() else source), source).game if rules else ""
    chosen = options.chosen_rules(game, players, rules, changes)
    chosen |= {"seed": seed, "steps": steps, "device": device, "start_from": start_from, "partners": partner or None}
    chosen |= {"advice": advice, "heed": heed, "algorithm": algorithm}
    try:
        with progress_bar() as show, reporting(show):

            def on_progress(done: int, total: int, latest: Point | None) -> None:
                show(f"{done:,} steps" + (f", wins {percent(latest.win_rate, 1)}" if latest else ""), done / total)

            result = hm_envs.train(source, out, resume=resume, on_progress=on_progress, **chosen)
    except Interrupted as stop:
        print(f"Stopped; {stop}", file=sys.stderr)
        raise typer.Exit(130) from None

    if as_json:
        print(json.dumps({**asdict(result), "policy": str(result.policy)}))
        return
    settings = stored_settings(result.policy.parent)
    if watch:
        show_game(settings.make_game(), str(result.policy))
    beside = f"beside {first}" if (first := companion(settings)) else "in every seat"
    first_only = " Only the first partner is measured." * (len(settings.partners) > 1)
    print(f"Trained by {result.algorithm} for {result.steps:,} steps in {result.seconds:.0f} s.")
    print(f"It wins {percent(result.win_rate)} of games {beside} ({result.method}).{first_only}")
    if result.progress is not None:
        print(f"Its average game gets {percent(result.progress, 1)} of the way.")
    print(f"Policy: {result.policy}\nLearning curve: {result.policy.with_name('curve.png')}")
