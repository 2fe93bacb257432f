"""`hm_envs.dataset`: games as a Minari dataset. docs/datasets.md describes it."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from filelock import FileLock

from hm_envs._extras import require
from hm_envs._files import make_folder, new_folder
from hm_envs._locks import acquire
from hm_envs.engine.core import OUTCOME, PLAYING, SEAT, WON
from hm_envs.engine.game import Game
from hm_envs.engine.registry import gymnasium_id, make_game
from hm_envs.errors import SettingsError
from hm_envs.play.paid import Confirm, ask_first
from hm_envs.records import episodes
from hm_envs.records.episodes import Episode
from hm_envs.records.reading import Paths, whole_histories
from hm_envs.reporting.progress import show_progress

MAX_GAMES = 100_000
_GAMES_A_WRITE = 100


def dataset(
    game: str,
    dataset_id: str,
    records: Paths | None = None,
    *,
    data: str | os.PathLike[str] | None = None,
    names: bool = False,
    notes: bool = False,
    agent: Any = None,
    partner: Any = None,
    games: int | None = None,
    seed: int = 0,
    trust: bool = False,
    players: int | None = None,
    rules: Mapping[str, Any] | None = None,
    confirm: Confirm = None,
) -> Any:
    """Write games as a Minari dataset, in Minari's own folder, and return it. It needs the `data` extra.

    The dataset appears whole or not at all.

    Args:
        game: Which game's.
        dataset_id: Minari's name for it, such as `bridge/playtests-v0`.
        records: Files that the table exported, or folders of them. By default, the playtest database.
        data: The database's folder.
        names: Whether to keep the players' names.
        notes: Whether to keep the text of their notes.
        agent: Who plays simulated games, in place of recorded ones.
        partner: Who holds the other seats of those: an agent or a pool. By default, `agent` does.
        games: How many to simulate. By default 1,000.
        seed: Which deals they play.
        trust: Whether to load SB3 zips.
        players: The player count to simulate, or the only one to keep.
        rules: The changed rules to simulate, or the only ones to keep.
        confirm: As in `bench`, for a text agent. Its answers are kept, so a second run pays only for the rest.
    """
    require("data")
    folder, chosen = _free_folder(dataset_id), make_game(game, players, rules)
    if agent is None:
        if partner is not None or games is not None:
            raise SettingsError("a partner and a number of games are for simulated games: name their agent")
        chosen, found = episodes.under_one_variant(whole_histories(game, records, data), chosen, players)
        played, games, about = episodes.recorded(found, names, notes), len(found), "Games recorded at a playtest table"
    else:
        if records or data or names or notes:
            raise SettingsError("a dataset holds recorded games or an agent's, not both")
        if type(games := 1000 if games is None else games) is not int or not 1 <= games <= MAX_GAMES:
            raise SettingsError(f"games should be a whole number from 1 to {MAX_GAMES:,}, not {games!r}")
        if type(seed) is not int or not 0 <= seed < 1 << 31:
            raise SettingsError(f"seed should be a whole number from 0 to {(1 << 31) - 1:,}, not {seed!r}")
        simulation = episodes.Simulation(chosen, agent, partner, games, seed, trust, transcripts_of(dataset_id))
        if estimate := simulation.estimate():
            ask_first(estimate, confirm)
        played, about = iter(simulation), "Simulated games"
    import minari

    with _claimed(dataset_id, folder), new_folder(folder) as partial:
        _write(partial / "data", dataset_id, chosen, _counted(played, games), f"{about} of {chosen.title}.")
    if namespace := dataset_id.rpartition("/")[0]:
        with suppress(ValueError):  # it exists already
            minari.namespace.create_namespace(namespace)
    return minari.MinariDataset(folder / "data")


def transcripts_of(dataset_id: str) -> Path:
    """Beside the dataset, under a name that Minari passes over."""
    require("data")
    folder = _free_folder(dataset_id)
    return folder.with_name(f".{folder.name}.transcripts")


def _free_folder(dataset_id: str) -> Path:
    from minari.storage import get_dataset_path

    if not re.fullmatch(r"([-\w]{2,}/)*[-\w]+-v\d+", dataset_id, re.ASCII):
        raise SettingsError(f"a dataset's id is a name and a version, as in bridge/playtests-v0, not {dataset_id!r}")
    try:
        folder = Path(get_dataset_path(dataset_id)).absolute()  # Minari can't size a relative one
        if folder.exists():
            raise SettingsError(f"{folder} exists already: choose another name or version")
    except OSError as error:
        raise SettingsError(f"can't write to Minari's folder: {error}") from None
    return folder


@contextmanager
def _claimed(dataset_id: str, folder: Path) -> Iterator[None]:
    """One run at a time writes an id, so a second is refused before it plays any game."""
    make_folder(folder.parent)
    lock = FileLock(lock_file := folder.with_name(f".{folder.name}.lock"), blocking=False)
    acquire(lock, f"another process is writing {dataset_id}: choose another name or version")
    try:
        _free_folder(dataset_id)  # again, since another run may have ended just before the lock
        for leftover in folder.parent.glob(f".{folder.name}.*.partial"):  # of a run that was killed
            shutil.rmtree(leftover, ignore_errors=True)
        yield
    finally:
        with suppress(OSError):
            lock_file.unlink()
        lock.release()


def _counted(played: Iterable[Episode], games: int) -> Iterator[Episode]:
    for done, episode in enumerate(played, 1):
        show_progress(f"{done:,} of {games:,} games", done / games)
        yield episode


def _write(folder: Path, dataset_id: str, game: Game, played: Iterator[Episode], description: str) -> None:
    import minari
    from minari.dataset.minari_storage import MinariStorage

    env = gymnasium.make(gymnasium_id(game.name), players=game.players, rules=game.changed_rules, fixed_info=True)
    storage = MinariStorage.new(folder, env.observation_space, env.action_space, env.spec)
    about = {"dataset_id": dataset_id, "description": description, "minari_version": minari.__version__}
    storage.update_metadata(about)

    def append(some: list[Episode]) -> None:
        first = storage.total_episodes
        storage.update_episodes([_buffer(game, i, episode) for i, episode in enumerate(some, first)])
        storage.update_episode_metadata([episode.about for episode in some], range(first, first + len(some)))

    # h5py spends much of its time in finalizers, which would swallow a Ctrl-C. Only the main thread is sent one.
    with ThreadPoolExecutor(1) as writer:
        while some := list(islice(played, _GAMES_A_WRITE)):
            writer.submit(append, some).result()
    if not storage.total_episodes:
        raise SettingsError("those games hold no move")


def _buffer(game: Game, number: int, episode: Episode) -> Any:
    from minari.data_collector import EpisodeBuffer

    table, rows = game.variant(int(episode.about["players"])), episode.rows
    won, over = rows[:, OUTCOME] == WON, rows[-1, OUTCOME] != PLAYING
    last = np.arange(1, len(rows)) == len(episode.actions)
    infos = {"action_mask": table.masks(rows), "seat": table.status(rows)[SEAT].astype(np.int8), "is_success": won}
    infos |= {"person": np.append(episode.person, False), "assisted": np.append(episode.assisted, False)}
    return EpisodeBuffer(
        id=number,
        seed=episode.seed,
        observations=table.observe(rows),
        actions=episode.actions.astype(np.int64),
        rewards=won[1:].astype(np.float64),
        terminations=last & over,
        truncations=last & ~over,
        infos=infos | {"illegal": np.zeros(len(rows), bool)},
    )
