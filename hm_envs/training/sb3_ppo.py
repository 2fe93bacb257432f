"""MaskablePPO on the native batch."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter, Logger
from stable_baselines3.common.vec_env import VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from hm_envs.agents.networks.policy_file import Network
from hm_envs.engine.core import Array
from hm_envs.training.architecture import Architecture
from hm_envs.training.devices import pick_device
from hm_envs.training.logs import Logs
from hm_envs.training.population import guidance_for
from hm_envs.training.rollouts import TrainingGames
from hm_envs.training.run import Run
from hm_envs.training.sb3_env import BatchVecEnv
from hm_envs.training.torch_layers import ACTIVATIONS, Inputs, TorchState, copy_start, layers_of


class MaskableLearner(TorchState):
    def __init__(self, run: Run, architecture: Architecture, logs: Logs) -> None:
        self._run, self._architecture = run, architecture
        settings = run.settings
        self.stride = settings.rollout
        self._guidance = guidance_for(settings) if settings.guidance else {}
        self._done = 0
        torch.set_num_threads(settings.threads)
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
                "net_arch": list(architecture.hidden),
                "activation_fn": ACTIVATIONS[architecture.about.activation],
                "features_extractor_class": Inputs,
                "features_extractor_kwargs": {"steps": architecture.steps},
            },
            seed=settings.seed,
            device=pick_device(settings.device),
        )
        self._model.set_logger(Logger(None, [_ToLogs(logs)]))
        self.module = self._model.policy
        self.optimizers = [self._model.policy.optimizer]
        self._actor = [*self._model.policy.mlp_extractor.policy_net, self._model.policy.action_net]
        copy_start(architecture, self._actor)

    def _envs(self, done: int) -> VecMonitor:
        return VecMonitor(_AsVecEnv(TrainingGames(self._run, done, self._guidance), self._run.settings.envs))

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
        return self._architecture.network(layers_of(self._actor))


class _AsVecEnv(BatchVecEnv):
    def __init__(self, games: TrainingGames, n: int) -> None:
        super().__init__(games.batches[0].game, n)
        self._games = games

    def reset(self) -> Array:
        observations, self._masks = self._games.reset(self._seeds[0] or 0)
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        observations, self._masks, rewards, ended, won = self._games.step(self._actions)
        infos = [{"is_success": own} if over else {} for over, own in zip(ended.tolist(), won.tolist(), strict=True)]
        return observations, rewards, ended, infos

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        return list(self._masks != 0)  # the one method that MaskablePPO calls


class _ToLogs(KVWriter):
    def __init__(self, logs: Logs) -> None:
        self._logs = logs

    def write(self, key_values: dict[str, Any], key_excluded: Mapping[str, tuple[str, ...]], step: int = 0) -> None:
        self._logs.write(
            step, {key: value for key, value in key_values.items() if "tensorboard" not in key_excluded[key]}
        )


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
