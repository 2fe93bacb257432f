"""Beside the printed game: its decks' counts, and the cards that people draw from them."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from hm_envs.engine.game import Game
from hm_envs.errors import HmEnvsError, IllegalMoveError, UnknownMoveError
from hm_envs.playtest.cautions import odd_decks
from hm_envs.playtest.table import Table
from hm_envs.playtest.terminal import typed
from hm_envs.playtest.terminal.console import ask, say
from hm_envs.records.errors import DoubtError, TableError


def counts_text(game: Game) -> str:
    return ", ".join(f"{name} {game.rule(key)}" for name, key in game.card_keys.items())


def counted_text(game: Game) -> str:
    return f"The decks hold: {counts_text(game)}."


def _confirm(doubt: str) -> None:
    """Someone who types only the kind that there is more of has probably left a mistake in another."""
    say(doubt)
    if not ask("Is that right? (y/N) ").lower().startswith("y"):
        raise TableError("The counts stay as they were. Give every count that differs.")


def recount(table: Table, version: int, counts: dict[str, int]) -> None:
    try:
        table.recount(version, counts)
    except DoubtError as doubt:
        _confirm(str(doubt))
        table.recount(version, counts, sure=True)


def count_decks(game: Game) -> Game:
    """The game with the decks that people have in front of them."""

    def use(counts: dict[str, int]) -> None:
        nonlocal game
        counted = game.variant(rules=counts)
        if doubt := odd_decks(counted, game):
            _confirm(doubt)
        game = counted

    if game.deck_keys:
        say(f"{game.caveat} Please count your cards. We expect: {counts_text(game)}.")
        example = f"{next(iter(game.card_keys))} 5"
        if _ask_counts(f"Press Enter if that is right, or type what differs, such as '{example}': ", game, use):
            say(counted_text(game))
    return game


def draw_prompt(table: Table) -> str:
    outcomes = [name.partition(" ")[2] for name in table.history.state.chance_outcomes()]
    if table.game.deal_keys:
        return f"Type them in order, such as '{outcomes[0]}'. First letters will do."
    return f"Type {'each card as it is' if table.game.deck_keys else 'what was'} drawn: {', '.join(outcomes)}."


def enter(table: Table, text: str) -> None:
    """A deal, or any number of cards, the decks in any order. A typo in one enters none of them."""
    if table.game.deal_keys:
        table.enter(table.version, _read_deal(table.game, text))
        return
    cards = [card for part in text[:1000].split(",") for card in _read_cards(table.game, part.split())]
    try:
        while cards and table.history.state.is_chance:
            card = next(filter(table.history.could_draw, cards), cards[0])
            if not _enter_card(table, card):
                break
            cards.remove(card)
    finally:
        if cards:
            say(f"! Not entered: {', '.join(card.partition(' ')[2] for card in cards)}.")


def _read_cards(game: Game, words: list[str]) -> Iterator[str]:
    """A draw's name may have several words, so the longest run that names one is taken."""
    longest = max(len(name.split()) for name in game.chance_names)
    while words:
        for count in range(min(longest, len(words)), 0, -1):
            try:
                card = game.presenter.read_draw(" ".join(words[:count]))
                break
            except UnknownMoveError:
                if count == 1:
                    raise
        yield card
        words = words[count:]


def _read_deal(game: Game, text: str) -> str:
    """First letters may run together."""
    with suppress(UnknownMoveError):
        return game.presenter.read_draw(" ".join(text[:20]))
    return text


def _enter_card(table: Table, card: str) -> bool:
    """False if it can't have been drawn, even once people have had the chance to correct the counts."""
    while True:
        try:
            table.enter(table.version, card)
            return True
        except IllegalMoveError as error:
            say(f"! Not possible: {error}.")
            if error.rule != "deck":
                return False
        say(f"The counts are: {counts_text(table.game)}.")
        question = "If your deck differs, type its right counts. If it was a slip, press Enter: "
        if not _ask_counts(question, table.game, lambda counts: recount(table, table.version, counts)):
            return False
        say(counted_text(table.game))


def _ask_counts(question: str, game: Game, use: Callable[[dict[str, int]], None]) -> bool:
    """Until `use` accepts some. False if people have none to give."""
    while (text := ask(question)).lower() not in ("", "y", "yes", "ok"):
        if text.lower() in ("q", "quit"):
            raise EOFError
        try:
            use(typed.read_counts(text, game))
            return True
        except HmEnvsError as error:
            say(f"! {error}")
    return False
