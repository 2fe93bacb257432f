"""Training: the only code that imports torch, and only for the algorithms that use it."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from hm_envs._extras import require

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

    from hm_envs.training.run import Point, Result


def make_sb3_vec_env(name: str, n: int, *, seed: int | None = None, **options: Any) -> "VecEnv":
    """`n` games in the native batch, as an SB3 `VecEnv` that reports episodes. `options` are those of `gym.make`."""
    require("train")
    from stable_baselines3.common.vec_env import VecMonitor

    from hm_envs.training.sb3_env import BatchVecEnv

    envs = VecMonitor(BatchVecEnv(name, n, **options))
    if seed is not None:
        envs.seed(seed)
    return envs


def train(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    on_progress: "Callable[[int, int, Point | None], None] | None" = None,
    **settings: Any,
) -> "Result":
    """Do what `hm-envs train` does. `source` is a game, a settings file, or with `resume` a run folder.

    `settings` override the source's. `on_progress` gets the steps done, the steps in all, and the latest measurement.
    """
    from hm_envs.training.run import open_run

    given = {key: value for key, value in settings.items() if value is not None}
    with open_run(os.fspath(source), out, resume, given) as run:
        from hm_envs.training.loop import learn

        return learn(run, on_progress or (lambda *_: None))
