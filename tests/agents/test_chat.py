"""`chat:MODEL`, against a mock service on loopback."""

import json
import pickle
import re
import threading
import time
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from serving import PERSON, Server, ai, answer
from support import EASY, assert_refused, contents, output
from table_support import flowed, type_in

import hm_envs

KEY = "sk-mock/0123456789abcdef"
USAGE = {"prompt_tokens": 800, "completion_tokens": 5}


def completion(content, ending="stop"):
    return {"choices": [{"finish_reason": ending, "message": {"content": content}}], "usage": USAGE}


@pytest.fixture
def service(monkeypatch, tmp_path):
    """It gives each of `replies` in turn, and then plays the first legal move."""
    ended = threading.Event()

    class Chat(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.asked.append(asked | {"at": time.monotonic(), "key": self.headers["Authorization"]})
            server.asked[-1]["patience"] = self.headers["x-stainless-read-timeout"]
            move = asked["messages"][0]["content"].partition("LEGAL MOVES\n- ")[2].splitlines()[0]
            status, body, *headers = server.replies.pop(0) if server.replies else (200, completion(f"Move: {move}"))
            if body == "hang up":
                return
            if body == "silence":
                ended.wait()
                return
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            with suppress(OSError):
                while body == "spaces" and not ended.wait(0.02):
                    self.wfile.write(b" ")
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        server.asked, server.replies = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
        monkeypatch.setenv("HM_ENVS_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        ended.set()
        server.shutdown()


def move(spec):
    state = hm_envs.make_game("mountain").deal(0)
    action = hm_envs.load_agent(spec, "mountain").act(state.observation(), state.action_mask())
    return action == state.action_mask().argmax()


def bench(spec, **options):
    return hm_envs.bench("mountain", spec, "self", rules=EASY["mountain"], games=2, concurrency=1, **options)


def test_it_sends_its_settings_and_no_others(service):
    assert move("chat:org/llama3:8b, temperature=0.5, Max-Tokens=40, timeout=30")
    (asked,) = service.asked
    assert asked.keys() == {"model", "messages", "temperature", "max_tokens", "stream", "at", "key", "patience"}
    assert asked["stream"] is False
    assert (asked["model"], asked["temperature"], asked["max_tokens"]) == ("org/llama3:8b", 0.5, 40)
    assert asked["key"] == f"Bearer {KEY}"


def test_it_waits_as_long_as_the_service_asks_and_tries_again_after_a_500(service):
    service.replies = [(429, {}, ("Retry-After", "1")), (500, {}, ("Retry-After", "0.01"))]
    assert move("chat:m")
    first, second, _ = service.asked
    assert second["at"] - first["at"] >= 1


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((429, {"error": {"message": "slow down"}}, ("Retry-After", "7")), "429: slow down (Retry-After: 7)"),
        ((500, b"the model fell over"), "500: the model fell over"),
        ((401, {"error": {"message": f"no such key as {KEY}"}}), "401: no such key as [key]"),
        ((200, "silence"), "time limit of 0.3 s"),
        ((200, "spaces"), "time limit of 0.3 s"),
        ((200, {"error": {"message": f"no credit on {KEY}"}}), "no credit on [key]"),
        ((200, {"choices": [{"error": "overloaded", "message": {"content": "Move: pause"}}]}), "overloaded"),
        ((200, completion(None)), "null"),
        ((200, completion("Move: pause", "length")), "cut off"),
        ((200, completion("Move: pause", "content_filter")), "filtered"),
        ((200, completion("Move: pause", "abort")), "not whole"),
        ((200, {"choices": []}), "no answer"),
        ((200, b"<html>Sign in</html>"), "not a chat completion: <html>Sign in"),
    ],
)
def test_a_failure_is_never_a_move_and_is_asked_again(service, tmp_path, reply, words):
    options = {"transcripts": tmp_path, "resume": True}
    service.replies = [reply]
    broken = bench({"model": "chat:m,retries=0" + ",timeout=0.3" * ("limit" in words)}, **options)
    assert (broken.rows, broken.pending[0].pending) == ([], 1)
    assert words in broken.pending[0].message
    assert KEY.encode() not in b"".join([*contents(tmp_path).values(), broken.to_json().encode()])
    assert bench({"model": "chat:m,max_tokens=900"}, **options).rows[0].score.forfeits == 0


THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Move: fly"}]}


