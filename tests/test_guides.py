"""The manual's examples run, in the order of their page, and its links lead somewhere."""

import io
import itertools
import json
import re
import shlex
import shutil
import sys
import tomllib

import pytest
import tomli_w
from support import ROOT, output, python

import hm_envs
from hm_envs.reporting.wording import percent

# Rebuilding the published figures takes far too long.
NOT_HERE = ("leaderboard.md",)
# Their commands start many processes or score whole suites, as those commands' own tests do on smaller games.
SLOW = ("balance.md", "sweeps.md", "benchmark.md", "text-agents.md", "README.md", "training.md", "advice.md")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("agents/*.md"))]
SMALL_PILES = "--set hand_size=2 --set supply_size=1 --set forecast_size=1"
# Long jobs are run as written, with flags added that make them small, or that answer their question.
SHORTER = {
    "train runs/first --resume": "--steps 16384",
    "train": "--steps 8192",
    **dict.fromkeys(("solve mountain --rules", "check windy", "play windy", "solve two_routes"), SMALL_PILES),
    "balance mountain": "--set hand_size=1 --set supply_size=1 --set forecast_size=1 --set gust_cards=3",
    **dict.fromkeys(("balance examples", "bench examples"), "--games 12"),
    "bench mountain --agent runs/first --partner": "",
    "bench mountain --agent runs/first --agent runs/second": "",
    "bench mountain --agent runs/first": "--quick",
    'bench mountain --agent "mine': "--quick",
    "bench mountain --agent text": "--yes",
    "bench bridge --agent text": "--yes",
}
# What a command is there to show, if `headline` doesn't say.
SHOWS = {
    "fit": r"(?s)from [\d,]+ moves in \d+ games?:.*(How often:|No slips)",
    "train": r"policy\.safetensors",
    "export": r"\.onnx",
    "dataset": r"[\d,]+ moves in [\d,]+ games",
    "convert": r"\.safetensors",
    "watch": r"(?m)^(Won: |Lost: |The game is (won|lost))",
    "play": r"(?s)Seats: .*Saved\. To .*hm-envs (play --resume|review) [0-9a-f]{8}",
    "review": r"(?s)Seats: .*(lowered the chance to win|Decisions cost)",
    "playtests": r"Playtests.*\d+ games?",
}
MODEL = 'def answer(prompt):\n    return "Move: pass"\n'


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line.removeprefix("hm-envs ") for line in lines if line.startswith("hm-envs ")]


def pages_with(examples):
    slow = SLOW if examples is commands else ()
    pages = [page for page in PAGES if page.name not in NOT_HERE and examples(page)]
    marked = [pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.name in slow)) for page in pages]
    return pytest.mark.parametrize("page", marked)


