"""Agents in the seats of a batch of games: asking them, passing their memory along, and playing what they say."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np

from hm_envs.agents.adapters import Adapter
from hm_envs.agents.built_in import UniformPolicy, parts_of
from hm_envs.agents.interface import NO_PROPOSAL, Decisions, Moves, Places
from hm_envs.agents.memoryless import drawn_from
from hm_envs.engine.core import NOBODY, SEAT, WAIT, Array
from hm_envs.errors import AgentError
from hm_envs.play import kernels
from hm_envs.play.batch import Batch
from hm_envs.play.kernels import CALLER
from hm_envs.play.talk import Talk

# Told the games in which a word has been said, each game's word, and each game's order, before any is played.
Watcher = Callable[[Array, Array, Array], None]


class Driver:
    """A word is whatever a seat says when asked: its move, or with table talk its proposal or its answer."""

    def __init__(
        self, batch: Batch, agents: Sequence[Adapter], talk: Talk | None = None, watcher: Watcher | None = None
    ) -> None:
        self.batch, self.agents, self.talk, self._watcher = batch, agents, talk, watcher
        shape = (len(batch.rows), batch.game.players)
        self.cast = np.full(shape, CALLER)  # which agent has each seat
        self.streams = np.zeros(shape, np.uint64)  # each seat's own luck
        self.blamed: int | None = None  # the agent that raised
        self._parts, self._part_chances = _parts(agents)
        self._memories: dict[int, Array] = {}  # by agent, then game and seat
        self._listeners = [i for i, agent in enumerate(agents) if agent.listens]

    def sit(self, dealt: Array, together: bool = False) -> None:
        """Start the agents' memories in newly dealt games, whose cast and streams are set.

        `together` says that the same agents have just played a game in the same places.
        """
        for i, agent in enumerate(self.agents):
            if type(agent) is not Adapter and len((where := self._places(i, dealt))[0]):
                with self._blaming(i, where[1]):
                    earlier = self._memories[i][where] if together else None
                    self._keep(i, where, agent.initial_memory(Places(*where, self.streams[where]), earlier))

    def run(self) -> None:
        """Play until every game is over or waits for the caller."""
        while self.step():
            pass

    def step(self) -> bool:
        """Ask for one word in each game where an agent has the next. Each agent is asked once, for all its games."""
        rows, count = self.batch.rows, len(self.cast)
        speakers = self.talk.speakers if self.talk else self.batch.report[SEAT]
        parts, drawn, order = np.empty(count, np.int64), np.empty(count), np.empty(count, np.int64)
        ends, words = np.zeros(1 + len(self._parts), np.int64), np.full(count, WAIT)
        kernels.call_on(speakers, self.cast, self._part_chances, self.streams, parts, drawn)
        kernels.group(parts, ends, order)
        if ends[0] == count:
            return False
        for part, (start, end) in zip(self._parts, pairwise(ends.tolist()), strict=True):
            if start == end:
                continue
            games = order[start:end]
            if isinstance(part, UniformPolicy):
                kernels.one_of(part.pick(rows.take(games, axis=0)), games, speakers, self.streams, words)
            else:
                words[games] = self._ask(part, (games, speakers[games]), drawn[games])
        self._play(words, order[ends[0] :])
        return True

    def play(self, words: Array) -> None:
        """The caller's words, or WAIT or DEAL, for every game. The batch refuses an illegal one."""
        if not (self.talk or self._listeners):
            self.batch.play(words)
            return
        legal = self.batch.legal >> words.clip(0) & 1
        self._play(words, np.flatnonzero(legal & (words >= 0) & (self.batch.report[SEAT] != NOBODY)))

    def _play(self, words: Array, games: Array) -> None:
        orders, proposed = self.talk.hear(words, games) if self.talk else (words, words)
        if self._watcher:
            self._watcher(games, words, orders)
        for i in self._listeners:
            if len((where := self._places(i, games[orders[games] >= 0]))[0]):
                moves = Moves(
                    self.batch.game,
                    self.batch.rows[where[0]],
                    where[1],
                    proposed[where[0]],
                    self._advice_left(i, where),
                    orders[where[0]],
                )
                with self._blaming(i, where[1]):
                    self._keep(i, where, self.agents[i].update(self._memories[i][where], moves))
        self.batch.play(orders)

    def _ask(self, i: int, where: tuple[Array, Array], drawn: Array) -> Array:
        games, seats = where
        proposals = self.talk.proposals[games].astype(np.int64) if self.talk else np.full(len(games), NO_PROPOSAL)
        decisions = Decisions(
            self.batch.game, self.batch.rows[games], seats.astype(np.int64), proposals, self._advice_left(i, where)
        )
        with self._blaming(i, seats):
            answer = self.agents[i].choose(decisions, self._memories[i][where] if i in self._memories else games)
        return answer if answer.ndim == 1 else drawn_from(answer, drawn)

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
            self.blamed, error.seat = i, int(seats[0]) if (seats == seats[0]).all() else None
            raise


def _parts(agents: Sequence[Adapter]) -> tuple[list[UniformPolicy | int], Array]:
    """The distinct parts, and each agent's cumulative chances of using each.

    Built-in agents with no luck of their own share their parts, so a whole pool costs one call for each part. Any other
    agent is one part, known by its number.
    """
    parts: dict[Hashable, UniformPolicy | int] = {}
    shares: list[dict[Hashable, float]] = [defaultdict(float) for _ in agents]
    for i, (agent, own) in enumerate(zip(agents, shares, strict=True)):
        made_of: Sequence[tuple[float, UniformPolicy | int]] = parts_of(agent.agent) if _plain(agent) else []
        for share, part in made_of or [(1.0, i)]:
            identity = part.identity if isinstance(part, UniformPolicy) else ("agent", part)
            parts[identity] = part
            own[identity] += share
    table = np.array([[own[identity] for identity in parts] for own in shares], float)
    return list(parts.values()), cumulative(table.reshape(len(agents), len(parts)))


def _plain(agent: Adapter) -> bool:
    return type(agent) is Adapter and not agent.advises


def cumulative(weights: Array) -> Array:
    totals = weights.cumsum(axis=1)
    return totals / totals[:, -1:]  # type: ignore[no-any-return]
