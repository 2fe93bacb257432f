"""A sweep's two kinds of job. Each runs in an empty folder, with the files that it carried."""

import statistics
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tomli_w

from hm_envs import training
from hm_envs.benchmark.run import bench
from hm_envs.games.game import Game
from hm_envs.lab.carry import CARRIED
from hm_envs.lab.jobs import packed
from hm_envs.solver.solved import solved
from hm_envs.training.run import Point
from hm_envs.training.settings import complete


def train(settings: dict[str, Any]) -> dict[str, Any]:
    if (read := complete(settings, "the sweep")).exact:
        # Training would fall back on sampled games, and the curve would then depend on the worker's memory.
        solved(read.make_game())
    curve: dict[int, Point] = {}

    def note(done: int, total: int, latest: Point | None) -> None:
        if latest:
            curve[latest.steps] = latest

    Path("run.toml").write_text(tomli_w.dumps(settings), encoding="utf-8")
    folder = training.train("run.toml", "run", on_progress=note).policy.parent
    files = {path.relative_to(folder): path for path in folder.rglob("*")} | {
        path: path for path in Path(CARRIED).rglob("*") if "__pycache__" not in path.parts
    }
    return {
        "curve": list(map(asdict, curve.values())),
        "files": {
            name.as_posix(): packed(path.read_bytes())
            for name, path in files.items()
            if path.is_file() and not path.name.startswith(".")
        },
    }


def score(game: Game, policy: str, partners: Sequence[str]) -> dict[str, Any]:
    """A pool's figures are the means over its members."""
    found = []
    for partner in partners:
        report = bench(game, policy, partner)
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
    return {"scores": found}
