"""The AI in one seat."""

from hm_envs.agents.protocol import Agent, Memoryless, checked_action, has_memory, tell
from hm_envs.errors import AgentError, TooLargeError
from hm_envs.games.game import Game
from hm_envs.games.state import State
from hm_envs.playtest import commentary
from hm_envs.playtest.catalog import AgentCatalog
from hm_envs.playtest.events import Move
from hm_envs.playtest.history import History, Step
from hm_envs.playtest.values import Values
from hm_envs.solver import budget

_STAND_IN = "teammate"


class AiSeat:
    """For one set of rules. It is not safe to share between threads."""

    def __init__(self, catalog: AgentCatalog, label: str, seat: int, game: Game) -> None:
        self.game = game
        self._catalog, self._label, self._seat = catalog, label, seat
        self._told: tuple[Step, ...] = ()  # what the agent has seen, up to its latest decision
        self._too_large = False

    def choose(self, history: History, values: Values) -> Move:
        state, game = history.state, self.game
        try:
            worth = values.of(state)
        except TooLargeError:
            worth = {}
        if worth and not any(value.win for value in worth.values()):
            move = next(iter(worth))  # a policy that was rewarded for wins alone has nothing to go by here
        else:
            move = game.action_names[self._ask(history, values)]
        if worth:
            explanation = commentary.explain(move, worth, game.finish_unit)
        else:
            explanation = "These rules are too large to solve, so there are no figures for this move."
        if self._too_large:
            explanation += f" {self._label} needs a solve, so {_STAND_IN} stands in."
        return Move(seat=self._seat, move=move, explanation=explanation, stand_in=self._too_large)

    def _ask(self, history: History, values: Values) -> int:
        try:
            return values.bounded(lambda: self._decide(history))
        except TooLargeError:
            if self._too_large:
                raise
            self._too_large = True
            return self._ask(history, values)

    def _decide(self, history: History) -> int:
        """Between moves the agent lies on its rules' shelf, from which the memory budget may drop it."""
        agents = budget.shelf(self.game).agents
        try:
            agent = agents[self] = self._caught_up(agents.get(self), history)
            if isinstance(agent, Memoryless):
                # Its luck is tied to the moment of the game, so that a take-back doesn't reroll it.
                agent = agent.reseeded(history.setup.seed << 12 | len(history.steps))
            return self._act(agent, history.state)
        except BaseException:
            agents.pop(self, None)  # it may be half-way through something
            raise

    def _act(self, agent: Agent, state: State) -> int:
        try:
            return checked_action(agent, self.game, state.observation(), state.action_mask())
        except AgentError as error:
            if isinstance(error.__cause__, TooLargeError):  # adaptive solves for its responses at its first move
                raise TooLargeError(str(error.__cause__)) from None
            raise

    def _caught_up(self, agent: Agent | None, history: History) -> Agent:
        """An agent with memory lives through the game again after a resume, a take-back or being dropped."""
        seen, steps = len(self._told), history.steps
        follows = steps[:seen] == self._told and len(steps) > seen
        if agent is None or (has_memory(agent) and not follows):
            label = _STAND_IN if self._too_large else self._label
            agent, seen, follows = self._catalog.load(label, self.game, history.setup.seed + self._seat), 0, False
            tell(agent, "reset", self._seat)
        if has_memory(agent):
            for i, step in enumerate(steps[seen:]):
                if isinstance(step.event, Move):
                    if step.event.seat == self._seat and not (follows and i == 0):
                        self._act(agent, step.before)
                    tell(agent, "observe", step.event.seat, self.game.action_names.index(step.event.move))
        self._told = steps
        return agent
