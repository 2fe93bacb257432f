"""Scores from seeded games, for agents that can't be swept, with the luck taken out.

A game's result is the ceiling, less the value that each of the agent's moves gave away, plus the luck of the cards and
of the partners' moves. The luck is zero on average and known for each game, so subtracting it adds no bias.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hm_envs.agents.protocol import Agent
from hm_envs.agents.text import Forfeit, ServiceError
from hm_envs.benchmark.entrants import Entrant
from hm_envs.benchmark.exact import MISTAKES, Table, mistake
from hm_envs.benchmark.results import NO_MOVE, Interval, Mistake, Score
from hm_envs.envs.match import play_game, seat_seeds
from hm_envs.errors import AgentError
from hm_envs.games.core import SEAT, Array
from hm_envs.games.game import Game
from hm_envs.games.state import State
from hm_envs.solver.kernels import TIE

Z = 1.959964


class PartnerError(AgentError):
    """The fault was a partner's."""


@dataclass(frozen=True)
class Played:
    seat: int | None  # the agent's, or None when it held them all
    rows: Array  # each decision of the game
    actions: Array
    won: bool


def schedule(game: Game, alone: bool, games: int, seed: int) -> list[tuple[int, int | None]]:
    """The seed and the seat of each game: the same for every agent, with each seat as often as the next."""
    first = seed << 32
    if alone:
        return [(first + i, None) for i in range(games)]
    return [(first + i, i % game.players) for i in range(-(-games // game.players) * game.players)]


class _Reader:
    """A text agent that is shown the real table, rather than what an observation keeps of it."""

    def __init__(self, entrant: Entrant, states: list[State], place: dict[str, Any]) -> None:
        self._entrant, self._states, self._place = entrant, states, place

    def act(self, observation: Array, mask: Array) -> int:
        return self._entrant.choose(self._states[-1], self._place)


def play(game: Game, agent: Entrant, partner: Entrant | None, seed: int, seat: int | None) -> Played:
    seated = [agent if partner is None or place == seat else partner for place in range(game.players)]
    states, actions = [game.deal(seed)], []
    which: dict[str, Any] = {"game": game.name, "rules": game.changed_rules, "seats": [each.name for each in seated]}
    which |= {"seed": seed, "seat": seat}
    agents: list[Agent] = [
        _Reader(entrant, states, which) if entrant.text else entrant.source(game).instance(place, own)
        for place, (entrant, own) in enumerate(zip(seated, seat_seeds(seed, game.players), strict=True))
    ]
    try:
        for _, action, state in play_game(game, agents, seed):
            states.append(state)
            actions.append(action)
    except Forfeit:
        actions.append(NO_MOVE)
    except ServiceError:
        raise
    except AgentError as error:
        if error.seat is not None and seated[error.seat] is not agent:
            raise PartnerError(str(error)) from error
        raise
    rows = np.concatenate([state._rows for state in states[: len(actions)]])
    return Played(seat, rows, np.array(actions), states[-1].outcome == "won")


def estimate(table: Table, games: Sequence[Played]) -> Score:
    """`table` has the partners if they have no memory. If not, their moves count as the agent's: only the cards' luck
    can be taken out, and there is no ceiling.
    """
    game, graph = table.game, table.graph
    won = np.array([played.won for played in games], float)
    luck, given_away, finishes = np.empty(len(games)), np.empty(len(games)), []
    losses: dict[tuple[int, int], tuple[int, float, Array, Array]] = {}
    for i, played in enumerate(games):
        seat = played.seat if table.partners else None
        seats = game.status(played.rows)[SEAT]
        counted = np.ones(len(seats), bool) if seat is None else seats == seat
        rows, actions = played.rows[counted], played.actions[counted]
        positions = graph.find(rows)
        values = graph.action_values(positions, table.values[seat])
        regrets = values.max(axis=1) - np.where(actions == NO_MOVE, 0, values[np.arange(len(rows)), actions])
        given_away[i] = regrets.sum()
        luck[i] = won[i] - (table.ceilings[seat] - given_away[i])
        finishes.append(game.finishes(played.rows[-1:])[0] if played.won else game.deadline + 1)
        for j in np.flatnonzero((regrets > TIE) & (played.seat is None or seats[counted] == played.seat)):
            times, total, *_ = losses.get((positions[j], actions[j]), (0, 0.0))
            losses[positions[j], actions[j]] = (times + 1, total + regrets[j], rows[j], values[j])

    known = bool(table.partners) or games[0].seat is None
    results = won - _luck_weights(won, luck, given_away, game.players) * luck
    mistakes: tuple[Mistake, ...] = tuple(
        mistake(game, row, values, int(move), times / len(games), float(total) / len(games))
        for (_, move), (times, total, row, values) in sorted(losses.items(), key=lambda item: -item[1][1])[:MISTAKES]
    )
    return Score(
        float(np.clip(results.mean(), 0, table.ceiling)),
        table.ceiling if known else None,
        float(np.mean(finishes)),
        "sampled",
        len(games),
        _interval(results, table.ceiling),
        float(won.mean()),
        wilson(won.mean(), len(games)),
        mistakes,
        forfeits=sum(int(played.actions[-1] == NO_MOVE) for played in games),
    )


def _luck_weights(won: Array, luck: Array, given_away: Array, players: int) -> Array:
    """How much of the luck to subtract: all for a good agent, and little for one that throws good luck away.

    Each half of the games gets the weight that fits the other half, since a weight fitted to the same games would bias.
    """
    halves = np.arange(len(won)) // players % 2 == 0
    weights = np.ones(len(won))
    for half in (halves, ~halves):
        if (~half).any():
            spread = luck[~half] - luck[~half].mean()
            # Few games are pulled towards the part of its chances that the agent kept. For one that never wins, any
            # weight but 0 would add noise, and clipping that noise at 0 would credit it with wins.
            wins, lost = won[~half].sum(), given_away[~half].sum()
            kept = wins / (wins + lost) if lost > TIE else 1.0
            weights[half] = (spread @ won[~half] + kept) / (spread @ spread + 1)
    return weights


def _interval(results: Array, ceiling: float) -> Interval:
    """Normal, and widened for a whole loss too rare to have shown up in these games."""
    count, mean = len(results), np.clip(results.mean(), 0, ceiling)
    half = Z * np.sqrt(results.var() / count + (Z * ceiling / count) ** 2)
    return max(0.0, float(mean - half)), min(ceiling, float(mean + half))


def wilson(rate: float, count: int) -> Interval:
    pull = Z * Z / count
    middle, half = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull * pull / 4)
    return max(0.0, float((middle - half) / (1 + pull))), min(1.0, float((middle + half) / (1 + pull)))
