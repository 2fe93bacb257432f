"""`hm-envs bench`, and what it prints and writes."""

import base64
import csv
import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from report_pages import read_report
from support import assert_refused, output

import hm_envs

RULES = {"distance": 2, "rounds": 3}
SMALL = ("bench", "mountain", "--players", 2, "--set", "distance=2", "--set", "rounds=3")
FILES = ["report.csv", "report.html", "report.json"]
AGENTS = """
class Raises:
    def __init__(self, game):
        print("loading")

    def act(self, observation, mask):
        raise ValueError("<script>[red]\\x1b[2J")
"""


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    def chart_texts(self):
        charts = [ElementTree.fromstring(base64.b64decode(link.partition(",")[2])) for link in self.links]
        return [[text.text for text in chart.findall(".//{*}text")] for chart in charts]


def test_the_command_prints_json_and_writes_the_same_in_three_forms(cli, tmp_path):
    data = json.loads(output(cli(*SMALL, "--agent", "perfect", "--agent", "random", "--quick", "--json")))
    folder = tmp_path / "reports" / "mountain-1"
    assert sorted(path.name for path in folder.iterdir()) == FILES
    assert json.loads((folder / "report.json").read_text()) == data
    assert (data["format"], data["suite"], data["rules"]) == (1, "quick-v1", RULES)
    lines = list(csv.DictReader(io.StringIO((folder / "report.csv").read_text())))
    assert len(lines) == 12
    for row, line in zip(data["results"], lines, strict=True):
        for key in ("agent", "partner", "players", "win_probability", "ceiling", "share", "method"):
            assert str(row[key]) == line[key]
    found = next(row["mistakes"][0] for row in data["results"] if row["mistakes"])
    assert found["better"] in hm_envs.State.from_json(json.dumps(found["position"])).legal_moves()
    page = Page((folder / "report.html").read_text(encoding="utf-8"))
    assert [link.partition(",")[0] for link in page.links] == ["data:image/svg+xml;base64"] * 6
    assert all({"perfect", "random"} <= set(texts) for texts in page.chart_texts())
    assert "Cross-play" in page.text


def test_the_table_says_what_a_reader_needs(cli_here):
    agents = ("--agent", "a=noisy:0.1", "--agent", "a=noisy:0.2", "--agent", "random")
    shown = output(cli_here(*SMALL, *agents, "--quick", "--method", "sampled", "--games", 10))
    assert re.search(r"random +2 +[\d.]+% \[[\d.]+%, [\d.]+%\].* sampled, 10 games", shown)
    assert re.search(r"random plays '[a-z ]+' .* '[a-z ]+' is better", shown)
    for words in ("Mean share", "Worst share", "Perfect's", "Interquartile", "Cross-play", "simulated", "is assumed"):
        assert words in shown
    assert "Cross-play" not in output(cli_here(*SMALL, *agents, "--quick", "--no-cross-play"))


def test_only_certainties_are_shown_as_none_or_all():
    report = hm_envs.bench("bridge", ["random", "noisy:0.000005"], "self", rules={"windows": "teaching"})
    for shown in (str(report), Page(report.to_html()).text, Page(report._repr_html_()).text):
        assert "1 in 1.7 trillion" in shown
        assert re.search(r"99\.99\d%", shown)


def test_a_failure_exits_with_1_after_everything_is_written(cli_here, tmp_path):
    (tmp_path / "mine.py").write_text(AGENTS)
    arguments = (*SMALL, "--agent", "mine.py:Raises", "--agent", "random", "--partner", "self", "--out", "out")
    result = cli_here(*arguments, "--json")
    data = json.loads(result.stdout)  # although the agent prints
    assert result.returncode == 1
    assert [row["agent"] for row in data["results"]] == ["random"]
    assert "Round 1 of 3" in data["failures"][0]["message"]
    page = Page((tmp_path / "out" / "report.html").read_text(encoding="utf-8"))
    assert "script" not in page.tags
    for shown in (page.text, cli_here(*arguments).stdout):
        assert "<script>[red]\\x1b[2J" in shown
        assert "\x1b" not in shown


def test_names_stay_text_everywhere(tmp_path):
    names = ["=1+1", "<b>&amp;", r"$\nonsense$", "_hidden", "[/red]日本", '@a,"b"', "bell\a\n\udc80"]
    report = hm_envs.bench("mountain", dict.fromkeys(names, "random"), "self", rules=RULES)
    folder = report.save(tmp_path)
    shown = [*names[:-1], r"bell\x07\n\udc80"]
    page = Page((folder / "report.html").read_text(encoding="utf-8"))
    assert "b" not in page.tags
    for name in shown:
        assert name in page.text
        assert name in page.chart_texts()[0]
        assert name in str(report)
    lines = csv.DictReader(io.StringIO((folder / "report.csv").read_text(encoding="utf-8")))
    written = [*names[:-1], "bell\\x07\n\\udc80"]
    assert [line["agent"] for line in lines] == ["'" * (name[0] in "=@") + name for name in written]
    assert [row["agent"] for row in json.loads(report.to_json())["results"]] == names


def test_a_new_report_never_replaces_an_old_one(cli_here, tmp_path):
    (old := tmp_path / "reports" / "mountain-9").mkdir(parents=True)
    (old / "report.json").write_text("old")
    result = cli_here(*SMALL, "--agent", "random", "--partner", "self")
    assert "mountain-10" in result.stderr
    assert (old / "report.json").read_text() == "old"
    assert sorted(path.name for path in old.with_name("mountain-10").iterdir()) == FILES


@pytest.mark.parametrize("out", ["file", "file/below", "taken"])
def test_an_unusable_folder_is_refused_before_any_agent_loads(cli_here, tmp_path, out):
    (tmp_path / "file").touch()
    (tmp_path / "taken" / "report.html").mkdir(parents=True)
    assert_refused(cli_here(*SMALL, "--agent", "missing.py:Agent", "--out", out), "can't write the report")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(("--agent", "perfekt"), "perfect"), (("--agent", "random", "--resume"), "--out")],
)
def test_bad_input_leaves_no_folder(cli_here, tmp_path, arguments, words):
    assert_refused(cli_here(*SMALL, *arguments), words)
    assert not list(tmp_path.iterdir())


def test_the_page_says_who_was_scored_at_what_and_who_did_best():
    agents = {"random": "random", "a name as long as runs/mountain-seed-0/policy.safetensors": "noisy:0.5"}
    report = hm_envs.bench("mountain", agents | {"flawless": "perfect"}, rules=RULES, quick=True)
    answer, scrolling = read_report(report.to_html())
    rows = [row.score for row in report.rows if row.agent == "flawless" and row.group != "cross-play"]
    assert f"flawless scores highest: it wins {rows[0].win_probability:.2%} of games" in answer
    assert f"{sum(score.share for score in rows[1:]) / 3:.2%} of the games that can be won" in answer
    assert scrolling
    assert re.search("<h1>random, a name .* and flawless, scored at Healing Mountain</h1>", report.to_html())
    level = hm_envs.bench("mountain", {"a": "perfect", "b": "perfect"}, "self", rules=RULES)
    assert "a and b each win" in str(level)
