"""A document as plain text."""

import textwrap

from rich.cells import cell_len

from hm_envs.reporting.blocks import Block, Cell, Document, Exhibit, Grid, Note
from hm_envs.reporting.wording import plain

_WIDTH = 110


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
    lines = [list(map(plain, headings)), *(list(map(_cell, row, asides)) for row in cells)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(_padded, line, widths, right)).rstrip() for line in lines)


def _cell(cell: Cell, room: int) -> str:
    return plain(f"{cell.text} {cell.aside:<{room}}" if room else cell.text)


def _padded(text: str, width: int, right: bool) -> str:
    room = " " * (width - cell_len(text))
    return room + text if right else text + room
