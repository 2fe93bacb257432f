"""Grids of variants, targets, and what happens when jobs are repeated or fail."""

import json
import re
import shutil

import pytest
from pytest import approx
from report_pages import read_report
from support import assert_refused, output, run, script

import hm_envs

GRID = ("balance", "mountain", "--set", "distance=2", "--set", "rounds=4", "--json")
VARY = ("--vary", "rounds=1,3..4,12", "--vary", "Gust cost = 1, 3")


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    return folder, json.loads(output(run(script("hm-envs"), *GRID, *VARY, cwd=folder)))


@pytest.fixture
def again(grid, tmp_path, cli_here):
    """The same grid, asked for where its results already are."""
    shutil.copytree(grid[0], tmp_path, dirs_exist_ok=True)
    return lambda *more: json.loads(output(cli_here(*GRID, *VARY, *more)))


def test_a_grid_compares_each_variant_with_the_starting_rules(grid):
    rows = grid[1]["variants"]
    assert [(row["name"], row["changes"], row["winnable"]) for row in rows] == [
        ("starting rules", 0, True),
        ("rounds=1", 1, False),
        ("rounds=1 gust_cost=3", 2, False),
        ("rounds=3", 1, True),
        ("rounds=3 gust_cost=3", 2, True),
        ("gust_cost=3", 1, True),
    ]
    for row in rows:
        solution = hm_envs.solve("mountain", rules=row["rules"])
        assert row["expected_finish"] == approx(solution.expected_finish)
        for spec in ("perfect", "noisy:0.25", "random", "style:hasty"):
            assert row["win_probability"][spec] == approx(solution.score(spec).win_probability)


def test_an_impossible_variant_is_named_and_an_unwinnable_one_is_reported(grid):
    assert [row["name"] for row in grid[1]["skipped"]] == ["rounds=12 gust_cost=1", "rounds=12 gust_cost=3"]
    page = (grid[0] / "reports/balance-mountain-1/report.html").read_text(encoding="utf-8")
    assert "more than the 9 weather cards" in page and "can&#x27;t be won" in page


def test_each_variant_is_saved_as_a_rules_file(grid, cli_here):
    for row in grid[1]["variants"]:
        file = grid[0] / "reports/balance-mountain-1" / row["rules_file"]
        assert json.loads(output(cli_here("solve", "mountain", "--rules", file, "--json")))["rules"] == row["rules"]
    scored = cli_here("bench", "mountain", "--rules", file, "--agent", "random", "--partner", "self", "--json")
    assert json.loads(output(scored))["results"][0]["win_probability"] == approx(row["win_probability"]["random"])


def test_a_target_lists_the_fewest_changes_that_come_near(grid, again):
    wins = {row["name"]: row["win_probability"]["perfect"] for row in grid[1]["variants"]}
    # Both are near, and the one with two changes is nearer.
    assert 0 < wins["rounds=3"] - wins["rounds=3 gust_cost=3"] < 0.2
    found = again("--target", "perfect=0")
    assert [row["name"] for row in found["target"]["closest"][:3]] == [
        *("rounds=1", "rounds=1 gust_cost=3", "rounds=3 gust_cost=3")
    ]
    assert found["jobs"] == {"done": 0, "reused": 6, "failed": 0}
    for text in ("60%", "noisy:0.25=0.6", "Noisy:.25 = 60", "60,0 %", "Slips 1 in 4=60%", "Casual=60%", "slips 25%=60"):
        target = again("--target", text)["target"]
        assert (target["table"], target["win_probability"]) == ("noisy:0.25", 0.6)
        off = [abs(row["off_by"]) for row in target["closest"]]
        assert off[0] == approx(min(abs(row["win_probability"]["noisy:0.25"] - 0.6) for row in found["variants"]))


def test_a_target_takes_a_style_by_its_title_and_names_files_that_open(grid, again, cli_here, tmp_path):
    assert again("--target", "Hasty=50%")["target"]["table"] == "style:hasty"
    printed = output(cli_here(*GRID[:-1], *VARY, "--target", "60%"))
    assert (tmp_path / re.search(r"\S+\.toml", printed)[0]).is_file()


def test_each_of_several_targets_is_answered(grid, again, cli_here):
    found = again("--target", "perfect=0", "--target", "casual=100%", "--target", "perfect=0%")
    assert [(each["table"], each["closest"][0]["name"]) for each in found["targets"]] == [
        *(("perfect", "rounds=1"), ("noisy:0.25", "starting rules"))
    ]
    printed = output(cli_here(*GRID[:-1], *VARY, "--target", "perfect=0", "--target", "casual=100%"))
    assert re.findall(r"Closest to the target: (.*)", printed) == ["Perfect wins 0%", "Slips 1 in 4 wins 100%"]


