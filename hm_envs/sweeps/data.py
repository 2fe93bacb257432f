"""The figures of a sweep, as its JSON has them. docs/formats.md lists the keys."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict

from hm_envs.jobs.report import JobsData


class CurvePoint(TypedDict):
    steps: int
    seconds: float
    win_rate: float


class Trained(TypedDict):
    """A training job's saved result."""

    curve: list[CurvePoint]


class PartnerScore(TypedDict):
    win_probability: float
    share: float | None
    pace: float
    progress: NotRequired[float]  # under rules that can't be solved
    method: str


class Scored(TypedDict):
    """A scoring job's saved result, with a score for each partner."""

    scores: list[PartnerScore]


class RunRow(CurvePoint):
    name: str
    seed: int
    policy: str
    scores: dict[str, PartnerScore]


class OverSeeds(TypedDict):
    value: float
    interval: list[float] | None
    seeds: int


class GroupPoint(TypedDict):
    steps: int
    win_rate: OverSeeds


class GroupScore(TypedDict):
    win_probability: OverSeeds
    share: OverSeeds | None
    pace: OverSeeds
    progress: NotRequired[OverSeeds]
    method: str


class GroupRow(TypedDict):
    name: str
    label: str
    recipe: str
    settings: Mapping[str, object]
    players: int | None
    rules: Mapping[str, object]
    seeds: list[int]
    seconds: float
    curve_partner: str
    curve: list[GroupPoint]
    scores: dict[str, GroupScore]


class SweepData(JobsData):
    groups: list[GroupRow]
    runs: list[RunRow]
