"""A frozen set of positions for each game, where the choice matters. It tells apart agents that win no whole games."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hm_envs.agents.pickers import evenly
from hm_envs.agents.protocol import checked_action, checked_probabilities, tell
from hm_envs.agents.text import Forfeit
from hm_envs.benchmark.entrants import Entrant
from hm_envs.benchmark.exact import mistake
from hm_envs.benchmark.results import NO_MOVE, PositionScore
from hm_envs.errors import SettingsError
from hm_envs.games.core import Array
from hm_envs.games.game import Game
from hm_envs.games.state import State
from hm_envs.solver.kernels import TIE

SET = "positions-v1"
_MISTAKES = 5


@dataclass(frozen=True)
class Position:
    number: int
    state: State
    values: Array  # each action's win probability with perfect play after it; kept in the file, to spare a solve


def load(game: Game) -> list[Position]:
    if game.changed_rules:
        raise SettingsError(f"{SET} is for the published rules, so it can't go with changed ones")
    if (path := game.data_file(f"{SET}.jsonl")) is None:
        raise SettingsError(f"{game.name} has no set of positions: score whole games instead")
    lines = path.read_text(encoding="utf-8").splitlines()
    return [
        Position(i, game.state_from(kept["table"]), np.array([kept["values"].get(n, 0.0) for n in game.action_names]))
        for i, kept in enumerate(map(json.loads, lines))
    ]


def answer(agent: Entrant, position: Position, exact: bool, seed: int) -> Array:
    """The probability of each action, all 0 after a text agent's illegal answer."""
    state, game = position.state, position.state.game
    observation, mask, source = state.observation(), state.action_mask(), agent.source(game)
    if exact:
        return checked_probabilities(source.agent, game, observation[None], mask[None])[0]  # type: ignore[no-any-return]
    if agent.text:
        try:
            action = agent.choose(state, {"set": SET, "position": position.number}, retries=0)
        except Forfeit:
            action = NO_MOVE
    else:
        # One with memory comes to each position fresh.
        instance = source.instance(state.seat, (seed << 32) + position.number)
        tell(instance, "reset", state.seat or 0)
        action = checked_action(instance, game, observation, mask)
    return np.where(np.arange(len(mask)) == action, 1.0, 0.0)


def score(name: str, positions: Sequence[Position], answers: Sequence[Array], exact: bool) -> PositionScore:
    values, chances = np.array([position.values for position in positions]), np.array(answers)
    best, illegal = values.max(axis=1), chances.sum(axis=1) == 0
    regrets = np.where(best[:, None] - values > TIE, best[:, None] - values, 0)
    losses = np.where(illegal, best, (chances * regrets).sum(axis=1))
    guesses = evenly(np.array([position.state.action_mask() for position in positions]))
    count, mistakes = len(positions), []
    for i in np.argsort(-losses, kind="stable")[: min(_MISTAKES, np.count_nonzero(losses))]:
        state, move = positions[i].state, NO_MOVE if illegal[i] else int(np.argmax(chances[i] * regrets[i]))
        mistakes.append(mistake(state.game, state._rows[0], values[i], move, 1 / count, float(losses[i]) / count))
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
    )
