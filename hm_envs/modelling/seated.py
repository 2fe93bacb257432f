"""What a fitted model wins in some of the seats, beside any agents. Those may remember or search, so it plays games."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hm_envs.agents.interface import Agent
from hm_envs.agents.partners.fitted import FittedPlayer, ModelFile
from hm_envs.agents.search.agent import Search
from hm_envs.engine.core import OUTCOME, WON, Array
from hm_envs.engine.game import Game
from hm_envs.modelling.prediction import interval
from hm_envs.play.batch import Batch
from hm_envs.play.driver import Driver
from hm_envs.reporting.progress import show_progress
from hm_envs.solver.pauses import pause
from hm_envs.solver.solved import solved

_GAMES, _SLOW_GAMES = 4096, 384  # half for the model, and half for its draws
_REMEMBERING_BATCH = 128  # an agent's memory of its partners may run to megabytes


class Sampled(NamedTuple):
    win_probability: float
    low: float  # the ends of a 90% interval for the players', which covers the luck of these games too
    high: float


class Trial(NamedTuple):
    """The games that were played under one set of rules."""

    won: Array
    versions: Array  # by game: 0 for the model, or which of its draws played
    best: float  # perfect play's win probability


def trial(game: Game, model: ModelFile, seats: Sequence[Agent | None], part: int = 0, parts: int = 1) -> Trial:
    """The model takes the seats that are None. The seeds are always the same, so two variants share their luck.

    Where the games are shared out among several deals, this is one `part` of them.
    """
    versions = [FittedPlayer(game, model.model_copy(update={"model": each})) for each in (model.model, *model.draws)]
    others = list(dict.fromkeys(filter(None, seats)))
    count = _SLOW_GAMES if any(agent.remembers or not agent.batched or _searches(agent) for agent in others) else _GAMES
    seeds = np.array_split(np.arange(count), parts)[part]
    # Even games are the model's own, and its draws take turns at the odd ones.
    playing = np.where(seeds % 2, 1 + seeds // 2 % len(model.draws), 0)
    cast = [playing if seat is None else np.full(len(seeds), len(versions) + others.index(seat)) for seat in seats]
    graph = solved(game).graph
    return Trial(
        _play(game, [*versions, *others], np.column_stack(cast), seeds), playing, min(1.0, graph.over_deals(graph.win))
    )


def estimate(trials: Sequence[Trial]) -> Sampled:
    """From one trial, or from one for each of some deals that were drawn at random."""
    won, playing = np.concatenate([each.won for each in trials]), np.concatenate([each.versions for each in trials])
    if not (best := float(np.mean([each.best for each in trials]))):
        return Sampled(0, 0, 0)

    def share_of_best(games: Array) -> float:
        """With half a win and half a loss added, so that a run of either still has odds."""
        return float((min(games.sum() / best, len(games)) + 0.5) / (len(games) + 1))

    played = np.bincount(playing)
    rates = np.bincount(playing, won) / played
    # The draws' rates also differ by their luck, which is no doubt about the players.
    luck = (rates * (1 - rates) / np.maximum(1, played - 1))[1:].mean()
    spread = np.sqrt(max(0, rates[1:].var(ddof=1) - luck)) / best
    share, draws_share = share_of_best(won[playing == 0]), share_of_best(won[playing > 0])
    noise = np.sqrt(share * (1 - share) / played[0])
    if len(trials) > 1:
        noise = max(noise, np.std([each.won.mean() for each in trials], ddof=1) / np.sqrt(len(trials)) / best)
    doubt = np.hypot(spread / (draws_share * (1 - draws_share)), noise / (share * (1 - share)))  # in log-odds
    (low, high), rate = interval(best, share, doubt), min(best, float(rates[0]))
    return Sampled(rate, min(low, rate), max(high, rate))


def _searches(agent: Agent) -> bool:
    return any(isinstance(part, Search) for _, part in agent.parts)


def _play(game: Game, agents: Sequence[Agent], cast: Array, seeds: Array) -> Array:
    """Whether each game is won. `cast` has the agent for each game and seat."""
    size = _REMEMBERING_BATCH if any(agent.remembers for agent in agents) else len(cast)
    size = size if all(agent.batched for agent in agents) else 1
    won = np.zeros(len(cast), bool)
    for first in range(0, len(cast), size):
        show_progress("playing games with the model", first / len(cast))
        games = np.arange(first, min(first + size, len(cast)))
        driver = Driver(batch := Batch(game, len(games)), agents)
        driver.cast[:] = cast[games]
        driver.sit(driver.deal(seeds[games].tolist()))
        while driver.step():
            pause()
        won[games] = batch.rows[:, OUTCOME] == WON
    return won
