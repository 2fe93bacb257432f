"""A game that has been played, as far as learning from it needs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hm_envs.agents.habits import Rule, Situations
from hm_envs.agents.partners.move_features import Choices, MoveFeatures
from hm_envs.agents.partners.search import ACTION, ANYONE, LEGAL, STARTS, observed
from hm_envs.agents.partners.vocabulary import Vocabulary
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game

_MOST_DEALS = 12  # with more, one solve of all the deals is quicker than a solve of each


@dataclass(frozen=True)
class PlayedGame:
    game: Game
    dealt: Game  # the same with its deal fixed, if rules can fix it
    rows: Array  # the position of each move to learn from
    actions: Array
    won: bool | None = None  # known if it ended, and these moves were all that decided it
    seat: int | None = None  # where their player sits now, if they are one player's


def solved_as(games: Iterable[PlayedGame]) -> Callable[[PlayedGame], Game]:
    """The rules that are quickest to solve for each game. The player count makes no difference to that."""
    deals: dict[Game, set[Game]] = {}
    for played in games:
        deals.setdefault(played.game, set()).add(played.dealt)
    return lambda played: played.dealt if len(deals[played.game]) <= _MOST_DEALS else played.game


def _by_rules(games: Sequence[PlayedGame]) -> dict[Game, list[int]]:
    rules, groups = solved_as(games), dict[Game, list[int]]()
    for i, played in enumerate(games):
        groups.setdefault(rules(played), []).append(i)
    return groups


def picks_in(games: Sequence[PlayedGame], start: str, rules: Sequence[Rule]) -> Array:
    """The moves that a habit leaves at each decision, in the order of `described`."""
    groups = _by_rules(games).items()
    situations = (Situations(game, np.concatenate([games[i].rows for i in members])) for game, members in groups)
    return np.concatenate([each.picks(start, rules) for each in situations])


def described(games: Sequence[PlayedGame], like: MoveFeatures) -> tuple[Choices, Array, Array]:
    """All their choices with the features of `like`, which of those were played, and each decision's game."""
    parts, marks, owners = [], [], []
    for game, members in _by_rules(games).items():
        features = MoveFeatures.shared(game)
        choices = features.of(np.concatenate([games[i].rows for i in members]))
        marks.append(choices.moves == np.concatenate([games[i].actions for i in members])[choices.owners])
        if features.names != like.names:  # other rules may have other moves
            places = [features.names.index(name) if name in features.names else -1 for name in like.names]
            choices = choices._replace(features=np.pad(choices.features, ((0, 0), (0, 1))).take(places, axis=1))
        parts.append(choices)
        owners.append(np.repeat(members, [len(games[i].rows) for i in members]))
    return Choices.joined(parts), np.concatenate(marks), np.concatenate(owners)


def seen_in(games: Sequence[PlayedGame], like: Game, vocabulary: Vocabulary) -> Array:
    """Their moves as `observed` gives them, numbered as in `like`. Moves that it lacks are left out."""
    rules, parts = solved_as(games), []
    for played in games:
        seats = np.full(len(played.rows), ANYONE if played.seat is None else played.seat)
        seen = observed(vocabulary, Situations(rules(played), played.rows), played.actions, seats)
        if (names := played.game.action_names) != like.action_names:
            places = np.array([like.action_names.index(name) if name in like.action_names else -1 for name in names])
            bits = np.where(places >= 0, 1 << places.clip(0), 0)
            for column in (LEGAL, *range(STARTS, seen.shape[1])):
                seen[:, column] = (seen[:, column, None] >> np.arange(len(names)) & 1) @ bits
            seen[:, ACTION] = places[seen[:, ACTION]]
            seen = seen[(seen[:, ACTION] >= 0) & seen[:, STARTS:].all(axis=1)]
        parts.append(seen)
    return np.concatenate(parts)
