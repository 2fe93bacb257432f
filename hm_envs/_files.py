"""Reading the files that users bring, and writing ours atomically."""

import codecs
import errno
import io
import os
import secrets
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hm_envs.errors import HmEnvsError, SettingsError

TEXT_LIMIT = 1 << 20
_PAUSES = (0.01, 0.04, 0.15, 0.4, 0)  # seconds after each try to replace a file


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise SettingsError(f"can't read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise SettingsError(f"{path} is larger than the limit of {limit >> 20} MiB")
    return data


def read_text(path: Path, limit: int = TEXT_LIMIT) -> str:
    """Text as editors really save it: UTF-8 or UTF-16 with a byte-order mark, or Windows-1252, with any line ends."""
    from bs4 import UnicodeDammit  # only now, since it is slow to load

    if (data := read_bytes(path, limit)) in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE):
        return ""  # which it would log as a failure
    # It tries the encodings in order. A library that guesses reads UTF-8 with a lone euro sign as Windows-1252.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    if (text := decoded.unicode_markup) is None or "\0" in text or decoded.contains_replacement_characters:
        raise SettingsError(f"{path} is not a text file: save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def check_output(path: Path, what: str, is_own: Callable[[Path], bool]) -> None:
    """Refuse, before any work, a path that can't be written or that holds anything but an earlier `what` of ours.

    `is_own` tells that of a file that is there. It may raise for one that it can't read.
    """
    try:
        if path.is_dir():
            raise SettingsError(f"can't write {path}: it is a folder")
        if _is_stream(path):
            return
        if not (folder := Path(os.path.realpath(path)).parent).is_dir():
            raise SettingsError(f"can't write {path}: there is no folder {path.parent}")
        tempfile.TemporaryFile(dir=folder).close()
        if not path.exists() or not path.stat().st_size:
            return
    except OSError as error:
        raise SettingsError(f"can't write {path}: {error.strerror}") from None
    with suppress(HmEnvsError, OSError, ValueError, LookupError, TypeError, RecursionError):
        if is_own(path):
            return
    raise SettingsError(f"{path} exists already, and is not {what}: move it, or choose another name")


@contextmanager
def replacing(path: Path, synced: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete. A link is followed, and a mode is kept.

    Unless it is `synced`, a power cut may leave it damaged.
    """
    try:
        if _is_stream(path):
            yield (buffer := io.BytesIO())
            with path.open("ab") as stream:
                stream.write(buffer.getvalue())
            return
        target = Path(os.path.realpath(path))
        partial = partial_path(target)
        try:
            with partial.open("xb") as file:
                with suppress(OSError):  # there is no earlier file, or the disk has no modes
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                if synced:
                    os.fsync(file.fileno())
            move_into_place(partial, target)
        finally:
            with suppress(OSError):
                partial.unlink()
    except OSError as error:
        raise SettingsError(f"can't write {path}: {error.strerror}") from None


def _is_stream(path: Path) -> bool:
    """A pipe, a device, or the file that our own output goes to, as /dev/stdout may be."""
    try:
        found = path.stat()
    except FileNotFoundError:
        return False
    with suppress(OSError):  # the output may be closed
        if os.path.samestat(found, os.fstat(1)):
            return True
    return not stat.S_ISREG(found.st_mode)


def partial_path(path: Path) -> Path:
    """A hidden name beside `path`, for what is not complete yet."""
    return path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.partial")


def move_into_place(partial: Path, path: Path) -> None:
    """Windows refuses while any program has either open, which a virus scanner or a reader does for a moment."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    raise PermissionError(errno.EACCES, "it is protected, or open in another program")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A hidden folder that becomes `path` once it is complete, and never in the place of one that holds anything."""
    partial = partial_path(path)
    try:
        partial.mkdir(parents=True)
        yield partial
        for file in filter(Path.is_file, partial.rglob("*")):
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        with suppress(FileNotFoundError):
            path.rmdir()
        move_into_place(partial, path)
    except OSError as error:
        raise SettingsError(f"can't write {path}: {error.strerror or error}") from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SettingsError(f"can't make the folder {path}: {error.strerror}") from None


def write_file(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
