"""The part of a graph that can follow from some positions, such as one deal."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from hm_envs.engine.core import Array
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.kernels import WIN
from hm_envs.solver.passes import FIRST, forward
from hm_envs.solver.plays import Weights


class Region:
    """Its positions have numbers of their own, in the graph's order, so a pass over it costs only its own size."""

    def __init__(self, graph: Graph, roots: Array) -> None:
        self.graph = graph
        reach = np.zeros((1, len(graph)))
        reach[0, roots] = reach[0, WIN] = 1
        forward(graph, reach, lambda block, _: [Weights(FIRST, np.ones(len(block.children)))], threaded=False)
        self.positions = np.flatnonzero(reach).astype(np.int32)  # their numbers in the graph
        self.roots = self.positions.searchsorted(roots)

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def layers(self) -> list[Layer]:
        numbers, layers = np.zeros(len(self.graph), np.int32), []
        numbers[self.positions] = np.arange(len(self))
        for layer in self.graph.layers:
            span = slice(*self.positions.searchsorted(np.array([layer.span.start, layer.span.stop], np.int32)).tolist())
            if len(own := self.positions[span] - layer.span.start):
                edges, owners = layer.edges_of(own)
                ends, children = np.bincount(owners).cumsum(dtype=np.int32), numbers[layer.children[edges]]
                actions, chances = layer.actions[edges], None if layer.chances is None else layer.chances[edges]
                layers.append(replace(layer, span=span, ends=ends, children=children, actions=actions, chances=chances))
        return layers
