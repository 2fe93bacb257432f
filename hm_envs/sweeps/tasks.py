"""A sweep's two kinds of job. Each runs in an empty folder, with the files attached to it."""

import statistics
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import tomli_w

from hm_envs import training
from hm_envs.benchmark.run import bench
from hm_envs.engine.game import Game
from hm_envs.jobs.attachments import ATTACHED, packed
from hm_envs.solver.solved import solved
from hm_envs.sweeps.data import PartnerScore, Scored
from hm_envs.training.run import read_curve
from hm_envs.training.settings import complete


def train(settings: dict[str, object]) -> dict[str, object]:
    if (read := complete(settings, "the sweep")).exact:
        # Training would fall back on sampled games, and the curve would then depend on the worker's memory.
        solved(read.make_game())
    Path("run.toml").write_text(tomli_w.dumps(settings), encoding="utf-8")
    folder = training.train("run.toml", "run").policy.parent
    files = {path.relative_to(folder): path for path in folder.rglob("*")} | {
        path: path for path in Path(ATTACHED).rglob("*") if "__pycache__" not in path.parts
    }
    return {
        "curve": list(map(asdict, read_curve(folder))),
        "files": {
            name.as_posix(): packed(path.read_bytes())
            for name, path in files.items()
            if path.is_file() and not path.name.startswith(".")
        },
    }


def score(game: Game, policy: str, partners: Sequence[str], solvable: bool = True) -> Scored:
    """A pool's figures are the means over its members."""
    if solvable:
        solved(game)  # or else a worker that is short of memory would sample, and not try again with more
    found: list[PartnerScore] = []
    for partner in partners:
        report = bench(game, policy, partner, workers=1)
        if report.failures:
            raise RuntimeError(report.failures[0].message)
        scores = [row.score for row in report.rows]
        shares = [each.share for each in scores if each.share is not None]
        found.append(
            {
                "win_probability": statistics.fmean(each.win_probability for each in scores),
                "share": statistics.fmean(shares) if shares else None,
                "pace": statistics.fmean(each.pace for each in scores),
                "method": scores[0].method,
            }
        )
        if progress := [each.progress for each in scores if each.progress is not None]:
            found[-1]["progress"] = statistics.fmean(progress)
    return {"scores": found}
