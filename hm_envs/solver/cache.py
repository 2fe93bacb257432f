"""Solved games on disk. Anything wrong with the cache only costs the time to solve again."""

import hashlib
import os
import re
import time
import warnings
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs

from hm_envs._files import replacing
from hm_envs._machine import in_threads
from hm_envs.engine.game import Game
from hm_envs.engine.outside import digest_of
from hm_envs.errors import SettingsError
from hm_envs.solver.ram import GIB, gibibytes
from hm_envs.solver.tabulate import Arrays

FORMAT = 4  # raise it when the arrays, or the order of their positions, change
# Only such files are ever deleted, since the folder may be one that holds other things.
_OURS = re.compile(r"\.?solved-\w+-[0-9a-f]{32}-[a-z0-9]+\.npz(\.[0-9a-f]+\.partial)?")
_ABANDONED_SECONDS = 3600
_OVERHEAD = 1024  # more than the bytes of headers that an array adds to its file


def _folder() -> Path:
    folder = os.environ.get("HM_ENVS_CACHE") or platformdirs.user_cache_dir("hm-envs", appauthor=False)
    return Path(os.path.expanduser(folder))  # noqa: PTH111  (Path's raises where there is no home folder)


@cache
def _code(kind: type[Game]) -> str:
    """The version of all the code that a solution of this game comes from."""
    package = Path(__file__).parents[1]
    sources = ("engine/*.py", "solver/*.py", "games/*/rulebook.py", "games/*/game.py")
    return digest_of(sorted(path for pattern in sources for path in package.glob(pattern))) + (
        "" if kind.is_ours else kind.version
    )


def _name(game: Game, part: str) -> str:
    """From the rules and the code that applies them, so that no upgrade can meet an outdated answer."""
    about = (FORMAT, _code(type(game)), game.as_solved, game.tables.questions.constants)
    return f"solved-{game.name}-{hashlib.sha256(repr(about).encode()).hexdigest()[:32]}-{part}.npz"


def size(game: Game, part: str) -> int:
    """The bytes that reading it will take."""
    with suppress(OSError):
        return (_folder() / _name(game, part)).stat().st_size
    return 0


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
        os.utime(path)
    return arrays


def write(game: Game, parts: dict[str, Arrays]) -> None:
    """All the parts, or none if they don't fit together: a missing one would cost a whole solve anyway."""
    folder, names = _folder(), {part: _name(game, part) for part in parts}
    needed = sum(array.nbytes + _OVERHEAD for arrays in parts.values() for array in arrays.values())
    if (room := gibibytes("HM_ENVS_CACHE_SIZE", 4) * GIB - needed) < 0:
        return

    def save(part: str) -> None:
        with replacing(folder / names[part], synced=False) as file:  # damage shows in the checksums
            np.savez(file, **parts[part], contents=np.array([names[part], *parts[part]]))  # type: ignore[arg-type]

    try:
        folder.mkdir(parents=True, exist_ok=True)
        _make_room(folder, room, set(names.values()))
        in_threads(save, list(parts))
    except (OSError, SettingsError):
        warnings.warn(f"can't write to the cache {folder}: set HM_ENVS_CACHE to another folder", stacklevel=2)


def _make_room(folder: Path, room: float, replaced: set[str]) -> None:
    """Delete the files that were used longest ago, and what killed processes left half-written."""
    files = []
    for path in folder.iterdir():
        if path.name in replaced or not _OURS.fullmatch(path.name):
            continue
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
