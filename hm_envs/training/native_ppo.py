"""PPO with action masks, straight on the native batch's arrays.

Our networks are so small that loading torch and calling it would take longer than the arithmetic. So the hidden layers
are NumPy's matrix products, and the last layer is a kernel that visits only the legal actions. One trunk serves the
policy and the value. With advice, each head is a shared layer plus a part of its own, so all learn from every move.
"""

import time
from collections import deque
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hm_envs.agents.interface import ADVICE_LEFT, PROPOSAL, SEATS_AWAY
from hm_envs.agents.networks.policy import activated, inputs
from hm_envs.agents.networks.policy_file import Network
from hm_envs.engine.core import Array
from hm_envs.training import ppo_kernels as kernels
from hm_envs.training.architecture import Architecture
from hm_envs.training.logs import Logs
from hm_envs.training.population import guidance_for
from hm_envs.training.rollouts import TrainingGames
from hm_envs.training.run import Run

_AT_FIRST_SILENT = 2.0  # the log-odds of letting a proposal pass
_RECENT_GAMES = 100


class _Rollout(NamedTuple):
    """By step and game."""

    inputs: Array
    masks: Array
    talk: Array  # the head, and the proposal or -1
    actions: Array
    log_chances: Array
    values: Array
    rewards: Array
    ended: Array


