"""Text agents: the prompt, reading answers, errors, paying once, and the frozen positions."""

import hashlib
import json
import re
import sys
import threading
import types

import numpy as np
import pytest
from outside_games import Harbour
from support import ROOT, SAMPLES, assert_refused, output

import hm_envs

RULES = {"distance": 1, "rounds": 3}
SPEC = "text:model:answer"
EXAMPLE = f"text:{ROOT / 'agents' / 'text_agent.py'}"
COMMAND = ("bench", "mountain", "--set", "distance=1", "--set", "rounds=3", "--partner", "self")


def legal(prompt):
    return re.findall(r"^- (.+)$", prompt.partition("LEGAL MOVES")[2], re.MULTILINE)


def first(prompt):
    return f"Move: {legal(prompt)[0]}"


@pytest.fixture
def model(monkeypatch):
    """The module behind SPEC. It keeps its `prompts`, and answers with `reply`."""
    module = types.ModuleType("model")
    module.prompts, module.reply = [], first

    def answer(prompt):
        module.prompts.append(prompt)
        return module.reply(prompt)

    module.answer = answer
    monkeypatch.setitem(sys.modules, "model", module)
    return module


def bench(agents=SPEC, partners="self", **options):
    return hm_envs.bench("mountain", agents, partners, **{"rules": RULES, **options})


def test_the_prompt_is_its_versions_sample(model, name):
    """A change to what a model reads, a game's own text included, needs a new version of the prompt."""
    model.reply = lambda prompt: "no idea"
    rules = {"windows": "teaching"} if name == "bridge" else {}
    assert hm_envs.bench(name, SPEC, "self", rules=rules, games=2, concurrency=1).prompt == "prompt-v1"
    assert model.prompts[2] + "\n" == (SAMPLES / f"prompt-v1-{name}.txt").read_text(encoding="utf-8")


