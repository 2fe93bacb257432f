"""Playtests by name, predictions, imports and reviews, in the terminal and the browser. The people are simulated."""

import io
import json
import random
import re
import zipfile

import pytest
from browsing import PHONE, Visitor
from playwright.sync_api import expect
from serving import Server, answer, refusal
from support import assert_refused, output
from table_support import best, flowed, idle, play, play_out, type_in

import hm_envs
from hm_envs.agents.partners.fitted import FittedPlayer
from hm_envs.modelling.seated import estimate, trial
from hm_envs.playtest.analysis import what_if
from hm_envs.playtest.store import GameStore
from hm_envs.records import limits

RULES = {"distance": 2, "rounds": 4, "hand_size": 2, "supply_size": 1, "forecast_size": 1}
ASHA, BEN, CARL, DANA = ({"name": name} for name in ("Asha", "Ben", "Carl", "Dana"))
PERFECT, RANDOM = {"agent": "perfect"}, {"agent": "random"}
SMALL_BRIDGE = {"spans": 2, "commitments": [0, 0, 0, 1, 2], "actions_per_day": 2}
LONGER = {"rounds": 5, "calm_cards": 5}


def start(store, seats, seed=0, **rules):
    return store.start(hm_envs.make_game("mountain", len(seats), RULES | rules), seats, seed=seed)


def wins(tables):
    return sum(table.history.status == "won" for table in tables)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with GameStore(tmp_path_factory.mktemp("evening")) as store:
        yield store


@pytest.fixture(scope="module", autouse=True)
def played(store):
    """Asha and Ben beside two different AIs, a stranger at their table, and many fragments by others."""

    def games(seats, seeds, **rules):
        return [play_out(start(store, seats, seed, **rules), "noisy:0.2", seed) for seed in seeds]

    found = {
        "usual": games([ASHA, BEN, RANDOM], range(3)),
        "other AI": games([{"name": " ASHA"}, PERFECT, BEN], [3]),
        "longer": games([ASHA, BEN, RANDOM], [4], **LONGER),
        "with Carl": games([ASHA, CARL], [5], rounds=6),
        "strangers": [play(start(store, [CARL, DANA, RANDOM], seed), idle) for seed in range(2)],
        "by AIs": play(start(store, [PERFECT, PERFECT], rounds=3), best),
    }
    for _ in range(3):
        play(start(store, [{"name": "Eve"}, RANDOM]), idle, 1).abandon()
    by_ais = found["by AIs"]
    last = by_ais.review()["frames"][-2]["steps"]
    found["played on"] = [play(store.play_on(by_ais.id, last, take_seat=True), best) for _ in range(5)]
    found["usual"][0].note("Too windy.", by=0)
    return found


@pytest.fixture
def run(cli_here, store):
    return lambda *arguments: cli_here(*arguments, "--data", store.database.path.parent)


@pytest.fixture(scope="module")
def server(store):
    with Server(store.database.path.parent) as server:
        yield server


@pytest.fixture
def phone(browser, server):
    visitor = Visitor(browser, server, PHONE, touch=True).visit(server.link)
    yield visitor
    assert visitor.leave() == []
    visitor.context.close()


def test_picked_people_have_all_their_games_whatever_ai_sat_with_them(run, played):
    theirs = [table for kind in ("usual", "other AI", "longer", "with Carl") for table in played[kind]]
    picked = ("playtests", "--person", "asha", "--person", "Ben")
    report = json.loads(output(run(*picked, "--json")))
    assert {game["id"] for game in report["picked"]["games"]} == {table.id for table in theirs}
    assert report["games"] == len(json.loads(output(run(*picked, "--list", "--json")))["games"]) == 6
    shown = flowed(output(run(*picked)))
    assert f"Asha and Ben won {wins(theirs)} of 6 whole games. Some of their games also had Carl." in shown
    assert "Dana" not in shown
    assert "Played by Asha, Ben, Carl and Dana." in flowed(output(run("playtests")))
    assert_refused(run("playtests", "--person", "Ahsa"), "Asha")


def test_a_prediction_is_for_their_seats_and_stands_beside_what_they_won(run, played):
    asked = ("playtests", "--person", "Asha", "--person", "Ben", "--what-if", "rounds=5", "--what-if", "calm_cards=5")
    found = json.loads(output(run(*asked, "--json")))
    before, after = found["before"], found["after"]
    assert [seat["agent"] for seat in found["seats"]] == [None, None, "random"]
    assert (before["wins"], before["games"]) == (wins(played["usual"] + played["other AI"]), 4)
    assert (before["wins_so_seated"], before["games_so_seated"]) == (wins(played["usual"]), 3)
    assert (after["wins"], after["games"], after["rules"]) == (wins(played["longer"]), 1, RULES | LONGER)
    assert before["low"] < before["win_probability"] < after["win_probability"] < after["high"]
    assert "by Asha and Ben in 6 games" in found["notes"][0]
    shown = output(run(*asked, "--like", played["other AI"][0].id[:8]))
    assert "AI (perfect)" in shown
    assert int(re.search(r"as played +(\d+)%", shown)[1]) > 100 * before["win_probability"] + 5


