"""Rows that are slow because an agent searches. Their games are jobs, which run on all cores and are saved."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from hm_envs.agents.loading import load
from hm_envs.agents.search.agent import Search
from hm_envs.benchmark.entries import Entry
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError
from hm_envs.evaluation.outcomes import Outcomes, joined, outcomes_of
from hm_envs.jobs.attachments import attach
from hm_envs.jobs.job import Job, JobFailure, job_for
from hm_envs.jobs.results import SavedResults
from hm_envs.jobs.runner import Runner
from hm_envs.play.match import Match
from hm_envs.play.talk import Advice
from hm_envs.reporting.progress import Reporter

_EFFORT_OF_A_JOB, _FEWEST_GAMES = 3000, 24  # its games times the search's effort, which comes to some seconds
_MOST_JOBS = 200  # for a row

Schedule = Sequence[tuple[int, int]]


class Seating(NamedTuple):
    game: Game
    agent: Entry
    partner: Entry | None

    @property
    def effort(self) -> int:
        """Of its hardest search. It is 0 if nobody searches, or if an agent has to stay in this process."""
        entries = self.agent, self.partner or self.agent
        agents = [entry.at(self.game) for entry in entries]
        named = all(isinstance(entry.spec, str | os.PathLike) and not entry.trust for entry in entries)
        if not named or not all(agent.parts and agent.is_ours for agent in agents):
            return 0
        return max((part.effort for agent in agents for _, part in agent.parts if isinstance(part, Search)), default=0)


class Where(NamedTuple):
    """Where jobs run, and where their results are kept."""

    cluster: str | None
    workers: int | None
    results: Path | None


def play_all(
    rows: Mapping[Seating, Schedule], advice: Advice, where: Where, show: Reporter
) -> dict[Seating, Outcomes | AgentError]:
    jobs = {seating: _jobs(seating, schedule, advice) for seating, schedule in rows.items()}
    with ExitStack() as stack:
        runner = stack.enter_context(Runner(where.cluster, where.workers, show))
        results = SavedResults(where.results or Path(stack.enter_context(tempfile.TemporaryDirectory())))
        done = dict(runner.run([job for own in jobs.values() for job in own], results, "playing"))
    found: dict[Seating, Outcomes | AgentError] = {}
    for seating, own in jobs.items():
        failures = [failure for job in own if isinstance(failure := done[job], JobFailure)]
        played = (outcomes for job in own if not isinstance(outcomes := done[job], JobFailure))
        found[seating] = AgentError(failures[0].message) if failures else joined(played)
    return found


def _jobs(seating: Seating, schedule: Schedule, advice: Advice) -> list[Job[Outcomes]]:
    files: dict[str, str] = {}
    agent, partner = (entry and attach(os.fspath(entry.spec), files) for entry in (seating.agent, seating.partner))
    asked = {"agent": agent, "partner": partner, "advice": advice.pieces, "heed": advice.heed}
    attached = {"files": files} if files else {}
    size = max(_FEWEST_GAMES, _EFFORT_OF_A_JOB // seating.effort, -(-len(schedule) // _MOST_JOBS))
    name, function = seating.agent.name, "hm_envs.benchmark.searched:play_row"
    return [
        job_for(name, function, seating.game, schedule=schedule[start : start + size], **asked, **attached)
        for start in range(0, len(schedule), size)
    ]


def play_row(game: Game, agent: str, partner: str | None, schedule: Schedule, advice: int, heed: float) -> Outcomes:
    """A job."""
    seeds, seats = zip(*schedule, strict=True)
    match = Match(game, load(agent, game), load(partner, game) if partner else None, seats, Advice(advice, heed))
    return outcomes_of(game, match.play(seeds))
