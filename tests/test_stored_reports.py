"""Reports, transcripts and rules files of format 1 keep their meaning."""

import json
import shutil

from support import SAMPLES, assert_still_says, output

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
