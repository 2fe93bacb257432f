"""`hm_envs.balance`: from a designer's question to jobs, and from their results to a report."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hm_envs._files import make_folder, write_file
from hm_envs.balancing import grid, layout, sheet
from hm_envs.balancing.data import BalanceData, Measures, TargetData, VariantRow
from hm_envs.balancing.players import all_specs
from hm_envs.balancing.study import Study, measuring
from hm_envs.errors import SettingsError, TooLargeError
from hm_envs.games import make_game
from hm_envs.games.game import Game
from hm_envs.games.rules_file import rules_file_text
from hm_envs.jobs.job import Job, JobFailure, digest
from hm_envs.jobs.report import FORMAT, JobsReport
from hm_envs.jobs.results import Results
from hm_envs.jobs.runner import Runner
from hm_envs.reporting.folder import REPORTS, report_folder
from hm_envs.reporting.progress import Reporter
from hm_envs.reporting.wording import changes


def balance(
    game: str | Game,
    players: int | None = None,
    rules: Mapping[str, Any] | None = None,
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    target: str | None = None,
    out: str | os.PathLike[str] | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    on_progress: Reporter | None = None,
) -> JobsReport[BalanceData]:
    """Do what `hm-envs balance` does. docs/balance.md explains the arguments and the report."""
    chosen = make_game(game, players, rules)
    if target is not None and not vary:
        raise SettingsError("a target needs variants to search: add --vary KEY=A,B")
    aim = None if target is None else grid.Target.read(str(target), chosen)
    games, skipped = grid.variants(chosen, vary or {})
    specs = list(dict.fromkeys([*all_specs(chosen), *([aim.spec] if aim else [])]))
    study = None if vary else Study(chosen, specs)
    measured = {chosen: study.main} if study else {each: measuring(_name(each, chosen), each, specs) for each in games}
    jobs = study.jobs if study else list(measured.values())

    done: dict[Job[Any], Any] = {}
    with (
        Runner(cluster, workers, on_progress) as runner,
        report_folder(None if out is None else Path(out), f"balance-{chosen.name}", "variants") as folder,
    ):
        # Reports that get a new folder each time still share their results.
        for job, outcome in runner.run(jobs, Results(REPORTS if out is None else folder), "solving"):
            if not isinstance(outcome, JobFailure):
                done[job] = outcome
            elif study and job is study.main and outcome.too_large:
                raise TooLargeError(outcome.message)
        rows = [_row(each, chosen, done[job], folder) for each, job in measured.items() if job in done]
        data = BalanceData(
            format=FORMAT,
            game=chosen.name,
            players=chosen.players,
            rules=chosen.changed_rules,
            variants=rows,
            target=_target(aim, rows) if aim else None,
            study=study.figures(done) if study else None,
            skipped=skipped + (study.skipped if study else []),
            failures=runner.failures,
            jobs=runner.counts,
        )
        report = JobsReport(data, folder, *layout.documents(chosen, data, folder), sheet.COLUMNS, sheet.records(data))
        report.write()
    return report


def _target(aim: grid.Target, rows: Sequence[VariantRow]) -> TargetData:
    return {"table": aim.spec, "win_probability": aim.win_probability, "closest": aim.closest(rows)}


def _name(variant: Game, game: Game) -> str:
    return changes(grid.differences(variant, game)) or ("starting rules" if game.changed_rules else "published rules")


def _row(variant: Game, game: Game, figures: Measures, folder: Path) -> VariantRow:
    stem = re.sub(r"\W+", "-", changes(variant.changed_rules)).strip("-") or "published"
    file = f"rules/{stem if len(stem) <= 80 else f'{stem[:70]}-{digest(stem)[:8]}'}.toml"
    make_folder(folder / "rules")
    write_file(folder / file, rules_file_text(variant))
    return {
        "name": _name(variant, game),
        "rules": variant.changed_rules,
        "changes": len(grid.differences(variant, game)),
        "winnable": figures["win_probability"]["perfect"] > 0,
        "win_probability": figures["win_probability"],
        "expected_finish": figures["expected_finish"],
        "rules_file": file,
    }
