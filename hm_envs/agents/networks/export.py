"""`hm_envs.export`."""

import os
from pathlib import Path
from typing import Any

from hm_envs._extras import require
from hm_envs._files import check_output, make_folder, write_file
from hm_envs.agents.loading import load_agent
from hm_envs.agents.networks import policy_file
from hm_envs.agents.networks.policy import Policy
from hm_envs.agents.spec import Kind, Spec, name_of
from hm_envs.engine.game import Game
from hm_envs.engine.registry import game_type
from hm_envs.errors import AgentError, SettingsError


def export(
    policy: Any,
    out: str | os.PathLike[str],
    game: str | Game | None = None,
    *,
    advice: bool = False,
    trust: bool = False,
) -> Path:
    """Write a policy as ONNX, and return the file's path. docs/onnx.md describes the file.

    `policy` is `ppo`, `teammate`, a policy file, a run folder, a stock zip (with `trust`), or one of those loaded. A
    policy file knows its `game`. With `advice`, the file takes the three numbers of table talk, and speaks up.
    """
    require("onnx")
    from hm_envs.agents.networks.onnx_graph import exported_for, to_onnx

    if (path := Path(out).expanduser()).suffix.lower() != ".onnx":
        raise SettingsError(f"the file's name should end in .onnx, which is how it is known as an agent, not {path}")
    spec = Spec.parse(policy) if isinstance(policy, str | os.PathLike) else None
    # Loading any other kind could take a whole solve, only to be refused.
    loads = spec is None or spec.kind in (Kind.PPO, Kind.TEAMMATE, Kind.FILE, Kind.UNKNOWN)
    loaded = load_agent(policy, game or _own_game(policy, spec), trust=trust) if loads else None
    if not isinstance(loaded, Policy):
        raise AgentError(f"{name_of(policy)} is not a network of ours: export ppo, teammate, a policy file or a run")
    if advice and not loaded.advises:
        raise AgentError(f"{name_of(policy)} was not trained to advise: export it without advice")
    make_folder(path.parent)
    name = loaded.game.name
    check_output(path, f"an export of ours for {name}", lambda earlier: exported_for(earlier) == name)
    write_file(path, to_onnx(loaded, advice))
    return path


def _own_game(policy: Any, spec: Spec | None) -> Game:
    if isinstance(policy, Policy):
        return policy.game
    if spec is None or spec.kind is not Kind.FILE or spec.is_pickle:
        raise SettingsError(f"say which game {name_of(policy)} is to play, with --game")
    _, described = policy_file.read_tensors(spec.path, "policy file", policy_file.FORMAT)
    about = policy_file.About.read(described, str(spec.path), AgentError)
    return game_type(about.game)(rules=about.rules[0])