def test_the_prompt_shows_the_real_table_and_its_legal_moves(model):
    report = hm_envs.bench("bridge", SPEC, "self", players=3, rules={"windows": "teaching"}, games=2, concurrency=1)
    state = report.game.deal(0)
    for prompt in model.prompts[: len(model.prompts) // 2]:
        assert report.game.explain_rules() in prompt
        assert str(state) in prompt
        assert legal(prompt) == state.legal_moves()
        state.apply(legal(prompt)[0])
    assert (state.outcome, state.public_state()["day"]) == ("lost", 2)


@pytest.mark.parametrize(
    ("answer", "move"),
    [
        ("pass", "pass"),
        (" Collect_2 STONE.\n", "collect 2 stone"),
        ("I could pass, or collect 1 stone.\n**Move:** `deliver 1 stone, 2 timber`", "deliver 1 stone 2 timber"),
        ("Move: pass\nThat keeps our options open.", "pass"),
        ("<think>\nMove: pass\n</think>Move: collect 1 timber", "collect 1 timber"),
        ("Thinking it over.\n\n'pass'", "pass"),
        ("Move: pass\nWait, that wastes the turn.\ncollect 1 stone", "collect 1 stone"),
        ("Move: pass\nI withdraw that.\n\n**collect 1 stone**", "collect 1 stone"),
        ("Move: pass\nThe depot needs stone more.\nMove: collect 1 stone", "collect 1 stone"),
        ("Move: pass\nFinal move: collect 1 stone", "collect 1 stone"),
        ("Move: pass\nActually, Move: collect 1 stone", "collect 1 stone"),
        ("Move: pass\nOops.\nMove: collect 1 stone\nThat fills the depot.", "collect 1 stone"),
        ("Move:\ncollect 1 stone", "collect 1 stone"),
        ("**Move:**\n\n```text\ncollect 1 stone\n```\nIt fills the depot.", "collect 1 stone"),
        ("### Move\n- collect 1 stone", "collect 1 stone"),
        ("Move: pass\nor perhaps not</think>\n\nMove: collect 1 stone", "collect 1 stone"),
        ("Move: pass?</think>collect 1 stone", "collect 1 stone"),
        ("[THINK]Move: pass[/THINK]Move: collect 1 stone", "collect 1 stone"),
        ("◁think▷Move: pass◁/think▷Move: collect 1 stone", "collect 1 stone"),
        ("<seed:think>Move: pass</seed:think>Move: collect 1 stone", "collect 1 stone"),
        ("<think>Move: pass</think>\n<answer>\nMove: collect 1 stone\n</answer>", "collect 1 stone"),
        (
            "<|channel|>analysis<|message|>Move: pass<|end|><|start|>assistant<|channel|>final<|message|>"
            "Move: collect 1 stone<|return|>",
            "collect 1 stone",
        ),
        ("analysisMove: pass.assistantfinalMove: collect 1 stone", "collect 1 stone"),
        ("Move: <|begin_of_box|>collect 1 stone<|end_of_box|>", "collect 1 stone"),
        ("**Final Answer**\n\\[\n\\boxed{\\text{collect 1 stone}}\n\\]", "collect 1 stone"),
        ("$\\boxed{Move: collect\\ 1\\ stone}$", "collect 1 stone"),
        ('```json\n{\n  "move": "collect 1 stone"\n}\n```', "collect 1 stone"),
        ('{"move": "pass", "reason": "Actually, wait: the depot is full."}', "pass"),
        (
            '```json\n{"thought": {"move": "pass"}, "why": "no?", "final_move": "collect 1 stone"}\n```',
            "collect 1 stone",
        ),
        ('{"move": "pass"}\n{"move": "collect 1 stone"}', None),
        ('{"move": "fly", "reason": "pass"}', None),
        ("Stone is short. Move: collect 1 stone", "collect 1 stone"),
        ("Move: collect 1 stone (the depot has room)", "collect 1 stone"),
        ("Options:\n- pass\n- collect 1 stone\n\nMove: pass", "pass"),
        ("Move: pass\nWe can wait for the Grove instead of collecting.", "pass"),
        ("Move: pass\nOther options:\n- collect 1 stone", "pass"),
        ("Move: pass\nNo, that is wrong.", None),
        ("Move: pass\nActually, I should collect 1 stone.", None),
        ("Move: pass\nOr else\nMove: collect 1 stone", None),
        ("Move: pass\nIt is slow.\nMove: collect 1 stone\nIt is quick.", None),
        ("Move: pass\ncollect 1 stone", None),
        ("Move: pass (or collect 1 stone)", None),
        ("Move: pass?", None),
        ("Move: pass\nMove: fly", None),
        ("I must not play:\npass", None),
        ("<think>\nMove: pass", None),
        ("Move: pass</think>", None),
        ("Move: pass\nMove: collect 1 stone", None),
        ("pass\ncollect 1 stone", None),
        ("Move: pass or collect 1 stone", None),
        ("I would never pass", None),
        ("Not this:\npass\nSomething better.", None),
        ("Move: collect", None),
        ("Move: pas", None),
        ("Move: build stone", None),
        ("36", None),
        ("", None),
    ],
)
def test_an_answer_is_read_but_never_guessed(model, answer, move):
    model.reply = lambda prompt: answer
    state = hm_envs.make_game("bridge").deal(0)
    agent = hm_envs.load_agent(SPEC, state.game)
    if move:
        assert state.game.action_names[agent.act(state.observation(), state.action_mask())] == move
    else:
        with pytest.raises(hm_envs.AgentError, match="no legal move"):
            agent.act(state.observation(), state.action_mask())


class Marked(Harbour):
    """Make any move."""

    name = "marked"
    moves = (
        "rest",
        "rest (long)",
        "rest - briefly",
        "pay $2",
        "pay 2",
        "go",
        "go*",
        "go!",
        "1. aim",
        "+",
        "{wait}",
        "ask: why?",
    )


@pytest.mark.parametrize(
    "form",
    [
        "Move: %s",
        "%s",
        "**Move:** `%s`",
        "**Move: %s**",
        "Move:\n- %s",
        "Move: %s (it is best)",
        '{"move": "%s", "reason": "none"}',
    ],
)
def test_a_name_that_is_copied_from_the_prompt_is_that_move(model, own_games, form):
    hm_envs.register_game(Marked)
    state = hm_envs.make_game("marked").deal(0)
    agent, played = hm_envs.load_agent(SPEC, state.game), []
    for move in Marked.moves:
        model.reply = lambda prompt, move=move: form % move
        played.append(Marked.moves[agent.act(state.observation(), state.action_mask())])
    assert tuple(played) == Marked.moves
    model.reply = lambda prompt: "Move: rest (long) looks slow"
    with pytest.raises(hm_envs.AgentError, match="no legal move"):
        agent.act(state.observation(), state.action_mask())


def test_a_retry_gives_the_reason_and_costs_no_score(model):
    plain, calls = bench().rows, len(model.prompts)
    model.reply = lambda prompt: first(prompt) if "Tries left" in prompt else "Move: draw calm"
    assert bench().rows == plain
    assert len(model.prompts) == 3 * calls
    assert "'draw calm' can't happen now" in model.prompts[-1]


def test_running_out_of_tries_loses_the_game_and_is_counted(model):
    assert bench().rows[0].score.plain_win_rate > 0.5
    model.reply = lambda prompt: "Move: fly" if "Round 2" in prompt else first(prompt)
    report = bench()
    score = report.rows[0].score
    assert (score.games, score.forfeits, score.plain_win_rate, report.failures) == (12, 12, 0, [])
    assert score.win_probability < 0.05
    assert sum("Tries left: 1" in prompt for prompt in model.prompts) == 12
    assert "12 forfeited" in str(report)
    assert "gives no legal move" in str(report)


def failing_once(model, after, error=ConnectionError):
    def reply(prompt):
        if len(model.prompts) == after:
            raise error("try later")
        return first(prompt)

    return reply


def test_a_service_error_leaves_the_row_pending_and_resuming_pays_for_nothing_twice(model, tmp_path):
    options = {"agents": [SPEC, "random"], "partners": ["noisy:0.1", "noisy:0.5"], "concurrency": 1}
    whole, calls = bench(**options), len(model.prompts)
    model.prompts.clear()
    model.reply = failing_once(model, 7)
    broken = bench(**options, transcripts=tmp_path)
    (pending,) = broken.pending
    assert (pending.partner, pending.pending, pending.total, broken.failures) == ("noisy:0.1", 1, 12, [])
    assert "try later" in str(broken)
    assert broken.rows == whole.rows[1:]
    assert [summary.agent for summary in broken.summaries] == ["random"]
    assert bench(**options | {"concurrency": 4}, transcripts=tmp_path, resume=True).rows == whole.rows
    assert len(model.prompts) == calls + 1


@pytest.mark.parametrize("reply", [lambda prompt: 1 // 0, lambda prompt: None, lambda prompt: " "])
def test_a_service_that_is_down_gets_few_calls(model, reply):
    model.reply = reply
    report = bench(partners=None, quick=True, concurrency=1)
    assert (len(model.prompts), len(report.pending), report.rows) == (8, 4, [])


def test_games_are_played_side_by_side(model):
    together = threading.Barrier(3, timeout=60)  # only stops a hang

    def reply(prompt):
        together.wait()
        return "no idea"

    model.reply = reply
    assert bench(games=3, concurrency=3).rows[0].score.forfeits == 3


def test_a_text_partner_is_estimated_and_kept_too(model, tmp_path):
    estimates = []
    options = {"agents": "perfect", "partners": [SPEC, "self"], "transcripts": tmp_path, "resume": True}
    report = bench(**options, confirm=lambda estimate: not model.prompts and not estimates.append(estimate))
    calls = len(model.prompts)
    assert calls <= estimates[0].calls < 2 * calls
    assert (report.rows[0].score.games, report.rows[0].score.ceiling) == (12, None)
    assert bench(**options).rows == report.rows
    assert len(model.prompts) == calls


@pytest.mark.parametrize("options", [{"confirm": False}, {"confirm": lambda estimate: False}, {"games": 500}])
def test_no_call_is_made_without_consent(model, options):
    with pytest.raises(hm_envs.SettingsError, match=r"about [\d,]+ calls"):
        bench(**options)
    assert not model.prompts


@pytest.mark.parametrize("change", [{"rules": RULES | {"rest_gain": 2}}, {"seed": 1}, {"agents": f"other={SPEC}"}])
def test_resuming_shares_no_answer_with_another_run(model, tmp_path, change):
    bench(**change)
    calls = len(model.prompts)
    bench(transcripts=tmp_path)
    model.prompts.clear()
    bench(**change, transcripts=tmp_path, resume=True)
    assert len(model.prompts) == calls


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("prompt-v1", "prompt-v0", "prompt-v0"),
        ('"format": 1', '"format": 2', "upgrade"),
        ('"version": "', '"version": "x', "has changed"),
        ('"answer"', "answer", "line 2"),
    ],
)
def test_a_transcript_that_does_not_fit_is_refused(model, tmp_path, old, new, words):
    bench(transcripts=tmp_path, games=2)
    with pytest.raises(hm_envs.SettingsError, match="add --resume"):
        bench(transcripts=tmp_path)
    (path,) = tmp_path.glob("*.jsonl")
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(hm_envs.SettingsError, match=words):
        bench(transcripts=tmp_path, resume=True)


def test_two_runs_cannot_share_a_transcript(model, tmp_path):
    model.reply = lambda prompt: bench(transcripts=tmp_path, resume=True)
    assert "another run is writing" in bench(transcripts=tmp_path, games=2, concurrency=1).pending[0].message


MORTAL = """
import os

def answer(prompt):
    with open("calls", "a") as file:
        file.write("x")
    if os.path.getsize("calls") == 20:
        os._exit(9)
    return prompt.partition("LEGAL MOVES\\n- ")[2].splitlines()[0]
"""


def test_a_killed_run_resumes_and_an_edited_agent_does_not(cli, cli_here, tmp_path, model):
    (tmp_path / "mine.py").write_text(MORTAL)
    command = (*COMMAND, "--agent", "text:mine.py:answer", "--yes", "--out", "out", "--concurrency", 1, "--json")
    assert cli(*command).returncode == 9
    (path,) = (tmp_path / "out" / "transcripts").glob("*.jsonl")
    with path.open("a") as file:
        file.write('{"place": {"ga')
    (row,) = json.loads(output(cli_here(*command, "--resume")))["results"]
    assert row["win_probability"] == bench().rows[0].score.win_probability
    assert (tmp_path / "calls").stat().st_size == len(model.prompts) + 1
    assert len([json.loads(line) for line in path.read_text().splitlines()]) == len(model.prompts) + 1

    (tmp_path / "mine.py").write_text(MORTAL + "# edited\n")
    refusal = cli_here(*command, "--resume")
    assert_refused(refusal, "has changed")
    (tmp_path / "mine.py").write_text(MORTAL + "answer." + re.search("version = .*", refusal.stderr)[0])
    output(cli_here(*command, "--resume"))
    assert (tmp_path / "calls").stat().st_size == len(model.prompts) + 1


def test_the_command_asks_first(cli_here, model, monkeypatch, tmp_path):
    assert_refused(cli_here(*COMMAND, "--agent", SPEC), "calls", "--yes")
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: False)
    assert cli_here(*COMMAND, "--agent", SPEC).returncode == 2
    assert not model.prompts
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr("typer.confirm", lambda *_, **__: True)
    assert "sampled, 12 games" in output(cli_here(*COMMAND, "--agent", SPEC))


