"""Both games as PettingZoo AEC environments, with one agent a seat."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import AECEnv

from hm_envs.agents.interface import NO_PROPOSAL
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.envs import common
from hm_envs.envs.single import GameEnv
from hm_envs.play.talk import Advice


def make_aec(
    name: str | Game,
    players: int | None = None,
    rules: Mapping[str, Any] | None = None,
    *,
    advice: int = 0,
    shaping: bool = False,
    on_illegal: str = "ignore",
    render_mode: str | None = None,
    fixed_info: bool = False,
) -> "SeatsEnv":
    """A PettingZoo environment whose agents, `player_0` and so on, all get the table's reward.

    With `advice`, every seat may speak up that often in a game: a move is proposed, answered and then decided.
    """
    env = GameEnv(
        name, players, rules, shaping=shaping, on_illegal=on_illegal, render_mode=render_mode, fixed_info=fixed_info
    )
    return SeatsEnv(env, Advice(advice).pieces)


class SeatsEnv(AECEnv):  # type: ignore[misc]
    def __init__(self, env: GameEnv, advice: int = 0) -> None:
        super().__init__()
        self._env, self._pieces = env, advice
        self._talk = env.talk_among_seats() if advice else None
        self.game, self.action_names, self.render_mode = env.game, env.action_names, env.render_mode
        self.metadata = {**common.METADATA, "name": f"{env.game.name}_v0", "is_parallelizable": False}
        self.possible_agents = [f"player_{seat}" for seat in range(env.game.players)]
        self.agents: list[str] = []
        self._observation: Array | None = None
        actions = len(env.action_names)
        self.state_space = common.observation_space(env.game)
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in self.possible_agents}
        self.observation_spaces = {agent: self._space() for agent in self.possible_agents}

    def _space(self) -> spaces.Dict:
        actions = len(self.action_names)
        seen = common.observation_space(self.game, advice=self._pieces)
        parts: dict[str, spaces.Space[Any]] = {
            "observation": seen,
            "action_mask": common.mask_space(self.game),
        }
        if self._pieces:
            parts["advice"] = spaces.Box(0, self.game.player_counts[-1] - 1, (actions,), np.int8)
        return spaces.Dict(**parts)  # type: ignore[arg-type]

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._skip_agent_selection = None
        observation, info = self._env.reset(seed=seed)
        if self._talk:
            self._talk.start(np.zeros(1, int), self._pieces)
        self._show(observation, 0.0, False, False, info)

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded("call reset() before step()")
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        result = self._env.step(action)
        self._cumulative_rewards[self.agent_selection] = 0.0
        self._show(*result)
        self._accumulate_rewards()

    def _show(self, observation: Array, reward: float, terminated: bool, truncated: bool, info: dict[str, Any]) -> None:
        self._observation, self._mask = observation, info.pop("action_mask")
        speaker = self._talk.speakers[0] if self._talk else info["seat"]
        self._speaker = None if terminated or truncated else self.possible_agents[speaker]
        self.agent_selection: str = self._speaker or self.agents[0]
        self.rewards = dict.fromkeys(self.agents, reward)
        self.terminations = dict.fromkeys(self.agents, terminated)
        self.truncations = dict.fromkeys(self.agents, truncated)
        self.infos = {agent: dict(info) for agent in self.agents}
        for seat, own in enumerate(self.infos.values()) if self._talk else ():
            assert self._talk
            number = type(info["seat"])  # NumPy's, with `fixed_info`
            own["proposal"] = number(self._talk.proposals[0])
            own["advice_left"] = number(self._talk.advice_left[0, seat])

    def observe(self, agent: str) -> dict[str, Array]:
        seen = {"observation": self.state(), "action_mask": self._mask * (agent == self._speaker)}
        if talk := self._talk:
            numbers = talk.numbers(np.array([self.possible_agents.index(agent)]))[0]
            advised = np.bincount(talk.advised[0][talk.advised[0] != NO_PROPOSAL], minlength=len(self.action_names))
            seen |= {"observation": np.append(seen["observation"], numbers), "advice": advised.astype(np.int8)}
        return seen

    def state(self) -> Array:
        """Every seat sees the whole table."""
        if self._observation is None:
            raise ResetNeeded("call reset() first")
        return self._observation.copy()

    def public_state(self) -> dict[str, Any]:
        return self._env.public_state()

    def render(self) -> Any:
        return self._env.render()

    def close(self) -> None:
        self._env.close()
