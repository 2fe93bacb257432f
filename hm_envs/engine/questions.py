"""What the engine asks a rulebook. Every answer is checked, so that a slip in the rules gives no figure."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from hm_envs._settings import unknown
from hm_envs.engine import watchdog
from hm_envs.engine.core import DEALT, LOST, MOST_ACTIONS, MOST_PLAYERS, NOBODY, OUTCOME, PHASE, PLAYING, TURN, WON
from hm_envs.engine.kernels import CHANCES, ENDING, FIRST_RULE, FOLLOW_UP, PROGRESS_MADE, SEAT_AMONG
from hm_envs.engine.layout import Layout, LayoutError
from hm_envs.engine.position import Pile, Position, is_view
from hm_envs.engine.rulebook import Rulebook, overrides, rule_names
from hm_envs.engine.tracing import Effect, Trace, Traced, as_lent
from hm_envs.errors import HmEnvsError, RulesError

MOST_DRAWS = 20_000
# Where chance decides: the deck's place among the decks, or else each possible draw with its probability.
Chances = int | tuple[tuple[int, float], ...]


class EndlessError(RulesError):
    """A method of a rulebook has not returned in time."""


def letters(name: str) -> str:
    """What tells one move's name from another's."""
    return re.sub(r"[\s_,]+", "", name.lower())


class Questions:
    """A rulebook under fixed rules. Its questions are numbered: those that `kernels` names, and then the rest.

    A step is a move or a draw. The moves are numbered first, and the cards of decks last.
    """

    def __init__(self, kind: type[Rulebook], name: str, title: str, rules: Any, players: int, watch: bool) -> None:
        self.name, self._watch = name, watch
        self.rulebook = book = kind.__new__(kind)
        if kind.rules_depend_on_players:
            book.players = players
        try:
            self.call(book.__init__, rules)  # type: ignore[misc]
            parts = dict(self.call(book.layout))
        except RulesError as error:
            if type(error.__cause__) is ValueError:  # the rulebook's way to refuse its rule keys
                raise RulesError(f"{title} rules: {error.__cause__}") from None
            raise
        try:
            self.layout = Layout(self.call(book.turns), self._constant("phases"), parts)
        except LayoutError as error:
            raise self.broken(str(error)) from None

        cards = [card for deck in self.layout.decks.values() for card in deck.fields]
        self.moves = self._names("moves", self._constant("moves"), 1, MOST_ACTIONS)
        others = [draw for draw in self._names("draws", self._constant("draws"), 0, MOST_DRAWS) if draw not in cards]
        self.draws = self._names("the draws and the decks' cards", [*others, *cards], 0, MOST_DRAWS)
        names = Counter(map(letters, [*self.moves, *(f"draw {draw}" for draw in self.draws)]))
        if max(names.values()) > 1:
            raise self.broken(
                f"two moves or draws have the same name, but for case and spacing: {max(names, key=names.__getitem__)}"
            )
        self.steps, self.first_card = (*self.moves, *self.draws), len(self.moves) + len(others)
        self._card_fields = [field for deck in self.layout.decks.values() for field in deck.span]
        self._actions = {move: action for action, move in enumerate(self.moves)}
        self._draws = {draw: number for number, draw in enumerate(self.draws)}

        self.rules = {getattr(book, method): name for method, name in rule_names(kind).items()}
        self._judges = [*self.rules, *[book.legal_moves] * overrides(kind, Rulebook, "legal_moves")]
        self.styles = list(kind.styles)
        self.first_style = FIRST_RULE + len(self._judges)
        self.first_step = self.first_style + len(self.styles)
        self.count = self.first_step + len(self.steps)
        self._acts_after = overrides(kind, Rulebook, "after_each_step")
        self._can_be_lost = overrides(kind, Rulebook, "lost")
        self.full_progress = 100  # progress is kept as a whole number up to this

        self.call(book.set_up, first := self.layout.position(self.layout.blank()))
        self.first_row = self.row(first, "set_up()")

    @property
    def constants(self) -> tuple[object, ...]:
        """All that the rulebook has said without being asked about a position."""
        return (
            self.layout.numbers,
            self.layout.forecast,
            list(self.layout.decks),
            self.steps,
            self.count,
            self.first_row,
        )

    # Calling the rulebook.

    def broken(self, promise: str) -> RulesError:
        return RulesError(f"{self.name}: {promise}")

    def call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return watchdog.watched(method, *arguments) if self._watch else method(*arguments)
        except HmEnvsError:
            raise
        except watchdog.Overdue:
            problem = f"has not returned after {watchdog.MOST_SECONDS:g} s: look for an endless loop"
            raise EndlessError(f"{self.name}: {self._shown(method, arguments)} {problem}") from None
        except Exception as error:
            raise self.broken(f"{self._shown(method, arguments)} raised {type(error).__name__}: {error}") from error

    def _shown(self, method: Callable[..., Any], arguments: Sequence[Any]) -> str:
        """The call, with a lent position as it was before the method changed it."""
        shown = [as_lent(each) if isinstance(each, Traced) else each for each in arguments]
        return f"{method.__name__}({', '.join(map(repr, shown))})"

    def _constant(self, name: str) -> Any:
        def read() -> Any:
            return getattr(self.rulebook, name)

        read.__name__ = name
        return self.call(read)

    def _names(self, what: str, names: Any, least: int, most: int) -> tuple[str, ...]:
        if problem := names_problem(what, names, least, most):
            raise self.broken(problem)
        return tuple(names)

    def row(self, position: Position, cause: str) -> bytes:
        """A whole position as a row, with its outcome."""
        try:
            row = self.layout.row(position)
        except LayoutError as error:
            raise self.broken(f"{cause} {error}") from None
        row[OUTCOME] = self.ending(Trace(self.layout, bytes(row))) or (
            LOST if row[TURN] == self.layout.turns else PLAYING
        )
        return bytes(row)

    # The numbered questions.

    def method_name(self, question: int) -> str:
        if question >= self.first_style:
            return "play()" if question >= self.first_step else "style_moves()"
        if question >= FIRST_RULE:
            return f"{self._judges[question - FIRST_RULE].__name__}()"
        names = {FOLLOW_UP: "after_each_step(), won() or lost()", PROGRESS_MADE: "progress()", CHANCES: "chances()"}
        return names.get(question, "won() or lost()" if question == ENDING else "seat()")

    def ask(self, question: int, row: bytes) -> tuple[list[int], Any]:
        """The fields that the answer depends on, in the order read, and the answer."""
        if SEAT_AMONG < question <= SEAT_AMONG + MOST_PLAYERS:
            return [], self._seat(row, question - SEAT_AMONG)
        trace = Trace(self.layout, row)
        answer = self.answer(question, trace)
        return trace.numbers.reads, answer

    def answer(self, question: int, trace: Trace) -> Any:
        book, position = self.rulebook, trace.position
        if question >= self.first_step:
            return self._play(question - self.first_step, trace)
        if question >= self.first_style:
            return self._bits(book.style_moves, self.styles[question - self.first_style], position)
        if question >= FIRST_RULE:
            judge = self._judges[question - FIRST_RULE]
            return self._allowed_by(judge, trace) if judge in self.rules else self._bits(judge, position)
        if question == FOLLOW_UP:
            return self._follow_up(trace)
        if question == CHANCES:
            return self._chances(trace)
        return self._progress(position) if question == PROGRESS_MADE else self.ending(trace)

    def _play(self, step: int, trace: Trace) -> Effect:
        """What follows a step is a question of its own, which all share. Dealing a card reads too little for that."""
        effect = self.own_effect(step, trace)
        return effect if step < self.first_card else trace.then(effect, self._follow_up)

    def own_effect(self, step: int, trace: Trace) -> Effect:
        if step >= self.first_card:
            trace.numbers.add(self._card_fields[step - self.first_card], -1)
        return self._effect(trace, self.rulebook.play, trace.position, self.steps[step])

    def effect_after_step(self, trace: Trace) -> Effect:
        return self._effect(trace, self.rulebook.after_each_step, trace.position) if self._acts_after else ()

    def _follow_up(self, trace: Trace) -> Effect:
        effect = self.effect_after_step(trace)
        return trace.then(effect, lambda later: ((OUTCOME, True, outcome),) if (outcome := self.ending(later)) else ())

    def ending(self, trace: Trace) -> int:
        """The outcome, but for the deadline. That is left to the caller, so that no answer depends on the turn."""
        book, layout = self.rulebook, self.layout
        outcome = WON if self.call(bool, self.call(book.won, trace.position)) else PLAYING
        if not outcome and self._can_be_lost:
            again = Trace(layout, trace.numbers.row, trace.numbers.reads)  # since `won` may have changed its copy
            try:
                outcome = LOST if self.call(bool, self.call(book.lost, again.position)) else PLAYING
            except RulesError:
                trace.numbers.reads.append(TURN)
                if trace.numbers.row[TURN] < layout.turns:
                    raise
        if self._watch and any(field == DEALT or field in layout.forecast for field in trace.numbers.reads):
            raise self.broken("won() and lost() can't look at dealt or at a forecast")
        return outcome

    def _effect(self, trace: Trace, method: Callable[..., Any], *arguments: Any) -> Effect:
        self.call(method, *arguments)
        try:
            return trace.effect()
        except (LayoutError, TypeError) as error:
            raise self.broken(f"{self._shown(method, arguments)} {error}") from None

    def _allowed_by(self, rule: Callable[..., Any], trace: Trace) -> int:
        def allowed(position: Position) -> int:
            return sum(1 << action for move, action in self._actions.items() if not rule(position, move))

        allowed.__name__ = rule.__name__
        bits: int = self.call(allowed, trace.position)
        if self._watch and self._effect(trace, lambda: None):
            raise self.broken(f"the rule {self._shown(rule, [trace.position])} changed the position")
        return bits

    def _bits(self, method: Callable[..., Any], *arguments: Any) -> int:
        moves, bits = self.call(method, *arguments), 0
        if isinstance(moves, str) or not isinstance(moves, Iterable):
            raise self.broken(f"{self._shown(method, arguments)} should give a list of moves, not {moves!r}")
        for move in moves:
            if not isinstance(move, str) or move not in self._actions:
                raise self.broken(f"{self._shown(method, arguments)} gave an {unknown('move', move, self.moves)}")
            bits |= 1 << self._actions[move]
        return bits

    def _seat(self, row: bytes, players: int) -> int:
        words = self.layout.words[PHASE]
        arguments = (row[TURN], words[row[PHASE]] if words else row[PHASE], players)
        if (seat := self.call(self.rulebook.seat, *arguments)) is None:
            return NOBODY
        if not hasattr(seat, "__index__") or not 0 <= seat < players:
            raise self.broken(f"seat{arguments!r} gave {seat!r}, which is no seat")
        return int(seat)

    def _progress(self, position: Position) -> int:
        done = self.call(self.rulebook.progress, position)
        if not hasattr(done, "__float__") or not 0 <= done <= 1:
            raise self.broken(f"{self._shown(self.rulebook.progress, [position])} should be from 0 to 1, not {done!r}")
        return round(self.full_progress * float(done))

    def _chances(self, trace: Trace) -> Chances:
        given = self.call(self.rulebook.chances, trace.position)

        def refusal(problem: str) -> RulesError:
            return self.broken(f"{self._shown(self.rulebook.chances, [trace.position])} {problem}")

        if isinstance(given, Pile):
            for place, deck in enumerate(self.layout.decks.values()):
                if is_view(given, trace.numbers, deck.fields):
                    return place
            raise refusal("gave a pile that layout() doesn't make a Deck")
        if isinstance(given, list | tuple) and all(isinstance(draw, str) for draw in given):
            odds = [(draw, 1 / len(given)) for draw in given]
        elif isinstance(given, Mapping):
            odds = [(draw, self.call(float, chance)) for draw, chance in given.items()]
        else:
            raise refusal(f"should give a dict of probabilities, a list of draws or a deck, not {given!r}")
        for draw, _ in odds:
            if draw not in self._draws:
                raise refusal(f"gave an {unknown('draw', draw, self.draws[:40])}")
        chances = [chance for _, chance in odds]
        if min(chances, default=0) < 0 or not math.isclose(math.fsum(chances), 1, abs_tol=1e-9):
            raise refusal(f"should be at least 0 and sum to 1, unlike {given}")
        numbered = [(self._draws[draw], chance) for draw, chance in odds if chance]
        return tuple(sorted(numbered) if isinstance(given, Mapping) else numbered)


def names_problem(what: str, names: Any, least: int, most: int) -> str | None:
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) and letters(name) for name in names):
        return f"{what} should be a list of names, not {names!r}"
    if not least <= len(names) <= most:
        return f"{what} should have from {least} to {most:,} names, not {len(names):,}"
    if len(set(map(letters, names))) < len(names):
        return f"two of {what} have the same name, but for case and spacing"
    return None
