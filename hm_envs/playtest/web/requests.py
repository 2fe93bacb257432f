"""What a page may ask of a table, and who may ask it."""

from typing import Any, ClassVar

from hm_envs._settings import Settings, Whole
from hm_envs.engine.game import Game
from hm_envs.engine.registry import game_type
from hm_envs.playtest.analysis.what_if import WhatIf
from hm_envs.playtest.seats import WATCHER
from hm_envs.playtest.store import GameStore, SeatChoice
from hm_envs.playtest.table import Table
from hm_envs.playtest.web.form_words import in_form_words
from hm_envs.playtest.web.keys import Viewer


def player(table: Table, viewer: Viewer) -> int | None:
    """Whom the viewer decides for. On separate devices, even the host needs a seat's link."""
    return WATCHER if viewer.seat is None and table.history.setup.way == "devices" else viewer.seat


def _author(table: Table, viewer: Viewer, named: int | None) -> int | None:
    """Those round one screen say who they are. A seat's link signs only for itself."""
    return named if player(table, viewer) is None else viewer.seat


class SeatRequest(Settings):
    name: str = ""
    agent: str | None = None  # a label, which the store looks up among the AIs on offer


class StartRequest(Settings):
    game: str
    seats: list[SeatRequest]
    rules: dict[str, Any] | None = None
    way: str = "screen"
    hints: bool = False
    seed: Whole | None = None
    again_of: str | None = None
    same_deal: bool = False
    advice: Whole = 0
    memory: bool = True
    id: str | None = None  # for the new game, so that a request that is sent again starts no second one

    def chosen_game(self) -> Game:
        with in_form_words(game_type(self.game).rules_type.model_fields, {}):
            return game_type(self.game)(len(self.seats), self.rules)

    def run(self, store: GameStore) -> Table:
        game, seed = self.chosen_game(), self.seed
        if self.again_of is not None:
            earlier = store.database.setup(self.again_of)
            seed = earlier.seed if self.same_deal else seed
        seats = [SeatChoice(name=seat.name, agent=seat.agent) for seat in self.seats]
        return store.start(game, seats, self.way, seed, self.hints, self.again_of, self.advice, self.memory, self.id)


class PlayOnRequest(Settings):
    steps: Whole
    take_seat: bool = False
    id: str | None = None  # as in a StartRequest


class ForgetRequest(Settings):
    name: str | None = None  # None is everyone


class WhatIfRequest(Settings):
    people: list[str]
    like: str  # the game whose seats and rules to start from
    changes: dict[str, Any]

    def run(self, store: GameStore) -> WhatIf:
        with in_form_words(game_type(store.database.setup(self.like).game).rules_type.model_fields, {}):
            return store.what_if(self.people, self.like, self.changes)


class Action(Settings):
    for_seats: ClassVar[bool] = True  # or else only for whoever runs the table

    def solves(self, table: Table) -> bool:
        return False

    def run(self, table: Table, viewer: Viewer) -> None:
        raise NotImplementedError


class AtPosition(Action):
    version: Whole  # as the page last saw it, so that a double click or a stale tab plays nothing


class MoveRequest(AtPosition):
    move: str

    def solves(self, table: Table) -> bool:
        return table.history.setup.advice is not None

    def run(self, table: Table, viewer: Viewer) -> None:
        table.move(self.version, self.move, player(table, viewer))


class HintRequest(AtPosition):
    def solves(self, table: Table) -> bool:
        return True

    def run(self, table: Table, viewer: Viewer) -> None:
        table.hint(self.version, player(table, viewer))


class AdviceRequest(AtPosition):
    proposal: str | None = None

    def solves(self, table: Table) -> bool:
        return True

    def run(self, table: Table, viewer: Viewer) -> None:
        table.advise(self.version, self.proposal, player(table, viewer))


class TakeBackRequest(AtPosition):
    def run(self, table: Table, viewer: Viewer) -> None:
        table.take_back(self.version, viewer.seat)


class NoteRequest(Action):
    text: str
    move: Whole | None = None
    version: Whole | None = None  # at which the move had that number
    seat: Whole | None = None

    def run(self, table: Table, viewer: Viewer) -> None:
        table.note(self.text, _author(table, viewer, self.seat), self.move, self.version)


class RatingRequest(Action):
    score: Whole
    text: str = ""
    seat: Whole | None = None

    def run(self, table: Table, viewer: Viewer) -> None:
        table.rate(self.score, self.text, _author(table, viewer, self.seat))


class DrawRequest(AtPosition):
    for_seats = False
    outcome: str

    def run(self, table: Table, viewer: Viewer) -> None:
        table.enter(self.version, self.outcome)


class RecountRequest(AtPosition):
    for_seats = False
    counts: dict[str, Whole]
    sure: bool = False

    def run(self, table: Table, viewer: Viewer) -> None:
        with in_form_words(table.game.rules_type.model_fields, {}):
            table.recount(self.version, self.counts, self.sure)


class CorrectionRequest(AtPosition):
    for_seats = False
    table: dict[str, Any]

    def run(self, table: Table, viewer: Viewer) -> None:
        with in_form_words(table.history.state.public_state(), table.game.presenter.field_labels):
            table.correct(self.version, self.table)


class HintsRequest(Action):
    for_seats = False
    on: bool

    def run(self, table: Table, viewer: Viewer) -> None:
        table.allow_hints(self.on)


class AbandonRequest(Action):
    for_seats = False

    def run(self, table: Table, viewer: Viewer) -> None:
        table.abandon()


ACTIONS: dict[str, type[Action]] = {
    "move": MoveRequest,
    "hint": HintRequest,
    "advice": AdviceRequest,
    "takeback": TakeBackRequest,
    "note": NoteRequest,
    "rating": RatingRequest,
    "draw": DrawRequest,
    "recount": RecountRequest,
    "correction": CorrectionRequest,
    "hints": HintsRequest,
    "abandon": AbandonRequest,
}
