"""A report as plain data, for JSON and CSV. docs/formats.md lists the keys."""

import json
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from hm_envs.benchmark.findings import Findings
from hm_envs.benchmark.positions import SET
from hm_envs.benchmark.results import PositionScore, Row
from hm_envs.evaluation.scores import Mistake, Score
from hm_envs.reporting.sheet import to_csv
from hm_envs.reporting.wording import changes

FORMAT = 1
_ROW_COLUMNS = (
    *("game", "suite", "agent", "partner", "group", "players", "rules", "method", "win_probability", "low", "high"),
    *("ceiling", "share", "perfect_share", "pace", "games", "plain_win_rate", "forfeits"),
    *("advice", "heed", "advice_spent", "together", "progress"),
)
_POSITION_COLUMNS = ("game", "suite", "agent", "positions", "value_lost", "best_moves", "illegal", "method")


def everything(findings: Findings) -> dict[str, Any]:
    game = findings.game
    return {
        "format": FORMAT,
        "hm_envs": version("hm-envs"),
        "game": game.name,
        "players": game.players,
        "rules": game.changed_rules,
        "suite": findings.suite,
        "seed": findings.seed,
        "solved": not findings.unsolved,
        "prompt": findings.prompt,
        "reader": findings.reader,
        "agents": dict(findings.specs),
        "notes": notes(findings),
        "results": [_row(row) for row in findings.rows],
        "summaries": [asdict(summary) for summary in findings.summaries],
        "training_seeds": {name: list(seeds) for name, seeds in findings.families.items()},
        "repeated_seeds": dict(findings.repeats),
        "seed_summaries": [asdict(summary) for summary in findings.seed_summaries],
        "comparisons": [asdict(comparison) for comparison in findings.comparisons],
        "profiles": [asdict(profile) for profile in findings.profiles] if findings.compares else [],
        "positions": [_position_score(score) for score in findings.positions],
        "tokens": [asdict(used) for used in findings.tokens],
        "failures": [asdict(failure) for failure in findings.failures],
        "pending": [asdict(pending) for pending in findings.pending],
    }


def notes(findings: Findings) -> list[str]:
    """What a reader must know of any of the figures."""
    partnered = any(row.group != "self" for row in findings.rows)
    simulated = "All partners are simulated. These scores don't show how an agent does beside people."
    heeding = "How often advice is heeded is an assumption, until a playtest measures it."
    repeated = [
        f"{agent} has the training seed or the very scores of {first}, so figures over seeds count only {first}."
        for agent, first in findings.repeats.items()
    ]
    caveats = simulated * partnered, heeding * any(row.advice for row in findings.rows), findings.game.caveat
    return [note for note in (*repeated, *caveats) if note]


def as_csv(findings: Findings) -> str:
    about = {"game": findings.game.name, "suite": findings.suite}
    if findings.suite == SET:
        return to_csv(_POSITION_COLUMNS, (about | vars(score) for score in findings.positions))
    records = []
    for row in findings.rows:
        low, high = row.score.interval or (None, None)
        records.append(about | _row(row) | {"rules": changes(row.rules), "low": low, "high": high})
    return to_csv(_ROW_COLUMNS, records)


def _row(row: Row) -> dict[str, Any]:
    score = row.score
    return {
        **{key: value for key, value in vars(row).items() if key != "score"},
        **{key: value for key, value in vars(score).items() if key not in ("results", "progress_results")},
        "by_advice": [asdict(each) for each in score.by_advice],
        "share": score.share,
        "share_interval": score.share_interval,
        **_mistakes(score),
    }


def _position_score(score: PositionScore) -> dict[str, Any]:
    return vars(score) | _mistakes(score)


def _mistakes(score: Score | PositionScore) -> dict[str, Any]:
    kinds = [{key: value for key, value in vars(kind).items() if key != "example"} for kind in score.mistake_kinds]
    return {"mistakes": [_mistake(mistake) for mistake in score.mistakes], "mistake_kinds": kinds}


def _mistake(mistake: Mistake) -> dict[str, Any]:
    figures = {key: value for key, value in vars(mistake).items() if key != "state"}
    return figures | {"position": json.loads(mistake.state.to_json())}
