"""What `balance` and `sweep` hand back: their figures as data, and each form that those are shown in."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypedDict, TypeVar

from hm_envs.reporting import page, sheet, terminal
from hm_envs.reporting.blocks import Document, Note, Section
from hm_envs.reporting.folder import write_report

FORMAT = 1


class SkippedRow(TypedDict):
    name: str
    reason: str


class FailureRow(TypedDict):
    job: str
    message: str


class JobCounts(TypedDict):
    done: int
    reused: int
    failed: int


class JobsData(TypedDict):
    """The keys of every such report."""

    format: int
    game: str
    skipped: list[SkippedRow]
    failures: list[FailureRow]
    jobs: JobCounts


Data = TypeVar("Data", bound=JobsData, covariant=True)


@dataclass(frozen=True, repr=False)
class JobsReport(Generic[Data]):
    """Users rely on `data`, `folder` and the three `to_` methods."""

    data: Data
    folder: Path
    _summary: Document
    _page: Document
    _columns: Sequence[str]
    _records: Sequence[Mapping[str, object]]

    def to_json(self) -> str:
        return json.dumps(self.data, indent=1, allow_nan=False) + "\n"

    def to_csv(self) -> str:
        return sheet.to_csv(self._columns, self._records)

    def to_html(self) -> str:
        return page.to_page(self._page)

    def write(self) -> None:
        write_report(self.folder, self.to_json(), self.to_csv(), self.to_html())

    def __repr__(self) -> str:
        return terminal.to_text(self._summary)

    def _repr_html_(self) -> str:
        return page.to_fragment(self._page)


def problems(data: JobsData) -> list[Section]:
    skipped = [Note(f"{row['name']}: {row['reason']}") for row in data["skipped"]]
    failed = [Note(f"{row['job']}: {' '.join(row['message'].split())}") for row in data["failures"]]
    again = "The other results are saved. The same command tries only these again."
    return [
        Section("Skipped as impossible", skipped, alarming=True),
        Section("Failed", failed, again, alarming=True),
    ]
