"""`hm_envs.balance`: from a designer's question to jobs, and from their results to a report."""

import os
import warnings
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from hm_envs._settings import unknown
from hm_envs.agents.interface import HEED
from hm_envs.agents.loading import load_agent
from hm_envs.agents.partners.fitted import ModelFile
from hm_envs.agents.spec import Kind, Spec
from hm_envs.balancing import grid
from hm_envs.balancing.data import BalanceData, RungRow, TargetData, VariantRow
from hm_envs.balancing.dials import Dials
from hm_envs.balancing.ladder import Ladder
from hm_envs.balancing.measurer import Measurer
from hm_envs.balancing.players import all_specs, built_in
from hm_envs.balancing.report import BalanceReport
from hm_envs.balancing.rows import check_rules_file, variant_rows, write_rules_file
from hm_envs.balancing.sampled_study import sampled_study
from hm_envs.balancing.sampling import GAMES, Sampling
from hm_envs.balancing.study import CloseLook
from hm_envs.engine.game import Game
from hm_envs.engine.registry import make_game
from hm_envs.errors import RulesWarning, SettingsError
from hm_envs.evaluation.scores import METHODS
from hm_envs.jobs.attachments import attach
from hm_envs.jobs.report import FORMAT
from hm_envs.jobs.results import SavedResults
from hm_envs.jobs.runner import Runner
from hm_envs.play.talk import Advice
from hm_envs.reporting.folder import REPORTS, report_folder
from hm_envs.reporting.progress import Reporter

_RUNG_NAMES = {1: ("target",), 2: ("easy", "hard"), 3: ("easy", "normal", "hard")}


def balance(
    game: str | Game,
    players: int | None = None,
    rules: Mapping[str, object] | None = None,
    *,
    vary: Mapping[str, Sequence[object]] | None = None,
    target: str | Sequence[str] | None = None,
    tables: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
    method: str = "auto",
    games: int = GAMES,
    seed: int = 0,
    effort: int | None = None,
    advice: int = 0,
    heed: float = HEED,
    out: str | os.PathLike[str] | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    on_progress: Reporter | None = None,
) -> BalanceReport:
    """Report how a game plays, or compare rule variants, as `hm-envs balance` does.

    Args:
        game: A game's name, or a game from `make_game`.
        players: The number of seats. By default the game's usual one.
        rules: The rule keys that differ from the published ones.
        vary: The values to try for each rule key. With no `target` either, the report is a close look at the rules.
        target: A win rate to find rules for, such as `"casual=60%"`, or a list of them. Without `vary`, it chooses the
            rules to change by itself.
        tables: Further agents to put in every seat, such as a model from `fit`.
        method: `"exact"` solves each variant, `"sampled"` plays seeded games with search in place of perfect play, and
            `"auto"` solves those that can be solved.
        games: How many each sampled table plays under each variant.
        seed: Which deals those are.
        effort: That of the search, as in `search:N`. By default 2, or 10 in a game with no chance after the deal.
        advice: Also say how much easier the game is with one player who may speak up this often.
        heed: The chance that its advice is taken.
        out: The report's folder. By default a new one in `reports/`.
        cluster: The address of a Dask scheduler to use instead of this machine.
        workers: How many jobs this machine runs at a time. By default one for each core.
        on_progress: Is called with a description and the fraction done.
    """
    chosen = make_game(game, players, rules)
    if method not in METHODS:
        raise SettingsError(unknown("method", method, METHODS))
    sampling, talk, aims = Sampling(games, seed, effort), Advice(advice, heed), grid.read_targets(target, chosen)
    variants, skipped = grid.variants(chosen, vary or {})
    dials = Dials(chosen) if aims and not vary else None
    asked = [os.fspath(tables)] if isinstance(tables, str | os.PathLike) else [os.fspath(each) for each in tables]
    added = [each.spec if (each := built_in(spec, chosen)) else spec.strip() for spec in asked]
    specs = list(dict.fromkeys([*all_specs(chosen), *added, *(aim.spec for aim in aims)]))
    own = [spec for spec in specs if not built_in(spec, chosen)]
    _check_added(chosen, own, talk)

    with (
        Runner(cluster, workers, on_progress) as runner,
        report_folder(None if out is None else Path(out), f"balance-{chosen.name}", "variants", chosen.name) as folder,
    ):
        # Reports that get a new folder each time still share their results.
        measurer = Measurer(chosen, method, sampling, runner, SavedResults(REPORTS if out is None else folder))
        if talk.pieces and chosen in measurer.unsolved:
            raise SettingsError("what advice is worth can't be sampled: it needs rules that are solved")
        rungs = Ladder(dials, aims, measurer).rungs() if dials else {}
        if dials:  # with no rung, the starting rules have failed already
            variants = list(dict.fromkeys([chosen, *rungs.values()])) if rungs else []
        for variant in variants:
            check_rules_file(folder, variant)

        looks_closely = not (vary or aims)
        study = CloseLook(chosen) if looks_closely and chosen not in measurer.unsolved else None
        solved = measurer.solve(variants, specs, study.ASKS if study else ["tables"], talk, study.jobs if study else ())
        unsolved = [each for each in variants if each in measurer.unsolved]
        # A variant is compared with the starting rules by one method, so some that were solved are sampled too.
        sampled = variants if chosen in unsolved else [chosen, *unsolved] * bool(unsolved)
        samples = measurer.sample(sampled, specs)
        by_variant = variant_rows(chosen, variants, solved, samples)
        for variant in by_variant:
            write_rules_file(folder, variant)

        rows, ladder = list(by_variant.values()), _ladder(chosen, rungs, by_variant)
        targets = [_target(aim, rows) for aim in aims]
        data = BalanceData(
            format=FORMAT,
            game=chosen.name,
            players=chosen.players,
            rules=chosen.changed_rules,
            tables=list(dict.fromkeys([*own, *added])),
            advice=talk.pieces,
            heed=talk.heed,
            games=games,
            seed=seed,
            effort=measurer.effort if samples else None,
            variants=rows,
            targets=[each for each in targets if each],
            target=targets[-1] if targets else None,
            ladder=ladder,
            study=study.figures(solved[chosen].measures, measurer.done) if study and solved else None,
            sampled_study=sampled_study(measurer, samples[chosen]) if looks_closely and samples else None,
            skipped=skipped + (study.skipped if study else []),
            failures=runner.failures,
            jobs=runner.counts,
        )
        report = BalanceReport(chosen, data, folder)
        report.write(folder)
    return report


