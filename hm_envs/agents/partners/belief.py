"""What one seat of `adaptive` believes of its partners, which is its memory."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from hm_envs.agents.habits import ANY
from hm_envs.agents.partners.liking import PERFECT, SLIP, WAYS, Posterior, Prior, fitted
from hm_envs.agents.partners.move_features import Choices
from hm_envs.agents.partners.player import Player
from hm_envs.agents.partners.responses import Table
from hm_envs.agents.partners.search import ANYONE, SEAT, Suspects
from hm_envs.engine.core import Array

EVERYONE = -1  # in place of a seat: the partners taken as one player
_ALIKE = 0.7  # the belief, before any move, that all partners play alike
_REMEMBERED = 1500  # moves
_NEXT_SEARCH, _REFIT = 1.2, 1.35  # rules are searched for and likings fitted again at this many times as many moves
_FEW = 100  # moves. Until then, rules are also searched for after every game
_HALF_TRUSTED = 15  # with this many moves, a liking has half of the say that its evidence would give it
_LEAST_TRUST = 0.05  # with less, a liking isn't worth its costly response
_NEARLY_NONE = 0.02  # with so few moves put down to slips, a liking has nothing left to explain
_STRAYING = 0.06  # how often partners are taken to stray from a liking, in positions that it wasn't fitted to
_TELLING = 25  # moves. More don't sharpen the choice among styles, since no one has exactly one of ours
_LEAST = 0.01  # the weight of a table that is worth planning against
_MOST_WITH_RULES = 10  # lists that a plan considers
_OWN_RESPONSE = 0.2  # a list with less weight is planned against through simpler players, whose responses are shared


@dataclass(eq=False)
class Liking:
    """The soft preferences that are fitted to all partners' moves of earlier games."""

    choices: Choices
    played: Array
    posterior: Posterior | None = None
    fitted_to: int = 0  # moves
    trust: float = 0.0  # in it, against the players without a liking

    @property
    def player(self) -> Player:
        assert self.posterior
        model = self.posterior.model
        slips, perfect = (1 - _STRAYING) * model[[SLIP, PERFECT]] + _STRAYING / 2
        return Player(slips, perfect, 1 - slips - perfect, ANY, (), tuple(model[WAYS:].tolist()))


