"""Any rulebook as pure JAX functions, with pgx's interface and JaxMARL's. Only the two makers load without JAX."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hm_envs._extras import require
from hm_envs.engine.game import Game
from hm_envs.engine.registry import make_game

if TYPE_CHECKING:
    from hm_envs.envs.jax.jaxmarl_env import JaxMarlEnv
    from hm_envs.envs.jax.pgx_env import PgxEnv


def make_jax(
    game: str | Game, players: int | None = None, rules: Mapping[str, Any] | None = None, *, shaping: bool = False
) -> "PgxEnv":
    """An environment with pgx's interface: `init(key)` and `step(state, action, key)`, for `jit` and `vmap`.

    A win pays every seat 1. With `shaping`, progress pays up to 1 more.
    """
    require("jax")
    from hm_envs.envs.jax.pgx_env import PgxEnv

    return PgxEnv(make_game(game, players, rules), shaping)


def make_jaxmarl(
    game: str | Game, players: int | None = None, rules: Mapping[str, Any] | None = None, *, shaping: bool = False
) -> "JaxMarlEnv":
    """The same game as `make_jax` gives, with JaxMARL's interface."""
    require("jaxmarl")
    from hm_envs.envs.jax.jaxmarl_env import JaxMarlEnv

    return JaxMarlEnv(make_jax(game, players, rules, shaping=shaping))