def _check_added(game: Game, tables: Sequence[str], advice: Advice) -> None:
    """What can be refused without a solve is refused before any job starts."""
    if advice.pieces and game.players == 1:
        raise SettingsError("advice needs two players or more")
    for spec in map(Spec.parse, tables):
        if spec.kind is Kind.ADAPTIVE or spec.is_text or spec.is_pickle:
            raise SettingsError(
                f"the table {spec.text} can't be used: a table needs exact probabilities, and no pickle"
            )
        if spec.kind is Kind.FILE and spec.path.suffix.lower() == ".json":
            ModelFile.load(spec.path).check_game(game)
        elif spec.kind in (Kind.FILE, Kind.PPO, Kind.TEAMMATE):
            with warnings.catch_warnings(action="ignore", category=RulesWarning):  # other rules are the point here
                load_agent(spec.text, game)
        attach(spec.text, {})


def _target(aim: grid.Target, rows: Sequence[VariantRow]) -> TargetData | None:
    closest = aim.closest(rows)
    return {"table": aim.spec, "win_probability": aim.win_probability, "closest": closest} if closest else None


def _ladder(start: Game, rungs: Mapping[grid.Target, Game], rows: Mapping[Game, VariantRow]) -> list[RungRow]:
    measured = {aim: each for aim, each in rungs.items() if each in rows and aim.spec in rows[each]["win_probability"]}
    names = _RUNG_NAMES.get(len(measured)) or [f"level {number + 1}" for number in range(len(measured))]
    return [
        {
            "name": name,
            "table": aim.spec,
            "target": aim.win_probability,
            "variant": rows[variant]["name"],
            "step": grid.differences(variant, before),
            "rules": variant.changed_rules,
            "rules_file": rows[variant]["rules_file"],
            "win_probability": rows[variant]["win_probability"][aim.spec],
            "off_by": rows[variant]["win_probability"][aim.spec] - aim.win_probability,
        }
        for name, aim, (before, variant) in zip(names, measured, pairwise([start, *measured.values()]), strict=True)
    ]
