"""Many records in one zip file, and the records in whatever a user names: a file, a zip or a folder."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from hm_envs._files import read_bytes, read_text
from hm_envs._shell import command_line
from hm_envs.errors import SettingsError
from hm_envs.records import limits
from hm_envs.records.database import FILE_NAME
from hm_envs.records.errors import RecordError

_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, ValueError)


class Source(NamedTuple):
    """A record that is yet to be read, so that a bad one costs only itself."""

    name: str
    read: Callable[[], str | bytes]


def zipped(records: Iterable[tuple[str, str]], left_out: Mapping[str, str]) -> bytes:
    """`records` has file names and texts. `left_out` is read after them, so it may be filled meanwhile."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, record in records:
            archive.writestr(name, record)
        if left_out:
            archive.writestr("left-out.txt", "\n".join(left_out.values()))
    return packed.getvalue()


def _is_record(name: str) -> bool:
    """macOS leaves a hidden twin beside each file that it zips, or copies to a memory stick."""
    path = PurePosixPath(name.replace("\\", "/"))
    return path.suffix.lower() == ".json" and not path.name.startswith(".")


def in_zip(data: bytes) -> list[Source]:
    """In any of its folders. Nothing is written to the disk."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _UNREADABLE:
        raise RecordError("that zip is cut short or damaged, or is not a zip") from None
    entries = [entry for entry in archive.infolist() if _is_record(entry.filename)]
    if not entries:
        raise RecordError("that zip holds no .json records")
    if len(entries) > limits.ZIP_RECORDS or sum(entry.file_size for entry in entries) > limits.UNZIPPED_BYTES:
        raise RecordError(f"a zip holds at most {limits.ZIP_RECORDS:,} records, of {limits.UNZIPPED_BYTES >> 20} MiB")
    return [Source(entry.filename, partial(_unzipped, archive, entry)) for entry in entries]


def _unzipped(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & 1:
        raise RecordError("it needs a password: unzip it first")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack with no bound
        raise RecordError("it is compressed in an unusual way: unzip it first")
    try:
        with archive.open(entry) as file:
            return file.read(limits.RECORD_BYTES + 1)
    except _UNREADABLE:
        raise RecordError("the zip is damaged there") from None


def is_collection(path: Path) -> bool:
    return os.path.isdir(path) or path.suffix.lower() == ".zip"  # noqa: PTH112  (unlike Path's, it never raises)


def sources(path: Path) -> Iterator[Source]:
    """Raises SettingsError if a zip or a folder holds none."""
    if os.path.isdir(path):  # noqa: PTH112
        if not (files := sorted(file for file in path.glob("*") if _is_record(file.name))):
            advice = f": for the games stored there, use {command_line('--data', path)}" * (path / FILE_NAME).exists()
            raise SettingsError(f"{path} holds no .json records{advice}")
        yield from (Source(str(file), partial(read_text, file, limits.RECORD_BYTES)) for file in files)
    elif is_collection(path):
        try:
            yield from (Source(f"{path}: {name}", read) for name, read in in_zip(read_bytes(path, limits.ZIP_BYTES)))
        except RecordError as error:
            raise SettingsError(f"{path}: {error}") from None
    else:
        yield Source(str(path), partial(read_text, path, limits.RECORD_BYTES))
