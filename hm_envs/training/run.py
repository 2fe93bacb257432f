"""A run folder: claiming one, finding one to resume, and the records in it. See docs/training.md."""

import csv
import io
import itertools
import json
import os
import platform
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from filelock import FileLock
from pydantic import Field, TypeAdapter, ValidationError

from hm_envs._extras import require
from hm_envs._files import read_text, write_file
from hm_envs._global_state import restoring_global_state
from hm_envs._locks import acquire
from hm_envs._shell import command_line
from hm_envs.agents.loading import load_agent
from hm_envs.agents.networks import policy_file
from hm_envs.agents.networks.policy import Policy
from hm_envs.agents.spec import POLICY_NAME, Spec
from hm_envs.errors import HmEnvsError, RulesWarning, SettingsError
from hm_envs.training.population import SolverUse, check_trainable
from hm_envs.training.settings import FORMAT, NATIVE, RunSettings, complete, merged, read_source

RUNS = Path("runs")
SETTINGS_NAME = "settings.toml"
_PACKAGES = ("hm-envs", "gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")
_MAY_CHANGE = ("steps", "device", "threads", "exact")
_CURVE_LIMIT = 64 << 20


@dataclass(frozen=True)
class Point:
    """One measurement on the learning curve."""

    steps: int
    seconds: float
    win_rate: float
    method: str
    optimum: float | None = None  # known when the method is exact
    progress: float | None = None  # how far the average game gets, when it is sampled and the rulebook says


CURVE: TypeAdapter[list[Point]] = TypeAdapter(Annotated[list[Point], Field(min_length=1)])


@dataclass(frozen=True)
class Result:
    policy: Path
    steps: int
    seconds: float
    win_rate: float
    method: str
    algorithm: str
    progress: float | None = None


@dataclass(frozen=True)
class Run:
    folder: Path
    settings: RunSettings

    @property
    def policy(self) -> Path:
        return self.folder / POLICY_NAME

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    @property
    def start(self) -> Path:
        """A copy of the starting policy, so that resuming doesn't depend on the original."""
        return self.folder / "start.safetensors"

    def earlier_path(self, steps: int) -> Path:
        return self.folder / "earlier" / f"{steps:013}.safetensors"

    def earlier(self, steps: int) -> list[Path]:
        """The policies kept as partners, up to this point of the run."""
        last = self.earlier_path(steps)
        return sorted(path for path in last.parent.glob("[0-9]*.safetensors") if path.name <= last.name)

    def write_settings(self) -> None:
        values = {"format": FORMAT, **self.settings.model_dump(mode="json", exclude_none=True)}
        write_file(self.folder / SETTINGS_NAME, tomli_w.dumps(values))

    def copy_start(self) -> None:
        if not self.start.exists() and (start := _starting_policy(self.settings)):
            policy_file.save(start, self.start)

    def record(self, curve: list[Point], solver: SolverUse) -> None:
        summary = {
            "format": FORMAT,
            "algorithm": self.settings.algorithm,
            "seed": self.settings.seed,
            "versions": _versions(),
            "solver": solver,
            "finished": bool(curve) and curve[-1].steps >= self.settings.steps,
            "latest": asdict(curve[-1]) if curve else None,
        }
        with unless_held():
            write_file(self.folder / "run.json", json.dumps(summary, indent=2) + "\n")
        if curve:
            text = io.StringIO()
            table = csv.DictWriter(text, list(asdict(curve[0])), lineterminator="\n")
            table.writeheader()
            table.writerows(map(asdict, curve))
            with unless_held():
                write_file(self.folder / "curve.csv", text.getvalue())


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):  # it belongs to an extra
            found[name] = version(name)
    return found


def stored_settings(folder: Path) -> RunSettings:
    """Those of a run folder. One that names no algorithm is from when MaskablePPO was the only PPO."""
    path = str(folder / SETTINGS_NAME)
    return complete(read_source(path), path, algorithm="ppo")


@contextmanager
def unless_held() -> Iterator[None]:
    """For files that people look at during a run, which Windows then can't replace. The checkpoint has their facts."""
    try:
        yield
    except SettingsError as error:
        warnings.warn(f"{error}. The next checkpoint, or --resume, writes it", stacklevel=1)


def read_curve(folder: Path) -> list[Point]:
    path = folder / "curve.csv"
    lines = read_text(path, _CURVE_LIMIT).splitlines()
    try:
        rows = [{key: cell for key, cell in row.items() if cell} for row in csv.DictReader(lines)]
        return CURVE.validate_python(rows)
    except (ValidationError, csv.Error):
        raise SettingsError(f"{path} is damaged") from None


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training, with the folder to resume."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"go on with: {command_line('hm-envs', 'train', folder, '--resume')}")


