"""What a review holds: a frame for each move, with its figures."""

from typing import TypedDict

from hm_envs.playtest import view
from hm_envs.records import events as e
from hm_envs.records.history import History
from hm_envs.records.summary import SeatEntry


class Figures(TypedDict):
    """All are None until the deal is known."""

    # The chance to win with perfect play: before the move, after it, and after its draws.
    before: float | None
    after_move: float | None
    chance: float | None
    # The two parts of that change. A decision is never above 0, and is None where no move is judged.
    decision: float | None
    luck: float | None
    better: str | None  # a best move, if this wasn't one
    # In the review's `unit`, where the win is certain.
    slack: float | None
    slack_spent: float | None


class Frame(Figures):
    """Frame 0 is the deal. Each later one is a move or a correction, with the draws after it."""

    kind: str  # deal, move or correction
    number: int  # of the move
    steps: int  # the length of the log after it
    seat: int | None
    by: SeatEntry | None  # who made the move
    role: str | None
    move: str | None
    effect: str | None
    explanation: str | None
    objection: view.Dispute | None
    withdrawn: list[view.Withdrawn]  # those that were raised at the position after it
    seconds: float | None
    draws: list[str]
    notes: list[view.NoteLine]
    comment: str  # a sentence or two that says all of the figures
    board: view.Board  # after it


class Totals(TypedDict):
    """The first three add up to the whole change in the chance to win."""

    decision: float
    luck: float
    corrections: float
    slack_spent: float


class Review(view.GameHeader):
    frames: list[Frame]
    unit: str
    solved: bool
    estimated: bool  # the figures are a search's, since the rules are too large to solve
    caveat: str
    help: dict[str, int]
    totals: Totals
    slipped: int | None  # the frame at which the last chance went
    costliest: int | None  # and that of the move that cost most
    decisive: int  # and the one to look at first
    verdict: list[str]


def groups(history: History) -> list[tuple[int, int]]:
    """Where each frame's steps start and end."""
    starts = [i for i, step in enumerate(history.steps) if not isinstance(step.event, e.Draw)]
    return list(zip([0, *starts], [*starts, len(history.steps)], strict=True))


def blank() -> Figures:
    return Figures(
        before=None, after_move=None, chance=None, decision=None, luck=None, better=None, slack=None, slack_spent=None
    )


def move_named(frame: Frame) -> str:
    assert frame["by"]
    return f"move {frame['number']}, {frame['by']['name']}'s '{frame['move']}'"
