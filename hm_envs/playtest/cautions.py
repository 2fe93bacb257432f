"""What a group should know before it spends an evening on a game."""

import time
from contextlib import suppress

from hm_envs.engine.game import Game
from hm_envs.errors import TooLargeError
from hm_envs.playtest.catalog import rules_changed, too_large, untrained
from hm_envs.playtest.values import values_for
from hm_envs.records import limits
from hm_envs.records.history import History, as_played, rules_given
from hm_envs.reporting.wording import counted
from hm_envs.solver.pauses import at_each_pause

UNWINNABLE = "No play can win under these rules."
TOO_LARGE = (
    "These rules are too large to solve. Hints, advice and the review give a search's estimates, and the AI "
    "'search' stands in for 'adaptive' and 'perfect'."
)


class _OutOfTimeError(Exception):
    """Not a TooLargeError, which would be remembered of these rules."""


def cautions(history: History) -> list[str]:
    """Those that take no solve."""
    setup = history.setup
    said = [
        f"{label} was not trained for these rules and may play them badly. For a fair comparison, seat adaptive "
        "under both sets of rules."
        for label in untrained(history.game, (seat.agent for seat in setup.seats))
    ]
    if setup.reviewed_deal:
        said.append("This deal has been seen in a review, so Playtests counts this game as assisted.")
    return [*filter(None, [rules_given(setup).presenter.rules_as_played()[1]]), *said]


def odd_decks(game: Game, expected: Game | None = None) -> str:
    """A sentence, if a deck has neither its published size nor the expected one. One count is then likely wrong."""
    published = type(game)().presenter.deck_sizes()
    before = expected.presenter.deck_sizes() if expected else published
    return " ".join(
        f"These counts make {counted(size, f'{deck} card')}, where the published game has {published[deck]}."
        for deck, size in game.presenter.deck_sizes().items()
        if size not in (published[deck], before[deck])
    )


def before_starting(game: Game, printed: bool = False) -> list[str]:
    """What a designer may not have meant by these rules. It may solve, for a few seconds."""
    solving = TOO_LARGE if too_large(played := as_played(game)) else unwinnable(played)
    return [text for text in (odd_decks(game) * printed, game.presenter.rules_as_played()[1], solving) if text]


def unwinnable(game: Game) -> str:
    """A sentence, or nothing if the rules can be won or that can't be told quickly."""
    if not rules_changed(game):
        return ""
    deadline, lost = time.monotonic() + limits.CHECK_SECONDS, 0

    def watch() -> None:
        if time.monotonic() > deadline:
            raise _OutOfTimeError

    with suppress(_OutOfTimeError, TooLargeError), at_each_pause(watch):
        for dealt in map(game.with_deal, game.chance_names) if game.deal_keys else [game]:
            watch()
            if values_for(dealt).before_deal():
                return ""
            lost += 1
        return UNWINNABLE
    return f"No play can win any of the first {lost} deals under these rules." if lost > 1 else ""
