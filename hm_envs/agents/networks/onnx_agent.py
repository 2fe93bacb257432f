"""An ONNX file as an agent, whichever framework made it. docs/onnx.md describes the file."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from hm_envs._machine import threads
from hm_envs._settings import check_format
from hm_envs.agents.interface import HISTORY, TALK, takes_extras
from hm_envs.agents.networks.onnx_file import one_line, random_operators
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError

FORMAT = 1
KEY = "hm_envs"  # of the description in the file's metadata
OBSERVATION, MASK, ACTION = "observation", "action_mask", "action"
_CHUNK = 4096  # rows in one call, which bounds the memory of a wide network


class OnnxNetwork:
    def __init__(self, path: Path, game: Game) -> None:
        self._path, self._game, self._session = path.absolute(), game, _open(path)
        _check_description(path, self._session.get_modelmeta().custom_metadata_map.get(KEY), game)
        self.partner_history, self.advises = _check_signature(path, self._session, game)
        if operators := random_operators(path):
            raise AgentError(
                f"{path} draws lots, with {' and '.join(operators)}: export its likeliest legal action, with any "
                "dropout turned off"
            )
        self._try(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxNetwork, (self._path, self._game)  # a session can't be copied

    def probabilities(self, observations: Array, masks: Array) -> Array:
        actions = np.empty(len(masks), np.int64)
        for start in range(0, len(masks), _CHUNK):
            part = slice(start, start + _CHUNK)
            actions[part] = self._actions(observations[part], masks[part])
        return np.eye(masks.shape[1])[actions]

    def _actions(self, observations: Array, masks: Array) -> Array:
        inputs = {OBSERVATION: observations.astype(np.int8), MASK: (masks != 0).astype(np.int8)}
        (answer,) = self._session.run([ACTION], inputs)
        if answer.shape not in ((len(masks),), (len(masks), 1)):
            raise ValueError(f"`{ACTION}` should have one number for each of {len(masks)} rows, not {answer.shape}")
        if len(outside := answer[(answer < 0) | (answer >= masks.shape[1])]):
            raise ValueError(f"`{ACTION}` should be from 0 to {masks.shape[1] - 1}, not {outside[0]}")
        return answer.ravel()  # type: ignore[no-any-return]

    def _try(self, path: Path) -> None:
        rows = np.stack([self._game.deal(seed).row for seed in range(8)])
        seen = np.pad(self._game.observe(rows), ((0, 0), (0, 2 * HISTORY * self.partner_history + TALK * self.advises)))
        try:
            self._actions(seen, self._game.masks(rows))
        except Exception as error:  # onnxruntime's have no base of their own
            raise AgentError(f"{path} fails on a batch of positions: {one_line(error)}") from None


def _open(path: Path) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read as the library loads
    import onnxruntime

    if not path.is_file():
        raise AgentError(f"there is no file {path}")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # its errors are raised too
    # Left to itself, it pins a thread to each of the machine's cores, whichever the process may use.
    options.intra_op_num_threads = threads()
    # Idle threads would otherwise spin, on the cores that the solver needs between calls.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise AgentError(f"{path} is damaged, or is not an ONNX model that runs here: {one_line(error)}") from None


def _check_description(path: Path, text: str | None, game: Game) -> None:
    """Only our own files have one."""
    if text is None:
        return
    try:
        about = json.loads(text)
        version, name, encoding = about["format"], about["game"], about["encoding"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise AgentError(f"{path} is damaged: its description under {KEY!r} can't be read") from None
    check_format(version, FORMAT, str(path), AgentError)
    if name != game.name:
        raise AgentError(f"{path} plays {name}, not {game.name}")
    if encoding != game.encoding:
        raise AgentError(f"{path} reads observation encoding {encoding}, and {game.name} has {game.encoding}")


def _check_signature(path: Path, session: Any, game: Game) -> tuple[bool, bool]:
    """Whether it takes the partners' latest moves, and table talk."""
    inputs, outputs = session.get_inputs(), session.get_outputs()
    size, actions = len(game.fields), len(game.action_names)

    def fits(given: Any) -> bool:
        if given.type != "tensor(int8)" or len(given.shape) != 2 or isinstance(given.shape[0], int):
            return False
        if not isinstance(width := given.shape[1], int):
            return True
        return width == actions if given.name == MASK else takes_extras(game, width) is not None

    answers = any(each.name == ACTION and each.type.startswith(("tensor(int", "tensor(uint")) for each in outputs)
    if {each.name for each in inputs} != {OBSERVATION, MASK} or not all(map(fits, inputs)) or not answers:
        raise AgentError(
            f"{path} has the inputs {_listed(inputs)} and the outputs {_listed(outputs)}. An agent for {game.title} "
            f"has the inputs {OBSERVATION} int8[batch, {size}] ({size + TALK} if it advises, and {2 * HISTORY} more "
            f"with partner_history) and {MASK} int8[batch, {actions}], "
            f"with a batch of any size, and the output {ACTION} int64[batch]"
        )
    (width,) = (each.shape[1] for each in inputs if each.name == OBSERVATION)
    return takes_extras(game, width if isinstance(width, int) else size) or (False, False)


def _listed(values: Any) -> str:
    def shown(value: Any) -> str:
        axes = ", ".join(str(axis or "any") for axis in value.shape)
        return f"{value.name} {value.type.removeprefix('tensor(').removesuffix(')')}[{axes}]"

    return " and ".join(map(shown, values)) or "(none)"
