"""What decided a game: each move's effect on the chance to win, apart from the effect of the draws after it."""

from collections.abc import Mapping
from typing import Any

from hm_envs.errors import TooLargeError
from hm_envs.evaluation.move_values import MoveValue
from hm_envs.playtest import events as e
from hm_envs.playtest import view
from hm_envs.playtest.commentary import NOTICEABLE, amount, chance
from hm_envs.playtest.history import History, Step
from hm_envs.playtest.values import values_for
from hm_envs.solver.kernels import TIE

Frame = dict[str, Any]
_HELP = {
    "hint": e.Hint,
    "advice request": e.Advice,
    "take-back": e.TakeBack,
    "position correction": e.Correction,
    "deck recount": e.Recount,
    "illegal attempt": e.Attempt,
}


def review(history: History) -> dict[str, Any]:
    """`view.about`, with the whole `log`, the `frames`, and what they add up to.

    Frame 0 is the deal. Each later one is a move or a correction, with the draws after it:

    - `kind` (`deal`, `move`, `correction`), `number` (of the move), `seat`, `role`, `move`, `effect`, `explanation`,
      `seconds`, `draws`, `notes`, and `comment`, a sentence or two that says all of the figures below;
    - `board`: `table`, `facts` and `deciding` after it, and `steps`, the length of the log there;
    - `before`, `after_move` and `chance`: the chance to win with perfect play before, between and after;
    - `decision` (never above 0) and `luck`, the two parts of that change, and `better`, a best move if this wasn't one;
    - `slack` and `slack_spent`, in `unit`s, where the win is certain.

    `slipped` is the frame at which the last chance went, `costliest` the move that cost most, and `verdict` a list of
    sentences. In `totals`, `decision`, `luck` and `corrections` add up to the whole change in the chance to win.
    `help` counts hints and the like. The figures are None where the rules are too large to solve (`solved` is
    False).
    """
    frames, refusal = _frames(history)
    unit = history.game.finish_unit
    for frame, (_, steps) in zip(frames, _groups(history), strict=True):
        notes = [n for n in history.events if isinstance(n, e.Note) and min(n.move, history.moves) == frame["number"]]
        frame["board"] = view.board(history, history.state_after(steps))
        frame["notes"] = [] if frame["kind"] == "correction" else [note.model_dump() for note in notes]
        frame["comment"] = _comment(frame, unit)
    totals = {key: sum(frame[key] or 0 for frame in frames) for key in ("decision", "luck", "slack_spent")}
    corrections = [frame for frame in frames if frame["kind"] == "correction" and not refusal]
    totals["corrections"] = sum(_change(frame["before"], frame["after_move"]) for frame in corrections)
    lost = [i for i, frame in enumerate(frames) if frame["chance"] == 0 and frame["before"]]
    costliest = min(range(len(frames)), key=lambda i: frames[i]["decision"] or 0)
    found = {
        **view.about(history),
        "log": view.log(history.steps),
        "frames": frames,
        "unit": unit,
        "solved": not refusal,
        "caveat": history.game.caveat,
        "help": {noun: sum(isinstance(event, kind) for event in history.events) for noun, kind in _HELP.items()},
        "totals": totals,
        "slipped": lost[-1] if lost and frames[-1]["chance"] == 0 else None,
        "costliest": costliest if frames[costliest]["decision"] else None,
    }
    return found | {"verdict": [f"There are no figures: {refusal}."] if refusal else _verdict(found)}


def mistakes(history: History) -> list[dict[str, Any]] | None:
    """People's moves that lowered the chance to win, or the AIs' where no person played. None if it can't be solved."""
    frames, refusal = _frames(history)
    seats = history.setup.seats
    judged = [i for i, seat in enumerate(seats) if seat.agent is None] or range(len(seats))
    found = [
        {"role": frame["role"], "move": frame["move"], "better": frame["better"], "cost": -frame["decision"]}
        for frame in frames
        if frame["decision"] and frame["seat"] in judged and frame["steps"] > history.copied + len(frame["draws"])
    ]
    return None if refusal else found


def _groups(history: History) -> list[tuple[int, int]]:
    """Where each frame's steps start and end."""
    starts = [i for i, step in enumerate(history.steps) if not isinstance(step.event, e.Draw)]
    return list(zip([0, *starts], [*starts, len(history.steps)], strict=True))


_FIGURES = ("before", "after_move", "chance", "decision", "luck", "better", "slack", "slack_spent")


def _frames(history: History) -> tuple[list[Frame], str]:
    """And why they have no figures, if they have none."""
    frames: list[Frame] = []
    for start, end in _groups(history):
        steps = history.steps[start:end]
        frame: Frame = dict.fromkeys(("seat", "role", "move", "effect", "explanation", "seconds", *_FIGURES))
        frame |= {"kind": steps[0].event.kind if frames else "deal", "steps": end}
        frame["number"] = frames[-1]["number"] + (frame["kind"] == "move") if frames else 0
        frame["draws"] = [step.event.outcome for step in steps if isinstance(step.event, e.Draw)]
        if frames and isinstance(move := steps[0].event, e.Move):
            frame |= move.model_dump(include={"seat", "move", "explanation", "seconds"})
            frame |= {"role": steps[0].role, "effect": steps[0].effect}
        frames.append(frame)
    if history.dealt_game is None:
        return frames, "nothing has been dealt yet"
    try:
        figures = _figures(history)
    except TooLargeError as error:
        return frames, str(error)
    return [frame | own for frame, own in zip(frames, figures, strict=True)], ""


