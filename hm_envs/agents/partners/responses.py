"""The best responses to tables of players, worked out for the positions that are asked about, and kept."""

import threading
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from hm_envs.agents.interface import HEED
from hm_envs.agents.partners.move_features import MoveFeatures
from hm_envs.agents.partners.per_game import PerGame
from hm_envs.agents.partners.player import Block, Player
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.solver import budget
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.kernels import EMPTY
from hm_envs.solver.pauses import pause
from hm_envs.solver.ram import GIB, memory_limit
from hm_envs.solver.region import Region
from hm_envs.solver.seating import Seating, seated_values

Table = tuple[Player, ...]  # the partners, clockwise. One player stands for all
_KEPT_SHARE, _KEPT_GRAPHS = 0.25, 200  # responses are kept up to this part of the budget, or this many whole ones
_PASS_BYTES = 96 << 20  # of one pass's values
_CLAIMED_FROM = 1 / 64  # of the budget. Less is not worth waiting for
_REGIONS = 6  # that are kept for each table
_WHOLE_AT_LEAST = 32  # responses over the whole graph have to fit, for any to be worked out
_BLOCKS_KEPT = 4  # enough for the threads of a pass


class _Response(NamedTuple):
    positions: Array  # those that the seat's choices lead to, in order
    values: Array  # by advice left and position


class _Answer:
    """The values of some decisions' moves, as responses fill them in."""

    def __init__(self, children: Array, advice: int) -> None:
        self._children, self.missing = children, np.arange(len(children))
        self.values = np.zeros((advice + 1, *children.shape), np.float32)

    def fill(self, response: _Response) -> None:
        if len(children := self._children[self.missing]):
            places = response.positions.searchsorted(children).clip(max=len(response.positions) - 1)
            known = response.positions[places] == children
            covered = (known | (children == EMPTY)).all(axis=1)
            self.values[:, self.missing[covered]] = response.values[:, places[covered]] * known[covered]
            self.missing = self.missing[~covered]


class _Blocks:
    """A region or a graph, which keeps some of its blocks' situations for the next table."""

    def __init__(self, game: Game, graph: Graph | Region, kept: int | None) -> None:
        self.graph, self._block = graph, lru_cache(kept)(partial(Block, game, graph))

    def weights(self, player: Player, layer: Layer) -> Array:
        return player.weights(self._block(layer))


