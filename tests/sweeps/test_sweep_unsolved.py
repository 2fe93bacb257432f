"""Training, alone and in a sweep, under rules that are too large to solve."""

import csv

import pytest
from support import ROOT

import hm_envs

SEA_WALL = ROOT / "examples" / "sea_wall.py"
pytestmark = pytest.mark.usefixtures("own_games")


def test_a_sweep_trains_and_scores_by_games_and_gives_progress(tmp_path):
    hm_envs.make_game(SEA_WALL)
    (tmp_path / "sweep.toml").write_text('game = "sea_wall"\nseeds = 1\nsteps = 8192\nscore = ["self", "random"]\n')
    report = hm_envs.sweep(tmp_path / "sweep.toml", tmp_path / "out")
    assert report.data["failures"] == []
    (run,) = report.data["runs"]
    for score in run["scores"].values():
        assert (score["method"], score["share"]) == ("sampled", None)
        assert score["win_probability"] < score["progress"] < 1
    assert "Progress in every seat" in str(report) and "Share" not in str(report)
    (point,) = csv.DictReader((report.folder / run["policy"]).with_name("curve.csv").read_text().splitlines())
    assert float(point["progress"]) == pytest.approx(run["scores"]["self"]["progress"], abs=0.04)


def test_guidance_says_that_it_needs_the_solver(tmp_path):
    with pytest.raises(hm_envs.TooLargeError, match="guidance needs the solver"):
        hm_envs.train(SEA_WALL, tmp_path / "run", guidance=True)