@pytest.mark.parametrize(
    ("name", "rules"),
    [("mountain", RULES), ("bridge", SMALL_BRIDGE)],
)
def test_the_seated_prediction_is_the_exact_one_over_all_deals(tmp_path, name, rules):
    game = hm_envs.make_game(name, 2, rules)
    with GameStore(tmp_path) as store:
        for seed in range(3):
            play_out(store.start(game, [ASHA, BEN], seed=seed), "noisy:0.2", seed)
    model = hm_envs.fit(name, data=tmp_path, player=["ben", "Asha"])
    assert model.player == "Asha, Ben"
    partner = hm_envs.load_agent("noisy:0.1", game)
    found = [estimate([trial(game, model, seats)]) for seats in ([None, partner], [partner, None])]
    exact = hm_envs.solve(game).score(FittedPlayer(game, model), "noisy:0.1").win_probability
    assert 0.1 < exact < 0.9
    assert sum(each.win_probability for each in found) / 2 == pytest.approx(exact, abs=0.025)


def test_where_all_deals_together_are_too_large_some_are_drawn(tmp_path, monkeypatch):
    game = hm_envs.make_game("bridge", 2, SMALL_BRIDGE)
    with GameStore(tmp_path) as store:
        tables = [play_out(store.start(game, [ASHA, PERFECT], seed=seed), "noisy:0.2", seed) for seed in range(4)]
        whole = store.what_if(["Asha"], tables[0].id, {"stone": 15})
        monkeypatch.setattr(what_if, "can_be_solved", lambda _: False)
        monkeypatch.setattr(what_if, "_DEALS", 4)
        drawn = store.what_if(["Asha"], tables[0].id, {"stone": 15})
    assert "all the deals" in whole["notes"][0] and "4 deals drawn at random" in drawn["notes"][0]
    assert drawn["before"]["low"] < whole["before"]["win_probability"] < drawn["before"]["high"]


def test_abandoned_games_of_one_move_are_too_few(store, run):
    (game, *_) = store.report(people=["Eve"])["picked"]["games"]
    found = store.what_if(["Eve"], game["id"], {"rounds": 5})
    assert found["before"] is None and "too few games" in found["notes"][0]
    assert_refused(run("playtests", "--person", "Eve", "--what-if", "rounds=5"), "from the deal to the end")
    assert_refused(run("playtests", "--what-if", "rounds=5"), "--person")
    assert_refused(run("playtests", "--person", "Ben", "--what-if", "rounds=4"), "change at least one")


def test_people_filters_and_a_prediction_are_still_there_on_the_way_back_from_a_note(phone, played):
    page = phone.page
    phone.open("#/playtests")
    for name in ("Asha", "Ben"):
        page.get_by_role("checkbox", name=name).tap()
        phone.sees(name, ".picked h2")
    expect(page.locator(".own-games li")).to_have_count(6)
    page.get_by_text("What if a rule changed?").tap()
    phone.press("Change another rule")
    for place, (key, value) in enumerate(LONGER.items()):
        page.locator(f"[data-key=what-if-rule-{place}]").select_option(key)
        page.locator(f"[data-key=what-if-value-{place}]").fill(str(value))
    phone.press("Predict")
    phone.sees(f"{wins(played['usual'] + played['other AI'])} of 4", ".prediction tr:has-text('As played')")
    phone.sees(f"{wins(played['longer'])} of 1", ".prediction tr:has-text('Rounds: 5; calm cards: 5')")
    page.locator("[data-key=filter-Seats]").select_option("3 seats, AI: 1 random")
    assert phone.fits()
    before = page.inner_text("main")
    phone.click(page.locator(".notes a"))
    phone.sees("Too windy.", ".frame")
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(page.locator("main")).to_have_text(before, use_inner_text=True)
        expect(page.locator("[data-key=filter-Seats]")).to_have_value("3 seats, AI: 1 random")


