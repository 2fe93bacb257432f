"""Paired differences, performance profiles, and the forms that a paper needs."""

import json
import re
import runpy
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support import EASY, ROOT, output

import hm_envs
from hm_envs.evaluation.statistics import Figure, paired, spread

GAME = hm_envs.make_game("mountain", 2, EASY["mountain"])
RECIPES = {"steady": ["noisy:0.05", "noisy:0.1", "noisy:0.15"], "a_&%[b]": ["noisy:0.7", "noisy:0.8", "noisy:0.95"]}


def figures(values):
    return [[Figure(value) for value in seed] for seed in values]


@pytest.fixture(scope="module")
def recipes():
    return hm_envs.bench(GAME, RECIPES, ["self", "noisy:0.25", "noisy:0.5", "random"])


def test_the_interval_covers_the_exact_difference_in_about_95_runs_of_100():
    agents, partners = ["noisy:0.3", "random"], ["noisy:0.25", "noisy:0.5"]
    exact = hm_envs.bench(GAME, agents, partners).compare(*agents)
    assert (exact.interval, exact.beyond_chance, exact.tables, exact.measure) == (None, True, 2, "share")
    # One long run, cut into 100 short ones. benchmarks/paired_coverage.py makes whole runs, at far more cost.
    report, covered = hm_envs.bench(GAME, agents, partners, method="sampled", games=10_000), 0
    for start in range(0, 10_000, 100):
        parts = [row.score.results[start : start + 100] for row in report.rows]
        rows = [
            replace(row, score=replace(row.score, results=part, win_probability=np.mean(part)))
            for row, part in zip(report.rows, parts, strict=True)
        ]
        low, high = replace(report, rows=rows).compare(*agents).interval
        covered += low <= exact.difference <= high
    assert 90 <= covered <= 99


def test_luck_that_both_share_cancels_and_a_deal_counts_once_however_many_tables_play_it():
    luck, edge = np.random.default_rng(0).random((2, 1000)) / 2
    better, worse = (Figure(results.mean(), results) for results in (luck + edge, luck))
    expected = stats.ttest_rel(luck + edge, luck).confidence_interval()
    assert paired([[better]], [[worse]]).interval == pytest.approx(expected, abs=5e-4)
    assert paired([[better] * 5], [[worse] * 5]).interval == pytest.approx(paired([[better]], [[worse]]).interval)


def test_training_seeds_give_welchs_interval_and_mann_and_whitneys_probability():
    rng = np.random.default_rng(0)
    own, other = rng.random((5, 3)).round(1), rng.random((4, 3)).round(1)
    found = paired(figures(own), figures(other))
    welch = stats.ttest_ind(own.mean(axis=1), other.mean(axis=1), equal_var=False)
    assert (found.interval, found.beyond_chance) == (pytest.approx(welch.confidence_interval()), welch.pvalue < 0.05)
    assert found.probability_of_improvement == pytest.approx(stats.mannwhitneyu(own, other).statistic.mean() / 20)
    assert found.improvement_interval[0] < found.probability_of_improvement < found.improvement_interval[1]


def test_partners_are_resampled_only_within_their_group():
    apart = spread([np.full((1, 3, 1), 0.2), np.full((1, 1, 1), 1.0)])
    assert (apart.mean, *apart.mean_interval) == pytest.approx([0.4] * 3)
    assert [apart.profile[place][:2] for place in (19, 20, 100)] == [(0.19, 1), (0.2, 0.25), (1, 0)]
    mixed = spread([np.array([[[0.2], [0.2], [0.2], [1.0]]])])
    assert mixed.mean_interval[0] < 0.3 < 0.5 < mixed.mean_interval[1]


def test_a_report_compares_recipes_and_says_whether_it_is_chance(recipes):
    frame = recipes.to_frame()
    assert frame["win_probability"].tolist() == pytest.approx([row.score.win_probability for row in recipes.rows])
    means = frame[frame["group"] == "noisy"].groupby(frame["agent"].str.partition("#")[0], sort=False)["share"].mean()
    found = recipes.compare(*RECIPES, group="noisy")
    assert found.difference == pytest.approx(means.iloc[0] - means.iloc[1])
    assert (found.seeds, found.probability_of_improvement) == ((3, 3), 1)
    assert recipes.compare(*reversed(RECIPES), group="noisy").difference == -found.difference
    assert "The difference is beyond chance" in recipes.to_html()
    data = json.loads(recipes.to_json())
    assert [each["group"] for each in data["comparisons"]] == ["self", "noisy", "other"]
    assert [(each["seeds"], each["partners"]) for each in data["profiles"]] == [(3, 3)] * 2
    with pytest.raises(hm_envs.SettingsError, match="steady"):
        recipes.compare("stedy", "steady#1")
    with pytest.raises(hm_envs.SettingsError, match="self, noisy, other"):
        recipes.compare(*RECIPES, group="test")


@pytest.mark.parametrize(("method", "words"), [("sampled", "could be chance"), ("exact", "exactly level")])
def test_an_agent_does_not_beat_itself(method, words):
    report = hm_envs.bench(GAME, {"a": "random", "b": "random"}, "self", method=method)
    assert words in " ".join(str(report).split())


