"""Scoring agents at a list of tables, or on a set of positions."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from hm_envs.agents.on_graph import Habit
from hm_envs.agents.pickers import Perfect, parts_of
from hm_envs.agents.text import RETRIES
from hm_envs.benchmark import calls, positions, sampled
from hm_envs.benchmark.calls import Estimate, Result, Unfinished
from hm_envs.benchmark.entrants import Entrant, Roster
from hm_envs.benchmark.exact import Table
from hm_envs.benchmark.results import POSITIONS, Failure, Pending, PositionScore, Row, Score
from hm_envs.benchmark.suite import CROSS_PLAY, Company
from hm_envs.errors import AgentError
from hm_envs.games.game import Game
from hm_envs.reporting.progress import Reporter
from hm_envs.solver.solved import solved

GAMES, TEXT_GAMES = 600, 12  # both share out evenly among two, three or four seats


@dataclass(frozen=True)
class Options:
    method: str
    games: int | None
    seed: int
    concurrency: int
    show: Reporter


@dataclass
class Findings:
    rows: list[Row] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    pending: list[Pending] = field(default_factory=list)
    positions: list[PositionScore] = field(default_factory=list)
    gaps: set[tuple[str, str, int]] = field(default_factory=set)


def _gather(
    jobs: Sequence[Callable[[], Result]], game: Game, seated: Sequence[Entrant], options: Options, show: Reporter
) -> list[Result]:
    transcripts = [entrant.transcript for entrant in seated if entrant.transcript is not None]
    # Any other agent may keep notes, so games beside one go one at a time.
    safe = all(entrant.text or parts_of(entrant.source(game).agent) for entrant in seated)
    threads = options.concurrency if transcripts and safe else 1
    return calls.gather(jobs, threads, transcripts, lambda done: show(f"{done} of {len(jobs)}", done / len(jobs)))


class AtTables:
    def __init__(self, roster: Roster, options: Options, tables: list[Company]) -> None:
        self._roster, self._options, self._tables = roster, options, tables
        self._agents = dict(roster.agents)  # those that haven't failed
        # Load every partner first, so that a misspelt one stops the run before it has cost anything.
        self._partners = [None if table.spec is None else roster.partner(table.name, table.spec) for table in tables]
        self._found, self._done = Findings(), 0.0

    def estimate(self) -> Estimate:
        lengths = {game: calls.decisions(game) for game in {game for table in self._tables for game in table.games}}
        count = 0.0
        for company, partner in zip(self._tables, self._partners, strict=True):
            for game in company.games:
                for agent in self._agents.values():
                    seats = agent.text + (partner or agent).text * (game.players - 1)
                    count += len(self._schedule(game, agent, partner)) * lengths[game] * seats / game.players
        recorded = sum(map(len, self._roster.transcripts))
        return Estimate(round(count), RETRIES, recorded, calls.prompt_size(self._tables[0].games[0]))

    def run(self) -> Findings:
        places = [(company.group, game.players) for company in self._tables for game in company.games]
        for company in self._tables:
            # A partner's weights are large, so it goes when its tables are done.
            partner = self._partners.pop(0)
            for game in company.games:
                if self._agents and (company.group != CROSS_PLAY or company.name in self._agents):
                    self._score_all(game, company, partner)
                self._done += 1 / len(places)
        found, order = self._found, list(self._roster.agents)
        found.rows.sort(key=lambda row: order.index(row.agent))
        planned = Counter((agent, *place) for agent in order for place in places)
        found.gaps = set(planned - Counter((row.agent, row.group, row.players) for row in found.rows))
        return found

    def _score_all(self, game: Game, company: Company, partner: Entrant | None) -> None:
        graph, found = solved(game).graph, self._found
        where = f"beside {company.name}, {game.players} players"
        self._options.show(f"the ceiling {where}", self._done)
        try:
            habit = partner.habit(game, graph) if partner else None
            table = Table(game, graph, [habit] if habit else [])
        except AgentError as error:
            for name in list(self._agents)[:1]:
                found.failures.append(Failure(company.name, name, game.players, f"as a partner: {error}"))
            return
        swept = partner is None or habit is not None
        perfect = table.score(Habit(Perfect(game), game, graph), mistakes=0).share if swept else None

        for name, agent in list(self._agents.items()):
            self._options.show(f"{name} {where}", self._done)
            rules = game.changed_rules
            try:
                own = agent.habit(game, graph) if swept and self._options.method != "sampled" else None
                score = table.score(own) if own else self._sample(table, agent, partner, f"{name} {where}")
            except Unfinished as stop:
                found.pending.append(
                    Pending(name, company.name, game.players, rules, stop.pending, stop.total, str(stop))
                )
            except AgentError as error:
                self._fail(agent, company, game, error)
            else:
                found.rows.append(Row(name, company.name, company.group, game.players, rules, score, perfect))

    def _schedule(self, game: Game, agent: Entrant, partner: Entrant | None) -> list[tuple[int, int | None]]:
        usual = TEXT_GAMES if agent.text or (partner and partner.text) else GAMES
        return sampled.schedule(game, partner is None, self._options.games or usual, self._options.seed)

    def _sample(self, table: Table, agent: Entrant, partner: Entrant | None, doing: str) -> Score:
        game, options = table.game, self._options
        jobs = [partial(sampled.play, game, agent, partner, *each) for each in self._schedule(game, agent, partner)]
        seated = [agent, partner] if partner else [agent]
        played = _gather(jobs, game, seated, options, lambda games, _: options.show(f"{doing}: {games}", self._done))
        return sampled.estimate(table, played)

    def _fail(self, agent: Entrant, company: Company, game: Game, error: AgentError) -> None:
        """The agent keeps the rows that it has, and plays no more. A partner's fault costs only this row."""
        if isinstance(error, sampled.PartnerError):
            self._found.failures.append(Failure(company.name, agent.name, game.players, f"as a partner: {error}"))
        else:
            self._found.failures.append(Failure(agent.name, company.name, game.players, str(error)))
            del self._agents[agent.name]


class OnPositions:
    def __init__(self, game: Game, roster: Roster, options: Options) -> None:
        self._game, self._roster, self._options = game, roster, options
        self._positions = positions.load(game)

    def estimate(self) -> Estimate:
        kept = self._roster.transcripts
        return Estimate(len(kept) * len(self._positions), 0, sum(map(len, kept)), calls.prompt_size(self._game))

    def run(self) -> Findings:
        found, players = Findings(), self._game.players
        for name, agent in self._roster.agents.items():
            try:
                found.positions.append(self._score(agent))
            except Unfinished as stop:
                found.pending.append(Pending(name, POSITIONS, players, {}, stop.pending, stop.total, str(stop)))
            except AgentError as error:
                found.failures.append(Failure(name, POSITIONS, players, str(error)))
        return found

    def _score(self, agent: Entrant) -> PositionScore:
        game, options = self._game, self._options
        exact = agent.source(game).exact and options.method != "sampled"
        jobs = [partial(positions.answer, agent, position, exact, options.seed) for position in self._positions]
        answers = _gather(jobs, game, [agent], options, lambda text, done: options.show(f"{agent.name}: {text}", done))
        return positions.score(agent.name, self._positions, answers, exact)
