"""A seat that works out who its partners are from their moves, and plays the solver's response to them."""

import numpy as np

from hm_envs.agents.interface import HEED, NO_PROPOSAL, Decisions, Moves, Places
from hm_envs.agents.one_game import Stepwise
from hm_envs.agents.partner_types import PLANNED_ADVICE, partner_types
from hm_envs.agents.tabular import best_of
from hm_envs.games.core import Array, masks_of
from hm_envs.games.game import Game
from hm_envs.solver.kernels import WIN

_ALIKE = 0.7  # the belief, before any move, that all partners are of one type
_RETICENCE = 1.002  # speaking must gain this part of the value, so that it leaves people their game


class BayesianResponse:
    """Weighs the types of partner by Bayes' rule, and takes the move whose best response does best on average.

    Its memory is the log-likelihood of each seat's moves under each type.
    """

    advises = True

    def __init__(self, game: Game) -> None:
        self.game, self.types = game, partner_types(game)

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        return np.zeros((len(places), self.game.players, len(self.types.prior)))

    def update(self, memory: Array, moves: Moves) -> Array:
        memory[np.arange(len(moves)), moves.deciding] += np.log(self.types.chances(moves.rows, moves.proposals))
        return memory

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        solved, asked = self.types.solved, decisions.proposals != NO_PROPOSAL
        picks, positions = solved.best(decisions.rows), solved.graph.find(decisions.rows)
        speaks, hopeful = np.zeros(len(picks), bool), (positions > WIN) & (self.game.players > 1)
        assert decisions.advice_left is not None
        advice_left = np.minimum(decisions.advice_left, PLANNED_ADVICE)
        for seat in set(decisions.seats[hopeful].tolist()):
            for advising in (False, True):
                its = np.flatnonzero(hopeful & (decisions.seats == seat) & ((advice_left > 0) == advising))
                if not len(its):
                    continue
                # Responses exist only to tables of one type, so a mixed table gets a mix of them.
                here = (seat, positions[its], self.posteriors(memory[its], seat).mean(axis=1))
                if advising:
                    shares = self.types.advised_shares(*here, advice_left[its] - asked[its])
                    proposed = np.arange(len(its)), decisions.proposals[its]
                    silence = self.types.advised_shares(*here, advice_left[its])[proposed]
                    speaks[its] = HEED * shares.max(axis=1) + (1 - HEED) * shares[proposed] > _RETICENCE * silence
                else:
                    shares = self.types.action_shares(*here)
                picks[its] = best_of(shares * decisions.masks[its], picks[its])
        lowest = (decisions.masks * (1 + masks_of(picks, decisions.masks.shape[1]))).argmax(axis=1)
        return np.where(asked & ~speaks, decisions.proposals, lowest)

    def posteriors(self, memory: Array, seat: int) -> Array:
        """By place, partner and type."""
        evidence, prior = np.delete(memory, seat, axis=1), self.types.prior
        likelihoods = np.exp(evidence - evidence.max(axis=2, keepdims=True))
        apart, alike = prior * likelihoods, prior * likelihoods.prod(axis=1, keepdims=True)
        totals = apart.sum(axis=2, keepdims=True)
        joint = _ALIKE * alike + (1 - _ALIKE) * totals.prod(axis=1, keepdims=True) * apart / totals
        return joint / joint.sum(axis=2, keepdims=True)  # type: ignore[no-any-return]


class Adaptive(Stepwise):
    batched: BayesianResponse

    def __init__(self, game: Game) -> None:
        super().__init__(BayesianResponse(game), game)

    def at(self, game: Game) -> "Adaptive":
        return Adaptive(game)

    def beliefs(self) -> dict[int, dict[str, float]]:
        """For each partner's seat, the probability of each type, as of this seat's last move."""
        own, names = self._seat.seat, self.batched.types.names
        seats = [seat for seat in range(self.game.players) if seat != own]
        posteriors = self.batched.posteriors(self._seat.memory, own)[0].tolist() if seats else []
        return {seat: dict(zip(names, row, strict=True)) for seat, row in zip(seats, posteriors, strict=True)}
