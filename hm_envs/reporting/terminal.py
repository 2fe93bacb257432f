"""A document as plain text."""

import io
import textwrap

from rich.box import Box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from hm_envs.reporting.blocks import Block, Cell, Document, Exhibit, Grid, Note
from hm_envs.reporting.wording import plain

_WIDTH = 110
_UNLIMITED = 1 << 16  # a table is never wrapped or cut
_UNDERLINED = Box("    \n    \n -  \n" + "    \n" * 5, ascii=True)


def to_text(document: Document) -> str:
    parts = [plain(f"{document.title}: {document.subtitle}")]
    if document.answer:
        parts.append(_wrapped(document.answer))
    for section in document.sections:
        if shown := [text for block in section.blocks if (text := _block(block))]:
            parts.append(plain(section.title) + "\n" + textwrap.indent("\n\n".join(shown), "  "))
    if document.footnotes:
        parts.append("\n".join(map(_wrapped, document.footnotes)))
    return "\n\n".join(parts)


def _wrapped(text: str) -> str:
    return textwrap.fill(plain(text), _WIDTH, break_long_words=False, break_on_hyphens=False)


def _block(block: Block) -> str:
    match block:
        case Note():
            return _wrapped(block.text)
        case Grid() if block.rows:
            return _grid(block)
        case Exhibit():
            body = textwrap.indent(plain(block.text, lines=True), "  | ", lambda _: True)
            return "\n".join(part for part in (_wrapped(block.title), _wrapped(block.caption), body) if part)
    return ""


def _grid(grid: Grid) -> str:
    headings, right, cells = grid.shown()
    # Asides are padded to one width, so that the figures before them line up.
    asides = [max(len(cell.aside) for cell in column) for column in zip(*cells, strict=True)]
    columns = [
        Column(Text(plain(heading)), justify="right" if is_right else "left")
        for heading, is_right in zip(headings, right, strict=True)
    ]
    table = Table(*columns, box=_UNDERLINED, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    for row in cells:
        table.add_row(*map(_cell, row, asides))
    Console(file=(printed := io.StringIO()), width=_UNLIMITED, color_system=None, force_jupyter=False).print(table)
    return "\n".join(line.rstrip() for line in printed.getvalue().splitlines())


def _cell(cell: Cell, room: int) -> Text:
    return Text(plain(f"{cell.text} {cell.aside:<{room}}" if room else cell.text))
