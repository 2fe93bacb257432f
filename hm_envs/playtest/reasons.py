"""Why an AI moved or objected, in facts that a player can check on the board."""

from collections.abc import Callable, Mapping

from hm_envs.engine.presenter import Need
from hm_envs.engine.state import State
from hm_envs.evaluation.move_values import MoveValue
from hm_envs.playtest import estimates
from hm_envs.playtest.commentary import chance
from hm_envs.records import limits
from hm_envs.reporting.wording import counted
from hm_envs.solver.kernels import TIE

# Each legal move's worth, the best first. It is empty where the rules are too large to solve.
Judge = Callable[[State], Mapping[str, MoveValue]]


def _after(state: State, move: str) -> State:
    after = state.copy()
    after.apply(move)
    return after


def _effect(state: State, move: str) -> str:
    return state.game.presenter.effect(state.row, state.game.action_names.index(move))


def for_move(state: State, move: str, judge: Judge) -> str:
    """What the move does, and what speaks for it. It never argues for another, nor names the best reply."""
    purpose = state.game.presenter.purpose(state.row, state.game.action_names.index(move))
    said = " ".join(filter(None, (_merit(state, move, judge), purpose)))
    return (said or f"With this, {_effect(state, move)}.")[: limits.NOTE_LETTERS - 100]


def _merit(state: State, move: str, judge: Judge) -> str:
    if len(state.legal_moves()) == 1:
        return "It is the only legal move."
    if _after(state, move).outcome == "won":
        return "It wins the game."
    if not (values := judge(state)):
        return estimates.merit(state, move)
    own, (first, best) = values[move], next(iter(values.items()))
    if best.win == 0:
        return "No win is possible from here" + ", and this gets the plan as far as it can go" * own.best + "."
    if own.win >= best.win - TIE:
        others = [value.win for name, value in values.items() if name != move]
        if not any(others):
            return "Every other move gives up the win."
        if max(others) < own.win - TIE and chance(own.win) != chance(max(others)):
            return f"It keeps a chance to win of {chance(own.win)}, where the next best move has {chance(max(others))}."
    if not own.best:
        (safe, of), (rival, rival_of) = (_safe_replies(_after(state, name), judge) for name in (move, first))
        if safe > 1 and safe * rival_of > rival * of:
            return f"It leaves room for a slip: {safe} of the {of} moves that can follow keep the chance to win."
    return ""


def _safe_replies(state: State, judge: Judge) -> tuple[int, int]:
    """How many of the next decision's moves lose no chance, and how many it has."""
    wins = [value.win for value in judge(state).values()] if state.seat is not None else []
    return sum(win > 0 and win >= wins[0] - TIE for win in wins), len(wins)


def for_objection(state: State, proposal: str, advice: str, judge: Judge) -> str:
    """The AI's move, and one reason for it."""
    return f"I would play '{advice}'. {_against(state, proposal, advice, judge)}"[: limits.NOTE_LETTERS]


def _against(state: State, proposal: str, advice: str, judge: Judge) -> str:
    theirs, mine, presenter = _after(state, proposal), _after(state, advice), state.game.presenter
    if mine.outcome == "won":
        return "That wins the game now."
    if theirs.outcome == "lost" and not mine.outcome:
        return f"After '{proposal}' the game is over. {presenter.ending(theirs.row)}"
    others = {need.goal: need for need in ([] if mine.outcome else presenter.needs(mine.row))}
    tighter = [
        need
        for need in ([] if theirs.outcome or mine.outcome else presenter.needs(theirs.row))
        if need.goal not in others or _spare(need) < _spare(others[need.goal])
    ]
    if tighter:
        need = min(tighter, key=_spare)
        count = f"{need.goal} takes at least {counted(need.least, need.unit)} ({need.detail})"
        if _spare(need) < 0:
            return f"After '{proposal}', {count}, and there is time for only {need.left}."
        other = f"it takes at least {others[need.goal].least}" if need.goal in others else "it is reached"
        return f"After '{proposal}', {count}, of the {need.left} left. After mine, {other}."
    facts = f"Yours: {_effect(state, proposal)}. Mine: {_effect(state, advice)}."
    if not (values := judge(state)):
        return f"{estimates.comparison(state, proposal, advice)} {facts}".lstrip()
    if values[proposal].win == 0 < values[advice].win:
        return f"No play can win after '{proposal}'. {facts}"
    return facts


def _spare(need: Need) -> int:
    return need.left - need.least
