"""The events that each of a person's requests adds to a history. These functions store nothing and solve nothing."""

from collections.abc import Mapping
from typing import Any

from hm_envs.engine.state import State
from hm_envs.errors import IllegalMoveError
from hm_envs.playtest.cautions import odd_decks
from hm_envs.playtest.seats import advisers, take_back_to
from hm_envs.records import events as e
from hm_envs.records.errors import DoubtError, SeatError, TableError
from hm_envs.records.history import History
from hm_envs.records.limits import BREAK_SECONDS
from hm_envs.records.steps import position, with_deal_of


def move_name(history: History, move: str) -> str:
    """The move's own spelling."""
    names = history.game.action_names
    if (number := history.state._read(move[:100])) >= len(names):
        raise TableError("nothing is being drawn now")
    return names[number]


def move(history: History, seat: int, name: str, now: float, objection: e.Objection | None) -> list[e.Event]:
    """A legal move. It is a proposal while an AI may speak up, and a decision once one has."""
    seconds = _thinking_time(history, now)
    if history.proposal and history.objection:
        before = history.proposal.seconds
        seconds = None if seconds is None or before is None else round(min(seconds + before, BREAK_SECONDS), 2)
        return [e.Move(seat=seat, move=name, seconds=seconds, heeded=name == history.objection.move)]
    proposal = [e.Proposal(seat=seat, move=name, seconds=seconds)] if advisers(history) else []
    return [*proposal, objection or e.Move(seat=seat, move=name, seconds=seconds)]


def attempt(history: History, seat: int, name: str, error: IllegalMoveError) -> list[e.Event]:
    last = next(reversed(history.events), None)
    repeated = isinstance(last, e.Attempt) and last.move == name  # as by a double click
    return [] if repeated else [e.Attempt(seat=seat, move=name, rule=error.rule)]


def draw(history: History, text: str) -> list[e.Event]:
    game, possible = history.game, history.state.chance_outcomes()
    if not possible:
        raise TableError("nothing is being drawn now")
    outcome = text if text in game.chance_names else game.presenter.read_draw(text[:200])
    if outcome in possible:
        return [e.Draw(outcome=outcome, entered=True)]
    drawn, *others = (name.partition(" ")[2] for name in (outcome, *possible))
    listed = " or ".join(others[:3]) + (" ..." if len(others) > 3 else "")
    if history.could_draw(outcome):
        raise IllegalMoveError(f"by the deck's counts, no {drawn} is left: it can be {listed}", "deck")
    if game.deck_keys:
        reason = "from another deck"
    else:
        reason = "not a deal of these rules" if game.deal_keys else "not possible now"
    raise IllegalMoveError(f"{drawn} is {reason}: it can be {listed}", "chance")


def correction(history: History, table: Mapping[str, Any]) -> list[e.Event]:
    history.check_dealt()
    state, presenter = position(history.game, table), history.game.presenter
    if (deal := presenter.deal_shown(state.row)) and deal != presenter.deal_shown(history.state.row):
        presenter.read_draw(deal)  # which refuses a deal that these rules lack
    if state == history.state:
        return []
    if state == with_deal_of(state, history.state) and (kept := _ruled_out(history, state)) is not None:
        mended = with_deal_of(state, history.state_after(kept))
        return [e.TakeBack(steps=kept, ruled_out=True), e.Correction(table=mended.public_state())]
    return [e.Correction(table=state.public_state())]


def _ruled_out(history: History, corrected: State) -> int | None:
    """The first step that this deal forbids, of the AIs' moves that no person has built on. The AI chooses again."""
    first = None
    for place in reversed(range(history.copied, len(history.steps))):
        step = history.steps[place]
        if isinstance(step.event, e.Move) and not history.by_person(step.event):
            first = first if step.event.move in with_deal_of(corrected, step.before).legal_moves() else place
        elif not step.mends_deal:
            break
    return first


def recount(history: History, counts: Mapping[str, int], sure: bool) -> list[e.Event]:
    event = e.make(e.Recount, counts=counts)
    if (doubt := odd_decks(history.then([event]).game, history.game)) and not sure:
        raise DoubtError(doubt)
    return [event]


def rating(history: History, score: int, text: str, by: int | None) -> list[e.Event]:
    new = e.make(e.Rating, seat=by, score=score, text=text.strip())
    saved = [] if history.status == "playing" else history.latest_ratings(history.endings)
    return [] if any(old.model_copy(update={"at": 0.0}) == new for old in saved) else [new]


def take_back(history: History, by: int | None) -> list[e.Event]:
    if (steps := take_back_to(history, by)) is not None:
        return [e.TakeBack(seat=by, steps=steps)]
    if take_back_to(history, None) is None:
        raise TableError("there is nothing to take back")
    raise SeatError("only the seat that made the last move can take it back")


def note(history: History, text: str, by: int | None, move: int | None, version: int | None) -> list[e.Event]:
    if not text.strip():
        raise TableError("the note is empty")
    if move is None and (undone := _move_just_undone(history)):
        move, version = undone
    number = history.moves if move is None else move
    if version is None and number > history.moves:
        raise TableError(f"there is no move {number} yet")
    serial = history.serial_of(number, history.version if version is None else version)
    new = e.make(e.TesterNote, seat=by, move=number, serial=serial, text=text.strip())
    # A page whose answer was lost sends it again.
    again = version is not None and any(old.model_copy(update={"at": 0.0}) == new for old in history.events[version:])
    return [] if again else [new]


def _move_just_undone(history: History) -> tuple[int, int] | None:
    """The number of the person's move that was just taken back, and a version at which it stood."""
    for undone in history.undone[-1:]:
        if isinstance(first := undone.steps[0].event, e.Move) and history.by_person(first):
            return undone.moves_before + 1, undone.version
    return None


def _thinking_time(history: History, now: float) -> float | None:
    since = max((event.at for event in history.events if isinstance(event, e.Change | e.Resume)), default=0)
    seconds = now - max(since, history.setup.at)
    return round(max(0.0, seconds), 2) if seconds <= BREAK_SECONDS else None
