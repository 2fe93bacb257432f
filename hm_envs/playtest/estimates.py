"""What `search` expects of each move, and the hints, advice and reasons that rest on that.

They stand in for the solver's where rules are too large for it. Each says that it is an estimate, and none calls a win
certain or impossible.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hm_envs.agents.search.agent import Search
from hm_envs.engine.game import Game
from hm_envs.engine.state import State

CLEAR = 0.03  # a smaller gap between two moves, in their chances or their progress, may be the search's own luck


class Outlook(NamedTuple):
    win: float
    progress: float  # at the end of the game
    by_line: bool  # no chance is left, so `win` only says whether a winning line was found


def outlooks(state: State) -> Mapping[str, Outlook]:
    """Each legal move at a decision, the best first."""
    return _outlooks(state.game, state.row.tobytes())


@lru_cache(maxsize=1024)  # an AI asks to object and again to say why, and a review asks once more
def _outlooks(game: Game, row: bytes) -> dict[str, Outlook]:
    rows = np.frombuffer(row, np.int8)[None].copy()
    win, progress, worth, by_line = (each[0] for each in Search(game).estimates(rows))
    actions = sorted(np.flatnonzero(game.masks(rows)[0]), key=lambda action: -worth[action])
    return {game.action_names[i]: Outlook(float(win[i]), float(progress[i]), bool(by_line)) for i in actions}


def about(win: float) -> str:
    return "under 1%" if win < 0.01 else "over 99%" if win > 0.99 else f"about {win:.0%}"


def _worth(outlook: Outlook, best: Outlook) -> str:
    """Where wins are too rare to tell the moves apart, how far the game gets does."""
    if outlook.by_line:
        said = "a way to win" if outlook.win else "no way to win that the search could find"
    else:
        said = f"a chance to win of {about(outlook.win)}"
    return said if best.win >= CLEAR else f"{said}, and about {outlook.progress:.0%} of the way to the goal"


def _clearly_better(one: Outlook, other: Outlook) -> bool:
    gain = one.win - other.win
    return gain >= CLEAR or (one.win < CLEAR and one.progress - other.progress >= CLEAR)


def objection(state: State, proposal: str) -> str:
    """The move to play instead, or else the proposal. Objections are few, so it keeps them for a large gain."""
    first, best = _best(found := outlooks(state))
    return first if best.win - found[proposal].win >= 2 * CLEAR else proposal


def _best(found: Mapping[str, Outlook]) -> tuple[str, Outlook]:
    return next(iter(found.items()))


def merit(state: State, move: str) -> str:
    """What speaks for an AI's move. It never argues for another."""
    found = outlooks(state)
    own, (_, best) = found[move], _best(found)
    rival = next(outlook for name, outlook in found.items() if name != move)
    if _clearly_better(best, own):
        return ""
    if own.win - rival.win < CLEAR:
        return f"By my estimate, it leaves {_worth(own, best)}."
    others = "I found none after any other move" if own.by_line else f"the next best move has {about(rival.win)}"
    return f"By my estimate, it leaves {_worth(own, best)}, and {others}."


def comparison(state: State, proposal: str, advice: str) -> str:
    """Why `advice` seems better, if it clearly does."""
    found = outlooks(state)
    theirs, mine = found[proposal], found[advice]
    if not _clearly_better(mine, theirs):
        return ""
    return f"By my estimate, it leaves {_worth(mine, mine)}, where '{proposal}' leaves {_worth(theirs, mine)}."


def advise(state: State, proposal: str | None) -> tuple[str, str]:
    """The move that it would play, and what it says. A proposal that seems about as good as any is left alone."""
    found = outlooks(state)
    first, best = _best(found)
    if proposal is not None and not _clearly_better(best, found[proposal]):
        return proposal, f"I agree with '{proposal}'. By my estimate, it leaves {_worth(found[proposal], best)}."
    reason = comparison(state, proposal, first) if proposal else f"By my estimate, it leaves {_worth(best, best)}."
    return first, f"I would choose '{first}'. {reason} It is your decision."


def hint(state: State) -> str:
    """The best few moves, a line each."""
    found = outlooks(state)
    lines = [f"{name}: {_worth(outlook, _best(found)[1])}" for name, outlook in list(found.items())[:5]]
    return "\n".join(["These are estimates, from a search:", *lines])[:900]
