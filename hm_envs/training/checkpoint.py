"""All that a run needs to go on, in one safetensors file, so that resuming unpickles nothing."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch

from hm_envs._files import write_file
from hm_envs.agents.policy_file import read_tensors
from hm_envs.errors import SettingsError
from hm_envs.training.run import CURVE, Point

FORMAT = 1


def _parameters(optimizers: list[torch.optim.Optimizer]) -> list[tuple[torch.optim.Optimizer, torch.Tensor]]:
    return [(each, parameter) for each in optimizers for group in each.param_groups for parameter in group["params"]]


def save(path: Path, module: torch.nn.Module, optimizers: list[torch.optim.Optimizer], curve: list[Point]) -> None:
    tensors = {f"model.{name}": value for name, value in module.state_dict().items()}
    for index, (optimizer, parameter) in enumerate(_parameters(optimizers)):
        tensors |= {f"optimizer.{index}.{name}": value for name, value in optimizer.state[parameter].items()}
    about = {"format": FORMAT, "steps_done": curve[-1].steps, "curve": [asdict(point) for point in curve]}
    arrays = {name: value.cpu().numpy() for name, value in tensors.items()}
    write_file(path, safetensors.numpy.save(arrays, {"hm_envs": json.dumps(about)}))


def restore(path: Path, module: torch.nn.Module, optimizers: list[torch.optim.Optimizer]) -> list[Point]:
    """Load the weights and the optimizer's moments, and return the learning curve so far."""
    arrays, about = read_tensors(path, "checkpoint", FORMAT)
    weights: dict[str, torch.Tensor] = {}
    moments: dict[int, dict[str, torch.Tensor]] = {}
    try:
        for name, array in arrays.items():
            owner, _, key = name.partition(".")
            if owner == "model":
                weights[key] = torch.tensor(array)
            else:
                index, _, moment = key.partition(".")
                moments.setdefault(int(index), {})[moment] = torch.tensor(array)
        module.load_state_dict(weights)
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("NaN or infinity")
        owners = [optimizer for optimizer, _ in _parameters(optimizers)]
        for optimizer in optimizers:
            own = [moments[index] for index, owner in enumerate(owners) if owner is optimizer]
            optimizer.load_state_dict({**optimizer.state_dict(), "state": dict(enumerate(own))})
        return CURVE.validate_python(about["curve"])
    except (RuntimeError, KeyError, TypeError, ValueError):
        raise SettingsError(f"{path} is damaged, or doesn't fit the settings beside it") from None
