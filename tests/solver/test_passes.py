"""The two passes: they agree with each other, and columns, blocks and the cache change no figure."""

import numpy as np
import pytest
from advice_support import Pedant
from released import TIGHT

import hm_envs
from hm_envs.engine.core import masks_of
from hm_envs.evaluation import exact
from hm_envs.solver import graph as graphs
from hm_envs.solver.passes import backward, dealt, forward
from hm_envs.solver.plays import Weights, mixture
from hm_envs.solver.region import Region
from hm_envs.solver.seating import Seating, seated_values
from hm_envs.solver.solved import Solved, solved


@pytest.fixture
def game(name):
    return hm_envs.make_game(name, 3, TIGHT[name])


def slipping(graph, slips):
    return lambda block: mixture(graph, block, slips, [(1 - slips, graph.best[block.span])])


def test_both_passes_give_each_column_its_own_win_rate(game):
    graph, rates = solved(game).graph, [0.1, 0.3, 0.5]

    def plays(block, _):
        return [Weights(np.arange(3), np.array([slipping(graph, slips)(block) for slips in rates]))]

    expected = [hm_envs.solve(game).score(f"noisy:{slips}").win_probability for slips in rates]
    assert expected[0] > expected[1] > expected[2] > 0
    assert [graph.over_deals(values) for values in backward(graph, 3, plays)] == pytest.approx(expected, rel=1e-12)
    assert forward(graph, dealt(graph, np.ones(3)), plays).wins == pytest.approx(expected, rel=1e-12)


def test_a_hundred_best_responses_in_one_pass_are_those_of_a_pass_each(game):
    graph = solved(game).graph
    seatings = [Seating(i % 3, [slipping(graph, i / 100)], advice=i % 2) for i in range(100)]
    together = seated_values(game, graph, seatings, 0.7)
    for i in (0, 25, 50, 99):
        ceiling = hm_envs.solve(game).ceiling(f"noisy:{i / 100}", i % 3, advice=i % 2)
        assert graph.over_deals(together[i][-1]) == pytest.approx(ceiling, rel=1e-12)


def test_a_region_has_the_graphs_values(game):
    graph = solved(game).graph
    region = Region(graph, graph.layers[2].span.start + np.arange(1))
    assert 2 < len(region) < len(graph)
    seating = Seating(1, [lambda block: block.by_edge(0.9 / block.sizes)], advice=1)
    (whole,), (part,) = (seated_values(game, each, [seating], 0.7) for each in (graph, region))
    assert np.array_equal(part, whole[:, region.positions])


def test_a_blocks_hopeful_moves_are_its_edges(game):
    for block in (block for layer in solved(game).graph.layers if layer.chances is None for block in layer.blocks):
        assert np.array_equal(masks_of(block.hopeful, len(game.action_names)).nonzero()[1], block.actions)


@pytest.mark.parametrize("agent", ["teammate", Pedant])
@pytest.mark.filterwarnings("ignore::hm_envs.RulesWarning")
def test_small_blocks_in_threads_give_the_same_score(game, agent, monkeypatch):
    whole = hm_envs.solve(game).score(agent, "noisy:0.4", advice=1)
    monkeypatch.setattr(graphs, "_BLOCK", max(map(len, solved(game).graph.layers)) // 3)
    monkeypatch.setattr("hm_envs.solver.passes.threads", lambda: 3)
    monkeypatch.setattr("hm_envs.evaluation.solution.solved", Solved)  # whose layers are not in blocks yet
    split = hm_envs.solve(game).score(agent, "noisy:0.4", advice=1)
    for figure in ("win_probability", "ceiling", "pace", "advice_spent"):
        assert getattr(split, figure) == pytest.approx(getattr(whole, figure), rel=1e-12)
    assert [each.loss for each in split.mistakes] == pytest.approx([each.loss for each in whole.mistakes])


def test_ceilings_are_worked_out_once_and_anew_for_a_partner_who_moves_otherwise(game, tmp_path, monkeypatch):
    monkeypatch.setenv("HM_ENVS_CACHE", str(tmp_path))
    passes = []
    monkeypatch.setattr(exact, "seated_values", lambda *a, **k: passes.append(1) or seated_values(*a, **k))
    solution = hm_envs.solve(game)
    first = solution.ceiling("style:hasty")
    assert (solution.ceiling("style:hasty"), len(passes)) == (first, 1)
    monkeypatch.setattr(type(game), "style_picks", lambda self, _, rows: self.legal(rows))
    assert solution.ceiling("style:hasty") == pytest.approx(solution.ceiling("random")) != first
