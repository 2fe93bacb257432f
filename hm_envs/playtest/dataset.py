"""`hm_envs.dataset`: games as a Minari dataset. docs/datasets.md describes it."""

import os
import re
import shutil
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from hm_envs._extras import require
from hm_envs.errors import SettingsError
from hm_envs.games import gymnasium_id, make_game
from hm_envs.games.core import OUTCOME, PLAYING, SEAT, WON
from hm_envs.games.game import Game
from hm_envs.playtest import episodes
from hm_envs.playtest.episodes import Episode
from hm_envs.playtest.learning import Paths, whole_histories

MAX_GAMES = 100_000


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
) -> Any:
    """Write games as a Minari dataset, in Minari's own folder, and return it. It needs the `data` extra.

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
    """
    require("data")
    folder, chosen = _new_folder(dataset_id), make_game(game, players, rules)
    if agent is None:
        if partner is not None or games is not None:
            raise SettingsError("a partner and a number of games are for simulated games: name their agent")
        chosen, found = episodes.under_one_variant(whole_histories(game, records, data), chosen, players)
        played, about = list(episodes.recorded(found, names, notes)), "Games recorded at a playtest table"
    else:
        if records or data or names or notes:
            raise SettingsError("a dataset holds recorded games or an agent's, not both")
        if type(games := 1000 if games is None else games) is not int or not 1 <= games <= MAX_GAMES:
            raise SettingsError(f"games should be a whole number from 1 to {MAX_GAMES:,}, not {games!r}")
        if type(seed) is not int or not 0 <= seed < 1 << 31:
            raise SettingsError(f"seed should be a whole number from 0 to {(1 << 31) - 1:,}, not {seed!r}")
        played, about = list(episodes.simulated(chosen, agent, partner, games, seed, trust)), "Simulated games"
    if not played:
        raise SettingsError("those games hold no move")
    try:
        return _write(dataset_id, chosen, played, f"{about} of {chosen.title}.")
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)  # half of one would load as if it were whole
        if isinstance(error, OSError):
            raise SettingsError(f"can't write {folder}: {error.strerror or error}") from None
        raise


def _new_folder(dataset_id: str) -> Path:
    from minari.storage import get_dataset_path

    if not re.fullmatch(r"([-\w]{2,}/)*[-\w]+-v\d+", dataset_id, re.ASCII):
        raise SettingsError(f"a dataset's id is a name and a version, as in bridge/playtests-v0, not {dataset_id!r}")
    try:
        folder = Path(get_dataset_path(dataset_id))
        if folder.exists():
            raise SettingsError(f"{folder} exists already: choose another name or version")
    except OSError as error:
        raise SettingsError(f"can't write to Minari's folder: {error}") from None
    return folder


def _write(dataset_id: str, game: Game, played: Sequence[Episode], description: str) -> Any:
    import minari

    env = gymnasium.make(gymnasium_id(game.name), players=game.players, rules=game.changed_rules, fixed_info=True)
    buffers = [_buffer(game, i, episode) for i, episode in enumerate(played)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"`\w+` is set to None")  # the author and the like, which we can't know
        written = minari.create_dataset_from_buffers(dataset_id, buffers, env, description=description)
    written.storage.update_episode_metadata([episode.about for episode in played])
    return written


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
