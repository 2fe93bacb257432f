"""A seat that works out who its partners are from their moves, and plays the solver's response to them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from hm_envs.agents.interface import HEED, NO_PROPOSAL, Agent, Decisions, Moves, Places, objects
from hm_envs.agents.partners.belief import Belief
from hm_envs.agents.partners.model_response import FeaturedRegion
from hm_envs.agents.partners.move_features import MoveFeatures
from hm_envs.agents.partners.partner_types import PLANNED_ADVICE, PartnerTypes
from hm_envs.agents.partners.played import PlayedGame, described, solved_as
from hm_envs.agents.partners.player_model import Prior
from hm_envs.agents.tabular import best_of
from hm_envs.engine.core import Array, masks_of
from hm_envs.engine.game import Game
from hm_envs.solver.kernels import EMPTY, WIN
from hm_envs.solver.plays import heeded

_ALIKE = 0.7  # the belief, before any move, that all partners are of one type
_FADING = 0.5  # what a game's evidence for the types counts for in the next, since no one is exactly of a type
_LEAST_TRUST = 0.05  # with less, the fitted model isn't worth a pass
_ANY_DEAL = -2
_RETICENCE = 1.002  # speaking must gain this part of the value, so that it leaves people their game


class Adaptive(Agent):
    """Weighs the types of partner by Bayes' rule, and takes the move whose best response does best on average.

    From its second game with the same partners, a player model that is fitted to their moves is one more candidate.
    """

    advises = remembers = True

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.types = PartnerTypes.shared(game)
        self._latest: tuple[int, FeaturedRegion] | None = None

    @cached_property
    def _features(self) -> MoveFeatures:
        return MoveFeatures.shared(self.game)

    @cached_property
    def _prior(self) -> Prior:
        return Prior.of(self._features)

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        if earlier is None:
            return objects(Belief(np.zeros((self.game.players, len(self.types.prior)))) for _ in places.seats)
        return objects(map(self._after_game, earlier))

    def _after_game(self, known: Belief) -> Belief:
        next_time = replace(known, evidence=_FADING * known.evidence, seen=[], opening=None)
        if known.seen:
            rows, actions = map(np.array, zip(*known.seen, strict=True))
            choices, by_type = self._features.of(rows), np.log(self.types.chances(rows, actions))
            next_time.learn(choices, choices.moves == actions[choices.owners], by_type, self._prior, self.types.prior)
        return next_time

    def memory_from(self, games: Sequence[PlayedGame]) -> Array:
        """The games may be under any rules, with the partners in any seats."""
        choices, played, owners = described(games, self._features)
        rules = solved_as(games)
        by_type = np.log(
            np.vstack([PartnerTypes.shared(rules(each)).chances(each.rows, each.actions) for each in games])
        )
        known = Belief(np.tile(by_type.mean(axis=0) * len(games[-1].rows), (self.game.players, 1)))
        # `described` goes rule set by rule set.
        known.learn(
            choices, played, by_type[np.argsort(np.argsort(owners, kind="stable"))], self._prior, self.types.prior
        )
        return objects([known])

    def update(self, memory: Array, moves: Moves) -> Array:
        for i, known in enumerate(memory):
            if known.opening is None and known.trust > _LEAST_TRUST:
                self._note_opening(known, int(self.types.solved.graph.find(moves.rows[i : i + 1])[0]))
        theirs = np.flatnonzero(moves.seats_away)
        rows, actions = moves.rows[theirs], moves.proposals[theirs]
        by_type = np.log(self.types.chances(rows, actions))
        for i, known in enumerate(memory[theirs]):
            known.evidence[moves.deciding[theirs[i]]] += by_type[i]
            known.seen.append((rows[i], actions[i]))
        return memory

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        solved, asked = self.types.solved, decisions.proposals != NO_PROPOSAL
        picks, positions = solved.best(decisions.rows), solved.graph.find(decisions.rows)
        speaks = np.zeros(len(picks), bool)
        assert decisions.advice_left is not None
        if len(its := np.flatnonzero((positions > WIN) & (self.game.players > 1))):
            here = (memory[its], decisions.seats[its], positions[its])
            left, proposed = np.minimum(decisions.advice_left[its], PLANNED_ADVICE), decisions.proposals[its]
            shares = self._shares(*here, left, spent=asked[its])
            if asked.any():
                each = np.arange(len(its)), proposed
                silence, own = self._shares(*here, left)[each], shares[each]
                speaks[its] = heeded(HEED, shares.max(axis=1), own) > _RETICENCE * silence
            picks[its] = best_of(shares * decisions.masks[its], picks[its])
        lowest = (decisions.masks * (1 + masks_of(picks, decisions.masks.shape[1]))).argmax(axis=1)
        return np.where(asked & ~speaks, decisions.proposals, lowest)

    def _shares(self, memory: Array, seats: Array, positions: Array, left: Array, spent: Array | int = 0) -> Array:
        """By decision and action: the share of the ceiling that the seat can still expect after that move."""
        shares = np.zeros((len(positions), len(self.game.action_names)))
        for seat, advising in set(zip(seats.tolist(), (left > 0).tolist(), strict=True)):
            its = np.flatnonzero((seats == seat) & ((left > 0) == advising))
            # Responses exist only to tables of one type, so a mixed table gets a mix of them.
            weights = self._posteriors(np.array([known.evidence for known in memory[its]]), seat).mean(axis=1)
            if advising:
                shares[its] = self.types.advised_shares(seat, positions[its], weights, (left - spent)[its])
            else:
                shares[its] = self.types.action_shares(seat, positions[its], weights)
        trusting = [i for i, known in enumerate(memory) if known.trust > _LEAST_TRUST]
        for i in trusting:
            self._note_opening(memory[i], int(positions[i]))
        # Those of one deal go together, since only the latest region is kept.
        for _, i in sorted(zip((known.opening for known in memory[trusting]), trusting, strict=True)):
            known, (actions, children) = memory[i], self.types.solved.graph.edges_from(int(positions[i]))
            values = known.response_to(self._region, int(seats[i]), int(left[i])).at(children)[(left - spent)[i]]
            if values.any():  # after a correction, play may have left the region
                shares[i, actions] += known.trust * (values - shares[i, actions])
        return shares

    def _note_opening(self, known: Belief, position: int) -> None:
        """Where the deal decides which positions can come up, only those need a response."""
        if known.opening is None:
            known.opening = position if self.game.deal_keys and len(self.types.solved.graph.starts) > 1 else _ANY_DEAL

    def _region(self, opening: int) -> FeaturedRegion:
        if self._latest is None or self._latest[0] != opening:
            roots = self.types.solved.graph.roots if opening == _ANY_DEAL else np.array([opening])
            self._latest = opening, FeaturedRegion(self._features, roots[roots != EMPTY])
        return self._latest[1]

    def _posteriors(self, evidence: Array, seat: int) -> Array:
        """By place, partner and type."""
        evidence, prior = np.delete(evidence, seat, axis=1), self.types.prior
        likelihoods = np.exp(evidence - evidence.max(axis=2, keepdims=True))
        apart, alike = prior * likelihoods, prior * likelihoods.prod(axis=1, keepdims=True)
        totals = apart.sum(axis=2, keepdims=True)
        joint = _ALIKE * alike + (1 - _ALIKE) * totals.prod(axis=1, keepdims=True) * apart / totals
        return joint / joint.sum(axis=2, keepdims=True)  # type: ignore[no-any-return]

    def beliefs(self, memory: Array, seat: int) -> dict[int, dict[str, float]]:
        others = [other for other in range(self.game.players) if other != seat]
        posteriors = self._posteriors(memory[0].evidence[None], seat)[0].tolist() if others else []
        by_type = (dict(zip(self.types.names, row, strict=True)) for row in posteriors)
        return dict(zip(others, by_type, strict=True))

    def at(self, game: Game) -> "Adaptive":
        return Adaptive(game)
