"""Policy files and checkpoints, to and from torch."""

from collections.abc import Iterable

import gymnasium
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from hm_envs.engine.core import Array
from hm_envs.training.architecture import Architecture

ACTIVATIONS = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}


class Inputs(BaseFeaturesExtractor):
    """A policy file's `steps`, in torch."""

    fields: torch.Tensor
    least: torch.Tensor

    def __init__(self, observation_space: gymnasium.spaces.Box, steps: Array | None) -> None:
        super().__init__(observation_space, observation_space.shape[0] if steps is None else len(steps))
        self._raw = steps is None
        if steps is not None:
            self.register_buffer("fields", torch.as_tensor(steps[:, 0], dtype=torch.int64), persistent=False)
            self.register_buffer("least", torch.as_tensor(steps[:, 1], dtype=torch.float32), persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return (observations if self._raw else observations.index_select(1, self.fields) >= self.least).float()


def linears(modules: Iterable[torch.nn.Module]) -> list[torch.nn.Linear]:
    return [module for module in modules if isinstance(module, torch.nn.Linear)]


def layers_of(modules: Iterable[torch.nn.Module]) -> list[tuple[Array, Array]]:
    return [
        (layer.weight.detach().cpu().numpy().copy(), layer.bias.detach().cpu().numpy().copy())
        for layer in linears(modules)
    ]


def copy_start(architecture: Architecture, modules: Iterable[torch.nn.Module]) -> None:
    for layer, (weight, bias) in zip(linears(modules), architecture.start_layers(), strict=bool(architecture.start)):
        layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})


class TorchState:
    """A learner's weights and its optimizers' moments, as a checkpoint's arrays."""

    module: torch.nn.Module
    optimizers: list[torch.optim.Optimizer]

    def _parameters(self) -> list[tuple[torch.optim.Optimizer, torch.Tensor]]:
        return [(each, own) for each in self.optimizers for group in each.param_groups for own in group["params"]]

    def state(self) -> dict[str, Array]:
        tensors = {f"model.{name}": value for name, value in self.module.state_dict().items()}
        for index, (optimizer, parameter) in enumerate(self._parameters()):
            tensors |= {f"optimizer.{index}.{name}": value for name, value in optimizer.state[parameter].items()}
        return {name: value.cpu().numpy().copy() for name, value in tensors.items()}

    def restore(self, arrays: dict[str, Array]) -> None:
        weights: dict[str, torch.Tensor] = {}
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for name, array in arrays.items():
            owner, _, key = name.partition(".")
            if owner == "model":
                weights[key] = torch.tensor(array)
            else:
                index, _, moment = key.partition(".")
                moments.setdefault(int(index), {})[moment] = torch.tensor(array)
        self.module.load_state_dict(weights)
        owners = [optimizer for optimizer, _ in self._parameters()]
        for optimizer in self.optimizers:
            own = [moments[index] for index, owner in enumerate(owners) if owner is optimizer]
            optimizer.load_state_dict({**optimizer.state_dict(), "state": dict(enumerate(own))})
