"""`hm_envs.check_game`: random games that look for a broken promise."""

import json
import re
from collections.abc import Iterator, Mapping

import numpy as np

from hm_envs.errors import HmEnvsError, RulesError, SettingsError
from hm_envs.games import game_type, make_game
from hm_envs.games.core import OUTCOME, PHASE, PLAYING, REFUSED, SEAT, STREAMS, TURN, Array
from hm_envs.games.game import Game
from hm_envs.games.state import State

_MOST_MOVES = 100_000


def check_game(
    name: str | Game, rules: Mapping[str, object] | None = None, *, games: int = 100, seed: int = 0
) -> list[str]:
    """Play a game at random at each player count, trying every move on the way, and name each promise that it breaks.

    The list is empty if none was found. Each entry names a promise once, with the first position that broke it.
    """
    if type(games) is not int or games < 1:
        raise SettingsError(f"games should be a whole number from 1, not {games!r}")
    kind = type(name) if isinstance(name, Game) else game_type(name)
    kind.rules_type.read(rules or {}, f"{kind.title} rules", RulesError)  # the caller's mistake, not the game's
    try:
        first = make_game(name, rules=rules)
    except RulesError as error:
        return [str(error)]
    random = np.random.default_rng(seed)
    found: dict[str, str] = {}
    for players in first.player_counts:
        game, twin = first.variant(players), first.variant()
        deciders: dict[bytes, int] = {}
        for _ in range(games):
            for problem in _play(game, twin, deciders, random):
                found.setdefault(re.sub(r"\(.*\)|\{.*\}|-?\d+(\.\d+)?|'[^']*'", "", problem.split("\n")[0]), problem)
    return list(found.values())


def _play(game: Game, twin: Game, deciders: dict[bytes, int], random: np.random.Generator) -> Iterator[str]:
    """`twin` is the same game at its usual player count, built apart so that it remembers nothing of this one."""
    row, decided = game.first_row, False
    for _ in range(_MOST_MOVES):
        try:
            yield from (f"{problem}, in:\n{State(game, row)}" for problem in _at(game, twin, row, deciders))
            if row[OUTCOME] != PLAYING:
                break
            drawing = game.at_chance(row[None])[0]
            moves = np.flatnonzero(game.chance(row[None])[0] if drawing else game.masks(row[None])[0])
        except HmEnvsError as error:
            yield str(error)
            return
        decided, sound = decided or not drawing, []
        for move in moves.tolist():
            try:
                after = _after(game, row, move)
                problem = _of_move(game, twin, row, move, after, decided)
            except HmEnvsError as error:
                yield str(error)
                continue
            if problem:
                named = (game.chance_names if drawing else game.action_names)[move]
                yield f"{problem} ({named!r}), in:\n{State(game, row)}"
            else:
                sound.append(after)
        if not sound:
            return
        row = sound[random.integers(len(sound))]
    if not decided:
        yield f"a game ended before anyone made a move, in:\n{State(game, row)}"


def _after(game: Game, row: Array, move: int) -> Array:
    rows = row[None].copy()
    game.apply(rows, np.array([move]))
    return rows[0]  # type: ignore[no-any-return]


def _of_move(game: Game, twin: Game, row: Array, move: int, after: Array, dealt: bool) -> str | None:
    in_play = dealt and after[OUTCOME] == PLAYING  # the solver takes the whole deal as one draw
    if in_play and (after[TURN], after[PHASE]) <= (row[TURN], row[PHASE]):
        return "time did not advance"
    if in_play and not all(0 <= n < size for n, size in zip(after, game.key_sizes, strict=False)):
        return "a number left its range"
    if (after != _after(twin, row, move)).any():
        return "a move gave another result the second time, or at another number of players"
    return None


def _at(game: Game, twin: Game, row: Array, deciders: dict[bytes, int]) -> Iterator[str]:
    rows, state = row[None].copy(), State(game, row)
    if game.state_from(json.loads(json.dumps(state.public_state()))) != state:
        yield "the position changed on its way through JSON"
    if not str(state).strip():
        yield "the text view is empty"
    if state.outcome:
        return
    seat = int(game.status(rows)[SEAT, 0])
    if deciders.setdefault(row[TURN : PHASE + 1].tobytes(), seat) != seat:
        yield "who decides depends on more than the turn and the phase"
    if state.is_chance != twin.at_chance(rows)[0] or game.legal(rows) != twin.legal(rows):
        yield "the legal moves differed the second time, or at another number of players"
    elif state.is_chance:
        chances = game.chance(rows)[0]
        if chances.min() < 0 or abs(chances.sum() - 1) > 1e-9:
            yield f"the chances sum to {chances.sum():g}, not 1"
        if (chances != twin.chance(rows)[0]).any():
            yield "the chances differed the second time, or at another number of players"
    else:
        yield from _at_decision(game, rows)


def _at_decision(game: Game, rows: Array) -> Iterator[str]:
    mask, count, keyed = game.masks(rows)[0], len(game.action_names), len(game.key_sizes)
    if not mask.any():
        yield "a decision has no legal move"
    if (game.recall(game.observe(rows)) != rows)[0, :keyed].any():
        yield "the observation leaves out something that the rest of the game depends on"
    observations, masks, report = game.buffers(count)
    streams, actions = np.zeros((count, STREAMS), np.uint64), np.arange(count)
    try:
        game.kernels.step(game.packed_rules, rows.repeat(count, axis=0), streams, actions, observations, masks, report)
    except HmEnvsError:
        return  # trying each move names the cause
    for action in np.flatnonzero(report[REFUSED] == mask):
        yield f"the mask disagrees with the move {game.action_names[action]!r}"
    for style in game.styles:
        if not (picks := game.style_picks(style, rows)[0]) or picks & ~game.legal(rows)[0]:
            yield f"the style {style} picked no move, or an illegal one"
