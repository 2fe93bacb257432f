"""From the text that names an agent to the agent."""

import os
import re
from pathlib import Path
from typing import Any

from hm_envs._settings import unknown
from hm_envs.agents import own, pools
from hm_envs.agents.adaptive import Adaptive
from hm_envs.agents.pickers import Blend, Perfect, Picker, Random, Style, parts_of
from hm_envs.agents.policy import load_policy
from hm_envs.agents.protocol import Agent, Memoryless
from hm_envs.errors import AgentError
from hm_envs.games import make_game
from hm_envs.games.game import Game

POLICY_NAME = "policy.safetensors"
_EXAMPLES = ("random", "perfect", "noisy:0.25", "ppo", "teammate", "adaptive", "style:NAME", "file.py:Class")


def load_agent(spec: Any, game: Game | str, seed: int | None = None, *, trust: bool = False) -> Agent:
    """An object with `act(observation, mask)`, from a spec, a path, or your own class or object.

    docs/agents.md lists the specs. `seed` fixes the agent's random choices. An SB3 zip is a pickle, which can run any
    code, so it loads only with `trust=True`.
    """
    game = game if isinstance(game, Game) else make_game(game)
    if isinstance(spec, os.PathLike):
        return _from_path(Path(spec), game, trust)
    if isinstance(spec, Memoryless) and spec.game != game:
        if spec.game.name != game.name:
            raise AgentError(f"that agent was loaded for {spec.game.name}, not {game.name}")
        return spec.at(game).reseeded(seed)
    if isinstance(spec, Adaptive) and spec.game != game:
        return Adaptive(game)
    if not isinstance(spec, str):
        return own.adopt(spec, game, seed)  # type: ignore[no-any-return]
    spec = spec.strip()
    if agent := _built_in(spec, game, seed):
        return agent
    if spec.lower().endswith(".py"):
        raise AgentError(f"say which class of {spec} plays, as in {spec}:MyAgent")
    if spec.lower().endswith((".safetensors", ".zip")) or os.path.lexists(os.path.expanduser(spec)):  # noqa: PTH111
        return _from_path(Path(spec).expanduser(), game, trust)
    if ":" in spec and not spec.rpartition(":")[2].strip()[:1].isdigit():
        return own.adopt(own.find(spec), game, seed)  # type: ignore[no-any-return]
    if spec.lower() in game.styles:
        raise AgentError(f"unknown agent {spec!r}: did you mean 'style:{spec.lower()}'?")
    raise AgentError(unknown("agent", spec, (*_EXAMPLES, "a policy file")))


def _built_in(spec: str, game: Game, seed: int | None) -> Agent | None:
    kind, colon, detail = (part.strip() for part in spec.partition(":"))
    match kind.lower() + colon:
        case "random":
            return Random(game, seed)
        case "perfect":
            return Perfect(game, seed)
        case "adaptive":
            return Adaptive(game)
        case "ppo" | "teammate" as name:
            return load_policy(shipped(game, name), game, name)
        case "noisy:":
            slips = probability(detail, spec)
            return Blend(game, [(1 - slips, Perfect(game)), (slips, Random(game))], seed)
        case "style:":
            if detail.lower() not in game.styles:
                raise AgentError(unknown("style", detail, game.styles))
            return Style(game, detail.lower(), seed)
        case "mix:":
            return _mix(detail, game, seed)
        case "pool:":
            member = pools.member(game, detail)
            return Blend(game, [(weight, _pool_part(part, game)) for part, weight in member.items()], seed)
        case "text:":
            from hm_envs.agents.text import TextAgent

            return TextAgent(game, own.find(detail))
    return None


def shipped(game: Game, policy: str) -> Path:
    if (path := game.data_file(f"{policy}.safetensors")) is None:
        raise AgentError(f"{game.name} comes with no {policy} policy: train one, or choose an agent such as adaptive")
    return path


def probability(text: str, spec: str) -> float:
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-\d+)?", text) or float(text) > 1:
        raise AgentError(f"{spec!r} needs a probability from 0 to 1, such as 0.25, not {text!r}")
    return float(text)


def _mix(terms: str, game: Game, seed: int | None) -> Blend:
    """`0.7*style:hasty + 0.2*perfect + 0.1*random`."""
    parts: list[tuple[float, Picker]] = []
    for term in terms.split("+"):
        weight, _, spec = (piece.strip() for piece in term.partition("*"))
        if not spec or spec.lower().startswith("mix:") or not (inner := parts_of(load_agent(spec, game))):
            raise AgentError(f"each term of a mix is a probability, *, and a built-in agent or policy, not {term!r}")
        parts += [(probability(weight, term) * share, part) for share, part in inner]
    if abs((total := sum(weight for weight, _ in parts)) - 1) > 1e-6:
        raise AgentError(f"the probabilities of a mix should sum to 1, not {total:g}")
    return Blend(game, parts, seed)


def _pool_part(part: str, game: Game) -> Picker:
    if part.endswith(".safetensors"):
        # A pool is the same partners under any rules, so the usual warning would only be noise.
        return load_policy(shipped(game, Path(part).stem.removeprefix(f"{game.name}-")), game, None)
    return parts_of(_built_in(part, game, None))[0][1]


def _from_path(path: Path, game: Game, trust: bool) -> Agent:
    if path.suffix.lower() == ".zip":
        from hm_envs.agents.sb3_zip import load_zip

        return load_zip(path, game, trust)
    return load_policy(path / POLICY_NAME if path.is_dir() else path, game, str(path))