@dataclass(eq=False)
class Belief:
    suspects: dict[int, Suspects]  # by seat, and for EVERYONE
    seen: Array  # the partners' moves, as `observed` gives them
    count: int = 0  # of those, with any that are forgotten
    searched_at: int = 0  # that count
    weighed_at: int = 0
    rows: list[Array] = field(default_factory=list)  # the positions of this game's
    liking: Liking | None = None
    ceilings: Array | None = None  # at this game's first decision, beside each rate of slips

    @classmethod
    def of_strangers(cls, strangers: Suspects, seat: int, players: int) -> "Belief":
        others = [(seat + away) % players for away in range(1, players)] if players > 2 else []
        return cls(dict.fromkeys([EVERYONE, *others], strangers), strangers.seen)

    def see(self, moves: Array) -> None:
        self.seen, self.count = np.concatenate([self.seen, moves])[-_REMEMBERED:], self.count + len(moves)

    def weigh(self, between_games: bool = False) -> None:
        """Bring the suspects up to date with the moves."""
        has_grown = self.count > _NEXT_SEARCH * self.searched_at + 1
        search = has_grown or (between_games and self.searched_at < self.count < _FEW)
        if self.weighed_at == self.count and not search:
            return
        suspects = {}
        for seat, known in self.suspects.items():
            own = self.seen if seat == EVERYONE else self.seen[np.isin(self.seen[:, SEAT], (seat, ANYONE))]
            suspects[seat] = known.given(own).searched() if search and len(own) else known.given(own)
        self.suspects, self.weighed_at = suspects, self.count
        self.searched_at = self.count if search else self.searched_at

    @property
    def alike(self) -> float:
        """The probability that all partners play alike."""
        apart = [each.evidence for seat, each in self.suspects.items() if seat != EVERYONE]
        if not apart or (self.seen[:, SEAT] == ANYONE).any():
            return 1.0
        return _from_odds(np.log(_ALIKE / (1 - _ALIKE)) + self.suspects[EVERYONE].evidence - sum(apart))

    def of_seat(self, seat: int) -> list[tuple[float, Suspects]]:
        """The two accounts of one partner, with their probabilities."""
        alike = self.alike
        return [(alike, self.suspects[EVERYONE]), (1 - alike, self.suspects.get(seat, self.suspects[EVERYONE]))]

    def fit_liking(self, choices: Choices, played: Array, prior: Prior) -> None:
        """`choices` are those of the moves that it has not been given before."""
        if old := self.liking:
            choices, played = Choices.joined([old.choices, choices]), np.append(old.played, played)
        recent = np.arange(len(choices.sizes)) >= len(choices.sizes) - _REMEMBERED
        choices, played = choices.where(recent), played[recent.repeat(choices.sizes)]
        liking = self.liking = replace(old, choices=choices, played=played) if old else Liking(choices, played)
        everyone, moves = self.suspects[EVERYONE], len(choices.sizes)
        if self.alike < _LEAST_TRUST or everyone.likeliest.slips <= _NEARLY_NONE:
            liking.trust = 0.0
        elif self.count >= max(_HALF_TRUSTED, _REFIT * liking.fitted_to):
            start = liking.posterior.likeliest if liking.posterior else None
            liking.posterior, liking.fitted_to = fitted(choices, played, prior, start), self.count
            explains_better = _from_odds(liking.posterior.evidence - everyone.evidence)
            liking.trust = self.alike * explains_better * moves / (moves + _HALF_TRUSTED)

    def tables(self) -> dict[Table, float]:
        """The tables of partners to plan against, with their weights."""
        alike, found = self.alike, defaultdict[Table, float](float)
        apart = [each for seat, each in self.suspects.items() if seat != EVERYONE]
        _add_players(found, self.suspects[EVERYONE], alike, with_rules=True)
        if alike < 1 - _LEAST:
            # Where someone has rules, each seat gets its likeliest player. Otherwise a mix of even tables does.
            ruled = any(each.likeliest.rules for each in apart)
            mixed = 1 - np.prod([each.chances[~each.has_rules].sum() for each in apart]) if ruled else 0.0
            found[tuple(each.likeliest for each in apart)] += (1 - alike) * mixed
            for each in apart:
                _add_players(found, each, (1 - alike) * (1 - mixed) / len(apart), with_rules=False)
        trust = self.liking.trust if self.liking else 0.0
        tables = {table: weight * (1 - trust) for table, weight in found.items()}
        if self.liking and trust > _LEAST_TRUST:
            tables[(self.liking.player,)] = trust
        top = max(tables.values())
        return {table: weight for table, weight in tables.items() if weight >= min(top, _LEAST)}


def _add_players(found: dict[Table, float], suspects: Suspects, weight: float, with_rules: bool) -> None:
    """Share `weight` among tables of one player each."""
    plain, ruled = np.flatnonzero(~suspects.has_rules), np.flatnonzero(suspects.has_rules)
    by_rules = suspects.by_code[ruled]
    share = float(by_rules.sum()) if with_rules else 0.0
    priors = suspects.priors[plain]
    sharpness = min(1.0, _TELLING / max(1, len(suspects.seen)))
    chances = priors ** (1 - sharpness) * suspects.chances[plain] ** sharpness
    chances *= weight * (1 - share) / (chances.sum() or 1)
    for i, own in zip(plain.tolist(), chances.tolist(), strict=True):
        for level, chance in enumerate(own):
            if chance > _LEAST / 4:
                found[(suspects.player(i, level),)] += chance
    # The likeliest lists stand for all the others.
    best = np.argsort(-by_rules, kind="stable")[:_MOST_WITH_RULES]
    weights = weight * share * by_rules[best] / (by_rules[best].sum() or 1)
    for i, own in zip(ruled[best].tolist(), weights.tolist(), strict=True):
        if own >= _OWN_RESPONSE or (share > 0.5 and own == weights[0]):
            found[(suspects.player(i, suspects.chances[i].argmax()),)] += own
        elif own > _LEAST / 4:
            for stand_in in (stand_ins := suspects.simplified(i)):
                found[(stand_in,)] += own / len(stand_ins)


def _from_odds(log_odds: float) -> float:
    return float(np.exp(-np.logaddexp(0, -log_odds)))
