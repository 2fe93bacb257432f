"""MaskablePPO on the native batch."""

from collections.abc import Callable

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecMonitor

from hm_envs.agents.policy_file import Network
from hm_envs.training.devices import pick_device
from hm_envs.training.networks import Blueprint, Inputs
from hm_envs.training.population import guidance_for, partners_at
from hm_envs.training.ppo_envs import TrainingEnvs
from hm_envs.training.run import Run


class PPOLearner:
    def __init__(self, run: Run, blueprint: Blueprint, logger: Logger) -> None:
        self._run, self._blueprint = run, blueprint
        settings = run.settings
        self.stride = settings.rollout
        self._guidance = guidance_for(settings) if settings.guidance else {}
        self._done = 0
        self._model = MaskablePPO(
            "MlpPolicy",
            self._envs(0),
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
                "net_arch": list(blueprint.hidden),
                "activation_fn": blueprint.activation,
                "features_extractor_class": Inputs,
                "features_extractor_kwargs": {"steps": blueprint.steps},
            },
            seed=settings.seed,
            device=pick_device(settings.device),
        )
        self._model.set_logger(logger)
        self.module: torch.nn.Module = self._model.policy
        self.optimizers: list[torch.optim.Optimizer] = [self._model.policy.optimizer]
        self._actor = [*self._model.policy.mlp_extractor.policy_net, self._model.policy.action_net]
        blueprint.copy_start(self._actor)

    def _envs(self, done: int) -> VecMonitor:
        settings, earlier = self._run.settings, self._run.earlier(done)
        variants = {game: partners_at(settings, game, earlier) for games in settings.variants() for game in games}
        return VecMonitor(TrainingEnvs(variants, settings.envs, settings.shaping, self._guidance))

    def learn(self, start: int, stop: int, seed: int, on_steps: Callable[[int], None]) -> None:
        model = self._model
        model.set_env(self._envs(start))
        model.set_random_seed(seed)
        model.num_timesteps = start

        def on_rollout(steps: int) -> None:
            self._done = steps - self.stride
            on_steps(steps)

        model.learn(stop - start, callback=_EachRollout(on_rollout), log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]

    def network(self) -> Network:
        return self._blueprint.network(self._actor)


class _EachRollout(BaseCallback):
    """It also logs each rollout together with its update. SB3 would log an update at the next rollout's step."""

    def __init__(self, call: Callable[[int], None]) -> None:
        super().__init__()
        self._call, self._updated = call, False

    def _on_rollout_start(self) -> None:
        if self._updated:
            self.model.dump_logs()
        self._updated = True

    def _on_training_end(self) -> None:
        self.model.dump_logs()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        self._call(self.num_timesteps)
