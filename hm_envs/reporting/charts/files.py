"""A document's charts as files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from hm_envs._files import check_output, make_folder, read_bytes, write_file
from hm_envs.reporting.blocks import Block, Chart, Document, More
from hm_envs.reporting.charts import to_image

_CREATOR = "an hm-envs report"
_LARGEST = 64 << 20


def save_charts(document: Document, folder: Path, kind: str) -> list[Path]:
    """Each is named after its section. It replaces only an earlier chart of ours."""
    charts, counts = dict[Path, Chart](), Counter[str]()
    for section in document.sections:
        name = re.sub(r"[^a-z0-9]+", "-", section.title.lower()).strip("-")[:60]
        for chart in _charts(section.blocks):
            counts[name] += 1
            number = f"-{counts[name]}" if counts[name] > 1 else ""
            charts[folder / f"{name}{number}.{kind}"] = chart
    make_folder(folder)
    for path in charts:
        check_output(path, "one of our charts", lambda old: _CREATOR.encode() in read_bytes(old, _LARGEST))
    for path, chart in charts.items():
        write_file(path, to_image(chart, kind, creator=_CREATOR))
    return list(charts)


def _charts(blocks: Sequence[Block]) -> Iterator[Chart]:
    for block in blocks:
        if isinstance(block, More):
            yield from _charts(block.blocks)
        elif isinstance(block, Chart):
            yield block
