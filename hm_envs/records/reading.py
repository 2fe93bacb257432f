"""Reading recorded games from files or the database, as histories or as arrays of their moves."""

import os
import unicodedata
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hm_envs.agents.partners.played_game import PlayedGame
from hm_envs.engine.core import Array
from hm_envs.engine.registry import named_game
from hm_envs.errors import HmEnvsError, LeftOutWarning, SettingsError
from hm_envs.records import events as e
from hm_envs.records.archive import is_collection, sources
from hm_envs.records.database import Database, default_folder
from hm_envs.records.errors import RecordError
from hm_envs.records.history import History, Step
from hm_envs.records.record_file import read_record

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class GameArrays:
    """Recorded games, with one entry for each move that stood when its game first ended.

    Attributes:
        observations: The position before the move, as an environment shows it.
        masks: Its legal actions. If the rules differ in their actions, the shorter masks are padded with zeros.
        actions: The move.
        seats: Who made it.
        rewards: 1 for the last move of a game that was won, and otherwise 0.
        person: Whether a person made it, and not an AI.
        assisted: Whether it was made on advice or after a hint.
        games: Which game it is from, as an index into the attributes below.
        ids: Each game's id.
        rules: Each game's rules that differ from the published ones.
        results: Each game's `won`, `lost`, `abandoned` or `playing`.
    """

    observations: Array
    masks: Array
    actions: Array
    seats: Array
    rewards: Array
    person: Array
    assisted: Array
    games: Array
    ids: list[str]
    rules: list[dict[str, Any]]
    results: list[str]


def read_games(game: str, records: Paths | None = None, *, data: str | os.PathLike[str] | None = None) -> GameArrays:
    """The games in record files or folders of them, or else in the playtest database.

    Args:
        game: Which game's. A record of another is an error, and the database's others are passed over.
        records: Files that the table exported, or zips or folders of them.
        data: The database's folder. By default the usual one, unless there are `records`.
    """
    found = histories(game, records, data)
    moves = [(i, step, helped) for i, history in enumerate(found) for step, helped in moves_of(history)]
    states, games = [step.before for _, step, _ in moves], np.array([i for i, *_ in moves], np.int64)
    masks = np.zeros((len(moves), max(len(history.game.action_names) for history in found)), np.int8)
    for mask, state in zip(masks, states, strict=True):
        mask[: len(state.game.action_names)] = state.action_mask()
    return GameArrays(
        observations=np.array([state.observation() for state in states], np.int8).reshape(
            -1, len(found[0].game.fields)
        ),
        masks=masks,
        actions=np.array([_action(step) for _, step, _ in moves], np.int64),
        seats=np.array([state.seat for state in states], np.int8),
        rewards=np.array([found[i].status == "won" for i in games], np.float32) * (np.diff(games, append=-1) != 0),
        person=np.array([found[i].by_person(step.event) for i, step, _ in moves], bool),
        assisted=np.array([helped for *_, helped in moves], bool),
        games=games,
        ids=[history.setup.id for history in found],
        rules=[history.game.changed_rules for history in found],
        results=[history.status for history in found],
    )


def same_name(name: str) -> str:
    """One spelling for all the ways to type it."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def histories(game: str, records: Paths | None, data: str | os.PathLike[str] | None) -> list[History]:
    """Each game once, up to its first ending."""
    return [history.counted for history in whole_histories(game, records, data)]


def whole_histories(game: str, records: Paths | None, data: str | os.PathLike[str] | None) -> list[History]:
    """A damaged one is named in a warning, and costs only itself."""
    name, found, problems = named_game(game).name, dict[str, History](), list[str]()
    paths = [records] if isinstance(records, str | os.PathLike) else list(records or ())
    for path in (Path(each).expanduser() for each in paths):
        try:
            listed = list(sources(path))
        except SettingsError as error:
            problems.append(str(error))
            continue
        for source in listed:
            try:
                history = read_record(source.read())
            except HmEnvsError as error:
                problems.append(f"{source.name}: {error}" if isinstance(error, RecordError) else str(error))
                continue
            if history.game.name == name:
                if history.version >= found.get(history.setup.id, history).version:
                    found[history.setup.id] = history
            elif not is_collection(path):
                raise SettingsError(f"{path} is a record of {history.game.name}, not {name}")
    folder = default_folder() if data is None else Path(data).expanduser()
    if (data is not None or not paths) and any(folder.glob("*.sqlite3")):
        with closing(Database(folder)) as database:
            found |= {history.setup.id: history for history in stored(database, name, problems)}
    if not found:
        places = " or ".join(map(str, [*paths, *[folder] * (data is not None or not paths)]))
        raise SettingsError("; ".join([*problems[:3], f"there is no game of {name} to read in {places}"]))
    for problem in problems:
        warnings.warn(f"left out: {problem}", LeftOutWarning, stacklevel=3)
    return list(found.values())


def stored(database: Database, game: str, problems: list[str], ids: Sequence[str] | None = None) -> Iterator[History]:
    for id in database.ids() if ids is None else ids:
        try:
            if (setup := database.setup(id)).game == game:
                yield History.begin(setup).then(database.events(id)[1])
        except HmEnvsError as error:
            problems.append(f"game {id}: {error}")


def moves_of(history: History) -> Iterator[tuple[Step, bool]]:
    """Each move that stands, and whether it was made on advice or after a hint."""
    helped, since = set[int](), history.copied
    standing = {step.serial: step for step in history.steps[history.copied :]}
    for serial, move in enumerate(history.played, 1):
        if any(isinstance(event, e.Hint | e.AskedAdvice) for event in history.events[since : move.version]):
            helped.add(move.number)  # also for the move that replaces it after a take-back
        since = max(since, move.version)
        if (step := standing.get(serial)) and isinstance(step.event, e.Move) and not step.void:
            yield step, move.number in helped or bool(step.event.heeded)


def own_moves(history: History, people: Collection[str]) -> PlayedGame | None:
    """The moves that these people made unaided. Their names are from `same_name`."""
    seats = [not seat.agent and same_name(seat.name) in people for seat in history.setup.seats]
    moves = list(moves_of(history))
    own = [step for step, helped in moves if seats[step.before.seat or 0] and not helped]
    if not (own := [step for step in own if step.before.game == history.game]) or history.dealt_game is None:
        return None
    changed = history.copied or any(isinstance(event, e.TakeBack | e.Correction) for event in history.events)
    decided = len(own) == len(moves) and not changed and history.status in ("won", "lost")
    rows, actions = np.array([step.before.row for step in own]), np.array([_action(step) for step in own])
    return PlayedGame(history.game, history.dealt_game, rows, actions, history.status == "won" if decided else None)


def _action(step: Step) -> int:
    assert isinstance(step.event, e.Move)
    return step.before.game.action_names.index(step.event.move)
