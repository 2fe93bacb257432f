"""One game between agents, move by move."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hm_envs.agents.protocol import Agent, checked_action, has_memory, tell
from hm_envs.agents.specs import load_agent
from hm_envs.envs.single import GameEnv
from hm_envs.games.game import Game
from hm_envs.games.state import State


def seat_agents(spec: Any, game: Game, seed: int) -> list[Agent]:
    """The agent in every seat. One with memory gets an instance for each."""
    seeds = np.random.SeedSequence(seed).generate_state(game.players).tolist()
    first = load_agent(spec, game, seeds[0])
    if not has_memory(first):
        return [first] * game.players
    return [first, *(copy.deepcopy(spec) if spec is first else load_agent(spec, game, own) for own in seeds[1:])]


def play_game(game: Game, agents: Sequence[Agent], seed: int) -> Iterator[tuple[int, int, State]]:
    """Each move's seat and action, and the position after it."""
    env = GameEnv(game)
    observation, info = env.reset(seed=seed)
    for seat, agent in enumerate(agents):
        tell(agent, "reset", seat)
    while (seat := info["seat"]) >= 0:
        action = checked_action(agents[seat], game, observation, info["action_mask"])
        for agent in agents:
            tell(agent, "observe", seat, action)
        observation, *_, info = env.step(action)
        yield seat, action, env.state()
