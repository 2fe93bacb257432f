"""Games from outside: a rulebook in plain Python gets every tool, and its slips get named."""

import copy
import functools
import io
import json
import pickle
import random
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test
from support import ROOT, assert_refused, output, python, random_legal, run

import hm_envs

EXAMPLE = ROOT / "examples" / "ford"
sys.path.append(str(EXAMPLE))
from ford import Ford  # noqa: E402


class Relay(hm_envs.Rulebook):
    """Fill both jars. It has no chance, no rule keys and none of the optional parts, and a seat may wait long."""

    name = "jar_relay"
    player_counts = (2,)
    moves = ("left", "right", "spill")

    def turns(self):
        return 12

    def layout(self):
        return {"jars": [5, 5]}

    def seat(self, turn, phase, players):
        return int(turn > 9)

    def legal_moves(self, position):
        yield from (move for move, jar in zip(self.moves, [*position.jars, 0], strict=True) if jar < 5)

    def play(self, position, move):
        if move != "spill":
            position.jars[move == "right"] += 1
        position.turn += 1

    def won(self, position):
        return position.jars == [5, 5]


@pytest.fixture(autouse=True)
def registered(own_games):
    hm_envs.register_game(Ford)
    hm_envs.register_game(Relay)


@functools.cache
def best(rounds, stones, breath):
    """Ford's best win probability, stated apart from the example."""
    if stones <= 0 or rounds == 0:
        return float(stones <= 0)
    safe = max(best(rounds - 1, stones - 1, breath), best(rounds - 1, stones, 3))
    leaps = [max(safe, best(rounds - 1, stones - 3, breath - cost)) if cost <= breath else safe for cost in (1, 2)]
    return (2 * leaps[0] + leaps[1]) / 3


def test_the_example_is_short_sound_and_solved_right():
    assert len((EXAMPLE / "ford.py").read_text().splitlines()) <= 100
    assert hm_envs.list_games() == ["mountain", "bridge", "ford", "jar_relay"]
    assert hm_envs.check_game("ford", games=20) == []
    assert 0 < best(5, 10, 3) < 1
    assert hm_envs.solve("ford").win_probability == pytest.approx(best(5, 10, 3))
    assert hm_envs.solve("ford", 1, {"rounds": 4, "stones": 8}).win_probability == pytest.approx(best(4, 8, 3))
    assert "cross 8 stones in 5 rounds" in hm_envs.make_game("ford", rules={"stones": 8}).explain_rules()


@pytest.mark.parametrize("name", ["mountain", "bridge", "jar_relay"])
def test_the_other_games_keep_their_promises(name):
    assert hm_envs.check_game(name, games=3) == []


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("name", "env_id"), [("ford", "hm_envs/Ford-v0"), ("jar_relay", "hm_envs/JarRelay-v0")])
def test_it_is_an_environment_of_every_kind(name, env_id):
    check_env(gym.make(env_id).unwrapped)
    check_env(env := gym.make(env_id, seat=1, partners="noisy:0.5").unwrapped)
    api_test(hm_envs.make_aec(name))
    env.reset(seed=1)
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert twin.state() == env.state() == hm_envs.State.from_json(env.state().to_json())


def test_played_games_match_the_exact_score():
    envs, rng = gym.make_vec("hm_envs/Ford-v0", 4000, seat=0, partners="perfect"), np.random.default_rng(0)
    playing, wins, (_, info) = np.ones(4000, bool), 0, envs.reset(seed=0)
    while playing.any():
        _, rewards, ended, _, info = envs.step(random_legal(info["action_mask"], rng))
        wins, playing = wins + rewards[playing].sum(), playing & ~ended
    assert wins / 4000 == pytest.approx(hm_envs.solve("ford").score("random", "perfect", 0).win_probability, abs=0.025)


