"""One game under fixed rules. Shared code talks to it in batches of rows."""

import hashlib
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from hm_envs._settings import Settings, unknown
from hm_envs.errors import RulesError, UnknownMoveError
from hm_envs.games import core
from hm_envs.games.core import DEAL, DEALER, NOBODY, PLAYING, REPORT_LINES, RESULT, SEAT, STREAMS, Array, Kernels
from hm_envs.games.presenter import Presenter
from hm_envs.games.state import State, read_position
from hm_envs.games.study import Study


class Field(NamedTuple):
    """One number of the observation."""

    name: str
    limit: int  # its highest value under any rules
    most: int  # and under these


class Game(ABC):
    """A game, its rules and its player count. It never changes, so it can be shared freely. `make_game` gives one.

    Attributes:
        name: What commands call it.
        title: What people call it.
        players: How many seats it has.
        player_counts: How many it could have.
        rules: The value of each rule key, as an attribute.
        action_names: Each action's name.
        observation_names: The name of each number of the observation.
        styles: Its rule-of-thumb players, each with a sentence on its habit.
    """

    # What a game owes: its names, the layout of its rows, its kernels, and the three abstract methods.
    name: ClassVar[str]
    title: ClassVar[str]
    player_counts: ClassVar[tuple[int, ...]]
    default_players: ClassVar[int]
    rules_type: ClassVar[type[Settings]]
    version: ClassVar[str]  # changes with the code of its rules, which outdates the figures that were saved
    action_names: tuple[str, ...]
    chance_names: tuple[str, ...]
    idle_action: int  # always offered by a finished game, whose mask must not be empty

    first_row: Array  # before the deal
    key_sizes: tuple[int, ...]  # the range of each leading field of a row; the later ones are only history
    fields: tuple[Field, ...]
    full_progress: int
    deadline: int  # the latest finish of a win

    kernels: Kernels
    packed_rules: Array  # the rules and the player count, as the kernels read them

    # Its optional parts.
    presenter_type: ClassVar[type[Presenter]] = Presenter
    study_type: ClassVar[type[Study]] = Study
    styles: ClassVar[Mapping[str, str]] = {}  # with `style_picks`
    training_defaults: ClassVar[Mapping[str, Any]] = {}
    steps_to_win: ClassVar[int] = 0  # if known: enough for self-play with every other setting at its default
    folder: ClassVar[Path | None] = None  # its `data` has policies, pools and positions, and its `web` a board
    encoding: ClassVar[int] = 1  # the version of the observation and the actions' order, which policy files record
    finish_unit: ClassVar[str] = "turn"
    turn_unit: ClassVar[str] = "turn"  # what a row's TURN counts
    deal_keys: ClassVar[tuple[str, ...]] = ()  # rule keys that only choose the deal; with `with_deal`
    deck_keys: ClassVar[tuple[str, ...]] = ()  # rule keys that count cards, which a printed copy may not match
    # How many of the last key fields are a forecast, which spares the solver a copy of every edge for each forecast.
    # Its first field limits the legal actions, nothing else depends on it, and every move that doesn't end the game
    # changes it and the time alike.
    forecast_fields: ClassVar[int] = 0
    caveat: ClassVar[str] = ""  # what reports must say of our assumptions

    def __init__(self, players: int | None = None, rules: Mapping[str, Any] | Settings | None = None) -> None:
        counts = self.player_counts
        if players is not None and (isinstance(players, bool | float) or players not in counts):
            raise RulesError(f"players: {self.title} takes {counts[0]} to {counts[-1]}, not {players!r}")
        self.players = self.default_players if players is None else operator.index(players)
        self.rules: Any = self.rules_type.read({} if rules is None else rules, f"{self.title} rules", RulesError)

    @abstractmethod
    def public_state(self, row: Array) -> dict[str, Any]:
        """The position as plain JSON data."""

    @abstractmethod
    def row_from(self, shown: Mapping[str, Any]) -> Array:
        """The inverse of `public_state`. Raises ValueError for a position that breaks an invariant."""

    @abstractmethod
    def finishes(self, rows: Array) -> Array:
        """The finish of each game, were it won by its next move."""

    # The optional parts.

    @cached_property
    def presenter(self) -> Presenter:
        return self.presenter_type(self)

    @cached_property
    def study(self) -> Study:
        return self.study_type(self)

    def data_file(self, name: str) -> Path | None:
        path = self.folder and self.folder / "data" / f"{self.name}-{name}"
        return path if path and path.is_file() else None

    def style_picks(self, style: str, rows: Array) -> Array:
        """The actions that one of `styles` likes best at each decision, as bits."""
        raise RulesError(unknown("style", style, self.styles))

    def with_history(self, row: Array) -> Array:
        """A row from `recall`, with as much of its history as follows from the rest."""
        return row

    def with_deal(self, outcome: str) -> Self:
        """The game whose rules fix the deal that this chance outcome made, if rules can."""
        return self

    def explain_rules(self) -> str:
        """The complete rules of this variant, as text."""
        return self.presenter.explain_rules()

    # Single positions.

    def initial_state(self) -> State:
        """The chance state before the deal."""
        return State(self, self.first_row)

    def deal(self, seed: int | None = None) -> State:
        """The first decision of the game that `env.reset(seed=seed)` deals."""
        streams = np.zeros((1, STREAMS), np.uint64)
        streams[0, DEALER] = dealer_seed(seed)
        rows = self.first_row[None].copy()
        self.kernels.step(self.packed_rules, rows, streams, np.array([DEAL]), *self.buffers(1))
        return State(self, rows[0])

    def state_from(self, table: Mapping[str, Any]) -> State:
        """The position whose `public_state()` is `table`."""
        return read_position(self, table)

    def state_seen(self, observation: Array) -> State:
        """A position that gives this observation. What the observation leaves out, such as spent windows, is blank."""
        return State(self, self.with_history(self.recall(np.asarray(observation)[None])[0]))

    # Batches.

    def buffers(self, count: int) -> tuple[Array, Array, Array]:
        """Room for the observations, masks and report that the `step` kernel writes."""
        return (
            np.empty((count, len(self.fields)), np.int8),
            np.empty((count, len(self.action_names)), np.int8),
            np.empty((REPORT_LINES, count), np.int8),
        )

    def legal(self, rows: Array) -> Array:
        """Each decision's legal actions, as the bits of an int64."""
        bits = np.empty(len(rows), np.int64)
        self.kernels.legal(self.packed_rules, rows, bits)
        return bits

    def all_but(self, moves: Iterable[str]) -> int:
        """Every action except these, as bits."""
        allowed = -1
        for move in moves:
            if move not in self.action_names:
                raise UnknownMoveError(unknown("move", move, self.action_names))
            allowed &= ~(1 << self.action_names.index(move))
        return allowed

    def masks(self, rows: Array) -> Array:
        return core.masks_of(self.legal(rows), len(self.action_names))

    def apply(self, rows: Array, moves: Array) -> None:
        """Play a legal action, or a possible chance outcome, on each row in place. It never draws by itself."""
        self.kernels.apply(self.packed_rules, rows, np.ascontiguousarray(moves, np.int64))

    def chance(self, rows: Array) -> Array:
        """The probability of each of `chance_names` at each chance state."""
        weights = np.zeros((len(rows), len(self.chance_names)))
        self.kernels.chance(self.packed_rules, rows, weights)
        return weights

    def next_draw(self, seed: int, rows: Array) -> int:
        """What the deal of `seed` draws at the last of these chance states, having drawn at the others.

        It depends only on the seed and on how many cards that deck has given, so no other play reshuffles it.
        """
        streams, outcome = np.zeros((1, STREAMS), np.uint64), np.zeros(1, np.int64)
        streams[0, DEALER] = dealer_seed(seed)
        core.reseed(streams[0])
        for i in range(len(rows)):
            self.kernels.draw(self.packed_rules, rows[i : i + 1], streams, outcome)
        return int(outcome[0])

    def observe(self, rows: Array) -> Array:
        observations = np.empty((len(rows), len(self.fields)), np.int8)
        self.kernels.observe(self.packed_rules, rows, observations)
        return observations

    def recall(self, observations: Array) -> Array:
        """The inverse of `observe`, with the history left blank."""
        seen = np.asarray(observations)
        if seen.ndim != 2 or seen.shape[1] != len(self.fields):
            raise RulesError(f"an observation of {self.title} has {len(self.fields)} numbers, not {seen.shape[1:]}")
        if ((seen < 0) | (seen > self._most))[:, 1:].any():
            raise RulesError(f"that observation is not from {self!r}")
        rows = np.zeros((len(seen), len(self.first_row)), np.int8)
        self.kernels.recall(self.packed_rules, np.array(seen, np.int8, order="C"), rows)
        return rows

    def status(self, rows: Array) -> Array:
        """A report with the SEAT, RESULT and PROGRESS of each row."""
        report = np.zeros((REPORT_LINES, len(rows)), np.int8)
        self.kernels.status(self.packed_rules, rows, report)
        return report

    def at_chance(self, rows: Array) -> Array:
        report = self.status(rows)
        drawing: Array = (report[SEAT] == NOBODY) & (report[RESULT] == PLAYING)
        return drawing

    # Identity.

    @property
    def observation_names(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields)

    @cached_property
    def _most(self) -> Array:
        return np.array([field.most for field in self.fields])

    @cached_property
    def changed_rules(self) -> dict[str, Any]:
        """The keys that differ from the published rules, as JSON data."""
        return dict(self.rules.model_dump(mode="json", exclude_defaults=True))

    def without_deal(self, rules: Mapping[str, Any]) -> dict[str, Any]:
        """A fixed deal is not another rule."""
        return {key: value for key, value in rules.items() if key not in self.deal_keys}

    def variant(self, players: int | None = None, rules: Mapping[str, Any] | None = None) -> Self:
        """This game with another player count, or with further rules changed."""
        return type(self)(self.players if players is None else players, {**self.changed_rules, **(rules or {})})

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.players, self.changed_rules)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and (self.players, self.rules) == (other.players, other.rules)

    def __hash__(self) -> int:
        return hash((self.players, self.rules))

    def __repr__(self) -> str:
        return f"make_game({self.name!r}, players={self.players}, rules={self.changed_rules})"


def digest_of(*files: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:32]


def dealer_seed(seed: int | None) -> int:
    """The dealer's stream for a seed of any size. Without a seed, it comes from the operating system."""
    if seed is None:
        return int(np.random.default_rng().integers(1 << 64, dtype=np.uint64))
    return operator.index(seed) % (1 << 64)