def test_latex_keeps_names_as_text(recipes, cli_here, tmp_path):
    table = recipes.to_latex("paired differences")
    rows = [line for line in table.splitlines() if line.endswith(r"\\")]
    assert [len(re.findall(r"(?<!\\)&", row)) for row in rows] == [6] * 4
    assert r"a\_\&\%{[}b]" in rows[1]
    assert not re.search(r"(?<!\\)[%#_]", recipes.to_latex())
    with pytest.raises(hm_envs.SettingsError, match="Paired differences"):
        recipes.to_latex("differences of pairs")
    small = ("--set", "distance=1", "--set", "rounds=3", "--partner", "self")
    output(cli_here("bench", "mountain", "--agent", "random", *small, "--latex", "tables.tex"))
    assert r"\toprule" in (tmp_path / "tables.tex").read_text()


@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_intervals_over_few_seeds_cover_the_truth(seeds):
    """Through a report, with each seed's exact scores beside two partners replaced by simulated ones."""
    report = hm_envs.bench(GAME, {"mine": [f"noisy:0.{n + 1}" for n in range(seeds)]}, ["noisy:0.25", "noisy:0.5"])
    rng, runs, covered = np.random.default_rng(0), 1000, 0
    for _ in range(runs):
        shares = (rng.normal(0.7, 0.05, (seeds, 1)) + rng.normal([-0.02, 0.02], 0.01, (seeds, 2))).ravel()
        scores = [
            replace(row.score, win_probability=share, ceiling=1) for row, share in zip(report.rows, shares, strict=True)
        ]
        rows = [replace(row, score=score) for row, score in zip(report.rows, scores, strict=True)]
        low, high = replace(report, rows=rows).seed_summaries[0].interval
        covered += low <= 0.7 <= high
    assert 0.93 <= covered / runs <= 0.99


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_intervals_over_few_seeds_cover_the_truth_for_skewed_scores(seeds):
    script = runpy.run_path(str(ROOT / "benchmarks/seed_coverage.py"))
    for draw in script["SCORES"].values():
        assert min(script["coverage"](draw, seeds, 4000)[:2]) >= 0.93


def test_seeds_that_agree_leave_doubt():
    assert paired(figures([[0.6]] * 3), figures([[0.5]] * 3)).interval[0] < 0
    assert paired(figures([[0.9], [0.8], [0.7]]), figures([[0.3], [0.2], [0.1]])).improvement_interval[0] < 0.5
    few = spread([np.array([0.5, 0.6, 0.7]).reshape(3, 1, 1)])
    for low, high in (few.mean_interval, few.interquartile_interval):
        assert low < 0.5 and high > 0.7


def test_runs_of_one_seed_count_once(tmp_path):
    tiny = {"rules": EASY["mountain"], "hidden": [4], "envs": 16, "rollout_steps": 8, "batch_size": 64, "exact": False}
    runs = [
        hm_envs.train("mountain", tmp_path / f"{seed}-{steps}", seed=seed, steps=steps, **tiny).policy
        for seed, steps in ((0, 128), (0, 1024), (1, 128))
    ]
    report = hm_envs.bench(GAME, {"one": runs[:2], "two": runs, "copies": ["noisy:0.5", "noisy:0.50"]}, "self")
    assert [(each.agent, each.seeds) for each in report.seed_summaries] == [("two", 2)]
    assert [each.seeds for each in report.comparisons] == [(1, 2), (1, 1)]
    assert report.compare("one", "copies").interval is None
    assert "count only one#1" in " ".join(str(report).split())


def test_a_recipe_has_one_interquartile_mean_and_it_is_rliables():
    report = hm_envs.bench(GAME, {"mine": ["noisy:0.1", "noisy:0.3", "random"]}, ["noisy:0.25", "noisy:0.5"])
    expected = stats.trim_mean([row.score.share for row in report.rows], 0.25)
    assert [each.interquartile_mean for each in (*report.seed_summaries, *report.profiles)] == pytest.approx(
        [expected] * 2
    )


def test_perfects_share_is_of_the_silent_ceiling_and_beside_the_partner_that_its_row_names():
    game, partners = hm_envs.make_game("mountain", 2, {"distance": 2, "rounds": 4}), ["style:fussy", "style:hasty"]
    silent, advised = (hm_envs.bench(game, "random", partners, advice=pieces) for pieces in (0, 1))
    assert any(a.score.ceiling < b.score.ceiling for a, b in zip(silent.rows, advised.rows, strict=True))
    assert [row.perfect_share for row in advised.rows] == pytest.approx([row.perfect_share for row in silent.rows])

    shares = ((0.2, 0.987), (0.4, 0.123))  # the agent's and perfect's
    rows = [
        replace(row, perfect_share=perfects, score=replace(row.score, win_probability=own, ceiling=1))
        for row, (own, perfects) in zip(silent.rows, shares, strict=True)
    ]
    line = next(line for line in replace(silent, rows=rows).to_latex().splitlines() if "other (2)" in line)
    assert re.search(r"20[.0]*\\% & 98\.70*\\% & style:fussy", line), line
