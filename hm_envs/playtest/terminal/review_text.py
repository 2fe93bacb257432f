"""A review in words: the chart, the moves, and a walk through the positions."""

import math
from typing import NamedTuple

from hm_envs.playtest.analysis.frames import Frame, Review
from hm_envs.playtest.commentary import NOTICEABLE, chance
from hm_envs.playtest.estimates import CLEAR, about
from hm_envs.playtest.terminal import screen
from hm_envs.playtest.terminal.console import ask, say, show
from hm_envs.records.errors import TableError
from hm_envs.records.history import History
from hm_envs.reporting.blocks import Document, Grid, Section
from hm_envs.reporting.terminal import to_text
from hm_envs.reporting.wording import counted

_HEIGHT = 5
_STATUS = {"playing": "unfinished", "abandoned": "abandoned"}
_LEAVE = ("q", "quit")
_MARKS = "X mistake, s slack spent, + lucky draw, - unlucky draw, c correction"


def chart(review: Review) -> str:
    """A column for each frame. Any chance at all shows, and only a certain win reaches the top."""
    frames = review["frames"]
    wide = 2 if len(frames) <= 35 else 1
    heights = [_HEIGHT + 1 if frame["chance"] == 1 else math.ceil((frame["chance"] or 0) * _HEIGHT) for frame in frames]
    lines = []
    for level in range(_HEIGHT + 1, 0, -1):
        label = ("100%" if review["estimated"] else "sure") if level > _HEIGHT else f">{(level - 1) / _HEIGHT:.0%}"
        lines.append(f"{label:>4} " + "".join(("#" if height >= level else " ") * wide for height in heights))
    lines.append("     " + "".join(_mark(review, frame).ljust(wide) for frame in frames))
    lines.append("move " + "".join(str(frame["number"]).ljust(5 * wide) for frame in frames[::5]))
    return "\n".join(line.rstrip() for line in lines)


def _luck(review: Review, frame: Frame) -> float:
    """An estimate wavers a little by itself."""
    luck = frame["luck"] or 0
    return 0 if review["estimated"] and not (frame["draws"] and abs(luck) >= CLEAR) else luck


def _mark(review: Review, frame: Frame) -> str:
    if frame["kind"] == "correction":
        return "c"
    if frame["decision"]:
        return "X"
    if luck := _luck(review, frame):
        return "+" if luck > 0 else "-"
    return "s" if (frame["slack_spent"] or 0) >= NOTICEABLE else "."


def _points(change: float | None) -> str:
    return "" if not change else f"{change * 100:+.1f}" if abs(change) >= 0.0005 else f"{change * 100:+.0e}"


def _row(review: Review, frame: Frame) -> list[str]:
    spent = f"{frame['slack_spent']:.1f}" if (frame["slack_spent"] or 0) >= NOTICEABLE else ""
    return [
        str(frame["number"]) if frame["kind"] == "move" else "",
        frame["by"]["name"] if frame["by"] else "",
        frame["move"] or f"({frame['kind']})",
        "" if frame["chance"] is None else (about if review["estimated"] else chance)(frame["chance"]),
        _points(frame["decision"]),
        _points(_luck(review, frame)),
        spent,
        (frame["better"] or "") if frame["decision"] or spent else "",
    ]


def show_review(review: Review) -> None:
    screen.show_title(review)
    say(review["ending"] or f"The game is {_STATUS[review['status']]}.")
    if helped := [counted(count, noun) for noun, count in review["help"].items() if count]:
        say(f"It had {', '.join(helped)}.")
    columns = (">#", "Seat", "Move", ">Chance", ">Decision", ">Luck", ">Slack", "Better")
    units = f"any decision and luck are in points of the chance to win, and slack spent is in {review['unit']}s"
    grid = Grid(columns, [_row(review, frame) for frame in review["frames"]])
    show("\n" + to_text(Document("Moves", units, [Section("", [grid])])).replace("\n\n", "", 1) + "\n")
    for frame in review["frames"]:
        if dispute := frame["objection"]:
            say(f"Move {frame['number']}: {screen.objection_text(review, dispute)} '{frame['move']}' was played.")
    for gone in review["withdrawn"]:
        say(screen.withdrawn_text(review, gone))
    for note in review["notes"]:
        screen.show_remark(screen.note_text(review, note))
    for rating in review["ratings"]:
        name = "The table" if rating["seat"] is None else review["seats"][rating["seat"]]["name"]
        screen.show_remark(f"{name} rated it {rating['score']} of 5" + f": {rating['text']}" * bool(rating["text"]))
    if review["solved"] or review["estimated"]:
        title = "Estimated chance to win" if review["estimated"] else "Chance to win with best play"
        show(f"\n{title}\n{chart(review)}\n{_MARKS}")
    show()
    for line in filter(None, (*review["verdict"], review["caveat"])):
        say(line)


def frame_before(review: Review, move: int) -> int:
    """The frame whose position that move was made in. One past the last move gives the final position."""
    frames = review["frames"]
    if not 1 <= move <= frames[-1]["number"] + 1:
        raise TableError(f"that game has {counted(frames[-1]['number'], 'move')}, counted from 1")
    return max(place for place, frame in enumerate(frames) if frame["number"] < move)


def show_position(review: Review, history: History, place: int) -> None:
    """A frame's position, and what happened next."""
    frames, steps = review["frames"], review["frames"][place]["steps"]
    screen.show_board(review, history.state_after(steps))
    if place + 1 == len(frames):
        say(review["ending"] or "The record stops here.")
        return
    frame = frames[place + 1]
    if frame["kind"] == "move":
        show(f"Move {frame['number']} of {frames[-1]['number']}:")
    screen.show_log(review, review["log"][steps : frame["steps"]])
    if frame["comment"]:
        say(frame["comment"], "    ")
    for note in frame["notes"]:
        screen.show_remark(screen.note_text(review, note), "    ")


class PlayOn(NamedTuple):
    steps: int
    take_seat: bool


def play_on(review: Review, place: int, take_seat: bool) -> PlayOn:
    if (frame := review["frames"][place])["board"]["table"]["outcome"]:
        raise TableError("the game is over at that position: choose an earlier one")
    if frame["chance"] == 0 and review["solved"]:
        say("No play can win from this position. To try for a win, play on from an earlier one.")
    return PlayOn(frame["steps"], take_seat)


def step_through(review: Review, history: History, place: int = 0) -> PlayOn | None:
    """Where to play on from, if people choose to."""
    frames = review["frames"]
    show_position(review, history, place)
    question = "Enter for next, b back, a move's number, play (on from here), try (this move yourself), or q: "
    while (text := ask(question).lower()) not in _LEAVE:
        try:
            if text in ("play", "try"):
                return play_on(review, place, take_seat=text == "try")
            if text.isdecimal():
                place = frame_before(review, int(text[:9]))
            elif text in ("b", "back"):
                place = max(0, place - 1)
            elif text not in ("", "n", "next"):
                raise TableError(f"can't read {text[:40]!r}")
            elif (place := place + 1) == len(frames):
                break
            show_position(review, history, place)
        except TableError as error:
            say(f"! {error}")
    return None
