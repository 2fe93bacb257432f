"""What a player model sees of each legal move. Features of moves, unlike positions, carry over to other rules."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hm_envs.agents import pools
from hm_envs.agents.partners.per_game import PerGame
from hm_envs.engine.core import PROGRESS, TURN, Array, count_bits, kernel
from hm_envs.engine.game import Game
from hm_envs.solver import budget, kernels
from hm_envs.solver.kernels import EMPTY, WIN
from hm_envs.solver.passes import FIRST, backward
from hm_envs.solver.plays import slipping

UNIT = 16  # a feature of 1, since they are kept as int8
KEEPS_WIN = 0  # the first feature
_SOLVER = ("keeps the win", "keeps a chance", "is perfect", "costs time", "leaves room for slips", "makes progress")
_BY_VERB = ("", " late", " with time to spare", " the most", " more", " becomes possible")
_SLIPS = 0.25  # of the table whose values say how much room a move leaves


class Choices(NamedTuple):
    """Some decisions. All but `sizes` have an entry for each legal move, decision after decision."""

    sizes: Array
    moves: Array
    features: Array
    perfect: Array  # its probability under perfect play
    children: Array  # the position that it leads to, or EMPTY
    kept: Array  # whether the habit's rules leave it

    @property
    def owners(self) -> Array:
        return np.arange(len(self.sizes)).repeat(self.sizes)

    @classmethod
    def joined(cls, parts: Iterable["Choices"]) -> "Choices":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def kept_to(self, picks: Array) -> "Choices":
        """With a habit that leaves these moves of each decision."""
        return self._replace(kept=picks.repeat(self.sizes) >> self.moves & 1 == 1)

    def where(self, marked: Array) -> "Choices":
        """The decisions that are marked."""
        entries = marked.repeat(self.sizes)
        return Choices(self.sizes[marked], *(each[entries] for each in self[1:]))


class MoveFeatures(PerGame):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._styles = pools.styles(game, "train")
        words = [name.split() for name in game.action_names]
        verbs = list(dict.fromkeys(own[0] for own in words))
        # A word after a 0, as in "0 stone", names what the move lacks.
        kinds = [re.findall(r"(?<!\b0) ([^\W\d]+)", name) for name in game.action_names]
        nouns = list(dict.fromkeys((own[0], kind) for own, its in zip(words, kinds, strict=True) for kind in its))
        self._verbs = np.array([verbs.index(own[0]) for own in words])
        self._amounts = np.array([sum(int(word) for word in own if word.isdecimal()) for own in words])
        self._verb_bits = (self._verbs == np.arange(len(verbs))[:, None]) @ (1 << np.arange(len(words)))
        self._nouns = np.array(
            [[own[0] == verb and noun in its for verb, noun in nouns] for own, its in zip(words, kinds, strict=True)],
            bool,
        ).reshape(len(words), -1)
        self._counts = np.array([i for i, field in enumerate(game.fields) if i and field.limit > 1], np.int64)
        counts = [game.fields[i].name for i in self._counts]
        self.names = [*_SOLVER, "is one of many alike", *(f"is style:{style}" for style in self._styles)]
        self.names += [verb + how for verb in verbs for how in _BY_VERB]
        self.names += [f"{verb} {noun}{when}" for verb, noun in nouns for when in ("", " late")]
        self.names += [f"raises {name}{when}" for name in counts for when in ("", " late", " from high")]
        self._sized = np.flatnonzero(self._amounts)  # a verb and a noun say all there is of the other moves
        self.names += [f"is {game.action_names[action]}" for action in self._sized]
        graph = self.solved.graph
        (self._room,) = backward(graph, 1, lambda block, _: [slipping(graph, block, FIRST, _SLIPS)])
        budget.hold(game, self, self._room.nbytes)

    def of(self, rows: Array) -> Choices:
        game, graph = self.game, self.solved.graph
        rows, legal = np.ascontiguousarray(rows), game.legal(rows)
        sizes = np.bitwise_count(legal).astype(np.int64)
        moves, owners = np.empty((2, sizes.sum()), np.int64)
        kernels.list_moves(legal, moves, owners)
        after = rows.take(owners, axis=0)
        game.apply(after, moves)
        children = graph.find(after)
        picks = np.array([self.solved.best(rows), *(game.style_picks(style, rows) for style in self._styles)])
        finishes = np.where(children == WIN, game.finishes(rows).repeat(sizes), graph.finish[children])
        values = np.array([graph.win[children], self._room[children], game.deadline - finishes]) * (children != EMPTY)
        progress = game.status(after)[PROGRESS] - game.status(rows)[PROGRESS].repeat(sizes)
        late = 2 * rows[:, TURN] / game.key_sizes[TURN] - 1
        features, perfect = np.zeros((len(moves), len(self.names)), np.int8), np.empty(len(moves), np.float32)
        tables = (self._verbs, self._amounts, self._verb_bits, self._nouns, self._counts)
        before = (sizes, legal, picks, late, game.observe(rows))
        _describe(*tables, *before, moves, values, progress, game.legal(after), game.observe(after), features, perfect)
        named = np.flatnonzero(self._amounts[moves])
        features[named, self._sized.searchsorted(moves[named]) - len(self._sized)] = UNIT
        return Choices(
            sizes, moves.astype(np.int8), features, perfect, children.astype(np.int32), np.ones(len(moves), bool)
        )


@kernel
def _describe(
    verbs: Array,
    amounts: Array,
    verb_bits: Array,
    nouns: Array,
    counts: Array,
    sizes: Array,
    legal: Array,
    picks: Array,
    late: Array,
    seen: Array,
    moves: Array,
    values: Array,
    progress: Array,
    next_legal: Array,
    next_seen: Array,
    features: Array,
    perfect: Array,
) -> None:
    """In the order of the names. `values` has each move's win probability, room for slips, and time to spare."""
    start = 0
    for i in range(len(sizes)):
        win = room = 1e-300
        spare = 0.0
        for e in range(start, start + sizes[i]):
            win, room, spare = max(win, values[0, e]), max(room, values[1, e]), max(spare, values[2, e])
        for e in range(start, start + sizes[i]):
            move, own = moves[e], features[e]
            verb, most = verbs[move], 0
            for other in range(start, start + sizes[i]):
                most = max(most, amounts[moves[other]] * (verbs[moves[other]] == verb))
            perfect[e] = (picks[0, i] >> move & 1) / count_bits(picks[0, i])
            own[0], own[1], own[2] = UNIT * values[0, e] / win, UNIT * (values[0, e] > 0), UNIT * (perfect[e] > 0)
            own[3] = UNIT * min(spare - values[2, e], 2.0) * (values[0, e] > 0) / 2
            own[4], own[5] = UNIT * values[1, e] / room, UNIT * min(max(progress[e], -2), 2) // 2
            own[6], at = UNIT * np.log(count_bits(legal[i] & verb_bits[verb])) / 2, 7
            for style in range(1, len(picks)):
                own[at], at = UNIT * (picks[style, i] >> move & 1), at + 1
            for other in range(len(verb_bits)):
                if other == verb:
                    own[at], own[at + 1], own[at + 2] = UNIT, UNIT * late[i], UNIT * min(spare, 3.0) / 3
                    own[at + 3] = UNIT * (0 < most == amounts[move])
                    own[at + 4] = UNIT * max(amounts[move] - most, -8) // 2
                own[at + 5], at = UNIT * (next_legal[e] & verb_bits[other] != 0), at + 6
            for noun in range(nouns.shape[1]):
                own[at], own[at + 1], at = UNIT * nouns[move, noun], UNIT * late[i] * nouns[move, noun], at + 2
            for field in counts:
                rise = min(max(next_seen[e, field] - seen[i, field], -4), 4) * UNIT // 3
                own[at], own[at + 1] = rise, rise * late[i]
                own[at + 2], at = rise * (min(seen[i, field] + next_seen[e, field], 12) - 4) // 6, at + 3
        start += sizes[i]
