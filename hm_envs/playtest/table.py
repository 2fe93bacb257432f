"""One game in play: the model behind both front ends."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from hm_envs.engine.game import Game
from hm_envs.engine.state import State
from hm_envs.errors import HmEnvsError, IllegalMoveError, TooLargeError
from hm_envs.evaluation.move_values import MoveValue
from hm_envs.playtest import commentary, reasons, view
from hm_envs.playtest.ai import AiSeat
from hm_envs.playtest.analysis import review
from hm_envs.playtest.catalog import AgentCatalog
from hm_envs.playtest.cautions import UNWINNABLE
from hm_envs.playtest.earlier_games import earlier_games
from hm_envs.playtest.values import Values, values_for
from hm_envs.records import events as e
from hm_envs.records.database import Database
from hm_envs.records.errors import DamagedGameError, DatabaseError, SeatError, StaleError, TableError
from hm_envs.records.history import History
from hm_envs.records.limits import BREAK_SECONDS
from hm_envs.records.steps import position

WATCHER = -1  # a `by` that holds no seat


class Table:
    """Get one from a `GameStore`. Threads may share it.

    Show `view()`, and pass its `version` back with each request. If the position has changed since, the request gets a
    StaleError; notes and the like raise the version without making an older one stale. `by` is the seat that asks, or
    None for someone who may act for every person, as on a shared screen. A call that returns is on the disk. One that
    raises an HmEnvsError changed nothing, except that an illegal move is recorded as an attempt.

    While `ai_to_move`, call `play_ai()`. Once the game is over, call `judge()`. Those two, `hint`, `advise`, `review`
    and `prepare` may solve, as may `move` where the AIs speak up, so a server runs them on other threads. They hold up
    no other call.
    """

    def __init__(self, database: Database, catalog: AgentCatalog, history: History) -> None:
        self.history, self.id = history, history.setup.id
        self._database, self._catalog = database, catalog
        self._lock, self._thinking = threading.Lock(), threading.Lock()
        self._ais: dict[int, AiSeat] = {}
        self._solving: tuple[Game, Values] | None = None  # kept, so that a refusal is remembered
        self._shown: tuple[History, view.View] | None = None
        self._unwinnable: Game | None = None  # the dealt rules, once `prepare` has found them so

    @property
    def version(self) -> int:
        return self.history.version

    @property
    def game(self) -> Game:
        return self.history.game

    @property
    def over(self) -> bool:
        return self.history.status != "playing"

    @property
    def ai_to_move(self) -> bool:
        return _ai_label(self.history) is not None

    @property
    def unwinnable(self) -> bool:
        return self._unwinnable is not None and self._unwinnable == self.history.dealt_game

    def view(self, by: int | None = None) -> view.View:
        """Its parts are shared between callers, so don't change them."""
        history, shown = self.history, self._shown
        if shown is None or shown[0] is not history:
            shown = self._shown = history, view.view(history)
        seen, seat = shown[1].copy(), history.deciding
        seen["can_move"] = seat is not None and _ai_label(history) is None and by in (None, seat)
        # The host of a table on separate devices moves for nobody, but may take back for anybody.
        kept = None if history.abandoned else _take_back_to(history, None if by == WATCHER else by)
        seen["can_take_back"], seen["take_back"] = kept is not None, [] if kept is None else seen["log"][kept:]
        if not seen["can_move"]:
            seen["hint"] = seen["advice"] = None
        if by not in (None, WATCHER):
            seen["notes"] = [note for note in seen["notes"] if note["seat"] == by]
            seen["ratings"] = [rating for rating in seen["ratings"] if rating["seat"] == by]
        if self.unwinnable:
            text = "No play can win this deal under these rules." if history.game.deal_keys else UNWINNABLE
            seen["cautions"] = [text, *seen["cautions"]]
        return seen

    def refresh(self) -> None:
        """Catch up with what other processes have stored."""
        with self._lock:
            self._catch_up()

    # Quick requests.

    def move(self, version: int, move: str, by: int | None = None) -> None:
        """A person's move, with the draws after it. Raises IllegalMoveError or UnknownMoveError with the reason.

        While an AI may speak up, it is a proposal. If one objects, nothing is played, and the next `move` is the
        decision: the proposal again, or the advice.
        """

        def play(history: History) -> list[e.Event]:
            seat, name = _person(history, by), _name(history, move)
            try:
                history.state.copy().apply(name)
            except IllegalMoveError as error:
                refused.append(error)
                last = next(reversed(history.events), None)
                repeated = isinstance(last, e.Attempt) and last.move == name  # as by a double click
                return [] if repeated else [e.Attempt(seat=seat, move=name, rule=error.rule)]
            seconds = _thinking_time(history, asked)
            if history.proposal and history.objection:
                before = history.proposal.seconds
                seconds = None if seconds is None or before is None else round(min(seconds + before, BREAK_SECONDS), 2)
                return [e.Move(seat=seat, move=name, seconds=seconds, heeded=name == history.objection.move)]
            proposal = [e.Proposal(seat=seat, move=name, seconds=seconds)] if _listeners(history) else []
            return [*proposal, objection or e.Move(seat=seat, move=name, seconds=seconds)]

        refused: list[IllegalMoveError] = []
        asked, objection = time.time(), self._objection(version, move, by) if self.history.setup.advice else None
        self._append(version, play)
        if refused:
            raise refused[0]

    def _objection(self, version: int, move: str, by: int | None) -> e.Objection | None:
        """That of the first AI, clockwise from the deciding seat, that has one."""
        self.refresh()
        history = _current(self.history, version)
        _person(history, by)
        state, name, names = history.state, _name(history, move), history.game.action_names
        if history.objection or name not in state.legal_moves() or len(state.legal_moves()) == 1:
            return None
        values = self._values(history)
        with self._thinking:
            for seat, left in _listeners(history):
                advice = names[self._ai(history, seat).advise(_sound(history), values, names.index(name), left)]
                if advice != name:
                    return e.Objection(
                        seat=seat, move=advice, text=reasons.for_objection(state, name, advice, self._judge(history))
                    )
        return None

    def enter(self, version: int, text: str) -> None:
        """What was drawn in the printed game, by name or as typed. If only the counts rule it out, the error's
        `rule` is `deck`: offer `recount`, and enter it again."""

        def draw(history: History) -> list[e.Event]:
            game, possible = history.game, history.state.chance_outcomes()
            if not possible:
                raise TableError("nothing is being drawn now")
            outcome = text if text in game.chance_names else game.presenter.read_draw(text[:200])
            if outcome in possible:
                return [e.Draw(outcome=outcome, entered=True)]
            drawn, *others = (name.partition(" ")[2] for name in (outcome, *possible))
            listed = " or ".join(others[:3]) + " ..." * (len(others) > 3)
            if history.could_draw(outcome):
                raise IllegalMoveError(f"by the deck's counts, no {drawn} is left: it can be {listed}", "deck")
            reason = (
                "from another deck"
                if game.deck_keys
                else "not a deal of these rules"
                if game.deal_keys
                else "not possible now"
            )
            raise IllegalMoveError(f"{drawn} is {reason}: it can be {listed}", "chance")

        self._append(version, draw)

    def recount(self, version: int, counts: Mapping[str, int]) -> None:
        """Correct some of `game.deck_keys`, as of the start of the game."""
        self._append(version, lambda _: [e.make(e.Recount, counts=counts)])

    def correct(self, version: int, table: Mapping[str, Any]) -> None:
        """Replace the position with a `public_state()`. For the host alone."""

        def corrected(history: History) -> list[e.Event]:
            history.check_dealt()
            state, presenter = position(history.game, table), history.game.presenter
            if (deal := presenter.deal_shown(state.row)) and deal != presenter.deal_shown(history.state.row):
                presenter.read_draw(deal)
            return [e.Correction(table=state.public_state())]

        self._append(version, corrected)

    def take_back(self, version: int, by: int | None = None) -> None:
        """Undo the last thing that a person played or entered, and all after it. A seat can't undo another's move."""

        def undo(history: History) -> list[e.Event]:
            if (steps := _take_back_to(history, by)) is None:
                if _take_back_to(history, None) is None:
                    raise TableError("there is nothing to take back")
                raise SeatError("only the seat that made the last move can take it back")
            return [e.TakeBack(seat=by, steps=steps)]

        self._append(version, undo)

    def abandon(self, version: int | None = None) -> None:
        self._append(version, lambda _: [e.Abandon()])

    def allow_hints(self, on: bool) -> None:
        self._append(None, lambda history: [] if on is history.hints else [e.make(e.Hints, on=on)])

    def note(self, text: str, by: int | None = None, move: int | None = None, version: int | None = None) -> None:
        """A note on the move that had this number at that version, or else on the latest. It stays with that move."""
        if not text.strip():
            raise TableError("the note is empty")

        def write(history: History) -> list[e.Event]:
            number = history.moves if move is None else move
            if version is None and number > history.moves:
                raise TableError(f"there is no move {number} yet")
            serial = history.serial_of(number, history.version if version is None else version)
            note = e.make(e.TesterNote, seat=by, move=number, serial=serial, text=text.strip())
            # A page whose answer was lost sends it again.
            again = version is not None and any(
                old.model_copy(update={"at": 0.0}) == note for old in history.events[version:]
            )
            return [] if again else [note]

        self._append(None, write)

    def rate(self, score: int, text: str = "", by: int | None = None) -> None:
        """From 1 to 5, once the game is over. A seat's later rating replaces its earlier one."""
        self._append(None, lambda _: [e.make(e.Rating, seat=by, score=score, text=text.strip())])

    def resume(self) -> None:
        """People are back, so the time since the last event was neither thinking nor playing."""
        self._append(None, lambda history: [e.Resume()] if history.status == "playing" else [])

    # Requests that may solve.

    def prepare(self) -> None:
        """Solve ahead of need, if the deal is known."""
        history = self.history
        if history.dealt_game is not None:
            try:
                if not self._values(history).before_deal():
                    self._unwinnable = history.dealt_game
            except TooLargeError:
                return

    def play_ai(self) -> bool:
        """One AI move. False if it is no AI's turn, or if the position changed while it thought."""
        with self._thinking:
            history, started = self.history, time.monotonic()
            if (seat := history.deciding) is None or _ai_label(history) is None or history.dealt_game is None:
                return False
            move = self._ai(history, seat).choose(_sound(history), self._values(history), history.advice_left()[seat])
            explanation = reasons.for_move(history.state, move.move, self._judge(history))
            if move.stand_in:
                explanation += (
                    f" These rules are too large to solve, so {self._catalog.stand_in(history.game)} stands in."
                )
            seconds = round(min(time.monotonic() - started, BREAK_SECONDS), 2)
            move = move.model_copy(update={"seconds": seconds, "explanation": explanation})
            try:
                self._append(history.version, lambda _: [move])
            except StaleError:
                return False
            return True

    def hint(self, version: int, by: int | None = None) -> str:
        """What the best few moves are worth. It stays in the view until the next move."""
        history = _current(self.history, version)
        seat = _person(history, by)
        if not history.hints:
            raise TableError("hints are off at this table")
        text = commentary.hint(self._values(history).of(history.state), history.game.finish_unit)
        self._append(version, lambda _: [e.Hint(seat=seat, text=text)])
        return text

    def advise(self, version: int, proposal: str | None = None, by: int | None = None) -> str:
        """Advice to the deciding person, which stays in the view until the next move. It plays nothing."""
        history = _current(self.history, version)
        seat = _person(history, by)
        if proposal is not None:
            history.state.copy().apply(proposal := _name(history, proposal))
        elif history.game.presenter.advice_needs_proposal:
            raise TableError(f"in {history.game.title}, propose an action before asking for advice")
        move, text = commentary.advise(proposal, self._values(history).of(history.state), history.game.finish_unit)
        self._append(version, lambda _: [e.AskedAdvice(seat=seat, proposal=proposal, move=move, text=text)])
        return text

    def review(self, by: int | None = None) -> review.Review:
        """Looking at the review of a game still in play is recorded as a hint. A seat gets only its own remarks."""
        history = self.history
        found = review.review(history if by is None else view.for_seat(history, by))
        found["version"] = history.version  # a note names its move by this
        if history.moves and found["solved"] and not self._database.read_only:
            with suppress(DatabaseError):  # a full disk needn't hide the review
                self._database.save_review(history.setup)
            if history.status == "playing":
                found["verdict"].append(_PEEK)
                if not any(isinstance(event, e.Hint) for event in history.events[history.changed :]):
                    self._append(
                        None, lambda now: [] if now.abandoned else [e.Hint(seat=now.deciding or 0, text=_PEEK)]
                    )
        return found

    def judge(self) -> None:
        """Store the mistakes of a game that has ended for the report, which otherwise has to find them itself."""
        history = self.history
        if history.endings:
            self._database.save_mistakes(history, review.mistakes(history.counted))
        if history.status != "playing":
            self._ais, self._solving = {}, None

    def _ai(self, history: History, seat: int) -> AiSeat:
        game, label, ai = history.dealt_game, history.setup.seats[seat].agent, self._ais.get(seat)
        assert game is not None and label is not None
        if ai is None or ai.game != game:
            ai = self._ais[seat] = AiSeat(
                self._catalog, label, seat, game, partial(earlier_games, history.setup, self._database)
            )
        return ai

    def _judge(self, history: History) -> reasons.Judge:
        def worth(state: State) -> Mapping[str, MoveValue]:
            try:
                return self._values(history).of(state)
            except TooLargeError:
                return {}

        return worth

    def _values(self, history: History) -> Values:
        game, solving = history.dealt_game, self._solving
        assert game is not None
        if solving is None or solving[0] != game:
            solving = self._solving = game, values_for(game)
        return solving[1]

    def _catch_up(self) -> None:
        old = self.history
        revision, events = self._database.events(self.id, old.version, old.revision)
        try:
            if revision != old.revision:
                old = replace(History.begin(old.setup), revision=revision)
            self.history = old.then(events)
        except HmEnvsError as error:
            raise DamagedGameError(self.id, f"it can't be replayed ({error})") from None

    def _append(self, version: int | None, events: Callable[[History], Sequence[e.Event]]) -> None:
        with self._lock:
            while True:
                self._catch_up()
                old = _current(self.history, version)
                new = extended(old, events(old))
                if new is old or self._database.save(new, old):
                    self.history = new
                    return