@pytest.mark.parametrize(("error", "code"), [(ConnectionError, 3), (KeyboardInterrupt, 130)])
def test_an_unfinished_command_says_how_to_go_on(cli_here, model, error, code):
    model.reply = failing_once(model, 5, error)
    result = cli_here(*COMMAND, "--agent", SPEC, "--yes", "--concurrency", 1, "--out", "out")
    assert result.returncode == code
    assert "--out out --resume" in result.stderr


def test_the_example_plays_and_the_report_names_its_reader():
    report = bench(f"{EXAMPLE}:first_move", games=2)
    assert report.rows[0].score.forfeits == 0
    assert json.loads(report.to_json())["reader"] == "reader-v3"
    assert "prompt-v1, reader-v3" in str(report)


def test_resuming_asks_again_where_a_transcript_kept_no_text(model, tmp_path):
    whole = bench(transcripts=tmp_path, games=2)
    (path,) = tmp_path.glob("*.jsonl")
    path.write_text(re.sub(r'"answer": "[^"]*"', '"answer": ""', path.read_text()))
    assert bench(transcripts=tmp_path, games=2, resume=True).rows == whole.rows


def frozen(name):
    return (ROOT / "hm_envs" / "games" / name / "data" / f"{name}-positions-v1.jsonl").read_text().splitlines()


