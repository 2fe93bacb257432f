"""Balance by seeded games: against exact figures, and under rules that have none."""

import csv
import io
import json

import pytest
from pytest import approx
from report_pages import read_report
from support import ROOT, output

import hm_envs
from hm_envs.balancing.rows import variant_rows
from hm_envs.balancing.sampling import play_tables

SMALL = {"distance": 2, "rounds": 4, "hand_size": 2, "supply_size": 1}
SEARCHING = ("perfect", "noisy:0.1", "noisy:0.25", "noisy:0.5")
SEA_WALL = ROOT / "examples" / "sea_wall.py"


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    asked = {"rules": SMALL, "vary": {"rounds,gust_cost": [[1, 1], [4, 2]]}, "workers": 1}
    exact = hm_envs.balance("mountain", out=tmp_path_factory.mktemp("exact"), **asked)
    sampled = hm_envs.balance("mountain", method="sampled", effort=1, out=tmp_path_factory.mktemp("sampled"), **asked)
    return exact, sampled


def test_sampled_figures_agree_with_exact_ones(both):
    for exact, sampled in zip(*(report.data["variants"] for report in both), strict=True):
        assert (exact["method"], exact["interval"], sampled["method"]) == ("exact", None, "sampled")
        errors = [abs(sampled["win_probability"][spec] - exact["win_probability"][spec]) for spec in SEARCHING]
        assert sum(errors) / len(errors) < 0.05
        assert sampled["expected_finish"] == approx(exact["expected_finish"], abs=0.15)


def test_intervals_hold_the_exact_figures_over_many_seeds(both):
    """The figures of one seed share their deals, so they hold or fail together."""
    exact, held = both[0].data["variants"][2], []
    games = [both[0].game, both[0].game.variant(rules=exact["rules"])]
    tables = {"perfect": "random", "random": "random", "style:hasty": "style:hasty"}
    for seed in range(50):
        samples = {game: play_tables(game, tables, seed << 32, 200, 1) for game in games}
        sampled = variant_rows(games[0], games, {}, samples)[games[1]]
        for spec in ("random", "style:hasty"):
            figures = [
                (exact["win_probability"][spec], sampled["interval"][spec]),
                (exact["progress"][spec], sampled["progress_interval"][spec]),
                (exact["difference"][spec]["win_probability"], sampled["difference"][spec]["interval"]),
            ]
            held += [low <= truth <= high for truth, (low, high) in figures]
    assert 0.9 < sum(held) / len(held) < 1


def test_the_same_deals_make_a_difference_surer_than_either_figure(both):
    start, _, gusty = both[1].data["variants"]
    low, high = gusty["difference"]["style:hasty"]["interval"]
    assert high - low < start["interval"]["style:hasty"][1] - start["interval"]["style:hasty"][0]


def test_rules_that_nobody_wins_still_say_how_far_each_table_gets(both):
    exact, sampled = (report.data["variants"][1] for report in both)
    assert (exact["winnable"], sampled["winnable"]) == (False, None)
    for row in (exact, sampled):
        assert 0 < row["progress"]["random"] < row["progress"]["perfect"] < 1
    assert "no game won" in str(both[1]) and "can't be won" not in str(both[1])


def test_a_sampled_report_never_passes_search_off_as_perfect(both):
    report = both[1]
    for text in (str(report), report.to_html()):
        assert "search:1" in text and "Perfect" not in text and "is exact" not in text
    assert "about" in read_report(report.to_html())[0]
    low = report.data["variants"][0]["interval"]["random"][0]
    lines = list(csv.reader(io.StringIO(report.to_csv())))
    assert ["variants", "starting rules", "random", "win_probability_low", repr(low)] in lines


def test_only_the_variants_that_are_too_large_are_sampled(tmp_path, monkeypatch):
    monkeypatch.setenv("HM_ENVS_MEMORY", "0.02")
    asked = {"rules": {"rounds": 2}, "vary": {"rounds": [9]}, "games": 20, "effort": 1, "workers": 1, "out": tmp_path}
    data = hm_envs.balance("mountain", **asked).data
    assert ([row["method"] for row in data["variants"]], data["failures"]) == (["exact", "sampled"], [])
    low, high = data["variants"][1]["difference"]["perfect"]["interval"]
    assert 0.5 < low < high
    assert hm_envs.balance("mountain", **asked).data["jobs"] == {"done": 0, "reused": 3, "failed": 0}


def test_a_close_look_at_a_game_too_large_to_solve(cli_here, own_games):
    asked = ("--games", 60, "--effort", 1, "--table", "mix:0.5*style:rounder+0.5*random", "--json")
    data = json.loads(output(cli_here("balance", SEA_WALL, *asked)))
    (row,), endings = data["variants"], data["sampled_study"]["tables"]
    wins = row["win_probability"]
    assert wins["perfect"] > wins["noisy:0.5"] >= wins["random"] and wins["style:rounder"] > wins[data["tables"][0]]
    for spec, own in endings.items():
        assert sum(own["wins_at"].values()) == approx(wins[spec]) == approx(1 - sum(own["losses_at"].values()))
