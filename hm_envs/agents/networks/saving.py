"""`hm_envs.save_policy`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from hm_envs._files import check_output, make_folder
from hm_envs.agents.networks import policy_file
from hm_envs.agents.networks.policy_file import About, Network
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.errors import SettingsError


def save_policy(
    game: Game,
    layers: Iterable[tuple[Any, Any]],
    out: str | os.PathLike[str],
    *,
    activation: Literal["relu", "tanh"] = "relu",
    thresholds: Sequence[tuple[int, int]] | None = None,
    seed: int | None = None,
) -> Path:
    """Write a layered network of your own as a new policy file, which is an agent that needs no PyTorch.

    Args:
        game: What it was trained for, such as `env.unwrapped.game`.
        layers: Each layer's weight (outputs by inputs) and bias, as arrays. The last gives a score for each action.
        out: The file, whose name ends in `.safetensors`.
        activation: What comes between the layers.
        thresholds: For each input, the `(i, n)` for which it is 1 when the observation's number `i` is at least `n`.
            By default, the inputs are the observation itself.
        seed: Its training seed, by which a benchmark knows runs that are the same sample.
    """
    if (path := Path(out).expanduser()).suffix != ".safetensors":
        raise SettingsError(f"{path} would not be read as a policy file: end its name in .safetensors")
    if activation not in ("relu", "tanh"):
        raise SettingsError(f"a policy file's activation is relu or tanh, not {activation!r}")
    arrays = [(np.asarray(weight, np.float32), np.asarray(bias, np.float32)) for weight, bias in layers]
    steps = None if thresholds is None else np.asarray(thresholds, np.int32)
    _check_shapes(game, arrays, steps)
    make_folder(path.parent)
    check_output(path, "a new file", lambda _: False)
    about = About.of(game, activation=activation, training={} if seed is None else {"seed": seed})
    policy_file.save(Network(about, arrays, steps), path)
    return path


def _check_shapes(game: Game, layers: Sequence[tuple[Array, Array]], steps: Array | None) -> None:
    width = len(game.fields)
    if steps is not None:
        if steps.shape[1:] != (2,) or not np.isin(steps[:, 0], range(width)).all():
            raise SettingsError(f"each threshold should be a place in the observation, below {width}, and a number")
        width = len(steps)
    for i, (weight, bias) in enumerate(layers):
        if bias.ndim != 1 or weight.shape != (len(bias), width):
            raise SettingsError(f"layer {i} takes {width} inputs, but its shapes are {weight.shape} and {bias.shape}")
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise SettingsError(f"layer {i} holds NaN or infinity")
        width = len(bias)
    if not layers or width != len(game.action_names):
        raise SettingsError(f"the last layer should have an output for each of the {len(game.action_names)} actions")
