"""A close look at one set of rules that is not solved."""

from contextlib import suppress
from statistics import fmean

from hm_envs.balancing import parts
from hm_envs.balancing.data import SampledPart, SampledStudy
from hm_envs.balancing.measurer import Measurer
from hm_envs.balancing.players import TYPICAL
from hm_envs.balancing.sampling import Sample, change, endings
from hm_envs.errors import RulesError


def sampled_study(measurer: Measurer, whole: Sample) -> SampledStudy:
    """It takes out the parts that rule keys can. Search would not know of a forbidden move, and would plan on it."""
    game, variants = measurer.start, {}
    for ablation in parts.ablations(game):
        # One that also fixes the deal would be compared with games that were dealt otherwise.
        if not ablation.forbidden and game.without_deal(ablation.rules) in ({}, ablation.rules):
            with suppress(RulesError):
                variants[ablation.name] = game.variant(rules=ablation.rules)
    samples = measurer.sample(list(variants.values()), ("perfect", TYPICAL), doing="playing without each part")
    rows: list[SampledPart] = [
        {
            "name": name,
            "win_probability": {spec: fmean(own["won"]) for spec, own in samples[variant].items()},
            "difference": {spec: change(own, whole[spec]) for spec, own in samples[variant].items()},
        }
        for name, variant in variants.items()
        if variant in samples
    ]
    return {"tables": {spec: endings(own) for spec, own in whole.items()}, "parts": rows}
