"""The playtests report as a document and as CSV."""

import time
from collections.abc import Sequence
from pathlib import Path

from hm_envs.playtest.analysis.findings import GameGroup, PlaytestReport, Remark
from hm_envs.playtest.analysis.review import points
from hm_envs.records.summary import JudgedSummary
from hm_envs.reporting.blocks import Block, Cell, Document, Exhibit, Grid, Note, Section
from hm_envs.reporting.sheet import to_csv
from hm_envs.reporting.wording import NONE, changes, counted

_LATEST_NOTES = 10
_COLUMNS = (">Players", "AI seats", "Kind", ">Games", ">Won", ">Time", ">Rating", ">Corrected")
_GROUP = ("game", "variant", "players", "ai_seats", "kind")
_FIGURES = ["games", "wins", "win_rate", "win_rate_low", "win_rate_high", "median_seconds", "printed_games"]
_FIGURES += ["printed_median_seconds", "corrected", "hints", "advice", "take_backs", "ratings", "mean_rating"]
_TALK = ("speak_up", "proposals", "objections", "heeded", "kept", "heed_rate", "reopened", "reviewed_deals")
_COUNTS = ("mistakes", "illegal", "notes", *_TALK)
_NOTE_COLUMNS = (*_GROUP, "id", "name", "move", "score", "text", "about", "taken_back")
_KINDS = (
    "If a take-back reopens a game, its first result still counts. In advised games the AI could speak up. "
    "Assisted games had a hint, advice on "
    "request, a move taken back, a corrected position, or a deal known from a review. Times are medians, without "
    "breaks. Intervals are 95% Wilson intervals. A mistake lowers the chance to win with best play. "
    "An AI's mistakes are counted only in games with no person."
)


def groups_csv(report: PlaytestReport) -> str:
    """A row a group."""
    roles = sorted({entry["role"] for group in report["groups"] for entry in group["thinking"]})
    thinking = {role: f"{role}_median_seconds" for role in roles}
    rows = []
    for group in report["groups"]:
        row: dict[str, object] = {**dict.fromkeys(thinking.values()), **group}
        row["win_rate_low"], row["win_rate_high"] = group["interval"] or (None, None)
        row |= {thinking[entry["role"]]: entry["median_seconds"] for entry in group["thinking"]}
        row["mistakes"] = "; ".join(f"{m['move']} instead of {m['better']} ({m['count']})" for m in group["mistakes"])
        rows.append(row | {"illegal": _illegal(group), "notes": len(group["notes"])})
    return to_csv([*_GROUP, *_FIGURES, *thinking.values(), *_COUNTS], rows)


def notes_csv(report: PlaytestReport) -> str:
    """A row a note, or a rating that came with words."""
    rows: list[dict[str, object]] = [{**group, **note} for group in report["groups"] for note in group["notes"]]
    rows += map(dict, report["unfinished_notes"])
    return to_csv(_NOTE_COLUMNS, rows)


def is_groups_csv(path: Path) -> bool:
    columns = [column for column in _columns(path) if column in _FIGURES or not column.endswith("_median_seconds")]
    return columns == [*_GROUP, *_FIGURES, *_COUNTS]


def is_notes_csv(path: Path) -> bool:
    return tuple(_columns(path)) == _NOTE_COLUMNS


