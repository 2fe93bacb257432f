"""Healing Mountain and Bridge to Lanka as Gymnasium environments. Importing this package registers them.

The names in `__all__` are the public interface. Modules below this one are private, except `hm_envs.errors`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from hm_envs.errors import (
    AgentError,
    HmEnvsError,
    IllegalMoveError,
    MissingExtraError,
    PositionError,
    RulesError,
    RulesWarning,
    SettingsError,
    TooLargeError,
    UnknownMoveError,
)
from hm_envs.games import GAMES, make_game

if TYPE_CHECKING:
    from hm_envs.agents.sb3_zip import convert
    from hm_envs.agents.specs import load_agent
    from hm_envs.balancing.run import balance
    from hm_envs.benchmark.run import bench
    from hm_envs.benchmark.solution import Solution, solve
    from hm_envs.envs.aec import make_aec
    from hm_envs.games.game import Game
    from hm_envs.games.state import State
    from hm_envs.sweeps.run import sweep
    from hm_envs.training import make_sb3_vec_env, train

__all__ = [
    "AgentError",
    "Game",
    "HmEnvsError",
    "IllegalMoveError",
    "MissingExtraError",
    "PositionError",
    "RulesError",
    "RulesWarning",
    "SettingsError",
    "Solution",
    "State",
    "TooLargeError",
    "UnknownMoveError",
    "balance",
    "bench",
    "convert",
    "load_agent",
    "make_aec",
    "make_game",
    "make_sb3_vec_env",
    "solve",
    "sweep",
    "train",
]

# Loaded on first use, so that importing the package costs neither Numba nor torch.
_LAZY = {
    "Game": "games.game",
    "Solution": "benchmark.solution",
    "State": "games.state",
    "balance": "balancing.run",
    "bench": "benchmark.run",
    "convert": "agents.sb3_zip",
    "load_agent": "agents.specs",
    "make_aec": "envs.aec",
    "make_sb3_vec_env": "training",
    "solve": "benchmark.solution",
    "sweep": "sweeps.run",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("hm-envs")
    if name in _LAZY:
        return getattr(import_module(f"hm_envs.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'hm_envs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


for _name, _entry in GAMES.items():
    # The environment checks the order of calls itself, since each wrapper would add a fifth to the cost of a step.
    gymnasium.register(
        _entry.env_id,
        entry_point="hm_envs.envs.single:GameEnv",
        vector_entry_point="hm_envs.envs.batch:BatchEnv",
        kwargs={"game": _name},
        order_enforce=False,
        disable_env_checker=True,
    )
