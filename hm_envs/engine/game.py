"""One game under fixed rules. Shared code talks to it in batches of rows."""

import json
import operator
from abc import ABC
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from hm_envs._settings import Settings, plain_name, unknown
from hm_envs.engine import core, kernels
from hm_envs.engine.core import DEAL, DEALER, NOBODY, OUTCOME, PLAYING, RESULT, SEAT, STATUS_LINES, TURN, Array
from hm_envs.engine.layout import Layout, plain_data
from hm_envs.engine.observation import Field, Seen, plain_observation
from hm_envs.engine.position import Position
from hm_envs.engine.presenter import Presenter
from hm_envs.engine.questions import Questions
from hm_envs.engine.rule_keys import Key, NewCards, keys_of, nested, rules_type
from hm_envs.engine.rulebook import Rulebook
from hm_envs.engine.state import State, read_position
from hm_envs.engine.study import Study
from hm_envs.engine.tables import Tables
from hm_envs.errors import RulesError, UnknownMoveError
from hm_envs.reporting.wording import dotted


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

    # Each rulebook has a subclass, which takes these from it.
    rulebook_type: ClassVar[type[Rulebook]]
    name: ClassVar[str]
    title: ClassVar[str]
    player_counts: ClassVar[tuple[int, ...]]
    default_players: ClassVar[int]
    rule_keys: ClassVar[Mapping[str, Key | NewCards]]
    rules_type: ClassVar[type[Settings]]
    turn_unit: ClassVar[str]  # what a row's TURN counts
    training_defaults: ClassVar[Mapping[str, Any]]
    styles: ClassVar[Mapping[str, str]] = {}  # with `style_picks`
    version: ClassVar[str]  # changes with the code of its rules, which outdates the figures that were saved
    file: ClassVar[Path | None] = None  # if it was loaded from one
    made: ClassVar["list[Game] | None"] = None  # if a list, it collects each game that gets tables of its own

    # Our own games' subclasses set these too, and override the methods under "What our own games add".
    is_ours: ClassVar[bool] = False  # so its answers depend on nothing but its source
    presenter_type: ClassVar[type[Presenter]] = Presenter
    study_type: ClassVar[type[Study]] = Study
    folder: ClassVar[Path | None] = None  # its `data` has policies, pools and positions, and its `web` a board
    encoding: ClassVar[int] = 1  # the version of the observation and the actions' order, which policy files record
    idle_move: ClassVar[str] = ""  # offered by a finished game, whose mask must not be empty. By default the first
    caveat: ClassVar[str] = ""  # what reports must say of our assumptions
    deal_keys: tuple[str, ...] = ()  # rule keys that only choose the deal; with `with_deal`

    def __init_subclass__(cls) -> None:
        if book := vars(cls).get("rulebook_type"):
            cls.player_counts, cls.turn_unit = tuple(sorted(book.player_counts)), book.turn_unit
            if getattr(cls, "default_players", None) not in cls.player_counts:
                cls.default_players = cls.player_counts[-1]
            cls.rule_keys = keys_of(book)
            cls.rules_type = rules_type(cls.rule_keys)
            cls.styles, cls.training_defaults = {**cls.styles, **book.styles}, dict(book.training_defaults)

    def __init__(
        self, players: int | None = None, rules: Mapping[str, Any] | None = None, tables: Tables | None = None
    ) -> None:
        counts = self.player_counts
        if players is not None and (isinstance(players, bool | float) or players not in counts):
            raise RulesError(f"players: {self.title} takes {counts[0]} to {counts[-1]}, not {players!r}")
        self.players = self.default_players if players is None else operator.index(players)
        self.rules: Any = self.read_rules(rules)
        usual = _usual_rules(type(self))
        # The keys that differ from the published rules, as JSON data.
        values = _as_data(self.rules)
        self.changed_rules = {key: value for key, value in values.items() if value != usual[key]}
        self._changes = json.dumps(self.changed_rules)
        solved_for = self.players if self.rulebook_type.rules_depend_on_players else self.default_players
        self.tables = tables or (_shared_tables if self.is_ours else _new_tables)(type(self), solved_for, self._changes)

        if self.made is not None and not tables:
            self.made.append(self)

        questions = self.tables.questions
        self.rulebook, self.layout = questions.rulebook, questions.layout
        self.action_names, self.full_progress = questions.moves, questions.full_progress
        self.idle_action = self.tables.idle_action
        self.first_row = np.frombuffer(questions.first_row, np.int8).copy()  # before the deal
        self.key_sizes = (
            1,
            self.layout.turns,
            *(each.most + 1 for each in self.layout.numbers[2 : self.layout.history]),
        )
        self.fields = (Field("players", counts[-1], counts[-1]), *(seen.field for seen in self.tables.observation))

    @classmethod
    def read_rules(cls, rules: Any) -> Settings:
        given = {} if rules is None else rules
        if isinstance(given, Mapping):
            # A dotted name may change one of the cards that the usual rules have.
            cards = {
                name: key.default for name, key in cls.rule_keys.items() if isinstance(key, NewCards) and key.default
            }
            named = {plain_name(str(key)) for key in given}
            given = nested({**{name: usual for name, usual in cards.items() if name not in named}, **given})
        return cls.rules_type.read(given, f"{cls.title} rules", RulesError)

    # What our own games add.

    @classmethod
    def observation(cls, rulebook: Any, layout: Layout) -> list[Seen]:
        return plain_observation(layout)

    @classmethod
    def steps_of_progress(cls, rulebook: Any) -> int:
        """Progress is kept as a whole number up to this."""
        return 100

    def shown(self, position: Position) -> dict[str, Any]:
        """The position as JSON data, without its outcome and seat."""
        return plain_data(position)

    def position_from(self, shown: Mapping[str, Any]) -> Position:
        """The inverse of `shown`. Raises ValueError for data that is no position."""
        return Position(**{name: shown[name] for name in self.layout.parts})

    def check_position(self, shown: Mapping[str, Any], position: Position) -> None:  # noqa: B027
        """Raise ValueError for a position that breaks an invariant of the game."""

    @property
    def finish_unit(self) -> str:
        return self.turn_unit

    @property
    def deadline(self) -> int:
        """The latest finish of a win."""
        return self.layout.turns

    def finishes(self, rows: Array) -> Array:
        """The finish of each game, were it won by its next move."""
        turns: Array = rows[:, TURN].astype(int) + 1
        return turns

    @cached_property
    def chance_names(self) -> tuple[str, ...]:
        return tuple(f"draw {draw}" for draw in self.tables.questions.draws)

    @property
    def card_keys(self) -> Mapping[str, str]:
        """By card, the rule key that counts it. A printed copy may not match those."""
        return {}

    @property
    def deck_keys(self) -> tuple[str, ...]:
        return tuple(self.card_keys.values())

    @property
    def counts_its_decks(self) -> bool:
        """Whether the rules say how many there are of some card, so that the mix is no longer ours to assume."""
        return any(key.partition(".")[0] in self.changed_rules for key in self.deck_keys)

    def data_file(self, name: str) -> Path | None:
        path = self.folder and self.folder / "data" / f"{self.name}-{name}"
        return path if path and path.is_file() else None

    def style_picks(self, style: str, rows: Array) -> Array:
        """The actions that one of `styles` likes best at each decision, as bits."""
        questions = self.tables.questions
        if style not in questions.styles:
            raise RulesError(unknown("style", style, self.styles))
        picks = self.legal(rows)
        choosing = np.flatnonzero(picks & (picks - 1))
        liked = self.tables.answers(questions.first_style + questions.styles.index(style), rows[choosing])
        picks[choosing] = np.where(liked & picks[choosing], liked & picks[choosing], picks[choosing])
        return picks

    def with_history(self, row: Array) -> Array:
        """A row from `recall`, with as much of its history as follows from the rest."""
        return row

    def with_deal(self, outcome: str) -> Self:
        """The game whose rules fix the deal that this chance outcome made, if rules can."""
        return self

    # What people are told.

    @cached_property
    def presenter(self) -> Presenter:
        return self.presenter_type(self)

    @cached_property
    def study(self) -> Study:
        return self.study_type(self)

    def explain_rules(self) -> str:
        """The complete rules of this variant, as text."""
        return self.presenter.explain_rules()

    # Single positions.

    def position(self, row: Array) -> Position:
        return self.layout.position(row.tobytes())

    def row_of(self, position: Position) -> Array:
        return np.frombuffer(self.tables.questions.row(position, "it"), np.int8).copy()

    def public_state(self, row: Array) -> dict[str, Any]:
        """The position as plain JSON data."""
        state = State(self, row)
        return {"outcome": state.outcome, "seat": state.seat, **self.shown(self.position(row))}

    def row_from(self, shown: Mapping[str, Any]) -> Array:
        """The inverse of `public_state`. Raises ValueError for a position that breaks an invariant."""
        self.check_position(shown, position := self.position_from(shown))
        return self.row_of(position)

    def initial_state(self) -> State:
        """The chance state before the deal."""
        return State(self, self.first_row)

    def deal(self, seed: int | None = None) -> State:
        """The first decision of the game that `env.reset(seed=seed)` deals."""
        rows, legal = self.first_row[None].copy(), np.zeros(1, np.int64)
        self.tables.run(
            kernels.step, 1, self.players, rows, self._streams(seed), legal, np.array([DEAL]), *self.buffers(1)
        )
        return State(self, rows[0])

    def next_draw(self, seed: int, rows: Array) -> int:
        """What the deal of `seed` draws at the last of these chance states, having drawn at the others.

        It depends only on the seed and on how many cards that deck has given, so no other play reshuffles it.
        """
        streams, outcomes = self._streams(seed), np.zeros(len(rows), np.int64)
        core.reseed(streams[0])
        self.tables.run(kernels.draw, rows, streams, outcomes)
        return int(outcomes[-1])

    def _streams(self, seed: int | None) -> Array:
        streams = np.zeros((1, self.tables.streams), np.uint64)
        streams[0, DEALER] = dealer_seed(seed)
        return streams

    def state_from(self, table: Mapping[str, Any]) -> State:
        """The position whose `public_state()` is `table`."""
        return read_position(self, table)

    def state_seen(self, observation: Array) -> State:
        """A position that gives this observation. What the observation leaves out, such as spent windows, is blank."""
        return State(self, self.with_history(self.recall(np.asarray(observation)[None])[0]))

    # Batches.

    def buffers(self, count: int) -> tuple[Array, Array, Array]:
        """Room for the observations, masks and statuses that the `step` kernel writes."""
        return (
            np.empty((count, len(self.fields)), np.int8),
            np.empty((count, len(self.action_names)), np.int8),
            np.empty((STATUS_LINES, count), np.int8),
        )

    def legal(self, rows: Array) -> Array:
        """Each row's legal actions, as the bits of an int64: none at a draw, and the idle action at the end."""
        bits = np.empty(len(rows), np.int64)
        self.tables.run(kernels.legal, self.players, np.ascontiguousarray(rows), bits)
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
        self.tables.run(kernels.apply, self.players, rows, np.ascontiguousarray(moves, np.int64))

    def successors(self, rows: Array, parents: Array, moves: Array, drawing: bool, places: Array) -> Array:
        """The key of the position after each move or draw, from the row that `parents` gives. See the kernel."""
        questions, keys = self.tables.questions, np.empty(len(moves), np.int64)
        asked = questions.first_step + drawing * len(questions.moves)
        self.tables.run(kernels.successors, asked, rows, parents, moves, places, keys)
        return keys

    def chance(self, rows: Array) -> Array:
        """The probability of each of `chance_names` at each chance state."""
        weights = np.zeros((len(rows), len(self.chance_names)))
        self.tables.run(kernels.chance, np.ascontiguousarray(rows), weights)
        return weights

    def observe(self, rows: Array) -> Array:
        observations = np.empty((len(rows), len(self.fields)), np.int8)
        self.tables.run(kernels.observe, self.players, np.ascontiguousarray(rows), observations)
        return observations

    def recall(self, observations: Array) -> Array:
        """The inverse of `observe`, with the history left blank."""
        seen = np.asarray(observations)
        if seen.ndim != 2 or seen.shape[1] != len(self.fields):
            raise RulesError(f"an observation of {self.title} has {len(self.fields)} numbers, not {seen.shape[1:]}")
        if ((seen < 0) | (seen > self._most))[:, 1:].any():
            raise RulesError(f"that observation is not from {self!r}")
        rows = np.zeros((len(seen), len(self.first_row)), np.int8)
        kernels.recall(self.tables.array, np.array(seen, np.int8, order="C"), rows)
        if not self.tables.shows_outcome:
            rows[:, OUTCOME] = self.tables.answers(kernels.ENDING, rows)
        return rows

    def status(self, rows: Array) -> Array:
        """The SEAT, RESULT and PROGRESS of each row."""
        statuses = np.zeros((STATUS_LINES, len(rows)), np.int8)
        self.tables.run(kernels.status, self.players, np.ascontiguousarray(rows), statuses)
        return statuses

    def at_chance(self, rows: Array) -> Array:
        statuses = self.status(rows)
        drawing: Array = (statuses[SEAT] == NOBODY) & (statuses[RESULT] == PLAYING)
        return drawing

    # Identity.

    @cached_property
    def observation_names(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields)

    @cached_property
    def _most(self) -> Array:
        return np.array([field.most for field in self.fields])

    def rule(self, key: str) -> Any:
        """The value under a rule key, which may be a dotted name. None for a card that these rules lack."""
        return dict(dotted(self.rules.model_dump())).get(key) if "." in key else getattr(self.rules, key)

    def without_deal(self, rules: Mapping[str, Any]) -> dict[str, Any]:
        """A fixed deal is not another rule."""
        return {key: value for key, value in rules.items() if key not in self.deal_keys}

    def variant(self, players: int | None = None, rules: Mapping[str, Any] | None = None) -> Self:
        """This game with another player count, or with further rules changed."""
        players = self.players if players is None else players
        alike = not rules and (players == self.players or not self.rulebook_type.rules_depend_on_players)
        return type(self)(players, {**self.changed_rules, **(rules or {})}, self.tables if alike else None)

    @property
    def as_solved(self) -> Self:
        """The game whose solution this one shares. Most rules have one solution for every player count."""
        shared = self.players != self.default_players and not self.rulebook_type.rules_depend_on_players
        return self._at_default_count if shared else self

    @cached_property
    def _at_default_count(self) -> Self:
        return self.variant(self.default_players)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.players, self.changed_rules)

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and (self.players, self._changes) == (other.players, other._changes)

    def __hash__(self) -> int:
        return hash((self.players, self._changes))

    def __repr__(self) -> str:
        return f"make_game({self.name!r}, players={self.players}, rules={self.changed_rules})"


