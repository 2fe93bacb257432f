"""A sweep as one table and one plot."""

from collections.abc import Mapping
from typing import Any

from hm_envs.benchmark.suite import SELF
from hm_envs.games import game_type
from hm_envs.lab.findings import problems
from hm_envs.reporting.blocks import Cell, Curve, Curves, Document, Grid, More, Section
from hm_envs.reporting.wording import NONE, between, changes, counted, percent

Data = Mapping[str, Any]
_METHOD = (
    "Each figure is the interquartile mean over the seeds, with its 95% bootstrap interval, which runs narrow below "
    "five seeds. A share is the win probability over the most that any play could win beside the same partners."
)
_RUN_COLUMNS = ("name", "seed", "steps", "seconds", "win_rate", "policy")
_SCORE_COLUMNS = ("partner", "win_probability", "share", "pace", "method")


def documents(name: str, data: Data) -> tuple[Document, Document]:
    title, subtitle = f"Sweep {name}", f"{game_type(data['game']).title}, {counted(len(data['runs']), 'run')}"
    runs = Grid(
        ("Recipe", ">Seed", ">Last checkpoint", "Policy"),
        [[run["name"], str(run["seed"]), percent(run["win_rate"]), run["policy"]] for run in data["runs"]],
    )
    sections = problems(data)
    if data["groups"]:
        sections += [
            Section("Scores", [_table(data), More("Each run", [runs])]),
            Section("Learning curves", [curves(data)]),
        ]
    return (document := Document(title, subtitle, sections, [_METHOD])), document


def _company(partner: str) -> str:
    return "in every seat" if partner.lower() == SELF else f"beside {partner}"


def _cell(figure: Data | None, mark: str = "") -> Cell:
    return Cell(NONE) if figure is None else Cell(percent(figure["value"]) + mark, between(figure["interval"]))


def _table(data: Data) -> Grid:
    partners = list(dict.fromkeys(partner for group in data["groups"] for partner in group["scores"]))

    def line(group: Data) -> list[str | Cell]:
        scores = [
            _cell(
                score["win_probability" if partner.lower() == SELF else "share"] or score["win_probability"],
                _mark(score, partner),
            )
            if (score := group["scores"].get(partner))
            else Cell(NONE)
            for partner in partners
        ]
        unscored = "" if group["scores"] else _cell(group["curve"][-1]["win_rate"])
        return [
            group["label"],
            changes(group["rules"]),
            str(len(group["seeds"])),
            *scores,
            unscored,
            f"{group['seconds']:.0f}",
        ]

    titles = (f">{'Wins' if partner.lower() == SELF else 'Share'} {_company(partner)}" for partner in partners)
    return Grid(
        ("Recipe", "Rules", ">Seeds", *titles, ">Last checkpoint", ">Seconds a run"), list(map(line, data["groups"]))
    )


def _mark(score: Data, partner: str) -> str:
    no_share = score["share"] is None and partner.lower() != SELF
    return (" won" if no_share else "") + ("" if score["method"] == "exact" else " sampled")


def curves(data: Data) -> Curves:
    """Only curves that measure the same thing share a panel."""

    def curve(group: Data) -> Curve:
        panel = f"{changes(group['rules']) or 'published rules'}, {_company(group['curve_partner'])}"
        figures = [
            (point["steps"], point["win_rate"]["value"], point["win_rate"]["interval"]) for point in group["curve"]
        ]
        points = [(steps, value, *(interval or (value, value))) for steps, value, interval in figures]
        return Curve(panel, group["label"], points)

    return Curves("win probability", "training steps", list(map(curve, data["groups"])))


def sheet(data: Data) -> tuple[tuple[str, ...], list[dict[str, Any]]]:
    """A line for each run and partner."""
    records = [
        dict.fromkeys(_SCORE_COLUMNS) | run | {"partner": partner, **score}
        for run in data["runs"]
        for partner, score in (run["scores"] or {None: {}}).items()
    ]
    return (*_RUN_COLUMNS, *_SCORE_COLUMNS), records
