"""A game as a JSON file. Each event carries a check of all before it, so that an edit can be placed.

The checks catch accidents and casual edits. They are no signature: anyone can compute them.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hm_envs._files import check_output, read_text, write_file
from hm_envs._settings import check_format
from hm_envs.errors import HmEnvsError
from hm_envs.records import limits
from hm_envs.records.errors import RecordError
from hm_envs.records.events import EVENT, Event, Setup, Stored, problem
from hm_envs.records.history import History
from hm_envs.records.merging import merged

FORMAT = 3
KIND = "hm-envs playtest"


def _check(before: str, part: Stored) -> str:
    """Of the values and not their spelling, so that any program may save the file again."""
    values = json.dumps(part.model_dump(exclude_none=True), sort_keys=True)
    return hashlib.sha256((before + values).encode()).hexdigest()[:12]


def write_record(history: History) -> str:
    """An event a line."""
    check, lines = "", []
    for part in (history.setup, *history.events):
        check = _check(check, part)
        lines.append(json.dumps(part.model_dump(exclude_none=True) | {"check": check}, ensure_ascii=False))
    events = ",\n  ".join(lines[1:])
    end = json.dumps({"events": history.version, "status": history.status})
    return (
        f'{{"record": "{KIND}", "format": {FORMAT},\n "setup": {lines[0]},\n'
        f' "events": [\n  {events}\n ],\n "end": {end}}}\n'
    )


def read_record(text: str | bytes) -> History:
    """Replays it, with no random generator. Raises RecordError."""
    data = _parsed(text)
    try:
        setup, check = _split(data["setup"])
        history = History.begin(Setup.model_validate(setup))
    except ValidationError as error:
        raise RecordError(f"the record's setup is damaged: {problem(error)}") from None
    except HmEnvsError as error:
        raise RecordError(f"the record's setup can't be played: {error}") from None
    if check != _check("", history.setup):
        raise RecordError("the record's setup (its game, rules, seats or id) was edited after it was exported")
    for number, entry in enumerate(data["events"], 1):
        is_move = isinstance(entry, dict) and entry.get("kind") == "move"
        place = f"move {history.moves + 1}" if is_move else f"the event after move {history.moves}"
        place = f"{place} (event {number})"
        try:
            fields, given = _split(entry)
            event: Event = EVENT.validate_python(fields)
            history = history.then([event])
        except ValidationError as error:
            raise RecordError(f"{place} of the record is damaged: {problem(error)}") from None
        except HmEnvsError as error:
            raise RecordError(f"{place} of the record can't be replayed: {error}") from None
        if given != (check := _check(check, event)):
            raise RecordError(f"{place} of the record was edited, or an event before it was removed")
    if data["end"].get("events") != history.version:
        raise RecordError(f"the record is cut short or added to: its events stop after move {history.moves}")
    if data["end"].get("status") != history.status:
        raise RecordError(f"the record's result was edited: by its moves, the game is {history.status}")
    if history.copied > len(history.steps) or (history.state.is_chance and history.setup.way != "printed"):
        raise RecordError(f"the record is cut short: a draw or a move is missing after move {history.moves}")
    return history


def read_record_file(path: Path) -> History:
    try:
        return read_record(read_text(path, limits.RECORD_BYTES))
    except RecordError as error:
        raise RecordError(f"{path}: {error}") from None


def save_record(history: History, path: Path) -> None:
    """It replaces only a record of the same game that holds nothing more."""
    text = write_record(history)

    def is_own(path: Path) -> bool:
        earlier = read_text(path, limits.RECORD_BYTES)
        return earlier == text or merged(history, read_record(earlier)) is history

    check_output(path, f"an earlier record of game {history.setup.id[:8]}", is_own)
    write_file(path, text)


def _split(entry: Any) -> tuple[Any, Any]:
    if not isinstance(entry, dict):
        return entry, None
    return {key: value for key, value in entry.items() if key != "check"}, entry.get("check")


def _stops_early(error: json.JSONDecodeError) -> bool:
    """The text ends inside a string, or within a word of where reading it failed."""
    return error.msg.startswith("Unterminated") or bool(re.fullmatch(r"[\w.+\\-]*\s*", error.doc[error.pos :]))


def _number(text: str) -> float:
    """Some programs save every whole number with a point."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 1 << 53 else number


def _parsed(text: str | bytes) -> dict[str, Any]:
    if len(text) > limits.RECORD_BYTES:
        raise RecordError(f"a record is at most {limits.RECORD_BYTES >> 20} MiB")
    if not text.strip():
        raise RecordError("the record is empty")
    try:
        data = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text, parse_float=_number)
    except json.JSONDecodeError as error:
        if KIND in error.doc and _stops_early(error):
            moves = len(re.findall(r'"kind":\s*"move"', error.doc))
            raise RecordError(f"the record is cut short: it stops at line {error.lineno}, by move {moves}") from None
        raise RecordError(f"the record is not valid JSON: {error}") from None
    except UnicodeDecodeError:
        raise RecordError("the record is cut short or not text: it should be JSON in UTF-8") from None
    except (ValueError, RecursionError):
        raise RecordError("the record is nested too deeply, or holds an enormous number") from None
    if not isinstance(data, dict) or data.get("record") != KIND:
        raise RecordError(f'that is not a playtest record, which starts with {{"record": "{KIND}"')
    check_format(data.get("format"), FORMAT, "the record", RecordError)
    for key, kind in (("setup", dict), ("events", list), ("end", dict)):
        if not isinstance(data.get(key), kind):
            raise RecordError(f"the record lacks its {key!r}")
    if len(data["events"]) > limits.EVENTS:
        raise RecordError(f"a record holds at most {limits.EVENTS:,} events, not {len(data['events']):,}")
    return data