def test_it_is_scored_and_trained(cli_here):
    trained = json.loads(output(cli_here("train", "ford", "--steps", 30_000, "--json")))
    assert trained["win_rate"] > 0.9 * best(5, 10, 3)
    with pytest.warns(UserWarning, match="no test pool"):
        report = hm_envs.bench("ford", [trained["policy"], "adaptive", "style:hasty"], games=20, cross_play=False)
    assert (report.suite, report.failures) == ("quick-v1", [])
    assert report.rows[0].score.win_probability == pytest.approx(trained["win_rate"])
    assert [row.score.method for row in report.rows[::4]] == ["exact", "sampled", "exact"]


@pytest.mark.parametrize(("name", "move"), [("ford", "step"), ("jar_relay", "spill")])
def test_it_is_played_in_a_terminal(cli_here, monkeypatch, name, move):
    monkeypatch.setattr(sys, "stdin", io.StringIO("leap\nundo\n" + f"{move}\n" * 10))
    shown = output(cli_here("play", name, "--seed", 1, "--data", "data"))
    assert "(adaptive)" in shown
    assert "The game is lost." in shown
    frames = json.loads(output(cli_here("review", "last", "--json", "--data", "data")))["frames"]
    assert frames[0]["board"]["table"] == hm_envs.make_game(name).deal(1).public_state()


def test_a_tool_that_needs_a_missing_part_says_so(cli_here):
    assert_refused(cli_here("watch", "ford", "--agent", "teammate"), "no teammate policy")
    assert_refused(cli_here("watch", "ford", "--agent", "random", "--gif", "game.gif"), "no pictures")
    assert_refused(cli_here("bench", "ford", "--agent", "random", "--positions"), "no set of positions")
    assert_refused(cli_here("bench", "ford", "--agent", "random", "--partner", "test"), "no test pool")


def moving(change):
    def play(self, position, move):
        Ford.play(self, position, move)
        change(position, move)

    return {"play": play}


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ({"play": lambda self, position, move: None}, "time did not advance"),
        ({"chances": lambda self, position: {"slow": 0.5, "swift": 0.4}}, "sum to 1"),
        ({"chances": lambda self, position: {"slwo": 1}}, "did you mean 'slow'"),
        ({"legal_moves": lambda self, position: self.moves}, "made breath -"),
        ({"legal_moves": lambda self, position: ["jump"]}, "unknown move 'jump'"),
        ({"legal_moves": lambda self, position: []}, "gave no move"),
        ({"seat": lambda self, turn, phase, players: phase * 2 or None}, "which is no seat"),
        ({"progress": lambda self, position: position.crossed}, "should be from 0 to 1"),
        ({"won": lambda self, position: position.across}, "raised AttributeError"),
        (moving(lambda position, move: setattr(position, "breth", 1)), "did you mean 'breath'"),
        (moving(lambda position, move: setattr(position, "breath", 0.5)), "whole number"),
    ],
)
def test_a_broken_promise_is_named_and_gives_no_figure(slip, words):
    hm_envs.register_game(type("Broken", (Ford,), {"name": "broken", **slip}))
    with pytest.raises(hm_envs.RulesError, match=words):
        hm_envs.solve("broken")
    assert any(words in problem for problem in hm_envs.check_game("broken", games=20))


def test_the_check_names_each_promise_once_and_finds_hidden_chance():
    slips = moving(lambda position, move: setattr(position, "breath", random.Random().randint(0, 3)))
    hm_envs.register_game(type("Broken", (Ford,), {"name": "broken", **slips}))
    (problem,) = hm_envs.check_game("broken", games=20)
    assert "another result the second time" in problem


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"name": "bridge"}, "taken"),
        ({"name": "My Game"}, "small letters"),
        ({"moves": "step"}, "list of names"),
        ({"moves": ("Step", "step")}, "same name"),
        ({"moves": [f"move {n}" for n in range(64)]}, "1 to 63"),
        ({"player_counts": (0, 2)}, "player_counts"),
    ],
)
def test_a_class_that_cannot_be_a_game_is_refused(change, words):
    with pytest.raises(hm_envs.RulesError, match=words):
        hm_envs.register_game(type("Broken", (Ford,), change))
    with pytest.raises(hm_envs.RulesError, match=r"lacks name, moves, layout\(\)"):
        hm_envs.register_game(type("Empty", (hm_envs.Rulebook,), {}))


