"""A close look at one set of rules: its jobs, and the figures that their results add up to."""

from collections.abc import Mapping, Sequence
from typing import Any

from hm_envs.balancing import parts
from hm_envs.balancing.data import (
    AblationRow,
    DealEffect,
    DealRow,
    Measures,
    MixRow,
    Rules,
    StudyData,
    finish_when_won,
)
from hm_envs.balancing.players import SKILLS, TYPICAL
from hm_envs.engine.game import Game
from hm_envs.engine.study import Ablation
from hm_envs.errors import RulesError
from hm_envs.jobs.job import Job, job_for
from hm_envs.jobs.report import SkippedRow
from hm_envs.solver.kernels import TIE


def measuring(
    name: str, game: Game, specs: Sequence[str], forbidden: Sequence[str] = (), asks: Sequence[str] = ()
) -> Job[Measures]:
    return job_for(name, "hm_envs.balancing.measures:measure", game, specs=specs, forbidden=forbidden, asks=asks)


class CloseLook:
    """Its `jobs` are for the game with a part changed. The whole game is measured like any variant, with `ASKS`."""

    ASKS = ("tables", "deals", "without", "roles", "seats", "turns")

    def __init__(self, game: Game) -> None:
        self._ablations: list[tuple[Ablation, Game, Job[Measures]]] = []
        self._mixes: list[tuple[Rules, Job[Measures]]] = []
        self.skipped: list[SkippedRow] = []
        for ablation in parts.ablations(game):
            if variant := self._variant(game, ablation.name, ablation.rules):
                asks = ["deals"] if ablation.deals else []
                job = measuring(ablation.name, variant, ("perfect", TYPICAL), ablation.forbidden, asks)
                self._ablations.append((ablation, variant, job))
        for name, rules in game.study.other_mixes().items():
            if variant := self._variant(game, name, rules):
                self._mixes.append((rules, measuring(name, variant, SKILLS, asks=("without", "roles"))))
        self.jobs = [*(job for *_, job in self._ablations), *(job for _, job in self._mixes)]

    def _variant(self, game: Game, name: str, rules: Rules) -> Game | None:
        try:
            return game.variant(rules=rules)
        except RulesError as error:
            self.skipped.append({"name": name, "reason": str(error)})
            return None

    def figures(self, main: Measures, done: Mapping[Job[Any], Any]) -> StudyData:
        return {
            "tables": main["tables"],
            "deals": main["deals"],
            "without": main["without"],
            "roles": main["roles"],
            "seats": main["seats"],
            "turns": main["turns"],
            "deal_effect": {spec: _deal_effect(main["deals"], spec) for spec in SKILLS},
            "parts": [
                _compared(ablation, variant, done[job], main)
                for ablation, variant, job in self._ablations
                if job in done
            ],
            "mixes": [_mix(job.name, rules, done[job]) for rules, job in self._mixes if job in done],
        }


def _mix(name: str, rules: Rules, measures: Measures) -> MixRow:
    return {"name": name, "rules": rules, **measures}


def _deal_effect(deals: Sequence[DealRow], spec: str) -> DealEffect:
    wins = [(deal["probability"], deal["win_probability"][spec]) for deal in deals]
    mean = sum(chance * won for chance, won in wins)
    between = sum(chance * (won - mean) ** 2 for chance, won in wins)
    return {
        "hardest": min(won for _, won in wins),
        "easiest": max(won for _, won in wins),
        "explained": between / (mean * (1 - mean)) if 0 < mean < 1 - TIE else None,
    }


def _compared(ablation: Ablation, variant: Game, own: Measures, main: Measures) -> AblationRow:
    before = {spec: main["win_probability"][spec] for spec in own["win_probability"]}
    finish, changed = main["expected_finish"], None
    if ablation.deals:
        after = {deal["deal"]: deal["expected_finish"] for deal in own["deals"]}
        deals = [deal for deal in main["deals"] if deal["deal"] in ablation.deals]
        weights = [deal["probability"] / sum(each["probability"] for each in deals) for deal in deals]
        pairs = list(zip(weights, deals, strict=True))
        before = {spec: sum(weight * deal["win_probability"][spec] for weight, deal in pairs) for spec in before}
        finish = sum(weight * deal["expected_finish"] for weight, deal in pairs)
        changed = sum(abs(after[ablation.deals[deal["deal"]]] - deal["expected_finish"]) > TIE for deal in deals)
    return {
        "name": ablation.name,
        "win_probability": own["win_probability"],
        "expected_finish": own["expected_finish"],
        "finish_when_won": finish_when_won(own, variant.deadline),
        "before": {"win_probability": before, "expected_finish": finish},
        "deals_compared": len(ablation.deals) or None,
        "deals_with_another_finish": changed,
        "strands": own.get("strands", False),
    }
