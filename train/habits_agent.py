"""A policy that keeps count of its partners' moves. train/habits.py trains it, and copies this file to its folder."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

WEIGHTS = "weights.safetensors"
WIDTH = 256


class Network(nn.Module):
    """`kinds` says which actions are of each kind of move, such as "collect" or "collect stone"."""

    def __init__(self, numbers, kinds):
        super().__init__()
        self.register_buffer("kinds", kinds)
        self.table = nn.Linear(numbers + kinds.shape[1], WIDTH)
        self.partners = nn.Sequential(nn.Linear(2 * len(kinds), 64), nn.ReLU(), nn.Linear(64, WIDTH))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.ReLU()) for _ in "123"
        )
        self.head = nn.Linear(WIDTH, kinds.shape[1])

    def forward(self, observations, masks, counts):
        hidden = (self.table(torch.cat([observations / 2, masks], -1)) + self.partners(counts / (counts + 2))).relu()
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.head(hidden).masked_fill(masks == 0, -1e9)


class Agent:
    """Its memory says, of each kind of move, how much its partners have favoured it, and how often passed it up."""

    def __init__(self, game, network=None):
        if network is None:
            weights = load_file(Path(__file__).with_name(WEIGHTS))
            network = Network(len(game.observation_names), weights["kinds"])
            network.load_state_dict(weights)
        self.network, self.kinds = network, network.kinds.numpy()

    def initial_memory(self, places, earlier):
        return np.zeros((len(places), 2 * len(self.kinds)), np.float32) if earlier is None else earlier

    def update(self, memory, moves):
        legal, chosen = moves.masks @ self.kinds.T, self.kinds.T[moves.actions]
        # A choice says the more, the fewer of the legal moves were of its kind.
        surprise = np.log(moves.masks.sum(axis=1, keepdims=True) / legal.clip(1))
        counts = np.hstack([chosen * surprise, (legal > 0) - chosen], dtype=np.float32)
        return memory + counts * (moves.seats_away > 0)[:, None]

    def choose(self, decisions, memory):
        return self.scores(decisions, memory).argmax(-1).numpy()

    @torch.no_grad()
    def scores(self, decisions, memory):
        return self.network(*(torch.tensor(each).float() for each in (decisions.observations, decisions.masks, memory)))
