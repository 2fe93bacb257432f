"""`hm_envs.balance`: from a designer's question to jobs, and from their results to findings."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hm_envs._files import make_folder, write_file
from hm_envs.benchmark.report import FILES
from hm_envs.envs.common import game_for
from hm_envs.errors import RulesError, SettingsError, TooLargeError
from hm_envs.games.game import Game, Part
from hm_envs.games.rules_file import rules_file_text
from hm_envs.lab import balance_layout, balance_sheet, grid
from hm_envs.lab.cluster import Cluster
from hm_envs.lab.findings import FORMAT, Findings
from hm_envs.lab.jobs import Failure, Job, Results, code_version, digest
from hm_envs.lab.levels import SKILLS, TYPICAL, all_specs
from hm_envs.reporting.folder import REPORTS, report_folder
from hm_envs.reporting.wording import changes
from hm_envs.solver.kernels import TIE
from hm_envs.solver.solved import Reporter

Done = dict[Job, dict[str, Any]]


def balance(
    game: str | Game,
    players: int | None = None,
    rules: Mapping[str, Any] | None = None,
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    target: str | None = None,
    out: str | os.PathLike[str] | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    on_progress: Reporter | None = None,
) -> Findings:
    """Do what `hm-envs balance` does. docs/balance.md explains the arguments and the report."""
    chosen = game_for(game, players, rules)
    if target is not None and not vary:
        raise SettingsError("a target needs variants to search: add --vary KEY=A,B")
    aim = None if target is None else grid.Target.read(str(target), chosen)
    games, skipped = grid.variants(chosen, vary or {})
    tables = list(dict.fromkeys([*all_specs(chosen), *([aim.table] if aim else [])]))
    study = None if vary else _Study(chosen, tables)
    measured = {chosen: study.main} if study else {each: _measure(_name(each, chosen), each, tables) for each in games}
    jobs = study.jobs if study else list(measured.values())

    done: Done = {}
    failures = []
    with (
        Cluster(cluster, workers, on_progress) as runner,
        report_folder(None if out is None else Path(out), f"balance-{chosen.name}", FILES) as folder,
    ):
        # Reports that get a new folder each time still share their results.
        for job, outcome in runner.run(jobs, Results(REPORTS if out is None else folder), "solving"):
            if not isinstance(outcome, Failure):
                done[job] = outcome
            elif study and job is study.main and outcome.too_large:
                raise TooLargeError(outcome.message)
            else:
                failures.append({"job": job.name, "message": outcome.message})
        rows = [_row(each, chosen, done[job], folder) for each, job in measured.items() if job in done]
        data = {
            "format": FORMAT,
            "game": chosen.name,
            "players": chosen.players,
            "rules": chosen.changed_rules,
            "variants": rows,
            "target": aim and aim._asdict() | {"closest": aim.closest(rows)},
            "study": study and study.figures(done),
            "skipped": skipped + (study.skipped if study else []),
            "failures": sorted(failures, key=lambda failure: failure["job"]),
            "jobs": runner.counts,
        }
        documents = balance_layout.documents(chosen, data, folder)
        findings = Findings(data, folder, *documents, balance_sheet.COLUMNS, balance_sheet.records(data))
        findings.write()
    return findings


def _job(name: str, task: str, game: Game, **arguments: Any) -> Job:
    given = {"name": game.name, "players": game.players, "rules": game.changed_rules}
    return Job(name, task, {"game": given, "code": code_version(), **arguments})


def _measure(
    name: str, game: Game, tables: Sequence[str], forbidden: Sequence[str] = (), asks: Sequence[str] = ()
) -> Job:
    return _job(name, "measure", game, tables=list(tables), forbidden=list(forbidden), asks=list(asks))


def _name(variant: Game, game: Game) -> str:
    return changes(grid.differences(variant, game)) or ("starting rules" if game.changed_rules else "published rules")


def _row(variant: Game, game: Game, figures: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    stem = re.sub(r"\W+", "-", changes(variant.changed_rules)).strip("-") or "published"
    file = f"rules/{stem if len(stem) <= 80 else f'{stem[:70]}-{digest(stem)[:8]}'}.toml"
    make_folder(folder / "rules")
    write_file(folder / file, rules_file_text(variant))
    return {
        "name": _name(variant, game),
        "rules": variant.changed_rules,
        "changes": len(grid.differences(variant, game)),
        "winnable": figures["win_probability"]["perfect"] > 0,
        "win_probability": figures["win_probability"],
        "expected_finish": figures["expected_finish"],
        "rules_file": file,
    }


class _Study:
    """A close look at one set of rules."""

    def __init__(self, game: Game, tables: Sequence[str]) -> None:
        self.main = _measure(
            "win rates, deals and roles", game, tables, asks=("deals", "without", "roles", "seats", "turns")
        )
        self._endings = _job("how games end", "endings", game, tables=list(tables))
        self._parts: list[tuple[Part, Job]] = []
        self._mixes: list[tuple[Mapping[str, Any], Job]] = []
        self.skipped: list[dict[str, str]] = []
        for part in game.parts():
            if variant := self._variant(game, part.name, part.rules):
                asks = ["deals"] if part.deals else []
                self._parts.append((part, _measure(part.name, variant, ("perfect", TYPICAL), part.forbidden, asks)))
        for name, rules in game.other_mixes().items():
            if variant := self._variant(game, name, rules):
                self._mixes.append((rules, _measure(name, variant, SKILLS, asks=("without", "roles"))))
        self.jobs = [self.main, self._endings, *(job for _, job in (*self._parts, *self._mixes))]

    def _variant(self, game: Game, name: str, rules: Mapping[str, Any]) -> Game | None:
        try:
            return game.variant(rules=rules)
        except RulesError as error:
            self.skipped.append({"name": name, "reason": str(error)})
            return None

    def figures(self, done: Done) -> dict[str, Any] | None:
        if (main := done.get(self.main)) is None:
            return None
        return {
            "tables": done.get(self._endings, {}),
            **{key: main[key] for key in ("deals", "without", "roles", "seats", "turns")},
            "deal_effect": {spec: _deal_effect(main["deals"], spec) for spec in SKILLS},
            "parts": [_compared(part, done[job], main) for part, job in self._parts if job in done],
            "mixes": [{"name": job.name, "rules": rules, **done[job]} for rules, job in self._mixes if job in done],
        }


def _deal_effect(deals: Sequence[Mapping[str, Any]], spec: str) -> dict[str, Any]:
    """`explained` is the part of the variance of the outcome that lies between deals."""
    wins = [(deal["probability"], deal["win_probability"][spec]) for deal in deals]
    mean = sum(chance * won for chance, won in wins)
    between = sum(chance * (won - mean) ** 2 for chance, won in wins)
    return {
        "hardest": min(won for _, won in wins),
        "easiest": max(won for _, won in wins),
        "explained": between / (mean * (1 - mean)) if 0 < mean < 1 - TIE else None,
    }


def _compared(part: Part, own: Mapping[str, Any], main: Mapping[str, Any]) -> dict[str, Any]:
    """`before` is for the same deals with the part left in."""
    row = {"name": part.name, **{key: own[key] for key in ("win_probability", "expected_finish")}}
    before = {spec: main["win_probability"][spec] for spec in own["win_probability"]}
    finish, changed = main["expected_finish"], None
    if part.deals:
        after = {deal["deal"]: deal["expected_finish"] for deal in own["deals"]}
        deals = [deal for deal in main["deals"] if deal["deal"] in part.deals]
        weights = [deal["probability"] / sum(each["probability"] for each in deals) for deal in deals]
        pairs = list(zip(weights, deals, strict=True))
        before = {spec: sum(weight * deal["win_probability"][spec] for weight, deal in pairs) for spec in before}
        finish = sum(weight * deal["expected_finish"] for weight, deal in pairs)
        changed = sum(abs(after[part.deals[deal["deal"]]] - deal["expected_finish"]) > TIE for deal in deals)
    return row | {
        "before": {"win_probability": before, "expected_finish": finish},
        "deals_compared": len(part.deals) or None,
        "deals_with_another_finish": changed,
    }