def test_the_positions_are_frozen(name):
    digests = {"mountain": "b8ac751fe46b446e", "bridge": "97ac743d6de214f6"}
    assert hashlib.sha256("\n".join(frozen(name)).encode()).hexdigest()[:16] == digests[name]


def test_the_positions_hold_the_solvers_values(name):
    # Each of Bridge's orders is a solve of its own.
    for kept in map(json.loads, frozen(name)[:: 34 if name == "bridge" else 1]):
        game = hm_envs.make_game(name, rules={"windows": kept["table"]["windows"]} if name == "bridge" else {})
        values = hm_envs.solve(game).action_values(game.state_from(kept["table"]))
        assert values == pytest.approx({move: kept["values"].get(move, 0) for move in values}, abs=1e-11)
        assert max(values.values()) - np.mean(list(values.values())) >= 0.1


def test_positions_take_one_call_each_and_cost_the_value_lost(model, name):
    model.reply = lambda prompt: "no idea" if len(model.prompts) == 1 else first(prompt)
    report = hm_envs.bench(name, [SPEC, "random"], positions=True, players=2, concurrency=1)
    text, guessing = report.positions
    values = [json.loads(line)["values"] for line in frozen(name)]
    moves = ["", *(legal(prompt)[0] for prompt in model.prompts[1:])]
    losses = [max(each.values()) - each.get(move, 0) for each, move in zip(values, moves, strict=True)]
    assert text.losses == pytest.approx(losses)
    assert (text.value_lost, text.best_moves) == pytest.approx((np.mean(losses), np.mean(np.array(losses) < 1e-9)))
    assert (text.positions, text.illegal, text.method) == (100, 1, "answered")
    assert (guessing.method, guessing.value_lost) == ("exact", pytest.approx(text.random_value_lost))


def test_any_agent_can_be_scored_on_the_positions(cli_here, model, tmp_path):
    model.reply = failing_once(model, 5)
    agents = ("--agent", "perfect", "--agent", "ppo", "--agent", SPEC, "--yes", "--concurrency", 1)
    command = ("bench", "mountain", "--positions", *agents, "--out", "out", "--json")
    data = json.loads(cli_here(*command).stdout)
    perfect, trained = data["positions"]
    assert (data["suite"], data["pending"][0]["pending"]) == ("positions-v1", 1)
    assert perfect["value_lost"] == 0 < trained["value_lost"] < trained["random_value_lost"]
    again = json.loads(output(cli_here(*command, "--resume", "--method", "sampled")))["positions"]
    assert (again[1]["method"], again[1]["losses"], len(model.prompts)) == ("answered", trained["losses"], 101)
    assert len((tmp_path / "out" / "report.csv").read_text().splitlines()) == 4
