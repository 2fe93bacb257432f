"""A variant's row in the report, from its solution or from its games, and its rules file."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from hm_envs._files import check_output, make_folder, read_text, write_file
from hm_envs.balancing import grid, sampling
from hm_envs.balancing.data import Change, VariantRow, finish_when_won, mean_progress
from hm_envs.balancing.measurer import Solved
from hm_envs.balancing.sampling import Sample
from hm_envs.engine.game import Game
from hm_envs.engine.rules_file import rules_file_text
from hm_envs.evaluation.outcomes import mean_interval
from hm_envs.evaluation.sampled import wilson
from hm_envs.jobs.job import digest
from hm_envs.reporting.wording import changes


def rules_file(variant: Game) -> str:
    stem = re.sub(r"\W+", "-", changes(variant.changed_rules).replace("=-", "=minus-")).strip("-") or "published"
    return f"rules/{stem if len(stem) <= 80 else f'{stem[:70]}-{digest(stem)[:8]}'}.toml"


def check_rules_file(folder: Path, variant: Game) -> None:
    if (folder / "rules").exists():
        what, text = "the rules file of this variant", rules_file_text(variant)
        check_output(folder / rules_file(variant), what, lambda path: read_text(path) == text)


def write_rules_file(folder: Path, variant: Game) -> None:
    make_folder(folder / "rules")
    write_file(folder / rules_file(variant), rules_file_text(variant))


def variant_rows(
    start: Game, variants: Sequence[Game], solved: dict[Game, Solved], samples: dict[Game, Sample]
) -> dict[Game, VariantRow]:
    """A difference is never between perfect play and search."""
    rows = {}
    for variant in variants:
        if variant in solved:
            rows[variant] = row = _exact_row(variant, start, solved[variant])
        elif variant in samples:
            rows[variant] = row = _sampled_row(variant, start, samples[variant])
        if variant == start or variant not in rows:
            continue
        if variant in solved and start in solved:
            row["difference"] = _exact_changes(row, rows[start])
        elif variant in samples and start in samples:
            after, before = samples[variant], samples[start]
            row["difference"] = {spec: sampling.change(after[spec], before[spec]) for spec in after if spec in before}
    return rows


def _exact_changes(after: VariantRow, before: VariantRow) -> dict[str, Change]:
    return {
        spec: {
            "win_probability": wins - before["win_probability"][spec],
            "interval": None,
            "progress": after["progress"][spec] - before["progress"][spec] if spec in after["progress"] else None,
            "progress_interval": None,
        }
        for spec, wins in after["win_probability"].items()
        if spec in before["win_probability"]
    }


def _exact_row(variant: Game, start: Game, solved: Solved) -> VariantRow:
    figures = solved.measures
    row: VariantRow = {
        "name": grid.name(variant, start),
        "rules": variant.changed_rules,
        "changes": len(grid.differences(variant, start)),
        "method": "exact",
        "winnable": figures["win_probability"]["perfect"] > 0,
        "win_probability": solved.wins,
        "interval": None,
        "progress": {spec: mean_progress(own) for spec, own in figures["tables"].items()},
        "progress_interval": None,
        "difference": {},
        "expected_finish": figures["expected_finish"],
        "finish_when_won": finish_when_won(figures, variant.deadline),
        "rules_file": rules_file(variant),
    }
    if added := solved.added:
        row["predictions"], row["with_advice"] = added.get("predictions", {}), added.get("with_advice", {})
    return row


def _sampled_row(variant: Game, start: Game, sample: Sample) -> VariantRow:
    wins = {spec: fmean(own["won"]) for spec, own in sample.items()}
    return {
        "name": grid.name(variant, start),
        "rules": variant.changed_rules,
        "changes": len(grid.differences(variant, start)),
        "method": "sampled",
        "winnable": any(wins.values()) or None,
        "win_probability": wins,
        "interval": {spec: list(wilson(wins[spec], len(own["won"]))) for spec, own in sample.items()},
        "progress": {spec: fmean(own["progress"]) for spec, own in sample.items()},
        "progress_interval": {spec: list(mean_interval(own["progress"])) for spec, own in sample.items()},
        "difference": {},
        "expected_finish": fmean(sample["perfect"]["finish"]),
        "finish_when_won": sampling.endings(sample["perfect"])["finish_when_won"],
        "rules_file": rules_file(variant),
    }