def test_playtests_opens_on_whole_games_and_its_headline_follows_the_filters(phone, played, run):
    phone.open("#/playtests")
    phone.sees(f"The largest group won {wins(played['usual'])} of 5")
    assert not re.search("Played on|Abandoned|All AI", phone.page.inner_text(".comparison table"))
    expect(phone.page.locator(".group .tag").first).to_have_text("Unassisted")
    phone.page.locator("[data-key=filter-Seats]").select_option("3 seats, AI: 1 perfect")
    phone.sees(f"leave 1 of the 17 games that ended. The largest group won {wins(played['other AI'])} of 1")
    assert json.loads(output(run("playtests", "--json")))["groups"][0]["kind"] == "unassisted"


def test_a_played_on_game_leaves_the_earlier_moves_with_the_ai(phone, played, run, monkeypatch):
    table = played["played on"][0]
    frames = table.review()["frames"]
    person = frames[-1]["by"]["name"]
    earlier = next(frame for frame in frames[:-1] if frame["seat"] == frames[-1]["seat"])
    ai = played["by AIs"].history.names[earlier["seat"]]
    assert person.startswith("Player")
    phone.open(f"#/table/{table.id}/review/{earlier['number']}")
    phone.sees(f"Move {earlier['number']}. {ai}:", ".frame")
    phone.sit(table)
    assert phone.page.locator(".aside").text_content().count(f"{person}:") == 1
    type_in(monkeypatch, "q")
    assert len(re.findall(rf"(?m)^ *\d+ +{person}", output(run("review", table.id)))) == 1
    assert f"* {ai}" in output(run("review", table.id, "--move", earlier["number"]))


def test_luck_is_not_blamed_above_figures_in_which_decisions_cost_more(tmp_path):
    seen, rng = set(), random.Random(0)
    with GameStore(tmp_path) as store:
        for seed in range(80):
            table = start(store, [ASHA, BEN], seed)
            play(table, lambda own: rng.choice(own.history.state.legal_moves()) if rng.random() < 0.3 else best(own))
            review = table.review()
            opening, totals = review["verdict"][0], review["totals"]
            if "slipped away by luck" in opening:
                assert totals["luck"] <= totals["decision"] + 1e-9
                seen.add("luck")
            if opening.startswith("Decisions cost more"):
                assert totals["decision"] < totals["luck"] and review["decisive"] == review["costliest"]
                seen.add("decisions")
    assert seen == {"luck", "decisions"}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_the_zip_that_export_writes_is_imported_and_its_one_failure_comes_first(phone, server, tmp_path, cli_here):
    phone.open("#/playtests")
    with phone.page.expect_download() as started:
        phone.press("Export all records")
    started.value.save_as(exported := tmp_path / "records.zip")
    assert "17 added" in cli_here("playtests", exported, "--list", "--data", "there").stderr
    assert len(hm_envs.read_games("mountain", exported).ids) == 17

    # As it is when it was unzipped and zipped again on a Mac, with one record cut short.
    with zipfile.ZipFile(exported) as archive:
        files = {f"records/{name}": archive.read(name) for name in archive.namelist()}
    files |= {"records/z.JSON": next(iter(files.values()))[:900], "__MACOSX/records/._z.json": b"\0\5"}
    (again := tmp_path / "Again.ZIP").write_bytes(zipped(files))
    phone.page.set_input_files("input[type=file]", [exported, again])
    phone.sees("Records: 34 already here, 1 refused.")
    expect(phone.page.locator(".imported .problem")).to_have_text(re.compile("records/z.JSON: The record is cut short"))
    expect(phone.page.locator(".imported .problem")).to_be_in_viewport()
    assert phone.page.locator(".imported").bounding_box()["height"] < PHONE["height"] / 2
    result = cli_here("playtests", again, "--list", "--data", "there")
    assert result.returncode == 2 and "z.JSON: the record is cut short" in result.stderr and "17 known" in result.stderr


def test_a_bad_zip_is_refused_with_the_cause(server, tmp_path, cli_here):
    whole = zipped({"a.json": "{}" * 500})
    for data, words in (
        (whole[:-30], "cut short or damaged"),
        (zipped({"notes.txt": "none"}), "holds no .json records"),
        (zipped({f"{i}.json": "" for i in range(limits.ZIP_RECORDS + 1)}, zipfile.ZIP_STORED), "at most 20,000"),
    ):
        assert words in refusal(server.ask("POST", "records.zip", content=data), 400)
        (tmp_path / "bad.zip").write_bytes(data)
        assert_refused(cli_here("playtests", "bad.zip", "--data", "data"), "bad.zip", words)
    for data, words in (
        (whole[:40] + b"\xff\xff" + whole[42:], "damaged there"),
        (zipped({"a.json": " " * (2 * limits.RECORD_BYTES)}), "at most 2 MiB"),
        (zipped({"a.json": "{}"}, zipfile.ZIP_BZIP2), "unzip it first"),
    ):
        assert words in answer(server.ask("POST", "records.zip", content=data))[0]["error"]
