"""A trained network as an agent, run with NumPy."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from hm_envs.agents import policy_file
from hm_envs.agents.pickers import Picker
from hm_envs.agents.policy_file import Network
from hm_envs.agents.protocol import check_shapes
from hm_envs.errors import RulesWarning
from hm_envs.games.core import Array
from hm_envs.games.game import Game

_CHUNK = 2048  # rows whose activations stay in the processor's cache
_LOWEST = np.finfo(np.float32).min


class Policy(Picker):
    """Plays its likeliest legal action."""

    def __init__(self, game: Game, network: Network) -> None:
        super().__init__(game)
        self.network = network
        self.counts_players = network.steps is None or bool((network.steps[:, 0] == 0).any())
        # Outputs are matched by name, since variants append actions. One that it has never seen comes last.
        *hidden, (weight, bias) = network.layers
        known = network.about.actions
        order = [known.index(name) if name in known else len(known) for name in game.action_names]
        last = (np.vstack([weight, np.zeros_like(weight[:1])])[order], np.append(bias, np.float32(-1e30))[order])
        self._layers = [(np.ascontiguousarray(weight.T), bias) for weight, bias in (*hidden, last)]

    def at(self, game: Game) -> "Policy":
        return Policy(game, self.network)

    def _choose(self, observations: Array, masks: Array) -> Array:
        steps, relu = self.network.steps, self.network.about.activation == "relu"
        actions = np.empty(len(observations), np.int64)
        for start in range(0, len(observations), _CHUNK):
            seen = observations[start : start + _CHUNK]
            values = (seen if steps is None else seen.take(steps[:, 0], axis=1) >= steps[:, 1]).astype(np.float32)
            for i, (weight, bias) in enumerate(self._layers):
                if i:
                    np.maximum(values, 0, out=values) if relu else np.tanh(values, out=values)
                values = values @ weight
                values += bias
            # Lifted above minus infinity, so that even an overflow can't make an illegal action the likeliest.
            legal = np.where(masks[start : start + _CHUNK], np.fmax(values, _LOWEST), -np.inf)
            actions[start : start + _CHUNK] = legal.argmax(axis=1)
        return actions

    def pick(self, rows: Array) -> Array:
        return 1 << self._choose(self.game.observe(rows), self.game.masks(rows))

    def probabilities(self, observations: Array, masks: Array) -> Array:
        observations, masks = check_shapes(self.game, observations, masks)
        return np.eye(masks.shape[1])[self._choose(observations, masks)]


def load_policy(path: Path, game: Game, name: str | None) -> Policy:
    """Warns by `name`, if there is one, when the policy was trained for other rules."""
    network = policy_file.load(path, game)
    trained, played = [game.without_deal(rules) for rules in network.about.rules], game.without_deal(game.changed_rules)
    if name and played not in trained:
        message = f"{name} was trained for {' and '.join(map(_show, trained))}, and now plays under {_show(played)}"
        warnings.warn(message, RulesWarning, stacklevel=3)
    return Policy(game, network)


def _show(rules: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in rules.items()) or "the published rules"
