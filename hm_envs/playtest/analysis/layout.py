"""The one layout of the playtest report: as a document for the terminal, and as data that the browser draws."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from hm_envs.playtest.analysis.findings import GameGroup, PlaytestReport, Remark
from hm_envs.playtest.analysis.people import Picked, Sitter
from hm_envs.playtest.analysis.review import points
from hm_envs.playtest.analysis.what_if import Outlook, WhatIf
from hm_envs.records.summary import JudgedSummary
from hm_envs.reporting.blocks import Block, Cell, Document, Exhibit, Grid, Note, Section
from hm_envs.reporting.wording import NONE, changes, counted, joined

_LATEST_NOTES, _MOST_NAMES = 10, 8
_IN_GRID = ("Games", "Won", "Time", "Rating", "Corrected")
_COLUMNS = (">Players", "AI seats", "Kind", *(f">{name}" for name in _IN_GRID))
_KINDS = (
    "If a take-back reopens a game, its first result still counts. In advised games the AI could speak up. "
    "Assisted games had a hint, advice on "
    "request, a move taken back, a corrected position, or a deal known from a review. Times are medians, without "
    "breaks. Intervals are 95% Wilson intervals. A mistake lowers the chance to win with best play. "
    "An AI's mistakes are counted only in games with no person."
)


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
    if picked := report["picked"]:
        sections.insert(0, Section("Their whole games", [_lineups(picked)] if picked["lineups"] else []))
    footnotes = [_KINDS, *report["caveats"]] if variants else []
    return Document("Playtests", subtitle, sections, footnotes, _summary(picked) if picked else "")


def _summary(picked: Picked) -> str:
    games, wins = (sum(each[figure] for each in picked["lineups"]) for figure in ("games", "wins"))
    said = [f"{joined(picked['names'])} won {wins} of {counted(games, 'whole game')}."]
    if rest := len(picked["games"]) - games:
        said.append(f"{rest} more {'is' if rest == 1 else 'are'} in play, abandoned or played on.")
    if picked["others"]:
        said.append(f"Some of their games also had {joined(picked['others'])}.")
    return " ".join(said)


def _seats(seats: Sequence[Sitter]) -> str:
    return ", ".join(f"AI ({seat['agent']})" if seat["agent"] else seat["name"] for seat in seats)


def _lineups(picked: Picked) -> Grid:
    rows = [
        [
            own["id"][:8],
            f"{own['game']} {changes(own['rules'])}".strip(),
            _seats(own["seats"]),
            f"{own['wins']} of {own['games']}",
        ]
        for own in picked["lineups"]
    ]
    return Grid(("Latest", "Game", "Seats", ">Won"), rows)


def _outlook(own: Outlook) -> list[Cell]:
    """What they would win, and what they did."""
    would = Cell(_rounded(own["win_probability"]), f"({_rounded(own['low'])} to {_rounded(own['high'])})")
    asides = [f"{own['wins_so_seated']} of {own['games_so_seated']} in these seats"] * (
        0 < own["games_so_seated"] < own["games"]
    )
    asides += ["in other seats"] * (not own["games_so_seated"]) + [f"{own['assisted']} with help"] * bool(
        own["assisted"]
    )
    did = Cell(f"{own['wins']} of {own['games']}", f"({'; '.join(asides)})" * bool(asides))
    return [would, did if own["games"] else Cell("not played")]


def _rounded(chance: float) -> str:
    """A prediction is never a certainty, unless no play can win."""
    return "<1%" if 0 < chance < 0.005 else ">99%" if chance >= 0.995 else f"{chance:.0%}"


def _outlooks(found: WhatIf) -> list[list[Cell]]:
    return [_outlook(own) for own in (found["before"], found["after"]) if own]


def what_if_document(found: WhatIf) -> Document:
    labels = ("as played", changes(found["changes"]))
    rows: list[list[str | Cell]] = [[label, *cells] for label, cells in zip(labels, _outlooks(found), strict=False)]
    blocks: list[Block] = [Grid(("Rules", "Would win", "Did win"), rows), Note(" ".join(found["notes"]))]
    sections = [
        Section(f"Seats: {_seats(found['seats'])}", blocks),
        Section("How they play", list(map(Note, found["findings"]))),
    ]
    return Document("What if a rule changed", joined(found["names"]), sections)


def what_if_for_browser(found: WhatIf) -> dict[str, Any]:
    return {**found, "rows": [list(map(asdict, cells)) for cells in _outlooks(found)]}


def for_browser(report: PlaytestReport) -> dict[str, Any]:
    """The report, with the figures, details and notes of each group worded as in `document`."""

    def placed(notes: Sequence[Remark]) -> list[dict[str, Any]]:
        return [{**note, "place": _place(note)} for note in _latest_first(notes)]

    def laid_out(group: GameGroup) -> dict[str, Any]:
        figures = {name: asdict(cell) for name, cell in _figures(group).items()}
        details = [asdict(block) for block in _details(group)]
        return {**group, "figures": figures, "details": details, "notes": placed(group["notes"])}

    return {
        **report,
        "groups": list(map(laid_out, report["groups"])),
        "unfinished_notes": placed(report["unfinished_notes"]),
        "picked": (picked := report["picked"]) and {**picked, "summary": _summary(picked)},
        "latest_notes": _LATEST_NOTES,
        "footnotes": [_KINDS, *report["caveats"]],
    }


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
        if lines := [*_details(group), *_notes(group["notes"])]:
            heading = f"{counted(group['players'], 'player')}, AI seats: {group['ai_seats']}, {group['kind']}"
            blocks += [Note(f"== {heading}"), *lines]
    return blocks


def _row(group: GameGroup) -> list[str | Cell]:
    figures = _figures(group)
    return [str(group["players"]), group["ai_seats"], group["kind"], *(figures[name] for name in _IN_GRID)]


def _figures(group: GameGroup) -> dict[str, Cell]:
    """Those that the group doesn't have are empty."""
    mistakes, blank = group["mistakes"], Cell("")
    return {
        "Games": Cell(f"{group['games']:,}"),
        "Won": _rate(group["win_rate"], group["interval"]) or Cell(NONE),
        "Time": Cell(duration(group["median_seconds"])),
        "Rating": Cell(f"{group['mean_rating']:.1f}", f"({group['ratings']})") if group["ratings"] else blank,
        "Corrected": Cell(str(group["corrected"] or "")),
        "Advice heeded": _rate(group["heed_rate"], group["heed_interval"]) or blank,
        "Commonest mistake": Cell(mistakes[0]["move"]) if mistakes else blank,
    }


