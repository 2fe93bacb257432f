"""The playtest report as CSV."""

from pathlib import Path

from hm_envs.playtest.analysis.findings import PlaytestReport
from hm_envs.playtest.analysis.layout import illegal_attempts
from hm_envs.reporting.sheet import to_csv

_GROUP = ("game", "variant", "players", "ai_seats", "kind")
_FIGURES = ["games", "wins", "win_rate", "win_rate_low", "win_rate_high", "median_seconds", "printed_games"]
_FIGURES += ["printed_median_seconds", "corrected", "hints", "advice", "take_backs", "ratings", "mean_rating"]
_TALK = ("speak_up", "proposals", "objections", "heeded", "kept", "heed_rate", "reopened", "reviewed_deals")
_COUNTS = ("mistakes", "illegal", "notes", *_TALK)
_NOTE_COLUMNS = (*_GROUP, "id", "name", "move", "score", "text", "about", "taken_back")


def groups_csv(report: PlaytestReport) -> str:
    """A row a group."""
    roles = sorted({entry["role"] for group in report["groups"] for entry in group["thinking"]})
    thinking = {role: f"{role}_median_seconds" for role in roles}
    rows = []
    for group in report["groups"]:
        row: dict[str, object] = {**dict.fromkeys(thinking.values()), **group}
        row["win_rate_low"], row["win_rate_high"] = group["interval"] or (None, None)
        row |= {thinking[entry["role"]]: entry["median_seconds"] for entry in group["thinking"]}
        row["mistakes"] = "; ".join(f"{m['move']} instead of {m['better']} ({m['count']})" for m in group["mistakes"])
        rows.append(row | {"illegal": illegal_attempts(group), "notes": len(group["notes"])})
    return to_csv([*_GROUP, *_FIGURES, *thinking.values(), *_COUNTS], rows)


def notes_csv(report: PlaytestReport) -> str:
    """A row a note, or a rating that came with words."""
    rows: list[dict[str, object]] = [{**group, **note} for group in report["groups"] for note in group["notes"]]
    rows += map(dict, report["unfinished_notes"])
    return to_csv(_NOTE_COLUMNS, rows)


def is_groups_csv(path: Path) -> bool:
    columns = [column for column in _columns(path) if column in _FIGURES or not column.endswith("_median_seconds")]
    return columns == [*_GROUP, *_FIGURES, *_COUNTS]


def is_notes_csv(path: Path) -> bool:
    return tuple(_columns(path)) == _NOTE_COLUMNS


def _columns(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig") as file:
        return file.readline(1 << 16).rstrip("\n").split(",")
