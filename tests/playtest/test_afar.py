"""`serve --public-url`, and revoking links. tests/playtest/through_proxy.py does the same through a real proxy."""

import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import httpx
import psutil
import pytest
import segno
from browsing import PHONE, Visitor
from playwright.sync_api import expect
from serving import Server, answer, refusal
from starlette.responses import PlainTextResponse
from support import SAMPLES, assert_refused

from hm_envs.playtest.web import guard
from hm_envs.playtest.web.keys import HOST, LinkKeys, Viewer
from hm_envs.playtest.web.public_url import PublicUrl
from hm_envs.records.database import FILE_NAME, Database

ORIGIN = "https://table.test"
PUBLIC = f"{ORIGIN}/playtest"
SAMPLE_KEYS = (
    "host.Yr89cZIKBxFMX_4Q008EHsx4",
    "6de9019cb7fa86b6.all.ZWxFFTcWrooAJadtGnQWCoah",
)  # as format 2 made them


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), "--public-url", PUBLIC) as server:
        yield server


@pytest.fixture
def phones(browser, server):
    """The host's and a guest's."""
    host, guest = (Visitor(browser, server, PHONE, touch=True) for _ in range(2))
    host.expected = guest.expected = ["401", "404", "502"]
    yield host.visit(server.link), guest
    assert host.leave() + guest.leave() == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" HTTPS://Table.Test:443/ ", ORIGIN),
        ("https://table.test:8443/Play/test/", "https://table.test:8443/Play/test"),
        ("https://[::1]:8443", "https://[::1]:8443"),
    ],
)
def test_the_address_is_spelt_as_a_browser_sends_it(typed, meant):
    assert str(PublicUrl.parse(typed)) == meant


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["table.test"], "start it with https://"),
        (["http://table.test"], "plain HTTP"),
        (["https://table.test/#/host/key"], "leave out"),
        (["https://me:secret@table.test"], "user name"),
        (["https://table.test:port"], "can't be read"),
        (["https://"], "host's name"),
        (["https://table.test/a b"], "a path may"),
        (["https://table.test/games"], "choose another path"),
        ([PUBLIC, "--lan"], "leave out --lan"),
    ],
)
def test_a_bad_address_gets_one_line(cli_here, options, words):
    assert_refused(cli_here("serve", "--port", 0, "--data", "data", "--public-url", *options), words)


def test_it_stays_on_loopback_and_hands_out_public_links(server):
    connections = psutil.Process(server.process.pid).net_connections()
    assert [each.laddr.ip for each in connections if each.status == psutil.CONN_LISTEN] == ["127.0.0.1"]
    assert f"{PUBLIC}/#/host/{server.key}" in server.printed
    for link in answer(server.get(f"{server.table(way='devices').path}/links"))["links"]:
        assert link["url"].startswith(f"{PUBLIC}/#/join/")
        assert link["qr"] == segno.make_qr(link["url"], mask=2).svg_data_uri(scale=4, light="#fff")


def test_it_takes_what_any_proxy_sends_and_still_refuses_other_sites(server):
    def status(path, **headers):
        return server.client.get(path, headers={"Authorization": f"Bearer {server.key}", **headers}).status_code

    for path in ("/api/tables", "/playtest/api/tables", "/playtest/", "/playtest/games/bridge/board.js"):
        assert status(path, Origin=ORIGIN) == status(path, Origin=ORIGIN, Host="table.test") == 200
    assert server.client.get("/playtest").headers["location"] == "/playtest/"
    assert status("/api/tables", Host="other.test") == 403
    for origin in ("http://table.test", "https://table.test:8443", "https://other.test"):
        assert status("/api/tables", Origin=origin, Host="table.test") == 403


