"""From played games to a player model's file."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hm_envs.agents.interface import Agent, Decisions, Places
from hm_envs.agents.partners.fitted import ModelFile, Observed
from hm_envs.agents.partners.move_features import KEEPS_WIN, MoveFeatures
from hm_envs.agents.partners.played import PlayedGame, described, solved_as
from hm_envs.agents.partners.player_model import WAYS, Prior, chances, fitted
from hm_envs.engine.core import NOBODY, Array
from hm_envs.engine.game import Game
from hm_envs.modelling import findings
from hm_envs.play.match import Match

_DRAWS = 16
# The moves alone can leave a model's win rate far from the players' own, since one wrong move loses a game.
# So its care for the win is shifted, as far as the observed wins bear out, by trying these shifts in simulated games.
# They centre above 0, since a logit spreads some chance over blunders that a steady player never makes.
_SHIFTS, _SHIFT_SPREAD = np.array([-1.5, 0.5, 2.5]), 1.2
_SIMULATED, _MOST_VARIANTS = 600, 6  # games for each shift, over this many of the most played sets of rules


def fit_model(games: Sequence[PlayedGame], player: str | None = None) -> ModelFile:
    """`games` are of one game, and each has a move."""
    rules = solved_as(games)
    kept = [MoveFeatures.shared(game) for game in dict.fromkeys(map(rules, games))]  # solved once, for all that follows
    prior = Prior.of(features := kept[0])
    choices, played, owners = described(games, features)
    posterior = fitted(choices, played, prior)
    models = np.vstack([posterior.likeliest, posterior.draws(_DRAWS, np.random.default_rng(0))])
    results: dict[Game, list[bool]] = defaultdict(list)
    observed: dict[Game, list[bool]] = defaultdict(list)
    for each in games:
        if each.won is not None:
            results[rules(each)].append(each.won)
            observed[each.game.as_solved].append(each.won)
    alike = {game: wins for game, wins in results.items() if MoveFeatures.shared(game).names == features.names}
    models[:, WAYS + KEEPS_WIN] += _shift(models[0], alike) if alike else 0
    return ModelFile(
        game=features.game.name,
        player=player,
        games=len(games),
        moves=len(owners),
        findings=[*findings.slips(games, rules), findings.foresight(choices, played, owners, prior, posterior)],
        observed=[Observed(rules=game.changed_rules, games=len(own), wins=sum(own)) for game, own in observed.items()],
        features=features.names,
        model=models[0].round(5).tolist(),
        draws=models[1:].round(5).tolist(),
    )


def _shift(model: Array, results: dict[Game, list[bool]]) -> float:
    """Its posterior mean."""
    shifts = np.linspace(_SHIFTS[0], _SHIFTS[-1], 121)
    belief = -0.5 * ((shifts - _SHIFTS.mean()) / _SHIFT_SPREAD) ** 2
    played = sorted(results.items(), key=lambda each: -len(each[1]))[:_MOST_VARIANTS]
    for game, wins in played:
        count = max(30, _SIMULATED * len(wins) // sum(len(each) for _, each in played))
        match = Match(game, _Shifted(MoveFeatures.shared(game), model), None, [NOBODY] * count * len(_SHIFTS))
        won = match.play(np.arange(count).repeat(len(_SHIFTS)).tolist()).won.reshape(count, -1).sum(axis=0)
        rates = np.interp(shifts, _SHIFTS, np.sort(won + 0.5) / (count + 1))
        belief += sum(wins) * np.log(rates) + (len(wins) - sum(wins)) * np.log1p(-rates)
    return float(np.average(shifts, weights=np.exp(belief - belief.max())))


class _Shifted(Agent):
    """The model with each of the shifts in turn, game by game."""

    def __init__(self, features: MoveFeatures, model: Array) -> None:
        super().__init__(features.game)
        self._features, self._model = features, model

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        return places.games % len(_SHIFTS)

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        found = np.zeros(decisions.masks.shape)
        for i, shift in enumerate(_SHIFTS):
            if len(its := np.flatnonzero(memory == i)):
                model, choices = self._model.copy(), self._features.of(decisions.rows[its])
                model[WAYS + KEEPS_WIN] += shift
                found[its[choices.owners], choices.moves] = chances(choices, model)
        return found