def test_editing_a_game_outdates_its_cached_solution_and_a_broken_package_costs_only_itself(tmp_path):
    (about := tmp_path / "ford-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: ford\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[hm_envs.games]\nford = ford:Ford\nlost = no_such_module:Lost\n")
    code = """
import hm_envs
print(hm_envs.solve("ford").win_probability)
try:
    hm_envs.make_game("lost")
except hm_envs.RulesError as error:
    print(error)
"""
    source, wins = (EXAMPLE / "ford.py").read_text(), []
    for text in (source, source.replace("2 if position.swift else 1", "1")):
        (tmp_path / "ford.py").write_text(text)
        win, refusal = output(python(code, cwd=tmp_path)).splitlines()
        wins.append(float(win))
        assert "lost can't be loaded from no_such_module:Lost" in refusal
    assert wins == pytest.approx([best(5, 10, 3), 1])


def test_a_game_with_no_optional_part_is_balanced(tmp_path):
    report = hm_envs.balance("jar_relay", out=tmp_path)
    assert report.data["failures"] == []
    wins = report.data["variants"][0]["win_probability"]
    assert wins["random"] == pytest.approx(hm_envs.solve("jar_relay").random_win_probability)
    assert [part["win_probability"]["perfect"] for part in report.data["study"]["parts"]] == [0, 0, 1]
    assert "A perfect table wins 100%" in str(report)
    assert "rule of thumb" not in report.to_html()


SCRIPT = """
report = hm_envs.balance("ford", vary={"rounds": [5]}, out="balance")
swept = hm_envs.sweep("sweep.toml", "sweep").data
assert not report.data["failures"] and not swept["failures"], (report, swept)
print(report.data["variants"][0]["win_probability"]["perfect"], swept["runs"][0]["policy"])
"""


@pytest.mark.slow
def test_jobs_play_a_game_that_a_script_registered_and_are_done_again_when_it_is_edited(tmp_path):
    settings = 'game = "ford"\nseeds = 1\nscore = []\nsteps = 128\nenvs = 16\nrollout_steps = 8\nbatch_size = 64\n'
    (tmp_path / "sweep.toml").write_text(settings)
    source, found = (EXAMPLE / "ford.py").read_text().replace("class Ford", "@hm_envs.register_game\nclass Ford"), []
    for text in (source, source, source.replace("2 if position.swift else 1", "1")):
        (tmp_path / "script.py").write_text(text + SCRIPT)
        found.append(output(run(sys.executable, "script.py", cwd=tmp_path)).split())
    wins, policies = zip(*found, strict=True)
    assert list(map(float, wins)) == pytest.approx([best(5, 10, 3), best(5, 10, 3), 1])
    assert policies[0] == policies[1] != policies[2]


def test_help_reads_no_entry_points_unless_a_game_is_installed_and_never_loads_one(tmp_path):
    code = """
import sys
from hm_envs.cli import app
app([*sys.argv[1:], "--help"], standalone_mode=False)
print(sorted({"importlib.metadata", "ford", "numba"} & set(sys.modules)))
"""
    assert output(python(code, cwd=tmp_path)).endswith("\n[]\n")
    (about := tmp_path / "ford-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: ford\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[hm_envs.games]\nford = ford:Ford\n")
    shown = output(python(code, "solve", cwd=tmp_path))
    assert "or ford" in shown and shown.endswith("\n['importlib.metadata']\n")


def test_adaptive_plays_a_game_with_no_styles():
    report = hm_envs.bench("jar_relay", "adaptive", "perfect", games=4)
    assert (report.failures, report.rows[0].score.plain_win_rate) == ([], 1)
