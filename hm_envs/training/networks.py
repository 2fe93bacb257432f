"""The networks that we train, and their translation to policy files."""

from collections.abc import Iterable

import gymnasium
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from hm_envs.games.core import Array
from hm_envs.games.game import Game


def steps_for(game: Game, count_players: bool) -> Array:
    """An input for each "this number is at least n". Unlike one-hot inputs, these still make sense past their range.

    A network that plays every seat isn't shown the player count, which then can't mislead it at other counts.
    """
    fields = list(enumerate(game.fields))[0 if count_players else 1 :]
    return np.array([(i, least) for i, field in fields for least in range(1, field.most + 1)], np.int64)


class StepInputs(BaseFeaturesExtractor):
    fields: torch.Tensor
    least: torch.Tensor

    def __init__(self, observation_space: gymnasium.Space[Array], steps: Array) -> None:
        super().__init__(observation_space, len(steps))
        self.register_buffer("fields", torch.as_tensor(steps[:, 0], dtype=torch.int64), persistent=False)
        self.register_buffer("least", torch.as_tensor(steps[:, 1], dtype=torch.float32), persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return (observations.index_select(1, self.fields) >= self.least).float()


def linears(modules: Iterable[torch.nn.Module]) -> list[torch.nn.Linear]:
    return [module for module in modules if isinstance(module, torch.nn.Linear)]


def layers_of(modules: Iterable[torch.nn.Module]) -> list[tuple[Array, Array]]:
    return [
        (layer.weight.detach().cpu().numpy().copy(), layer.bias.detach().cpu().numpy().copy())
        for layer in linears(modules)
    ]
