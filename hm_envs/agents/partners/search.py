"""Which players could have made some moves: Bayes' rule, over the lists of rules that a search finds.

This covers players with no liking. Each is a code from `vocabulary.py`, at one of a few levels of steadiness.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np

from hm_envs.agents.habits import Rule, Situations, narrowed
from hm_envs.agents.partners.player import Player
from hm_envs.agents.partners.vocabulary import (
    LAST_PART,
    LONGEST,
    PART_BITS,
    RULE_BITS,
    START_BITS,
    Vocabulary,
    code_of,
    parts_of,
)
from hm_envs.engine.core import Array, count_bits, inner, loose_kernel

# An observed move is a row of these numbers. The conditions that held are bits, and each start's moves come last.
ACTION, SEAT, LEGAL, HELD = range(4)
ANYONE = -1  # the seat of a move that any partner may have made
STARTS = HELD + (1 << PART_BITS) // 64

SLIP_RATES = (0.02, 0.1, 0.25, 0.5, 0.75)  # the levels of a player with no habit
# The levels of one with a habit: the shares of slips, of perfect moves and of moves by habit.
_STEADINESS = ((0.01, 0.09, 0.9), (0.08, 0.02, 0.9), (0.15, 0.3, 0.55), (0.02, 0.43, 0.55), (0.02, 0.73, 0.25))
_STEADY_RULES, _STEADY_STYLE = 0, 1
_NO_HABIT, _STYLE, _RULES = range(3)
_LEVELS = np.array([[(slips, 1 - slips, 0) for slips in SLIP_RATES], _STEADINESS, _STEADINESS])
_LEVEL_PRIORS = np.array([[0.2] * 5, [0, 0.48, 0.48, 0, 0.04], [0.5, 0.2, 0.1, 0.1, 0.1]])
# By the number of rules: the prior of starting from perfect play, and from any of the styles.
_LENGTH_PRIORS = np.array([[0.3, 0.28], [0.2, 0.03], [0.11, 0.01], [0.065, 0.005]])

_KEPT, _ROUNDS, _WIDTH = 96, 4, 2  # lists that are kept; rounds of a search; lists whose neighbours a round tries
_CONDITIONS_FROM = 10  # moves. Fewer can't pay for the prior of a condition
_MENDED = 8  # kinds of move that a round tries with every condition
_SURE = 0.5  # of a rule, before it is said


def observed(vocabulary: Vocabulary, situations: Situations, actions: Array, seats: Array) -> Array:
    held = vocabulary.holding(situations.game, situations.observations)
    starts = [situations.picks(start) for start in vocabulary.starts]
    return np.column_stack([actions, seats, situations.legal, held, *starts]).astype(np.int64)


@inner
def _chance(picks: int, action: int) -> float:
    return (picks >> action & 1) / count_bits(picks)


@inner
def _habit_picks(code: int, move: Array, moves: Array) -> int:
    chosen = move[STARTS + (code & (1 << START_BITS) - 1)]
    for place in range(LONGEST - 1, -1, -1):
        rule = code >> START_BITS + RULE_BITS * place
        condition = rule >> PART_BITS & LAST_PART
        holds = move[HELD + (condition >> 6)] >> (condition & 63) & 1
        chosen = narrowed(chosen, move[LEGAL] & moves[rule & LAST_PART] & -holds)
    return chosen  # type: ignore[no-any-return]


@loose_kernel
def _weigh(codes: Array, groups: Array, seen: Array, moves: Array, others: Array, found: Array, logs: Array) -> None:
    """Multiply `found`, which is by code and level, by the likelihoods. It is to be scaled up by the `logs`."""
    for i in range(len(seen)):
        slip, perfect = 1 / count_bits(seen[i, LEGAL]), _chance(seen[i, STARTS], seen[i, ACTION])
        for group in range(len(_LEVELS)):
            for level in range(len(SLIP_RATES)):
                others[group, i, level] = _LEVELS[group, level, 0] * slip + _LEVELS[group, level, 1] * perfect
    for k in range(len(codes)):
        group, own = groups[k], found[k]
        for i in range(len(seen)):
            chance = _chance(_habit_picks(codes[k], seen[i], moves), seen[i, ACTION])
            for level in range(len(SLIP_RATES)):
                own[level] *= others[group, i, level] + _LEVELS[group, level, 2] * chance
            if i & 31 == 31:  # before the product becomes too small
                top = max(own[0], own[1], own[2], own[3], own[4])
                logs[k] += np.log(top)
                for level in range(len(SLIP_RATES)):
                    own[level] /= top


@loose_kernel
def _unexplained(code: int, seen: Array, moves: Array) -> int:
    """The moves that were played where the habit would not have, as bits."""
    bits = 0
    for i in range(len(seen)):
        bits |= 1 << seen[i, ACTION] & ~_habit_picks(code, seen[i], moves)
    return bits


class Suspects:
    """The players who may have made the `seen` moves, with their posterior probabilities."""

    def __init__(self, vocabulary: Vocabulary, seen: Array, codes: Array, groups: Array, priors: Array) -> None:
        self.vocabulary, self.seen, self.codes, self.groups, self.priors = vocabulary, seen, codes, groups, priors
        joint, logs = priors.copy(), np.zeros(len(codes))
        _weigh(codes, groups, seen, vocabulary.moves, np.empty((len(_LEVELS), len(seen), len(SLIP_RATES))), joint, logs)
        joint *= np.exp(logs - logs.max())[:, None]
        self.evidence = float(np.log(joint.sum()) + logs.max())  # the log-probability of the moves
        self.chances = joint / joint.sum()  # by code and level, as are the priors
        self.by_code = self.chances.sum(axis=1)

    @classmethod
    def best_of(cls, vocabulary: Vocabulary, seen: Array, codes: Array) -> "Suspects":
        """The players without rules, and then the likeliest lists in order."""
        every = cls(vocabulary, seen, codes, *_priors(vocabulary, codes))
        kept = np.argsort(-np.where(every.has_rules, every.by_code, np.inf), kind="stable")[:_KEPT]
        return cls(vocabulary, seen, codes[kept], every.groups[kept], every.priors[kept])

    def given(self, seen: Array) -> "Suspects":
        """The same lists, weighed by other moves."""
        return Suspects(self.vocabulary, seen, self.codes, self.groups, self.priors)

    def searched(self) -> "Suspects":
        """With the best lists that small changes to these lead to."""
        best, tried = self, set[int]()
        for _ in range(_ROUNDS):
            leaders = best.codes[np.argsort(-best.by_code, kind="stable")[:_WIDTH]].tolist()
            if not (fresh := [code for code in leaders if code not in tried]):
                break
            tried.update(fresh)
            codes = np.concatenate([best.codes, *(each for code in fresh for each in self._neighbours(code))])
            best = Suspects.best_of(self.vocabulary, self.seen, np.unique(codes))
        return best

    def _neighbours(self, code: int) -> Iterator[Array]:
        vocabulary, (start, rules) = self.vocabulary, parts_of(code)
        played = np.bitwise_or.reduce(1 << self.seen[:, ACTION])
        plain = np.flatnonzero(vocabulary.is_simple & (vocabulary.moves & played != 0))
        conditions = np.arange(len(vocabulary.conditions) if len(self.seen) >= _CONDITIONS_FROM else 1) << PART_BITS
        yield code - start + np.arange(len(vocabulary.starts))
        yield from _inserted(0, (), plain)
        if len(rules) < LONGEST:
            # A rule with a condition may look bad without it, so those that would explain something are tried whole.
            mending = vocabulary.moves[plain] & _unexplained(code, self.seen, vocabulary.moves) != 0
            likeliest = plain[mending][:_MENDED]
            yield from _inserted(start, rules, np.append(plain, likeliest[:, None] | conditions))
        for place, rule in enumerate(rules):
            rest, kind = rules[:place] + rules[place + 1 :], rule & LAST_PART
            overlapping = np.flatnonzero(vocabulary.moves & vocabulary.moves[kind])
            yield np.array([code_of(start, rest)])
            yield from _inserted(start, rest, np.concatenate([plain, kind | conditions, overlapping | rule - kind]))

    def player(self, index: int, level: int) -> Player:
        return _player(self.vocabulary, int(self.codes[index]), int(self.groups[index]), level)

    def simplified(self, index: int) -> list[Player]:
        """Steady players with just its style, or else with just one of its rules that always apply."""
        start, rules = parts_of(int(self.codes[index]))
        if start:
            return [_player(self.vocabulary, start, _STYLE, _STEADY_STYLE)]
        plain = [rule for rule in rules if rule <= LAST_PART and self.vocabulary.is_simple[rule]]
        return [_player(self.vocabulary, code_of(0, (rule,)), _RULES, _STEADY_RULES) for rule in plain]

    @cached_property
    def has_rules(self) -> Array:
        return self.groups == _RULES  # type: ignore[no-any-return]

    @cached_property
    def likeliest(self) -> Player:
        index = int(self.by_code.argmax())
        return self.player(index, int(self.chances[index].argmax()))

    def chance_of_rule(self, moves: int) -> float:
        """The probability that the player has a rule about some of these moves."""
        kinds = self.codes[:, None] >> START_BITS + RULE_BITS * np.arange(LONGEST) & LAST_PART
        return float(self.by_code[(self.vocabulary.moves[kinds] & moves).any(axis=1)].sum())


def sure_rules(accounts: Sequence[tuple[float, Suspects]]) -> list[Rule]:
    """The rules of the likeliest list, as far as the evidence is good. Each account of the player has a probability.

    A rule's probability is shared among many lists, so it can be high even where no list is as likely as having none.
    """
    _, suspects = max(accounts, key=lambda account: account[0])
    likeliest = int(suspects.codes[(suspects.by_code * suspects.has_rules).argmax()])
    vocabulary, (_, rules) = suspects.vocabulary, parts_of(likeliest)
    moves = {rule: int(vocabulary.moves[rule & LAST_PART]) for rule in rules}
    sureness = {rule: sum(weight * each.chance_of_rule(moves[rule]) for weight, each in accounts) for rule in rules}
    return [vocabulary.rule(rule) for rule in rules if sureness[rule] >= _SURE]


def _inserted(start: int, rules: tuple[int, ...], new: Array) -> Iterator[Array]:
    """The codes with one of the `new` rules, at any place in the list."""
    for place in range(len(rules) + 1):
        yield code_of(start, (*rules[:place], 0, *rules[place:])) | new << START_BITS + RULE_BITS * place


def _priors(vocabulary: Vocabulary, codes: Array) -> tuple[Array, Array]:
    """Each code's group, and its priors by level."""
    styled = (codes & (1 << START_BITS) - 1 > 0).view(np.int8)
    priors, lengths = np.where(styled, 1 / max(1, len(vocabulary.starts) - 1), 1), np.zeros(len(codes), np.int8)
    for place in range(LONGEST):
        rules = codes >> START_BITS + RULE_BITS * place & (1 << RULE_BITS) - 1
        own = vocabulary.kind_priors[rules & LAST_PART] * vocabulary.condition_priors[rules >> PART_BITS]
        priors *= np.where(rules > 0, own, 1)
        lengths += rules > 0
    groups = np.where(lengths > 0, _RULES, styled)
    return groups, (priors * _LENGTH_PRIORS[lengths, styled])[:, None] * _LEVEL_PRIORS[groups]


@lru_cache(maxsize=8)
def strangers(vocabulary: Vocabulary) -> Suspects:
    """Before any move is seen."""
    single_rules = np.flatnonzero(vocabulary.is_simple) << START_BITS
    codes = np.append(np.arange(len(vocabulary.starts)), single_rules)
    return Suspects.best_of(vocabulary, np.zeros((0, STARTS + len(vocabulary.starts)), np.int64), codes)


@lru_cache(maxsize=4096)
def _player(vocabulary: Vocabulary, code: int, group: int, level: int) -> Player:
    start, rules = parts_of(code)
    slips, perfect, by_habit = _LEVELS[group, level].tolist()
    return Player(slips, perfect, by_habit, vocabulary.starts[start], tuple(map(vocabulary.rule, rules)))
