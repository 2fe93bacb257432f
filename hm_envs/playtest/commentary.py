"""Hints, and advice on request. Every figure is the solver's, for perfect play from then on."""

from collections.abc import Mapping

from hm_envs.evaluation.move_values import MoveValue
from hm_envs.solver.kernels import TIE

NOTICEABLE = 0.05  # of a round or an action


def chance(win: float) -> str:
    """Only a certain win shows as 100%, and only a hopeless game as 0%."""
    if win in (0, 1):
        return f"{win:.0%}"
    if not 0.001 <= win <= 0.999:
        return "under 0.1%" if win < 0.5 else "over 99.9%"
    return f"{win:.1%}"


def amount(spare: float, unit: str) -> str:
    number = f"{max(0.0, spare):.1f}".removesuffix(".0")
    return f"{number} {unit}{'' if number == '1' else 's'}"


def worth(value: MoveValue, unit: str) -> str:
    if value.win == 1:
        about = "about " * (abs(value.spare - round(value.spare)) > TIE)  # an average over the draws
        return f"a sure win with {about}{amount(value.spare, unit)} to spare"
    return f"a chance to win of {chance(value.win)}" if value.win else "no chance to win"


def _set_against(value: MoveValue, other: MoveValue, unit: str) -> str:
    """Its worth, or where rounding would hide the difference, which way that goes."""
    if worth(value, unit) != worth(other, unit):
        return worth(value, unit)
    return f"very slightly {'more' if value[:2] > other[:2] else 'less'}"


def slower(value: MoveValue, other: MoveValue, unit: str) -> bool:
    """Of two sure wins, and by enough to show."""
    return value.spare < other.spare - NOTICEABLE and amount(value.spare, unit) != amount(other.spare, unit)


def explain(move: str, values: Mapping[str, MoveValue], unit: str) -> str:
    """One sentence on a move, set against the choice that tells most about it."""
    own, (first, best) = values[move], next(iter(values.items()))
    if len(values) == 1:
        return "It is the only legal move."
    if best.win == 0:
        reason = "this gets the plan as far as it can go" if own.best else f"'{first}' would get the plan further"
        return f"No win is possible from here, and {reason}."
    start = f"With best play, it leaves {worth(own, unit)}"
    if own.win < best.win - TIE:
        return f"{start}; '{first}' would have left {_set_against(best, own, unit)}."
    if own.win == 1 and slower(own, best, unit):
        return f"{start}, against {amount(best.spare, unit)} after '{first}'."
    worse = [name for name, value in values.items() if value.win < own.win - TIE]
    if len(worse) == len(values) - 1 and values[worse[0]].win == 0:
        return f"{start}, and every other move gives up the win."
    if worse:
        return f"{start}, where '{worse[0]}' would leave {_set_against(values[worse[0]], own, unit)}."
    name, slowest = min(values.items(), key=lambda item: item[1].spare)
    if own.win == 1 and slower(slowest, own, unit):
        return f"{start}, against {amount(slowest.spare, unit)} after '{name}'."
    if own.win == 1 and best.spare - slowest.spare > TIE:
        return f"{start}, and any other move would leave about the same."
    return f"{start}, and so would any other move."


def advise(proposal: str | None, values: Mapping[str, MoveValue], unit: str) -> tuple[str, str]:
    """The move that it would play, and what it says. A proposal that is as good as any is left alone."""
    first, best = next(iter(values.items()))
    if proposal is None:
        return first, f"I would choose '{first}'. {explain(first, values, unit)} It is your decision."
    own = values[proposal]
    if own.best or (best.win > 0 and own.win >= best.win - TIE and own.spare >= best.spare - NOTICEABLE):
        return proposal, f"I agree with '{proposal}'. {explain(proposal, values, unit)}"
    if best.win == 0:
        reason = f"No win is possible from here, and it gets the plan further than '{proposal}'."
    elif own.win < 1 and own.win >= best.win - TIE:
        reason = f"Both leave {worth(best, unit)} with best play, and it tends to finish sooner than '{proposal}'."
    else:
        reason = (
            f"With best play it leaves {worth(best, unit)}, and '{proposal}' leaves {_set_against(own, best, unit)}."
        )
    return first, f"I would choose '{first}'. {reason} It is your decision."


def hint(values: Mapping[str, MoveValue], unit: str) -> str:
    """The best few moves, a line each."""
    if not any(value.win for value in values.values()):
        best = ", ".join(f"'{name}'" for name, value in values.items() if value.best)
        return f"No win is possible from here. These get furthest: {best}"[:900]
    lines = [f"{name}: {worth(value, unit)}" for name, value in list(values.items())[:5]]
    return "\n".join(["With best play afterwards:", *lines])
