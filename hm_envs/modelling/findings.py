"""What a fit found, in a designer's words."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from hm_envs.agents.partners.liking import Posterior, Prior, chances, fitted
from hm_envs.agents.partners.move_features import Choices, MoveFeatures
from hm_envs.agents.partners.played_game import PlayedGame
from hm_envs.agents.partners.player import Player
from hm_envs.engine.core import TURN, Array
from hm_envs.engine.game import Game
from hm_envs.modelling.prediction import win_probabilities
from hm_envs.reporting.wording import counted
from hm_envs.solver.kernels import EMPTY

_SLIP = 0.01  # of win probability, with perfect play afterwards
_FOLDS, _ONE_FOLD_FROM = 5, 50  # with that many games, one fold says enough


def slips(games: Sequence[PlayedGame], rules: Callable[[PlayedGame], Game]) -> list[str]:
    """How often, where and which way, counted from the moves themselves."""
    groups: dict[Game, list[PlayedGame]] = defaultdict(list)
    for played in games:
        groups[rules(played)].append(played)
    risky, turns, roles, ways = 0, Counter[int](), Counter[str](), Counter[tuple[str, str]]()
    for game, members in groups.items():
        rows, actions = (np.concatenate([getattr(each, part) for each in members]) for part in ("rows", "actions"))
        features, names = MoveFeatures.shared(game), game.action_names
        choices, wins = features.of(rows), np.full((len(rows), len(names)), np.nan)
        wins[choices.owners, choices.moves] = features.solved.graph.win[choices.children] * (choices.children != EMPTY)
        best, perfect = np.nanmax(wins, axis=1), features.solved.best(rows)
        risky += int((best - np.nanmin(wins, axis=1) >= _SLIP).sum())
        for i in np.flatnonzero(best - wins[np.arange(len(rows)), actions] >= _SLIP):
            turns[int(rows[i, TURN]) + 1] += 1
            roles[game.presenter.role(rows[i])] += 1
            ways[names[actions[i]], names[int(perfect[i] & -perfect[i]).bit_length() - 1]] += 1
    chance = f"{counted(risky, 'decision')} where a move could cost a point or more of the chance to win"
    if not (count := turns.total()):
        return [f"No slips, in {chance}."]
    (turn, in_turn), (role, in_role) = turns.most_common(1)[0], roles.most_common(1)[0]
    verbs = Counter[tuple[str, str]]()
    for (move, better), times in ways.items():
        verbs[move.split()[0], better.split()[0]] += times
    ((move, better), times), ((verb, better_verb), verb_times) = ways.most_common(1)[0], verbs.most_common(1)[0]
    way = f"the wrong '{verb}'" if verb == better_verb else f"a '{verb}' where a '{better_verb}' was better"
    return [
        f"How often: {counted(count, 'slip')} in {chance}, which is {count / risky:.0%}.",
        f"Where: {in_turn} of them in {game.turn_unit} {turn}" + f", and {in_role} as {role}" * (len(roles) > 1) + ".",
        f"Which way: {verb_times} of them {'was' if verb_times == 1 else 'were'} {way}. "
        f"The commonest is '{move}' in place of '{better}' ({counted(times, 'time')}).",
    ]


def habits(game: Game, player: Player) -> list[str]:
    """Each rule, with what it costs a table of such players."""
    without = [player._replace(rules=tuple(other for other in player.rules if other != rule)) for rule in player.rules]
    wins, *wins_without = win_probabilities(game, [player, *without]).tolist()
    return [
        f"A habit: this player chooses {rule.in_words(game)}. In the set-up that they played most, a table of such "
        f"players wins {wins:.0%}, and would win {own:.0%} without this habit."
        for rule, own in zip(player.rules, wins_without, strict=True)
    ]


def foresight(choices: Choices, played: Array, owners: Array, prior: Prior, posterior: Posterior, usual: Prior) -> str:
    """Each fold's moves are predicted by a fit to the other games. Any rules were found in all of them."""
    games = int(owners.max()) + 1
    if games == 1:
        return "With one game there is none left over to test the model on, and it stays close to the population."
    hits, count, guesses = np.zeros(2), 0, 0.0
    for fold in range(1 if games >= _ONE_FOLD_FROM else min(_FOLDS, games)):
        unseen = owners % _FOLDS == fold
        model = fitted(
            choices.where(~unseen), played[~unseen.repeat(choices.sizes)], prior, posterior.likeliest
        ).likeliest
        tested = unseen & (choices.sizes > 1)
        own, marks = choices.where(tested), played[tested.repeat(choices.sizes)]
        unknown = own._replace(kept=np.ones_like(own.kept))
        for i, found in enumerate((chances(own, model), chances(unknown, usual.model))) if tested.any() else ():
            top = found >= np.maximum.reduceat(found, own.sizes.cumsum() - own.sizes)[own.owners]
            hits[i] += (top[marks] / np.bincount(own.owners, top)).sum()
        count, guesses = count + len(own.sizes), guesses + (1 / own.sizes).sum()
    if not count:
        return "Every move was forced, so there is nothing to predict."
    return (
        f"In games that it did not see, the model's likeliest move was the one played in {hits[0] / count:.0%} of "
        f"{counted(count, 'choice')}. Knowing nothing of this player gets {hits[1] / count:.0%}, and guessing "
        f"{guesses / count:.0%}."
    )
