"""`chat:MODEL`, against a mock service on loopback."""

import json
import pickle
import threading
import time
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import EASY, assert_refused, contents, output
from table_support import flowed, type_in

import hm_envs

KEY = "sk-mock/0123456789abcdef"
USAGE = {"prompt_tokens": 800, "completion_tokens": 5}


def completion(content, ending="stop"):
    return {"choices": [{"finish_reason": ending, "message": {"content": content}}], "usage": USAGE}


@pytest.fixture
def service(monkeypatch):
    """It gives each of `replies` in turn, and then plays the first legal move."""
    ended = threading.Event()

    class Chat(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.asked.append(asked | {"at": time.monotonic(), "key": self.headers["Authorization"]})
            move = asked["messages"][0]["content"].partition("LEGAL MOVES\n- ")[2].splitlines()[0]
            status, body, *headers = server.replies.pop(0) if server.replies else (200, completion(f"Move: {move}"))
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
    assert asked.keys() == {"model", "messages", "temperature", "max_tokens", "at", "key"}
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


def test_at_the_table_a_failure_leaves_the_game_waiting_and_says_why(service, cli_here, monkeypatch, tmp_path):
    monkeypatch.setenv("HM_ENVS_DATA", str(tmp_path / "data"))
    service.replies = [(503, {"error": {"message": f"overloaded, {KEY}"}})]
    type_in(monkeypatch, "", "quit")
    seats = ("--seats", "person,model", "--agent", "model=chat:m,retries=0")
    shown = flowed(output(cli_here("play", "mountain", "--set", "distance=1", "--set", "rounds=3", *seats)))
    before, _, after = shown.partition("503: overloaded, [key]")
    assert "* AI 2 (model):" not in before
    assert "* AI 2 (model):" in after
