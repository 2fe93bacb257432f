"""What the close look takes out of a game that has no study of its own."""

import pytest
from support import ROOT

import hm_envs
from hm_envs.balancing.parts import ablations

GAMES = ROOT / "tests" / "published_games.py"


def test_many_moves_go_in_a_few_groups(own_games):
    game = hm_envs.make_game(f"{GAMES}:ShutTheBox")
    groups = ablations(game)
    assert [group.name for group in groups][:2] == [
        *("Without the 9 moves like “shut 1”", "Without the 27 moves like “shut 1 2”")
    ]
    assert len(groups) == 4
    assert sorted(move for group in groups for move in group.forbidden) == sorted(game.action_names)


@pytest.mark.parametrize(
    ("moves", "names"),
    [
        ([*(f"go {n}" for n in range(12)), "rest"], ["the 12 go moves", "rest"]),
        ([f"go {n}" for n in range(16)], [f"the 4 moves from “go {n}” to “go {n + 3}”" for n in range(0, 16, 4)]),
    ],
)
def test_moves_are_grouped_by_their_first_word_or_else_in_runs(own_games, moves, names):
    orchard = hm_envs.make_game(f"{GAMES}:FirstOrchard").rulebook_type
    hm_envs.register_game(type("Many", (orchard,), {"name": "many", "moves": moves}))
    assert [group.name for group in ablations(hm_envs.make_game("many"))] == [f"Without {name}" for name in names]


def test_a_turn_with_no_move_left_is_said_to_count_as_a_loss(own_games, tmp_path):
    rules = {"distance": 1, "rounds": 3, "hand_size": 1, "supply_size": 1, "calm_cards": 1, "preparation": 1}
    report = hm_envs.balance("mountain", rules=rules, out=tmp_path, workers=1)
    assert [part["name"] for part in report.data["study"]["parts"] if part["strands"]] == ["Without Pause"]
    for text in (str(report), report.to_html()):
        assert "Without Pause *" in text and "counts as a loss" in text
