"""Teaching a network the population response directly, with no games played."""

import itertools
from collections.abc import Callable

import numpy as np
import torch
from torch.nn.functional import softplus

from hm_envs.agents.networks.policy_file import Network
from hm_envs.engine.core import Array
from hm_envs.envs.common import observation_space
from hm_envs.errors import SettingsError
from hm_envs.training.architecture import Architecture
from hm_envs.training.devices import pick_device
from hm_envs.training.examples import examples_for
from hm_envs.training.logs import Logs
from hm_envs.training.run import Run
from hm_envs.training.torch_layers import ACTIVATIONS, Inputs, TorchState, copy_start, layers_of, linears

# Positions are drawn by their stake to this power: the commonest are soon learnt, and the rest need the time.
_TEMPER = 0.75
_NEAR = 0.02  # a move with this regret counts as good e times less than the best
_WEIGHT_DECAY, _WARM_UP_BATCHES, _FALLING = 0.01, 50, 0.8
_FAR = 30.0  # odds below e to the minus this would only slow the processor down
_BATCHES_A_DRAW = 256


class Distiller(TorchState):
    def __init__(self, run: Run, architecture: Architecture, logs: Logs) -> None:
        self._settings, self._architecture, self._logs = run.settings, architecture, logs
        settings, game = run.settings, run.settings.make_game()
        self.stride = settings.batch_size
        self._device = pick_device(settings.device)
        self._examples = examples = examples_for(settings, architecture.about.advice)
        if not examples.regrets.any():
            raise SettingsError("there is nothing to distil: under these rules no choice matters")
        self._cumulative = np.cumsum(examples.stakes.astype(float) ** _TEMPER)
        self._ends = np.cumsum(examples.sizes)

        torch.set_num_threads(settings.threads)
        torch.manual_seed(settings.seed)
        inputs = Inputs(observation_space(game), architecture.steps)
        layers: list[torch.nn.Module] = []
        for before, width in itertools.pairwise((inputs.features_dim, *architecture.hidden)):
            layers += [layer := torch.nn.Linear(before, width), ACTIVATIONS[architecture.about.activation]()]
            torch.nn.init.kaiming_normal_(layer.weight)
        last = torch.nn.Linear(architecture.hidden[-1], architecture.about.heads * len(game.action_names))
        self.module = torch.nn.Sequential(inputs, *layers, last).to(self._device)
        copy_start(architecture, self.module)
        matrices = [layer.weight for layer in linears(layers)]
        self.optimizers = [
            torch.optim.Muon(matrices, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.Adam([last.weight, *(layer.bias for layer in linears(self.module))]),
        ]

    def learn(self, start: int, stop: int, seed: int, on_steps: Callable[[int], None]) -> None:
        random, size = np.random.default_rng(seed), self.stride
        for first in range(start, stop, size * _BATCHES_A_DRAW):
            count = min(size * _BATCHES_A_DRAW, stop - first)
            points = (np.arange(count) + random.random()) / count * self._cumulative[-1]
            batches = random.permutation(self._cumulative.searchsorted(points)).reshape(-1, size)
            losses = []
            for i, batch in enumerate(batches):
                losses.append(self._update(batch, first + i * size))
                on_steps(first + (i + 1) * size)
            self._logs.write(first + count, {"train/loss": float(np.mean(losses))})

    def _update(self, batch: np.typing.NDArray[np.int64], done: int) -> float:
        settings = self._settings
        loss = self._loss(batch)
        rate = min(1, (done / self.stride + 1) / _WARM_UP_BATCHES, (1 - done / settings.steps) / _FALLING)
        self.module.zero_grad()
        loss.backward()
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = settings.learning_rate * rate
            optimizer.step()
        return loss.item()

    def _loss(self, batch: np.typing.NDArray[np.int64]) -> torch.Tensor:
        """Zero when the network is sure of a best action. A worse one counts against it in proportion to its regret."""
        examples, about = self._examples, self._architecture.about

        def tensor(array: Array) -> torch.Tensor:
            return torch.as_tensor(array, device=self._device)

        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._settings.bfloat16):
            scores = self.module(tensor(examples.observations[batch]).float())
        # From here on there is a row for each legal move, since most moves are not.
        sizes = examples.sizes[batch]
        entries = np.arange(sizes.sum()) + np.repeat(self._ends[batch] - sizes.cumsum(), sizes)
        owners, weights = tensor(np.arange(len(batch)).repeat(sizes)), tensor(examples.weights[batch]).float()
        scores = scores.view(len(batch), about.heads, -1)[owners, :, tensor(examples.moves[entries]).long()].float()
        regrets = tensor(examples.regrets[entries]).float() / _NEAR

        def totals(values: torch.Tensor) -> torch.Tensor:
            return torch.zeros_like(weights).index_add_(0, owners, values)

        with torch.no_grad():
            top = torch.full_like(weights, -torch.inf).scatter_reduce_(
                0, owners[:, None].expand_as(scores), scores, "amax"
            )
        odds = (scores - top[owners]).clamp(min=-_FAR).exp()
        moving = (totals(odds * (1 + regrets)) / totals(odds * (-regrets).clamp(min=-_FAR).exp())).log()
        if about.advice is None:
            return (weights * moving).sum() / len(batch)
        answering = torch.arange(about.heads, device=self._device) > about.advice.budget
        gains = tensor(examples.objections[entries]).float() / _NEAR
        proposed = tensor(examples.proposals[entries]).float()[:, None] * answering
        wrong = scores * gains.sign()
        speaking = softplus(wrong + gains.abs().log1p()) - softplus(wrong - gains.abs())
        # The move that a head advises matters only as often as it speaks.
        moving = moving * torch.where(answering, totals(proposed * (gains > 0)), 1)
        return (weights * (moving + totals(proposed * speaking))).sum() / len(batch)

    def network(self) -> Network:
        return self._architecture.network(layers_of(self.module.children()))
