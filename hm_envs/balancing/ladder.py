"""The search for rules that meet each of several targets, each a small change from its neighbour.

It first tries one step of every number in the rules. A Gaussian process over all that has been tried then guesses how
a few steps together would play, and the likeliest to meet the target are tried next.
"""

import itertools
import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from hm_envs.balancing.data import mean_progress
from hm_envs.balancing.dials import Dials, Setting
from hm_envs.balancing.grid import NEAR, Target
from hm_envs.balancing.guessing import guess
from hm_envs.balancing.measurer import Measurer
from hm_envs.balancing.sampling import MOST_GAMES
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.evaluation.statistics import special

FAIR = 0.95  # where perfect play wins this often under the starting rules, it should on every rung
_ROUNDS, _TRIED_AT_ONCE = 8, 4  # for each rung. Neither depends on the cores, so every machine finds the same ladder
_FEW_STEPS, _STEPS_BEYOND = 3, 2  # from the last rung, and from the closest rules so far
_STEP_COST = 1.0  # a further step must make meeting the target e times as likely
_RAREST = 1e-4  # of wins. Below it, progress tells rules apart
_PROGRESS_WORTH = 5.0  # in log-odds


class Trial(NamedTuple):
    """Some tables' figures under one set of rules."""

    variant: Game
    wins: dict[str, float]
    progress: dict[str, float]


