"""Rules that are searched for, to meet several targets."""

import json
from itertools import pairwise

import pytest
from pytest import approx
from support import ROOT, assert_refused, output

import hm_envs

SMALL = {"distance": 2, "rounds": 5, "hand_size": 2, "supply_size": 1, "forecast_size": 1}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    targets = ["casual=50%", "casual=70%", "casual=30%"]
    return hm_envs.balance("mountain", rules=SMALL, target=targets, out=tmp_path_factory.mktemp("ladder"))


def test_each_rung_meets_its_target_and_is_saved(report, cli_here):
    ladder = report.data["ladder"]
    assert [(rung["name"], rung["target"]) for rung in ladder] == [("easy", 0.7), ("normal", 0.5), ("hard", 0.3)]
    for rung in ladder:
        saved = json.loads(
            output(cli_here("solve", "mountain", "--rules", report.folder / rung["rules_file"], "--json"))
        )
        casual = hm_envs.solve("mountain", rules=saved["rules"]).score("noisy:0.25").win_probability
        assert casual == approx(rung["win_probability"]) and casual == approx(rung["target"], abs=0.02)
        assert rung["rules_file"] in str(report)
    assert report.data["failures"] == []


def test_each_rung_is_a_small_change_from_the_one_before(report):
    for before, rung in pairwise(report.data["ladder"]):
        assert 0 < len(rung["step"]) <= 3
        changed = hm_envs.make_game("mountain", rules=before["rules"] | rung["step"])
        assert changed.changed_rules == rung["rules"]


@pytest.mark.slow
def test_progress_leads_out_of_rules_that_cant_be_won(tmp_path):
    rules = SMALL | {"distance": 3, "rounds": 2}
    data = hm_envs.balance("mountain", rules=rules, target="perfect=50%", out=tmp_path).data
    assert not data["variants"][0]["winnable"]
    assert data["ladder"][0]["win_probability"] == approx(0.5, abs=0.02)


@pytest.mark.slow
def test_a_ladder_for_rules_too_large_to_solve(tmp_path, own_games):
    sea_wall = ROOT / "examples" / "sea_wall.py"
    data = hm_envs.balance(sea_wall, target=["rounder=75%", "rounder=25%"], effort=1, out=tmp_path).data
    assert [rung["win_probability"] for rung in data["ladder"]] == approx([0.75, 0.25], abs=0.08)


def test_a_game_with_no_number_to_turn_is_refused(cli_here, own_games):
    orchard = f"{ROOT / 'tests' / 'published_games.py'}:FirstOrchard"
    assert_refused(cli_here("balance", orchard, "--target", "50%"), "no rule key", "--vary")
