"""The kinds of partner that `adaptive` knows, and the best response to a table of each."""

import threading
import weakref
from functools import cached_property

import numpy as np

from hm_envs.agents import pools
from hm_envs.agents.on_graph import Habit, seated
from hm_envs.agents.pickers import Perfect, Picker, Random, Style
from hm_envs.games.core import Array
from hm_envs.games.game import Game
from hm_envs.solver.graph import Layer, Play
from hm_envs.solver.solved import report, solved

_SLIPS = (0.02, 0.1, 0.25, 0.5, 0.75)  # how often a partner without habits plays at random
_HABITS = ((0.9, 0.02), (0.55, 0.3))  # how often a partner keeps to a style, and plays perfectly; the rest are slips


class Kinds:
    def __init__(self, game: Game) -> None:
        self.game, self.solved = game, solved(game)
        styles = pools.styles(game, "train")
        self._pickers: list[Picker] = [Random(game), Perfect(game), *(Style(game, style) for style in styles)]
        random, perfect, *styled = np.eye(len(self._pickers))
        noisy = [slips * random + (1 - slips) * perfect for slips in _SLIPS]
        habits = [own * style + good * perfect + (1 - own - good) * random for style in styled for own, good in _HABITS]
        self._shares = np.array(noisy + habits)  # how often each kind plays as each picker
        self.names = [f"noisy:{slips}" for slips in _SLIPS]
        self.names += [f"{style}{skill}" for style in styles for skill in ("", "-coached")]
        self.prior = np.array([0.5 / len(noisy)] * len(noisy) + [0.5 / len(habits)] * len(habits))

    def chances(self, rows: Array, actions: Array) -> Array:
        """By move and kind: the probability that such a partner would have made it."""
        picks = np.array([picker.pick(rows) for picker in self._pickers])
        return ((picks >> actions & 1) / np.bitwise_count(picks)).T @ self._shares.T  # type: ignore[no-any-return]

    def action_shares(self, seat: int, position: int) -> Array:
        """By kind and action: what the seat then wins at best, relative to its ceiling beside that kind."""
        at, graph = np.array([position]), self.solved.graph
        return np.concatenate([graph.action_values(at, values) for values in self._responses[seat]])

    @cached_property
    def _responses(self) -> Array:
        game, graph = self.game, self.solved.graph
        decisions = [layer for layer in graph.layers if layer.chances is None]
        # A seat looks only at the positions that its own moves lead to. The rest stay zero, and take no memory.
        responses = np.zeros((game.players, len(self._shares), len(graph)), np.float32)
        needed = np.zeros((game.players, len(graph)), bool)
        for layer in decisions:
            needed[layer.seat(game), layer.children] = True
        habits = [Habit(picker, game, graph) for picker in self._pickers]
        for kind, shares in enumerate(self._shares):
            report("preparing adaptive's responses", kind / len(self._shares))
            partner = _blended(
                [(share, habit) for share, habit in zip(shares, habits, strict=True) if share], decisions
            )
            for seat in range(game.players):
                values = graph.values(seated(game, seat, None, [partner]))
                # In shares, or else weak partners would count for nothing, however likely.
                np.divide(values, graph.over_deals(values) or 1, out=responses[seat, kind], where=needed[seat])
        return responses

    def __reduce__(self) -> tuple[object, ...]:
        return kinds_for, (self.game,)

    def __deepcopy__(self, _: object) -> "Kinds":
        return self


def _blended(parts: list[tuple[float, Habit]], layers: list[Layer]) -> Play:
    weights = {layer: np.add.reduce([share * habit(layer) for share, habit in parts]) for layer in layers}
    return lambda layer, _: weights[layer]


_in_use: weakref.WeakValueDictionary[Game, Kinds] = weakref.WeakValueDictionary()
_guard = threading.Lock()


def kinds_for(game: Game) -> Kinds:
    """Shared by all the seats that play this game."""
    fresh = _in_use.get(game) or Kinds(game)
    with _guard:
        return _in_use.setdefault(game, fresh)
