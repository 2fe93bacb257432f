"""Comparisons and performance profiles, as a report shows them."""

from collections.abc import Sequence

from hm_envs.benchmark.comparisons import PROGRESS, Comparison, Profile
from hm_envs.benchmark.results import POSITIONS
from hm_envs.benchmark.suite import SELF
from hm_envs.reporting.blocks import Cell, Curve, Curves, Grid, Section
from hm_envs.reporting.wording import NONE, between, changes, percent, shortened

_WHERE = {
    SELF: "In every seat",
    POSITIONS: "On these positions",
    "noisy": "Beside the noisy partners",
    "test": "Beside the test pool",
    "habits": "Beside the habits pool",
    "train": "Beside the train pool",
}


def _points(value: float) -> str:
    return f"{100 * value:+z.2f}"


def _ends(each: Comparison) -> str:
    return f"[{', '.join(map(_points, each.interval))}]" if each.interval else ""


def verdict(each: Comparison) -> str:
    """Whether the difference is beyond chance, in a sentence."""
    where = _WHERE.get(each.group, "Beside these partners")
    where += ", on average" * (each.tables > 1)
    agent, other = shortened(each.agent), shortened(each.other)
    if each.interval is None and not each.beyond_chance:
        return f"{where}, {agent} and {other} are exactly level."
    way = "higher" if each.difference >= 0 else "lower"
    of = " in progress, with no win for either" * (each.measure == PROGRESS)
    gap = f"{where}, {agent} scores {100 * abs(each.difference):.2f} points {way} than {other}{of}."
    if each.interval is None:
        return f"{gap} Both scores are exact."
    judged = "is beyond" if each.beyond_chance else "could be"
    return f"{gap} The difference {judged} chance: its 95% interval is {_ends(each)}."


def differences(comparisons: Sequence[Comparison]) -> Section:
    def improvement(each: Comparison) -> Cell:
        if each.tables == max(each.seeds) == 1:  # it would only repeat the difference's sign
            return Cell(NONE)
        return Cell(percent(each.probability_of_improvement, 0), between(each.improvement_interval, 0))

    several_rules = len({changes(each.rules) for each in comparisons}) > 1
    rows: list[list[str | Cell]] = [
        [
            *(each.agent, each.other, each.group, (changes(each.rules) or "published") * several_rules),
            each.measure.replace("_", " "),
            Cell(_points(each.difference), _ends(each)),
            "exact" if each.interval is None else "yes" if each.beyond_chance else "no",
            improvement(each),
        ]
        for each in comparisons
    ]
    columns = ("Agent", "Against", "Partners", "Rules", "Measure")
    figures = (">Difference (points)", "Beyond chance", ">P(improvement)")
    explanation = (
        "Differences are in percentage points, beside the same partners. A 95% interval covers the luck of the deals "
        "and the training seeds, with no correction for multiple comparisons. P(improvement) is the chance that the "
        "agent scores higher, with a partner and training seeds drawn at random."
    )
    return Section("Paired differences", [Grid((*columns, *figures), rows)] if rows else [], explanation)


def performance(profiles: Sequence[Profile]) -> Section:
    profiles = [each for each in profiles if each.partners > 1]
    rows: list[list[str | Cell]] = [
        [
            *(each.agent, str(each.seeds), str(each.partners)),
            Cell(percent(each.interquartile_mean), between(each.interquartile_interval)),
            Cell(percent(each.mean), between(each.mean_interval)),
        ]
        for each in profiles
    ]
    curves = [Curve("", each.agent, [(100 * share, *rest) for share, *rest in each.profile]) for each in profiles]  # type: ignore[misc]
    grid = Grid(("Agent", ">Seeds", ">Partners", ">Interquartile mean share", ">Mean share"), rows)
    chart = Curves("scores above it", "share of the ceiling, in percent", curves)
    explanation = (
        "This covers every partner, player count and training seed. The 95% intervals say what to expect from other "
        "seeds, and from other partners like these."
    )
    return Section(
        "Performance profile, with intervals over partners and seeds", [grid, chart] if rows else [], explanation
    )
