"""The Game protocol: one game under fixed rules. Shared code talks to it in batches of rows."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from hm_envs._settings import Settings, unknown
from hm_envs.errors import RulesError, UnknownMoveError
from hm_envs.games.core import DEAL, DEALER, NOBODY, PLAYING, REPORT_LINES, RESULT, SEAT, STREAMS, Array, masks_of
from hm_envs.games.state import State, read_position


class Field(NamedTuple):
    """One number of the observation."""

    name: str
    limit: int  # its highest value under any rules
    most: int  # and under these


class Refusal(NamedTuple):
    rule: str
    message: str


class Part(NamedTuple):
    """Something that a designer might take out, by changing rules or by forbidding moves."""

    name: str
    rules: Mapping[str, Any] = {}
    forbidden: tuple[str, ...] = ()
    deals: Mapping[str, str] = {}  # where deals can be compared one by one: what each becomes, by `deal_name`


class Game(ABC):
    """A game, its rules and its player count. It never changes, so it can be shared freely.

    Users rely on `name`, `title`, `players`, `player_counts`, `rules`, `action_names`, `observation_names`, `variant`,
    `initial_state`, `deal`, `state_from`, `state_seen`, `styles` and `explain_rules`.
    The rest serves the package itself.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    player_counts: ClassVar[tuple[int, ...]]
    default_players: ClassVar[int]
    rules_type: ClassVar[type[Settings]]
    # The module with `legal`, `apply`, `chance`, `observe`, `recall`, `status` and `step`.
    kernels: ModuleType
    # The version of the observation's layout and the actions' order, which policy files record.
    encoding: ClassVar[int] = 1
    # Rule keys that only choose the deal.
    deal_keys: ClassVar[tuple[str, ...]] = ()
    # How `hm-envs train GAME` differs from the common defaults.
    training_defaults: ClassVar[Mapping[str, Any]] = {}

    # The rule-of-thumb players, each with a sentence on its habit.
    styles: ClassVar[Mapping[str, str]]
    # Harder rules that the benchmark suite also plays, where the published ones don't tell good agents apart.
    harder_rules: ClassVar[tuple[Mapping[str, Any], ...]] = ()
    # What reports must say of our assumptions.
    caveat: ClassVar[str] = ""

    # A few words on each rule key, for a designer's form.
    rule_help: ClassVar[Mapping[str, str]]
    # Rule keys that count cards, which a printed copy may not match.
    deck_keys: ClassVar[tuple[str, ...]] = ()
    # Whether the active player must propose an action before anyone advises.
    advice_needs_proposal: ClassVar[bool] = False
    # How the story ends, whatever became of the table's plan.
    epilogue: ClassVar[str]

    # Each game sets these from its rules.
    action_names: tuple[str, ...]
    chance_names: tuple[str, ...]
    idle_action: int  # always offered by a finished game, whose mask must not be empty
    fields: tuple[Field, ...]
    packed_rules: Array  # the rules and the player count, as the kernels read them
    first_row: Array  # before the deal
    key_sizes: tuple[int, ...]  # the range of each leading field of a row; the later ones are only history
    full_progress: int
    deadline: int  # the latest finish of a win
    finish_unit: ClassVar[str]
    turn_unit: ClassVar[str]  # what a row's TURN counts

    def __init__(self, players: int | None = None, rules: Mapping[str, Any] | Settings | None = None) -> None:
        counts = self.player_counts
        if players is not None and (isinstance(players, bool | float) or players not in counts):
            raise RulesError(f"players: {self.title} takes {counts[0]} to {counts[-1]}, not {players!r}")
        self.players = self.default_players if players is None else operator.index(players)
        self.rules: Any = self.rules_type.read({} if rules is None else rules, f"{self.title} rules", RulesError)

    # What a game defines.

    @abstractmethod
    def public_state(self, row: Array) -> dict[str, Any]:
        """The table as plain JSON data."""

    @abstractmethod
    def row_from(self, table: Mapping[str, Any]) -> Array:
        """The inverse of `public_state`. Raises ValueError for a table that breaks an invariant."""

    @abstractmethod
    def refusal(self, row: Array, action: int) -> Refusal:
        """Why a masked action is illegal at this decision."""

    @abstractmethod
    def finishes(self, rows: Array) -> Array:
        """The finish of each game, were it won by its next move."""

    @abstractmethod
    def style_picks(self, style: str, rows: Array) -> Array:
        """The actions that a rule-of-thumb player likes best at each decision, as bits."""

    def with_history(self, row: Array) -> Array:
        """A row from `recall`, with as much of its history as follows from the rest."""
        return row

    @abstractmethod
    def describe(self, row: Array) -> str: ...

    @abstractmethod
    def picture(self, row: Array) -> Array: ...

    @abstractmethod
    def explain_rules(self) -> str:
        """The complete rules of this variant, as text."""

    # What a game defines for people at a table.

    @abstractmethod
    def facts(self, row: Array) -> dict[str, Any]:
        """What a board shows beyond `public_state`, as JSON data."""

    @abstractmethod
    def role(self, row: Array) -> str:
        """The job of whoever makes this decision."""

    @abstractmethod
    def effect(self, row: Array, action: int) -> str:
        """A short phrase with a legal action's real cost and result."""

    @abstractmethod
    def ending(self, row: Array) -> str:
        """A sentence on how a finished game ended. Empty while play goes on."""

    @abstractmethod
    def read_draw(self, text: str) -> str:
        """The chance outcome that a person typed, possible here or not. Raises UnknownMoveError."""

    def with_deal(self, outcome: str) -> Self:
        """The game whose rules fix the deal that this chance outcome made, if rules can."""
        return self

    # What a game defines for a designer's report.

    @abstractmethod
    def deal_name(self, row: Array) -> str:
        """A few words that tell this opening from the others."""

    @abstractmethod
    def parts(self) -> list[Part]: ...

    def other_mixes(self) -> dict[str, dict[str, Any]]:
        """Where the rules rest on an assumed deck: other plausible ones, by name."""
        return {}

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
        return masks_of(self.legal(rows), len(self.action_names))

    def apply(self, rows: Array, moves: Array) -> None:
        """Play a legal action, or a possible chance outcome, on each row in place. It never draws by itself."""
        self.kernels.apply(self.packed_rules, rows, np.ascontiguousarray(moves, np.int64))

    def chance(self, rows: Array) -> Array:
        """The probability of each of `chance_names` at each chance state."""
        weights = np.zeros((len(rows), len(self.chance_names)))
        self.kernels.chance(self.packed_rules, rows, weights)
        return weights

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

    def variant(self, players: int | None = None, rules: Mapping[str, Any] | None = None) -> Self:
        """This game with another player count, or with further rules changed."""
        return type(self)(self.players if players is None else players, {**self.changed_rules, **(rules or {})})

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.players, self.changed_rules)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (self.players, self.rules) == (other.players, other.rules)

    def __hash__(self) -> int:
        return hash((self.players, self.rules))

    def __repr__(self) -> str:
        return f"make_game({self.name!r}, players={self.players}, rules={self.changed_rules})"


def dealer_seed(seed: int | None) -> int:
    """The dealer's stream for a seed of any size. Without a seed, it comes from the operating system."""
    if seed is None:
        return int(np.random.default_rng().integers(1 << 64, dtype=np.uint64))
    return operator.index(seed) % (1 << 64)