class Ladder:
    def __init__(self, dials: Dials, targets: Sequence[Target], measurer: Measurer) -> None:
        self._dials, self._targets, self._measurer = dials, targets, measurer
        self._exact = measurer.start not in measurer.unsolved
        self._specs = list(dict.fromkeys([*["perfect"] * self._exact, *(target.spec for target in targets)]))
        self._rarest = _RAREST if self._exact else 0.5 / measurer.sampling.games
        self._start: Setting = (0,) * len(dials)
        self._trials: dict[Setting, Trial] = {}
        self._asked: set[Setting] = set()  # with those that were impossible, or failed
        self._needs_progress = True

    def rungs(self) -> dict[Target, Game]:
        """From the easiest to the hardest. Empty if the starting rules can't be measured."""
        self._try([self._start], "trying the starting rules")
        if self._start not in self._trials:
            if self._exact and self._measurer.start in self._measurer.unsolved:  # it was larger than it seemed
                return Ladder(self._dials, self._targets, self._measurer).rungs()
            return {}
        wins = self._trials[self._start].wins
        self._needs_progress = min(wins.values()) < self._rarest
        eased = {each: self._log_odds(each.win_probability) - self._log_odds(wins[each.spec]) for each in self._targets}
        order = sorted(eased, key=lambda target: -eased[target])
        first = min(range(len(order)), key=lambda place: abs(eased[order[place]]))
        found = {first: self._rung(order[first], self._start)}
        for place in range(first + 1, len(order)):
            found[place] = self._rung(order[place], found[place - 1])
        for place in reversed(range(first)):
            found[place] = self._rung(order[place], found[place + 1])
        return {target: self._trials[found[place]].variant for place, target in enumerate(order)}

    def _rung(self, target: Target, last: Setting) -> Setting:
        def shortfall(setting: Setting) -> tuple[float, ...]:
            off = abs(self._trials[setting].wins[target.spec] - target.win_probability)
            unfair = self._must_be_fair(target) and self._trials[setting].wins["perfect"] < FAIR
            # Rules that are a little off and fair beat those that meet the target by leaving wins to luck.
            return max(NEAR, off) + NEAR / 2 * unfair, _steps(setting, last), off

        for tried in range(_ROUNDS + 1):
            missed, steps, _ = shortfall(best := min(self._trials, key=shortfall))
            if tried == _ROUNDS or (missed == NEAR and steps <= max(_FEW_STEPS, tried)):
                break
            if tried == 0:
                self._try(list(map(tuple, self._single_steps().tolist())), "trying one step of each rule")
                if shortfall(best := min(self._trials, key=shortfall))[:2] <= (NEAR, 1):
                    break
            self._try(self._promising(target, last), f"looking for {target.win_probability:.0%}, round {tried + 1}")
        return best

    def _must_be_fair(self, target: Target) -> bool:
        return self._exact and target.spec != "perfect" and self._trials[self._start].wins["perfect"] >= FAIR

    def _single_steps(self) -> Array:
        steps = np.eye(len(self._dials), dtype=np.int8)
        return np.vstack([steps, -steps])

    def _promising(self, target: Target, last: Setting) -> list[Setting]:
        """The untried rules that are likeliest to meet the target in few steps."""
        tried = np.array(list(self._trials))
        scores = np.array([self._score(trial, target.spec) for trial in self._trials.values()])
        closest = tried[np.abs(scores - self._log_odds(target.win_probability)).argmin()]
        near = np.vstack([self._around(np.array(last), _FEW_STEPS), self._around(closest, _STEPS_BEYOND)])
        odds = np.exp(scores.clip(min=self._log_odds(0)))
        noise = 1e-4 + (not self._exact) * (1 + odds) ** 2 / odds / self._measurer.sampling.games
        mean, spread = guess(tried, scores, noise * np.ones(len(tried)), near)
        low, high = (self._log_odds(target.win_probability + side) for side in (-NEAR, NEAR))
        # The logarithm of the chance that it lands between them, near enough.
        spread = np.hypot(spread, (high - low) / 2)
        worth = -0.5 * (((low + high) / 2 - mean) / spread) ** 2 - np.log(spread)
        worth -= _STEP_COST * np.abs(near - last).sum(axis=1)
        if self._must_be_fair(target):
            perfect = np.array([self._log_odds(min(trial.wins["perfect"], 0.995)) for trial in self._trials.values()])
            mean, spread = guess(tried, perfect, np.full(len(tried), 0.01), near)
            worth += np.log(0.02 + special().ndtr((mean - self._log_odds(FAIR)) / (1 + spread)))
        chosen: dict[Setting, None] = {}
        for place in np.argsort(-worth, kind="stable"):
            setting = tuple(near[place].tolist())
            if setting not in self._asked and self._dials.variant(setting):
                chosen[setting] = None
            if len(chosen) == _TRIED_AT_ONCE:
                break
        return list(chosen)

    def _around(self, setting: Array, most: int) -> Array:
        """Every setting up to so many steps away."""
        steps = np.vstack([self._single_steps(), np.zeros(len(self._dials), np.int8)])
        chosen = np.array(list(itertools.combinations_with_replacement(range(len(steps)), most)))
        return setting.astype(np.int8) + sum(steps[column] for column in chosen.T)

    def _log_odds(self, wins: float) -> float:
        wins = min(max(wins, self._rarest), 1 - self._rarest)
        return math.log(wins / (1 - wins))

    def _score(self, trial: Trial, spec: str) -> float:
        """How easy the rules are. In log-odds, the effects of several steps come close to adding up."""
        hopeless = trial.wins[spec] < self._rarest
        return self._log_odds(trial.wins[spec]) - hopeless * _PROGRESS_WORTH * (1 - trial.progress.get(spec, 1))

    def _try(self, settings: Sequence[Setting], doing: str) -> None:
        fresh = {setting: self._dials.variant(setting) for setting in settings if setting not in self._asked}
        self._asked.update(fresh)
        variants, measurer = [each for each in fresh.values() if each], self._measurer
        failed_before = len(measurer.runner.failed)
        found: dict[Game, Trial] = {}
        if self._exact:
            asks = ["tables"] * self._needs_progress
            for each, solved in measurer.solve(variants, self._specs, asks, doing=doing).items():
                progress = {spec: mean_progress(own) for spec, own in solved.measures.get("tables", {}).items()}
                found[each] = Trial(each, solved.wins, progress)
        else:
            # Other deals than the report's, which would otherwise flatter the rules that were chosen on them.
            for each, sample in measurer.sample(variants, self._specs, MOST_GAMES, doing).items():
                wins = {spec: fmean(own["won"]) for spec, own in sample.items()}
                found[each] = Trial(each, wins, {spec: fmean(own["progress"]) for spec, own in sample.items()})
        if self._trials:  # nobody asked for these rules, so it is no fault if some can't be played
            measurer.runner.withdraw(measurer.runner.failed[failed_before:])
        for setting, variant in fresh.items():
            if variant in found and len(found[variant].wins) == len(self._specs):
                self._trials[setting] = found[variant]


def _steps(setting: Setting, other: Setting) -> int:
    return sum(abs(own - theirs) for own, theirs in zip(setting, other, strict=True))
