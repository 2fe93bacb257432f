"""A frozen set of positions for each game, where the choice matters. It tells apart agents that win no whole games."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hm_envs.agents.checks import exact_probabilities
from hm_envs.agents.interface import NO_PROPOSAL, Decisions
from hm_envs.agents.language.text import Forfeit
from hm_envs.agents.simple import evenly
from hm_envs.benchmark.entries import Entry
from hm_envs.benchmark.results import PositionScore
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.engine.state import State
from hm_envs.errors import SettingsError
from hm_envs.evaluation.kinds import Slips, by_kind
from hm_envs.evaluation.scores import Mistake, mistake
from hm_envs.play.match import NO_MOVE
from hm_envs.play.outside_game import OutsideGame
from hm_envs.solver.kernels import TIE

SET = "positions-v1"
_MISTAKES = 5


@dataclass(frozen=True)
class ScoredPosition:
    number: int
    state: State
    values: Array  # each action's win probability with perfect play after it; kept in the file, to spare a solve


def load(game: Game) -> list[ScoredPosition]:
    if game.changed_rules:
        raise SettingsError(f"{SET} is for the published rules, so it can't go with changed ones")
    if (path := game.data_file(f"{SET}.jsonl")) is None:
        raise SettingsError(f"{game.name} has no set of positions: score whole games instead")
    lines = path.read_text(encoding="utf-8").splitlines()
    return [
        ScoredPosition(
            i, game.state_from(kept["table"]), np.array([kept["values"].get(n, 0.0) for n in game.action_names])
        )
        for i, kept in enumerate(map(json.loads, lines))
    ]


def answer(entry: Entry, position: ScoredPosition, exact: bool, seed: int) -> Array:
    """The probability of each action, all 0 after a text agent's illegal answer."""
    state, game = position.state, position.state.game
    agent = entry.at(game)
    if exact:
        return exact_probabilities(agent, Decisions.own(agent, game, state.row[None]))[0]  # type: ignore[no-any-return]
    if entry.transcript is not None:
        agent = entry.transcript.agent(game, {"set": SET, "position": position.number}, retries=0)
    try:  # one with memory comes to each position fresh
        action = OutsideGame(agent, game, state.seat or 0, (seed << 32) + position.number).ask(state.row, moment=0)
    except Forfeit:
        action = NO_MOVE
    return np.where(np.arange(len(game.action_names)) == action, 1.0, 0.0)


def score(name: str, positions: Sequence[ScoredPosition], answers: Sequence[Array], exact: bool) -> PositionScore:
    values, chances = np.array([position.values for position in positions]), np.array(answers)
    best, illegal = values.max(axis=1), chances.sum(axis=1) == 0
    regrets = np.where(best[:, None] - values > TIE, best[:, None] - values, 0)
    losses = np.where(illegal, best, (chances * regrets).sum(axis=1))
    guesses = evenly(np.array([position.state.action_mask() for position in positions]))
    count, mistakes = len(positions), []

    def costing(i: int, move: int, loss: float) -> Mistake:
        state = positions[i].state
        return mistake(state.game, state._rows[0], values[i], move, 1 / count, loss / count)

    for i in np.argsort(-losses, kind="stable")[: min(_MISTAKES, np.count_nonzero(losses))]:
        mistakes.append(
            costing(i, NO_MOVE if illegal[i] else int(np.argmax(chances[i] * regrets[i])), float(losses[i]))
        )
    costs = np.column_stack([chances * regrets, best * illegal])
    its, moves = np.nonzero(costs)
    costs, moves = costs[its, moves], np.where(illegal[its], NO_MOVE, moves)
    slips = Slips(moves, np.full(len(its), NO_PROPOSAL), values.argmax(axis=1)[its], costs / count)
    kinds = by_kind(positions[0].state.game, slips, lambda i: costing(its[i], int(moves[i]), float(costs[i])))
    return PositionScore(
        name,
        count,
        value_lost=float(losses.mean()),
        best_moves=float(chances[regrets == 0].sum()) / count,
        illegal=int(illegal.sum()),
        method="exact" if exact else "answered",
        random_value_lost=float((guesses * regrets).sum()) / count,
        losses=tuple(losses.tolist()),
        mistakes=tuple(mistakes),
        mistake_kinds=kinds,
    )
