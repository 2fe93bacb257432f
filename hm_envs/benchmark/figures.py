"""A report as plain data, for JSON and CSV. docs/benchmark.md lists the keys."""

import json
from dataclasses import asdict
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from hm_envs.benchmark.positions import SET
from hm_envs.benchmark.results import PositionScore, Row
from hm_envs.evaluation.scores import Mistake
from hm_envs.reporting.sheet import to_csv
from hm_envs.reporting.wording import changes

if TYPE_CHECKING:
    from hm_envs.benchmark.report import BenchReport

FORMAT = 1
_ROW_COLUMNS = (
    *("game", "suite", "agent", "partner", "group", "players", "rules", "method", "win_probability", "low", "high"),
    *("ceiling", "share", "perfect_share", "pace", "games", "plain_win_rate", "forfeits"),
    *("advice", "heed", "advice_spent", "together"),
)
_POSITION_COLUMNS = ("game", "suite", "agent", "positions", "value_lost", "best_moves", "illegal", "method")


def everything(report: "BenchReport") -> dict[str, Any]:
    game = report.game
    return {
        "format": FORMAT,
        "hm_envs": version("hm-envs"),
        "game": game.name,
        "players": game.players,
        "rules": game.changed_rules,
        "suite": report.suite,
        "seed": report.seed,
        "prompt": report.prompt,
        "reader": report.reader,
        "agents": dict(report.specs),
        "notes": notes(report),
        "results": [_row(row) for row in report.rows],
        "summaries": [asdict(summary) for summary in report.summaries],
        "training_seeds": {name: list(seeds) for name, seeds in report.families.items()},
        "repeated_seeds": dict(report.repeats),
        "seed_summaries": [asdict(summary) for summary in report.seed_summaries],
        "comparisons": [asdict(comparison) for comparison in report.comparisons],
        "profiles": [asdict(profile) for profile in report.profiles] if report.compares else [],
        "positions": [_position_score(score) for score in report.positions],
        "tokens": [asdict(used) for used in report.tokens],
        "failures": [asdict(failure) for failure in report.failures],
        "pending": [asdict(pending) for pending in report.pending],
    }


def notes(report: "BenchReport") -> list[str]:
    """What a reader must know of any of the figures."""
    partnered = any(row.group != "self" for row in report.rows)
    simulated = "All partners are simulated. These scores don't show how an agent does beside people."
    heeding = "How often advice is heeded is an assumption, until a playtest measures it."
    repeated = [
        f"{agent} has the training seed or the very scores of {first}, so figures over seeds count only {first}."
        for agent, first in report.repeats.items()
    ]
    caveats = simulated * partnered, heeding * any(row.advice for row in report.rows), report.game.caveat
    return [note for note in (*repeated, *caveats) if note]


def as_csv(report: "BenchReport") -> str:
    about = {"game": report.game.name, "suite": report.suite}
    if report.suite == SET:
        return to_csv(_POSITION_COLUMNS, (about | vars(score) for score in report.positions))
    records = []
    for row in report.rows:
        low, high = row.score.interval or (None, None)
        records.append(about | _row(row) | {"rules": changes(row.rules), "low": low, "high": high})
    return to_csv(_ROW_COLUMNS, records)


def _row(row: Row) -> dict[str, Any]:
    score = row.score
    return {
        **{key: value for key, value in vars(row).items() if key != "score"},
        **{key: value for key, value in vars(score).items() if key != "results"},
        "by_advice": [asdict(each) for each in score.by_advice],
        "share": score.share,
        "share_interval": score.share_interval,
        "mistakes": [_mistake(mistake) for mistake in score.mistakes],
    }


def _position_score(score: PositionScore) -> dict[str, Any]:
    return vars(score) | {"mistakes": [_mistake(mistake) for mistake in score.mistakes]}


def _mistake(mistake: Mistake) -> dict[str, Any]:
    figures = {key: value for key, value in vars(mistake).items() if key != "state"}
    return figures | {"position": json.loads(mistake.state.to_json())}
