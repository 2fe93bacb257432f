"""Who may do what at a real server, and what it refuses."""

import asyncio
import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest
from serving import PATIENCE, PERSON, TEACHING, Server, Table, ai, answer, refusal, until
from starlette.responses import PlainTextResponse

from hm_envs import make_game
from hm_envs.playtest.store import GameStore
from hm_envs.playtest.web import guard

# The host's own agent. It passes, or fails while the file `broken` lies beside it.
AGENT = """
from pathlib import Path

class Idle:
    def __init__(self, game):
        self.game = game

    def act(self, observation, mask):
        if Path(__file__).with_name("broken").exists():
            raise OSError(f"can't read {__file__}")
        return self.game.idle_action

class Solving(Idle):
    # It begins a solve, holds it up until told to go on, and leaves word of how it ended.
    def act(self, observation, mask):
        import time, hm_envs

        def hold_up(*_):
            (folder / f"begun-{stone}").touch()
            while not (folder / f"go-{stone}").exists():
                time.sleep(0.01)

        folder, stone, ending = Path(__file__).parent, self.game.rules.stone, "stopped"
        try:
            hm_envs.solve(self.game, rules={"timber": 9}, on_progress=hold_up)
            ending = "finished"
        finally:
            (folder / f"{ending}-{stone}").touch()
        return self.game.idle_action
"""
# The real solver, made to go over a bridge of five spans again and again until the file `enough` appears.
SLOW_SOLVER = """
import importlib, pathlib, sys
from hm_envs.records import limits

solver, folder = importlib.import_module("hm_envs.solver.solved"), pathlib.Path(sys.argv[sys.argv.index("--data") + 1])
tabulate, limits.SOLVE_SECONDS = solver.tabulate, 3600

def slow(game, *more):
    while game.changed_rules.get("spans") == 5 and not (folder / "enough").exists():
        (folder / "solving").touch()
        tabulate(game, *more)
    return tabulate(game, *more)

solver.tabulate = slow
"""
HOSTS_ONLY = ("games", "tables", "playtests", "playtests.csv", "notes.csv", "records.zip")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "idle.py").write_text(AGENT)
    agents = ("--agent", f"mine={folder / 'idle.py'}:Idle", "--agent", f"solving={folder / 'idle.py'}:Solving")
    with Server(folder, *agents, first=SLOW_SOLVER) as server:
        yield server


def stored(server):
    return sum(map(len, answer(server.get("tables")).values()))


def test_a_double_click_or_a_stale_tab_plays_one_move(server):
    table = server.table()
    seen = table.view()["version"]
    answer(table.send("move", version=seen, move="collect 1 stone"))
    for move in ("collect 1 stone", "pass"):
        assert "moved on" in refusal(table.send("move", version=seen, move=move), 409)
    # The position is the same again, but the tab hasn't seen how it came about.
    answer(table.send("takeback", version=table.view()["version"]))
    refusal(table.send("move", version=seen, move="pass"), 409)
    assert [event["move"] for event in table.events("move")] == ["collect 1 stone"]


def test_someone_elses_note_does_not_make_a_tab_stale(server):
    table = server.table()
    seen = table.view()["version"]
    answer(table.send("note", text="Slow start"))
    answer(table.send("move", version=seen, move="pass"))
    assert table.moves() == ["pass"]


def test_of_many_moves_at_once_exactly_one_is_played(server):
    table, moves, played = server.table(), ["pass", "deliver 1 stone 0 timber"] * 4, []
    together = threading.Barrier(len(moves))

    def send(version, move):
        together.wait(PATIENCE)
        return table.send("move", version=version, move=move).status_code

    with ThreadPoolExecutor(len(moves)) as pool:
        for _ in range(3):
            statuses = list(pool.map(send, [table.view()["version"]] * len(moves), moves))
            assert sorted(statuses) == [200] + [409] * (len(moves) - 1)
            played.append(moves[statuses.index(200)])
    assert table.moves() == played


