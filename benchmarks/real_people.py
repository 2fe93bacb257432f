"""How well `fit` predicts real people's wins under other rules, in a game of optimal stopping.

    python benchmarks/real_people.py PATH/OptimalStopping.mat

The data are those of Guan and others (2020), in the GitHub repository maimeguan/RiskProject.
Each person saw 4 or 8 numbers, one at a time, and won by stopping at the highest. The numbers were even over 0 to 100
("neutral") or mostly high ("plentiful"). That makes four sets of rules, and 56 people played 40 games under each.

People are taken in groups of four. A group is fitted on 32 games under one set of rules, and its win rate is predicted
under the other three. The truth is the best win rate less the group's exact regret over its 160 games there, which
takes out the luck of the few fixed sequences that everyone saw.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import io, stats

import hm_envs

NUMBERS = range(1, 100)
RULES = [{"length": length, "plentiful": plentiful} for length in (4, 8) for plentiful in (False, True)]
GROUP, FITTED_GAMES = 4, 8  # people, and games of each


@hm_envs.register_game
class Stopping(hm_envs.Rulebook):
    """You see {length} numbers, one at a time. Take the highest."""

    name, player_counts = "stopping", (1,)
    moves, phases = ("take", "skip"), ("show", "decide")
    draws = tuple(f"number {number}" for number in NUMBERS)
    defaults = {"length": 4, "plentiful": False}  # noqa: RUF012

    def turns(self):
        return self.rules.length

    def layout(self):
        return {"highest": 99, "is_highest": 1, "taken": 1, "beaten": 1}

    def seat(self, turn, phase, players):
        return None if phase == "show" else 0

    def chances(self, position):
        edges = np.r_[0, np.arange(1.5, 99), 100] / 100
        weights = np.diff(stats.beta.cdf(edges, *((4, 2) if self.rules.plentiful else (1, 1))))
        return dict(zip(self.draws, weights.tolist(), strict=True))

    @hm_envs.rule("last")
    def last_is_taken(self, position, move):
        is_last = position.turn == self.rules.length - 1
        return "the last number has to be taken" if move == "skip" and is_last else None

    def play(self, position, move):
        if position.phase == "show":
            number = int(move.split()[1])
            if position.taken:
                position.beaten = int(number > position.highest)
                position.turn += 1
            else:
                position.is_highest = int(number >= position.highest)
                position.highest, position.phase = max(number, position.highest), "decide"
            return
        position.taken, position.beaten = int(move == "take"), int(move == "take" and not position.is_highest)
        position.turn, position.phase, position.is_highest = position.turn + 1, "show", 0

    def won(self, position):
        return position.turn == self.rules.length and position.taken and not position.beaten

    def lost(self, position):
        return position.beaten


def played(solution, numbers, stopped_at):
    """One game's draws and moves, and the win probability that its moves gave away."""
    state, moves, regret = solution.game.initial_state(), [], 0.0
    for place, number in enumerate(numbers[: solution.game.rules.length], 1):
        if state.outcome is None:
            moves.append(f"draw number {number:.0f}")
            state.apply(moves[-1])
        if state.seat is not None:
            moves.append("take" if place == stopped_at else "skip")
            regret += solution.value(state) - solution.action_values(state)[moves[-1]]
            state.apply(moves[-1])
    return moves, regret


def fitted(game, games, folder):
    folder.mkdir()
    for i, moves in enumerate(games):
        (folder / f"{i}.json").write_text(hm_envs.make_record(game, moves))
    hm_envs.fit(game.name, folder, out=(model := folder.with_suffix(".json")))
    return str(model)


def main(path, folder):
    data = io.loadmat(path, simplify_cells=True)["OptimalStopping"]
    people = np.flatnonzero(~np.isnan(data["decisions"]).any(axis=(1, 2)))
    solutions = [hm_envs.solve("stopping", rules=rules) for rules in RULES]
    errors, unchanged = [], []
    for number, group in enumerate(people.reshape(-1, GROUP)):
        truths, models = [], []
        for rules, solution in enumerate(solutions):
            by_person = [zip(data["stimuli"][i, :, rules], data["decisions"][i, :, rules], strict=True) for i in group]
            games = [[played(solution, *game) for game in own] for own in by_person]
            truths.append(solution.win_probability - np.mean([regret for own in games for _, regret in own]))
            first = [moves for own in games for moves, _ in own[:FITTED_GAMES]]
            models.append(fitted(solution.game, first, folder / f"{number}-{rules}"))
        for seen, model in enumerate(models):
            for other in set(range(len(RULES))) - {seen}:
                errors.append(solutions[other].score(model).win_probability - truths[other])
                unchanged.append(truths[seen] - truths[other])
    errors, unchanged = 100 * np.array([errors, unchanged])
    print(f"{len(errors)} predictions for {len(people)} people miss by {abs(errors).mean():.1f} points on average")
    print(f"their bias is {errors.mean():+.1f}, and assuming no change misses by {abs(unchanged).mean():.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
