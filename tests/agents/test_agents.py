"""`load_agent`: the built-in agents, the shipped policies and users' own."""

import sys
from collections import Counter

import numpy as np
import pytest
from support import IDLE, ROOT, make, output, play, positions

from hm_envs import AgentError, RulesWarning, load_agent, make_game

EXAMPLE = f"{ROOT / 'agents' / 'by_priority.py'}:ByPriority"
FIRST_LEGAL = """
class Mine:
    def __init__(self, game):
        self.game = game

    def act(self, observation, mask):
        return mask.argmax()
"""


def wins(name, agent, seeds):
    env = make(name, on_illegal="raise")
    return sum(reward for seed in seeds for _, reward, *_ in play(env, seed, agent))


@pytest.fixture(autouse=True)
def _own_search_path(monkeypatch):
    """Loading a user's code extends it."""
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize("spec", ["random", "ppo", EXAMPLE], ids=["random", "ppo", "example"])
def test_an_agent_puts_all_its_weight_on_legal_moves(name, spec):
    observations, masks = positions(name)
    chances = load_agent(spec, name).probabilities(observations, masks)
    assert chances.shape == masks.shape
    np.testing.assert_allclose((chances * masks).sum(axis=1), 1)
    assert not chances[masks == 0].any()


@pytest.mark.parametrize("spec", ["random", "ppo"])
def test_a_finished_game_gets_pause_or_pass(name, spec):
    *_, (observation, *_, info) = play(make(name), 0)
    assert load_agent(spec, name).act(observation, info["action_mask"]) == IDLE[name]


def test_random_is_uniform_and_follows_its_seed():
    state = make_game("bridge").deal(0)

    def moves(seed):
        agent = load_agent("random", "bridge", seed)
        return [agent.act(state.observation(), state.action_mask()) for _ in range(2000)]

    assert moves(1) == moves(1) != moves(2)
    counts = Counter(moves(1))
    assert sorted(counts) == np.flatnonzero(state.action_mask()).tolist()
    assert list(counts.values()) == pytest.approx([2000 / len(counts)] * len(counts), rel=0.35)


def test_the_shipped_mountain_policy_wins():
    assert wins("mountain", load_agent("ppo", "mountain"), range(200)) >= 199


def test_the_shipped_bridge_policy_wins_all_120_orders():
    game = make_game("bridge")
    seeds = {tuple(game.deal(seed).public_state()["windows"]): seed for seed in range(2000)}
    assert wins("bridge", load_agent("ppo", game), seeds.values()) == 120


def test_a_policy_acts_as_its_probabilities_say(name):
    agent, (observations, masks) = load_agent("ppo", name), positions(name, 10)
    actions = [agent.act(*position) for position in zip(observations, masks, strict=True)]
    np.testing.assert_equal(agent.probabilities(observations, masks), np.eye(masks.shape[1])[actions])


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("mountain", {"rounds": 30, "calm_cards": 20, "gust_cards": 20, "preparation_cap": 30, "hand_size": 8}),
        ("bridge", {"collect_limit": 6, "deliver_limit": 7, "stone": 60, "depot_capacity": 30, "spans": 12}),
    ],
)
def test_under_other_rules_a_policy_warns_and_stays_legal(name, rules):
    with pytest.warns(RulesWarning, match="trained for the published rules"):
        agent = load_agent("ppo", make_game(name, rules=rules))
    observations, masks = positions(name, rules=rules)
    assert ((agent.probabilities(observations, masks) * masks).sum(axis=1) == 1).all()


@pytest.mark.filterwarnings("error")
def test_a_window_order_or_a_player_count_is_no_other_rule():
    agent = load_agent("ppo", make_game("bridge", 4, {"windows": "teaching"}))
    *_, (*_, info) = play(make("bridge", players=4, rules={"windows": "teaching"}), 0, agent)
    assert info["is_success"]


def test_the_example_agent_does_what_it_says():
    assert wins("mountain", load_agent(EXAMPLE, "mountain"), range(100)) >= 97
    assert 10 <= wins("bridge", load_agent(EXAMPLE, "bridge"), range(100)) <= 30


