"""Tables that are measured by seeded games. Search stands in for perfect play, and nothing is solved."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from hm_envs._settings import check_number
from hm_envs.agents.interface import Agent
from hm_envs.agents.loading import load
from hm_envs.agents.search.agent import MOST_EFFORT, Search
from hm_envs.agents.search.pilot import pilot_of
from hm_envs.agents.simple import Mixture, Random, Style
from hm_envs.balancing.data import Change, SampledEndings
from hm_envs.balancing.players import built_in
from hm_envs.engine.core import NOBODY
from hm_envs.engine.game import Game
from hm_envs.evaluation.outcomes import Outcomes, figure, joined, outcomes_of
from hm_envs.evaluation.statistics import paired
from hm_envs.play.match import Match

GAMES, MOST_GAMES = 400, 100_000
_SMALLEST_JOB, _MOST_JOBS = 200, 20  # games in a job, and jobs for a variant

Sample = dict[str, Outcomes]  # by table


@dataclass(frozen=True)
class Sampling:
    games: int
    seed: int
    effort: int | None  # of the search. None leaves it to `usual_effort`

    def __post_init__(self) -> None:
        check_number("games", self.games, 2, MOST_GAMES)
        check_number("seed", self.seed, 0, (1 << 32) - 1)
        if self.effort is not None:
            check_number("effort", self.effort, 1, MOST_EFFORT)

    def batches(self, first_game: int = 0) -> list[range]:
        """The seeds of each job's games. They are the same for every table and variant, and the same as in `bench`."""
        first = (self.seed << 32) + first_game
        seeds, size = range(first, first + self.games), max(_SMALLEST_JOB, -(-self.games // _MOST_JOBS))
        return [seeds[start : start + size] for start in range(0, self.games, size)]


def usual_effort(game: Game) -> int:
    """It is light, since a report plays thousands of games. benchmarks/simulated_balance.py measures what that costs.

    With no chance left after the deal, effort is cheaper, and too little makes a table that slips win too often.
    """
    return 2 if pilot_of(game).has_chance else 10


def play_tables(game: Game, tables: Mapping[str, str], first_seed: int, games: int, effort: int) -> Sample:
    """A job. `tables` has each spec as this worker reads it."""
    seeds = range(first_seed, first_seed + games)
    return {name: _play(game, _agent(spec, game, effort), seeds) for name, spec in tables.items()}


def _agent(spec: str, game: Game, effort: int) -> Agent:
    if (player := built_in(spec, game)) is None:
        return load(spec, game)
    if player.style:
        return Style(game, player.style)
    return Mixture(game, [(1 - player.slips, Search(game, effort)), (player.slips, Random(game))])


def _play(game: Game, agent: Agent, seeds: Sequence[int]) -> Outcomes:
    batches = [seeds] if agent.batched else [[seed] for seed in seeds]
    return joined(outcomes_of(game, Match(game, agent, None, [NOBODY] * len(own)).play(own)) for own in batches)


def change(after: Outcomes, before: Outcomes) -> Change:
    """Both played the same deals, so much of their luck cancels."""
    wins, progress = (paired([[figure(after[key])]], [[figure(before[key])]]) for key in ("won", "progress"))
    return {
        "win_probability": wins.difference,
        "interval": list(wins.interval or ()),
        "progress": progress.difference,
        "progress_interval": list(progress.interval or ()),
    }


def endings(outcomes: Outcomes) -> SampledEndings:
    won, count = outcomes["won"], len(outcomes["won"])
    finishes = [finish for finish, is_won in zip(outcomes["finish"], won, strict=True) if is_won]
    lost = [i for i in range(count) if not won[i]]

    def shares(moments: Sequence[int]) -> dict[str, float]:
        return {str(moment): times / count for moment, times in sorted(Counter(moments).items())}

    return {
        "win_probability": fmean(won),
        "wins_at": shares(finishes),
        "losses_at": shares([outcomes["last_turn"][i] for i in lost]),
        "finish_when_won": fmean(finishes) if finishes else None,
        "progress_when_lost": fmean(outcomes["progress"][i] for i in lost) if lost else None,
        "moves": fmean(outcomes["moves"]),
    }