@pytest.mark.parametrize(
    "reply",
    [
        completion([THINKING, {"type": "text", "text": "Move: "}, {"type": "text", "text": "pause"}]),
        completion([{"type": "reasoning", "text": "<think>"}, "Move: pause"]),
        completion("Move: pause", "STOP"),
        completion("Move: pause") | {"usage": {"prompt_tokens": "many"}},
        b"\xef\xbb\xbf" + json.dumps(completion("CUT \ud83d\nMove: pause")).encode().replace(b"CUT", b"\xe2\x80"),
    ],
    ids=["parts", "bare parts", "capitals", "odd usage", "broken letters"],
)
def test_every_whole_answer_is_read(service, reply):
    service.replies = [(200, reply)]
    state = hm_envs.make_game("mountain").deal(0)
    state.apply(state.legal_moves()[0])
    action = hm_envs.load_agent("chat:m", "mountain").act(state.observation(), state.action_mask())
    assert (state.game.action_names[action], len(service.asked)) == ("pause", 1)


@pytest.mark.parametrize("reply", [(200, "silence"), (200, "hang up"), (504, {}, ("Retry-After", "0.01"))])
def test_a_call_that_may_have_been_billed_is_not_repeated(service, reply):
    service.replies = [reply]
    with pytest.raises(hm_envs.AgentError, match=r"time limit|connection|504"):
        move("chat:m" + ",timeout=0.3" * ("silence" in reply))
    assert len(service.asked) == 1


def test_a_model_may_think_for_as_long_as_the_openai_package_would_wait(service):
    assert move("chat:m")
    assert float(service.asked[0]["patience"]) >= 600


def test_no_key_is_in_a_traceback_a_copy_or_an_answer(service, tmp_path):
    service.replies = [(401, {"error": KEY}), (200, completion(f"Your key is {KEY}"))]
    with pytest.raises(hm_envs.AgentError) as failure:
        move("chat:m")
    assert KEY not in "".join(traceback.format_exception(failure.value))
    assert KEY.encode() not in pickle.dumps(hm_envs.load_agent("chat:m", "mountain"))
    bench("chat:m", transcripts=tmp_path)
    kept = b"".join(contents(tmp_path).values())
    assert b"Your key is [key]" in kept
    assert KEY.encode() not in kept


def test_a_model_that_chooses_to_say_nothing_is_scored(service):
    service.replies = [(200, completion(""))] * 6
    assert bench("chat:m").rows[0].score.forfeits == 2


def test_the_report_counts_every_token_that_was_paid_for(service, tmp_path):
    service.replies = [(200, completion("Well,", "length"))]
    bench("chat:m", transcripts=tmp_path)
    report = bench("chat:m", transcripts=tmp_path, resume=True)
    calls = len(service.asked)
    used = {"agent": "chat:m", "calls": calls, "prompt": 800 * calls, "completion": 5 * calls}
    assert json.loads(report.to_json())["tokens"] == [used]
    assert f"{800 * calls:,}" in str(report)