@lru_cache(maxsize=64)
def _usual_rules(kind: type[Game]) -> dict[str, Any]:
    return _as_data(kind.read_rules({}))


def _as_data(rules: Settings) -> dict[str, Any]:
    """A number of a new card that is not given is left out, since TOML has no way to say None."""
    return rules.model_dump(mode="json", exclude_none=True) | {key: None for key, value in rules if value is None}


def _new_tables(kind: type[Game], players: int, changes: str) -> Tables:
    rules = kind.read_rules(json.loads(changes))
    questions = Questions(kind.rulebook_type, kind.name, kind.title, rules, players, watch=not kind.is_ours)
    questions.full_progress = kind.steps_of_progress(questions.rulebook)
    idle_action = questions.moves.index(kind.idle_move) if kind.idle_move in questions.moves else 0
    return Tables(questions, kind.observation(questions.rulebook, questions.layout), idle_action, not kind.is_ours)


# Another rulebook may read a file that changes, so each game that is made from one starts afresh.
_shared_tables = lru_cache(maxsize=256)(_new_tables)


def dealer_seed(seed: int | None) -> int:
    """The dealer's stream for a seed of any size. Without a seed, it comes from the operating system."""
    if seed is None:
        return int(np.random.default_rng().integers(1 << 64, dtype=np.uint64))
    return operator.index(seed) % (1 << 64)
