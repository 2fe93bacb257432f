"""A document as HTML that needs no other file and runs no script."""

import base64
import html
import re
from collections.abc import Sequence
from pathlib import Path

from hm_envs.reporting.blocks import (
    Bars,
    Block,
    Cell,
    Chart,
    Curves,
    Document,
    DotChart,
    Exhibit,
    Grid,
    More,
    Note,
    label_columns,
)
from hm_envs.reporting.wording import plain

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def to_page(document: Document) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"{_tag('title', f'{document.title}: {document.subtitle}')}\n</head>\n"
        f'<body style="margin:0">\n{to_fragment(document)}\n</body>\n</html>\n'
    )


def to_fragment(document: Document) -> str:
    """For a notebook: its styles touch nothing around it, and MathJax leaves its dollar signs alone."""
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    header = _tag("h1", document.title) + _tag("p", document.subtitle) + _answer(document.answer)
    parts = [f"<header>{header}</header>"]
    for section in document.sections:
        if section.blocks:
            opening = '<section class="alarming">' if section.alarming else "<section>"
            explanation = _tag("p", section.explanation, "explanation")
            parts += [opening, _tag("h2", section.title), explanation, _blocks(section.blocks), "</section>"]
    parts.append(f"<footer>{''.join(_tag('p', note) for note in document.footnotes)}</footer>")
    body = "\n".join(parts)
    return f'<style>\n{style}</style>\n<div class="hm-report tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def _escaped(text: str, lines: bool = False) -> str:
    return html.escape(plain(text, lines))


def _tag(name: str, text: str, kind: str = "") -> str:
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{_escaped(text, lines=name == 'pre')}</{name}>" if text else ""


def _answer(answer: str) -> str:
    """Only its first sentence stands out: on a phone, more than that is a wall of bold type."""
    first, *rest = re.split(r"(?<=\.) (?=[A-Z])", answer, maxsplit=1)
    return f'<p class="answer">{" ".join([_tag("strong", first), *map(_escaped, rest)])}</p>' if answer else ""


def _blocks(blocks: Sequence[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Note():
            return _tag("p", block.text)
        case Grid():
            return _grid(block) if block.rows else ""
        case Exhibit():
            caption = _tag("strong", block.title) + _tag("span", block.caption)
            return f"<figure><figcaption>{caption}</figcaption>{_scrolling(_tag('pre', block.text))}</figure>"
        case More():
            return f"<details>{_tag('summary', block.title)}{_blocks(block.blocks)}</details>" if block.blocks else ""
        case DotChart() if not any(block.series.values()):
            return ""
        case DotChart() | Bars() | Curves():
            return _chart(block)


def _chart(chart: Chart) -> str:
    """Drawn twice, since the text of one picture would shrink with it on a phone. The styles show the one that fits."""
    from hm_envs.reporting.charts import to_image  # matplotlib is slow to load

    def image(narrow: bool) -> str:
        source = "data:image/svg+xml;base64," + base64.b64encode(to_image(chart, narrow=narrow)).decode()
        return f'<img class="{"narrow" if narrow else "wide"}" alt="Chart: {_escaped(chart.axis)}" src="{source}">'

    return f'<div class="chart">{image(False)}{image(True)}</div>'


def _scrolling(content: str) -> str:
    sign = '<div class="sign" aria-hidden="true"><span>Scroll sideways for more &rarr;</span></div>'
    return f'<div class="scrolls"><div>{sign}{content}</div></div>'


def _grid(grid: Grid) -> str:
    headings, right, cells = grid.shown()
    labels = label_columns(cells)

    def line(name: str, row: Sequence[Cell], rest_of_label: str) -> str:
        """The first cell stays in view. On a phone it takes in the other cells that say which row this is."""
        first = _cell(name, row[0], right[0], inside=_tag("small", rest_of_label, "label"))
        others = (_cell(name, row[i], right[i], "label" * (i < labels)) for i in range(1, len(row)))
        return f"<tr>{first}{''.join(others)}</tr>\n"

    def rest_of_label(row: Sequence[Cell]) -> str:
        words = (f"{headings[i].lower()}\xa0" * right[i] + row[i].text for i in range(1, labels) if row[i].text)
        return ", ".join(words)

    head = line("th", [Cell(heading) for heading in headings], ", ".join(headings[1:labels]).lower())
    body = "".join(line("td", row, rest_of_label(row)) for row in cells)
    return _scrolling(f"<table><thead>{head}</thead><tbody>\n{body}</tbody></table>")


def _cell(name: str, cell: Cell, right: bool, kind: str = "", inside: str = "") -> str:
    # Left alone, a phone squeezes text to a word a line before it scrolls.
    length = "word" if len(cell.text) <= 14 else "phrase" if len(cell.text) <= 64 else "sentence"
    kinds = " ".join(filter(None, ("number" if right else length * (name == "td"), kind)))
    attributes = f' class="{kinds}"' if kinds else ""
    if cell.shade is not None:
        attributes += f' style="box-shadow:inset 0 0 0 9em rgba(0,114,178,{0.04 + 0.46 * cell.shade:.2f})"'
    return f"<{name}{attributes}>{_escaped(cell.text)}{_tag('small', cell.aside)}{inside}</{name}>"
