"""One game in play: the requests that both front ends make of it."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from hm_envs.engine.game import Game
from hm_envs.errors import IllegalMoveError, TooLargeError
from hm_envs.playtest import commentary, edits, estimates, view
from hm_envs.playtest.ai_players import AiPlayers
from hm_envs.playtest.analysis import review
from hm_envs.playtest.analysis.frames import Review
from hm_envs.playtest.catalog import AgentCatalog
from hm_envs.playtest.cautions import TOO_LARGE, UNWINNABLE
from hm_envs.playtest.earlier_games import known_players, remembered
from hm_envs.playtest.journal import Journal
from hm_envs.playtest.seats import WATCHER, ai_to_move, deciding_person, take_back_to
from hm_envs.records import events as e
from hm_envs.records.database import Database
from hm_envs.records.errors import DatabaseError, StaleError, TableError
from hm_envs.records.history import History

_PEEK = "The review was opened before the end, which counts as a hint."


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
        self.id, self._database = history.setup.id, database
        self._journal, self._ais = Journal(database, history), AiPlayers(database, catalog)
        self._catalog, self.memory = catalog, remembered(history.setup, database)
        self._thinking = threading.Lock()  # held while an AI is asked
        self._shown: tuple[History, view.View] | None = None
        self._unwinnable: Game | None = None  # the dealt rules, once `prepare` has found them so
        self.too_large = False  # whether `prepare` has found that they can't be solved

    @property
    def history(self) -> History:
        return self._journal.history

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
        return ai_to_move(self.history)

    @property
    def unwinnable(self) -> bool:
        return self._unwinnable is not None and self._unwinnable == self.history.dealt_game

    def view(self, by: int | None = None) -> view.View:
        """Its parts are shared between callers, so don't change them."""
        history, shown = self.history, self._shown
        if shown is None or shown[0] is not history:
            shown = self._shown = history, view.view(history)
        seen, seat = shown[1].copy(), history.deciding
        seen["can_move"] = seat is not None and not ai_to_move(history) and by in (None, seat)
        # The host of a table on separate devices moves for nobody, but may take back for anybody.
        kept = None if history.abandoned else take_back_to(history, None if by == WATCHER else by)
        seen["can_take_back"], seen["take_back"] = kept is not None, [] if kept is None else seen["log"][kept:]
        seen["known_players"] = known_players(history.setup, self.memory)
        if history.setup.advice:
            seats, left = history.setup.seats, history.advice_left()
            speaking = (place for place in left if self._catalog.objects(str(seats[place].agent), self.too_large))
            seen["advice_left"] = sum(left[place] for place in speaking)
        if not seen["can_move"]:
            seen["hint"] = seen["advice"] = None
        if by not in (None, WATCHER):
            seen["notes"] = [note for note in seen["notes"] if note["seat"] == by]
            seen["ratings"] = [rating for rating in seen["ratings"] if rating["seat"] == by]
        if self.unwinnable:
            text = "No play can win this deal under these rules." if history.game.deal_keys else UNWINNABLE
            seen["cautions"] = [text, *seen["cautions"]]
        if self.too_large:
            seen["cautions"] = [TOO_LARGE, *seen["cautions"]]
        return seen

    def refresh(self) -> None:
        """Catch up with what other processes have stored."""
        self._journal.refresh()
        self.recall()

    def recall(self) -> None:
        """Catch up with whom the AIs have been told to forget."""
        self.memory = remembered(self.history.setup, self._database)

    # Quick requests.

    def move(self, version: int, move: str, by: int | None = None) -> None:
        """A person's move, with the draws after it. Raises IllegalMoveError or UnknownMoveError with the reason.

        While an AI may speak up, it is a proposal. If one objects, nothing is played, and the next `move` is the
        decision: the proposal again, or the advice.
        """

        def play(history: History) -> list[e.Event]:
            seat, name = deciding_person(history, by), edits.move_name(history, move)
            try:
                history.state.copy().apply(name)
            except IllegalMoveError as error:
                refused.append(error)
                return edits.attempt(history, seat, name, error)
            return edits.move(history, seat, name, asked, objection)

        refused: list[IllegalMoveError] = []
        asked, objection = time.time(), self._objection(version, move, by) if self.history.setup.advice else None
        self._journal.append(version, play)
        if refused:
            raise refused[0]

    def _objection(self, version: int, move: str, by: int | None) -> e.Objection | None:
        self.refresh()
        history = self._journal.at(version)
        deciding_person(history, by)
        name, legal = edits.move_name(history, move), history.state.legal_moves()
        if history.objection or name not in legal or len(legal) == 1:
            return None
        with self._thinking:
            return self._ais.objection(history, name, self.memory)

    def enter(self, version: int, text: str) -> None:
        """What was drawn in the printed game, by name or as typed. If only the counts rule it out, the error's
        `rule` is `deck`: offer `recount`, and enter it again."""
        self._journal.append(version, lambda history: edits.draw(history, text))

    def recount(self, version: int, counts: Mapping[str, int], sure: bool = False) -> None:
        """Correct some of `game.deck_keys`, as of the start of the game.

        Unless people are `sure`, counts that give a deck another size raise DoubtError.
        """
        self._journal.append_once(version, lambda history: edits.recount(history, counts, sure))

    def correct(self, version: int, table: Mapping[str, Any]) -> None:
        """Replace the position with a `public_state()`. For the host alone.

        If only the deal changes, any of the AIs' latest moves that it forbids are taken back.
        """
        self._journal.append_once(version, lambda history: edits.correction(history, table))

    def take_back(self, version: int, by: int | None = None) -> None:
        """Undo the last thing that a person played or entered, and all after it. A seat can't undo another's move."""
        self._journal.append_past_ais(version, lambda history: edits.take_back(history, by))

    def abandon(self, version: int | None = None) -> None:
        self._journal.append(version, lambda _: [e.Abandon()])

    def allow_hints(self, on: bool) -> None:
        self._journal.append(None, lambda history: [] if on is history.hints else [e.make(e.Hints, on=on)])

    def note(self, text: str, by: int | None = None, move: int | None = None, version: int | None = None) -> None:
        """A note on the move that had this number at that version, which it stays with.

        Without a number it is on the person's move that was just taken back, or else on the latest.
        """
        self._journal.append(None, lambda history: edits.note(history, text, by, move, version))

    def rate(self, score: int, text: str = "", by: int | None = None) -> None:
        """From 1 to 5, once the game is over. A seat's later rating replaces its earlier one."""
        self._journal.append(None, lambda history: edits.rating(history, score, text, by))

    def resume(self) -> None:
        """People are back, so the time since the last event was neither thinking nor playing."""
        self._journal.append(None, lambda history: [e.Resume()] if history.status == "playing" else [])

    # Requests that may solve.

    def prepare(self) -> None:
        """Solve ahead of need, if the deal is known."""
        history = self.history
        if history.dealt_game is not None:
            try:
                if not self._ais.values(history).before_deal():
                    self._unwinnable = history.dealt_game
                self.too_large = False
            except TooLargeError:
                self.too_large = True

    def play_ai(self) -> bool:
        """One AI move. False if it is no AI's turn, or if the position changed while it thought."""
        with self._thinking:
            history = self.history
            if history.deciding is None or not ai_to_move(history) or history.dealt_game is None:
                return False
            self.recall()
            move = self._ais.move(history, history.deciding, self.memory)
            try:
                self._journal.append(history.version, lambda _: [move])
            except StaleError:
                return False
            return True

    def hint(self, version: int, by: int | None = None) -> str:
        """What the best few moves are worth. It stays in the view until the next move."""
        history = self._journal.at(version)
        seat = deciding_person(history, by)
        if not history.hints:
            raise TableError("hints are off at this table")
        values = self._ais.values(history).exact(history.state)
        text = commentary.hint(values, history.game.finish_unit) if values else estimates.hint(history.state)
        self._journal.append(version, lambda _: [e.Hint(seat=seat, text=text)])
        return text

    def advise(self, version: int, proposal: str | None = None, by: int | None = None) -> str:
        """Advice to the deciding person, which stays in the view until the next move. It plays nothing."""
        history = self._journal.at(version)
        seat = deciding_person(history, by)
        if proposal is not None:
            history.state.copy().apply(proposal := edits.move_name(history, proposal))
        elif history.game.presenter.advice_needs_proposal:
            raise TableError(f"in {history.game.title}, propose an action before asking for advice")
        if values := self._ais.values(history).exact(history.state):
            move, text = commentary.advise(proposal, values, history.game.finish_unit)
        else:
            move, text = estimates.advise(history.state, proposal)
        self._journal.append(version, lambda _: [e.AskedAdvice(seat=seat, proposal=proposal, move=move, text=text)])
        return text

    def review(self, by: int | None = None) -> Review:
        """Looking at the review of a game still in play is recorded as a hint. A seat gets only its own remarks."""
        history = self.history
        found = review.review(history if by is None else view.for_seat(history, by))
        found["version"] = history.version  # a note names its move by this
        if history.moves and (found["solved"] or found["estimated"]) and not self._database.read_only:
            with suppress(DatabaseError):  # a full disk needn't hide the review
                self._database.save_review(history.setup)
            if history.status == "playing":
                found["verdict"].append(_PEEK)
                if not any(isinstance(event, e.Hint) for event in history.events[history.changed :]):
                    self._journal.append(
                        None, lambda now: [] if now.abandoned else [e.Hint(seat=now.deciding or 0, text=_PEEK)]
                    )
        return found

    def judge(self) -> None:
        """Store the mistakes of a game that has ended for the report, which otherwise has to find them itself."""
        history = self.history
        if history.endings:
            self._database.save_mistakes(history, review.mistakes(history.counted))
        if history.status != "playing":
            self._ais.leave()
