"""A rulebook's words never steer the terminal."""

import pytest
from outside_games import Harbour

import hm_envs

CLEAR = "\x1b[2J"


class Noisy(Harbour):
    name = "noisy_harbour"
    title = f"Harbour{CLEAR}"
    moves = ("Load 1", f"Load{CLEAR} 3")


@pytest.mark.parametrize(
    "command",
    [("solve",), ("watch", "--agent", "perfect"), ("watch", "--agent", "perfect", "--gif", "a.gif")],
    ids=["solve", "watch", "an error"],
)
def test_escapes_are_spelt_out(cli_here, own_games, command):
    hm_envs.register_game(Noisy)
    result = cli_here(command[0], Noisy.name, *command[1:])
    assert "\x1b" not in result.stdout + result.stderr
    assert "\\x1b[2J" in result.stdout + result.stderr
