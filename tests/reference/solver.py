"""An ordinary memoised recursive solver for either reference game."""

import gc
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
        return Values(*self.search(state))

    def search(self, state):
        """Values as a bare tuple, which is quicker to make."""
        game = self.game
        if state.outcome:
            return (1.0, 1.0, game.time(state)) if state.outcome == "won" else (0.0, 0.0, game.deadline + 1)
        key = game.essence(state)
        found = self.memo.get(key)
        if found is None:
            found = self.memo[key] = self.average(state) if game.is_chance(state) else self.choose(state)
        return found

    def average(self, state):
        win = random_win = finish = 0.0
        for name, probability in self.game.chance_outcomes(state).items():
            after = self.search(self.game.apply(state, name))
            win += probability * after[0]
            random_win += probability * after[1]
            finish += probability * after[2]
        return win, random_win, finish

    def choose(self, state):
        options = [self.search(self.game.apply(state, name)) for name in self.game.legal_moves(state)]
        wins, random_wins, _ = zip(*options, strict=True)
        best = max(wins)
        return best, sum(random_wins) / len(options), min(finish for win, _, finish in options if win >= best - TIE)


def solve(game):
    """The values of a game before its deal."""
    gc.disable()  # it would search the growing memo again and again, and find no garbage
    try:
        return Solver(game).values(game.initial_state())
    finally:
        gc.enable()
