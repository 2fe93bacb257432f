"""The engine plays a rulebook from tables, and has to give what calling its methods would."""

import json
import random
import signal
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from published_games import FirstOrchard, RetypedMountain, ShutTheBox
from random_rulebooks import Direct, random_source, rulebook_of
from support import assert_refused, output, random_legal

import hm_envs

pytestmark = pytest.mark.usefixtures("own_games")


@pytest.mark.parametrize("seed", range(40))
def test_a_random_rulebook_plays_as_its_methods_say(seed):
    rng = random.Random(seed)
    source = random_source(rng)
    direct = Direct(hm_envs.register_game(rulebook_of(source)))
    game = hm_envs.make_game("made")
    for _ in range(25):
        state, expected = game.initial_state(), direct.first
        while True:
            assert state.public_state() == json.loads(expected) | {"seat": direct.seat(expected)}, source
            if state.outcome:
                break
            if state.is_chance:
                odds = direct.chances(expected)
                assert state.chance_outcomes() == pytest.approx({f"draw {draw}": odds[draw] for draw in odds}), source
                state.apply(f"draw {(step := rng.choice(list(odds)))}")
            else:
                assert state.legal_moves() == direct.legal_moves(expected), source
                state.apply(step := rng.choice(state.legal_moves()))
            expected = direct.after(expected, step)

    envs, choices = gym.make_vec("hm_envs/Made-v0", 300), np.random.default_rng(seed)  # more than a block
    _, info = envs.reset(seed=seed)
    for _ in range(4):
        *_, info = envs.step(random_legal(info["action_mask"], choices))
        for table, mask in list(zip(envs.unwrapped.public_state(), info["action_mask"], strict=True))[::7]:
            if table.pop("seat") is not None:
                assert list(np.array(game.action_names)[mask == 1]) == direct.legal_moves(json.dumps(table)), source
    if seed < 12:
        assert hm_envs.solve(game).win_probability == pytest.approx(direct.value(direct.first), abs=1e-12), source


@pytest.mark.parametrize(
    ("rulebook", "rules", "best", "digits"),
    [(FirstOrchard, {}, 0.6313573066, 10), (ShutTheBox, {}, 0.071432, 6), (ShutTheBox, {"one_die": 6}, 0.097614, 6)],
)
def test_other_peoples_games_have_their_published_values(rulebook, rules, best, digits):
    solution = hm_envs.solve(hm_envs.register_game(rulebook).name, rules=rules)
    assert round(solution.win_probability, digits) == best
    assert rulebook is ShutTheBox or round(solution.random_win_probability, 10) == 0.5966320157


def test_counting_turns_does_not_multiply_the_calls_to_a_rulebook():
    turns = []

    class Counted(FirstOrchard):
        def play(self, position, move):
            turns.append(1)
            super().play(position, move)

    hm_envs.solve(hm_envs.register_game(Counted).name)
    assert len(turns) < 10 * 5**4  # a step for each state of the trees, whatever the turn


def test_mountain_retyped_with_plain_lists_has_our_values():
    solution = hm_envs.solve(hm_envs.register_game(RetypedMountain).name, rules={"rounds": 6})
    assert solution.win_probability == pytest.approx(7815919 / 29106000, abs=1e-12)
    assert solution.random_win_probability == pytest.approx(0.000033729287, abs=1e-12)


class Race(hm_envs.Rulebook):
    """Deal {deal} cards a round, and add their values to the score, or not. Reach the goal."""

    name = "race"
    player_counts = (1, 2)
    moves = ("keep", "drop")
    phases = ("deal", "choose")
    rules_depend_on_players = True
    defaults = {
        "deal": 2,
        "shift": -1,
        "goals": [3, 5],
        "mode": hm_envs.Key("sum", words=("sum", "highest"), help="How a hand is scored"),
    }

    def turns(self):
        return 2

    def layout(self):
        cards = {"one": 2, "three": 2}
        return {"stock": hm_envs.Deck(cards), "hand": cards, "score": 20, "dropped": hm_envs.History(2)}

    def seat(self, turn, phase, players):
        return None if phase == "deal" else turn % players

    def chances(self, position):
        return position.stock

    def worth(self, position):
        values = [1] * position.hand["one"] + [3] * position.hand["three"]
        return max(0, (sum if self.rules.mode == "sum" else max)(values) + self.rules.shift)

    @hm_envs.rule("greed")
    def one_three_at_most(self, position, move):
        if move == "keep" and position.hand["three"] == 2:
            return "two threes can't be kept"

    def play(self, position, move):
        if position.phase == "deal":
            position.hand.add(move)
            if position.dealt + 1 == self.rules.deal:
                position.phase = "choose"
            return
        if move == "keep":
            position.score += self.worth(position)
        else:
            position.dropped += 1
        position.hand, position.turn, position.phase = {"one": 0, "three": 0}, position.turn + 1, "deal"

    def describe_move(self, position, move):
        return f"scores {self.worth(position)}" if move == "keep" else ""

    def won(self, position):
        return position.score >= self.rules.goals[self.players - 1]


