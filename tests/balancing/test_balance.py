"""The balance report's close look at one set of rules."""

import csv
import io
import json
import re
from collections import Counter, defaultdict

import onnx
import pytest
import reference
from pytest import approx
from reference.solver import Solver
from report_pages import read_report
from support import output, run, script

import hm_envs

SMALL = {"distance": 2, "rounds": 4, "hand_size": 2, "supply_size": 1, "calm_cards": 1, "gust_cards": 2}


def named(rows):
    return {row["name"]: row for row in rows}


@pytest.fixture(scope="module")
def mountain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mountain")
    printed = output(run(script("hm-envs"), "balance", "mountain", cwd=folder))
    report = folder / "reports" / "balance-mountain-1"
    return printed, report, json.loads((report / "report.json").read_text())


@pytest.fixture(scope="module")
def teaching(tmp_path_factory):
    return hm_envs.balance("bridge", 3, {"windows": "teaching"}, out=tmp_path_factory.mktemp("teaching"))


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    """`ppo` as an ONNX file with its weights beside it, as PyTorch writes one."""
    path = hm_envs.export("ppo", tmp_path_factory.mktemp("onnx") / "ppo.onnx", "mountain")
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="ppo.onnx.data")
    return str(path)


@pytest.fixture(scope="module")
def small(tmp_path_factory, split):
    return hm_envs.balance("mountain", rules=SMALL, tables=["ppo", split], out=tmp_path_factory.mktemp("small")).data


def test_a_close_look_seats_a_shipped_agent_and_a_file_whose_weights_lie_beside_it(small, split):
    wins = small["variants"][0]["win_probability"]
    assert wins[split] == approx(wins["ppo"])
    assert 0 < wins["ppo"] < wins["perfect"]


def test_mountains_design_findings_come_out_of_the_report(mountain):
    (row,), study = mountain[2]["variants"], mountain[2]["study"]
    wins = [row["win_probability"][spec] for spec in ("perfect", "noisy:0.1", "noisy:0.25", "noisy:0.5", "random")]
    assert wins == approx([1, 0.989165, 0.895441, 0.553665, 0.051226277345], abs=1e-6)
    assert (row["rules"], row["expected_finish"]) == ({}, approx(6.749284718))
    without = {part["name"]: part["win_probability"]["perfect"] for part in study["parts"]}
    assert without["Without Pause"] == approx(1455299 / 1455300, abs=1e-12)
    assert [without[f"Without {card}"] for card in ("Stride", "Rest", "Dash")] == approx([0.9596, 0.8195, 0], abs=5e-5)
    assert study["without"] == approx({name: without[name] for name in study["without"]})
    assert len(study["deals"]) == len({deal["deal"] for deal in study["deals"]}) == 450
    assert [row["name"] for row in (*study["roles"], *study["seats"])] == ["scout", "navigator", "steward", 0, 1, 2]
    effect = study["deal_effect"]["random"]
    assert (effect["hardest"], effect["easiest"]) == approx((0.000856683343, 0.130032091187))
    mixes = {tuple(mix["rules"].values()): mix["win_probability"]["perfect"] for mix in study["mixes"]}
    for mix in ((5, 4, 3), (6, 3, 3), (5, 3, 4), (6, 2, 4), (3, 4, 2), (5, 2, 2)):
        assert mixes[mix] == approx(1, abs=1e-12)


def test_the_summary_is_short_and_the_page_stands_alone(mountain):
    printed, folder, data = mountain
    assert len(printed.splitlines()) < 50
    page = (folder / "report.html").read_text(encoding="utf-8")
    for text in (printed, page):
        assert "89.54%" in text and "is assumed" in text and "simulated" in text
    assert "<th>Habit</th>" in page
    titles = re.findall(r"<h2>(.*?)</h2>", page)
    assert titles[1:] == [
        *("Who wins", "How games end", "The deal", "What each part adds"),
        *("Whose decisions matter, and when", "Real choices", "Other deck mixes"),
    ]
    assert [source[:5] for source in re.findall(r'(?:src|href)="(.*?)"', page)] == ["data:"] * 4
    lines = list(csv.reader(io.StringIO((folder / "report.csv").read_text(encoding="utf-8"))))
    exact = repr(data["variants"][0]["win_probability"]["random"])
    assert ["variants", "published rules", "random", "win_probability", exact] in lines


def test_bridges_findings_in_the_teaching_order(teaching):
    (row,), parts = teaching.data["variants"], named(teaching.data["study"]["parts"])
    wins = [row["win_probability"][f"noisy:{slips}"] for slips in (0.1, 0.25, 0.5)]
    assert wins == approx([0.679433, 0.143484, 0.001308], abs=1e-6)
    assert row["win_probability"]["random"] == approx(5.87590554391e-13, rel=1e-11, abs=0)
    assert "1 in 1.7 trillion" in repr(teaching)
    finishes = {name: part["expected_finish"] for name, part in parts.items()}
    assert (finishes["No commitments before day 5"], finishes["Every window blanked"]) == (20, 23)
    for window in ("Measuring", "Open road"):
        assert parts[f"{window} blanked"]["deals_with_another_finish"] == 0
    for method in ("stone", "timber"):
        assert parts[f"Without {method}-led spans"]["win_probability"]["perfect"] == approx(1, abs=1e-12)
    assert list(teaching.data["study"]["tables"]["noisy:0.25"]["losses_at"]) == ["2", "4", "5"]


