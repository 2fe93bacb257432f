"""The partners of a training run."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

import numpy as np

from hm_envs.agents import pools
from hm_envs.agents.habits import Habit, parse_rules
from hm_envs.agents.loading import load
from hm_envs.agents.memoryless import Memoryless
from hm_envs.agents.networks import policy_file
from hm_envs.agents.networks.policy import Policy
from hm_envs.agents.partners.adaptive import Adaptive
from hm_envs.agents.partners.fitted import FittedPlayer
from hm_envs.agents.simple import Mixture, Perfect, Random, Style, UniformPolicy
from hm_envs.agents.spec import Kind, Spec
from hm_envs.engine.game import Game
from hm_envs.envs.partners import weighted
from hm_envs.errors import SettingsError, TooLargeError
from hm_envs.solver.size import can_be_solved
from hm_envs.solver.solved import solved
from hm_envs.training.response import Response, population_responses
from hm_envs.training.settings import EARLIER, RunSettings

_EARLIER_SELVES, _THEIR_SLIPS = 4, 0.1
_HELD_OUT = "the {} pool is kept out of training, so that scores beside it mean something"


def fixed_partners(settings: RunSettings) -> list[tuple[str, float]]:
    """Those that don't change during the run, with pools spread out."""
    if not settings.partners:
        return []
    partners = weighted(settings.make_game(), settings.partners)
    for pool in pools.HELD_OUT:
        if any(pool in Spec.parse(spec).pools for spec, _ in partners):
            raise SettingsError(f"partners: {_HELD_OUT.format(pool)}")
    if spec := next((spec for spec, _ in partners if Spec.parse(spec).is_text), None):
        raise SettingsError(f"partners: {spec} is a text agent, and training would call it at every step, unasked")
    return [(spec, weight) for spec, weight in partners if spec != EARLIER]


def responses_for(settings: RunSettings, advice: int) -> Iterator[tuple[Game, int, Response]]:
    """For every seat of every game of a run. With no partners of its own, a seat is taught beside perfect ones."""
    for games in settings.variants():
        yield from population_responses(games, fixed_partners(settings) or [("perfect", 1.0)], advice, settings.heed)


def guidance_for(settings: RunSettings) -> dict[Game, Response]:
    """In each layer, the response of the seat that decides there."""
    guidance: dict[Game, Response] = defaultdict(dict)
    for game, seat, response in responses_for(settings, 0):
        guidance[game] |= {layer: own for layer, own in response.items() if layer.seat(game) == seat}
    return guidance


def check_trainable(settings: RunSettings) -> None:
    """Raise for a partner or a variant that the run would fail on later."""
    variants, partners = settings.variants(), fixed_partners(settings)
    if settings.partners and all(game.players == 1 for game in variants[0]):
        raise SettingsError("partners: a game for one player has no seat for them")
    teacher = "distilling" if settings.algorithm == "distil" else "guidance" if settings.guidance else None
    for game, *_ in variants:
        for spec, _ in partners:
            agent = load(spec, game)
            for _, part in agent.parts:
                if isinstance(part, Style) and part.style in pools.styles(game, "test"):
                    raise SettingsError(f"partners: style:{part.style} is a test style, and {_HELD_OUT.format('test')}")
                if isinstance(part, Habit) and part.rules in map(parse_rules, pools.parts(game, "habits", Kind.HABIT)):
                    raise SettingsError(f"partners: {spec} has a member's rules, and {_HELD_OUT.format('habits')}")
            if teacher and not agent.exact:
                raise SettingsError(
                    f"{teacher} needs partners with probabilities() and no memory, and {spec} isn't one"
                )
        if teacher and not can_be_solved(game):
            raise TooLargeError(f"{teacher} needs the solver, and these rules are too large to solve: use plain PPO")
        if teacher and not (graph := solved(game).graph).over_deals(graph.win):
            raise SettingsError(f"{teacher} has nothing to teach: no play can win {game!r}")


class SolverUse(TypedDict):
    guidance: bool  # its values taught the network
    partners: bool  # a partner plays from them


def solver_use(settings: RunSettings) -> SolverUse:
    game = settings.make_game()
    agents = [load(spec, game) for spec, _ in fixed_partners(settings)]
    parts = [*agents, *(part for agent in agents for _, part in agent.parts)]
    return {
        "guidance": settings.guidance or settings.algorithm == "distil",
        "partners": any(isinstance(part, Perfect | Habit | Adaptive | FittedPlayer) for part in parts),
    }


def partners_at(settings: RunSettings, game: Game, earlier: list[Path]) -> dict[str | Memoryless, float]:
    """The `partners=` of one stretch of training. Earlier selves are spread over the run, and slip now and then."""
    partners: dict[str | Memoryless, float] = defaultdict(float)
    for spec, share in fixed_partners(settings):
        partners[spec] += share  # a pool's member may also be named by itself
    if weight := settings.partners.get(EARLIER):
        chosen = dict.fromkeys(np.linspace(len(earlier) - 1, 0, min(len(earlier), _EARLIER_SELVES), dtype=int))
        policies: list[UniformPolicy] = [Policy(game, policy_file.load(earlier[i], game)) for i in chosen] or [
            Random(game)
        ]
        for policy in policies:
            partners[Mixture(game, [(1 - _THEIR_SLIPS, policy), (_THEIR_SLIPS, Random(game))])] = weight / len(policies)
    return partners
