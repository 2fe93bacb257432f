"""From played games to a player model's file."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hm_envs.agents.habits import ANY, PERFECT, Rule, Situations
from hm_envs.agents.interface import Agent, Decisions, Places
from hm_envs.agents.partners.fitted import ModelFile, Observed
from hm_envs.agents.partners.liking import WAYS, Posterior, Prior, fitted
from hm_envs.agents.partners.move_features import KEEPS_WIN, Choices, MoveFeatures
from hm_envs.agents.partners.played_game import PlayedGame, described, picks_in, seen_in, solved_as
from hm_envs.agents.partners.player import Player
from hm_envs.agents.partners.search import strangers, sure_rules
from hm_envs.agents.partners.vocabulary import vocabulary_of
from hm_envs.engine.core import NOBODY, Array
from hm_envs.engine.game import Game
from hm_envs.modelling import findings
from hm_envs.play.match import Match

_DRAWS = 16
_SEARCHED_GAMES = 60  # the latest, in which to search for rules
_RULE_COST = 6.0  # about the log-odds against any one rule
# The moves alone can leave a model's win rate far from the players' own, since one wrong move loses a game.
# So its care for the win is shifted, as far as the observed wins bear out, by trying these shifts in simulated games.
# They centre above 0, since a logit spreads some chance over blunders that a steady player never makes.
_SHIFTS, _SHIFT_SPREAD = np.array([-1.5, 0.5, 2.5]), 1.2
_SIMULATED, _MOST_VARIANTS = 600, 6  # games for each shift, over this many of the most played sets of rules


def fit_model(games: Sequence[PlayedGame], player: str | None = None) -> ModelFile:
    """`games` are of one game, and each has a move."""
    rules = solved_as(games)
    kept = [MoveFeatures.shared(game) for game in dict.fromkeys(map(rules, games))]  # solved once, for all that follows
    choices, played, owners = described(games, features := kept[0])
    usual = Prior.of(features)
    start, habit, choices, prior, posterior = _best_account(games, features, choices, played, usual)
    models = np.vstack([posterior.likeliest, posterior.draws(_DRAWS, np.random.default_rng(0))])
    results: dict[Game, list[bool]] = defaultdict(list)
    observed: dict[Game, list[bool]] = defaultdict(list)
    for each in games:
        if each.won is not None:
            results[rules(each)].append(each.won)
            observed[each.game.as_solved].append(each.won)
    alike = {game: wins for game, wins in results.items() if MoveFeatures.shared(game).names == features.names}
    if start != ANY:
        models[:, WAYS:] = 0
    elif alike:
        models[:, WAYS + KEEPS_WIN] += _shift(Player.of(models[0], start, habit), alike)
    commonest = Counter(each.dealt for each in games).most_common(1)[0][0]
    said = findings.slips(games, rules)
    if habit and (MoveFeatures.shared(commonest).names == features.names or start != ANY):
        said += findings.habits(commonest, Player.of(models[0], start, habit))
    return ModelFile(
        game=features.game.name,
        player=player,
        games=len(games),
        moves=len(owners),
        findings=[*said, findings.foresight(choices, played, owners, prior, posterior, usual)],
        observed=[Observed(rules=game.changed_rules, games=len(own), wins=sum(own)) for game, own in observed.items()],
        start=start,
        rules=tuple(map(str, habit)),
        features=features.names,
        model=models[0].round(5).tolist(),
        draws=models[1:].round(5).tolist(),
    )


class _Account(NamedTuple):
    start: str
    rules: tuple[Rule, ...]
    choices: Choices  # kept to those
    prior: Prior
    posterior: Posterior


def _best_account(
    games: Sequence[PlayedGame], features: MoveFeatures, choices: Choices, played: Array, usual: Prior
) -> _Account:
    """A liking, a list of rules, or both, whichever has the most evidence once the rules have paid for their prior."""
    vocabulary = vocabulary_of(features.game)
    seen = seen_in(games[-_SEARCHED_GAMES:], features.game, vocabulary)
    suspects = strangers(vocabulary).given(seen).searched().searched()
    # Rules on top of a style only patch up a style that doesn't fit, and a liking does that better.
    sure = tuple(sure_rules([(1.0, suspects)])) if suspects.likeliest.start == PERFECT else ()
    tried: list[tuple[str, tuple[Rule, ...], Prior]] = [(ANY, (), usual)]
    if sure:
        tried += [(PERFECT, sure, Prior.of_no_liking(features)), (ANY, sure, usual)]
    accounts = []
    for start, rules, prior in tried:
        kept = choices.kept_to(picks_in(games, start, rules))
        accounts.append(_Account(start, rules, kept, prior, fitted(kept, played, prior)))
    return max(accounts, key=lambda account: account.posterior.evidence - _RULE_COST * len(account.rules))


def _shift(player: Player, results: dict[Game, list[bool]]) -> float:
    """Its posterior mean."""
    shifts = np.linspace(_SHIFTS[0], _SHIFTS[-1], 121)
    belief = -0.5 * ((shifts - _SHIFTS.mean()) / _SHIFT_SPREAD) ** 2
    played = sorted(results.items(), key=lambda each: -len(each[1]))[:_MOST_VARIANTS]
    for game, wins in played:
        count = max(30, _SIMULATED * len(wins) // sum(len(each) for _, each in played))
        match = Match(game, _Shifted(MoveFeatures.shared(game), player), None, [NOBODY] * count * len(_SHIFTS))
        won = match.play(np.arange(count).repeat(len(_SHIFTS)).tolist()).won.reshape(count, -1).sum(axis=0)
        rates = np.interp(shifts, _SHIFTS, np.sort(won + 0.5) / (count + 1))
        belief += sum(wins) * np.log(rates) + (len(wins) - sum(wins)) * np.log1p(-rates)
    return float(np.average(shifts, weights=np.exp(belief - belief.max())))


class _Shifted(Agent):
    """The model with each of the shifts in turn, game by game."""

    def __init__(self, features: MoveFeatures, player: Player) -> None:
        super().__init__(features.game)
        self._features, self._player = features, player

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        return places.games % len(_SHIFTS)

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        found = np.zeros(decisions.masks.shape)
        for i, shift in enumerate(_SHIFTS):
            if len(its := np.flatnonzero(memory == i)):
                rows, liking = decisions.rows[its], list(self._player.liking)
                liking[KEEPS_WIN] += shift
                shifted, choices = self._player._replace(liking=tuple(liking)), self._features.of(rows)
                found[its[choices.owners], choices.moves] = shifted.chances(Situations(self.game, rows), choices)
        return found
