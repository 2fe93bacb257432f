"""The rules that a player of one game might have, and how likely each is before any move is seen."""

from functools import lru_cache
from itertools import combinations

import numpy as np

from hm_envs.agents import pools
from hm_envs.agents.habits import PERFECT, Condition, Rule, kinds_of_move
from hm_envs.agents.search.games import Games
from hm_envs.engine.core import Array, masks_of
from hm_envs.engine.game import Game

# A list of rules is searched for as a code: its start's number, and then for each rule its moves' and its condition's.
START_BITS, PART_BITS, LONGEST = 4, 8, 3
RULE_BITS = 2 * PART_BITS
LAST_PART = (1 << PART_BITS) - 1  # the highest number of a part, and so its mask
# How much likelier a rule is than another, by the number of words that name its moves. Two kinds at once are rare.
_BY_WORDS, _TWO_KINDS = {1: 4.0, 2: 1.5}, 0.03
_WHOLE_MOVE, _SIZED = 0.2, 0.5
_CONDITIONAL, _FLAG, _BOUNDS = 0.25, 0.2, 8
_GAMES, _OFTEN = 256, 200  # of random play; and the decisions in those that are enough to judge a kind of move by


class Vocabulary:
    """Number 0 of the moves is no rule, and number 0 of the conditions always holds."""

    def __init__(self, game: Game) -> None:
        self.starts = [PERFECT, *pools.styles(game, "train")][: 1 << START_BITS]
        weights = _weighted_kinds(game)
        self.kinds: list[tuple[str, ...]] = [(), *weights]
        self.moves = np.array([Rule(kinds).moves(game) for kinds in self.kinds], np.int64)
        self.kind_priors = np.array([0, *weights.values()]) / sum(weights.values())
        conditions = _weighted_conditions(game)
        self.conditions: list[Condition | None] = [None, *conditions]
        shares = np.array(list(conditions.values())) / sum(conditions.values())
        self.condition_priors = np.append(1 - _CONDITIONAL, _CONDITIONAL * shares)
        self.is_simple = np.array([len(kinds) == 1 for kinds in self.kinds])

    def rule(self, number: int) -> Rule:
        return Rule(self.kinds[number & LAST_PART], self.conditions[number >> PART_BITS])

    def draw(self, count: int, random: np.random.Generator) -> tuple[Rule, ...]:
        """A habit of this many rules, each about other moves than the rest."""
        kinds = random.choice(len(self.kinds), min(count, len(self.kinds) - 1), replace=False, p=self.kind_priors)
        conditions = random.choice(len(self.conditions), len(kinds), p=self.condition_priors)
        return tuple(map(self.rule, (kinds | conditions << PART_BITS).tolist()))

    def holding(self, game: Game, observations: Array) -> Array:
        """By decision, the conditions that hold, as words of bits. `game` may have other rules than ours."""
        by_value = _conditions_by_value(self, game)
        return np.bitwise_or.reduce(by_value[np.arange(len(by_value)), observations], axis=1)  # type: ignore[no-any-return]


@lru_cache(maxsize=8)
def _conditions_by_value(vocabulary: Vocabulary, game: Game) -> Array:
    """By number of the observation and its value: the conditions on that number which hold."""
    names = game.observation_names
    values = np.arange(1 + max(field.most for field in game.fields))[:, None].repeat(len(names), axis=1)
    holds = np.zeros((len(names), len(values), LAST_PART + 1), bool)
    holds[:, :, 0] = True
    for i, condition in enumerate(vocabulary.conditions):
        if condition and condition.number in names:
            holds[names.index(condition.number), :, i] = condition.holds(game, values)
    return np.packbits(holds, axis=2, bitorder="little").view("<i8")


vocabulary_of = lru_cache(maxsize=8)(Vocabulary)


def _weighted_kinds(game: Game) -> dict[tuple[str, ...], float]:
    """One name for each distinct set of moves, as far as a rule about them could say anything new."""
    weights: dict[int, tuple[tuple[str, ...], float]] = {}
    legal = _legal_in_random_play(game)
    for kind, bits in kinds_of_move(game.action_names).items():
        words, offered = kind.split(), legal[legal & bits != 0]
        weight = _BY_WORDS.get(len(words), _WHOLE_MOVE) * (_SIZED if words[-1].isdecimal() else 1)
        is_forced = len(offered) >= _OFTEN and not (offered & ~bits).any()  # as "take" is, in a phase of its own
        if not is_forced:
            weights.setdefault(bits, ((kind,), weight))
    common = [(bits, kinds, legal & bits != 0) for bits, (kinds, weight) in weights.items() if weight > 1]
    for (bits, kinds, offered), (other_bits, other_kinds, other_offered) in combinations(common, 2):
        # Two kinds that are never legal together are just two rules.
        if (offered & other_offered).any() or min(offered.sum(), other_offered.sum()) < _OFTEN:
            weights.setdefault(bits | other_bits, (kinds + other_kinds, _TWO_KINDS))
    return dict(sorted(weights.values(), key=lambda each: -each[1])[:LAST_PART])


def _legal_in_random_play(game: Game) -> Array:
    """The legal moves of each decision, as bits."""
    games, random, found = Games.dealt(game, np.arange(_GAMES)), np.random.default_rng(0), []
    while len(games.live):
        found.append(games.legal[games.live])
        masks = masks_of(found[-1], len(game.action_names))
        games.play((masks * random.random(masks.shape)).argmax(axis=1))
    return np.concatenate(found)


def _weighted_conditions(game: Game) -> dict[Condition, float]:
    """Each number of the observation is as likely as the next, however many bounds it has."""
    weights: dict[Condition, float] = {}
    for field in game.fields[1:]:
        bounds = range(1, field.most + 1, max(1, field.most // _BOUNDS))
        for bound in bounds:
            weight = (_FLAG if field.limit == 1 else 1) / len(bounds)
            weights |= {Condition(field.name, True, bound): weight, Condition(field.name, False, bound - 1): weight}
    return dict(sorted(weights.items(), key=lambda each: -each[1])[:LAST_PART])


def code_of(start: int, rules: tuple[int, ...]) -> int:
    return start | sum(rule << START_BITS + RULE_BITS * place for place, rule in enumerate(rules))


def parts_of(code: int) -> tuple[int, tuple[int, ...]]:
    """The inverse of `code_of`."""
    rules = (code >> START_BITS + RULE_BITS * place & (1 << RULE_BITS) - 1 for place in range(LONGEST))
    return code & (1 << START_BITS) - 1, tuple(filter(None, rules))
