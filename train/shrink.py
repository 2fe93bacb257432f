"""The last step of the teammate's recipe, which takes no training: it makes a network that advises smaller."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

import hm_envs
from hm_envs.agents.networks.policy import Policy, activated, inputs
from hm_envs.envs.batch import BatchEnv

GAMES, STEPS = 1024, 24  # at each player count, under each set of rules
RIDGE = 1e-3


def positions_met(network):
    """The observations of its own games beside the partners that it was trained with."""
    about, seen = network.about, []
    for rules in about.rules:
        for players in (about.training["players"], *about.training["also_players"]):
            game = hm_envs.make_game(about.game, players, rules)
            policy = Policy(game, network)
            envs = BatchEnv(game, GAMES, partners=about.training["partners"], autoreset_mode="same_step")
            observations, info = envs.reset(seed=players)
            for _ in range(STEPS):
                seen.append(observations)
                moves = policy.probabilities(observations, info["action_mask"]).argmax(axis=1)
                observations, *_, info = envs.step(moves)
    return np.concatenate(seen)


def with_blended_silence(network):
    """With no advice left, it scores moves by the mean of that head and the one for a single piece left."""
    weight, bias = (part.copy() for part in network.layers[-1])
    actions = len(network.about.actions)
    for part in (weight, bias):
        part[:actions] = (part[:actions] + part[actions : 2 * actions]) / 2
    return replace(network, layers=[*network.layers[:-1], (weight, bias)])


def pruned(network, observations, width):
    """Each hidden layer keeps `width` units. Least squares finds how they best stand in for the others."""
    activation, layers = network.about.activation, list(network.layers)
    whole = kept = inputs(observations, network.steps)
    for i, ((weight, bias), (next_weight, next_bias)) in enumerate(pairwise(network.layers)):
        whole = activated(whole @ weight.T, bias, activation)
        kept = activated(kept @ layers[i][0].T, layers[i][1], activation)
        known, wanted = (np.column_stack([each, np.ones(len(each))]) for each in (kept, whole))
        inverse = np.linalg.inv(known.T @ known + RIDGE * np.eye(known.shape[1]))
        fitted = np.column_stack([next_weight, next_bias]) @ (wanted.T @ known) @ inverse
        units = np.arange(len(bias))
        while len(units) > width:
            # Optimal brain surgeon: drop the unit whose loss adds least to the squared error, and mend the rest.
            unit = ((fitted**2).sum(axis=0) / inverse.diagonal())[:-1].argmin()
            mending = inverse[unit] / inverse[unit, unit]
            fitted = np.delete(fitted - np.outer(fitted[:, unit], mending), unit, axis=1)
            inverse = np.delete(np.delete(inverse - np.outer(inverse[:, unit], mending), unit, axis=0), unit, axis=1)
            units = np.delete(units, unit)
        layers[i] = layers[i][0][units], layers[i][1][units]
        layers[i + 1] = fitted[:, :-1].astype(np.float32), fitted[:, -1].astype(np.float32)
        kept = kept[:, units]
    return replace(network, layers=layers)


def shrunk(network, width):
    network = with_blended_silence(network)
    return pruned(network, positions_met(network), width)
