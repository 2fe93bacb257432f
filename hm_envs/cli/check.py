"""`hm-envs check`."""

import json
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

import hm_envs
from hm_envs.cli import options
from hm_envs.reporting.wording import between, counted, percent

if TYPE_CHECKING:
    from hm_envs.engine.game import Game

_BATCH, _STEPS = 4096, 20
_SEARCH, _GAMES = "search:10", 100  # where the rules can't be solved


def check(
    game: options.GameName,
    games: Annotated[int, typer.Option(min=1, metavar="N", help="Random games at each player count.")] = 30,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Chooses those games.")] = 0,
    players: options.Players = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    as_json: options.Json = False,
) -> None:
    """Test a game's rulebook, and say how large and how fast the game is. Exits with 1 if it finds a problem."""
    from hm_envs.reporting.progress_bar import progress_bar

    chosen = options.chosen_rules(game, players, rules, changes)
    found: dict[str, Any] = {
        "game": game,
        "problems": hm_envs.check_game(game, chosen["rules"], games=games, seed=seed),
    }
    if not found["problems"]:
        made = hm_envs.make_game(game, **chosen)
        found |= {"moves": len(made.action_names), "observation": len(made.fields)}
        try:
            with progress_bar() as show:
                found |= _solving(made, show)
            found["steps_a_second"] = _steps_a_second(made)
        except hm_envs.RulesError as error:  # a solve goes where no random game has been
            found["problems"].append(str(error))
    options.show(json.dumps(found) if as_json else _as_text(found))
    if found["problems"]:
        raise typer.Exit(1)


def _solving(game: "Game", show: Any) -> dict[str, Any]:
    from hm_envs.solver.size import can_be_solved

    if not can_be_solved(game):
        return {"too_large": "these rules are too large to solve"} | _playing(game)
    start = time.perf_counter()
    try:
        solution = hm_envs.solve(game, on_progress=show)
    except hm_envs.TooLargeError as error:
        return {"too_large": str(error)} | _playing(game)
    figures = {key: getattr(solution, key) for key in ("decisions", "win_probability", "random_win_probability")}
    return figures | {"solve_seconds": time.perf_counter() - start}


def _playing(game: "Game") -> dict[str, Any]:
    """How a search and random play do on the same deals."""
    from hm_envs.agents.loading import load
    from hm_envs.engine.core import NOBODY, PROGRESS
    from hm_envs.evaluation.sampled import wilson
    from hm_envs.play.match import Match

    estimates = {}
    for spec in (_SEARCH, "random"):
        match = Match(game, load(spec, game), None, [NOBODY] * _GAMES)
        wins = float(match.play(range(_GAMES)).won.mean())
        progress = float(game.status(match.rows)[PROGRESS].mean() / game.full_progress)
        estimates[spec] = {"games": _GAMES, "win_rate": wins, "interval": wilson(wins, _GAMES), "progress": progress}
    return {"estimates": estimates}


def _steps_a_second(game: "Game") -> float:
    """Of random play in a batch. The games are played twice, and the first time fills the engine's tables."""
    import numpy as np

    from hm_envs.envs.batch import BatchEnv

    envs, seconds = BatchEnv(game, _BATCH), 0.0
    for _ in range(2):
        random, seconds, (_, info) = np.random.default_rng(0), 0.0, envs.reset(seed=0)
        for _ in range(_STEPS):
            actions = np.argmax(random.random(info["action_mask"].shape) + info["action_mask"], axis=1)
            start = time.perf_counter()
            info = envs.step(actions)[-1]
            seconds += time.perf_counter() - start
    return _BATCH * _STEPS / seconds


def _as_text(found: dict[str, Any]) -> str:
    if problems := found["problems"]:
        return "\n\n".join([f"{found['game']} has {counted(len(problems), 'problem')}:", *problems])
    size = found.get("too_large") or (
        f"{found['decisions']:,} positions have a decision, solved in {found['solve_seconds']:.1f} s. "
        f"Perfect play wins {percent(found['win_probability'])}, "
        f"and random play {percent(found['random_win_probability'])}"
    )
    estimates = "".join(
        f"  As an estimate, {spec} wins {own['win_rate']:.0%} of {own['games']} games "
        f"(95% interval {between(own['interval'], 0)}), and gets {own['progress']:.0%} of the way on average.\n"
        for spec, own in found.get("estimates", {}).items()
    )
    return (
        f"{found['game']}: no problem found.\n"
        f"  It has {counted(found['moves'], 'move')}. An observation has {found['observation']} numbers.\n"
        f"  {size[0].upper()}{size[1:]}.\n{estimates}"
        f"  A batch of {_BATCH:,} games plays {found['steps_a_second'] / 1e6:.3g} million steps a second."
    )
