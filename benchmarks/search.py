"""How well `search` plays, against its effort, and how long it takes to learn whether rules can be solved.

    python benchmarks/search.py [--efforts 1 5 30 200] [--games N] [--only mountain bridge long sea_wall size]

Search holds every seat and has no solver. In Mountain, the solver judges its games afterwards: the win rate is the best
one less what its moves gave away, which leaves out the luck of the cards. Bridge is played once in each of its 120
orders. Times are processor time: for a game in a batch, and for one move made alone, as at a table.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import hm_envs
from hm_envs.agents.search.agent import EFFORT, Search
from hm_envs.agents.search.pilot import pilot_of
from hm_envs.engine.core import OUTCOME, PLAYING, WON
from hm_envs.evaluation.sampled import Z, wilson
from hm_envs.play.batch import Batch
from hm_envs.play.driver import Driver
from hm_envs.solver.size import can_be_solved
from hm_envs.solver.solved import solved

SEA_WALL = str(Path(__file__).parents[1] / "examples" / "sea_wall.py")
LONG = {"spans": 8, "actions_per_day": 7, "stone": 20, "timber": 20}
GAMES = {
    "mountain": ("mountain", {"rounds": 7}),
    "bridge": ("bridge", {}),
    "long": ("bridge", LONG),
    "sea_wall": (SEA_WALL, {}),
}
MORE_CARDS = {f"{card}_cards": 6 for card in ("calm", "gust", "tailwind", "stride", "dash", "rest")}
SIZES = [
    ("mountain", {"rest_gain": 4}),
    ("mountain", MORE_CARDS | {"rounds": 12, "distance": 6, "hand_size": 5}),
    ("bridge", {"stone": 17}),
    ("bridge", {"actions_per_day": 6}),
    ("bridge", LONG),
    ("bridge", LONG | {"windows": "teaching"}),
    ("bridge", {"spans": 10, "actions_per_day": 9, "stone": 25, "timber": 25, "windows": "teaching"}),
    (SEA_WALL, {}),
]
TIMED_GAMES = 3


def timed(work, *arguments):
    began = time.process_time()
    return work(*arguments), time.process_time() - began


def play(game, agent, games):
    """Whether each game was won, and every move's game, position and action."""
    batch, log = Batch(game, len(game.chance_names) if game.deal_keys else games), []
    driver = Driver(
        batch, [agent], watcher=lambda moved, _, moves: log.append((moved, batch.rows[moved], moves[moved]))
    )
    driver.cast[:] = 0
    dealt = driver.deal(range(len(batch.rows)))
    if game.deal_keys:
        game.apply(rows := np.tile(game.first_row, (len(dealt), 1)), dealt)
        batch.set_up(rows)
    driver.sit(dealt)
    driver.run()
    assert (batch.rows[:, OUTCOME] != PLAYING).all()
    return batch.rows[:, OUTCOME] == WON, *map(np.concatenate, zip(*log, strict=True))


def share(game, won, games, rows, actions):
    graph = solved(game).graph
    values, best = graph.action_values(graph.find(rows), graph.win), graph.over_deals(graph.win)
    given_away = np.bincount(games, values.max(axis=1) - values[np.arange(len(rows)), actions]) / best
    error = Z * given_away.std() / np.sqrt(len(won))
    return f"keeps {1 - given_away.mean():.2%} ± {error:.2%} of the best, {best:.2%}"


def strength(name, efforts, games):
    game = hm_envs.make_game(GAMES[name][0], rules=GAMES[name][1])
    play(game, Search(game, 1), 2)  # which compiles, and fills the engine's tables
    print(f"{name}: its pilot takes {timed(pilot_of.__wrapped__, game)[1]:.1f} s")
    for effort in efforts:
        agent = Search(game, effort)
        (won, *log), seconds = timed(play, game, agent, games or int(np.clip(30_000 / effort, 200, 2000)))
        moves = [timed(agent.pick, row[None].copy())[1] for row in log[1][log[0] < TIMED_GAMES]]
        said = [f"wins {won.sum()} of {len(won)}"]
        if name == "mountain":
            said.append(share(game, won, *log))
        elif not game.deal_keys:
            said.append("{:.1%} [{:.1%}, {:.1%}]".format(won.mean(), *wilson(won.mean(), len(won))))
        said.append(f"{1000 * seconds / len(won):.1f} ms a game")
        said.append(f"a move alone {1000 * np.mean(moves):.1f} ms, at most {1000 * max(moves):.0f}")
        print(f"  search:{effort:<5}", "; ".join(said), flush=True)


def sizes():
    can_be_solved(hm_envs.make_game("bridge", rules={"spans": 1, "actions_per_day": 1}))  # which compiles
    for name, rules in SIZES:
        answer, seconds = timed(can_be_solved, hm_envs.make_game(name, rules=rules))
        print(f"{Path(name).stem} {rules}: {'can' if answer else 'cannot'} be solved, known in {seconds:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--efforts", type=int, nargs="+", default=[1, 5, 30, EFFORT])
    parser.add_argument("--games", type=int, help="where there is chance. Default: 200 to 2,000, by the effort")
    parser.add_argument("--only", nargs="+", choices=[*GAMES, "size"], default=[*GAMES, "size"])
    options = parser.parse_args()
    for name in options.only:
        sizes() if name == "size" else strength(name, options.efforts, options.games)


if __name__ == "__main__":
    main()