def test_a_seats_link_moves_only_that_seat(server):
    table = server.table(way="devices")
    first, second = table.keys()
    assert [table.view(key)["can_move"] for key in (first, second, None)] == [True, False, False]
    for key in (second, None):
        assert "Player 1's decision" in refusal(table.move("pass", key), 403)
    refusal(table.send("advice", second, version=table.view()["version"], proposal="pass"), 403)
    version = answer(table.move("pass", first))["version"]
    refusal(table.move("pass", first), 403)
    refusal(table.send("takeback", second, version=version), 403)
    for action in ("correction", "recount", "draw", "hints", "abandon", "play-on", "delete"):
        assert "Only the host" in refusal(table.send(action, second, version=version), 403)
    assert table.view()["version"] == version


def test_a_seat_signs_its_own_notes_and_ratings(server):
    table = server.table(way="devices")
    second = table.keys()[1]
    answer(table.send("abandon"))
    answer(table.send("note", second, text="Too long"))
    view = answer(table.send("rating", second, score=2, seat=0))
    assert [entry["seat"] for entry in view["notes"] + view["ratings"]] == [1, 1]


def test_an_ai_seat_has_no_link(server):
    (key,) = (table := server.table(seats=[ai(), PERSON], way="devices")).keys()
    assert table.view(key)["viewer"] == {"seat": 1, "host": False}


def test_a_link_cannot_be_made_from_another(server):
    table, other = server.table(way="devices"), server.table(way="devices")
    proof = table.keys()[0].rpartition(".")[2]
    assert len(proof) * 6 >= 128
    for key in (f"{table.id}.1.{proof}", f"{table.id}.all.{proof}", f"{other.id}.0.{proof}", f"host.{proof}", table.id):
        for path in (table.path, other.path):
            assert "whole link" in refusal(server.get(path, key=key), 401)
    assert server.client.get(f"/api/{table.path}").status_code == 401


@pytest.mark.parametrize("way", ["devices", "printed"])
def test_only_the_host_sees_other_tables_and_the_reports(server, way):
    table, other = server.table(way=way), server.table()
    key = table.keys()[0]
    assert table.view(key)["id"] == table.id
    others = [f"{other.path}{part}" for part in ("", "/rules", "/review", "/record")]
    for path in (*HOSTS_ONLY, f"{table.path}/links", f"{table.path}/setup", *others):
        assert "Only the host" in refusal(server.get(path, key=key), 403)
        assert server.get(path).status_code == 200
    for path in ("tables", "check", "records", f"{other.path}/move", f"{other.path}/note", f"{table.path}/play-on"):
        refusal(server.post(path, {}, key=key), 403)


def test_a_seats_record_holds_no_hint_or_advice_of_another_seat(server):
    table = server.table(way="devices", seats=[PERSON, PERSON], hints=True)
    keys = table.keys()
    answer(table.send("hint", keys[0], version=table.view()["version"]))
    answer(table.send("advice", keys[0], version=table.view()["version"], proposal="pass"))
    answer(table.send("abandon"))
    own, other = (
        {event["kind"] for event in answer(server.get(f"{table.path}/record", key=key))["events"]} for key in keys
    )
    assert own - other == {"hint", "advice"}


def test_a_seat_sees_neither_the_shuffle_nor_the_best_moves_before_the_end(server):
    table = server.table(way="devices", seed=987654321)
    key = table.keys()[0]
    assert "987654321" not in json.dumps(table.view(key))
    assert "hints are off" in refusal(table.send("hint", key, version=table.view()["version"]), 400)
    for part in ("review", "record"):
        refusal(server.get(f"{table.path}/{part}", key=key), 403)
    answer(table.send("abandon"))
    for part in ("review", "record"):
        answer(server.get(f"{table.path}/{part}", key=key))


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example", "Origin": "http://127.0.0.1.other.example"},
    ],
    ids=str,
)
def test_another_site_cannot_drive_it_even_with_the_key(server, headers):
    table = server.table()
    move = {"version": table.view()["version"], "move": "pass"}
    for response in (server.post(f"{table.path}/move", move, headers=headers), server.get("tables", headers=headers)):
        refusal(response, 403)
        assert "access-control-allow-origin" not in response.headers
    assert table.moves() == []
    answer(server.post(f"{table.path}/move", move, headers={"Origin": server.origin, "Sec-Fetch-Site": "same-origin"}))


