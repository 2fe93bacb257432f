"""`hm_envs.make_record`: a record of a game that was played elsewhere."""

import secrets
import time
from collections.abc import Iterable, Sequence

from pydantic import ValidationError

from hm_envs.engine.game import Game
from hm_envs.engine.registry import make_game
from hm_envs.errors import HmEnvsError
from hm_envs.records import events as e
from hm_envs.records.errors import RecordError
from hm_envs.records.history import History
from hm_envs.records.record_file import write_record


def make_record(game: str | Game, moves: Iterable[str | int], names: Sequence[str] | None = None) -> str:
    """The text of a record, which `fit`, `review` and `playtests` read from a file. The game need not be over.

    Args:
        game: A game's name, or a game from `make_game` for other rules.
        moves: Every move and draw in order, as `State.apply` takes them.
        names: Who sat in each seat. They also set the number of players. By default, Player 1, Player 2 and so on.
    """
    if isinstance(moves, str) or isinstance(names, str):
        raise RecordError("moves and names are each a list, and not one text")
    game = make_game(game, None if names is None else len(names))
    history = History.begin(_setup(game, names or [f"Player {seat + 1}" for seat in range(game.players)]))
    for number, move in enumerate(moves, 1):
        state, at = history.state, history.setup.at
        try:
            name = state.name_of(move)
            state.copy().apply(name)
        except HmEnvsError as error:
            raise RecordError(f"entry {number} of the moves, {move!r}, can't be played: {error}") from None
        if state.seat is None:
            history = history.then([e.Draw(at=at, outcome=name, entered=True)])
        else:
            history = history.then([e.Move(at=at, seat=state.seat, move=name)])
    return write_record(history)


def _setup(game: Game, names: Sequence[str]) -> e.Setup:
    try:
        return e.Setup(
            id=secrets.token_hex(8),
            at=round(time.time(), 2),
            game=game.name,
            game_file=game.file.name if game.file else None,
            rules=game.changed_rules,
            way="printed",  # since the draws are given
            seats=[e.SetupSeat(name=name) for name in names],
            seed=secrets.randbits(53),
        )
    except ValidationError as error:
        raise RecordError(f"the names can't be recorded: {e.problem(error)}") from None