_PEEK = "The review was opened before the end, which counts as a hint."


def extended(history: History, events: Sequence[e.Event]) -> History:
    """With these events stamped with the time, and then every draw that people needn't enter."""
    now = round(time.time(), 2)
    history = history.then(event.model_copy(update={"at": now}) for event in events)
    while history.state.is_chance and not history.abandoned:
        fixed_deal = history.game.deal_keys and len(history.game.chance_names) == 1
        if history.setup.way == "printed" and not fixed_deal:
            break
        history = history.then([e.Draw(at=now, outcome=history.next_draw())])
    return history


def _current(history: History, version: int | None) -> History:
    if version is not None and not history.changed <= version <= history.version:
        raise StaleError("the game has moved on since you last saw it")
    return history


def _ai_label(history: History) -> str | None:
    seat = history.deciding
    return None if seat is None else history.setup.seats[seat].agent


def _sound(history: History) -> History:
    """An agent with memory learns nothing from what a correction has ruled out."""
    return replace(history, steps=tuple(step for step in history.steps if not step.void))


def _listeners(history: History) -> list[tuple[int, int]]:
    """The AI seats that may still speak up, clockwise from the deciding seat, each with its advice left."""
    seats = [(seat, left) for seat, left in history.advice_left().items() if left > 0]
    return sorted(seats, key=lambda item: (item[0] - (history.deciding or 0)) % history.game.players)


def _person(history: History, by: int | None) -> int:
    """The deciding seat, if it is a person's and `by` may act for it."""
    if (seat := history.deciding) is None:
        status = history.status
        raise TableError("enter what was drawn first" if status == "playing" else f"the game is over: it was {status}")
    if _ai_label(history) is not None or by not in (None, seat):
        raise SeatError(f"it is {history.names[seat]}'s decision")
    return seat


def _name(history: History, move: str) -> str:
    """The move's own spelling."""
    names = history.game.action_names
    if (number := history.state._read(move[:100])) >= len(names):
        raise TableError("nothing is being drawn now")
    return names[number]


def _thinking_time(history: History, now: float) -> float | None:
    since = max((event.at for event in history.events if isinstance(event, e.Change | e.Resume)), default=0)
    seconds = now - max(since, history.setup.at)
    return round(max(0.0, seconds), 2) if seconds <= BREAK_SECONDS else None


def _take_back_to(history: History, by: int | None) -> int | None:
    for place in reversed(range(history.copied, len(history.steps))):
        if history.by_person((step := history.steps[place]).event):
            own = step.event.seat == by if isinstance(step.event, e.Move) else isinstance(step.event, e.Draw)
            return place if by is None or (own and by != WATCHER) else None
    return None
