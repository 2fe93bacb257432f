"""The native batch as a Stable-Baselines3 VecEnv."""

from collections.abc import Sequence
from typing import Any

import gymnasium
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.envs.batch import BatchEnv


class BatchVecEnv(VecEnv):
    def __init__(self, game: str | Game, n: int, **options: Any) -> None:
        self.batch = BatchEnv(game, n, autoreset_mode="same_step", **options)
        self.game = self.batch.game
        super().__init__(n, self.batch.single_observation_space, self.batch.single_action_space)
        self.metadata["render_fps"] = self.batch.metadata["render_fps"]

    def reset(self) -> Any:
        observations, info = self.batch.reset(seed=self._seeds)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = _split(info)
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.batch.step(self._actions)
        infos = _split(info)
        ended = terminated | truncated
        # SB3 gives an ended game's own last info, and keeps the new game's aside.
        last = info.get("final_info", {})
        keys = [key for key in last if not key.startswith("_")]
        for i in ended.nonzero()[0].tolist():
            self.reset_infos[i] = infos[i]
            infos[i] = {key: last[key][i] if last[key].ndim > 1 else last[key].item(i) for key in keys}
            infos[i]["terminal_observation"] = info["final_obs"][i]
            infos[i]["TimeLimit.truncated"] = bool(truncated[i] and not terminated[i])
        return observations, rewards.astype("float32"), ended, infos

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        """The batch's methods answer for all games at once."""
        chosen = self._get_indices(indices)
        if method_name == "state":
            return [self.batch.state(i) for i in chosen]
        if method_name not in ("action_masks", "public_state", "render"):
            raise AttributeError(f"the games of a batch have no method {method_name!r} to call one by one")
        answers = getattr(self.batch, method_name)(*args, **kwargs)
        return list(answers) if indices is None else [answers[i] for i in chosen]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "np_random_seed":
            return [int(self.batch._seeds[i]) for i in self._get_indices(indices)]
        name = f"single_{attr_name}" if attr_name.endswith("_space") else attr_name
        return [getattr(self.batch, name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._get_indices(indices))) < self.num_envs:
            raise AttributeError("the games of a batch share their attributes: leave out `indices`")
        if attr_name in ("game", "num_envs", "autoreset_mode") or attr_name.endswith("_space"):
            raise AttributeError(f"{attr_name} can't be changed: make a new environment")
        setattr(self.batch, attr_name, value)

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return [self.batch.state(i).picture() for i in range(self.num_envs)]

    def close(self) -> None:
        self.batch.close()


def _split(info: dict[str, Any]) -> list[dict[str, Any]]:
    keys = [key for key in info if not key.startswith(("_", "final_"))]
    columns = [info[key] if info[key].ndim > 1 else info[key].tolist() for key in keys]
    return [dict(zip(keys, values, strict=True)) for values in zip(*columns, strict=True)]