def changed(**members):
    return hm_envs.register_game(type("Changed", (Race,), {"name": "changed", **members})).name


def test_a_deck_deals_several_cards_in_one_phase_and_each_player_count_has_its_own_solution():
    hm_envs.register_game(Race)
    assert hm_envs.check_game("race", games=10) == []
    # Two times in three both hands are mixed, and worth 3. Otherwise the only hand that can be kept is worth 1.
    assert hm_envs.solve("race", 1).win_probability == pytest.approx(2 / 3)
    assert hm_envs.solve("race", 2, {"goals": [9, 1]}).win_probability == pytest.approx(1)
    assert hm_envs.solve("race", 1, {"goals": [9, 1]}).win_probability == 0
    assert hm_envs.solve("race", 2, {"mode": "Highest"}).win_probability == 0
    assert hm_envs.solve("race", 2, {"mode": "highest", "shift": 0}).win_probability == pytest.approx(2 / 3)


def test_history_is_shown_and_adds_no_position_to_solve():
    without = changed(layout=lambda self: Race.layout(self) | {"dropped": 2})
    hm_envs.register_game(Race)
    rules = {"shift": -9}  # so that keeping and dropping differ only in the history
    assert hm_envs.solve("race", rules=rules).decisions < hm_envs.solve(without, rules=rules).decisions
    (state := hm_envs.make_game("race").deal(0)).apply("drop")
    assert state.public_state()["dropped"] == 1
    assert "dropped" not in state.game.observation_names


def test_a_refusal_and_a_result_are_in_the_games_own_words():
    state = hm_envs.make_game(hm_envs.register_game(Race).name).initial_state()
    state.apply("draw three")
    (mixed := state.copy()).apply("draw one")
    state.apply("draw three")
    with pytest.raises(hm_envs.IllegalMoveError, match="two threes can't be kept") as refusal:
        state.apply("keep")
    assert refusal.value.rule == "greed"
    effects = [mixed.game.presenter.effect(mixed.row, action) for action in (0, 1)]
    assert effects == ["scores 3", "hand loses 1 one, hand loses 1 three, dropped becomes 1"]


def test_rule_keys_may_be_words_lists_or_negative(cli_here):
    hm_envs.register_game(Race)
    changes = ("--set", "shift=-2", "--set", "goals=1,1", "--set", "mode=highest")
    solved = json.loads(output(cli_here("solve", "race", *changes, "--json")))
    assert (solved["rules"], solved["win_probability"]) == (
        {"shift": -2, "goals": [1, 1], "mode": "highest"},
        pytest.approx(2 / 3),
    )
    assert_refused(cli_here("solve", "race", "--set", "mode=higest"), "did you mean 'highest'")
    assert_refused(cli_here("solve", "race", "--set", "deal=-1"), "deal", "greater than or equal to 0")


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ({"won": lambda self, position: position.dropped > 1}, "can't look at it"),
        ({"rules_depend_on_players": False}, "rules_depend_on_players"),
        ({"chances": lambda self, position: position.hand}, "doesn't make a Deck"),
        ({"defaults": {"deal": 3}}, "empty deck"),
        (
            {
                "one_three_at_most": lambda self, position, move: (
                    position.hand.remove("one", 0) or setattr(position, "score", 7)
                )
            },
            "changed the position",
        ),
        (
            {"after_each_step": lambda self, position: position.phase == "choose" and position.hand.remove("one")},
            "made hand_one -1",
        ),
        ({"after_each_step": lambda self, position: setattr(position, "phase", "chose")}, "one of 'deal', 'choose'"),
    ],
)
def test_a_slip_in_the_further_parts_is_named(slip, words):
    with pytest.raises(hm_envs.RulesError, match=words):
        hm_envs.solve(changed(**slip), 1, {"goals": [20, 20]})


