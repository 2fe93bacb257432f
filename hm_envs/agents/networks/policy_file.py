"""The policy file: a small network in safetensors, which holds only numbers and text. See docs/formats.md."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import safetensors.numpy
from pydantic import Field
from safetensors import SafetensorError

from hm_envs._files import read_bytes, write_file
from hm_envs._settings import Settings, Whole, check_format
from hm_envs.agents.interface import MOST_ADVICE
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError, RulesError, SettingsError

FORMAT = 3  # 2 added `advice`, and 3 the checksum
SIZE_LIMIT = 256 << 20
_KEY = "hm_envs"


class DamagedFileError(AgentError):
    """The file is there, and not whole."""


class Heads(Settings):
    """A network that advises scores the actions several times over, so that one pass answers for every seat and budget.

    Head 0 is its own turn with no advice left. A proposal that its head scores below 0 gets the best move as advice.
    """

    budget: Annotated[Whole, Field(ge=1, le=MOST_ADVICE)]  # with more advice left, it plays as with this much
    seats: Annotated[Whole, Field(ge=2, le=64)]

    def __len__(self) -> int:
        return 1 + self.seats * self.budget

    def index(self, seats_away: Any, advice_left: Any) -> Any:
        left = np.minimum(advice_left, self.budget)
        return (np.minimum(seats_away, self.seats - 1) * self.budget + left) * (left > 0)


class About(Settings):
    """What a policy says of itself."""

    game: str
    encoding: Whole
    rules: Annotated[list[dict[str, Any]], Field(min_length=1)]  # each variant that it was trained for
    actions: list[str]  # what each output stands for
    activation: Literal["relu", "tanh"] = "relu"
    advice: Heads | None = None
    training: dict[str, Any] = Field(default_factory=dict)

    @property
    def heads(self) -> int:
        return len(self.advice) if self.advice else 1

    @classmethod
    def of(cls, game: Game, **more: Any) -> "About":
        usual = {"game": game.name, "encoding": game.encoding, "rules": [game.changed_rules]}
        return cls(**{**usual, "actions": list(game.action_names), **more})


@dataclass(frozen=True)
class Network:
    about: About
    layers: list[tuple[Array, Array]]  # each weight is (outputs, inputs)
    # Input i is 1 when the observation's number `steps[i, 0]` is at least `steps[i, 1]`. None feeds the raw numbers.
    steps: Array | None = None


def save(network: Network, path: Path, dtype: type = np.float32) -> None:
    tensors = {} if network.steps is None else {"steps": np.ascontiguousarray(network.steps, np.int32)}
    for i, (weight, bias) in enumerate(network.layers):
        tensors[f"layer{i}.weight"] = np.ascontiguousarray(weight, dtype)
        tensors[f"layer{i}.bias"] = np.ascontiguousarray(bias, dtype)
    write_tensors(path, tensors, {"format": FORMAT, **network.about.model_dump(mode="json")})


def _checksum(tensors: dict[str, Array]) -> str:
    """The safetensors format has none, so zeros left by a failing disk or a cut copy would load as weights."""
    return hashlib.sha256(b"".join(tensors[name].tobytes() for name in sorted(tensors))).hexdigest()


def write_tensors(path: Path, tensors: dict[str, Array], about: dict[str, Any]) -> None:
    tensors = {name: np.asarray(array, order="C") for name, array in tensors.items()}
    write_file(path, safetensors.numpy.save(tensors, {_KEY: json.dumps(about | {"sha256": _checksum(tensors)})}))


def read_tensors(path: Path, kind: str, newest: int) -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays and the description in one of our safetensors files."""
    try:
        data = read_bytes(path, SIZE_LIMIT)
    except SettingsError as error:
        raise AgentError(str(error)) from None
    if data.startswith(b"version https://git-lfs"):
        raise AgentError(f"{path} is a Git LFS pointer, not the {kind} itself: run `git lfs pull`")
    try:
        tensors = safetensors.numpy.load(data)
    except (SafetensorError, KeyError, TypeError) as error:
        raise DamagedFileError(f"{path} is damaged, or is not a {kind} ({error})") from None
    try:
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        about = dict(json.loads(header["__metadata__"][_KEY]))
    except (KeyError, TypeError, ValueError, RecursionError):
        raise AgentError(f"{path} holds tensors, but is not a {kind} of hm-envs") from None
    check_format(about.pop("format", None), newest, str(path), AgentError)
    if "sha256" in about and about.pop("sha256") != _checksum(tensors):
        raise DamagedFileError(f"{path} is damaged: its numbers don't match its checksum")
    return tensors, about


def load(path: Path, game: Game) -> Network:
    tensors, described = read_tensors(path, "policy file", FORMAT)
    if "steps_done" in described:
        raise AgentError(f"{path} is a checkpoint for --resume: the policy is policy.safetensors beside it")
    about = About.read(described, str(path), AgentError)
    if about.game != game.name:
        raise AgentError(f"{path} plays {about.game}, not {game.name}")
    if about.encoding != game.encoding:
        raise AgentError(f"{path} reads observation encoding {about.encoding}, and {game.name} has {game.encoding}")
    if missing := [name for name in type(game)().action_names if name not in about.actions]:
        raise DamagedFileError(f"{path} is damaged: it has no output for {missing[0]!r}")

    seen, steps = _observation_names(about, game), tensors.pop("steps", None)
    if steps is not None and not (
        steps.dtype.kind == "i" and steps.shape[1:] == (2,) and np.isin(steps[:, 0], range(len(seen))).all()
    ):
        raise DamagedFileError(f"{path} is damaged: its steps don't refer to the observation")
    width = len(seen) if steps is None else len(steps)
    layers = []
    for i in range(max(1, (len(tensors) + 1) // 2)):
        weight, bias = tensors.get(f"layer{i}.weight"), tensors.get(f"layer{i}.bias")
        if weight is None or bias is None or bias.ndim != 1 or weight.shape != (len(bias), width):
            raise DamagedFileError(f"{path} is damaged: layer {i} is missing or has the wrong shape")
        with np.errstate(over="ignore"):  # a float64 may become infinite here
            weight, bias = weight.astype(np.float32), bias.astype(np.float32)
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise DamagedFileError(f"{path} is damaged: layer {i} holds NaN or infinity")
        layers.append((weight, bias))
        width = len(bias)
    if width != about.heads * len(about.actions):
        raise DamagedFileError(f"{path} is damaged: it has {width} outputs for {len(about.actions)} actions")
    network = Network(about, layers, steps)
    return network if seen == game.observation_names else _reading(network, seen, game.observation_names)


def _observation_names(about: About, game: Game) -> tuple[str, ...]:
    """Those that the policy was trained on. New cards add to them."""
    try:
        trained = game if about.rules[0] == game.changed_rules else type(game)(game.players, about.rules[0])
    except RulesError:
        return game.observation_names
    return trained.observation_names


def _reading(network: Network, known: tuple[str, ...], shown: tuple[str, ...]) -> Network:
    """The network for other cards. It doesn't see a card that it has never met, and counts none of one that is gone."""
    (weight, bias), *later = network.layers
    places = np.array([shown.index(name) if name in shown else -1 for name in known])
    if network.steps is None:
        wider = np.zeros((len(bias), len(shown)), weight.dtype)
        wider[:, places[places >= 0]] = weight[:, places >= 0]
        return Network(network.about, [(wider, bias), *later])
    steps = np.column_stack([places[network.steps[:, 0]], network.steps[:, 1]]).astype(network.steps.dtype)
    kept = steps[:, 0] >= 0
    return Network(network.about, [(weight[:, kept], bias), *later], steps[kept])