def _rate(rate: float | None, interval: list[float] | None) -> Cell | None:
    return Cell(f"{rate:.0%}", "[{:.0%}, {:.0%}]".format(*interval)) if interval else None


def _details(group: GameGroup) -> list[Note | Grid]:
    names = [person["name"] for person in sorted(group["people"], key=lambda person: -person["games"])]
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES - 1 :] = [counted(len(names) - _MOST_NAMES + 1, "other")]
    said = [f"Played by {joined(names)}."] if names else []
    if printed := group["printed_games"]:
        taken = duration(group["printed_median_seconds"] or 0)
        said.append(f"Beside the printed game: {counted(printed, 'game')}, taking {taken}.")
    if times := ", ".join(f"{entry['role']} {duration(entry['median_seconds'])}" for entry in group["thinking"]):
        said.append(f"Thinking time a move: {times}.")
    if group["illegal"]:
        said.append(f"Illegal attempts by rule: {illegal_attempts(group)}.")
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
    blocks: list[Note | Grid] = [Note(" ".join(said))] if said else []
    if group["mistakes"]:
        rows = [[m["move"], m["better"], m["role"], str(m["count"]), points(m["mean_cost"])] for m in group["mistakes"]]
        blocks.append(Grid(("Commonest mistakes", "Better", "Role", ">Times", ">Mean cost"), rows))
    return blocks


def illegal_attempts(group: GameGroup) -> str:
    return "; ".join(f"{entry['rule']} ({entry['count']})" for entry in group["illegal"])


def _latest_first(notes: Sequence[Remark]) -> list[Remark]:
    return sorted(notes, key=lambda note: note["at"])[::-1]


def _place(note: Remark) -> str:
    """What in its game the note is about."""
    if note["score"] is not None:
        return f"rated {note['score']}" + (" after reopening" if note["taken_back"] else "")
    move = f"move {note['move']}, '{note['about']}'" if note["move"] else "the deal"
    return move + (", taken back" if note["taken_back"] else "")


def _notes(notes: Sequence[Remark]) -> list[Block]:
    blocks: list[Block] = []
    for note in _latest_first(notes)[:_LATEST_NOTES]:
        source, lines = (
            f"({note['name'] or 'the table'}, game {note['id'][:8]}, {_place(note)})",
            note["text"].splitlines(),
        )
        quoted = f'"{note["text"]}" {source}' if lines else source
        blocks.append(Exhibit(source, "", "\n".join(lines)) if len(lines) > 1 else Note(quoted))
    if len(notes) > _LATEST_NOTES:
        blocks.append(Note(f"--notes-csv has these and {counted(len(notes) - _LATEST_NOTES, 'earlier note')}."))
    return blocks
