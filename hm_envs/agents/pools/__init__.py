"""The frozen partner pools. A version never changes: neither its members, nor the styles and policies in them."""

import tomllib
from functools import cache
from pathlib import Path

from hm_envs._settings import unknown
from hm_envs.errors import AgentError
from hm_envs.games.game import Game

FOLDER = Path(__file__).parent
# A bare name stays with version 1 for good, so that a score quoted by it keeps its meaning.
POOLS = {"train": "train-v1", "test": "test-v1", "train-v1": "train-v1", "test-v1": "test-v1"}


def _path(game: str, pool: str) -> Path:
    return FOLDER / f"{game}-{POOLS[pool]}.toml"


@cache
def _read(game: str, pool: str) -> dict[str, dict[str, float]]:
    if not _path(game, pool).exists():
        raise AgentError(f"{game} has no {pool} pool yet: name partners, or use the quick suite")
    return tomllib.loads(_path(game, pool).read_text(encoding="utf-8"))


def members(game: Game, spec: object) -> list[str]:
    """The specs in the pool that `test` or `pool:test` names. Empty for any other spec."""
    pool = spec.strip().lower().removeprefix("pool:") if isinstance(spec, str) else ""
    return [f"pool:{pool}:{name}" for name in _read(game.name, pool)] if pool in POOLS else []


def member(game: Game, detail: str) -> dict[str, float]:
    """The parts of the partner `test:NAME`, and how often each plays."""
    pool, _, name = detail.lower().partition(":")
    if pool not in POOLS:
        raise AgentError(unknown("pool", pool, POOLS))
    partners = _read(game.name, pool)
    if name not in partners:
        raise AgentError(unknown(f"partner of the {pool} pool", name, partners))
    return partners[name]


def styles(game: Game, pool: str) -> list[str]:
    if not _path(game.name, pool).exists():  # a new game, whose styles are not yet dealt to pools
        return list(game.styles) if POOLS[pool] == POOLS["train"] else []
    parts = (part for partner in _read(game.name, pool).values() for part in partner)
    return list(dict.fromkeys(part.removeprefix("style:") for part in parts if part.startswith("style:")))
