"""A sweep as one table and one plot."""

from hm_envs.benchmark.suite import SELF
from hm_envs.games import game_type
from hm_envs.jobs.report import problems
from hm_envs.reporting.blocks import Cell, Curve, Curves, Document, Grid, More, Section
from hm_envs.reporting.wording import NONE, between, changes, counted, percent
from hm_envs.sweeps.data import GroupRow, GroupScore, OverSeeds, SweepData

_METHOD = (
    "Each figure is the interquartile mean over the seeds, with its 95% bootstrap interval, which runs narrow below "
    "five seeds. A share is the win probability over the most that any play could win beside the same partners."
)
_RUN_COLUMNS = ("name", "seed", "steps", "seconds", "win_rate", "policy")
_SCORE_COLUMNS = ("partner", "win_probability", "share", "pace", "method")


def documents(name: str, data: SweepData) -> tuple[Document, Document]:
    title, subtitle = f"Sweep {name}", f"{game_type(data['game']).title}, {counted(len(data['runs']), 'run')}"
    runs = Grid(
        ("Recipe", ">Seed", ">Last checkpoint", "Policy"),
        [[run["name"], str(run["seed"]), percent(run["win_rate"]), run["policy"]] for run in data["runs"]],
    )
    sections = problems(data)
    if data["groups"]:
        sections += [
            Section("Scores", [_scores(data), More("Each run", [runs])]),
            Section("Learning curves", [curves(data)]),
        ]
    return (document := Document(title, subtitle, sections, [_METHOD])), document


def _company(partner: str) -> str:
    return "in every seat" if partner.lower() == SELF else f"beside {partner}"


def _cell(figure: OverSeeds, mark: str = "") -> Cell:
    return Cell(percent(figure["value"]) + mark, between(figure["interval"]))


def _scores(data: SweepData) -> Grid:
    partners = list(dict.fromkeys(partner for group in data["groups"] for partner in group["scores"]))

    def line(group: GroupRow) -> list[str | Cell]:
        scores = [
            _cell(
                (partner.lower() != SELF and score["share"]) or score["win_probability"],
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


def _mark(score: GroupScore, partner: str) -> str:
    no_share = score["share"] is None and partner.lower() != SELF
    return (" won" if no_share else "") + ("" if score["method"] == "exact" else " sampled")


def curves(data: SweepData) -> Curves:
    """Only curves that measure the same thing share a panel."""

    def curve(group: GroupRow) -> Curve:
        panel = f"{changes(group['rules']) or 'published rules'}, {_company(group['curve_partner'])}"
        figures = [
            (point["steps"], point["win_rate"]["value"], point["win_rate"]["interval"]) for point in group["curve"]
        ]
        points = [(steps, value, min(ends or [value]), max(ends or [value])) for steps, value, ends in figures]
        return Curve(panel, group["label"], points)

    return Curves("win probability", "training steps", list(map(curve, data["groups"])))


def sheet(data: SweepData) -> tuple[tuple[str, ...], list[dict[str, object]]]:
    """A line for each run and partner."""
    records = [
        {**dict.fromkeys(_SCORE_COLUMNS), **run, **score}
        for run in data["runs"]
        for score in [{"partner": partner, **score} for partner, score in run["scores"].items()] or [{}]
    ]
    return (*_RUN_COLUMNS, *_SCORE_COLUMNS), records
