"""The figures of a balance report, as its JSON has them. docs/formats.md lists the keys.

The JSON calls a simulated player a `table`, since it sits in every seat, and an ablation a `part`.
"""

from collections.abc import Mapping
from typing import NotRequired, TypedDict

from hm_envs.jobs.report import JobsData
from hm_envs.modelling.prediction import Prediction

Rules = Mapping[str, object]


class Wins(TypedDict):
    win_probability: dict[str, float]  # by simulated player
    expected_finish: float  # of perfect play, with a loss as one past the deadline


def finish_when_won(row: Wins, deadline: int) -> float | None:
    """Perfect play's average finish over the games that it wins. None if they are too few to tell it from rounding."""
    wins = row["win_probability"]["perfect"]
    return deadline + 1 - (deadline + 1 - row["expected_finish"]) / wins if wins > 1e-11 else None


class DealRow(Wins):
    deal: str
    probability: float


class SlipsRow(TypedDict):
    """The wins when only the decisions of one role, seat or turn are fallible."""

    name: str | int
    win_probability: dict[str, float]


class SampledEndings(TypedDict):
    win_probability: float
    wins_at: dict[str, float]
    losses_at: dict[str, float]
    finish_when_won: float | None
    progress_when_lost: float | None
    moves: float


class Endings(SampledEndings):
    moves_after_lost: float | None
    decisions: dict[str, float]
    decisions_by_role: dict[str, dict[str, float]]
    decisions_by_seat: list[dict[str, float]]


def mean_progress(endings: SampledEndings) -> float:
    """How far the average game gets. A win is all the way."""
    wins = endings["win_probability"]
    return wins + (1 - wins) * (endings["progress_when_lost"] or 0)


class Measures(Wins):
    """The optional keys are there if the job asked for them."""

    strands: NotRequired[bool]  # with moves forbidden: whether some decision has no other
    tables: NotRequired[dict[str, Endings]]
    deals: NotRequired[list[DealRow]]
    without: NotRequired[dict[str, float]]
    roles: NotRequired[list[SlipsRow]]
    seats: NotRequired[list[SlipsRow]]
    turns: NotRequired[list[SlipsRow]]


class DealEffect(TypedDict):
    hardest: float
    easiest: float
    explained: float | None  # the share of the outcome's variance that lies between deals


class AblationRow(Wins):
    name: str
    finish_when_won: float | None
    before: Wins  # for the same deals, with nothing taken out
    deals_compared: int | None
    deals_with_another_finish: int | None
    strands: bool  # a table can be left with no move, which counts as a loss


class MixRow(Measures):
    name: str
    rules: Rules


class StudyData(TypedDict):
    tables: dict[str, Endings]
    deals: list[DealRow]
    without: dict[str, float]
    roles: list[SlipsRow]
    seats: list[SlipsRow]
    turns: list[SlipsRow]
    deal_effect: dict[str, DealEffect]
    parts: list[AblationRow]
    mixes: list[MixRow]


class Change(TypedDict):
    """One table's figures less those under the starting rules. A sampled one has 95% intervals, paired by deal."""

    win_probability: float
    interval: list[float] | None
    progress: float | None
    progress_interval: list[float] | None


class SampledPart(TypedDict):
    name: str
    win_probability: dict[str, float]
    difference: dict[str, Change]


class SampledStudy(TypedDict):
    tables: dict[str, SampledEndings]
    parts: list[SampledPart]


class VariantRow(Wins):
    """In a sampled one, search stands in for perfect play, under the same keys."""

    name: str
    rules: Rules
    changes: int
    method: str  # "exact" or "sampled"
    winnable: bool | None  # None if no sampled game was won
    interval: dict[str, list[float]] | None  # 95%, by table
    progress: dict[str, float]
    progress_interval: dict[str, list[float]] | None
    difference: dict[str, Change]
    finish_when_won: float | None
    rules_file: str
    predictions: NotRequired[dict[str, Prediction]]
    with_advice: NotRequired[dict[str, list[float]]]


class ClosestRow(TypedDict):
    name: str
    rules: Rules
    changes: int
    rules_file: str
    win_probability: float
    off_by: float


class TargetData(TypedDict):
    table: str
    win_probability: float
    closest: list[ClosestRow]


class RungRow(TypedDict):
    name: str  # such as "easy"
    table: str
    target: float
    variant: str  # the name of its row
    step: Rules  # what it changes in the rung before, or for the first in the starting rules
    rules: Rules
    rules_file: str
    win_probability: float
    off_by: float


class BalanceData(JobsData):
    players: int
    rules: Rules
    tables: list[str]  # the designer's own
    advice: int
    heed: float
    variants: list[VariantRow]
    games: int  # that each sampled table plays
    seed: int
    effort: int | None  # of the search, if any variant was sampled
    targets: list[TargetData]
    target: TargetData | None  # the last of them
    ladder: list[RungRow]  # the easiest first
    study: StudyData | None
    sampled_study: SampledStudy | None
