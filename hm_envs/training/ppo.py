"""MaskablePPO on the native batch."""

from collections.abc import Callable

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecMonitor

from hm_envs.agents.policy_file import About, Network
from hm_envs.training.devices import pick_device
from hm_envs.training.networks import StepInputs, layers_of, steps_for
from hm_envs.training.sb3_env import BatchVecEnv
from hm_envs.training.settings import RunSettings


class PPOLearner:
    def __init__(self, settings: RunSettings, logger: Logger) -> None:
        self.settings = settings
        self.game = settings.make_game()
        self.stride = settings.rollout
        self._steps = steps_for(self.game, count_players=False)
        self._done = 0
        self._model = MaskablePPO(
            "MlpPolicy",
            self._envs(),
            # Falling to zero settles the policy, so that the last one is about the best.
            learning_rate=lambda _: settings.learning_rate * max(0.0, 1 - self._done / settings.steps),
            n_steps=settings.rollout_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            ent_coef=settings.entropy,
            policy_kwargs={
                "net_arch": list(settings.hidden),
                "activation_fn": torch.nn.ReLU,
                "features_extractor_class": StepInputs,
                "features_extractor_kwargs": {"steps": self._steps},
            },
            seed=settings.seed,
            device=pick_device(settings.device),
        )
        self._model.set_logger(logger)
        self.module: torch.nn.Module = self._model.policy
        self.optimizer: torch.optim.Optimizer = self._model.policy.optimizer

    def _envs(self) -> VecMonitor:
        return VecMonitor(BatchVecEnv(self.game, self.settings.envs, shaping=self.settings.shaping))

    def learn(self, start: int, stop: int, seed: int, on_steps: Callable[[int], None]) -> None:
        model = self._model
        model.set_env(self._envs())
        model.set_random_seed(seed)
        model.num_timesteps = start

        def on_rollout(steps: int) -> None:
            self._done = steps - self.stride
            on_steps(steps)

        model.learn(stop - start, callback=_EachRollout(on_rollout), reset_num_timesteps=False)

    def network(self) -> Network:
        policy = self._model.policy
        layers = layers_of([*policy.mlp_extractor.policy_net, policy.action_net])
        return Network(About.of(self.game, training=self.settings.model_dump(mode="json")), layers, self._steps)


class _EachRollout(BaseCallback):
    def __init__(self, call: Callable[[int], None]) -> None:
        super().__init__()
        self._call = call

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        self._call(self.num_timesteps)
