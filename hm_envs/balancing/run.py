"""`hm_envs.balance`: from a designer's question to jobs, and from their results to a report."""

import os
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hm_envs._files import check_output, make_folder, read_text, write_file
from hm_envs.agents.interface import HEED
from hm_envs.agents.loading import load_agent
from hm_envs.agents.partners.fitted import ModelFile
from hm_envs.agents.spec import Kind, Spec
from hm_envs.balancing import grid
from hm_envs.balancing.added import Added
from hm_envs.balancing.data import BalanceData, Measures, TargetData, VariantRow, finish_when_won
from hm_envs.balancing.players import all_specs, built_in
from hm_envs.balancing.report import BalanceReport
from hm_envs.balancing.study import CloseLook, job_for, measuring
from hm_envs.engine.game import Game
from hm_envs.engine.registry import make_game
from hm_envs.engine.rules_file import rules_file_text
from hm_envs.errors import RulesWarning, SettingsError, TooLargeError
from hm_envs.jobs.attachments import attach
from hm_envs.jobs.job import Job, JobFailure, digest
from hm_envs.jobs.report import FORMAT
from hm_envs.jobs.results import SavedResults
from hm_envs.jobs.runner import Runner
from hm_envs.play.talk import Advice
from hm_envs.reporting.folder import REPORTS, report_folder
from hm_envs.reporting.progress import Reporter
from hm_envs.reporting.wording import changes


def balance(
    game: str | Game,
    players: int | None = None,
    rules: Mapping[str, object] | None = None,
    *,
    vary: Mapping[str, Sequence[object]] | None = None,
    target: str | None = None,
    tables: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
    advice: int = 0,
    heed: float = HEED,
    out: str | os.PathLike[str] | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    on_progress: Reporter | None = None,
) -> BalanceReport:
    """Report how a game plays, or compare rule variants, as `hm-envs balance` does.

    Args:
        game: A game's name, or a game from `make_game`.
        players: The number of seats. By default the game's usual one.
        rules: The rule keys that differ from the published ones.
        vary: The values to try for each rule key. Without it, the report is a close look at one set of rules.
        target: A win rate to search the variants for, such as `"noisy:0.25=60%"`.
        tables: Further agents to put in every seat, such as a model from `fit`.
        advice: Also say how much easier the game is with one player who may speak up this often.
        heed: The chance that its advice is taken.
        out: The report's folder. By default a new one in `reports/`.
        cluster: The address of a Dask scheduler to use instead of this machine.
        workers: How many jobs this machine runs at a time. By default one for each core.
        on_progress: Is called with a description and the fraction done.
    """
    chosen = make_game(game, players, rules)
    if target is not None and not vary:
        raise SettingsError("a target needs variants to search: add --vary KEY=A,B")
    aim = None if target is None else grid.Target.read(str(target), chosen)
    games, skipped = grid.variants(chosen, vary or {})
    asked = [os.fspath(tables)] if isinstance(tables, str | os.PathLike) else [os.fspath(each) for each in tables]
    simulated = {spec.strip(): built_in(spec, chosen) for spec in [*asked, *([aim.spec] if aim else [])]}
    specs = list(dict.fromkeys([*all_specs(chosen), *(each.spec for each in simulated.values() if each)]))
    own, talk = [spec for spec, each in simulated.items() if not each], Advice(advice, heed)
    added = _added_jobs(chosen, games, own, talk)
    study = None if vary else CloseLook(chosen, specs)
    measured = {chosen: study.main} if study else {each: measuring(_name(each, chosen), each, specs) for each in games}
    jobs: list[Job[Any]] = [*(study.jobs if study else measured.values()), *added.values()]

    done: dict[Job[Any], Any] = {}
    with (
        Runner(cluster, workers, on_progress) as runner,
        report_folder(None if out is None else Path(out), f"balance-{chosen.name}", "variants", chosen.name) as folder,
    ):
        for variant in measured:
            _check_rules_file(folder, variant)
        # Reports that get a new folder each time still share their results.
        for job, outcome in runner.run(jobs, SavedResults(REPORTS if out is None else folder), "solving"):
            if not isinstance(outcome, JobFailure):
                done[job] = outcome
            elif study and job is study.main and outcome.too_large:
                raise TooLargeError(outcome.message)
        more = {each: done[job] for each, job in added.items() if job in done}
        rows = [_row(each, chosen, done[job], more.get(each), folder) for each, job in measured.items() if job in done]
        data = BalanceData(
            format=FORMAT,
            game=chosen.name,
            players=chosen.players,
            rules=chosen.changed_rules,
            tables=list(dict.fromkeys([*own, *(each.spec for spec in asked if (each := simulated[spec.strip()]))])),
            advice=talk.pieces,
            heed=talk.heed,
            variants=rows,
            target=_target(aim, rows) if aim else None,
            study=study.figures(done) if study else None,
            skipped=skipped + (study.skipped if study else []),
            failures=runner.failures,
            jobs=runner.counts,
        )
        report = BalanceReport(chosen, data, folder)
        report.write(folder)
    return report


