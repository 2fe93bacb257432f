"""Scores under rules that are too large to solve."""

import json

import pytest
from pytest import approx
from support import ROOT, assert_refused, output

import hm_envs

SEA_WALL = ROOT / "examples" / "sea_wall.py"
pytestmark = pytest.mark.usefixtures("own_games")


def test_wins_are_counted_and_progress_is_given():
    report = hm_envs.bench(SEA_WALL, ["style:rounder", "random"], "self", games=400)
    rounder, random = (row.score for row in report.rows)
    assert (rounder.method, rounder.ceiling, rounder.share) == ("sampled", None, None)
    assert rounder.interval[0] < rounder.win_probability < rounder.interval[1]
    assert random.progress_interval[1] < rounder.win_probability < rounder.progress
    assert report.comparisons[0].beyond_chance
    assert "too large to solve" in str(report) and "Ceiling" not in report.to_html()
    assert json.loads(report.to_json())["results"][0]["progress"] == rounder.progress


def test_counted_wins_are_those_of_the_same_games_under_a_solution(monkeypatch):
    asked = {"rules": {"rounds": 7, "gust_cost": 2, "distance": 3}, "method": "sampled", "games": 60}
    with monkeypatch.context() as patch:
        patch.setenv("HM_ENVS_MEMORY", "0.0001")
        (counted,) = hm_envs.bench("mountain", "style:hasty", "random", **asked).rows
    (solved,) = hm_envs.bench("mountain", "style:hasty", "random", **asked).rows
    assert (counted.score.ceiling, solved.score.ceiling > 0) == (None, True)
    assert (counted.score.win_probability, counted.score.pace) == approx(
        (solved.score.plain_win_rate, solved.score.pace)
    )


def test_agents_that_never_win_are_compared_by_how_far_they_get():
    report = hm_envs.bench(SEA_WALL, ["style:rounder", "random"], "self", rules={"rounds": 3}, games=100)
    assert (report.comparisons[0].measure, report.comparisons[0].beyond_chance) == ("progress", True)
    assert "no game was won, and style:rounder scores highest" in " ".join(str(report).split())


def test_games_with_search_are_jobs_that_are_saved(tmp_path):
    def score(**where):
        return hm_envs.bench(SEA_WALL, "search:1", "style:rounder", games=12, **where).rows[0].score

    here, elsewhere = score(workers=1), score(results=tmp_path)
    (saved,) = (tmp_path / "results").iterdir()
    written = saved.stat().st_mtime_ns
    assert here == elsewhere == score(results=tmp_path)
    assert saved.stat().st_mtime_ns == written


def test_the_exact_method_still_refuses(cli_here):
    asked = ("bench", SEA_WALL, "--agent", "random", "--partner", "self")
    assert_refused(cli_here(*asked, "--method", "exact"), "too large")
    assert json.loads(output(cli_here(*asked, "--json")))["solved"] is False