@contextmanager
def open_run(
    source: str, out: str | os.PathLike[str] | None, resume: bool, changes: Mapping[str, Any]
) -> Iterator[Run]:
    """A new or resumed run, which no other process can hold at the same time."""
    folder = None if out is None else Path(out).expanduser()
    run = _resumed(source, folder, changes) if resume else _new(source, folder, changes)
    lock_file = run.folder / ".lock"
    lock, had_lock_file = FileLock(lock_file, blocking=False), lock_file.exists()
    acquire(lock, f"another process is training in {run.folder}")
    try:
        if not resume:
            _check_empty(run.folder)  # again, since another run may have begun and ended before the lock
            run.write_settings()
        yield run
    except KeyboardInterrupt:
        raise Interrupted(run.folder) from None
    except HmEnvsError:
        if not had_lock_file:  # a refusal leaves the folder as it was
            with suppress(OSError):
                lock_file.unlink()
        raise
    finally:
        lock.release()


def _new(source: str, folder: Path | None, changes: Mapping[str, Any]) -> Run:
    settings = complete(merged(read_source(source), changes, source), source)
    _check_usable(settings)
    _starting_policy(settings)
    try:
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)
            _check_empty(folder)
            return Run(folder, settings)
        RUNS.mkdir(exist_ok=True)
        for number in itertools.count(1):
            folder = RUNS / f"{settings.game}-{number}"
            try:
                folder.mkdir()
            except FileExistsError:
                continue
            return Run(folder, settings)
    except OSError as error:
        raise SettingsError(f"can't make the run folder {folder or RUNS}: {error.strerror}") from None
    raise AssertionError


def _check_usable(settings: RunSettings) -> None:
    """Fail before a folder is claimed, so that the corrected command can use the same one."""
    if settings.algorithm != NATIVE:
        require("train")
        with restoring_global_state():
            from hm_envs.training.devices import pick_device

            pick_device(settings.device)
    check_trainable(settings)


def _starting_policy(settings: RunSettings) -> policy_file.Network | None:
    if settings.start_from is None:
        return None
    if Spec.parse(settings.start_from).is_pickle:
        raise SettingsError(f"start_from takes a policy file: make one of {settings.start_from} with hm-envs convert")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RulesWarning)  # other rules are the usual reason to start from a policy
        agent = load_agent(settings.start_from, settings.make_game())
    if not isinstance(agent, Policy):
        raise SettingsError(f"start_from takes a policy file, ppo or teammate, and {settings.start_from} is no network")
    if settings.algorithm != "ppo" and len(agent.network.layers) == 1:
        raise SettingsError(f"{settings.algorithm} needs a hidden layer, and {settings.start_from} has none")
    return agent.network


def _check_empty(folder: Path) -> None:
    if any(not entry.name.startswith(".") for entry in folder.iterdir()):
        advice = "add --resume to go on with it, or " if (folder / SETTINGS_NAME).exists() else ""
        raise SettingsError(f"{folder} is not empty: {advice}choose another --out")


def _resumed(source: str, folder: Path | None, changes: Mapping[str, Any]) -> Run:
    if folder is None and (Path(source).expanduser() / SETTINGS_NAME).is_file():
        folder, asked = Path(source).expanduser(), dict(changes)
    elif folder is None and (os.sep in source or Path(source).is_dir()) and not Path(source).is_file():
        raise SettingsError(f"{source} holds no run to resume: it has no {SETTINGS_NAME}")
    else:
        asked = merged(read_source(source), changes, source)
        folder = folder or _latest(complete(asked, source).game)
    if not (folder / SETTINGS_NAME).is_file():
        raise SettingsError(f"{folder} holds no run to resume: it has no {SETTINGS_NAME}")
    before = stored_settings(folder)
    after = complete(merged(before.model_dump(), asked, source), source)
    for key, value in before:
        if key not in _MAY_CHANGE and getattr(after, key) != value and (key != "heed" or before.advice):
            raise SettingsError(f"the run in {folder} has {key} = {value!r}, not {getattr(after, key)!r}")
    _check_usable(after)
    return Run(folder, after)


def _latest(game: str) -> Path:
    found = list(RUNS.glob(f"{game}-*/{SETTINGS_NAME}"))
    if not found:
        raise SettingsError(f"{RUNS} holds no run of {game}: say which folder to resume with --out")
    return max(found, key=lambda path: path.stat().st_mtime).parent
