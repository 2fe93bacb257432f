"""The parts of a game that a close look takes out, one at a time."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from hm_envs.engine.game import Game
from hm_envs.engine.study import Ablation

MOST_GROUPS = 12  # each costs a solve
_RUNS = 4


def ablations(game: Game) -> list[Ablation]:
    """Those of the game's study. If that takes out very many moves one by one, they go in groups."""
    listed = game.study.ablations()
    single = [each for each in listed if len(each.forbidden) == 1 and not each.rules]
    if len(single) <= MOST_GROUPS:
        return listed
    groups = _groups([each.forbidden[0] for each in single])
    grouped = [Ablation(f"Without {name}", forbidden=tuple(moves)) for name, moves in groups.items()]
    return grouped + [each for each in listed if each not in single]


def _groups(moves: Sequence[str]) -> dict[str, list[str]]:
    """By their first word, or else by that and their length, or else in runs."""
    kinds: list[tuple[Callable[[str], object], str]] = [
        (lambda move: move.split()[0], "the {count} {verb} moves"),
        (lambda move: (move.split()[0], len(move.split())), "the {count} moves like “{first}”"),
    ]
    for kind_of, name in kinds:
        groups = defaultdict(list)
        for move in moves:
            groups[kind_of(move)].append(move)
        if 1 < len(groups) <= MOST_GROUPS:
            return {_named(own, name): own for own in groups.values()}
    runs = [run.tolist() for run in np.array_split(np.array(moves), _RUNS)]
    return {_named(run, "the {count} moves from “{first}” to “{last}”"): run for run in runs}


def _named(moves: Sequence[str], name: str) -> str:
    if len(moves) == 1:
        return moves[0]
    return name.format(count=len(moves), verb=moves[0].split()[0], first=moves[0], last=moves[-1])
