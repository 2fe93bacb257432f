"""A file is a game, and a subclass of one of ours keeps what still applies."""

import io
import json
import pickle
import sys

import gymnasium as gym
import pytest
from support import ROOT, SAMPLES, assert_refused, output, python

import hm_envs
from hm_envs.engine import registry

pytestmark = pytest.mark.usefixtures("own_games")
ROUTES, DAILY = ROOT / "examples" / "two_routes.py", ROOT / "examples" / "daily_windows.py"
SMALL = {"distance": 2, "rounds": 4, "hand_size": 2, "supply_size": 1}
SMALL_BRIDGE = {"spans": 2, "actions_per_day": 2, "commitments": [0, 0, 0, 0, 2]}
READS_A_FILE = """
import json
from pathlib import Path
import hm_envs

class Tiring(hm_envs.HealingMountain):
    defaults = {"distance": 2, "rounds": 4, "hand_size": 2, "supply_size": 1}

    def edge_cost(self, position):
        # Only the very last edge looks at the file, so no first position shows what it holds.
        last = position.carrying and position.edges_left == 1
        return json.loads(Path(__file__).with_name("cost.json").read_text()) if last else 1
"""


@pytest.mark.parametrize("base", [None, "mountain", "bridge"])
def test_a_new_game_is_sound(cli_here, base):
    assert "hm-envs check my_game.py" in output(cli_here("new", "My Game", *(("--from", base) if base else ())))
    small = {"mountain": SMALL, "bridge": {"spans": 1, "actions_per_day": 2}}.get(base, {})
    changes = [word for key, value in small.items() for word in ("--set", f"{key}={value}")]
    checked = json.loads(output(cli_here("check", "my_game.py", *changes, "--games", 3, "--json")))
    assert checked["problems"] == [] and checked["decisions"] > 0 and checked["steps_a_second"] > 0
    assert checked["random_win_probability"] < checked["win_probability"]
    assert_refused(cli_here("new", "my_game.py"), "my_game.py")


def test_a_new_game_builds_on_a_file_and_the_check_names_its_slip(cli_here, tmp_path):
    output(cli_here("new", "climb"))
    output(cli_here("new", "steep", "--from", "climb.py"))
    assert "no problem found" in output(cli_here("check", "steep.py"))
    path = tmp_path / "steep.py"
    path.write_text(path.read_text() + "        position.breath -= 1\n")
    result = cli_here("check", "steep.py")
    assert result.returncode == 1 and "made breath -1" in result.stdout


@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        (None, "game.py", "can't read game.py"),
        ("x = 1", "game.py", "no subclass of hm_envs.Rulebook"),
        ("x = 1\ny = z", "game.py", "game.py, line 2: NameError"),
        ("class A(:", "game.py", "SyntaxError"),
        ("from hm_envs import *\nclass A(BridgeToLanka): pass\nclass B(BridgeToLanka): pass", "game.py", "game.py:A"),
        ("import hm_envs\nclass Ab(hm_envs.BridgeToLanka): pass", "game.py:Abe", "did you mean 'Ab'"),
    ],
)
def test_a_file_that_is_no_game_is_refused(cli_here, tmp_path, text, name, words):
    if text:
        (tmp_path / "game.py").write_text(text)
    assert_refused(cli_here("solve", name), words)


def test_a_game_from_a_file_is_an_environment_that_another_process_can_unpickle(tmp_path):
    hm_envs.make_game(ROUTES)
    env = gym.make("hm_envs/TwoRoutes-v0").unwrapped
    env.reset(seed=0)
    env.step(env.action_names.index("route pass"))
    (tmp_path / "env").write_bytes(pickle.dumps(env))
    code = "import pickle; print(pickle.load(open('env', 'rb')).state())"
    assert output(python(code, cwd=tmp_path)) == f"{env.state()}\n"


def test_two_routes_keep_the_board_the_styles_and_the_reasons():
    game = hm_envs.make_game(ROUTES, rules=SMALL)
    assert hm_envs.check_game(game, games=5) == []
    coast = hm_envs.solve("mountain", rules=SMALL).win_probability
    over_the_pass = hm_envs.solve("mountain", rules=SMALL | {"distance": 1, "outward_cost": 2, "return_cost": 3})
    solution, state = hm_envs.solve(game), game.deal(0)
    assert solution.action_values(state) == pytest.approx(
        {"route coast": coast, "route pass": over_the_pass.win_probability}
    )
    assert "Phase: route" in str(state)
    state.apply("route pass")
    while state.is_chance:
        state.apply(next(iter(state.chance_outcomes())))
    assert "Camp [0]--1 Mountain" in str(state) and "Route: pass" in str(state)
    assert state.public_state()["more"]["route"] == "pass" and state.picture().shape == (480, 768, 3)
    with pytest.raises(hm_envs.IllegalMoveError, match="there is no Tailwind in the forecast"):
        state.apply("weather tailwind")
    assert solution.score("style:steady").win_probability > 2 * solution.random_win_probability
    assert "MOVING" in game.explain_rules() and "The pass is one edge shorter" in game.explain_rules()


