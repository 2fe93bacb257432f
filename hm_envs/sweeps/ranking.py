"""Which recipe of a sweep did best."""

from collections.abc import Sequence
from dataclasses import dataclass

from hm_envs.benchmark.suite import SELF
from hm_envs.reporting.wording import changes
from hm_envs.sweeps.data import GroupRow, OverSeeds


@dataclass(frozen=True)
class Standing:
    """The figure that a group is ranked by: its first score, or else the end of its curve."""

    group: GroupRow
    figure: OverSeeds
    partner: str
    is_share: bool


def standing(group: GroupRow, partner: str | None = None) -> Standing:
    if not group["scores"]:
        return Standing(group, group["curve"][-1]["win_rate"], group["curve_partner"], False)
    score = group["scores"][partner := partner or next(iter(group["scores"]))]
    share = None if partner.lower() == SELF else score["share"]
    return Standing(group, share or score["win_probability"], partner, share is not None)


def rankings(groups: Sequence[GroupRow]) -> list[list[Standing]]:
    """Only groups that were measured alike, under the same rules, are ranked together. The best comes first."""
    alike: dict[tuple[str, int | None, str, bool], list[Standing]] = {}
    for each in map(standing, groups):
        measured = changes(each.group["rules"]), each.group["players"], each.partner, each.is_share
        alike.setdefault(measured, []).append(each)
    return [sorted(ranked, key=lambda each: -each.figure["value"]) for ranked in alike.values()]


def winners(ranked: Sequence[Standing]) -> list[GroupRow]:
    """Nobody, if all are level."""
    best = [each.group for each in ranked if each.figure["value"] >= ranked[0].figure["value"] * (1 - 1e-9)]
    return best if len(best) < len(ranked) else []
