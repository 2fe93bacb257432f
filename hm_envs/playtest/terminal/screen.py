"""A table's view in words."""

import re
from collections.abc import Sequence

from hm_envs.engine.state import State
from hm_envs.playtest.terminal.console import say, show
from hm_envs.playtest.terminal.typed import numbered
from hm_envs.playtest.view import Choice, Dispute, GameHeader, LogLine, NoteLine, UndoneLines, Withdrawn
from hm_envs.records.summary import SeatEntry
from hm_envs.reporting.wording import changes, plain


def short_id(id: str) -> str:
    return id[:8]


def seat_name(view: GameHeader, seat: int, by: SeatEntry | None = None) -> str:
    holder = by or view["seats"][seat]
    name, agent = holder["name"], holder["agent"]
    return plain(f"{name} ({agent})" if agent else name)


def show_title(view: GameHeader) -> None:
    say(f"{view['title']}, {changes(view['changed_rules']) or 'published rules'}. Game {short_id(view['id'])}.")
    say(f"Seats: {', '.join(seat_name(view, seat) for seat in range(view['players']))}.")
    if view["goal"] and view["status"] == "playing":
        say(f"Goal: {view['goal']}")


def show_board(view: GameHeader, state: State) -> None:
    """The game's own description, with a name for the seat in its last line."""
    *lines, headline = str(state).split("\n")
    if state.seat is not None:
        headline = headline.replace(f"Seat {state.seat + 1}", seat_name(view, state.seat))
    show("\n".join(["", *lines, *([] if state.outcome else [headline])]))


def show_choices(choices: Sequence[Choice], amounts_share_lines: bool) -> None:
    legal = [choice for choice in choices if choice["legal"]]
    groups: dict[str, list[Choice]] = {}
    for choice in legal:
        groups.setdefault(re.sub(r"\d+", "{}", choice["move"]) if amounts_share_lines else choice["move"], []).append(
            choice
        )
    lines = []
    for pattern, group in groups.items():
        amounts = [list(map(int, re.findall(r"\d+", choice["move"]))) for choice in group]
        ranges = [f"{min(own)}-{max(own)}" if len(set(own)) > 1 else own[0] for own in zip(*amounts, strict=True)]
        if len(group) == 1:
            effect = group[0]["effect"]
        elif len(ranges) == 1:
            effect = f"with {amounts[-1][0]}, {group[-1]['effect']}"
        else:
            effect = f"up to {max(map(sum, amounts))} in all"
        lines.append((pattern.format(*ranges) if amounts_share_lines else pattern, effect))
    width, counting = max(len(move) for move, _ in lines), numbered([choice["move"] for choice in choices])
    for place, (move, effect) in enumerate(lines, 1):
        show(f"  {f'{place}  ' * counting}{move:<{width}}  {effect}")


def show_every_choice(choices: Sequence[Choice]) -> None:
    width = max(len(choice["move"]) for choice in choices)
    for choice in sorted(choices, key=lambda choice: not choice["legal"]):
        show(f"  {choice['move']:<{width}}  {choice['effect'] if choice['legal'] else 'NO: ' + str(choice['why'])}")


def show_log(view: GameHeader, lines: Sequence[LogLine], with_numbers: bool = False) -> None:
    drawn: list[str] = []
    for line in (*lines, None):
        if line and line["kind"] == "draw":
            drawn.append(line["move"].partition(" ")[2])
            continue
        if drawn:
            say(f"Drawn: {', '.join(drawn)}.", "    ")
            drawn = []
        if line and line["kind"] == "correction":
            say(f"* {': '.join(filter(None, (line['effect'].capitalize(), line['changes'])))}.")
            if line["explanation"]:
                say(line["explanation"], "    ")
        elif line and line["seat"] is not None:
            number = f"#{line['number']} " * with_numbers
            say(f"{number}* {seat_name(view, line['seat'], line['by'])}: {line['move']} ({line['effect']}).")
            if line["explanation"]:
                say(line["explanation"], "    ")
            if dispute := line["objection"]:
                decided = "taken" if line["move"] == dispute["move"] else "not taken"
                say(f"{objection_text(view, dispute)} The advice was {decided}.", "    ")


def objection_text(view: GameHeader, dispute: Dispute) -> str:
    return f"{seat_name(view, dispute['seat'])} objected to '{dispute['proposal']}': \"{dispute['text']}\""


def withdrawn_text(view: GameHeader, gone: Withdrawn) -> str:
    outcome = f"'{gone['played']}' was played, and taken back." if gone["played"] else "Nothing was decided."
    return f"At move {gone['number']}: {objection_text(view, gone)} {outcome}"


def show_undone(view: GameHeader, undone: UndoneLines) -> None:
    """The latest first, which is the order in which to undo them."""
    who = "" if undone["seat"] is None else f" by {seat_name(view, undone['seat'])}"
    who += ", since the corrected deal rules it out" * undone["ruled_out"]
    say(f"* Taken back{who}{'. Undo these on the board' * (view['way'] == 'printed')}:")
    for line in reversed(undone["lines"]):
        if line["seat"] is not None:
            say(f"{seat_name(view, line['seat'])}'s '{line['move']}' ({line['effect']})", "    ")
        else:
            say(
                "the correction" if line["kind"] == "correction" else f"drawn: {line['move'].partition(' ')[2]}", "    "
            )


def note_text(view: GameHeader, note: NoteLine) -> str:
    name = "The table" if note["seat"] is None else view["seats"][note["seat"]]["name"]
    place = f"at move {note['move']}" if note["move"] else "on the deal"
    return f"{name} {place}" + f" ('{note['about']}', taken back)" * note["taken_back"] + f": {note['text']}"


def show_remark(text: str, indent: str = "") -> None:
    """Its later lines are marked, so that none can pass for the table's own."""
    for place, line in enumerate(text.splitlines()):
        say(line, indent + "  | " * (place > 0))
