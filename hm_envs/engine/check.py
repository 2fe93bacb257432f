"""`hm_envs.check_game`: random games that look for a broken promise."""

import json
import re
from collections.abc import Iterator, Mapping

import numpy as np

from hm_envs.engine.core import OUTCOME, PLAYING, Array
from hm_envs.engine.game import Game
from hm_envs.engine.questions import EndlessError
from hm_envs.engine.registry import make_game, named_game
from hm_envs.engine.state import State
from hm_envs.errors import HmEnvsError, RulesError, SettingsError

_SECOND_TIME = "the second time"
_TRIED_DRAWS = 32  # at one moment of chance; a deal may have thousands


def check_game(
    name: str | Game, rules: Mapping[str, object] | None = None, *, games: int = 100, seed: int = 0
) -> list[str]:
    """Play a game at random at each player count, trying every move on the way, and name each promise that it breaks.

    The list is empty if none was found. Each entry names a promise once, with the first position that broke it.
    """
    if type(games) is not int or games < 1:
        raise SettingsError(f"games should be a whole number from 1, not {games!r}")
    kind = type(name) if isinstance(name, Game) else named_game(name)
    kind.read_rules(rules)  # a bad key is the caller's mistake, and not the game's
    found: dict[str, str] = {}
    try:
        for problem in _problems(make_game(name, rules=rules), games, np.random.default_rng(seed)):
            found.setdefault(_kind_of(problem), problem)
    except RulesError as error:
        found[""] = str(error)
    return list(found.values())


def _kind_of(problem: str) -> str:
    return re.sub(r"\(.*\)|\{.*\}|-?\d+(\.\d+)?|'[^']*'", "", problem.split("\n")[0])


def _problems(first: Game, games: int, random: np.random.Generator) -> Iterator[str]:
    for players in first.player_counts:
        game = first.variant(players)
        for _ in range(games):
            yield from _play(game, random)
        if players == first.player_counts[-1] or first.rulebook_type.rules_depend_on_players:
            yield from _asked_again(game)
    if first.initial_state().outcome:
        yield "the game is over before it starts"


def _asked_again(game: Game) -> Iterator[str]:
    """A rulebook that is made afresh, and asked in the opposite order, has to say all the same."""
    twin = type(game)(game.players, game.changed_rules)
    if twin.layout.numbers != game.layout.numbers or twin.action_names != game.action_names:
        yield f"the layout or the moves differed {_SECOND_TIME}"
        return
    if (twin.first_row != game.first_row).any():
        yield f"set_up() gave another position {_SECOND_TIME}: does it change a list that all games share?"
    for question, row in twin.tables.changed_answers(game.tables.log()[0], backwards=True):
        method = game.tables.questions.method_name(question)
        yield f"{method} gave another result {_SECOND_TIME}, in:\n{game.layout.position(row)}"


def _play(game: Game, random: np.random.Generator) -> Iterator[str]:
    row = game.first_row
    while True:
        try:
            yield from (f"{problem}, in:\n{State(game, row)}" for problem in _at(game, row))
            if row[OUTCOME] != PLAYING:
                break
            drawing = game.at_chance(row[None])[0]
            moves = np.flatnonzero(game.chance(row[None])[0] if drawing else game.masks(row[None])[0])
        except EndlessError:
            raise
        except HmEnvsError as error:
            yield str(error)
            break
        sound = []
        for move in random.permutation(moves)[: _TRIED_DRAWS if drawing else None].tolist():
            try:
                sound.append(game.presenter.row_after(row, move))
                if not drawing:
                    game.presenter.effect(row, move)
            except EndlessError:
                raise
            except HmEnvsError as error:
                yield str(error)
        if not sound:
            break
        row = sound[0]


def _at(game: Game, row: Array) -> Iterator[str]:
    rows, state = row[None].copy(), State(game, row)
    if game.state_from(json.loads(json.dumps(state.public_state()))) != state:
        yield "the position changed on its way through JSON"
    if not str(state).strip():
        yield "the text view is empty"
    if state.outcome:
        return
    if state.is_chance != game.as_solved.at_chance(rows)[0]:
        yield "whether chance decides depends on the number of players: set rules_depend_on_players = True"
    elif not state.is_chance:
        if (game.recall(game.observe(rows)) != rows)[0, : len(game.key_sizes)].any():
            yield "the observation leaves out something that the rest of the game depends on"
        for style in game.styles:
            if not (picks := game.style_picks(style, rows)[0]) or picks & ~game.legal(rows)[0]:
                yield f"the style {style} picked no move, or an illegal one"
