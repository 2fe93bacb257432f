"""How seeded games ended, and the figures that follow from that alone. None of it needs the solver."""

from array import array
from collections.abc import Iterable, Sequence
from typing import TypedDict

import numpy as np

from hm_envs.engine.core import PROGRESS, TURN, WAIT
from hm_envs.engine.game import Game
from hm_envs.engine.rulebook import Rulebook, overrides
from hm_envs.evaluation.sampled import wilson
from hm_envs.evaluation.scores import Interval, Score
from hm_envs.evaluation.statistics import Figure, paired
from hm_envs.play.match import NO_MOVE, Played


class Outcomes(TypedDict):
    """An entry for each game. It is plain data, so that a job can return it."""

    won: list[int]
    progress: list[float]  # how far it got, from 0 to 1. A win is 1
    finish: list[int]  # a loss counts as one past the deadline
    last_turn: list[int]  # from 1
    moves: list[int]
    forfeited: list[int]  # by a text agent that gave no legal answer


def has_progress(game: Game) -> bool:
    """Whether its rulebook says how far a lost game got."""
    return overrides(game.rulebook_type, Rulebook, "progress")


def outcomes_of(game: Game, played: Played) -> Outcomes:
    log, ends = played.log, played.ends
    # The last move may have begun another turn, and draws may have ended the game some turns after that move.
    finishes, turns = game.finishes(ends) - 1, ends[:, TURN].astype(int)
    np.maximum.at(finishes, log.games, game.finishes(log.rows))
    np.maximum.at(turns, log.games, log.rows[:, TURN].astype(int) + 1)
    return {
        "won": played.won.astype(int).tolist(),
        "progress": np.where(played.won, 1, game.status(ends)[PROGRESS] / game.full_progress).tolist(),
        "finish": np.where(played.won, finishes.clip(1), game.deadline + 1).tolist(),
        "last_turn": turns.clip(1).tolist(),
        "moves": np.bincount(log.games[log.played != WAIT], minlength=len(ends)).tolist(),
        "forfeited": np.bincount(log.games[log.actions == NO_MOVE], minlength=len(ends)).tolist(),
    }


def joined(parts: Iterable[Outcomes]) -> Outcomes:
    whole = Outcomes(won=[], progress=[], finish=[], last_turn=[], moves=[], forfeited=[])
    for part in parts:
        for key in ("won", "progress", "finish", "last_turn", "moves", "forfeited"):
            whole[key].extend(part[key])  # type: ignore[arg-type]
    return whole


def figure(results: Sequence[float]) -> Figure:
    return Figure(float(np.mean(results)), results)


def mean_interval(results: Sequence[float]) -> Interval:
    """The 95% interval of a mean of figures from 0 to 1."""
    low, high = paired([[figure(results)]], [[Figure(0)]]).interval or (0, 1)
    return max(0.0, low), high


def plain_score(game: Game, outcomes: Outcomes) -> Score:
    """It counts the wins. Without a solution there is no ceiling, and no luck can be taken out."""
    count, wins = len(outcomes["won"]), float(np.mean(outcomes["won"]))
    progress = outcomes["progress"] if has_progress(game) else []
    return Score(
        wins,
        ceiling=None,
        pace=float(np.mean(outcomes["finish"])),
        method="sampled",
        games=count,
        interval=wilson(wins, count),
        plain_win_rate=wins,
        plain_interval=wilson(wins, count),
        forfeits=sum(outcomes["forfeited"]),
        results=array("d", outcomes["won"]),
        progress=float(np.mean(progress)) if progress else None,
        progress_interval=mean_interval(progress) if progress else None,
        progress_results=array("d", progress),
    )
