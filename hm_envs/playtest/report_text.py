"""The playtests report as a document and as CSV."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from hm_envs.playtest.review import points
from hm_envs.reporting.blocks import Block, Cell, Document, Exhibit, Grid, Note, Section
from hm_envs.reporting.sheet import to_csv
from hm_envs.reporting.wording import NONE, changes, counted

Data = Mapping[str, Any]
_LATEST_NOTES = 10
_GROUP = ("game", "variant", "players", "ai_seats", "kind")
_FIGURES = ["games", "wins", "win_rate", "win_rate_low", "win_rate_high", "median_seconds", "printed_games"]
_FIGURES += ["printed_median_seconds", "corrected", "hints", "advice", "take_backs", "ratings", "mean_rating"]
_KINDS = (
    "Assisted games had a hint, advice or a move taken back. Times are medians, without breaks. Intervals are 95% "
    "Wilson intervals. A mistake lowers the chance to win with best play; only people's count, unless no person played."
)


def groups_csv(report: Data) -> str:
    """A row a group."""
    roles = sorted({entry["role"] for group in report["groups"] for entry in group["thinking"]})
    thinking = {role: f"{role}_median_seconds" for role in roles}
    rows = []
    for group in report["groups"]:
        row = dict.fromkeys(thinking.values()) | group
        row["win_rate_low"], row["win_rate_high"] = group["interval"] or (None, None)
        row |= {thinking[entry["role"]]: entry["median_seconds"] for entry in group["thinking"]}
        row["mistakes"] = "; ".join(f"{m['move']} instead of {m['better']} ({m['count']})" for m in group["mistakes"])
        rows.append(row | {"illegal": _illegal(group), "notes": len(group["notes"])})
    return to_csv([*_GROUP, *_FIGURES, *thinking.values(), "mistakes", "illegal", "notes"], rows)


def notes_csv(report: Data) -> str:
    """A row a note, or a rating that came with words."""
    unfinished: dict[str, Any] = dict.fromkeys(_GROUP)
    unfinished |= {"kind": "unfinished", "notes": report["unfinished_notes"]}
    rows = ({**group, **note} for group in (*report["groups"], unfinished) for note in group["notes"])
    return to_csv([*_GROUP, "id", "name", "move", "score", "text"], rows)


def duration(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return "{} min {:02} s".format(*divmod(round(seconds), 60))


def document(report: Data) -> Document:
    variants: dict[str, list[Data]] = {}
    for group in report["groups"]:
        variants.setdefault(f"{group['title']}, {group['variant']}", []).append(group)
    sections = [Section(title, _blocks(groups)) for title, groups in variants.items()]
    sections.append(Section("Notes from unfinished games", _notes(report["unfinished_notes"])))
    subtitle = counted(report["games"], "game")
    if report["unfinished"]:
        subtitle += f", and {report['unfinished']:,} unfinished"
    if report["damaged"]:
        subtitle += f", leaving out {len(report['damaged']):,} damaged"
    return Document("Playtests", subtitle, sections, [_KINDS, *report["caveats"]] if variants else [])


def listing(games: Sequence[Data]) -> Document:
    rows = [
        [
            game["id"][:8],
            time.strftime("%Y-%m-%d %H:%M", time.localtime(game["updated"])),
            f"{game['game']} {changes(game['rules'])}".strip(),
            ", ".join(seat["agent"] or seat["name"] for seat in game["seats"]),
            str(game["moves"]),
            game["status"].replace("playing", "unfinished"),
        ]
        for game in games
    ]
    grid = Grid(("Id", "Last played", "Game", "Seats", ">Moves", "Result"), rows)
    return Document("Playtests", counted(len(games), "game"), [Section("The latest first", [grid])])


def _blocks(groups: list[Data]) -> list[Block]:
    columns = (">Players", "AI seats", "Kind", ">Games", ">Won", ">Time", ">Rating", ">Corrected")
    blocks: list[Block] = [Grid(columns, [_row(group) for group in groups])]
    for group in groups:
        if lines := _details(group) + _notes(group["notes"]):
            heading = f"{counted(group['players'], 'player')}, AI seats: {group['ai_seats']}, {group['kind']}"
            blocks += [Note(f"== {heading}"), *lines]
    return blocks


def _row(group: Data) -> list[str | Cell]:
    won = Cell(NONE)
    if group["interval"]:
        won = Cell(f"{group['win_rate']:.0%}", "[{:.0%}, {:.0%}]".format(*group["interval"]))
    rating = Cell(f"{group['mean_rating']:.1f}", f"({group['ratings']})") if group["ratings"] else ""
    names = (str(group["players"]), group["ai_seats"], group["kind"], f"{group['games']:,}")
    return [*names, won, duration(group["median_seconds"]), rating, str(group["corrected"] or "")]


def _details(group: Data) -> list[Block]:
    said = []
    if printed := group["printed_games"]:
        taken = duration(group["printed_median_seconds"])
        said.append(f"Beside the printed game: {counted(printed, 'game')}, taking {taken}.")
    if times := ", ".join(f"{entry['role']} {duration(entry['median_seconds'])}" for entry in group["thinking"]):
        said.append(f"Thinking time a move: {times}.")
    if group["illegal"]:
        said.append(f"Illegal attempts by rule: {_illegal(group)}.")
    if group["hints"] or group["advice"] or group["take_backs"]:
        said.append("Hints: {hints}. Advice: {advice}. Take-backs: {take_backs}.".format_map(group))
    if group["unsolved"]:
        said.append(f"Mistakes are unknown in {counted(group['unsolved'], 'game')} that couldn't be solved.")
    blocks: list[Block] = [Note(" ".join(said))] if said else []
    if group["mistakes"]:
        rows = [[m["move"], m["better"], m["role"], str(m["count"]), points(m["mean_cost"])] for m in group["mistakes"]]
        blocks.append(Grid(("Commonest mistakes", "Better", "Role", ">Times", ">Mean cost"), rows))
    return blocks


def _illegal(group: Data) -> str:
    return "; ".join(f"{entry['rule']} ({entry['count']})" for entry in group["illegal"])


def _notes(notes: list[Data]) -> list[Block]:
    blocks: list[Block] = []
    for note in notes[:_LATEST_NOTES]:
        place = f"move {note['move']}" if note["score"] is None else f"rated {note['score']}"
        source, lines = f"({note['name'] or 'the table'}, game {note['id'][:8]}, {place})", note["text"].splitlines()
        blocks.append(Exhibit(source, "", "\n".join(lines)) if len(lines) > 1 else Note(f'"{note["text"]}" {source}'))
    if len(notes) > _LATEST_NOTES:
        blocks.append(Note(f"--notes-csv has these and {counted(len(notes) - _LATEST_NOTES, 'earlier note')}."))
    return blocks
