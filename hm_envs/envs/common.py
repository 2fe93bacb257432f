"""What the single environment and the batch agree on: their arguments and their spaces."""

import warnings
from typing import Any

import numpy as np
from gymnasium import Env, spaces
from gymnasium.vector import VectorEnv

from hm_envs._settings import unknown
from hm_envs.agents.interface import history_limits, talk_limits
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game, dealer_seed
from hm_envs.errors import SettingsError, UnknownMoveError

# An agent that ignores the mask would otherwise never finish an episode.
ILLEGAL_RUN_LIMIT = 100
_ILLEGAL_BEFORE_WARNING = 100  # in all; the checkers of Gymnasium and SB3 send a few on purpose
METADATA: dict[str, Any] = {"render_modes": ["human", "ansi", "rgb_array"], "render_fps": 2}


class Adjustable:
    """The arguments that may change between steps, as through SB3's `set_attr`. Setting any other is an error."""

    game: Game
    metadata: dict[str, Any]
    _illegal_moves = 0

    def _count_illegal(self, moves: int) -> None:
        before, self._illegal_moves = self._illegal_moves, self._illegal_moves + moves
        if before < _ILLEGAL_BEFORE_WARNING <= self._illegal_moves:
            warnings.warn(
                f"{self.game.title} has been sent many illegal moves, which change nothing. Choose among the actions "
                'that info["action_mask"] allows. sb3-contrib reads it through MaskablePPO, and for Tianshou or '
                "TorchRL, dict_observation=True puts the mask in the observation",
                stacklevel=3,
            )

    def _adjust(self, shaping: bool, on_illegal: str, render_mode: str | None) -> None:
        if render_mode is not None and render_mode not in METADATA["render_modes"]:
            raise SettingsError(unknown("render_mode", render_mode, METADATA["render_modes"]))
        if not self.game.presenter.draws_pictures:  # the mode is still taken, since SB3 always asks for it
            self.metadata = {**self.metadata, "render_modes": ["human", "ansi"]}
        self.shaping, self.on_illegal, self.render_mode = shaping, on_illegal, render_mode

    @property
    def shaping(self) -> bool:
        return self._progress_reward > 0

    @shaping.setter
    def shaping(self, on: bool) -> None:
        self._progress_reward = switch("shaping", on) / self.game.full_progress

    @property
    def on_illegal(self) -> str:
        return "raise" if self._raises else "ignore"

    @on_illegal.setter
    def on_illegal(self, way: str) -> None:
        if way not in ("ignore", "raise"):
            raise SettingsError(unknown("on_illegal", way, ("ignore", "raise")))
        self._raises = way == "raise"

    def _refuse(self, _: object) -> None:
        raise AttributeError("only shaping, on_illegal and render_mode can be changed: make a new environment")

    players = property(lambda self: self.game.players, _refuse)
    rules = property(lambda self: self.game.changed_rules, _refuse)
    seat = partners = partner_history = advice = heed = max_episode_steps = property(None, _refuse)
    fixed_info = dict_observation = property(None, _refuse)


def switch(name: str, on: object) -> bool:
    if on not in (True, False):
        raise SettingsError(f"{name} should be True or False, not {on!r}")
    return bool(on)


def first_dealer(env: Env[Any, Any] | VectorEnv[Any, Any, Any]) -> int:
    """The dealer's stream for a new `np_random`: its seed, or a draw from it if the caller made it."""
    seed = env.np_random_seed
    return int(env.np_random.integers(1 << 63)) if seed == -1 else dealer_seed(seed)


def check_seat(game: Game, seat: Any) -> int:
    if isinstance(seat, bool) or not isinstance(seat, int | np.integer) or not 0 <= seat < game.players:
        raise SettingsError(f"seat should be from 0 to {game.players - 1} with {game.players} players, not {seat!r}")
    return int(seat)


def partners_for(game: Game, partners: Any) -> list[Any]:
    """One agent for all the other seats, or one for each, clockwise."""
    if not isinstance(partners, list | tuple):
        return [partners]
    if len(partners) != game.players - 1:
        raise SettingsError(f"partners lists {len(partners)} agents for the {game.players - 1} other seats")
    return list(partners)


def observation_space(game: Game, history: bool = False, advice: int = 0) -> spaces.Box:
    """Bounded by the rule limits, not by the rules, so that SB3 loads a model onto any variant."""
    limits = [field.limit for field in game.fields]
    if history:
        limits += history_limits(game)
    if advice:
        limits += talk_limits(game)
    return spaces.Box(0, np.array(limits, np.int8), dtype=np.int8)


def mask_space(game: Game) -> spaces.Box:
    return spaces.Box(0, 1, (len(game.action_names),), np.int8)


def space_with_mask(game: Game, seen: spaces.Box) -> spaces.Dict:
    """Tianshou reads a mask only under these two names."""
    return spaces.Dict({"obs": seen, "mask": mask_space(game)})


def with_mask(observation: Array, mask: Array) -> dict[str, Array]:
    return {"obs": observation, "mask": mask.copy()}


def not_an_action(game: Game, action: object) -> UnknownMoveError:
    return UnknownMoveError(f"an action is a whole number from 0 to {len(game.action_names) - 1}, not {action!r}")
