"""Two recipes of a sweep set against each other, seed by seed."""

from hm_envs._settings import unknown
from hm_envs.benchmark.comparisons import SHARE, WINS, Comparison
from hm_envs.errors import SettingsError
from hm_envs.evaluation.statistics import Figure, paired
from hm_envs.sweeps.data import GroupRow, SweepData
from hm_envs.sweeps.ranking import rankings, standing


def compare(data: SweepData, first: GroupRow, second: GroupRow, partner: str | None = None) -> Comparison | None:
    """None with fewer than two seeds of either, which can't tell a recipe from its luck."""
    if partner is not None and partner not in (both := first["scores"].keys() & second["scores"].keys()):
        raise SettingsError(unknown("partner", partner, sorted(both)))
    own, other = standing(first, partner), standing(second, partner)
    if (own.partner, own.is_share, bool(first["scores"])) != (other.partner, other.is_share, bool(second["scores"])):
        return None

    def figures(group: GroupRow) -> list[list[Figure]]:
        runs = [run for run in data["runs"] if run["name"] == group["name"]]
        if not group["scores"]:
            return [[Figure(run["win_rate"])] for run in runs]
        scores = [run["scores"][own.partner] for run in runs if run["scores"]]
        return [[Figure((score["share"] or 0) if own.is_share else score["win_probability"])] for score in scores]

    sides = figures(first), figures(second)
    if min(map(len, sides)) < 2:
        return None
    measure = SHARE if own.is_share else WINS
    return Comparison.of(paired(*sides), first["name"], second["name"], own.partner, measure, 1, sides)


def with_the_best(data: SweepData) -> list[Comparison]:
    found = (compare(data, best.group, each.group) for best, *rest in rankings(data["groups"]) for each in rest)
    return [each for each in found if each]
