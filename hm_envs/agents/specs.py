"""From the text that names an agent to the agent."""

import os
from pathlib import Path
from typing import Any

from hm_envs._settings import unknown
from hm_envs.agents import own
from hm_envs.agents.pickers import Random
from hm_envs.agents.policy import load_policy
from hm_envs.agents.protocol import Agent
from hm_envs.errors import AgentError
from hm_envs.games import make_game
from hm_envs.games.game import Game

SHIPPED = Path(__file__).parent / "shipped"
POLICY_NAME = "policy.safetensors"


def load_agent(spec: Any, game: Game | str, seed: int | None = None) -> Agent:
    """An object with `act(observation, mask)`, from a spec, a path, or your own class or object.

    docs/agents.md lists the specs. `seed` fixes the agent's random choices.
    """
    game = game if isinstance(game, Game) else make_game(game)
    if isinstance(spec, os.PathLike):
        return _from_path(Path(spec), game)
    if not isinstance(spec, str):
        return own.adopt(spec, game, seed)  # type: ignore[no-any-return]
    spec = spec.strip()
    name = spec.lower()
    if name == "random":
        return Random(game, seed)
    if name == "ppo":
        return load_policy(SHIPPED / f"{game.name}-{name}.safetensors", game, name)
    if name.endswith(".py"):
        raise AgentError(f"say which class of {spec} plays, as in {spec}:MyAgent")
    if os.path.lexists(Path(spec).expanduser()) or name.endswith(".safetensors"):
        return _from_path(Path(spec).expanduser(), game)
    if ":" in spec:
        return own.adopt(own.find(spec), game, seed)  # type: ignore[no-any-return]
    raise AgentError(unknown("agent", spec, ("random", "ppo", "a policy file", "file.py:Class")))


def _from_path(path: Path, game: Game) -> Agent:
    return load_policy(path / POLICY_NAME if path.is_dir() else path, game, str(path))
