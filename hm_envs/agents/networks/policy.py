"""A trained network as an agent, which needs no PyTorch."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from hm_envs.agents.checks import read_observations
from hm_envs.agents.interface import TALK
from hm_envs.agents.networks import policy_file
from hm_envs.agents.networks.policy_file import Network
from hm_envs.agents.simple import UniformPolicy
from hm_envs.engine.core import Array, bits_of, count_bits, kernel
from hm_envs.engine.game import Game
from hm_envs.errors import RulesWarning
from hm_envs.reporting.wording import dotted

_CHUNK = 1024  # rows whose activations stay in the processor's cache
PLAN = np.dtype([("move", np.int8), ("objections", np.int64)])


class Policy(UniformPolicy):
    """Plays its likeliest legal action. A network with heads for advice also answers proposals."""

    def __init__(self, game: Game, network: Network) -> None:
        super().__init__(game)
        self.network = network
        self.advises = network.about.advice is not None
        self.counts_players = network.steps is None or bool((network.steps[:, 0] == 0).any())
        # Outputs are matched by name, since variants append actions. One that it has never seen comes last.
        *hidden, (weight, bias) = network.layers
        known, heads = network.about.actions, network.about.heads
        order = [known.index(name) if name in known else len(known) for name in game.action_names]
        weight = np.pad(weight.reshape(heads, len(known), -1), ((0, 0), (0, 1), (0, 0)))[:, order]
        bias = np.pad(bias.reshape(heads, -1), ((0, 0), (0, 1)), constant_values=-1e30)[:, order]
        self._hidden = [(np.ascontiguousarray(weight.T), bias) for weight, bias in hidden]
        self._last: dict[tuple[int, ...], tuple[Array, Array]] = {}  # by the heads that it scores
        self._heads = np.ascontiguousarray(weight.transpose(2, 0, 1)), bias

    def at(self, game: Game) -> "Policy":
        return Policy(game, self.network)

    def layers(self, heads: list[int]) -> list[tuple[Array, Array]]:
        """Each weight is (inputs, outputs). The last layer scores the game's actions once for each of `heads`."""
        if tuple(heads) not in self._last:
            weight, bias = self._heads
            self._last[tuple(heads)] = (
                np.ascontiguousarray(weight[:, heads].reshape(len(weight), -1)),
                bias[heads].ravel(),
            )
        return [*self._hidden, self._last[tuple(heads)]]

    def plans(self, observations: Array, masks: Array, heads: list[int]) -> Array:
        """By observation and head: the best `move`, and as bits the proposals that it has `objections` to."""
        *hidden, (last_weight, last_bias) = self.layers(heads)
        steps, activation = self.network.steps, self.network.about.activation
        moves, objections = np.empty((2, len(observations), len(heads)), np.int64)
        legal = bits_of(masks != 0)
        for start in range(0, len(observations), _CHUNK):
            seen, part = observations[start : start + _CHUNK], slice(start, start + _CHUNK)
            values = inputs(seen, steps)
            with np.errstate(over="ignore", invalid="ignore"):  # reading the scores allows for an overflow
                for weight, bias in hidden:
                    values = activated(values @ weight, bias, activation)
                _read_scores(values @ last_weight, last_bias, legal[part], moves[part], objections[part])
        plans = np.empty(moves.shape, PLAN)
        plans["move"], plans["objections"] = moves, objections
        return plans

    def act(self, observation: Array, mask: Array) -> int:
        observations, talk, masks = read_observations(self.game, np.asarray(observation)[None], np.asarray(mask)[None])
        if np.count_nonzero(talk):
            return super().act(observation, mask)
        return int(self.plans(observations, masks, [0])["move"][0, 0])  # in half the time of drawing it

    def pick(self, rows: Array) -> Array:
        return 1 << self.plans(self.game.observe(rows), self.game.masks(rows), [0])["move"][:, 0].astype(np.int64)

    def _moves(self, observations: Array, masks: Array) -> Array:
        seen = observations[:, : len(self.game.fields)]
        if not self.advises:
            return np.eye(masks.shape[1])[self.plans(seen, masks, [0])["move"][:, 0]]  # type: ignore[no-any-return]
        proposals, left, away = observations[:, -TALK:].astype(np.int64).T
        actions, asked = proposals - 1, proposals * away > 0
        heads = self.head(away * asked, left)
        for head in set(heads[(left > 0) | ~asked].tolist()):
            its = np.flatnonzero((heads == head) & ((left > 0) | ~asked))
            plans = self.plans(seen[its], masks[its], [head])[:, 0]
            speaks = ~asked[its] | (plans["objections"] >> actions[its].clip(0) & 1 == 1)
            actions[its] = np.where(speaks, plans["move"], actions[its])
        return np.eye(masks.shape[1])[actions]  # type: ignore[no-any-return]

    def head(self, seats_away: Any, advice_left: Any) -> Any:
        assert self.network.about.advice
        return self.network.about.advice.index(seats_away, advice_left)


def inputs(observations: Array, steps: Array | None) -> Array:
    """A network's inputs: for each step, whether its field is at least its number."""
    if steps is None:
        return observations.astype(np.float32)
    # Field by field, which is several times quicker than row by row.
    return (np.ascontiguousarray(observations.T)[steps[:, 0]] >= steps[:, 1:]).astype(np.float32).T


def activated(sums: Array, bias: Array, activation: str) -> Array:
    """A hidden layer's outputs, in the place of `sums`."""
    if activation == "relu":
        _relu(sums, bias)
    else:
        np.tanh(sums + bias, out=sums)
    return sums


@kernel
def _relu(sums: Array, bias: Array) -> None:
    for i in range(len(sums)):
        for j in range(len(bias)):
            sums[i, j] = max(sums[i, j] + bias[j], np.float32(0))


@kernel
def _read_scores(sums: Array, bias: Array, legal: Array, moves: Array, objections: Array) -> None:
    heads = moves.shape[1]
    for i in range(len(sums)):
        for head in range(heads):
            # The first legal action stands until another beats it, so not even an overflow gives an illegal one.
            left, first = legal[i], head * (len(bias) // heads)
            best, top, doubted = count_bits((left & -left) - 1), -np.inf, 0
            while left:
                action = count_bits((left & -left) - 1)
                score = sums[i, first + action] + bias[first + action]
                best, top = (action, score) if score > top else (best, top)
                doubted |= (score < 0) << action
                left &= left - 1
            moves[i, head], objections[i, head] = best, doubted & ~(1 << best)


def load_policy(path: Path, game: Game, name: str | None) -> Policy:
    """Warns by `name`, if there is one, when the policy was trained for other rules."""
    network = policy_file.load(path, game)
    trained, played = [game.without_deal(rules) for rules in network.about.rules], game.without_deal(game.changed_rules)
    if name and played not in trained:
        message = f"{name} was trained for {' and '.join(map(_show, trained))}, and now plays under {_show(played)}"
        warnings.warn(message, RulesWarning, stacklevel=5)
    return Policy(game, network)


def _show(rules: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in dotted(rules)) or "the published rules"
