"""A balance report as one long table, with a figure to a line, which a spreadsheet can filter or pivot."""

from collections.abc import Iterator, Mapping
from typing import Any

COLUMNS = ("section", "subject", "table", "measure", "value")
Line = tuple[str, Any, str, str, Any]


def records(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(COLUMNS, line, strict=True)) for line in _lines(data)]


def _lines(data: Mapping[str, Any]) -> Iterator[Line]:
    study = data["study"] or {}
    listed = {"variants": data["variants"]} | {
        section: study.get(section, []) for section in ("deals", "parts", "roles", "seats", "turns", "mixes")
    }
    for section, rows in listed.items():
        for row in rows:
            subject = row.get("deal", row.get("name"))
            for table, wins in row["win_probability"].items():
                yield section, subject, table, "win_probability", wins
            for measure in ("expected_finish", "deals_with_another_finish"):
                if row.get(measure) is not None:
                    yield section, subject, "perfect", measure, row[measure]
            for part, wins in row.get("without", {}).items():
                yield section, subject, "perfect", part, wins
    for section in ("tables", "deal_effect"):
        for table, figures in study.get(section, {}).items():
            for measure, value in figures.items():
                if measure in ("wins_at", "losses_at", "decisions"):
                    yield from ((section, subject, table, measure, share) for subject, share in value.items())
                elif not isinstance(value, dict | list):
                    yield section, "", table, measure, value
