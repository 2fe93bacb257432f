"""How much a table takes. docs/playtests.md states these."""

import math
from functools import cache

from hm_envs.engine.game import Game
from hm_envs.errors import TooLargeError

NAME_LETTERS = 40
NOTE_LETTERS = 1000
NOTES = 100  # a game's notes and ratings
CORRECTIONS = 20
ADVICE = 25  # the objections of one AI
EVENTS = 2000
ASIDES = 1000  # events that don't move the game on, so that the rest always leaves room to finish it
RECORD_BYTES = 2 << 20
BREAK_SECONDS = 600  # a longer silence is a break, and counts as neither thinking nor playing
SOLVE_SECONDS = 90
CHECK_SECONDS = 5  # for finding out, before a game starts, that its rules can't be won
GROWTH = 100
REMEMBERED_GAMES = 12  # the latest, since each may need a solve of its own


@cache
def _published_size(kind: type[Game]) -> int:
    return math.prod(kind().key_sizes)


def check_size(game: Game) -> None:
    """Refuse at once the rules that no solve would finish. The ranges of a position's fields are all that it takes."""
    growth = math.prod(game.key_sizes) / _published_size(type(game))
    if growth > GROWTH:
        raise TooLargeError(
            f"these rules allow about {growth:,.0f} times as many positions as the published ones, and a table's "
            f"limit is {GROWTH:,} times: choose smaller numbers"
        )