def test_another_service_under_the_same_name_is_another_player(service, tmp_path, monkeypatch):
    bench("chat:m", transcripts=tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{service.server_port}/other/v1")
    with pytest.raises(hm_envs.SettingsError, match=r"has the answers of \S+\d/v1, .* now calls \S+/other/v1"):
        bench("chat:m", transcripts=tmp_path, resume=True)


def test_a_transcript_that_names_no_service_is_resumed_with_a_warning(service, tmp_path):
    rows, calls = bench("chat:m", transcripts=tmp_path).rows, len(service.asked)
    (path,) = tmp_path.glob("*.jsonl")
    path.write_text(re.sub(r', "service": "[^"]*"', "", path.read_text()))
    with pytest.warns(UserWarning, match="doesn't name its service"):
        assert bench("chat:m", transcripts=tmp_path, resume=True).rows == rows
    assert len(service.asked) == calls


def test_other_sampling_is_another_player(service, tmp_path):
    bench({"model": "chat:m,temperature=0"}, transcripts=tmp_path)
    with pytest.raises(hm_envs.SettingsError, match="has changed"):
        bench({"model": "chat:m,temperature=1"}, transcripts=tmp_path, resume=True)


@pytest.mark.parametrize(
    ("spec", "variables", "words"),
    [
        ("chat:", {}, "takes a model"),
        ("chat:m,temprature=0", {}, "temperature"),
        ("chat:m,max_tokens=lots", {}, "max_tokens"),
        ("chat:m", {"OPENAI_BASE_URL": "", "OPENAI_API_KEY": ""}, "needs OPENAI_API_KEY"),
        ("chat:m", {"OPENAI_BASE_URL": "127.0.0.1:8080"}, "OPENAI_BASE_URL should be"),
        ("chat:m", {"OPENAI_API_KEY": f"\u201c{KEY}\u201d"}, "set it again"),
    ],
)
def test_bad_settings_are_refused_before_any_call(service, cli_here, monkeypatch, spec, variables, words):
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    assert_refused(cli_here("bench", "mountain", "--agent", spec, "--positions"), words)
    assert not service.asked


def test_at_the_table_a_failure_leaves_the_game_waiting_and_says_why(service, cli_here, monkeypatch):
    service.replies = [(503, {"error": {"message": f"overloaded, {KEY}"}})]
    type_in(monkeypatch, "", "quit")
    seats = ("--seats", "person,model", "--agent", "model=chat:m,retries=0", "--yes")
    shown = flowed(output(cli_here("play", "mountain", "--set", "distance=1", "--set", "rounds=3", *seats)))
    before, _, after = shown.partition("503: overloaded, [key]")
    assert "* AI 2 (model):" not in before
    assert "* AI 2 (model):" in after


SMALL = ("mountain", "--set", "distance=1", "--set", "rounds=3")
DATASET = ("dataset", *SMALL, "--id", "mine-v0", "--games", 3)


def kept_answers(folder):
    lines = [json.loads(line) for path in folder.rglob("*.jsonl") for line in path.read_text().splitlines()]
    return [line["answer"] for line in lines if "answer" in line]


@pytest.mark.parametrize(
    "command",
    [
        (*DATASET, "--agent", "chat:m"),
        (*DATASET, "--agent", "random", "--partner", "chat:m"),
        ("watch", *SMALL, "--agent", "chat:m"),
        ("play", *SMALL, "--seats", "model,model", "--agent", "model=chat:m"),
    ],
    ids=["dataset", "a dataset's partner", "watch", "play"],
)
def test_every_command_asks_first_and_keeps_what_it_paid_for(service, cli_here, monkeypatch, tmp_path, command):
    type_in(monkeypatch, "quit")
    monkeypatch.setattr("sys.stdin.isatty", lambda: False)
    refusal = cli_here(*command)
    assert_refused(refusal, "--yes")
    assert not service.asked
    output(cli_here(*command, "--yes"))
    assert 0 < len(kept_answers(tmp_path)) == len(service.asked) <= int(re.search(r"(\d+) calls", refusal.stderr)[1])


def test_a_dataset_loses_no_answer_at_an_error(service, cli_here, tmp_path):
    service.replies = [(200, completion("no idea")), (400, {"error": "no credit"})]
    stopped = cli_here(*DATASET, "--agent", "chat:m", "--yes")
    assert stopped.returncode == 2
    assert "only 2 of 3 games were finished" in stopped.stderr
    assert "in 3 games" in output(cli_here(*DATASET, "--agent", "chat:m", "--yes"))
    assert len(service.asked) == len(kept_answers(tmp_path)) + 1
    (path,) = tmp_path.rglob("*.jsonl")
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert len({(line["place"]["seed"], line["prompt"]) for line in lines if "answer" in line}) == len(lines) - 2


def test_a_program_makes_only_so_many_calls_unasked(service):
    with pytest.raises(hm_envs.SettingsError, match="confirm=True"):
        hm_envs.dataset("mountain", "mine-v0", agent="chat:m", rules=EASY["mountain"])
    assert all(move("chat:rationed,max_calls=2") for _ in range(2))
    with pytest.raises(hm_envs.AgentError, match="has had 2 calls"):
        move("chat:rationed,max_calls=2")
    assert len(service.asked) == 2


@pytest.mark.parametrize(
    ("command", "settings"),
    [("train", 'partners = ["chat:m"]'), ("sweep", 'score = ["chat:m"]')],
)
def test_work_that_cannot_ask_first_seats_no_model(service, cli_here, tmp_path, command, settings):
    (tmp_path / "run.toml").write_text(f'{settings}\ngame = "mountain"\nsteps = 100\n')
    assert_refused(cli_here(command, "run.toml", "--out", "out"), "is a text agent")
    assert not service.asked


def test_an_open_page_repeats_no_failed_call_and_people_may_repeat_only_a_few(service, cli_here, tmp_path):
    offer = ("--agent", "model=chat:m,retries=0")
    service.replies = [(400, {"error": "no credit"})] * 100
    with Server(tmp_path / "data", *offer, "--yes") as server:
        table = server.table("mountain", [PERSON, ai("model")], EASY["mountain"])
        assert "no credit" in table.settled()["problem"]
        for _ in range(20):
            table.view()
        assert len(service.asked) == 1
        for _ in range(10):
            answer(table.send("retry"))
            problem = table.settled()["problem"]
    assert "after 8 errors in a row" in problem
    assert len(service.asked) == 8
    assert_refused(cli_here("serve", "--port", 0, *offer), "Each game", "--yes")
