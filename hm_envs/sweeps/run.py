"""`hm_envs.sweep`: from a sweep's file to jobs, and from their results to a report."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from hm_envs._extras import require
from hm_envs._files import write_file
from hm_envs._shell import command_line
from hm_envs.agents.networks import policy_file
from hm_envs.agents.spec import POLICY_NAME
from hm_envs.benchmark.suite import SELF
from hm_envs.engine.registry import game_type
from hm_envs.errors import AgentError, SettingsError
from hm_envs.evaluation.statistics import Figure, over_seeds
from hm_envs.jobs.attachments import Files, attach
from hm_envs.jobs.job import Job, JobFailure
from hm_envs.jobs.outside import outside_game
from hm_envs.jobs.report import FORMAT
from hm_envs.jobs.results import SavedResults
from hm_envs.jobs.runner import Runner
from hm_envs.reporting.charts import to_image
from hm_envs.reporting.folder import report_folder
from hm_envs.reporting.progress import Reporter
from hm_envs.sweeps import layout
from hm_envs.sweeps.data import (
    CurvePoint,
    GroupRow,
    GroupScore,
    OverSeeds,
    PartnerScore,
    RunRow,
    Scored,
    SweepData,
    Trained,
)
from hm_envs.sweeps.plan import Group, read_plan
from hm_envs.sweeps.report import SweepReport
from hm_envs.training.measure import companion
from hm_envs.training.run import read_curve
from hm_envs.training.settings import NATIVE

SWEEPS = Path("sweeps")
_OVERHEAD = {"ppo": 1.0, "native-ppo": 1.0, "distil": 4.0}  # GiB


@dataclass
class _Run:
    group: Group
    seed: int
    job: Job[Trained]
    curve: list[CurvePoint] = field(default_factory=list)
    scores: dict[str, PartnerScore] = field(default_factory=dict)


def sweep(
    config: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    cluster: str | None = None,
    workers: int | None = None,
    on_progress: Reporter | None = None,
) -> SweepReport:
    """Train and score many runs, and compare them, as `hm-envs sweep` does. A rerun does only what is missing.

    Args:
        config: A TOML file of seeds, recipes and values to vary.
        out: The sweep's folder. By default `sweeps/` and the file's name.
        cluster: The address of a Dask scheduler to use instead of this machine.
        workers: How many jobs this machine runs at a time. By default one for each core.
        on_progress: Is called with a description and the fraction done.
    """
    path = Path(config).expanduser()
    wanted = SWEEPS / path.stem if out is None else Path(out).expanduser()
    plan = read_plan(path, _default_algorithm(wanted))
    if cluster is None and any(group.settings.algorithm != NATIVE for group in plan.groups):
        require("train")
    runs = [run for group in plan.groups for run in _runs(group, plan.seeds)]
    # One seed of everything first, so that a sweep cut short has still tried each recipe.
    runs.sort(key=lambda run: plan.seeds.index(run.seed))
    partner_files: dict[str, str] = {}
    partners = {spec: attach(spec, partner_files) for spec in plan.score}
    with (
        Runner(cluster, workers, on_progress) as runner,
        report_folder(wanted, "", "groups", plan.groups[0].settings.game, ["curves.png"]) as folder,
    ):
        results, training, scoring = SavedResults(folder), {}, {}
        for run in runs:
            try:
                _check_folder(run, results)
                training[run.job] = run
            except SettingsError as error:
                runner.fail(run.job.name, str(error))
        for job, trained in runner.run(list(training), results, "training"):
            if not isinstance(trained, JobFailure):
                training[job].curve = trained["curve"]
        finished = [run for run in runs if run.curve]
        for run in finished:
            alone = run.group.settings.players == 1
            beside = {name: spec for name, spec in partners.items() if not alone or name.lower() == SELF}
            if beside and (run.group.settings.exact or not run.group.solvable):
                try:
                    scoring[_scoring(run, folder, list(beside.values()), partner_files)] = run, beside
                except SettingsError as error:
                    runner.fail(f"scoring {run.job.name}", str(error))
        for scoring_job, scored in runner.run(list(scoring), results, "scoring"):
            if not isinstance(scored, JobFailure):
                run, beside = scoring[scoring_job]
                run.scores = dict(zip(beside, scored["scores"], strict=True))
        groups = [[run for run in finished if run.group is group] for group in plan.groups]
        data = SweepData(
            format=FORMAT,
            game=plan.groups[0].settings.game,
            groups=[_group_row(own) for own in groups if own],
            runs=[_run_row(run) for own in groups for run in own],
            skipped=plan.skipped,
            failures=runner.failures,
            jobs=runner.counts,
        )
        report = SweepReport(path.name, data, folder)
        report.write(folder)
        if data["groups"]:
            write_file(folder / "curves.png", to_image(layout.curves(data), "png"))
    return report


def _default_algorithm(folder: Path) -> str:
    """A sweep goes on as it began, and in one from 0.1.0 a recipe that named no algorithm meant MaskablePPO."""
    for record in folder.glob("runs/*/run.json"):
        with suppress(OSError, ValueError, TypeError):
            if "algorithm" not in json.loads(record.read_bytes()):  # which 0.1.0 didn't record there
                return "ppo"
    return NATIVE


def _check_folder(run: _Run, results: SavedResults) -> None:
    """A run is trained only if its folder is gone. One that is there must be whole, and is never replaced."""
    folder, settings = results.folder / run.job.files_into, run.group.settings
    if not any(folder.glob("*")):
        results.forget(run.job)
        return
    again = f"To train it again, move {folder} away"
    try:
        trained_with = policy_file.load(folder / POLICY_NAME, settings.make_game()).about.training
    except AgentError as error:
        restore = command_line("hm-envs", "train", folder, "--resume")
        raise SettingsError(f"{error}. {again}. To restore it from its checkpoint: {restore}") from None
    if (trained_with.get("steps"), trained_with.get("seed")) != (settings.steps, run.seed):
        raise SettingsError(f"its policy has since been trained further or replaced. {again}")
    if results.get(run.job) is None:
        if results.is_outdated(run.job):
            raise SettingsError(f"the game's rules have changed since it was trained. {again}")
        try:
            curve = read_curve(folder)
        except SettingsError as error:
            raise SettingsError(f"{error}. {again}") from None
        if curve[-1].steps < settings.steps:
            raise SettingsError(f"its curve ends early, at step {curve[-1].steps:,}. {again}")
        results.put(run.job, {"curve": list(map(asdict, curve))})


def _runs(group: Group, seeds: Sequence[int]) -> list[_Run]:
    unused = set() if group.settings.advice else {"advice", "heed"}  # they don't make it another run
    settings, runs = group.settings.model_dump(mode="json", exclude_none=True, exclude=unused), []
    files: dict[str, str] = {}
    settings["partners"] = {}
    for spec, weight in group.settings.partners.items():
        attached = attach(spec, files)  # two copies of a file are one partner
        settings["partners"][attached] = settings["partners"].get(attached, 0) + weight
    if "start_from" in settings:
        settings["start_from"] = attach(settings["start_from"], files)
    for seed in seeds:
        arguments = {"settings": settings | {"seed": seed}, "files": files}
        job: Job[Trained] = Job(
            f"{group.name}, seed {seed}",
            "hm_envs.sweeps.tasks:train",
            arguments,
            _OVERHEAD[group.settings.algorithm],
            outside=outside_game(game_type(group.settings.game)),
        )
        # Not named after the recipe, so that renaming one costs no training.
        place = f"{group.settings.game}-seed-{seed}-{job.key[:10]}"
        runs.append(_Run(group, seed, replace(job, files_into=f"runs/{place}")))
    return runs


def _scoring(run: _Run, folder: Path, partners: list[str], partner_files: Files) -> Job[Scored]:
    settings, files = run.group.settings, dict(partner_files)
    game = {"name": settings.game, "players": settings.players, "rules": settings.rules}
    policy = attach(str(folder / run.job.files_into / POLICY_NAME), files)
    arguments: dict[str, object] = {"game": game, "policy": policy, "partners": partners, "files": files}
    if not run.group.solvable:
        arguments["solvable"] = False
    return Job(
        f"scoring {run.job.name}", "hm_envs.sweeps.tasks:score", arguments, overhead=1.0, outside=run.job.outside
    )


def _run_row(run: _Run) -> RunRow:
    last = run.curve[-1]
    return {
        "name": run.group.name,
        "seed": run.seed,
        "policy": f"{run.job.files_into}/{POLICY_NAME}",
        "steps": last["steps"],
        "seconds": last["seconds"],
        "win_rate": last["win_rate"],
        "scores": run.scores,
    }


def _group_row(runs: Sequence[_Run]) -> GroupRow:
    group, scored = runs[0].group, [run.scores for run in runs if run.scores]
    deadline = group.settings.make_game().deadline
    return {
        "name": group.name,
        "label": group.label,
        "recipe": group.recipe,
        "settings": group.varied,
        "players": group.settings.players,
        "rules": group.settings.rules,
        "seeds": [run.seed for run in runs],
        "seconds": sum(run.curve[-1]["seconds"] for run in runs) / len(runs),
        "curve_partner": companion(group.settings) or SELF,
        "curve": [
            {"steps": points[0]["steps"], "win_rate": _over_seeds([point["win_rate"] for point in points])}
            for points in zip(*(run.curve for run in runs), strict=True)
        ],
        "scores": {
            partner: _group_score([own[partner] for own in scored], deadline)
            for partner in (scored[0] if scored else ())
        },
    }


def _group_score(scores: Sequence[PartnerScore], deadline: int) -> GroupScore:
    progress = [score["progress"] for score in scores if "progress" in score]
    shares = [score["share"] for score in scores if score["share"] is not None]
    found: GroupScore = {
        "win_probability": _over_seeds([score["win_probability"] for score in scores]),
        "share": _over_seeds(shares) if shares else None,
        "pace": _over_seeds([score["pace"] for score in scores], most=deadline + 1),
        "method": scores[0]["method"],
    }
    if progress:
        found["progress"] = _over_seeds(progress)
    return found


def _over_seeds(values: Sequence[float], most: float = 1.0) -> OverSeeds:
    middle, interval = over_seeds([[Figure(value)] for value in values], most)
    return {"value": middle, "interval": list(interval) if interval else None, "seeds": len(values)}
