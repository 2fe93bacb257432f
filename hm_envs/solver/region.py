"""The part of a graph that can follow from some positions, such as one deal."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from hm_envs.engine.core import Array, count_bits, inner, kernel
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.kernels import WIN


class Region:
    """Its positions have numbers of their own, in the graph's order, so a pass over it costs only its own size."""

    def __init__(self, graph: Graph, roots: Array) -> None:
        self.graph = graph
        reached = np.zeros(-(-len(graph) // 64) * 64, bool)
        reached[roots] = reached[WIN] = True
        self._parts: list[tuple[Layer, Array, int]] = []  # a layer, its reached positions, and their count of edges
        for layer in (layer for layer in graph.layers if layer.span.stop > roots.min()):
            if len(own := np.flatnonzero(reached[layer.span])):
                self._parts.append((layer, own, _reach_children(layer.ends, layer.children, own, reached)))
        numbers = (layer.span.start + own for layer, own, _ in self._parts)
        self.positions = np.concatenate([[WIN], *numbers], dtype=np.int32)  # in the graph
        self.best, self.choices = graph.best[self.positions], graph.choices[self.positions]
        self._reached = np.packbits(reached, bitorder="little").view("<i8")

    @cached_property
    def layers(self) -> list[Layer]:
        in_word = np.bitwise_count(self._reached.view(np.uint64))
        before_word = np.cumsum(in_word, dtype=np.int32) - in_word
        layers, first = [], WIN + 1
        for layer, own, count in self._parts:
            ends, edges, children = (np.empty(size, np.int32) for size in (len(own), count, count))
            _renumber(layer.ends, layer.children, own, self._reached, before_word, ends, edges, children)
            chances = None if layer.chances is None else layer.chances.take(edges)
            span, actions = slice(first, first + len(own)), layer.actions.take(edges)
            layers.append(replace(layer, span=span, ends=ends, children=children, actions=actions, chances=chances))
            first = span.stop
        return layers

    def __len__(self) -> int:
        return len(self.positions)

    def rows(self, positions: Array | slice) -> Array:
        return self.graph.rows(self.positions[positions])


@inner
def _first_edge(ends: Array, i: int) -> int:
    return ends[i - 1] if i else 0


@kernel
def _reach_children(ends: Array, children: Array, own: Array, reached: Array) -> int:
    """Returns how many edges lead from the `own` positions of a layer."""
    count = 0
    for i in own:
        for e in range(_first_edge(ends, i), ends[i]):
            reached[np.uint32(children[np.uint32(e)])] = True
        count += ends[i] - _first_edge(ends, i)
    return count


@kernel
def _renumber(
    ends: Array, children: Array, own: Array, words: Array, before: Array, new_ends: Array, edges: Array, new: Array
) -> None:
    """A position's new number is how many reached ones come before it. `words` has those as bits."""
    count = np.uint32(0)
    for k in range(len(own)):
        for e in range(_first_edge(ends, own[k]), ends[own[k]]):
            child = np.uint32(children[np.uint32(e)])
            earlier = words[child >> 6] & ~(-1 << np.int64(child & 63))
            edges[count], new[count] = e, before[child >> 6] + count_bits(earlier)
            count += np.uint32(1)
        new_ends[k] = count
