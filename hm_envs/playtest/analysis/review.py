"""What decided a game: each move's effect on the chance to win, apart from the effect of the draws after it."""

from collections.abc import Mapping

from hm_envs.errors import TooLargeError
from hm_envs.evaluation.move_values import MoveValue
from hm_envs.playtest import view
from hm_envs.playtest.analysis import estimated_review
from hm_envs.playtest.analysis.frames import Figures, Frame, Review, Totals, blank, groups, move_named
from hm_envs.playtest.commentary import NOTICEABLE, amount, chance
from hm_envs.playtest.values import values_for
from hm_envs.records import events as e
from hm_envs.records.history import History, Step
from hm_envs.records.summary import MistakeEntry
from hm_envs.reporting.wording import counted
from hm_envs.solver.kernels import TIE

_HELP = {
    "hint": e.Hint,
    "advice request": e.AskedAdvice,
    "objection": e.Objection,
    "take-back": e.TakeBack,
    "position correction": e.Correction,
    "deck recount": e.Recount,
}


def review(history: History) -> Review:
    about, spans, (figures, refusal) = view.about(history), groups(history), _figures(history)
    if estimated := bool(refusal) and history.dealt_game is not None:
        figures = estimated_review.figures(history)
    frames = [_frame(history, about, place, *spans[place], own, estimated) for place, own in enumerate(figures)]
    for note in about["notes"]:
        # One on a move that was taken back stands at the position in which that move was made.
        number = min(note["move"] - note["taken_back"], history.moves)
        next(frame for frame in frames if frame["number"] == number)["notes"].append(note)
    for dispute in about["withdrawn"]:
        number = min(dispute["number"] - 1, history.moves)
        next(frame for frame in frames if frame["number"] == number)["withdrawn"].append(dispute)
    unjudged = [frame for frame in frames if frame["decision"] is None]
    lost = [i for i, frame in enumerate(frames) if frame["chance"] == 0 and frame["before"]]
    costliest = min(range(len(frames)), key=lambda i: frames[i]["decision"] or 0)
    found: Review = {
        **about,
        "frames": frames,
        "unit": history.game.finish_unit,
        "solved": not refusal,
        "estimated": estimated,
        "caveat": "The decks are as the group counted them." if history.decks_counted else history.game.caveat,
        "help": _help(history),
        "totals": {
            "decision": sum(frame["decision"] or 0 for frame in frames),
            "luck": sum(frame["luck"] or 0 for frame in frames),
            "corrections": sum(_change(frame["before"] or 0, frame["after_move"] or 0) for frame in unjudged),
            "slack_spent": sum(frame["slack_spent"] or 0 for frame in frames),
        },
        "slipped": lost[-1] if lost and frames[-1]["chance"] == 0 and not estimated else None,
        "costliest": costliest if frames[costliest]["decision"] else None,
        "decisive": 0,
        "verdict": [],
    }
    found["decisive"] = _decisive(found)
    if estimated:
        found["verdict"] += estimated_review.verdict(found)
    else:
        found["verdict"] += [f"There are no figures: {refusal}."] if refusal else _verdict(found)
    found["verdict"] += filter(None, (_heeding(history), _played_on(history), about["first_ending"]))
    return found


def mistakes(history: History) -> list[MistakeEntry] | None:
    """People's moves that lowered the chance to win, or the AIs' where no person played. None if it can't be solved."""
    (figures, refusal), seats = _figures(history), history.setup.seats
    judged = [i for i, seat in enumerate(seats) if seat.agent is None] or range(len(seats))
    found: list[MistakeEntry] = []
    for (start, _), own in zip(groups(history), figures, strict=True):
        if own["decision"] and own["better"] and start >= history.copied:
            step = history.steps[start]
            if isinstance(move := step.event, e.Move) and move.seat in judged:
                found.append({"role": step.role, "move": move.move, "better": own["better"], "cost": -own["decision"]})
    return None if refusal else found


