"""Teaching a network the population response directly, with no games played."""

import itertools
from collections.abc import Callable

import numpy as np
import torch
from stable_baselines3.common.logger import Logger

from hm_envs.agents.policy_file import Network
from hm_envs.envs.common import observation_space
from hm_envs.errors import SettingsError
from hm_envs.training import examples
from hm_envs.training.devices import pick_device
from hm_envs.training.networks import Blueprint, Inputs, linears
from hm_envs.training.response import gains_for
from hm_envs.training.run import Run

# Positions are drawn by their stake to this power: the commonest are soon learnt, and the rest need the time.
_TEMPER = 0.75
_NEAR = 0.02  # a move with this regret counts as good e times less than the best
_WEIGHT_DECAY, _WARM_UP_BATCHES, _FALLING = 0.01, 50, 0.8
_BATCHES_A_DRAW = 256


class Distiller:
    def __init__(self, run: Run, blueprint: Blueprint, logger: Logger) -> None:
        self._settings, self._blueprint, self._logger = run.settings, blueprint, logger
        settings, game = run.settings, run.settings.make_game()
        self.stride = settings.batch_size
        self._device = pick_device(settings.device)
        random = np.random.default_rng(settings.seed)
        self._examples = examples.joined(
            [examples.from_gains(each, gains, random) for each, gains in gains_for(settings)]
        )
        if not len(self._examples.stakes):
            raise SettingsError("there is nothing to distil: under these rules no choice matters")
        self._cumulative = np.cumsum(self._examples.stakes**_TEMPER)

        torch.manual_seed(settings.seed)
        inputs = Inputs(observation_space(game), blueprint.steps)
        layers: list[torch.nn.Module] = []
        for before, width in itertools.pairwise((inputs.features_dim, *blueprint.hidden)):
            layers += [layer := torch.nn.Linear(before, width), blueprint.activation()]
            torch.nn.init.kaiming_normal_(layer.weight)
        last = torch.nn.Linear(blueprint.hidden[-1], len(game.action_names))
        self.module = torch.nn.Sequential(inputs, *layers, last).to(self._device)
        blueprint.copy_start(self.module)
        matrices = [layer.weight for layer in linears(layers)]
        self.optimizers: list[torch.optim.Optimizer] = [
            torch.optim.Muon(matrices, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.Adam([last.weight, *(layer.bias for layer in linears(self.module))]),
        ]

    def learn(self, start: int, stop: int, seed: int, on_steps: Callable[[int], None]) -> None:
        random, size = np.random.default_rng(seed), self.stride
        for first in range(start, stop, size * _BATCHES_A_DRAW):
            count = min(size * _BATCHES_A_DRAW, stop - first)
            points = (np.arange(count) + random.random()) / count * self._cumulative[-1]
            batches = random.permutation(self._cumulative.searchsorted(points)).reshape(-1, size)
            for i, batch in enumerate(batches):
                self._update(batch, first + i * size)
                on_steps(first + (i + 1) * size)

    def _update(self, batch: np.typing.NDArray[np.int64], done: int) -> None:
        settings = self._settings
        observations = torch.as_tensor(self._examples.observations[batch], device=self._device).float()
        regrets = torch.as_tensor(self._examples.regrets[batch], device=self._device).float()
        with torch.autocast(self._device.type, torch.bfloat16, enabled=settings.bfloat16):
            logits = self.module(observations)
        loss = _loss(logits.float().masked_fill(regrets < 0, -1e4), regrets.clamp(min=0))
        rate = min(1, (done / self.stride + 1) / _WARM_UP_BATCHES, (1 - done / settings.steps) / _FALLING)
        self.module.zero_grad()
        loss.backward()
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = settings.learning_rate * rate
            optimizer.step()
        self._logger.record_mean("train/loss", loss.item())

    def network(self) -> Network:
        return self._blueprint.network(self.module)


def _loss(logits: torch.Tensor, regrets: torch.Tensor) -> torch.Tensor:
    """Zero when the network is sure of a best move. A worse move counts against it in proportion to its regret."""
    wrong = torch.logsumexp(logits + torch.log1p(regrets / _NEAR), dim=1)
    return (wrong - torch.logsumexp(logits - regrets / _NEAR, dim=1)).mean()
