"""A policy with memory, as a batch agent. train/gru.py trains it, and copies this file to beside its weights."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

WEIGHTS = "weights.safetensors"
WIDTH = 64


class Network(nn.Module):
    """At each of its own turns, it reads the table, and how often each action was played since its last."""

    def __init__(self, game, remembers=True):
        super().__init__()
        actions = len(game.action_names)
        self.reader = nn.Sequential(nn.Linear(len(game.observation_names) + actions, WIDTH), nn.ReLU())
        self.gru = nn.GRU(WIDTH, WIDTH)
        self.head = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1 + actions))
        self.register_buffer("remembers", torch.tensor(remembers))

    def forward(self, seen, heard, masks, state):
        """All but `state` are by turn and game. Gives the actions' scores, the value and the new state."""
        read = self.reader(torch.cat([seen / 2, heard * self.remembers], -1))
        if self.remembers:
            recalled, state = self.gru(read, state)
        else:  # the same layers, for which every turn is the first
            recalled = self.gru(read.flatten(0, 1)[None])[0].view_as(read)
        scores = self.head(torch.cat([read, recalled], -1))
        return scores[..., 1:].masked_fill(masks == 0, -1e9), scores[..., 0], state


class Agent:
    """Its memory has a row for each seat that it holds: the GRU's state, and then what it has heard since."""

    def __init__(self, game):
        self.network, self.actions = Network(game), len(game.action_names)
        self.network.load_state_dict(load_file(Path(__file__).with_name(WEIGHTS)))

    def initial_memory(self, places, earlier):
        return np.zeros((len(places), WIDTH + self.actions), np.float32)

    def choose(self, decisions, memory):
        return self._think(decisions, memory)[0]

    def update(self, memory, moves):
        memory, own = memory.copy(), moves.seats_away == 0
        memory[~own, WIDTH + moves.actions[~own].astype(int)] += 1
        if own.any():
            memory[own, :WIDTH] = self._think(moves.take(own), memory[own])[1]
            memory[own, WIDTH:] = 0
        return memory

    @torch.no_grad()
    def _think(self, decisions, memory):
        given = decisions.observations, memory[:, WIDTH:], decisions.masks, memory[:, :WIDTH]
        scores, _, state = self.network(*(torch.tensor(each)[None] for each in given))
        return scores[0].argmax(-1).numpy(), state[0].numpy()