def test_a_class_loads_from_a_file_or_a_module_and_is_built_with_the_game(tmp_path, monkeypatch):
    (tmp_path / "my_own_agent.py").write_text(FIRST_LEGAL, "utf-8-sig", newline="\r\n")
    monkeypatch.chdir(tmp_path)
    game = make_game("bridge", 3)
    for spec in ("my_own_agent.py:Mine", f"{tmp_path / 'my_own_agent.py'}:Mine", "my_own_agent:Mine"):
        assert load_agent(spec, game).game is game


def test_an_edited_file_is_read_again(tmp_path):
    for answer in (1, 2):
        (tmp_path / "mine.py").write_text(FIRST_LEGAL.replace("mask.argmax()", str(answer)))
        assert load_agent(f"{tmp_path / 'mine.py'}:Mine", "bridge").act(None, None) == answer


@pytest.mark.parametrize(
    ("code", "spec", "message"),
    [
        ("", "randon", "did you mean 'random'"),
        ("", "mine.py", "say which class"),
        ("", "absent.py:Mine", "no file absent.py"),
        ("", "no_such_module:Mine", "ModuleNotFoundError"),
        ("", "absent.safetensors", "can't read"),
        (FIRST_LEGAL, "mine.py:Mien", "did you mean 'Mine'"),
        ("class Mine(", "mine.py:Mine", "SyntaxError"),
        ("raise SystemExit(0)", "mine.py:Mine", "SystemExit"),
        ("class Mine: pass", "mine.py:Mine", r"Mine\(game\) raised TypeError"),
        (FIRST_LEGAL.replace("act", "move"), "mine.py:Mine", "needs act"),
    ],
)
def test_an_agent_that_cannot_be_loaded_says_why(tmp_path, monkeypatch, code, spec, message):
    (tmp_path / "mine.py").write_text(code)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AgentError, match=message):
        load_agent(spec, "bridge")


@pytest.mark.parametrize(
    ("chances", "message"),
    [
        (lambda masks: np.ones(masks.shape) / masks.shape[1], "illegal move"),
        (lambda masks: masks * np.nan, "NaN"),
        (lambda masks: masks, "sum to"),
        (lambda masks: masks[0], "shape"),
    ],
)
def test_unsound_probabilities_are_reported_and_never_repaired(chances, message):
    class Mine:
        def probabilities(self, observations, masks):
            return chances(masks)

    state = make_game("bridge").deal(0)
    with pytest.raises(AgentError, match=message):
        load_agent(Mine(), "bridge").act(state.observation(), state.action_mask())


@pytest.mark.parametrize(
    ("answer", "message"),
    [("28", "'build stone', which is illegal"), ("99", "answered 99"), ("None", "answered None"), ("1 / 0", "Zero")],
)
def test_an_answer_that_cannot_be_played_is_reported_and_never_replaced(cli_here, tmp_path, answer, message):
    (tmp_path / "mine.py").write_text(FIRST_LEGAL.replace("mask.argmax()", answer))
    result = cli_here("watch", "bridge", "--agent", "mine.py:Mine")
    assert result.returncode == 2
    assert message in result.stderr
    assert "> Seat" not in result.stdout


def test_an_agent_with_memory_has_an_instance_a_seat_and_sees_every_move(cli_here, tmp_path):
    (tmp_path / "mine.py").write_text("""
class Mine:
    def __init__(self, game):
        self.seen = []

    def reset(self, seat):
        self.seat = seat

    def observe(self, seat, action):
        self.seen.append((seat, action))

    def act(self, observation, mask):
        print("note", self.seat, self.seen)
        return 36
""")
    shown = output(cli_here("watch", "bridge", "--players", 3, "--agent", "mine.py:Mine"))
    notes = [line for line in shown.splitlines() if line.startswith("note")]
    assert notes[:3] == ["note 0 []", "note 1 [(0, 36)]", "note 2 [(0, 36), (1, 36)]"]
