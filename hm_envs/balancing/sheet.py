"""A balance report as one long sheet, with a figure to a line, which a spreadsheet can filter or pivot."""

from collections.abc import Iterator, Mapping
from typing import Any

from hm_envs.balancing.data import BalanceData

COLUMNS = ("section", "subject", "table", "measure", "value")
Line = tuple[str, object, str, str, object]


def records(data: BalanceData) -> list[dict[str, object]]:
    return [dict(zip(COLUMNS, line, strict=True)) for line in _lines(data)]


def _lines(data: Mapping[str, Any]) -> Iterator[Line]:
    """It walks the JSON by key, whatever kind of row has one."""
    study = data["study"] or {}
    listed = {"variants": data["variants"]} | {
        section: study.get(section, []) for section in ("deals", "parts", "roles", "seats", "turns", "mixes")
    }
    for section, rows in listed.items():
        for row in rows:
            subject = row.get("deal", row.get("name"))
            for spec, wins in row["win_probability"].items():
                yield section, subject, spec, "win_probability", wins
            for measure in ("expected_finish", "deals_with_another_finish"):
                if row.get(measure) is not None:
                    yield section, subject, "perfect", measure, row[measure]
            for ablation, wins in row.get("without", {}).items():
                yield section, subject, "perfect", ablation, wins
    for section in ("tables", "deal_effect"):
        for spec, figures in study.get(section, {}).items():
            for measure, value in figures.items():
                if measure in ("wins_at", "losses_at", "decisions"):
                    yield from ((section, subject, spec, measure, share) for subject, share in value.items())
                elif not isinstance(value, dict | list):
                    yield section, "", spec, measure, value
