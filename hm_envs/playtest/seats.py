"""Whose turn it is at a table, and what each seat may do."""

from hm_envs.records import events as e
from hm_envs.records.errors import SeatError, TableError
from hm_envs.records.history import History

WATCHER = -1  # a `by` that holds no seat


def ai_to_move(history: History) -> bool:
    return history.deciding is not None and history.setup.seats[history.deciding].agent is not None


def deciding_person(history: History, by: int | None) -> int:
    """The deciding seat, if it is a person's and `by` may act for it."""
    if (seat := history.deciding) is None:
        status = history.status
        raise TableError("enter what was drawn first" if status == "playing" else f"the game is over: it was {status}")
    if ai_to_move(history) or by not in (None, seat):
        raise SeatError(f"it is {history.names[seat]}'s decision")
    return seat


def advisers(history: History) -> list[tuple[int, int]]:
    """The AI seats that may still speak up, clockwise from the deciding seat, each with its advice left."""
    seats = [(seat, left) for seat, left in history.advice_left().items() if left > 0]
    return sorted(seats, key=lambda item: (item[0] - (history.deciding or 0)) % history.game.players)


def yet_to_rate(history: History) -> list[int]:
    """The people who haven't rated this ending, in the order in which one screen asks them."""
    if history.status == "playing":
        return []
    rated = {rating.seat for rating in history.latest_ratings(history.endings)}
    return [place for place, seat in enumerate(history.setup.seats) if not seat.agent and place not in rated]


def take_back_to(history: History, by: int | None) -> int | None:
    """How many steps would stand after a take-back by this seat. None if it can't take anything back."""
    for place in reversed(range(history.copied, len(history.steps))):
        if history.by_person((step := history.steps[place]).event):
            own = step.event.seat == by if isinstance(step.event, e.Move) else isinstance(step.event, e.Draw)
            return place if by is None or (own and by != WATCHER) else None
    return None