def test_windows_that_are_turned_up_daily_are_worth_no_more_than_known_ones():
    rules = SMALL_BRIDGE | {"depot_stone": 0, "depot_timber": 1, "deliver_limit": 3}
    game = hm_envs.make_game(DAILY, rules=rules)
    assert hm_envs.check_game(game, games=3) == []
    daily, known = hm_envs.solve(game), hm_envs.solve("bridge", rules=rules)
    assert 0 < daily.win_probability <= known.win_probability + 1e-12
    assert daily.random_win_probability == pytest.approx(known.random_win_probability)  # which never looks ahead
    assert game.deal(0).public_state()["windows"][1:] == ["face_down"] * 4


def test_a_subclass_that_looks_ahead_at_the_windows_is_solved_for_each_order():
    class Foresight(hm_envs.BridgeToLanka):
        @hm_envs.rule("rest day")
        def no_building_before_the_grove(self, position, move):
            if move.startswith("build") and position.windows[1] == "grove":
                return "tomorrow is the Grove's day"

    orders = [["none"] * 5, ["none", "grove", "grove", "grove", "grove"]]
    name = hm_envs.make_game(hm_envs.register_game(Foresight) and "foresight").name
    wins = [hm_envs.solve(name, rules=SMALL_BRIDGE | {"windows": order}).win_probability for order in orders]
    assert wins == [1, 0]
    assert hm_envs.solve(name, rules=SMALL_BRIDGE | {"windows": orders}).win_probability == 0.5


def test_a_subclass_that_our_board_cannot_show_gets_the_plain_view():
    class OneHand(hm_envs.HealingMountain):
        def layout(self):
            return super().layout() | {"hand": super().layout()["hand"] | {"joker": 1}}

    hm_envs.register_game(OneHand)
    state = hm_envs.make_game("one_hand").deal(0)
    assert state.public_state()["hand"]["joker"] == 0 and "Camp" not in str(state)
    assert state.game.styles == {}


def test_a_record_names_its_file_and_runs_nothing_unasked(cli_here, tmp_path, monkeypatch):
    (tmp_path / "routes.py").write_text(f"open('ran', 'w').close()\n{ROUTES.read_text()}")
    monkeypatch.setattr(sys, "stdin", io.StringIO("route pass\n" + "1\n" * 20))
    small = [word for key, value in SMALL.items() for word in ("--set", f"{key}={value}")]
    output(cli_here("play", "routes.py", *small, "--players", 1, "--seed", 0, "--data", "data"))
    output(cli_here("playtests", "--export", "records", "--data", "data"))
    (record,) = (tmp_path / "records").iterdir()
    assert json.loads(record.read_text())["setup"]["game_file"] == "routes.py"

    (tmp_path / "routes.py").write_text((tmp_path / "routes.py").read_text() + "\n")  # so that it would be run again
    (tmp_path / "ran").unlink()
    del registry._games["two_routes"], gym.registry["hm_envs/TwoRoutes-v0"]
    assert_refused(cli_here("review", record), "--game-file routes.py")
    record.with_name("other.json").write_text(record.read_text().replace('"two_routes"', '"routes.py"'))
    assert_refused(cli_here("review", record.with_name("other.json")), "--game-file")
    (tmp_path / "settings.toml").write_text('game = "routes.py"')
    assert_refused(cli_here("train", "settings.toml"), "--game-file")
    assert_refused(cli_here("solve", "mountain", "--rules", "settings.toml"), "--game-file")
    with pytest.raises(hm_envs.RulesError, match="run only if you name it"):
        hm_envs.State.from_json(json.dumps({"format": 1, "game": "routes.py", "players": 1, "rules": {}, "table": {}}))
    assert not (tmp_path / "ran").exists()
    assert "route pass" in output(cli_here("--game-file", "routes.py", "review", record, "--json"))


def test_a_stored_record_of_a_game_in_a_file_opens(cli_here):
    reviewed = output(cli_here("--game-file", ROUTES, "review", SAMPLES / "record-two-routes.json", "--json"))
    assert json.loads(reviewed)["frames"][-1]["board"]["table"]["more"]["route"] == "pass"


def test_no_saved_figure_outlives_a_change_to_a_file_that_the_rulebook_reads(cli, tmp_path):
    (tmp_path / "tiring.py").write_text(READS_A_FILE)
    here, balanced = [], []
    for cost in (1, 9):
        (tmp_path / "cost.json").write_text(str(cost))
        here.append(hm_envs.solve(tmp_path / "tiring.py").random_win_probability)
        report = hm_envs.balance(tmp_path / "tiring.py", vary={"rounds": [4]}, out=tmp_path / "report").data
        assert (report["jobs"]["reused"], report["failures"]) == (0, [])
        balanced.append(report["variants"][0]["win_probability"]["random"])
    assert here[0] > here[1] and balanced == pytest.approx(here)
    assert (
        hm_envs.balance(tmp_path / "tiring.py", vary={"rounds": [4]}, out=tmp_path / "report").data["jobs"]["reused"]
        == 1
    )
    (tmp_path / "cost.json").write_text("1")
    assert json.loads(output(cli("solve", "tiring.py", "--json")))["random_win_probability"] == pytest.approx(here[0])
