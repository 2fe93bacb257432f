"""What an agent is: it plays a batch of games at once, and its memory is passed in and out.

Users' own inherit from nothing. Those written game by game, with `act`, go through `adapters.py`.
"""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from hm_envs.engine.core import MOST_ACTIONS, SEAT, Array
from hm_envs.engine.game import Game
from hm_envs.engine.state import State

# What an observation can gain at its end, in this order: the partners' latest moves and their seats, then table talk.
HISTORY = 8
TALK = 3
PROPOSAL, ADVICE_LEFT, SEATS_AWAY = -3, -2, -1
NO_PROPOSAL = -1
MOST_ADVICE = 25
HEED = 0.7  # an assumption, until a playtest measures it


@dataclass(frozen=True)
class Places:
    """Where an agent sits down: one entry for each seat that it takes in each game.

    Attributes:
        games: Which game of the batch it is.
        seats: The seat, from 0.
        seeds: A seed for that seat's own random choices.
    """

    games: Array
    seats: Array
    seeds: Array

    def __len__(self) -> int:
        return len(self.seats)


@dataclass(frozen=True)
class Decisions:
    """Positions in which someone is to move, as one agent sees them: one entry for each.

    Attributes:
        game: The game and its rules.
        seats: The agent's own seat.
        proposals: The move that a partner proposes, or -1 on the agent's own turn.
        advice_left: How often the agent may still speak up. None for an agent that doesn't advise.
    """

    game: Game
    rows: Array
    seats: Array
    proposals: Array
    advice_left: Array | None
    narrowed: Array | None = field(default=None, kw_only=True)  # masks that a caller has cut down

    @classmethod
    def own(cls, game: Game, rows: Array, advice_left: int | None = None) -> "Decisions":
        """For the seat whose turn it is."""
        left = None if advice_left is None else np.full(len(rows), advice_left)
        return Decisions(game, rows, game.status(rows)[SEAT], np.full(len(rows), NO_PROPOSAL), left)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def deciding(self) -> Array:
        """The seat whose turn it is."""
        return self.game.status(self.rows)[SEAT]  # type: ignore[no-any-return]

    @cached_property
    def seats_away(self) -> Array:
        """How many seats clockwise from the agent's that is."""
        return (self.deciding - self.seats) % self.game.players  # type: ignore[no-any-return]

    @cached_property
    def observations(self) -> Array:
        """As an environment gives them: with the three numbers of table talk if the agent advises."""
        seen = self.game.observe(self.rows)
        if self.advice_left is None:
            return seen
        return np.hstack([seen, talk_numbers(self.proposals, self.advice_left, self.seats_away)])

    @cached_property
    def masks(self) -> Array:
        """The legal actions of the seat whose turn it is."""
        return self.game.masks(self.rows) if self.narrowed is None else self.narrowed

    def state(self, index: int) -> State:
        """One position, to search from."""
        return State(self.game, self.rows[index])

    def take(self, chosen: Array | slice) -> Self:
        arrays: dict[str, Any] = {each.name: getattr(self, each.name) for each in fields(self)[1:]}
        return replace(self, **{name: array[chosen] for name, array in arrays.items() if array is not None})


@dataclass(frozen=True)
class Moves(Decisions):
    """Decisions that have just been made, with the positions before them.

    Attributes:
        actions: What was played. It differs from `proposals`, what the deciding seat chose, where advice was taken.
    """

    actions: Array


def talk_numbers(proposals: Array, advice_left: Array, seats_away: Array) -> Array:
    numbers = np.empty((len(proposals), TALK), np.int8)
    numbers[:, PROPOSAL], numbers[:, ADVICE_LEFT], numbers[:, SEATS_AWAY] = proposals + 1, advice_left, seats_away
    return numbers


def talk_limits(game: Game) -> list[int]:
    return [MOST_ACTIONS, MOST_ADVICE, game.player_counts[-1] - 1]


class BatchAgent(Protocol):
    """Memory is a NumPy array of any type, with one entry along its first axis for each place, decision or move."""

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        """At the start of a game. `earlier` is its memory after the last game with these partners, if any."""

    def choose(self, decisions: Decisions, memory: Array) -> Array:
        """An action for each decision, or a row of probabilities."""

    def update(self, memory: Array, moves: Moves) -> Array:
        """After every move, the agent's own included."""


class Agent(Protocol):
    """What `load_agent` gives."""

    def act(self, observation: Array, mask: Array) -> int: ...


def _has(agent: object, method: str) -> bool:
    return callable(getattr(agent, method, None))


def is_batched(agent: object) -> bool:
    return _has(agent, "initial_memory") and _has(agent, "choose")


def has_memory(agent: object) -> bool:
    return _has(agent, "observe") or _has(agent, "reset") or is_batched(agent)


def is_memoryless(agent: object) -> bool:
    """`act` alone proves nothing: it may draw lots or keep notes."""
    return _has(agent, "probabilities") and not has_memory(agent)


def advises(agent: object) -> bool:
    """Any other agent is never shown table talk, and stays silent."""
    return getattr(agent, "advises", False) is True
