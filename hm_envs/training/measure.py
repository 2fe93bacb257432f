"""How often a network wins, exactly where the rules can be solved. Training never learns from it."""

import warnings
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from hm_envs.agents.loading import load
from hm_envs.agents.networks.policy import Policy
from hm_envs.agents.networks.policy_file import Network
from hm_envs.agents.search.agent import Search
from hm_envs.agents.tabular import TabularPolicy
from hm_envs.errors import TooLargeError
from hm_envs.evaluation.exact import Evaluator
from hm_envs.evaluation.outcomes import outcomes_of, plain_score
from hm_envs.evaluation.sampled import schedule
from hm_envs.play.match import Match
from hm_envs.play.talk import Advice
from hm_envs.reporting.progress import reporting
from hm_envs.solver.size import can_be_solved
from hm_envs.solver.solved import solved
from hm_envs.training.population import fixed_partners
from hm_envs.training.settings import RunSettings

GAMES, GAMES_BESIDE_SEARCH = 2000, 240


def companion(settings: RunSettings) -> str | None:
    """The partner that a run is measured beside: its first, since all of them would cost more than the training."""
    partners = fixed_partners(settings)
    return partners[0][0] if partners and settings.make_game().players > 1 else None


class Measurement(NamedTuple):
    win_rate: float
    method: str
    optimum: float | None
    progress: float | None = None


class Measurer:
    """It solves and scores in a thread of its own, beside the learner."""

    def __init__(self, settings: RunSettings) -> None:
        self._settings, self._closed = settings, False
        self._thread = ThreadPoolExecutor(1)

    def start(self) -> None:
        self._measure = self._thread.submit(self._prepare)

    def __call__(self, network: Network) -> Future[Measurement]:
        return self._thread.submit(lambda: self._measure.result()(network))

    def close(self) -> None:
        self._closed = True
        self._thread.shutdown(cancel_futures=True)

    def _prepare(self) -> "_Measure":
        def stop_if_closed(*_: object) -> None:
            if self._closed:
                raise CancelledError

        with reporting(stop_if_closed):
            return _Measure(self._settings)


class _Measure:
    def __init__(self, settings: RunSettings) -> None:
        self._game = game = settings.make_game()
        self._advice = Advice(settings.advice, settings.heed)
        self._partner = partner = load(spec, game) if (spec := companion(settings)) else None
        self._evaluator: Evaluator | None = None
        searching = partner is not None and any(isinstance(part, Search) for _, part in partner.parts)
        self._games = GAMES_BESIDE_SEARCH if searching else GAMES
        if settings.exact and (partner is None or partner.exact):
            with suppress(TooLargeError):
                if can_be_solved(game):
                    graph = solved(game).graph
                    partners = [TabularPolicy(partner, game, graph)] if partner else []
                    self._evaluator = Evaluator(game, graph, partners, advice=self._advice)
            if self._evaluator is None:
                why = "these rules are too large to solve"
                warnings.warn(f"the learning curve is from sampled games, since {why}", stacklevel=2)

    def __call__(self, network: Network) -> Measurement:
        game, policy = self._game, Policy(self._game, network)
        if evaluator := self._evaluator:
            own = evaluator.adviser(TabularPolicy(policy, game, evaluator.graph))
            return Measurement(evaluator.score(own, mistakes=0).win_probability, "exact", evaluator.ceiling)
        seeds, seats = zip(*schedule(game, self._partner is None, self._games, seed=1 << 8), strict=True)
        played = Match(game, policy, self._partner, seats, self._advice).play(seeds)
        score = plain_score(game, outcomes_of(game, played))
        return Measurement(score.win_probability, "sampled", None, score.progress)
