"""The entries that are scored exactly, as weights on the solver's graph. Those are kept from table to table."""

import time
import warnings
from weakref import WeakKeyDictionary

import numpy as np

from hm_envs.agents.tabular import TabularPolicy
from hm_envs.benchmark.entries import Entry
from hm_envs.engine.game import Game
from hm_envs.evaluation.advising import TabularAdviser
from hm_envs.evaluation.exact import Evaluator
from hm_envs.solver.graph import Graph

_SLOW_SECONDS = 180  # to answer for every position, beyond which the user is warned


class Tabulated:
    def __init__(self, warns: bool) -> None:
        self._warns = warns
        self._policies: WeakKeyDictionary[Entry, dict[int | None, TabularPolicy]] = WeakKeyDictionary()
        self._advisers: dict[tuple[Entry, Game], TabularAdviser] = {}

    def policy(self, entry: Entry, game: Game, graph: Graph, advice: int = 0) -> TabularPolicy:
        agent, by_count = entry.at(game), self._policies.setdefault(entry, {})
        is_first, count = not by_count, game.players if agent.counts_players else None
        if count not in by_count or by_count[count].graph is not graph:
            by_count[count] = TabularPolicy(agent, game, graph, keep=True)
        if is_first and self._warns and not agent.is_ours:
            _warn_if_slow(entry.name, by_count[count], advice if agent.advises else 0)
        return by_count[count]

    def adviser(self, entry: Entry, evaluator: Evaluator) -> TabularAdviser:
        game, pieces = evaluator.game, evaluator.advice.pieces
        own = self.policy(entry, game, evaluator.graph, pieces)
        if not pieces:
            return evaluator.adviser(own)
        if (entry, game) not in self._advisers:
            self._advisers[entry, game] = evaluator.adviser(own)
        return self._advisers[entry, game]


def _warn_if_slow(name: str, policy: TabularPolicy, advice: int) -> None:
    """It times ever larger batches of opening positions, so that neither a slow start nor a call's overhead decides."""
    graph, rates = policy.graph, []
    # One that advises is asked about each proposal with each amount of advice left.
    questions = len(graph) * (1 + advice * (1 + (policy.game.players - 1) * float(graph.choices.mean())))
    for size in (1, 16, 256, 4096):
        began = time.perf_counter()
        policy.probabilities(graph.starts[np.arange(size) % len(graph.starts)])
        rates.append((seconds := time.perf_counter() - began) / size)
        if (whole := min(rates) * questions) < _SLOW_SECONDS or (size > 1 and seconds > 0.5):
            break
    if whole > _SLOW_SECONDS:
        warnings.warn(
            f"{name} may take {whole / 60:,.0f} minutes to answer for every position. For seeded games "
            "instead, use the method sampled, or give a partner act() in place of probabilities()",
            stacklevel=3,
        )
