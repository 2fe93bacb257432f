"""The one kind of agent: it is given positions in batches, and its memory is passed in and out.

A new agent subclasses `Agent` and gets a spec in `loading.py`. It then plays in the environments, in scores, in `watch`
and at the playtest table. Users' agents inherit from nothing, and `user_agents.py` adapts them as they are loaded.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hm_envs.engine.core import MOST_ACTIONS, SEAT, Array
from hm_envs.engine.game import Game
from hm_envs.engine.state import State

if TYPE_CHECKING:
    from hm_envs.agents.partners.played_game import PlayedGame
    from hm_envs.agents.simple import UniformPolicy

# What an observation can gain at its end, in this order: the partners' latest moves and their seats, then table talk.
HISTORY = 8
TALK = 3
PROPOSAL, ADVICE_LEFT, SEATS_AWAY = -3, -2, -1
NO_PROPOSAL = -1
MOST_ADVICE = 25
PLANNED_ADVICE = 3  # with more left, our agents play as with this much
HEED = 0.7  # an assumption, until a playtest measures it


@dataclass(frozen=True)
class Places:
    """Where an agent sits down: one entry for each seat that it takes in each game.

    Attributes:
        games: Which game of the batch it is.
        seats: The seat, from 0.
        seeds: A seed below 2**32 for that seat's own random choices.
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
    history: Array | None = field(default=None, kw_only=True)  # for an agent with `partner_history`

    @classmethod
    def own(cls, agent: "Agent", game: Game, rows: Array, advice_left: int = 0) -> "Decisions":
        """With `agent` in the seat whose turn it is."""
        left = np.full(len(rows), advice_left) if agent.advises else None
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
        """As an environment gives them, with the partners' latest moves and table talk if the agent takes those."""
        seen = self.game.observe(self.rows)
        if self.history is not None:
            seen = np.hstack([seen, self.history])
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


def takes_extras(game: Game, width: int) -> tuple[bool, bool] | None:
    """Whether an observation this wide has the partners' latest moves, and table talk. None if none is this wide."""
    widths = {0: (False, False), TALK: (False, True), 2 * HISTORY: (True, False), 2 * HISTORY + TALK: (True, True)}
    return widths.get(width - len(game.fields))


def history_limits(game: Game) -> list[int]:
    return [MOST_ACTIONS] * HISTORY + [game.player_counts[-1] - 1] * HISTORY


def talk_limits(game: Game) -> list[int]:
    return [MOST_ACTIONS, MOST_ADVICE, game.player_counts[-1] - 1]


class Agent(ABC):
    """A player of any number of seats in any number of games.

    Its memory is a NumPy array of any type, with one entry along its first axis for each place, decision or move.

    Attributes:
        advises: It is shown table talk, and is asked about proposals while it has advice left.
        remembers: `update` is told every move, and games with the same partners may teach it.
        exact: It can be scored exactly, since `choose` gives probabilities that depend on the decision alone.
        counts_players: Its choice can depend on the player count. If not, its exact scores share their work.
        batched: It gains from many games at once. If not, scores play its games one after another.
        is_ours: Its code is this package's, so what it says of itself needs no checking.
    """

    advises: bool = False
    remembers = False
    exact = False
    counts_players = True
    batched = True
    is_ours = True

    def __init__(self, game: Game) -> None:
        self.game = game

    @abstractmethod
    def choose(self, decisions: Decisions, memory: Array) -> Array:
        """An action for each decision, or a row of probabilities."""

    def initial_memory(self, places: Places, earlier: Array | None) -> Array:
        """At the start of a game. `earlier` is its memory after the last game with these partners, if any."""
        return np.zeros(len(places), bool)

    def update(self, memory: Array, moves: Moves) -> Array:
        """Its memory after a move of any seat, its own included."""
        return memory

    def memory_from(self, games: Sequence["PlayedGame"], seat: int) -> Array | None:
        """One place's `earlier`, from recorded games of its partners. None if it can't learn from those."""
        return None

    def beliefs(self, memory: Array, seat: int) -> dict[int, dict[str, float]]:
        """From one place's memory: for each other seat, the probability of each type of partner that it knows."""
        return {}

    def habits(self, memory: Array, seat: int) -> dict[int, list[str]]:
        """From one place's memory: for each other seat, the habits that it is sure of, as sentences."""
        return {}

    @property
    def parts(self) -> Sequence[tuple[float, "UniformPolicy"]]:
        """The uniform policies that it mixes when it has no advice left, with their shares. They play far faster."""
        return ()

    def at(self, game: Game) -> "Agent":
        """The same agent at another player count or under other rules."""
        twin = copy.copy(self)
        twin.game = game
        return twin

    def afresh(self) -> "Agent":
        """The same agent, with nothing kept outside its memory from the games that it has played."""
        return self


def objects(items: Any) -> Array:
    """A memory that holds one Python object for each place."""
    return np.fromiter(items, object)


def drawn_from(answers: Array, uniform: Array) -> Array:
    """The actions that `choose` gave, or else one from each of its rows of probabilities."""
    if answers.ndim == 1:
        return answers
    totals = answers.cumsum(axis=1)
    return (totals <= uniform[:, None] * totals[:, -1:]).sum(axis=1)  # type: ignore[no-any-return]
