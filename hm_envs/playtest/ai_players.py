"""All the AIs of one table: their moves and objections with the reasons, and the solver's values that those need."""

import time
from dataclasses import replace
from functools import partial

from hm_envs.engine.game import Game
from hm_envs.playtest import reasons
from hm_envs.playtest.ai_seat import AiSeat
from hm_envs.playtest.catalog import SEARCH, AgentCatalog
from hm_envs.playtest.earlier_games import Memory, earlier_games
from hm_envs.playtest.seats import advisers
from hm_envs.playtest.values import Values, values_for
from hm_envs.records import events as e
from hm_envs.records.database import Database
from hm_envs.records.history import History
from hm_envs.records.limits import BREAK_SECONDS, NOTE_LETTERS


class AiPlayers:
    """Only one thread at a time may ask for a move or an objection."""

    def __init__(self, database: Database, catalog: AgentCatalog) -> None:
        self._database, self._catalog = database, catalog
        self._seats: dict[int, AiSeat] = {}
        self._memory: Memory = {}
        self._solving: tuple[Game, Values] | None = None  # kept, so that a refusal is remembered

    def move(self, history: History, seat: int, memory: Memory) -> e.Move:
        started, ai = time.monotonic(), self._ai(history, seat, memory)
        move = ai.choose(_sound(history), self.values(history), history.advice_left()[seat])
        explanation = reasons.for_move(history.state, move.move, self.values(history).exact)
        said = " ".join(event.explanation or "" for event in history.events if isinstance(event, e.Move))
        remarks = [f" {habit.rstrip('.')}, so I am planning around that." for habit in ai.habits]
        room = NOTE_LETTERS - len(explanation)  # a longer explanation could be stored, but not read back
        explanation += next((remark for remark in remarks if remark not in said and len(remark) <= room), "")
        if move.stand_in:
            explanation += f" These rules are too large to solve, so {SEARCH} stands in."
        seconds = round(min(time.monotonic() - started, BREAK_SECONDS), 2)
        return move.model_copy(update={"seconds": seconds, "explanation": explanation})

    def objection(self, history: History, proposal: str, memory: Memory) -> e.Objection | None:
        """That of the first AI, clockwise from the deciding seat, that has one."""
        names, values = history.game.action_names, self.values(history)
        for seat, left in advisers(history):
            ai = self._ai(history, seat, memory)
            advice = names[ai.advise(_sound(history), values, names.index(proposal), left)]
            if advice != proposal:
                text = reasons.for_objection(history.state, proposal, advice, values.exact)
                return e.Objection(seat=seat, move=advice, text=text)
        return None

    def values(self, history: History) -> Values:
        game, solving = history.dealt_game, self._solving
        assert game is not None
        if solving is None or solving[0] != game:
            solving = self._solving = game, values_for(game)
        return solving[1]

    def leave(self) -> None:
        """Let go of the agents, which may hold much memory."""
        self._seats, self._solving = {}, None

    def _ai(self, history: History, seat: int, memory: Memory) -> AiSeat:
        if memory != self._memory:  # someone was forgotten, so each AI starts again from what is left
            self._seats, self._memory = {}, memory
        game, label, ai = history.dealt_game, history.setup.seats[seat].agent, self._seats.get(seat)
        assert game is not None and label is not None
        if ai is None or ai.game != game:
            earlier = partial(earlier_games, history.setup, memory, self._database)
            ai = self._seats[seat] = AiSeat(self._catalog, label, seat, game, earlier)
        return ai


def _sound(history: History) -> History:
    """An agent with memory learns nothing from what a correction has ruled out."""
    return replace(history, steps=tuple(step for step in history.steps if not step.void))