def _frame(
    history: History, about: view.GameHeader, place: int, start: int, end: int, figures: Figures, estimated: bool
) -> Frame:
    lines = about["log"][start:end]
    frame: Frame = {
        **figures,
        "kind": lines[0]["kind"] if place else "deal",
        "number": lines[0]["number"] if place else 0,
        "steps": end,
        "seat": None,
        "by": None,
        "role": None,
        "move": None,
        "effect": None,
        "explanation": None,
        "objection": None,
        "withdrawn": [],
        "seconds": None,
        "draws": [line["move"] for line in lines if line["kind"] == "draw"],
        "notes": [],
        "comment": "",
        "board": view.board(history.state_after(end)),
    }
    if place and isinstance(move := history.steps[start].event, e.Move):
        frame["seat"], frame["move"], frame["seconds"] = move.seat, move.move, move.seconds
        frame["by"] = lines[0]["by"] or about["seats"][move.seat]
        frame["role"], frame["effect"] = history.steps[start].role, lines[0]["effect"]
        frame["explanation"], frame["objection"] = move.explanation, lines[0]["objection"]
    step, unit = history.steps[start] if lines else None, history.game.finish_unit
    frame["comment"] = estimated_review.comment(frame) if estimated else _comment(frame, step, unit)
    return frame


def _figures(history: History) -> tuple[list[Figures], str]:
    """The solver's for each frame, and why they are blank, if they are."""
    refusal = "nothing has been dealt yet"
    if history.dealt_game is not None:
        try:
            return _solved_figures(history), ""
        except TooLargeError as error:
            refusal = str(error)
    return [blank() for _ in groups(history)], refusal


def _solved_figures(history: History) -> list[Figures]:
    assert history.dealt_game is not None
    values = values_for(history.dealt_game)
    before = values.before_deal()
    choices: Mapping[str, MoveValue] = {}
    figures: list[Figures] = []
    for start, end in groups(history):
        own, between, state = blank(), before, history.state_after(end)
        step = history.steps[start] if figures else None
        if step and isinstance(step.event, e.Move) and not step.void:
            between = _judge(own, step.event.move, choices)
        # Cards that the decks don't hold have no value, and a printed game may still wait for its draw.
        sound = state.game == history.game
        choices = values.of(state) if sound and state.seat is not None else {}
        best = next(iter(choices.values()), None)
        after = best.win if best else float(state.outcome == "won") if state.outcome else between
        if step and own["decision"] is None:
            between = after
        own["before"], own["after_move"], own["chance"], own["luck"] = before, between, after, _change(between, after)
        if best and best.win == 1:
            own["slack"] = best.spare
        figures.append(own)
        before = after
    return figures


def _judge(figures: Figures, move: str, choices: Mapping[str, MoveValue]) -> float:
    """Fill in the decision's figures, and give the chance after it."""
    own, (first, best) = choices[move], next(iter(choices.items()))
    figures["decision"] = _change(best.win, own.win)
    if own.win == 1:
        figures["slack"], figures["slack_spent"] = own.spare, max(0.0, _change(own.spare, best.spare))
    figures["better"] = first if figures["decision"] or figures["slack_spent"] else None
    return own.win


def _change(before: float, after: float) -> float:
    return after - before if abs(after - before) > TIE else 0.0


def points(change: float) -> str:
    """A change in the chance to win."""
    return "under 0.1 points" if 0 < abs(change) < 0.001 else f"{abs(change) * 100:.1f} points".replace(".0 ", " ")


def _comment(frame: Frame, step: Step | None, unit: str) -> str:
    if frame["chance"] is None:
        return ""
    before, between, after = (chance(win or 0) for win in (frame["before"], frame["after_move"], frame["chance"]))
    if step and step.void:
        return "A later correction rules this out, so it is not judged."
    if frame["kind"] == "correction" and step and step.mends_deal:
        return "The host corrected the deal. All the moves are judged under the corrected one."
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


def _help(history: History) -> dict[str, int]:
    asked_for = [event for event in history.events if not (isinstance(event, e.TakeBack) and event.ruled_out)]
    counts = {noun: sum(isinstance(event, kind) for event in asked_for) for noun, kind in _HELP.items()}
    return counts | {"illegal attempt": len(history.rules_broken(history))}


def _played_on(history: History) -> str:
    moves = history.moves_within(history.copied)
    return f"This game was played on from another, in which its first {counted(moves, 'move')} had been made." * bool(
        moves
    )


