"""What a benchmark finds."""

from dataclasses import dataclass, field
from typing import Any

from hm_envs.games.state import State

Interval = tuple[float, float]  # 95%
NO_MOVE, FORFEIT = -1, "(no legal answer)"  # in place of an action and its name, when a text agent ran out of tries
POSITIONS = "positions"  # in place of a partner's name, for the set of positions


@dataclass(frozen=True)
class Mistake:
    """A position where the agent gives away some of the ceiling."""

    state: State
    move: str  # the agent's costliest move there
    better: str
    move_value: float  # the win probability after each, with the best play in that seat from then on
    better_value: float
    reached: float  # the share of games that get there
    loss: float  # what this position takes from the score


@dataclass(frozen=True)
class Score:
    win_probability: float
    ceiling: float | None  # None beside a partner with memory
    pace: float
    method: str  # "exact" or "sampled"
    # The rest is for sampled scores. The plain figures count wins, and leave the luck in.
    games: int | None = None
    interval: Interval | None = None
    plain_win_rate: float | None = None
    plain_interval: Interval | None = None
    mistakes: tuple[Mistake, ...] = field(default=(), repr=False)
    forfeits: int = 0  # the games lost because a text agent gave no legal answer

    @property
    def share(self) -> float | None:
        return self.win_probability / self.ceiling if self.ceiling else None

    @property
    def share_interval(self) -> Interval | None:
        if not (self.ceiling and self.interval):
            return None
        return self.interval[0] / self.ceiling, self.interval[1] / self.ceiling


@dataclass(frozen=True)
class Row:
    agent: str
    partner: str  # "self" is the agent in every seat
    group: str  # "self", "noisy", "test", "train", "cross-play" or "other"
    players: int
    rules: dict[str, Any]  # those that differ from the published ones
    score: Score
    perfect_share: float | None  # what `perfect` gets in the agent's place


@dataclass(frozen=True)
class Summary:
    """One agent over the partners of one group, at one player count."""

    agent: str
    group: str
    players: int
    partners: int
    mean_share: float
    mean_interval: Interval | None
    worst_share: float
    worst_partner: str
    perfect_mean_share: float
    perfect_worst_share: float
    method: str = "exact"  # "sampled" if any of the rows is


@dataclass(frozen=True)
class SeedSummary:
    """Several training seeds of one agent, by their interquartile mean."""

    agent: str
    group: str
    players: int
    rules: dict[str, Any]
    measure: str  # "win_probability" in every seat, "mean_share" beside partners
    seeds: int
    interquartile_mean: float
    interval: Interval


@dataclass(frozen=True)
class Failure:
    """An agent that raised or gave an answer that can't be played. The message shows the position."""

    agent: str
    partner: str
    players: int
    message: str


@dataclass(frozen=True)
class Pending:
    """A row that a text agent's service left unfinished.

    It gets no score. A longer game makes more calls and so meets more errors, which makes the finished ones no fair
    sample.
    """

    agent: str
    partner: str
    players: int
    rules: dict[str, Any]
    pending: int  # games, or positions
    total: int
    message: str


@dataclass(frozen=True)
class PositionScore:
    """One agent on a frozen set of positions."""

    agent: str
    positions: int
    value_lost: float  # the mean win probability that its moves give away
    best_moves: float  # the share of its moves that give nothing away
    illegal: int  # a text agent's answers that named no legal move, each of which loses the position's whole value
    method: str  # "exact" from its probabilities, or "answered" from one move in each
    random_value_lost: float
    losses: tuple[float, ...] = field(repr=False)  # in the set's order, for paired comparisons
    mistakes: tuple[Mistake, ...] = field(repr=False)
