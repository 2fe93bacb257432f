"""One game in play: the model behind both front ends."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hm_envs.errors import HmEnvsError, IllegalMoveError, TooLargeError
from hm_envs.games.game import Game
from hm_envs.playtest import commentary, review, view
from hm_envs.playtest import events as e
from hm_envs.playtest.ai import AiSeat
from hm_envs.playtest.catalog import AgentCatalog
from hm_envs.playtest.database import Database
from hm_envs.playtest.errors import DamagedGameError, SeatError, StaleError, TableError
from hm_envs.playtest.history import History, position
from hm_envs.playtest.limits import BREAK_SECONDS
from hm_envs.playtest.values import Values, values_for

WATCHER = -1  # a `by` that holds no seat


class Table:
    """Get one from a `GameStore`. Threads may share it.

    Show `view()`, and pass its `version` back with each request. If the position has changed since, the request gets a
    StaleError; notes and the like raise the version without making an older one stale. `by` is the seat that asks, or
    None for someone who may act for every person, as on a shared screen. A call that returns is on the disk. One that
    raises an HmEnvsError changed nothing, except that an illegal move is recorded as an attempt.

    While `ai_to_move`, call `play_ai()`. Once the game is over, call `judge()`. Those two, `hint`, `advise`, `review`
    and `prepare` may solve, so a server runs them on other threads. They hold up no other call.
    """

    def __init__(self, database: Database, catalog: AgentCatalog, history: History) -> None:
        self.history, self.id = history, history.setup.id
        self._database, self._catalog = database, catalog
        self._lock, self._thinking = threading.Lock(), threading.Lock()
        self._ais: dict[int, AiSeat] = {}
        self._solving: tuple[Game, Values] | None = None  # kept, so that a refusal is remembered
        self._shown: tuple[History, dict[str, Any]] | None = None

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

    def view(self, by: int | None = None) -> dict[str, Any]:
        """JSON data; see view.py. Its parts are shared between callers, so don't change them."""
        history, shown = self.history, self._shown
        if shown is None or shown[0] is not history:
            shown = self._shown = history, view.view(history)
        seat = history.deciding
        return shown[1] | {
            "can_move": seat is not None and _ai_label(history) is None and by in (None, seat),
            "can_take_back": not history.abandoned and _take_back_to(history, by) is not None,
        }

    def refresh(self) -> None:
        """Catch up with what other processes have stored."""
        with self._lock:
            self._catch_up()

    # Quick requests.

    def move(self, version: int, move: str, by: int | None = None) -> None:
        """A person's move, with the draws after it. Raises IllegalMoveError or UnknownMoveError with the reason."""

        def play(history: History) -> list[e.Event]:
            seat, name = _person(history, by), _name(history, move)
            try:
                history.state.copy().apply(name)
            except IllegalMoveError as error:
                refused.append(error)
                last = next(reversed(history.events), None)
                repeated = isinstance(last, e.Attempt) and last.move == name  # as by a double click
                return [] if repeated else [e.Attempt(seat=seat, move=name, rule=error.rule)]
            return [e.Move(seat=seat, move=name, seconds=_thinking_time(history))]

        refused: list[IllegalMoveError] = []
        self._append(version, play)
        if refused:
            raise refused[0]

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
            reason = "from another deck" if game.deck_keys else "not a deal of these rules"
            raise IllegalMoveError(f"{drawn} is {reason}: it can be {listed}", "chance")

        self._append(version, draw)

    def recount(self, version: int, counts: Mapping[str, int]) -> None:
        """Correct some of `game.deck_keys`, as of the start of the game."""
        self._append(version, lambda _: [e.make(e.Recount, counts=counts)])

    def correct(self, version: int, table: Mapping[str, Any]) -> None:
        """Replace the position with a `public_state()`. For the host alone."""

        def corrected(history: History) -> list[e.Event]:
            history.check_dealt()
            return [e.Correction(table=position(history.game, table).public_state())]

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

    def note(self, text: str, by: int | None = None, move: int | None = None) -> None:
        """A note on the move with this number, or else on the latest."""
        if not text.strip():
            raise TableError("the note is empty")

        def write(history: History) -> list[e.Event]:
            return [e.make(e.Note, seat=by, move=history.moves if move is None else move, text=text.strip())]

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
                self._values(history).before_deal()
            except TooLargeError:
                return

    def play_ai(self) -> bool:
        """One AI move. False if it is no AI's turn, or if the position changed while it thought."""
        with self._thinking:
            history, started = self.history, time.monotonic()
            seat, label, game = history.deciding, _ai_label(history), history.dealt_game
            if seat is None or label is None or game is None:
                return False
            if seat not in self._ais or self._ais[seat].game != game:
                self._ais[seat] = AiSeat(self._catalog, label, seat, game)
            move = self._ais[seat].choose(history, self._values(history))
            move = move.model_copy(update={"seconds": round(min(time.monotonic() - started, BREAK_SECONDS), 2)})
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
        self._append(version, lambda _: [e.Advice(seat=seat, proposal=proposal, move=move, text=text)])
        return text

    def review(self) -> dict[str, Any]:
        """JSON data; see review.py. Looking at the review of a game still in play is recorded as a hint."""
        history = self.history
        found = review.review(history)
        if history.status == "playing" and history.moves and found["solved"] and not self._database.read_only:
            found["verdict"].append(_PEEK)
            if not any(isinstance(event, e.Hint) for event in history.events[history.changed :]):
                self._append(None, lambda now: [] if now.abandoned else [e.Hint(seat=now.deciding or 0, text=_PEEK)])
        return found

    def judge(self) -> None:
        """Database a finished game's mistakes for the report, which otherwise has to find them itself."""
        history = self.history
        if history.status != "playing":
            self._database.save_mistakes(history, review.mistakes(history))
            self._ais, self._solving = {}, None

    def _values(self, history: History) -> Values:
        game, solving = history.dealt_game, self._solving
        assert game is not None
        if solving is None or solving[0] != game:
            solving = self._solving = game, values_for(game)
        return solving[1]

    def _catch_up(self) -> None:
        events = self._database.events(self.id, self.history.version)
        try:
            self.history = self.history.then(events)
        except HmEnvsError as error:
            raise DamagedGameError(self.id, f"it can't be replayed ({error})") from None

    def _append(self, version: int | None, events: Callable[[History], Sequence[e.Event]]) -> None:
        with self._lock:
            while True:
                self._catch_up()
                old = _current(self.history, version)
                new = extended(old, events(old))
                if new is old or self._database.save(new, old.version):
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


def _person(history: History, by: int | None) -> int:
    """The deciding seat, if it is a person's and `by` may act for it."""
    if (seat := history.deciding) is None:
        status = history.status
        raise TableError("enter what was drawn first" if status == "playing" else f"the game is over: it was {status}")
    if _ai_label(history) is not None or by not in (None, seat):
        raise SeatError(f"it is {history.setup.seats[seat].name}'s decision")
    return seat


def _name(history: History, move: str) -> str:
    """The move's own spelling."""
    names = history.game.action_names
    if (number := history.state._read(move[:100])) >= len(names):
        raise TableError("nothing is being drawn now")
    return names[number]


def _thinking_time(history: History) -> float | None:
    since = max((event.at for event in history.events if isinstance(event, e.Change | e.Resume)), default=0)
    seconds = time.time() - max(since, history.setup.at)
    return round(max(0.0, seconds), 2) if seconds <= BREAK_SECONDS else None


def _take_back_to(history: History, by: int | None) -> int | None:
    for place in reversed(range(history.copied, len(history.steps))):
        if history.by_person(step := history.steps[place]):
            own = step.event.seat == by if isinstance(step.event, e.Move) else isinstance(step.event, e.Draw)
            return place if by is None or (own and by != WATCHER) else None
    return None
