"""A sweep as one table and one plot."""

from hm_envs.benchmark.layout.statistics import differences
from hm_envs.benchmark.suite import SELF
from hm_envs.engine.registry import game_type
from hm_envs.jobs.report import problems
from hm_envs.reporting.blocks import Cell, Curve, Curves, Document, Grid, More, Section
from hm_envs.reporting.sheet import to_csv
from hm_envs.reporting.wording import NONE, between, changes, counted, listed, percent
from hm_envs.sweeps.comparisons import compare, with_the_best
from hm_envs.sweeps.data import GroupRow, GroupScore, OverSeeds, SweepData
from hm_envs.sweeps.ranking import Standing, rankings, standing, winners

_METHOD = (
    "Each figure is the interquartile mean over the seeds, with its 95% interval, which is wide below "
    "five seeds. A share is the win probability over the most that any play could win beside the same partners."
)
_TOLD = 2  # rankings, in the answer
_RUN_COLUMNS = ("name", "seed", "steps", "seconds", "win_rate", "policy")
_SCORE_COLUMNS = ("partner", "win_probability", "share", "pace", "method", "progress")


def document(name: str, data: SweepData) -> Document:
    title, subtitle = f"Sweep {name}", f"{game_type(data['game']).title}, {counted(len(data['runs']), 'run')}"
    runs = Grid(
        ("Recipe", ">Seed", ">Last checkpoint", "Policy"),
        [[run["name"], str(run["seed"]), percent(run["win_rate"]), run["policy"]] for run in data["runs"]],
    )
    sections = problems(data)
    if data["groups"]:
        sections += [
            Section("Scores", [_scores(data), More("Each run", [runs])]),
            differences(with_the_best(data)),
            Section("Learning curves", [curves(data)]),
        ]
    return Document(title, subtitle, sections, [_METHOD], _answer(data))


def _answer(data: SweepData) -> str:
    if not (ranked := rankings(data["groups"])):
        return "No run finished: see why below."
    more = " The table has the rest." * (len(ranked) > _TOLD)
    return " ".join(_verdict(data, each, len(ranked) > 1) for each in ranked[:_TOLD]) + more


def _verdict(data: SweepData, ranked: list[Standing], name_rules: bool) -> str:
    first, best = ranked[0], winners(ranked)
    figure = f"{percent(first.figure['value'])} {between(first.figure['interval'])}".strip()
    wins = f"{figure} of {'the games that can be won' if first.is_share else 'games'} {_company(first.partner)}"
    where = f" with {changes(first.group['rules']) or 'the published rules'}" * name_rules
    names = listed([group["label"] for group in best or [first.group]], "recipe")
    if not best:
        return f"Every recipe wins {wins}{where}." if len(ranked) > 1 else f"The recipe {names} wins {wins}{where}."
    lead = compare(data, first.group, ranked[len(best)].group)
    clear = lead and lead.beyond_chance and lead.difference > 0
    doubt = ", a lead that is beyond chance" if clear else ", though the seeds can't tell that from the next"
    return f"Best{where} {'is' if len(best) == 1 else 'are'} {names}, winning {wins}{doubt}."


def _company(partner: str) -> str:
    return "in every seat" if partner.lower() == SELF else f"beside {partner}"


def _cell(figure: OverSeeds, mark: str = "") -> Cell:
    return Cell(percent(figure["value"]) + mark, between(figure["interval"]))


def _scores(data: SweepData) -> Grid:
    partners = list(dict.fromkeys(partner for group in data["groups"] for partner in group["scores"]))
    best = {group["name"] for ranked in rankings(data["groups"]) for group in winners(ranked)}

    def line(group: GroupRow) -> list[str | Cell]:
        scores = [
            _cell(standing(group, partner).figure, _mark(score, partner))
            if (score := group["scores"].get(partner))
            else Cell(NONE)
            for partner in partners
        ]
        progress = next((score.get("progress") for score in group["scores"].values()), None)
        unscored = "" if group["scores"] else _cell(group["curve"][-1]["win_rate"])
        return [
            Cell(group["label"], "(best)" * (group["name"] in best), 0.3 if group["name"] in best else None),
            changes(group["rules"]),
            *scores,
            _cell(progress) if progress else "",
            unscored,
            str(len(group["seeds"])),
            f"{group['seconds']:.0f}",
        ]

    shared = {partner for group in data["groups"] for partner, score in group["scores"].items() if score["share"]}
    shared -= {partner for partner in partners if partner.lower() == SELF}
    titles = (f">{'Share' if partner in shared else 'Wins'} {_company(partner)}" for partner in partners)
    progress = f">Progress {_company(partners[0])}" if partners else ""
    columns = ("Recipe", "Rules", *titles, progress, ">Last checkpoint", ">Seeds", ">Seconds a run")
    return Grid(columns, list(map(line, data["groups"])))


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


def as_csv(data: SweepData) -> str:
    """A line for each run and partner."""
    records = [
        {**dict.fromkeys(_SCORE_COLUMNS), **run, **score}
        for run in data["runs"]
        for score in [{"partner": partner, **score} for partner, score in run["scores"].items()] or [{}]
    ]
    return to_csv((*_RUN_COLUMNS, *_SCORE_COLUMNS), records)