def _added_jobs(game: Game, variants: Sequence[Game], tables: Sequence[str], advice: Advice) -> dict[Game, Job[Added]]:
    if advice.pieces and game.players == 1:
        raise SettingsError("advice needs two players or more")
    for spec in map(Spec.parse, tables):  # what can be refused without a solve is refused before any job starts
        if spec.kind is Kind.ADAPTIVE or spec.is_text or spec.is_pickle:
            raise SettingsError(
                f"the table {spec.text} can't be used: a table needs exact probabilities, and no pickle"
            )
        if spec.kind is Kind.FILE and spec.path.suffix.lower() == ".json":
            ModelFile.load(spec.path).check_game(game)
        elif spec.kind in (Kind.FILE, Kind.PPO, Kind.TEAMMATE):
            with warnings.catch_warnings(action="ignore", category=RulesWarning):  # other rules are the point here
                load_agent(spec.text, game)
    files: dict[str, str] = {}
    more = {"tables": {spec: attach(spec, files) for spec in tables}, "advice": advice.pieces, "heed": advice.heed}
    function = "hm_envs.balancing.added:measure_added"
    return {
        each: job_for(f"{_name(each, game)}, with what you added", function, each, files=files, **more)
        for each in (variants if tables or advice.pieces else ())
    }


def _target(aim: grid.Target, rows: Sequence[VariantRow]) -> TargetData | None:
    closest = aim.closest(rows)
    return {"table": aim.spec, "win_probability": aim.win_probability, "closest": closest} if closest else None


def _name(variant: Game, game: Game) -> str:
    return changes(grid.differences(variant, game)) or ("starting rules" if game.changed_rules else "published rules")


def _rules_file(variant: Game) -> str:
    stem = re.sub(r"\W+", "-", changes(variant.changed_rules).replace("=-", "=minus-")).strip("-") or "published"
    return f"rules/{stem if len(stem) <= 80 else f'{stem[:70]}-{digest(stem)[:8]}'}.toml"


def _check_rules_file(folder: Path, variant: Game) -> None:
    if (folder / "rules").exists():
        what, text = "the rules file of this variant", rules_file_text(variant)
        check_output(folder / _rules_file(variant), what, lambda path: read_text(path) == text)


def _row(variant: Game, game: Game, figures: Measures, added: Added | None, folder: Path) -> VariantRow:
    file = _rules_file(variant)
    make_folder(folder / "rules")
    write_file(folder / file, rules_file_text(variant))
    row: VariantRow = {
        "name": _name(variant, game),
        "rules": variant.changed_rules,
        "changes": len(grid.differences(variant, game)),
        "winnable": figures["win_probability"]["perfect"] > 0,
        "win_probability": figures["win_probability"],
        "expected_finish": figures["expected_finish"],
        "finish_when_won": finish_when_won(figures, variant.deadline),
        "rules_file": file,
    }
    if added:
        row["win_probability"] = row["win_probability"] | added["win_probability"]
        row["predictions"], row["with_advice"] = added.get("predictions", {}), added.get("with_advice", {})
    return row
