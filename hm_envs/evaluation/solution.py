"""The solver as users see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hm_envs.agents.interface import HEED
from hm_envs.agents.loading import load
from hm_envs.agents.simple import Perfect
from hm_envs.agents.spec import name_of
from hm_envs.agents.tabular import BestResponse, TabularPolicy
from hm_envs.engine.core import NOBODY
from hm_envs.engine.game import Game
from hm_envs.engine.registry import make_game
from hm_envs.engine.state import State
from hm_envs.envs.common import check_seat, partners_for
from hm_envs.errors import AgentError, PositionError, SettingsError
from hm_envs.evaluation.exact import Evaluator
from hm_envs.evaluation.move_values import move_values
from hm_envs.evaluation.scores import Score
from hm_envs.play.match import Match
from hm_envs.play.talk import Advice
from hm_envs.reporting.progress import Reporter, reporting
from hm_envs.solver.passes import FIRST, backward
from hm_envs.solver.plays import Best
from hm_envs.solver.solved import solved


def solve(
    game: str | Game,
    players: int | None = None,
    rules: Mapping[str, Any] | None = None,
    *,
    on_progress: Reporter | None = None,
) -> "Solution":
    """Solve a game, or read it from the cache. `on_progress` gets a description and the fraction done."""
    with reporting(on_progress):
        return Solution(make_game(game, players, rules))


@dataclass(frozen=True)
class Deal:
    """One distinct opening, and its figures."""

    state: State
    probability: float
    win_probability: float
    random_win_probability: float
    expected_finish: float


class Solution:
    """Exact values for one game under fixed rules. Figures are averages over the deals.

    Attributes:
        win_probability: Of perfect play.
        random_win_probability: Of random play.
        expected_finish: The round or action in which perfect play wins. A loss counts as one past the deadline.
        deals: How many distinct openings there are.
        decisions: How many positions there are in which a seat decides.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self._solved = solved(game)
        self._graph = graph = self._solved.graph
        self.win_probability = min(1.0, graph.over_deals(graph.win))
        self.expected_finish = float(self._solved.start_finish @ graph.start_chances)
        self.random_win_probability = float(self._solved.start_random @ graph.start_chances)
        self.deals = len(graph.starts)
        self.decisions = graph.decisions

    def by_deal(self) -> list[Deal]:
        """Each opening's `state`, its `probability`, and its own win probabilities and expected finish."""
        graph = self._graph
        wins = np.minimum(1.0, graph.at_starts(graph.win))
        figures = np.column_stack([graph.start_chances, wins, self._solved.start_random, self._solved.start_finish])
        return [Deal(State(self.game, row), *own) for row, own in zip(graph.starts, figures.tolist(), strict=True)]

    def win_probability_without(self, *moves: str) -> float:
        """The best win probability with these moves forbidden. A position with no other move is lost."""
        best = Best(FIRST, self.game.all_but(moves))
        return min(1.0, self._graph.over_deals(backward(self._graph, 1, lambda *_: [best])[0]))

    def value(self, state: State) -> float:
        """The best win probability from any position, chance states and finished games included."""
        self._check(state)
        if state.outcome:
            return float(state.outcome == "won")
        if not state.is_chance:
            return max(self.action_values(state).values())
        if state == self.game.variant(state.game.players).initial_state():
            return self.win_probability
        return sum(chance * self.value(_after(state, draw)) for draw, chance in state.chance_outcomes().items())

    def action_values(self, state: State) -> dict[str, float]:
        """Each legal move's win probability, with perfect play after it."""
        self._check(state)
        if state.seat is None:
            return {}
        return {move: value.win for move, value in move_values(self._solved, state, with_spare=False).items()}

    def best_moves(self, state: State) -> list[str]:
        """The moves that `perfect` chooses between."""
        self._check(state)
        bits = 0 if state.seat is None else int(self._solved.best(state._rows)[0])
        return [name for action, name in enumerate(self.game.action_names) if bits >> action & 1]

    def best_line(self, seed: int = 0) -> list[tuple[State, str]]:
        """Each position and move as `perfect` plays the deal of `seed`."""
        moves = list(Match(self.game, Perfect(self.game), None, [NOBODY]).moves(seed))
        states = [self.game.deal(seed), *(state for *_, state in moves[:-1])]
        return [(state, self.game.action_names[move[1]]) for state, move in zip(states, moves, strict=True)]

    def score(
        self, agent: Any, partners: Any = None, seat: int | None = None, *, advice: int = 0, heed: float = HEED
    ) -> Score:
        """The exact score of an agent without memory: in every seat, or else in one beside `partners`.

        `partners` is one agent, or a list running clockwise. Without `seat`, the score is averaged over the seats.
        With `advice`, the agent may speak up that often, and a partner then takes its advice with probability `heed`.
        """
        evaluator = self._evaluator(partners, seat, Advice(advice, heed))
        return evaluator.score(evaluator.adviser(self._tabular(agent)))

    def ceiling(self, partners: Any, seat: int | None = None, *, advice: int = 0, heed: float = HEED) -> float:
        """The most that any agent could win in one seat. The arguments are those of `score`."""
        return self._evaluator(partners, seat, Advice(advice, heed)).ceiling

    def _evaluator(self, partners: Any, seat: int | None, advice: Advice) -> Evaluator:
        if partners is None and (seat is not None or advice.pieces):
            raise SettingsError(f"{'advice' if seat is None else 'seat'} needs partners for the other seats")
        seats = None if seat is None else [check_seat(self.game, seat)]
        return Evaluator(self.game, self._graph, [] if partners is None else self._partners(partners), seats, advice)

    def best_response(self, partners: Any, seat: int) -> BestResponse:
        """The agent that wins most in `seat` beside `partners`. Its `win_probability` is that seat's ceiling."""
        return BestResponse(self.game, check_seat(self.game, seat), self._partners(partners))

    def _partners(self, partners: Any) -> Sequence[TabularPolicy]:
        return [self._tabular(partner) for partner in partners_for(self.game, partners)]

    def _tabular(self, spec: Any) -> TabularPolicy:
        agent = load(spec, self.game)
        if not agent.exact:
            raise AgentError(
                f"{name_of(spec)} can't be scored exactly: that takes probabilities(observations, masks) and no "
                "memory. hm_envs.bench scores it from seeded games"
            )
        return TabularPolicy(agent, self.game, self._graph)

    def _check(self, state: State) -> None:
        def proper(game: Game) -> tuple[str, dict[str, Any]]:
            return game.name, game.without_deal(game.changed_rules)

        if proper(state.game) != proper(self.game):
            raise PositionError(f"the position is from {state.game!r}, and this solves {self.game!r}")


def _after(state: State, move: str) -> State:
    after = state.copy()
    after.apply(move)
    return after
