"""The cards of a game that isn't beside the printed one. A seed deals what it deals in the environments."""

import numpy as np

from hm_envs.games.core import DEALER, FIRST_DECK, STREAMS, next_bits, reseed
from hm_envs.table.events import Draw
from hm_envs.table.history import History


def next_draw(history: History) -> str:
    """It depends only on the seed and on that deck's earlier cards, so neither play nor a take-back reshuffles."""
    chances = history.state.chance_outcomes()
    # A deck is known by the kinds that it holds.
    decks: list[set[str]] = []
    order = []
    for kinds in (*(step.possible for step in history.steps if isinstance(step.event, Draw)), chances.keys()):
        deck = next((i for i, known in enumerate(decks) if not known.isdisjoint(kinds)), len(decks))
        decks[deck : deck + 1] = [set(kinds).union(*decks[deck : deck + 1])]
        order.append(deck)
    streams = np.zeros(STREAMS, np.uint64)
    streams[DEALER] = history.setup.seed
    reseed(streams)
    for _ in range(order.count(order[-1])):
        bits = int(next_bits(streams, min(FIRST_DECK + order[-1], STREAMS - 1)))
    place = np.cumsum(list(chances.values())).searchsorted((bits >> 16) / (1 << 48), side="right")
    return list(chances)[min(int(place), len(chances) - 1)]
