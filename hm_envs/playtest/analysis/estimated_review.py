"""A review's figures and sentences from the estimates of `search`, for rules that can't be solved."""

from collections.abc import Mapping, Sequence

from hm_envs.playtest.analysis.frames import Figures, Frame, Review, blank, groups, move_named
from hm_envs.playtest.estimates import CLEAR, Outlook, about, outlooks
from hm_envs.records import events as e
from hm_envs.records.history import History
from hm_envs.reporting.progress import show_progress
from hm_envs.solver.pauses import pause

_METHOD = (
    "These rules are too large to solve, so every figure is an estimate, from a search. "
    "It can miss a win, and its estimates tend to be low while the end is far off."
)


def figures(history: History) -> list[Figures]:
    """A move counts as costly only by a clear margin. Any other change in the estimate is put down as luck."""
    spans = groups(history)
    states = [history.state_after(end) for _, end in spans]
    choices: list[Mapping[str, Outlook]] = []
    for state in states:
        pause()
        show_progress("estimating each move", len(choices) / len(states))
        choices.append(outlooks(state) if state.game == history.game and state.seat is not None else {})
    steps = [history.steps[start] if place else None for place, (start, _) in enumerate(spans)]
    moves = [step.event.move if step and isinstance(step.event, e.Move) and not step.void else "" for step in steps]
    wins = [{move: outlook.win for move, outlook in each.items()} for each in choices]
    # Where no chance is left, a win that was found later shows that the move before it kept one.
    for place in reversed(range(1, len(spans))):
        if (move := moves[place]) in choices[place - 1] and choices[place - 1][move].by_line:
            later = max(wins[place].values(), default=float(states[place].outcome == "won"))
            wins[place - 1][move] = max(wins[place - 1][move], later)

    found: list[Figures] = []
    before = max(wins[0].values(), default=float(states[0].outcome == "won"))
    for place, (state, move) in enumerate(zip(states, moves, strict=True)):
        own, between = blank(), before
        if judged := move in wins[place - 1]:
            offered = wins[place - 1]
            if before - offered[move] >= CLEAR:
                between, own["better"] = offered[move], max(offered, key=offered.__getitem__)
            own["decision"] = between - before
        after = max(wins[place].values(), default=float(state.outcome == "won") if state.outcome else between)
        between = between if judged else after
        own["before"], own["after_move"], own["chance"], own["luck"] = before, between, after, after - between
        found.append(own)
        before = after
    return found


def _fall(frame: Frame) -> str:
    if frame["before"] == 1 and frame["after_move"] == 0:
        return f"the search found a win after '{frame['better']}', and none after this"
    before, after = about(frame["before"] or 0), about(frame["after_move"] or 0)
    return f"the estimated chance to win fell from {before} to {after}, and '{frame['better']}' seemed better"


def comment(frame: Frame) -> str:
    now = about(frame["chance"] or 0)
    if frame["kind"] == "deal":
        return f"The search estimates this deal's chance to win at {now}."
    if frame["decision"] is None:
        return f"This is not judged. The estimated chance to win is now {now}."
    said = f"Here {_fall(frame)}." if frame["decision"] else "The search saw no clearly better move."
    if frame["board"]["table"]["outcome"] or (frame["decision"] and abs(frame["luck"] or 0) < CLEAR):
        return said
    return f"{said} {'After the draw, its' if frame['draws'] else 'Its'} estimate of the chance to win is {now}."


def verdict(found: Review) -> Sequence[str]:
    frames, said = found["frames"], [_METHOD]
    if found["costliest"]:
        worst = frames[found["costliest"]]
        said.append(f"The costliest decision seems to be {move_named(worst)}: {_fall(worst)}.")
    elif any(frame["decision"] is not None for frame in frames):
        said.append("The search found no move that clearly lowered the chance to win.")
    unlucky = min((frame for frame in frames if frame["draws"]), key=lambda frame: frame["luck"] or 0, default=None)
    if unlucky and -(unlucky["luck"] or 0) >= 2 * CLEAR:
        fall = f"from {about(unlucky['after_move'] or 0)} to {about(unlucky['chance'] or 0)}"
        said.append(f"The worst draw came after move {unlucky['number']}, and took the estimate {fall}.")
    return said
