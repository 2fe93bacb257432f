"""A score, exact or sampled, and the mistakes behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from hm_envs.agents.interface import NO_PROPOSAL
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.engine.state import State
from hm_envs.play.match import NO_MOVE

METHODS = ("auto", "exact", "sampled")
Interval = tuple[float, float]  # 95%
FORFEIT = "(no legal answer)"  # in place of a move's name, when a text agent ran out of tries
MISTAKES = 3  # of each kind, kept for each score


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
    kind: Literal["move", "silence", "objection"] = "move"  # its own move, or its answer to a partner's proposal
    proposal: str | None = None
    advice_left: int = 0


@dataclass(frozen=True)
class MistakeKind:
    """All the mistakes in which one sort of move was made, or let pass, or advised, where another was better."""

    kind: str  # as a `Mistake`'s
    move: str
    better: str
    loss: float  # what they take from the score together
    example: Mistake | None = field(repr=False, compare=False)  # only the costliest kinds have one


@dataclass(frozen=True)
class AdviceValue:
    """The game with this much advice. The step from one to the next is what a further piece is worth."""

    advice: int
    ceiling: float
    win_probability: float | None  # known where the score is exact


@dataclass(frozen=True)
class Score:
    win_probability: float
    ceiling: float | None  # None beside a partner with memory, and under rules that can't be solved
    pace: float
    method: str  # "exact" or "sampled"
    # The rest is for sampled scores. The plain figures count wins, and leave the luck in.
    games: int | None = None
    interval: Interval | None = None
    plain_win_rate: float | None = None
    plain_interval: Interval | None = None
    mistakes: tuple[Mistake, ...] = field(default=(), repr=False)
    forfeits: int = 0  # the games lost because a text agent gave no legal answer
    advice_spent: float = 0.0  # pieces a game, while it can still be won
    results: Sequence[float] = field(default=(), repr=False, hash=False)  # each sampled game's, for paired comparisons
    by_advice: tuple[AdviceValue, ...] = field(default=(), repr=False)
    # How far its games got, from 0 to 1. It is given for rules that can't be solved, if their rulebook says.
    progress: float | None = None
    progress_interval: Interval | None = None
    progress_results: Sequence[float] = field(default=(), repr=False, hash=False)
    mistake_kinds: tuple[MistakeKind, ...] = field(default=(), repr=False)

    @property
    def share(self) -> float | None:
        return self.win_probability / self.ceiling if self.ceiling else None

    @property
    def share_interval(self) -> Interval | None:
        if not (self.ceiling and self.interval):
            return None
        return self.interval[0] / self.ceiling, self.interval[1] / self.ceiling


def best_actions(values: Array, proposals: Array) -> Array:
    """For each row of values. A proposal that is as good as any is best let pass."""
    proposed = values[np.arange(len(values)), proposals]
    sound = (proposals != NO_PROPOSAL) & np.isclose(proposed, values.max(axis=1), rtol=1e-9, atol=0)
    return np.where(sound, proposals, values.argmax(axis=1))


def mistake(
    game: Game,
    row: Array,
    values: Array,
    action: int,
    reached: float,
    loss: float,
    proposal: int = NO_PROPOSAL,
    advice_left: int = 0,
) -> Mistake:
    """`values` has the worth of each action that the agent could have taken."""
    better, names = int(best_actions(values[None], np.array([proposal]))[0]), game.action_names
    said, value = (FORFEIT, 0.0) if action == NO_MOVE else (names[action], float(values[action]))
    figures = (State(game, row), said, names[better], value, float(values[better]), reached, loss)
    if proposal == NO_PROPOSAL:
        return Mistake(*figures, advice_left=advice_left)
    return Mistake(*figures, "silence" if action == proposal else "objection", names[proposal], advice_left)
