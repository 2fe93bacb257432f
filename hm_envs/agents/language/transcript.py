"""Every call to one text agent, kept as it is answered, so that none is paid for twice."""

import functools
import hashlib
import inspect
import json
import os
import re
import secrets
import threading
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from hm_envs._settings import check_format
from hm_envs.agents.language.prompts import RETRIES, reported
from hm_envs.agents.language.text import Answer, ServiceError, TextAgent, Tokens
from hm_envs.engine.game import Game
from hm_envs.errors import SettingsError

FORMAT = 1
ERRORS_IN_A_ROW = 8  # then the service is taken to be down, and gets no more calls


class Transcript:
    """A file of JSON lines: a header, then a line a call. Without a folder, nothing is kept."""

    def __init__(self, name: str, agent: TextAgent, folder: Path | None, resume: bool, advice: bool = False) -> None:
        self.name, self._agent, self._resume = name, agent, resume
        self.prompt = reported(agent.prompt_version, advice)
        self._version = version_of(agent.function)
        self._service: str | None = getattr(agent.function, "service", None)
        stem = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[-40:]
        self._path = folder / f"{stem}-{_digest(name)[:8]}.jsonl" if folder else None
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()
        self._errors = 0
        self.stopped = ""  # the reason, once no more calls may be made
        self.tokens: list[Tokens] = []  # of each call whose service counted them, earlier runs' too
        self._answers = self._read()

    def __len__(self) -> int:
        return len(self._answers)

    def stop(self, reason: str) -> None:
        self.stopped = reason

    def agent(self, game: Game, place: Mapping[str, Any], retries: int = RETRIES) -> TextAgent:
        """The agent for one game or position. A kept answer is used only for the same prompt in the same place."""
        return TextAgent(game, functools.partial(self._ask, place), retries, self._agent.prompt_version)

    def _ask(self, place: Mapping[str, Any], prompt: str) -> str:
        if (known := self._answers.get(_digest([place, prompt]))) is not None:
            return known
        if self.stopped:
            raise ServiceError(self.stopped)
        try:
            answer = self._agent.call(prompt)
        except ServiceError as error:
            with self._lock:
                self._errors += 1
                if self._errors >= ERRORS_IN_A_ROW:
                    self.stop(f"calls stopped after {ERRORS_IN_A_ROW} errors in a row. The last: {error}")
            self._write({"place": place, "prompt": prompt, "error": str(error)}, error.tokens)
            raise
        self._errors = 0
        self._write(
            {"place": place, "prompt": prompt, "answer": answer}, answer.tokens if isinstance(answer, Answer) else None
        )
        return answer

    @contextmanager
    def recording(self) -> Iterator[None]:
        with ExitStack() as stack:
            if path := self._path:
                try:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    stack.enter_context(FileLock(path.with_suffix(".lock"), timeout=0))
                    self._answers = self._read()  # another run may have added some while the user decided
                    whole = path.read_bytes().rfind(b"\n") + 1 if path.exists() else 0
                    self._file = stack.enter_context(path.open("ab", buffering=0))
                    self._file.truncate(whole)  # a kill may have torn the last line
                except Timeout:
                    raise SettingsError(f"another run is writing {path}") from None
                except OSError as error:
                    raise SettingsError(f"can't write {path}: {error.strerror}") from None
                if not whole:
                    self._write({"format": FORMAT, "agent": self.name, "version": self._version, "prompt": self.prompt})
            yield

    def _write(self, record: Mapping[str, Any], tokens: Tokens | None = None) -> None:
        if tokens:
            self.tokens.append(tokens)
            record = {**record, "tokens": tokens._asdict()}
        if self._file is None:
            return
        if self._service:  # on every line, since a transcript may have begun without it
            record = {**record, "service": self._service}
        try:
            with self._lock:
                self._file.write(json.dumps(record).encode() + b"\n")
                os.fsync(self._file.fileno())
        except OSError as error:
            self.stop(f"calls stopped, since {self._path} can't be written: {error.strerror}")

    def _read(self) -> dict[str, str]:
        path = self._path
        try:
            lines = path.read_bytes().split(b"\n")[:-1] if path and path.exists() else []
        except OSError as error:
            raise SettingsError(f"can't read {path}: {error.strerror}") from None
        if not lines:
            return {}
        if not self._resume:
            raise SettingsError(f"{path} has earlier calls to {self.name}: add --resume, or choose another folder")
        answers, self.tokens, services = {}, [], set()
        for number, line in enumerate(lines, 1):
            try:
                record = json.loads(line)
                services.add(record.get("service"))
                if "tokens" in record:
                    self.tokens.append(Tokens(int(record["tokens"]["prompt"]), int(record["tokens"]["completion"])))
                if number == 1:
                    self._check(record)
                elif "error" not in record and record["answer"].strip():  # no text is no answer
                    answers[_digest([record["place"], record["prompt"]])] = record["answer"]
            except SettingsError:
                raise
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                raise SettingsError(f"line {number} of {path} is damaged: mend or delete it") from None
        if others := services - {None, self._service}:
            raise SettingsError(
                f"{path} has the answers of {others.pop()}, and {self.name} now calls {self._service}: set "
                "OPENAI_BASE_URL as it was, or choose another folder"
            )
        if self._service and services == {None}:
            warnings.warn(f"{path} doesn't name its service, so it is taken to be {self._service}", stacklevel=2)
        return answers

    def _check(self, header: Mapping[str, Any]) -> None:
        check_format(header["format"], FORMAT, str(self._path))
        if header["prompt"] != self.prompt:
            raise SettingsError(f"{self._path} is of {header['prompt']!r}, not {self.prompt!r}: choose another folder")
        if header["version"] != self._version:
            raise SettingsError(
                f"{self.name} has changed since {self._path} was written. Choose another folder, or if it is still "
                f"the same player, set its function's attribute: version = {header['version']!r}"
            )


def new_folder_in(parent: Path) -> Path:
    """A name for the transcripts of a run that is never resumed."""
    return parent / "transcripts" / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{secrets.token_hex(2)}"


def version_of(function: Any) -> str:
    """The function's own `version` if it has one, or else a digest of its name and its file."""
    if (stated := getattr(function, "version", None)) is not None:
        return str(stated)
    while isinstance(function, functools.partial):
        function = function.func
    code = inspect.unwrap(function)
    code = code if inspect.isroutine(code) else type(code)
    source = ""
    with suppress(OSError, TypeError):  # a notebook's function has source but no file, and a typed one has neither
        source = inspect.getsource(code)
        source = Path(inspect.getfile(code)).read_text(encoding="utf-8", errors="replace")
    return _digest([code.__qualname__, source])[:12]


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