class NativeLearner:
    def __init__(self, run: Run, architecture: Architecture, logs: Logs) -> None:
        self._run, self._architecture, self._logs = run, architecture, logs
        settings, about = run.settings, architecture.about
        self.stride, self._relu = settings.rollout, about.activation == "relu"
        self._guidance = guidance_for(settings) if settings.guidance else {}
        self._fields = len(settings.make_game().fields)
        widths = (self._fields if architecture.steps is None else len(architecture.steps), *architecture.hidden)
        # A head's outputs are each action's score, the value on its own turn, and the value of each proposal.
        actions = len(about.actions)
        outputs, heads = (2 * actions + 1, about.heads) if about.advice else (actions + 1, 1)
        shapes: list[tuple[int, ...]] = [shape for pair in pairwise(widths) for shape in (pair, pair[1:])]
        shapes += [(heads, outputs, widths[-1]), (heads, outputs)]
        ends = np.cumsum([np.prod(shape) for shape in shapes])
        # Adam then updates everything in one pass.
        self._flat = np.zeros((4, ends[-1]), np.float32)  # weights, gradients and two moments
        self._weights, self._gradients = (
            [part.reshape(shape) for part, shape in zip(np.split(flat, ends[:-1]), shapes, strict=True)]
            for flat in self._flat[:2]
        )
        self._updates = 0
        self._start(np.random.default_rng(settings.seed), actions)

    def _start(self, random: np.random.Generator, actions: int) -> None:
        *hidden, last, last_bias = self._weights
        for weight in hidden[::2]:
            weight[:] = random.normal(0, np.sqrt(2 / len(weight)), weight.shape)
        if layers := self._architecture.start_layers():
            for i, (weight, bias) in enumerate(layers[:-1]):
                hidden[2 * i][:], hidden[2 * i + 1][:] = weight.T, bias
            for own, part in zip((last, last_bias), layers[-1], strict=True):
                own[:, :actions] = part.reshape(own[:, :actions].shape)
                own[1:] -= own[0]
        start = self._architecture.start
        if (advice := self._architecture.about.advice) and not (start and start.about.advice):
            last_bias[1 + advice.budget :, :actions] += _AT_FIRST_SILENT

    def _heads(self) -> list[Array]:
        """The last layer's weights and biases. Head 0 is the shared part."""
        return [np.concatenate([own[:1], own[1:] + own[0]]) for own in self._weights[-2:]]

    def network(self) -> Network:
        hidden, actions = self._weights[:-2], len(self._architecture.about.actions)
        layers = [(weight.T.copy(), bias.copy()) for weight, bias in zip(hidden[::2], hidden[1::2], strict=True)]
        weight, bias = (own[:, :actions] for own in self._heads())
        return self._architecture.network([*layers, (weight.reshape(bias.size, -1), bias.ravel())])

    def state(self) -> dict[str, Array]:
        return {"weights": self._flat[0].copy(), "moments": self._flat[2:].copy(), "updates": np.array([self._updates])}

    def restore(self, arrays: dict[str, Array]) -> None:
        self._flat[0], self._flat[2:] = arrays["weights"].reshape(self._flat[0].shape), arrays["moments"]
        self._updates = int(arrays["updates"].item())

    def learn(self, start: int, stop: int, seed: int, on_steps: Callable[[int], None]) -> None:
        settings, random = self._run.settings, np.random.default_rng(seed)
        games, began = TrainingGames(self._run, start, self._guidance), time.monotonic()
        self._seen = games.reset(seed)
        self._so_far = np.zeros((2, settings.envs))  # each game's return and length
        self._recent: deque[list[float]] = deque(maxlen=_RECENT_GAMES)
        for done in range(start, stop, self.stride):
            rollout = self._collect(games, random)
            # Falling to zero settles the policy, so that the last one is about the best.
            metrics = self._update(rollout, settings.learning_rate * max(0.0, 1 - done / settings.steps), random)
            if self._recent:
                names = ("rollout/ep_rew_mean", "rollout/ep_len_mean", "rollout/success_rate")
                metrics |= zip(names, np.mean(self._recent, axis=0), strict=True)
            metrics["time/fps"] = (done + self.stride - start) / max(time.monotonic() - began, 1e-9)
            self._logs.write(done + self.stride, metrics)
            on_steps(done + self.stride)

    def _collect(self, games: TrainingGames, random: np.random.Generator) -> _Rollout:
        """It has one step more than is played, for the values where it stops."""
        settings, steps, advice = self._run.settings, self._architecture.steps, self._architecture.about.advice
        shape, heads = (settings.rollout_steps + 1, settings.envs), self._heads()
        own = _Rollout(
            np.empty((*shape, len(self._weights[0])), np.float32),
            np.empty((*shape, self._seen[1].shape[1]), np.int8),
            np.full((*shape, 2), (0, -1)),
            np.empty(shape, np.int64),
            *np.zeros((4, *shape), np.float32),
        )
        drawn, room = random.random((*shape, 2), np.float32), kernels.room(own.masks.shape[2])
        for t in range(shape[0]):
            seen, own.masks[t] = self._seen
            own.inputs[t] = inputs(seen[:, : self._fields], steps)
            if advice:
                own.talk[t, :, 0] = advice.index(seen[:, SEATS_AWAY].astype(int), seen[:, ADVICE_LEFT])
                own.talk[t, :, 1] = seen[:, PROPOSAL] - 1
            top = self._forward(own.inputs[t])[-1]
            found = (own.actions[t], own.log_chances[t], own.values[t])
            kernels.act(top, heads[0], heads[1], own.masks[t], own.talk[t], drawn[t], *room, *found)
            if t < settings.rollout_steps:
                outcome = games.step(own.actions[t])
                self._seen, own.rewards[t], own.ended[t] = outcome[:2], outcome.rewards, outcome.ended
                self._so_far[0] += outcome.rewards
                self._so_far[1] += 1
                if len(over := np.flatnonzero(outcome.ended)):
                    self._recent.extend(np.column_stack([self._so_far[:, over].T, outcome.won[over]]).tolist())
                    self._so_far[:, over] = 0
        return own

    def _forward(self, seen: Array) -> list[Array]:
        layers = [seen]
        for weight, bias in zip(self._weights[:-2:2], self._weights[1:-2:2], strict=True):
            layers.append(activated(layers[-1] @ weight, bias, self._architecture.about.activation))
        return layers

    def _update(self, rollout: _Rollout, rate: float, random: np.random.Generator) -> dict[str, float]:
        settings, size = self._run.settings, self._run.settings.batch_size
        advantages = np.zeros_like(rollout.values)
        kernels.advantages(
            rollout.rewards, rollout.values, rollout.ended, settings.gamma, settings.gae_lambda, advantages
        )
        seen, masks, talk, actions, log_chances, values, *_ = (own[:-1].reshape(self.stride, -1) for own in rollout)
        advantages = advantages[:-1].ravel()
        returns, totals = advantages + values[:, 0], np.zeros(len(kernels.METRICS))
        room, gradients = kernels.room(masks.shape[1]), self._gradients
        played = (masks, talk, actions[:, 0], log_chances[:, 0], returns)
        for _ in range(settings.epochs):
            for batch in random.permutation(self.stride).reshape(-1, size):
                layers, chosen = self._forward(seen.take(batch, axis=0)), advantages[batch]
                chosen = (chosen - chosen.mean()) / (chosen.std() + np.float32(1e-8))
                self._flat[1] = 0
                back, (weight, bias) = np.zeros_like(layers[-1]), self._heads()
                found = (back, gradients[-2], gradients[-1], totals)
                limits = (settings.clip_range, settings.entropy)
                kernels.learn(layers[-1], weight, bias, batch, chosen, *played, *limits, *room, *found)
                for own in gradients[-2:]:
                    own[0] += own[1:].sum(axis=0)
                for i in reversed(range(len(layers) - 1)):
                    kernels.through_activation(layers[i + 1], self._relu, back, gradients[2 * i + 1])
                    np.matmul(layers[i].T, back, out=gradients[2 * i])
                    back = back @ self._weights[2 * i].T if i else back
                self._updates += 1
                kernels.adam(self._flat, rate, self._updates)
        metrics = dict(zip(kernels.METRICS, (totals / settings.epochs / self.stride).tolist(), strict=True))
        explained = 1 - advantages.var() / returns.var() if returns.var() else 0
        return metrics | {"train/explained_variance": explained, "train/learning_rate": rate}