@pytest.fixture
def folder(page, tmp_path, monkeypatch):
    """What a reader has beside them: the project's examples, their own model, and the files that the page gave."""
    for name, text in re.findall(r'^```\w+ title="(.*?)"\n(.*?)^```', page.read_text(encoding="utf-8"), re.M | re.S):
        (tmp_path / name).write_text(text)
    for examples in ("agents", "configs", "examples"):
        shutil.copytree(ROOT / examples, tmp_path / examples)
    (tmp_path / "my_model.py").write_text(MODEL)
    sweep = tomllib.loads((ROOT / "configs/sweep.toml").read_text())
    sweep |= {"seeds": 1, "steps": 8192, "vary": {key: values[:1] for key, values in sweep["vary"].items()}}
    (tmp_path / "configs/sweep.toml").write_text(tomli_w.dumps(sweep))
    monkeypatch.setenv("HM_ENVS_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    return tmp_path


@pytest.fixture
def results(monkeypatch):
    """What the functions behind the commands have returned."""
    found = []

    def noting(function):
        def call(*arguments, **options):
            found.append(result := function(*arguments, **options))
            return result

        return call

    for name in ("solve", "bench", "balance", "sweep"):
        monkeypatch.setattr(hm_envs, name, noting(getattr(hm_envs, name)))
    return found


def headline(command, result):
    """The figures of its result that a command has to print."""
    match command:
        case "solve":
            return [f"Perfect play wins {result.win_probability:.9g}"]
        case "check":
            return [f"Perfect play wins {percent(result.win_probability)}"]
        case "bench":
            assert not result.failures and not result.pending
            if result.positions:
                return [percent(each.value_lost) for each in result.positions]
            if pools := [each for each in result.summaries if each.partners > 1]:
                return [percent(each.mean_share) for each in pools]
            return [percent(row.score.win_probability) for row in result.rows[-1:]]
        case "balance":
            first = result.data["variants"][0]
            digits = 2 if first["method"] == "exact" else 1
            return [percent(first["win_probability"][spec], digits) for spec in result.data["tables"] or ["noisy:0.25"]]
        case "sweep":
            scores = [score for group in result.data["groups"] for score in group["scores"].items()]
            shown = [score["win_probability" if partner == "self" else "share"] for partner, score in scores]
            return [percent(figure["value"]) for figure in shown]


@pages_with(commands)
def test_the_commands_run(page, folder, cli_here, monkeypatch, own_games, results):
    if page.name == "benchmark.md":
        for run in ("first", "second"):
            (folder / "runs" / run).mkdir(parents=True)
            shutil.copy(ROOT / "agents/mountain-small.safetensors", folder / "runs" / run / "policy.safetensors")
    for line in commands(page):
        if line.startswith("serve"):
            continue
        added = next((flags for start, flags in SHORTER.items() if line.startswith(start)), "")
        monkeypatch.setattr(sys, "stdin", io.StringIO("q g c m o\n" if "--printed" in line else "1\n"))
        command, *words = shlex.split(line, comments=True)
        shown = output(cli_here(command, *words, *added.split()))
        if "--json" in words:
            assert json.loads(shown), line
        elif command in SHOWS:
            assert re.search(SHOWS[command], shown), f"{line}\n{shown}"
        else:
            figures, text = headline(command, results[-1]), " ".join(shown.split())
            assert figures and [figure for figure in figures if figure not in text] == [], line
        for flag, value in itertools.pairwise(words):
            if flag in ("--out", "--csv", "--notes-csv", "--export"):
                made = folder / value
                assert any(made.iterdir()) if made.is_dir() else made.read_bytes(), line


@pages_with(lambda page: blocks(page, "python"))
def test_the_python_runs(page, folder):
    # One line of text-agents.md is about the function that the next block defines.
    output(python("\n".join([MODEL, *blocks(page, "python")]), cwd=folder))


def test_the_rulebooks_shown_are_the_examples_and_what_new_writes(cli_here, tmp_path):
    output(cli_here("new", "climb"))
    output(cli_here("new", "windy", "--from", "mountain"))
    page = (ROOT / "docs/adding-a-game.md").read_text(encoding="utf-8")
    for path in (*tmp_path.glob("*.py"), ROOT / "examples/two_routes.py", ROOT / "examples/daily_windows.py"):
        assert f'```python title="{path.name}"\n{path.read_text()}```' in page


def test_the_sweep_file_shown_is_the_one_that_is_run():
    (shown,) = blocks(ROOT / "docs/sweeps.md", "toml")
    assert {"format": 1, **tomllib.loads(shown)} == tomllib.loads((ROOT / "configs/sweep.toml").read_text())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], path


def test_no_example_loads_onnxruntime_before_it_turns_off_the_telemetry():
    examples = ["".join(blocks(page, "python")) for page in PAGES]
    examples += [path.read_text() for folder in ("agents", "train") for path in ROOT.glob(f"{folder}/*.py")]
    before = [text.partition("import onnxruntime")[0] for text in examples if "import onnxruntime" in text]
    assert before and all('os.environ["ORT_DISABLE_TELEMETRY"] = "1"' in text for text in before)
