"""A document's tables as LaTeX, for the booktabs and graphicx packages."""

import re
from pathlib import Path

from hm_envs._files import read_text
from hm_envs._settings import unknown
from hm_envs.errors import SettingsError
from hm_envs.reporting.blocks import Cell, Document, Grid
from hm_envs.reporting.wording import plain

_ESCAPES = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "&%$#_{}"},
        **{letter: f"{{{letter}}}" for letter in "[*"},  # at the start of a row, the line break before would take them
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def to_latex(document: Document, title: str | None) -> str:
    grids = [
        (section.title, block)
        for section in document.sections
        for block in section.blocks
        if isinstance(block, Grid) and block.rows
    ]
    chosen = [(name, grid) for name, grid in grids if title is None or name.lower() == title.strip().lower()]
    if title is not None and not chosen:
        raise SettingsError(unknown("section", title, dict(grids)))
    return "\n".join(_table(f"{name}. {document.title}: {document.subtitle}.", grid) for name, grid in chosen)


def is_own(path: Path, title: str) -> bool:
    """Whether a file holds nothing but tables as we write them, of a document whose title ends so."""
    table = (
        rf"\\begin\{{table\}}\n\\centering\n\\caption\{{.*{re.escape(_escaped(title))}: .*\n\\resizebox.*\n"
        r"\\toprule\n.*\n\\midrule\n(.* \\\\\n)+\\bottomrule\n\\end\{tabular\}\}\n\\end\{table\}\n"
    )
    return bool(re.fullmatch(rf"({table}\n?)+", read_text(path, 16 << 20)))


def _escaped(text: str) -> str:
    return plain(text).translate(_ESCAPES)


def _cell(cell: Cell) -> str:
    return _escaped(cell.text) + rf" {{\scriptsize {_escaped(cell.aside)}}}" * bool(cell.aside)


def _table(caption: str, grid: Grid) -> str:
    headings, right, rows = grid.shown()
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escaped(caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{"  # a wide table shrinks to the page
        rf"\begin{{tabular}}{{{''.join('r' if each else 'l' for each in right)}}}",
        r"\toprule",
        " & ".join(map(_escaped, headings)) + r" \\",
        r"\midrule",
        *(" & ".join(map(_cell, row)) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
