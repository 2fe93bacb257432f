"""Sweeps on this machine."""

import copy
import csv
import dataclasses
import json
import re
import shutil

import pytest
from PIL import Image
from pytest import approx
from report_pages import read_report
from support import ROOT, SAMPLES, assert_refused, contents, output, run, script

import hm_envs

SWEEP = """
game = "mountain"
seeds = [3, 1]
score = ["self", "noisy:0.25"]
steps = 512
checkpoint_steps = 256
envs = 16
rollout_steps = 16
batch_size = 128

[rules]
distance = 1

[recipes."=<small>"]
config = "small.toml"

[recipes.broken]
partners = ["nobody"]

[vary]
rounds = [3, 12]
"""


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "trial.toml").write_text(SWEEP.replace("\n", "\r\n"), encoding="utf-8-sig", newline="")
    (folder / "small.toml").write_text("hidden = [8]\nsteps = 1_000_000\n")
    result = run(script("hm-envs"), "sweep", "trial.toml", "--json", cwd=folder)
    assert result.returncode == 1, result.stderr
    return folder, json.loads(result.stdout)


def test_each_run_is_what_train_gives_and_is_scored_exactly(swept, tmp_path):
    folder, data = swept[0] / "sweeps/trial", swept[1]
    assert [(run["name"], run["seed"], run["steps"]) for run in data["runs"]] == [
        ("=<small> rounds=3", seed, 512) for seed in (3, 1)
    ]
    solution = hm_envs.solve("mountain", rules={"distance": 1, "rounds": 3})
    for each in data["runs"]:
        policy = folder / each["policy"]
        assert each["scores"]["self"]["win_probability"] == approx(solution.score(policy).win_probability)
        assert each["scores"]["noisy:0.25"]["share"] == approx(solution.score(policy, "noisy:0.25").share)
    assert hm_envs.train(policy.with_name("settings.toml"), tmp_path).policy.read_bytes() == policy.read_bytes()


def test_seeds_are_summed_up_with_intervals(swept):
    folder, (group,) = swept[0] / "sweeps/trial", swept[1]["groups"]
    low, high = sorted(run["win_rate"] for run in swept[1]["runs"])
    assert [point["steps"] for point in group["curve"]] == [256, 512] and low < high
    last = group["curve"][-1]["win_rate"]
    assert (last["value"], last["seeds"]) == (approx((low + high) / 2), 2)
    assert 0 <= last["interval"][0] < low and high < last["interval"][1] <= 1
    assert len(Image.open(folder / "curves.png").getcolors(1 << 24)) > 10
    assert "=&lt;small&gt;" in (folder / "report.html").read_text(encoding="utf-8")
    with (folder / "report.csv").open(encoding="utf-8") as file:
        assert [(line["name"], line["partner"]) for line in csv.DictReader(file)][:2] == [
            ("'=<small> rounds=3", partner) for partner in ("self", "noisy:0.25")
        ]


def test_failed_runs_and_impossible_variants_are_reported_beside_the_rest(swept):
    assert [row["job"] for row in swept[1]["failures"]] == ["broken rounds=3, seed 1", "broken rounds=3, seed 3"]
    assert all("unknown agent 'nobody'" in row["message"] for row in swept[1]["failures"])
    assert [row["name"] for row in swept[1]["skipped"]] == ["=<small> rounds=12", "broken rounds=12"]


def test_another_partner_to_score_beside_costs_no_training(swept, tmp_path, cli_here):
    shutil.copytree(swept[0], tmp_path, dirs_exist_ok=True)
    text = SWEEP.replace('[recipes.broken]\npartners = ["nobody"]', "").replace('"=<small>"', "renamed")
    (tmp_path / "trial.toml").write_text(text.replace('"noisy:0.25"', '"own/a.py:Mine"').replace("[3, 1]", "[1]"))
    # The partner's code is spread over a module and a package beside it.
    (tmp_path / "own/parts").mkdir(parents=True)
    (tmp_path / "own/a.py").write_text("from helper import ByPriority as Mine")
    (tmp_path / "own/helper.py").write_text("import parts\nByPriority = parts.ByPriority")
    (tmp_path / "own/parts/__init__.py").write_text("from .inner import ByPriority")
    shutil.copy(ROOT / "agents/by_priority.py", tmp_path / "own/parts/inner.py")
    result = cli_here("sweep", "trial.toml")
    assert "Share beside own/a.py:Mine" in output(result) and "renamed" in result.stdout
    assert json.loads((tmp_path / "sweeps/trial/report.json").read_text())["jobs"] == {
        "done": 1,
        "reused": 1,
        "failed": 0,
    }


