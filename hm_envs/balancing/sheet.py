"""A balance report as one long sheet, with a figure to a line, which a spreadsheet can filter or pivot."""

from collections.abc import Iterator, Mapping

from hm_envs.balancing.data import BalanceData, StudyData, Wins
from hm_envs.reporting.sheet import to_csv

_COLUMNS = ("section", "subject", "table", "measure", "value")
Line = tuple[str, object, str, str, object]


def as_csv(data: BalanceData) -> str:
    lines = [line for row in data["variants"] for line in _wins("variants", row["name"], row)]
    for row in data["variants"]:
        for spec, known in row.get("predictions", {}).items():
            lines += [("predictions", row["name"], spec, measure, value) for measure, value in known.items()]
        for spec, wins in row.get("with_advice", {}).items():
            lines += [("with_advice", row["name"], spec, f"pieces_{n}", value) for n, value in enumerate(wins)]
    lines += _study(data["study"]) if data["study"] else []
    return to_csv(_COLUMNS, (dict(zip(_COLUMNS, line, strict=True)) for line in lines))


def _chances(section: str, subject: object, wins: Mapping[str, float]) -> Iterator[Line]:
    return ((section, subject, spec, "win_probability", value) for spec, value in wins.items())


def _wins(section: str, subject: str, row: Wins) -> Iterator[Line]:
    yield from _chances(section, subject, row["win_probability"])
    for measure in ("expected_finish", "finish_when_won", "deals_with_another_finish"):
        if (value := row.get(measure)) is not None:
            yield section, subject, "perfect", measure, value


def _study(study: StudyData) -> Iterator[Line]:
    for deal in study["deals"]:
        yield from _wins("deals", deal["deal"], deal)
    for ablation in study["parts"]:
        yield from _wins("parts", ablation["name"], ablation)
    for section in ("roles", "seats", "turns"):
        for row in study[section]:
            yield from _chances(section, row["name"], row["win_probability"])
    for mix in study["mixes"]:
        yield from _wins("mixes", mix["name"], mix)
        yield from (("mixes", mix["name"], "perfect", name, wins) for name, wins in mix["without"].items())
    for by_table in ("tables", "deal_effect"):
        for spec, figures in study[by_table].items():
            for measure, value in figures.items():
                if not isinstance(value, dict | list):
                    yield by_table, "", spec, measure, value
                elif isinstance(value, dict) and measure != "decisions_by_role":
                    yield from ((by_table, subject, spec, measure, share) for subject, share in value.items())
