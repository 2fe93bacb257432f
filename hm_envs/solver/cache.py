"""Solved games on disk. Anything wrong with the cache only costs the time to solve again."""

import hashlib
import os
import time
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from hm_envs._files import replacing
from hm_envs.errors import SettingsError
from hm_envs.games.game import Game
from hm_envs.solver import kernels
from hm_envs.solver.tabulate import Arrays

FORMAT = 1
_PREFIX = "solved-"  # only such files are ever deleted, since the folder may be one that holds other things
_ABANDONED_SECONDS = 3600


def gibibytes(variable: str, default: float) -> float:
    """A limit that an environment variable can change."""
    text = os.environ.get(variable, "").strip() or str(default)
    with suppress(ValueError):
        if 0 <= float(text) < float("inf"):
            return float(text)
    raise SettingsError(f"{variable} should be a number of GiB, such as {default:g}, not {text!r}")


def _folder() -> Path:
    return Path(os.environ.get("HM_ENVS_CACHE") or platformdirs.user_cache_dir("hm-envs", appauthor=False)).expanduser()


def _name(game: Game, part: str) -> str:
    """From the rules and the code that applies them, so that no upgrade can meet an outdated answer."""
    digest = hashlib.sha256(repr((FORMAT, game.key_sizes, game.variant(game.default_players))).encode())
    digest.update(game.variant(game.default_players).packed_rules.tobytes())
    for module in (game.kernels, kernels):
        digest.update(Path(str(module.__file__)).read_bytes())
    return f"{_PREFIX}{game.name}-{digest.hexdigest()[:32]}-{part}.npz"


def read(game: Game, part: str) -> Arrays | None:
    path = _folder() / _name(game, part)
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                with archive.open(name) as member:
                    arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
                    # Reading to the end is what makes zipfile compare the checksum.
                    if member.read(1):
                        return None
        if arrays.pop("contents").tolist() != [path.name, *arrays]:
            return None
    except Exception:  # damage can surface as almost any error
        return None
    with suppress(OSError):
        path.touch()
    return arrays


def write(game: Game, part: str, arrays: Arrays) -> None:
    path = _folder() / _name(game, part)
    room = gibibytes("HM_ENVS_CACHE_SIZE", 4) * (1 << 30) - sum(array.nbytes + 1024 for array in arrays.values())
    if room < 0:
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _make_room(path.parent, room)
        with replacing(path) as file:
            np.savez(file, allow_pickle=False, **arrays, contents=np.array([path.name, *arrays]))
    except (OSError, SettingsError):
        warnings.warn(f"can't write to the cache {path.parent}: set HM_ENVS_CACHE to another folder", stacklevel=2)


def _make_room(folder: Path, room: float) -> None:
    """Delete the files that were used longest ago, and what killed processes left half-written."""
    files = []
    for path in (*folder.glob(f"{_PREFIX}*.npz"), *folder.glob(f".{_PREFIX}*.partial")):
        with suppress(OSError):  # another process may be clearing up too
            about = path.stat()
            if path.suffix == ".npz":
                files.append((about.st_mtime, about.st_size, path))
            elif time.time() - about.st_mtime > _ABANDONED_SECONDS:
                path.unlink()
    for _, size, path in sorted(files, reverse=True):
        room -= size
        if room < 0:
            with suppress(OSError):
                path.unlink()
