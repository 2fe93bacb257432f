"""The driver's inner loops, over many games. As NumPy calls, they would cost more than the moves themselves."""

from hm_envs.engine.core import NOBODY, PARTNERS, WAIT, Array, below, count_bits, inner, kernel, next_bits, uniform

CALLER = -1  # in place of an agent, for a seat that the driver's caller plays


@inner
def drawn_from(totals: Array, drawn: float) -> int:
    """Which of some cumulative chances a uniform number falls in."""
    passed = 0
    for i in range(len(totals)):
        passed += totals[i] <= drawn
    return passed


@kernel
def seed_seats(dealt: Array, deals: Array, streams: Array) -> None:
    for game in dealt:
        for seat in range(streams.shape[1]):
            streams[game, seat] = next_bits(deals[game], PARTNERS)


@kernel
def call_on(speakers: Array, cast: Array, chances: Array, streams: Array, parts: Array, drawn: Array) -> None:
    """Draw the part of its agent that speaks next in each game, or WAIT where no agent does."""
    for game in range(len(speakers)):
        seat, parts[game] = speakers[game], WAIT
        if seat != NOBODY and cast[game, seat] != CALLER:
            drawn[game] = uniform(streams[game], seat)
            parts[game] = drawn_from(chances[cast[game, seat]], drawn[game])


@kernel
def group(parts: Array, ends: Array, games: Array) -> None:
    """A counting sort of the games by part, those that WAIT first. `ends` starts as zeros."""
    for part in parts:
        ends[part - WAIT] += 1
    total = 0
    for i in range(len(ends)):
        total += ends[i]
        ends[i] = total - ends[i]
    for game in range(len(parts)):
        games[ends[parts[game] - WAIT]] = game
        ends[parts[game] - WAIT] += 1


@kernel
def one_of(picks: Array, games: Array, speakers: Array, streams: Array, actions: Array) -> None:
    """Draw evenly from each set of actions."""
    for j in range(len(games)):
        game, left = games[j], picks[j]
        for _ in range(below(streams[game], speakers[game], count_bits(left))):
            left &= left - 1
        actions[game] = count_bits((left & -left) - 1)
