"""What the lab hands back: its figures as data, and each form that they are shown in."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hm_envs._files import write_file
from hm_envs.reporting import page, sheet, terminal
from hm_envs.reporting.blocks import Document, Note, Section

FORMAT = 1


@dataclass(frozen=True, repr=False)
class Findings:
    """Users rely on `data`, `folder` and the three `to_` methods."""

    data: dict[str, Any]
    folder: Path
    _summary: Document
    _page: Document
    _columns: Sequence[str]
    _records: Sequence[Mapping[str, Any]]

    def to_json(self) -> str:
        return json.dumps(self.data, indent=1, allow_nan=False) + "\n"

    def to_csv(self) -> str:
        return sheet.to_csv(self._columns, self._records)

    def to_html(self) -> str:
        return page.to_page(self._page)

    def write(self) -> None:
        for kind, content in (("json", self.to_json), ("csv", self.to_csv), ("html", self.to_html)):
            write_file(self.folder / f"report.{kind}", content())

    def __repr__(self) -> str:
        return terminal.to_text(self._summary)

    def _repr_html_(self) -> str:
        return page.to_fragment(self._page)


def problems(data: Mapping[str, Any]) -> list[Section]:
    skipped = [Note(f"{row['name']}: {row['reason']}") for row in data["skipped"]]
    failed = [Note(f"{row['job']}: {' '.join(row['message'].split())}") for row in data["failures"]]
    again = "The other results are saved. The same command tries only these again."
    return [
        Section("Skipped as impossible", skipped, alarming=True),
        Section("Failed", failed, again, alarming=True),
    ]