def test_a_blanked_window_is_compared_order_by_order(tmp_path):
    orders = [["quarry", "none", "none", "none", "none"], ["none", "none", "none", "none", "quarry"]]
    rules = {"windows": [*orders, orders[0]], "spans": 2, "commitments": [0] * 5, "actions_per_day": 3}
    rules |= {"depot_stone": 0, "depot_timber": 4, "collect_limit": 1, "stone": 6, "timber": 8}
    study = hm_envs.balance("bridge", rules=rules, out=tmp_path).data["study"]
    before = [hm_envs.solve("bridge", rules=rules | {"windows": order}).expected_finish for order in orders]
    blank = hm_envs.solve("bridge", rules=rules | {"windows": ["none"] * 5}).expected_finish
    part = named(study["parts"])["Quarry blanked"]
    assert before[0] < before[1] == blank == part["expected_finish"]
    assert (part["deals_with_another_finish"], part["deals_compared"]) == (1, 2)
    assert part["before"]["expected_finish"] == approx((2 * before[0] + before[1]) / 3)


def test_each_table_wins_what_its_agent_scores(teaching, small):
    for data in (teaching.data, small):
        solution = hm_envs.solve(data["game"], rules=data["rules"])
        tables = data["variants"][0]["win_probability"]
        simulated = {spec: wins for spec, wins in tables.items() if not spec.endswith(("ppo", ".onnx"))}
        assert len(simulated) == 5 + len(solution.game.styles)
        for spec, wins in simulated.items():
            table = data["study"]["tables"][spec]
            assert wins == approx(solution.score(spec).win_probability, rel=1e-9, abs=0) == table["win_probability"]
            assert sum(table["wins_at"].values()) + sum(table["losses_at"].values()) == approx(1)


def test_a_seat_that_slips_alone_wins_what_the_solver_says(teaching):
    solution = hm_envs.solve("bridge", 3, {"windows": "teaching"})
    seats = teaching.data["study"]["seats"]
    assert [row["name"] for row in seats] == [0, 1, 2]
    for row in seats:
        for spec, wins in row["win_probability"].items():
            assert wins == approx(solution.score(spec, "perfect", row["name"]).win_probability)


def test_random_play_goes_as_the_plain_rules_say(small):
    game = reference.GAMES["mountain"](rules=SMALL)
    solver, met, wins = Solver(game), defaultdict(Counter), Counter()
    reach = {game.initial_state(): 1.0}
    while reach:
        after = defaultdict(float)
        for state, chance in reach.items():
            if state.outcome == "won":
                wins[str(game.time(state))] += chance
            moves = game.legal_moves(state)
            if moves:
                values = [solver.values(game.apply(state, move)).win_probability for move in moves]
                kind = (
                    "forced" if len(moves) == 1 else "matters" if min(values) < max(values) - 1e-9 else "no_difference"
                )
                met[game.public_state(state)["role"]][kind if max(values) else "already_lost"] += chance
            for move, share in (game.chance_outcomes(state) or {move: 1 / len(moves) for move in moves}).items():
                after[game.apply(state, move)] += chance * share
        reach = after
    table = small["study"]["tables"]["random"]
    assert table["wins_at"] == approx(dict(wins))
    assert table["losses_at"] == approx({"4": 1 - wins.total()})
    assert table["moves"] == approx(sum(kinds.total() for kinds in met.values()))
    assert table["moves_after_lost"] == approx(
        sum(kinds["already_lost"] for kinds in met.values()) / (1 - wins.total())
    )
    assert len(met) == 3
    for role, kinds in met.items():
        assert table["decisions_by_role"][role] == approx({kind: kinds[kind] for kind in table["decisions"]})


def test_weather_turned_into_calm_is_that_variant(small):
    calmer = hm_envs.solve("mountain", rules=SMALL | {"gust_cards": 0, "calm_cards": 3})
    part = named(small["study"]["parts"])["Gust turned into Calm"]
    assert part["win_probability"]["noisy:0.25"] == approx(calmer.score("noisy:0.25").win_probability)
    assert small["study"]["mixes"] == []


def test_a_game_that_cant_be_won_is_reported_as_that(tmp_path):
    rules = {"windows": ["none"] * 5, "actions_per_day": 1, "commitments": [0] * 5}
    findings = hm_envs.balance("bridge", rules=rules, out=tmp_path)
    assert not findings.data["variants"][0]["winnable"] and not findings.data["failures"]
    assert "can't be won" in repr(findings) and "can&#x27;t be won" in findings.to_html()


def test_the_page_answers_at_a_glance_on_a_phone_too(mountain):
    answer, scrolling = read_report((mountain[1] / "report.html").read_text(encoding="utf-8"))
    assert answer == "A perfect table wins 100%, one that slips 1 move in 4 wins 89.54%, and random play 5.12%."
    assert scrolling


def test_the_finish_of_perfect_play_leaves_its_losses_out(small):
    (row,) = small["variants"]
    assert 0 < row["win_probability"]["perfect"] < 1
    assert row["finish_when_won"] == approx(small["study"]["tables"]["perfect"]["finish_when_won"])
    assert all((part["finish_when_won"] or 0) < SMALL["rounds"] + 1e-6 for part in small["study"]["parts"])