def _figures(history: History) -> list[Frame]:
    assert history.dealt_game is not None
    values = values_for(history.dealt_game)
    before, choices = values.before_deal(), dict[str, MoveValue]()
    figures: list[Frame] = []
    for start, end in _groups(history):
        own: Frame = {"before": before, "after_move": before}
        if figures:
            own |= _judged(history.steps[start], choices)
        state = history.state_after(end)
        choices = {} if state.seat is None else values.of(state)
        best = next(iter(choices.values()), None)
        # A printed game may still wait for its draw.
        before = best.win if best else float(state.outcome == "won") if state.outcome else own["after_move"]
        if figures and isinstance(history.steps[start].event, e.Correction):
            own["after_move"] = before
        own |= {"chance": before, "luck": _change(own["after_move"], before)}
        if best and best.win == 1:
            own["slack"] = best.spare
        figures.append(own)
    return figures


def _judged(step: Step, choices: Mapping[str, MoveValue]) -> Frame:
    if not isinstance(step.event, e.Move):
        return {}
    own, (first, best) = choices[step.event.move], next(iter(choices.items()))
    decision = _change(best.win, own.win)
    spent = max(0.0, _change(own.spare, best.spare)) if own.win == 1 else None
    return {
        "after_move": own.win,
        "decision": decision,
        "better": first if decision or spent else None,
        "slack": own.spare if own.win == 1 else None,
        "slack_spent": spent,
    }


def _change(before: float, after: float) -> float:
    return after - before if abs(after - before) > TIE else 0.0


def points(change: float) -> str:
    """A change in the chance to win."""
    return "under 0.1 points" if 0 < abs(change) < 0.001 else f"{abs(change) * 100:.1f} points".replace(".0 ", " ")


def _comment(frame: Frame, unit: str) -> str:
    if frame["chance"] is None:
        return ""
    before, between, after = (chance(frame[key]) for key in ("before", "after_move", "chance"))
    if frame["kind"] == "deal":
        usual = f", against {before} for an average deal" if frame["luck"] else ""
        return f"With best play, this deal's chance to win is {after}{usual}."
    if frame["kind"] == "correction":
        return f"The host corrected the position. The chance to win was {before}, and is now {after}."
    if frame["decision"]:
        fall = f"from {before} to {between}" if before != between else f"down by {points(frame['decision'])}"
        said = f"This took the chance to win {fall}; '{frame['better']}' would have kept it."
    elif frame["slack_spent"]:
        spent = amount(frame["slack_spent"], unit) if frame["slack_spent"] >= NOTICEABLE else f"under 0.1 {unit}s"
        said = f"Best play still wins, but this spent {spent} of slack; '{frame['better']}' would have kept it."
    elif frame["before"] == 0:
        said = "No win was possible by now."
    else:
        said = f"This kept the chance to win at {between}."
    if frame["luck"]:
        said += f" The draw was {'lucky' if frame['luck'] > 0 else 'unlucky'}: the chance became {after}."
    return said


def _verdict(found: Mapping[str, Any]) -> list[str]:
    frames, totals, unit = found["frames"], found["totals"], found["unit"]

    def named(frame: Frame) -> str:
        return f"move {frame['number']}, {found['seats'][frame['seat']]['name']}'s '{frame['move']}'"

    said = []
    if frames[0]["chance"] == 0:
        said.append("No play could have won this deal.")
    if found["slipped"]:
        frame = frames[found["slipped"]]
        if frame["kind"] == "correction":
            said.append(f"The last chance to win went with the correction after move {frame['number']}.")
        elif frame["after_move"] == 0:
            kept = f"'{frame['better']}' would have kept a chance of {chance(frame['before'])}"
            said.append(f"The win slipped away at {named(frame)}: {kept}.")
        else:
            said.append(f"The win slipped away by luck, with the draw after move {frame['number']}.")
    if found["costliest"] and (found["costliest"] != found["slipped"] or frames[found["slipped"]]["after_move"]):
        frame = frames[found["costliest"]]
        cost = f"it cost {points(frame['decision'])}, and '{frame['better']}' was better"
        said.append(f"The costliest decision was {named(frame)}: {cost}.")
    cost = f"Decisions cost {points(totals['decision'])} of the chance to win"
    luck = _change(0, totals["luck"])
    draws = f"luck {'gave' if luck > 0 else 'took'} {points(luck)}" if luck else "luck made no difference"
    said.append(f"{cost if totals['decision'] else 'No decision lowered the chance to win'}, and {draws}.")
    if corrected := _change(0, totals["corrections"]):
        said.append(f"Corrections of the position {'gave' if corrected > 0 else 'took'} {points(corrected)}.")
    if totals["slack_spent"] >= NOTICEABLE:
        most = max(frames, key=lambda frame: frame["slack_spent"] or 0)
        spent = amount(totals["slack_spent"], unit)
        said.append(f"While the win was certain, moves spent {spent} of slack, the most at {named(most)}.")
    return said
