"""A game with JaxMARL's interface."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxmarl.environments import spaces
from jaxmarl.environments.multi_agent_env import MultiAgentEnv

from hm_envs.envs.common import observation_space
from hm_envs.envs.jax.pgx_env import PgxEnv, PgxState

ByAgent = dict[str, jax.Array]


class JaxMarlEnv(MultiAgentEnv):  # type: ignore[misc]
    """As in JaxMARL's Hanabi, there is one more action than the game has, and a waiting seat has only that no-op."""

    def __init__(self, env: PgxEnv) -> None:
        super().__init__(env.num_players)
        self.game, self._env = env.game, env
        highest = observation_space(env.game).high
        self.observation_spaces = {agent: spaces.Box(0, highest, highest.shape, jnp.int8) for agent in self.agents}
        self.action_spaces = {agent: spaces.Discrete(env.num_actions + 1) for agent in self.agents}

    name = property(lambda self: self.game.name)
    agent_classes = property(lambda self: {"seats": self.agents})

    def reset(self, key: jax.Array) -> tuple[ByAgent, PgxState]:
        state = self._env.init(key)
        return self.get_obs(state), state

    def step_env(self, key: jax.Array, state: PgxState, actions: ByAgent) -> tuple[Any, ...]:
        action = jnp.stack([jnp.squeeze(actions[agent]) for agent in self.agents])[state.current_player]
        state = self._env.step(state, action, key)
        rewards = dict(zip(self.agents, state.rewards, strict=True))
        dones = dict.fromkeys([*self.agents, "__all__"], state.terminated | state.truncated)
        return self.get_obs(state), state, rewards, dones, {}

    def get_obs(self, state: PgxState) -> ByAgent:
        observation: jax.Array = state.observation
        return dict.fromkeys(self.agents, observation)

    def get_avail_actions(self, state: PgxState) -> ByAgent:
        deciding = {agent: state.current_player == seat for seat, agent in enumerate(self.agents)}
        return {agent: jnp.append(state.legal_action_mask & acts, ~acts) for agent, acts in deciding.items()}

    get_legal_moves = get_avail_actions  # the name that JaxMARL's baselines for Hanabi call
