"""The driver for one seat of a game that is played elsewhere, such as at the playtest table."""

from itertools import chain

import numpy as np

from hm_envs.agents.interface import NO_PROPOSAL, Agent
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.play.batch import Batch
from hm_envs.play.driver import Driver
from hm_envs.play.talk import Talk

_ONLY_GAME = np.zeros(1, int)


class OutsideGame(Driver):
    """Its caller keeps the positions and plays the moves."""

    talk: Talk

    def __init__(self, agent: Agent, game: Game, seat: int, seed: int, earlier: Array | None = None) -> None:
        batch = Batch(game, 1)
        super().__init__(batch, [agent], Talk(batch, heed=None), adviser=agent if agent.advises else None)
        self.agent, self._seat = agent, seat
        self.cast[0, seat] = 0
        self._start_memory(0, self._places(0, self.deal([seed])), earlier)
        self._dealt_streams = self.streams.copy()

    def ask(self, row: Array, moment: int, proposal: int = NO_PROPOSAL, advice_left: int = 0) -> int:
        """The agent's own move, or its answer to a proposal.

        Its luck is tied to `moment`, which counts the steps of the game, so that a take-back doesn't reroll it.
        """
        self._set_up(row, advice_left)
        self.streams[:] = self._dealt_streams + np.uint64(moment)
        if proposal != NO_PROPOSAL:
            self.talk.hear(np.array([proposal]), _ONLY_GAME)
        actions, asked = self._ask_all()
        return int(actions[0]) if len(asked) else proposal

    def tell(self, row: Array, proposal: int, move: int, advice_left: int) -> None:
        """A move of any seat, with the position before it and the agent's advice left after it."""
        self._set_up(row, advice_left)
        self._tell(_ONLY_GAME, np.array([proposal]), np.array([move]))

    def habits(self) -> list[str]:
        """What the agent is sure of about its partners, as sentences."""
        return list(chain(*self.agent.habits(self.memory_of(0, self._seat), self._seat).values()))

    def _set_up(self, row: Array, advice_left: int) -> None:
        self.batch.set_up(row[None])
        pieces = np.zeros(self.batch.game.players, np.int8)
        pieces[self._seat] = advice_left if self.agent.advises else 0
        self.talk.start(_ONLY_GAME, pieces)
