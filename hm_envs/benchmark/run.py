"""`hm_envs.bench`: from the arguments to a report."""

import os
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hm_envs._settings import unknown
from hm_envs.agents import pools
from hm_envs.agents.interface import HEED
from hm_envs.agents.language.answers import READER
from hm_envs.agents.language.text import ADVICE_PROMPT, PROMPT
from hm_envs.agents.language.transcript import Transcript
from hm_envs.agents.networks.policy import Policy
from hm_envs.benchmark.entries import Entries, listed, name_agents
from hm_envs.benchmark.games import MAX_GAMES, MAX_TOGETHER
from hm_envs.benchmark.positions import SET
from hm_envs.benchmark.report import BenchReport
from hm_envs.benchmark.results import UNLOADED, Failure, TokensUsed
from hm_envs.benchmark.scoring import AtTables, OnPositions, Options
from hm_envs.benchmark.suite import (
    ADVICE_FULL,
    ADVICE_QUICK,
    CROSS_PLAY,
    FULL,
    QUICK,
    Matchup,
    advice_suite,
    matchups,
    suite,
)
from hm_envs.benchmark.summaries import repeats
from hm_envs.engine.game import Game
from hm_envs.engine.registry import make_game
from hm_envs.errors import SettingsError
from hm_envs.play.paid import Confirm, ask_first
from hm_envs.play.talk import Advice
from hm_envs.reporting.progress import Reporter, reporting

MAX_CONCURRENCY = 256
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
) -> BenchReport:
    """Do what `hm-envs bench` does. docs/benchmark.md explains the arguments and the report.

    `agents` is one agent, a list, or a mapping from names to an agent or to a list of its training seeds.
    `confirm`, `concurrency`, `transcripts` and `resume` are for text agents: see docs/text-agents.md. With `advice`, an
    agent may speak up that often in a game, and is heeded with probability `heed`. With `together`, it is also scored
    after that many games with the same partners.
    """
    if method not in METHODS:
        raise SettingsError(unknown("method", method, METHODS))
    if games is not None:
        _check_number("games", games, 2, MAX_GAMES)
    _check_number("seed", seed, 0, (1 << 32) - 1)
    _check_number("concurrency", concurrency, 1, MAX_CONCURRENCY)
    if positions and (partners is not None or quick or games):
        raise SettingsError("positions are one move each, so they take no partners, no number of games and no quick")
    _check_number("together", together, 0, MAX_TOGETHER)
    talk = Advice(advice, heed)
    if positions and (advice or together):
        raise SettingsError("positions are one move each, so they take no advice and no games together")
    if resume and transcripts is None:
        raise SettingsError("resume needs the folder of the earlier run's transcripts")
    chosen = make_game(game, players, rules)
    specs, families = name_agents(agents)
    options = Options(method, games, seed, concurrency, on_progress or (lambda *_: None), talk, together)
    prompt = ADVICE_PROMPT if advice else PROMPT

    with reporting(on_progress), ExitStack() as stack:
        entries = Entries(
            chosen, specs, trust, method, None if transcripts is None else Path(transcripts), resume, prompt
        )
        scoring: AtTables | OnPositions
        if positions:
            name, scoring = SET, OnPositions(chosen, entries, options)
        elif partners is not None and listed(partners):
            name, scoring = None, AtTables(entries, options, matchups((chosen,), listed(partners)))
        else:
            if not quick and not pools.exists(chosen, "test"):
                warnings.warn(f"{chosen.name} has no test pool, so this is the quick suite", stacklevel=2)
                quick = True
            tables = (advice_suite if advice else suite)(chosen, players is None, quick)
            if cross_play and len(specs) > 1 and chosen.players > 1:
                tables += [
                    Matchup(other, spec, CROSS_PLAY, (chosen,))
                    for other, spec in specs.items()
                    if other in entries.agents
                ]
            name = (ADVICE_QUICK if quick else ADVICE_FULL) if advice else QUICK if quick else FULL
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
        repeats=repeats(found.rows, found.positions, families, _trained_from(entries, chosen)),
        gaps=found.gaps,
        pending=found.pending,
        positions=found.positions,
        prompt=prompt if entries.transcripts else None,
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


def _check_number(name: str, value: object, least: int, most: int) -> None:
    if type(value) is not int or not least <= value <= most:
        raise SettingsError(f"{name} should be a whole number from {least} to {most:,}, not {value!r}")
