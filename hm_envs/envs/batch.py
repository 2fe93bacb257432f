"""Many games stepped by one kernel call, as a Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import Error, ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from hm_envs._settings import plain_name, unknown
from hm_envs.agents.interface import HEED
from hm_envs.engine.core import (
    DEAL,
    DEALER,
    PLAYING,
    PROGRESS,
    REFUSED,
    RESULT,
    SEAT,
    WAIT,
    WON,
    Array,
    kernel,
    masks_of,
)
from hm_envs.engine.game import Game, dealer_seed
from hm_envs.engine.registry import make_game
from hm_envs.engine.state import State
from hm_envs.envs import common
from hm_envs.envs.partners import seat_partners
from hm_envs.errors import IllegalMoveError, SettingsError
from hm_envs.play.batch import Batch
from hm_envs.play.talk import Advice

MAX_ENVS = 1 << 22


class BatchEnv(common.Adjustable, VectorEnv[Any, Array, Array]):
    """The environment behind `gym.make_vec`. Game `i` equals a single environment seeded with `seed + i`."""

    metadata = {**common.METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        game: str | Game,
        num_envs: int = 1,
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
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        fixed_info: bool = False,
        dict_observation: bool = False,
    ) -> None:
        if max_episode_steps is not None and (type(max_episode_steps) is not int or not -1 <= max_episode_steps != 0):
            raise SettingsError(f"max_episode_steps should be a whole number from 1, not {max_episode_steps!r}")
        if not isinstance(num_envs, int | np.integer) or not 1 <= num_envs <= MAX_ENVS:
            raise SettingsError(f"num_envs should be a whole number from 1 to {MAX_ENVS}, not {num_envs!r}")
        self.game = make_game(game, players, rules)
        self.action_names = self.game.action_names
        self.num_envs = int(num_envs)
        self._fixed = common.switch("fixed_info", fixed_info)
        self._as_dict = common.switch("dict_observation", dict_observation)
        seen = common.observation_space(self.game, partner_history, Advice(advice, heed).pieces)
        self.single_observation_space = common.space_with_mask(self.game, seen) if self._as_dict else seen
        self.single_action_space = spaces.Discrete(len(self.action_names))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = spaces.MultiDiscrete(np.full(self.num_envs, len(self.action_names)))
        self._adjust(shaping, on_illegal, render_mode)
        self.autoreset_mode = _read_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._time_limit = None if max_episode_steps == -1 else max_episode_steps  # as gym.make reads -1
        self._elapsed = np.zeros(self.num_envs, np.int64)
        self._dealer_from: np.random.Generator | None = None
        self._seeds = np.zeros(self.num_envs, np.uint64)  # where each game's dealer started
        self._batch = Batch(self.game, self.num_envs)
        self._partners = seat_partners(self._batch, seat, partners, partner_history, Advice(advice, heed))
        self.partner_names = self._partners.names if self._partners else ()
        self._dealt = False
        self._over = np.zeros(self.num_envs, bool)
        self._progress = np.zeros(self.num_envs, np.int8)
        self._illegal_run = np.zeros(self.num_envs, np.int8)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise SettingsError(f"reset_mask should be {self.num_envs} booleans")
        if not self._dealt and not chosen.all():
            raise ResetNeeded("the first reset must deal every game")
        self._seed(seed, chosen)
        self._dealt = True
        batch = self._batch
        # The caller owns the arrays of the last step, and may have changed them.
        batch.observations, batch.masks = self.game.observe(batch.rows), self.action_masks().view(np.int8)
        self._deal(chosen)
        self._show()
        nobody = np.zeros(self.num_envs, bool)
        final = self._endings(nobody, nobody.copy(), chosen) if self._fixed else {}
        return self._seen(), self._info(batch.masks, chosen) | final

    def _seed(self, seed: int | Sequence[int | None] | None, chosen: Array) -> None:
        places = np.flatnonzero(chosen)
        if isinstance(seed, int | np.integer) and chosen.all():
            super().reset(seed=int(seed))
            given = {}
        else:
            given = self._own_seeds(seed, places.tolist())
        dealers = self._batch.streams[:, DEALER]
        if self.np_random is not self._dealer_from:
            dealers[:] = self._seeds = np.arange(self.num_envs, dtype=np.uint64) + np.uint64(common.first_dealer(self))
        if given:
            dealers[list(given)] = self._seeds[list(given)] = np.array(list(given.values()), np.uint64)
            super().reset(seed=next(iter(given.values())))
            # No one number replays these games. Gymnasium's own batches give a tuple too.
            self._np_random_seed = tuple(self._seeds.tolist())  # type: ignore[assignment]
        self._dealer_from = self.np_random

    def _own_seeds(self, seed: int | Sequence[int | None] | None, places: list[int]) -> dict[int, int]:
        if seed is None:
            return {}
        seeds = range(int(seed), int(seed) + self.num_envs) if isinstance(seed, int | np.integer) else seed
        if len(seeds) != self.num_envs:
            raise SettingsError(f"{len(seeds)} seeds were given for {self.num_envs} games")
        if (least := min((own for own in seeds if own is not None), default=0)) < 0:
            raise Error(f"a seed should be at least 0, not {least}")
        return {i: dealer_seed(seeds[i]) for i in places if seeds[i] is not None}

    def _deal(self, chosen: Array) -> None:
        self._batch.play(np.where(chosen, DEAL, WAIT))
        if self._partners:
            self._dealt = False  # if a partner raises, games are left on its turn
            self._partners.answer(np.flatnonzero(chosen))
            self._dealt = True
        for account in (self._over, self._progress, self._illegal_run, self._elapsed):
            np.putmask(account, chosen, 0)

    def step(self, actions: Array) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        batch, statuses = self._batch, self._batch.statuses
        orders = self._orders(actions)
        # Every game writes its output, so the arrays that the caller gets can be new ones, with no copy.
        batch.observations, batch.masks = np.empty_like(batch.observations), np.empty_like(batch.masks)
        if self._partners:
            self._dealt = False
            self._partners.step(orders)
            self._partners.answer(np.flatnonzero(self._over))
            self._dealt = True
        else:
            batch.play(orders)

        rewards, (terminated, truncated, won) = np.empty(self.num_envs), np.empty((3, self.num_envs), bool)
        accounts = (self._over, self._progress, self._illegal_run)
        refused = _settle(statuses, self._progress_reward, *accounts, rewards, terminated, truncated, won)
        self._count_illegal(refused)
        if self._time_limit:
            self._elapsed = (self._elapsed + 1) * ~self._over
            truncated |= self._elapsed >= self._time_limit
        ended = terminated | truncated
        self._over = ended.copy()
        everyone = np.ones(self.num_envs, bool)

        final = self._endings(ended, won, everyone) if self._fixed or ended.any() else {}
        self._show()
        return self._seen(), rewards, terminated, truncated, self._info(batch.masks, everyone) | final

    def _orders(self, actions: Array) -> Array:
        """The actions, checked before any game changes, with DEAL for the games that ended on the last step."""
        if not self._dealt:
            raise ResetNeeded("call reset() before step()")
        given = np.asarray(actions)
        if given.shape != (self.num_envs,):
            raise SettingsError(f"a step takes {self.num_envs} actions, not an array of shape {given.shape}")
        if given.dtype.kind not in "iu":
            raise common.not_an_action(self.game, given[0])
        orders = given.astype(np.int64)
        # Read without a sign, a negative number is too large as well.
        if orders.view(np.uint64).max() >= len(self.action_names):
            raise common.not_an_action(self.game, int(given[orders.view(np.uint64).argmax()]))
        if self.autoreset_mode is AutoresetMode.DISABLED and self._over.any():
            raise ResetNeeded(f"game {self._over.argmax()} has ended: reset it with options={{'reset_mask': ...}}")
        if self._partners:
            np.putmask(orders, self._batch.statuses[RESULT] != PLAYING, self.game.idle_action)
        if self._raises:
            for i in np.flatnonzero(~self._over & (self._batch.legal >> orders & 1 == 0)):
                rule, message = self.game.presenter.refusal(self._batch.rows[i], orders[i])
                raise IllegalMoveError(f"game {i}: {message}", rule)
        _deal_anew(self._over, orders)
        return orders

    def _endings(self, ended: Array, won: Array, present: Array) -> dict[str, Any]:
        """What `info` says of the games that ended. Under same-step reset, this deals them anew."""
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            return {"is_success": won, "_is_success": present.copy() if self._fixed else ended}
        # Their last step is kept in the layout of Gymnasium's own vector environments.
        last, seen = np.full(self.num_envs, None, object), self._observations()[ended]
        masks = self._batch.masks.copy()
        last[ended] = np.fromiter(map(common.with_mask, seen, masks[ended]) if self._as_dict else seen, object)
        last_info = self._info(masks, ended) | {"is_success": won, "_is_success": ended}
        if len(seen):
            self._deal(ended)
        final = {"final_obs": last, "_final_obs": ended.copy(), "final_info": last_info, "_final_info": ended.copy()}
        return final | ({"is_success": np.zeros_like(won), "_is_success": present.copy()} if self._fixed else {})

    def _info(self, masks: Array, present: Array) -> dict[str, Any]:
        statuses = self._batch.statuses
        info = {"action_mask": masks, "seat": statuses[SEAT].copy(), "illegal": statuses[REFUSED] != 0}
        if self._partners:
            info |= self._partners.info()
        return info | {f"_{key}": present.copy() for key in info}

    def _seen(self) -> Array | dict[str, Array]:
        return common.with_mask(self._observations(), self._batch.masks) if self._as_dict else self._observations()

    def _observations(self) -> Array:
        return self._partners.extend(self._batch.observations) if self._partners else self._batch.observations

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    @property
    def _rows(self) -> Array:
        return self._batch.rows

    def action_masks(self) -> Array:
        return masks_of(self._batch.legal, len(self.action_names)).view(bool)

    def state(self, index: int) -> State:
        """A copy of one game's position."""
        return self._batch.state(index)

    def public_state(self) -> list[dict[str, Any]]:
        return [self.state(i).public_state() for i in range(self.num_envs)]

    def render(self) -> tuple[Any, ...]:
        return tuple(self._batch.render(i, self.render_mode) for i in range(self.num_envs))


