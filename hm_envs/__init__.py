"""Healing Mountain and Bridge to Lanka as Gymnasium environments. Importing this package registers them.

The names in `__all__` are the public interface. Modules below this one are private, except `hm_envs.errors`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hm_envs.engine.registry import list_games, make_game, register_game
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

if TYPE_CHECKING:
    from hm_envs.agents.loading import load_agent
    from hm_envs.agents.networks.export import export
    from hm_envs.agents.networks.saving import save_policy
    from hm_envs.agents.networks.sb3_zip import convert
    from hm_envs.agents.partners.drawn import draw_habits
    from hm_envs.balancing.run import balance
    from hm_envs.benchmark.run import bench
    from hm_envs.engine.check import check_game
    from hm_envs.engine.game import Game
    from hm_envs.engine.layout import Choice, Deck, Forecast, History
    from hm_envs.engine.position import Pile, Position
    from hm_envs.engine.rule_keys import Key
    from hm_envs.engine.rulebook import Rulebook, rule
    from hm_envs.engine.state import State
    from hm_envs.envs.aec import make_aec
    from hm_envs.envs.jax import make_jax, make_jaxmarl
    from hm_envs.evaluation.solution import Solution, solve
    from hm_envs.games.bridge.rulebook import BridgeToLanka
    from hm_envs.games.mountain.rulebook import HealingMountain
    from hm_envs.llm.problems import problems
    from hm_envs.llm.rewards import make_reward, make_tool_env, read_move
    from hm_envs.llm.text_env import make_text_env
    from hm_envs.modelling.run import fit
    from hm_envs.records.dataset import dataset
    from hm_envs.records.from_moves import make_record
    from hm_envs.records.reading import read_games
    from hm_envs.sweeps.run import sweep
    from hm_envs.training import make_sb3_vec_env, train

__all__ = [
    "AgentError",
    "BridgeToLanka",
    "Choice",
    "Deck",
    "Forecast",
    "Game",
    "HealingMountain",
    "History",
    "HmEnvsError",
    "IllegalMoveError",
    "Key",
    "MissingExtraError",
    "Pile",
    "Position",
    "PositionError",
    "Rulebook",
    "RulesError",
    "RulesWarning",
    "SettingsError",
    "Solution",
    "State",
    "TooLargeError",
    "UnknownMoveError",
    "balance",
    "bench",
    "check_game",
    "convert",
    "dataset",
    "draw_habits",
    "export",
    "fit",
    "list_games",
    "load_agent",
    "make_aec",
    "make_game",
    "make_jax",
    "make_jaxmarl",
    "make_record",
    "make_reward",
    "make_sb3_vec_env",
    "make_text_env",
    "make_tool_env",
    "problems",
    "read_games",
    "read_move",
    "register_game",
    "rule",
    "save_policy",
    "solve",
    "sweep",
    "train",
]

# Loaded on first use, so that importing the package costs neither Numba nor torch.
_LAZY = {
    "BridgeToLanka": "games.bridge.rulebook",
    "Choice": "engine.layout",
    "Deck": "engine.layout",
    "Forecast": "engine.layout",
    "Game": "engine.game",
    "HealingMountain": "games.mountain.rulebook",
    "History": "engine.layout",
    "Key": "engine.rule_keys",
    "Pile": "engine.position",
    "Position": "engine.position",
    "Rulebook": "engine.rulebook",
    "Solution": "evaluation.solution",
    "State": "engine.state",
    "balance": "balancing.run",
    "bench": "benchmark.run",
    "check_game": "engine.check",
    "convert": "agents.networks.sb3_zip",
    "dataset": "records.dataset",
    "draw_habits": "agents.partners.drawn",
    "export": "agents.networks.export",
    "fit": "modelling.run",
    "read_games": "records.reading",
    "load_agent": "agents.loading",
    "make_aec": "envs.aec",
    "make_jax": "envs.jax",
    "make_jaxmarl": "envs.jax",
    "make_record": "records.from_moves",
    "make_sb3_vec_env": "training",
    "make_reward": "llm.rewards",
    "make_text_env": "llm.text_env",
    "make_tool_env": "llm.rewards",
    "problems": "llm.problems",
    "read_move": "llm.rewards",
    "rule": "engine.rulebook",
    "save_policy": "agents.networks.saving",
    "solve": "evaluation.solution",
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
