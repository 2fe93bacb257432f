"""The server as a process: where it listens, how it starts and stops, and what outlives it."""

import re
import shutil
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest
import segno
from serving import PATIENCE, PERSON, TEACHING, Server, answer, linux_only, refusal
from support import ROOT, assert_refused, output, python, run

from hm_envs.playtest.store import GameStore
from hm_envs.playtest.web import network

SHORT = TEACHING | {"spans": 1, "commitments": [0, 0, 0, 0, 1]}  # quick to solve, and 25 actions long if all pass


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


def listening(server):
    connections = psutil.Process(server.process.pid).net_connections()
    return sorted(tuple(each.laddr) for each in connections if each.status == psutil.CONN_LISTEN)


def test_it_listens_on_loopback_alone_by_default(server):
    assert listening(server) == [("127.0.0.1", server.port)]
    assert "--lan" in server.printed


def test_a_port_in_use_gets_a_clear_message(server, cli_here):
    assert_refused(cli_here("serve", "--port", server.port, "--data", "data"), f"{server.port} is in use", "--port")


def test_a_missing_web_extra_gets_one_line(tmp_path):
    code = "import sys; sys.modules['starlette'] = None; from hm_envs.cli import main; main()"
    assert_refused(python(code, "serve", "--data", "data", cwd=tmp_path), "'web' extra")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--address", "127.0.0.1"], "goes with --lan"),
        (["--lan", "--address", "phone"], "one of this computer's addresses"),
        (["--set", "rounds=7"], "which game"),
        (["bridge", "--set", "rounds=7"], "unknown key 'rounds'"),
        (["--lan"], "no local network"),
        (["--agent", "mine"], "NAME=SPEC"),
        (["--agent", "mine=missing.safetensors"], "missing.safetensors"),
    ],
)
def test_bad_options_get_one_line(cli_here, monkeypatch, options, words):
    monkeypatch.setattr(psutil, "net_if_addrs", dict)
    assert_refused(cli_here("serve", "--port", 0, "--data", "data", *options), words)


def test_lan_prefers_the_rooms_network_to_virtual_ones(monkeypatch):
    found = {
        "lo": "127.0.0.1",
        "docker0": "172.17.0.1",
        "eth0": "10.0.0.5",
        "wlan0": "192.168.1.20",
        "down": "10.1.1.1",
    }
    entries = {name: [SimpleNamespace(family=socket.AF_INET, address=address)] for name, address in found.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {"down": SimpleNamespace(isup=False)})
    assert network.lan_addresses() == ["192.168.1.20", "10.0.0.5", "172.17.0.1"]


def dark_squares(printed):
    """A terminal's QR code, in which each character is two squares and ink is light, less its border."""
    lines = [line[2:] for line in printed.splitlines() if "█" in line or "▀" in line]
    rows = [[int(letter not in ink) for letter in line] for line in lines for ink in ("█▀", "█▄")]
    return [row[2:-2] for row in rows[2 : len(rows[0]) - 2]]


@linux_only
def test_lan_prints_a_link_and_its_qr_code_and_ctrl_c_stops_it(tmp_path):
    # A second loopback address stands in for the room's network.
    with Server(tmp_path, "--lan", "--address", "127.0.0.2") as server, ThreadPoolExecutor() as pool:
        assert listening(server) == [("127.0.0.1", server.port), ("127.0.0.2", server.port)]
        origin = f"http://127.0.0.2:{server.port}"
        link = f"{origin}/#/host/{server.key}"
        assert link in server.printed
        assert dark_squares(server.printed) == [list(row) for row in segno.make_qr(link).matrix]

        table = server.table(rules=SHORT, way="devices")
        seat = answer(server.get(f"{table.path}/links"))["links"][0]
        assert seat["url"].startswith(f"{origin}/#/join/")
        assert seat["qr"] == segno.make_qr(seat["url"], mask=2).svg_data_uri(scale=4, light="#fff")
        headers = {"Authorization": f"Bearer {table.keys()[0]}", "Origin": origin}
        view = answer(server.client.get(f"{origin}/api/{table.path}", headers=headers))
        assert view["can_move"]

        pool.submit(server.get, table.path, params={"after": view["stamp"]})  # a page that waits for news
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(PATIENCE) == 0


def test_killing_it_at_any_moment_loses_nothing_that_it_acknowledged():
    shown = output(run(sys.executable, ROOT / "benchmarks" / "kill_server.py", "--kills", 2))
    assert re.search(r"2 kills: 0 of [1-9]", shown)


@linux_only
@pytest.mark.parametrize("stop", ["SIGTERM", "SIGHUP"])
def test_after_an_orderly_stop_a_copy_of_the_one_file_holds_every_game(tmp_path, stop):
    with Server(tmp_path / "data") as server:
        answer((table := server.table(rules=SHORT)).move("pass"))
        server.process.send_signal(getattr(signal, stop))
        assert server.process.wait(PATIENCE) == -signal.SIGTERM
    assert [path.name for path in server.folder.iterdir()] == ["playtests.sqlite3"]
    shutil.copy(server.folder / "playtests.sqlite3", tmp_path)
    with GameStore(tmp_path) as copy:
        assert copy.table(table.id).history.moves == 1


@linux_only
def test_a_full_disk_gives_an_error_and_no_phantom_move(server):
    table = server.table(rules=SHORT, way="devices")
    first, second = table.keys()
    answer(table.move("collect 1 stone", first))
    with server.full_disk():
        told = refusal(table.move("collect 1 timber", second), 507)
        assert "nothing changed" in told
        assert str(server.folder) not in told
        assert "disk full" in refusal(table.send("note", text="Lost?"), 507)
        refusal(server.post("tables", {"game": "bridge", "seats": [PERSON] * 2}), 507)
        assert table.moves() == ["collect 1 stone"]
    answer(table.move("pass", second))
    server.kill()
    server.start()
    assert table.moves() == ["collect 1 stone", "pass"]
    assert table.view()["notes"] == []