def test_the_check_finds_a_set_up_that_changes_a_shared_list():
    shared = [4, 4, 4, 4]

    def set_up(self, position):
        position.trees = shared
        shared[0] = max(1, shared[0] - 1)

    hm_envs.register_game(type("Shared", (FirstOrchard,), {"set_up": set_up}))
    (problem,) = hm_envs.check_game("first_orchard", games=1)
    assert "set_up() gave another position the second time" in problem


def test_a_game_may_end_before_its_first_decision():
    hm_envs.register_game(type("Short", (FirstOrchard,), {"set_up": lambda _, p: setattr(p, "trees", [1, 0, 0, 0])}))
    assert hm_envs.check_game("first_orchard", games=30) == []
    # Red or the basket wins, and the raven steps on a third of the rolls that count.
    assert hm_envs.solve("first_orchard").win_probability == pytest.approx(1 - 3**-5)


def test_a_deal_of_eight_of_98_cards_is_refused_as_too_large():
    class TheDeal(hm_envs.Rulebook):
        name, moves, phases, draws = "the_deal", ("pass",), 9, tuple(f"card {n}" for n in range(98))
        turns, layout = lambda self: 1, lambda self: {f"dealt{n}": 1 for n in range(98)}
        seat, won = lambda self, turn, phase, players: 0 if phase == 8 else None, lambda self, position: False

        def chances(self, position):
            return dict.fromkeys(self.draws, 1 / 98)

        def play(self, position, move):
            setattr(position, f"dealt{move[5:]}", 1)
            position.phase += 1

    with pytest.raises(hm_envs.TooLargeError):
        hm_envs.solve(hm_envs.register_game(TheDeal).name)


def test_an_endless_loop_is_ended_and_its_method_named(monkeypatch):
    def play(self, position, move):
        while position.turn == 1:
            try:  # noqa: SIM105
                int("no number")
            except Exception:
                pass
        Race.play(self, position, move)

    monkeypatch.setattr("hm_envs.engine.watchdog.MOST_SECONDS", 0.3)
    with pytest.raises(hm_envs.RulesError, match=r"play\(Position\(turn=1.*endless loop"):
        hm_envs.solve(changed(play=play))


ENDLESS = """
import hm_envs.engine.watchdog
from published_games import FirstOrchard

hm_envs.engine.watchdog.MOST_SECONDS = 1e9

class Endless(FirstOrchard):
    def play(self, position, move):
        if position.turn == 3:
            print("looping", flush=True)
            while True:
                pass
        super().play(position, move)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_ends_an_endless_loop(tmp_path):
    (tmp_path / "endless.py").write_text(f"import sys; sys.path += {sys.path!r}\n{ENDLESS}")
    command = [sys.executable, "-m", "hm_envs", "solve", "endless.py"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as solving:
        try:
            assert solving.stdout.readline() == "looping\n"
            solving.send_signal(signal.SIGINT)
            assert solving.wait(60) in (130, -signal.SIGINT)
        finally:
            solving.kill()


def test_a_table_that_outgrows_its_limit_starts_again_and_plays_on(monkeypatch):
    hm_envs.register_game(type("Short", (FirstOrchard,), {"set_up": lambda _, p: setattr(p, "trees", [2, 2, 1, 0])}))
    best = hm_envs.solve("first_orchard").win_probability
    monkeypatch.setattr("hm_envs.engine.tables._MOST_ANSWERS", 120)
    # A slow solve stops to sample its size, and one block of those samples needs more answers than so tiny a limit.
    monkeypatch.setattr("hm_envs.solver.solved._LONG_SECONDS", float("inf"))
    hm_envs.register_game(type("Again", (FirstOrchard,), {"set_up": lambda _, p: setattr(p, "trees", [2, 2, 1, 0])}))
    solution = hm_envs.solve("first_orchard")
    assert solution.game.tables.log()[1] is False
    assert solution.win_probability == best
