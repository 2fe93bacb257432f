"""A table's view in words."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from hm_envs.games.state import State
from hm_envs.playtest.terminal.console import say, show
from hm_envs.playtest.terminal.typed import numbered
from hm_envs.reporting.wording import changes, plain

View = Mapping[str, Any]


def short_id(id: str) -> str:
    return id[:8]


def seat_name(view: View, seat: int) -> str:
    name, agent = view["seats"][seat]["name"], view["seats"][seat]["agent"]
    return plain(f"{name} ({agent})" if agent else name)


def show_title(view: View) -> None:
    say(f"{view['title']}, {changes(view['changed_rules']) or 'published rules'}. Game {short_id(view['id'])}.")
    say(f"Seats: {', '.join(seat_name(view, seat) for seat in range(view['players']))}.")


def show_board(view: View, state: State) -> None:
    """The game's own description, with a name for the seat in its last line."""
    *lines, headline = str(state).split("\n")
    if state.seat is not None:
        headline = headline.replace(f"Seat {state.seat + 1}", seat_name(view, state.seat))
    show("\n".join(["", *lines, *([] if state.outcome else [headline])]))


def show_choices(choices: Sequence[View]) -> None:
    """Moves that differ only in their amounts share a line."""
    legal = [choice for choice in choices if choice["legal"]]
    groups: dict[str, list[View]] = {}
    for choice in legal:
        groups.setdefault(re.sub(r"\d+", "{}", choice["move"]), []).append(choice)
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
        lines.append((pattern.format(*ranges), effect))
    width, counting = max(len(move) for move, _ in lines), numbered([choice["move"] for choice in choices])
    for place, (move, effect) in enumerate(lines, 1):
        show(f"  {f'{place}  ' * counting}{move:<{width}}  {effect}")


def show_every_choice(choices: Sequence[View]) -> None:
    width = max(len(choice["move"]) for choice in choices)
    for choice in sorted(choices, key=lambda choice: not choice["legal"]):
        show(f"  {choice['move']:<{width}}  {choice['effect'] if choice['legal'] else 'NO: ' + choice['why']}")


def show_log(view: View, lines: Sequence[View]) -> None:
    drawn: list[str] = []
    for line in (*lines, None):
        if line and line["kind"] == "draw":
            drawn.append(line["move"].partition(" ")[2])
            continue
        if drawn:
            say(f"Drawn: {', '.join(drawn)}.", "    ")
            drawn = []
        if line and line["kind"] == "correction":
            say("* The position was corrected.")
        elif line:
            say(f"* {seat_name(view, line['seat'])}: {line['move']} ({line['effect']}).")
            if line["explanation"]:
                say(line["explanation"], "    ")
