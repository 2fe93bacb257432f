"""How often a network wins, exactly where the rules can be solved. Training never learns from it."""

import warnings

from hm_envs.agents.adapters import Adapter
from hm_envs.agents.policy import Policy
from hm_envs.agents.policy_file import Network
from hm_envs.agents.source import Source
from hm_envs.agents.tabular import TabularPolicy
from hm_envs.errors import TooLargeError
from hm_envs.evaluation.exact import Evaluator
from hm_envs.evaluation.sampled import schedule
from hm_envs.play.match import Match
from hm_envs.play.talk import Advice
from hm_envs.solver.solved import solved
from hm_envs.training.population import fixed_partners
from hm_envs.training.settings import RunSettings

GAMES = 2000


def companion(settings: RunSettings) -> str | None:
    """The partner that a run is measured beside: its first, since all of them would cost more than the training."""
    partners = fixed_partners(settings)
    return partners[0][0] if partners and settings.make_game().players > 1 else None


class Measure:
    def __init__(self, settings: RunSettings) -> None:
        self._game = game = settings.make_game()
        self._advice = Advice(settings.advice, settings.heed)
        self._partner = partner = Source(spec, game) if (spec := companion(settings)) else None
        self._evaluator: Evaluator | None = None
        if settings.exact and (partner is None or partner.exact):
            try:
                graph = solved(game).graph
                partners = [TabularPolicy(partner.agent, game, graph)] if partner else []
                self._evaluator = Evaluator(game, graph, partners, advice=self._advice)
            except TooLargeError as error:
                warnings.warn(f"the learning curve is from sampled games, since {error}", stacklevel=2)
        self.optimum = self._evaluator.ceiling if self._evaluator else None
        self.method = "exact" if self._evaluator else "sampled"

    def __call__(self, network: Network) -> float:
        game, policy = self._game, Policy(self._game, network)
        if evaluator := self._evaluator:
            own = evaluator.adviser(TabularPolicy(policy, game, evaluator.graph))
            return evaluator.score(own, mistakes=0).win_probability
        seeds, seats = zip(*schedule(game, self._partner is None, GAMES, seed=1 << 8), strict=True)
        partner = self._partner.adapter() if self._partner else None
        return float(Match(game, Adapter(policy), partner, seats, self._advice).play(seeds).won.mean())
