"""Moves that were refused, and which of them were really illegal once people had mended what they mistyped."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hm_envs.engine.state import State
from hm_envs.records import events as e
from hm_envs.records.steps import with_deal_of


class Refused(NamedTuple):
    event: e.Attempt
    moves: int  # that stood then
    state: State  # of that decision, as last mended
    settled: bool = False  # a person has moved since, or taken a move back, so later positions are other decisions


def mended(attempts: Sequence[Refused], moves: int, state: State) -> tuple[Refused, ...]:
    """A decision that comes round again, after other cards were entered or a correction, is as the board had it."""
    return tuple(
        own._replace(state=state) if not own.settled and (own.moves, own.event.seat) == (moves, state.seat) else own
        for own in attempts
    )


def settled(attempts: Sequence[Refused]) -> tuple[Refused, ...]:
    return tuple(own._replace(settled=True) for own in attempts)


def rules_broken(attempts: Sequence[Refused], now: State) -> Iterator[str]:
    """The rule that each attempt broke on the printed board, whose deal `now` shows. Some broke none."""
    for own in attempts:
        state, move = with_deal_of(now, own.state), own.event.move
        if state.seat is None or move not in state.game.action_names:
            yield own.event.rule
        elif move not in state.legal_moves():
            yield state.game.presenter.refusal(state.row, state.game.action_names.index(move)).rule
