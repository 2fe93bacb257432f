"""The AI in one seat."""

from collections.abc import Callable, Mapping
from functools import cache

from hm_envs.agents.interface import NO_PROPOSAL
from hm_envs.agents.partners.played_game import PlayedGame
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError, TooLargeError
from hm_envs.evaluation.move_values import MoveValue
from hm_envs.play.outside_game import OutsideGame
from hm_envs.playtest import estimates
from hm_envs.playtest.catalog import REMEMBERING, SEARCH, AgentCatalog
from hm_envs.playtest.values import Values
from hm_envs.records.events import Move
from hm_envs.records.history import History, Step
from hm_envs.solver import budget


class AiSeat:
    """For one set of rules. It is not safe to share between threads."""

    def __init__(
        self, catalog: AgentCatalog, label: str, seat: int, game: Game, earlier: Callable[[], list[PlayedGame]]
    ) -> None:
        self.game, self._earlier = game, cache(earlier)
        self._catalog, self._label, self._seat = catalog, label, seat
        self.habits: list[str] = []  # of its partners, as it was sure of them at its latest decision
        self._told: tuple[Step, ...] = ()  # what the agent has seen, up to its latest decision
        self._chose = self._too_large = False  # whether that decision was its own move

    def choose(self, history: History, values: Values, advice_left: int = 0) -> Move:
        worth = self._worth(history, values)
        if worth and not any(value.win for value in worth.values()):
            move = next(iter(worth))  # a policy that was rewarded for wins alone has nothing to go by here
        else:
            move = self.game.action_names[self._ask(history, values, NO_PROPOSAL, advice_left)]
        return Move(seat=self._seat, move=move, stand_in=self._too_large)

    def advise(self, history: History, values: Values, proposal: int, advice_left: int) -> int:
        """Its answer to the move that a person proposes now. Naming the proposal is silence.

        Of the built-in agents only `teammate`, `adaptive` and `search` ever speak, and none does in a lost game.
        """
        if (worth := self._worth(history, values)) and not any(value.win for value in worth.values()):
            return proposal
        answer, names = self._ask(history, values, proposal, advice_left), self.game.action_names
        if self._label == SEARCH or self._too_large:
            return names.index(estimates.objection(history.state, names[proposal]))
        return answer

    def _worth(self, history: History, values: Values) -> Mapping[str, MoveValue]:
        """The solver's values. Without them, an AI that needs the solver gives up its seat at once."""
        worth = values.exact(history.state)
        self._too_large |= not worth and self._catalog.needs_solver(self._label)
        return worth

    def _ask(self, history: History, values: Values, proposal: int, advice_left: int) -> int:
        if self._label == REMEMBERING and not self._too_large:
            self._earlier()  # each under limits of its own, so that these rules aren't blamed for another's size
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
        label = SEARCH if self._too_large else self._label
        try:
            driver = self._caught_up(last, label, history)
            self._chose = proposal == NO_PROPOSAL
            action = driver.ask(history.state.row, len(history.steps), proposal, advice_left)
        except AgentError as error:
            if isinstance(error.__cause__, TooLargeError):
                raise TooLargeError(str(error.__cause__)) from None  # a user's agent may solve as it chooses
            raise
        budget.kept(values.game).agents[self], self.habits = driver, driver.habits()
        return action

    def _seated(self, label: str, history: History) -> OutsideGame:
        seed, catalog = history.setup.seed, self._catalog
        agent = catalog.shipped(label, history.game) or catalog.load(label, self.game, seed + self._seat)
        games = self._earlier() if agent.remembers else []
        return OutsideGame(agent, self.game, self._seat, seed, agent.memory_from(games, self._seat) if games else None)

    def _caught_up(self, driver: OutsideGame | None, label: str, history: History) -> OutsideGame:
        """An agent with memory lives through the game again after a resume, a take-back or being dropped."""
        seen, steps = len(self._told), history.steps
        follows = steps[:seen] == self._told and (len(steps) > seen or not self._chose)
        if driver is None or (driver.agent.remembers and not follows):
            driver, seen, follows = self._seated(label, history), 0, False
        for moment, step in enumerate(steps[seen:], seen) if driver.agent.remembers else ():
            if not isinstance(step.event, Move):
                continue
            left = history.advice_left(history.played[step.serial - 1].version)[self._seat]
            was_asked = follows and moment == seen
            # One that plays game by game may take notes as it acts.
            if not driver.agent.batched and step.event.seat == self._seat and not was_asked:
                driver.ask(step.before.row, moment, advice_left=left)
            # What a person proposed says how they play, whatever they then decided.
            proposed = step.dispute[0].move if step.dispute else step.event.move
            names = self.game.action_names
            driver.tell(step.before.row, names.index(proposed), names.index(step.event.move), left)
        self._told = steps
        return driver
