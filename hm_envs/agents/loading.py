"""From whatever names an agent to the agent."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from hm_envs._extras import require
from hm_envs._settings import unknown
from hm_envs.agents import pools, user_code
from hm_envs.agents.habits import Habit, parse_rules
from hm_envs.agents.interface import Agent
from hm_envs.agents.language.text import TextAgent
from hm_envs.agents.memoryless import Memoryless
from hm_envs.agents.networks.policy import Policy, load_policy
from hm_envs.agents.own_loop import OwnLoop
from hm_envs.agents.partner_history import WithHistory
from hm_envs.agents.partners.adaptive import Adaptive
from hm_envs.agents.partners.fitted import FittedPlayer, ModelFile
from hm_envs.agents.search.agent import EFFORT, MOST_EFFORT, Noisy, Search, best_player
from hm_envs.agents.simple import Mixture, Perfect, Random, Style, UniformPolicy
from hm_envs.agents.spec import Kind, Spec, bad_term, probability
from hm_envs.agents.user_agents import adapt, build, plays_by_act
from hm_envs.engine.game import Game
from hm_envs.engine.registry import make_game
from hm_envs.errors import AgentError

_EXAMPLES = ("random", "perfect", "search", "noisy:0.25", "ppo", "teammate", "adaptive", "style:NAME", "file.py:Class")


def load_agent(spec: Any, game: Game | str, seed: int | None = None, *, trust: bool = False) -> Any:
    """An object with `act(observation, mask)`, from a spec, a path, or your own class or object.

    docs/agents.md lists the specs. `seed` fixes the agent's random choices. An SB3 zip is a pickle, which can run any
    code, so it loads only with `trust=True`.
    """
    game = game if isinstance(game, Game) else make_game(game)
    named = _named(spec, game, trust)
    instance = build(named, game, seed)
    if not isinstance(instance, Agent):
        if plays_by_act(instance):
            return instance
        instance = adapt(instance, named, game)
    if isinstance(instance, Memoryless | WithHistory) and instance is not spec:
        instance.random = np.random.default_rng(seed)
    return instance if plays_by_act(instance) else OwnLoop(instance, seed)


def load(spec: Any, game: Game, trust: bool = False) -> Agent:
    """Whatever `load_agent` takes or gives, as the package's one kind of agent."""
    named = _named(spec, game, trust)
    instance = build(named, game, seed=0)
    return instance if isinstance(instance, Agent) else adapt(instance, named, game)


def _named(spec: Any, game: Game, trust: bool) -> Any:
    """One of our agents, or a user's class or object."""
    if isinstance(spec, str | os.PathLike):
        return _from_spec(Spec.parse(spec), game, trust)
    given = spec.agent if isinstance(spec, OwnLoop) else spec
    if not isinstance(given, Agent) or given.game == game:
        return given
    if given.game.name != game.name:
        raise AgentError(f"that agent was loaded for {given.game.name}, not {game.name}")
    return given.at(game)


def _from_spec(spec: Spec, game: Game, trust: bool = False) -> Any:
    match spec.kind:
        case Kind.RANDOM:
            return Random(game)
        case Kind.PERFECT:
            return Perfect(game)
        case Kind.SEARCH:
            return Search(game, _effort(spec))
        case Kind.ADAPTIVE:
            return Adaptive(game)
        case Kind.PPO | Kind.TEAMMATE:
            return load_shipped(game, spec.kind.value, warn=True)
        case Kind.NOISY:
            return Noisy(game, probability(spec.detail, spec.text))
        case Kind.STYLE:
            if spec.detail.lower() not in game.styles:
                raise AgentError(unknown("style", spec.detail, game.styles))
            return Style(game, spec.detail.lower())
        case Kind.HABIT:
            return Habit(game, parse_rules(spec.detail, game))
        case Kind.MIX:
            return _mix(spec, game)
        case Kind.POOL:
            member = pools.member(game, spec.detail)
            return Mixture(game, [(weight, _pool_part(part, game)) for part, weight in member.items()])
        case Kind.TEXT | Kind.CHAT:
            return load_text_agent(spec.text, game)
        case Kind.CODE:
            return user_code.find(spec.detail)
        case Kind.FILE if spec.is_pickle:
            from hm_envs.agents.networks.sb3_zip import load_zip

            return load_zip(spec.path, game, trust)
        case Kind.FILE if spec.path.suffix.lower() == ".json":
            return FittedPlayer(game, ModelFile.load(spec.path))
        case Kind.FILE if spec.path.suffix.lower() == ".onnx":
            require("onnx")
            from hm_envs.agents.networks.onnx_agent import OnnxNetwork

            return OnnxNetwork(spec.path, game)
        case Kind.FILE:
            return load_policy(spec.path, game, str(Path(spec.detail).expanduser()))
    if (style := spec.detail.lower()) in game.styles:
        raise AgentError(f"unknown agent {spec.detail!r}: did you mean 'style:{style}'?")
    raise AgentError(unknown("agent", spec.detail, (*_EXAMPLES, "a policy file")))


def load_text_agent(text: str, game: Game) -> TextAgent:
    if (spec := Spec.parse(text)).kind is Kind.TEXT:
        return TextAgent(game, user_code.find(spec.detail))
    require("chat")
    from hm_envs.agents.language.chat import ChatModel

    return TextAgent(game, ChatModel(spec.detail))


def load_shipped(game: Game, name: str, warn: bool = False) -> Policy:
    """A policy from the game's own folder."""
    if (path := game.data_file(f"{name}.safetensors")) is None:
        raise AgentError(f"{game.name} comes with no {name} policy: train one, or choose an agent such as search")
    return load_policy(path, game, name if warn else None)


def _effort(spec: Spec) -> int:
    if spec.detail == spec.text:
        return EFFORT
    if not re.fullmatch(r"[0-9]{1,9}", spec.detail) or not 1 <= int(spec.detail) <= MOST_EFFORT:
        raise AgentError(f"{spec.text!r} needs an effort from 1 to {MOST_EFFORT}, such as search:30")
    return int(spec.detail)


def _mix(spec: Spec, game: Game) -> Mixture:
    parts: list[tuple[float, UniformPolicy]] = []
    for weight, term in spec.terms:
        typed = f"{weight}*{term.text}"
        if not (inner := load(term.text, game).parts):
            raise bad_term(typed)
        parts += [(probability(weight.strip(), typed) * share, part) for share, part in inner]
    if abs((total := sum(weight for weight, _ in parts)) - 1) > 1e-6:
        raise AgentError(f"the probabilities of a mix should sum to 1, not {total:g}")
    return Mixture(game, parts)


def _pool_part(part: str, game: Game) -> UniformPolicy:
    if (spec := Spec.parse(part)).kind is Kind.FILE:
        # A pool is the same partners under any rules, so the usual warning would only be noise.
        return load_shipped(game, spec.path.stem.removeprefix(f"{game.name}-"))
    if spec.kind is Kind.PERFECT:
        return best_player(game)
    return load(part, game).parts[0][1]
