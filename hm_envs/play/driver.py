"""Agents in the seats of a batch of games: asking them, passing their memory along, and playing what they say."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np

from hm_envs.agents.checks import legal_action
from hm_envs.agents.interface import NO_PROPOSAL, Agent, Decisions, Moves, Places, drawn_from
from hm_envs.agents.simple import UniformPolicy
from hm_envs.engine.core import DEAL, DEALER, NOBODY, SEAT, WAIT, Array
from hm_envs.engine.game import dealer_seed
from hm_envs.errors import AgentError
from hm_envs.play import kernels
from hm_envs.play.batch import Batch
from hm_envs.play.kernels import CALLER
from hm_envs.play.talk import Talk

# Told the games in which a seat has acted, each game's action, and each game's move or WAIT, before any is played.
Watcher = Callable[[Array, Array, Array], None]


class Driver:
    """The one place where agents are asked and told.

    An action is whatever a seat says when asked: its move, or with table talk its proposal or its answer to one.
    `adviser` is the one of `agents`, if any, whose seats `talk` gives advice.
    """

    def __init__(
        self,
        batch: Batch,
        agents: Sequence[Agent],
        talk: Talk | None = None,
        watcher: Watcher | None = None,
        adviser: Agent | None = None,
    ) -> None:
        self.batch, self.agents, self.talk, self._watcher = batch, agents, talk, watcher
        shape = (len(batch.rows), batch.game.players)
        self.cast = np.full(shape, CALLER)  # which agent has each seat
        self.streams = np.zeros(shape, np.uint64)  # each seat's own luck
        self.blamed: Agent | None = None  # the one that raised
        self._parts, self._part_chances = _parts(agents, adviser)
        self._memories: dict[int, Array] = {}  # by agent, then game and seat
        self._listeners = [i for i, agent in enumerate(agents) if agent.remembers]

    def deal(self, seeds: Sequence[int]) -> Array:
        """Deal every game from its seed, as an environment does, and return their numbers."""
        self.batch.streams[:, DEALER] = np.array([dealer_seed(seed) for seed in seeds], np.uint64)
        self.batch.play(np.full(len(seeds), DEAL))
        dealt = np.arange(len(seeds))
        self.seed_seats(dealt)
        return dealt

    def seed_seats(self, dealt: Array) -> None:
        """Give each seat of these new games a random stream, which follows from the deal's seed alone."""
        kernels.seed_seats(dealt, self.batch.streams, self.streams)

    def sit(self, dealt: Array, together: bool = False) -> None:
        """Start the agents' memories in newly dealt games, whose cast and streams are set.

        `together` says that the same agents have just played a game in the same places.
        """
        for i, agent in enumerate(self.agents):
            if not agent.exact and len((where := self._places(i, dealt))[0]):
                self._start_memory(i, where, self._memories[i][where] if together else None)

    def memory_of(self, game: int, seat: int) -> Array:
        """That of the agent in this place, as a batch of one."""
        return self._memories[int(self.cast[game, seat])][game, seat : seat + 1]

    def run(self) -> None:
        """Play until every game is over or waits for the caller."""
        while self.step():
            pass

    def step(self) -> bool:
        """Take one action in each game where an agent is next. False if there is no such game."""
        actions, games = self._ask_all()
        if len(games):
            self._play(actions, games)
        return len(games) > 0

    def play(self, actions: Array) -> None:
        """The caller's action, or WAIT or DEAL, for every game. The batch refuses an illegal one."""
        if not (self.talk or self._listeners):
            self.batch.play(actions)
            return
        legal = self.batch.legal >> actions.clip(0) & 1
        self._play(actions, np.flatnonzero(legal & (actions >= 0) & (self.batch.statuses[SEAT] != NOBODY)))

    def _ask_all(self) -> tuple[Array, Array]:
        """Each game's action or WAIT, and the games that have one. Each agent is asked once, for all its games."""
        rows, count = self.batch.rows, len(self.cast)
        speakers = self.talk.speakers if self.talk else self.batch.statuses[SEAT]
        parts, drawn, order = np.empty(count, np.int64), np.empty(count), np.empty(count, np.int64)
        ends, actions = np.zeros(1 + len(self._parts), np.int64), np.full(count, WAIT)
        kernels.call_on(speakers, self.cast, self._part_chances, self.streams, parts, drawn)
        kernels.group(parts, ends, order)
        for part, (start, end) in zip(self._parts, pairwise(ends.tolist()), strict=True):
            if start == end:
                continue
            games = order[start:end]
            if isinstance(part, int):
                actions[games] = self._ask(part, (games, speakers[games].astype(np.int64)), drawn[games])
            else:
                kernels.one_of(part.pick(rows.take(games, axis=0)), games, speakers, self.streams, actions)
        return actions, order[ends[0] :]

    def _ask(self, i: int, where: tuple[Array, Array], drawn: Array) -> Array:
        game, (games, seats) = self.batch.game, where
        proposals = self.talk.proposals[games].astype(np.int64) if self.talk else np.full(len(games), NO_PROPOSAL)
        decisions = Decisions(game, self.batch.rows[games], seats, proposals, self._advice_left(i, where))
        memory = self._memories[i][where] if i in self._memories else np.zeros(len(games), bool)
        with self._blaming(i, seats):
            actions = drawn_from(self.agents[i].choose(decisions, memory), drawn)
            # The batch would refuse an illegal action, and the agent would be asked for ever.
            for wrong in np.flatnonzero(self.batch.legal[games] >> actions & 1 == 0):
                legal_action(actions[wrong], game, decisions.observations[wrong], decisions.masks[wrong])
        return actions

    def _play(self, actions: Array, games: Array) -> None:
        moves, proposed = self.talk.hear(actions, games) if self.talk else (actions, actions)
        if self._watcher:
            self._watcher(games, actions, moves)
        if self._listeners:
            self._tell(games[moves[games] >= 0], proposed, moves)
        self.batch.play(moves)

    def _tell(self, moved: Array, proposed: Array, moves: Array) -> None:
        """Show the agents that remember the move that is about to be played in each of `moved`."""
        for i in self._listeners:
            games, seats = where = self._places(i, moved)
            if len(games):
                left = self._advice_left(i, where)
                shown = Moves(self.batch.game, self.batch.rows[games], seats, proposed[games], left, moves[games])
                with self._blaming(i, seats):
                    self._keep(i, where, self.agents[i].update(self._memories[i][where], shown))

    def _start_memory(self, i: int, where: tuple[Array, Array], earlier: Array | None) -> None:
        seeds = (self.streams[where] >> np.uint64(32)).astype(np.int64)  # many libraries take no more bits
        with self._blaming(i, where[1]):
            self._keep(i, where, self.agents[i].initial_memory(Places(*where, seeds), earlier))

    def _advice_left(self, i: int, where: tuple[Array, Array]) -> Array | None:
        if not self.agents[i].advises:
            return None
        return self.talk.advice_left[where].astype(np.int64) if self.talk else np.zeros(len(where[0]), np.int64)

    def _places(self, i: int, games: Array) -> tuple[Array, Array]:
        among, seats = (self.cast[games] == i).nonzero()
        return games[among], seats

    def _keep(self, i: int, where: tuple[Array, Array], memory: Array) -> None:
        if (kept := self._memories.get(i)) is None:
            kept = np.zeros((*self.cast.shape, *memory.shape[1:]), memory.dtype)
        elif kept.shape[2:] != memory.shape[1:]:
            raise AgentError(f"the agent's memory changed its shape from {kept.shape[2:]} to {memory.shape[1:]}")
        # A memory that starts as whole numbers may go on as fractions.
        self._memories[i] = kept = kept.astype(np.result_type(kept, memory), copy=False)
        kept[where] = memory

    @contextmanager
    def _blaming(self, i: int, seats: Array) -> Iterator[None]:
        try:
            yield
        except AgentError as error:
            self.blamed, error.seat = self.agents[i], int(seats[0]) if (seats == seats[0]).all() else None
            raise


def _parts(agents: Sequence[Agent], adviser: Agent | None) -> tuple[list[UniformPolicy | int], Array]:
    """The distinct parts, and each agent's cumulative chances of using each.

    Silent built-in agents share their parts, so a whole pool costs one call for each part. Any other agent is one part,
    known by its number.
    """
    parts: dict[Hashable, UniformPolicy | int] = {}
    shares: list[dict[Hashable, float]] = [defaultdict(float) for _ in agents]
    for i, (agent, own) in enumerate(zip(agents, shares, strict=True)):
        made_of: Sequence[tuple[float, UniformPolicy | int]] = () if agent is adviser else agent.parts
        for share, part in made_of or [(1.0, i)]:
            identity = ("agent", part) if isinstance(part, int) else part.identity
            parts[identity] = part
            own[identity] += share
    table = np.array([[own[identity] for identity in parts] for own in shares], float)
    return list(parts.values()), cumulative(table.reshape(len(agents), len(parts)))


def cumulative(weights: Array) -> Array:
    totals = weights.cumsum(axis=1)
    return totals / totals[:, -1:]  # type: ignore[no-any-return]