def test_a_rerun_does_only_what_is_missing_or_damaged(grid, again, warned, tmp_path):
    gone, edited, *_ = sorted((tmp_path / "reports/results").iterdir())
    gone.unlink()
    edited.write_text(edited.read_text().replace('"perfect": ', '"perfect": -1e-9, "was": '))
    found = again()
    assert any(edited.name in text and "damaged" in text for text in warned)
    assert (found["variants"], found["jobs"]) == (grid[1]["variants"], {"done": 2, "reused": 4, "failed": 0})
    assert (tmp_path / "reports/balance-mountain-2/report.html").is_file()


def test_a_variant_too_large_to_solve_fails_alone_if_only_exact_figures_will_do(cli):
    tiny, exact = {"HM_ENVS_MEMORY": "0.02"}, ("balance", "mountain", "--method", "exact")
    result = cli(*exact, "--set", "rounds=2", "--vary", "rounds=9", "--json", env=tiny)
    found = json.loads(result.stdout)
    assert (result.returncode, [row["rules"] for row in found["variants"]]) == (1, [{"rounds": 2}])
    assert [(row["job"], "too large" in row["message"]) for row in found["failures"]] == [("rounds=9", True)]
    assert_refused(cli(*exact, env=tiny), "too large", "HM_ENVS_MEMORY")


def test_lists_and_keys_that_move_together(cli_here):
    rules = ("--set", "spans=2", "--set", "actions_per_day=2", "--set", "windows=teaching", "--json")
    vary = ("--vary", "commitments=[0,0,0,0,6]", "--vary", "depot_stone,depot_timber=[2,6],[8,8]")
    found = json.loads(output(cli_here("balance", "bridge", *rules, *vary)))
    assert [row["name"] for row in found["variants"]][1:] == ["commitments=[0,0,0,0,6] depot_stone=2 depot_timber=6"]
    assert "depot_capacity" in found["skipped"][0]["reason"]
    assert_refused(cli_here("balance", "bridge", "--vary", "commitments=0,1,0,4,6"), "commitments=[0,2,0,4,6]")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--vary", "rounds=1..9", "--vary", "distance=1..9", "--vary", "rest_gain=1..9"), ("729", "limit of 500")),
        (("--vary", "rounds=1..999999999"), ("at most 500",)),
        (("--vary", "ronds=7,8"), ("did you mean 'rounds'",)),
        (("--vary", "rounds=7-9"), ("rounds=6..9", "'7-9'")),
        (("--vary", "rounds=7,8,rest_gain=2,3"), ("a --vary of its own",)),
        (("--set", "rounds=7,8"), ("use --vary",)),
        (("--vary", "rounds"), ("KEY=A,B",)),
        (("--vary", "rounds="), ("no value",)),
        (("--vary", "rounds=7", "--vary", "Rounds=8"), ("twice",)),
        (("--vary", "rounds,distance=7,8"), ("in brackets",)),
        (("--vary", "players=2,3"), ("player count",)),
        (("--method", "exakt"), ("did you mean 'exact'",)),
        (("--games", "1"), ("games", "from 2")),
        (("--effort", "0"), ("effort", "from 1")),
        (("--method", "sampled", "--advice", "1"), ("advice", "solved")),
        (tuple(f"--target={rate}%" for rate in range(13)), ("limit of 12",)),
        (("--vary", "rounds=8", "--target", "noisy:0.25=160%"), ("win rate",)),
        (("--vary", "rounds=8", "--target", "temmate=60%"), ("unknown table",)),
        (("--workers", "0"), ("workers",)),
        (("--cluster", "nowhere"), ("tcp://",)),
        (("--cluster", "tcp://127.0.0.1:1", "--workers", "2"), ("its own",)),
    ],
)
def test_a_bad_question_is_refused_before_any_work(cli_here, tmp_path, arguments, words):
    assert_refused(cli_here("balance", "mountain", *arguments), *words)
    assert not list(tmp_path.iterdir())


def test_a_result_of_a_later_version_costs_only_its_variant(grid, again, cli_here, tmp_path):
    (later := next((tmp_path / "reports/results").iterdir())).write_text('{"format": 2}')
    result = cli_here(*GRID, *VARY)
    found = json.loads(result.stdout)
    assert (result.returncode, len(found["variants"]), later.read_text()) == (1, 5, '{"format": 2}')
    assert later.name in found["failures"][0]["message"]


def test_the_page_answers_at_a_glance_and_leaves_losses_out_of_the_finish(grid):
    page = (grid[0] / "reports/balance-mountain-1/report.html").read_text(encoding="utf-8")
    easiest = grid[1]["variants"][0]["win_probability"]["noisy:0.25"]
    assert f"win from 0% (rounds=1) to {easiest:.2%} (starting rules)" in read_report(page)[0]
    row = grid[1]["variants"][3]
    lost = 1 - row["win_probability"]["perfect"]
    won_in = (row["expected_finish"] - 4 * lost) / (1 - lost)
    assert f"{won_in:.2f}" != f"{row['expected_finish']:.2f}"
    assert f"round {won_in:.2f}" in re.search(r">rounds=3</td>.*", page)[0]
