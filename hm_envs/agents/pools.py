"""The frozen partner pools. A version never changes: neither its members, nor the styles and policies in them."""

import tomllib
from functools import cache
from pathlib import Path

from hm_envs._settings import unknown
from hm_envs.agents.spec import Kind
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError

# A bare name stays with version 1 for good, so that a score quoted by it keeps its meaning.
POOLS = {name + version: f"{name}-v1" for name in ("train", "test", "habits") for version in ("", "-v1")}
HELD_OUT = ("test", "habits")  # from all training and tuning


def exists(game: Game, pool: str) -> bool:
    return game.data_file(f"{POOLS[pool]}.toml") is not None


def _read(game: Game, pool: str) -> dict[str, dict[str, float]]:
    if (path := game.data_file(f"{POOLS[pool]}.toml")) is None:
        raise AgentError(f"{game.name} has no {pool} pool: name partners, such as noisy:0.25")
    return _parsed(path)


@cache
def _parsed(path: Path) -> dict[str, dict[str, float]]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def members(game: Game, spec: object) -> list[str]:
    """The specs in the pool that `test` or `pool:test` names. Empty for any other spec."""
    pool = spec.strip().lower().removeprefix("pool:") if isinstance(spec, str) else ""
    return [f"pool:{pool}:{name}" for name in _read(game, pool)] if pool in POOLS else []


def member(game: Game, detail: str) -> dict[str, float]:
    """The parts of the partner `test:NAME`, and how often each plays."""
    pool, _, name = detail.lower().partition(":")
    if pool not in POOLS:
        raise AgentError(unknown("pool", pool, POOLS))
    partners = _read(game, pool)
    if name not in partners:
        raise AgentError(unknown(f"partner of the {pool} pool", name, partners))
    return partners[name]


def parts(game: Game, pool: str, kind: Kind) -> list[str]:
    """The details of one kind of spec that its members are made of."""
    specs = (part for partner in _read(game, pool).values() for part in partner) if exists(game, pool) else ()
    return list(dict.fromkeys(part.removeprefix(kind) for part in specs if part.startswith(kind)))


def styles(game: Game, pool: str) -> list[str]:
    if not exists(game, pool) and POOLS[pool] == POOLS["train"]:  # then no style is held out
        return list(game.styles)
    return parts(game, pool, Kind.STYLE)
