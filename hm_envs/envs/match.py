"""One game between agents, move by move."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from hm_envs.agents.protocol import Agent, checked_action, has_memory, tell
from hm_envs.agents.source import Source
from hm_envs.envs.single import GameEnv
from hm_envs.errors import AgentError
from hm_envs.games.game import Game
from hm_envs.games.state import State


def seat_seeds(seed: int, players: int) -> list[int]:
    """A stream for each seat's agent, apart from the cards' and from each other's."""
    return np.random.SeedSequence(seed).generate_state(players).tolist()  # type: ignore[no-any-return]


def seat_agents(spec: Any, game: Game, seed: int) -> list[Agent]:
    """The agent in every seat."""
    source = Source(spec, game)
    return [source.instance(seat, own) for seat, own in enumerate(seat_seeds(seed, game.players))]


@contextmanager
def blaming(seat: int) -> Iterator[None]:
    try:
        yield
    except AgentError as error:
        error.seat = seat
        raise


def play_game(game: Game, agents: Sequence[Agent], seed: int) -> Iterator[tuple[int, int, State]]:
    """Each move's seat and action, and the position after it."""
    env = GameEnv(game)
    observation, info = env.reset(seed=seed)
    for seat, agent in enumerate(agents):
        with blaming(seat):
            tell(agent, "reset", seat)
    while (seat := info["seat"]) >= 0:
        with blaming(seat):
            action = checked_action(agents[seat], game, observation, info["action_mask"])
        for place, agent in enumerate(agents):
            if has_memory(agent):
                with blaming(place):
                    tell(agent, "observe", seat, action)
        observation, *_, info = env.step(action)
        yield seat, action, env.state()
