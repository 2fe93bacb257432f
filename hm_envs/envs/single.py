"""One game as a Gymnasium environment."""

import operator
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from hm_envs.agents.interface import HEED
from hm_envs.engine.core import DEAL, DEALER, PLAYING, RESULT, SEAT, WON, Array, compiled_for
from hm_envs.engine.game import Game
from hm_envs.engine.kernels import DONE, step
from hm_envs.engine.registry import make_game
from hm_envs.engine.state import State
from hm_envs.envs import common
from hm_envs.envs.partners import Partners, seat_partners
from hm_envs.play.batch import Batch
from hm_envs.play.driver import Driver
from hm_envs.play.talk import Advice, Talk

_NONE = np.zeros(0, int)


class GameEnv(common.Adjustable, gymnasium.Env[Any, Any]):
    """The environment behind `gym.make`. docs/environments.md describes its arguments.

    It keeps the batch's accounts in Python numbers, since one NumPy operation costs as much as a whole step here.
    """

    metadata = common.METADATA

    def __init__(
        self,
        game: str | Game,
        players: int | None = None,
        rules: Mapping[str, Any] | None = None,
        *,
        seat: int | str | None = None,
        partners: Any = None,
        partner_history: bool = False,
        advice: int = 0,
        heed: float = HEED,
        shaping: bool = False,
        on_illegal: str = "ignore",
        render_mode: str | None = None,
        fixed_info: bool = False,
        dict_observation: bool = False,
    ) -> None:
        self.game = make_game(game, players, rules)
        self.action_names = self.game.action_names
        self._fixed = common.switch("fixed_info", fixed_info)
        self._as_dict = common.switch("dict_observation", dict_observation)
        seen = common.observation_space(self.game, partner_history, Advice(advice, heed).pieces)
        self.observation_space = common.space_with_mask(self.game, seen) if self._as_dict else seen
        self.action_space = gymnasium.spaces.Discrete(len(self.action_names))
        self._adjust(shaping, on_illegal, render_mode)
        self._dealer_from: np.random.Generator | None = None
        self._batch = Batch(self.game, 1)
        self._partners = seat_partners(self._batch, seat, partners, partner_history, Advice(advice, heed))
        self.partner_names = self._partners.names if self._partners else ()
        self.partner_agents = self._partners.agents if self._partners else []
        self._talking: Driver | None = None
        self._action = np.zeros(1, np.int64)
        self._dealt = self._over = False
        self._progress = self._illegal_run = 0
        self._bind()

    def _bind(self) -> None:
        """Look up once all that a step touches."""
        batch = self._batch
        self._tables, self._work = self.game.tables, self.game.tables.work()
        outputs = (batch.observations, batch.masks, batch.statuses)
        self._arguments = (1, self.game.players, batch.rows, batch.streams, batch.legal, self._action, *outputs)
        self._step = compiled_for(step, self._tables.array, self._work, 0, *self._arguments)
        self._views = (batch.observations[0].copy, batch.masks[0].copy, batch.statuses[:, 0].tolist)

    def talk_among_seats(self) -> Talk:
        """For PettingZoo's environment: from now on, a step is the action of whichever seat is next."""
        self._talking = Driver(self._batch, [], talk := Talk(self._batch, heed=None))
        return talk

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("_tables", "_work", "_step", "_arguments", "_views")
        }

    def __setstate__(self, values: dict[str, Any]) -> None:
        vars(self).update(values)
        self._bind()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            super().reset(seed=operator.index(seed))
        if self.np_random is not self._dealer_from:
            self._batch.streams[0, DEALER], self._dealer_from = common.first_dealer(self), self.np_random
        self._dealt = True
        self._action[0] = DEAL
        while self._step(self._tables.array, self._work, 0, *self._arguments) != DONE:
            self._tables.fill(self._work)
        self._over, self._progress, self._illegal_run = False, 0, 0
        if self._partners:
            self._dealt = False  # if a partner raises, the table is left on its turn
            self._partners.answer(np.zeros(1, int))
            self._dealt = True
        observation, mask, statuses = self._views
        info = {"action_mask": mask(), "seat": statuses()[SEAT], "illegal": False}
        if self.render_mode == "human":
            self.render()
        return self._as_asked(self._with_partners(self._partners, info) if self._partners else observation(), info)

    def _as_asked(self, seen: Array, info: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        if self._fixed:
            info.setdefault("is_success", False)
            # Not np.bool_, which Gymnasium's own batches would gather as objects.
            info = {key: np.int8(value) if type(value) is int else np.asarray(value) for key, value in info.items()}
        return common.with_mask(seen, info["action_mask"]) if self._as_dict else seen, info

    def _with_partners(self, partners: Partners, info: dict[str, Any]) -> Array:
        """Add the partners' doings to `info`, and return the observation."""
        info |= {key: value[0] if value.ndim > 1 else value.item() for key, value in partners.info().items()}
        return partners.extend(self._batch.observations)[0].copy()  # type: ignore[no-any-return]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        try:
            number = operator.index(action)
        except TypeError:
            number = -1
        if not 0 <= number < len(self.action_names):
            raise common.not_an_action(self.game, action)
        if not self._dealt:
            raise ResetNeeded("call reset() before step()")
        observation, mask, statuses = self._views
        if partners := self._partners:
            # The partners may have ended the game before your first move.
            playing = statuses()[RESULT] == PLAYING
            self._action[0] = number if playing else self.game.idle_action
            self._dealt = False  # if a partner raises, the table is left on its turn
            partners.step(self._action)
            partners.answer(_NONE)
            self._dealt = True
        else:
            self._action[0] = number
            if self._talking:
                self._talking.play(self._action)
            else:
                while self._step(self._tables.array, self._work, 0, *self._arguments) != DONE:
                    self._tables.fill(self._work)
        seat, result, progress, refused = statuses()
        info = {"action_mask": mask(), "seat": seat, "illegal": refused == 1}
        reward = (progress - self._progress) * self._progress_reward
        self._progress = progress
        truncated = False
        if refused:
            if self._raises:
                self.state().apply(number)
            self._illegal_run += 1
            self._count_illegal(1)
            if truncated := self._illegal_run >= common.ILLEGAL_RUN_LIMIT:
                info["is_success"] = False
        else:
            self._illegal_run = 0
        if result != PLAYING:
            info["is_success"] = result == WON
            reward += result == WON and not self._over
            self._over = True
        if self.render_mode == "human":
            self.render()
        seen = self._with_partners(partners, info) if partners else observation()
        if self._fixed or self._as_dict:
            seen, info = self._as_asked(seen, info)
        return seen, reward, result != PLAYING, truncated, info

    def action_masks(self) -> Array:
        """The legal actions as booleans, for sb3-contrib."""
        return self.state().action_mask().astype(bool) if not self._dealt else self._batch.masks[0] != 0

    def state(self) -> State:
        """A copy of the position, for search."""
        return self._batch.state(0)

    def public_state(self) -> dict[str, Any]:
        return self.state().public_state()

    def render(self) -> Any:
        return self._batch.render(0, self.render_mode)