def _heeding(history: History) -> str:
    taken = [event.heeded for event in history.events if isinstance(event, e.Move) and event.heeded is not None]
    return f"The AI's advice was taken at {sum(taken)} of {counted(len(taken), 'objection')}." if taken else ""


def _decisions_cost_more(totals: Totals) -> bool:
    return totals["decision"] < min(0, totals["luck"]) - TIE


def _turned_at(worst: Frame, slip: Frame) -> bool:
    """Whether more went at the costliest move than was left at the end."""
    return -(worst["decision"] or 0) > (slip["after_move"] or slip["before"] or 0) + TIE


def _decisive(found: Review) -> int:
    """The frame that the verdict starts with."""
    frames, slipped, costliest = found["frames"], found["slipped"], found["costliest"]
    if slipped and costliest:
        by_luck = frames[slipped]["after_move"]
        blamed = _turned_at(frames[costliest], frames[slipped]) or (by_luck and _decisions_cost_more(found["totals"]))
        return costliest if blamed else slipped
    return slipped or costliest or max(range(len(frames)), key=lambda i: frames[i]["slack_spent"] or 0)


def _verdict(found: Review) -> list[str]:
    frames, totals = found["frames"], found["totals"]
    slip = frames[found["slipped"]] if found["slipped"] else None
    worst = frames[found["costliest"]] if found["costliest"] else None
    said = ["No play could have won this deal."] * (frames[0]["chance"] == 0)
    if slip:
        when = f"after move {slip['number']}" if slip["number"] else "before the first move"
        last = slip["after_move"] or slip["before"] or 0
        if slip["decision"] is None:
            fell = f"with the correction {when}" if slip["kind"] == "correction" else f"at move {slip['number']}"
            how, ending = f"The last chance to win went {fell}.", fell
        elif slip["after_move"]:
            ending = f"with the draw {when}"
            how = f"The win slipped away by luck, {ending}."
            if _decisions_cost_more(totals):
                how = f"Decisions cost more than luck did, though the last {chance(last)} went {ending}."
        else:
            ending = f"at {move_named(slip)}"
            how = f"The win slipped away {ending}: '{slip['better']}' would have kept a chance of {chance(last)}."
        if worst and _turned_at(worst, slip):
            fall = f"from {chance(worst['before'] or 0)} to {chance(worst['after_move'] or 0)}"
            kept = f"'{worst['better']}' would have kept it"
            said.append(f"The game turned at {move_named(worst)}: it took the chance to win {fall}, and {kept}.")
            how, worst = f"The last {chance(last)} went {ending}.", None
        said.append(how)
    if worst and (worst is not slip or worst["after_move"]):
        cost = f"it cost {points(worst['decision'] or 0)}, and '{worst['better']}' was better"
        said.append(f"The costliest decision was {move_named(worst)}: {cost}.")
    said += _sums(totals, sum(bool(frame["decision"]) for frame in frames))
    if totals["slack_spent"] >= NOTICEABLE:
        most = max(frames, key=lambda frame: frame["slack_spent"] or 0)
        spent = amount(totals["slack_spent"], found["unit"])
        said.append(f"While the win was certain, moves spent {spent} of slack, the most at {move_named(most)}.")
    return said


def _sums(totals: Totals, costly: int) -> list[str]:
    """A chance that is lost, given back and lost again adds up to over 100 points, which would mean nothing."""
    luck, corrected = _change(0, totals["luck"]), _change(0, totals["corrections"])
    if max(-totals["decision"], abs(luck), abs(corrected)) > 1 + TIE:
        cause = "luck" if luck > corrected else "a correction"
        return [f"{counted(costly, 'decision')} lowered the chance to win, and {cause} raised it again along the way."]
    cost = f"Decisions cost {points(totals['decision'])} of the chance to win"
    draws = f"luck {'gave' if luck > 0 else 'took'} {points(luck)}" if luck else "luck made no difference"
    said = [f"{cost if costly else 'No decision lowered the chance to win'}, and {draws}."]
    if corrected:
        said.append(f"Corrections of the position {'gave' if corrected > 0 else 'took'} {points(corrected)}.")
    return said
