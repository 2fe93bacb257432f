"""Reports, transcripts and rules files of format 1 keep their meaning."""

import itertools
import json
import shutil

import pytest
from support import SAMPLES, assert_refused, assert_still_says, contents, output

import hm_envs

RULES = {"distance": 1, "rounds": 3, "hand_size": 1, "supply_size": 1, "forecast_size": 1}
VARYING = {"hm_envs", "mistakes", "jobs"}  # a version, ties, and what was reused


def model(prompt):
    raise RuntimeError("every answer is in the transcript")


model.version = "sample"


def test_a_stored_transcript_gives_its_report_with_no_call(tmp_path, monkeypatch):
    monkeypatch.setattr("__main__.model", model, raising=False)
    shutil.copytree(SAMPLES / "bench", tmp_path, dirs_exist_ok=True)
    agents = {"model": "text:__main__:model", "hasty": "style:hasty"}
    report = hm_envs.bench("mountain", agents, "self", rules=RULES, games=2, transcripts=tmp_path, resume=True)
    assert not report.pending
    assert_still_says(json.loads(report.to_json()), json.loads((tmp_path / "report.json").read_text()), VARYING)


def test_a_balance_report_keeps_its_keys(tmp_path):
    findings = hm_envs.balance("mountain", rules=RULES, vary={"rounds": [4]}, target="60%", out=tmp_path)
    assert_still_says(
        json.loads(findings.to_json()), json.loads((SAMPLES / "balance/report.json").read_text()), VARYING
    )


def test_a_stored_rules_file_opens(cli_here):
    solved = json.loads(output(cli_here("solve", "mountain", "--rules", SAMPLES / "rules.toml", "--json")))
    assert solved["rules"] == RULES | {"rounds": 4}


@pytest.mark.parametrize(("held", "asked"), list(itertools.permutations(("bench", "balance", "sweep"), 2)))
def test_a_report_is_never_replaced_by_one_of_another_kind(cli_here, tmp_path, held, asked):
    folder = shutil.copytree(SAMPLES / held, tmp_path / "out")
    before = contents(folder)
    given = {
        "bench": ("mountain", "--agent", "random"),
        "balance": ("mountain",),
        "sweep": (SAMPLES / "sweep/sweep.toml",),
    }
    assert_refused(cli_here(asked, *given[asked], "--out", folder), "another kind")
    assert contents(folder) == before


def test_a_benchmark_keeps_the_report_that_it_replaces(tmp_path):
    earlier = shutil.copy(SAMPLES / "bench/report.json", tmp_path / "report.json")
    hm_envs.bench("mountain", "random", "self", rules=RULES).save(tmp_path)
    assert (tmp_path / "previous/report-1/report.json").read_bytes() == (SAMPLES / "bench/report.json").read_bytes()
    assert json.loads(earlier.read_text())["agents"] == {"random": "random"}
