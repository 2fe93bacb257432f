"""Habits as short lists of rules, such as "check whenever you can", for any rulebook.

As text, rules are separated by `;` with the strongest first: `check; play rest or pause if preparation < 5`.
"""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hm_envs._settings import unknown
from hm_envs.agents.search.agent import best_player
from hm_envs.agents.simple import UniformPolicy
from hm_envs.engine.core import Array, inner, kernel
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError
from hm_envs.solver.solved import solved

# The moves that a habit starts from, if those are not a style's.
PERFECT, ANY = "perfect", "any"
MOST_RULES = 20


class Condition(NamedTuple):
    """One number of the observation, below or above a bound."""

    number: str
    below: bool
    bound: int

    def __str__(self) -> str:
        return f"{self.number} {'<' if self.below else '>'} {self.bound}"

    def holds(self, game: Game, observations: Array) -> Array:
        """Never, under rules that lack its number."""
        if self.number not in game.observation_names:
            return np.zeros(len(observations), bool)
        numbers = observations[:, game.observation_names.index(self.number)]
        return numbers < self.bound if self.below else numbers > self.bound


class Rule(NamedTuple):
    """Make one of these kinds of move whenever one is legal and the condition holds."""

    kinds: tuple[str, ...]
    condition: Condition | None = None

    def __str__(self) -> str:
        return " or ".join(self.kinds) + (f" if {self.condition}" if self.condition else "")

    def moves(self, game: Game) -> int:
        """As bits. A kind that these rules lack has none."""
        bits, kinds = 0, kinds_of_move(game.action_names)
        for kind in self.kinds:
            bits |= kinds.get(kind, 0)
        return bits

    def in_words(self, game: Game) -> str:
        """What follows "chooses"."""
        words = " or ".join(f"'{kind}'" for kind in self.kinds) + " whenever it can"
        if not self.condition:
            return words
        number, below, bound = self.condition
        fields = dict(zip(game.observation_names, game.fields, strict=True))
        name = f"'{number.replace('_', ' ')}'"
        if number in fields and fields[number].limit == 1:
            return f"{words}, while {name} is {'false' if below else 'true'}"
        return f"{words}, while {name} is {'under' if below else 'over'} {bound}"


@lru_cache(maxsize=64)
def kinds_of_move(names: tuple[str, ...]) -> dict[str, int]:
    """Each kind's moves, as bits. A kind is a verb, a verb with a noun or with a size, or one whole move."""
    kinds: dict[str, int] = {}
    for action, name in enumerate(names):
        verb, *rest = name.split()
        nouns = re.findall(r"(?<!\b0) ([^\W\d]\w*)", name)  # a word after a 0, as in "0 stone", is what the move lacks
        size = sum(int(word) for word in rest if word.isdecimal())
        for kind in (verb, *(f"{verb} {word}" for word in [*nouns, *[size] * (size > 0)]), name):
            kinds[kind] = kinds.get(kind, 0) | 1 << action
    return kinds


def parse_rules(text: str, game: Game | None = None) -> tuple[Rule, ...]:
    """With a game, every name has to be one of its own."""
    rules = tuple(_parse_rule(" ".join(part.split()), game) for part in text.split(";") if part.strip())
    if not 0 < len(rules) <= MOST_RULES:
        raise AgentError(f"a habit has 1 to {MOST_RULES} rules, separated by ';', and this has {len(rules)}")
    return rules


def _parse_rule(text: str, game: Game | None) -> Rule:
    moves, has_condition, condition = text.partition(" if ")
    known = kinds_of_move(game.action_names) if game else {}
    spelt = {kind.lower(): kind for kind in known}
    kinds = tuple(spelt.get(kind.lower(), kind) for kind in ([moves] if moves in known else moves.split(" or ")))
    for kind in kinds:
        if game and kind not in known:
            raise AgentError(unknown("kind of move", kind, known))
    if not has_condition:
        return Rule(kinds)
    if not (parts := re.fullmatch(r"(.+?) ?([<>]) ?(\d{1,3})", condition)) or int(parts[3]) > 127:
        raise AgentError(f"a condition is a number of the observation, < or >, and 0 to 127, not {condition!r}")
    if game and parts[1] not in game.observation_names:
        raise AgentError(unknown("number of the observation", parts[1], game.observation_names))
    return Rule(kinds, Condition(parts[1], parts[2] == "<", int(parts[3])))


@inner
def narrowed(chosen: int, own: int) -> int:
    """What a rule makes of the moves chosen so far. `own` are its legal moves, or none where it doesn't apply."""
    return chosen & own or own or chosen


@kernel
def _follow(legal: Array, moves: int, holds: Array, chosen: Array) -> None:
    for i in range(len(chosen)):
        chosen[i] = narrowed(chosen[i], legal[i] & moves if holds[i] else 0)


class Situations:
    """Decisions, with what habits look at in them. Each part is worked out once, when it is first needed."""

    def __init__(self, game: Game, rows: Array, perfect: Array | None = None) -> None:
        self.game, self.rows = game, rows
        self._starts = {} if perfect is None else {PERFECT: perfect}

    @cached_property
    def legal(self) -> Array:
        return self.game.legal(self.rows)

    @cached_property
    def observations(self) -> Array:
        return self.game.observe(self.rows)

    def picks(self, start: str, rules: Sequence[Rule] = ()) -> Array:
        """The moves of `start`, which is PERFECT, ANY or a style, after the rules from the last to the first."""
        if start not in self._starts:
            self._starts[start] = self._moves_of(start)
        chosen = self._starts[start].copy() if rules else self._starts[start]
        for rule in reversed(rules):
            condition = rule.condition
            holds = condition.holds(self.game, self.observations) if condition else np.ones(len(chosen), bool)
            _follow(self.legal, rule.moves(self.game), holds, chosen)
        return chosen

    def _moves_of(self, start: str) -> Array:
        if start == ANY:
            return self.legal
        return solved(self.game).best(self.rows) if start == PERFECT else self.game.style_picks(start, self.rows)


class Habit(UniformPolicy):
    """A player who follows some rules, and otherwise plays as well as anyone can."""

    def __init__(self, game: Game, rules: tuple[Rule, ...]) -> None:
        super().__init__(game)
        self.rules, self._best = rules, best_player(game)
        self.counts_players = any(rule.condition and rule.condition.number == "players" for rule in rules)

    @property
    def identity(self) -> Hashable:
        return "habit", self.rules

    def pick(self, rows: Array) -> Array:
        return Situations(self.game, rows, self._best.pick(rows)).picks(PERFECT, self.rules)

    def at(self, game: Game) -> "Habit":
        return Habit(game, self.rules)