def test_a_flood_through_a_tunnel_with_one_address_holds_up_no_seat(monkeypatch, tmp_path):
    monkeypatch.setattr(guard, "time", SimpleNamespace(monotonic=lambda: 0.0))
    monkeypatch.setattr(guard, "BURST", 5)

    async def statuses(key, times):
        transport = httpx.ASGITransport(app, client=("127.0.0.1", 1))  # no socket is opened
        async with httpx.AsyncClient(transport=transport, base_url=ORIGIN) as client:
            headers = {"Authorization": f"Bearer {key}"}
            return [(await client.get("/", headers=headers)).status_code for _ in range(times)]

    with closing(Database(tmp_path)) as database:
        keys = LinkKeys(database)
        app = guard.Guard(PlainTextResponse("served"), PublicUrl.parse(PUBLIC), keys)
        revoked = keys.of(Viewer("a", 0))
        keys.revoke(Viewer("a", 0))
        assert asyncio.run(statuses("a.0.guess", 6)) == [200] * 5 + [429]
        assert asyncio.run(statuses(revoked, 1)) == [429]
        for seat in (0, 1):
            assert asyncio.run(statuses(keys.of(Viewer("a", seat)), 6)) == [200] * 5 + [429]


@pytest.mark.parametrize(("way", "seat"), [("devices", 0), ("screen", None)])
def test_a_revoked_link_stops_working_at_once_and_only_the_host_can_revoke(server, way, seat):
    table = server.table(way=way)
    old, *others = table.keys()
    for path in (f"{table.path}/revoke", "revoke"):
        refusal(server.post(path, {"seat": seat}, key=old), 403)
    refusal(table.send("revoke", seat=7), 404)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(server.get, table.path, key=old, params={"after": table.view(old)["stamp"]})
        new = answer(table.send("revoke", seat=seat))["url"].rpartition("/")[2]
        assert "revoked" in refusal(waiting.result(timeout=10), 401)  # news is waited for twice as long
    name, proof = old.rsplit(".", 1)
    for key in (old, f"{name}.1.{proof}", f"{name}.0.{proof}"):
        refusal(table.move("pass", key), 401)
    assert table.keys() == [new, *others]
    answer(table.move("pass", new))


def test_links_from_format_2_still_work_and_those_revoked_in_format_3_stay_so(tmp_path):
    for format, revoked in ((2, False), (3, True)):
        shutil.copy(SAMPLES / f"playtests-{format}" / FILE_NAME, tmp_path)
        with closing(Database(tmp_path)) as database:
            keys, (id,) = LinkKeys(database), database.ids()
            assert [keys.link(key) for key in SAMPLE_KEYS] == [(HOST, False), (Viewer(id), revoked)]
            assert not database.summaries().damaged


def test_what_a_proxy_says_in_the_servers_place_is_a_lost_connection(phones, server):
    _, guest = phones
    table = server.table(way="devices")
    guest.visit(f"{server.origin}/playtest/#/join/{table.keys()[0]}")
    for status in (502, 404, 200):
        guest.page.route(
            "**/api/**", lambda route, _, status=status: route.fulfill(status=status, body="<h1>Gone</h1>")
        )
        answer(table.send("note", text="News for the request that was already waiting."))
        guest.sees("Connection lost", "#offline")
        guest.page.unroute("**/api/**")
        expect(guest.page.locator("#offline")).to_be_empty()
    guest.play("pass")


def test_the_host_revokes_one_link_and_then_every_link(phones, server):
    host, guest = phones
    table = server.table(way="devices")
    guest.visit(f"{server.origin}/#/join/{table.keys()[0]}")
    host.sit(table)
    host.press("More")
    host.press("Show the seats' links")
    for key in ("revoke-0", "confirm-revoke-0"):
        host.click(host.page.locator(f"dialog [data-key={key}]"))
    guest.sees("The host has revoked this link")
    expect(guest.page.get_by_role("button")).to_have_count(0)
    for field in host.page.locator("[data-link='0']").all():
        expect(field).to_have_value(f"{PUBLIC}/#/join/{table.keys()[0]}")
    assert host.fits()

    guest.open(f"#/join/{table.keys()[0]}")
    guest.play("pass")
    host.open("#/tables")
    host.press("Revoke every link")
    host.press("Revoke them")
    guest.sees("This link no longer works")
    refusal(server.get("tables"), 401)
    printed = "".join(server.process.stdout.readline() for _ in range(3))
    server.key = printed.strip().rpartition("/")[2]
    assert table.moves() == ["pass"]
    host.sit(table)
    host.sees("Invite the players")