def test_a_link_on_another_site_opens_the_page_but_cannot_frame_it(server):
    page = server.client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert page.status_code == 200
    assert {"default-src 'none'", "frame-ancestors 'none'"} < set(page.headers["content-security-policy"].split("; "))
    refusal(server.client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}), 403)


def test_no_request_names_a_file_or_an_object_as_an_agent(server, tmp_path):
    (file := tmp_path / "agent.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n{AGENT}")
    before = stored(server)
    for spec in (f"{file}:Idle", f"text:{file}:Idle", "hm_envs:load_agent", "run/policy.safetensors", "noisy:0.1"):
        setup = {"game": "bridge", "seats": [PERSON, ai(spec)]}
        assert "unknown AI" in refusal(server.post("tables", setup), 400)
    record = server.get(f"{server.table(seats=[PERSON, ai()]).path}/record").text
    edited = record.replace('"perfect"', json.dumps(f"{file}:Idle"))
    assert "agent" in refusal(server.ask("POST", "records", content=edited), 400)
    assert stored(server) == before + 1
    assert not (tmp_path / "ran").exists()


def test_the_hosts_own_agent_is_offered_by_its_name_alone(server):
    games = server.get("games")
    assert all("mine" in [offer["label"] for offer in game["agents"]] for game in answer(games))
    assert "idle.py" not in games.text
    table = server.table(seats=[ai("mine"), PERSON])
    assert table.settled()["log"][-1]["move"] == "pass"


def test_a_failing_agent_is_reported_and_tried_again(server):
    (broken := server.folder / "broken").touch()
    table = server.table(seats=[ai("mine"), PERSON], way="devices")
    assert "OSError" in table.settled()["problem"]
    assert "idle.py" not in table.view(table.keys()[0])["problem"]
    broken.unlink()
    answer(table.send("retry", table.keys()[0]))
    assert until(table.moves) == ["pass"]


def test_the_default_ai_depends_on_the_rules(server):
    for rules, label in ((TEACHING, "teammate"), (TEACHING | {"spans": 1}, "adaptive")):
        assert server.table(seats=[PERSON, ai("ai")], rules=rules).view()["seats"][1]["agent"] == label


@pytest.mark.parametrize(("path", "limit"), [("tables", 64), ("records", 2048)])
def test_an_oversized_request_is_refused_before_it_arrives(server, path, limit):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)
    headers = {"Authorization": f"Bearer {server.key}", "Content-Length": (limit << 10) + 1}
    connection.request("POST", f"/api/{path}", headers=headers)
    response = connection.getresponse()
    assert (response.status, json.load(response)["error"]) == (413, f"That is too large: the limit is {limit} KiB.")
    connection.close()
    refusal(server.ask("POST", path, content=iter([b" " * 1024] * limit + [b" "])), 413)  # with no length declared
    refusal(server.ask("POST", path, content=b" " * (limit << 10)), 400)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rules": {"spans": 10**6}}, "“Spans”"),
        ({"rules": {"spnas": 3}}, "did you mean 'spans'"),
        ({"rules": {"windows": json.loads("[" * 20 + "]" * 20)}}, "limit is 8 levels"),
        ({"seats": [PERSON] * 500}, "2 to 4"),
        ({"seats": [{"name": "n" * 41}, PERSON]}, "at most 40"),
        ({"game": "chess"}, "unknown game"),
        ({"way": "post"}, "way"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_set_up_is_refused_with_the_cause(server, change, words):
    before = stored(server)
    assert words in refusal(server.post("tables", {"game": "bridge", "seats": [PERSON] * 2} | change), 400)
    assert stored(server) == before


@pytest.mark.parametrize(
    ("action", "body", "words"),
    [
        ("move", "{", "not valid JSON"),
        ("move", "[]", "should be a table"),
        ("move", '{"move": "pass"}', "version is missing"),
        ("move", '{"version": 1, "move": "fly"}', "unknown move"),
        ("move", '{"version": NaN, "move": "pass"}', "not valid JSON"),
        ("note", '{"text": "\\ud800"}', "not valid JSON"),
        pytest.param("note", json.dumps({"text": "n" * 1001}), "at most 1000", id="long note"),
        ("correction", '{"version": 1, "table": {"day": []}}', "the table lacks"),
        ("draw", '{"version": 1, "outcome": "gust"}', "nothing is being drawn"),
        ("play-on", '{"steps": 99}', "positions from 0 to 1"),
    ],
)
def test_a_bad_request_is_refused_with_the_cause(server, action, body, words):
    table = server.table()
    assert words in refusal(server.ask("POST", f"{table.path}/{action}", content=body), 400)
    assert table.view()["version"] == 1


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace('"format": 3', '"format": 4'), "has format 4"),
        (lambda text: text.replace('"pass"', '"collect 1 stone"'), "move 1"),
    ],
    ids=["truncated", "newer", "edited"],
)
def test_a_spoilt_record_is_refused_with_the_cause(server, spoil, words):
    answer((table := server.table()).move("pass"))
    record = server.get(f"{table.path}/record").text
    assert words in refusal(server.ask("POST", "records", content=spoil(record)), 400)
    assert answer(server.ask("POST", "records", content=record)) == {"id": table.id, "result": "known"}


