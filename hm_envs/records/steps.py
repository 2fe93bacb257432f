"""The moves, draws and corrections of a game, and how a later correction or recount mends the earlier ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from hm_envs._settings import unknown
from hm_envs.engine.game import Game
from hm_envs.engine.state import State
from hm_envs.errors import HmEnvsError, PositionError
from hm_envs.records import events as e
from hm_envs.records.errors import SeatError, TableError

StepEvent = e.Move | e.Draw | e.Correction


@dataclass(frozen=True, eq=False)
class Step:
    event: StepEvent
    before: State
    after: State
    serial: int = 0  # of a move, among all that were ever played
    dispute: tuple[e.Proposal, e.Objection] | None = None  # what a move decided
    void: bool = False  # it can't have happened so, as a later correction showed
    mends_deal: bool = False  # a correction that changed nothing but the deal
    changes: str = ""  # what a correction changed when it was made, in words

    @cached_property
    def role(self) -> str:
        return self.before.game.presenter.role(self.before.row)

    @cached_property
    def effect(self) -> str:
        game = self.before.game
        if not isinstance(self.event, e.Move) or self.void:
            return ""
        return game.presenter.effect(self.before.row, game.action_names.index(self.event.move))


def played(before: State, event: StepEvent | e.Proposal) -> State:
    """The position after it. Raises if it can't follow."""
    if isinstance(event, e.Correction):
        return position(before.game, event.table)
    after, game = before.copy(), before.game
    name, names = (event.outcome, game.chance_names) if isinstance(event, e.Draw) else (event.move, game.action_names)
    if name not in names:
        raise TableError(unknown(event.kind, name, names[:40]))
    after.apply(name)
    if not isinstance(event, e.Draw) and event.seat != before.seat:
        raise SeatError(f"it is seat {(before.seat or 0) + 1}'s decision, not seat {event.seat + 1}'s")
    return after


def position(game: Game, table: Mapping[str, Any]) -> State:
    """A position from the host. Whose turn it is follows from the rest."""
    try:
        return game.state_from({key: value for key, value in table.items() if key != "seat"})
    except (TypeError, AttributeError):
        raise PositionError(f"not a position of {game.title}: a value is of the wrong kind") from None


def recounted(steps: Sequence[Step], game: Game) -> tuple[Step, ...]:
    """The same steps with other decks. Those that don't fit are void if a correction has replaced them since."""
    done: list[Step] = []
    start, state = 0, game.initial_state()
    ends = [place for place, step in enumerate(steps) if isinstance(step.event, e.Correction)]
    for end in (*ends, len(steps)):
        part = []
        try:
            for old in steps[start:end]:
                part.append(replace(old, before=state, after=(state := played(state, old.event)), void=False))
        except HmEnvsError as error:
            if end == len(steps):
                raise TableError(f"those counts don't fit the cards seen so far: {error}") from None
            part = [replace(old, void=True) for old in steps[start:end]]
            state = State(game, part[-1].after.row)  # only to stand before the correction
        done += part
        start = end
    return tuple(done)


def with_deal_of(now: State, state: State) -> State:
    """The same position under the deal that `now` shows."""
    deal, own = (each.game.presenter.deal_shown(each.row) for each in (now, state))
    if deal is None or own in (None, deal):
        return state
    return position(now.game, state.public_state() | {key: now.public_state()[key] for key in now.game.deal_keys})


def redealt(steps: Sequence[Step], now: State) -> tuple[Step, ...]:
    """The steps as they went under the deal that `now` shows, which a correction may have changed."""
    shown = now.game.presenter.deal_shown
    deal = shown(now.row)
    # Even where this is the deal that was first entered, some steps may have been played under another.
    if deal is None or all(shown(step.after.row) == deal for step in steps if not isinstance(step.event, e.Move)):
        return tuple(steps)
    done = []
    for step in steps:
        before, after, event = with_deal_of(now, step.before), with_deal_of(now, step.after), step.event
        if isinstance(event, e.Draw):
            event = event.model_copy(update={"outcome": deal})
        elif isinstance(event, e.Correction):
            event = event.model_copy(update={"table": after.public_state()})
        void = isinstance(event, e.Move) and event.move not in before.legal_moves()
        mends_deal = isinstance(event, e.Correction) and before == after
        done.append(replace(step, event=event, before=before, after=after, void=void, mends_deal=mends_deal))
    return tuple(done)
