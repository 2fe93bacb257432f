"""A job is plain data that names a function, and its result is plain data too."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Generic, NotRequired, TypedDict, TypeVar

from hm_envs.engine.game import Game
from hm_envs.jobs.outside import OutsideGame, outside_game

Result = TypeVar("Result")
_PACKAGE = Path(__file__).parents[1]
_CODE_AND_DATA = (".py", ".toml", ".json", ".jsonl", ".safetensors")


@dataclass(frozen=True, eq=False)
class Job(Generic[Result]):
    """`function` is `MODULE:NAME`, and runs in an empty folder with `arguments`.

    Two arguments are special: `files` are put in that folder instead, and `game` arrives as a `Game`.
    """

    name: str  # for people
    function: str
    arguments: Mapping[str, object]
    overhead: float = 0.5  # the GiB that it takes besides its solve
    files_into: str = ""  # the new folder for the `files` of its result
    version: str = ""  # a saved result of another version is not used
    leaves_nothing: bool = False  # in its process, which can then go on to another job instead of starting anew
    outside: OutsideGame | None = None  # if its game is a user's own

    @property
    def kind(self) -> str:
        return self.function.partition(":")[2]

    @cached_property
    def key(self) -> str:
        """It leaves out the module, so that saved results outlive a move of the code."""
        versions = (self.version, self.outside and self.outside["version"])
        return digest([self.kind, self.arguments, *filter(None, versions)])


@dataclass(frozen=True)
class JobFailure:
    job: str
    message: str
    too_large: bool = False


class Request(TypedDict):
    """A job as a worker gets it."""

    function: str
    arguments: Mapping[str, object]
    outside: OutsideGame | None
    overhead: float
    leaves_nothing: bool
    limit: float  # the GiB that a solve may take


class JobAnswer(TypedDict):
    """It has a result or an error."""

    result: NotRequired[dict[str, object]]
    error: NotRequired[str]
    too_large: NotRequired[bool]


class GameArgument(TypedDict):
    name: str
    players: int | None
    rules: Mapping[str, object]


def game_argument(game: Game) -> GameArgument:
    return {"name": game.name, "players": game.players, "rules": game.changed_rules}


def digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:24]


def installed_version() -> str:
    """A hash of all the package's code and data, whatever line ends its checkout has."""
    paths = (path for path in _PACKAGE.rglob("[!.]*") if path.suffix in _CODE_AND_DATA)
    contents = {path.relative_to(_PACKAGE).as_posix(): path.read_bytes().replace(b"\r\n", b"\n") for path in paths}
    return digest([(name, hashlib.sha256(contents[name]).hexdigest()) for name in sorted(contents)])


code_version = cache(installed_version)


def job_for(name: str, function: str, game: Game, **more: object) -> Job[Result]:
    """A job on one game. Only one with `files` may load users' agents, and keep its solution in memory."""
    arguments = {"game": game_argument(game), **more}
    return Job(
        name,
        function,
        arguments,
        version=code_version(),
        leaves_nothing="files" not in more,
        outside=outside_game(type(game)),
    )
