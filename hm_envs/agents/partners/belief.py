"""What one seat of `adaptive` believes of its partners, which is its memory."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from hm_envs.agents.partners.model_response import FeaturedRegion, Response
from hm_envs.agents.partners.move_features import Choices
from hm_envs.agents.partners.player_model import PERFECT, SLIP, WAYS, Posterior, Prior, fitted
from hm_envs.engine.core import Array

_REFIT = 1.35  # the model is fitted again when there are this many times as many moves
_REMEMBERED = 3000  # moves
_HALF_TRUSTED = 15  # with this many moves, the model has half of the say that its evidence would give it
# It plans for partners who stray from the model this often, since it will steer them to positions that it hasn't seen.
_STRAYING = 0.06


@dataclass(eq=False)
class Belief:
    evidence: Array  # by seat and type: the log-likelihood of this game's moves, and a faded one of earlier games'
    seen: list[tuple[Array, int]] = field(default_factory=list)  # each partner's move of this game, with its position
    opening: int | None = None  # this game's first position, once it matters
    # From earlier games:
    choices: Choices | None = None
    played: Array = field(default_factory=lambda: np.zeros(0, bool))
    by_type: Array = field(default_factory=lambda: np.zeros((0, 0)))  # each of those moves' log-likelihoods
    posterior: Posterior | None = None
    fitted_to: int = 0  # moves
    unfitted: int = 0
    trust: float = 0.0  # in the fitted model, against the types
    response: tuple[int, int, Response] | None = None  # to that model, with its opening and its seat

    def learn(self, choices: Choices, played: Array, by_type: Array, prior: Prior, type_prior: Array) -> None:
        self.unfitted += len(by_type)
        if self.choices is not None:
            choices, played = Choices.joined([self.choices, choices]), np.append(self.played, played)
            by_type = np.vstack([self.by_type, by_type])
        recent = np.arange(len(by_type)) >= len(by_type) - _REMEMBERED
        self.choices, self.played = choices.where(recent), played[recent.repeat(choices.sizes)]
        self.by_type = by_type[recent]
        if self.unfitted < (_REFIT - 1) * self.fitted_to:
            return
        self.fitted_to, self.unfitted, self.response = len(self.by_type), 0, None
        self.posterior = fitted(self.choices, self.played, prior, self.posterior.likeliest if self.posterior else None)
        # The model has to explain the moves better than any type that it knew already.
        odds = self.posterior.evidence - np.logaddexp.reduce(self.by_type.sum(axis=0) + np.log(type_prior))
        self.trust = float(np.exp(-np.logaddexp(0, -odds))) * self.fitted_to / (self.fitted_to + _HALF_TRUSTED)

    def response_to(self, region: Callable[[int], FeaturedRegion], seat: int, advice: int) -> Response:
        """To the fitted model, in this game's region."""
        assert self.posterior and self.opening is not None
        if not self.response or self.response[:2] != (self.opening, seat) or len(self.response[2].values) <= advice:
            model = self.posterior.model
            model[:WAYS] *= 1 - _STRAYING
            model[[SLIP, PERFECT]] += _STRAYING / 2
            self.response = self.opening, seat, region(self.opening).response(model, seat, advice)
        return self.response[2]
