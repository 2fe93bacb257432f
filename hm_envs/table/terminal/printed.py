"""Beside the printed game: its decks' counts, and the cards that people draw from them."""

from hm_envs.errors import HmEnvsError, IllegalMoveError
from hm_envs.games.game import Game
from hm_envs.table.limits import check_size
from hm_envs.table.table import Table
from hm_envs.table.terminal import typed
from hm_envs.table.terminal.console import ask, say


def counts_text(game: Game) -> str:
    return ", ".join(f"{name} {getattr(game.rules, key)}" for name, key in typed.card_names(game).items())


def count_decks(game: Game) -> Game:
    """The game with the decks that people have in front of them."""
    if game.deck_keys:
        say(f"{game.caveat} Please count your cards. We expect: {counts_text(game)}.")
        example = f"{next(iter(typed.card_names(game)))} 5"
        while text := ask(f"Press Enter if that is right, or type what differs, such as '{example}': "):
            if text.lower() in ("y", "yes", "ok"):
                break
            if text.lower() in ("n", "no"):
                continue
            if text.lower() in ("q", "quit"):
                raise EOFError
            try:
                check_size(counted := game.variant(rules=typed.read_counts(text, game)))
                return counted
            except HmEnvsError as error:
                say(f"! {error}")
    return game


def draw_prompt(table: Table) -> str:
    outcomes = [name.partition(" ")[2] for name in table.history.state.chance_outcomes()]
    if table.game.deal_keys:
        return f"Type them in order, such as '{outcomes[0]}'. First letters will do."
    return f"Type each card as it is drawn: {', '.join(outcomes)}."


def enter(table: Table, text: str) -> None:
    """A deal, or any number of cards. A typo in one enters none of them."""
    words = [text] if table.game.deal_keys else [word for word in text.replace(",", " ").split() if word != "draw"]
    for outcome in [table.game.read_draw(word) for word in words]:
        try:
            table.enter(table.version, outcome)
        except IllegalMoveError as error:
            if not table.game.deck_keys:
                raise
            say(f"! {error}. The counts are: {counts_text(table.game)}.")
            if not (answer := ask("If your deck differs, type its right counts. If it was a slip, press Enter: ")):
                return
            table.recount(table.version, typed.read_counts(answer, table.game))
            table.enter(table.version, outcome)
