"""The compact table, and charts as files."""

import pytest

import hm_envs

RULES = {"rounds": 5, "distance": 3}


@pytest.fixture(scope="module")
def report():
    agents = {"best": "perfect", "shaky": ["noisy:0.1", "noisy:0.2", "noisy:0.3"]}
    return hm_envs.bench("mountain", agents, ["self", "noisy:0.5", "habits"], players=2, rules=RULES)


def test_one_table_has_a_row_for_each_agent_or_recipe(report):
    heading, best, shaky = (
        line.split(" & ") for line in report.to_latex("Agents by partners").splitlines() if "&" in line
    )
    assert heading[:2] == ["Agent", "alone"] and heading[-1].startswith("habits, 2p") and shaky[0] == "shaky"
    solution = hm_envs.solve(report.game)
    assert best[1] == f"{100 * solution.win_probability:.1f}\\%"
    assert best[2] == f"{100 * solution.score('perfect', 'noisy:0.5').share:.1f}\\%"


@pytest.mark.parametrize(("kind", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89PNG")])
def test_charts_are_saved_and_replace_only_our_own(report, tmp_path, kind, start):
    files = report.save_charts(tmp_path / "figures", kind)
    assert files[0].name == f"in-every-seat.{kind}" and all(file.read_bytes().startswith(start) for file in files)
    assert report.save_charts(tmp_path / "figures", kind) == files
    files[-1].write_bytes(b"my own")
    with pytest.raises(hm_envs.SettingsError, match="not one of our charts"):
        report.save_charts(tmp_path / "figures", kind)
    assert files[-1].read_bytes() == b"my own"