def _columns(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig") as file:
        return file.readline(1 << 16).rstrip("\n").split(",")


def duration(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return "{} min {:02} s".format(*divmod(round(seconds), 60))


def document(report: PlaytestReport) -> Document:
    variants: dict[str, list[GameGroup]] = {}
    for group in report["groups"]:
        variants.setdefault(f"{group['title']}, {group['variant']}", []).append(group)
    sections = [_side_by_side(report["groups"]), *(Section(title, _blocks(own)) for title, own in variants.items())]
    sections.append(Section("Notes from unfinished games", _notes(report["unfinished_notes"])))
    subtitle = counted(report["games"], "game")
    if report["unfinished"]:
        subtitle += f", and {report['unfinished']:,} unfinished"
    if report["damaged"]:
        subtitle += f", leaving out {len(report['damaged']):,} damaged"
    return Document("Playtests", subtitle, sections, [_KINDS, *report["caveats"]] if variants else [])


def _side_by_side(groups: list[GameGroup]) -> Section:
    """The groups that differ from another only in their rules."""
    alike: dict[tuple[str, int, str, str], list[GameGroup]] = {}
    for group in groups:
        alike.setdefault((group["game"], group["players"], group["ai_seats"], group["kind"]), []).append(group)
    rows = [[own["game"], own["variant"], *_row(own)[:-1]] for same in alike.values() if len(same) > 1 for own in same]
    return Section("Variants side by side", [Grid(("Game", "Rules", *_COLUMNS[:-1]), rows)] if rows else [])


def listing(games: Sequence[JudgedSummary]) -> Document:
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


def _blocks(groups: list[GameGroup]) -> list[Block]:
    blocks: list[Block] = [Grid(_COLUMNS, [_row(group) for group in groups])]
    for group in groups:
        if lines := _details(group) + _notes(group["notes"]):
            heading = f"{counted(group['players'], 'player')}, AI seats: {group['ai_seats']}, {group['kind']}"
            blocks += [Note(f"== {heading}"), *lines]
    return blocks


def _row(group: GameGroup) -> list[str | Cell]:
    won = Cell(NONE)
    if group["interval"]:
        won = Cell(f"{group['win_rate']:.0%}", "[{:.0%}, {:.0%}]".format(*group["interval"]))
    rating = Cell(f"{group['mean_rating']:.1f}", f"({group['ratings']})") if group["ratings"] else ""
    names = (str(group["players"]), group["ai_seats"], group["kind"], f"{group['games']:,}")
    return [*names, won, duration(group["median_seconds"]), rating, str(group["corrected"] or "")]


def _details(group: GameGroup) -> list[Block]:
    said = []
    if printed := group["printed_games"]:
        taken = duration(group["printed_median_seconds"] or 0)
        said.append(f"Beside the printed game: {counted(printed, 'game')}, taking {taken}.")
    if times := ", ".join(f"{entry['role']} {duration(entry['median_seconds'])}" for entry in group["thinking"]):
        said.append(f"Thinking time a move: {times}.")
    if group["illegal"]:
        said.append(f"Illegal attempts by rule: {_illegal(group)}.")
    if group["hints"] or group["advice"] or group["take_backs"]:
        said.append("Hints: {hints}. Advice: {advice}. Take-backs: {take_backs}.".format_map(group))
    if group["speak_up"]:
        said.append(f"The AI objected to {group['objections']} of {counted(group['proposals'], 'proposal')}.")
    if interval := group["heed_interval"]:
        share = "{:.0%} [{:.0%}, {:.0%}]".format(group["heed_rate"] or 0, *interval)
        decisions = counted(group["heeded"] + group["kept"], "decision")
        said.append(f"Its advice was heeded in {group['heeded']} of {decisions}: {share}.")
    if group["reopened"]:
        said.append(f"Reopened after the ending that counts here: {counted(group['reopened'], 'game')}.")
    if group["reviewed_deals"]:
        said.append(f"With a deal known from a review: {counted(group['reviewed_deals'], 'game')}.")
    if group["unsolved"]:
        said.append(f"Mistakes are unknown in {counted(group['unsolved'], 'game')} that couldn't be solved.")
    blocks: list[Block] = [Note(" ".join(said))] if said else []
    if group["mistakes"]:
        rows = [[m["move"], m["better"], m["role"], str(m["count"]), points(m["mean_cost"])] for m in group["mistakes"]]
        blocks.append(Grid(("Commonest mistakes", "Better", "Role", ">Times", ">Mean cost"), rows))
    return blocks


def _illegal(group: GameGroup) -> str:
    return "; ".join(f"{entry['rule']} ({entry['count']})" for entry in group["illegal"])


def _notes(notes: Sequence[Remark]) -> list[Block]:
    blocks: list[Block] = []
    for note in sorted(notes, key=lambda note: note["at"])[::-1][:_LATEST_NOTES]:
        if note["score"] is None:
            place = (f"move {note['move']}, '{note['about']}'" if note["move"] else "the deal") + ", taken back" * note[
                "taken_back"
            ]
        else:
            place = f"rated {note['score']}" + " after reopening" * note["taken_back"]
        source, lines = f"({note['name'] or 'the table'}, game {note['id'][:8]}, {place})", note["text"].splitlines()
        blocks.append(Exhibit(source, "", "\n".join(lines)) if len(lines) > 1 else Note(f'"{note["text"]}" {source}'))
    if len(notes) > _LATEST_NOTES:
        blocks.append(Note(f"--notes-csv has these and {counted(len(notes) - _LATEST_NOTES, 'earlier note')}."))
    return blocks
