"""`hm_envs.sweep`: from a sweep's file to jobs, and from their results to findings."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hm_envs._extras import require
from hm_envs._files import write_file
from hm_envs.agents.specs import POLICY_NAME
from hm_envs.benchmark.report import FILES
from hm_envs.benchmark.suite import SELF
from hm_envs.benchmark.summaries import seed_figures
from hm_envs.lab import sweep_layout
from hm_envs.lab.carry import carry
from hm_envs.lab.cluster import Cluster
from hm_envs.lab.findings import FORMAT, Findings
from hm_envs.lab.jobs import Failure, Job, Results
from hm_envs.lab.sweep_file import Group, Plan, read_plan
from hm_envs.reporting.charts import to_image
from hm_envs.reporting.folder import report_folder
from hm_envs.solver.solved import Reporter
from hm_envs.training.measure import companion

SWEEPS = Path("sweeps")
_OVERHEAD = {"ppo": 1.0, "distil": 4.0}  # GiB


@dataclass
class _Run:
    group: Group
    seed: int
    job: Job
    curve: list[dict[str, Any]] = field(default_factory=list)
    scores: dict[str, Any] = field(default_factory=dict)


def sweep(
    config: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    cluster: str | None = None,
    workers: int | None = None,
    on_progress: Reporter | None = None,
) -> Findings:
    """Do what `hm-envs sweep` does. docs/sweeps.md explains the file and the report."""
    if cluster is None:
        require("train", "cluster")
    path = Path(config).expanduser()
    plan = read_plan(path)
    runs = [run for group in plan.groups for run in _runs(group, plan.seeds)]
    # One seed of everything first, so that a sweep cut short has still tried each recipe.
    runs.sort(key=lambda run: plan.seeds.index(run.seed))
    partner_files: dict[str, str] = {}
    partners = {spec: carry(spec, partner_files) for spec in plan.score}
    failures = []
    with (
        Cluster(cluster, workers, on_progress) as runner,
        report_folder(SWEEPS / path.stem if out is None else Path(out), "", FILES) as folder,
    ):
        results, training, scoring = Results(folder), {run.job: run for run in runs}, {}
        for job in training:
            if not (folder / job.files_into / POLICY_NAME).is_file():
                results.forget(job)
        for job, outcome in runner.run(list(training), results, "training"):
            if isinstance(outcome, Failure):
                failures.append(outcome)
            else:
                training[job].curve = outcome["curve"]
        for run in runs:
            alone = run.group.settings.players == 1
            beside = {name: spec for name, spec in partners.items() if not alone or name.lower() == SELF}
            if run.curve and beside and run.group.settings.exact:
                scoring[_scoring(run, folder, list(beside.values()), partner_files)] = run, beside
        for job, outcome in runner.run(list(scoring), results, "scoring"):
            if isinstance(outcome, Failure):
                failures.append(outcome)
            else:
                run, beside = scoring[job]
                run.scores = dict(zip(beside, outcome["scores"], strict=True))
        data = _data(plan, [run for run in runs if run.curve], failures) | {"jobs": runner.counts}
        findings = Findings(data, folder, *sweep_layout.documents(path.name, data), *sweep_layout.sheet(data))
        findings.write()
        if data["groups"]:
            write_file(folder / "curves.png", to_image(sweep_layout.curves(data), "png"))
    return findings


def _runs(group: Group, seeds: Sequence[int]) -> list[_Run]:
    settings, runs = group.settings.model_dump(mode="json", exclude_none=True), []
    files: dict[str, str] = {}
    settings["partners"] = {}
    for spec, weight in group.settings.partners.items():
        carried = carry(spec, files)  # two copies of a file are one partner
        settings["partners"][carried] = settings["partners"].get(carried, 0) + weight
    if "start_from" in settings:
        settings["start_from"] = carry(settings["start_from"], files)
    for seed in seeds:
        arguments = {"settings": settings | {"seed": seed}, "files": files}
        job = Job(f"{group.name}, seed {seed}", "train", arguments, _OVERHEAD[group.settings.algorithm])
        # Not named after the recipe, so that renaming one costs no training.
        place = f"{group.settings.game}-seed-{seed}-{job.key[:10]}"
        runs.append(_Run(group, seed, replace(job, files_into=f"runs/{place}")))
    return runs


def _scoring(run: _Run, folder: Path, partners: list[str], partner_files: Mapping[str, str]) -> Job:
    settings, files = run.group.settings, dict(partner_files)
    game = {"name": settings.game, "players": settings.players, "rules": settings.rules}
    policy = carry(str(folder / run.job.files_into / POLICY_NAME), files)
    return Job(
        f"scoring {run.job.name}", "score", {"game": game, "policy": policy, "partners": partners, "files": files}, 1.0
    )


def _data(plan: Plan, runs: list[_Run], failures: list[Failure]) -> dict[str, Any]:
    groups = [(group, [run for run in runs if run.group is group]) for group in plan.groups]
    return {
        "format": FORMAT,
        "game": plan.groups[0].settings.game,
        "groups": [_over_seeds(group, own) for group, own in groups if own],
        "runs": [
            {
                "name": run.group.name,
                "seed": run.seed,
                "policy": f"{run.job.files_into}/{POLICY_NAME}",
                **{key: run.curve[-1][key] for key in ("steps", "seconds", "win_rate")},
                "scores": run.scores,
            }
            for _, own in groups
            for run in own
        ],
        "skipped": plan.skipped,
        "failures": [
            {"job": each.job, "message": each.message} for each in sorted(failures, key=lambda each: each.job)
        ],
    }


def _over_seeds(group: Group, runs: list[_Run]) -> dict[str, Any]:
    def summed(values: Sequence[float | None]) -> dict[str, Any] | None:
        if not (known := [value for value in values if value is not None]):
            return None
        mean, *interval = seed_figures(known)
        return {"value": mean, "interval": interval if len(known) > 1 else None, "seeds": len(known)}

    scored = [run.scores for run in runs if run.scores]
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
            {"steps": points[0]["steps"], "win_rate": summed([point["win_rate"] for point in points])}
            for points in zip(*(run.curve for run in runs), strict=True)
        ],
        "scores": {
            partner: {
                key: summed([own[partner][key] for own in scored]) for key in ("win_probability", "share", "pace")
            }
            | {"method": first["method"]}
            for partner, first in (scored[0] if scored else {}).items()
        },
    }
