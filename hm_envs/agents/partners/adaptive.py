"""A seat that works out how its partners play from their moves, and plays the solver's response to them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from statistics import fmean

import numpy as np

from hm_envs.agents.habits import PERFECT, Situations
from hm_envs.agents.interface import HEED, NO_PROPOSAL, PLANNED_ADVICE, Agent, Decisions, Moves, Places, objects
from hm_envs.agents.partners.belief import Belief
from hm_envs.agents.partners.liking import Prior
from hm_envs.agents.partners.move_features import MoveFeatures
from hm_envs.agents.partners.played_game import PlayedGame, described, seen_in
from hm_envs.agents.partners.player import Player
from hm_envs.agents.partners.responses import Responses, Table
from hm_envs.agents.partners.search import ACTION, SLIP_RATES, observed, strangers, sure_rules
from hm_envs.agents.partners.vocabulary import vocabulary_of
from hm_envs.agents.tabular import best_of
from hm_envs.engine.core import Array, masks_of
from hm_envs.engine.game import Game
from hm_envs.solver.kernels import WIN
from hm_envs.solver.plays import heeded

_RETICENCE = 1.002  # speaking must gain this part of the value, so that it leaves people their game
_SLIPPING: list[Table] = [(Player(slips, 1 - slips),) for slips in SLIP_RATES]


class Adaptive(Agent):
    """Weighs models of each partner by Bayes' rule, and takes the move whose best responses do best on average."""

    advises = remembers = True

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._responses, self._vocabulary = Responses.shared(game), vocabulary_of(game)

    @cached_property
    def _features(self) -> MoveFeatures:
        return MoveFeatures.shared(self.game)

    @cached_property
    def _prior(self) -> Prior:
        return Prior.of(self._features)

    def _of_strangers(self, seat: int) -> Belief:
        return Belief.of_strangers(strangers(self._vocabulary), seat, self.game.players)

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        if earlier is None:
            return objects(map(self._of_strangers, places.seats.tolist()))
        return objects(map(self._after_game, earlier))

    def _after_game(self, known: Belief) -> Belief:
        belief = replace(known, rows=[], ceilings=None)
        if known.rows:
            belief.weigh(between_games=True)
            choices, actions = self._features.of(np.array(known.rows)), known.seen[-len(known.rows) :, ACTION]
            belief.fit_liking(choices, choices.moves == actions[choices.owners], self._prior)
        return belief

    def memory_from(self, games: Sequence[PlayedGame], seat: int) -> Array:
        belief = self._of_strangers(seat)
        belief.see(seen_in(games, self.game, self._vocabulary))
        belief.weigh(between_games=True)
        choices, played, _ = described(games, self._features)
        belief.fit_liking(choices, played, self._prior)
        return objects([belief])

    def update(self, memory: Array, moves: Moves) -> Array:
        if len(theirs := np.flatnonzero(moves.seats_away)):
            situations = Situations(self.game, moves.rows[theirs])
            seen = observed(self._vocabulary, situations, moves.proposals[theirs], moves.deciding[theirs])
            for belief, move, row in zip(memory[theirs], seen, situations.rows, strict=True):
                belief.see(move[None])
                belief.rows.append(row)
        return memory

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        assert decisions.advice_left is not None
        solved = self._responses.solved
        picks, positions = solved.best(decisions.rows), solved.graph.find(decisions.rows)
        speaks, left = np.zeros(len(picks), bool), np.minimum(decisions.advice_left, PLANNED_ADVICE)
        groups = defaultdict[tuple[int, bool], list[int]](list)
        for i in np.flatnonzero((positions > WIN) & (self.game.players > 1)).tolist():
            groups[int(decisions.seats[i]), bool(left[i])].append(i)
        for (seat, _), its in groups.items():
            shares = self._shares(memory[its], seat, positions[its], int(left[its].max()))
            each, proposed = np.arange(len(its)), decisions.proposals[its]
            kept, spent = shares[left[its], each], shares[(left[its] - 1).clip(0), each]
            advised = heeded(HEED, spent.max(axis=1), spent[each, proposed])
            speaks[its] = advised > _RETICENCE * kept[each, proposed]
            worth = np.where((proposed == NO_PROPOSAL)[:, None], kept, spent)
            picks[its] = best_of(worth * decisions.masks[its], picks[its])
        lowest = (decisions.masks * (1 + masks_of(picks, decisions.masks.shape[1]))).argmax(axis=1)
        return np.where((decisions.proposals != NO_PROPOSAL) & ~speaks, decisions.proposals, lowest)

    def _shares(self, beliefs: Array, seat: int, positions: Array, advice: int) -> Array:
        """By advice left, decision and action: the share of the ceiling that the seat can expect after that move.

        In win probability, a careless table would count for nothing, however likely it was.
        """
        asked, weights = defaultdict[Table, list[int]](list), defaultdict[Table, list[float]](list)
        for i, belief in enumerate(beliefs):
            belief.weigh()
            first = dict.fromkeys(_SLIPPING, 0.0) if belief.ceilings is None else {}
            for table, weight in (first | belief.tables()).items():
                asked[table].append(i)
                weights[table].append(weight)
        values = self._responses.move_values(seat, advice, positions, {t: np.array(own) for t, own in asked.items()})
        for i, belief in enumerate(beliefs):
            if belief.ceilings is None:
                best = [values[table][-1, asked[table].index(i)].max() for table in _SLIPPING]
                belief.ceilings = np.log(np.maximum(best, 1e-30))
        shares = np.zeros((advice + 1, len(beliefs), len(self.game.action_names)))
        ceilings = np.array([belief.ceilings for belief in beliefs])
        for table, own in asked.items():
            between = _between_rates(fmean(player.slips for player in table))
            shares[:, own] += (weights[table] / np.exp(ceilings[own] @ between))[:, None] * values[table]
        return shares

    def beliefs(self, memory: Array, seat: int) -> dict[int, dict[str, float]]:
        (belief,), found = memory, {}
        belief.weigh()
        for other in self._others(seat):
            found[other] = chances = defaultdict[str, float](float)
            for weight, suspects in belief.of_seat(other):
                for i, level in zip(*np.nonzero(suspects.priors), strict=True):
                    chances[_type_of(suspects.player(i, level))] += weight * float(suspects.chances[i, level])
        return {other: dict(chances) for other, chances in found.items()}

    def habits(self, memory: Array, seat: int) -> dict[int, list[str]]:
        (belief,), found = memory, {}
        belief.weigh()
        for other in self._others(seat):
            rules = sure_rules(belief.of_seat(other))
            found[other] = [f"Seat {other + 1} chooses {rule.in_words(self.game)}." for rule in rules]
        return found

    def _others(self, seat: int) -> list[int]:
        return [other for other in range(self.game.players) if other != seat]

    def at(self, game: Game) -> "Adaptive":
        return Adaptive(game)


@lru_cache(maxsize=256)
def _between_rates(slips: float) -> Array:
    """The weights that interpolate a figure for this rate from those for SLIP_RATES."""
    return np.array([np.interp(slips, SLIP_RATES, unit) for unit in np.eye(len(SLIP_RATES))])


def _type_of(player: Player) -> str:
    if player.rules:
        return "habits"
    if player.start == PERFECT:
        return f"noisy:{player.slips}"
    return player.start if player.by_habit > 0.8 else f"{player.start}-coached"
