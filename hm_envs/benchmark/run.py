"""Scoring agents at a list of tables."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from hm_envs._settings import unknown
from hm_envs.agents.on_graph import Habit
from hm_envs.agents.pickers import Perfect
from hm_envs.benchmark import sampled
from hm_envs.benchmark.entrants import Entrant, listed, name_agents
from hm_envs.benchmark.exact import Table
from hm_envs.benchmark.report import Report
from hm_envs.benchmark.results import Failure, Row, Score
from hm_envs.benchmark.suite import FULL, QUICK, Company, companies, suite
from hm_envs.envs.common import game_for
from hm_envs.errors import AgentError, SettingsError
from hm_envs.games.game import Game
from hm_envs.solver.solved import Reporter, reporting, solved

GAMES, MAX_GAMES = 600, 1_000_000
METHODS = ("auto", "exact", "sampled")


def bench(
    game: str | Game,
    agents: Any,
    partners: Any = None,
    *,
    players: int | None = None,
    rules: Mapping[str, Any] | None = None,
    quick: bool = False,
    cross_play: bool = True,
    method: str = "auto",
    games: int = GAMES,
    seed: int = 0,
    trust: bool = False,
    on_progress: Reporter | None = None,
) -> Report:
    """Do what `hm-envs bench` does. docs/benchmark.md explains the arguments and the report.

    `agents` is one agent, a list, or a mapping from names to an agent or to a list of its training seeds.
    """
    if method not in METHODS:
        raise SettingsError(unknown("method", method, METHODS))
    if type(games) is not int or not 2 <= games <= MAX_GAMES:
        raise SettingsError(f"games should be a whole number from 2 to {MAX_GAMES:,}, not {games!r}")
    if type(seed) is not int or not 0 <= seed < 1 << 32:
        raise SettingsError(f"seed should be a whole number from 0 to {(1 << 32) - 1}, not {seed!r}")
    chosen = game_for(game, players, rules)
    specs, families = name_agents(agents)
    if partners:
        name, tables = None, companies((chosen,), listed(partners))
    else:
        name, tables = QUICK if quick else FULL, suite(chosen, players is None, quick)
        if cross_play and len(specs) > 1 and chosen.players > 1:
            tables += [Company(other, spec, "cross-play", (chosen,)) for other, spec in specs.items()]

    with reporting(on_progress):
        bench = _Bench(chosen, specs, method, games, seed, trust, on_progress or (lambda *_: None))
        bench.run(tables)
    order = list(specs)
    rows = sorted(bench.rows, key=lambda row: order.index(row.agent))
    return Report(chosen, name, rows, bench.failures, families, seed, _gaps(specs, tables, rows))


def _gaps(agents: Iterable[str], tables: list[Company], rows: list[Row]) -> set[tuple[str, str, int]]:
    planned = Counter((agent, c.group, game.players) for agent in agents for c in tables for game in c.games)
    return set(planned - Counter((row.agent, row.group, row.players) for row in rows))


class _Bench:
    def __init__(
        self, game: Game, specs: Mapping[str, Any], method: str, games: int, seed: int, trust: bool, show: Reporter
    ) -> None:
        self._game, self._method, self._games, self._seed, self._trust = game, method, games, seed, trust
        self._show, self._done = show, 0.0
        self._agents = {name: self._entrant(name, spec) for name, spec in specs.items()}
        self.rows: list[Row] = []
        self.failures: list[Failure] = []

    def _entrant(self, name: str, spec: Any) -> Entrant:
        entrant = Entrant(name, spec, self._game, self._trust, self._method)
        if self._method == "exact" and not entrant.source(self._game).exact:
            raise AgentError(f"{name} can't be scored exactly: that takes probabilities() and no memory")
        return entrant

    def run(self, tables: list[Company]) -> None:
        # Load every partner first, so that a misspelt one stops the run before it has cost anything.
        partners = [None if table.spec is None else self._entrant(table.name, table.spec) for table in tables]
        total = sum(len(company.games) for company in tables)
        for company in tables:
            # A partner's weights are large, so it goes when its tables are done.
            partner = partners.pop(0)
            for game in company.games:
                if self._agents and (company.group != "cross-play" or company.name in self._agents):
                    self._score_all(game, company, partner)
                self._done += 1 / total

    def _score_all(self, game: Game, company: Company, partner: Entrant | None) -> None:
        graph = solved(game).graph
        where = f"beside {company.name}, {game.players} players"
        self._show(f"the ceiling {where}", self._done)
        try:
            habit = partner.habit(game, graph) if partner else None
            table = Table(game, graph, [habit] if habit else [])
        except AgentError as error:
            self.failures.append(Failure(company.name, company.name, game.players, f"as a partner: {error}"))
            return
        swept = partner is None or habit is not None
        perfect = table.score(Habit(Perfect(game), game, graph), mistakes=0).share if swept else None

        for name, agent in list(self._agents.items()):
            self._show(f"{name} {where}", self._done)
            try:
                own = agent.habit(game, graph) if swept and self._method != "sampled" else None
                score = table.score(own) if own else self._sample(table, agent, partner)
            except AgentError as error:
                self._fail(agent, company, game, error)
                continue
            self.rows.append(Row(name, company.name, company.group, game.players, game.changed_rules, score, perfect))

    def _sample(self, table: Table, agent: Entrant, partner: Entrant | None) -> Score:
        game = table.game
        own, other = agent.source(game), partner.source(game) if partner else None
        games = sampled.schedule(game, partner is None, self._games, self._seed)
        return sampled.estimate(table, [sampled.play(game, own, other, seed, seat) for seed, seat in games])

    def _fail(self, agent: Entrant, company: Company, game: Game, error: AgentError) -> None:
        """The agent keeps the rows that it has, and plays no more. A partner's fault costs only this row."""
        if isinstance(error, sampled.PartnerError):
            self.failures.append(Failure(company.name, agent.name, game.players, f"as a partner: {error}"))
        else:
            self.failures.append(Failure(agent.name, company.name, game.players, str(error)))
            del self._agents[agent.name]
