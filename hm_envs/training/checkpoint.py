"""All that a run needs to go on, in one safetensors file, so that resuming unpickles nothing."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Protocol

import numpy as np

from hm_envs.agents.networks.policy_file import Network, read_tensors, write_tensors
from hm_envs.engine.core import Array
from hm_envs.errors import SettingsError
from hm_envs.training.run import CURVE, Point

FORMAT = 1


class Learner(Protocol):
    stride: int  # the steps of one update

    def learn(self, start: int, stop: int, seed: int, on_steps: Callable[[int], None]) -> None: ...
    def network(self) -> Network: ...
    def state(self) -> dict[str, Array]: ...
    def restore(self, arrays: dict[str, Array]) -> None: ...


def save(path: Path, state: dict[str, Array], curve: list[Point]) -> None:
    about = {"format": FORMAT, "steps_done": curve[-1].steps, "curve": [asdict(point) for point in curve]}
    write_tensors(path, state, about)


def restore(path: Path, learner: Learner) -> list[Point]:
    """Load the weights and the optimizer's moments, and return the learning curve so far."""
    arrays, about = read_tensors(path, "checkpoint", FORMAT)
    try:
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("NaN or infinity")
        learner.restore(arrays)
        return CURVE.validate_python(about["curve"])
    except (RuntimeError, KeyError, TypeError, ValueError):
        raise SettingsError(f"{path} is damaged, or doesn't fit the settings beside it") from None
