"""The table through nginx with TLS. `python3 start.py afar` runs this."""

import re

import pytest
from browsing import PHONE, Visitor, best_move, chromium
from playwright.sync_api import expect
from proxying import behind_proxy
from serving import PERSON, TEACHING, Server, answer


@pytest.fixture
def afar(tmp_path):
    slower = "from hm_envs.playtest.web import guard; guard.RATE, guard.BURST = 10, 300"  # so that a test can exceed it
    with behind_proxy(tmp_path, first=slower) as both:
        yield both


def test_three_seats_finish_a_game_across_a_restart_of_each_and_a_revoked_link_stops_at_once(afar):
    proxy, server = afar
    table = server.table(seats=[PERSON] * 3, rules=TEACHING, way="devices")
    with chromium() as browser:
        host, *seats = visitors = [Visitor(browser, proxy, PHONE, own_certificate=True) for _ in range(4)]
        for each in visitors:
            each.expected = ["Failed to load resource"]
        host.visit(re.search(r"https://\S+/#/host/\S+", server.printed)[0]).sit(table)

        def link(seat):
            return host.page.locator(f"[data-link='{seat}']").input_value()

        def restart(process):
            process.kill()
            for each in seats:
                each.sees("Connection lost", "#offline")
            process.start()
            for each in seats:
                expect(each.page.locator("#offline")).to_be_empty()

        for seat, each in enumerate(seats):
            each.visit(link(seat))
        revoked = table.keys()[1]
        while (view := table.view())["status"] == "playing":
            if view["moves"] == 2:
                for key in ("revoke-1", "confirm-revoke-1"):
                    host.page.locator(f"[data-key={key}]").click()
                expect(seats[1].page.locator("main")).to_contain_text("has revoked this link", timeout=5000)
                host.sees("This is the new one")
                seats[1].visit(link(1))
            elif view["moves"] in (5, 9):
                restart(proxy if view["moves"] == 5 else server)
            seats[view["deciding"]].catch_up(view)
            seats[view["deciding"]].play(best_move(view))
        assert view["status"] == "won" and view["moves"] > 9
        for each in visitors:
            expect(each.page.locator(".play")).to_have_attribute("data-status", "won")
            assert each.leave() == []
    with proxy.client() as client:
        headers = {"Authorization": f"Bearer {revoked}"}
        assert client.get(f"api/{table.path}", headers=headers).status_code == 401


def test_each_address_has_its_own_limit_whatever_it_claims(afar):
    proxy, server = afar
    with proxy.client("127.0.0.2") as flood, proxy.client("127.0.0.3") as other:
        claims = ({"X-Forwarded-For": f"127.0.1.{i % 250}"} for i in range(2000))
        assert any(flood.get("icon.svg", headers=claim).status_code == 429 for claim in claims)
        assert {other.get("icon.svg").status_code for _ in range(100)} == {200}
        host = {"Authorization": f"Bearer {server.key}"}
        assert {flood.get("api/tables", headers=host).status_code for _ in range(100)} == {200}
        record = server.get(f"{server.table().path}/record").content + b" " * (3 << 19)  # over nginx's own limit
        assert answer(other.post("api/records", content=record, headers=host))["result"] == "known"


def test_every_link_is_revoked_from_the_terminal(tmp_path):
    with Server(tmp_path) as before:
        seat = (table := before.table(way="devices")).keys()[0]
    with Server(tmp_path, "--revoke-links") as after:
        assert [after.get(table.path, key=key).status_code for key in (before.key, seat, after.key)] == [401, 401, 200]