@kernel
def _deal_anew(over: Array, orders: Array) -> None:
    for i in range(len(orders)):
        order = orders[i]
        orders[i] = DEAL if over[i] else order


@kernel
def _settle(
    statuses: Array,
    progress_reward: float,
    over: Array,
    progress: Array,
    illegal_run: Array,
    rewards: Array,
    terminated: Array,
    truncated: Array,
    won: Array,
) -> int:
    """Keep the accounts of one step, and count its illegal moves. A game that was `over` has just been dealt.

    What partners do before your first move, even ending the game, is paid by your first step.
    """
    results, reached, refusals, refused = statuses[RESULT], statuses[PROGRESS], statuses[REFUSED], 0
    for i in range(len(over)):  # apart, since each of these loops is then simple enough to use SIMD
        terminated[i], won[i] = (results[i] != PLAYING) & ~over[i], (results[i] == WON) & ~over[i]
    for i in range(len(over)):
        now = reached[i] * ~over[i]
        rewards[i], progress[i] = won[i] + (now - progress[i] * ~over[i]) * progress_reward, now
    for i in range(len(over)):
        illegal_run[i] = run = np.int8((illegal_run[i] + 1) * refusals[i])
        truncated[i], refused = run >= common.ILLEGAL_RUN_LIMIT, refused + refusals[i]
    return refused


def _read_mode(mode: str | AutoresetMode) -> AutoresetMode:
    for known in AutoresetMode:
        if mode is known or mode == known.value or plain_name(str(mode)) == known.name.lower():
            return known
    raise SettingsError(unknown("autoreset_mode", mode, (known.name.lower() for known in AutoresetMode)))
