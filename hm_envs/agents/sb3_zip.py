"""Stock MaskablePPO zips as agents, and as policy files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from hm_envs import _extras
from hm_envs.agents import policy_file
from hm_envs.agents.policy import Policy
from hm_envs.agents.policy_file import About, Network
from hm_envs.agents.protocol import Memoryless, check_shapes
from hm_envs.errors import AgentError, SettingsError
from hm_envs.games import make_game
from hm_envs.games.core import Array
from hm_envs.games.game import Game

# Play needs none of these. Schedules don't unpickle across Python versions, and a seed would reseed NumPy for everyone.
_FOR_TRAINING = {
    **dict.fromkeys(("learning_rate", "lr_schedule", "clip_range"), 0.0),
    **dict.fromkeys(("clip_range_vf", "seed")),
    "n_steps": 1,
}


class Predictor(Memoryless):
    """A network that we can't translate, played through its own `predict`."""

    def __init__(self, game: Game, model: Any) -> None:
        super().__init__(game)
        self.model = model

    def probabilities(self, observations: Array, masks: Array) -> Array:
        observations, masks = check_shapes(self.game, observations, masks)
        actions, _ = self.model.predict(observations, action_masks=masks != 0, deterministic=True)
        return np.eye(masks.shape[1])[actions]  # type: ignore[no-any-return]


def load_zip(path: Path, game: Game, trust: bool) -> Policy | Predictor:
    if not path.is_file():
        raise AgentError(f"there is no file {path}")
    if not trust:
        raise AgentError(
            f"{path} is a pickle, which can run any code as it loads. If you trust its maker, pass --trust "
            "(trust=True in Python); `hm-envs convert` then turns it into a policy file that is safe to share"
        )
    model = _unpickle(path)
    _check_spaces(model, path, game)
    if not all(weights.isfinite().all() for weights in model.policy.parameters()):
        raise AgentError(f"{path} is damaged: its weights hold NaN or infinity")
    network = _translate(model, game)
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
    game = game.variant(players, rules) if isinstance(game, Game) else make_game(game, players, rules)
    out = Path(out).expanduser()
    if os.path.lexists(out):
        raise SettingsError(f"{out} exists already: choose another name")
    if out.suffix.lower() in (".zip", ".py"):
        raise SettingsError(f"{out} would not be read as a policy file: end its name in .safetensors")
    agent = load_zip(Path(model).expanduser(), game, trust)
    if not isinstance(agent, Policy):
        raise AgentError(
            f"{model} can't be converted: a policy file holds an MlpPolicy with tanh or ReLU and no features "
            "extractor of its own. It can still play and be scored as it is, with --trust"
        )
    policy_file.save(agent.network, out)
    return out


def _unpickle(path: Path) -> Any:
    _extras.require("train")
    from sb3_contrib import MaskablePPO

    try:
        return MaskablePPO.load(path, device="cpu", custom_objects=_FOR_TRAINING)
    except Exception as error:  # a pickle can raise anything
        reason = " ".join(str(error).split())
        raise AgentError(f"{path} does not load as a MaskablePPO model: {type(error).__name__}: {reason}") from error


def _check_spaces(model: Any, path: Path, game: Game) -> None:
    seen, actions = model.observation_space, model.action_space
    if not isinstance(seen, spaces.Box) or seen.shape != (len(game.fields),):
        raise AgentError(
            f"{path} observes a {type(seen).__name__} of shape {seen.shape}, and {game.title} shows "
            f"{len(game.fields)} numbers: it was trained on another game, or through a wrapper"
        )
    if not isinstance(actions, spaces.Discrete) or actions.n != len(game.action_names):
        raise AgentError(f"{path} acts in {actions}, and {game.title} has {len(game.action_names)} actions here")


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
