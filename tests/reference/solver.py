"""An ordinary memoised recursive solver for either reference game."""

from typing import NamedTuple

TIE = 1e-9


class Values(NamedTuple):
    win_probability: float
    random_win_probability: float
    expected_finish: float  # of `perfect`; a loss counts as one past the final deadline


class Solver:
    def __init__(self, game):
        self.game = game
        self.memo = {}

    def values(self, state):
        game = self.game
        if state.outcome == "won":
            return Values(1.0, 1.0, game.time(state))
        if state.outcome == "lost":
            return Values(0.0, 0.0, game.deadline + 1)
        key = game.essence(state)
        if key not in self.memo:
            self.memo[key] = self.average(state) if game.is_chance(state) else self.choose(state)
        return self.memo[key]

    def average(self, state):
        win = random_win = finish = 0.0
        for name, probability in self.game.chance_outcomes(state).items():
            after = self.values(self.game.apply(state, name))
            win += probability * after.win_probability
            random_win += probability * after.random_win_probability
            finish += probability * after.expected_finish
        return Values(win, random_win, finish)

    def choose(self, state):
        options = [self.values(self.game.apply(state, name)) for name in self.game.legal_moves(state)]
        win = max(option.win_probability for option in options)
        random_win = sum(option.random_win_probability for option in options) / len(options)
        finish = min(option.expected_finish for option in options if option.win_probability >= win - TIE)
        return Values(win, random_win, finish)


def solve(game):
    """The values of a game before its deal."""
    return Solver(game).values(game.initial_state())
