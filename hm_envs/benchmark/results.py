"""What a benchmark finds."""

from dataclasses import dataclass, field
from typing import Any

from hm_envs.agents.interface import HEED
from hm_envs.evaluation.scores import Interval, Mistake, MistakeKind, Score

POSITIONS = "positions"  # in place of a partner's name, for the set of positions
UNLOADED = "loading"  # and for an agent whose file is damaged


@dataclass(frozen=True)
class Row:
    agent: str
    partner: str  # "self" is the agent in every seat
    group: str  # "self", "noisy", "test", "habits", "train", "cross-play" or "other"
    players: int
    rules: dict[str, Any]  # those that differ from the published ones
    score: Score
    perfect_share: float | None  # of `perfect` in the agent's place. It can't advise, so its ceiling has no advice
    advice: int = 0  # how often the agent could speak up in a game
    heed: float = HEED
    together: int = 0  # the games that it had already played with these partners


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
    together: int = 0
    perfect_share_beside_worst: float | None = None  # beside `worst_partner`, who need not be its own worst


@dataclass(frozen=True)
class SeedSummary:
    """Several training seeds of one agent, by the interquartile mean of all their scores in one group."""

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
class TokensUsed:
    """By one text agent, in every call whose service counted them, including those of a run that this one resumed."""

    agent: str
    calls: int
    prompt: int
    completion: int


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
    mistake_kinds: tuple[MistakeKind, ...] = field(default=(), repr=False)