def test_a_stored_sweep_of_format_1_opens_whole(tmp_path):
    shutil.copytree(SAMPLES / "sweep", tmp_path, dirs_exist_ok=True)
    before = json.loads((tmp_path / "report.json").read_text())
    after = hm_envs.sweep(tmp_path / "sweep.toml", tmp_path).data
    assert after["jobs"] == {"done": 0, "reused": 2, "failed": 0}
    assert (after["runs"], after["groups"]) == (before["runs"], before["groups"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seeds = 2", ("game is missing",)),
        ('game = "mountain"\nsede = 2', ("unknown key 'sede'",)),
        ('game = "mountain"\nseed = 2', ("takes seeds",)),
        ('game = "mountain"\nseeds = 0', ("seeds", "count")),
        ('game = "mountain"\nseeds = "2"', ("seeds", "count", "not '2'")),
        ('game = "mountain"\nhidden = 64', ("hidden", "should be a list, not 64")),
        ('game = "mountain"\nseeds = 600\n[vary]\nrounds = [7, 8]', ("1,200 runs", "1,000")),
        ('game = "mountain"\n[vary]\nrounds = 7', ("rounds", "list")),
        ('game = "mountain"\n[vary.rules]\nrounds = [12]', ("weather cards",)),
        ('game = "mountain"\n[vary]\nlearning_rat = [0.1]', ("did you mean 'learning_rate'",)),
        ('game = "mountain"\n[vary]\nlearning_rate = [0.1, -1]', ("learning_rate=-1", "greater than 0")),
        ('game = "mountain"\n[recipes.a]\nconfig = "gone.toml"', ("gone.toml",)),
        ('game = "mountain"\nstart_from = "gone.safetensors"', ("gone.safetensors",)),
        ('[recipes.a]\ngame = "mountain"\n[recipes.b]\ngame = "bridge"', ("one game",)),
        ('format = 2\ngame = "mountain"', ("upgrade",)),
    ],
)
def test_a_bad_file_is_refused_before_any_work(cli_here, tmp_path, text, words):
    (tmp_path / "bad.toml").write_text(text)
    assert_refused(cli_here("sweep", "bad.toml"), *words)
    assert not (tmp_path / "sweeps").exists()


@pytest.fixture
def rerun(swept, tmp_path, cli_here):
    """The finished sweep without its broken recipe: its first run's folder, and a way to run it again."""
    shutil.copytree(swept[0], tmp_path, dirs_exist_ok=True)
    (tmp_path / "trial.toml").write_text(SWEEP.replace('[recipes.broken]\npartners = ["nobody"]', ""))
    folder = tmp_path / "sweeps/trial"

    def again():
        before = contents(folder / "runs")
        result = cli_here("sweep", "trial.toml", "--json")
        assert contents(folder / "runs") == before
        return result.returncode, json.loads(result.stdout)

    return (folder / swept[1]["runs"][0]["policy"]).parent, again


@pytest.mark.parametrize("fault", ["missing", "damaged", "trained further"])
def test_a_changed_run_folder_is_named_and_left_alone(swept, rerun, fault):
    policy = rerun[0] / "policy.safetensors"
    if fault == "trained further":
        hm_envs.train(rerun[0], resume=True, steps=768)
    elif fault == "damaged":
        policy.write_bytes(policy.read_bytes()[:-9])
    else:
        policy.unlink()
    code, data = rerun[1]()
    (failure,) = data["failures"]
    assert (code, data["runs"], failure["job"]) == (1, swept[1]["runs"][1:], "=<small> rounds=3, seed 3")
    assert rerun[0].name in failure["message"]


def test_a_damaged_result_is_read_again_from_its_run_folder(swept, rerun, warned, tmp_path):
    gone, damaged = (tmp_path / "sweeps/trial/results").glob("train-*")
    gone.unlink()
    damaged.write_text("{")
    code, data = rerun[1]()
    assert any(damaged.name in text and "damaged" in text for text in warned)
    assert (code, data["runs"], data["jobs"]["done"]) == (0, swept[1]["runs"], 0)


def test_a_result_of_a_later_version_costs_only_its_run(rerun, tmp_path):
    later, _ = (tmp_path / "sweeps/trial/results").glob("train-*")
    later.write_text('{"format": 2}')
    code, data = rerun[1]()
    assert (code, len(data["runs"]), later.read_text()) == (1, 1, '{"format": 2}')
    assert "upgrade" in data["failures"][0]["message"]


def test_a_report_that_a_rerun_changes_is_kept_once(swept, rerun, tmp_path):
    rerun[1]()
    rerun[1]()
    (kept,) = (tmp_path / "sweeps/trial/previous").iterdir()
    assert json.loads((kept / "report.json").read_text()) == swept[1]
    assert "broken" in (kept / "report.html").read_text(encoding="utf-8")


def test_the_page_names_the_best_recipe_under_each_set_of_rules(swept, tmp_path):
    def group(label, rounds, low, value, high):
        made = copy.deepcopy(swept[1]["groups"][0]) | {"label": label, "name": f"{label} {rounds}"}
        made["scores"]["self"]["win_probability"] = {"value": value, "interval": [low, high], "seeds": 2}
        for wins in (value - (high - low) / 200, value + (high - low) / 200) if rounds == 3 else (low, high):
            runs.append(copy.deepcopy(swept[1]["runs"][0]) | {"name": made["name"]})
            runs[-1]["scores"]["self"]["win_probability"] = wins
        return made | {"rules": {"rounds": rounds}}

    runs = []
    groups = [group("narrow", 3, 2.5e-6, 0.005, 0.01), group("wide learning_rate=0.0003", 3, 0.2, 0.3, 0.4)]
    groups += [group("narrow", 4, 0.7, 0.8, 0.9), group("wide learning_rate=0.0003", 4, 0.6, 0.7, 0.8)]
    stored = hm_envs.sweep(SAMPLES / "sweep/sweep.toml", shutil.copytree(SAMPLES / "sweep", tmp_path / "stored"))
    report = dataclasses.replace(stored, data=swept[1] | {"groups": groups, "runs": runs})
    assert report.compare("narrow 4", "wide learning_rate=0.0003 4").difference == pytest.approx(0.1)
    assert read_report(report.to_html())[0] == (
        "Best with rounds=3 is wide learning_rate=0.0003, winning 30.00% [20.00%, 40.00%] of games in every seat, "
        "a lead that is beyond chance. "
        "Best with rounds=4 is narrow, winning 80.00% [70.00%, 90.00%] of games in every seat, "
        "though the seeds can't tell that from the next."
    )
    assert re.findall(r"(\w+).*\(best\) +(\S+)", str(report)) == [("wide", "rounds=3"), ("narrow", "rounds=4")]
    assert "[<0.01%, 1.00%]" in str(report)