def test_a_flood_from_one_address_is_slowed_and_others_are_still_served(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr(guard, "time", clock)
    app = guard.Guard(PlainTextResponse("served"))

    async def statuses(address, times):
        transport = httpx.ASGITransport(app, client=(address, 1))  # no socket is opened
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            return [(await client.get("/")).status_code for _ in range(times)]

    assert asyncio.run(statuses("127.0.0.2", 601)) == [200] * 600 + [429]
    assert asyncio.run(statuses("127.0.0.3", 1)) == [200]
    clock.monotonic = lambda: 1.0
    assert asyncio.run(statuses("127.0.0.2", 301)) == [200] * 300 + [429]


def test_a_game_passes_between_the_terminals_model_and_the_server(server):
    with GameStore(server.folder) as store:
        own = store.start(make_game("bridge", 2, TEACHING), [PERSON, PERSON])
        own.move(own.version, "collect 1 stone")
        answer((table := Table(server, own.id)).move("collect 1 timber"))
        own.refresh()
        own.move(own.version, "pass")
    assert table.moves() == ["collect 1 stone", "collect 1 timber", "pass"]


def test_an_unknown_table_is_named(server):
    assert "no game '0123'" in refusal(server.get("tables/0123"), 404)


def test_a_slow_solve_stalls_no_other_table(server):
    # More of them than there are threads for moves.
    stuck = [server.table(seats=[ai(), PERSON], rules=TEACHING | {"spans": 5}) for _ in range(6)]
    with ThreadPoolExecutor(len(stuck)) as pool:
        try:
            reviews = [pool.submit(server.get, f"{table.path}/review") for table in stuck]
            until((server.folder / "solving").exists)
            other = server.table(seats=[PERSON, ai()], rules=TEACHING | {"spans": 1})  # its AI needs a solve too
            answer(other.move("pass"))
            assert other.settled()["moves"] == 2
            answer(other.send("advice", version=other.view()["version"], proposal="pass"))
            answer(stuck[0].send("note", text="Still thinking"))
            assert all(table.view()["ai_to_move"] for table in stuck)
        finally:
            (server.folder / "enough").touch()
    assert all(answer(review.result())["solved"] for review in reviews)
    assert all(table.settled()["moves"] == 1 for table in stuck)


@pytest.mark.parametrize(("action", "stone"), [("abandon", 11), ("delete", 12)])
def test_a_solve_ends_with_its_game(server, action, stone):
    rules = TEACHING | {"spans": 1, "commitments": [0] * 5, "actions_per_day": 2, "stone": stone}
    table = server.table(seats=[ai("solving"), PERSON], rules=rules)
    try:
        until((server.folder / f"begun-{stone}").exists)
        answer(server.post(f"{table.path}/{action}", {}))
    finally:
        (server.folder / f"go-{stone}").touch()
    (ending,) = until(lambda: list(server.folder.glob(f"[sf]*ed-{stone}")))
    assert ending.name == f"stopped-{stone}"


def test_a_game_played_on_has_links_of_its_own(server):
    table = server.table(way="devices")
    key = table.keys()[0]
    copy = Table(server, answer(table.send("play-on", steps=1), 201)["id"])
    refusal(copy.move("pass", key), 403)
    answer(copy.move("pass", copy.keys()[0]))
    assert (table.moves(), copy.moves()) == ([], ["pass"])
