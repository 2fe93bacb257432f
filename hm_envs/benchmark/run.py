"""`hm_envs.bench`: from the arguments to a report."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hm_envs._settings import check_number, unknown
from hm_envs.agents.interface import HEED
from hm_envs.agents.language.answers import READER
from hm_envs.agents.language.transcript import Transcript
from hm_envs.agents.networks.policy import Policy
from hm_envs.benchmark.entries import Entries, listed, name_agents
from hm_envs.benchmark.games import MAX_GAMES, MAX_TOGETHER
from hm_envs.benchmark.positions import SET
from hm_envs.benchmark.report import BenchReport
from hm_envs.benchmark.results import UNLOADED, Failure, TokensUsed
from hm_envs.benchmark.scoring import AtTables, OnPositions, Options
from hm_envs.benchmark.searched import Where
from hm_envs.benchmark.suite import CROSS_PLAY, SUITES, Matchup, matchups, suite_for
from hm_envs.benchmark.summaries import repeats
from hm_envs.engine.game import Game
from hm_envs.engine.registry import make_game
from hm_envs.errors import SettingsError
from hm_envs.evaluation.scores import METHODS
from hm_envs.play.paid import Confirm, ask_first
from hm_envs.play.talk import Advice
from hm_envs.reporting.progress import Reporter, reporting

MAX_CONCURRENCY = 256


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
    games: int | None = None,
    seed: int = 0,
    trust: bool = False,
    on_progress: Reporter | None = None,
    positions: bool = False,
    confirm: Confirm = None,
    concurrency: int = 4,
    transcripts: str | os.PathLike[str] | None = None,
    resume: bool = False,
    advice: int = 0,
    heed: float = HEED,
    together: int = 0,
    suite: str | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    results: str | os.PathLike[str] | None = None,
) -> BenchReport:
    """Score agents against the best possible, as `hm-envs bench` does.

    Args:
        game: A game's name, or a game from `make_game`.
        agents: One agent, a list, or a mapping from names to an agent or to a list of its training seeds.
        partners: In place of a suite: an agent for all other seats, a pool, `"self"`, or a list of those.
        players: One player count. By default a suite has them all.
        rules: The rule keys that differ from the published ones.
        quick: Whether to run the small suite.
        cross_play: Whether a suite also seats several agents beside each other.
        method: `"auto"`; `"exact"`, which refuses an agent that can't be scored so; or `"sampled"`.
        games: For each sampled row. By default 600, or 12 with a language model.
        seed: Which deals sampled rows play.
        trust: Whether to load SB3 zips, which can run any code.
        on_progress: Is called with a description and the fraction done.
        positions: Whether to score one move in each of 100 fixed positions, in place of games.
        confirm: True, or a function that gets an estimate of a language model's `calls` and says whether to go on.
        concurrency: How many calls to a language model run at a time.
        transcripts: The folder that keeps those calls.
        resume: Whether to reuse the answers there.
        advice: How often the agent may speak up in a game.
        heed: The chance that its advice is taken.
        together: Also score it after this many games with the same partners.
        suite: An earlier suite to run, such as `"standard-v1"`.
        cluster: Under rules that can't be solved, a Dask scheduler for the games in which an agent searches.
        workers: How many of those jobs this machine runs at a time. By default one for each core.
        results: A folder that saves those games as they finish, so that a second run plays only what is missing.
    """
    if method not in METHODS:
        raise SettingsError(unknown("method", method, METHODS))
    if games is not None:
        check_number("games", games, 2, MAX_GAMES)
    check_number("seed", seed, 0, (1 << 32) - 1)
    check_number("concurrency", concurrency, 1, MAX_CONCURRENCY)
    if positions and (partners is not None or quick or games):
        raise SettingsError("positions are one move each, so they take no partners, no number of games and no quick")
    if suite is not None and (positions or partners):
        raise SettingsError("a suite has its own partners, so it takes no others and no positions")
    check_number("together", together, 0, MAX_TOGETHER)
    talk = Advice(advice, heed)
    if positions and (advice or together):
        raise SettingsError("positions are one move each, so they take no advice and no games together")
    if resume and transcripts is None:
        raise SettingsError("resume needs the folder of the earlier run's transcripts")
    chosen = make_game(game, players, rules)
    specs, families = name_agents(agents)
    where = Where(cluster, workers, None if results is None else Path(results).expanduser())
    options = Options(method, games, seed, concurrency, on_progress or (lambda *_: None), talk, together, where)

    with reporting(on_progress), ExitStack() as stack:
        entries = Entries(
            chosen, specs, trust, method, None if transcripts is None else Path(transcripts), resume, bool(advice)
        )
        scoring: AtTables | OnPositions
        if positions:
            name, scoring = SET, OnPositions(chosen, entries, options)
        elif partners is not None and listed(partners):
            name, scoring = None, AtTables(entries, options, matchups((chosen,), listed(partners)))
        else:
            name = suite_for(chosen, suite, bool(advice), quick)
            tables = SUITES[name].tables(chosen, all_counts=players is None)
            if cross_play and len(specs) > 1 and chosen.players > 1:
                tables += [
                    Matchup(other, spec, CROSS_PLAY, (chosen,))
                    for other, spec in specs.items()
                    if other in entries.agents
                ]
            scoring = AtTables(entries, options, tables)
        if entries.transcripts:
            ask_first(scoring.estimate(), confirm)
        elif resume:
            raise SettingsError("only text agents have transcripts to resume from")
        for transcript in entries.transcripts:
            stack.enter_context(transcript.recording())
        found = scoring.run()
    found.failures += [Failure(who, UNLOADED, chosen.players, str(why)) for who, why in entries.damaged.items()]
    return BenchReport(
        chosen,
        name,
        found.rows,
        found.failures,
        families,
        seed=seed,
        unsolved=found.unsolved,
        repeats=repeats(found.rows, found.positions, families, _trained_from(entries, chosen)),
        gaps=found.gaps,
        pending=found.pending,
        positions=found.positions,
        prompt=" and ".join(dict.fromkeys(transcript.prompt for transcript in entries.transcripts)) or None,
        tokens=[_tokens_used(transcript) for transcript in entries.transcripts if transcript.tokens],
        reader=READER if entries.transcripts else None,
        specs={name: str(spec) for name, spec in specs.items() if isinstance(spec, str | os.PathLike)},
    )


def _trained_from(entries: Entries, game: Game) -> dict[str, str]:
    """The seed and the starting policy of each agent whose file records them."""
    agents = {name: each.at(game) for name, each in entries.agents.items()}
    runs = {name: agent.network.about.training for name, agent in agents.items() if isinstance(agent, Policy)}
    return {name: repr((run["seed"], run.get("start_from"))) for name, run in runs.items() if "seed" in run}


def _tokens_used(transcript: Transcript) -> TokensUsed:
    return TokensUsed(transcript.name, len(transcript.tokens), *map(sum, zip(*transcript.tokens, strict=True)))
