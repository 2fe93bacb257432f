"""The AI in one seat."""

from collections.abc import Callable
from contextlib import suppress

from hm_envs.agents.adapters import GameByGame, Seeded
from hm_envs.agents.adaptive import BayesianResponse
from hm_envs.agents.interface import NO_PROPOSAL
from hm_envs.agents.one_game import Seat
from hm_envs.agents.played import PlayedGame
from hm_envs.agents.source import Source
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError, TooLargeError
from hm_envs.playtest.catalog import AgentCatalog
from hm_envs.playtest.events import Move
from hm_envs.playtest.history import History, Step
from hm_envs.playtest.values import Values
from hm_envs.solver import budget


class AiSeat:
    """For one set of rules. It is not safe to share between threads."""

    def __init__(
        self, catalog: AgentCatalog, label: str, seat: int, game: Game, earlier: Callable[[], list[PlayedGame]]
    ) -> None:
        self.game, self._earlier = game, earlier
        self._catalog, self._label, self._seat = catalog, label, seat
        self._told: tuple[Step, ...] = ()  # what the agent has seen, up to its latest decision
        self._chose = self._too_large = False  # whether that decision was its own move

    def choose(self, history: History, values: Values, advice_left: int = 0) -> Move:
        state, game = history.state, self.game
        try:
            worth = values.of(state)
        except TooLargeError:
            worth = {}
        if worth and not any(value.win for value in worth.values()):
            move = next(iter(worth))  # a policy that was rewarded for wins alone has nothing to go by here
        else:
            move = game.action_names[self._ask(history, values, NO_PROPOSAL, advice_left)]
        return Move(seat=self._seat, move=move, stand_in=self._too_large)

    def advise(self, history: History, values: Values, proposal: int, advice_left: int) -> int:
        """Its answer to the move that a person proposes now. Naming the proposal is silence.

        Of the built-in agents only `teammate` and `adaptive` ever speak, and none does in a game that is lost.
        """
        with suppress(TooLargeError):
            if not any(value.win for value in values.of(history.state).values()):
                return proposal
        return self._ask(history, values, proposal, advice_left)

    def _ask(self, history: History, values: Values, proposal: int, advice_left: int) -> int:
        try:
            return values.bounded(lambda: self._decide(history, values, proposal, advice_left))
        except TooLargeError:
            if self._too_large:
                raise
            self._too_large = True
            return self._ask(history, values, proposal, advice_left)

    def _decide(self, history: History, values: Values, proposal: int, advice_left: int) -> int:
        """Between moves the agent is kept with its rules' solution, and the memory budget may drop both."""
        last = budget.kept(values.game).agents.pop(self, None)  # if it fails, it may be half-way through something
        label = self._catalog.stand_in(self.game) if self._too_large else self._label
        try:
            if policy := self._catalog.shipped(label, history.game):
                seat = self._afresh(Seeded(policy), history)
            else:
                seat = self._caught_up(last, label, history)
                seat = self._afresh(seat.agent, history) if isinstance(seat.agent, Seeded) else seat
            self._chose = proposal == NO_PROPOSAL
            action = seat.choose(history.state.row, proposal, advice_left)
        except AgentError as error:
            if isinstance(error.__cause__, TooLargeError):
                raise TooLargeError(str(error.__cause__)) from None  # adaptive solves at its first move
            raise
        budget.kept(values.game).agents[self] = seat
        return action

    def _afresh(self, agent: Seeded, history: History) -> Seat:
        """Its luck is tied to the moment of the game, so that a take-back doesn't reroll it."""
        return Seat(agent, self.game, self._seat, history.setup.seed << 12 | len(history.steps))

    def _caught_up(self, seat: Seat | None, label: str, history: History) -> Seat:
        """An agent with memory lives through the game again after a resume, a take-back or being dropped."""
        seen, steps = len(self._told), history.steps
        follows = steps[:seen] == self._told and (len(steps) > seen or not self._chose)
        if seat is None or (seat.agent.listens and not follows):
            seed = history.setup.seed + self._seat
            adapter = Source(self._catalog.load(label, self.game, seed), self.game, copies=False).adapter()
            games = self._earlier() if isinstance(adapter.agent, BayesianResponse) else []
            memory = adapter.agent.remembering(games) if games else None
            seat, seen, follows = Seat(adapter, self.game, self._seat, seed, memory), 0, False
        for i, step in enumerate(steps[seen:]) if seat.agent.listens else ():
            if isinstance(step.event, Move):
                # One that plays game by game may take notes as it acts.
                if isinstance(seat.agent, GameByGame) and step.event.seat == self._seat and not (follows and i == 0):
                    seat.choose(step.before.row)
                # What a person proposed says how they play, whatever they then decided.
                moves = (step.event.move, step.dispute[0].move if step.dispute else step.event.move)
                seat.see(step.before.row, *map(self.game.action_names.index, moves))
        self._told = steps
        return seat
