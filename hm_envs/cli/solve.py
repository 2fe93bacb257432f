"""`hm-envs solve`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import hm_envs
from hm_envs.cli import options
from hm_envs.reporting.wording import dotted, percent

if TYPE_CHECKING:
    from hm_envs.engine.state import State
    from hm_envs.evaluation.solution import Solution


def solve(
    game: options.GameName,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The deal whose best line is shown.")] = 0,
    position: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Value each move of a position saved by State.to_json().")
    ] = None,
    players: options.Players = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    as_json: options.Json = False,
) -> None:
    """Find the best win probability, and show a best line."""
    from hm_envs._files import read_text
    from hm_envs.reporting.progress_bar import progress_bar

    chosen = options.chosen_game(game, players, rules, changes)
    state = None if position is None else hm_envs.State.from_json(read_text(position))
    if state and not (rules or changes) and state.game.name == chosen.name:
        chosen = state.game
    try:
        with progress_bar() as show:
            solution = hm_envs.solve(chosen, on_progress=show)
    except hm_envs.TooLargeError as error:
        raise hm_envs.TooLargeError(f"{error}. `hm-envs check` estimates the win rate without a solve") from None
    answer: dict[str, Any] = {"game": chosen.name, "players": chosen.players, "rules": chosen.changed_rules}
    for key in ("win_probability", "random_win_probability", "expected_finish", "deals", "decisions"):
        answer[key] = getattr(solution, key)
    details, lines = _position(solution, state) if state else _best_line(solution, seed)
    if as_json:
        print(json.dumps(answer | details))
        return
    changed = ", ".join(f"{key}={value}" for key, value in dotted(chosen.changed_rules)) or "published rules"
    figures = [
        f"{chosen.title} ({changed}). Deals: {solution.deals:,}. Positions to decide: {solution.decisions:,}.",
        f"  Perfect play wins   {solution.win_probability:.9g}",
        f"  Random play wins    {solution.random_win_probability:.9g}",
        f"  Expected finish     {chosen.finish_unit} {solution.expected_finish:.6g}"
        f" (a loss counts as {chosen.deadline + 1})",
    ]
    options.show("\n".join([*figures, *filter(None, [chosen.caveat]), "", *lines]))


def _position(solution: "Solution", state: "State") -> tuple[dict[str, Any], list[str]]:
    values, best = solution.action_values(state), solution.best_moves(state)
    ranked = sorted(values, key=lambda move: (move not in best, -values[move]))
    lines = [f"  {move:<26} {percent(values[move], 4):>9}{'  best' * (move in best)}" for move in ranked]
    details = {"value": solution.value(state), "action_values": values, "best_moves": best}
    return details, [str(state), f"From here, perfect play wins {percent(solution.value(state), 4)}.", *lines]


def _best_line(solution: "Solution", seed: int) -> tuple[dict[str, Any], list[str]]:
    line = solution.best_line(seed)
    aim = "A best line" if solution.value(line[0][0]) else "No win is possible. The line that gets furthest"
    lines = [f"{aim} for the deal of seed {seed}:", str(line[0][0]), ""]
    lines.append("Each move has the chance to win after it. Between moves, the cards drawn may change that chance.")
    for i, (state, move) in enumerate(line):
        wins = percent(solution.action_values(state)[move], 4)
        lines.append(f"{i + 1:4}. Seat {(state.seat or 0) + 1}: {move:<26} {wins:>9}")
    return {"seed": seed, "best_line": [move for _, move in line]}, lines
