"""Why an AI moved or objected, in facts that a player can check on the board."""

from collections.abc import Callable, Mapping
from statistics import fmean

from hm_envs.engine.presenter import Need
from hm_envs.engine.state import State
from hm_envs.evaluation.move_values import MoveValue
from hm_envs.playtest import estimates
from hm_envs.playtest.commentary import amount, chance, slower
from hm_envs.records import limits
from hm_envs.reporting.wording import counted
from hm_envs.solver.kernels import TIE

_CLEAR = 0.005  # a smaller gap between two chances is no reason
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
    """The AI's move, and why. It says first what is at stake, and gives only facts that favour that move."""
    return f"I would play '{advice}'. {_against(state, proposal, advice, judge)}"[: limits.NOTE_LETTERS]


def _against(state: State, proposal: str, advice: str, judge: Judge) -> str:
    theirs, mine, presenter = _after(state, proposal), _after(state, advice), state.game.presenter
    if mine.outcome == "won":
        return "That wins the game now."
    if theirs.outcome == "lost" and not mine.outcome:
        return f"After '{proposal}' the game is over. {presenter.ending(theirs.row)}"
    need, own_need = _tightest(theirs, mine)
    count = need and f"After '{proposal}', {need.goal} takes at least {counted(need.least, need.unit)} ({need.detail})"
    if need and _spare(need) < 0:
        return f"{count}, and there is time for only {need.left}."
    fact = presenter.advantage(state.row, *map(state.game.action_names.index, (advice, proposal)))
    values = judge(state)
    if values and values[proposal].win == 0 < values[advice].win:
        # A count that still fits would suggest that there is hope.
        stake = f"No play can win after '{proposal}', and mine keeps a chance to win of {chance(values[advice].win)}."
        return f"{stake} {fact}".rstrip()
    if need and not fact:
        after_mine = f"it takes at least {own_need.least}" if own_need else "it is reached"
        fact = f"{count}, with time for {need.left}. After mine, {after_mine}."
    if values:
        return f"{_stake(state, proposal, advice, judge)} {fact}".rstrip()
    return f"{estimates.comparison(state, proposal, advice) or 'That is my own judgement.'} {fact}".rstrip()


def _tightest(theirs: State, mine: State) -> tuple[Need | None, Need | None]:
    """Of the goals that their move leaves less time for, the tightest, and the same goal after mine."""
    if theirs.outcome or mine.outcome:
        return None, None
    needs = theirs.game.presenter.needs
    own = {need.goal: need for need in needs(mine.row)}
    tighter = (need for need in needs(theirs.row) if need.goal not in own or _spare(need) < _spare(own[need.goal]))
    need = min(tighter, key=_spare, default=None)
    return need, own.get(need.goal) if need else None


def _stake(state: State, proposal: str, advice: str, judge: Judge) -> str:
    """An AI that plans for slips may object to a move that is as good with best play, and then says just that."""
    mine, theirs, unit = judge(state)[advice], judge(state)[proposal], state.game.finish_unit
    if mine.win > theirs.win + TIE:
        rival = chance(theirs.win) if chance(theirs.win) != chance(mine.win) else "very slightly less"
        return f"With best play, it keeps a chance to win of {chance(mine.win)}, and '{proposal}' {rival}."
    if mine.win == 1 and slower(theirs, mine, unit):
        spare, rival = amount(mine.spare, unit), amount(theirs.spare, unit)
        return f"It leaves more room for a slip: {spare} to spare with best play, against {rival} after '{proposal}'."
    if chance(mine.win) == chance(theirs.win):
        best_play = f"With best play, both keep a chance to win of {chance(mine.win)}."
    else:
        best_play = f"With best play, '{proposal}' would keep {chance(theirs.win)} and mine {chance(mine.win)}."
    own, other = (_after_a_slip(_after(state, move), judge) for move in (advice, proposal))
    if own > other + _CLEAR:
        return f"It is safer if the next move is a slip: {chance(own)} to win, against {chance(other)}. {best_play}"
    return f"I expect it to go better as this table plays, which is my own judgement. {best_play}"


def _after_a_slip(state: State, judge: Judge, draws: int = 2) -> float:
    """The chance to win if the next move is any legal one, and best play follows. 0 if that move is far off."""
    if state.outcome:
        return float(state.outcome == "won")
    if not state.is_chance:
        return fmean([value.win for value in judge(state).values()] or [0])
    outcomes = state.chance_outcomes().items() if draws else ()
    return sum(share * _after_a_slip(_after(state, drawn), judge, draws - 1) for drawn, share in outcomes)


def _spare(need: Need) -> int:
    return need.left - need.least