class Responses(PerGame):
    """A value depends only on the table, the seat and the position. So what is kept changes the speed alone."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._graph = self.solved.graph
        room = min(_KEPT_SHARE * memory_limit() * GIB, _KEPT_GRAPHS * 4 * len(self._graph) + (1 << 20))
        self._kept: LRUCache[tuple[Table, int, int], list[_Response]] = LRUCache(room, _size)
        self._spent = Counter[tuple[Table, int, int]]()  # the positions worked out for each
        self._featured: _Blocks | None = None
        self._features: MoveFeatures | None = None  # held, so that its blocks share it
        self._lock = threading.Lock()

    def move_values(self, seat: int, advice: int, positions: Array, asked: Mapping[Table, Array]) -> dict[Table, Array]:
        """For each table, the seat's best chance: by advice left, the positions `asked` about, and action."""
        children = self._graph.children_of(positions)
        answers = {table: _Answer(children[own], advice) for table, own in asked.items()}
        with self._lock:
            # Tables that lack the same positions share a pass.
            by_roots: dict[tuple[bytes, bool], list[Table]] = defaultdict(list)
            for table, answer in answers.items():
                for response in self._kept.get((table, seat, advice), ()):
                    answer.fill(response)
                if len(answer.missing):
                    roots = np.unique(positions[asked[table][answer.missing]]).astype(np.int64)
                    whole = self._is_common(table, seat, advice)
                    by_roots[b"" if whole else roots.tobytes(), _has_liking(table)].append(table)
            several_likings = sum(map(_has_liking, asked)) > 1
            for (key, liking), tables in by_roots.items():
                roots = np.frombuffer(key, np.int64)
                blocks = self._with_features(roots, several_likings) if liking else self._blocks(roots, advice)
                for table, response in zip(tables, self._respond(blocks, tables, seat, advice), strict=True):
                    answers[table].fill(response)
                    self._keep((table, seat, advice), response, len(blocks.graph))
        return {table: answer.values for table, answer in answers.items()}

    def _can_keep_whole(self, advice: int) -> bool:
        return bool(4 * (advice + 1) * len(self._graph) < self._kept.maxsize / _WHOLE_AT_LEAST)

    def _is_common(self, table: Table, seat: int, advice: int) -> bool:
        """Whether its regions have cost as much as the whole graph would."""
        costly = self._spent[table, seat, advice] >= len(self._graph)
        return costly and not _has_liking(table) and self._can_keep_whole(advice)

    def _blocks(self, roots: Array, advice: int) -> _Blocks:
        """With no roots, the whole graph. A region that is most of it would cost more to set up than it saves."""
        region = Region(self._graph, roots) if len(roots) else None
        if region is None or (len(region) > len(self._graph) / 2 and self._can_keep_whole(advice)):
            return _Blocks(self.game, self._graph, _BLOCKS_KEPT)
        return _Blocks(self.game, region, _BLOCKS_KEPT)

    def _with_features(self, roots: Array, for_many_games: bool) -> _Blocks:
        """The features of moves take seconds, so their region is kept."""
        game, graph = self.game, self._graph
        if not (self._featured and np.isin(roots, _numbers(self._featured.graph), kind="table").all()):
            self._featured, self._features = None, MoveFeatures.shared(game)
            split_by_deal = game.deal_keys and len(graph.starts) > 1
            if for_many_games and not split_by_deal:
                roots = np.append(roots, graph.roots[graph.roots != EMPTY])
            region = Region(graph, roots)
            size = int(region.choices.sum()) * (len(self._features.names) + 16) + 128 * len(region)
            with _claimed(size):
                self._featured = _Blocks(game, region, None)
            budget.hold(game, self._featured, size)
        return self._featured

    def _respond(self, blocks: _Blocks, tables: Sequence[Table], seat: int, advice: int) -> list[_Response]:
        game, graph = self.game, blocks.graph
        # A silent seat looks only at the positions that its own moves lead to.
        needed = np.full(len(graph), advice > 0)
        for layer in graph.layers if not advice else ():
            if layer.chances is None and layer.seat(game) == seat:
                needed[layer.children] = True
        places = np.flatnonzero(needed)
        positions = _numbers(graph)[places]
        partners = {player: partial(blocks.weights, player) for player in chain(*tables)}
        seatings = [Seating(seat, [partners[player] for player in table], advice) for table in tables]
        each = 8 * (advice + 1) * len(graph)
        at_once, responses = max(1, _PASS_BYTES // each), []
        with _claimed(each * min(at_once, len(tables)) + 4 * (advice + 1) * len(places) * len(tables)):
            for first in range(0, len(tables), at_once):
                pause()
                for values in seated_values(game, graph, seatings[first : first + at_once], HEED):
                    responses.append(_Response(positions, values.take(places, axis=1).astype(np.float32)))
        return responses

    def _keep(self, key: tuple[Table, int, int], response: _Response, cost: int) -> None:
        if len(self._spent) > 100_000:
            self._spent.clear()
        self._spent[key] += cost
        earlier = [] if cost == len(self._graph) else self._kept.get(key, [])[: _REGIONS - 1]
        if _size(responses := [response, *earlier]) <= self._kept.maxsize:
            budget.hold(self.game, response.values, response.values.nbytes)
            self._kept[key] = responses


def _size(responses: list[_Response]) -> int:
    """The positions are mostly shared between tables."""
    return sum(response.values.nbytes + response.positions.nbytes // 4 + 1000 for response in responses)


def _has_liking(table: Table) -> bool:
    return any(player.liking for player in table)


def _numbers(graph: Graph | Region) -> Array:
    return graph.positions if isinstance(graph, Region) else np.arange(len(graph), dtype=np.int32)


def _claimed(size: int) -> AbstractContextManager[object]:
    with ExitStack() as stack:
        is_large = size >= _CLAIMED_FROM * memory_limit() * GIB
        if is_large and not (claim := stack.enter_context(budget.claiming())).grow(size):
            raise claim.refusal(f"adaptive's responses take {size >> 20:,} MiB")
        return stack.pop_all()
