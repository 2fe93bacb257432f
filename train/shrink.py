"""The last stage of the teammate's recipe: one smaller network from its silent one and the one that advises."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, linear

import hm_envs
from hm_envs.agents.networks.policy import Policy, activated, inputs
from hm_envs.envs.batch import BatchEnv

RIDGE = 1e-3
HABITS = {"noisy:0.25": 0.2, "noisy:0.5": 0.3, "train": 1.0}  # the two networks differ most beside the styles
BATCH, ADVISING, ADVISED_POSITIONS = 1024, 256, 300_000  # only a part of each batch holds the advice in place
ILLEGAL = -1e9


def positions_met(network, partners, games, steps, seed):
    """The observations and masks of a network's own games, at each player count and under each of its rules."""
    about, seen, legal = network.about, [], []
    for rules in about.rules:
        for players in (about.training["players"], *about.training["also_players"]):
            game = hm_envs.make_game(about.game, players, rules)
            policy, envs = Policy(game, network), BatchEnv(game, games, partners=partners, autoreset_mode="same_step")
            observations, info = envs.reset(seed=seed * players)
            for _ in range(steps):
                seen.append(observations)
                legal.append(info["action_mask"])
                observations, *_, info = envs.step(policy.probabilities(seen[-1], legal[-1]).argmax(axis=1))
    return np.concatenate(seen), np.concatenate(legal)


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


def features(layers, observations, steps):
    """The last hidden layer's outputs."""
    values = torch.tensor(inputs(observations, steps))
    for weight, bias in layers[:-1]:
        values = linear(values, weight, bias).relu()
    return values


def scores_of(network, observations):
    """By position, head and action."""
    layers = [tuple(map(torch.tensor, layer)) for layer in network.layers]
    parts = np.array_split(observations, 1 + len(observations) // 2048)
    scores = torch.cat([linear(features(layers, part, network.steps), *layers[-1]) for part in parts])
    return scores.view(len(observations), network.about.heads, -1)


def move_loss(scores, taught, illegal):
    logs = scores.masked_fill(illegal, ILLEGAL).log_softmax(dim=-1).clamp(min=-60)
    return -(taught.masked_fill(illegal, ILLEGAL).softmax(dim=-1) * logs).sum(dim=-1).mean()


def imitating(network, silent, advising, batches):
    """Train it to move as `silent` does with no advice left, and otherwise as `advising` does."""
    seen, masks = positions_met(silent, HABITS, games=8192, steps=36, seed=100_000)
    order = np.random.default_rng(0).permutation(len(seen))
    seen, illegal = seen[order], torch.tensor(masks[order] == 0)[:, None]
    moves, advice = scores_of(silent, seen), scores_of(advising, seen[:ADVISED_POSITIONS])[:, 1:]
    actions, own_turns = masks.shape[1], network.about.advice.budget
    layers = [[torch.tensor(part, requires_grad=True) for part in layer] for layer in network.layers]
    optimizer = torch.optim.Adam([part for layer in layers for part in layer], betas=(0.9, 0.99))
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    for done in range(batches):
        advised = torch.randint(len(advice), (ADVISING,))
        batch = torch.cat([advised, torch.randint(len(seen), (BATCH - ADVISING,))])
        top, (weight, bias) = features(layers, seen[batch.numpy()], network.steps), layers[-1]
        loss = move_loss(linear(top, weight[:actions], bias[:actions])[:, None], moves[batch], illegal[batch])
        scores = linear(top[:ADVISING], weight[actions:], bias[actions:]).view(ADVISING, -1, actions)
        # On a partner's turn, the sign of a score says whether to object.
        signs, taught = (each[:, own_turns:].clamp(-30, 30) for each in (scores, advice[advised]))
        objecting = binary_cross_entropy_with_logits(signs, taught.sigmoid(), reduction="none") * ~illegal[advised]
        loss += 2 * move_loss(scores, advice[advised], illegal[advised]) + 0.6 * objecting.sum(dim=2).mean()
        optimizer.param_groups[0]["lr"] = 3e-4 * min(1, (done + 1) / 200, 1 - done / batches)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return replace(network, layers=[tuple(part.detach().numpy() for part in layer) for layer in layers])


def shrunk(silent, advising, width, batches):
    network = with_blended_silence(advising)
    seen, _ = positions_met(network, network.about.training["partners"], games=1024, steps=24, seed=1)
    network = pruned(network, seen, width)
    return imitating(network, silent, advising, batches) if batches else network
