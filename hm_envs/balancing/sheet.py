"""A balance report as one long sheet, with a figure to a line, which a spreadsheet can filter or pivot."""

from collections.abc import Iterator, Mapping

from hm_envs.balancing.data import BalanceData, StudyData, VariantRow, Wins
from hm_envs.reporting.sheet import to_csv

_COLUMNS = ("section", "subject", "table", "measure", "value")
Line = tuple[str, object, str, str, object]


def as_csv(data: BalanceData) -> str:
    lines = [line for row in data["variants"] for line in _wins("variants", row["name"], row)]
    for row in data["variants"]:
        lines += _further(row)
        for spec, known in row.get("predictions", {}).items():
            lines += [("predictions", row["name"], spec, measure, value) for measure, value in known.items()]
        for spec, wins in row.get("with_advice", {}).items():
            lines += [("with_advice", row["name"], spec, f"pieces_{n}", value) for n, value in enumerate(wins)]
    lines += _study(data["study"]) if data["study"] else []
    if sampled := data["sampled_study"]:
        lines += _by_table("tables", sampled["tables"])
        for part in sampled["parts"]:
            lines += _chances("parts", part["name"], part["win_probability"])
    for rung in data["ladder"]:
        figures = {key: rung[key] for key in ("variant", "target", "win_probability", "rules_file")}
        lines += [("ladder", rung["name"], rung["table"], measure, value) for measure, value in figures.items()]
    return to_csv(_COLUMNS, (dict(zip(_COLUMNS, line, strict=True)) for line in lines))


def _chances(section: str, subject: object, wins: Mapping[str, float]) -> Iterator[Line]:
    return ((section, subject, spec, "win_probability", value) for spec, value in wins.items())


def _wins(section: str, subject: str, row: Wins) -> Iterator[Line]:
    yield from _chances(section, subject, row["win_probability"])
    for measure in ("expected_finish", "finish_when_won", "deals_with_another_finish", "strands"):
        if (value := row.get(measure)) is not None:
            yield section, subject, "perfect", measure, value


def _further(row: VariantRow) -> Iterator[Line]:
    """Progress, differences, and the intervals of a sampled variant."""

    def with_ends(section: str, spec: str, measure: str, value: object, ends: list[float] | None) -> Iterator[Line]:
        figures = zip((measure, f"{measure}_low", f"{measure}_high"), (value, *(ends or ())), strict=False)
        return ((section, row["name"], spec, name, figure) for name, figure in figures if figure is not None)

    yield "variants", row["name"], "", "method", row["method"]
    for spec, ends in (row["interval"] or {}).items():
        yield from with_ends("variants", spec, "win_probability", None, ends)
    for spec, progress in row["progress"].items():
        yield from with_ends("variants", spec, "progress", progress, (row["progress_interval"] or {}).get(spec))
    for spec, change in row["difference"].items():
        yield from with_ends("differences", spec, "win_probability", change["win_probability"], change["interval"])
        yield from with_ends("differences", spec, "progress", change["progress"], change["progress_interval"])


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
    yield from _by_table("tables", study["tables"])
    yield from _by_table("deal_effect", study["deal_effect"])


def _by_table(section: str, tables: Mapping[str, Mapping[str, object]]) -> Iterator[Line]:
    for spec, figures in tables.items():
        for measure, value in figures.items():
            if not isinstance(value, dict | list):
                yield section, "", spec, measure, value
            elif isinstance(value, dict) and measure != "decisions_by_role":
                yield from ((section, subject, spec, measure, share) for subject, share in value.items())
