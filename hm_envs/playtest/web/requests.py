"""What a page may ask of a table, and who may ask it."""

from typing import Any, ClassVar

from hm_envs._settings import Settings, Whole
from hm_envs.games import make_game
from hm_envs.playtest.store import GameStore
from hm_envs.playtest.table import WATCHER, Table
from hm_envs.playtest.web.keys import Viewer


def player(table: Table, viewer: Viewer) -> int | None:
    """Whom the viewer decides for. On separate devices, even the host needs a seat's link."""
    return WATCHER if viewer.seat is None and table.history.setup.way == "devices" else viewer.seat


class Seat(Settings):
    name: str = ""
    agent: str | None = None  # a label, which the store looks up among the AIs on offer


class Start(Settings):
    game: str
    seats: list[Seat]
    rules: dict[str, Any] | None = None
    way: str = "screen"
    hints: bool = False
    seed: Whole | None = None
    again_of: str | None = None
    same_deal: bool = False

    def run(self, store: GameStore) -> Table:
        game, seed = make_game(self.game, len(self.seats), self.rules), self.seed
        if self.again_of is not None:
            earlier = store.database.setup(self.again_of)
            seed = earlier.seed if self.same_deal else seed
        return store.start(game, [seat.model_dump() for seat in self.seats], self.way, seed, self.hints, self.again_of)


class PlayOn(Settings):
    steps: Whole


class Action(Settings):
    for_seats: ClassVar[bool] = True  # or else only for whoever runs the table
    solves: ClassVar[bool] = False

    def run(self, table: Table, viewer: Viewer) -> None:
        raise NotImplementedError


class AtPosition(Action):
    version: Whole  # as the page last saw it, so that a double click or a stale tab plays nothing


class Move(AtPosition):
    move: str

    def run(self, table: Table, viewer: Viewer) -> None:
        table.move(self.version, self.move, player(table, viewer))


class Hint(AtPosition):
    solves = True

    def run(self, table: Table, viewer: Viewer) -> None:
        table.hint(self.version, player(table, viewer))


class Advice(AtPosition):
    solves = True
    proposal: str | None = None

    def run(self, table: Table, viewer: Viewer) -> None:
        table.advise(self.version, self.proposal, player(table, viewer))


class TakeBack(AtPosition):
    def run(self, table: Table, viewer: Viewer) -> None:
        table.take_back(self.version, viewer.seat)


class Note(Action):
    text: str
    move: Whole | None = None

    def run(self, table: Table, viewer: Viewer) -> None:
        table.note(self.text, viewer.seat, self.move)


class Rating(Action):
    score: Whole
    text: str = ""
    seat: Whole | None = None  # who of those round one screen; a seat's link rates only for itself

    def run(self, table: Table, viewer: Viewer) -> None:
        table.rate(self.score, self.text, self.seat if player(table, viewer) is None else viewer.seat)


class Draw(AtPosition):
    for_seats = False
    outcome: str

    def run(self, table: Table, viewer: Viewer) -> None:
        table.enter(self.version, self.outcome)


class Recount(AtPosition):
    for_seats = False
    counts: dict[str, Whole]

    def run(self, table: Table, viewer: Viewer) -> None:
        table.recount(self.version, self.counts)


class Correction(AtPosition):
    for_seats = False
    table: dict[str, Any]

    def run(self, table: Table, viewer: Viewer) -> None:
        table.correct(self.version, self.table)


class Hints(Action):
    for_seats = False
    on: bool

    def run(self, table: Table, viewer: Viewer) -> None:
        table.allow_hints(self.on)


class Abandon(Action):
    for_seats = False

    def run(self, table: Table, viewer: Viewer) -> None:
        table.abandon()


ACTIONS: dict[str, type[Action]] = {
    kind.__name__.lower(): kind
    for kind in (Move, Hint, Advice, TakeBack, Note, Rating, Draw, Recount, Correction, Hints, Abandon)
}
