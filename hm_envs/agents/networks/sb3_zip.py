"""Stock MaskablePPO zips as agents, and as policy files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from hm_envs import _extras
from hm_envs._files import check_output
from hm_envs._global_state import restoring_global_state
from hm_envs.agents.interface import history_limits, takes_extras, talk_limits
from hm_envs.agents.networks import policy_file
from hm_envs.agents.networks.policy import Policy
from hm_envs.agents.networks.policy_file import About, Network
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.engine.registry import make_game
from hm_envs.errors import AgentError, SettingsError

# Play needs none of these. Schedules don't unpickle across Python versions, and a seed would reseed NumPy for everyone.
_FOR_TRAINING = {
    **dict.fromkeys(("learning_rate", "lr_schedule", "clip_range"), 0.0),
    **dict.fromkeys(("clip_range_vf", "seed")),
    "n_steps": 1,
}


class Predictor:
    """A network that we can't translate, played through its own `predict`."""

    def __init__(self, game: Game, model: Any) -> None:
        self.model, (self.partner_history, self.advises) = model, _extras_of(model, game)

    def probabilities(self, observations: Array, masks: Array) -> Array:
        actions, _ = self.model.predict(observations, action_masks=masks != 0, deterministic=True)
        return np.eye(masks.shape[1])[actions]  # type: ignore[no-any-return]


def _extras_of(model: Any, game: Game) -> tuple[bool, bool]:
    shape: tuple[int, ...] = model.observation_space.shape or ()
    return (takes_extras(game, shape[0]) if len(shape) == 1 else None) or (False, False)


def load_zip(path: Path, game: Game, trust: bool) -> Policy | Predictor:
    if not path.is_file():
        raise AgentError(f"there is no file {path}")
    if not trust:
        raise AgentError(
            f"{path} is a pickle, which can run any code as it loads. If you trust its maker, pass --trust "
            "(trust=True in Python); `hm-envs convert` then turns it into a policy file that is safe to share"
        )
    model = _unpickle(path)
    _check_inputs(model, path, game)
    if not all(weights.isfinite().all() for weights in model.policy.parameters()):
        raise AgentError(f"{path} is damaged: its weights hold NaN or infinity")
    network = None if any(_extras_of(model, game)) else _translate(model, game)
    return Predictor(game, model) if network is None else Policy(game, network)


def convert(
    game: str | Game,
    model: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    trust: bool = False,
    players: int | None = None,
    rules: Mapping[str, Any] | None = None,
) -> Path:
    """Write a MaskablePPO zip as a new policy file. The zip doesn't say which `rules` it was trained for; you do."""
    game = make_game(game, players, rules)
    out = Path(out).expanduser()
    if os.path.lexists(out):
        raise SettingsError(f"{out} exists already: choose another name")
    if out.suffix.lower() in (".zip", ".py"):
        raise SettingsError(f"{out} would not be read as a policy file: end its name in .safetensors")
    check_output(out, "a new file", lambda _: False)
    agent = load_zip(Path(model).expanduser(), game, trust)
    if not isinstance(agent, Policy):
        raise AgentError(
            f"{model} can't be converted: a policy file holds an MlpPolicy with tanh or ReLU and no features "
            "extractor of its own, trained without advice or partner_history. It can still play and be scored as "
            "it is, with --trust"
        )
    policy_file.save(agent.network, out)
    return out


def _unpickle(path: Path) -> Any:
    _extras.require("train")
    try:
        with restoring_global_state():
            from sb3_contrib import MaskablePPO

            return MaskablePPO.load(path, device="cpu", custom_objects=_FOR_TRAINING)
    except Exception as error:  # a pickle can raise anything
        reason = " ".join(str(error).split())
        raise AgentError(f"{path} does not load as a MaskablePPO model: {type(error).__name__}: {reason}") from error


def _check_inputs(model: Any, path: Path, game: Game) -> None:
    """A model that is shown other inputs than it learnt from still moves, and would get a score that isn't its own."""
    actions = model.action_space
    if reason := _other_inputs(model, game):
        raise AgentError(
            f"{path} {reason}. To play it as it was trained, write a class whose probabilities(observations, masks) "
            "prepares the observations in the same way"
        )
    if actions != spaces.Discrete(len(game.action_names)):
        raise AgentError(f"{path} acts in {actions}, and {game.title} has {len(game.action_names)} actions here")


def _other_inputs(model: Any, game: Game) -> str | None:
    """From the zip's observation space, and from the last observations of its training, which it keeps."""
    space, limits = model.observation_space, np.array([field.limit for field in game.fields])
    history, advises = _extras_of(model, game)
    limits = np.array([*limits, *history_limits(game) * history, *talk_limits(game) * advises])
    if not isinstance(space, spaces.Box) or space.shape != limits.shape:
        return (
            f"observes a {type(space).__name__} of shape {space.shape}, and {game.title} shows {len(limits)} numbers: "
            "it was trained on another game, or through a wrapper"
        )
    if space.low.any() or (space.high != limits).any():
        return "observes numbers in other ranges than the game's: it was trained through a wrapper that changes them"
    last, normalized = model._last_obs, model._last_original_obs is not None
    if normalized and (last is None or np.asarray(last).dtype != space.dtype or (last % 1).any()):
        return "was trained through VecNormalize, whose statistics are not in the zip"
    if last is not None and not _could_show(game, np.asarray(last), limits):
        return f"last saw observations that {game.title} never gives: it was trained through a wrapper"
    return None


def _could_show(game: Game, observations: Array, limits: Array) -> bool:
    """Under these rules or others."""
    in_range = (observations % 1 == 0) & (observations >= 0) & (observations <= limits)
    if not in_range.all() or not np.isin(observations[:, 0], game.player_counts).all():
        return False
    observations = observations[:, : len(game.fields)]
    ours = observations[(observations <= [field.most for field in game.fields]).all(axis=1)]
    return bool((game.observe(game.recall(ours)) == ours)[:, 1:].all())


def _translate(model: Any, game: Game) -> Network | None:
    """Types are compared exactly, since a subclass may compute anything."""
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
    from stable_baselines3.common.torch_layers import FlattenExtractor, MlpExtractor
    from torch import nn

    policy = model.policy
    if type(policy) is not MaskableActorCriticPolicy:
        return None
    if (type(policy.pi_features_extractor), type(policy.mlp_extractor)) != (FlattenExtractor, MlpExtractor):
        return None
    activations: dict[type, Literal["relu", "tanh"]] = {nn.ReLU: "relu", nn.Tanh: "tanh"}
    if policy.activation_fn not in activations:
        return None
    linears = [layer for layer in (*policy.mlp_extractor.policy_net, policy.action_net) if isinstance(layer, nn.Linear)]
    layers = [(layer.weight.detach().numpy().copy(), layer.bias.detach().numpy().copy()) for layer in linears]
    training = {"converted_from": "MaskablePPO", "steps": int(model.num_timesteps)}
    return Network(About.of(game, activation=activations[policy.activation_fn], training=training), layers)
