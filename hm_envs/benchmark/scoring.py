"""Scoring agents at a list of tables, or on a set of positions."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import cycle

from hm_envs.agents.language.prompts import RETRIES
from hm_envs.benchmark import calls, games, positions, searched
from hm_envs.benchmark.calls import Result, Unfinished
from hm_envs.benchmark.entries import Entries, Entry
from hm_envs.benchmark.results import POSITIONS, Failure, Pending, PositionScore, Row
from hm_envs.benchmark.searched import Seating, Where
from hm_envs.benchmark.suite import CROSS_PLAY, Matchup
from hm_envs.benchmark.tabulated import Tabulated
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError, HmEnvsError, TooLargeError
from hm_envs.evaluation import sampled
from hm_envs.evaluation.exact import Evaluator
from hm_envs.evaluation.outcomes import Outcomes, joined, outcomes_of, plain_score
from hm_envs.evaluation.scores import Score
from hm_envs.play import paid
from hm_envs.play.match import Played
from hm_envs.play.paid import Estimate
from hm_envs.play.talk import Advice
from hm_envs.reporting.progress import Reporter
from hm_envs.solver.graph import Graph
from hm_envs.solver.size import can_be_solved
from hm_envs.solver.solved import solved

GAMES, SERIES, TEXT_GAMES = 600, 300, 12  # all share out evenly among two, three or four seats


@dataclass(frozen=True)
class Options:
    method: str
    games: int | None
    seed: int
    concurrency: int
    show: Reporter
    advice: Advice
    together: int
    where: Where


@dataclass
class Results:
    rows: list[Row] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    pending: list[Pending] = field(default_factory=list)
    positions: list[PositionScore] = field(default_factory=list)
    gaps: set[tuple[str, str, int]] = field(default_factory=set)
    unsolved: bool = False


def _gather(
    jobs: Sequence[Callable[[], Result]], game: Game, seated: Sequence[Entry], options: Options, show: Reporter
) -> Iterator[Result]:
    transcripts = [entry.transcript for entry in seated if entry.transcript is not None]
    # Any other agent may keep notes, so games beside one go one at a time.
    safe = all(entry.text or entry.at(game).parts for entry in seated)
    threads = options.concurrency if transcripts and safe else 1
    return calls.gather(jobs, threads, transcripts, lambda done: show(f"{done} of {len(jobs)}", done / len(jobs)))


class AtTables:
    def __init__(self, entries: Entries, options: Options, tables: list[Matchup]) -> None:
        self._entries, self._options, self._tables = entries, options, tables
        self._agents = dict(entries.agents)  # those that haven't failed
        # Load every partner first, so that a misspelt one stops the run before it has cost anything.
        self._partners = [None if table.spec is None else entries.partner(table.name, table.spec) for table in tables]
        self._found, self._done = Results(), 0.0
        self._tabulated = Tabulated(warns=options.method != "exact")
        self._kept: Sequence[object] = []
        self._searched: dict[Seating, Outcomes | AgentError] = {}

    def estimate(self) -> Estimate:
        lengths = {game: paid.decisions(game) for game in {game for table in self._tables for game in table.games}}
        count = 0.0
        for matchup, partner in zip(self._tables, self._partners, strict=True):
            for game in matchup.games:
                for agent in self._agents.values():
                    seats = agent.text + (partner or agent).text * (game.players - 1)
                    if agent.text and partner and self._options.advice.pieces:  # it may never run out
                        seats += game.players - 1
                    count += (
                        self._series(game, agent, partner)
                        * len(self._schedule(game, agent, partner))
                        * lengths[game]
                        * seats
                        / game.players
                    )
        recorded = sum(map(len, self._entries.transcripts))
        return Estimate(round(count), RETRIES, recorded, paid.prompt_size(self._tables[0].games[0]))

    def run(self) -> Results:
        self._searched = self._play_searched_rows()
        places = [(matchup.group, game.players) for matchup in self._tables for game in matchup.games]
        for matchup in self._tables:
            # A partner's weights are large, so it goes when its tables are done.
            partner = self._partners.pop(0)
            for game in matchup.games:
                if self._agents and (matchup.group != CROSS_PLAY or matchup.name in self._agents):
                    self._score_all(game, matchup, partner)
                self._done += 1 / len(places)
        found, order = self._found, list(self._entries.agents)
        found.rows.sort(key=lambda row: order.index(row.agent))
        planned = Counter((agent, *place) for agent in order for place in places)
        scored = Counter((row.agent, row.group, row.players) for row in found.rows if not row.together)
        found.gaps = set(planned - scored)
        return found

    def _is_solvable(self, game: Game) -> bool:
        return self._options.method == "exact" or can_be_solved(game)

    def _play_searched_rows(self) -> dict[Seating, Outcomes | AgentError]:
        options = self._options
        if options.where == Where(cluster=None, workers=1, results=None):
            return {}  # another process would gain nothing
        seatings = [
            Seating(game, agent, partner)
            for matchup, partner in zip(self._tables, self._partners, strict=True)
            for game in matchup.games
            if not self._is_solvable(game)
            for agent in self._agents.values()
        ]
        rows = {each: self._schedule(*each) for each in seatings if each.effort}
        if options.where.cluster and not rows:
            warnings.warn("the cluster is not used: it plays only search, under rules too large to solve", stacklevel=4)
        return searched.play_all(rows, options.advice, options.where, options.show)

    def _score_all(self, game: Game, matchup: Matchup, partner: Entry | None) -> None:
        graph, found = self._graph(game), self._found
        where = f"beside {matchup.name}, {game.players} players"
        self._options.show(f"the ceiling {where}" if graph else where, self._done)
        options, rules = self._options, game.changed_rules
        found.unsolved |= not graph
        tabular = evaluator = None
        try:
            if graph:
                tabular = self._tabulated.policy(partner, game, graph) if partner and partner.at(game).exact else None
                evaluator = Evaluator(game, graph, [tabular] if tabular else [], advice=options.advice)
        except AgentError as error:
            for name in list(self._agents)[:1]:
                found.failures.append(Failure(matchup.name, name, game.players, f"as a partner: {error}"))
            return
        if tabular:  # a pool's next member has most of the same parts
            self._kept = tabular.parts
        exact = partner is None or tabular is not None
        perfect_share = evaluator.perfect_share if evaluator and exact else None

        for name, agent in list(self._agents.items()):
            options.show(f"{name} {where}", self._done)
            try:
                if not evaluator:
                    scores = self._count_wins(Seating(game, agent, partner), f"{name} {where}")
                elif exact and options.method != "sampled" and agent.at(game).exact:
                    own = self._tabulated.adviser(agent, evaluator)
                    score = evaluator.score(own)
                    scores = [replace(score, by_advice=evaluator.by_advice(own, score.win_probability))]
                else:
                    scores = self._sample(evaluator, Seating(game, agent, partner), f"{name} {where}")
            except Unfinished as stop:
                found.pending.append(
                    Pending(name, matchup.name, game.players, rules, stop.pending, stop.total, str(stop))
                )
            except (AgentError, TooLargeError) as error:  # an agent may need more memory than the solve did
                self._fail(agent, matchup, game, error)
            else:
                # Where no one remembers, one score holds after any number of games.
                for together, score in zip(games.milestones(options.together), cycle(scores)):
                    row = (name, matchup.name, matchup.group, game.players, rules, score, perfect_share)
                    found.rows.append(Row(*row, options.advice.pieces, options.advice.heed, together))

    def _graph(self, game: Game) -> Graph | None:
        try:
            return solved(game).graph if self._is_solvable(game) else None
        except TooLargeError:
            if self._options.method == "exact":
                raise
            return None

    def _series(self, game: Game, agent: Entry, partner: Entry | None) -> int:
        """How many games are played in a row with the same partners."""
        return 1 + self._options.together * any(each.at(game).remembers for each in (agent, partner or agent))

    def _schedule(self, game: Game, agent: Entry, partner: Entry | None) -> list[tuple[int, int]]:
        usual = TEXT_GAMES if agent.text or (partner and partner.text) else SERIES if self._options.together else GAMES
        return sampled.schedule(game, partner is None, self._options.games or usual, self._options.seed)

    def _play(self, seating: Seating, doing: str) -> Iterator[list[Played]]:
        """Batch by batch, the games of each milestone."""
        options, (game, agent, partner) = self._options, seating
        jobs = games.jobs(*seating, self._schedule(*seating), options.advice, self._series(*seating) - 1)
        seated = [agent, partner] if partner else [agent]
        return _gather(jobs, game, seated, options, lambda done, _: options.show(f"{doing}: {done}", self._done))

    def _sample(self, evaluator: Evaluator, seating: Seating, doing: str) -> list[Score]:
        estimators = [sampled.Estimator(evaluator) for _ in games.milestones(self._series(*seating) - 1)]
        for batches in self._play(seating, doing):
            for estimator, batch in zip(estimators, batches, strict=True):
                estimator.add(batch)
        return [estimator.score() for estimator in estimators]

    def _count_wins(self, seating: Seating, doing: str) -> list[Score]:
        """Under rules that can't be solved."""
        if isinstance(outcomes := self._searched.get(seating), AgentError):
            raise outcomes
        if outcomes:
            return [plain_score(seating.game, outcomes)]
        batches = [[outcomes_of(seating.game, each) for each in batch] for batch in self._play(seating, doing)]
        return [plain_score(seating.game, joined(milestone)) for milestone in zip(*batches, strict=True)]

    def _fail(self, agent: Entry, matchup: Matchup, game: Game, error: HmEnvsError) -> None:
        """The agent keeps the rows that it has, and plays no more. A partner's fault costs only this row."""
        if isinstance(error, games.PartnerError):
            self._found.failures.append(Failure(matchup.name, agent.name, game.players, f"as a partner: {error}"))
        else:
            self._found.failures.append(Failure(agent.name, matchup.name, game.players, str(error)))
            del self._agents[agent.name]


class OnPositions:
    def __init__(self, game: Game, entries: Entries, options: Options) -> None:
        self._game, self._entries, self._options = game, entries, options
        self._positions = positions.load(game)

    def estimate(self) -> Estimate:
        kept = self._entries.transcripts
        return Estimate(len(kept) * len(self._positions), 0, sum(map(len, kept)), paid.prompt_size(self._game))

    def run(self) -> Results:
        found, players = Results(), self._game.players
        for name, agent in self._entries.agents.items():
            try:
                found.positions.append(self._score(agent))
            except Unfinished as stop:
                found.pending.append(Pending(name, POSITIONS, players, {}, stop.pending, stop.total, str(stop)))
            except (AgentError, TooLargeError) as error:
                found.failures.append(Failure(name, POSITIONS, players, str(error)))
        return found

    def _score(self, agent: Entry) -> PositionScore:
        game, options = self._game, self._options
        exact = agent.at(game).exact and options.method != "sampled"
        jobs = [partial(positions.answer, agent, position, exact, options.seed) for position in self._positions]
        answers = _gather(jobs, game, [agent], options, lambda text, done: options.show(f"{agent.name}: {text}", done))
        return positions.score(agent.name, self._positions, list(answers), exact)
