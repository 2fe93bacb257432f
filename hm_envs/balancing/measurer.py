"""The jobs that measure variants: by solving them where that can be done, and otherwise by seeded games."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from hm_envs.balancing import grid
from hm_envs.balancing.added import Added
from hm_envs.balancing.data import Measures
from hm_envs.balancing.players import built_in
from hm_envs.balancing.sampling import Sample, Sampling, usual_effort
from hm_envs.balancing.study import measuring
from hm_envs.engine.game import Game
from hm_envs.errors import TooLargeError
from hm_envs.evaluation.outcomes import joined
from hm_envs.jobs.attachments import attach
from hm_envs.jobs.job import Job, JobFailure, job_for
from hm_envs.jobs.results import SavedResults
from hm_envs.jobs.runner import Runner
from hm_envs.play.talk import SILENCE, Advice
from hm_envs.solver.size import can_be_solved


class Solved(NamedTuple):
    measures: Measures
    added: Added | None  # None too if that job failed

    @property
    def wins(self) -> dict[str, float]:
        return self.measures["win_probability"] | (self.added["win_probability"] if self.added else {})


class Measurer:
    """`start` is the game under the starting rules. A variant whose job fails is left out of what is returned."""

    def __init__(self, start: Game, method: str, sampling: Sampling, runner: Runner, results: SavedResults) -> None:
        self.start, self.method, self.sampling = start, method, sampling
        self.runner, self._results = runner, results
        self.done: dict[Job[Any], Any] = {}
        self.unsolved: set[Game] = set()  # those that `solve` has left to be sampled
        if not self._solves(start):
            self.unsolved.add(start)

    @cached_property
    def effort(self) -> int:
        return self.sampling.effort or usual_effort(self.start)

    def solve(
        self,
        variants: Sequence[Game],
        specs: Sequence[str],
        asks: Sequence[str] = (),
        advice: Advice = SILENCE,
        beside: Sequence[Job[Any]] = (),
        doing: str = "solving",
    ) -> dict[Game, Solved]:
        """`beside` are further jobs on the starting rules, whose results go in `done`."""
        ours, own = self._split(specs)
        measured = {each: measuring(grid.name(each, self.start), each, ours, asks=asks) for each in variants}
        self.unsolved.update(each for each, job in measured.items() if not self._solves(each, job))
        measured = {each: job for each, job in measured.items() if each not in self.unsolved}
        added = {each: self._adding(each, own, advice) for each in measured if own or advice.pieces}
        vital = measured.get(self.start) if beside and self.method == "exact" else None
        failed = self._run([*measured.values(), *beside, *added.values()], doing, vital)
        for variant, job in measured.items():
            if self.method == "auto" and job in failed and failed[job].too_large:
                self.unsolved.add(variant)
                in_vain = [job, added.get(variant), *(beside if variant == self.start else ())]
                self.runner.withdraw([failed[each] for each in in_vain if each in failed])
        return {
            each: Solved(self.done[job], self.done.get(added[each]) if each in added else None)
            for each, job in measured.items()
            if job in self.done
        }

    def sample(
        self, variants: Sequence[Game], specs: Sequence[str], first_game: int = 0, doing: str = "playing"
    ) -> dict[Game, Sample]:
        """The designer's own tables have jobs to themselves, so that one that fails costs no other figure."""
        ours, own = self._split(specs)
        batches = self.sampling.batches(first_game)
        jobs = {
            (variant, tables): [self._playing(variant, tables, seeds, tables[0] in own) for seeds in batches]
            for variant in variants
            for tables in filter(None, [tuple(ours), *((spec,) for spec in own)])
        }
        failed = self._run([job for each in jobs.values() for job in each], doing)
        found: dict[Game, Sample] = {}
        for (variant, tables), parts in jobs.items():
            failures = [failed[job] for job in parts if job in failed]
            self.runner.withdraw(failures[1:])  # one is enough to say why
            if not failures:
                sample = {spec: joined(self.done[job][spec] for job in parts) for spec in tables}
                found.setdefault(variant, {}).update(sample)
        return {variant: sample for variant, sample in found.items() if sample.keys() >= set(ours)}

    def _solves(self, variant: Game, job: Job[Measures] | None = None) -> bool:
        if self.method != "auto":
            return self.method == "exact"
        return bool(job and self._results.has(job)) or can_be_solved(variant)

    def _split(self, specs: Sequence[str]) -> tuple[list[str], list[str]]:
        """Our simulated players, and the designer's own."""
        ours = [spec for spec in specs if built_in(spec, self.start)]
        return ours, [spec for spec in specs if spec not in ours]

    def _adding(self, variant: Game, own: Collection[str], advice: Advice) -> Job[Added]:
        files: dict[str, str] = {}
        tables = {spec: attach(spec, files) for spec in own}
        name, function = (
            f"{grid.name(variant, self.start)}, with what you added",
            "hm_envs.balancing.added:measure_added",
        )
        return job_for(name, function, variant, files=files, tables=tables, advice=advice.pieces, heed=advice.heed)

    def _playing(self, variant: Game, specs: Sequence[str], seeds: range, is_own: bool) -> Job[Sample]:
        files: dict[str, str] = {}
        tables = {spec: attach(spec, files) for spec in specs}
        games = {"first_seed": seeds.start, "games": len(seeds), "effort": self.effort}
        name = grid.name(variant, self.start) + f", with {specs[0]}" * is_own
        attached = {"files": files} if is_own else {}
        return job_for(name, "hm_envs.balancing.sampling:play_tables", variant, tables=tables, **games, **attached)

    def _run(self, jobs: Sequence[Job[Any]], doing: str, vital: Job[Any] | None = None) -> dict[Job[Any], JobFailure]:
        """If `vital` is too large, the others are not worth waiting for."""
        failed = {}
        for job, outcome in self.runner.run(jobs, self._results, doing):
            if isinstance(outcome, JobFailure):
                if job is vital and outcome.too_large:
                    raise TooLargeError(outcome.message)
                failed[job] = outcome
            else:
                self.done[job] = outcome
        return failed
